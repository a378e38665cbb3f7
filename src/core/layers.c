#include "core/bus.h"

static void refresh(eb_bus *bus) {
    bool traced = false;
    bus->despawns_followed = false;
    for (size_t i = 0; i < bus->layers.count; i++) {
        const eb_layer *layer = bus->layers.items[i].layer;
        traced |= layer->trace != NULL;
        bus->despawns_followed |=
            layer->despawn != NULL || layer->despawned != NULL || layer->trace != NULL;
    }
    if (traced != bus->front.traced) {
        eb_settle(bus);
        bus->front.traced = traced;
        eb_gate_refresh(bus);
        eb_channels_refresh(bus);
    }
}

static bool attach(eb_bus *bus, const eb_layer *layer, void *state) {
    // An inline delivery is older than the layer, so it gets its serial first.
    eb_settle(bus);
    const eb_attachment attachment = {layer, state, ++bus->serial};
    if (!eb_array_push(eb_memory_of(bus), &bus->layers, attachment)) {
        return false;
    }
    refresh(bus);
    return true;
}

eb_status eb_attach(eb_bus *bus, const eb_layer *layer, void *state) {
    if (bus == NULL || layer == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "attaching needs a bus and a layer");
    }
    const eb_status status = eb_admit(bus, NULL, EB_WORLD, EB_WORLD);
    if (status != EB_OK) {
        return status;
    }
    return attach(bus, layer, state) ? EB_OK : eb_log_no_memory(bus, NULL, EB_WORLD, "a layer");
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
    state = eb_block_take(eb_memory_of(bus), size);
    if (state == NULL || !attach(bus, layer, state)) {
        eb_block_give(eb_memory_of(bus), state, size);
        return NULL;
    }
    init(bus, memset(state, 0, size));
    return state;
}

// A walk over the layers that were attached before it began. Their hooks may attach and detach.
typedef struct walk {
    eb_attachment at;
    size_t index;
    uint64_t before;
} walk;

static walk begin(eb_bus *bus) {
    eb_hook_begin(bus);
    return (walk){.before = bus->serial + 1};
}

static bool step(eb_bus *bus, walk *self) {
    const eb_attachment *items = bus->layers.items;
    size_t next = self->index < bus->layers.count ? self->index : bus->layers.count;
    while (next != 0 && items[next - 1].serial > self->at.serial) {
        next--;
    }
    if (next == bus->layers.count || items[next].serial >= self->before) {
        eb_hook_end(bus);
        return false;
    }
    self->at = items[next];
    self->index = next + 1;
    return true;
}

void eb_layers_despawn(eb_bus *bus, eb_address entity) {
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->despawn != NULL) {
            each.at.layer->despawn(each.at.state, entity);
        }
    }
}

void eb_layers_despawned(eb_bus *bus, eb_address entity) {
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->despawned != NULL) {
            each.at.layer->despawned(each.at.state, entity);
        }
    }
}

void eb_layers_drop_owned(eb_bus *bus, eb_address owner) {
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->drop_owned != NULL) {
            each.at.layer->drop_owned(each.at.state, owner);
        }
    }
}

void eb_layers_clear(eb_bus *bus, bool entities_only) {
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->clear != NULL) {
            each.at.layer->clear(each.at.state, entities_only);
        }
    }
}

void eb_layers_forget(eb_bus *bus, const char *name) {
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->forget != NULL) {
            each.at.layer->forget(each.at.state, name);
        }
    }
}

eb_status eb_layers_update(eb_bus *bus, double seconds) {
    eb_status first = EB_OK;
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->update != NULL) {
            first = eb_first_error(first, each.at.layer->update(each.at.state, seconds));
        }
    }
    return first;
}

void eb_layers_trace(eb_bus *bus, const eb_trace *trace, uint64_t serial) {
    for (walk each = begin(bus); step(bus, &each);) {
        if (each.at.layer->trace != NULL && each.at.serial < serial) {
            each.at.layer->trace(each.at.state, trace);
        }
    }
}

void eb_layers_trace_event(eb_bus *bus, eb_trace_kind kind, const eb_type *type, eb_address address,
                           uint64_t ticket) {
    const eb_trace trace = {
        .kind = kind, .type = type, .address = address, .ticket = ticket, .fiber = bus->fiber->id};
    eb_layers_trace(bus, &trace, UINT64_MAX);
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
