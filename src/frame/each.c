#include "core/emit.h"

#include <eventbus/batch.h>
#include <eventbus/emit.h>

// A table of up to LARGE places stays in the cache, and is not worth fetching ahead.
enum { AHEAD = 32, LARGE = 1 << 15 };

// Where a lane has places, they lead to the seats, and so are fetched earlier.
EB_DETAIL_INLINE void prefetch(const eb_channel *channel, const eb_address *next) {
    const size_t later = eb_place_of(channel, next[AHEAD + AHEAD]);
    if (channel->lane.places == NULL) {
        EB_DETAIL_PREFETCH(&channel->lane.seats[later]);
    } else {
        EB_DETAIL_PREFETCH((char *)channel->lane.places +
                           later * eb_place_size(channel->seating.capacity));
        EB_DETAIL_PREFETCH(&channel->lane.seats[eb_seat_number(channel, next[AHEAD])]);
    }
}

eb_status eb_emit_each_raw(eb_bus *bus, const eb_address *addresses, size_t count,
                           const eb_type *type, const void *event) {
    if (addresses == NULL && count != 0) {
        return eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), EB_WORLD, "the addresses are NULL");
    }
    eb_channel *channel = NULL;
    eb_status result = eb_channel_send(bus, EB_WORLD, type, event, EB_IF_OBSERVED, &channel);
    if (result != EB_OK) {
        return result;
    }
    const bool large = channel != NULL && channel->lane.mask >= LARGE;
    for (size_t i = 0; i < count; i++) {
        // An observer may have had the channel freed, so this finds it again.
        channel = large && count - i > AHEAD + AHEAD ? eb_channel_bound(bus, type) : NULL;
        if (channel != NULL) {
            prefetch(channel, &addresses[i]);
        }
        const eb_status status = eb_send(bus, addresses[i], type, event, EB_TO_EMIT);
        result = EB_LIKELY(status == EB_OK || status == EB_DEAD) || result < 0 ? result : status;
    }
    return result;
}
