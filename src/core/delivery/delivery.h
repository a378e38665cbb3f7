// Running a delivery from the library, on the trips that detail/inline.h uses, and ending those
// that were pinned.
#ifndef EB_CORE_DELIVERY_DELIVERY_H
#define EB_CORE_DELIVERY_DELIVERY_H

#include "core/delivery/depth.h"
#include "core/observers/seats.h"

// Calls an eb_raw_callback.
EB_DETAIL_INLINE void eb_invoke_raw(eb_callback callback, void *event, eb_context *ctx) {
    ((eb_raw_callback)callback)(event, ctx);
}

// An event of up to this many bytes is copied with no call.
enum { EB_TINY_EVENT = 32 };

// Copies an event into the next trip, which it must fit, and gives the copy.
EB_DETAIL_INLINE void *eb_copy_to_trip(eb_bus *bus, const void *event, size_t size) {
    unsigned char *copy = ((eb_delivery *)bus->front.next)->event;
    if (EB_LIKELY(size >= 8 && size <= 16)) {
        eb_copy_ends(copy, event, size, 8);
    } else if (size > EB_TINY_EVENT) {
        memcpy(copy, event, size);
    } else if (size > 16) {
        eb_copy_ends(copy, event, size, 16);
    } else if (size >= 4) {
        eb_copy_ends(copy, event, size, 4);
    } else {
        eb_copy_ends(copy, event, size, 1);
        copy[size / 2] = ((const unsigned char *)event)[size / 2];
    }
    return copy;
}

// How a send by descriptor passes its event. If it is `copied`, the observers get it in the trip.
EB_DETAIL_INLINE eb_sending eb_sending_raw(eb_bus *bus, const void *event, size_t size,
                                           bool copied) {
    return (eb_sending){copied ? eb_copy_to_trip(bus, event, size) : (void *)event, !copied, NULL,
                        eb_invoke_raw};
}

// How the library passes an event that stays where it is: through each observer's own invoker.
EB_DETAIL_INLINE eb_sending eb_sending_in_place(void *event) {
    return (eb_sending){event, true, NULL, NULL};
}

// A send's observers, and what the survey said of them.
typedef struct eb_found {
    eb_step step;
    eb_lane *lane;
    eb_seat seat;
} eb_found;

EB_DETAIL_INLINE eb_found eb_find_at(eb_bus *bus, eb_lane *lane, eb_address address) {
    const eb_seat seat = eb_seat_find(bus, lane, address);
    return (eb_found){eb_detail_survey(bus, lane, seat), lane, seat};
}

EB_DETAIL_INLINE bool eb_can_go(eb_found found) {
    return EB_LIKELY(found.step <= EB_STEP_MERGE);
}

// Delivers to observers that can go.
EB_DETAIL_INLINE eb_status eb_deliver_to(eb_bus *bus, eb_found found, eb_address address,
                                         eb_sending how) {
    return EB_LIKELY(found.step == EB_STEP_GO)
               ? eb_detail_run(bus, found.lane, address, found.seat, how)
               : eb_detail_deliver(bus, address, how.event, found.lane, how.in_place);
}

// Has this many deliveries at hand.
bool eb_deliveries_reserve(eb_bus *bus, size_t total);

// Where an event goes: to its target, and then along a path.
typedef struct eb_route {
    eb_channel *channel;
    eb_address target;
    const eb_address *path;
    size_t length;
    uint64_t ticket;  // If it was queued.
    bool unstoppable; // eb_stop() does nothing.
} eb_route;

// Does all that can fail before a delivery. `*delivery` stays NULL after a refusal, which is
// logged, and if nothing would hear the event. Otherwise run it, before any user code does.
eb_status eb_delivery_prepare(eb_bus *bus, const eb_route *route, eb_delivery **delivery);

// Both steps, with the caller's event.
eb_status eb_deliver_along(eb_bus *bus, const eb_route *route, void *event, bool in_place);

// These call the observers: with the caller's event, with a copy that is built in the type's
// storage, or with a parcel's, which is then released.
eb_status eb_delivery_run(eb_bus *bus, eb_delivery *self, void *event);
eb_status eb_delivery_run_copy(eb_bus *bus, eb_delivery *self, const void *event);
eb_status eb_delivery_run_parcel(eb_bus *bus, eb_delivery *self, eb_parcel *parcel);

// As the last, but only the observer that has this record hears the event.
void eb_delivery_run_for(eb_bus *bus, eb_delivery *self, eb_parcel *parcel, uint32_t record);

// Ends the loans of a delivery. With an `event`, their fields get their old values back.
void eb_loans_end(eb_bus *bus, eb_delivery *delivery, void *event);

#endif
