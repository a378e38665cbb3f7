// Reads a scene or a prefab into drafts. Nothing is spawned until the whole file has passed.
#include "scene.h"

#include <string.h>

#define CLIMBED UINT32_MAX // The depth of a draft whose ancestors are being counted.

const char *eb_spot_id(const eb_spot *spot, bool required, eb_id_room *room) {
    const double real = json_real_value(spot->json);
    const bool whole = json_is_real(spot->json) && real >= -0x1p53 && real <= 0x1p53 &&
                       (double)(long long)real == real;
    if (whole || json_is_integer(spot->json)) {
        snprintf(room->text, sizeof room->text, "%lld",
                 whole ? (long long)real : (long long)json_integer_value(spot->json));
        return room->text;
    }
    if (json_string_length(spot->json) > EB_MAX_ID) {
        eb_spot_tell(spot, EB_ERR_LIMIT, "the id is longer than %d bytes", EB_MAX_ID);
    } else if (!json_is_string(spot->json) && (required || spot->json != NULL)) {
        eb_spot_expect(spot, "a whole number or a string");
    }
    return eb_spot_ok(spot) ? json_string_value(spot->json) : NULL;
}

uint32_t eb_id_find(const json_t *ids, const char *id) {
    return id != NULL ? (uint32_t)json_integer_value(json_object_get(ids, id)) : 0;
}

uint32_t eb_draft_add(eb_builder *builder, const eb_spot *spot, const eb_stuff *stuff) {
    eb_blueprint *blueprint = builder->blueprint;
    if (++builder->library->drafts > EB_JSON_MAX_ENTITIES) {
        eb_spot_tell(spot, EB_ERR_LIMIT, "there are more than %d entities", EB_JSON_MAX_ENTITIES);
    }
    blueprint->drafts = eb_reader_grow(builder->reader, blueprint->drafts, &blueprint->capacity,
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
        "id",      "name",   "parent",    "children",       "components",
        "visible", "prefab", "overrides", "prefabEntityId", NULL};
    const eb_spot components = eb_spot_member(entry, "components");
    eb_spot_check_keys(entry, keys, true);
    eb_spot_text(entry, "name", false);
    eb_components_check(library, &components);
    return (eb_stuff){.entry = entry->json,
                      .name = eb_spot_member(entry, "name").json,
                      .components = components.json,
                      .hidden = !eb_spot_flag(entry, "visible", true)};
}

static const eb_blueprint *prefab_at(eb_builder *builder, const eb_spot *object, const char *key) {
    const eb_spot reference = eb_spot_member(object, key);
    return eb_spot_text(object, key, true) != NULL ? eb_library_prefab(builder->library, &reference)
                                                   : NULL;
}

// Adds the drafts of one entry, and returns the one that its id means, or zero.
static uint32_t add_entry(eb_builder *builder, const eb_spot *entry, const char *slot) {
    eb_stuff stuff = eb_stuff_read(builder->library, entry);
    const eb_spot nested = eb_spot_member(entry, "nestedPrefab");
    const bool is_nested = eb_spot_object(&nested, false);
    if (is_nested || eb_spot_member(entry, "prefab").json != NULL) {
        const eb_spot *changes = is_nested ? &nested : entry;
        const eb_blueprint *prefab =
            prefab_at(builder, changes, is_nested ? "prefabPath" : "prefab");
        if (prefab != NULL) {
            return eb_instance_add(builder, prefab, changes, is_nested ? NULL : &stuff, slot);
        }
        stuff.unresolved = true;
    }
    return eb_draft_add(builder, entry, &stuff);
}

static const char *id_key(bool is_prefab) {
    return is_prefab ? "prefabEntityId" : "id";
}

// A variant's entry takes the place of the draft that has its id in the base.
static void replace(eb_blueprint *blueprint, uint32_t old, uint32_t number) {
    eb_draft *drafts = blueprint->drafts;
    eb_stuff_free(&drafts[old].stuff);
    drafts[old].stuff = eb_stuff_share(&drafts[number].stuff);
    drafts[old].origin = drafts[number].origin;
    drafts[old].replaced = true;
    drafts[number].removed = true;
    for (uint32_t i = number + 1; i <= blueprint->count; i++) {
        drafts[i].parent = drafts[i].parent == number ? old : drafts[i].parent;
    }
}

static uint32_t read_entry(eb_builder *builder, const eb_spot *entry, bool is_prefab,
                           uint32_t inherited) {
    eb_blueprint *blueprint = builder->blueprint;
    const eb_spot id_spot = eb_spot_member(entry, id_key(is_prefab));
    eb_id_room room;
    const char *id = eb_spot_object(entry, true) ? eb_spot_id(&id_spot, true, &room) : NULL;
    const uint32_t old = eb_id_find(blueprint->ids, id);
    if (old > inherited || (old != 0 && blueprint->drafts[old].replaced)) {
        eb_spot_tell(&id_spot, EB_ERR_DUPLICATE, "duplicate id %s, which entities[%u] has too", id,
                     (unsigned)blueprint->drafts[old].origin);
    }
    const uint32_t number =
        eb_spot_ok(entry) ? add_entry(builder, entry, is_prefab ? id : NULL) : 0;
    if (number == 0) {
        return 0;
    }
    if (old != 0) {
        replace(blueprint, old, number);
        return old;
    }
    if (!is_prefab && json_is_integer(id_spot.json)) {
        blueprint->drafts[number].stuff.id = json_incref(id_spot.json);
    }
    eb_reader_put(builder->reader, blueprint->ids, id, json_integer(number));
    return number;
}

static uint32_t draft_at(const eb_blueprint *blueprint, const eb_spot *spot,
                         const char *otherwise) {
    eb_id_room room;
    const char *id = eb_spot_id(spot, false, &room);
    const uint32_t number = eb_id_find(blueprint->ids, id);
    if (id != NULL && number == 0) {
        eb_spot_tell(spot, EB_OK, "no entity has the id %s, so %s", id, otherwise);
    }
    return number;
}

// "parent" makes the hierarchy, and "children" only orders it.
static void link_entries(eb_blueprint *blueprint, const eb_spot *entries, const uint32_t *numbers) {
    const size_t count = eb_spot_length(entries, false);
    for (size_t i = 0; i < count; i++) {
        const eb_spot entry = eb_spot_item(entries, i);
        const eb_spot parent = eb_spot_member(&entry, "parent");
        blueprint->drafts[numbers[i]].parent =
            draft_at(blueprint, &parent, "this one has no parent");
    }
    for (size_t i = 0; i < count; i++) {
        const eb_spot entry = eb_spot_item(entries, i);
        const eb_spot children = eb_spot_member(&entry, "children");
        for (uint32_t j = 0; j < eb_spot_length(&children, false); j++) {
            const eb_spot spot = eb_spot_item(&children, j);
            const uint32_t child = draft_at(blueprint, &spot, "it is left out");
            if (child != 0 && blueprint->drafts[child].parent == numbers[i]) {
                blueprint->drafts[child].rank = j;
            } else if (child != 0) {
                eb_spot_tell(&spot, EB_OK, "that entity's \"parent\" says otherwise, and stands");
            }
        }
    }
}

// Gives a draft and its ancestors their depths. What is below a removed draft is removed too.
static void settle(eb_draft *drafts, uint32_t number, const eb_spot *entries) {
    uint32_t path[EB_JSON_MAX_ANCESTORS + 1];
    uint32_t length = 0;
    uint32_t above = number;
    for (; above != 0 && drafts[above].depth == 0 && length <= EB_JSON_MAX_ANCESTORS;
         above = drafts[above].parent) {
        drafts[above].depth = CLIMBED;
        path[length++] = above;
    }
    const uint32_t depth = above != 0 ? drafts[above].depth : 0;
    const eb_spot entry = eb_spot_item(entries, drafts[depth == CLIMBED ? above : number].origin);
    const eb_spot parent = eb_spot_member(&entry, "parent");
    if (depth == CLIMBED) {
        eb_spot_tell(&parent, EB_ERR_CYCLE, "a cycle: the entity is its own ancestor");
    } else if ((above != 0 && depth == 0) || depth + length > EB_JSON_MAX_ANCESTORS + 1) {
        eb_spot_tell(&parent, EB_ERR_LIMIT, "the entity has more than %d ancestors",
                     EB_JSON_MAX_ANCESTORS);
    }
    for (uint32_t i = 0; i < length; i++) {
        eb_draft *draft = &drafts[path[length - 1 - i]];
        draft->depth = depth + i + 1;
        draft->removed |= draft->parent != 0 && drafts[draft->parent].removed;
    }
}

static void find_root(eb_blueprint *blueprint, const eb_spot *spot) {
    eb_id_room room;
    const char *id = eb_spot_id(spot, blueprint->root == 0, &room);
    blueprint->root = id != NULL ? eb_id_find(blueprint->ids, id) : blueprint->root;
    if (id != NULL && blueprint->root == 0) {
        eb_spot_tell(spot, EB_ERR_FORMAT, "no entity has the id %s", id);
    }
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        if (i != blueprint->root && blueprint->drafts[i].parent == 0) {
            blueprint->drafts[i].parent = blueprint->root;
        }
    }
}

static void read_top(eb_builder *builder, const eb_spot *top) {
    eb_blueprint *blueprint = builder->blueprint;
    const eb_spot entries = eb_spot_member(top, "entities");
    const eb_spot root = eb_spot_member(top, "rootEntityId");
    const bool is_variant = eb_spot_member(top, "basePrefab").json != NULL;
    const bool is_prefab = root.json != NULL || is_variant || builder->library->nesting != 0;
    const eb_blueprint *base = is_variant ? prefab_at(builder, top, "basePrefab") : NULL;
    if (base != NULL) {
        blueprint->root =
            eb_instance_add(builder, base, &(eb_spot){.reader = top->reader}, NULL, "");
    } else if (is_variant) {
        eb_spot_tell(top, EB_ERR_NOT_FOUND, "a variant cannot do without its \"basePrefab\"");
    }
    const uint32_t inherited = blueprint->count;
    const size_t count = eb_spot_length(&entries, !is_variant);
    uint32_t *numbers = eb_reader_items(builder->reader, count, sizeof *numbers);
    for (uint32_t i = 0; numbers != NULL && i < count && eb_spot_ok(top); i++) {
        const eb_spot entry = eb_spot_item(&entries, i);
        builder->origin = i;
        numbers[i] = read_entry(builder, &entry, is_prefab, inherited);
    }
    if (numbers != NULL) {
        link_entries(blueprint, &entries, numbers);
    }
    if (is_prefab && eb_spot_ok(top)) {
        find_root(blueprint, &root);
        eb_variant_override(builder, top);
    }
    for (uint32_t i = 1; i <= blueprint->count && eb_spot_ok(top); i++) {
        settle(blueprint->drafts, i, &entries);
    }
}

void eb_blueprint_read(eb_reader *reader, eb_library *library, eb_blueprint *blueprint,
                       const char *text, size_t size) {
    const eb_spot top = eb_spot_top(reader, eb_reader_parse(reader, text, size));
    blueprint->header = top.json;
    blueprint->ids = json_object();
    if (eb_spot_object(&top, true) && eb_reader_need(reader, blueprint->ids != NULL)) {
        read_top(&(eb_builder){reader, library, blueprint, 0}, &top);
        // The key stays, so that a save has it in the same place.
        eb_reader_put(reader, top.json, "entities", json_null());
    }
}

void eb_blueprint_free(eb_bus *bus, eb_blueprint *blueprint) {
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        eb_stuff_free(&blueprint->drafts[i].stuff);
    }
    eb_release(bus, blueprint->drafts, blueprint->capacity * sizeof(eb_draft),
               _Alignof(max_align_t));
    json_decref(blueprint->ids);
    json_decref(blueprint->header);
}
