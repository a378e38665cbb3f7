// The script's operations as the reference does them.
#include "reference.h"

enum { MOST_HOPS = 16 };

model_setup setup;
int running_fiber;

static int connections;

static bool add(const model_op *op) {
    if (is_dead(op->owner) || (op->verb != DO_WATCH && is_dead(op->address))) {
        return false;
    }
    FOR_LIVE(each) {
        if (op->verb == DO_OBSERVE && op->id != 0 && each->made.id == op->id &&
            is_at(each, DO_OBSERVE, op->type, op->address)) {
            return false;
        }
    }
    thing *added = &things[thing_count++];
    *added = (thing){*op, .live = true, .rounds = op->count};
    if (op->verb == DO_SET_TIMER) {
        start_timer(added, op->first != 0 ? op->first : op->seconds);
    } else if (op->verb == DO_OBSERVE && op->catch_up) {
        catch_up(added);
    }
    return true;
}

static eb_status steer(const model_op *op) {
    thing *subject = find(op->subject, op->verb == DO_MUTE ? DO_OBSERVE : DO_SET_TIMER);
    if (subject == NULL) {
        return EB_ERR_NOT_FOUND;
    }
    if (op->verb == DO_RESCHEDULE) {
        withdraw(subject);
        start_timer(subject, op->seconds);
    } else if (subject->off != op->on) {
        withdraw(subject);
        subject->off = op->on;
    }
    return EB_OK;
}

static int64_t lend(const model_op *op) {
    eb_address path[MOST_HOPS] = {op->address};
    int hops = 1;
    for (; op->verb == DO_BUBBLE && path[hops - 1] != EB_WORLD; hops++) {
        path[hops] = is_mortal(path[hops - 1]) ? world_parent(path[hops - 1]) : EB_WORLD;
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

static eb_status enqueue_one(event added) {
    if (is_dead(added.address)) {
        return EB_DEAD;
    }
    enqueue(&queue, added);
    return EB_OK;
}

static eb_status enqueue_many(const model_op *op) {
    eb_status result = EB_DEAD;
    for (int i = 0; i < MODEL_CROWD; i++) {
        const event added = {op->type, op->crowd[i], .value = op->value + i};
        result = enqueue_one(added) == EB_OK ? EB_OK : result;
    }
    return result;
}

static eb_status retain(const model_op *op) {
    if (is_dead(op->address)) {
        return EB_DEAD;
    }
    remove_thing(find_at(DO_RETAIN, op->type, op->address));
    things[thing_count++] =
        (thing){{DO_RETAIN, op->type, .address = op->address, .value = op->value}, .live = true};
    return emit(op->type, op->address, op->value);
}

static uint32_t use_reader(const model_op *op) {
    reader *self = &readers[op->type][op->on];
    const uint32_t sum = op->verb == DO_READ ? self->sum : 0;
    self->made ^= op->verb == DO_TOGGLE_READER;
    self->sum = 0;
    if (!self->made || self->connection == 0) {
        self->connection = self->made ? ++connections : 0;
    }
    return sum;
}

static eb_status forget(const model_op *op) {
    remove_all(op);
    for (int i = 0; i < MODEL_READERS; i++) {
        readers[op->type][i] = (reader){.made = readers[op->type][i].made};
    }
    return is_being_delivered(op->type) ? EB_DEFERRED : EB_OK;
}

static bool has_observers(const model_op *op) {
    bool found = find_at(DO_OBSERVE, op->type, op->address) != NULL ||
                 find_at(DO_OBSERVE, op->type, EB_ANY) != NULL;
    for (int i = 0; i < MODEL_READERS; i++) {
        found |= readers[op->type][i].connection != 0;
    }
    return found && !is_dead(op->address);
}

static thing *find_watcher(int serial) {
    thing *found = find(serial, DO_WATCH);
    return found != NULL ? found : find(serial, DO_WATCH_EMIT);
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

// The operations that always give EB_OK.
static void command(const model_op *op) {
    switch (op->verb) {
    case DO_CLEAR_OBSERVERS:
    case DO_DROP_OWNED:
    case DO_CLEAR_ENTITIES:
    case DO_CLEAR:
        remove_all(op);
        break;
    case DO_POST:
        enqueue(&inbox, (event){op->type, op->address, .value = op->value});
        break;
    case DO_DISPATCH:
    case DO_DISPATCH_SOME:
        dispatch(op->verb == DO_DISPATCH ? MOST_EVENTS : op->budget);
        break;
    case DO_DRAIN:
    case DO_REPLACE_INBOX:
        drain();
        break;
    case DO_ADVANCE:
        advance(op->seconds);
        break;
    case DO_SET_SCALE:
        set_scale(op->clock, op->scale);
        break;
    case DO_POLL:
        poll_watchers();
        break;
    case DO_UPDATE:
        drain();
        advance(op->seconds);
        poll_watchers();
        dispatch(op->flavour == FLAVOUR_NAMED ? op->budget : MOST_EVENTS);
        break;
    case DO_SAVE:
        save();
        break;
    default:
        break;
    }
}

static int64_t apply(const model_op *op) {
    const thing *found = NULL;
    switch (op->verb) {
    case DO_OBSERVE:
    case DO_SET_TIMER:
    case DO_WATCH:
    case DO_WATCH_EMIT:
        return add(op);
    case DO_UNOBSERVE:
        return remove_thing(find(op->subject, DO_OBSERVE));
    case DO_CANCEL:
        return remove_thing(find(op->subject, DO_SET_TIMER));
    case DO_UNWATCH:
        return remove_thing(find_watcher(op->subject));
    case DO_DROP_RETAINED:
        return remove_thing(find_at(DO_RETAIN, op->type, op->address));
    case DO_STOP_BY_CALLBACK:
    case DO_STOP_BY_ID:
    case DO_CANCEL_AT:
        return remove_all(op);
    case DO_MUTE:
    case DO_PAUSE:
    case DO_RESCHEDULE:
        return steer(op);
    case DO_TIME_LEFT:
        found = find(op->subject, DO_SET_TIMER);
        return found != NULL ? (int64_t)(time_left(found) * 1e6) : -1;
    case DO_FORGET:
        return forget(op);
    case DO_EMIT:
        return emit(op->type, op->address, op->value);
    case DO_DELIVER:
    case DO_BUBBLE:
        return lend(op);
    case DO_EMIT_EACH:
        return emit_each(op);
    case DO_ENQUEUE:
    case DO_ENQUEUE_LATEST:
        return enqueue_one(
            (event){op->type, op->address, op->value, .latest = op->verb == DO_ENQUEUE_LATEST});
    case DO_ENQUEUE_MANY:
        return enqueue_many(op);
    case DO_RETAIN:
        return retain(op);
    case DO_RETAINED:
        found = is_dead(op->address) ? NULL : find_at(DO_RETAIN, op->type, op->address);
        return found != NULL ? found->made.value : -1;
    case DO_TOGGLE_READER:
    case DO_READ:
        return use_reader(op);
    case DO_SPAWN:
        return spawn(op->address);
    case DO_DESPAWN:
        return despawn(op->address);
    case DO_DESPAWN_LATER:
        return is_mortal(op->address) ? enqueue_one((event){TYPE_DUE, .address = op->address})
                                      : EB_ERR_ARGUMENT;
    case DO_LOAD:
        return load();
    case DO_HAS_OBSERVERS:
        return has_observers(op);
    case DO_IS_LIVE:
        return find(op->subject, DO_OBSERVE) != NULL || find(op->subject, DO_SET_TIMER) != NULL ||
               find_watcher(op->subject) != NULL;
    case DO_IS_DEAD:
        return is_dead(op->address);
    case DO_COUNT:
        return count();
    default:
        command(op);
        return EB_OK;
    }
}

static void set_fiber(int fiber) {
    running_fiber = fiber;
}

static void open_reference(model_setup given) {
    setup = given;
    thing_count = running_fiber = 0;
    deliveries_open();
    frame_open();
}

static void close_reference(void) {
    remove_all(&(model_op){.verb = DO_CLEAR});
}

const model_player reference_player = {open_reference, apply, set_fiber, close_reference};
