// A flight is work that is calling user code: a pinned delivery, a dispatch, a despawn or a poll.
// The call may never return, so a flight lives on the heap and holds all that a recovery must
// release. Each fiber has a list of its flights.
#ifndef EB_CORE_LIFETIME_FLIGHT_H
#define EB_CORE_LIFETIME_FLIGHT_H

#include "core/lifetime/cleanup.h"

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
typedef struct eb_despawning {
    eb_flight flight;
    eb_cleanup resumption;
    eb_address entity;
    enum { EB_IDLE, EB_ANNOUNCING, EB_REMOVING, EB_FREEING } stage;
    uint32_t notice;        // The entity's.
    uint32_t first_waiting; // Notices, as a queue.
    uint32_t last_waiting;
    uint32_t listed; // All its notices, as a stack.
} eb_despawning;

typedef struct eb_fiber {
    eb_flight *newest;
    uint32_t depth; // Its flights that count against the cap.
    uint32_t limit; // The bus's cap, or less while a runaway chain unwinds.
    int32_t hooks;  // Calls to user code that are part of no flight.
    bool runaway;
    uint64_t id;
    eb_catcher *catcher; // For its next delivery, while another fiber runs.
    eb_despawning despawning;
} eb_fiber;

// Begins a flight on the running fiber. With a `callback`, it counts against the depth cap.
void eb_flight_begin(eb_bus *bus, eb_flight *flight,
                     void (*abandon)(eb_bus *bus, eb_flight *flight), eb_callback callback);

void eb_flight_end(const eb_bus *bus, eb_flight *flight);

#endif
