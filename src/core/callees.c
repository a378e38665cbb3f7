#include "core/callees.h"

// Tells the lane where the callees are now.
static void publish(eb_channel *channel) {
    channel->lane.callees = channel->callees.slots.records;
    if (channel->lane.callees != NULL) {
        channel->lane.callees[0].tag = EB_TAG_NOBODY;
    }
}

bool eb_callees_reserve(eb_bus *bus, eb_channel *channel, size_t total) {
    const bool reserved = eb_map_reserve(eb_memory_of(bus), &channel->callees, total);
    publish(channel);
    return reserved;
}

uint32_t eb_callee_find_or_add(eb_bus *bus, eb_channel *channel, eb_callback callback,
                               eb_invoker invoke, uint32_t tag) {
    const uint64_t key = eb_hash_number(0, (uintptr_t)callback);
    eb_callee *callee = eb_map_find(&channel->callees, key);
    while (callee != NULL &&
           (callee->callback != callback || callee->invoke != invoke || callee->tag != tag)) {
        callee = eb_map_next(&channel->callees, callee);
    }
    if (callee == NULL) {
        callee = eb_map_add(eb_memory_of(bus), &channel->callees, key);
        publish(channel);
        if (callee == NULL) {
            return 0;
        }
        *callee = (eb_callee){callee->slot, callback, invoke, tag, 0};
    }
    callee->users++;
    channel->recent_callee = (uint32_t)(callee - channel->lane.callees);
    return channel->recent_callee;
}
