// Binding a name to a layout: the first step of every call that takes a descriptor.
#ifndef EB_CORE_BIND_H
#define EB_CORE_BIND_H

#include "core/bus.h"

typedef enum eb_need {
    EB_IF_OBSERVED, // The channel may be NULL if nothing observes the name.
    EB_ALWAYS,
} eb_need;

EB_COLD eb_status eb_channel_bind(eb_bus *bus, eb_address address, const eb_type *type,
                                  eb_need need, eb_channel **channel);

// Looks a descriptor up by its cached key. EB_STEP_LIBRARY means that only its name can tell.
EB_DETAIL_INLINE eb_step eb_channel_cached(eb_bus *bus, const eb_type *type, eb_channel **channel) {
    eb_lane *lane = NULL;
    const eb_step step = EB_LIKELY(type->cache != NULL)
                             ? eb_detail_lane(bus, type, EB_TO_OPEN, &lane)
                             : EB_STEP_LIBRARY;
    *channel = (eb_channel *)lane;
    return step;
}

// The channel of a descriptor's name, whatever layout it has, or NULL.
EB_DETAIL_INLINE eb_channel *eb_channel_for(eb_bus *bus, const eb_type *type) {
    eb_channel *channel = NULL;
    return EB_LIKELY(eb_channel_cached(bus, type, &channel) != EB_STEP_LIBRARY)
               ? channel
               : eb_channel_named(bus, type->name);
}

// The channel of a sound descriptor's name, if that has this layout now, or else NULL.
EB_DETAIL_INLINE eb_channel *eb_channel_bound(eb_bus *bus, const eb_type *type) {
    eb_channel *channel = NULL;
    if (EB_LIKELY(eb_channel_cached(bus, type, &channel) != EB_STEP_LIBRARY)) {
        return channel;
    }
    channel = eb_channel_named(bus, type->name);
    return channel != NULL && channel->lane.keys[EB_TO_OPEN] == eb_type_key(type) ? channel : NULL;
}

// Checks the bus and the descriptor, and gives the channel, which then has this layout.
EB_DETAIL_INLINE eb_status eb_channel_open(eb_bus *bus, eb_address address, const eb_type *type,
                                           eb_need need, eb_channel **channel) {
    const eb_step step = EB_LIKELY(bus != NULL && type != NULL)
                             ? eb_channel_cached(bus, type, channel)
                             : EB_STEP_LIBRARY;
    if (EB_LIKELY(step == EB_STEP_GO) || (step == EB_STEP_UNHEARD && need == EB_IF_OBSERVED)) {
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
        (void)(event == NULL
                   ? eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), address, "the event is NULL")
                   : eb_refuse_any(bus, eb_type_name(type)));
        return EB_ERR_ARGUMENT;
    }
    if (EB_UNLIKELY(bus != NULL && bus->front.sealed != 0)) {
        eb_refuse_bus(bus);
        return EB_ERR_BUSY;
    }
    return eb_channel_open(bus, address, type, need, channel);
}

#endif
