// All that a bus holds. Each part is described in its own header.
#ifndef EB_CORE_BUS_H
#define EB_CORE_BUS_H

#include "core/channel.h"
#include "core/frames.h"
#include "core/layers.h"
#include "core/log.h"
#include "core/queue.h"
#include "core/record.h"

#include <eventbus/bus.h>

struct eb_bus {
    eb_front front;
    eb_slots records;
    EB_ARRAY(eb_channel *) channels;
    eb_index addresses; // One head for each address that has any.
    eb_fiber *fiber;    // The one that runs now.
    eb_delivery *spare_deliveries;
    size_t deliveries;
    uint64_t serial; // Taken only when the bus is settled, so it changes if a frame is adopted.
    eb_doomed doomed;
    uint32_t restricted;    // Reasons to check a new registration: see eb_admit().
    bool despawns_followed; // A layer has a despawn hook or a trace hook.
    bool closing;
    bool destroyed;
    eb_frames frames;
    eb_queue queue;
    eb_slots options;
    eb_index ids;           // The options that have an id.
    eb_map bonds[EB_ROLES]; // By address, the oldest tenure that is bound to it.
    eb_map notices;         // By address, the despawns that are under way.
    eb_map fibers;          // By id, the fibers that are running or busy, other than fiber 0.
    eb_layers layers;
    eb_bus_desc desc;
    size_t subscriptions; // They keep this struct allocated after the bus is destroyed.
    eb_memory memory;
    eb_fiber main_fiber;
    eb_log_state log;
};

// Frees a destroyed bus's struct once no subscription points to it.
void eb_bus_release(eb_bus *bus);

// Turns the inline deliveries that are running into ordinary ones. Everything that changes
// observers or types, or begins a flight, calls this first.
EB_DETAIL_INLINE void eb_settle(eb_bus *bus) {
    if (EB_UNLIKELY(eb_is_running(&bus->front.frame) || bus->frames.nested != 0)) {
        eb_frames_adopt(bus);
    }
}

// Where the catcher for the next delivery waits.
EB_DETAIL_INLINE eb_catcher **eb_next_catcher(eb_bus *bus) {
    return eb_is_running(&bus->front.frame) ? &bus->frames.catchers[bus->frames.nested]
                                            : &bus->front.catcher;
}

// Inline deliveries are allowed while no ordinary one is in flight and nothing traces.
EB_DETAIL_INLINE void eb_gate_refresh(eb_bus *bus) {
    bus->front.frame.gate = bus->deliveries != 0 || bus->front.traced ? EB_GATE_CLOSED : 0;
}

// Begins a flight on the running fiber. The bus must be settled.
EB_DETAIL_INLINE void eb_flight_begin(eb_bus *bus, eb_flight *flight,
                                      void (*abandon)(eb_bus *bus, eb_flight *flight)) {
    eb_fiber *fiber = bus->fiber;
    *flight = (eb_flight){fiber->newest, NULL, fiber, ++bus->serial, abandon, NULL};
    if (fiber->newest != NULL) {
        fiber->newest->newer = flight;
    }
    fiber->newest = flight;
}

EB_DETAIL_INLINE void eb_flight_end(eb_flight *flight) {
    if (flight->older != NULL) {
        flight->older->newer = flight->newer;
    }
    *(flight->newer != NULL ? &flight->newer->older : &flight->fiber->newest) = flight->older;
}

// Ends a flight that was counted in its fiber's depth. One that ends out of order shows that the
// chain was suspended fibers and not a runaway.
EB_DETAIL_INLINE void eb_flight_end_nested(const eb_bus *bus, eb_flight *flight) {
    eb_fiber *fiber = flight->fiber;
    fiber->depth--;
    if (EB_UNLIKELY(fiber->runaway) && (fiber->depth < fiber->limit || flight->newer != NULL)) {
        fiber->runaway = false;
        fiber->limit = bus->desc.max_depth;
    }
    eb_flight_end(flight);
}

EB_DETAIL_INLINE bool eb_too_deep(const eb_bus *bus) {
    return bus->fiber->depth >= bus->fiber->limit;
}

// Put around a call to a user's hook outside any flight, so that the hook cannot destroy the bus.
EB_DETAIL_INLINE void eb_hook_begin(eb_bus *bus) {
    bus->fiber->hooks++;
}

EB_DETAIL_INLINE void eb_hook_end(eb_bus *bus) {
    bus->fiber->hooks--;
}

// Runs the cleanups that were doomed since `bus->doomed.count` was `mark`.
EB_DETAIL_INLINE void eb_reap(eb_bus *bus, size_t mark) {
    if (EB_UNLIKELY(bus->doomed.count > mark)) {
        eb_reap_doomed(bus, mark);
    }
}

// Whether the host, if it has a say, holds the address to be alive.
EB_DETAIL_INLINE bool eb_is_alive(eb_bus *bus, eb_address address) {
    if (bus->desc.is_alive == NULL || address == EB_WORLD) {
        return true;
    }
    eb_hook_begin(bus);
    const bool alive = bus->desc.is_alive(bus->desc.user, address);
    eb_hook_end(bus);
    return alive;
}

EB_DETAIL_INLINE eb_channel *eb_channel_at(const eb_bus *bus, uint32_t number) {
    return bus->channels.items[number];
}

EB_DETAIL_INLINE eb_record *eb_record_at(const eb_bus *bus, uint32_t number) {
    return (eb_record *)bus->records.records + number;
}

#endif
