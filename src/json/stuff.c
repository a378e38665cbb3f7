// Sharing and freeing what entities, instances and blueprints are made of.
#include "scene.h"

eb_stuff eb_stuff_share(const eb_stuff *stuff) {
    json_incref(stuff->entry);
    json_incref(stuff->id);
    json_incref(stuff->name);
    json_incref(stuff->components);
    return *stuff;
}

void eb_stuff_free(eb_stuff *stuff) {
    json_decref(stuff->entry);
    json_decref(stuff->id);
    json_decref(stuff->name);
    json_decref(stuff->components);
    *stuff = (eb_stuff){0};
}

static size_t instance_size(size_t count) {
    return sizeof(eb_instance) + count * sizeof(eb_part);
}

eb_instance *eb_instance_create(eb_reading *reading, json_t *entry, size_t count) {
    eb_instance *instance =
        eb_allocate(eb_wires_bus(reading->wires), instance_size(count), _Alignof(eb_instance));
    if (instance == NULL) {
        eb_reading_need(reading, false);
        return NULL;
    }
    instance->entry = json_incref(entry);
    instance->count = count;
    return instance;
}

void eb_instance_free(eb_bus *bus, eb_instance *instance) {
    if (instance == NULL) {
        return;
    }
    for (size_t i = 0; i < instance->count; i++) {
        json_decref(instance->parts[i].id);
        json_decref(instance->parts[i].name);
        json_decref(instance->parts[i].components);
    }
    json_decref(instance->entry);
    eb_release(bus, instance, instance_size(instance->count), _Alignof(eb_instance));
}

void eb_blueprint_free(eb_bus *bus, eb_blueprint *blueprint) {
    for (uint32_t i = 1; i <= blueprint->count; i++) {
        eb_stuff_free(&blueprint->drafts[i].stuff);
        json_decref(blueprint->drafts[i].part);
        json_decref(blueprint->drafts[i].instance.entry);
        json_decref(blueprint->drafts[i].instance.numbers);
    }
    eb_release(bus, blueprint->drafts, blueprint->capacity * sizeof(eb_draft), EB_JSON_ALIGNMENT);
    json_decref(blueprint->ids);
    json_decref(blueprint->header);
}
