// The chain of trips, and the cap on how deep deliveries nest.
//
// The inline code counts nothing. The chain is only ever as long as the cap allows, and a send
// that reaches its end comes here.
#ifndef EB_CORE_DELIVERY_DEPTH_H
#define EB_CORE_DELIVERY_DEPTH_H

#include "core/observers/pin.h"

// Has this many trips at hand, in flight or not. `abandon` is for their flights.
bool eb_trips_reserve(eb_bus *bus, size_t total, void (*abandon)(eb_bus *bus, eb_flight *flight));

// Frees the trips that are not in use. The second leaves none.
void eb_trips_trim(eb_bus *bus, size_t kept);
void eb_trips_free(eb_bus *bus);

// How many are running and not pinned.
uint32_t eb_trips_running(const eb_bus *bus);

// Pins what is running, and shortens the chain to what the running fiber may use. Call it after
// anything that makes that less.
void eb_trips_fit(eb_bus *bus);

// Begins a flight that is no delivery, and counts against the cap all the same.
void eb_flight_begin_nested(eb_bus *bus, eb_flight *flight,
                            void (*abandon)(eb_bus *bus, eb_flight *flight));

eb_status eb_trips_extend(eb_bus *bus, const eb_type *type, eb_address address);

// Checks that one more delivery may begin. A refusal is logged. `type` may be NULL.
EB_DETAIL_INLINE eb_status eb_check_depth(eb_bus *bus, const eb_type *type, eb_address address) {
    return eb_detail_has_trip(bus) ? EB_OK : eb_trips_extend(bus, type, address);
}

// Puts the trip of a pinned delivery back in the chain if the caps allow, so that the next send
// need not come here for one. Otherwise it is spare.
void eb_trip_return(eb_bus *bus, eb_trip *trip);

// Makes a trip spare.
static inline void eb_trip_give(eb_bus *bus, eb_trip *trip) {
    trip->deeper = bus->spare_trips;
    bus->spare_trips = trip;
}

#endif
