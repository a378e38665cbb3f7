// The cap on nested deliveries.
#include "support/stage.h"

enum { CAP = 8 };

static void recurse(Hit *event, eb_context *ctx) {
    ++*(int *)ctx->user;
    hit(ctx->bus, ctx->address, event->amount);
}

// Nests `amount` deliveries, and calls `bottom` in the last.
static void (*bottom)(eb_bus *bus);

static void descend(Hit *event, eb_context *ctx) {
    if (event->amount > 1) {
        hit(ctx->bus, ctx->address, event->amount - 1);
    } else {
        bottom(ctx->bus);
    }
}

static void at_depth(eb_bus *bus, int depth, void (*action)(eb_bus *bus)) {
    const eb_observer observer = eb_observe(bus, 99, Hit, descend);
    bottom = action;
    hit(bus, 99, depth);
    eb_unobserve(bus, observer);
}

static void the_default_cap_is_1024(eb_bus *bus) {
    (void)bus;
    fixture plain;
    int calls = 0;
    fixture_open(&plain, &(eb_bus_desc){.max_stack = SIZE_MAX});
    eb_observe(plain.bus, 1, Hit, recurse, .user = &calls);
    hit(plain.bus, 1, 0);
    assert_int_equal(calls, 1024);
    fixture_close(&plain);
}

static void the_cap_is_exact_and_the_bus_stays_usable(eb_bus *bus) {
    int calls = 0;
    eb_observe(bus, 1, Hit, recurse, .user = &calls);
    for (int round = 1; round <= 3; round++) {
        hit(bus, 1, 0);
        assert_int_equal(calls, round * CAP);
        assert_complaint(EB_ERR_DEPTH, "test.Hit");
        assert_int_equal(eb_bus_stats(bus).in_flight, 0);
    }
}

static void a_small_cap_is_exact_too(eb_bus *bus) {
    (void)bus;
    for (uint32_t cap = 1; cap < CAP; cap++) {
        fixture flat;
        int calls = 0;
        fixture_open(&flat, &(eb_bus_desc){.max_depth = cap});
        eb_observe(flat.bus, 1, Hit, recurse, .user = &calls);
        hit(flat.bus, 1, 0);
        hit(flat.bus, 1, 0);
        assert_int_equal(calls, 2 * cap);
        fixture_close(&flat);
    }
}

static void stop_at_once(Ping *event, eb_context *ctx) {
    (void)event;
    eb_stop(ctx);
}

static void ping_and_recurse(Hit *event, eb_context *ctx) {
    if (*(int *)ctx->user < CAP - 2) {
        eb_emit(ctx->bus, 1, Ping);
    }
    recurse(event, ctx);
}

// A stopped delivery is pinned, and gives its trip back as it ends.
static void the_cap_is_exact_among_deliveries_that_were_pinned(eb_bus *bus) {
    int calls = 0;
    eb_observe(bus, 1, Ping, stop_at_once);
    eb_observe(bus, 1, Hit, ping_and_recurse, .user = &calls);
    for (int round = 0; round < 20; round++) {
        calls = 0;
        hit(bus, 1, 0);
        assert_int_equal(calls, CAP);
        assert_complaint(EB_ERR_DEPTH, "test.Hit");
    }
}

static void try_each_call(eb_bus *bus) {
    note("%s", eb_status_name(eb_emit(bus, 1, Ping)));
    note("%s", eb_status_name(eb_deliver(bus, 1, Ping, &(Ping){0})));
    note("%s", eb_status_name(eb_bubble(bus, 1, Ping, &(Ping){0})));
    note("%s", eb_status_name(eb_emit_each(bus, &(eb_address){1}, 1, Ping)));
    note("%s", eb_status_name(eb_enqueue(bus, 2, Ping)));
}

static void every_way_to_deliver_is_refused_at_the_cap(eb_bus *bus) {
    eb_observe(bus, 1, Ping, hear_ping, .user = "a");
    at_depth(bus, CAP - 1, try_each_call);
    assert_journal("a EB_OK a EB_OK a EB_OK a EB_OK EB_OK");
    at_depth(bus, CAP, try_each_call);
    assert_journal("EB_ERR_DEPTH EB_ERR_DEPTH EB_ERR_DEPTH EB_ERR_DEPTH EB_OK");
    assert_complaint(EB_ERR_DEPTH, "test.Ping");
}

static void two_observers_that_each_emit_again_end_quickly(eb_bus *bus) {
    int calls = 0;
    eb_observe(bus, 1, Hit, recurse, .user = &calls);
    eb_observe(bus, 1, Hit, recurse, .user = &calls);
    hit(bus, 1, 0);
    assert_int_equal(calls, 2 * CAP);
    assert_complaint(EB_ERR_DEPTH, "test.Hit");
}

static void recurse_then_ping(Hit *event, eb_context *ctx) {
    hit(ctx->bus, 1, event->amount);
    assert_status(eb_emit(ctx->bus, 1, Ping), EB_ERR_DEPTH);
}

static void overflow_then_ping(Ping *event, eb_context *ctx) {
    (void)event;
    hit(ctx->bus, 1, 0);
    assert_ok(eb_emit(ctx->bus, 1, Ping));
}

static void nested_emits_are_refused_until_the_repeating_part_has_unwound(eb_bus *bus) {
    eb_observe(bus, 1, Hit, recurse_then_ping);
    eb_observe(bus, 1, Ping, hear_ping, .user = "a");
    eb_observe(bus, 2, Ping, overflow_then_ping);
    eb_emit(bus, 2, Ping);
    assert_journal("a");
    assert_complaint(EB_ERR_DEPTH, "test.Hit");
}

static void one_runaway_event_does_not_cost_the_rest_of_the_pass(eb_bus *bus) {
    int calls = 0;
    eb_observe(bus, 1, Hit, recurse, .user = &calls);
    eb_observe(bus, 2, Hit, hear, .user = "a");
    queue_hit(bus, 1, 0);
    queue_hit(bus, 2, 5);
    eb_dispatch_queued(bus);
    assert_int_equal(calls, CAP);
    assert_journal("a5");
    assert_complaint(EB_ERR_DEPTH, "test.Hit");
}

static void dispatch(eb_bus *bus) {
    assert_refused(eb_dispatch_queued(bus), EB_ERR_DEPTH, "");
}

static void a_dispatch_at_the_cap_leaves_its_events_queued(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    at_depth(bus, CAP, dispatch);
    assert_journal("");
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a1 a2");
}

static void despawn(eb_bus *bus) {
    assert_refused(eb_despawn(bus, 1), EB_ERR_DEPTH, "eb.on_despawn");
}

static void a_despawn_at_the_cap_still_removes_the_entity(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a", .destroy = gone);
    eb_observe_raw(bus, 1, eb_type_of(eb_on_despawn), hear_raw,
                   &(eb_observer_options){.user = "b"});
    at_depth(bus, CAP, despawn);
    assert_journal("~a");
    assert_false(eb_has_observers(bus, 1, eb_on_despawn));
}

static void ping(eb_bus *bus) {
    assert_refused(eb_emit(bus, 1, Ping), EB_ERR_DEPTH, "test.Ping");
}

static void a_refused_emit_does_not_spend_a_once_observer(eb_bus *bus) {
    const eb_observer once = eb_observe(bus, 1, Ping, hear_ping, .user = "a", .once = true);
    at_depth(bus, CAP, ping);
    assert_true(eb_is_observing(bus, once));
}

typedef struct extent {
    uintptr_t low, high;
} extent;

__attribute__((noinline)) static void measure_stack(Hit *event, eb_context *ctx) {
    (void)event;
    extent *seen = ctx->user;
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    seen->low = here < seen->low ? here : seen->low;
    seen->high = here > seen->high ? here : seen->high;
}

static void stack_use_does_not_grow_with_the_observers(eb_bus *bus) {
    extent seen = {UINTPTR_MAX, 0};
    eb_observe(bus, 1, Hit, measure_stack, .user = &seen);
    hit(bus, 1, 0);
    for (int i = 0; i < 10000; i++) {
        eb_observe(bus, i % 2 ? 1 : EB_ANY, Hit, measure_stack, .user = &seen, .priority = i % 5);
    }
    hit(bus, 1, 0);
    assert_in_range(seen.high - seen.low, 0, 8192);
}

static const stage_case tests[] = {
    stage_test(the_default_cap_is_1024),
    stage_test(the_cap_is_exact_and_the_bus_stays_usable),
    stage_test(a_small_cap_is_exact_too),
    stage_test(the_cap_is_exact_among_deliveries_that_were_pinned),
    stage_test(every_way_to_deliver_is_refused_at_the_cap),
    stage_test(two_observers_that_each_emit_again_end_quickly),
    stage_test(nested_emits_are_refused_until_the_repeating_part_has_unwound),
    stage_test(one_runaway_event_does_not_cost_the_rest_of_the_pass),
    stage_test(a_dispatch_at_the_cap_leaves_its_events_queued),
    stage_test(a_despawn_at_the_cap_still_removes_the_entity),
    stage_test(a_refused_emit_does_not_spend_a_once_observer),
    stage_test(stack_use_does_not_grow_with_the_observers),
};

STAGE_SUITE(depth, tests, &(eb_bus_desc){.max_depth = CAP}, STAGE_TOP_LEVEL);
