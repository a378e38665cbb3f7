// The walks over what is pending: the host's, and a save's.
#include "frame/cursor.h"
#include "frame/latest.h"
#include "frame/restore.h"
#include "frame/timers.h"

eb_pending_walk eb_walk_pending(eb_bus *bus, eb_address address) {
    eb_pending_walk walk = {.bus = bus, .address = address};
    if (eb_require_bus(bus)) {
        const eb_timers *timers = eb_timers_of(bus);
        walk.place.end_position = eb_queue_end(bus);
        walk.place.last_age = timers != NULL ? timers->created : 0;
    }
    return walk;
}

static bool is_on_the_way(const eb_pending_walk *walk, eb_address address) {
    return walk->address == EB_ANY || walk->address == address;
}

// The next entry that waits, or NULL.
static eb_queued *next_entry(eb_pending_walk *walk) {
    struct eb_pending_place *place = &walk->place;
    if (place->position >= place->end_position) {
        return NULL;
    }
    eb_queue_cursor at =
        eb_queue_after(walk->bus, (eb_queue_cursor){place->page, place->entry}, place->position);
    for (; at.entry != NULL; eb_queue_step(walk->bus, &at)) {
        place->position = eb_position(at.page, at.entry);
        if (place->position >= place->end_position) {
            break;
        }
        if (is_on_the_way(walk, at.entry->address) &&
            eb_queue_fate(walk->bus, &at) == EB_FATE_WAITING) {
            place->page = at.page;
            place->entry = at.entry;
            return at.entry;
        }
    }
    place->position = place->end_position;
    return NULL;
}

// The next timer, or NULL. If the one that was to come next has gone, the search starts over.
static const eb_timer_record *next_timer(eb_pending_walk *walk, const eb_timers *timers) {
    struct eb_pending_place *place = &walk->place;
    if (place->age >= place->last_age) {
        return NULL;
    }
    uint32_t number = eb_timer_find(timers, place->next_timer);
    if (number == 0 ||
        (eb_is_entity(walk->address) && eb_timer_at(timers, number)->address != walk->address)) {
        number = eb_timers_first(timers, walk->address);
    }
    while (number != 0) {
        const eb_timer_record *timer = eb_timer_at(timers, number);
        const uint64_t age = eb_age_of(timer->due.slot.key);
        number = eb_timers_next(timers, walk->address, number);
        if (age > place->age && age <= place->last_age && is_on_the_way(walk, timer->address)) {
            place->age = number != 0 ? age : place->last_age;
            place->next_timer = eb_timer_at(timers, number)->due.slot.key;
            return timer;
        }
    }
    place->age = place->last_age;
    return NULL;
}

static bool is_transient(uint64_t id) {
    return (id & EB_TRANSIENT_ID) != 0;
}

static eb_piece piece_of_entry(eb_bus *bus, eb_queued *entry) {
    eb_piece piece = {.kind = EB_PIECE_QUEUED,
                      .address = entry->address,
                      .channel = (eb_channel *)entry->lane,
                      .event = eb_entry_payload(entry)};
    if (entry->state != EB_ENTRY_REFERENCE) {
        return piece;
    }
    eb_reference *reference = eb_entry_payload(entry);
    piece.event = reference->source->peek(bus, reference).event;
    if (reference->source == &eb_latest_source) {
        piece.kind = EB_PIECE_LATEST;
    } else if (reference->source == &eb_timer_source) {
        const eb_queued_firing *firing = (eb_queued_firing *)reference;
        const eb_timers *timers = eb_timers_in_use(bus);
        piece.kind = EB_PIECE_FIRING;
        piece.timer.id = reference->handle;
        piece.late = timers->clocks[eb_timer_at(timers, firing->number)->clock].now - firing->tick;
    }
    return piece;
}

static eb_address owner_of(const eb_timer_record *timer) {
    return timer->tenure != NULL ? timer->tenure->rings[EB_OWNER].address : EB_WORLD;
}

bool eb_next_pending(eb_pending_walk *walk, eb_pending *pending) {
    if (walk == NULL || walk->bus == NULL || pending == NULL) {
        return false;
    }
    eb_queued *entry = next_entry(walk);
    if (entry != NULL) {
        const eb_piece piece = piece_of_entry(walk->bus, entry);
        *pending = (eb_pending){.type = piece.channel->type,
                                .event = piece.event,
                                .address = piece.address,
                                .queued = true,
                                .transient = is_transient(piece.timer.id),
                                .timer = {piece.timer.id}};
        return true;
    }
    const eb_timers *timers = eb_timers_of(walk->bus);
    for (const eb_timer_record *timer = NULL; (timer = next_timer(walk, timers)) != NULL;) {
        if (!eb_timer_is_spent(timer)) {
            *pending = (eb_pending){.type = timer->channel->type,
                                    .event = eb_timer_event(timer),
                                    .address = timer->address,
                                    .paused = timer->paused,
                                    .transient = is_transient(timer->due.slot.key),
                                    .clock = timer->clock,
                                    .owner = owner_of(timer),
                                    .timer = {timer->due.slot.key},
                                    .time_left = eb_timer_left(timers, timer),
                                    .period = timer->period / EB_TICKS_PER_SECOND,
                                    .count = timer->count != 0 ? timer->count - timer->round : 0};
            return true;
        }
    }
    return false;
}

bool eb_next_piece(eb_pending_walk *walk, eb_piece *piece) {
    const eb_timers *timers = eb_timers_of(walk->bus);
    for (const eb_timer_record *timer = NULL; (timer = next_timer(walk, timers)) != NULL;) {
        if (!is_transient(timer->due.slot.key)) {
            *piece = (eb_piece){.kind = EB_PIECE_TIMER,
                                .address = timer->address,
                                .channel = timer->channel,
                                .event = eb_timer_event(timer),
                                .timer = {.id = timer->due.slot.key,
                                          .owner = owner_of(timer),
                                          .elapsed = eb_timer_elapsed(timers, timer),
                                          .first = timer->first,
                                          .period = timer->period,
                                          .round = timer->round,
                                          .count = timer->count,
                                          .skipped = timer->skipped,
                                          .clock = timer->clock,
                                          .paused = timer->paused}};
            return true;
        }
    }
    for (eb_queued *entry = NULL; (entry = next_entry(walk)) != NULL;) {
        *piece = piece_of_entry(walk->bus, entry);
        if (!is_transient(piece->timer.id)) {
            return true;
        }
    }
    return false;
}

void eb_clocks_get(const eb_bus *bus, eb_clocks_state *state) {
    const eb_timers *timers = eb_timers_of(bus);
    const eb_clock unused = {.scale = 1, .pace = 1};
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        const eb_clock *clock = timers != NULL ? &timers->clocks[i] : &unused;
        state->clocks[i].scale = clock->scale;
        state->clocks[i].pace = clock->pace;
        state->clocks[i].rest = clock->rest;
    }
    state->created = timers != NULL ? timers->created : 0;
}
