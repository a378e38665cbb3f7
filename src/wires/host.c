// The wires as a layer of the bus.
#include "wires/runtime.h"

enum { FIRST_PATIENCE = 1 << 16 };

eb_status eb_wires_refuse(const eb_wires *wires, eb_status status, eb_address entity,
                          const char *why) {
    return wires != NULL ? eb_log(wires->bus, status, NULL, entity, "%s", why) : EB_ERR_ARGUMENT;
}

eb_status eb_wires_starved(const eb_wires *wires, eb_address entity) {
    return eb_wires_refuse(wires, EB_ERR_MEMORY, entity, "the wires are out of memory");
}

static void on_despawn(void *state, eb_address entity) {
    eb_wires_untrack(state, entity);
}

static void on_clear(void *state, bool entities_only) {
    (void)entities_only;
    eb_nodes_clear(state);
}

static eb_status on_update(void *state, double seconds) {
    return eb_tick_machines(state, seconds);
}

static void on_close(void *state) {
    eb_wires *wires = state;
    eb_bus *bus = wires->bus;
    wires->closing = true;
    eb_registry_empty(wires);
    eb_machines_free(wires);
    eb_keep_only(wires, &wires->registered, 0);
    eb_keep_only(wires, &wires->pages, 0);
    eb_array_free(eb_memory_of(bus), &wires->registry);
    eb_map_free(eb_memory_of(bus), &wires->nodes);
    eb_map_free(eb_memory_of(bus), &wires->notes);
    eb_map_free(eb_memory_of(bus), &wires->symbols);
    eb_map_free(eb_memory_of(bus), &wires->recipes);
    eb_slots_free(eb_memory_of(bus), &wires->uses);
    eb_delete(eb_memory_of(bus), eb_wires, wires);
}

static const eb_layer layer = {
    .despawn = on_despawn, .clear = on_clear, .update = on_update, .close = on_close};

eb_wires *eb_wires_create(eb_bus *bus, const eb_wires_desc *desc) {
    if (bus == NULL) {
        return NULL;
    }
    if (eb_wires_of(bus) != NULL) {
        eb_log(bus, EB_ERR_DUPLICATE, NULL, EB_WORLD, "the bus has wires already");
        return NULL;
    }
    eb_wires *wires = eb_new(eb_memory_of(bus), eb_wires);
    if (wires == NULL) {
        eb_wires_starved(&(eb_wires){.bus = bus}, EB_WORLD);
        return NULL;
    }
    *wires = (eb_wires){.bus = bus, .session = 1, .now = 1, .patience = FIRST_PATIENCE};
    wires->desc = desc != NULL ? *desc : wires->desc;
    wires->desc.user = wires->desc.user != NULL ? wires->desc.user : eb_bus_describe(bus)->user;
    wires->desc.host = wires->desc.host != NULL ? wires->desc.host : wires->desc.user;
    eb_map_init(&wires->nodes, sizeof(eb_node));
    eb_map_init(&wires->notes, sizeof(eb_note));
    eb_map_init(&wires->symbols, sizeof(eb_symbol_record));
    eb_map_init(&wires->recipes, sizeof(eb_recipe_record));
    wires->uses = EB_SLOTS(eb_use);
    if (!eb_register_builtins(wires) || !eb_declare_standard_events(bus) ||
        eb_attach(bus, &layer, wires) != EB_OK) {
        on_close(wires);
        return NULL;
    }
    return wires;
}

eb_wires *eb_wires_of(const eb_bus *bus) {
    return bus != NULL ? eb_attached(bus, &layer) : NULL;
}

eb_bus *eb_wires_bus(const eb_wires *wires) {
    return wires != NULL ? wires->bus : NULL;
}

void eb_wires_play(eb_wires *wires, bool playing) {
    if (wires != NULL) {
        wires->session += playing && !wires->playing;
        wires->playing = playing;
        eb_nearest_settle(wires); // So that the first row to fire does not pay for the whole scene.
    }
}

bool eb_wires_playing(const eb_wires *wires) {
    return wires != NULL && wires->playing;
}

eb_status eb_get_property(eb_wires *wires, eb_address entity, const char *path, eb_value *value) {
    if (value == NULL) {
        return EB_ERR_ARGUMENT;
    }
    eb_value found = {0};
    eb_status status = wires == NULL || path == NULL ? EB_ERR_ARGUMENT : EB_ERR_NOT_FOUND;
    if (status != EB_ERR_ARGUMENT && wires->desc.get_property != NULL) {
        status = wires->desc.get_property(wires->desc.user, entity, path, &found);
    }
    const bool is_null = found.kind == EB_VALUE_STRING && found.string == NULL;
    *value = status == EB_OK && !is_null ? found : (eb_value){0};
    return status;
}

eb_status eb_set_property(eb_wires *wires, eb_address entity, const char *path, eb_value value) {
    if (wires == NULL || path == NULL) {
        return EB_ERR_ARGUMENT;
    }
    if (value.kind == EB_VALUE_JSON) {
        return wires->desc.set_json != NULL && value.string != NULL
                   ? wires->desc.set_json(wires->desc.user, entity, path, value.string)
                   : EB_ERR_ARGUMENT;
    }
    return wires->desc.set_property != NULL
               ? wires->desc.set_property(wires->desc.user, entity, path, value)
               : EB_ERR_NOT_FOUND;
}
