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
static void place(eb_reader *reader, eb_scene *scene, const eb_blueprint *blueprint,
                  const eb_address *addresses) {
    placing *order = eb_reader_items(reader, blueprint->count, sizeof *order);
    if (order == NULL) {
        return;
    }
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        order[i - 1] = (placing){blueprint->drafts[i].depth, blueprint->drafts[i].rank, i};
    }
    qsort(order, blueprint->count, sizeof *order, compare);
    for (uint32_t i = 0; i < blueprint->count; i++) {
        const uint32_t number = (uint32_t)addresses[order[i].draft];
        const uint32_t parent = (uint32_t)addresses[blueprint->drafts[order[i].draft].parent];
        if (number != 0 && parent != 0) {
            eb_entity_move(reader, scene, number, parent);
        }
    }
}

static void bring_to_life(eb_reader *reader, eb_library *library, const eb_stuff *stuff,
                          eb_address entity) {
    static const char *const types[] = {EB_BINDING, EB_AGENT};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        json_t *data = eb_component_data(stuff->components, types[i]);
        if (data != NULL) {
            eb_component_apply(reader, library, entity, types[i], data);
        }
    }
}

// The address of each draft's entity, after `parent` at index zero. On an error it is NULL, and
// nothing has changed.
static const eb_address *build(eb_reader *reader, eb_library *library,
                               const eb_blueprint *blueprint, eb_address parent) {
    eb_scene *scene = library->scene;
    eb_address *addresses = eb_reader_items(reader, blueprint->count + 1, sizeof *addresses);
    if (addresses == NULL) {
        return NULL;
    }
    addresses[0] = parent;
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        const eb_draft *draft = &blueprint->drafts[i];
        const uint32_t number = draft->removed ? 0 : eb_entity_add(reader, scene, &draft->stuff);
        addresses[i] = number != 0 ? scene->entities[number].address : 0;
    }
    place(reader, scene, blueprint, addresses);
    for (uint32_t i = 1; i <= blueprint->count && reader->status == EB_OK; i++) {
        if (eb_scene_has(scene, addresses[i])) {
            bring_to_life(reader, library, &blueprint->drafts[i].stuff, addresses[i]);
        }
    }
    for (uint32_t i = blueprint->count; i != 0 && reader->status != EB_OK; i--) {
        if (addresses[i] != 0) {
            eb_entity_undo(scene, (uint32_t)addresses[i]);
        }
    }
    return reader->status == EB_OK ? addresses : NULL;
}

// From here on observers run, and may free the blueprint or despawn any of the entities.
static void announce(eb_scene *scene, const eb_address *addresses, uint32_t count) {
    for (uint32_t i = 1; addresses != NULL && i <= count; i++) {
        if (eb_scene_has(scene, addresses[i])) {
            eb_spawn(scene->bus, addresses[i]);
        }
    }
}

static eb_status load(eb_reader *reader, eb_scene *scene, const char *text, size_t size) {
    eb_library library = {.scene = scene};
    eb_blueprint blueprint = {0};
    eb_blueprint_read(reader, &library, &blueprint, text, size);
    const eb_address *addresses = build(reader, &library, &blueprint, 0);
    if (addresses != NULL && blueprint.root == 0 && scene->header == NULL) {
        scene->header = json_incref(blueprint.header);
    }
    const uint32_t count = blueprint.count;
    eb_blueprint_free(scene->bus, &blueprint);
    eb_library_free(&library);
    announce(scene, addresses, count);
    return eb_reader_end(reader);
}

eb_status eb_scene_read(eb_scene *scene, const char *name, const char *text, size_t size) {
    eb_reader reader = {eb_scene_wires(scene), .name = name != NULL ? name : "scene"};
    return scene != NULL ? load(&reader, scene, text, size) : EB_ERR_ARGUMENT;
}

eb_status eb_scene_load(eb_scene *scene, const char *path) {
    if (scene == NULL || path == NULL) {
        return eb_scene_read(scene, NULL, NULL, 0);
    }
    eb_reader reader = {scene->wires, .name = path};
    size_t size = 0;
    const char *text = eb_reader_slurp(&reader, path, false, &size);
    return load(&reader, scene, text, size);
}

eb_prefab *eb_prefab_load(eb_scene *scene, const char *reference) {
    if (scene == NULL) {
        return NULL;
    }
    eb_reader reader = {scene->wires, .name = "prefab"};
    eb_library library = {.scene = scene};
    const eb_spot spot = eb_spot_top(&reader, eb_reader_value(&reader, eb_string(reference)));
    const eb_blueprint *blueprint = spot.json != NULL ? eb_library_prefab(&library, &spot) : NULL;
    if (blueprint == NULL) {
        eb_spot_tell(&spot, EB_ERR_NOT_FOUND, "\"%s\" leads to no file",
                     reference != NULL ? reference : "");
    }
    eb_prefab *prefab = reader.status == EB_OK
                            ? eb_allocate(scene->bus, sizeof *prefab, _Alignof(eb_prefab))
                            : NULL;
    eb_reader_need(&reader, prefab != NULL);
    json_decref(spot.json);
    eb_reader_end(&reader);
    if (prefab == NULL) {
        eb_library_free(&library);
        return NULL;
    }
    *prefab = (eb_prefab){library, blueprint, &scene->prefabs, scene->prefabs};
    if (prefab->next != NULL) {
        prefab->next->link = &prefab->next;
    }
    scene->prefabs = prefab;
    return prefab;
}

void eb_prefab_release(eb_prefab *prefab) {
    if (prefab == NULL) {
        return;
    }
    *prefab->link = prefab->next;
    if (prefab->next != NULL) {
        prefab->next->link = prefab->link;
    }
    eb_library_free(&prefab->library);
    eb_release(prefab->library.scene->bus, prefab, sizeof *prefab, _Alignof(eb_prefab));
}

eb_address eb_prefab_spawn(eb_prefab *prefab, eb_address parent) {
    if (prefab == NULL) {
        return 0;
    }
    eb_scene *scene = prefab->library.scene;
    eb_reader reader = {scene->wires, .name = "prefab"};
    if (parent != 0) {
        eb_entity_require(&reader, scene, parent);
    }
    const eb_address *addresses = build(&reader, &prefab->library, prefab->blueprint, parent);
    const eb_address root = addresses != NULL ? addresses[prefab->blueprint->root] : 0;
    const bool visible = eb_scene_has(scene, root);
    announce(scene, addresses, prefab->blueprint->count);
    eb_reader_end(&reader);
    return visible ? root : 0;
}
