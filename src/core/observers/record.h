// What a bus keeps for each observer. An emit reads none of it: only seats, lists and callees.
#ifndef EB_CORE_OBSERVERS_RECORD_H
#define EB_CORE_OBSERVERS_RECORD_H

#include "base/slots.h"

#include <limits.h>

enum { EB_CHANNEL_BITS = 26, EB_MAX_CHANNELS = 1 << EB_CHANNEL_BITS };

// The priority of taps, the library's own observers. They hear an event when all others have,
// also on the rest of a bubble's path, unless eb_stop() has ended its delivery.
#define EB_PRIORITY_LAST ((int64_t)INT_MIN - 1)

// An observer, or the stand-in for a list of them. Whichever of the two a type has at an address
// is called the head. The head at EB_ANY is always a list.
typedef struct eb_record {
    // The key is the address. In `next`, a list's member has its head, a seated head its seat, and
    // a standing one its chain.
    eb_slot slot;
    void *user;      // Of a list, the list.
    uint32_t callee; // Zero for a list.
    unsigned channel : EB_CHANNEL_BITS;
    unsigned is_member : 1;
    unsigned by_name : 1;
    unsigned once : 1;
    unsigned muted : 1;
    unsigned stands : 1; // It is a head whose seat was taken.
    unsigned is_tap : 1;
    uint32_t options;
    uint32_t address_next; // The chain of the bus's index by address.
    uint32_t before;       // The heads of other types at this address.
    uint32_t after;
} eb_record;

EB_DETAIL_INLINE bool eb_is_list(const eb_record *record) {
    return record->callee == 0;
}

// Whether the address is neither EB_WORLD nor EB_ANY.
EB_DETAIL_INLINE bool eb_is_entity(eb_address address) {
    return address != EB_WORLD && address != EB_ANY;
}

#endif
