// Sending now, for the library's own use.
#ifndef EB_CORE_EMIT_H
#define EB_CORE_EMIT_H

#include "core/bind.h"
#include "core/delivery/delivery.h"

// The rest of eb_detail_hand_over(), once the send is known not to be refused. `lane` is the
// type's, or NULL if the send must be prepared.
EB_APART eb_status eb_send_on(eb_bus *bus, eb_address address, const void *event,
                              const eb_type *type, eb_purpose purpose, eb_lane *lane);

// An emit or a deliver by descriptor. The usual send is tried first, since it needs few registers.
EB_DETAIL_INLINE eb_status eb_send(eb_bus *bus, eb_address address, const eb_type *type,
                                   const void *event, eb_purpose purpose) {
    const bool copied = purpose == EB_TO_EMIT;
    eb_lane *lane = NULL;
    eb_seat seat = {0};
    if (EB_UNLIKELY(bus == NULL || type == NULL || type->cache == NULL || event == NULL ||
                    bus->front.restricted != 0) ||
        EB_UNLIKELY(eb_detail_lane(bus, type, purpose, &lane) != EB_STEP_GO)) {
        return eb_detail_hand_over(bus, address, event, type, purpose);
    }
    if (eb_detail_is_usual(bus, lane, address, address == EB_WORLD, &seat) &&
        EB_LIKELY(!copied ||
                  (type->size <= EB_TINY_EVENT && type->alignment <= EB_SMALL_ALIGNMENT))) {
        return eb_detail_run_usual(bus, lane, address, seat,
                                   eb_sending_raw(bus, event, type->size, copied));
    }
    return eb_send_on(bus, address, event, type, purpose, lane);
}

// Delivers along a route whose channel is still to be found, whatever that needs.
eb_status eb_send_along(eb_bus *bus, eb_route *route, const eb_type *type, const void *event,
                        bool copied);

// Gives EB_DEAD, for a send to a dead entity.
EB_COLD eb_status eb_refuse_dead(eb_bus *bus, eb_address address, const eb_type *type);

// Delivers a spawn or a despawn: at the entity, then at EB_WORLD, and it cannot be stopped.
eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event);

#endif
