#include "core/emit.h"

#include <eventbus/emit.h>

// Runs an open delivery on a leased copy of the event.
static eb_status run_leased(eb_bus *bus, eb_delivery *delivery, const void *event) {
    eb_channel *channel = delivery->channel;
    const eb_address target = delivery->target;
    if (EB_UNLIKELY((channel->storage == NULL && !eb_storage_prepare(bus, channel)) ||
                    !eb_lease_take(bus, channel, &delivery->lease))) {
        eb_delivery_close(bus, delivery);
        return eb_log_no_memory(bus, channel->name, target, "an event in the type's storage");
    }
    eb_copy_event(delivery->lease.event, event, delivery->type->size);
    return eb_delivery_run(bus, delivery, delivery->lease.event);
}

EB_APART static eb_status send(eb_bus *bus, eb_channel *channel, eb_address address, uint32_t head,
                               const void *event, bool leased) {
    if (!eb_is_heard(bus, channel, address, head, 0)) {
        return EB_OK;
    }
    eb_delivery *delivery = NULL;
    const eb_status status = eb_delivery_open(bus, channel, address, head, &delivery);
    if (delivery == NULL) {
        return status;
    }
    return leased ? run_leased(bus, delivery, event)
                  : eb_delivery_run(bus, delivery, (void *)event);
}

EB_DETAIL_INLINE bool can_inline(const eb_bus *bus, const eb_channel *channel, uint32_t head) {
    return EB_LIKELY(head != 0 && bus->front.gate == 0 && !channel->lane.detour);
}

eb_status eb_emit_on(eb_bus *bus, eb_channel *channel, eb_address address, const void *event) {
    const uint32_t head = eb_detail_head(bus, &channel->lane, address);
    void *lease = channel->lane.lease;
    if (!can_inline(bus, channel, head) || lease == NULL) {
        return send(bus, channel, address, head, event, true);
    }
    eb_copy_event(lease, event, channel->type->size);
    return eb_detail_run(bus, address, head, 0, lease, 0, NULL, eb_run_any_list);
}

// The end of a send whose channel did not open, or does not exist.
static eb_status unsent(eb_bus *bus, eb_address address, const eb_type *type, eb_status status) {
    if (status == EB_OK) {
        eb_trace_event(bus, EB_TRACE_UNHEARD, type, address, 0);
    }
    return status;
}

eb_status eb_emit_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    eb_channel *channel = NULL;
    const eb_status status = eb_channel_send(bus, address, type, event, EB_IF_OBSERVED, &channel);
    return channel != NULL ? eb_emit_on(bus, channel, address, event)
                           : unsent(bus, address, type, status);
}

eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    eb_channel *channel = NULL;
    const eb_status status = eb_channel_send(bus, address, type, event, EB_IF_OBSERVED, &channel);
    if (channel == NULL) {
        return unsent(bus, address, type, status);
    }
    const uint32_t head = eb_detail_head(bus, &channel->lane, address);
    return can_inline(bus, channel, head) ? eb_detail_run(bus, address, head, EB_GATE_BORROWED,
                                                          event, 0, NULL, eb_run_any_list)
                                          : send(bus, channel, address, head, event, false);
}

eb_status eb_detail_emit(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    return eb_emit_raw(bus, address, type, event);
}

eb_status eb_detail_deliver(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return eb_deliver_raw(bus, address, type, event);
}

// A delivery over several addresses. It is opened at the first that has an observer.
typedef struct route {
    eb_channel *channel;
    eb_address target;
    eb_delivery *delivery;
} route;

// After an error the delivery is closed.
EB_DETAIL_INLINE eb_status visit(eb_bus *bus, route *self, eb_address address) {
    if (self->channel == NULL) {
        return EB_OK;
    }
    const uint32_t head = eb_detail_head(bus, &self->channel->lane, address);
    if (address == self->target) {
        return head != 0 || self->channel->any
                   ? eb_delivery_open(bus, self->channel, address, head, &self->delivery)
                   : EB_OK;
    }
    if (head == 0) {
        return EB_OK;
    }
    const eb_status status =
        self->delivery == NULL
            ? eb_delivery_open(bus, self->channel, self->target, 0, &self->delivery)
            : EB_OK;
    return status == EB_OK ? eb_delivery_add_hop(bus, self->delivery, address, head) : status;
}

EB_COLD static eb_status refuse_path(eb_bus *bus, const route *self, const eb_type *type,
                                     eb_status status, const char *cause) {
    if (self->delivery != NULL) {
        eb_delivery_close(bus, self->delivery);
    }
    return eb_log(bus, status, type->name, self->target, "%s", cause);
}

static eb_address parent_of(eb_bus *bus, eb_address entity) {
    if (bus->desc.parent_of == NULL) {
        return EB_WORLD;
    }
    eb_hook_begin(bus);
    const eb_address parent = bus->desc.parent_of(bus->desc.user, entity);
    eb_hook_end(bus);
    return parent;
}

// Visits the ancestors and EB_WORLD. A cycle comes back to a landmark that moves at every power
// of two, which is Brent's method and needs no memory.
static eb_status climb(eb_bus *bus, route *self, const eb_type *type) {
    eb_address landmark = self->target;
    eb_address at = self->target;
    eb_status status = EB_OK;
    for (uint32_t steps = 1; at != EB_WORLD && status == EB_OK; steps++) {
        at = parent_of(bus, at);
        if (at == landmark || at == self->target) {
            return refuse_path(bus, self, type, EB_ERR_CYCLE, "its ancestors form a cycle");
        }
        if (at == EB_ANY) {
            return refuse_path(bus, self, type, EB_ERR_ARGUMENT, "parent_of returned EB_ANY");
        }
        if (steps > EB_MAX_ANCESTORS && at != EB_WORLD) {
            return refuse_path(bus, self, type, EB_ERR_LIMIT, "it has more than 2^20 ancestors");
        }
        landmark = (steps & (steps - 1)) == 0 ? at : landmark;
        status = visit(bus, self, at);
    }
    return status;
}

eb_status eb_bubble_raw(eb_bus *bus, eb_address target, const eb_type *type, void *event) {
    route path = {.target = target};
    eb_status status = eb_channel_send(bus, target, type, event, EB_IF_OBSERVED, &path.channel);
    status = status == EB_OK ? visit(bus, &path, target) : status;
    status = status == EB_OK ? climb(bus, &path, type) : status;
    return status == EB_OK && path.delivery != NULL ? eb_delivery_run(bus, path.delivery, event)
                                                    : unsent(bus, target, type, status);
}

eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event) {
    route path = {.target = entity};
    eb_status status = eb_channel_open(bus, entity, type, EB_IF_OBSERVED, &path.channel);
    status = status == EB_OK ? visit(bus, &path, entity) : status;
    status = status == EB_OK ? visit(bus, &path, EB_WORLD) : status;
    if (status != EB_OK || path.delivery == NULL) {
        return unsent(bus, entity, type, status);
    }
    path.delivery->unstoppable = true;
    return run_leased(bus, path.delivery, event);
}
