// A bus's timers, and the clocks that only the host moves. timers.c turns the records into queued
// events, and steering.c has the calls that set and change them.
#ifndef EB_FRAME_TIMERS_H
#define EB_FRAME_TIMERS_H

#include "core/bus.h"
#include "frame/schedule.h"

#include <eventbus/timer.h>

#include <float.h>

// A clock counts in whole ticks and carries the rest, so it is as exact after a month as at first.
#define EB_TICKS_PER_SECOND 0x1p32
#define EB_SHORTEST_PERIOD 1e-9

// Set in the id of a transient timer, so that it cannot meet a saved one's.
#define EB_TRANSIENT_ID (UINT64_C(1) << 63)

// A small event that is only bytes needs no parcel: its timer and its queue entries carry it.
typedef struct eb_small_event {
    _Alignas(EB_QUEUED_ALIGNMENT) unsigned char bytes[32];
} eb_small_event;

static inline bool eb_is_small(const eb_channel *channel) {
    return eb_is_only_bytes(channel->lane.keys[EB_TO_OPEN]) &&
           channel->type->size <= sizeof(eb_small_event) &&
           channel->type->alignment <= EB_QUEUED_ALIGNMENT;
}

typedef struct eb_timer_record {
    eb_due due;     // The key is its id. No id is used twice, even across a load.
    uint32_t older; // All timers form a ring by age, through record 0.
    uint32_t newer;
    uint32_t queued; // Its events in the queue.
    uint32_t epoch;  // Changes when those are taken back.
    uint32_t step;   // The last step that it fired in, and how often it did.
    uint8_t fired;
    uint8_t clock;
    bool paused;
    bool small;        // The event is in this record, and not in the tenure's parcel.
    eb_tenure *tenure; // If it has a parcel, or is bound to an entity.
    eb_channel *channel;
    eb_address address;
    uint64_t start; // The tick at which it was set. While it is paused, the ticks that it has run.
    double first;   // It is next due `first + period * round` ticks after its start.
    double period;
    uint64_t round;
    uint64_t count;   // It ends at this round, unless this is zero.
    uint64_t skipped; // Since its last delivery.
    eb_small_event event;
} eb_timer_record;

// A timer's entry in the queue. A small event follows it.
typedef struct eb_queued_firing {
    _Alignas(EB_QUEUED_ALIGNMENT) eb_reference reference; // The handle is the timer's id.
    uint32_t number;
    uint32_t epoch;
    uint64_t tick; // When it was due. Once it has left the queue, how late it was.
    // These are set as it leaves the queue, for the observers' sake.
    uint64_t skipped;
    uint32_t step;
    uint32_t clock;
} eb_queued_firing;

typedef struct eb_clock {
    uint64_t now;
    double rest; // Of a tick.
    double scale;
    double pace;           // The scale that its last step had.
    eb_schedule *schedule; // NULL until it has a timer.
} eb_clock;

typedef struct eb_timers {
    eb_bus *bus;
    eb_map records;
    uint64_t created;
    uint64_t forgotten; // Counts the types that were forgotten while they had stored events.
    uint64_t loads;
    uint32_t steps;
    eb_clock clocks[EB_CLOCKS];
} eb_timers;

extern const eb_layer eb_timer_layer;
extern const eb_source eb_timer_source;

// NULL if there is no memory.
eb_timers *eb_timers_attach(eb_bus *bus);

// NULL until that has been called.
static inline eb_timers *eb_timers_of(const eb_bus *bus) {
    for (size_t i = 0; bus != NULL && i < bus->layers.count; i++) {
        if (bus->layers.items[i].layer == &eb_timer_layer) {
            return bus->layers.items[i].state;
        }
    }
    return NULL;
}

// The same for a bus that is known to have them.
static inline eb_timers *eb_timers_in_use(const eb_bus *bus) {
    const eb_attachment *each = bus->layers.items;
    while (each->layer != &eb_timer_layer) {
        each++;
    }
    return each->state;
}

EB_COLD eb_status eb_refuse_seconds(eb_bus *bus, const char *event, eb_address address,
                                    double seconds);

// Checks the bus, and a delay or a step. A refusal is logged.
static inline eb_status eb_check_seconds(eb_bus *bus, const char *event, eb_address address,
                                         double seconds) {
    const eb_status usable = eb_check_bus(bus);
    return usable != EB_OK || (seconds >= 0 && seconds <= EB_MAX_SECONDS)
               ? usable
               : eb_refuse_seconds(bus, event, address, seconds);
}

static inline eb_timer_record *eb_timer_at(const eb_timers *self, uint32_t number) {
    return (eb_timer_record *)self->records.slots.records + number;
}

// As eb_map_chain(), with a stride that the compiler knows.
static inline eb_chain eb_timer_chain(const eb_timers *self) {
    return (eb_chain){self->records.slots.records, sizeof(eb_timer_record),
                      offsetof(eb_slot, next)};
}

// The number of a timer, or zero if it is not pending. `self` may be NULL.
EB_DETAIL_INLINE uint32_t eb_timer_find(const eb_timers *self, uint64_t id) {
    return self != NULL ? eb_index_find(&self->records.index, eb_timer_chain(self), id) : 0;
}

// Walk the timers by age: all for EB_ANY, or else at least those at `address`. Zero is the end.
uint32_t eb_timers_first(const eb_timers *self, eb_address address);
uint32_t eb_timers_next(const eb_timers *self, eb_address address, uint32_t number);

static inline const void *eb_timer_event(const eb_timer_record *timer) {
    return timer->small ? timer->event.bytes : eb_parcel_event(timer->tenure->parcel);
}

// Whether it has queued all its events. It lives on until they are delivered.
static inline bool eb_timer_is_spent(const eb_timer_record *timer) {
    return timer->round == timer->count && timer->count != 0;
}

static inline uint64_t eb_timer_elapsed(const eb_timers *self, const eb_timer_record *timer) {
    return timer->paused ? timer->start : self->clocks[timer->clock].now - timer->start;
}

// Steps and delays may have been floats, so a span counts as over within their rounding: one part
// in eight million, and at most a millisecond.
EB_DETAIL_INLINE double eb_slack(double span) {
    const double most = EB_TICKS_PER_SECOND / 1000;
    return 2 + (span * FLT_EPSILON < most ? span * FLT_EPSILON : most);
}

// Each round is measured from the start, so a repeating timer does not drift.
EB_DETAIL_INLINE double eb_timer_span(const eb_timer_record *timer) {
    return timer->first + timer->period * (double)timer->round;
}

EB_DETAIL_INLINE uint64_t eb_tick_after(uint64_t start, double span) {
    if (EB_LIKELY(span < 0x1p63)) {
        return start + (uint64_t)(int64_t)span;
    }
    return start + (span < 0x1p64 ? (uint64_t)span : UINT64_MAX);
}

EB_DETAIL_INLINE uint64_t eb_timer_tick(const eb_timer_record *timer) {
    const double span = eb_timer_span(timer);
    const double least = span < 0 ? span : 0;
    return eb_tick_after(timer->start, span > eb_slack(span) ? span - eb_slack(span) : least);
}

// The seconds until its next round, or zero if that is due.
double eb_timer_left(const eb_timers *self, const eb_timer_record *timer);

static inline eb_schedule *eb_schedule_of(const eb_timers *self, const eb_timer_record *timer) {
    return self->clocks[timer->clock].schedule;
}

static inline bool eb_timer_is_scheduled(const eb_timer_record *timer) {
    return !timer->paused && !eb_timer_is_spent(timer);
}

// Makes room for more timers on one clock.
bool eb_timers_reserve(eb_timers *self, unsigned clock, size_t more);

// Whether that has been done for one more.
static inline bool eb_timers_have_room(const eb_timers *self, unsigned clock) {
    const eb_schedule *schedule = self->clocks[clock].schedule;
    return schedule != NULL && schedule->members < schedule->heap.capacity &&
           eb_map_has_room(&self->records);
}

static inline void eb_timer_link(eb_timers *self, uint32_t number) {
    eb_timer_record *ends = eb_timer_at(self, 0);
    eb_timer_at(self, number)->older = ends->older;
    eb_timer_at(self, number)->newer = 0;
    eb_timer_at(self, ends->older)->newer = number;
    ends->older = number;
}

static inline void eb_timer_unlink(eb_timers *self, const eb_timer_record *timer) {
    eb_timer_at(self, timer->older)->newer = timer->newer;
    eb_timer_at(self, timer->newer)->older = timer->older;
}

// Adds the newest timer, for which there must be room. Fill in all from `small` on, and start it.
EB_DETAIL_INLINE uint32_t eb_timer_add(eb_timers *self, uint64_t id, unsigned clock) {
    const uint32_t number = eb_slots_take(&self->bus->memory, &self->records.slots);
    eb_timer_record *timer = eb_timer_at(self, number);
    timer->due.slot.key = id;
    timer->queued = 0;
    timer->epoch = 0;
    timer->step = 0;
    timer->fired = 0;
    timer->clock = (uint8_t)clock;
    timer->paused = false;
    eb_index_insert(&self->records.index, eb_timer_chain(self), number);
    eb_timer_link(self, number);
    eb_schedule_join(self->clocks[clock].schedule, self->clocks[clock].now);
    return number;
}

// Makes a timer the newest.
void eb_timer_renew(eb_timers *self, uint32_t number);

// Puts a timer in its schedule, unless it is paused or spent.
EB_DETAIL_INLINE void eb_timer_start(eb_timers *self, uint32_t number) {
    eb_timer_record *timer = eb_timer_at(self, number);
    if (eb_timer_is_scheduled(timer)) {
        eb_schedule_add(eb_schedule_of(self, timer), number, &timer->due, eb_timer_tick(timer));
    }
}

// Takes it out again, and takes back its queued events. Their rounds are then still to come.
void eb_timer_stop(eb_timers *self, uint32_t number);

// This may leave cleanups.
EB_DETAIL_INLINE void eb_timer_remove(eb_timers *self, uint32_t number) {
    eb_timer_record *timer = eb_timer_at(self, number);
    if (eb_timer_is_scheduled(timer)) {
        eb_schedule_remove(eb_schedule_of(self, timer), &timer->due);
    }
    eb_schedule_of(self, timer)->members--;
    if (timer->small) {
        eb_channel_let_go(timer->channel);
    }
    if (timer->tenure != NULL) {
        eb_tenure_end(self->bus, timer->tenure);
    }
    timer->queued = 0;
    eb_timer_unlink(self, timer);
    eb_index_remove(&self->records.index, eb_timer_chain(self), number);
    // Ids tell timers apart, so a record's generations need never run out.
    timer->due.slot.generation = 1;
    eb_slots_give(&self->records.slots, number);
}

// The same as an eb_holder does it: its queued events count as dropped.
void eb_timer_drop(eb_bus *bus, uint32_t number);

// Queues a timer's event that was due at `tick`. False if there is no memory.
bool eb_timer_queue(eb_timers *self, uint32_t number, uint64_t tick);

#endif
