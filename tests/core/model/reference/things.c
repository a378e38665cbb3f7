#include "reference.h"

thing things[MODEL_STEPS];
int thing_count;

bool is_mortal(eb_address address) {
    return address != EB_WORLD && address != EB_ANY && address != setup.permanent;
}

bool is_at(const thing *self, model_verb verb, model_type type, eb_address address) {
    return self->made.verb == verb && self->made.type == type && self->made.address == address;
}

thing *find(int serial, model_verb verb) {
    FOR_LIVE(each) {
        if (each->made.serial == serial && each->made.verb == verb) {
            return each;
        }
    }
    return NULL;
}

thing *find_at(model_verb verb, model_type type, eb_address address) {
    FOR_LIVE(each) {
        if (is_at(each, verb, type, address)) {
            return each;
        }
    }
    return NULL;
}

static void destroy_if_done(const thing *self) {
    if (!self->live && self->running == 0 && self->made.destroy) {
        script_destroy(self->made.serial);
    }
}

void leave(thing *self) {
    self->running--;
    destroy_if_done(self);
}

// Takes back a timer's queued events, which are then due again.
void withdraw(thing *timer) {
    FOR_WAITING(each, queue) {
        each->dropped = each->timer == timer;
    }
    timer->round -= timer->queued;
    timer->queued = 0;
}

bool remove_thing(thing *self) {
    if (self != NULL) {
        self->live = false;
        withdraw(self);
        destroy_if_done(self);
    }
    return self != NULL;
}

static bool has_address(const thing *self) {
    return self->made.verb != DO_WATCH;
}

// Whether an operation that removes in bulk covers this thing, and this event.
static bool removes_thing(const model_op *op, const thing *self) {
    const model_op *made = &self->made;
    switch (op->verb) {
    case DO_STOP_BY_CALLBACK:
        return is_at(self, DO_OBSERVE, op->type, op->address) &&
               (made->flavour == FLAVOUR_TYPED) == (op->flavour == FLAVOUR_TYPED);
    case DO_STOP_BY_ID:
        return is_at(self, DO_OBSERVE, op->type, op->address) && op->id != 0 && made->id == op->id;
    case DO_CLEAR_OBSERVERS:
        return is_at(self, DO_OBSERVE, made->type, op->address);
    case DO_CANCEL_AT:
        return is_at(self, DO_SET_TIMER, op->type,
                     op->address != EB_ANY ? op->address : made->address);
    case DO_DESPAWN:
        return made->owner == op->address || (has_address(self) && made->address == op->address);
    case DO_DROP_OWNED:
        return op->address != EB_WORLD && made->owner == op->address;
    case DO_CLEAR_ENTITIES:
        return is_mortal(made->owner) || (has_address(self) && is_mortal(made->address));
    case DO_FORGET:
        return has_address(self) && made->type == op->type &&
               !(made->verb == DO_OBSERVE && made->flavour == FLAVOUR_NAMED);
    default:
        return op->verb == DO_CLEAR;
    }
}

static bool removes_event(const model_op *op, const event *self) {
    switch (op->verb) {
    case DO_CANCEL_AT:
        return self->type == op->type && (op->address == EB_ANY || self->address == op->address);
    case DO_DESPAWN:
        return self->address == op->address;
    case DO_CLEAR_ENTITIES:
        return is_mortal(self->address);
    case DO_FORGET:
        return self->type == op->type;
    default:
        return op->verb == DO_CLEAR;
    }
}

bool has_anything(eb_address address) {
    const model_op despawning = {DO_DESPAWN, .address = address};
    FOR_LIVE(each) {
        if (removes_thing(&despawning, each)) {
            return true;
        }
    }
    return false;
}

// Counts the things and the queued events.
int remove_all(const model_op *op) {
    int removed = 0;
    FOR_LIVE(each) {
        removed += removes_thing(op, each) && remove_thing(each);
    }
    FOR_WAITING(each, queue) {
        each->dropped = removes_event(op, each);
        removed += each->dropped;
    }
    FOR_WAITING(each, inbox) {
        each->dropped = op->verb != DO_CANCEL_AT && removes_event(op, each);
    }
    return removed;
}
