// The calls that set a timer, change it, or ask about it.
#include "core/dispatch.h"
#include "core/enqueue.h"
#include "frame/timers.h"

#include <math.h>

static const eb_queued_firing *as_firing(const eb_reference *reference) {
    return reference != NULL && reference->source == &eb_timer_source
               ? (const eb_queued_firing *)reference
               : NULL;
}

// The ticks from now until a delay ends on a clock. In a timer's delivery it counts from when that
// timer was due, unless the clocks have moved since the delivery began. The head start is bounded,
// or a loop of very short delays would save up time for whatever delay came after it.
EB_DETAIL_INLINE double ticks_until(const eb_timers *self, unsigned clock, double seconds) {
    const double delay = seconds * EB_TICKS_PER_SECOND;
    const eb_queued_firing *firing = as_firing(eb_reference_being_delivered(self->bus));
    if (firing == NULL || firing->step != self->steps) {
        return delay;
    }
    double late = (double)firing->tick;
    if (firing->clock != clock) {
        const double pace = self->clocks[firing->clock].pace;
        late = pace != 0 ? late * self->clocks[clock].pace / pace : 0;
    }
    late =
        late < EB_MAX_SECONDS * EB_TICKS_PER_SECOND ? late : EB_MAX_SECONDS * EB_TICKS_PER_SECOND;
    return delay - (late < delay * EB_MAX_CATCH_UP ? late : delay * EB_MAX_CATCH_UP);
}

EB_COLD static eb_status refuse_clock(eb_bus *bus, const char *event, eb_address address,
                                      unsigned clock) {
    return eb_log(bus, EB_ERR_ARGUMENT, event, address,
                  "there is no clock %u: they go from 0 to %d", clock, EB_CLOCKS - 1);
}

static bool repeats(const eb_timer_options *options) {
    return options->count != 0 ? options->count > 1 : options->repeat;
}

static eb_status check_options(eb_bus *bus, double seconds, eb_address address, const eb_type *type,
                               const eb_timer_options *options) {
    const char *name = eb_type_name(type);
    if (options->clock >= EB_CLOCKS) {
        return refuse_clock(bus, name, address, options->clock);
    }
    const char *fault = NULL;
    if (repeats(options) && seconds < EB_SHORTEST_PERIOD) {
        fault = "a repeating timer needs a period of at least a nanosecond";
    } else if (repeats(options) && type != NULL && !eb_can_transfer(type, EB_REPEAT)) {
        fault = "a repeating timer needs a type that can be copied";
    } else if (options->first != 0 && !options->repeat && options->count == 0) {
        fault = "only a repeating timer has a time of its own for the first firing";
    }
    return fault != NULL ? eb_log(bus, EB_ERR_ARGUMENT, name, address, "%s", fault)
                         : eb_check_seconds(bus, name, address, options->first);
}

static const eb_timer_options no_timer_options;

EB_DETAIL_INLINE eb_timer set(eb_bus *bus, double seconds, eb_address address, const eb_type *type,
                              const void *event, const eb_timer_options *options,
                              eb_transfer transfer) {
    const char *name = eb_type_name(type);
    const eb_timer_options given = options != NULL ? *options : no_timer_options;
    eb_channel *channel = NULL;
    if (eb_check_seconds(bus, name, address, seconds) != EB_OK ||
        (options != NULL && check_options(bus, seconds, address, type, &given) != EB_OK) ||
        eb_admit_stored(bus, address, given.owner, type, event, &channel) != EB_OK) {
        return (eb_timer){0};
    }
    // A destroy hook waits for the last delivery, and only a parcel tells when that has ended.
    eb_small_event small = {{0}};
    eb_parcel *parcel = NULL;
    if (given.destroy == NULL && eb_is_small(channel)) {
        eb_copy_event(small.bytes, event,
                      channel->type->size); // It may be another timer's, which can move.
    } else if (eb_store_parcel(bus, address, given.owner, type, event, transfer, &parcel) !=
               EB_OK) {
        return (eb_timer){0};
    }

    eb_timers *self = eb_timers_of(bus);
    self = self != NULL ? self : eb_timers_attach(bus);
    const bool tenured = parcel != NULL || address != EB_WORLD || given.owner != EB_WORLD;
    const bool room = self != NULL && (eb_timers_have_room(self, given.clock) ||
                                       eb_timers_reserve(self, given.clock, 1));
    eb_tenure *tenure =
        room && tenured ? eb_tenure_begin(bus, given.owner, address, (eb_holder){0}) : NULL;
    if (!room || (tenured && tenure == NULL)) {
        eb_parcel_undo(bus, parcel);
        eb_parcel_refuse(bus, name, address, EB_ERR_MEMORY);
        return (eb_timer){0};
    }

    const uint64_t id = ++self->created | (given.transient ? EB_TRANSIENT_ID : 0);
    const uint32_t number = eb_timer_add(self, id, given.clock);
    eb_timer_record *timer = eb_timer_at(self, number);
    timer->small = parcel == NULL;
    timer->tenure = tenure;
    timer->channel = parcel != NULL ? parcel->channel : eb_channel_hold(channel);
    timer->address = address;
    timer->start = self->clocks[given.clock].now;
    timer->first = ticks_until(self, given.clock, given.first != 0 ? given.first : seconds);
    timer->period = repeats(&given) ? seconds * EB_TICKS_PER_SECOND : 0;
    timer->round = 0;
    timer->count = repeats(&given) ? given.count : 1;
    timer->skipped = 0;
    if (timer->small) {
        eb_copy_event(timer->event.bytes, small.bytes, channel->type->size);
    }
    if (tenure != NULL) {
        eb_tenure_hand_to(tenure, (eb_holder){eb_timer_drop, number});
        eb_tenure_fill(tenure, given.destroy, given.user, parcel);
    }
    eb_timer_start(self, number);
    return (eb_timer){id};
}

EB_APART static eb_timer set_any(eb_bus *bus, double seconds, eb_address address,
                                 const eb_type *type, const void *event,
                                 const eb_timer_options *options, eb_transfer transfer) {
    return set(bus, seconds, address, type, event, options, transfer);
}

// A timer without options has a copy of its own, from which the compiler drops their tests.
eb_timer eb_enqueue_after_raw(eb_bus *bus, double seconds, eb_address address, const eb_type *type,
                              const void *event, const eb_timer_options *options) {
    return options == NULL ? set(bus, seconds, address, type, event, NULL, EB_COPY)
                           : set_any(bus, seconds, address, type, event, options, EB_COPY);
}

eb_timer eb_enqueue_after_move(eb_bus *bus, double seconds, eb_address address, const eb_type *type,
                               void *event, const eb_timer_options *options) {
    return set_any(bus, seconds, address, type, event, options, EB_MOVE);
}

bool eb_is_pending(const eb_bus *bus, eb_timer timer) {
    return eb_timer_find(eb_timers_of(bus), timer.id) != 0;
}

bool eb_cancel(eb_bus *bus, eb_timer timer) {
    eb_timers *self = eb_timers_of(bus);
    const uint32_t number = eb_timer_find(self, timer.id);
    if (number == 0 || eb_check_bus(bus) != EB_OK) {
        return false;
    }
    eb_timer_remove(self, number);
    eb_run_cleanups(bus);
    return true;
}

double eb_time_left(const eb_bus *bus, eb_timer timer) {
    const eb_timers *self = eb_timers_of(bus);
    const uint32_t number = eb_timer_find(self, timer.id);
    if (number == 0) {
        return -1;
    }
    const eb_timer_record *record = eb_timer_at(self, number);
    return record->queued != 0 ? 0 : eb_timer_left(self, record);
}

eb_status eb_reschedule(eb_bus *bus, eb_timer timer, double seconds) {
    const eb_status status = eb_check_seconds(bus, NULL, EB_WORLD, seconds);
    if (status != EB_OK) {
        return status;
    }
    eb_timers *self = eb_timers_of(bus);
    const uint32_t number = eb_timer_find(self, timer.id);
    if (number == 0) {
        return eb_log(bus, EB_ERR_NOT_FOUND, NULL, EB_WORLD, "the timer to reschedule is gone");
    }
    eb_timer_record *record = eb_timer_at(self, number);
    eb_timer_stop(self, number);
    record->count -= record->count != 0 ? record->round : 0;
    record->round = 0;
    record->start = record->paused ? 0 : self->clocks[record->clock].now;
    record->first =
        record->paused ? seconds * EB_TICKS_PER_SECOND : ticks_until(self, record->clock, seconds);
    eb_timer_start(self, number);
    return EB_OK;
}

eb_status eb_pause_timer(eb_bus *bus, eb_timer timer, bool paused) {
    const eb_status usable = eb_check_bus(bus);
    if (usable != EB_OK) {
        return usable;
    }
    eb_timers *self = eb_timers_of(bus);
    const uint32_t number = eb_timer_find(self, timer.id);
    if (number == 0) {
        return eb_log(bus, EB_ERR_NOT_FOUND, NULL, EB_WORLD, "the timer to %s is gone",
                      paused ? "pause" : "resume");
    }
    eb_timer_record *record = eb_timer_at(self, number);
    if (record->paused != paused) {
        eb_timer_stop(self, number);
        record->start = self->clocks[record->clock].now - record->start;
        record->paused = paused;
        eb_timer_start(self, number);
    }
    return EB_OK;
}

eb_status eb_set_time_scale(eb_bus *bus, unsigned clock, double scale) {
    const eb_status status = eb_admit(bus, NULL, EB_WORLD, EB_WORLD);
    if (status != EB_OK) {
        return status;
    }
    if (clock >= EB_CLOCKS) {
        return refuse_clock(bus, NULL, EB_WORLD, clock);
    }
    if (!(scale >= 0 && scale <= DBL_MAX)) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "a scale must be finite and not negative, and this is %g", scale);
    }
    eb_timers *self = eb_timers_attach(bus);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "the clocks");
    }
    self->clocks[clock].scale = scale;
    return EB_OK;
}

double eb_time_scale(const eb_bus *bus, unsigned clock) {
    if (bus == NULL || clock >= EB_CLOCKS) {
        return -1;
    }
    const eb_timers *self = eb_timers_of(bus);
    return self != NULL ? self->clocks[clock].scale : 1;
}

eb_firing eb_event_firing(eb_context *ctx) {
    const eb_queued_firing *firing = as_firing(eb_reference_behind(ctx));
    if (firing == NULL) {
        return (eb_firing){{0}, 0, 0};
    }
    return (eb_firing){
        {firing->reference.handle}, (double)firing->tick / EB_TICKS_PER_SECOND, firing->skipped};
}

double eb_next_timer(const eb_bus *bus) {
    const eb_timers *self = eb_timers_of(bus);
    double soonest = INFINITY;
    for (size_t i = 0; self != NULL && i < EB_CLOCKS; i++) {
        const eb_clock *clock = &self->clocks[i];
        const eb_turn *turn = clock->schedule != NULL && clock->scale != 0
                                  ? eb_schedule_soonest(clock->schedule, UINT64_MAX)
                                  : NULL;
        if (turn != NULL) {
            // Without the slack, so that a step of this length is sure to reach it.
            const double left = eb_timer_left(self, eb_timer_at(self, turn->number)) / clock->scale;
            soonest = turn->tick <= clock->now ? 0 : left < soonest ? left : soonest;
        }
    }
    return soonest;
}
