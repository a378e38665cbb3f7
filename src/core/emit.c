// The calls that deliver an event now.
#include "core/emit.h"

#include <eventbus/emit.h>

eb_status eb_send_along(eb_bus *bus, eb_route *route, const eb_type *type, const void *event,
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
eb_status eb_refuse_dead(eb_bus *bus, eb_address address, const eb_type *type) {
    const eb_channel *channel =
        !bus->deaths.hinted && eb_type_name(type) != NULL ? eb_channel_for(bus, type) : NULL;
    if (channel != NULL && eb_death_of(bus, address) == 0 &&
        (channel->any != 0 || eb_head_of(bus, channel, address) != 0)) {
        bus->deaths.hinted = true;
        eb_log(bus, EB_OK, type->name, address,
               "is_alive says that the address is dead, so nothing hears the event; if it is no "
               "entity, say so with eb_set_permanent() (this is logged once)");
    }
    return EB_DEAD;
}

// Delivers a copy of an event to observers that can go.
EB_DETAIL_INLINE eb_status emit_to(eb_bus *bus, eb_found found, eb_address address,
                                   const void *event, size_t size) {
    if (EB_LIKELY(eb_fits_a_trip((eb_channel *)found.lane))) {
        return eb_deliver_to(bus, found, address, eb_sending_raw(bus, event, size, true));
    }
    eb_delivery *self = (eb_delivery *)bus->front.next; // The survey leaves little to prepare.
    self->trip.lane = found.lane;
    self->target = address;
    self->seat.callee = found.seat.callee;
    self->seat.user = found.seat.user;
    return eb_delivery_run_copy(bus, self, event);
}

eb_status eb_send_on(eb_bus *bus, eb_address address, const void *event, const eb_type *type,
                     eb_purpose purpose, eb_lane *lane) {
    const bool copied = purpose == EB_TO_EMIT;
    const eb_found found = EB_LIKELY(lane != NULL && address != EB_ANY)
                               ? eb_find_at(bus, lane, address)
                               : (eb_found){.step = EB_STEP_LIBRARY};
    if (eb_can_go(found)) {
        return copied ? emit_to(bus, found, address, event, type->size)
                      : eb_deliver_to(bus, found, address, eb_sending_raw(bus, event, 0, false));
    }
    return found.step == EB_STEP_UNHEARD
               ? EB_OK
               : eb_send_along(bus, &(eb_route){.target = address}, type, event, copied);
}

EB_APART eb_status eb_detail_hand_over(eb_bus *bus, eb_address address, const void *event,
                                       const eb_type *type, eb_purpose purpose) {
    if (EB_UNLIKELY(bus == NULL)) {
        return eb_check_bus(bus);
    }
    if (!eb_monitor_passes(bus, purpose == EB_TO_EMIT ? EB_BY_EMIT : EB_BY_DELIVER, address, type,
                           event)) {
        return EB_OK;
    }
    if (bus->front.knows_deaths && eb_is_dead(bus, address)) {
        return eb_refuse_dead(bus, address, type);
    }
    // This goes by the key that opens the lane, since a monitor closes it to sends.
    eb_channel *channel = NULL;
    if (EB_LIKELY(type != NULL && event != NULL && !bus->front.traced && bus->front.sealed == 0) &&
        eb_channel_cached(bus, type, &channel) == EB_STEP_UNHEARD && address != EB_ANY) {
        return EB_OK;
    }
    return eb_send_on(bus, address, event, type, purpose, (eb_lane *)channel);
}

eb_status eb_emit_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    return eb_send(bus, address, type, event, EB_TO_EMIT);
}

eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return eb_send(bus, address, type, event, EB_TO_DELIVER);
}

eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event) {
    static const eb_address world = EB_WORLD;
    eb_route route = {.target = entity, .path = &world, .length = 1, .unstoppable = true};
    eb_monitor_passes(bus, EB_BY_BUS, entity, type, event);
    return eb_send_along(bus, &route, type, event, true);
}
