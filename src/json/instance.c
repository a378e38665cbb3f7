// Copies a prefab's drafts into another blueprint, with what that instance changes.
#include "scene.h"

#include <string.h>

typedef struct instance {
    eb_builder *builder;
    const json_t *ids; // The prefab's. Its numbers are `offset` short of those of the copies.
    uint32_t offset;
    uint32_t root;
    json_t *added; // The numbers of the drafts that the instance adds, by their ids.
} instance;

static eb_draft *draft(const instance *self, uint32_t number) {
    return &self->builder->blueprint->drafts[number];
}

// A prefab may have been edited since the instance was, so a stale id is only a warning.
static uint32_t find(const instance *self, const eb_spot *spot, bool required) {
    eb_value_room room;
    const char *id = eb_spot_id(spot, required, &room);
    const uint32_t own = eb_id_find(self->ids, id);
    const uint32_t number = own != 0 ? own + self->offset : eb_id_find(self->added, id);
    if (id != NULL && number == 0) {
        eb_spot_tell(spot, EB_OK, "the prefab has no entity with the id %s", id);
    }
    return number;
}

static void adopt(const instance *self, uint32_t number, const eb_spot *parent) {
    const uint32_t found = find(self, parent, false);
    if (number != self->root) {
        draft(self, number)->parent = found != 0 ? found : self->root;
        draft(self, number)->rank = EB_UNLISTED;
    }
}

static bool has(const eb_stuff *stuff, const char *type) {
    return eb_component_index(stuff->components, type, strlen(type)) != SIZE_MAX;
}

static void put(eb_reading *reading, eb_stuff *stuff, const char *type, const eb_spot *component) {
    json_t *data = eb_spot_member(component, "data").json;
    data = data != NULL ? json_incref(data) : json_object();
    eb_reading_need(reading, data != NULL);
    eb_component_put(reading, &stuff->components, type, data);
    json_decref(data);
    stuff->wired = true;
}

static void rename_to(eb_stuff *stuff, json_t *name) {
    json_decref(stuff->name);
    stuff->name = json_incref(name);
}

static void set_field(const instance *self, eb_stuff *stuff, const eb_spot *change) {
    const char *type = eb_spot_text(change, "componentType", true);
    const char *field = eb_spot_text(change, "propertyName", true);
    if (field == NULL || type == NULL) {
        return;
    }
    if (!has(stuff, type)) {
        eb_spot_tell(change, EB_OK, "the prefab's entity has no %s", type);
        return;
    }
    const eb_spot value = eb_spot_member(change, "value");
    if (strcmp(type, EB_BINDING) == 0 && strcmp(field, "rows") == 0) {
        eb_spot_length(&value, false);
        eb_spot_rows(&value, &(size_t){0});
    } else if (strcmp(type, EB_AGENT) == 0 && strcmp(field, "fsm") == 0 &&
               eb_spot_text(change, "value", false) != NULL &&
               json_string_length(value.json) != 0) {
        eb_library_machine(self->builder->library, &value);
    }
    eb_component_patch(change->reading, &stuff->components, type, field,
                       value.json != NULL ? value.json : json_null());
}

static void override(const instance *self, const eb_spot *change) {
    const eb_spot id = eb_spot_member(change, "prefabEntityId");
    const char *kind = eb_spot_object(change, true) ? eb_spot_text(change, "type", true) : NULL;
    const uint32_t number = kind != NULL ? find(self, &id, true) : 0;
    if (number == 0) {
        return;
    }
    eb_stuff *stuff = &draft(self, number)->stuff;
    const eb_spot value = eb_spot_member(change, "value");
    if (strcmp(kind, "property") == 0) {
        set_field(self, stuff, change);
    } else if (strcmp(kind, "name") == 0) {
        rename_to(stuff, eb_spot_text(change, "value", true) != NULL ? value.json : NULL);
    } else if (strcmp(kind, "visibility") == 0) {
        stuff->hidden = !eb_spot_flag(change, "value", !stuff->hidden);
    } else if (strcmp(kind, "parent") == 0) {
        adopt(self, number, &value);
    } else if (strcmp(kind, "component_added") == 0 || strcmp(kind, "component_replaced") == 0) {
        const eb_spot component = eb_spot_member(change, "componentData");
        const char *type = eb_component_check(self->builder->library, &component);
        if (type != NULL && (strcmp(kind, "component_replaced") == 0 || !has(stuff, type))) {
            put(change->reading, stuff, type, &component);
        }
    } else if (strcmp(kind, "component_removed") == 0) {
        const char *type = eb_spot_text(change, "componentType", true);
        if (type != NULL) {
            eb_component_put(change->reading, &stuff->components, type, NULL);
        }
    } else if (strncmp(kind, "metadata_", strlen("metadata_")) != 0) {
        eb_spot_tell(change, EB_OK, "unknown type of override \"%s\"", kind);
    }
}

static void override_all(const instance *self, const eb_spot *changes) {
    const eb_spot list = eb_spot_member(changes, "overrides");
    for (size_t i = 0; i < eb_spot_length(&list, false); i++) {
        const eb_spot change = eb_spot_item(&list, i);
        override(self, &change);
    }
}

void eb_variant_override(eb_builder *builder, const eb_spot *changes) {
    const eb_blueprint *blueprint = builder->blueprint;
    override_all(&(instance){builder, blueprint->ids, .root = blueprint->root}, changes);
}

static void add_entities(instance *self, const eb_spot *list) {
    const uint32_t first = self->builder->blueprint->count + 1;
    for (size_t i = 0; i < eb_spot_length(list, false); i++) {
        const eb_spot entry = eb_spot_item(list, i);
        const eb_spot id_spot = eb_spot_member(&entry, "prefabEntityId");
        eb_value_room room;
        const char *id = eb_spot_object(&entry, true) ? eb_spot_new_id(&id_spot, &room) : NULL;
        if (id == NULL) {
            return;
        }
        if (eb_id_find(self->ids, id) != 0 || eb_id_find(self->added, id) != 0) {
            eb_spot_tell(&id_spot, EB_ERR_DUPLICATE, "duplicate id %s", id);
        }
        const eb_stuff stuff = eb_stuff_read(self->builder->library, &entry);
        self->added = self->added != NULL ? self->added : json_object();
        eb_reading_put(list->reading, self->added, id,
                       json_integer(eb_draft_add(self->builder, &entry, &stuff)));
    }
    for (uint32_t i = 0; i < eb_spot_length(list, false); i++) {
        const eb_spot entry = eb_spot_item(list, i);
        const eb_spot parent = eb_spot_member(&entry, "parentId");
        adopt(self, first + i, &parent);
    }
}

static void remove_entities(const instance *self, const eb_spot *list) {
    for (size_t i = 0; i < eb_spot_length(list, false); i++) {
        const eb_spot id = eb_spot_item(list, i);
        const uint32_t number = find(self, &id, true);
        if (number != 0) {
            draft(self, number)->removed = true;
        }
    }
}

// Lists ids under `slot`. Their numbers are `offset` short of those of the drafts.
static void list_ids(const instance *self, const char *slot, json_t *ids, uint32_t offset) {
    eb_reading *reading = self->builder->reading;
    for (void *at = json_object_iter(ids); at != NULL && reading->status == EB_OK;
         at = json_object_iter_next(ids, at)) {
        char id[(EB_MAX_ID + 1) * (EB_JSON_MAX_NESTING + 2)];
        snprintf(id, sizeof id, "%s%s%s", slot, slot[0] != '\0' ? "/" : "",
                 json_object_iter_key(at));
        self->builder->library->id_bytes += strlen(id);
        if (self->builder->library->id_bytes > EB_JSON_MAX_SIZE / 2) {
            eb_reading_fail(reading, EB_ERR_LIMIT,
                            "the ids of its nested prefabs come to more than 128 MiB");
        }
        eb_reading_put(reading, self->builder->blueprint->ids, id,
                       json_integer(json_integer_value(json_object_iter_value(at)) + offset));
    }
}

// In a scene, the drafts keep their ids in the prefab, for a save.
static void keep_ids(const instance *self, const eb_blueprint *prefab) {
    for (uint32_t i = 1; i <= prefab->count; i++) {
        draft(self, i + self->offset)->part = json_incref(prefab->drafts[i].part);
    }
    for (void *at = json_object_iter(self->added); at != NULL;
         at = json_object_iter_next(self->added, at)) {
        eb_draft *added = draft(self, (uint32_t)json_integer_value(json_object_iter_value(at)));
        added->part = json_string_nocheck(json_object_iter_key(at));
        added->added = true;
        eb_reading_need(self->builder->reading, added->part != NULL);
    }
}

// What the entry says of itself goes to the instance's root, before the overrides.
static void dress_root(const instance *self, const eb_spot *entry, const eb_stuff *own) {
    eb_stuff *stuff = &draft(self, self->root)->stuff;
    if (json_string_length(own->name) != 0) {
        rename_to(stuff, own->name);
    }
    for (uint32_t i = self->offset + 1; own->hidden && i <= self->builder->blueprint->count; i++) {
        draft(self, i)->stuff.hidden = true;
    }
    const eb_spot components = eb_spot_member(entry, "components");
    for (size_t i = 0; i < eb_spot_length(&components, false); i++) {
        const eb_spot component = eb_spot_item(&components, i);
        put(entry->reading, stuff, json_string_value(json_object_get(component.json, "type")),
            &component);
    }
}

uint32_t eb_instance_add(eb_builder *builder, const eb_blueprint *prefab, const eb_spot *changes,
                         const eb_stuff *own, const char *slot) {
    const uint32_t offset = builder->blueprint->count;
    instance self = {builder, prefab->ids, offset, prefab->root + offset, NULL};
    for (uint32_t i = 1; i <= prefab->count; i++) {
        const eb_draft *from = &prefab->drafts[i];
        if (eb_draft_add(builder, changes, &from->stuff) == 0) {
            return 0;
        }
        eb_draft *copy = draft(&self, i + offset);
        copy->parent = from->parent != 0 ? from->parent + offset : 0;
        copy->rank = from->rank;
        copy->removed = from->removed;
    }
    if (own != NULL) {
        dress_root(&self, changes, own);
    }
    const eb_spot added = eb_spot_member(changes, "added");
    const eb_spot removed = eb_spot_member(changes, "removed");
    add_entities(&self, &added);
    override_all(&self, changes);
    remove_entities(&self, &removed);
    if (slot != NULL) {
        list_ids(&self, slot, prefab->ids, offset);
        list_ids(&self, slot, self.added, 0);
    } else if (eb_spot_ok(changes)) {
        keep_ids(&self, prefab);
    }
    json_decref(self.added);
    return eb_spot_ok(changes) ? self.root : 0;
}
