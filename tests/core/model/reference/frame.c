#include "reference.h"

#include <float.h>

// A dispatch in flight. A delay that is set in a timer's delivery counts from that one's due time.
typedef struct pass {
    struct pass *older; // On the same fiber.
    double late;
    unsigned clock;
    int step; // `late` holds until the clocks' next.
} pass;

typedef struct clocks {
    double scales[MODEL_CLOCKS];
    double paces[MODEL_CLOCKS]; // The scales of the last step.
} clocks;

stream queue;
stream inbox;

static clocks clock_state;
static int steps;
static pass *passes[MODEL_FIBERS + 1];

static struct {
    bool made;
    clocks clock_state;
    thing things[MODEL_STEPS];
    int thing_count;
    stream queue;
} saved;

void frame_open(void) {
    queue.head = queue.end = inbox.head = inbox.end = 0;
    saved.made = false;
    for (int i = 0; i < MODEL_CLOCKS; i++) {
        clock_state.scales[i] = clock_state.paces[i] = 1;
    }
}

void enqueue(stream *to, event added) {
    for (int i = to->head; added.latest && i < to->end; i++) {
        event *each = &to->events[i];
        if (!each->dropped && each->latest && each->type == added.type &&
            each->address == added.address) {
            each->value = added.value;
            return;
        }
    }
    script_expect(to->end < MOST_EVENTS, "room in the reference's queue");
    if (to->end < MOST_EVENTS) {
        to->events[to->end++] = added;
    }
}

static bool is_spent(const thing *timer) {
    return timer->rounds != 0 && timer->round == timer->rounds;
}

void dispatch(int budget) {
    pass **link = &passes[running_fiber];
    pass self = {.older = *link};
    *link = &self;
    for (const int end = queue.end; queue.head < end && budget != 0;) {
        const event next = queue.events[queue.head++];
        if (next.dropped) {
            continue;
        }
        thing *timer = next.timer;
        if (timer != NULL) {
            timer->live = --timer->queued != 0 || !is_spent(timer);
        }
        const bool dead = is_dead(next.address);
        const bool heard = !dead && next.type != TYPE_DUE;
        budget -= !dead;
        self =
            (pass){self.older, heard ? next.late : 0, timer != NULL ? timer->made.clock : 0, steps};
        if (heard) {
            deliver_queued(next);
            continue;
        }
        if (timer != NULL) {
            timer->running++;
            leave(timer);
        }
        despawn(next.address);
    }
    while (*link != &self) {
        link = &(*link)->older;
    }
    *link = self.older;
}

void drain(void) {
    FOR_WAITING(each, inbox) {
        if (!is_dead(each->address)) {
            enqueue(&queue, *each);
        }
    }
    inbox.head = inbox.end;
}

void start_timer(thing *timer, double seconds) {
    const pass *inner = passes[running_fiber];
    const unsigned clock = timer->made.clock;
    double late = inner != NULL && inner->step == steps && !timer->off ? inner->late : 0;
    if (late != 0 && inner->clock != clock) {
        const double pace = clock_state.paces[inner->clock];
        late = pace != 0 ? late * clock_state.paces[clock] / pace : 0;
    }
    const double most = seconds * EB_MAX_CATCH_UP;
    timer->first = seconds - (late < most ? late : most);
    timer->elapsed = 0;
    timer->rounds -= timer->rounds != 0 ? timer->round : 0;
    timer->round = 0;
}

static double span_of(const thing *timer) {
    return timer->first + timer->made.seconds * timer->round;
}

double time_left(const thing *timer) {
    const double left = span_of(timer) - timer->elapsed;
    return timer->queued == 0 && left > 0 ? left : 0;
}

void set_scale(unsigned clock, double scale) {
    clock_state.scales[clock] = scale;
}

static bool is_due(const thing *self) {
    return self->made.verb == DO_SET_TIMER && !self->off && !is_spent(self) &&
           clock_state.scales[self->made.clock] != 0 && span_of(self) <= self->elapsed;
}

// How far back in the step it fell due, with the allowance for rounding, which grows with its span.
static double overdue(const thing *timer) {
    const double span = span_of(timer);
    const double allowance = span > 0 ? span * FLT_EPSILON + 0x1p-31 : 0;
    return (timer->elapsed - span + allowance) / clock_state.scales[timer->made.clock];
}

static void fire(thing *timer, int *fired) {
    const model_op *made = &timer->made;
    enqueue(&queue, (event){made->type, made->address, made->value, timer,
                            .late = timer->elapsed - span_of(timer)});
    timer->queued++;
    timer->round++;
    for (++*fired; *fired == EB_MAX_CATCH_UP && is_due(timer);) {
        timer->round++;
    }
}

void advance(double seconds) {
    static struct {
        thing *timer;
        int fired;
    } due[MODEL_STEPS];
    int count = 0;
    memcpy(clock_state.paces, clock_state.scales, sizeof clock_state.paces);
    steps++;
    FOR_WAITING(each, queue) {
        each->late +=
            each->timer != NULL ? seconds * clock_state.scales[each->timer->made.clock] : 0;
    }
    FOR_LIVE(each) {
        each->elapsed += each->off ? 0 : seconds * clock_state.scales[each->made.clock];
        due[count].timer = each;
        due[count].fired = 0;
        count += is_due(each);
    }
    for (;;) {
        int first = -1;
        for (int i = 0; i < count; i++) {
            if (is_due(due[i].timer) &&
                (first < 0 || overdue(due[i].timer) > overdue(due[first].timer))) {
                first = i;
            }
        }
        if (first < 0) {
            return;
        }
        fire(due[first].timer, &due[first].fired);
    }
}

static void poll_one(thing *watcher) {
    const model_op *made = &watcher->made;
    watcher->running++;
    const bool holds = script_holds(made->serial);
    const bool fires = holds && watcher->live && !watcher->held;
    watcher->held = holds;
    if (fires) {
        watcher->live = !made->once;
        if (made->verb == DO_WATCH) {
            script_fire(made->serial);
        } else {
            emit(made->type, made->address, made->value);
        }
    }
    leave(watcher);
}

void poll_watchers(void) {
    FOR_LIVE(each) {
        if (each->made.verb == DO_WATCH || each->made.verb == DO_WATCH_EMIT) {
            poll_one(each);
        }
    }
}

static bool is_data(const thing *self) {
    return self->made.verb == DO_RETAIN ||
           (self->made.verb == DO_SET_TIMER && !self->made.transient);
}

void save(void) {
    saved.made = true;
    saved.clock_state = clock_state;
    saved.thing_count = thing_count;
    memcpy(saved.things, things, (size_t)thing_count * sizeof(thing));
    saved.queue.end = 0;
    FOR_WAITING(each, queue) {
        if (each->timer == NULL || is_data(each->timer)) {
            saved.queue.events[saved.queue.end++] = *each;
        }
    }
}

eb_status load(void) {
    if (!saved.made) {
        return EB_ERR_NOT_FOUND;
    }
    if (!script_is_idle()) {
        return EB_ERR_BUSY;
    }
    FOR_LIVE(each) {
        if (is_data(each)) {
            remove_thing(each);
        } else if (each->queued != 0) {
            withdraw(each);
        }
    }
    for (int i = 0; i < saved.thing_count; i++) {
        if (is_data(&things[i])) {
            things[i] = saved.things[i];
            things[i].running = 0;
            things[i].made.destroy = false;
        }
    }
    clock_state = saved.clock_state;
    for (int i = 0; i < TYPE_COUNT * MODEL_READERS; i++) {
        readers[i / MODEL_READERS][i % MODEL_READERS].sum = 0;
    }
    queue.head = queue.end;
    FOR_WAITING(each, saved.queue) {
        enqueue(&queue, *each);
    }
    return EB_OK;
}
