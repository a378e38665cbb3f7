// Makes and destroys a scene, which is the host of its bus.
#include "scene.h"

#include <stdlib.h>
#include <string.h>

static eb_address parent_of(void *user, eb_address entity) {
    return eb_scene_parent(user, entity);
}

static const char *name_of(void *user, eb_address entity) {
    return eb_scene_name(user, entity);
}

static bool is_alive(void *user, eb_address entity) {
    return eb_scene_has(user, entity);
}

static void free_entity(void *user, eb_address entity) {
    if (eb_entity_record(user, entity) != NULL) {
        eb_entity_discard(user, (uint32_t)entity);
    }
}

static void on_clear(void *state, bool entities_only) {
    eb_scene *scene = state;
    (void)entities_only;
    while (scene->all.last != 0) {
        eb_entity_discard(scene, scene->all.last);
    }
    json_decref(scene->header);
    scene->header = NULL;
}

// A layer closes before those that were attached before it, so the wires are still there.
static void on_close(void *state) {
    eb_scene *scene = state;
    while (scene->prefabs != NULL) {
        eb_prefab_release(scene->prefabs);
    }
    eb_release(scene->bus, scene->entities, scene->capacity * sizeof(eb_entity), EB_JSON_ALIGNMENT);
    while (scene->rolls != NULL) {
        eb_roll_free(scene, scene->rolls);
    }
    // The host may have destroyed the bus itself, and be about to destroy the scene.
    scene->end = 1;
    scene->bus = NULL;
    scene->wires = NULL;
}

static const eb_layer layer = {.clear = on_clear, .close = on_close};

static size_t scene_size(const char *root) {
    return sizeof(eb_scene) + strlen(root) + 1;
}

static void free_scene(eb_scene *scene) {
    const eb_allocator allocator = scene->desc.allocator;
    if (allocator.allocate != NULL) {
        allocator.release(allocator.context, scene, scene_size(scene->root), _Alignof(eb_scene));
    } else {
        free(scene);
    }
}

eb_scene *eb_scene_create(const eb_scene_desc *desc) {
    desc = desc != NULL ? desc : &(const eb_scene_desc){0};
    const eb_allocator allocator = desc->allocator;
    if ((allocator.allocate == NULL) != (allocator.release == NULL)) {
        // The bus refuses this, and says why.
        eb_bus_destroy(eb_bus_create(&(eb_bus_desc){.allocator = allocator, .log = desc->log}));
        return NULL;
    }
    const char *root = desc->root != NULL && desc->root[0] != '\0' ? desc->root : ".";
    eb_scene *scene =
        allocator.allocate != NULL
            ? allocator.allocate(allocator.context, scene_size(root), _Alignof(eb_scene))
            : malloc(scene_size(root));
    if (scene == NULL) {
        if (desc->log.write != NULL) {
            const eb_log_entry entry = {EB_ERR_MEMORY, .message = "out of memory for a scene"};
            desc->log.write(desc->log.context, &entry);
        }
        return NULL;
    }
    *scene = (eb_scene){.desc = *desc, .end = 1};
    memcpy(scene->root, root, strlen(root) + 1);
    scene->desc.host = desc->host != NULL ? desc->host : scene;
    scene->bus = eb_bus_create(&(eb_bus_desc){.user = scene,
                                              .parent_of = parent_of,
                                              .is_alive = is_alive,
                                              .free_entity = free_entity,
                                              .allocator = allocator,
                                              .log = desc->log,
                                              .max_depth = desc->max_depth});
    scene->wires = eb_wires_create(scene->bus, &(eb_wires_desc){
                                                   .name_of = name_of,
                                                   .get_property = eb_scene_get_property,
                                                   .set_property = eb_scene_set_property,
                                                   .host = scene->desc.host,
                                                   .on_action = desc->on_action,
                                                   .set_json = eb_scene_set_json,
                                               });
    if (scene->wires == NULL || eb_attach(scene->bus, &layer, scene) != EB_OK) {
        eb_scene_destroy(scene);
        return NULL;
    }
    return scene;
}

eb_status eb_scene_destroy(eb_scene *scene) {
    if (scene != NULL && scene->resolving != 0) {
        return eb_log(scene->bus, EB_ERR_BUSY, NULL, EB_WORLD,
                      "a scene cannot be destroyed from its `resolve` hook");
    }
    const eb_status status = eb_bus_destroy(eb_scene_bus(scene));
    if (scene != NULL && status == EB_OK) {
        free_scene(scene);
    }
    return status;
}
