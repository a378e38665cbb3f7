// Going on with a walk over the queue after user code has run.
#ifndef EB_FRAME_CURSOR_H
#define EB_FRAME_CURSOR_H

#include "core/bus.h"

// No entry before this position is in the queue.
static inline uint64_t eb_queue_start(const eb_bus *bus) {
    return bus->queue.first != NULL ? eb_position(bus->queue.first, bus->queue.head) : 1;
}

// The entry after one that was at `position`, whatever has happened since. Zero gives the first.
static inline eb_queue_cursor eb_queue_after(const eb_bus *bus, eb_queue_cursor cursor,
                                             uint64_t position) {
    if (position < eb_queue_start(bus)) {
        return eb_queue_first(bus);
    }
    eb_queue_step(bus, &cursor);
    return cursor;
}

#endif
