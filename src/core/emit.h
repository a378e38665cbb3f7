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

// Copies an event. A call to memcpy would cost more than the delivery of a small one.
EB_DETAIL_INLINE void eb_copy_event(void *to, const void *from, size_t size) {
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy((char *)to + size - 8, (const char *)from + size - 8, 8);
    } else {
        memcpy(to, from, size);
    }
}

// Sends an event that the first frame cannot take. Observers get a copy if it is `leased`.
eb_status eb_send_apart(eb_bus *bus, eb_channel *channel, eb_address address, const void *event,
                        bool leased);

// eb_emit_raw() or eb_deliver_raw() on an open channel.
EB_DETAIL_INLINE eb_status eb_send(eb_bus *bus, eb_channel *channel, eb_address address,
                                   const void *event, bool leased) {
    eb_hit hit = {.lane = &channel->lane};
    void *held = leased ? channel->lane.lease : (void *)event;
    if (EB_UNLIKELY(channel->detour || bus->front.frame.gate != 0 || held == NULL)) {
        return eb_send_apart(bus, channel, address, event, leased);
    }
    if (!eb_detail_find(bus, address, &hit)) {
        return EB_OK;
    }
    if (leased) {
        eb_copy_event(held, event, channel->type->size);
    }
    return eb_detail_run(&bus->front.frame, address, &hit, leased ? 0 : EB_GATE_BORROWED, held, 0,
                         NULL, eb_run_untyped);
}

#endif
