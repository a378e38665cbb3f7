// A flight is work that is calling user code: a delivery, a dispatch, a despawn or a poll. The call
// may never return, so a flight lives on the heap and holds all that a recovery must release.
#ifndef EB_CORE_FLIGHT_H
#define EB_CORE_FLIGHT_H

#include "core/cleanup.h"

typedef struct eb_flight {
    struct eb_flight *older; // On the same fiber.
    struct eb_flight *newer;
    struct eb_fiber *fiber;
    uint64_t serial;
    // Releases what it holds and ends it. It calls no user code, but may doom some.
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
    uint32_t depth;
    uint32_t limit; // The bus's cap, or less while a runaway chain unwinds.
    int32_t hooks;  // Calls to user code that are part of no flight.
    bool runaway;
    uint64_t id;
    eb_catcher *catcher; // For its next delivery, while another fiber runs.
    eb_despawning despawning;
} eb_fiber;

void eb_fibers_init(eb_bus *bus);
void eb_fibers_free(eb_bus *bus);

// Whether any user code is running or suspended.
bool eb_fibers_busy(eb_bus *bus);

// Makes a fiber the running one for the length of a call.
void eb_fiber_borrow(eb_bus *bus, eb_fiber *fiber, void (*call)(eb_bus *bus, eb_fiber *fiber));

// Logs that the running fiber is at its limit, and returns EB_ERR_DEPTH.
EB_COLD eb_status eb_refuse_depth(eb_bus *bus, const eb_type *type, eb_address address);

void eb_despawns_init(eb_bus *bus);

#endif
