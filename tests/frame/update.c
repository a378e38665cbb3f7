// The frame as a whole: the order of its steps, and its memory.
#include "support/stage.h"

static eb_status take_turn(void *state, double seconds) {
    note("layer%g", seconds);
    queue_hit(state, 1, 5);
    return seconds == 2 ? EB_ERR_IO : EB_OK;
}

static const eb_layer layer = {.update = take_turn};

static void queue_from_watcher(void *bus) {
    note("watcher");
    queue_hit(bus, 1, 4);
}

static void an_update_is_inboxes_timers_watchers_layers_and_one_pass(eb_bus *bus) {
    eb_inbox *inbox = eb_inbox_create(bus, 256);
    eb_attach(bus, &layer, bus);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_watch(bus, always, queue_from_watcher, .user = bus);
    eb_enqueue_after(bus, 1, 1, Hit, 3);
    eb_post(inbox, 1, Hit, 2);
    queue_hit(bus, 1, 1);
    assert_ok(eb_update(bus, 1));
    assert_journal("watcher layer1 a1 a2 a3 a4 a5");
}

static void a_step_that_fails_does_not_keep_the_later_ones_from_running(eb_bus *bus) {
    eb_attach(bus, &layer, bus);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_status(eb_update(bus, 2), EB_ERR_IO);
    assert_journal("layer2 a5");
}

static void a_budget_limits_the_dispatch_and_every_step_still_runs(eb_bus *bus) {
    eb_attach(bus, &layer, bus);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_watch(bus, always, queue_from_watcher, .user = bus);
    eb_enqueue_after(bus, 1, 1, Hit, 3);
    eb_post(eb_inbox_create(bus, 256), 1, Hit, 2);
    assert_ok(eb_update_some(bus, 1, 0));
    assert_journal("watcher layer1");
    assert_ok(eb_update_some(bus, 0.5, 3));
    assert_journal("layer0.5 a2 a3 a4");
    assert_int_equal(eb_bus_stats(bus).queued, 2);
}

static void each_step_alone_does_only_its_part(eb_bus *bus) {
    eb_post(eb_inbox_create(bus, 256), 1, Hit, 1);
    eb_enqueue_after(bus, 0, 1, Hit, 2);
    eb_watch(bus, always, fire, .user = "watcher");
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_dispatch_queued(bus);
    eb_advance_timers(bus, 0);
    assert_journal("");
    eb_poll_watchers(bus);
    eb_dispatch_queued(bus);
    eb_drain_inboxes(bus);
    assert_journal("watcher a2");
    eb_dispatch_queued(bus);
    assert_journal("a1");
}

static void count(Say *event, eb_context *ctx) {
    (void)event;
    ++*(int *)ctx->user;
}

static void a_warm_frame_allocates_nothing_while_entities_come_and_go(eb_bus *bus) {
    eb_inbox *inbox = eb_inbox_create(bus, 1 << 14);
    size_t allocations = 0;
    int heard = 0;
    eb_observe(bus, EB_ANY, Say, count, .user = &heard);
    eb_enqueue_value_after(bus, 1, EB_WORLD, Parcel, &(Parcel){"x"}, .repeat = true);
    for (eb_address frame = 1; frame <= 100; frame++) {
        allocations = frame == 10 ? stage.fixture.allocations : allocations;
        for (eb_address i = 0; i < 20; i++) {
            const eb_address entity = frame << 32 | i;
            eb_post(inbox, entity, Say);
            eb_enqueue_latest(bus, entity, Say, "old");
            eb_enqueue_latest(bus, entity, Say);
            eb_enqueue_after(bus, 1, entity, Say);
            eb_enqueue_after(bus, 1000, entity, Say);
            eb_cancel(bus, eb_enqueue_after(bus, 1000, EB_WORLD, Say));
            eb_watch_emit(bus, always, entity, Say, &(Say){0});
            eb_watch(bus, never, fire, .owner = entity);
            eb_despawn(bus, (frame - 1) << 32 | (i + (frame == 1)));
        }
        eb_update(bus, 1);
    }
    assert_int_equal(heard, 100 * 20 * 4);
    assert_int_equal(stage.fixture.allocations, allocations);
}

// An update that runs out of memory loses nothing, so a second one delivers the rest.
static void update(fixture *host) {
    if (eb_update(host->bus, 1) != EB_OK) {
        assert_int_equal(host->last_status, EB_ERR_MEMORY);
    }
    assert_ok(eb_update(host->bus, 0) == EB_OK ? EB_OK : eb_update(host->bus, 0));
}

static void set_timers(fixture *host) {
    eb_bus *bus = host->bus;
    insist(host, eb_enqueue_value_after(bus, 0.5, 1, Parcel, &(Parcel){"x"}, .repeat = true).id);
    insist(host, eb_enqueue_value_after(bus, 1, 1, Parcel, &(Parcel){"y"}, .owner = 2,
                                        .user = "timer", .destroy = gone)
                     .id);
    for (eb_address i = 0; i < 40; i++) {
        insist(host, eb_enqueue_after(bus, 1, i, Hit).id);
    }
    insist(host, eb_observe(bus, 1, Parcel, hear_parcel, .user = "a").id);
    update(host);
    assert_journal("a:x a:x a:y ~timer");
}

static void watch(fixture *host) {
    eb_bus *bus = host->bus;
    insist(host, eb_watch(bus, always, fire, .user = "a", .owner = 2, .destroy = gone).id);
    insist(host, eb_watch_emit(bus, always, 1, Parcel, &(Parcel){"x"}, .repeat = true).id);
    for (int i = 0; i < 40; i++) {
        insist(host, eb_watch(bus, never, fire).id);
    }
    insist(host, eb_observe(bus, 1, Parcel, hear_parcel, .user = "b").id);
    update(host);
    assert_journal("a ~a b:x");
}

static void post(fixture *host) {
    eb_inbox *inbox = NULL;
    insist(host, (inbox = eb_inbox_create(host->bus, 1024)) != NULL);
    insist(host, eb_observe(host->bus, EB_ANY, Parcel, hear_parcel, .user = "a").id);
    eb_post(inbox, 2, Parcel, "dropped");
    eb_post(inbox, 1, Parcel, "x");
    eb_post(inbox, 1, Say);
    eb_post(inbox, 1, Parcel, "y");
    eb_despawn(host->bus, 2);
    eb_inbox_destroy(inbox);
    update(host);
    assert_journal("a:x a:y");
}

static void steer(fixture *host) {
    eb_bus *bus = host->bus;
    insist(host, eb_set_time_scale(bus, 3, 2) == EB_OK);
    eb_timer timer = {0};
    insist(host, (timer = eb_enqueue_value_after(bus, 9, 1, Hit, &(Hit){1}, .clock = 3)).id);
    assert_ok(eb_pause_timer(bus, timer, true));
    for (eb_address i = 0; i < 100; i++) {
        insist(host, eb_enqueue_value_after(bus, 9, EB_WORLD, Hit, &(Hit){0}, .clock = 3).id);
        insist(host, queue_hit(bus, i + 2, 0) == EB_OK);
    }
    for (eb_address i = 0; i < 100; i++) {
        assert_int_equal(eb_cancel_at(bus, i + 2, Hit), 1);
    }
    assert_ok(eb_reschedule(bus, timer, 2));
    assert_ok(eb_pause_timer(bus, timer, false));
    insist(host, eb_observe(bus, EB_ANY, Hit, hear, .user = "a").id);
    update(host);
    assert_journal("a1");
}

static void replace(fixture *host) {
    insist(host, eb_enqueue_latest(host->bus, 1, Parcel, "old") == EB_OK);
    for (eb_address i = 0; i < 40; i++) {
        insist(host, eb_enqueue_latest(host->bus, i, Parcel, "new") == EB_OK);
    }
    insist(host, eb_observe(host->bus, 1, Parcel, hear_parcel, .user = "a").id);
    update(host);
    assert_journal("a:new");
}

static void each_allocation_may_fail_and_nothing_is_lost(eb_bus *bus) {
    (void)bus;
    void (*const scenarios[])(fixture *) = {set_timers, steer, watch, post, replace};
    for (size_t i = 0; stage.path == STAGE_COLD && i < sizeof scenarios / sizeof *scenarios; i++) {
        assert_true(fixture_sweep(NULL, scenarios[i]) > 5);
    }
}

static void add_during_teardown(void *bus) {
    assert_false(eb_watch(bus, always, fire, .user = "a", .destroy = gone).id);
    assert_false(eb_enqueue_after(bus, 1, 1, Parcel, "x").id);
    assert_status(eb_enqueue_latest(bus, 1, Parcel, "x"), EB_ERR_CLOSED);
    assert_null(eb_inbox_create(bus, 256));
    note("refused");
}

static void nothing_can_be_added_to_a_bus_that_is_being_destroyed(eb_bus *bus) {
    fixture other;
    fixture_open(&other, NULL);
    bus = other.bus;
    eb_watch(bus, never, fire, .user = bus, .destroy = add_during_teardown);
    fixture_close(&other);
    assert_journal("refused");
}

static struct {
    eb_bus *bus;
    eb_timer timer;
    eb_watcher watcher;
} meddled;

static void meddle(void *state, const eb_trace *trace) {
    eb_bus *bus = meddled.bus;
    (void)state;
    if (trace->kind == EB_TRACE_QUEUED) {
        assert_false(eb_cancel(bus, meddled.timer) || eb_unwatch(bus, meddled.watcher));
        assert_false(eb_cancel_at(bus, 1, Hit) != 0 || eb_enqueue_after(bus, 1, 1, Hit).id != 0);
        const eb_status statuses[] = {eb_reschedule(bus, meddled.timer, 9),
                                      eb_pause_timer(bus, meddled.timer, true),
                                      eb_set_time_scale(bus, 0, 0),
                                      eb_advance_timers(bus, 1),
                                      eb_poll_watchers(bus),
                                      eb_drain_inboxes(bus),
                                      eb_update(bus, 1)};
        for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) {
            assert_status(statuses[i], EB_ERR_BUSY);
        }
        note("refused");
    }
}

static void a_trace_hook_cannot_change_the_frame(eb_bus *bus) {
    static const eb_layer meddler = {.trace = meddle};
    meddled.bus = bus;
    meddled.timer = eb_enqueue_after(bus, 1, 1, Hit, 1);
    meddled.watcher = eb_watch(bus, never, fire);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_attach(bus, &meddler, NULL);
    assert_ok(eb_update(bus, 1));
    assert_journal("refused a1");
    assert_complaint(EB_ERR_BUSY, "trace");
}

static eb_inbox *mailbox;

static void store_every_way(void *bus, const char *name) {
    note("forget:%s", name);
    assert_true(eb_enqueue_after(bus, 1, 1, Hit, 1).id != 0);
    assert_true(eb_watch_emit_raw(bus, always, 1, eb_type_of(Hit), &(Hit){2}, NULL).id != 0);
    assert_ok(eb_post(mailbox, 1, Hit, 3));
    assert_ok(eb_enqueue_latest(bus, 1, Hit, 4));
    assert_ok(eb_retain(bus, 1, Hit, 5));
}

static void forgetting_a_type_also_drops_what_a_layers_hook_stores_of_it(eb_bus *bus) {
    static const eb_layer hoarder = {.forget = store_every_way};
    mailbox = eb_inbox_create(bus, 256);
    eb_enqueue_after(bus, 5, 1, Ping);
    assert_ok(eb_attach(bus, &hoarder, bus));
    assert_ok(eb_forget_type(bus, "test.Hit"));
    assert_journal("forget:test.Hit");

    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_ok(eb_update(bus, 1));
    assert_journal("");
    assert_null(eb_retained(bus, 1, Hit));
}

static const stage_case tests[] = {
    stage_test(forgetting_a_type_also_drops_what_a_layers_hook_stores_of_it),
    stage_test(a_trace_hook_cannot_change_the_frame),
    stage_test(an_update_is_inboxes_timers_watchers_layers_and_one_pass),
    stage_test(a_step_that_fails_does_not_keep_the_later_ones_from_running),
    stage_test(a_budget_limits_the_dispatch_and_every_step_still_runs),
    stage_test(each_step_alone_does_only_its_part),
    stage_test(a_warm_frame_allocates_nothing_while_entities_come_and_go),
    stage_test(each_allocation_may_fail_and_nothing_is_lost),
    stage_test(nothing_can_be_added_to_a_bus_that_is_being_destroyed),
};

STAGE_SUITE(update, tests, NULL, STAGE_ALL);
