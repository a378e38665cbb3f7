// Sending now, for the library's own use.
#ifndef EB_CORE_EMIT_H
#define EB_CORE_EMIT_H

#include "core/bind.h"
#include "core/delivery/delivery.h"

// Both lookups of a send whose descriptor has a cache.
EB_DETAIL_INLINE eb_step eb_find_observers(eb_bus *bus, eb_address address, const eb_type *type,
                                           eb_purpose purpose, eb_lane **lane, eb_seat *seat) {
    if (address != EB_WORLD && eb_detail_is_dead(bus, address)) {
        return EB_STEP_LIBRARY;
    }
    const eb_step step = eb_detail_lane(bus, type, purpose, lane);
    if (EB_LIKELY(step == EB_STEP_GO)) {
        return eb_survey_trip(bus, *lane, address, seat);
    }
    return address != EB_ANY ? step : EB_STEP_LIBRARY;
}

// Delivers a spawn or a despawn: at the entity, then at EB_WORLD, and it cannot be stopped.
eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event);

#endif
