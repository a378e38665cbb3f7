#include "core/emit.h"

#include <eventbus/emit.h>

eb_status eb_run_leased(eb_bus *bus, eb_delivery *delivery, const void *event) {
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
    return leased ? eb_run_leased(bus, delivery, event)
                  : eb_delivery_run(bus, delivery, (void *)event);
}

// Whether an observer of the first frame is sending, and a nest is free.
EB_DETAIL_INLINE bool can_nest(const eb_bus *bus, const eb_channel *channel) {
    const uint32_t nested = bus->frames.nested;
    return eb_is_running(&bus->front.frame) && !channel->detour && nested < EB_NESTS &&
           bus->fiber->depth + nested + 1 < bus->fiber->limit;
}

// Delivers to a seat in the next nest. `held` is the nest's lease unless it is `borrowed`.
EB_DETAIL_INLINE eb_status run_nested(eb_bus *bus, eb_address address, const eb_hit *hit,
                                      uint64_t borrowed, void *held) {
    const uint64_t serial = bus->serial;
    const uint32_t nested = bus->frames.nested++;
    const eb_status status = eb_detail_run(&bus->frames.nests[nested].frame, address, hit, borrowed,
                                           held, 0, NULL, eb_detail_run_any);
    if (EB_UNLIKELY(bus->serial != serial)) {
        return status;
    }
    if (borrowed == 0) {
        ((eb_channel *)hit->lane)->nest_lease = held;
    }
    if (EB_LIKELY(bus->frames.nested == nested + 1)) {
        bus->frames.nested = nested;
    } else {
        eb_frames_adopt(bus); // A later nest is suspended on another fiber.
    }
    return status;
}

EB_DETAIL_INLINE eb_status send_apart(eb_bus *bus, eb_channel *channel, eb_address address,
                                      const void *event, bool leased) {
    eb_hit hit = {.lane = &channel->lane};
    void *held = leased ? channel->nest_lease : (void *)event;
    if (EB_UNLIKELY(!can_nest(bus, channel) || held == NULL)) {
        return send_ordinary(bus, channel, address, event, leased);
    }
    if (!eb_detail_find(bus, address, &hit)) {
        return EB_OK;
    }
    if (leased) {
        channel->nest_lease = NULL;
        eb_copy_event(held, event, channel->type->size);
    }
    return run_nested(bus, address, &hit, leased ? 0 : EB_GATE_BORROWED, held);
}

eb_status eb_emit_apart(eb_bus *bus, eb_channel *channel, eb_address address, const void *event) {
    return send_apart(bus, channel, address, event, true);
}

eb_status eb_deliver_apart(eb_bus *bus, eb_channel *channel, eb_address address, void *event) {
    return send_apart(bus, channel, address, event, false);
}

// A send that is wrong, has a detour, or has a descriptor that the bus does not know at a glance.
EB_APART static eb_status send_checked(eb_bus *bus, eb_address address, const eb_type *type,
                                       const void *event, bool leased) {
    eb_channel *channel = NULL;
    const eb_status status = eb_channel_send(bus, address, type, event, EB_IF_OBSERVED, &channel);
    return channel != NULL ? send_ordinary(bus, channel, address, event, leased)
                           : eb_unsent(bus, address, type, status);
}

EB_DETAIL_INLINE eb_status send(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event, bool leased) {
    eb_lane *lane = NULL;
    if (EB_UNLIKELY(type == NULL || type->cache == NULL || event == NULL || address == EB_ANY)) {
        return send_checked(bus, address, type, event, leased);
    }
    const eb_route route = eb_detail_lane(bus, type, EB_TO_DELIVER, &lane);
    if (EB_UNLIKELY(route != EB_ROUTE_FOUND)) {
        return route == EB_ROUTE_UNHEARD ? EB_OK : send_checked(bus, address, type, event, leased);
    }
    return eb_send(bus, (eb_channel *)lane, address, event, type->size, leased);
}

eb_status eb_emit_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    return send(bus, address, type, event, true);
}

eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return send(bus, address, type, event, false);
}

eb_status eb_detail_emit(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    eb_lane *lane = NULL;
    return EB_LIKELY(eb_detail_lane(bus, type, EB_TO_OPEN, &lane) == EB_ROUTE_FOUND &&
                     address != EB_ANY)
               ? eb_emit_apart(bus, (eb_channel *)lane, address, event)
               : send_checked(bus, address, type, event, true);
}

eb_status eb_detail_deliver(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return eb_deliver_raw(bus, address, type, event);
}
