// Deliveries over several addresses: bubbling, and the events of spawns and despawns.
#include "core/emit.h"

#include <eventbus/emit.h>

// The delivery is opened at the first address that has an observer. After an error it is closed.
typedef struct route {
    eb_channel *channel;   // NULL if nothing observes the type.
    const eb_type *layout; // The channel's. The host's hook may forget it on the way.
    eb_address target;
    eb_delivery *delivery;
} route;

static eb_status visit_target(eb_bus *bus, route *self) {
    if (self->channel == NULL) {
        return EB_OK;
    }
    self->layout = self->channel->type;
    const uint32_t head = eb_head_of(bus, self->channel, self->target);
    return head != 0 || self->channel->any != 0
               ? eb_delivery_open(bus, self->channel, self->target, head, &self->delivery)
               : EB_OK;
}

EB_DETAIL_INLINE eb_status visit(eb_bus *bus, route *self, eb_address address) {
    const uint32_t head = self->channel != NULL ? eb_head_of(bus, self->channel, address) : 0;
    if (head == 0 || self->channel->type != self->layout) {
        return EB_OK;
    }
    const eb_status status =
        self->delivery == NULL
            ? eb_delivery_open(bus, self->channel, self->target, 0, &self->delivery)
            : EB_OK;
    return status == EB_OK ? eb_delivery_add_hop(bus, self->delivery, address, head) : status;
}

// Refuses to go on to `parent`.
EB_COLD static eb_status refuse_path(eb_bus *bus, const route *self, const eb_type *type,
                                     eb_address parent, eb_address landmark) {
    if (self->delivery != NULL) {
        eb_delivery_close(bus, self->delivery);
    }
    if (parent == landmark) {
        return eb_log(bus, EB_ERR_CYCLE, type->name, self->target, "its ancestors form a cycle");
    }
    return parent == EB_ANY
               ? eb_log(bus, EB_ERR_ARGUMENT, type->name, self->target, "parent_of returned EB_ANY")
               : eb_log(bus, EB_ERR_LIMIT, type->name, self->target,
                        "it has more than 2^20 ancestors");
}

// Visits the ancestors. A cycle comes back to a landmark that moves at every power of two, which
// is Brent's method and needs no memory.
static eb_status climb(eb_bus *bus, route *self, const eb_type *type) {
    eb_address at = self->target;
    for (uint32_t steps = 0, lap = 64;; lap = steps * 2) {
        const eb_address landmark = at;
        for (; steps < lap; steps++) {
            at = bus->desc.parent_of(bus->desc.user, at);
            if (at == EB_WORLD) {
                return EB_OK;
            }
            if (EB_UNLIKELY(at == landmark || at == EB_ANY || steps == EB_MAX_ANCESTORS)) {
                return refuse_path(bus, self, type, at, landmark);
            }
            const eb_status status = visit(bus, self, at);
            if (EB_UNLIKELY(status != EB_OK)) {
                return status;
            }
        }
    }
}

eb_status eb_bubble_raw(eb_bus *bus, eb_address target, const eb_type *type, void *event) {
    route path = {.target = target};
    eb_status status = eb_channel_send(bus, target, type, event, EB_IF_OBSERVED, &path.channel);
    status = status == EB_OK ? visit_target(bus, &path) : status;
    if (status == EB_OK && target != EB_WORLD) {
        eb_hook_begin(bus);
        status = bus->desc.parent_of != NULL ? climb(bus, &path, type) : EB_OK;
        eb_hook_end(bus);
        status = status == EB_OK ? visit(bus, &path, EB_WORLD) : status;
    }
    return status == EB_OK && path.delivery != NULL ? eb_delivery_run(bus, path.delivery, event)
                                                    : eb_unsent(bus, target, type, status);
}

eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event) {
    route path = {.target = entity};
    eb_status status = eb_channel_open(bus, entity, type, EB_IF_OBSERVED, &path.channel);
    status = status == EB_OK ? visit_target(bus, &path) : status;
    status = status == EB_OK ? visit(bus, &path, EB_WORLD) : status;
    if (status != EB_OK || path.delivery == NULL) {
        return eb_unsent(bus, entity, type, status);
    }
    path.delivery->unstoppable = true;
    return eb_run_leased(bus, path.delivery, event);
}
