// A bus's timers, and the clock that only the host moves.
#ifndef EB_FRAME_TIMERS_H
#define EB_FRAME_TIMERS_H

#include "frame/schedule.h"

// The clock counts in whole ticks and carries the rest, so it is as exact after a month as at
// first.
#define EB_TICKS_PER_SECOND 0x1p32

typedef struct eb_timer_record {
    eb_slot slot;      // The key is the event's address.
    eb_tenure *tenure; // It holds the event.
    uint64_t start;
    double delay;    // In ticks.
    uint64_t round;  // It is next due this many delays after its start.
    uint64_t queued; // Its events in the queue.
    uint64_t step;   // The last step that it fired in, and how often it did.
    uint32_t fired;
    bool repeat;
} eb_timer_record;

typedef struct eb_timers {
    eb_bus *bus;
    eb_slots records;
    eb_schedule schedule;
    uint64_t now;
    double rest; // Of a tick.
    uint64_t steps;
    uint64_t created;
} eb_timers;

// NULL until the bus's first timer.
eb_timers *eb_timers_of(const eb_bus *bus);

// Checks a delay or a step. A refusal is logged.
eb_status eb_check_seconds(eb_bus *bus, const char *event, eb_address address, double seconds);

#endif
