// What a save holds, what a load replaces, and what follows it.
#include "common.h"

#include "support/random.h"

#include <stdio.h>
#include <string.h>

static file saved, again;

static void listen(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_observe(bus, EB_ANY, Say, hear_say, .user = "s");
}

static void the_queue_comes_back_in_order_with_its_strings(eb_bus *bus) {
    listen(bus);
    queue_hit(bus, 1, 1);
    eb_enqueue(bus, EB_WORLD, Say, "two");
    queue_hit(bus, 2, 3);
    eb_enqueue(bus, 2, Say, "");
    save(bus, &saved);
    bus = restart();
    listen(bus);
    load(bus, &saved);
    memset(saved.bytes, 0, saved.size);
    eb_dispatch_queued(bus);
    assert_journal("a1 s:two a3 s:");
}

static void what_was_despawned_or_cancelled_is_not_saved(eb_bus *bus) {
    listen(bus);
    queue_hit(bus, 1, 1);
    const eb_timer fired = eb_enqueue_after(bus, 1, 2, Hit, 2);
    eb_advance_timers(bus, 1);
    eb_despawn(bus, 1);
    eb_cancel(bus, fired);
    queue_hit(bus, 3, 3);
    save(bus, &saved);
    load(bus, &saved);
    eb_update(bus, 1);
    assert_journal("a3");
}

static void a_load_brings_back_an_entity_that_the_host_was_to_delete(eb_bus *unused) {
    (void)unused;
    eb_bus *bus =
        eb_bus_create(&(eb_bus_desc){.is_alive = always_alive, .free_entity = delete_later});
    listen(bus);
    queue_hit(bus, 1, 1);
    save(bus, &saved);
    eb_despawn(bus, 1);
    load(bus, &saved);
    eb_dispatch_queued(bus);
    eb_bus_destroy(bus);
    assert_journal("a1");
}

static void a_coalesced_event_still_coalesces(eb_bus *bus) {
    eb_enqueue_latest(bus, 1, Hit, 1);
    queue_hit(bus, 1, 2);
    save(bus, &saved);
    bus = restart();
    listen(bus);
    load(bus, &saved);
    eb_enqueue_latest(bus, 1, Hit, 3);
    eb_dispatch_queued(bus);
    assert_journal("a3 a2");
}

static void a_retained_event_is_kept_again_and_not_delivered(eb_bus *bus) {
    eb_retain(bus, 1, Hit, 7);
    save(bus, &saved);
    bus = restart();
    listen(bus);
    load(bus, &saved);
    assert_non_null(eb_retained(bus, 1, Hit));
    assert_int_equal(eb_retained(bus, 1, Hit)->amount, 7);
}

static void a_despawn_that_waits_is_saved(eb_bus *bus) {
    eb_despawn_later(bus, 1);
    save(bus, &saved);
    bus = restart();
    const eb_observer observer = eb_observe(bus, 1, Hit, hear, .user = "a");
    load(bus, &saved);
    assert_true(eb_is_observing(bus, observer));
    eb_update(bus, 0);
    assert_false(eb_is_observing(bus, observer));
}

static void clocks_and_timers_keep_their_phase(eb_bus *bus) {
    const Hit one = {1};
    const Hit two = {2};
    const eb_timer burn = eb_enqueue_value_after(bus, 2, 1, Hit, &one, .first = 0.5, .count = 3,
                                                 .repeat = true, .clock = 1, .owner = 9);
    const eb_timer held = eb_enqueue_value_after(bus, 4, 1, Hit, &two);
    eb_set_time_scale(bus, 1, 0.5);
    eb_update(bus, 2);
    eb_pause_timer(bus, held, true);
    save(bus, &saved);
    bus = restart();
    listen(bus);
    load(bus, &saved);
    assert_true(eb_time_scale(bus, 1) == 0.5);
    assert_true(eb_time_left(bus, burn) == 1.5 && eb_time_left(bus, held) == 2);
    eb_update(bus, 2.9);
    assert_journal("");
    eb_update(bus, 100);
    assert_journal("a1 a1");
    eb_pause_timer(bus, held, false);
    eb_update(bus, 2);
    assert_journal("a2");
    load(bus, &saved);
    eb_despawn(bus, 9);
    assert_false(eb_is_pending(bus, burn));
}

static void note_lateness(Hit *event, eb_context *ctx) {
    note("%d+%g", event->amount, eb_event_firing(ctx).late);
}

static void a_timer_that_has_fired_is_as_late_and_can_still_be_cancelled(eb_bus *bus) {
    const eb_timer first = eb_enqueue_after(bus, 1, 1, Hit, 1);
    eb_enqueue_after(bus, 1.5, 1, Hit, 2);
    eb_advance_timers(bus, 2);
    save(bus, &saved);
    bus = restart();
    eb_observe(bus, 1, Hit, note_lateness);
    load(bus, &saved);
    assert_true(eb_cancel(bus, first));
    eb_dispatch_queued(bus);
    assert_journal("2+0.5");
}

static void a_handle_from_after_the_save_matches_nothing(eb_bus *bus) {
    const eb_timer before = eb_enqueue_after(bus, 1, 1, Hit, 1);
    save(bus, &saved);
    eb_cancel(bus, before);
    const eb_timer after = eb_enqueue_after(bus, 1, 1, Hit, 2);
    load(bus, &saved);
    for (int i = 0; i < 8; i++) {
        eb_enqueue_after(bus, 1, 1, Hit, 3);
    }
    assert_true(eb_is_pending(bus, before));
    assert_false(eb_is_pending(bus, after));
}

static void a_load_replaces_data_and_leaves_code(eb_bus *bus) {
    const Hit event = {2};
    const Parcel parcel = {"p"};
    queue_hit(bus, 1, 1);
    save(bus, &saved);
    listen(bus);
    eb_watch(bus, always, fire, .user = "watcher");
    eb_enqueue_value_after(bus, 1, 1, Hit, &event, .user = "timer", .destroy = gone);
    eb_enqueue_value_after(bus, 1, 1, Hit, &event, .transient = true);
    eb_enqueue_value(bus, 1, Parcel, &parcel);
    eb_set_time_scale(bus, 0, 0);
    load(bus, &saved);
    assert_journal("~timer");
    assert_int_equal(stage.parcels, 0);
    eb_update(bus, 1);
    assert_journal("watcher a1 a2");
}

static void save_and_load(Ping *event, eb_context *ctx) {
    (void)event;
    note("%s", eb_status_name(eb_save(ctx->bus, output_to(&saved), NULL)));
    note("%s", eb_status_name(eb_load(ctx->bus, saved.bytes, saved.size, NULL)));
}

static void an_observer_may_save_but_not_load(eb_bus *bus) {
    listen(bus);
    eb_observe(bus, 1, Ping, save_and_load);
    eb_emit(bus, 1, Ping);
    assert_journal("EB_OK EB_ERR_BUSY");
    queue_hit(bus, 1, 1);
    eb_enqueue(bus, 1, Ping);
    queue_hit(bus, 1, 2);
    eb_dispatch_queued(bus);
    assert_journal("a1 EB_OK EB_ERR_BUSY a2");
    assert_complaint(EB_ERR_BUSY, "cannot load");
    load(bus, &saved);
    eb_dispatch_queued(bus);
    assert_journal("a2");
}

// As if the observer had yielded, and the main loop had loaded before resuming it.
static void load_on_another_fiber(Say *event, eb_context *ctx) {
    eb_set_fiber(ctx->bus, 1);
    note("%s", eb_status_name(eb_load(ctx->bus, saved.bytes, saved.size, NULL)));
    eb_set_fiber(ctx->bus, 0);
    note("%s", event->text);
}

static void a_suspended_delivery_outlasts_a_load(eb_bus *bus) {
    eb_observe(bus, 1, Say, load_on_another_fiber);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    queue_hit(bus, 1, 1);
    save(bus, &saved);
    eb_dispatch_queued(bus);
    eb_enqueue(bus, 1, Say, "intact");
    queue_hit(bus, 1, 2);
    eb_dispatch_queued(bus);
    assert_journal("a1 EB_OK intact");
    eb_dispatch_queued(bus);
    assert_journal("a1");
}

// Sends more of whatever kind its event picks, so that any difference grows.
static void breed(Hit *event, eb_context *ctx) {
    uint64_t seed = (uint64_t)event->amount + (uint64_t)(eb_event_firing(ctx).late * 1e6);
    const Hit next = {(int)random_below(&seed, 1000000)};
    const eb_address address = 1 + random_below(&seed, 4);
    switch (random_below(&seed, 5)) {
    case 0:
        eb_enqueue_value(ctx->bus, address, Hit, &next);
        break;
    case 1:
        eb_enqueue_latest(ctx->bus, address, Hit, next.amount);
        break;
    case 2:
        eb_enqueue_value_after(ctx->bus, random_below(&seed, 100) / 300.0, address, Hit, &next,
                               .clock = random_below(&seed, 2));
        break;
    default:
        break;
    }
}

static uint64_t play(eb_bus *bus, uint64_t seed, int frames) {
    uint64_t sum = 0;
    while (frames-- > 0) {
        const Hit input = {(int)random_below(&seed, 1000)};
        eb_enqueue_value_after(bus, 0.013 + random_below(&seed, 9) / 70.0, 1, Hit, &input,
                               .repeat = true, .count = 4, .clock = random_below(&seed, 2));
        eb_set_time_scale(bus, 1, random_below(&seed, 4) / 1.7);
        eb_update_some(bus, random_below(&seed, 100) / 2345.0, 1 + random_below(&seed, 20));
        sum = sum * 31 + eb_frame_hash(bus);
    }
    return sum;
}

static eb_bus *breeding(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, breed);
    eb_hash_frames(bus, true);
    return bus;
}

static void the_same_input_gives_the_same_deliveries_here_and_elsewhere(eb_bus *bus) {
    breeding(bus);
    for (uint64_t seed = 1; seed <= 8; seed++) {
        play(bus, seed, 20);
        save(bus, &saved);
        const uint64_t first = play(bus, ~seed, 30);
        load(bus, &saved);
        assert_int_equal(play(bus, ~seed, 30), first);
        bus = breeding(restart());
        load(bus, &saved);
        save(bus, &again);
        assert_int_equal(again.size, saved.size);
        assert_memory_equal(again.bytes, saved.bytes, saved.size);
        assert_int_equal(play(bus, ~seed, 30), first);
    }
}

static void a_warm_save_and_load_allocate_nothing(eb_bus *bus) {
    eb_buffer buffer = {0};
    size_t allocations = 0;
    for (int i = 0; i < 1000; i++) {
        eb_enqueue_after(bus, 1 + i, (eb_address)i, Hit, i);
        eb_enqueue(bus, (eb_address)i, Say, "text");
    }
    for (int round = 0; round < 6; round++) {
        allocations = round == 3 ? stage.fixture.allocations : allocations;
        buffer.size = 0;
        assert_ok(eb_save(bus, eb_buffer_output(&buffer), NULL));
        assert_ok(eb_load(bus, buffer.bytes, buffer.size, NULL));
    }
    eb_buffer_free(&buffer);
    assert_int_equal(stage.fixture.allocations, allocations);
    assert_int_equal(eb_bus_stats(bus).queued, 1000);
}

static const stage_case tests[] = {
    stage_test(the_queue_comes_back_in_order_with_its_strings),
    stage_test(what_was_despawned_or_cancelled_is_not_saved),
    stage_test(a_load_brings_back_an_entity_that_the_host_was_to_delete),
    stage_test(a_coalesced_event_still_coalesces),
    stage_test(a_retained_event_is_kept_again_and_not_delivered),
    stage_test(a_despawn_that_waits_is_saved),
    stage_test(clocks_and_timers_keep_their_phase),
    stage_test(a_timer_that_has_fired_is_as_late_and_can_still_be_cancelled),
    stage_test(a_handle_from_after_the_save_matches_nothing),
    stage_test(a_load_replaces_data_and_leaves_code),
    stage_test(an_observer_may_save_but_not_load),
    stage_test(a_suspended_delivery_outlasts_a_load),
    stage_test(the_same_input_gives_the_same_deliveries_here_and_elsewhere),
    stage_test(a_warm_save_and_load_allocate_nothing),
};

STAGE_SUITE(rewinding, tests, NULL, STAGE_TOP_LEVEL);
