#include "core/emit.h"

#include <eventbus/batch.h>
#include <eventbus/emit.h>

enum { AHEAD = 32 };

// Where a lane has no seats of its own, a cell leads to the seat, and so is fetched earlier.
EB_DETAIL_INLINE void prefetch(const eb_bus *bus, const eb_lane *lane, const eb_address *next) {
    const size_t later = eb_detail_place(lane, next[AHEAD + AHEAD]);
    if (lane->seats != NULL) {
        EB_DETAIL_PREFETCH(&lane->seats[later]);
    } else {
        EB_DETAIL_PREFETCH(&lane->cells[later]);
        EB_DETAIL_PREFETCH(&bus->front.seats[lane->cells[eb_detail_place(lane, next[AHEAD])]]);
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
    const eb_type *layout = channel != NULL ? channel->type : NULL;
    for (size_t i = 0; i < count; i++) {
        // An observer may have forgotten the type.
        const bool open = channel != NULL && channel->type == layout && !channel->detour;
        if (open && count - i > AHEAD + AHEAD) {
            prefetch(bus, &channel->lane, &addresses[i]);
        }
        const eb_status status = EB_LIKELY(open && addresses[i] != EB_ANY)
                                     ? eb_send(bus, channel, addresses[i], event, type->size, true)
                                     : eb_emit_raw(bus, addresses[i], type, event);
        result = EB_LIKELY(status == EB_OK) || result < 0 ? result : status;
    }
    return result;
}
