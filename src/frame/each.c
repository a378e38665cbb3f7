#include "core/emit.h"

#include <eventbus/batch.h>
#include <eventbus/emit.h>

enum { AHEAD = 48 };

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
        eb_lane *lane = NULL;
        eb_seat seat = {0};
        const eb_step step =
            type->cache != NULL ? eb_detail_route(bus, addresses[i], type, EB_TO_EMIT, &lane, &seat)
                                : EB_STEP_LIBRARY;
        if (lane != NULL && count - i > AHEAD) {
            EB_DETAIL_PREFETCH(
                &lane->seats[eb_detail_spread(lane, addresses[i + AHEAD]) & lane->mask]);
        }
        if (step == EB_STEP_UNHEARD) {
            continue;
        }
        const eb_status status =
            EB_LIKELY(step == EB_STEP_GO)
                ? eb_deliver_to_seat(bus, lane, addresses[i], seat, event, type->size)
                : eb_emit_raw(bus, addresses[i], type, event);
        result = EB_LIKELY(status == EB_OK || status == EB_DEAD) || result < 0 ? result : status;
    }
    return result;
}
