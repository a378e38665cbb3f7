/// @file
/// A small engine for those who have none: entities whose components are JSON.
///
/// Find entities with eb_wires_find(), and reach their components with eb_get_property() and
/// eb_set_property(). eb_despawn() removes one entity and leaves its children as roots, and
/// eb_clear_entities() empties the scene.
#ifndef EVENTBUS_JSON_SCENE_H
#define EVENTBUS_JSON_SCENE_H

#include <eventbus/bus.h>
#include <eventbus/wires/host.h>

EB_BEGIN_C

/// The "version" of a saved scene that did not come from a file. Reading takes any.
#define EB_JSON_FORMAT_VERSION 1

/// The most entities that one file may hold, those of its prefabs included.
#define EB_JSON_MAX_ENTITIES 1000000

/// The most rows that one file may hold, those of its prefabs included.
#define EB_JSON_MAX_ROWS 1000000

/// The most components on one entity.
#define EB_JSON_MAX_COMPONENTS 1024

/// The most ancestors that an entity in a file may have.
#define EB_JSON_MAX_ANCESTORS 1024

/// How deep prefabs may be nested in each other.
#define EB_JSON_MAX_NESTING 16

/// A scene, with its bus and its wires.
typedef struct eb_scene eb_scene;

/// A prefab file that has been read, ready for any number of instances.
typedef struct eb_prefab eb_prefab;

/// How to make a scene. Every member is optional.
typedef struct eb_scene_desc {
    const char *root; ///< The directory that paths in files start from. Default: the working one.
    void *host;       ///< Handed to guards, actions and `resolve`. Default: the scene.
    /// Turns a file's reference to a prefab or a state machine, such as "@uuid:...", into a path
    /// from the root, which must last until the next call. NULL leaves the reference as it is.
    const char *(*resolve)(void *host, const char *reference);
    /// As in eb_wires_desc.
    void (*on_action)(const eb_action_context *ctx, const char *action);
    eb_allocator allocator; ///< For the bus. JSON values come from jansson's own allocator.
    eb_logger log;          ///< For the bus.
    uint32_t max_depth;     ///< For the bus.
    void *reserved[4];      ///< Leave it zero.
} eb_scene_desc;

/// Makes an empty scene outside play mode, or returns NULL. `desc` is copied, and may be NULL.
EB_API eb_scene *eb_scene_create(const eb_scene_desc *desc);

/// Frees the scene, its prefabs and its bus. It is refused when eb_bus_destroy() would be, and
/// from the `resolve` hook.
EB_API eb_status eb_scene_destroy(eb_scene *scene);

/// The scene's bus. It lives as long as the scene.
EB_API eb_bus *eb_scene_bus(const eb_scene *scene);

/// The scene's wires. They live as long as the scene.
EB_API eb_wires *eb_scene_wires(const eb_scene *scene);

/// Adds the entities of a scene or prefab file, and once all are in place calls eb_spawn() for
/// each. `path` does not start from the root. A load that fails changes nothing.
EB_API eb_status eb_scene_load(eb_scene *scene, const char *path);

/// As eb_scene_load(), from memory. `name` stands for the file in messages.
EB_API eb_status eb_scene_read(eb_scene *scene, const char *name, const char *text, size_t size);

/// The scene as it is now, as the text of a scene file, or NULL. Give it to eb_json_free().
/// An instance of a prefab stays one, with its changes, and entries that were not spawned are kept.
EB_API char *eb_scene_write(eb_scene *scene);

/// As eb_scene_write(), to a file. If it fails, a file that was there is left as it was.
EB_API eb_status eb_scene_save(eb_scene *scene, const char *path);

/// Reads a prefab, or returns NULL. `reference` is as in a file: a path from the root, or what
/// `resolve` knows. The prefab lives until eb_prefab_release(), or as long as the scene.
EB_API eb_prefab *eb_prefab_load(eb_scene *scene, const char *reference);

/// Frees a prefab. Its instances stay. NULL is ignored.
EB_API void eb_prefab_release(eb_prefab *prefab);

/// Spawns an instance under `parent`, or as a root for 0. Returns its root, or 0 on an error or if
/// that root is not visible.
EB_API eb_address eb_prefab_spawn(eb_prefab *prefab, eb_address parent);

/// Spawns an entity with no components, or returns 0. `name` may be NULL, and `parent` 0.
EB_API eb_address eb_scene_spawn(eb_scene *scene, const char *name, eb_address parent);

/// Despawns an entity and all below it, children first.
EB_API eb_status eb_scene_despawn(eb_scene *scene, eb_address entity);

/// Whether the address is that of an entity in the scene. Addresses are not reused.
EB_API bool eb_scene_has(const eb_scene *scene, eb_address entity);

/// Lists the entities, oldest first: the one after `after`, the first for 0, and 0 at the end or
/// if `after` has gone.
EB_API eb_address eb_scene_next(const eb_scene *scene, eb_address after);

/// The entity's name, "" if it has none, or NULL if there is no such entity. It lives until the
/// entity is renamed or goes.
EB_API const char *eb_scene_name(const eb_scene *scene, eb_address entity);

/// Renames an entity.
EB_API eb_status eb_scene_rename(eb_scene *scene, eb_address entity, const char *name);

/// The entity's parent, or 0.
EB_API eb_address eb_scene_parent(const eb_scene *scene, eb_address entity);

/// Makes an entity the last child of another parent, or a root for 0.
EB_API eb_status eb_scene_reparent(eb_scene *scene, eb_address entity, eb_address parent);

/// Adds or replaces a component. `data` is the text of a JSON object, or NULL to remove it.
EB_API eb_status eb_scene_set_component(eb_scene *scene, eb_address entity, const char *type,
                                        const char *data);

/// A component, or any part of one by its property path, as JSON on one line. Returns NULL, and
/// logs nothing, if it is not there. Give the text to eb_json_free().
EB_API char *eb_scene_get_json(eb_scene *scene, eb_address entity, const char *path);

EB_END_C

#endif
