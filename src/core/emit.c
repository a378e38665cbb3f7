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

EB_APART static eb_status send_ordinary(eb_bus *bus, eb_channel *channel, eb_address address,
                                        const void *event, bool leased) {
    const uint32_t head = eb_head_of(bus, channel, address);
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

// Whether an observer of the first frame is sending, and a nest is free.
EB_DETAIL_INLINE bool can_nest(const eb_bus *bus, const eb_channel *channel) {
    const uint32_t nested = bus->frames.nested;
    return eb_is_running(&bus->front.frame) && !channel->detour && nested < EB_NESTS &&
           bus->fiber->depth + nested + 1 < bus->fiber->limit;
}

// Ends a nest's delivery, unless that was adopted. With fibers, a later nest may still be running.
EB_DETAIL_INLINE void leave_nest(eb_bus *bus, eb_nest *nest, uint64_t serial) {
    if (EB_UNLIKELY(bus->serial != serial)) {
        return;
    }
    if (nest->lease.storage != NULL) {
        eb_lease_give(bus, &nest->lease);
        nest->lease.storage = NULL;
    }
    if (EB_LIKELY(nest + 1 == &bus->frames.nests[bus->frames.nested])) {
        bus->frames.nested--;
    } else {
        eb_frames_adopt(bus);
    }
}

eb_status eb_send_apart(eb_bus *bus, eb_channel *channel, eb_address address, const void *event,
                        bool leased) {
    eb_hit hit = {.lane = &channel->lane};
    if (!can_nest(bus, channel)) {
        return send_ordinary(bus, channel, address, event, leased);
    }
    if (!eb_detail_find(bus, address, &hit)) {
        return EB_OK;
    }
    eb_nest *nest = &bus->frames.nests[bus->frames.nested];
    void *held = (void *)event;
    if (leased) {
        if (EB_UNLIKELY(channel->lane.lease == NULL ||
                        !eb_lease_take_other(bus, channel, &nest->lease))) {
            return send_ordinary(bus, channel, address, event, leased);
        }
        held = nest->lease.event;
        eb_copy_event(held, event, channel->type->size);
    }
    const uint64_t serial = bus->serial;
    bus->frames.nested++;
    nest->frame.gate = 0;

    const eb_status status =
        eb_detail_run(&nest->frame, address, &hit, EB_GATE_BORROWED, held, 0, NULL, eb_run_untyped);
    leave_nest(bus, nest, serial);
    return status;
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
    return channel != NULL ? eb_send(bus, channel, address, event, true)
                           : unsent(bus, address, type, status);
}

eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    eb_channel *channel = NULL;
    const eb_status status = eb_channel_send(bus, address, type, event, EB_IF_OBSERVED, &channel);
    return channel != NULL ? eb_send(bus, channel, address, event, false)
                           : unsent(bus, address, type, status);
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
    const uint32_t head = eb_head_of(bus, self->channel, address);
    if (address == self->target) {
        return head != 0 || self->channel->any != 0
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
