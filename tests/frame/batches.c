// Replacing a waiting event, a dispatch on a budget, and one emit for a crowd.
#include "support/stage.h"

static void the_latest_payload_takes_the_first_ones_place(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_observe(bus, 1, Ping, hear_ping, .user = "ping");
    queue_hit(bus, 1, 1);
    assert_ok(eb_enqueue_latest(bus, 1, Hit, 2));
    eb_enqueue_latest(bus, 2, Hit, 3);
    eb_enqueue_latest(bus, 1, Ping);
    queue_hit(bus, 1, 4);
    assert_ok(eb_enqueue_latest(bus, 1, Hit, 5));
    assert_int_equal(eb_bus_stats(bus).queued, 5);
    eb_dispatch_queued(bus);
    assert_journal("a1 a5 a3 ping a4");
}

static void a_replaced_payload_is_released_and_the_new_one_copied(eb_bus *bus) {
    char text[] = "a text that is far longer than the one whose place it takes in the queue";
    eb_observe(bus, 1, Say, hear_say, .user = "a");
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "b");
    eb_enqueue_latest(bus, 1, Say, "");
    eb_enqueue_latest(bus, 1, Parcel, "old");
    eb_enqueue_latest(bus, 1, Say, text);
    eb_enqueue_latest(bus, 1, Parcel, "new");
    text[0] = '?';
    stage.out_of_parcels = true;
    assert_refused(eb_enqueue_latest(bus, 1, Parcel, "lost"), EB_ERR_MEMORY, "test.Parcel");
    assert_refused(eb_enqueue_latest(bus, 2, Parcel, "lost"), EB_ERR_MEMORY, "test.Parcel");
    assert_int_equal(stage.parcels, 1);
    eb_dispatch_queued(bus);
    assert_journal("a:a text that is far longer than the one whose place it takes in the queue "
                   "b:new");
}

static void queue_again(Hit *event, eb_context *ctx) {
    eb_enqueue_latest(ctx->bus, 1, Hit, event->amount + 1);
    hear(event, ctx);
}

static void an_event_that_is_being_delivered_is_not_replaced(eb_bus *bus) {
    eb_observe(bus, 1, Hit, queue_again, .user = "a");
    eb_enqueue_latest(bus, 1, Hit, 1);
    eb_dispatch_queued(bus);
    assert_journal("a1");
    eb_dispatch_queued(bus);
    assert_journal("a2");
}

static void a_dropped_event_keeps_no_place(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_enqueue_latest(bus, 1, Hit, 1);
    eb_clear_entities(bus);
    eb_enqueue_latest(bus, 1, Hit, 2);
    queue_hit(bus, 2, 3);
    eb_despawn(bus, 1);
    eb_enqueue_latest(bus, 1, Hit, 4);
    eb_dispatch_queued(bus);
    assert_journal("a3 a4");
    assert_int_equal(eb_bus_stats(bus).dropped, 2);
}

static void a_budget_leaves_the_rest_in_order_and_skips_dropped_events(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    for (int i = 1; i <= 6; i++) {
        queue_hit(bus, (eb_address)i, i);
    }
    eb_despawn(bus, 2);
    assert_ok(eb_dispatch_some(bus, 0));
    assert_journal("");
    assert_ok(eb_dispatch_some(bus, 2));
    assert_journal("a1 a3");
    queue_hit(bus, 1, 7);
    assert_ok(eb_dispatch_some(bus, 100));
    assert_journal("a4 a5 a6 a7");
}

static void spoil(Hit *event, eb_context *ctx) {
    note("%d@%d", event->amount, (int)ctx->address);
    event->amount = 0;
    if (ctx->address == 3) {
        eb_stop(ctx);
    }
}

static void each_address_gets_a_fresh_event_in_order(eb_bus *bus) {
    for (eb_address at = 0; at <= 3; at++) {
        eb_observe(bus, at, Hit, spoil);
    }
    assert_ok(eb_emit_each(bus, ((eb_address[]){2, 9, 1, 2, EB_WORLD}), 5, Hit, 7));
    assert_journal("7@2 7@1 7@2 7@0");
    assert_status(eb_emit_each(bus, ((eb_address[]){3, 1}), 2, Hit, 7), EB_STOPPED);
    assert_journal("7@3 7@1");
    assert_refused(eb_emit_each(bus, ((eb_address[]){3, EB_ANY, 3}), 3, Hit, 7), EB_ERR_ARGUMENT,
                   "EB_ANY");
    assert_journal("7@3 7@3");
    assert_ok(eb_emit_each(bus, NULL, 0, Hit));
    assert_refused(eb_emit_each(bus, NULL, 1, Hit), EB_ERR_ARGUMENT, "test.Hit");
}

// Only the first address is observed at the start, so nothing can be looked up ahead.
static void pass_on(Hit *event, eb_context *ctx) {
    assert_int_equal(ctx->address, ++*(eb_address *)ctx->user);
    if (ctx->address == (eb_address)event->amount) {
        eb_forget_type(ctx->bus, "test.Hit");
    }
    eb_observe(ctx->bus, ctx->address + 1, Hit, pass_on, .user = ctx->user);
}

static void each_emit_sees_what_the_earlier_ones_changed(eb_bus *bus) {
    eb_address crowd[500];
    eb_address reached = 0;
    for (eb_address i = 0; i < 500; i++) {
        crowd[i] = i + 1;
    }
    eb_observe(bus, 1, Hit, pass_on, .user = &reached);
    assert_ok(eb_emit_each(bus, crowd, 500, Hit, 300));
    assert_int_equal(reached, 500);
}

static void count_and_give_up(Hit *event, eb_context *ctx) {
    if (++*(int *)ctx->user == event->amount) {
        eb_forget_type(ctx->bus, "test.Hit");
        eb_bus_trim(ctx->bus);
    }
}

// So many observers have their seats fetched ahead, from a table that the trim frees.
static void a_large_batch_may_lose_its_type_on_the_way(eb_bus *bus) {
    static eb_address crowd[40000];
    const int count = stage_size(40000);
    int heard = 0;
    for (int i = 0; i < count; i++) {
        crowd[i] = (eb_address)i + 1;
        eb_observe(bus, crowd[i], Hit, count_and_give_up, .user = &heard);
    }
    assert_ok(eb_emit_each(bus, crowd, (size_t)count, Hit));
    assert_int_equal(heard, count);
    heard = 0;
    assert_ok(eb_emit_each(bus, crowd, (size_t)count, Hit, 100));
    assert_int_equal(heard, 100);
}

static const stage_case tests[] = {
    stage_test(a_large_batch_may_lose_its_type_on_the_way),
    stage_test(the_latest_payload_takes_the_first_ones_place),
    stage_test(a_replaced_payload_is_released_and_the_new_one_copied),
    stage_test(an_event_that_is_being_delivered_is_not_replaced),
    stage_test(a_dropped_event_keeps_no_place),
    stage_test(a_budget_leaves_the_rest_in_order_and_skips_dropped_events),
    stage_test(each_address_gets_a_fresh_event_in_order),
    stage_test(each_emit_sees_what_the_earlier_ones_changed),
};

STAGE_SUITE(batches, tests, NULL, STAGE_ALL);
