// The library's side of an immediate send.
#ifndef EB_CORE_EMIT_H
#define EB_CORE_EMIT_H

#include "core/seats.h"

// Delivers a spawn or a despawn: at the entity, then at EB_WORLD, and it cannot be stopped.
eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event);

// Whether an ordinary delivery to `head` would call anything. If not, a tracer is told.
EB_DETAIL_INLINE bool eb_is_heard(eb_bus *bus, const eb_channel *channel, eb_address address,
                                  uint32_t head, uint64_t ticket) {
    if (head == 0 && channel->any == 0) {
        eb_trace_event(bus, EB_TRACE_UNHEARD, channel->type, address, ticket);
        return false;
    }
    return true;
}

// The end of a send whose channel did not open, or does not exist.
static inline eb_status eb_unsent(eb_bus *bus, eb_address address, const eb_type *type,
                                  eb_status status) {
    if (status == EB_OK) {
        eb_trace_event(bus, EB_TRACE_UNHEARD, type, address, 0);
    }
    return status;
}

// Runs an open delivery on a leased copy of the event.
eb_status eb_run_leased(eb_bus *bus, eb_delivery *delivery, const void *event);

// The sends that the first frame cannot take.
eb_status eb_emit_apart(eb_bus *bus, eb_channel *channel, eb_address address, const void *event);
eb_status eb_deliver_apart(eb_bus *bus, eb_channel *channel, eb_address address, void *event);

// eb_emit_raw() or eb_deliver_raw() on an open channel that has no detour.
EB_DETAIL_INLINE eb_status eb_send(eb_bus *bus, eb_channel *channel, eb_address address,
                                   const void *event, size_t size, bool leased) {
    eb_hit hit = {.lane = &channel->lane};
    void *held = leased ? channel->lane.lease : (void *)event;
    if (EB_UNLIKELY(bus->front.frame.gate != 0 || held == NULL)) {
        return leased ? eb_emit_apart(bus, channel, address, event)
                      : eb_deliver_apart(bus, channel, address, held);
    }
    if (!eb_detail_find(bus, address, &hit)) {
        return EB_OK;
    }
    if (leased) {
        eb_copy_event(held, event, size);
    }
    return eb_detail_run(&bus->front.frame, address, &hit, leased ? 0 : EB_GATE_BORROWED, held, 0,
                         NULL, eb_detail_run_any);
}

#endif
