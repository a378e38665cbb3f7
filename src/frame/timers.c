#include "frame/timers.h"

#include "core/attach.h"
#include "core/enqueue.h"

#include <eventbus/timer.h>

#include <float.h>
#include <math.h>

#define SHORTEST_PERIOD 1e-9
#define LAST_TICK (UINT64_C(1) << 63)

static eb_timer_record *timer_at(const eb_timers *self, uint32_t number) {
    return (eb_timer_record *)self->records.records + number;
}

static eb_channel *channel_of(const eb_timer_record *timer) {
    return timer->tenure->parcel->channel;
}

// A timer that runs once leaves the schedule when it is queued, and lives on until its delivery.
static void release(eb_timers *self, uint32_t number, bool scheduled) {
    if (scheduled) {
        eb_schedule_remove(&self->schedule, number);
    }
    eb_tenure_end(self->bus, timer_at(self, number)->tenure);
    eb_slots_give(&self->records, number);
}

static void cancel(eb_timers *self, uint32_t number) {
    release(self, number, timer_at(self, number)->repeat || timer_at(self, number)->queued == 0);
}

static void drop(eb_bus *bus, uint32_t number) {
    eb_timers *self = eb_timers_of(bus);
    eb_count_dropped(bus, timer_at(self, number)->queued);
    cancel(self, number);
}

static eb_waiting peek(eb_bus *bus, uint64_t handle) {
    const eb_timers *self = eb_timers_of(bus);
    const uint32_t number = self != NULL ? eb_slots_resolve(&self->records, handle) : 0;
    if (number == 0) {
        return (eb_waiting){0};
    }
    const eb_timer_record *timer = timer_at(self, number);
    return (eb_waiting){timer->tenure->parcel, timer->repeat ? timer->tenure : NULL};
}

static eb_parcel *take(eb_bus *bus, uint64_t handle) {
    eb_timers *self = eb_timers_of(bus);
    eb_timer_record *timer = timer_at(self, (uint32_t)handle);
    timer->queued--;
    if (timer->repeat) {
        return NULL;
    }
    eb_parcel *parcel = eb_parcel_send(timer->tenure);
    release(self, (uint32_t)handle, false);
    return parcel;
}

static const eb_source source = {peek, take};

// Drops the timers of one type, or of all.
static void forget(void *state, const char *name) {
    eb_timers *self = state;
    const eb_channel *channel = name != NULL ? eb_channel_named(self->bus, name) : NULL;
    if (name != NULL && (channel == NULL || channel->parcels == 0)) {
        return;
    }
    for (uint32_t number = 1; number < self->records.end; number++) {
        const eb_timer_record *timer = eb_slots_live(&self->records, number);
        if (timer != NULL && (name == NULL || channel_of(timer) == channel)) {
            drop(self->bus, number);
        }
    }
}

// The core removes the timers of entities through their tenures.
static void clear(void *state, bool entities_only) {
    if (!entities_only) {
        forget(state, NULL);
    }
}

static void close_timers(void *state) {
    eb_timers *self = state;
    eb_schedule_free(self->bus, &self->schedule);
    eb_slots_free(&self->bus->memory, &self->records);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

static const eb_layer layer = {.clear = clear, .forget = forget, .close = close_timers};

static void init(eb_bus *bus, void *state) {
    *(eb_timers *)state = (eb_timers){.bus = bus, .records = EB_SLOTS(eb_timer_record)};
}

eb_timers *eb_timers_of(const eb_bus *bus) {
    return eb_attached(bus, &layer);
}

// Steps and delays may have been floats, so a span counts as over within their rounding: one part
// in eight million, and at most a millisecond.
static double slack(double span) {
    const double most = EB_TICKS_PER_SECOND / 1000;
    return 2 + (span * FLT_EPSILON < most ? span * FLT_EPSILON : most);
}

// Each round is measured from the start, so a repeating timer does not drift.
static uint64_t due_tick(const eb_timer_record *timer) {
    const double span = timer->delay * (double)timer->round;
    return timer->start + (span > slack(span) ? (uint64_t)(span - slack(span)) : 0);
}

eb_status eb_check_seconds(eb_bus *bus, const char *event, eb_address address, double seconds) {
    if (!eb_require_bus(bus)) {
        return EB_ERR_ARGUMENT;
    }
    if (!(seconds >= 0 && seconds <= DBL_MAX)) {
        return eb_log(bus, EB_ERR_ARGUMENT, event, address,
                      "a time must be finite and not negative, and this is %g", seconds);
    }
    if (seconds > EB_MAX_SECONDS) {
        return eb_log(bus, EB_ERR_LIMIT, event, address, "%g seconds is past the limit of %g",
                      seconds, EB_MAX_SECONDS);
    }
    return EB_OK;
}

// Sets a timer that has been checked. It is zero if there is no memory.
static eb_timer add(eb_timers *self, eb_parcel *parcel, eb_timer_record timer,
                    const eb_timer_options *options) {
    eb_bus *bus = self->bus;
    const uint32_t number = eb_slots_take(&bus->memory, &self->records);
    if (number == 0) {
        return (eb_timer){0};
    }
    timer.tenure =
        eb_schedule_reserve(bus, &self->schedule, number)
            ? eb_tenure_begin(bus, options->owner, timer.slot.key, (eb_holder){drop, number})
            : NULL;
    if (timer.tenure == NULL) {
        eb_slots_give(&self->records, number);
        return (eb_timer){0};
    }
    eb_tenure_fill(timer.tenure, options->destroy, options->user, parcel);
    timer.slot.generation = timer_at(self, number)->slot.generation;
    timer.start = self->now;
    *timer_at(self, number) = timer;
    eb_schedule_add(&self->schedule, (eb_due){due_tick(&timer), self->created++, number});
    return (eb_timer){eb_slots_handle(&self->records, number)};
}

eb_timer eb_enqueue_after_raw(eb_bus *bus, double seconds, eb_address address, const eb_type *type,
                              const void *event, const eb_timer_options *options) {
    const eb_timer_options given = options != NULL ? *options : (eb_timer_options){0};
    const char *name = eb_type_name(type);
    if (eb_check_seconds(bus, name, address, seconds) != EB_OK) {
        return (eb_timer){0};
    }
    if (given.repeat && seconds < SHORTEST_PERIOD) {
        eb_log(bus, EB_ERR_ARGUMENT, name, address,
               "a repeating timer needs a period of at least a nanosecond");
        return (eb_timer){0};
    }
    eb_parcel *parcel = NULL;
    if (eb_admit(bus, name, address, given.owner) != EB_OK ||
        eb_store_parcel(bus, address, given.owner, type, event, EB_COPY, &parcel) != EB_OK) {
        return (eb_timer){0};
    }
    const eb_timer_record timer = {.slot.key = address,
                                   .delay = seconds * EB_TICKS_PER_SECOND,
                                   .round = 1,
                                   .repeat = given.repeat};
    eb_timers *self = eb_layer_state(bus, &layer, sizeof *self, init);
    const eb_timer handle = self != NULL ? add(self, parcel, timer, &given) : (eb_timer){0};
    if (handle.id == 0) {
        eb_parcel_undo(bus, parcel);
        eb_parcel_refuse(bus, name, address, EB_ERR_MEMORY);
    }
    return handle;
}

bool eb_is_pending(const eb_bus *bus, eb_timer timer) {
    const eb_timers *self = eb_timers_of(bus);
    return self != NULL && eb_slots_resolve(&self->records, timer.id) != 0;
}

bool eb_cancel(eb_bus *bus, eb_timer timer) {
    if (!eb_is_pending(bus, timer)) {
        return false;
    }
    cancel(eb_timers_of(bus), (uint32_t)timer.id);
    eb_run_cleanups(bus);
    return true;
}

// Moves a repeating timer that has just fired to its next round, or past a stall.
static void repeat(eb_timers *self, eb_timer_record *timer) {
    timer->fired = timer->step == self->steps ? timer->fired + 1 : 1;
    timer->step = self->steps;
    timer->round++;
    uint64_t tick = due_tick(timer);
    if (timer->fired == EB_MAX_CATCH_UP && tick <= self->now) {
        const double span = (double)(self->now - timer->start);
        timer->round = (uint64_t)((span + slack(span) + 1) / timer->delay) + 1;
        tick = due_tick(timer) > self->now ? due_tick(timer) : self->now + 1;
    }
    eb_schedule_postpone(&self->schedule, tick);
}

static eb_status queue_due(eb_timers *self) {
    while (self->schedule.heap.count != 0 && self->schedule.heap.items[0].tick <= self->now) {
        const uint32_t number = self->schedule.heap.items[0].timer;
        eb_timer_record *timer = timer_at(self, number);
        if (!eb_queue_make_room_to_refer(self->bus)) {
            return eb_log_no_memory(self->bus, channel_of(timer)->name, timer->slot.key,
                                    "a timer's event, which stays due");
        }
        timer->queued++;
        if (timer->repeat) {
            repeat(self, timer);
        } else {
            eb_schedule_remove(&self->schedule, number);
        }
        eb_queue_refer(self->bus, channel_of(timer), timer->slot.key,
                       (eb_reference){&source, eb_slots_handle(&self->records, number)});
    }
    return EB_OK;
}

eb_status eb_advance_timers(eb_bus *bus, double seconds) {
    const eb_status status = eb_check_seconds(bus, NULL, EB_WORLD, seconds);
    eb_timers *self = eb_timers_of(bus);
    if (status != EB_OK || self == NULL) {
        return status;
    }
    if (self->schedule.heap.count == 0) {
        self->now = 0;
        self->rest = 0;
        return EB_OK;
    }
    const double ticks = seconds * EB_TICKS_PER_SECOND + self->rest;
    if ((uint64_t)ticks > LAST_TICK - self->now) {
        return eb_log(bus, EB_ERR_LIMIT, NULL, EB_WORLD,
                      "the clock cannot run for more than 68 years with timers pending");
    }
    self->now += (uint64_t)ticks;
    self->rest = ticks - (double)(uint64_t)ticks;
    self->steps++;
    return queue_due(self);
}

double eb_next_timer(const eb_bus *bus) {
    const eb_timers *self = eb_timers_of(bus);
    if (self == NULL || self->schedule.heap.count == 0) {
        return INFINITY;
    }
    // Without the slack, so that a step of this length is sure to reach it.
    const eb_timer_record *timer = timer_at(self, self->schedule.heap.items[0].timer);
    const double left = timer->delay * (double)timer->round - (double)(self->now - timer->start);
    return self->schedule.heap.items[0].tick > self->now && left > 0 ? left / EB_TICKS_PER_SECOND
                                                                     : 0;
}
