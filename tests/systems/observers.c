// Muting, an observer's own handle, and callbacks that take a const event.
#include "common.h"

#include <eventbus/dump.h>
#include <eventbus/save.h>

static void subtract_ten(Hit *event, eb_context *ctx) {
    (void)ctx;
    event->amount -= 10;
}

static void a_muted_observer_is_skipped_and_keeps_its_place(eb_bus *bus) {
    const eb_observer plate = eb_observe(bus, 1, Hit, subtract_ten);
    eb_observe(bus, 1, Hit, halve);
    eb_observe(bus, 1, Hit, hear, .user = "");
    assert_ok(eb_mute(bus, plate, true));
    assert_ok(eb_mute(bus, plate, true));
    hit(bus, 1, 100);
    assert_true(eb_is_observing(bus, plate));
    assert_ok(eb_mute(bus, plate, false));
    hit(bus, 1, 100);
    assert_journal("50 45");
    eb_unobserve(bus, plate);
    assert_refused(eb_mute(bus, plate, false), EB_ERR_NOT_FOUND, "gone");
}

static void muting_holds_at_any_address_and_as_others_come_and_go(eb_bus *bus) {
    const eb_address addresses[] = {1, EB_WORLD, EB_ANY};
    for (size_t i = 0; i < 3; i++) {
        const eb_address target = i == 1 ? EB_WORLD : 1;
        const eb_observer observer = eb_observe(bus, addresses[i], Hit, hear, .user = "a");
        eb_mute(bus, observer, true);
        hit(bus, target, 1);
        const eb_observer other = eb_observe(bus, addresses[i], Hit, hear, .user = "b");
        hit(bus, target, 2);
        eb_unobserve(bus, other);
        for (eb_address crowd = 100; crowd < 200; crowd++) {
            eb_observe(bus, crowd, Hit, halve);
        }
        eb_bus_trim(bus);
        queue_hit(bus, target, 3);
        eb_dispatch_queued(bus);
        eb_mute(bus, observer, false);
        hit(bus, target, 4);
        assert_journal("b2 a4");
        eb_bus_clear(bus);
    }
}

static void a_dump_says_that_an_observer_is_muted(eb_bus *bus) {
    eb_mute(bus, eb_observe(bus, 1, Hit, halve), true);
    eb_buffer dump = {0};
    assert_ok(eb_dump(bus, eb_buffer_output(&dump), NULL));
    dump.bytes[dump.size - 1] = '\0';
    assert_non_null(strstr(dump.bytes, ", muted"));
    eb_buffer_free(&dump);
}

// Mutes the observer for an odd amount, and else unmutes it.
static void switch_other(Hit *event, eb_context *ctx) {
    eb_mute(ctx->bus, *(eb_observer *)ctx->user, event->amount % 2 != 0);
}

static void muting_takes_effect_within_a_delivery(eb_bus *bus) {
    const eb_address addresses[][2] = {{1, 1}, {1, 2}, {EB_ANY, 1}, {1, EB_ANY}, {1, EB_WORLD}};
    stage.parents[1] = 2;
    for (size_t i = 0; i < 5; i++) {
        eb_observer later = eb_observe(bus, addresses[i][1], Hit, hear, .user = "a");
        eb_observe(bus, addresses[i][0], Hit, switch_other, .user = &later, .priority = 1);
        for (int amount = 1; amount <= 4; amount++) {
            eb_bubble(bus, 1, Hit, &(Hit){amount});
        }
        assert_journal("a2 a4");
        eb_bus_clear(bus);
    }
}

static void a_muted_once_observer_is_not_spent(eb_bus *bus) {
    for (int company = 0; company < 2; company++) {
        const eb_observer once = eb_observe(bus, 1, Hit, hear, .user = "a", .once = true);
        eb_mute(bus, once, true);
        hit(bus, 1, 1);
        eb_mute(bus, once, false);
        hit(bus, 1, 2);
        hit(bus, 1, 3);
        assert_journal("a2");
        eb_observe(bus, 1, Hit, halve, .priority = -1);
    }
}

static void check_handle(Hit *event, eb_context *ctx) {
    const uint64_t own = ((const eb_observer *)ctx->user)->id;
    assert_int_equal(eb_current_observer(ctx).id, own);
    if (event->amount == 1) {
        hit(ctx->bus, 5, 0);
        assert_int_equal(eb_current_observer(ctx).id, own);
    } else if (event->amount == 2) {
        assert_true(eb_unobserve(ctx->bus, eb_current_observer(ctx)));
        assert_int_equal(eb_current_observer(ctx).id, own);
    }
    event->amount += event->amount >= 10;
}

static void an_observer_knows_its_own_handle(eb_bus *bus) {
    const eb_address addresses[] = {1, 2, 2, 3, EB_WORLD, EB_ANY, 5};
    eb_observer handles[7];
    stage.parents[1] = 2;
    stage.parents[2] = 3;
    for (size_t i = 0; i < 7; i++) {
        handles[i] = eb_observe(bus, addresses[i], Hit, check_handle, .user = &handles[i]);
    }
    Hit counted = {10};
    eb_bubble(bus, 1, Hit, &counted);
    assert_int_equal(counted.amount, 16);
    hit(bus, 1, 1);
    eb_bubble(bus, 1, Hit, &(Hit){1});
    eb_bubble(bus, 1, Hit, &(Hit){2});
    assert_int_equal(eb_bus_stats(bus).observers, 1);
    handles[0] = eb_observe(bus, 1, Hit, check_handle, .user = &handles[0], .once = true);
    eb_deliver(bus, 1, Hit, &counted);
    assert_int_equal(counted.amount, 17);
}

static void look(const Hit *event, eb_context *ctx) {
    note("%s%d", (const char *)ctx->user, event->amount);
}

static void an_observer_may_take_a_const_event(eb_bus *bus) {
    eb_observe(bus, 1, Hit, look, .user = "a");
    hit(bus, 1, 1);
    eb_subscription subscription = eb_subscribe(bus, EB_ANY, Hit, &look, .user = "b");
    eb_retain(bus, 1, Hit, 2);
    eb_subscription_reset(&subscription);
    eb_observe(bus, 1, Hit, look, .user = "c", .catch_up = true);
    assert_int_equal(eb_stop_observing(bus, 1, Hit, look), 2);
    hit(bus, 1, 3);
    assert_journal("a1 a2 b2 c2");
}

static const stage_case cases[] = {
    stage_test(a_muted_observer_is_skipped_and_keeps_its_place),
    stage_test(muting_holds_at_any_address_and_as_others_come_and_go),
    stage_test(a_dump_says_that_an_observer_is_muted),
    stage_test(muting_takes_effect_within_a_delivery),
    stage_test(a_muted_once_observer_is_not_spent),
    stage_test(an_observer_knows_its_own_handle),
    stage_test(an_observer_may_take_a_const_event),
};

STAGE_SUITE(observers, cases, .paths = STAGE_ALL);
