// Ids, and the drafts that they name.
#include "scene.h"

const char *eb_spot_id(const eb_spot *spot, bool required, eb_value_room *room) {
    const double real = json_real_value(spot->json);
    const bool whole = json_is_real(spot->json) && real >= -0x1p53 && real <= 0x1p53 &&
                       (double)(long long)real == real;
    if (whole || json_is_integer(spot->json)) {
        return eb_value_text(eb_integer(whole ? (int64_t)real : json_integer_value(spot->json)),
                             room);
    }
    if (!json_is_string(spot->json) && (required || spot->json != NULL)) {
        eb_spot_expect(spot, "a whole number or a string");
    }
    return eb_spot_ok(spot) ? json_string_value(spot->json) : NULL;
}

const char *eb_spot_new_id(const eb_spot *spot, eb_value_room *room) {
    if (json_string_length(spot->json) > EB_MAX_ID) {
        eb_spot_tell(spot, EB_ERR_LIMIT, "the id is longer than %d bytes", EB_MAX_ID);
    }
    return eb_spot_id(spot, true, room);
}

uint32_t eb_id_find(const json_t *ids, const char *id) {
    return id != NULL ? (uint32_t)json_integer_value(json_object_get(ids, id)) : 0;
}

uint32_t eb_draft_add(eb_builder *builder, const eb_spot *spot, const eb_stuff *stuff) {
    eb_blueprint *blueprint = builder->blueprint;
    if (++builder->library->drafts > EB_JSON_MAX_ENTITIES) {
        eb_spot_tell(spot, EB_ERR_LIMIT, "there are more than %d entities", EB_JSON_MAX_ENTITIES);
    }
    blueprint->drafts = eb_reading_grow(builder->reading, blueprint->drafts, &blueprint->capacity,
                                        (size_t)blueprint->count + 1, sizeof(eb_draft));
    if (!eb_spot_ok(spot)) {
        return 0;
    }
    blueprint->drafts[++blueprint->count] =
        (eb_draft){eb_stuff_share(stuff), .rank = EB_UNLISTED, .origin = builder->origin};
    return blueprint->count;
}

eb_stuff eb_stuff_read(eb_library *library, const eb_spot *entry) {
    static const char *const keys[] = {
        "id",     "name",      "parent",         "children",   "components", "visible",
        "prefab", "overrides", "prefabEntityId", "parentPart", NULL};
    const eb_spot components = eb_spot_member(entry, "components");
    eb_spot_check_keys(entry, keys, true);
    eb_spot_text(entry, "name", false);
    const bool wired = eb_components_check(library, &components);
    return (eb_stuff){.entry = entry->json,
                      .name = eb_spot_member(entry, "name").json,
                      .components = components.json,
                      .wired = wired,
                      .hidden = !eb_spot_flag(entry, "visible", true)};
}
