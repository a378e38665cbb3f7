// The wires as a layer of the bus.
#include "core/attach.h"
#include "wires/machine.h"
#include "wires/nearest.h"
#include "wires/rows.h"

static void strip(eb_wires *wires, uint32_t number) {
    eb_rows_drop(wires, number);
    eb_agent_drop(wires, number);
    eb_notes_drop(wires, number);
}

void eb_wires_untrack(eb_wires *wires, eb_address entity) {
    const uint32_t number = eb_node_find(wires, entity);
    if (number != 0 && eb_wires_check(wires) == EB_OK) {
        strip(wires, number);
        eb_node_remove(wires, number);
    }
}

// This runs again once the entity's hooks have, in case one of them tracked it anew.
static void on_despawn(void *state, eb_address entity) {
    eb_wires_untrack(state, entity);
}

static bool has_permanent_node(const eb_wires *wires) {
    for (uint32_t number = 1; number < wires->nodes.slots.end; number++) {
        const eb_node *node = eb_slots_live(&wires->nodes.slots, number);
        if (node != NULL && eb_is_permanent(wires->bus, node->slot.key)) {
            return true;
        }
    }
    return false;
}

// If no node stays, the hierarchy need not be taken apart.
static void on_clear(void *state, bool entities_only) {
    eb_wires *wires = state;
    const bool some_stay = entities_only && has_permanent_node(wires);
    for (uint32_t number = 1; number < wires->nodes.slots.end; number++) {
        const eb_node *node = eb_slots_live(&wires->nodes.slots, number);
        if (node != NULL && !some_stay) {
            strip(wires, number);
        } else if (node != NULL && !eb_is_permanent(wires->bus, node->slot.key)) {
            eb_wires_untrack(wires, node->slot.key);
        }
    }
    if (!some_stay) {
        eb_nodes_clear(wires);
    }
}

static eb_status on_update(void *state, double seconds) {
    return eb_tick_machines(state, seconds);
}

static void on_trim(void *state) {
    eb_wires *wires = state;
    eb_memory *memory = eb_memory_of(wires->bus);
    eb_map_trim(memory, &wires->nodes);
    eb_map_trim(memory, &wires->notes);
    eb_map_trim(memory, &wires->symbols);
    eb_map_trim(memory, &wires->recipes);
    eb_listeners_trim(wires);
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
    eb_delete(eb_memory_of(bus), eb_wires, wires);
}

static const eb_layer layer = {.despawn = on_despawn,
                               .clear = on_clear,
                               .update = on_update,
                               .close = on_close,
                               .despawned = on_despawn,
                               .trim = on_trim,
                               .section = &eb_wires_section};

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
    *wires = (eb_wires){.bus = bus, .session = 1, .now = 1, .patience = EB_FIRST_PATIENCE};
    wires->asks_host =
        eb_bus_describe(bus)->is_alive != NULL || eb_bus_describe(bus)->free_entity != NULL;
    wires->desc = desc != NULL ? *desc : wires->desc;
    wires->desc.user = wires->desc.user != NULL ? wires->desc.user : eb_bus_describe(bus)->user;
    wires->desc.host = wires->desc.host != NULL ? wires->desc.host : wires->desc.user;
    eb_map_init(&wires->nodes, sizeof(eb_node));
    eb_map_init(&wires->notes, sizeof(eb_note));
    eb_map_init(&wires->symbols, sizeof(eb_symbol_record));
    eb_map_init(&wires->recipes, sizeof(eb_recipe_record));
    if (!eb_register_builtins(wires) || !eb_declare_standard_events(bus) ||
        eb_attach_own(bus, &layer, wires) != EB_OK) {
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
