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
        // eb_detail_is_own() would do, but it has no branch, and that costs a bubble 10% here.
        if (seat.callee <= lane->mask && eb_is_taken(seat)) {
            path[kept++] = path[i];
        }
    }
    return kept;
}

// The next address on a path. An ancestor that the host has deleted ends it.
EB_DETAIL_INLINE eb_address step_up(eb_bus *bus, eb_address at) {
    at = eb_is_mortal(bus, at) ? bus->desc.parent_of(bus->desc.user, at) : EB_WORLD;
    return EB_LIKELY(bus->desc.is_alive == NULL) || !eb_is_mortal(bus, at) ||
                   eb_host_says_alive(bus, at)
               ? at
               : EB_WORLD;
}

// Copies a lap to `place` in the bus's stack of paths. A hook that bubbles works above it.
EB_COLD static bool spill(eb_bus *bus, const eb_address *lap, size_t place) {
    bus->paths.count = place;
    if (!eb_array_reserve(&bus->memory, &bus->paths, place + LAP)) {
        return false;
    }
    memcpy(bus->paths.items + place, lap, LAP * sizeof *lap);
    bus->paths.count += LAP;
    return true;
}

// Lists the target's ancestors, and makes their number the route's length. They lie in `lap` if
// that has room for EB_WORLD too, and else on the stack of paths. A cycle comes back to a landmark
// that moves at each power of two, which is Brent's method.
EB_APART static eb_status climb(eb_bus *bus, eb_route *route, const eb_type *type,
                                eb_address *lap) {
    const size_t start = bus->paths.count;
    eb_address at = route->target;
    eb_address landmark = at;
    for (size_t passed = 0, count = LAP; count == LAP; passed += LAP) {
        landmark = (passed & (passed - 1)) == 0 ? at : landmark;
        for (count = 0; count != LAP; lap[count++] = at) {
            at = step_up(bus, at);
            if (EB_UNLIKELY(!eb_is_entity(at) || at == landmark)) {
                break;
            }
        }
        route->length = passed + count;
        if (EB_UNLIKELY((count != LAP && at != EB_WORLD) || route->length > EB_MAX_ANCESTORS)) {
            return refuse_path(bus, type, route->target, at, landmark);
        }
        if (EB_UNLIKELY(route->length >= LAP) && !spill(bus, lap, start + passed)) {
            return eb_log_no_memory(bus, type->name, route->target, "a bubble's path");
        }
    }
    return EB_OK;
}

// Gives a route the ancestors that have observers, and EB_WORLD. It looks for observers only when
// the host's hooks have all run, and finds the route's channel again.
EB_DETAIL_INLINE eb_status find_path(eb_bus *bus, eb_route *route, const eb_type *type,
                                     eb_address *lap) {
    const size_t start = bus->paths.count;
    const uint32_t frees = bus->deaths.frees;
    eb_hook_begin(bus);
    eb_status status = climb(bus, route, type, lap);
    eb_hook_end(bus);
    // The hook may have had the target freed.
    if (status == EB_OK && EB_UNLIKELY(frees != bus->deaths.frees) &&
        eb_is_dead(bus, route->target)) {
        status = EB_DEAD;
    }
    if (EB_LIKELY(route->channel != NULL)) {
        route->channel = eb_channel_bound(bus, type);
    } else if (status == EB_OK) {
        status = eb_channel_open(bus, route->target, type, EB_IF_OBSERVED, &route->channel);
    }
    if (status == EB_OK && route->channel != NULL) {
        eb_address *path = EB_LIKELY(route->length < LAP) ? lap : bus->paths.items + start;
        const size_t kept = keep_observed(bus, route->channel, path, route->length);
        path[kept] = EB_WORLD;
        route->path = path;
        route->length = kept + (route->channel->world != 0);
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
    eb_address lap[LAP];
    eb_route route = {.target = target, .path = &world, .length = target != EB_WORLD};
    eb_status status = eb_channel_send(bus, target, type, event, EB_IF_OBSERVED, &route.channel);
    if (status == EB_OK && target != EB_WORLD && bus->desc.parent_of != NULL) {
        status = find_path(bus, &route, type, lap);
    }
    if (EB_UNLIKELY(status != EB_OK)) {
        return status;
    }
    // If the hook forgot the type, the event goes no further than its target.
    return EB_LIKELY(route.channel != NULL)
               ? eb_deliver_along(bus, &route, event, true)
               : eb_send_along(bus, &(eb_route){.target = target}, type, event, false);
}
