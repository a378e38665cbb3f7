// A channel is what a bus keeps for one event name. It never moves, and lives as long as the bus.
#ifndef EB_CORE_CHANNEL_H
#define EB_CORE_CHANNEL_H

#include "base/map.h"
#include "core/descriptor.h"
#include "core/memory.h"

typedef struct eb_channel {
    eb_lane lane;
    eb_index heads; // At entities.
    uint32_t world; // The head at EB_WORLD, or zero.
    uint32_t any;   // The head at EB_ANY, or zero.
    uint32_t number;
    uint32_t recent_callee;
    bool detour;         // The library must see every emit: for EB_ANY or a tracer.
    bool declared;       // Its own hooks store its events, not those of each sender.
    size_t observers[2]; // Those that rely on the layout, and those of the bare name.
    const eb_type *type; // The layout that the name has now, or NULL.
    struct eb_storage *storage;
    void *nest_lease; // The event that the pool keeps for nests, or NULL while one has it.
    size_t deliveries;
    size_t parcels;
    eb_map callees;
    char *name;
    struct eb_type_copy *copies; // Of every descriptor that it has had.
} eb_channel;

EB_DETAIL_INLINE bool eb_is_observed(const eb_channel *channel) {
    return channel->observers[0] != 0 || channel->observers[1] != 0;
}

void eb_channels_init(eb_bus *bus);
void eb_channels_free(eb_bus *bus);

// Updates what the lane tells the inline code: of one channel, or of all.
void eb_channel_refresh(const eb_bus *bus, eb_channel *channel);
void eb_channels_refresh(const eb_bus *bus);

// The channel of a name, or NULL.
eb_channel *eb_channel_named(const eb_bus *bus, const char *name);

// As eb_channel_named(), but makes the channel if need be. A failure is not logged.
eb_channel *eb_channel_create(eb_bus *bus, const char *name);

typedef enum eb_need {
    EB_IF_OBSERVED, // The channel may be NULL if nothing observes the name.
    EB_ALWAYS,
} eb_need;

EB_COLD eb_status eb_channel_bind(eb_bus *bus, eb_address address, const eb_type *type,
                                  eb_need need, eb_channel **channel);

// Checks the bus and the descriptor, and gives the channel, which then has this layout.
EB_DETAIL_INLINE eb_status eb_channel_open(eb_bus *bus, eb_address address, const eb_type *type,
                                           eb_need need, eb_channel **channel) {
    eb_lane *lane = NULL;
    if (EB_LIKELY(type != NULL && type->cache != NULL &&
                  eb_detail_lane(bus, type, EB_TO_OPEN, &lane) == EB_ROUTE_FOUND)) {
        *channel = (eb_channel *)lane;
        return EB_OK;
    }
    eb_channel *bound = NULL;
    const eb_status status = eb_channel_bind(bus, address, type, need, &bound);
    *channel = bound;
    return status;
}

// As eb_channel_open(), for an event that is being sent: this checks the address and the event.
EB_DETAIL_INLINE eb_status eb_channel_send(eb_bus *bus, eb_address address, const eb_type *type,
                                           const void *event, eb_need need, eb_channel **channel) {
    if (EB_UNLIKELY(address == EB_ANY || event == NULL)) {
        eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), address, "%s",
               event == NULL ? "the event is NULL" : "EB_ANY can be observed, but not sent to");
        return EB_ERR_ARGUMENT;
    }
    return eb_channel_open(bus, address, type, need, channel);
}

#endif
