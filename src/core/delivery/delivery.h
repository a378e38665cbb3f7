// The library's way into the delivery loop of detail/inline.h, and the end of pinned deliveries.
#ifndef EB_CORE_DELIVERY_DELIVERY_H
#define EB_CORE_DELIVERY_DELIVERY_H

#include "core/delivery/depth.h"

// Calls an eb_raw_callback.
void eb_invoke_raw(eb_callback callback, void *event, eb_context *ctx);

// The library's eb_caller and eb_runner.
EB_DETAIL_INLINE void eb_call_raw(eb_callback callback, void *event, eb_context *ctx) {
    ((eb_raw_callback)callback)(event, ctx);
}

#define EB_RAW_CALLER ((eb_caller){EB_TAG_RAW, eb_call_raw})

eb_status eb_run_all(eb_bus *bus, eb_trip *trip, eb_seat seat, void *event);

// Delivers to a seat for which eb_detail_seat() said EB_STEP_GO. With a `size`, the observers get a
// copy of that many bytes.
EB_DETAIL_INLINE eb_status eb_deliver_to_seat(eb_bus *bus, eb_lane *lane, eb_address address,
                                              eb_seat seat, const void *event, size_t size) {
    eb_trip *trip = eb_detail_begin(bus, lane, address, size != 0);
    if (size != 0) {
        eb_copy_event(trip->event, event, size);
    }
    return eb_detail_run(bus, trip, lane, seat, size != 0 ? trip->event : (void *)event,
                         EB_RAW_CALLER, eb_run_all);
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
