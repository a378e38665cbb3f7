// Bubbling: finding the path from a target up the host's hierarchy.
#include "core/emit.h"

#include <eventbus/emit.h>

EB_COLD static eb_status refuse_path(eb_bus *bus, const eb_type *type, eb_address target,
                                     eb_address parent, eb_address landmark) {
    if (parent == landmark) {
        return eb_log(bus, EB_ERR_CYCLE, type->name, target, "its ancestors form a cycle");
    }
    return parent == EB_ANY
               ? eb_log(bus, EB_ERR_ARGUMENT, type->name, target, "parent_of returned EB_ANY")
               : eb_log(bus, EB_ERR_LIMIT, type->name, target, "it has more than 2^20 ancestors");
}

// Pushes the ancestors that have observers on the bus's stack of paths. The host's hook may bubble
// too, above this path. A cycle comes back to a landmark that moves after each lap, and the laps
// double, which is Brent's method. In a `plain` climb there is a channel, none of its observers is
// muted, and no address is permanent.
EB_DETAIL_INLINE eb_status climb(eb_bus *bus, eb_address target, const eb_type *type,
                                 const eb_channel *channel, bool plain) {
    const uint32_t sweeps = bus->sweeps;
    eb_address (*parent_of)(void *user, eb_address entity) = bus->desc.parent_of;
    eb_address at = target;
    for (uint32_t passed = 0, lap = 64;; passed += lap, lap = passed) {
        const eb_address landmark = at;
        for (uint32_t left = passed < EB_MAX_ANCESTORS ? lap : 1; left != 0; left--) {
            const eb_address child = at;
            at = plain || eb_is_mortal(bus, child) ? parent_of(bus->desc.user, child) : EB_WORLD;
            if (EB_UNLIKELY(sweeps != bus->sweeps)) {
                channel = eb_channel_bound(bus, type);
                if (channel == NULL) {
                    return EB_OK; // The hook has forgotten the type.
                }
            }
            if (child != target &&
                (plain ? eb_is_taken(eb_seat_find(bus, &channel->lane, child))
                       : channel != NULL && eb_head_of(bus, channel, child) != 0) &&
                !eb_array_push(&bus->memory, &bus->paths, child)) {
                return eb_log_no_memory(bus, type->name, target, "a bubble's path");
            }
            if (EB_UNLIKELY(!eb_is_entity(at) || at == landmark)) {
                return at == EB_WORLD ? EB_OK : refuse_path(bus, type, target, at, landmark);
            }
        }
        if (passed == EB_MAX_ANCESTORS) {
            return refuse_path(bus, type, target, at, landmark);
        }
    }
}

EB_DETAIL_INLINE eb_status push_ancestors(eb_bus *bus, eb_address target, const eb_type *type,
                                          const eb_channel *channel) {
    const uint32_t frees = bus->deaths.frees;
    eb_hook_begin(bus);
    const eb_status status =
        EB_LIKELY(channel != NULL && !channel->ever_muted && bus->deaths.permanent.index.count == 0)
            ? climb(bus, target, type, channel, true)
            : climb(bus, target, type, channel, false);
    eb_hook_end(bus);
    // The hook may have had the target freed.
    return status == EB_OK && frees != bus->deaths.frees && eb_is_dead(bus, target) ? EB_DEAD
                                                                                    : status;
}

eb_status eb_bubble_raw(eb_bus *bus, eb_address target, const eb_type *type, void *event) {
    if (EB_UNLIKELY(bus == NULL)) {
        return eb_check_bus(bus);
    }
    if (bus->front.knows_deaths && eb_is_dead(bus, target)) {
        return eb_refuse_dead(bus, target, type);
    }
    if (!eb_monitor_passes(bus, EB_BY_BUBBLE, target, type, event)) {
        return EB_OK;
    }
    eb_channel *channel = NULL;
    eb_status status = eb_channel_send(bus, target, type, event, EB_IF_OBSERVED, &channel);
    if (status != EB_OK) {
        return status;
    }
    const size_t start = bus->paths.count;
    if (target != EB_WORLD && bus->desc.parent_of != NULL) {
        status = push_ancestors(bus, target, type, channel);
        channel = eb_channel_bound(bus, type);
    }
    if (status == EB_OK && target != EB_WORLD && channel != NULL && channel->world != 0 &&
        !eb_array_push(&bus->memory, &bus->paths, EB_WORLD)) {
        status = eb_log_no_memory(bus, type->name, target, "a bubble's path");
    }
    // If the hook forgot the type, the event goes no further than its target.
    eb_route route = {.channel = channel, .target = target};
    route.length = channel != NULL ? bus->paths.count - start : 0;
    route.path = route.length != 0 ? bus->paths.items + start : NULL;
    bus->paths.count = start; // The delivery has copied the path before any user code runs.
    if (status != EB_OK) {
        return status;
    }
    return channel != NULL ? eb_deliver_along(bus, &route, event)
                           : eb_send_along(bus, &route, type, event, false);
}
