// Clocks, chains that keep time, and the calls that change a timer or ask about it.
#include "support/random.h"
#include "support/stage.h"

#include <math.h>

#define assert_seconds(value, expected) assert_true(fabs((value) - (expected)) < 1e-6)
#define set_hit(bus, seconds, amount, ...)                                                         \
    eb_enqueue_value_after(bus, seconds, 1, Hit, &(Hit){amount}, __VA_ARGS__)

static void each_clock_has_its_own_scale_and_zero_pauses_it(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_seconds(eb_time_scale(bus, 0), 1);
    assert_ok(eb_set_time_scale(bus, 0, 0));
    assert_ok(eb_set_time_scale(bus, EB_CLOCKS - 1, 4));
    const eb_timer game = eb_enqueue_after(bus, 1, 1, Hit, 1);
    eb_enqueue_after(bus, 0, 1, Hit, 2);
    set_hit(bus, 1, 3, .clock = 1);
    const eb_timer fast = set_hit(bus, 2, 4, .clock = EB_CLOCKS - 1);
    assert_seconds(eb_next_timer(bus), 0.5);
    eb_update(bus, 0.25);
    assert_seconds(eb_time_left(bus, fast), 1);
    eb_update(bus, 100);
    assert_journal("a4 a3");
    assert_seconds(eb_time_left(bus, game), 1);
    assert_true(isinf(eb_next_timer(bus)));
    eb_set_time_scale(bus, 0, 0.5);
    eb_update(bus, 1.9);
    assert_journal("a2");
    eb_update(bus, 0.1);
    assert_journal("a1");
    eb_bus_clear(bus);
    assert_seconds(eb_time_scale(bus, 0), 0.5);
}

static void timers_of_several_clocks_fire_in_the_order_of_real_time(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_set_time_scale(bus, 2, 0.5);
    set_hit(bus, 0.2, 4, .clock = 2);
    set_hit(bus, 0.3, 2, .clock = 1);
    set_hit(bus, 0.3, 3, .clock = 0);
    set_hit(bus, 0.5, 5, .clock = 1);
    set_hit(bus, 0.1, 1, .clock = 2);
    eb_update(bus, 1);
    assert_journal("a1 a2 a3 a4 a5");
}

static void bad_clocks_scales_and_options_are_refused(eb_bus *bus) {
    assert_refused(eb_set_time_scale(bus, EB_CLOCKS, 1), EB_ERR_ARGUMENT, "no clock 8");
    assert_refused(eb_set_time_scale(bus, 0, -1), EB_ERR_ARGUMENT, "scale");
    assert_refused(eb_set_time_scale(bus, 0, NAN), EB_ERR_ARGUMENT, "scale");
    assert_true(eb_time_scale(bus, EB_CLOCKS) < 0);
    assert_false(set_hit(bus, 1, 0, .clock = EB_CLOCKS).id);
    assert_complaint(EB_ERR_ARGUMENT, "no clock 8");
    assert_false(set_hit(bus, 1, 0, .first = 2).id);
    assert_complaint(EB_ERR_ARGUMENT, "first");
    assert_false(set_hit(bus, 1, 0, .repeat = true, .first = -1).id);
    assert_complaint(EB_ERR_ARGUMENT, "negative");
    assert_false(set_hit(bus, 0, 0, .count = 2).id);
    assert_complaint(EB_ERR_ARGUMENT, "period");
    const eb_timer timer = eb_enqueue_after(bus, 1, 1, Hit);
    assert_refused(eb_reschedule(bus, timer, NAN), EB_ERR_ARGUMENT, "time");
    eb_set_time_scale(bus, 3, 1e300);
    assert_refused(eb_update(bus, 1), EB_ERR_LIMIT, "clock 3");
    assert_seconds(eb_time_left(bus, timer), 1);
    eb_cancel(bus, timer);
    assert_true(eb_time_left(bus, timer) < 0);
    assert_refused(eb_reschedule(bus, timer, 1), EB_ERR_NOT_FOUND, "gone");
    assert_refused(eb_pause_timer(bus, timer, true), EB_ERR_NOT_FOUND, "gone");
}

static void a_timer_can_start_early_and_end_after_a_count(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    const eb_timer timer =
        eb_enqueue_value_after(bus, 0.5, 1, Parcel, &(Parcel){"x"}, .repeat = true, .first = 0.1,
                               .count = 4, .user = "timer", .destroy = gone);
    eb_update(bus, 0.1);
    assert_journal("a:x");
    assert_seconds(eb_time_left(bus, timer), 0.5);
    eb_update(bus, 100);
    assert_journal("a:x a:x a:x ~timer");
    assert_false(eb_is_pending(bus, timer));
    assert_int_equal(eb_bus_stats(bus).skipped, 0);
}

static void rescheduling_takes_back_what_is_queued_and_keeps_the_rest(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    const eb_timer once = eb_enqueue_after(bus, 1, 1, Hit, 1);
    const eb_timer thrice = set_hit(bus, 1, 2, .count = 3);
    eb_advance_timers(bus, 2);
    assert_seconds(eb_time_left(bus, thrice), 0);
    assert_ok(eb_reschedule(bus, once, 0));
    assert_ok(eb_reschedule(bus, thrice, 5));
    assert_false(eb_has_queued(bus));
    eb_update(bus, 5);
    assert_journal("a1 a2");
    assert_ok(eb_reschedule(bus, thrice, 0.25));
    eb_update(bus, 1.24);
    assert_journal("a2");
    eb_update(bus, 9);
    assert_journal("a2");
}

static void an_event_that_was_taken_back_does_not_keep_its_place(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    const eb_timer timer = eb_enqueue_after(bus, 1, 1, Hit, 2);
    eb_advance_timers(bus, 1);
    queue_hit(bus, 1, 1);
    eb_reschedule(bus, timer, 0);
    eb_update(bus, 0);
    assert_journal("a1 a2");
}

static void a_paused_timer_keeps_its_time_left_and_its_queued_events(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    const eb_timer timer = set_hit(bus, 1, 1, .repeat = true);
    eb_advance_timers(bus, 2.25);
    assert_ok(eb_pause_timer(bus, timer, true));
    assert_ok(eb_pause_timer(bus, timer, true));
    eb_update(bus, 50);
    assert_true(isinf(eb_next_timer(bus)));
    assert_journal("");
    assert_ok(eb_pause_timer(bus, timer, false));
    eb_update(bus, 0);
    assert_journal("a1 a1");
    eb_pause_timer(bus, timer, true);
    eb_update(bus, 50);
    assert_seconds(eb_time_left(bus, timer), 0.75);
    eb_reschedule(bus, timer, 3);
    eb_update(bus, 50);
    eb_pause_timer(bus, timer, false);
    assert_seconds(eb_time_left(bus, timer), 3);
}

static void cancel_at_takes_one_type_at_one_address(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_observe(bus, EB_ANY, Ping, hear_ping, .user = "p");
    assert_int_equal(eb_cancel_at(bus, 1, Parcel), 0);
    for (eb_address address = 0; address < 3; address++) {
        const Hit event = {(int)address + 1};
        eb_enqueue_value_after(bus, 1, address, Hit, &event, .count = 2);
        eb_enqueue_value_after(bus, 9, address, Hit, &event, .owner = 1);
        eb_enqueue_after(bus, 9, address, Ping);
        queue_hit(bus, address, event.amount);
        eb_enqueue_latest(bus, address, Hit, event.amount);
    }
    eb_advance_timers(bus, 2);
    assert_int_equal(eb_cancel_at(bus, 1, Hit), 4);
    assert_int_equal(eb_cancel_at(bus, EB_WORLD, Hit), 4);
    assert_int_equal(eb_cancel_at(bus, 1, Hit), 0);
    eb_enqueue_latest(bus, 1, Hit, 7);
    assert_int_equal(eb_cancel_at(bus, EB_ANY, Ping), 3);
    eb_update(bus, 9);
    assert_journal("a3 a3 a3 a3 a7 a3");
    assert_int_equal(eb_bus_stats(bus).dropped, 0);
}

enum { PLACES = 40 };

static void count_down(Hit *event, eb_context *ctx) {
    (void)event;
    assert_true(((size_t *)ctx->user)[ctx->target]-- != 0);
}

// Enough calls on enough events that the bus stops searching for them, and sorts them.
static void cancel_at_counts_right_while_a_long_queue_comes_and_goes(eb_bus *bus) {
    size_t waiting[PLACES] = {0};
    uint64_t random = 3;
    eb_observe(bus, EB_ANY, Hit, count_down, .user = waiting);
    for (int turn = 0; turn < 30 + stage_size(600); turn++) {
        for (int i = 0; i < 30; i++) {
            const eb_address place = i % 5 != 0 ? random_below(&random, PLACES) : EB_WORLD;
            waiting[place]++;
            if (i % 2 == 0) {
                queue_hit(bus, place, 0);
            } else {
                eb_enqueue_after(bus, (double)random_below(&random, 50), place, Hit);
            }
            eb_enqueue_after(bus, 20, EB_WORLD, Ping);
        }
        const eb_address place = turn % 3 != 0 ? random_below(&random, PLACES) : EB_WORLD;
        stage.fixture.starved = turn % 11 == 0;
        assert_int_equal(eb_cancel_at(bus, place, Hit), waiting[place]);
        stage.fixture.starved = false;
        waiting[place] = 0;
        for (eb_address at = 0; at < 3; at++) {
            eb_enqueue(bus, at, Say);
            eb_enqueue_after(bus, 5, at, Say);
        }
        assert_int_equal(eb_cancel_at(bus, 1, Say), 2);
        assert_int_equal(eb_cancel_at(bus, EB_ANY, Say), 4);
        eb_update_some(bus, 1, turn % 100 == 99 ? SIZE_MAX : 25);
        if (turn % 170 == 0) {
            eb_bus_trim(bus);
        }
    }
}

typedef struct gun {
    double delay;
    unsigned clock;
    int shots;
} gun;

static void arm(Ping *event, eb_context *ctx) {
    const gun *self = ctx->user;
    (void)event;
    eb_enqueue_value_after(ctx->bus, self->delay, 1, Hit, &(Hit){0}, .clock = self->clock);
}

// The next timer is set by a nested observer, which counts as part of the timer's delivery.
static void shoot(Hit *event, eb_context *ctx) {
    (void)event;
    ((gun *)ctx->user)->shots++;
    eb_emit(ctx->bus, 1, Ping);
}

static void mount(eb_bus *bus, gun *self) {
    eb_bus_clear(bus);
    eb_observe(bus, 1, Hit, shoot, .user = self);
    eb_observe(bus, 1, Ping, arm, .user = self);
    eb_emit(bus, 1, Ping);
}

static void a_chain_keeps_time_at_any_frame_rate(eb_bus *bus) {
    const int rates[] = {10, 30, 60, 144};
    for (size_t i = 0; i < sizeof rates / sizeof rates[0]; i++) {
        gun rifle = {.delay = 0.11};
        mount(bus, &rifle);
        for (int frame = 0; frame < 60 * rates[i]; frame++) {
            eb_update(bus, (float)(1.0 / rates[i]));
        }
        assert_int_equal(rifle.shots, 545);
        gun eighths = {.delay = 0.125};
        mount(bus, &eighths);
        int frames = 0;
        for (; eighths.shots < 100; frames++) {
            eb_update(bus, 1.0 / rates[i]);
        }
        assert_int_equal(frames * 2, 25 * rates[i]);
    }
}

static void a_chain_catches_up_by_one_link_an_update_and_its_debt_is_bounded(eb_bus *bus) {
    gun rifle = {.delay = 1};
    mount(bus, &rifle);
    eb_update(bus, 3.5);
    for (int shots = 1; shots <= 5; shots++) {
        assert_int_equal(rifle.shots, shots < 3 ? shots : 3);
        eb_update(bus, 0);
    }
    assert_seconds(eb_next_timer(bus), 0.5);
    eb_update(bus, 3600);
    for (int i = 0; i < 100; i++) {
        eb_update(bus, 0);
    }
    assert_int_equal(rifle.shots, 4 + EB_MAX_CATCH_UP);
}

static void waiting_for_the_next_update_saves_up_no_time(eb_bus *bus) {
    gun poller = {.delay = 0};
    mount(bus, &poller);
    for (int i = 0; i < 100; i++) {
        eb_update(bus, 0.1);
    }
    poller.delay = 5;
    eb_update(bus, 0.1);
    assert_seconds(eb_next_timer(bus), 4.9);
}

static void a_chain_keeps_time_from_one_clock_to_another(eb_bus *bus) {
    gun rifle = {.delay = 1};
    eb_set_time_scale(bus, 1, 2);
    mount(bus, &rifle);
    rifle.clock = 1;
    eb_update(bus, 1.25);
    assert_seconds(eb_next_timer(bus), 0.25);
}

static eb_timer steered;

static void push_back(Hit *event, eb_context *ctx) {
    eb_advance_timers(ctx->bus, event->amount);
    eb_reschedule(ctx->bus, steered, 10);
}

static void push_back_at_once(Ping *event, eb_context *ctx) {
    (void)event;
    eb_reschedule(ctx->bus, steered, 10);
}

static void only_the_delivery_itself_counts_from_the_due_time(eb_bus *bus) {
    eb_observe(bus, 1, Ping, push_back_at_once);
    eb_observe(bus, 1, Hit, push_back);
    steered = eb_enqueue_after(bus, 100, 2, Hit);
    eb_enqueue_after(bus, 1, 1, Ping);
    eb_update(bus, 1.5);
    assert_seconds(eb_time_left(bus, steered), 9.5);

    eb_enqueue_after(bus, 1, 1, Ping);
    eb_advance_timers(bus, 1.5);
    eb_enqueue(bus, 1, Ping);
    eb_dispatch_queued(bus);
    assert_seconds(eb_time_left(bus, steered), 10);

    eb_enqueue_after(bus, 1, 1, Hit, 2); // Its observer outlasts a step, as a parked one would.
    eb_update(bus, 1.5);
    assert_seconds(eb_time_left(bus, steered), 10);
}

static void arm_on_another_fiber(Ping *event, eb_context *ctx) {
    (void)event;
    eb_set_fiber(ctx->bus, 5);
    eb_reschedule(ctx->bus, steered, 10);
    assert_seconds(eb_event_firing(ctx).late, 0.5);
    eb_set_fiber(ctx->bus, 0);
}

static void another_fiber_is_no_part_of_the_delivery(eb_bus *bus) {
    eb_observe(bus, 1, Ping, arm_on_another_fiber);
    steered = eb_enqueue_after(bus, 100, 2, Hit);
    eb_enqueue_after(bus, 1, 1, Ping);
    eb_update(bus, 1.5);
    assert_seconds(eb_time_left(bus, steered), 10);
}

static void note_firing(void *event, eb_context *ctx) {
    (void)event;
    if (ctx->target == 1) {
        hit(ctx->bus, 2, 0);
    }
    const eb_firing firing = eb_event_firing(ctx);
    note("%s%d",
         firing.timer.id == steered.id ? "timer"
         : firing.timer.id == 0        ? "none"
                                       : "other",
         (int)(firing.late * 100 + 0.5));
}

static void an_observer_can_ask_for_its_timer_and_how_late_it_is(eb_bus *bus) {
    eb_observe_raw(bus, EB_ANY, eb_type_of(Hit), note_firing, NULL);
    eb_observe_raw(bus, EB_ANY, eb_type_of(Say), note_firing, NULL);
    steered = set_hit(bus, 1, 0, .count = 2);
    eb_enqueue_after(bus, 2.1, 3, Say);
    queue_hit(bus, 3, 0);
    eb_advance_timers(bus, 2.25);
    eb_dispatch_some(bus, 2);
    assert_journal("none0 none0 timer125");
    eb_update(bus, 1);
    assert_journal("none0 timer125 other115");
}

static void count_rounds(Hit *event, eb_context *ctx) {
    (void)event;
    *(uint64_t *)ctx->user += 1 + eb_event_firing(ctx).skipped;
}

static void what_a_stall_skips_is_told_to_the_observer_and_counted(eb_bus *bus) {
    uint64_t rounds = 0;
    eb_observe(bus, 1, Hit, count_rounds, .user = &rounds);
    const eb_timer timer = set_hit(bus, 1, 0, .count = 5000);
    eb_update(bus, 3600);
    assert_int_equal(rounds, 3600);
    assert_int_equal(eb_bus_stats(bus).skipped, 3600 - EB_MAX_CATCH_UP);
    assert_int_equal(eb_bus_stats(bus).dropped, 3600 - EB_MAX_CATCH_UP);
    eb_update(bus, 1);
    assert_int_equal(rounds, 3601);
    eb_update(bus, 3600);
    assert_int_equal(rounds, 5000);
    assert_false(eb_is_pending(bus, timer));
}

enum { STEERED = 300 };

typedef struct plan {
    eb_timer timers[STEERED];
    double due[STEERED]; // Negative once it has fired.
    double now;
    double last;
} plan;

static void check_turn(Hit *event, eb_context *ctx) {
    plan *self = ctx->user;
    const double due = self->due[event->amount];
    assert_true(due >= self->last && due <= self->now);
    self->last = due;
    self->due[event->amount] = -1;
}

// Times are whole multiples of a unit, from well under a millisecond to hours.
static void timers_at_every_distance_fire_in_order_and_on_time(eb_bus *bus) {
    static plan self;
    uint64_t random = 7;
    for (int bits = 0; bits < 29; bits += 4) {
        const double unit = 0x1p-16 * (1 << bits);
        self = (plan){0};
        eb_bus_clear(bus);
        eb_observe(bus, EB_WORLD, Hit, check_turn, .user = &self);
        for (int turn = 0; turn < stage_size(8000); turn++) {
            const int i = (int)random_below(&random, STEERED);
            const double delay = unit * (double)random_below(&random, 1U << turn % 13);
            if (turn % 3 == 0 || !eb_is_pending(bus, self.timers[i])) {
                eb_cancel(bus, self.timers[i]);
                self.timers[i] = eb_enqueue_after(bus, delay, EB_WORLD, Hit, i);
            } else {
                eb_reschedule(bus, self.timers[i], delay);
            }
            self.due[i] = self.now + delay;
            if (turn % 10 != 0) {
                continue;
            }
            const double step = turn % 700 == 0 ? eb_next_timer(bus) : unit * (turn % 7 * 9);
            self.now += step;
            eb_update(bus, step);
            for (int each = 0; each < STEERED; each++) {
                assert_true(self.timers[each].id == 0 || self.due[each] < 0 ||
                            self.due[each] > self.now);
            }
        }
    }
}

static void a_trim_gives_back_a_spike_and_keeps_the_rest(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    const eb_timer kept = eb_enqueue_after(bus, 1, 1, Hit, 1);
    eb_enqueue_after(bus, 0, 1, Hit, 2);
    const int spike = stage_size(20000);
    for (int i = 0; i < spike; i++) {
        eb_enqueue_value_after(bus, i, 2 + (eb_address)i, Hit, &(Hit){0}, .clock = i % 2U);
        eb_watch(bus, never, fire, .owner = 2);
    }
    const size_t peak = eb_bus_stats(bus).bytes;
    eb_despawn(bus, 2);
    for (int i = 1; i < spike; i++) {
        assert_int_equal(eb_cancel_at(bus, 2 + (eb_address)i, Hit), 1);
    }
    eb_bus_trim(bus);
    assert_in_range(eb_bus_stats(bus).bytes, 0, spike == 20000 ? peak / 16 : peak);
    assert_seconds(eb_time_left(bus, kept), 1);
    eb_update(bus, 1);
    assert_journal("a2 a1");
}

static const stage_case tests[] = {
    stage_test(each_clock_has_its_own_scale_and_zero_pauses_it),
    stage_test(timers_of_several_clocks_fire_in_the_order_of_real_time),
    stage_test(bad_clocks_scales_and_options_are_refused),
    stage_test(a_timer_can_start_early_and_end_after_a_count),
    stage_test(rescheduling_takes_back_what_is_queued_and_keeps_the_rest),
    stage_test(an_event_that_was_taken_back_does_not_keep_its_place),
    stage_test(a_paused_timer_keeps_its_time_left_and_its_queued_events),
    stage_test(cancel_at_takes_one_type_at_one_address),
    stage_test(cancel_at_counts_right_while_a_long_queue_comes_and_goes),
    stage_test(a_chain_keeps_time_at_any_frame_rate),
    stage_test(a_chain_catches_up_by_one_link_an_update_and_its_debt_is_bounded),
    stage_test(waiting_for_the_next_update_saves_up_no_time),
    stage_test(a_chain_keeps_time_from_one_clock_to_another),
    stage_test(only_the_delivery_itself_counts_from_the_due_time),
    stage_test(another_fiber_is_no_part_of_the_delivery),
    stage_test(an_observer_can_ask_for_its_timer_and_how_late_it_is),
    stage_test(what_a_stall_skips_is_told_to_the_observer_and_counted),
    stage_test(timers_at_every_distance_fire_in_order_and_on_time),
    stage_test(a_trim_gives_back_a_spike_and_keeps_the_rest),
};

STAGE_SUITE(steering, tests, NULL, STAGE_ALL);
