// Events that wait for the host's clock.
#include "support/random.h"
#include "support/stage.h"

#include <math.h>

static eb_timer victim;

static eb_timer every(eb_bus *bus, double seconds, int amount) {
    return eb_enqueue_value_after(bus, seconds, 1, Hit, &(Hit){amount}, .repeat = true);
}

static void time_passes_only_as_the_host_says(eb_bus *bus) {
    char text[] = "text";
    eb_observe(bus, 1, Say, hear_say, .user = "a");
    eb_update(bus, 100);
    const eb_timer timer = eb_enqueue_after(bus, 2.5, 1, Say, text);
    text[0] = '?';
    eb_update(bus, 2);
    for (int paused = 0; paused < 100; paused++) {
        eb_update(bus, 0);
    }
    assert_true(eb_is_pending(bus, timer));
    eb_update(bus, 0.499);
    assert_journal("");
    eb_update(bus, 0.001);
    assert_journal("a:text");
    assert_false(eb_is_pending(bus, timer));
    eb_update(bus, 10);
}

static void a_negative_or_non_finite_time_is_an_error_and_nothing_happens(eb_bus *bus) {
    const double times[] = {-1, -1e-300, NAN, INFINITY, -INFINITY};
    eb_observe(bus, 1, Hit, hear, .user = "a");
    queue_hit(bus, 1, 0);
    eb_watch(bus, always, fire, .user = "b");
    for (size_t i = 0; i < sizeof times / sizeof times[0]; i++) {
        assert_refused(eb_update(bus, times[i]), EB_ERR_ARGUMENT, "time");
        assert_refused(eb_advance_timers(bus, times[i]), EB_ERR_ARGUMENT, "time");
        assert_false(eb_enqueue_after(bus, times[i], 1, Parcel, "x").id);
        assert_complaint(EB_ERR_ARGUMENT, "test.Parcel");
    }
    assert_refused(eb_update(bus, 2 * EB_MAX_SECONDS), EB_ERR_LIMIT, "limit");
    assert_false(every(bus, 0, 0).id);
    assert_complaint(EB_ERR_ARGUMENT, "period");
    assert_false(eb_enqueue_after(bus, 1, EB_ANY, Hit).id);
    assert_complaint(EB_ERR_ARGUMENT, "EB_ANY");
}

static int updates_until(eb_bus *bus, double delay, double step) {
    const eb_timer timer = eb_enqueue_after(bus, delay, 1, Hit);
    int updates = 0;
    for (; eb_is_pending(bus, timer); updates++) {
        eb_update(bus, step);
    }
    return updates;
}

static void n_steps_of_one_nth_fire_on_the_nth_also_after_a_year(eb_bus *bus) {
    eb_enqueue_after(bus, EB_MAX_SECONDS, 2, Hit);
    for (int year = 0; year < 2 && stage.path == STAGE_WARM; year++) {
        for (int n = 1; n < 10000; n += n < stage_size(250) ? 1 : n / 2) {
            assert_int_equal(updates_until(bus, 1, 1.0 / n), n);
            assert_int_equal(updates_until(bus, 1, (float)(1.0 / n)), n);
        }
        eb_update(bus, 365 * 86400.0);
    }
    for (int tenths = 1; tenths <= 30; tenths++) {
        assert_int_equal(updates_until(bus, (float)(tenths / 10.0), 1.0 / 60), tenths * 6);
        assert_int_equal(updates_until(bus, (float)(tenths / 10.0), (float)(1.0 / 50)), tenths * 5);
    }
}

static void due_timers_join_the_queue_by_due_time_and_then_by_age(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_enqueue_after(bus, 0.3, 1, Hit, 4);
    eb_enqueue_after(bus, 0.25, 1, Hit, 3);
    eb_enqueue_after(bus, 0.3, 1, Hit, 5);
    eb_update(bus, 0.1);
    eb_enqueue_after(bus, 0.2, 1, Hit, 6);
    eb_enqueue_after(bus, 0, 1, Hit, 2);
    queue_hit(bus, 1, 1);
    eb_advance_timers(bus, 1);
    queue_hit(bus, 1, 7);
    assert_journal("");
    eb_dispatch_queued(bus);
    assert_journal("a1 a2 a3 a4 a5 a6 a7");
}

static void repeating_timers_interleave_and_the_older_wins_a_tie(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    every(bus, 0.3, 3);
    every(bus, 0.2, 2);
    eb_update(bus, 0.65);
    assert_journal("a2 a3 a2 a3 a2");
}

static void count(Hit *event, eb_context *ctx) {
    *(int *)ctx->user += event->amount;
    event->amount = -1000;
}

static void a_repeating_timer_does_not_drift(eb_bus *bus) {
    int fired = 0;
    eb_observe(bus, 1, Hit, count, .user = &fired);
    every(bus, 0.1, 1);
    for (int frame = 1; frame <= stage_size(100000); frame++) {
        eb_update(bus, (float)(1.0 / 144));
        assert_int_equal(fired, frame * 10 / 144);
    }
}

static void catching_up_after_a_stall_is_bounded_and_keeps_the_beat(eb_bus *bus) {
    int fired = 0;
    eb_observe(bus, 1, Hit, count, .user = &fired);
    every(bus, 1, 1);
    eb_update(bus, 1e6 + 0.5);
    assert_int_equal(fired, EB_MAX_CATCH_UP);
    eb_update(bus, 0.4);
    assert_int_equal(fired, EB_MAX_CATCH_UP);
    eb_update(bus, 0.1);
    assert_int_equal(fired, EB_MAX_CATCH_UP + 1);
    every(bus, 1e-9, 1000);
    eb_update(bus, 0.5);
    eb_update(bus, 0);
    assert_int_equal(fired / 1000, EB_MAX_CATCH_UP);
}

static void cancel_victim(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    note("%s", eb_cancel(ctx->bus, victim) ? "cancelled" : "late");
}

static void cancel_works_until_the_event_is_delivered(eb_bus *bus) {
    eb_observe(bus, 1, Hit, cancel_victim, .user = "a");
    victim = eb_enqueue_after(bus, 1, 1, Hit);
    assert_true(eb_cancel(bus, victim));
    const eb_timer heir = eb_enqueue_after(bus, 1, 1, Parcel, "x");
    assert_false(eb_cancel(bus, victim) || eb_cancel(bus, (eb_timer){0}));
    eb_advance_timers(bus, 1);
    assert_true(eb_cancel(bus, heir));
    assert_int_equal(stage.parcels, 0);
    assert_false(eb_has_queued(bus));
    eb_enqueue_after(bus, 1, 1, Hit, 1);
    victim = eb_enqueue_after(bus, 1, 1, Hit, 2);
    eb_update(bus, 1);
    victim = eb_enqueue_after(bus, 1, 1, Hit, 3);
    eb_update(bus, 1);
    assert_journal("a1 cancelled a3 late");
}

static void cancelling_a_repeating_timer_takes_its_backlog_and_destroy_waits(eb_bus *bus) {
    eb_observe(bus, 1, Hit, cancel_victim, .user = "a");
    victim = eb_enqueue_value_after(bus, 1, 1, Hit, &(Hit){0}, .repeat = true, .user = "timer",
                                    .destroy = gone);
    eb_update(bus, 5);
    eb_update(bus, 5);
    assert_journal("a cancelled ~timer");
}

static void set_again(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    eb_enqueue_after(ctx->bus, 0, 1, Hit, event->amount + 1);
}

static void a_timer_set_by_an_observer_waits_for_the_next_update(eb_bus *bus) {
    eb_observe(bus, 1, Hit, set_again, .user = "a");
    eb_enqueue_after(bus, 0, 1, Hit, 1);
    eb_update(bus, 9);
    eb_update(bus, 0);
    assert_journal("a1 a2");
}

static void set_doomed(eb_bus *bus, eb_address address, eb_address owner, char *label) {
    eb_enqueue_value_after(bus, 1, address, Parcel, &(Parcel){"x"}, .user = label, .owner = owner,
                           .destroy = gone);
}

static void timers_go_with_their_owner_their_address_or_a_clear_also_once_due(eb_bus *bus) {
    for (int elapsed = 0; elapsed <= 1; elapsed++) {
        set_doomed(bus, 1, EB_WORLD, "address");
        set_doomed(bus, EB_WORLD, 2, "owner");
        set_doomed(bus, EB_WORLD, 3, "dropped");
        set_doomed(bus, 4, EB_WORLD, "entity");
        set_doomed(bus, EB_WORLD, EB_WORLD, "world");
        eb_advance_timers(bus, elapsed);
        eb_despawn(bus, 1);
        eb_despawn(bus, 2);
        eb_drop_owned(bus, 3);
        eb_clear_entities(bus);
        assert_journal("~address ~owner ~dropped ~entity");
        assert_int_equal(stage.parcels, 1);
        eb_bus_clear(bus);
        assert_journal("~world");
        assert_int_equal(eb_bus_stats(bus).dropped, 5 * elapsed);
    }
}

static void a_repeating_timer_gives_each_delivery_its_own_copy(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    eb_enqueue_value_after(bus, 1, 1, Parcel, &(Parcel){"x"}, .repeat = true);
    stage.out_of_parcels = true;
    assert_refused(eb_update(bus, 2), EB_ERR_MEMORY, "test.Parcel");
    stage.out_of_parcels = false;
    assert_ok(eb_update(bus, 0));
    assert_journal("a:x a:x");
    assert_int_equal(stage.parcels, 1);
}

static void a_host_may_sleep_until_the_next_timer(eb_bus *bus) {
    assert_true(isinf(eb_next_timer(bus)));
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_enqueue_after(bus, 0.7, 1, Hit, 2);
    eb_enqueue_after(bus, 0.1, 1, Hit, 1);
    eb_update(bus, eb_next_timer(bus));
    assert_journal("a1");
    assert_in_range(eb_next_timer(bus) * 1000, 599, 600);
    eb_update(bus, eb_next_timer(bus));
    assert_journal("a2");
    assert_true(isinf(eb_next_timer(bus)));
}

static void the_clock_refuses_to_wrap(eb_bus *bus) {
    every(bus, EB_MAX_SECONDS, 0);
    assert_ok(eb_update(bus, EB_MAX_SECONDS));
    assert_ok(eb_update(bus, EB_MAX_SECONDS));
    assert_refused(eb_update(bus, EB_MAX_SECONDS), EB_ERR_LIMIT, "years");
}

typedef struct tally {
    int last;
    int count;
} tally;

static void check_order(Hit *event, eb_context *ctx) {
    tally *seen = ctx->user;
    assert_true(event->amount >= seen->last);
    *seen = (tally){event->amount, seen->count + 1};
}

// Updates that looked at each timer would take ten billion steps here.
static void a_million_timers_wait_at_no_cost_and_fire_in_order(eb_bus *bus) {
    enum { MOST = 1000000 };
    const int total = stage_size(stage.path == STAGE_WARM ? MOST : MOST / 10);
    uint64_t random = 1;
    tally seen = {0};
    int kept = 0;
    eb_observe(bus, EB_WORLD, Hit, check_order, .user = &seen);
    for (int i = 0; i < total; i++) {
        const int due = 1000 + (int)random_below(&random, MOST);
        const eb_timer timer = eb_enqueue_after(bus, due / 1000.0, EB_WORLD, Hit, due);
        kept += i % 7 != 0 || !eb_cancel(bus, timer);
    }
    for (int frame = 0; frame < total / 100; frame++) {
        eb_update(bus, 0.00005);
    }
    assert_int_equal(seen.count, 0);
    eb_update(bus, total == MOST ? 50 : 1001);
    assert_in_range(seen.count, total == MOST ? kept / 25 : kept, kept);
}

static const stage_case tests[] = {
    stage_test(time_passes_only_as_the_host_says),
    stage_test(a_negative_or_non_finite_time_is_an_error_and_nothing_happens),
    stage_test(n_steps_of_one_nth_fire_on_the_nth_also_after_a_year),
    stage_test(due_timers_join_the_queue_by_due_time_and_then_by_age),
    stage_test(repeating_timers_interleave_and_the_older_wins_a_tie),
    stage_test(a_repeating_timer_does_not_drift),
    stage_test(catching_up_after_a_stall_is_bounded_and_keeps_the_beat),
    stage_test(cancel_works_until_the_event_is_delivered),
    stage_test(cancelling_a_repeating_timer_takes_its_backlog_and_destroy_waits),
    stage_test(a_timer_set_by_an_observer_waits_for_the_next_update),
    stage_test(timers_go_with_their_owner_their_address_or_a_clear_also_once_due),
    stage_test(a_repeating_timer_gives_each_delivery_its_own_copy),
    stage_test(a_host_may_sleep_until_the_next_timer),
    stage_test(the_clock_refuses_to_wrap),
    stage_test(a_million_timers_wait_at_no_cost_and_fire_in_order),
};

STAGE_SUITE(timers, tests, NULL, STAGE_ALL);
