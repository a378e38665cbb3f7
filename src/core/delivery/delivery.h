// Running a delivery from the library, on the trips that detail/inline.h uses, and ending those
// that were pinned.
#ifndef EB_CORE_DELIVERY_DELIVERY_H
#define EB_CORE_DELIVERY_DELIVERY_H

#include "core/delivery/depth.h"
#include "core/observers/seats.h"

// Calls an eb_raw_callback.
void eb_invoke_raw(eb_callback callback, void *event, eb_context *ctx);

// Runs a delivery that has begun, whose lists are ready.
eb_status eb_run_all(eb_trip *trip, void *event, eb_seat seat);

EB_DETAIL_INLINE bool eb_is_ready(eb_seat seat) {
    return seat.callee != 0 || seat.user == NULL || ((const eb_list *)seat.user)->ready;
}

// Finds the observers at an address, and says whether a delivery needs no preparing for them.
EB_DETAIL_INLINE eb_step eb_survey(eb_bus *bus, const eb_lane *lane, eb_address address,
                                   eb_seat *seat) {
    *seat = eb_seat_find(bus, lane, address);
    if (EB_UNLIKELY(seat->callee == 0)) {
        if (address == EB_ANY || !eb_is_ready(*seat)) {
            return EB_STEP_LIBRARY;
        }
        if (seat->user == NULL && lane->any == NULL) {
            return EB_STEP_UNHEARD;
        }
    }
    return EB_LIKELY(lane->any == NULL) || lane->any->ready ? EB_STEP_GO : EB_STEP_LIBRARY;
}

// The same, and whether there is a trip for it.
EB_DETAIL_INLINE eb_step eb_survey_trip(eb_bus *bus, const eb_lane *lane, eb_address address,
                                        eb_seat *seat) {
    const eb_step step = eb_survey(bus, lane, address, seat);
    return step != EB_STEP_GO || EB_LIKELY(bus->front.next->deeper != NULL) ? step
                                                                            : EB_STEP_LIBRARY;
}

// Delivers to a seat for which eb_survey_trip() said EB_STEP_GO. If the event is `copied`, the
// observers get its `size` bytes in the trip.
EB_DETAIL_INLINE eb_status eb_deliver_to_seat(eb_bus *bus, eb_lane *lane, eb_address address,
                                              eb_seat seat, const void *event, size_t size,
                                              bool copied) {
    eb_trip *trip = eb_detail_begin(bus, lane, address, copied);
    void *held = copied ? ((eb_delivery *)trip)->event : (void *)event;
    if (copied) {
        eb_copy_event(held, event, size);
    }
    if (EB_UNLIKELY(seat.callee == 0 || lane->any != NULL)) {
        return eb_run_all(trip, held, seat);
    }
    const eb_callee *callee = &lane->callees[seat.callee];
    return eb_detail_end(bus, trip,
                         eb_detail_call(bus, trip, callee, seat.user, held, callee->invoke), held);
}

// How many of the fiber's pinned deliveries are calling the observer.
size_t eb_count_calls_on(const eb_fiber *fiber, eb_observer observer);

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
