// Reads a scene or a prefab into drafts. Nothing is spawned until the whole file has passed.
#include "scene.h"

#define CLIMBED UINT32_MAX // The depth of a draft whose ancestors are being counted.

static const eb_blueprint *prefab_at(eb_builder *builder, const eb_spot *object, const char *key) {
    const eb_spot reference = eb_spot_member(object, key);
    return eb_spot_text(object, key, true) != NULL
               ? eb_library_prefab(builder->library, &reference, eb_blueprint_read)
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
            const uint32_t first = builder->blueprint->count + 1;
            const uint32_t root =
                eb_instance_add(builder, prefab, changes, is_nested ? NULL : &stuff, slot);
            if (root != 0 && slot == NULL) {
                builder->blueprint->drafts[root].instance =
                    (eb_span){json_incref(entry->json), first, .last = builder->blueprint->count};
            }
            return root;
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
    eb_value_room room;
    const char *id = eb_spot_object(entry, true) ? eb_spot_new_id(&id_spot, &room) : NULL;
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
    if (!is_prefab) {
        blueprint->drafts[number].stuff.id = json_incref(id_spot.json);
    }
    eb_reading_put(builder->reading, blueprint->ids, id, json_integer(number));
    return number;
}

static uint32_t draft_at(const eb_blueprint *blueprint, const eb_spot *spot,
                         const char *otherwise) {
    eb_value_room room;
    const char *id = eb_spot_id(spot, false, &room);
    const uint32_t number = eb_id_find(blueprint->ids, id);
    if (id != NULL && number == 0) {
        eb_spot_tell(spot, EB_OK, "no entity has the id %s, so %s", id, otherwise);
    }
    return number;
}

// The part of an instance that a child's entry names in "parentPart", or else that instance's root.
static uint32_t part_at(eb_blueprint *blueprint, uint32_t root, const eb_spot *entry) {
    eb_span *instance = root != 0 ? &blueprint->drafts[root].instance : NULL;
    if (instance == NULL || instance->entry == NULL) {
        return root;
    }
    const eb_spot spot = eb_spot_member(entry, "parentPart");
    eb_value_room room;
    const char *id = eb_spot_id(&spot, false, &room);
    if (id != NULL && instance->numbers == NULL) {
        instance->numbers = json_object();
        for (uint32_t i = instance->first; i <= instance->last; i++) {
            const char *part = json_string_value(blueprint->drafts[i].part);
            if (part != NULL) {
                eb_reading_put(entry->reading, instance->numbers, part, json_integer(i));
            }
        }
    }
    const uint32_t part = eb_id_find(instance->numbers, id);
    if (id != NULL && part == 0) {
        eb_spot_tell(&spot, EB_OK, "the prefab has no entity with the id %s", id);
    }
    return part != 0 ? part : root;
}

// What linking needs of one entry. It is noted while the entry is in the processor's cache, since
// going back to each entry of a large file costs as much as reading it did.
typedef struct kin {
    uint32_t draft;
    json_t *parent;
    json_t *children;
} kin;

// "parent" makes the hierarchy, and "children" only orders it.
static void link_entries(eb_blueprint *blueprint, const eb_spot *entries, const kin *kins) {
    const size_t count = eb_spot_length(entries, false);
    for (size_t i = 0; i < count; i++) {
        const eb_spot entry = {entries->reading, json_array_get(entries->json, i), entries, NULL,
                               i};
        const eb_spot parent = {entries->reading, kins[i].parent, &entry, "parent", 0};
        blueprint->drafts[kins[i].draft].parent =
            part_at(blueprint, draft_at(blueprint, &parent, "this one has no parent"), &entry);
    }
    for (size_t i = 0; i < count; i++) {
        const eb_spot entry = {entries->reading, NULL, entries, NULL, i};
        const eb_spot children = {entries->reading, kins[i].children, &entry, "children", 0};
        for (uint32_t j = 0; j < eb_spot_length(&children, false); j++) {
            const eb_spot spot = eb_spot_item(&children, j);
            const uint32_t child = draft_at(blueprint, &spot, "it is left out");
            if (child != 0 && blueprint->drafts[child].parent == kins[i].draft) {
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
    const uint32_t origin = drafts[depth == CLIMBED ? above : number].origin;
    const eb_spot entry = {entries->reading, NULL, entries, NULL, origin};
    const eb_spot parent = {entries->reading, NULL, &entry, "parent", 0};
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
    eb_value_room room;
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

// Gives each draft of a prefab the first id that names it. A draft whose id a later one has taken
// gets one from its number, so that a save can still tell what became of it.
static void name_parts(eb_reading *reading, eb_blueprint *prefab) {
    for (void *at = json_object_iter(prefab->ids); at != NULL;
         at = json_object_iter_next(prefab->ids, at)) {
        eb_draft *draft = &prefab->drafts[json_integer_value(json_object_iter_value(at))];
        if (draft->part == NULL && !draft->removed) {
            draft->part = json_string_nocheck(json_object_iter_key(at));
            eb_reading_need(reading, draft->part != NULL);
        }
    }
    for (uint32_t i = 1; i <= prefab->count && reading->status == EB_OK; i++) {
        if (prefab->drafts[i].part == NULL && !prefab->drafts[i].removed) {
            char id[24];
            snprintf(id, sizeof id, "/%u", (unsigned)i);
            prefab->drafts[i].part = json_string_nocheck(id);
            eb_reading_need(reading, prefab->drafts[i].part != NULL);
            eb_reading_put(reading, prefab->ids, id, json_integer(i));
        }
    }
}

// Drafts share their rows, so a blueprint is small however many there are. Its entities are not.
static void limit_rows(const eb_blueprint *blueprint, const eb_spot *top) {
    size_t rows = 0;
    for (uint32_t i = 1; i <= blueprint->count && rows <= EB_JSON_MAX_ROWS; i++) {
        const eb_draft *draft = &blueprint->drafts[i];
        if (draft->stuff.wired && !draft->removed && eb_stuff_spawns(&draft->stuff)) {
            const json_t *binding = eb_component_data(draft->stuff.components, EB_BINDING);
            rows += json_array_size(json_object_get(binding, "rows"));
        }
    }
    if (rows > EB_JSON_MAX_ROWS) {
        eb_spot_tell(top, EB_ERR_LIMIT, "with its prefabs, it has more than %d rows",
                     EB_JSON_MAX_ROWS);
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
            eb_instance_add(builder, base, &(eb_spot){.reading = top->reading}, NULL, "");
    } else if (is_variant) {
        eb_spot_tell(top, EB_ERR_NOT_FOUND, "a variant cannot do without its \"basePrefab\"");
    }
    const uint32_t inherited = blueprint->count;
    const size_t count = eb_spot_length(&entries, !is_variant);
    kin *kins = eb_reading_items(builder->reading, count, sizeof *kins);
    for (uint32_t i = 0; kins != NULL && i < count && eb_spot_ok(top); i++) {
        const eb_spot entry = eb_spot_item(&entries, i);
        builder->origin = i;
        kins[i] =
            (kin){read_entry(builder, &entry, is_prefab, inherited),
                  eb_spot_member(&entry, "parent").json, eb_spot_member(&entry, "children").json};
    }
    if (kins != NULL) {
        link_entries(blueprint, &entries, kins);
    }
    if (is_prefab && eb_spot_ok(top)) {
        find_root(blueprint, &root);
        eb_variant_override(builder, top);
    }
    for (uint32_t i = 1; i <= blueprint->count && eb_spot_ok(top); i++) {
        settle(blueprint->drafts, i, &entries);
    }
    if (eb_spot_ok(top)) {
        limit_rows(blueprint, top);
    }
    if (is_prefab && eb_spot_ok(top)) {
        name_parts(builder->reading, blueprint);
    }
}

void eb_blueprint_read(eb_reading *reading, eb_library *library, eb_blueprint *blueprint,
                       const char *text, size_t size) {
    const eb_spot top = eb_spot_top(reading, eb_reading_parse(reading, text, size));
    blueprint->header = top.json;
    blueprint->ids = json_object();
    if (eb_spot_object(&top, true) && eb_reading_need(reading, blueprint->ids != NULL)) {
        read_top(&(eb_builder){reading, library, blueprint, 0}, &top);
        // The key stays, so that a save has it in the same place.
        eb_reading_put(reading, top.json, "entities", json_null());
    }
}
