#include "frame/restore.h"

#include "core/enqueue.h"
#include "frame/latest.h"
#include "frame/timers.h"

#include <float.h>

// An event that is on its way into the bus. It holds its channel, or its parcel does.
typedef struct staged_event {
    eb_address address;
    eb_channel *channel;
    eb_parcel *parcel; // Or else it is small.
    eb_small_event small;
} staged_event;

typedef struct staged_timer {
    staged_event event;
    eb_timer_state state;
    eb_tenure *tenure; // Not bound yet.
    uint32_t queued;
    uint32_t number; // Once it is committed.
} staged_timer;

typedef struct staged_entry {
    eb_piece_kind kind;
    union {
        staged_event event;
        struct {
            size_t timer;
            uint64_t late;
        } firing;
    };
} staged_entry;

struct eb_restore {
    eb_bus *bus;
    eb_clocks_state clocks;
    EB_ARRAY(staged_timer) timers;
    EB_ARRAY(staged_entry) entries;
    uint64_t forgotten;
    size_t on_clock[EB_CLOCKS];
    size_t bound[EB_ROLES];
    size_t latest;
    size_t queue_bytes;
};

#define LONGEST_SPAN (EB_MAX_SECONDS * EB_TICKS_PER_SECOND)

eb_restore *eb_restore_begin(eb_bus *bus) {
    const eb_timers *timers = eb_timers_attach(bus);
    eb_restore *self = timers != NULL ? eb_block_take(&bus->memory, sizeof *self) : NULL;
    if (self != NULL) {
        *self = (eb_restore){.bus = bus, .forgotten = timers->forgotten};
        eb_clocks_get(NULL, &self->clocks);
    }
    return self;
}

static bool is_within(double value, double least, double most) {
    return value >= least && value <= most;
}

eb_status eb_restore_clocks(eb_restore *self, const eb_clocks_state *state) {
    bool sound = state->created < EB_TRANSIENT_ID / 2;
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        sound = sound && is_within(state->clocks[i].scale, 0, DBL_MAX) &&
                is_within(state->clocks[i].pace, 0, DBL_MAX) &&
                is_within(state->clocks[i].rest, 0, 1);
    }
    if (sound) {
        self->clocks = *state;
    }
    return sound ? EB_OK : EB_ERR_FORMAT;
}

static eb_status stage_event(eb_bus *bus, staged_event *staged, const eb_piece *piece,
                             eb_parcel **parcel) {
    staged->address = piece->address;
    staged->channel = *parcel != NULL ? (*parcel)->channel : piece->channel;
    staged->parcel = *parcel;
    const eb_type *type = staged->channel->type;
    if (type == NULL) {
        return EB_ERR_BUSY;
    }
    if (*parcel != NULL) {
        *parcel = NULL;
        return EB_OK;
    }
    if (piece->kind == EB_PIECE_LATEST || !eb_is_small(staged->channel)) {
        return eb_parcel_make(bus, staged->channel, type, piece->event, EB_COPY, &staged->parcel);
    }
    eb_copy_event(staged->small.bytes, piece->event, type->size);
    eb_channel_hold(staged->channel);
    return EB_OK;
}

static void unstage_event(eb_bus *bus, const staged_event *staged) {
    if (staged->parcel != NULL) {
        eb_parcel_release(bus, staged->parcel);
    } else {
        eb_channel_let_go(staged->channel);
    }
}

// A time may be a little past the longest, by its rounding.
static bool is_sound(const eb_restore *self, const eb_timer_state *timer) {
    const size_t count = self->timers.count;
    const bool ended = timer->count != 0 && timer->round == timer->count;
    const double left =
        timer->first + timer->period * (double)timer->round - (double)timer->elapsed;
    return timer->id > (count != 0 ? self->timers.items[count - 1].state.id : 0) &&
           timer->id <= self->clocks.created && timer->owner != EB_ANY &&
           timer->clock < EB_CLOCKS && (timer->count == 0 || timer->round <= timer->count) &&
           timer->round < UINT64_C(1) << 62 &&
           is_within(timer->first, -LONGEST_SPAN, LONGEST_SPAN) &&
           is_within(timer->period,
                     timer->count != 1 ? EB_SHORTEST_PERIOD * EB_TICKS_PER_SECOND : 0,
                     LONGEST_SPAN) &&
           (ended || is_within(left, -LONGEST_SPAN, LONGEST_SPAN * 1.01));
}

static eb_status add_timer(eb_restore *self, const eb_piece *piece, eb_parcel **parcel) {
    eb_bus *bus = self->bus;
    const eb_type *type = (*parcel != NULL ? (*parcel)->channel : piece->channel)->type;
    if (!is_sound(self, &piece->timer) || self->entries.count != 0 ||
        (piece->timer.count != 1 && type != NULL && !eb_can_transfer(type, EB_REPEAT))) {
        return EB_ERR_FORMAT;
    }
    if (!eb_array_reserve(&bus->memory, &self->timers, self->timers.count + 1)) {
        return EB_ERR_MEMORY;
    }
    staged_timer *timer = &self->timers.items[self->timers.count];
    const eb_status status = stage_event(bus, &timer->event, piece, parcel);
    if (status != EB_OK) {
        return status;
    }
    self->timers.count++;
    timer->state = piece->timer;
    timer->queued = 0;
    self->on_clock[piece->timer.clock]++;
    self->bound[EB_TARGET] += piece->address != EB_WORLD;
    self->bound[EB_OWNER] += piece->timer.owner != EB_WORLD;
    const bool tenured =
        timer->event.parcel != NULL || piece->address != EB_WORLD || piece->timer.owner != EB_WORLD;
    timer->tenure = tenured ? eb_tenure_begin(bus, EB_WORLD, EB_WORLD, (eb_holder){0}) : NULL;
    return tenured && timer->tenure == NULL ? EB_ERR_MEMORY : EB_OK;
}

static eb_status add_firing(eb_restore *self, const eb_piece *piece) {
    size_t low = 0;
    for (size_t high = self->timers.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (self->timers.items[middle].state.id < piece->timer.id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == self->timers.count || self->timers.items[low].state.id != piece->timer.id) {
        return EB_OK;
    }
    staged_timer *timer = &self->timers.items[low];
    if (timer->state.paused || timer->queued >= timer->state.round) {
        return EB_ERR_FORMAT;
    }
    timer->queued++;
    self->entries.items[self->entries.count++] =
        (staged_entry){.kind = EB_PIECE_FIRING, .firing = {low, piece->late}};
    self->queue_bytes += eb_queue_room_for(sizeof(eb_queued_firing) + sizeof(eb_small_event), 1);
    return EB_OK;
}

static eb_status add_entry(eb_restore *self, const eb_piece *piece, eb_parcel **parcel) {
    if (!eb_array_reserve(&self->bus->memory, &self->entries, self->entries.count + 1)) {
        return EB_ERR_MEMORY;
    }
    if (piece->kind == EB_PIECE_FIRING) {
        return add_firing(self, piece);
    }
    staged_entry *entry = &self->entries.items[self->entries.count];
    const eb_status status = stage_event(self->bus, &entry->event, piece, parcel);
    if (status != EB_OK) {
        return status;
    }
    self->entries.count++;
    entry->kind = piece->kind;
    self->latest += piece->kind == EB_PIECE_LATEST;
    const eb_type *type = entry->event.channel->type;
    self->queue_bytes += entry->event.parcel != NULL ? eb_queue_room_for(sizeof(eb_reference), 1)
                                                     : eb_queue_room_for(type->size, 1);
    return self->queue_bytes > SIZE_MAX / 4 ? EB_ERR_LIMIT : EB_OK;
}

eb_status eb_restore_add(eb_restore *self, const eb_piece *piece, eb_parcel *parcel) {
    eb_status status = EB_ERR_FORMAT;
    if (piece->address != EB_ANY) {
        status = piece->kind == EB_PIECE_TIMER ? add_timer(self, piece, &parcel)
                                               : add_entry(self, piece, &parcel);
    }
    if (parcel != NULL) {
        eb_parcel_release(self->bus, parcel);
    }
    return status;
}

eb_status eb_restore_prepare(eb_restore *self) {
    eb_bus *bus = self->bus;
    eb_timers *timers = eb_timers_in_use(bus);
    if (timers->forgotten != self->forgotten) {
        return EB_ERR_BUSY;
    }
    for (size_t i = 0; i < self->timers.count; i++) {
        const staged_timer *timer = &self->timers.items[i];
        if (timer->state.count != 0 && timer->state.round == timer->state.count &&
            timer->queued == 0) {
            return EB_ERR_FORMAT;
        }
    }
    bool room = eb_map_reserve(&bus->memory, &timers->records,
                               timers->records.index.count + self->timers.count) &&
                eb_tenures_reserve(bus, EB_OWNER, self->bound[EB_OWNER]) &&
                eb_tenures_reserve(bus, EB_TARGET, self->bound[EB_TARGET]) &&
                (self->latest == 0 || eb_latest_reserve(bus, self->latest)) &&
                (self->queue_bytes == 0 || eb_queue_reserve(bus, self->queue_bytes));
    for (unsigned clock = 0; clock < EB_CLOCKS; clock++) {
        room = room && (self->on_clock[clock] == 0 ||
                        eb_timers_reserve(timers, clock, self->on_clock[clock]));
    }
    return room ? EB_OK : EB_ERR_MEMORY;
}

// Leaves only the transient timers, with their queued events due again. Gives how many.
static size_t drop_saved_timers(eb_timers *timers) {
    for (uint32_t next = eb_timers_first(timers, EB_ANY); next != 0;) {
        const uint32_t number = next;
        next = eb_timer_at(timers, number)->newer;
        if ((eb_timer_at(timers, number)->due.slot.key & EB_TRANSIENT_ID) == 0) {
            eb_timer_drop(timers->bus, number);
        } else if (eb_timer_at(timers, number)->queued != 0) {
            eb_timer_stop(timers, number);
            eb_timer_start(timers, number);
        }
    }
    return timers->records.index.count;
}

static void commit_timer(eb_timers *timers, staged_timer *staged) {
    const eb_timer_state *state = &staged->state;
    staged->number = eb_timer_add(timers, state->id, state->clock);
    eb_timer_record *timer = eb_timer_at(timers, staged->number);
    timer->paused = state->paused;
    timer->small = staged->event.parcel == NULL;
    timer->tenure = staged->tenure;
    timer->channel = staged->event.channel;
    timer->address = staged->event.address;
    timer->start =
        state->paused ? state->elapsed : timers->clocks[state->clock].now - state->elapsed;
    timer->first = state->first;
    timer->period = state->period;
    timer->round = state->round;
    timer->count = state->count;
    timer->skipped = state->skipped;
    timer->event = staged->event.small;
    if (timer->tenure != NULL) {
        eb_tenure_hand_to(timer->tenure, (eb_holder){eb_timer_drop, staged->number});
        eb_tenure_fill(timer->tenure, NULL, NULL, staged->event.parcel);
        eb_tenure_rebind(timers->bus, timer->tenure, state->owner, timer->address);
    }
    eb_timer_start(timers, staged->number);
}

// The transient timers take their places among the loaded ones, so that all stay in order of age.
static void commit_timers(eb_restore *self, eb_timers *timers, size_t kept) {
    for (size_t next = 0; next != self->timers.count || (kept != 0 && next != 0);) {
        const uint32_t oldest = kept != 0 ? eb_timers_first(timers, EB_ANY) : 0;
        const eb_timer_record *timer = eb_timer_at(timers, oldest);
        if (oldest == 0 || (next != self->timers.count &&
                            self->timers.items[next].state.id <= eb_age_of(timer->due.slot.key))) {
            commit_timer(timers, &self->timers.items[next++]);
            continue;
        }
        kept--;
        eb_timer_renew(timers, oldest);
        if (timer->tenure != NULL) {
            eb_tenure_rebind(self->bus, timer->tenure, timer->tenure->rings[EB_OWNER].address,
                             timer->address);
        }
    }
}

static void commit_entry(eb_restore *self, eb_timers *timers, const staged_entry *entry) {
    const staged_event *event = &entry->event;
    if (entry->kind == EB_PIECE_FIRING) {
        const staged_timer *timer = &self->timers.items[entry->firing.timer];
        eb_timer_queue(timers, timer->number,
                       timers->clocks[timer->state.clock].now - entry->firing.late);
    } else if (entry->kind == EB_PIECE_LATEST) {
        eb_latest_store(self->bus, event->address, event->parcel);
    } else if (event->parcel != NULL) {
        eb_enqueue_parcel(self->bus, event->address, event->parcel);
    } else {
        eb_queue_store(self->bus, event->channel, event->address, event->small.bytes);
        eb_channel_let_go(event->channel);
    }
}

void eb_restore_commit(eb_restore *self) {
    eb_timers *timers = eb_timers_in_use(self->bus);
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        timers->clocks[i].scale = self->clocks.clocks[i].scale;
        timers->clocks[i].pace = self->clocks.clocks[i].pace;
        timers->clocks[i].rest = self->clocks.clocks[i].rest;
    }
    if (self->clocks.created > timers->created) {
        timers->created = self->clocks.created;
    }
    timers->steps++;
    timers->loads++;
    const size_t kept = drop_saved_timers(timers);
    eb_queue_clear(self->bus, false);
    commit_timers(self, timers, kept);
    for (size_t i = 0; i < self->entries.count; i++) {
        commit_entry(self, timers, &self->entries.items[i]);
    }
    self->timers.count = 0;
    self->entries.count = 0;
}

void eb_restore_end(eb_restore *self) {
    if (self == NULL) {
        return;
    }
    eb_bus *bus = self->bus;
    for (size_t i = 0; i < self->timers.count; i++) {
        unstage_event(bus, &self->timers.items[i].event);
        eb_tenure_end(bus, self->timers.items[i].tenure);
    }
    for (size_t i = 0; i < self->entries.count; i++) {
        if (self->entries.items[i].kind != EB_PIECE_FIRING) {
            unstage_event(bus, &self->entries.items[i].event);
        }
    }
    eb_array_free(&bus->memory, &self->timers);
    eb_array_free(&bus->memory, &self->entries);
    eb_block_give(&bus->memory, self, sizeof *self);
}
