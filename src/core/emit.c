// The calls that deliver an event now.
#include "core/emit.h"

#include "core/observers/seats.h"

#include <eventbus/emit.h>

// Delivers along a route whose channel is still to be found.
static eb_status send_along(eb_bus *bus, eb_route *route, const eb_type *type, const void *event,
                            bool copied) {
    eb_delivery *delivery = NULL;
    eb_status status =
        eb_channel_send(bus, route->target, type, event, EB_IF_OBSERVED, &route->channel);
    if (route->channel != NULL) {
        status = eb_delivery_prepare(bus, route, &delivery);
    } else if (status == EB_OK) {
        eb_trace_event(bus, EB_TRACE_UNHEARD, type, route->target, 0);
    }
    if (delivery == NULL) {
        return status;
    }
    return copied ? eb_delivery_run_copy(bus, delivery, event)
                  : eb_delivery_run(bus, delivery, (void *)event);
}

// A send to a dead entity is usual, and is not logged. But an address that the host's `is_alive`
// does not know looks the same, so the first that would have been heard gets a hint.
EB_COLD static eb_status refuse_dead(eb_bus *bus, eb_address address, const eb_type *type) {
    const eb_channel *channel =
        eb_type_name(type) != NULL ? eb_channel_named(bus, type->name) : NULL;
    if (!bus->deaths.hinted && channel != NULL && eb_death_of(bus, address) == 0 &&
        (channel->any != 0 || eb_head_of(bus, channel, address) != 0)) {
        bus->deaths.hinted = true;
        eb_log(bus, EB_OK, type->name, address,
               "is_alive says that the address is dead, so nothing hears the event; if it is no "
               "entity, say so with eb_set_permanent() (this is logged once)");
    }
    return EB_DEAD;
}

EB_APART static eb_status send_checked(eb_bus *bus, eb_address address, const eb_type *type,
                                       const void *event, bool copied) {
    return eb_is_dead(bus, address)
               ? refuse_dead(bus, address, type)
               : send_along(bus, &(eb_route){.target = address}, type, event, copied);
}

// Whether the bus has no channel for the name in a key.
EB_DETAIL_INLINE bool is_unknown(const eb_bus *bus, uint64_t key) {
    const eb_lane *lane = bus->front.lanes[key & bus->front.lane_mask];
    while (lane != NULL && (uint32_t)lane->keys[EB_TO_OPEN] != (uint32_t)key) {
        lane = lane->next;
    }
    return lane == NULL && key != 0;
}

// No lane takes sends while the bus has a monitor, so this goes by the key that opens the lane.
EB_APART static eb_status send_monitored(eb_bus *bus, eb_address address, const eb_type *type,
                                         const void *event, bool copied) {
    if (!bus->monitor->send(bus, copied ? EB_BY_EMIT : EB_BY_DELIVER, address, type, event)) {
        return EB_OK;
    }
    if (EB_LIKELY(type != NULL && type->cache != NULL && event != NULL && !bus->front.traced)) {
        eb_lane *lane = NULL;
        eb_seat seat = {0};
        const eb_step step = eb_find_observers(bus, address, type, EB_TO_OPEN, &lane, &seat);
        if (EB_LIKELY(step == EB_STEP_GO) && (!copied || eb_fits_a_trip((eb_channel *)lane))) {
            return eb_deliver_to_seat(bus, lane, address, seat, event, type->size, copied);
        }
        if (step == EB_STEP_UNHEARD || (address != EB_ANY && !bus->front.knows_deaths &&
                                        is_unknown(bus, EB_DETAIL_LOAD(type->cache->key)))) {
            return EB_OK;
        }
    }
    return send_checked(bus, address, type, event, copied);
}

EB_DETAIL_INLINE eb_status send(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event, bool copied) {
    if (EB_UNLIKELY(bus == NULL || bus->monitor != NULL)) {
        return bus != NULL ? send_monitored(bus, address, type, event, copied) : eb_check_bus(bus);
    }
    eb_lane *lane = NULL;
    eb_seat seat = {0};
    const eb_step step = EB_LIKELY(type != NULL && type->cache != NULL && event != NULL)
                             ? eb_find_observers(bus, address, type,
                                                 copied ? EB_TO_EMIT : EB_TO_DELIVER, &lane, &seat)
                             : EB_STEP_LIBRARY;
    if (EB_LIKELY(step == EB_STEP_GO)) {
        return eb_deliver_to_seat(bus, lane, address, seat, event, type->size, copied);
    }
    return step == EB_STEP_UNHEARD ? EB_OK : send_checked(bus, address, type, event, copied);
}

eb_status eb_emit_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    return send(bus, address, type, event, true);
}

eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return send(bus, address, type, event, false);
}

eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event) {
    static const eb_address world = EB_WORLD;
    eb_route route = {.target = entity, .path = &world, .length = 1, .unstoppable = true};
    eb_monitor_passes(bus, EB_BY_BUS, entity, type, event);
    return send_along(bus, &route, type, event, true);
}

EB_COLD static eb_status refuse_path(eb_bus *bus, const eb_type *type, eb_address target,
                                     eb_address parent, eb_address landmark) {
    if (parent == landmark) {
        return eb_log(bus, EB_ERR_CYCLE, type->name, target, "its ancestors form a cycle");
    }
    return parent == EB_ANY
               ? eb_log(bus, EB_ERR_ARGUMENT, type->name, target, "parent_of returned EB_ANY")
               : eb_log(bus, EB_ERR_LIMIT, type->name, target, "it has more than 2^20 ancestors");
}

// Pushes the target's ancestors and then EB_WORLD on the bus's stack of paths, unless nothing could
// hear them. The host's hook may bubble too, above this path. A cycle comes back to a landmark that
// moves at every power of two, which is Brent's method.
static eb_status climb(eb_bus *bus, eb_address target, const eb_type *type, bool observed) {
    eb_address at = target;
    eb_address landmark = target;
    eb_address (*parent_of)(void *user, eb_address entity) = bus->desc.parent_of;
    const uint32_t frees = bus->deaths.frees;
    for (uint32_t steps = 0, lap = 64; at != EB_WORLD; steps++) {
        if (EB_UNLIKELY(steps == lap)) {
            landmark = at;
            lap *= 2;
        }
        at = parent_of != NULL && (bus->deaths.permanent.index.count == 0 || eb_is_mortal(bus, at))
                 ? parent_of(bus->desc.user, at)
                 : EB_WORLD;
        if (EB_UNLIKELY(at == landmark || at == EB_ANY || steps == EB_MAX_ANCESTORS) &&
            at != EB_WORLD) {
            return refuse_path(bus, type, target, at, landmark);
        }
        if (observed && !eb_array_push(&bus->memory, &bus->paths, at)) {
            return eb_log_no_memory(bus, type->name, target, "a bubble's path");
        }
    }
    // The hook may have had the target freed.
    return frees != bus->deaths.frees && eb_is_dead(bus, target) ? EB_DEAD : EB_OK;
}

eb_status eb_bubble_raw(eb_bus *bus, eb_address target, const eb_type *type, void *event) {
    if (bus != NULL && bus->front.knows_deaths && eb_is_dead(bus, target)) {
        return refuse_dead(bus, target, type);
    }
    if (bus == NULL || !eb_monitor_passes(bus, EB_BY_BUBBLE, target, type, event)) {
        return bus != NULL ? EB_OK : eb_check_bus(bus);
    }
    eb_route route = {.target = target};
    eb_status status = eb_channel_send(bus, target, type, event, EB_IF_OBSERVED, &route.channel);
    if (status != EB_OK) {
        return status;
    }
    const size_t start = bus->paths.count;
    eb_hook_begin(bus);
    status = climb(bus, target, type, route.channel != NULL && eb_is_observed(route.channel));
    eb_hook_end(bus);
    // If the hook forgot the type, the event goes no further than its target.
    route.length = eb_channel_bound(bus, type) != NULL ? bus->paths.count - start : 0;
    route.path = route.length != 0 ? bus->paths.items + start : NULL;
    bus->paths.count = start; // The delivery has copied the path before any user code runs.
    return status == EB_OK ? send_along(bus, &route, type, event, false) : status;
}
