// Bubbling: finding the path from a target up the host's hierarchy.
#include "core/emit.h"

#include <eventbus/emit.h>

enum { FIRST_LAP = 64 };

EB_COLD static eb_status refuse_path(eb_bus *bus, const eb_type *type, eb_address target,
                                     eb_address parent, eb_address landmark) {
    if (parent == landmark) {
        return eb_log(bus, EB_ERR_CYCLE, type->name, target, "its ancestors form a cycle");
    }
    return parent == EB_ANY
               ? eb_log(bus, EB_ERR_ARGUMENT, type->name, target, "parent_of returned EB_ANY")
               : eb_log(bus, EB_ERR_LIMIT, type->name, target, "it has more than 2^20 ancestors");
}

// Pushes the ancestors on the bus's stack of paths, if it is to `keep` them. The host's hook may
// bubble too, above the room that this lap has taken. A cycle comes back to a landmark that moves
// after each lap, and the laps double, which is Brent's method.
EB_DETAIL_INLINE eb_status climb(eb_bus *bus, eb_address target, const eb_type *type, bool keep) {
    eb_address (*parent_of)(void *user, eb_address entity) = bus->desc.parent_of;
    const size_t start = bus->paths.count;
    eb_address at = target;
    for (size_t passed = 0, lap = FIRST_LAP;; passed += lap, lap = passed) {
        const eb_address landmark = at;
        size_t next = start + passed;
        const size_t end = next + (passed < EB_MAX_ANCESTORS ? lap : 1);
        if (keep && !eb_array_reserve(&bus->memory, &bus->paths, end)) {
            return eb_log_no_memory(bus, type->name, target, "a bubble's path");
        }
        for (bus->paths.count = keep ? end : start; next != end; next++) {
            at = eb_is_listed_permanent(bus, at) ? EB_WORLD : parent_of(bus->desc.user, at);
            if (EB_UNLIKELY(!eb_is_entity(at) || at == landmark)) {
                bus->paths.count = next;
                return at == EB_WORLD ? EB_OK : refuse_path(bus, type, target, at, landmark);
            }
            if (keep) {
                bus->paths.items[next] = at;
            }
        }
        if (passed == EB_MAX_ANCESTORS) {
            return refuse_path(bus, type, target, at, landmark);
        }
    }
}

// Drops the addresses that have no observers, and gives the number left. That is quicker than
// preparing a hop for each. Unless a head stands or is muted, the seats tell.
EB_APART static size_t keep_observed(const eb_bus *bus, const eb_channel *channel, eb_address *path,
                                     size_t length) {
    const eb_lane *lane = &channel->lane;
    size_t kept = 0;
    if (EB_UNLIKELY(lane->crowded || channel->ever_muted)) {
        for (size_t i = 0; i < length; i++) {
            path[kept] = path[i];
            kept += eb_head_of(bus, channel, path[i]) != 0;
        }
        return kept;
    }
    for (size_t i = 0; i < length; i++) {
        const eb_seat seat = eb_detail_seat(lane, path[i]);
        path[kept] = path[i];
        kept += seat.callee <= lane->mask && eb_is_taken(seat);
    }
    return kept;
}

// Gives the route its path. A type that nobody observes needs none, and so needs no memory.
EB_DETAIL_INLINE eb_status find_path(eb_bus *bus, eb_route *route, const eb_type *type) {
    const size_t start = bus->paths.count;
    const uint32_t frees = bus->deaths.frees;
    const bool observed = route->channel != NULL && eb_is_observed(route->channel);
    eb_hook_begin(bus);
    eb_status status =
        observed ? climb(bus, route->target, type, true) : climb(bus, route->target, type, false);
    eb_hook_end(bus);
    if (status == EB_OK && EB_UNLIKELY(frees != bus->deaths.frees) &&
        eb_is_dead(bus, route->target)) {
        status = EB_DEAD; // The hook has had it freed.
    }
    size_t length = bus->paths.count - start;
    bus->paths.count = start; // The delivery has copied the path before any user code runs.
    eb_channel *channel = route->channel = eb_channel_bound(bus, type);
    if (status == EB_OK && observed && channel != NULL) {
        eb_address *path = bus->paths.items + start;
        length = keep_observed(bus, channel, path, length);
        path[length] = EB_WORLD; // The climb ended inside its room.
        route->path = path;
        route->length = length + (channel->world != 0);
    }
    return status;
}

eb_status eb_bubble_raw(eb_bus *bus, eb_address target, const eb_type *type, void *event) {
    static const eb_address world = EB_WORLD;
    if (EB_UNLIKELY(bus == NULL)) {
        return eb_check_bus(bus);
    }
    if (bus->front.knows_deaths && eb_is_dead(bus, target)) {
        return eb_refuse_dead(bus, target, type);
    }
    if (!eb_monitor_passes(bus, EB_BY_BUBBLE, target, type, event)) {
        return EB_OK;
    }
    eb_route route = {.target = target, .path = &world, .length = target != EB_WORLD};
    eb_status status = eb_channel_send(bus, target, type, event, EB_IF_OBSERVED, &route.channel);
    if (status == EB_OK && target != EB_WORLD && bus->desc.parent_of != NULL) {
        status = find_path(bus, &route, type);
    }
    if (EB_UNLIKELY(status != EB_OK)) {
        return status;
    }
    // If the hook forgot the type, the event goes no further than its target.
    return EB_LIKELY(route.channel != NULL)
               ? eb_deliver_along(bus, &route, event, true)
               : eb_send_along(bus, &(eb_route){.target = target}, type, event, false);
}
