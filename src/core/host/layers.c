#include "core/bus.h"

eb_layer_walk eb_layers_begin(eb_bus *bus) {
    eb_hook_begin(bus);
    return (eb_layer_walk){.before = bus->serial + 1};
}

bool eb_layers_step(eb_bus *bus, eb_layer_walk *self) {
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
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->despawn != NULL) {
            each.at.layer->despawn(each.at.state, entity);
        }
    }
}

void eb_layers_despawned(eb_bus *bus, eb_address entity) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->despawned != NULL) {
            each.at.layer->despawned(each.at.state, entity);
        }
    }
}

void eb_layers_drop_owned(eb_bus *bus, eb_address owner) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->drop_owned != NULL) {
            each.at.layer->drop_owned(each.at.state, owner);
        }
    }
}

void eb_layers_clear(eb_bus *bus, bool entities_only) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->clear != NULL) {
            each.at.layer->clear(each.at.state, entities_only);
        }
    }
}

void eb_layers_forget(eb_bus *bus, const char *name, bool own) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->forget != NULL && each.at.own == own) {
            each.at.layer->forget(each.at.state, name);
        }
    }
}

void eb_layers_recover(eb_bus *bus) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->recover != NULL) {
            each.at.layer->recover(each.at.state);
        }
    }
}

void eb_layers_trim(eb_bus *bus) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->trim != NULL) {
            each.at.layer->trim(each.at.state);
        }
    }
}

bool eb_is_attached(const eb_bus *bus, eb_attachment at) {
    for (size_t i = 0; i < bus->layers.count; i++) {
        if (bus->layers.items[i].serial == at.serial) {
            return true;
        }
    }
    return false;
}

void eb_layers_trace(eb_bus *bus, const eb_trace *trace, uint64_t serial) {
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->trace != NULL && each.at.serial < serial) {
            eb_seal(bus);
            each.at.layer->trace(each.at.state, trace);
            eb_unseal(bus);
        }
    }
}

void eb_layers_trace_event(eb_bus *bus, eb_trace_kind kind, const eb_type *type, eb_address address,
                           uint64_t ticket) {
    const eb_trace trace = {
        .kind = kind, .type = type, .address = address, .ticket = ticket, .fiber = bus->fiber->id};
    eb_layers_trace(bus, &trace, UINT64_MAX);
}
