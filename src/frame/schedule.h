// Timers by due time, and then by age: a heap from which any entry can be removed.
#ifndef EB_FRAME_SCHEDULE_H
#define EB_FRAME_SCHEDULE_H

#include "core/bus.h"

typedef struct eb_due {
    uint64_t tick;
    uint64_t age;
    uint32_t timer;
} eb_due;

typedef struct eb_schedule {
    EB_ARRAY(eb_due) heap;     // The first is the soonest.
    EB_ARRAY(uint32_t) places; // By timer, where it is in the heap.
} eb_schedule;

// Makes room to add timer number `timer`.
bool eb_schedule_reserve(eb_bus *bus, eb_schedule *self, uint32_t timer);
void eb_schedule_add(eb_schedule *self, eb_due due);
void eb_schedule_remove(eb_schedule *self, uint32_t timer);

// Gives the soonest timer a later tick.
void eb_schedule_postpone(eb_schedule *self, uint64_t tick);

void eb_schedule_free(eb_bus *bus, eb_schedule *self);

#endif
