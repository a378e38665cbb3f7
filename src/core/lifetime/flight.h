// A flight is work that is calling user code, such as a pinned delivery or a despawn.
// The call may never return, so a flight lives on the heap and holds all that a recovery must
// release. Each fiber has a list of its flights.
#ifndef EB_CORE_LIFETIME_FLIGHT_H
#define EB_CORE_LIFETIME_FLIGHT_H

#include "core/lifetime/deaths.h"

#include <eventbus/layer.h>

typedef struct eb_flight {
    struct eb_flight *older; // On the same fiber.
    struct eb_flight *newer;
    struct eb_fiber *fiber;
    uint64_t serial;
    // Releases what it holds and ends it. It calls no user code, but may leave cleanups.
    void (*abandon)(eb_bus *bus, struct eb_flight *flight);
    eb_callback callback; // Set if it counts against the depth cap: what it is calling.
} eb_flight;

// The despawns of one fiber. They need no memory to finish, so the fiber embeds this.
typedef struct eb_cascade {
    eb_flight flight;
    eb_cleanup resumption;
    eb_death_list waiting; // Work: to be announced and removed.
    eb_death_list removed; // Work: held until none waits.
    eb_death_list gone;    // Memory.
    uint32_t unlinked;     // The first of the removed whose parent is still to be held.
    uint32_t current;      // The record that is being removed or freed, or zero.
    bool whole;            // The one being removed was alive when its turn came.
    bool freeing;
    bool running;
} eb_cascade;

typedef struct eb_fiber {
    eb_flight *newest;
    uint32_t depth; // Its flights that count against the cap.
    uint32_t limit; // The bus's cap, or less while a runaway chain unwinds.
    int32_t hooks;  // Calls to user code that are part of no flight.
    bool runaway;
    uint32_t base_depth; // A depth that it had, and where its stack was then.
    uintptr_t base_stack;
    uint64_t id;
    eb_catcher *catcher; // For its next delivery, while another fiber runs.
    eb_cascade cascade;
} eb_fiber;

// Begins a flight on the running fiber. With a `callback`, it counts against the depth cap.
void eb_flight_begin(eb_bus *bus, eb_flight *flight,
                     void (*abandon)(eb_bus *bus, eb_flight *flight), eb_callback callback);

void eb_flight_end(const eb_bus *bus, eb_flight *flight);

#endif
