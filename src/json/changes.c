// Writes an instance of a prefab as one entry: the one it came from, and what has changed since.
//
// It is compared with how it began and not with the prefab, so the overrides that it came with stay
// as they were written, even those that mean nothing here.
#include "scene.h"

#include <string.h>

typedef struct writer {
    eb_reading *reading;
    const eb_scene *scene;
    const eb_place *places;
    uint32_t root;
    json_t *fresh;      // The new overrides: an array for each part that has any, by its id.
    json_t *once_added; // As keys, the ids of what the instance came with in "added".
} writer;

static json_t *components_of(eb_reading *reading, const eb_entity *entity) {
    json_t *components = json_incref(entity->stuff.components);
    if (eb_stuff_spawns(&entity->stuff)) {
        eb_component_refresh(reading, &components, entity->address);
    }
    return components;
}

json_t *eb_entity_write(eb_reading *reading, const eb_entity *entity) {
    const eb_stuff *stuff = &entity->stuff;
    json_t *entry = eb_reading_copy(reading, stuff->entry);
    if (stuff->name != NULL) {
        eb_reading_put(reading, entry, "name", json_incref(stuff->name));
    } else {
        json_object_del(entry, "name");
    }
    json_t *components = components_of(reading, entity);
    if (components != NULL || !stuff->unresolved) {
        eb_reading_put(reading, entry, "components",
                       components != NULL ? components : json_array());
    }
    if (stuff->hidden || json_object_get(entry, "visible") != NULL) {
        eb_reading_put(reading, entry, "visible", json_boolean(!stuff->hidden));
    }
    return entry;
}

// The entity after `at` in pre-order below `root`, or zero. Only `descend` visits its children.
static uint32_t step(const eb_entity *entities, uint32_t root, uint32_t at, bool descend) {
    uint32_t next = descend ? entities[at].children.first : 0;
    for (; next == 0 && at != root; at = entities[at].parent) {
        next = entities[at].links[EB_AMONG_SIBLINGS].after;
    }
    return next;
}

// An id for an entity that has joined an instance. `taken` has those of its parts as keys.
static json_t *make_part_id(eb_reading *reading, const json_t *taken, unsigned *count) {
    char id[24];
    do {
        snprintf(id, sizeof id, "added-%u", ++*count);
    } while (json_object_get(taken, id) != NULL);
    return eb_reading_value(reading, eb_string(id));
}

// An instance holds those of its parts that are still joined to its root, and what was put among
// them by code. An entity that has an id in the scene keeps its own entry, as others may refer to
// it.
static void place_members(eb_reading *reading, const eb_scene *scene, eb_place *places,
                          uint32_t root) {
    const eb_instance *instance = scene->entities[root].instance;
    json_t *taken = NULL;
    unsigned count = 0;
    for (uint32_t at = root; at != 0;
         at = step(scene->entities, root, at, places[at].root == root)) {
        const eb_entity *entity = &scene->entities[at];
        if (places[at].home == root) {
            places[at].root = root;
            places[at].part_id = json_incref(places[at].part->id);
        } else if (entity->stuff.id == NULL && entity->instance == NULL &&
                   !entity->stuff.unresolved) {
            for (size_t i = 0; count == 0 && i < instance->count; i++) {
                const char *id = json_string_value(instance->parts[i].id);
                taken = taken != NULL ? taken : json_object();
                eb_reading_put(reading, taken, id != NULL ? id : "", json_true());
            }
            places[at].root = root;
            places[at].part_id = make_part_id(reading, taken, &count);
        }
    }
    json_decref(taken);
}

void eb_instances_place(eb_reading *reading, const eb_scene *scene, eb_place *places) {
    const eb_entity *entities = scene->entities;
    for (uint32_t at = scene->all.first; at != 0; at = entities[at].links[EB_BY_AGE].after) {
        const eb_instance *instance = entities[at].instance;
        for (size_t i = 0; instance != NULL && i < instance->count; i++) {
            const eb_part *part = &instance->parts[i];
            if (eb_entity_record(scene, part->address) != NULL) {
                places[(uint32_t)part->address] = (eb_place){.home = at, .part = part};
            }
        }
    }
    for (uint32_t at = scene->all.first; at != 0; at = entities[at].links[EB_BY_AGE].after) {
        if (entities[at].instance != NULL) {
            place_members(reading, scene, places, at);
        }
    }
}

// Starts a new override, which stays the writer's. `component` and `property` may be NULL.
static json_t *add_override(const writer *self, const eb_part *part, const char *type,
                            const char *component, const char *property) {
    eb_reading *reading = self->reading;
    const char *id = json_string_value(part->id);
    if (json_object_get(self->fresh, id) == NULL) {
        eb_reading_put(reading, self->fresh, id, json_array());
    }
    json_t *change = json_object();
    eb_reading_put(reading, change, "prefabEntityId", json_incref(part->id));
    eb_reading_put(reading, change, "type", json_string_nocheck(type));
    if (component != NULL) {
        eb_reading_put(reading, change, "componentType", json_string_nocheck(component));
    }
    if (property != NULL) {
        eb_reading_put(reading, change, "propertyName", json_string_nocheck(property));
    }
    return eb_reading_push(reading, json_object_get(self->fresh, id), change) ? change : NULL;
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static json_t *find_component(const json_t *components, const char *type) {
    return json_array_get(components, eb_component_index(components, type, strlen(type)));
}

// An override can set a field, but only a whole new component can lack one.
static void compare_component(const writer *self, const eb_part *part, json_t *component) {
    const char *type = text_of(component, "type");
    const json_t *before = find_component(part->components, type);
    json_t *old = json_object_get(before, "data");
    json_t *data = json_object_get(component, "data");
    bool by_field = before != NULL;
    for (void *at = json_object_iter(old); at != NULL; at = json_object_iter_next(old, at)) {
        by_field = by_field && json_object_get(data, json_object_iter_key(at)) != NULL;
    }
    if (!by_field) {
        json_t *change = add_override(self, part, "component_replaced", NULL, NULL);
        eb_reading_put(self->reading, change, "componentData", json_incref(component));
        return;
    }
    for (void *at = json_object_iter(data); at != NULL; at = json_object_iter_next(data, at)) {
        const char *field = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (!json_equal(value, json_object_get(old, field))) {
            json_t *change = add_override(self, part, "property", type, field);
            eb_reading_put(self->reading, change, "value", json_incref(value));
        }
    }
}

static void compare_part(const writer *self, uint32_t number) {
    const eb_entity *entity = &self->scene->entities[number];
    const eb_part *part = self->places[number].part;
    const eb_part *parts = self->scene->entities[self->root].instance->parts;
    json_t *name = entity->stuff.name;
    if (name != part->name && !json_equal(name, part->name)) {
        eb_reading_put(self->reading, add_override(self, part, "name", NULL, NULL), "value",
                       name != NULL ? json_incref(name) : json_string(""));
    }
    if (number != self->root &&
        self->scene->entities[entity->parent].address != parts[part->parent].address) {
        eb_reading_put(self->reading, add_override(self, part, "parent", NULL, NULL), "value",
                       json_incref(self->places[entity->parent].part_id));
    }
    json_t *components = components_of(self->reading, entity);
    for (size_t i = 0; components != part->components && i < json_array_size(part->components);
         i++) {
        const char *type = text_of(json_array_get(part->components, i), "type");
        if (find_component(components, type) == NULL) {
            add_override(self, part, "component_removed", type, NULL);
        }
    }
    for (size_t i = 0; components != part->components && i < json_array_size(components); i++) {
        json_t *component = json_array_get(components, i);
        if (find_component(components, text_of(component, "type")) == component) {
            compare_component(self, part, component);
        }
    }
    json_decref(components);
}

static json_t *write_added(const writer *self, uint32_t number) {
    static const char *const foreign[] = {"id", "parent", "parentPart", "children"};
    const eb_entity *entity = &self->scene->entities[number];
    json_t *entry = eb_entity_write(self->reading, entity);
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        json_object_del(entry, foreign[i]);
    }
    if (entity->stuff.entry == NULL) {
        eb_reading_put(self->reading, entry, "visible", json_true());
    }
    eb_reading_put(self->reading, entry, "prefabEntityId",
                   json_incref(self->places[number].part_id));
    eb_reading_put(self->reading, entry, "parentId",
                   json_incref(self->places[entity->parent].part_id));
    return entry;
}

// The type of the component that an override is about, or NULL.
static const char *component_of(const json_t *change) {
    const char *type = text_of(change, "type");
    if (strcmp(type, "component_added") == 0 || strcmp(type, "component_replaced") == 0) {
        return text_of(json_object_get(change, "componentData"), "type");
    }
    return strcmp(type, "property") == 0 || strcmp(type, "component_removed") == 0
               ? text_of(change, "componentType")
               : NULL;
}

// Whether a new override leaves nothing of an older one on the same part.
static bool supersedes(const json_t *newer, const json_t *older) {
    const char *component = component_of(newer);
    const char *old_component = component_of(older);
    const bool same_type = strcmp(text_of(newer, "type"), text_of(older, "type")) == 0;
    if (component == NULL || old_component == NULL) {
        return same_type;
    }
    return strcmp(component, old_component) == 0 &&
           (strcmp(text_of(newer, "type"), "property") != 0 ||
            (same_type &&
             strcmp(text_of(newer, "propertyName"), text_of(older, "propertyName")) == 0));
}

// An id that a load has accepted, as text. An override of an unknown part may have none.
static const char *id_text(const writer *self, json_t *id, eb_value_room *room) {
    const eb_spot spot = eb_spot_top(self->reading, id);
    const char *text = eb_spot_id(&spot, false, room);
    return text != NULL ? text : "";
}

// What was added is written as it is now, so no override of it is kept.
static json_t *write_overrides(const writer *self, const json_t *old) {
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(old); i++) {
        json_t *change = json_array_get(old, i);
        eb_value_room room;
        const char *id = id_text(self, json_object_get(change, "prefabEntityId"), &room);
        const json_t *newer = json_object_get(self->fresh, id);
        bool stands = json_object_get(self->once_added, id) == NULL;
        for (size_t j = 0; stands && j < json_array_size(newer); j++) {
            stands = !supersedes(json_array_get(newer, j), change);
        }
        if (stands) {
            eb_reading_push(self->reading, list, json_incref(change));
        }
    }
    for (void *at = json_object_iter(self->fresh); at != NULL;
         at = json_object_iter_next(self->fresh, at)) {
        eb_reading_need(self->reading, json_array_extend(list, json_object_iter_value(at)) == 0);
    }
    return list;
}

static bool is_present(const writer *self, const eb_part *part) {
    return eb_entity_record(self->scene, part->address) != NULL &&
           self->places[(uint32_t)part->address].root == self->root;
}

// A removal takes all below it, so only the top of what is missing is listed.
static json_t *write_removed(const writer *self, const json_t *old) {
    const eb_instance *instance = self->scene->entities[self->root].instance;
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(old); i++) {
        eb_value_room room;
        if (json_object_get(self->once_added, id_text(self, json_array_get(old, i), &room)) ==
            NULL) {
            eb_reading_push(self->reading, list, json_incref(json_array_get(old, i)));
        }
    }
    for (size_t i = 0; i < instance->count; i++) {
        const eb_part *part = &instance->parts[i];
        const eb_part *parent = &instance->parts[part->parent];
        const bool is_top = is_present(self, parent) ? part->address != 0 : parent->added;
        if (part->id != NULL && !part->added && !is_present(self, part) && is_top) {
            eb_reading_push(self->reading, list, json_incref(part->id));
        }
    }
    return list;
}

// An empty list is written only where the entry had the key.
static void put_list(eb_reading *reading, json_t *changes, const char *key, json_t *list) {
    if (list == NULL || json_array_size(list) != 0 || json_object_get(changes, key) != NULL) {
        eb_reading_put(reading, changes, key, list);
    } else {
        json_decref(list);
    }
}

static void write_changes(const writer *self, json_t *changes) {
    const eb_entity *entities = self->scene->entities;
    const eb_instance *instance = entities[self->root].instance;
    for (size_t i = 0; i < instance->count; i++) {
        if (instance->parts[i].added) {
            eb_reading_put(self->reading, self->once_added,
                           json_string_value(instance->parts[i].id), json_true());
        }
    }
    json_t *added = json_array();
    for (uint32_t at = self->root; at != 0 && self->reading->status == EB_OK;) {
        const eb_place *place = &self->places[at];
        if (place->root == self->root && place->home == self->root && !place->part->added) {
            compare_part(self, at);
        } else if (place->root == self->root) {
            eb_reading_push(self->reading, added, write_added(self, at));
        }
        at = step(entities, self->root, at, place->root == self->root);
    }
    put_list(self->reading, changes, "overrides",
             write_overrides(self, json_object_get(changes, "overrides")));
    put_list(self->reading, changes, "added", added);
    put_list(self->reading, changes, "removed",
             write_removed(self, json_object_get(changes, "removed")));
}

json_t *eb_instance_write(eb_reading *reading, const eb_scene *scene, const eb_place *places,
                          uint32_t root) {
    const writer self = {reading, scene, places, root, json_object(), json_object()};
    json_t *entry = eb_reading_copy(reading, scene->entities[root].instance->entry);
    json_t *nested = json_object_get(entry, "nestedPrefab");
    json_t *changes =
        json_is_object(nested) ? eb_reading_copy(reading, nested) : json_incref(entry);
    if (eb_reading_need(reading, self.fresh != NULL && self.once_added != NULL)) {
        write_changes(&self, changes);
    }
    if (json_is_object(nested)) {
        eb_reading_put(reading, entry, "nestedPrefab", json_incref(changes));
    }
    json_decref(changes);
    json_decref(self.fresh);
    json_decref(self.once_added);
    return entry;
}
