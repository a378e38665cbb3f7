// What a bus keeps for each observer, beside its seat. Emits read only seats and lists.
#ifndef EB_CORE_RECORD_H
#define EB_CORE_RECORD_H

#include "base/slots.h"
#include "core/memory.h"

enum { EB_CHANNEL_BITS = 28, EB_MAX_CHANNELS = 1 << EB_CHANNEL_BITS };

// An observer, or the stand-in for a list of them. Whichever of the two a type has at an address
// is called the head.
typedef struct eb_record {
    eb_slot slot;    // The key is the address. A list's member has its head in `next`.
    uint32_t callee; // Zero for a list.
    unsigned channel : EB_CHANNEL_BITS;
    unsigned is_member : 1;
    unsigned by_name : 1;
    unsigned once : 1;
    uint32_t options;
    uint32_t address_next; // The chain of the bus's index by address.
    uint32_t before;       // The heads of other types at this address.
    uint32_t after;
} eb_record;

EB_DETAIL_INLINE bool eb_is_list(const eb_record *record) {
    return record->callee == 0;
}

EB_DETAIL_INLINE bool eb_is_entity(eb_address address) {
    return address != EB_WORLD && address != EB_ANY;
}

#endif
