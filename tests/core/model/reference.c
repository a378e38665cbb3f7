// The delivery contract, written as plainly as it can be: arrays, scans and recursion.
#include "model.h"

enum { MOST_EVENTS = 1 << 18, MOST_HOPS = 16 };

// An observer, a timer or a watcher.
typedef struct thing {
    model_op made;
    bool live;
    bool held;   // A watcher's last answer.
    int running; // Calls that its destroy hook must wait for.
    int due;     // A timer's next tick, or -1.
} thing;

typedef struct event {
    model_type type;
    eb_address address;
    int value;
    thing *timer;
    bool latest;
    bool dropped;
    int due; // When its timer fell due.
} event;

// A dispatch in flight. A delay that is set in a timer's delivery counts from that one's due time.
typedef struct pass {
    struct pass *older; // On the same fiber.
    int late;
    int step; // `late` holds until the clock's next.
} pass;

typedef struct stream {
    event events[MOST_EVENTS];
    int head;
    int end;
} stream;

typedef struct entity {
    eb_address address;
    bool removed; // It is dead, and waits to be freed.
    int holds;
    struct entity *parent; // Held until this one is freed.
} entity;

typedef struct entities {
    entity *items[MODEL_STEPS];
    int head;
    int end;
} entities;

typedef struct despawns {
    entities asked;
    bool running;
} despawns;

static model_setup setup;
static thing things[MODEL_STEPS];
static int thing_count;
static stream queue;
static stream inbox;
static despawns fibers[MODEL_FIBERS + 1];
static despawns *despawning;
static int deliveries[TYPE_COUNT];
static int now;
static entity known[MODEL_STEPS];
static int known_count;
static entities unheld;
static int steps;
static int soonest; // No timer is due before this.
static pass *passes[MODEL_FIBERS + 1];
static pass **newest_pass;

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is the name of a variable.
#define FOR_LIVE(each)                                                                             \
    for (thing *each = things, *each##_end = things + thing_count; each != each##_end; each++)     \
        if (each->live)

#define FOR_WAITING(each, from)                                                                    \
    for (event *each = (from).events + (from).head; each != (from).events + (from).end; each++)    \
        if (!each->dropped)
// NOLINTEND(bugprone-macro-parentheses)

static entity *entity_at(eb_address address) {
    for (int i = 0; i < known_count; i++) {
        if (known[i].address == address) {
            return &known[i];
        }
    }
    known[known_count] = (entity){.address = address};
    return &known[known_count++];
}

static bool is_dead(eb_address address) {
    return entity_at(address)->removed;
}

static void let_go(entity *self) {
    if (self != NULL && --self->holds == 0 && self->removed) {
        unheld.items[unheld.end++] = self;
    }
}

static void run_despawns(void);

static void end_delivery(eb_address target) {
    const int before = unheld.end;
    let_go(entity_at(target));
    if (unheld.end != before && !despawning->running) {
        run_despawns();
    }
}

static void destroy_if_done(const thing *self) {
    if (!self->live && self->running == 0 && self->made.destroy) {
        script_destroy(self->made.serial);
    }
}

static void leave(thing *self) {
    self->running--;
    destroy_if_done(self);
}

static void remove_thing(thing *self) {
    self->live = false;
    FOR_WAITING(each, queue) {
        each->dropped = each->timer == self;
    }
    destroy_if_done(self);
}

static bool observes(const thing *self, model_type type, eb_address address) {
    return self->made.verb == DO_OBSERVE && self->made.type == type &&
           self->made.address == address;
}

static bool has_address(const thing *self) {
    return self->made.verb != DO_WATCH;
}

static bool is_entity(eb_address address) {
    return address != EB_WORLD && address != EB_ANY;
}

// Whether an operation that removes in bulk covers this thing, and this event.
static bool removes_thing(const model_op *op, const thing *self) {
    const model_op *made = &self->made;
    switch (op->verb) {
    case DO_STOP_BY_CALLBACK:
        return observes(self, op->type, op->address) &&
               (made->flavour == FLAVOUR_TYPED) == (op->flavour == FLAVOUR_TYPED);
    case DO_STOP_BY_ID:
        return observes(self, op->type, op->address) && op->id != 0 && made->id == op->id;
    case DO_CLEAR_OBSERVERS:
        return observes(self, made->type, op->address);
    case DO_DESPAWN:
        return made->owner == op->address || (has_address(self) && made->address == op->address);
    case DO_DROP_OWNED:
        return op->address != EB_WORLD && made->owner == op->address;
    case DO_CLEAR_ENTITIES:
        return made->owner != EB_WORLD || (has_address(self) && is_entity(made->address));
    case DO_FORGET:
        return has_address(self) && made->type == op->type &&
               !(made->verb == DO_OBSERVE && made->flavour == FLAVOUR_NAMED);
    default:
        return op->verb == DO_CLEAR;
    }
}

static bool removes_event(const model_op *op, const event *self) {
    return op->verb == DO_CLEAR || (op->verb == DO_DESPAWN && self->address == op->address) ||
           (op->verb == DO_CLEAR_ENTITIES && is_entity(self->address)) ||
           (op->verb == DO_FORGET && self->type == op->type);
}

static int remove_all(const model_op *op) {
    int removed = 0;
    FOR_LIVE(each) {
        if (removes_thing(op, each)) {
            remove_thing(each);
            removed++;
        }
    }
    FOR_WAITING(each, queue) {
        each->dropped = removes_event(op, each);
    }
    FOR_WAITING(each, inbox) {
        each->dropped = removes_event(op, each);
    }
    return removed;
}

static thing *find(int serial) {
    FOR_LIVE(each) {
        if (each->made.serial == serial) {
            return each;
        }
    }
    return NULL;
}

static bool remove_one(int serial, model_verb verb, model_verb or_verb) {
    thing *found = find(serial);
    if (found == NULL || (found->made.verb != verb && found->made.verb != or_verb)) {
        return false;
    }
    remove_thing(found);
    return true;
}

static bool add(const model_op *op) {
    if (is_dead(op->owner) || (op->verb != DO_WATCH && is_dead(op->address))) {
        return false;
    }
    FOR_LIVE(each) {
        if (op->verb == DO_OBSERVE && op->id != 0 && each->made.id == op->id &&
            observes(each, op->type, op->address)) {
            return false;
        }
    }
    const pass *inner = *newest_pass;
    const int late = inner != NULL && inner->step == steps ? inner->late : 0;
    const int most = op->amount * EB_MAX_CATCH_UP;
    const int due = now + op->amount - (late < most ? late : most);
    soonest = due < soonest ? due : soonest;
    things[thing_count++] = (thing){*op, .live = true, .due = due};
    return true;
}

typedef struct turn {
    int16_t thing;
    int16_t hop;
} turn;

// Adds the observers at `address` to a snapshot, each after those of its hop that it does not beat.
static int add_turns(turn *turns, int count, model_type type, eb_address address, int hop) {
    FOR_LIVE(each) {
        if (observes(each, type, address)) {
            int at = count++;
            for (; at != 0 && turns[at - 1].hop == hop &&
                   things[turns[at - 1].thing].made.priority < each->made.priority;
                 at--) {
                turns[at] = turns[at - 1];
            }
            turns[at] = (turn){(int16_t)(each - things), (int16_t)hop};
        }
    }
    return count;
}

// It leaves the target held.
static eb_status call_observers(model_type type, const eb_address *path, int hops, int *value) {
    entity_at(path[0])->holds++;
    turn turns[MODEL_STEPS];
    int count = add_turns(turns, add_turns(turns, 0, type, path[0], 0), type, EB_ANY, 0);
    for (int hop = 1; hop < hops; hop++) {
        count = add_turns(turns, count, type, path[hop], hop);
    }
    int last_hop = hops;
    deliveries[type]++;
    for (int i = 0; i < count && turns[i].hop <= last_hop; i++) {
        thing *observer = &things[turns[i].thing];
        if (!observer->live) {
            continue;
        }
        observer->running++;
        observer->live = !observer->made.once;
        const model_stop stop =
            script_hear(observer->made.serial, path[turns[i].hop], path[0], value);
        leave(observer);
        if (stop != GO_ON && type < TYPE_SPAWN) {
            last_hop = stop == STOP_NOW ? -1 : turns[i].hop;
        }
    }
    deliveries[type]--;
    return last_hop != hops ? EB_STOPPED : EB_OK;
}

static eb_status deliver(model_type type, const eb_address *path, int hops, int *value) {
    if (is_dead(path[0])) {
        return EB_DEAD;
    }
    const eb_status status = call_observers(type, path, hops, value);
    end_delivery(path[0]);
    return status;
}

static eb_status emit(model_type type, eb_address address, int value) {
    return deliver(type, &address, 1, &value);
}

static int64_t lend(const model_op *op) {
    eb_address path[MOST_HOPS] = {op->address};
    int hops = 1;
    for (; op->verb == DO_BUBBLE && path[hops - 1] != EB_WORLD; hops++) {
        path[hops] = script_parent(path[hops - 1]);
    }
    int value = op->value;
    const eb_status status = deliver(op->type, path, hops, &value);
    return (int64_t)value * 100 + status;
}

static eb_status emit_each(const model_op *op) {
    eb_status result = EB_OK;
    for (int i = 0; i < MODEL_CROWD; i++) {
        result = emit(op->type, op->crowd[i], op->value) == EB_STOPPED ? EB_STOPPED : result;
    }
    return result;
}

static eb_status announce(model_type type, eb_address address) {
    return deliver(type, (eb_address[]){address, EB_WORLD}, 2, &(int){0});
}

// Announces and removes all that were asked for. Each then waits for its children to be freed.
static void run_cascade(entities *asked) {
    for (int i = 0; i < asked->end; i++) {
        announce(TYPE_DESPAWN, asked->items[i]->address);
        remove_all(&(model_op){DO_DESPAWN, .address = asked->items[i]->address});
        asked->items[i]->removed = setup.frees;
    }
    for (int i = 0; i < asked->end && setup.frees; i++) {
        const eb_address parent = script_parent(asked->items[i]->address);
        asked->items[i]->parent = entity_at(parent);
        entity_at(parent)->holds++;
    }
    for (int i = 0; i < asked->end; i++) {
        let_go(asked->items[i]);
    }
    asked->end = 0;
}

static void run_despawns(void) {
    despawns *own = despawning;
    own->running = true;
    while (own->asked.end != 0 || unheld.head != unheld.end) {
        if (own->asked.end != 0) {
            run_cascade(&own->asked);
            continue;
        }
        entity *freed = unheld.items[unheld.head++];
        let_go(freed->parent);
        freed->removed = false;
        freed->holds++;
        script_free(freed->address);
        let_go(freed);
    }
    own->running = false;
}

static eb_status despawn(eb_address address) {
    if (is_dead(address)) {
        return EB_DEAD;
    }
    entity_at(address)->holds++;
    despawning->asked.items[despawning->asked.end++] = entity_at(address);
    if (despawning->running) {
        return EB_DEFERRED;
    }
    run_despawns();
    return EB_OK;
}

static void push(stream *to, event added) {
    script_expect(to->end < MOST_EVENTS, "room in the reference's queue");
    if (to->end < MOST_EVENTS) {
        to->events[to->end++] = added;
    }
}

static void enqueue(stream *to, const model_op *op) {
    const bool latest = op->verb == DO_ENQUEUE_LATEST;
    FOR_WAITING(each, *to) {
        if (latest && each->latest && each->type == op->type && each->address == op->address) {
            each->value = op->value;
            return;
        }
    }
    push(to, (event){op->type, op->address, op->value, .latest = latest});
}

static void dispatch(int budget) {
    pass **link = newest_pass;
    pass self = {.older = *link};
    *link = &self;
    for (const int end = queue.end; queue.head < end && budget != 0;) {
        const event next = queue.events[queue.head++];
        if (next.dropped) {
            continue;
        }
        budget--;
        self.late = next.timer != NULL ? now - next.due : 0;
        self.step = steps;
        if (next.timer != NULL) {
            next.timer->running++;
            next.timer->live = !next.timer->made.once;
        }
        call_observers(next.type, &next.address, 1, &(int){next.value});
        if (next.timer != NULL) {
            leave(next.timer);
        }
        end_delivery(next.address);
    }
    while (*link != &self) {
        link = &(*link)->older;
    }
    *link = self.older;
}

static void drain(void) {
    FOR_WAITING(each, inbox) {
        if (!is_dead(each->address)) {
            push(&queue, *each);
        }
    }
    inbox.head = inbox.end;
}

static void advance(int ticks) {
    for (int tick = soonest; tick <= now + ticks; tick++) {
        FOR_LIVE(each) {
            const model_op *made = &each->made;
            if (made->verb == DO_SET_TIMER && each->due == tick) {
                push(&queue,
                     (event){made->type, made->address, made->value, .timer = each, .due = tick});
                each->due = made->once ? -1 : tick + made->amount;
            }
        }
    }
    now += ticks;
    soonest = now;
    steps++;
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

static void poll(void) {
    FOR_LIVE(each) {
        if (each->made.verb == DO_WATCH || each->made.verb == DO_WATCH_EMIT) {
            poll_one(each);
        }
    }
}

static bool has_observers(const model_op *op) {
    FOR_LIVE(each) {
        if (observes(each, op->type, op->address) || observes(each, op->type, EB_ANY)) {
            return true;
        }
    }
    return false;
}

static int64_t count(void) {
    int64_t observers = 0;
    int64_t queued = 0;
    FOR_LIVE(each) {
        observers += each->made.verb == DO_OBSERVE;
    }
    FOR_WAITING(each, queue) {
        queued++;
    }
    return queued * 10000 + observers;
}

static int64_t apply(const model_op *op) {
    switch (op->verb) {
    case DO_OBSERVE:
    case DO_SET_TIMER:
    case DO_WATCH:
    case DO_WATCH_EMIT:
        return add(op);
    case DO_UNOBSERVE:
        return remove_one(op->subject, DO_OBSERVE, DO_OBSERVE);
    case DO_CANCEL:
        return remove_one(op->subject, DO_SET_TIMER, DO_SET_TIMER);
    case DO_UNWATCH:
        return remove_one(op->subject, DO_WATCH, DO_WATCH_EMIT);
    case DO_STOP_BY_CALLBACK:
    case DO_STOP_BY_ID:
        return remove_all(op);
    case DO_FORGET:
        remove_all(op);
        return deliveries[op->type] != 0 ? EB_DEFERRED : EB_OK;
    case DO_EMIT:
        return emit(op->type, op->address, op->value);
    case DO_DELIVER:
    case DO_BUBBLE:
        return lend(op);
    case DO_EMIT_EACH:
        return emit_each(op);
    case DO_SPAWN:
        return announce(TYPE_SPAWN, op->address);
    case DO_DESPAWN:
        return despawn(op->address);
    case DO_HAS_OBSERVERS:
        return !is_dead(op->address) && has_observers(op);
    case DO_IS_LIVE:
        return find(op->subject) != NULL;
    case DO_COUNT:
        return count();
    case DO_CLEAR_OBSERVERS:
    case DO_DROP_OWNED:
    case DO_CLEAR_ENTITIES:
    case DO_CLEAR:
        remove_all(op);
        break;
    case DO_ENQUEUE:
    case DO_ENQUEUE_LATEST:
    case DO_POST:
        if (op->verb != DO_POST && is_dead(op->address)) {
            return EB_DEAD;
        }
        enqueue(op->verb == DO_POST ? &inbox : &queue, op);
        break;
    case DO_DISPATCH:
    case DO_DISPATCH_SOME:
        dispatch(op->verb == DO_DISPATCH ? MOST_EVENTS : op->amount);
        break;
    case DO_DRAIN:
    case DO_REPLACE_INBOX:
        drain();
        break;
    case DO_ADVANCE:
        advance(op->amount);
        break;
    case DO_POLL:
        poll();
        break;
    case DO_UPDATE:
        drain();
        advance(op->amount);
        poll();
        dispatch(MOST_EVENTS);
        break;
    default:
        break;
    }
    return EB_OK;
}

static void set_fiber(int fiber) {
    despawning = &fibers[fiber];
    newest_pass = &passes[fiber];
}

static void open_reference(model_setup given) {
    setup = given;
    thing_count = queue.head = queue.end = inbox.head = inbox.end = now = soonest = 0;
    known_count = unheld.head = unheld.end = 0;
    set_fiber(0);
}

static void close_reference(void) {
    remove_all(&(model_op){.verb = DO_CLEAR});
}

const model_player reference_player = {open_reference, apply, set_fiber, close_reference};
