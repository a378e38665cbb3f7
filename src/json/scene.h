// A scene's entities, and the blueprints that they are spawned from.
//
// An array of components is shared by a file, its prefabs' instances and their entities. Whoever
// changes one copies it first.
#ifndef EB_JSON_SCENE_H
#define EB_JSON_SCENE_H

#include "document.h"

#define EB_BINDING "EventBinding"
#define EB_AGENT "StateMachineAgent"

#define EB_UNLISTED UINT32_MAX // The rank of a child that its parent does not list.

enum { EB_MAX_ID = 256 };

// What an entity is made of. Each member is a reference of its own, or NULL.
typedef struct eb_stuff {
    json_t *entry; // As it stood in its file, for the keys that mean nothing here.
    json_t *id;    // Its number in a scene file.
    json_t *name;
    json_t *components;
    bool hidden;     // Its entry says that it is not visible.
    bool unresolved; // Its entry names a prefab that was not found.
} eb_stuff;

// A list of entities, by their numbers.
typedef struct eb_list_ends {
    uint32_t first;
    uint32_t last;
} eb_list_ends;

enum { EB_BY_AGE, EB_AMONG_SIBLINGS };

// An entry that is hidden or unresolved is an entity only here, so that a save keeps it.
typedef struct eb_entity {
    eb_stuff stuff;
    eb_address address; // Its number, under a count of reuses.
    bool used;
    uint32_t parent;
    eb_list_ends children;
    struct {
        uint32_t before;
        uint32_t after;
    } links[2];
} eb_entity;

struct eb_scene {
    eb_scene_desc desc;
    eb_bus *bus;
    eb_wires *wires;
    eb_entity *entities; // Numbered from 1. They move when there are more.
    size_t capacity;
    uint32_t end;
    uint32_t spare; // The first record to reuse. They are chained by `parent`.
    eb_list_ends all;
    json_t *header; // The first scene file's keys but for its entities.
    eb_prefab *prefabs;
    char root[];
};

// An entity to be. Drafts are numbered from 1.
typedef struct eb_draft {
    eb_stuff stuff;
    uint32_t parent;
    uint32_t rank;   // Its place in its parent's "children".
    uint32_t origin; // The index of the entry that it came from.
    uint32_t depth;  // Once settled, its ancestors and one.
    bool removed;
    bool replaced; // By an entry of a variant.
} eb_draft;

// The entities of a file, with its prefabs expanded and all of it checked.
typedef struct eb_blueprint {
    eb_draft *drafts;
    size_t capacity;
    uint32_t count;
    uint32_t root; // Zero for a scene.
    json_t *ids;   // The drafts' numbers by their ids. In a nested prefab those are "slot/id".
    json_t *header;
} eb_blueprint;

// What a reference led to. Both are NULL if that was nothing.
typedef struct eb_asset {
    eb_machine *machine;
    eb_blueprint *prefab;
} eb_asset;

// The files that one load refers to, each read once. The next load reads them afresh.
typedef struct eb_library {
    eb_scene *scene;
    eb_asset *assets;
    size_t capacity;
    size_t count;
    json_t *machines; // Indices of assets, by reference.
    json_t *prefabs;  // The same. One that is still being read has null.
    size_t drafts;
    int nesting;
} eb_library;

struct eb_prefab {
    eb_library library;
    const eb_blueprint *blueprint;
    eb_prefab **link; // What points to it in the scene's list.
    eb_prefab *next;
};

static inline bool eb_stuff_spawns(const eb_stuff *stuff) {
    return !stuff->hidden && !stuff->unresolved;
}

// scene.c
eb_stuff eb_stuff_share(const eb_stuff *stuff);
void eb_stuff_free(eb_stuff *stuff);
// Gives `items` room for one at `index`, and returns where they are now. A failure leaves them.
void *eb_reader_grow(eb_reader *reader, void *items, size_t *capacity, size_t index, size_t size);
// The spawned entity at this address, or NULL.
eb_entity *eb_entity_find(const eb_scene *scene, eb_address address);
// The same, for a call that fails without one.
eb_entity *eb_entity_require(eb_reader *reader, const eb_scene *scene, eb_address address);
// The number of a new, tracked root that shares `stuff`, or zero.
uint32_t eb_entity_add(eb_reader *reader, eb_scene *scene, const eb_stuff *stuff);
// Makes an entity the last child of `parent`, or a root, and tells the wires.
void eb_entity_move(eb_reader *reader, eb_scene *scene, uint32_t number, uint32_t parent);
// Takes back an entity that was never announced.
void eb_entity_undo(eb_scene *scene, uint32_t number);

// component.c
// The index of the last component of a type, whose name is `length` bytes, or SIZE_MAX.
size_t eb_component_index(const json_t *components, const char *type, size_t length);
json_t *eb_component_data(const json_t *components, const char *type);
// Replaces `*components` with a copy that has this data for the type, or for NULL lacks the type.
void eb_component_put(eb_reader *reader, json_t **components, const char *type, json_t *data);
// The same, for one field of a component that is there.
void eb_component_patch(eb_reader *reader, json_t **components, const char *type, const char *field,
                        json_t *value);
// Check a component's data, a `{type, data}` or an array of those, and read what they refer to.
void eb_component_check_data(eb_library *library, const char *type, const eb_spot *data);
const char *eb_component_check(eb_library *library, const eb_spot *component);
void eb_components_check(eb_library *library, const eb_spot *components);
// Gives an entity the rows or the machine of a component that has been checked.
void eb_component_apply(eb_reader *reader, eb_library *library, eb_address entity, const char *type,
                        json_t *data);
// Brings an EventBinding among `*components` up to date with the entity's rows.
void eb_component_refresh(eb_reader *reader, json_t **components, eb_address entity);

// property.c: the hooks of eb_wires_desc.
eb_status eb_scene_get_property(void *user, eb_address address, const char *path, eb_value *value);
eb_status eb_scene_set_property(void *user, eb_address address, const char *path, eb_value value);

// library.c: what the string at `reference` leads to. If that is nothing, they warn once.
eb_machine *eb_library_machine(eb_library *library, const eb_spot *reference);
const eb_blueprint *eb_library_prefab(eb_library *library, const eb_spot *reference);
void eb_library_free(eb_library *library);

// blueprint.c: fills a zeroed blueprint. Whether or not that fails, eb_blueprint_free() undoes it.
void eb_blueprint_read(eb_reader *reader, eb_library *library, eb_blueprint *blueprint,
                       const char *text, size_t size);
void eb_blueprint_free(eb_bus *bus, eb_blueprint *blueprint);

// One file on its way to being a blueprint.
typedef struct eb_builder {
    eb_reader *reader;
    eb_library *library;
    eb_blueprint *blueprint;
    uint32_t origin; // The entry that is being read.
} eb_builder;

// Room for an id that is a number.
typedef struct eb_id_room {
    char text[24];
} eb_id_room;

// An id as text, or NULL.
const char *eb_spot_id(const eb_spot *spot, bool required, eb_id_room *room);
// The number that `ids` has for an id, or zero.
uint32_t eb_id_find(const json_t *ids, const char *id);
// The number of a new draft that shares `stuff`, or zero.
uint32_t eb_draft_add(eb_builder *builder, const eb_spot *spot, const eb_stuff *stuff);
// An entry's name, components and visibility. The references are borrowed.
eb_stuff eb_stuff_read(eb_library *library, const eb_spot *entry);

// instance.c: adds a prefab's drafts with the "overrides", "added" and "removed" of `changes`, and
// returns the root's number, or zero. With a `slot`, their ids are listed under it. `own` is what
// the instance's entry says of its root, or NULL.
uint32_t eb_instance_add(eb_builder *builder, const eb_blueprint *prefab, const eb_spot *changes,
                         const eb_stuff *own, const char *slot);
// Applies the "overrides" of `changes` to the drafts that the blueprint has ids for.
void eb_variant_override(eb_builder *builder, const eb_spot *changes);

#endif
