// The script's operations as calls to a real bus.
#include "model.h"

#include <stdlib.h>

enum { LONGEST_TEXT = 200, INBOX_BYTES = 1 << 17 };

// The types differ in how the bus stores them. `text` is `length` characters long.
EB_EVENT(Plain, "model.Plain", (int, value));
EB_EVENT(Text, "model.Text", (int, value), (int, length), (const char *, text));

typedef Text Owning;
static bool copy_owning(void *to, const void *from);
static void drop_owning(void *event);
EB_ADOPT_OWNING(Owning, copy_owning, drop_owning, "model.Owning", (int, value));

typedef struct Aligned {
    _Alignas(64) int value;
} Aligned;
EB_ADOPT(Aligned, "model.Aligned", (int, value));

typedef union instance {
    Plain plain;
    Text text;
    Aligned aligned;
} instance;

static const eb_type *const types[TYPE_COUNT] = {
    eb_type_of(Plain),   eb_type_of(Text),        eb_type_of(Owning),
    eb_type_of(Aligned), eb_type_of(eb_on_spawn), eb_type_of(eb_on_despawn),
};

typedef struct registration {
    model_op made;
    eb_observer observer;
    eb_timer timer;
    eb_watcher watcher;
} registration;

static model_setup setup;
static fixture host;
static eb_inbox *inbox;
static registration registrations[MODEL_STEPS];
static int copies;

eb_bus *played_bus(void) {
    return host.bus;
}

static bool copy_owning(void *to, const void *from) {
    const Owning *original = from;
    char *text = malloc((size_t)original->length + 1);
    if (text == NULL) {
        return false;
    }
    memcpy(text, original->text, (size_t)original->length + 1);
    *(Owning *)to = (Owning){original->value, original->length, text};
    copies++;
    return true;
}

static void drop_owning(void *event) {
    free((void *)((Owning *)event)->text);
    copies--;
    script_hook();
}

static int serial_of(const void *user) {
    return ((const registration *)user)->made.serial;
}

static void check_event(model_type type, const void *event) {
    script_expect((uintptr_t)event % types[type]->alignment == 0, "an aligned event");
    if (type == TYPE_TEXT || type == TYPE_OWNING) {
        const Text *text = event;
        script_expect(strspn(text->text, "x") == (size_t)text->length, "an intact string");
    }
}

static void hear(void *event, eb_context *ctx) {
    const registration *self = ctx->user;
    const model_type type = self->made.type;
    const eb_context before = *ctx;
    check_event(type, event);
    // The bus's own events have no value, so the reference's is not compared.
    const model_stop stop =
        script_hear(self->made.serial, ctx->address, ctx->target, type < TYPE_SPAWN ? event : NULL);
    check_event(type, event);
    script_expect(ctx->bus == host.bus && ctx->user == before.user &&
                      ctx->address == before.address && ctx->target == before.target &&
                      strcmp(eb_event_type(ctx)->name, types[type]->name) == 0,
                  "a context that lasts for the call");
    if (stop == STOP_NOW) {
        eb_stop(ctx);
    } else if (stop == STOP_BUBBLING) {
        eb_stop_bubbling(ctx);
    }
}

#define TYPED_CALLBACK(Type)                                                                       \
    static void hear_##Type(Type *event, eb_context *ctx) { /* NOLINT(bugprone-macro-*) */         \
        hear(event, ctx);                                                                          \
    }
TYPED_CALLBACK(Plain)
TYPED_CALLBACK(Text)
TYPED_CALLBACK(Owning)
TYPED_CALLBACK(Aligned)
TYPED_CALLBACK(eb_on_spawn)
TYPED_CALLBACK(eb_on_despawn)

static const eb_callback typed_callbacks[TYPE_COUNT] = {
    (eb_callback)hear_Plain,   (eb_callback)hear_Text,        (eb_callback)hear_Owning,
    (eb_callback)hear_Aligned, (eb_callback)hear_eb_on_spawn, (eb_callback)hear_eb_on_despawn,
};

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
                                         .once = op->once};
    const eb_type *type = types[op->type];
    switch (op->flavour) {
    case FLAVOUR_TYPED:
        return eb_observe_typed(host.bus, op->address, type, typed_callbacks[op->type], &options);
    case FLAVOUR_RAW:
        return eb_observe_raw(host.bus, op->address, type, hear, &options);
    default:
        return eb_observe_name(host.bus, op->address, type->name, hear, &options);
    }
}

static double seconds(const model_op *op) {
    return (double)op->amount / MODEL_TICKS_PER_SECOND;
}

static bool add(const model_op *op, const instance *event) {
    registration *self = &registrations[op->serial];
    const eb_timer_options timing = {.user = self,
                                     .owner = op->owner,
                                     .destroy = op->destroy ? destroy : NULL,
                                     .repeat = !op->once};
    const eb_watcher_options watching = {self, op->owner, timing.destroy, !op->once, 0};
    const eb_type *type = types[op->type];
    self->made = *op;
    if (op->verb == DO_OBSERVE) {
        self->observer = observe(op, self);
    } else if (op->verb == DO_SET_TIMER) {
        self->timer =
            eb_enqueue_after_raw(host.bus, seconds(op), op->address, type, event, &timing);
    } else if (op->verb == DO_WATCH) {
        self->watcher = eb_watch_raw(host.bus, holds, fire, &watching);
    } else {
        self->watcher = eb_watch_emit_raw(host.bus, holds, op->address, type, event, &watching);
    }
    return (self->observer.id | self->timer.id | self->watcher.id) != 0;
}

// The macros inline their own paths, so the plain type goes through them too.
static eb_status send(const model_op *op, instance *event) {
    const bool typed = op->type == TYPE_PLAIN && op->flavour != FLAVOUR_RAW;
    const eb_type *type = types[op->type];
    switch (op->verb) {
    case DO_EMIT:
        return typed ? eb_emit(host.bus, op->address, Plain, op->value)
                     : eb_emit_raw(host.bus, op->address, type, event);
    case DO_DELIVER:
        return typed ? eb_deliver(host.bus, op->address, Plain, &event->plain)
                     : eb_deliver_raw(host.bus, op->address, type, event);
    case DO_ENQUEUE:
        return typed ? eb_enqueue(host.bus, op->address, Plain, op->value)
                     : eb_enqueue_raw(host.bus, op->address, type, event);
    case DO_BUBBLE:
        return eb_bubble_raw(host.bus, op->address, type, event);
    case DO_EMIT_EACH:
        return eb_emit_each_raw(host.bus, op->crowd, MODEL_CROWD, type, event);
    case DO_ENQUEUE_LATEST:
        return eb_enqueue_latest_raw(host.bus, op->address, type, event);
    default:
        return eb_post_raw(inbox, op->address, type, event);
    }
}

static void ignore_trace(void *state, const eb_trace *trace) {
    (void)state;
    script_expect(trace->type != NULL, "a type in every trace record");
}

// Changes that no callback should be able to tell.
static void tune(const model_op *op) {
    static const eb_layer tracer = {.trace = ignore_trace};
    const eb_allocator allocator = fixture_allocator(&host);
    const eb_type *type = types[op->type];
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
        eb_bus_reserve(host.bus, &(eb_reserve_desc){.observers = (size_t)op->serial});
        break;
    case 4:
        eb_reserve_type(host.bus, type, (size_t)op->serial);
        break;
    case 5:
        eb_declare(host.bus, type);
        break;
    default:
        if (eb_attached(host.bus, &tracer) != NULL) {
            eb_detach(host.bus, &tracer, &host);
        } else if (setup.traced) {
            eb_attach(host.bus, &tracer, &host);
        }
    }
}

static int64_t count(void) {
    const eb_stats stats = eb_bus_stats(host.bus);
    script_expect(eb_has_queued(host.bus) == (stats.queued != 0), "eb_has_queued() as the stats");
    return (int64_t)(stats.queued * 10000 + stats.observers);
}

static void replace_inbox(void) {
    eb_inbox *old = inbox;
    inbox = eb_inbox_create(host.bus, INBOX_BYTES);
    eb_inbox_destroy(old);
}

static int64_t perform(const model_op *op, instance *event) {
    eb_bus *bus = host.bus;
    const eb_type *type = types[op->type];
    const registration *subject = &registrations[op->subject];
    switch (op->verb) {
    case DO_OBSERVE:
    case DO_SET_TIMER:
    case DO_WATCH:
    case DO_WATCH_EMIT:
        return add(op, event);
    case DO_UNOBSERVE:
        return eb_unobserve(bus, subject->observer);
    case DO_CANCEL:
        return eb_cancel(bus, subject->timer);
    case DO_UNWATCH:
        return eb_unwatch(bus, subject->watcher);
    case DO_STOP_BY_CALLBACK:
        return (int64_t)eb_stop_observing_raw(
            bus, op->address, type,
            op->flavour == FLAVOUR_TYPED ? typed_callbacks[op->type] : (eb_callback)hear);
    case DO_STOP_BY_ID:
        return (int64_t)eb_stop_observing_id_raw(bus, op->address, type, id_text(op->id));
    case DO_FORGET:
        return eb_forget_type(bus, type->name);
    case DO_DELIVER:
    case DO_BUBBLE: {
        const eb_status status = send(op, event);
        return (int64_t)event->plain.value * 100 + status;
    }
    case DO_SPAWN:
        return eb_spawn(bus, op->address);
    case DO_DESPAWN:
        return eb_despawn(bus, op->address);
    case DO_DISPATCH:
        return eb_dispatch_queued(bus);
    case DO_DISPATCH_SOME:
        return eb_dispatch_some(bus, (size_t)op->amount);
    case DO_DRAIN:
        return eb_drain_inboxes(bus);
    case DO_ADVANCE:
        return eb_advance_timers(bus, seconds(op));
    case DO_POLL:
        return eb_poll_watchers(bus);
    case DO_UPDATE:
        return eb_update(bus, seconds(op));
    case DO_HAS_OBSERVERS:
        return eb_has_observers_raw(bus, op->address, type);
    case DO_IS_LIVE:
        return eb_is_observing(bus, subject->observer) + eb_is_pending(bus, subject->timer) +
               eb_is_watching(bus, subject->watcher);
    case DO_COUNT:
        return count();
    case DO_CLEAR_OBSERVERS:
        eb_clear_observers(bus, op->address);
        break;
    case DO_DROP_OWNED:
        eb_drop_owned(bus, op->address);
        break;
    case DO_CLEAR_ENTITIES:
        eb_clear_entities(bus);
        break;
    case DO_CLEAR:
        eb_bus_clear(bus);
        break;
    case DO_REPLACE_INBOX:
        replace_inbox();
        break;
    case DO_TUNE:
        tune(op);
        break;
    default:
        return send(op, event);
    }
    return EB_OK;
}

static int64_t apply(const model_op *op) {
    char text[LONGEST_TEXT + 1] = {0};
    const int length = op->value % LONGEST_TEXT;
    instance event = {.text = {op->value, length, memset(text, 'x', (size_t)length)}};
    if (setup.flaky) {
        host.starved = op->value % 4 == 0;
    }
    return perform(op, &event);
}

static eb_address parent_of(void *user, eb_address entity) {
    (void)user;
    return script_parent(entity);
}

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    script_hook();
    return entity % 5 != 0;
}

static void free_entity(void *user, eb_address entity) {
    (void)user;
    script_free(entity);
}

static void open_bus(model_setup given) {
    setup = given;
    copies = 0;
    memset(registrations, 0, sizeof registrations);
    fixture_open(&host, &(eb_bus_desc){.parent_of = parent_of,
                                       .is_alive = setup.judges ? is_alive : NULL,
                                       .free_entity = setup.frees ? free_entity : NULL,
                                       .max_depth = setup.max_depth});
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
    script_expect(host.bytes == 0, "all memory released");
    script_expect(copies == 0, "every copy dropped");
}

const model_player bus_player = {open_bus, apply, set_fiber, close_bus};
