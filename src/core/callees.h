// A type has few callbacks however many observers it has, so they are numbered, and a seat or a
// record holds only the number.
#ifndef EB_CORE_CALLEES_H
#define EB_CORE_CALLEES_H

#include "core/channel.h"

// Makes room for this many callees at one time. False if there is no memory.
bool eb_callees_reserve(eb_bus *bus, eb_channel *channel, size_t total);

uint32_t eb_callee_find_or_add(eb_bus *bus, eb_channel *channel, eb_callback callback,
                               eb_invoker invoke, uint32_t tag);

// Counts one more user of a callee and gives its number, or zero if there is no memory.
EB_DETAIL_INLINE uint32_t eb_callee_take(eb_bus *bus, eb_channel *channel, eb_callback callback,
                                         eb_invoker invoke, uint32_t tag) {
    if (EB_LIKELY(channel->recent_callee != 0)) {
        eb_callee *recent = &channel->lane.callees[channel->recent_callee];
        if (EB_LIKELY(recent->callback == callback && recent->invoke == invoke &&
                      recent->tag == tag)) {
            recent->users++;
            return channel->recent_callee;
        }
    }
    return eb_callee_find_or_add(bus, channel, callback, invoke, tag);
}

EB_DETAIL_INLINE void eb_callee_give(eb_channel *channel, uint32_t number) {
    if (EB_UNLIKELY(--channel->lane.callees[number].users == 0)) {
        channel->recent_callee = 0;
        eb_map_remove(&channel->callees, &channel->lane.callees[number]);
    }
}

#endif
