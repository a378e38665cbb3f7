#include "frame/timers.h"

#include "core/attach.h"
#include "frame/shrink.h"

// Clocks start far from zero, since a timer can be due before it was set.
#define FIRST_TICK (UINT64_C(1) << 62)
#define LAST_TICK (FIRST_TICK + (UINT64_C(1) << 63))

double eb_timer_left(const eb_timers *self, const eb_timer_record *timer) {
    const double left = eb_timer_span(timer) - (double)eb_timer_elapsed(self, timer);
    return left > 0 ? left / EB_TICKS_PER_SECOND : 0;
}

bool eb_timers_reserve(eb_timers *self, unsigned clock, size_t more) {
    eb_memory *memory = &self->bus->memory;
    eb_schedule *schedule = self->clocks[clock].schedule;
    if (EB_UNLIKELY(schedule == NULL)) {
        schedule = eb_block_take(memory, sizeof *schedule);
        if (schedule == NULL) {
            return false;
        }
        *schedule = (eb_schedule){.records = &self->records.slots};
        self->clocks[clock].schedule = schedule;
    }
    const size_t total = self->records.index.count + more;
    return eb_schedule_reserve(memory, schedule, more) &&
           (total < self->records.slots.capacity ||
            eb_slots_reserve(memory, &self->records.slots, total)) &&
           eb_index_reserve(memory, &self->records.index, eb_timer_chain(self), total);
}

void eb_timer_renew(eb_timers *self, uint32_t number) {
    eb_timer_unlink(self, eb_timer_at(self, number));
    eb_timer_link(self, number);
}

void eb_timer_stop(eb_timers *self, uint32_t number) {
    eb_timer_record *timer = eb_timer_at(self, number);
    if (eb_timer_is_scheduled(timer)) {
        eb_schedule_remove(eb_schedule_of(self, timer), &timer->due);
    }
    timer->round -= timer->queued;
    timer->epoch += timer->queued != 0;
    timer->queued = 0;
}

void eb_timer_drop(eb_bus *bus, uint32_t number) {
    eb_timers *self = eb_timers_in_use(bus);
    eb_count_dropped(bus, eb_timer_at(self, number)->queued);
    eb_timer_remove(self, number);
}

// The next newer tenure that has the same target, or NULL.
static const eb_tenure *tenure_after(const eb_bus *bus, const eb_tenure *tenure) {
    const eb_tenure *after = tenure->rings[EB_TARGET].after;
    return after != eb_tenures_first(bus, EB_TARGET, tenure->rings[EB_TARGET].address) ? after
                                                                                       : NULL;
}

// The first timer among the tenures that are bound to an address, from this one on.
static uint32_t timer_from(const eb_timers *self, const eb_tenure *tenure) {
    while (tenure != NULL && tenure->holder.remove != eb_timer_drop) {
        tenure = tenure_after(self->bus, tenure);
    }
    return tenure != NULL ? tenure->holder.number : 0;
}

uint32_t eb_timers_first(const eb_timers *self, eb_address address) {
    if (self == NULL || self->records.index.count == 0) {
        return 0;
    }
    return eb_is_entity(address) ? timer_from(self, eb_tenures_first(self->bus, EB_TARGET, address))
                                 : eb_timer_at(self, 0)->newer;
}

uint32_t eb_timers_next(const eb_timers *self, eb_address address, uint32_t number) {
    const eb_timer_record *timer = eb_timer_at(self, number);
    return eb_is_entity(address) ? timer_from(self, tenure_after(self->bus, timer->tenure))
                                 : timer->newer;
}

// NULL if the timer has gone, or has taken the firing back.
EB_DETAIL_INLINE const eb_timer_record *timer_behind(const eb_timers *self,
                                                     const eb_queued_firing *firing) {
    if (self == NULL || firing->number >= self->records.slots.end) {
        return NULL;
    }
    const eb_timer_record *timer = eb_timer_at(self, firing->number);
    return timer->due.slot.key == firing->reference.handle && timer->epoch == firing->epoch &&
                   timer->queued != 0
               ? timer
               : NULL;
}

static eb_waiting peek(eb_bus *bus, eb_reference *reference) {
    eb_queued_firing *firing = (eb_queued_firing *)reference;
    const eb_timer_record *timer = timer_behind(eb_timers_of(bus), firing);
    if (timer == NULL || timer->small) {
        return (eb_waiting){timer != NULL ? firing + 1 : NULL, NULL};
    }
    const bool last = timer->queued == 1 && eb_timer_is_spent(timer);
    return (eb_waiting){eb_parcel_event(timer->tenure->parcel), last ? NULL : timer->tenure};
}

// Fills in what the observers may ask, and says whether this was the timer's last event.
EB_DETAIL_INLINE bool hand_out(eb_timers *self, eb_queued_firing *firing) {
    eb_timer_record *timer = eb_timer_at(self, firing->number);
    firing->tick = self->clocks[timer->clock].now - firing->tick;
    firing->skipped = timer->skipped;
    firing->step = self->steps;
    firing->clock = timer->clock;
    timer->skipped = 0;
    return --timer->queued == 0 && eb_timer_is_spent(timer);
}

static eb_parcel *take(eb_bus *bus, eb_reference *reference) {
    eb_queued_firing *firing = (eb_queued_firing *)reference;
    eb_timers *self = eb_timers_in_use(bus);
    if (!hand_out(self, firing)) {
        return NULL;
    }
    const eb_timer_record *timer = eb_timer_at(self, firing->number);
    eb_parcel *parcel = timer->small ? NULL : eb_parcel_send(timer->tenure);
    eb_timer_remove(self, firing->number);
    return parcel;
}

static void *take_carried(eb_bus *bus, eb_reference *reference) {
    eb_queued_firing *firing = (eb_queued_firing *)reference;
    eb_timers *self = eb_timers_of(bus);
    const eb_timer_record *timer = timer_behind(self, firing);
    if (timer == NULL || !timer->small) {
        return NULL;
    }
    if (hand_out(self, firing)) {
        eb_timer_remove(self, firing->number);
    }
    return firing + 1;
}

const eb_source eb_timer_source = {.peek = peek, .take = take, .take_carried = take_carried};

bool eb_timer_queue(eb_timers *self, uint32_t number, uint64_t tick) {
    eb_timer_record *timer = eb_timer_at(self, number);
    enum { HALF = sizeof(eb_small_event) / 2 }; // A copy of a fixed size needs no call.
    const size_t carried = timer->small && timer->channel->type->size > HALF ? 2 * HALF : HALF;
    eb_queued_firing *firing =
        eb_queue_add_reference(self->bus, timer->channel, timer->address, sizeof *firing + carried);
    if (firing == NULL) {
        return false;
    }
    firing->reference = (eb_reference){&eb_timer_source, timer->due.slot.key};
    firing->number = number;
    firing->epoch = timer->epoch;
    firing->tick = tick;
    memcpy(firing + 1, timer->event.bytes, HALF);
    if (carried > HALF) {
        memcpy((char *)(firing + 1) + HALF, timer->event.bytes + HALF, HALF);
    }
    timer->queued++;
    return true;
}

// Drops the timers of one type, or of all.
static void drop_all(eb_timers *self, const eb_channel *channel) {
    for (uint32_t next = eb_timers_first(self, EB_ANY); next != 0;) {
        const uint32_t number = next;
        next = eb_timer_at(self, number)->newer;
        if (channel == NULL || eb_timer_at(self, number)->channel == channel) {
            eb_timer_drop(self->bus, number);
        }
    }
}

static void forget(void *state, const char *name) {
    eb_timers *self = state;
    const eb_channel *channel = eb_channel_named(self->bus, name);
    if (channel != NULL && channel->parcels != 0) {
        self->forgotten++;
        drop_all(self, channel);
    }
}

// The core removes the timers of entities through their tenures.
static void clear(void *state, bool entities_only) {
    if (!entities_only) {
        drop_all(state, NULL);
    }
}

static void trim(void *state) {
    eb_timers *self = state;
    eb_memory *memory = &self->bus->memory;
    for (eb_clock *clock = self->clocks; clock != self->clocks + EB_CLOCKS; clock++) {
        if (clock->schedule != NULL && clock->schedule->members != 0) {
            eb_array_shrink(memory, &clock->schedule->heap, clock->schedule->members);
        } else if (clock->schedule != NULL) {
            eb_array_free(memory, &clock->schedule->heap);
            eb_block_give(memory, clock->schedule, sizeof *clock->schedule);
            clock->schedule = NULL;
        }
    }
    eb_map_trim(memory, &self->records);
}

static void close_timers(void *state) {
    eb_timers *self = state;
    trim(self);
    eb_map_free(&self->bus->memory, &self->records);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

const eb_layer eb_timer_layer = {
    .clear = clear, .forget = forget, .close = close_timers, .trim = trim};

static void init(eb_bus *bus, void *state) {
    eb_timers *self = state;
    self->bus = bus;
    eb_map_init(&self->records, sizeof(eb_timer_record));
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        self->clocks[i] = (eb_clock){.now = FIRST_TICK, .scale = 1, .pace = 1};
    }
}

eb_timers *eb_timers_attach(eb_bus *bus) {
    return eb_layer_state(bus, &eb_timer_layer, sizeof(eb_timers), init);
}

eb_status eb_refuse_seconds(eb_bus *bus, const char *event, eb_address address, double seconds) {
    if (!(seconds >= 0 && seconds <= DBL_MAX)) {
        return eb_log(bus, EB_ERR_ARGUMENT, event, address,
                      "a time must be finite and not negative, and this is %g", seconds);
    }
    return eb_log(bus, EB_ERR_LIMIT, event, address, "%g seconds is past the limit of %g", seconds,
                  EB_MAX_SECONDS);
}

// Moves a timer on to its first round that is not due, and counts those that it passes.
EB_COLD static void skip(eb_timers *self, eb_timer_record *timer) {
    const double span = (double)eb_timer_elapsed(self, timer);
    const double rounds = (span + eb_slack(span) + 1 - timer->first) / timer->period;
    uint64_t round = (rounds > 0 ? (uint64_t)rounds : 0) + 1;
    round = timer->count != 0 && round > timer->count ? timer->count : round;
    if (round > timer->round) {
        timer->skipped += round - timer->round;
        eb_count_skipped(self->bus, round - timer->round);
        timer->round = round;
    }
}

// Queues the event of a timer that is due, and moves the timer on. False if there is no memory.
static bool fire(eb_timers *self, const eb_clock *clock, uint32_t number) {
    eb_timer_record *timer = eb_timer_at(self, number);
    const uint64_t exact = eb_tick_after(timer->start, eb_timer_span(timer));
    if (!eb_timer_queue(self, number, exact < clock->now ? exact : clock->now)) {
        return false;
    }
    eb_schedule_remove(clock->schedule, &timer->due);
    if (++timer->round == timer->count) {
        return true;
    }
    timer->fired = timer->step == self->steps ? (uint8_t)(timer->fired + 1) : 1;
    timer->step = self->steps;
    uint64_t tick = eb_timer_tick(timer);
    if (timer->fired >= EB_MAX_CATCH_UP && tick <= clock->now) {
        skip(self, timer);
        tick = eb_timer_tick(timer) > clock->now ? eb_timer_tick(timer) : clock->now + 1;
    }
    if (!eb_timer_is_spent(timer)) {
        eb_schedule_add(clock->schedule, number, &timer->due, tick);
    }
    return true;
}

// A clock with a timer that is due.
typedef struct ringing {
    const eb_clock *clock;
    const eb_turn *turn;
} ringing;

// Clocks are compared by how far back in the step their timers fell due.
static bool rang_sooner(const ringing *a, const ringing *b) {
    const double a_since = (double)(a->clock->now - a->turn->tick) / a->clock->scale;
    const double b_since = (double)(b->clock->now - b->turn->tick) / b->clock->scale;
    return a_since != b_since ? a_since > b_since : a->turn->age < b->turn->age;
}

static eb_status queue_due(eb_timers *self) {
    ringing due[EB_CLOCKS] = {0};
    size_t count = 0;
    for (const eb_clock *clock = self->clocks; clock != self->clocks + EB_CLOCKS; clock++) {
        if (clock->schedule != NULL && clock->scale != 0) {
            due[count] = (ringing){clock, eb_schedule_soonest(clock->schedule, clock->now)};
            count += due[count].turn != NULL;
        }
    }
    while (count != 0) {
        ringing *first = due;
        for (size_t i = 1; i < count; i++) {
            first = rang_sooner(&due[i], first) ? &due[i] : first;
        }
        if (!fire(self, first->clock, first->turn->number)) {
            const eb_timer_record *timer = eb_timer_at(self, first->turn->number);
            return eb_log_no_memory(self->bus, timer->channel->name, timer->address,
                                    "a timer's event, which stays due");
        }
        first->turn = eb_schedule_soonest(first->clock->schedule, first->clock->now);
        if (first->turn == NULL) {
            *first = due[--count];
        }
    }
    return EB_OK;
}

eb_status eb_advance_timers(eb_bus *bus, double seconds) {
    const eb_status status = eb_check_seconds(bus, NULL, EB_WORLD, seconds);
    eb_timers *self = eb_timers_of(bus);
    if (status != EB_OK || self == NULL) {
        return status;
    }
    const bool idle = self->records.index.count == 0;
    double ticks[EB_CLOCKS];
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        const eb_clock *clock = &self->clocks[i];
        ticks[i] = idle ? 0 : seconds * clock->scale * EB_TICKS_PER_SECOND + clock->rest;
        if (ticks[i] >= 0x1p63 || (uint64_t)(int64_t)ticks[i] > LAST_TICK - clock->now) {
            return eb_log(bus, EB_ERR_LIMIT, NULL, EB_WORLD,
                          "clock %u cannot run for more than 68 years with timers pending",
                          (unsigned)i);
        }
    }
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        eb_clock *clock = &self->clocks[i];
        const int64_t whole = (int64_t)ticks[i];
        clock->now = idle ? FIRST_TICK : clock->now + (uint64_t)whole;
        clock->rest = ticks[i] - (double)whole;
        clock->pace = clock->scale;
    }
    self->steps++;
    return queue_due(self);
}
