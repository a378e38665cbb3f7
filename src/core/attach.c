#include "core/attach.h"

#include "core/observers/pin.h"

#include <eventbus/section.h>

static void refresh(eb_bus *bus) {
    bool traced = false;
    bus->despawns_followed = bus->monitor != NULL;
    for (size_t i = 0; i < bus->layers.count; i++) {
        const eb_layer *layer = bus->layers.items[i].layer;
        traced |= layer->trace != NULL;
        bus->despawns_followed |=
            layer->despawn != NULL || layer->despawned != NULL || layer->trace != NULL;
    }
    bus->front.watched = traced || bus->monitor != NULL;
    if (traced != bus->front.traced) {
        bus->front.traced = traced;
        eb_channels_refresh(bus);
    }
}

void eb_set_monitor(eb_bus *bus, const eb_monitor *monitor) {
    bus->monitor = monitor;
    refresh(bus);
    eb_channels_refresh(bus);
}

void eb_set_catch_up(eb_bus *bus, void (*tell)(eb_bus *bus, uint32_t record)) {
    bus->catch_up = tell;
}

static bool attach(eb_bus *bus, const eb_layer *layer, void *state, bool own) {
    // A running delivery is older than the layer, so it gets its serial first.
    eb_pin_deliveries(bus);
    const eb_attachment attachment = {layer, state, ++bus->serial, own};
    if (!eb_array_push(&bus->memory, &bus->layers, attachment)) {
        return false;
    }
    refresh(bus);
    return true;
}

static eb_status admit_and_attach(eb_bus *bus, const eb_layer *layer, void *state, bool own) {
    const eb_status status = eb_admit(bus, NULL, EB_WORLD, EB_WORLD);
    if (status != EB_OK) {
        return status;
    }
    return attach(bus, layer, state, own) ? EB_OK
                                          : eb_log_no_memory(bus, NULL, EB_WORLD, "a layer");
}

eb_status eb_attach(eb_bus *bus, const eb_layer *layer, void *state) {
    if (bus == NULL || layer == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "attaching needs a bus and a layer");
    }
    const eb_section *section = layer->section;
    if (section != NULL && (section->name == NULL || section->write == NULL ||
                            section->read == NULL || section->commit == NULL)) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "a layer's section needs a name, and hooks to write, read and commit");
    }
    return admit_and_attach(bus, layer, state, false);
}

eb_status eb_attach_own(eb_bus *bus, const eb_layer *layer, void *state) {
    return admit_and_attach(bus, layer, state, true);
}

void eb_detach(eb_bus *bus, const eb_layer *layer, const void *state) {
    for (size_t i = 0; bus != NULL && i < bus->layers.count; i++) {
        eb_attachment *at = &bus->layers.items[i];
        if (at->layer == layer && at->state == state) {
            memmove(at, at + 1, (--bus->layers.count - i) * sizeof *at);
            refresh(bus);
            return;
        }
    }
}

void *eb_attached(const eb_bus *bus, const eb_layer *layer) {
    for (size_t i = 0; bus != NULL && i < bus->layers.count; i++) {
        if (bus->layers.items[i].layer == layer) {
            return bus->layers.items[i].state;
        }
    }
    return NULL;
}

void *eb_layer_state(eb_bus *bus, const eb_layer *layer, size_t size,
                     void (*init)(eb_bus *bus, void *state)) {
    void *state = eb_attached(bus, layer);
    if (state != NULL) {
        return state;
    }
    state = eb_block_take(&bus->memory, size);
    if (state == NULL || !attach(bus, layer, state, true)) {
        eb_block_give(&bus->memory, state, size);
        return NULL;
    }
    init(bus, memset(state, 0, size));
    return state;
}

// Newest first, since a layer may be built on an older one.
void eb_layers_close(eb_bus *bus) {
    eb_hook_begin(bus);
    while (bus->layers.count != 0) {
        const eb_attachment last = bus->layers.items[--bus->layers.count];
        refresh(bus);
        if (last.layer->close != NULL) {
            last.layer->close(last.state);
        }
    }
    eb_hook_end(bus);
}
