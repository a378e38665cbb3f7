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
    json_t *id;    // As its scene file has it.
    json_t *name;
    json_t *components;
    bool wired;      // If not, it was made with no EventBinding and no StateMachineAgent.
    bool hidden;     // Its entry says that it is not visible.
    bool unresolved; // Its entry names a prefab that was not found.
} eb_stuff;

// One entity of a prefab's instance, as it was when the instance was made.
typedef struct eb_part {
    json_t
        *id; // In the prefab, or in the instance's "added". NULL if the prefab itself removed it.
    json_t *name;
    json_t *components;
    eb_address address; // Zero if the instance's entry removed it.
    uint32_t parent;    // The index of a part. The root has its own.
    bool added;
} eb_part;

// How an instance began. Its root owns this.
typedef struct eb_instance {
    json_t *entry; // The reference to the prefab, and the changes that the instance came with.
    size_t count;
    eb_part parts[];
} eb_instance;

// Addresses that observers are about to be told of. The scene keeps it, so that it is freed even if
// an observer never returns.
typedef struct eb_roll {
    struct eb_roll *older;
    size_t count;
    eb_address addresses[];
} eb_roll;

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
    eb_instance *instance; // Set on the root of one.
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
    eb_roll *rolls;
    unsigned resolving; // Calls of the `resolve` hook that are running.
    char root[];
};

// The drafts of one instance in a scene.
typedef struct eb_span {
    json_t *entry;
    uint32_t first;
    uint32_t last;
    json_t *numbers; // Of those drafts, by their `part`. It is made when it is first needed.
} eb_span;

// An entity to be. Drafts are numbered from 1.
typedef struct eb_draft {
    eb_stuff stuff;
    json_t *part;     // Its id in its prefab, if it is in one.
    eb_span instance; // Set on the root of one.
    uint32_t parent;
    uint32_t rank;   // Its place in its parent's "children".
    uint32_t origin; // The index of the entry that it came from.
    uint32_t depth;  // Once settled, its ancestors and one.
    bool removed;
    bool replaced; // By an entry of a variant.
    bool added;    // By its instance's entry.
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
    size_t id_bytes;
    int nesting;
} eb_library;

struct eb_prefab {
    eb_library library;
    const eb_blueprint *blueprint;
    json_t *entry;    // What its instances are saved as, until they change.
    eb_prefab **link; // What points to it in the scene's list.
    eb_prefab *next;
    size_t holds; // The user's, and one for each spawn whose log hook may release it.
};

static inline bool eb_stuff_spawns(const eb_stuff *stuff) {
    return !stuff->hidden && !stuff->unresolved;
}

// stuff.c
eb_stuff eb_stuff_share(const eb_stuff *stuff);
void eb_stuff_free(eb_stuff *stuff);
// The caller fills in every part. NULL on an error.
eb_instance *eb_instance_create(eb_reading *reading, json_t *entry, size_t count);
void eb_instance_free(eb_bus *bus, eb_instance *instance);
void eb_blueprint_free(eb_bus *bus, eb_blueprint *blueprint);

// entities.c
// The entity at this address, or NULL. Only the first gives one that is hidden or unresolved.
eb_entity *eb_entity_record(const eb_scene *scene, eb_address address);
eb_entity *eb_entity_find(const eb_scene *scene, eb_address address);
// The same, for a call that fails without one.
eb_entity *eb_entity_require(eb_reading *reading, const eb_scene *scene, eb_address address);
// The number of a new, tracked root that shares `stuff`, or zero.
uint32_t eb_entity_add(eb_reading *reading, eb_scene *scene, const eb_stuff *stuff);
// Makes an entity the last child of `parent`, or a root, and tells the wires.
void eb_entity_move(eb_reading *reading, eb_scene *scene, uint32_t number, uint32_t parent);
// Frees an entity that the wires have let go of.
void eb_entity_discard(eb_scene *scene, uint32_t number);
// Takes back an entity that was never announced, if it is still there.
void eb_entity_undo(eb_scene *scene, eb_address address);
// The caller fills in every address. NULL on an error.
eb_roll *eb_roll_create(eb_reading *reading, eb_scene *scene, size_t count);
void eb_roll_free(eb_scene *scene, eb_roll *roll);

// Fills a zeroed blueprint. Whether or not that fails, eb_blueprint_free() undoes it.
typedef void eb_blueprint_reader(eb_reading *reading, eb_library *library, eb_blueprint *blueprint,
                                 const char *text, size_t size);

// library.c: what the string at `reference` leads to. If that is nothing, they warn once.
eb_machine *eb_library_machine(eb_library *library, const eb_spot *reference);
const eb_blueprint *eb_library_prefab(eb_library *library, const eb_spot *reference,
                                      eb_blueprint_reader *read);
void eb_library_free(eb_library *library);

// component.c
// The index of the last component of a type, whose name is `length` bytes, or SIZE_MAX.
size_t eb_component_index(const json_t *components, const char *type, size_t length);
json_t *eb_component_data(const json_t *components, const char *type);
// Replaces `*components` with a copy that has this data for the type, or for NULL lacks the type.
void eb_component_put(eb_reading *reading, json_t **components, const char *type, json_t *data);
// The same, for one field of a component that is there.
void eb_component_patch(eb_reading *reading, json_t **components, const char *type,
                        const char *field, json_t *value);
// Check a component's data, a `{type, data}` or an array of those, and read what they refer to.
void eb_component_check_data(eb_library *library, const char *type, const eb_spot *data);
const char *eb_component_check(eb_library *library, const eb_spot *component);
// This one says whether any of them is an EventBinding or a StateMachineAgent.
bool eb_components_check(eb_library *library, const eb_spot *components);
// Gives an entity the rows or the machine of a component that has been checked.
void eb_component_apply(eb_reading *reading, eb_library *library, eb_address entity,
                        const char *type, json_t *data);
// Brings an EventBinding among `*components` up to date with the entity's rows.
void eb_component_refresh(eb_reading *reading, json_t **components, eb_address entity);

// property.c: the hooks of eb_wires_desc.
eb_status eb_scene_get_property(void *user, eb_address address, const char *path, eb_value *value);
eb_status eb_scene_set_property(void *user, eb_address address, const char *path, eb_value value);
eb_status eb_scene_set_json(void *user, eb_address address, const char *path, const char *text);

// One file on its way to being a blueprint.
typedef struct eb_builder {
    eb_reading *reading;
    eb_library *library;
    eb_blueprint *blueprint;
    uint32_t origin; // The entry that is being read.
} eb_builder;

// draft.c: an id as text, or NULL. The second is for the place that defines one.
const char *eb_spot_id(const eb_spot *spot, bool required, eb_value_room *room);
const char *eb_spot_new_id(const eb_spot *spot, eb_value_room *room);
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

// blueprint.c
eb_blueprint_reader eb_blueprint_read;

// Where a save puts one entity: in an entry of its own, or in that of an instance.
typedef struct eb_place {
    json_t *id;          // Of its own entry, if it has one.
    json_t *part_id;     // Its id within the instance.
    uint32_t age;        // Its place among all the entities, oldest first.
    uint32_t root;       // Of the instance that it is saved in, or zero.
    uint32_t home;       // The root of the instance that it was made in, or zero.
    const eb_part *part; // What it was there.
} eb_place;

// changes.c: fills in the zeroed places, by the entities' numbers, but for `id` and `age`.
void eb_instances_place(eb_reading *reading, const eb_scene *scene, eb_place *places);
// The entry of an instance with all its changes, as a new object.
json_t *eb_instance_write(eb_reading *reading, const eb_scene *scene, const eb_place *places,
                          uint32_t root);
// A new object with an entity's name, components and visibility, and the other keys that it came
// with.
json_t *eb_entity_write(eb_reading *reading, const eb_entity *entity);

// load.c, save.c and scene.c have only public functions.

#endif
