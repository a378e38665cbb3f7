#include "reference.h"

typedef enum life {
    LIVING,
    ENDING,  // It is whole, and waits for its announcement.
    REMOVED, // It is dead, and waits to be freed.
    FREEING, // The host is being told.
    FREED,   // It is dead until the next spawn.
    GONE,    // Its address is free, but the cascade that ended it is still running.
} life;

typedef struct entity {
    eb_address address;
    life life;
    int holds;
    struct entity *parent;   // Held until this one is freed.
    struct cascade *gone_in; // Or NULL.
} entity;

// A ring.
typedef struct entities {
    entity *items[WORLD_ENTITIES];
    int head;
    int end;
} entities;

typedef struct cascade {
    entities waiting;
    entities removed;
    bool running;
} cascade;

reader readers[TYPE_COUNT][MODEL_READERS];

static struct {
    entity known[WORLD_ENTITIES];
    int known_count;
    entities unheld;
    cascade cascades[MODEL_FIBERS + 1];
    int deliveries[TYPE_COUNT];
    int frees;
} state;

void deliveries_open(void) {
    memset(&state, 0, sizeof state);
    memset(readers, 0, sizeof readers);
}

static void push(entities *to, entity *added) {
    to->items[to->end++ % WORLD_ENTITIES] = added;
}

static entity *pop(entities *from) {
    return from->head != from->end ? from->items[from->head++ % WORLD_ENTITIES] : NULL;
}

static entity *entity_at(eb_address address) {
    for (int i = state.known_count - 1; i >= 0; i--) {
        if (state.known[i].address == address) {
            return &state.known[i];
        }
    }
    state.known[state.known_count].address = address;
    return &state.known[state.known_count++];
}

static bool is_deleted(eb_address address) {
    return setup.judges && is_mortal(address) && !world_is_alive(address);
}

bool is_dead(eb_address address) {
    const life now = is_mortal(address) ? entity_at(address)->life : LIVING;
    return is_deleted(address) || (now >= REMOVED && now <= FREED);
}

bool is_being_delivered(model_type type) {
    return state.deliveries[type] != 0;
}

static void let_go(entity *self) {
    if (self != NULL && --self->holds == 0 && self->life == REMOVED) {
        push(&state.unheld, self);
    }
}

static void run_cascade(void);

static void end_delivery(eb_address target) {
    const int before = state.unheld.end;
    let_go(entity_at(target));
    if (state.unheld.end != before && !state.cascades[running_fiber].running) {
        run_cascade();
    }
}

typedef struct turn {
    int16_t thing;
    int16_t hop;
} turn;

// Adds the observers at `address` to a snapshot, each after those of its hop that it does not beat.
static int add_turns(turn *turns, int count, model_type type, eb_address address, int hop) {
    FOR_LIVE(each) {
        if (is_at(each, DO_OBSERVE, type, address)) {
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

static model_stop call(thing *observer, eb_address address, eb_address target, int *value) {
    const model_op *made = &observer->made;
    if (!observer->live || observer->off) {
        return GO_ON;
    }
    observer->running++;
    observer->live = !made->once;
    const model_stop stop = script_hear(made->serial, made->type, address, target,
                                        made->type < TYPE_SPAWN ? value : NULL);
    leave(observer);
    return made->type < TYPE_SPAWN ? stop : GO_ON;
}

// It leaves the target held.
static eb_status call_observers(model_type type, const eb_address *path, int hops, int *value) {
    entity_at(path[0])->holds++;
    turn turns[MODEL_STEPS];
    int count = add_turns(turns, add_turns(turns, 0, type, path[0], 0), type, EB_ANY, 0);
    for (int hop = 1; hop < hops; hop++) {
        count = add_turns(turns, count, type, path[hop], hop);
    }
    reader listening[MODEL_READERS];
    memcpy(listening, readers[type], sizeof listening);
    int last_hop = hops;
    bool lost = false;
    state.deliveries[type]++;
    for (int i = 0; i < count && turns[i].hop <= last_hop && !lost; i++) {
        const int frees = state.frees;
        const model_stop stop = call(&things[turns[i].thing], path[turns[i].hop], path[0], value);
        if (stop != GO_ON) {
            last_hop = stop == STOP_NOW ? -1 : turns[i].hop;
        }
        lost = state.frees != frees && is_deleted(path[0]);
    }
    state.deliveries[type]--;
    for (int i = 0; i < MODEL_READERS && last_hop != -1 && !lost; i++) {
        reader *each = &readers[type][i];
        if (each->connection != 0 && each->connection == listening[i].connection) {
            each->sum = model_fold(each->sum, path[0], *value);
        }
    }
    return last_hop != hops ? EB_STOPPED : EB_OK;
}

eb_status deliver(model_type type, const eb_address *path, int hops, int *value) {
    if (is_dead(path[0])) {
        return EB_DEAD;
    }
    const eb_status status = call_observers(type, path, hops, value);
    end_delivery(path[0]);
    return status;
}

eb_status emit(model_type type, eb_address address, int value) {
    return deliver(type, &address, 1, &value);
}

void deliver_queued(event queued) {
    if (queued.timer != NULL) {
        queued.timer->running++;
    }
    call_observers(queued.type, &queued.address, 1, &queued.value);
    if (queued.timer != NULL) {
        leave(queued.timer);
    }
    end_delivery(queued.address);
}

void catch_up(thing *observer) {
    const model_op *made = &observer->made;
    FOR_LIVE(each) {
        const eb_address address = made->address != EB_ANY ? made->address : each->made.address;
        if (is_at(each, DO_RETAIN, made->type, address) && !is_dead(address)) {
            entity_at(address)->holds++;
            state.deliveries[made->type]++;
            call(observer, address, address, &(int){each->made.value});
            state.deliveries[made->type]--;
            end_delivery(address);
        }
    }
}

static eb_status announce(model_type type, eb_address address) {
    return deliver(type, (eb_address[]){address, EB_WORLD}, 2, &(int){0});
}

eb_status spawn(eb_address address) {
    if (!is_mortal(address)) {
        return EB_ERR_ARGUMENT;
    }
    entity *self = entity_at(address);
    self->life = self->life >= FREEING ? LIVING : self->life;
    return announce(TYPE_SPAWN, address);
}

static void set_gone(entity *self, cascade *own) {
    self->life = GONE;
    self->gone_in = self->gone_in != NULL ? self->gone_in : own;
}

// One that the host has deleted is removed without a word.
static void remove_entity(entity *self, cascade *own) {
    const bool whole = announce(TYPE_DESPAWN, self->address) != EB_DEAD;
    remove_all(&(model_op){DO_DESPAWN, .address = self->address});
    if (whole && setup.frees) {
        self->life = REMOVED;
        push(&own->removed, self);
    } else {
        set_gone(self, own);
        let_go(self);
    }
}

// Each entity of a cascade waits for its children to be freed.
static void release_removed(entities *removed) {
    for (int i = removed->head; i != removed->end; i++) {
        entity *child = removed->items[i % WORLD_ENTITIES];
        child->parent = entity_at(world_parent(child->address));
        child->parent->holds++;
    }
    while (removed->head != removed->end) {
        let_go(pop(removed));
    }
}

static void free_entity(entity *self, cascade *own) {
    let_go(self->parent);
    self->life = FREEING;
    if (!setup.judges) {
        set_gone(self, own);
    }
    self->holds++;
    if (!is_deleted(self->address)) {
        state.frees++;
        script_free(self->address);
    }
    self->life = self->life == FREEING ? FREED : self->life;
    let_go(self);
}

static void run_cascade(void) {
    cascade *own = &state.cascades[running_fiber];
    own->running = true;
    for (;;) {
        if (own->waiting.head != own->waiting.end) {
            remove_entity(pop(&own->waiting), own);
        } else if (own->removed.head != own->removed.end) {
            release_removed(&own->removed);
        } else if (state.unheld.head != state.unheld.end) {
            entity *next = pop(&state.unheld);
            if (next->holds == 0) { // Or a child has been despawned since it was listed.
                free_entity(next, own);
            }
        } else {
            break;
        }
    }
    for (entity *each = state.known; each != state.known + state.known_count; each++) {
        if (each->gone_in == own) {
            each->gone_in = NULL;
            each->life = each->life == GONE ? LIVING : each->life;
        }
    }
    own->running = false;
}

// An address that is gone shows that it has a new entity by having something again.
static bool has_ended(const entity *self, const cascade *own) {
    if (self->life == GONE) {
        return self->gone_in == own && !has_anything(self->address);
    }
    return self->life != LIVING && !(self->life == FREED && is_deleted(self->address));
}

eb_status despawn(eb_address address) {
    if (!is_mortal(address)) {
        return EB_ERR_ARGUMENT;
    }
    cascade *own = &state.cascades[running_fiber];
    entity *self = entity_at(address);
    const eb_status status = is_dead(address) ? EB_DEAD : EB_DEFERRED;
    if (has_ended(self, own)) {
        return status;
    }
    self->life = ENDING;
    self->holds++;
    push(&own->waiting, self);
    if (own->running) {
        return status;
    }
    run_cascade();
    return status == EB_DEAD ? EB_DEAD : EB_OK;
}
