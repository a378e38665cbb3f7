// A type has few callbacks however many observers it has, so they are numbered, and a seat or a
// record holds only the number.
#ifndef EB_CORE_OBSERVERS_CALLEES_H
#define EB_CORE_OBSERVERS_CALLEES_H

#include "core/bus.h"

// Makes room for this many callees at one time. False if there is no memory.
bool eb_callees_reserve(eb_bus *bus, eb_channel *channel, size_t total);

void eb_callees_trim(eb_bus *bus, eb_channel *channel);

uint32_t eb_callee_find_or_add(eb_bus *bus, eb_channel *channel, const eb_callee *wanted);

EB_DETAIL_INLINE bool eb_callees_agree(const eb_callee *a, const eb_callee *b) {
    return a->callback == b->callback && a->invoke == b->invoke && a->tag == b->tag &&
           a->priority == b->priority;
}

// Counts one more user of a callee and gives its number, or zero if there is no memory.
EB_DETAIL_INLINE uint32_t eb_callee_take(eb_bus *bus, eb_channel *channel, eb_callee wanted) {
    if (EB_LIKELY(channel->recent_callee != 0)) {
        eb_callee *recent = &channel->lane.callees[channel->recent_callee];
        if (EB_LIKELY(eb_callees_agree(recent, &wanted))) {
            recent->users++;
            return channel->recent_callee;
        }
    }
    const eb_callee sought = wanted; // Only this path needs it in memory.
    return eb_callee_find_or_add(bus, channel, &sought);
}

EB_DETAIL_INLINE void eb_callee_give(eb_channel *channel, uint32_t number) {
    if (EB_UNLIKELY(--channel->lane.callees[number].users == 0)) {
        channel->recent_callee = 0;
        eb_map_remove(&channel->callees, &channel->lane.callees[number]);
    }
}

#endif
