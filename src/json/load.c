// Spawns blueprints: those of files, and those that are kept as prefabs.
#include "scene.h"

#include <stdlib.h>

typedef struct placing {
    uint32_t depth;
    uint32_t rank;
    uint32_t draft;
} placing;

static int compare(const void *left, const void *right) {
    const placing *a = left;
    const placing *b = right;
    return a->depth != b->depth ? (a->depth < b->depth ? -1 : 1)
           : a->rank != b->rank ? (a->rank < b->rank ? -1 : 1)
                                : (a->draft > b->draft) - (a->draft < b->draft);
}

// Parents are placed before their children, so that the wires only ever move a leaf.
static void place(eb_reading *reading, eb_scene *scene, const eb_blueprint *blueprint,
                  const eb_address *addresses) {
    placing *order = eb_reading_items(reading, blueprint->count, sizeof *order);
    if (order == NULL) {
        return;
    }
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        order[i - 1] = (placing){blueprint->drafts[i].depth, blueprint->drafts[i].rank, i};
    }
    qsort(order, blueprint->count, sizeof *order, compare);
    for (uint32_t i = 0; i < blueprint->count && reading->status == EB_OK; i++) {
        const uint32_t number = (uint32_t)addresses[order[i].draft];
        const uint32_t parent = (uint32_t)addresses[blueprint->drafts[order[i].draft].parent];
        if (number != 0 && parent != 0) {
            eb_entity_move(reading, scene, number, parent);
        }
    }
}

static void bring_to_life(eb_reading *reading, eb_library *library, const eb_stuff *stuff,
                          eb_address entity) {
    static const char *const types[] = {EB_BINDING, EB_AGENT};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        json_t *data = eb_component_data(stuff->components, types[i]);
        if (data != NULL) {
            eb_component_apply(reading, library, entity, types[i], data);
        }
    }
}

// Has an instance's root remember how the instance began, so that a save can tell what has changed.
static void remember(eb_reading *reading, eb_scene *scene, const eb_draft *drafts, uint32_t root,
                     const eb_span *span, const eb_address *addresses) {
    if (span->entry == NULL || addresses[root] == 0 || reading->status != EB_OK) {
        return;
    }
    eb_instance *instance = eb_instance_create(reading, span->entry, span->last + 1 - span->first);
    for (uint32_t i = span->first; instance != NULL && i <= span->last; i++) {
        const eb_draft *draft = &drafts[i];
        instance->parts[i - span->first] = (eb_part){
            .id = json_incref(draft->part),
            .name = json_incref(draft->stuff.name),
            .components = json_incref(draft->stuff.components),
            .address = addresses[i],
            .parent = (i == root || draft->parent == 0 ? root : draft->parent) - span->first,
            .added = draft->added};
    }
    scene->entities[(uint32_t)addresses[root]].instance = instance;
}

// Makes the entities, as an instance if there is an `entry` for one. The roll has the address of
// each draft's entity, after `parent` at index zero. On an error it is NULL, and nothing has
// changed.
static eb_roll *build(eb_reading *reading, eb_library *library, const eb_blueprint *blueprint,
                      eb_address parent, json_t *entry) {
    eb_scene *scene = library->scene;
    eb_roll *roll = eb_roll_create(reading, scene, (size_t)blueprint->count + 1);
    if (roll == NULL) {
        return NULL;
    }
    eb_address *addresses = roll->addresses;
    addresses[0] = parent;
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        const eb_draft *draft = &blueprint->drafts[i];
        const uint32_t number = draft->removed ? 0 : eb_entity_add(reading, scene, &draft->stuff);
        addresses[i] = number != 0 ? scene->entities[number].address : 0;
    }
    place(reading, scene, blueprint, addresses);
    remember(reading, scene, blueprint->drafts, blueprint->root,
             &(eb_span){entry, 1, .last = blueprint->count}, addresses);
    for (uint32_t i = 1; i <= blueprint->count && reading->status == EB_OK; i++) {
        remember(reading, scene, blueprint->drafts, i, &blueprint->drafts[i].instance, addresses);
        if (blueprint->drafts[i].stuff.wired && eb_scene_has(scene, addresses[i])) {
            bring_to_life(reading, library, &blueprint->drafts[i].stuff, addresses[i]);
        }
    }
    if (reading->status == EB_OK) {
        return roll;
    }
    for (uint32_t i = blueprint->count; i != 0; i--) {
        eb_entity_undo(scene, addresses[i]);
    }
    eb_roll_free(scene, roll);
    return NULL;
}

// From here on observers run, and may free the blueprint, despawn any of the entities or never
// return.
static void announce(eb_scene *scene, eb_roll *roll) {
    if (roll == NULL) {
        return;
    }
    for (size_t i = 1; i < roll->count; i++) {
        if (eb_scene_has(scene, roll->addresses[i])) {
            eb_spawn(scene->bus, roll->addresses[i]);
        }
    }
    eb_roll_free(scene, roll);
}

static eb_status load(eb_reading *reading, eb_scene *scene, const char *text, size_t size) {
    eb_library library = {.scene = scene};
    eb_blueprint blueprint = {0};
    eb_blueprint_read(reading, &library, &blueprint, text, size);
    // A prefab that is loaded as a scene keeps its ids, which its components may refer to.
    for (uint32_t i = 1; blueprint.root != 0 && i <= blueprint.count; i++) {
        blueprint.drafts[i].stuff.id = json_incref(blueprint.drafts[i].part);
    }
    eb_roll *roll = build(reading, &library, &blueprint, 0, NULL);
    if (roll != NULL && blueprint.root == 0 && scene->header == NULL) {
        scene->header = json_incref(blueprint.header);
    }
    eb_blueprint_free(scene->bus, &blueprint);
    eb_library_free(&library);
    const eb_status status = eb_reading_end(reading);
    if (status == EB_ERR_MEMORY) {
        eb_bus_trim(scene->bus); // What ran the host out of memory is not kept for reuse.
    }
    announce(scene, roll);
    return status;
}

eb_status eb_scene_read(eb_scene *scene, const char *name, const char *text, size_t size) {
    eb_reading reading = {eb_scene_wires(scene), .name = name != NULL ? name : "scene"};
    return scene != NULL ? load(&reading, scene, text, size) : EB_ERR_ARGUMENT;
}

eb_status eb_scene_load(eb_scene *scene, const char *path) {
    if (scene == NULL || path == NULL) {
        return eb_scene_read(scene, NULL, NULL, 0);
    }
    eb_reading reading = {scene->wires, .name = path};
    size_t size = 0;
    const char *text = eb_reading_slurp(&reading, path, false, &size);
    return load(&reading, scene, text, size);
}

eb_prefab *eb_prefab_load(eb_scene *scene, const char *reference) {
    if (scene == NULL) {
        return NULL;
    }
    eb_reading reading = {scene->wires, .name = "prefab"};
    eb_library library = {.scene = scene};
    const eb_spot spot = eb_spot_top(&reading, eb_reading_value(&reading, eb_string(reference)));
    const eb_blueprint *blueprint =
        spot.json != NULL ? eb_library_prefab(&library, &spot, eb_blueprint_read) : NULL;
    if (blueprint == NULL) {
        eb_spot_tell(&spot, EB_ERR_NOT_FOUND, "\"%s\" leads to no file",
                     reference != NULL ? reference : "");
    }
    json_t *entry = json_object();
    eb_reading_put(&reading, entry, "prefab", json_incref(spot.json));
    eb_reading_put(&reading, entry, "overrides", json_array());
    eb_reading_put(&reading, entry, "added", json_array());
    eb_reading_put(&reading, entry, "removed", json_array());
    eb_prefab *prefab = reading.status == EB_OK
                            ? eb_allocate(scene->bus, sizeof *prefab, _Alignof(eb_prefab))
                            : NULL;
    eb_reading_need(&reading, prefab != NULL);
    json_decref(spot.json);
    eb_reading_end(&reading);
    if (prefab == NULL) {
        json_decref(entry);
        eb_library_free(&library);
        return NULL;
    }
    *prefab = (eb_prefab){library, blueprint, entry, &scene->prefabs, scene->prefabs, 1};
    if (prefab->next != NULL) {
        prefab->next->link = &prefab->next;
    }
    scene->prefabs = prefab;
    return prefab;
}

void eb_prefab_release(eb_prefab *prefab) {
    if (prefab == NULL || --prefab->holds != 0) {
        return;
    }
    *prefab->link = prefab->next;
    if (prefab->next != NULL) {
        prefab->next->link = prefab->link;
    }
    json_decref(prefab->entry);
    eb_library_free(&prefab->library);
    eb_release(prefab->library.scene->bus, prefab, sizeof *prefab, _Alignof(eb_prefab));
}

eb_address eb_prefab_spawn(eb_prefab *prefab, eb_address parent) {
    if (prefab == NULL) {
        return 0;
    }
    eb_scene *scene = prefab->library.scene;
    eb_reading reading = {scene->wires, .name = "prefab"};
    if (parent != 0) {
        eb_entity_require(&reading, scene, parent);
    }
    prefab->holds++;
    eb_roll *roll = build(&reading, &prefab->library, prefab->blueprint, parent, prefab->entry);
    const eb_address root = roll != NULL ? roll->addresses[prefab->blueprint->root] : 0;
    eb_prefab_release(prefab);
    const bool visible = eb_scene_has(scene, root);
    eb_reading_end(&reading);
    announce(scene, roll);
    return visible ? root : 0;
}
