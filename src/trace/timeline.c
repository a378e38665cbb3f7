#include "trace/timeline.h"

// The deliveries whose zones are open on one fiber. Only fiber 0 keeps a track that has none.
typedef struct track {
    eb_slot slot;
    uint32_t top;
} track;

// A delivery in flight, with the one observer that it may be running.
typedef struct span {
    eb_slot slot;
    eb_zone delivery;
    eb_zone call; // Its observer is zero while this zone is not open.
    char *observer_id;
    uint64_t delivery_token;
    uint64_t call_token;
    uint32_t track; // Zero while the delivery's zone is not open.
    uint32_t below;
} span;

typedef struct arrow {
    eb_slot slot;
    uint64_t id;
} arrow;

static void *find_or_add(eb_timeline *self, eb_map *map, uint64_t key) {
    void *record = eb_map_find(map, key);
    record = record != NULL ? record : eb_map_add(eb_memory_of(self->bus), map, key);
    self->incomplete |= record == NULL;
    return record;
}

static char *copy_id(eb_timeline *self, const char *id) {
    char *copy = id != NULL ? eb_text_take(eb_memory_of(self->bus), id) : NULL;
    self->incomplete |= id != NULL && copy == NULL;
    return copy;
}

static eb_zone zone_of(const eb_trace *step, const char *name) {
    return (eb_zone){.name = name, .event = name, .address = step->address, .fiber = step->fiber};
}

static void release_if_idle(eb_timeline *self, track *lane) {
    if (lane->top == 0 && lane->slot.key != 0) {
        eb_map_remove(&self->tracks, lane);
    }
}

// An event that was queued before tracing started gets no arrow, rather than half of one.
static void draw_arrow(eb_timeline *self, uint32_t lane, const eb_trace *step) {
    if (self->chrome == NULL || step->ticket == 0) {
        return;
    }
    const bool is_head = step->kind != EB_TRACE_QUEUED;
    arrow *known = is_head ? eb_map_find(&self->arrows, step->ticket)
                           : find_or_add(self, &self->arrows, step->ticket);
    if (known != NULL) {
        known->id = is_head ? known->id : ++self->arrows_drawn;
        eb_chrome_arrow(self->chrome, lane, known->id, is_head);
        if (is_head) {
            eb_map_remove(&self->arrows, known);
        }
    }
}

static uint64_t begin_zone(eb_timeline *self, uint32_t lane, const eb_zone *zone,
                           const eb_trace *step) {
    if (self->chrome != NULL) {
        eb_chrome_begin(self->chrome, lane, "", zone, step);
    }
    return self->profiler.begin != NULL ? self->profiler.begin(self->profiler.context, zone) : 0;
}

static void end_zone(eb_timeline *self, uint32_t lane, const eb_zone *zone, uint64_t token,
                     bool unfinished) {
    if (self->profiler.end != NULL) {
        self->profiler.end(self->profiler.context, zone, token);
    }
    if (self->chrome != NULL) {
        eb_chrome_end(self->chrome, lane, unfinished);
    }
}

static void end_call(eb_timeline *self, span *open, bool unfinished) {
    if (open->call.observer.id != 0) {
        end_zone(self, open->track, &open->call, open->call_token, unfinished);
        eb_text_give(eb_memory_of(self->bus), open->observer_id);
        open->observer_id = NULL;
        open->call.observer.id = 0;
    }
}

static void pop(eb_timeline *self, track *lane, bool unfinished) {
    span *top = eb_slots_at(&self->spans.slots, lane->top);
    end_call(self, top, true);
    end_zone(self, top->track, &top->delivery, top->delivery_token, unfinished);
    top->track = 0;
    lane->top = top->below;
}

// Ends the zones of the deliveries above an open one.
static track *surface(eb_timeline *self, const span *open) {
    track *lane = eb_slots_at(&self->tracks.slots, open->track);
    while (eb_map_at(&self->spans, lane->top) != open) {
        pop(self, lane, true);
    }
    return lane;
}

// The step's delivery, with its zone open and innermost, or NULL.
static span *enter(eb_timeline *self, const eb_trace *step, const char *name) {
    span *open = find_or_add(self, &self->spans, step->delivery);
    if (open != NULL && open->track != 0) {
        surface(self, open);
        return open;
    }
    track *lane = open != NULL ? find_or_add(self, &self->tracks, step->fiber) : NULL;
    if (lane == NULL) {
        return NULL;
    }
    if (open->delivery.name == NULL) {
        open->delivery = zone_of(step, name);
    }
    open->track = eb_map_number(&self->tracks, lane);
    open->below = lane->top;
    lane->top = eb_map_number(&self->spans, open);
    open->delivery_token = begin_zone(self, open->track, &open->delivery, step);
    draw_arrow(self, open->track, step);
    return open;
}

static void begin_call(eb_timeline *self, const eb_trace *step, const char *name) {
    span *open = enter(self, step, name);
    if (open != NULL) {
        open->observer_id = copy_id(self, step->observer_id);
        open->call = zone_of(step, name);
        open->call.name = open->observer_id != NULL ? open->observer_id : "observer";
        open->call.observer = step->observer;
        open->call_token = begin_zone(self, open->track, &open->call, step);
    }
}

static void finish(eb_timeline *self, const eb_trace *step) {
    span *done = eb_map_find(&self->spans, step->delivery);
    track *lane = done != NULL && done->track != 0 ? surface(self, done) : NULL;
    if (lane != NULL && step->kind == EB_TRACE_OBSERVER_END) {
        end_call(self, done, false);
    } else if (lane != NULL) {
        pop(self, lane, false);
        release_if_idle(self, lane);
    }
    if (done != NULL && step->kind == EB_TRACE_DELIVERY_END) {
        eb_map_remove(&self->spans, done);
    }
}

// A step that takes no time is a slice all the same, because an arrow can only hang on a slice.
static void note(eb_timeline *self, const eb_trace *step, const char *verb, const char *name) {
    track *lane = self->chrome != NULL ? find_or_add(self, &self->tracks, step->fiber) : NULL;
    if (lane != NULL) {
        const uint32_t number = eb_map_number(&self->tracks, lane);
        const eb_zone zone = zone_of(step, name);
        eb_chrome_begin(self->chrome, number, verb, &zone, step);
        draw_arrow(self, number, step);
        eb_chrome_end(self->chrome, number, false);
        release_if_idle(self, lane);
    }
}

static void clear_chain(eb_timeline *self) {
    while (self->chain.count != 0) {
        eb_text_give(eb_memory_of(self->bus), self->chain.items[--self->chain.count].observer_id);
    }
}

// The bus reports only a runaway's first refusal, at which the whole chain is still open.
static void take_chain(eb_timeline *self, const eb_trace *step, const char *name) {
    const track *lane = eb_map_find(&self->tracks, step->fiber);
    const span *top = eb_map_at(&self->spans, lane != NULL ? lane->top : 0);
    size_t count = 1;
    for (const span *at = top; at != NULL; at = eb_map_at(&self->spans, at->below)) {
        count++;
    }
    clear_chain(self);
    if (!eb_array_reserve(eb_memory_of(self->bus), &self->chain, count)) {
        self->incomplete = true;
        return;
    }
    self->chain.count = count;
    self->chain.items[--count] = (eb_cause){name, step->address, NULL};
    for (const span *at = top; at != NULL; at = eb_map_at(&self->spans, at->below)) {
        self->chain.items[--count] =
            (eb_cause){at->delivery.event, at->delivery.address, copy_id(self, at->observer_id)};
    }
}

void eb_timeline_step(eb_timeline *self, const eb_trace *step, const char *name) {
    switch (step->kind) {
    case EB_TRACE_DELIVERY_BEGIN:
        enter(self, step, name);
        break;
    case EB_TRACE_OBSERVER_BEGIN:
        begin_call(self, step, name);
        break;
    case EB_TRACE_OBSERVER_END:
    case EB_TRACE_DELIVERY_END:
        finish(self, step);
        break;
    case EB_TRACE_UNHEARD:
        note(self, step, "unheard ", name);
        break;
    case EB_TRACE_QUEUED:
        note(self, step, "enqueue ", name);
        break;
    case EB_TRACE_DROPPED:
        note(self, step, "dropped ", name);
        break;
    case EB_TRACE_TOO_DEEP:
        take_chain(self, step, name);
        note(self, step, "too deep ", name);
        break;
    }
}

bool eb_timeline_open(eb_timeline *self, eb_bus *bus, eb_profiler profiler) {
    *self = (eb_timeline){.bus = bus, .profiler = profiler};
    eb_map_init(&self->spans, sizeof(span));
    eb_map_init(&self->tracks, sizeof(track));
    eb_map_init(&self->arrows, sizeof(arrow));
    return eb_map_add(eb_memory_of(bus), &self->tracks, 0) != NULL;
}

void eb_timeline_close(eb_timeline *self) {
    for (uint32_t number = 1; number < self->tracks.slots.end; number++) {
        track *lane = eb_slots_live(&self->tracks.slots, number);
        while (lane != NULL && lane->top != 0) {
            pop(self, lane, true);
        }
    }
    clear_chain(self);
    eb_array_free(eb_memory_of(self->bus), &self->chain);
    eb_map_free(eb_memory_of(self->bus), &self->spans);
    eb_map_free(eb_memory_of(self->bus), &self->tracks);
    eb_map_free(eb_memory_of(self->bus), &self->arrows);
}
