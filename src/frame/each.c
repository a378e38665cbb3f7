#include "core/emit.h"

#include <eventbus/batch.h>
#include <eventbus/emit.h>

enum { AHEAD = 32 };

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
    for (size_t i = 0; i < count; i++) {
        // An observer may have forgotten the type, so each emit finds it again.
        const eb_found found =
            type->cache != NULL && !eb_detail_is_refused(bus, addresses[i], false)
                ? eb_find_observers(bus, addresses[i], type, EB_TO_EMIT)
                : (eb_found){.step = EB_STEP_LIBRARY};
        if (found.lane != NULL && count - i > AHEAD + AHEAD) {
            prefetch((const eb_channel *)found.lane, &addresses[i]);
        }
        if (found.step == EB_STEP_UNHEARD) {
            continue;
        }
        const eb_status status = eb_can_go(found)
                                     ? eb_emit_to(bus, found, addresses[i], event, type->size)
                                     : eb_emit_raw(bus, addresses[i], type, event);
        result = EB_LIKELY(status == EB_OK || status == EB_DEAD) || result < 0 ? result : status;
    }
    return result;
}
