// Hooks that call the bus, and contexts that are copied or kept.
#include "support/stage.h"

#include <eventbus/reader.h>
#include <eventbus/retained.h>

// An event whose hooks do `meddle`, once they are armed.
typedef struct Busy {
    int number;
} Busy;

static void (*meddle)(eb_bus *bus);
static int copies;

static void run_meddler(void) {
    void (*action)(eb_bus *bus) = meddle;
    meddle = NULL;
    if (action != NULL) {
        action(stage.fixture.bus);
    }
}

static bool copy_busy(void *to, const void *from) {
    run_meddler();
    *(Busy *)to = *(const Busy *)from;
    copies++;
    return true;
}

static void move_busy(void *to, void *from) {
    copy_busy(to, from);
}

static void drop_busy(void *event) {
    copies -= ((Busy *)event)->number == 7;
    ((Busy *)event)->number = 0;
}

static const eb_type busy = {.name = "test.Busy",
                             .size = sizeof(Busy),
                             .alignment = _Alignof(Busy),
                             .copy = copy_busy,
                             .move = move_busy,
                             .drop = drop_busy};

typedef enum place {
    QUEUE,
    QUEUE_BY_MOVE,
    LATEST,
    BULK,
    TIMER,
    TIMER_BY_MOVE,
    REPEAT,
    WATCHER,
    DRAIN,
    RETAINED,
    READER,
    PLACES,
} place;

// Sends one event to entity 1 by way of a place that stores it, where a hook does `action`.
static void send_through(eb_bus *bus, place where, void (*action)(eb_bus *bus)) {
    Busy event = {7};
    eb_inbox *inbox = eb_inbox_create(bus, 256);
    eb_reader *reader = where == READER ? eb_reader_create_raw(bus, &busy) : NULL;
    meddle = where != REPEAT && where != DRAIN ? action : NULL;
    if (where == QUEUE) {
        eb_enqueue_raw(bus, 1, &busy, &event);
    } else if (where == QUEUE_BY_MOVE) {
        eb_enqueue_move(bus, 1, &busy, &event);
    } else if (where == LATEST) {
        eb_enqueue_latest_raw(bus, 1, &busy, &event);
    } else if (where == BULK) {
        eb_enqueue_many_raw(bus, &(eb_address){1}, 1, &busy, &event);
    } else if (where == TIMER || where == REPEAT) {
        eb_enqueue_after_raw(bus, 1, 1, &busy, &event,
                             &(eb_timer_options){.repeat = where == REPEAT});
    } else if (where == TIMER_BY_MOVE) {
        eb_enqueue_after_move(bus, 1, 1, &busy, &event, NULL);
    } else if (where == WATCHER) {
        eb_watch_emit_raw(bus, always, 1, &busy, &event, NULL);
    } else if (where == DRAIN) {
        eb_post_raw(inbox, 1, &busy, &event);
    } else if (where == RETAINED) {
        eb_retain_raw(bus, 1, &busy, &event);
    } else {
        eb_emit_raw(bus, 1, &busy, &event);
    }
    meddle = where != REPEAT && where != DRAIN ? meddle : action;
    eb_update(bus, 1);
    eb_dispatch_queued(bus);
    assert_true(meddle == NULL);
    eb_reader_destroy(reader);
    eb_inbox_destroy(inbox);
}

static int busy_heard;
static int hits_heard;

static void count_busy(void *event, eb_context *ctx) {
    (void)ctx;
    busy_heard += ((Busy *)event)->number == 7 ? 1 : 100;
}

static void count_hit(Hit *event, eb_context *ctx) {
    (void)ctx;
    assert_int_equal(event->amount, hits_heard++);
}

static void in_every_place(eb_bus *bus, void (*action)(eb_bus *bus), void (*check)(place where)) {
    for (place where = QUEUE; where < PLACES; where++) {
        busy_heard = hits_heard = 0;
        eb_observe_name(bus, EB_ANY, busy.name, count_busy, NULL);
        eb_observe(bus, EB_WORLD, Hit, count_hit);
        send_through(bus, where, action);
        check(where);
        eb_bus_clear(bus);
        assert_int_equal(copies, 0);
    }
}

enum { FLOOD = 700 };

// Fills a page of the queue, and makes every table move.
static void flood(eb_bus *bus) {
    eb_bus_trim(bus);
    for (int i = 0; i < FLOOD; i++) {
        queue_hit(bus, EB_WORLD, i);
        eb_enqueue_latest(bus, 2 + (eb_address)i, Ping);
        eb_enqueue_after(bus, 9, 2 + (eb_address)i, Ping);
        eb_watch(bus, never, fire);
    }
}

static void flood_and_dispatch(eb_bus *bus) {
    flood(bus);
    eb_dispatch_queued(bus);
}

static void all_arrives(place where) {
    (void)where;
    assert_int_equal(busy_heard, 1);
    assert_int_equal(hits_heard, FLOOD);
}

static void a_hook_that_stores_an_event_may_fill_or_dispatch_the_queue(eb_bus *bus) {
    in_every_place(bus, flood, all_arrives);
    in_every_place(bus, flood_and_dispatch, all_arrives);
}

static void forget(eb_bus *bus) {
    eb_forget_type(bus, busy.name);
    eb_bus_trim(bus);
}

static void clear(eb_bus *bus) {
    eb_bus_clear(bus);
    eb_bus_trim(bus);
}

static void despawn(eb_bus *bus) {
    eb_despawn(bus, 1);
}

static void at_most_one_arrives(place where) {
    (void)where;
    assert_in_range(busy_heard, 0, 1);
}

static void a_hook_that_stores_an_event_may_remove_its_type_or_its_target(eb_bus *bus) {
    in_every_place(bus, forget, at_most_one_arrives);
    in_every_place(bus, clear, at_most_one_arrives);
    in_every_place(bus, despawn, at_most_one_arrives);
}

static void dispatch(eb_bus *bus) {
    eb_dispatch_queued(bus);
}

static void a_timers_event_outlasts_a_copy_hook_that_delivers_its_last_firing(eb_bus *bus) {
    busy_heard = 0;
    eb_observe_name(bus, 1, busy.name, count_busy, NULL);
    eb_enqueue_after_raw(bus, 1, 1, &busy, &(Busy){7}, &(eb_timer_options){.count = 2});
    meddle = dispatch;
    eb_update(bus, 2);
    assert_int_equal(busy_heard, 2);
    assert_int_equal(copies, 0);
}

static void destroy(eb_bus *bus) {
    assert_refused(eb_bus_destroy(bus), EB_ERR_BUSY, "cannot be destroyed");
}

static void a_hook_that_stores_an_event_cannot_destroy_the_bus(eb_bus *bus) {
    in_every_place(bus, destroy, at_most_one_arrives);
}

// What a sealed hook tries to change, and how it went.
static struct {
    fixture host;
    eb_inbox *inbox;
    eb_observer observer;
    eb_timer timer;
    eb_watcher watcher;
    bool armed;
    int tries;
    int accepted;
} sealed;

static void try_every_change(void) {
    eb_bus *bus = sealed.host.bus;
    if (!sealed.armed) {
        return;
    }
    sealed.armed = false;
    const eb_status statuses[] = {
        hit(bus, 1, 0),
        eb_bubble(bus, 1, Hit, &(Hit){0}),
        queue_hit(bus, 1, 0),
        eb_enqueue_latest(bus, 1, Hit),
        eb_enqueue_many(bus, NULL, 1, Hit, &(Hit){0}),
        eb_retain(bus, 1, Hit),
        eb_update(bus, 1),
        eb_drain_inboxes(bus),
        eb_advance_timers(bus, 1),
        eb_poll_watchers(bus),
        eb_dispatch_queued(bus),
        eb_spawn(bus, 1),
        eb_despawn(bus, 1),
        eb_despawn_later(bus, 1),
        eb_set_permanent(bus, 1, true),
        eb_mute(bus, sealed.observer, true),
        eb_forget_type(bus, "test.Hit"),
        eb_unload(bus, 2),
        eb_use_pool(bus, eb_type_of(Hit), NULL),
        eb_bus_reserve(bus, &(eb_reserve_desc){.observers = 1000}),
        eb_set_fiber(bus, 1),
        eb_attach(bus, &(eb_layer){0}, NULL),
        eb_bus_destroy(bus),
        eb_bus_destroy_later(bus),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof statuses[0]; i++) {
        if (statuses[i] != EB_ERR_BUSY) {
            note("call%d:%s", (int)i, eb_status_name(statuses[i]));
        }
    }
    sealed.accepted += (eb_observe(bus, 1, Hit, hear).id != 0) +
                       (eb_enqueue_after(bus, 1, 1, Hit).id != 0) +
                       (eb_watch(bus, always, fire).id != 0) + eb_unobserve(bus, sealed.observer) +
                       eb_cancel(bus, sealed.timer) + eb_unwatch(bus, sealed.watcher) +
                       (eb_declare(bus, eb_type_of(Parcel)) != NULL) +
                       (eb_inbox_create(bus, 64) != NULL) + (eb_reader_create(bus, Hit) != NULL);
    eb_clear_observers(bus, 1);
    eb_drop_owned(bus, 2);
    eb_clear_entities(bus);
    eb_bus_clear(bus);
    eb_bus_trim(bus);
    sealed.tries += eb_post(sealed.inbox, 1, Hit, 5) == EB_OK;
}

static void *allocate(void *context, size_t size, size_t alignment) {
    try_every_change();
    return fixture_allocator(context).allocate(context, size, alignment);
}

static void release(void *context, void *memory, size_t size, size_t alignment) {
    try_every_change();
    fixture_allocator(context).release(context, memory, size, alignment);
}

static void trace(void *state, const eb_trace *record) {
    (void)state, (void)record;
    try_every_change();
}

static eb_bus *open_sealed(void) {
    memset(&sealed, 0, sizeof sealed);
    eb_bus *bus = sealed.host.bus = eb_bus_create(&(eb_bus_desc){
        .allocator = {allocate, release, &sealed.host}, .log = fixture_logger(&sealed.host)});
    sealed.inbox = eb_inbox_create(bus, 256);
    sealed.observer = eb_observe(bus, 1, Hit, hear, .user = "a", .owner = 2);
    sealed.timer = eb_enqueue_after(bus, 9, 1, Hit);
    sealed.watcher = eb_watch(bus, never, fire);
    hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    assert_journal("a1");
    return bus;
}

static void assert_only_the_post_got_through(eb_bus *bus) {
    assert_int_equal(sealed.tries, 1);
    assert_int_equal(sealed.accepted, 0);
    assert_logged(&sealed.host, "post to an inbox instead");
    assert_true(eb_is_pending(bus, sealed.timer) && eb_is_watching(bus, sealed.watcher));
    assert_ok(eb_update(bus, 1));
    assert_journal("a2 a5");
    fixture_close(&sealed.host);
}

static void an_allocator_can_only_post(eb_bus *bus) {
    for (int releasing = 0; releasing < 2; releasing++) {
        bus = open_sealed();
        sealed.armed = !releasing;
        assert_ok(eb_bus_reserve(bus, &(eb_reserve_desc){.observers = 100}));
        sealed.armed = releasing;
        eb_bus_trim(bus);
        assert_only_the_post_got_through(bus);
    }
}

static eb_context *asking;

// It frees first, and fills the memory with what no live record holds.
static void release_and_ask(void *context, void *memory, size_t size, size_t alignment) {
    fixture_allocator(context).release(context, memset(memory, 0, size), size, alignment);
    if (asking != NULL) {
        sealed.tries++;
        sealed.accepted += eb_current_observer(asking).id == sealed.observer.id &&
                           eb_is_observing(asking->bus, sealed.observer);
    }
}

static void observe_many(Hit *event, eb_context *ctx) {
    (void)event;
    asking = ctx;
    for (eb_address entity = 1; entity < 100; entity++) {
        eb_observe(ctx->bus, entity, Ping, hear_ping);
    }
    asking = NULL;
}

static void an_allocator_may_ask_about_observers_as_their_table_moves(eb_bus *bus) {
    memset(&sealed, 0, sizeof sealed);
    bus = eb_bus_create(&(eb_bus_desc){.allocator = {allocate, release_and_ask, &sealed.host}});
    sealed.observer = eb_observe(bus, 1, Hit, observe_many);
    hit(bus, 1, 0);
    assert_true(sealed.tries > 0);
    assert_int_equal(sealed.accepted, sealed.tries);
    assert_ok(eb_bus_destroy(bus));
}

static void a_trace_hook_can_only_post(eb_bus *bus) {
    static const eb_layer tracer = {.trace = trace};
    bus = open_sealed();
    eb_attach(bus, &tracer, NULL);
    sealed.armed = true;
    assert_ok(hit(bus, 1, 3));
    assert_journal("a3");
    assert_only_the_post_got_through(bus);
}

static eb_context kept;

static void stop_through_a_copy(Say *event, eb_context *ctx) {
    struct {
        eb_context copy;
        unsigned char after[512];
    } local = {*ctx, {0}};
    kept = *ctx;
    const eb_type *type = eb_event_type(&local.copy);
    assert_ok(eb_lend_string(&local.copy, event, eb_find_field(type, "text"), "lent"));
    eb_stop(&local.copy);
    assert_true(eb_is_stopped(ctx) && eb_is_stopped(&local.copy));
    assert_memory_equal(local.after, (unsigned char[512]){0}, sizeof local.after);
    hear_say(event, &local.copy);
}

static void a_copy_of_a_context_works_until_its_observer_returns(eb_bus *bus) {
    eb_observe(bus, 1, Say, stop_through_a_copy, .user = "a");
    eb_observe(bus, 1, Say, hear_say, .user = "b");
    eb_observe(bus, 1, Hit, hear, .user = "c");
    assert_status(eb_emit(bus, 1, Say), EB_STOPPED);
    eb_stop(&kept);
    assert_complaint(EB_ERR_ARGUMENT, "has returned");
    eb_stop(&(eb_context){.bus = bus});
    assert_complaint(EB_ERR_ARGUMENT, "not one that an observer was given");
    assert_ok(hit(bus, 1, 0));
    assert_journal("a:lent c");
}

static void keep_and_nest(Hit *event, eb_context *ctx) {
    kept = *ctx;
    assert_ok(eb_emit(ctx->bus, 1, Ping));
    hear(event, ctx);
}

static void stop_the_outer(Ping *event, eb_context *ctx) {
    eb_stop(&kept);
    hear_ping(event, ctx);
}

static void a_nested_observer_can_stop_the_outer_delivery_through_a_copy(eb_bus *bus) {
    eb_observe(bus, 1, Hit, keep_and_nest, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    eb_observe(bus, 1, Ping, stop_the_outer, .user = "x");
    eb_observe(bus, 1, Ping, hear_ping, .user = "y");
    assert_status(hit(bus, 1, 0), EB_STOPPED);
    assert_journal("x y a");
}

static const stage_case tests[] = {
    stage_test(a_hook_that_stores_an_event_may_fill_or_dispatch_the_queue),
    stage_test(a_hook_that_stores_an_event_may_remove_its_type_or_its_target),
    stage_test(a_hook_that_stores_an_event_cannot_destroy_the_bus),
    stage_test(a_timers_event_outlasts_a_copy_hook_that_delivers_its_last_firing),
    stage_test(an_allocator_can_only_post),
    stage_test(an_allocator_may_ask_about_observers_as_their_table_moves),
    stage_test(a_trace_hook_can_only_post),
    stage_test(a_copy_of_a_context_works_until_its_observer_returns),
    stage_test(a_nested_observer_can_stop_the_outer_delivery_through_a_copy),
};

STAGE_SUITE(hooks, tests, NULL, STAGE_COLD | STAGE_TRACED | STAGE_NESTED);
