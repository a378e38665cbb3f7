#include "core/observers/callees.h"

static void invoke_nobody(eb_callback callback, void *event, eb_context *ctx) {
    (void)callback, (void)event, (void)ctx;
}

// Tells the lane where the callees are now.
static void publish(eb_channel *channel) {
    channel->lane.callees = channel->callees.slots.records;
    if (channel->lane.callees != NULL) {
        channel->lane.callees[0].invoke = invoke_nobody;
    }
}

bool eb_callees_reserve(eb_bus *bus, eb_channel *channel, size_t total) {
    const bool reserved = eb_map_reserve(&bus->memory, &channel->callees, total);
    publish(channel);
    return reserved;
}

void eb_callees_trim(eb_bus *bus, eb_channel *channel) {
    eb_map_trim(&bus->memory, &channel->callees);
    publish(channel);
}

uint32_t eb_callee_find_or_add(eb_bus *bus, eb_channel *channel, const eb_callee *wanted) {
    const uint64_t key = eb_hash_number((uint64_t)wanted->priority, (uintptr_t)wanted->callback);
    eb_callee *callee = eb_map_find(&channel->callees, key);
    while (callee != NULL && !eb_callees_agree(callee, wanted)) {
        callee = eb_map_next(&channel->callees, callee);
    }
    if (callee == NULL) {
        callee = eb_map_add(&bus->memory, &channel->callees, key);
        publish(channel);
        if (callee == NULL) {
            return 0;
        }
        *callee = (eb_callee){callee->slot,   wanted->callback, wanted->tag, 0,
                              wanted->invoke, wanted->priority, {0}};
    }
    callee->users++;
    channel->recent_callee = (uint32_t)(callee - channel->lane.callees);
    return channel->recent_callee;
}
