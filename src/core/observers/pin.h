// Pinning: how a change to the observers leaves the deliveries that are running undisturbed.
//
// A running delivery is only a trip, and reads the live lists. Pinning gives it snapshots of what
// it has still to visit, makes it a flight, and takes it out of the bus's chain of trips, so that
// later deliveries never meet it. It needs no memory, and happens to a delivery at most once.
#ifndef EB_CORE_OBSERVERS_PIN_H
#define EB_CORE_OBSERVERS_PIN_H

#include "core/observers/list.h"
#include "core/types/storage.h"

// The `running` of a trip that has called nobody yet.
extern const eb_member eb_not_started;

// An address that the event goes on to.
typedef struct eb_hop {
    eb_address address;
    eb_seat seat;
    eb_snapshot observers; // Once the delivery is pinned.
} eb_hop;

enum { EB_FEW_HOPS = 8 };

// The whole of a delivery. It holds no pointer to the event, which may be in a stack frame that is
// gone when it is recovered. Inline code sets only the trip, so between deliveries the members from
// `lease` to `hop_room` are zero.
typedef struct eb_delivery {
    eb_trip trip;
    eb_flight flight;
    const eb_type *type; // While it is pinned.
    eb_address target;   // While it is pinned, or has hops.
    uint32_t hold;       // While it is pinned, on its target, or zero.
    uint32_t frees;      // The bus's count of freed entities when the target was last known alive.
    eb_seat seat;        // The target's.
    eb_snapshot own;
    eb_snapshot any;

    eb_lease lease;
    eb_parcel *parcel;     // Released when the delivery ends.
    eb_tenure *tenure;     // Of the observer that is running.
    struct eb_loan *loans; // See eb_lend_string().
    eb_observer calling;   // The observer that is running, if the delivery is pinned.
    uint64_t ticket;
    enum { EB_GOING, EB_LAST_HOP, EB_STOP_NOW } stop;
    bool unstoppable;
    bool pin_first; // It is traced, or has an observer that runs once.
    bool begun;     // Its beginning has been traced.
    size_t next_hop;
    size_t hop_count;
    size_t hop_room; // Past EB_FEW_HOPS, `hops` is a block.
    eb_hop *hops;
    eb_hop few_hops[EB_FEW_HOPS];
    _Alignas(EB_SMALL_ALIGNMENT) unsigned char event[EB_SMALL_EVENT]; // For eb_emit_raw().
} eb_delivery;

EB_DETAIL_INLINE bool eb_is_pinned(const eb_delivery *self) {
    return self->trip.deeper == &self->trip;
}

EB_DETAIL_INLINE eb_channel *eb_channel_of(const eb_delivery *self) {
    return (eb_channel *)self->trip.lane;
}

void eb_pin_running(eb_bus *bus);

// For a function that must count or tell apart the deliveries in flight.
EB_DETAIL_INLINE void eb_pin_deliveries(eb_bus *bus) {
    if (EB_UNLIKELY(bus->first != bus->front.next)) {
        eb_pin_running(bus);
    }
}

// Every function that changes a channel's seats, lists or callees must pin first. This does so
// only if a delivery of that type is running, since the others read none of those.
EB_DETAIL_INLINE void eb_pin_for(eb_bus *bus, const eb_channel *channel) {
    for (const eb_trip *trip = bus->first; EB_UNLIKELY(trip != bus->front.next);
         trip = trip->deeper) {
        if (trip->lane == &channel->lane) {
            eb_pin_running(bus);
            return;
        }
    }
}

// Takes the record of a pinned delivery's next observer, or gives zero at its end.
uint32_t eb_next_observer(eb_bus *bus, eb_delivery *self);

// Releases what pinning took, but for the hold, and ends the flight.
void eb_unpin(eb_bus *bus, eb_delivery *self);

#endif
