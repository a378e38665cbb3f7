// The script's operations as calls to a real bus.
#include "player.h"

#include <eventbus/reader.h>
#include <eventbus/retained.h>
#include <eventbus/save.h>

enum { INBOX_BYTES = 1 << 17 };

registration registrations[MODEL_STEPS];

static model_setup setup;
static eb_inbox *inbox;
static eb_reader *readers[TYPE_SPAWN][MODEL_READERS];
static eb_buffer saved;

static int serial_of(const void *user) {
    return ((const registration *)user)->made.serial;
}

static bool holds(void *user) {
    return script_holds(serial_of(user));
}

static void fire(void *user) {
    script_fire(serial_of(user));
}

static void destroy(void *user) {
    script_destroy(serial_of(user));
}

static const char *id_text(int id) {
    static const char *const ids[] = {"unused", "a", "b", "c"};
    return ids[id];
}

static eb_observer observe(const model_op *op, registration *self) {
    const eb_observer_options options = {.user = self,
                                         .id = op->id != 0 ? id_text(op->id) : NULL,
                                         .owner = op->owner,
                                         .destroy = op->destroy ? destroy : NULL,
                                         .priority = op->priority,
                                         .once = op->once,
                                         .catch_up = op->catch_up};
    const eb_type *type = type_for(op->type);
    const eb_callback callback = callback_for(op->type, op->flavour);
    switch (op->flavour) {
    case FLAVOUR_TYPED:
        return eb_observe_typed(host.bus, op->address, type, callback, &options);
    case FLAVOUR_RAW:
        return eb_observe_raw(host.bus, op->address, type, (eb_raw_callback)callback, &options);
    default:
        return eb_observe_name(host.bus, op->address, type->name, (eb_raw_callback)callback,
                               &options);
    }
}

static eb_timer set_timer(const model_op *op, registration *self, void *event) {
    const eb_timer_options options = {.user = self,
                                      .owner = op->owner,
                                      .destroy = op->destroy ? destroy : NULL,
                                      .repeat = op->count == 0,
                                      .transient = op->transient,
                                      .clock = op->clock,
                                      .first = op->first,
                                      .count = op->once ? 0 : (uint64_t)op->count};
    const eb_type *type = type_for(op->type);
    return op->flavour == FLAVOUR_NAMED
               ? eb_enqueue_after_move(host.bus, op->seconds, op->address, type, event, &options)
               : eb_enqueue_after_raw(host.bus, op->seconds, op->address, type, event, &options);
}

static bool add(const model_op *op, void *event) {
    registration *self = &registrations[op->serial];
    const eb_watcher_options watching = {self, op->owner, op->destroy ? destroy : NULL, !op->once,
                                         NULL};
    *self = (registration){.made = *op};
    if (op->verb == DO_OBSERVE) {
        self->observer = observe(op, self);
    } else if (op->verb == DO_SET_TIMER) {
        self->timer = set_timer(op, self, event);
    } else if (op->verb == DO_WATCH) {
        self->watcher = eb_watch_raw(host.bus, holds, fire, &watching);
    } else {
        self->watcher =
            eb_watch_emit_raw(host.bus, holds, op->address, type_for(op->type), event, &watching);
    }
    return (self->observer.id | self->timer.id | self->watcher.id) != 0;
}

// The macros inline their own paths, so the plain type goes through them too.
static eb_status send(const model_op *op, void *event) {
    const bool typed = op->type == TYPE_PLAIN && op->flavour != FLAVOUR_RAW;
    const eb_type *type = type_for(op->type);
    switch (op->verb) {
    case DO_EMIT:
        return typed ? eb_emit(host.bus, op->address, Plain, op->value)
                     : eb_emit_raw(host.bus, op->address, type, event);
    case DO_DELIVER:
        return typed ? eb_deliver(host.bus, op->address, Plain, (Plain *)event)
                     : eb_deliver_raw(host.bus, op->address, type, event);
    case DO_ENQUEUE:
        if (op->flavour == FLAVOUR_NAMED) {
            return eb_enqueue_move(host.bus, op->address, type, event);
        }
        return typed ? eb_enqueue(host.bus, op->address, Plain, op->value)
                     : eb_enqueue_raw(host.bus, op->address, type, event);
    case DO_BUBBLE:
        return eb_bubble_raw(host.bus, op->address, type, event);
    case DO_EMIT_EACH:
        return eb_emit_each_raw(host.bus, op->crowd, MODEL_CROWD, type, event);
    case DO_ENQUEUE_LATEST:
        return eb_enqueue_latest_raw(host.bus, op->address, type, event);
    case DO_ENQUEUE_MANY:
        return eb_enqueue_many_raw(host.bus, op->crowd, MODEL_CROWD, type, event);
    case DO_RETAIN:
        return eb_retain_raw(host.bus, op->address, type, event);
    default:
        return eb_post_raw(inbox, op->address, type, event);
    }
}

// Changes that no callback should be able to tell.
static void tune(const model_op *op) {
    const eb_allocator allocator = fixture_allocator(&host);
    const eb_type *type = type_for(op->type);
    switch (op->value % 8) {
    case 0:
        eb_use_pool(host.bus, type, NULL);
        break;
    case 1:
        eb_use_arena(host.bus, type, NULL);
        break;
    case 2:
        eb_use_allocator(host.bus, type, &allocator);
        break;
    case 3:
        eb_bus_reserve(host.bus, &(eb_reserve_desc){.observers = (size_t)op->serial,
                                                    .bytes = (size_t)op->subject * 16});
        break;
    case 4:
        eb_reserve_type(host.bus, type, (size_t)op->serial);
        break;
    case 5:
        eb_declare(host.bus, type);
        break;
    default:
        if (setup.traced) {
            host_toggle_tracer();
        }
    }
}

static int64_t count(void) {
    const eb_stats stats = eb_bus_stats(host.bus);
    script_expect(eb_has_queued(host.bus) == (stats.queued != 0), "eb_has_queued() as the stats");
    return (int64_t)(stats.queued * 10000 + stats.observers);
}

// A failure is logged, and the log hook may have played the same operation.
static void replace_inbox(void) {
    eb_inbox *made = eb_inbox_create(host.bus, INBOX_BYTES);
    eb_inbox *old = inbox;
    inbox = made;
    eb_inbox_destroy(old);
}

static void toggle_reader(const model_op *op) {
    eb_reader **reader = &readers[op->type][op->on];
    eb_reader *made = *reader == NULL ? eb_reader_create_raw(host.bus, type_for(op->type)) : NULL;
    eb_reader *old = *reader;
    *reader = made;
    eb_reader_destroy(old);
}

static int64_t read_events(const model_op *op) {
    eb_reader *reader = readers[op->type][op->on];
    const eb_type *type = type_for(op->type);
    const eb_address *targets = NULL;
    size_t length = 0;
    const char *events = reader != NULL ? eb_read_raw(reader, type, &length, &targets) : NULL;
    uint32_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        sum = model_fold(sum, targets[i], value_of(op->type, events + i * type->size));
    }
    return sum;
}

static int64_t retained(const model_op *op) {
    const void *event = eb_retained_raw(host.bus, op->address, type_for(op->type));
    return event != NULL ? value_of(op->type, event) : -1;
}

static eb_status save(void) {
    eb_buffer made = {0};
    declare_types(host.bus);
    const eb_status status = eb_save(host.bus, eb_buffer_output(&made), NULL);
    eb_buffer_free(status == EB_OK ? &saved : &made);
    saved = status == EB_OK ? made : saved;
    return status;
}

static eb_status load(void) {
    const bool calm = script_calm(true);
    declare_types(host.bus);
    script_calm(calm);
    if (saved.size == 0) {
        return EB_ERR_NOT_FOUND;
    }
    // A hook may save again meanwhile.
    eb_buffer loading = saved;
    saved = (eb_buffer){0};
    const eb_status status = eb_load(host.bus, loading.bytes, loading.size, NULL);
    if (saved.size == 0) {
        saved = loading;
    } else {
        eb_buffer_free(&loading);
    }
    return status;
}

// Whether the operation is one of those that give nothing.
static bool command(const model_op *op) {
    switch (op->verb) {
    case DO_CLEAR_OBSERVERS:
        eb_clear_observers(host.bus, op->address);
        return true;
    case DO_DROP_OWNED:
        eb_drop_owned(host.bus, op->address);
        return true;
    case DO_CLEAR_ENTITIES:
        eb_clear_entities(host.bus);
        return true;
    case DO_CLEAR:
        eb_bus_clear(host.bus);
        return true;
    case DO_REPLACE_INBOX:
        replace_inbox();
        return true;
    case DO_TOGGLE_READER:
        toggle_reader(op);
        return true;
    case DO_TUNE:
        tune(op);
        return true;
    case DO_TRIM:
        eb_bus_trim(host.bus);
        return true;
    default:
        return op->verb == DO_SYNC || op->verb == DO_DELETE;
    }
}

static int64_t perform(const model_op *op, void *event) {
    eb_bus *bus = host.bus;
    const eb_type *type = type_for(op->type);
    const registration *subject = &registrations[op->subject];
    switch (op->verb) {
    case DO_OBSERVE:
    case DO_SET_TIMER:
    case DO_WATCH:
    case DO_WATCH_EMIT:
        return add(op, event);
    case DO_UNOBSERVE:
        return eb_unobserve(bus, subject->observer);
    case DO_MUTE:
        return eb_mute(bus, subject->observer, op->on);
    case DO_CANCEL:
        return eb_cancel(bus, subject->timer);
    case DO_CANCEL_AT:
        return (int64_t)eb_cancel_at_raw(bus, op->address, type);
    case DO_RESCHEDULE:
        return eb_reschedule(bus, subject->timer, op->seconds);
    case DO_PAUSE:
        return eb_pause_timer(bus, subject->timer, op->on);
    case DO_TIME_LEFT:
        return eb_is_pending(bus, subject->timer)
                   ? (int64_t)(eb_time_left(bus, subject->timer) * 1e6)
                   : -1;
    case DO_SET_SCALE:
        return eb_set_time_scale(bus, op->clock, op->scale);
    case DO_UNWATCH:
        return eb_unwatch(bus, subject->watcher);
    case DO_STOP_BY_CALLBACK:
        return (int64_t)eb_stop_observing_raw(bus, op->address, type,
                                              callback_for(op->type, op->flavour));
    case DO_STOP_BY_ID:
        return (int64_t)eb_stop_observing_id_raw(bus, op->address, type, id_text(op->id));
    case DO_FORGET:
        return eb_forget_type(bus, type->name);
    case DO_DELIVER:
    case DO_BUBBLE: {
        const eb_status status = send(op, event);
        return (int64_t)value_of(op->type, event) * 100 + status;
    }
    case DO_SPAWN:
        return eb_spawn(bus, op->address);
    case DO_DESPAWN:
        return eb_despawn(bus, op->address);
    case DO_DESPAWN_LATER:
        return eb_despawn_later(bus, op->address);
    case DO_DISPATCH:
        return eb_dispatch_queued(bus);
    case DO_DISPATCH_SOME:
        return eb_dispatch_some(bus, (size_t)op->budget);
    case DO_DRAIN:
        return eb_drain_inboxes(bus);
    case DO_ADVANCE:
        return eb_advance_timers(bus, op->seconds);
    case DO_POLL:
        return eb_poll_watchers(bus);
    case DO_UPDATE:
        return op->flavour == FLAVOUR_NAMED ? eb_update_some(bus, op->seconds, (size_t)op->budget)
                                            : eb_update(bus, op->seconds);
    case DO_READ:
        return read_events(op);
    case DO_RETAINED:
        return retained(op);
    case DO_DROP_RETAINED:
        return eb_drop_retained_raw(bus, op->address, type);
    case DO_SAVE:
        return save();
    case DO_LOAD:
        return load();
    case DO_HAS_OBSERVERS:
        return eb_has_observers_raw(bus, op->address, type);
    case DO_IS_LIVE:
        return eb_is_observing(bus, subject->observer) + eb_is_pending(bus, subject->timer) +
               eb_is_watching(bus, subject->watcher);
    case DO_IS_DEAD:
        return eb_is_dead(bus, op->address);
    case DO_COUNT:
        return count();
    default:
        return command(op) ? EB_OK : send(op, event);
    }
}

static int64_t apply(const model_op *op) {
    instances events;
    make_events(op, &events);
    if (setup.flaky) {
        host.starved = op->value % 4 == 0;
    }
    const int64_t result = perform(op, events.bytes);
    host_check_nothing_left(op->address);
    host_check_nothing_left(op->owner);
    for (int i = 0; i < MODEL_CROWD && (op->verb == DO_ENQUEUE_MANY || op->verb == DO_LOAD); i++) {
        host_check_nothing_left(op->crowd[i]);
    }
    return result;
}

// A descriptor's first use takes a longer way, with more calls of hooks. Without this, a seed would
// not play alone as it does after others.
static void use_each_descriptor(void) {
    eb_bus *bus = eb_bus_create(NULL);
    for (model_type type = TYPE_PLAIN; type < TYPE_COUNT; type++) {
        eb_declare(bus, type_for(type));
    }
    eb_emit(bus, 1, Plain);
    eb_spawn(bus, 1);
    eb_despawn_later(bus, 1);
    eb_dispatch_queued(bus);
    eb_bus_destroy(bus);
}

static void open_bus(model_setup given) {
    use_each_descriptor();
    setup = given;
    owned_copies = 0;
    memset(registrations, 0, sizeof registrations);
    memset((void *)readers, 0, sizeof readers);
    host_open(setup);
    inbox = eb_inbox_create(host.bus, INBOX_BYTES);
}

static void set_fiber(int fiber) {
    host.starved = false;
    script_expect(eb_set_fiber(host.bus, (uint64_t)fiber) == EB_OK, "a switch of fibers");
}

static void close_bus(void) {
    script_expect(eb_bus_stats(host.bus).in_flight == 0, "nothing in flight at the end");
    inbox = NULL;
    host.starved = true;
    script_expect(eb_bus_destroy(host.bus) == EB_OK, "an idle bus at the end");
    for (int i = 0; i < TYPE_SPAWN * MODEL_READERS; i++) {
        eb_reader_destroy(readers[i / MODEL_READERS][i % MODEL_READERS]);
    }
    eb_buffer_free(&saved);
    script_expect(host.bytes == 0, "all memory released");
    script_expect(owned_copies == 0, "every copy dropped");
}

const model_player bus_player = {open_bus, apply, set_fiber, close_bus};
