// Bubbling: finding the path from a target up the host's hierarchy.
#include "core/emit.h"

#include <eventbus/emit.h>

enum { LAP = 64 };

EB_COLD static eb_status refuse_path(eb_bus *bus, const eb_type *type, eb_address target,
                                     eb_address parent, eb_address landmark) {
    if (parent == landmark) {
        return eb_log(bus, EB_ERR_CYCLE, type->name, target, "its ancestors form a cycle");
    }
    return parent == EB_ANY
               ? eb_log(bus, EB_ERR_ARGUMENT, type->name, target, "parent_of returned EB_ANY")
               : eb_log(bus, EB_ERR_LIMIT, type->name, target, "it has more than 2^20 ancestors");
}

// Drops the addresses that have no observers, and gives the number left. That is quicker than
// preparing a hop for each. Unless a head stands or is muted, the seats tell.
EB_APART static size_t keep_observed(const eb_bus *bus, const eb_channel *channel, eb_address *path,
                                     size_t length) {
    const eb_lane *lane = &channel->lane;
    size_t kept = 0;
    if (EB_UNLIKELY(lane->crowded || channel->ever_muted)) {
        for (size_t i = 0; i < length; i++) {
            if (eb_head_of(bus, channel, path[i]) != 0) {
                path[kept++] = path[i];
            }
        }
        return kept;
    }
    for (size_t i = 0; i < length; i++) {
        const eb_seat seat = eb_detail_seat(lane, path[i]);
        // This is eb_detail_is_own(), whose form without a branch costs a bubble 10% here.
        if (seat.callee <= lane->mask && eb_is_taken(seat)) {
            path[kept++] = path[i];
        }
    }
    return kept;
}

// Pushes the ancestors that have observers on the bus's stack of paths, a lap of them at a time,
// and finds the route's channel again. The host's hook may bubble too, above this path. A cycle
// comes back to a landmark that moves at each power of two, which is Brent's method.
EB_APART static eb_status climb(eb_bus *bus, eb_route *route, const eb_type *type) {
    eb_address lap[LAP];
    eb_address at = route->target;
    eb_address landmark = at;
    for (size_t passed = 0, count = LAP; count == LAP; passed += LAP) {
        landmark = (passed & (passed - 1)) == 0 ? at : landmark;
        for (count = 0; count != LAP; lap[count++] = at) {
            at = eb_is_mortal(bus, at) ? bus->desc.parent_of(bus->desc.user, at) : EB_WORLD;
            if (EB_UNLIKELY(!eb_is_entity(at) || at == landmark)) {
                break;
            }
        }
        if (EB_UNLIKELY((count != LAP && at != EB_WORLD) || passed + count > EB_MAX_ANCESTORS)) {
            return refuse_path(bus, type, route->target, at, landmark);
        }
        route->channel = eb_channel_bound(bus, type);
        const size_t kept =
            route->channel != NULL ? keep_observed(bus, route->channel, lap, count) : 0;
        for (size_t i = 0; i < kept; i++) {
            if (!eb_array_push(&bus->memory, &bus->paths, lap[i])) {
                return eb_log_no_memory(bus, type->name, route->target, "a bubble's path");
            }
        }
    }
    return EB_OK;
}

// Gives a route that goes straight to EB_WORLD the ancestors on its way.
EB_DETAIL_INLINE eb_status find_path(eb_bus *bus, eb_route *route, const eb_type *type) {
    const size_t start = bus->paths.count;
    const uint32_t frees = bus->deaths.frees;
    eb_hook_begin(bus);
    eb_status status = climb(bus, route, type);
    eb_hook_end(bus);
    // The hook may have had the target freed.
    if (status == EB_OK && EB_UNLIKELY(frees != bus->deaths.frees)) {
        status = eb_is_dead(bus, route->target) ? EB_DEAD : EB_OK;
        route->channel = eb_channel_bound(bus, type);
    }
    if (status == EB_OK && route->channel != NULL && bus->paths.count != start) {
        if (route->channel->world != 0 && !eb_array_push(&bus->memory, &bus->paths, EB_WORLD)) {
            status = eb_log_no_memory(bus, type->name, route->target, "a bubble's path");
        }
        route->path = bus->paths.items + start;
        route->length = bus->paths.count - start;
    }
    bus->paths.count = start; // The delivery has copied the path before any user code runs.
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
