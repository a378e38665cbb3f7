// Ids, handles, destroy hooks, owners and subscriptions.
#include "support/stage.h"

#include <stdio.h>

static eb_observer victim;
static eb_subscription held;

static void an_id_is_copied(eb_bus *bus) {
    char id[] = "hud";
    eb_observe(bus, 1, Hit, hear, .user = "a", .id = id);
    id[0] = 'm';
    assert_int_equal(eb_stop_observing_id(bus, 1, Hit, "mud"), 0);
    assert_int_equal(eb_stop_observing_id(bus, 1, Hit, "hud"), 1);
    assert_int_equal(eb_stop_observing_id(bus, 1, Hit, "hud"), 0);
    assert_false(eb_has_observers(bus, 1, Hit));
}

static void an_id_is_unique_per_type_and_address(eb_bus *bus) {
    assert_true(eb_observe(bus, 1, Hit, hear, .user = "a", .id = "hud").id);
    assert_true(eb_observe(bus, 2, Hit, hear, .user = "b", .id = "hud").id);
    assert_true(eb_observe(bus, EB_ANY, Hit, hear, .user = "any", .id = "hud").id);
    assert_true(eb_observe(bus, 1, Ping, hear_ping, .user = "c", .id = "hud").id);
    assert_false(eb_observe(bus, 1, Hit, hear, .user = "again", .id = "hud", .destroy = gone).id);
    assert_complaint(EB_ERR_DUPLICATE, "hud");
    hit(bus, 1, 0);
    assert_journal("a any");
    assert_int_equal(eb_stop_observing_id(bus, 1, Hit, "hud"), 1);
    assert_true(eb_has_observers(bus, 1, Ping));
    assert_true(eb_observe(bus, 1, Hit, hear, .user = "again", .id = "hud").id);
}

static void many_ids_share_one_address(eb_bus *bus) {
    char id[2048];
    for (int i = 0; i < 2000; i++) {
        snprintf(id, sizeof id, "%0*d", i % 100 == 0 ? i : 1, i);
        assert_true(eb_observe(bus, 1, Hit, hear, .user = "a", .id = id).id);
    }
    for (int i = 0; i < 2000; i++) {
        snprintf(id, sizeof id, "%0*d", i % 100 == 0 ? i : 1, i);
        assert_int_equal(eb_stop_observing_id(bus, 1, Hit, id), 1);
    }
    assert_int_equal(eb_bus_stats(bus).observers, 0);
}

static void removal_by_callback_takes_every_registration_at_that_key(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, hear_where, .user = "other");
    eb_observe(bus, 1, Hit, hear, .user = "b", .id = "b", .priority = 1);
    eb_observe(bus, 1, Hit, hear, .user = "c", .once = true);
    eb_observe(bus, 2, Hit, hear, .user = "d");
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    assert_int_equal(eb_stop_observing(bus, 1, Hit, hear), 3);
    assert_int_equal(eb_stop_observing(bus, 1, Hit, hear), 0);
    assert_int_equal(eb_stop_observing(bus, 2, Hit, hear_where), 0);
    assert_int_equal(eb_stop_observing(bus, 1, Parcel, hear_parcel), 0);
    hit(bus, 1, 0);
    hit(bus, 2, 0);
    assert_journal("other@1/1 any d any");
    assert_int_equal(eb_stop_observing(bus, 2, Hit, hear), 1);
    assert_int_equal(eb_stop_observing(bus, EB_ANY, Hit, hear), 1);
}

static void an_untyped_callback_can_be_removed_by_callback(eb_bus *bus) {
    eb_observe_raw(bus, 1, eb_type_of(Hit), hear_raw, NULL);
    eb_observe_name(bus, 1, "test.Hit", hear_raw, NULL);
    assert_int_equal(eb_stop_observing_raw(bus, 1, eb_type_of(Hit), (eb_callback)hear_raw), 2);
}

static void zero_stale_and_invented_handles_are_harmless(eb_bus *bus) {
    const eb_observer stale = eb_observe(bus, 1, Hit, hear, .user = "old");
    assert_true(eb_is_observing(bus, stale));
    assert_true(eb_unobserve(bus, stale));
    for (int reuse = 0; reuse < stage_size(70000); reuse++) {
        const eb_observer heir = eb_observe(bus, 1, Hit, hear, .user = "new");
        assert_false(eb_unobserve(bus, stale));
        assert_true(eb_unobserve(bus, heir));
    }
    eb_observe(bus, 1, Hit, hear, .user = "new");
    const eb_observer useless[] = {{0}, stale, {UINT64_MAX}, {1ULL << 32}, {(1ULL << 32) + 9999}};
    for (size_t i = 0; i < sizeof useless / sizeof useless[0]; i++) {
        assert_false(eb_is_observing(bus, useless[i]));
        assert_false(eb_unobserve(bus, useless[i]));
    }
    hit(bus, 1, 0);
    assert_journal("new");
}

static void a_handle_stays_stale_after_a_clear(eb_bus *bus) {
    const eb_observer stale = eb_observe(bus, 1, Hit, hear, .user = "old");
    eb_bus_clear(bus);
    for (int i = 0; i < 8; i++) {
        eb_observe(bus, 1, Hit, hear, .user = "new");
    }
    assert_false(eb_unobserve(bus, stale));
    assert_int_equal(eb_bus_stats(bus).observers, 8);
}

static void a_handle_lasts_while_its_neighbours_come_and_go(eb_bus *bus) {
    const eb_observer first = eb_observe(bus, 1, Hit, hear, .user = "a");
    for (int i = 0; i < 100; i++) {
        eb_unobserve(bus, eb_observe(bus, 1, Hit, hear, .user = "b", .priority = i));
    }
    hit(bus, 1, 0);
    assert_journal("a");
    assert_true(eb_unobserve(bus, first));
    assert_false(eb_has_observers(bus, 1, Hit));
}

static eb_observer doomed(eb_bus *bus, char *label) {
    return eb_observe(bus, 1, Hit, hear, .user = label, .id = label, .owner = 9, .destroy = gone);
}

static void destroy_runs_once_at_removal_by_any_route(eb_bus *bus) {
    eb_unobserve(bus, doomed(bus, "handle"));
    doomed(bus, "id");
    eb_stop_observing_id(bus, 1, Hit, "id");
    doomed(bus, "callback");
    eb_stop_observing(bus, 1, Hit, hear);
    doomed(bus, "address");
    eb_clear_observers(bus, 1);
    assert_journal("~handle ~id ~callback ~address");
    doomed(bus, "despawn");
    eb_despawn(bus, 1);
    doomed(bus, "owner");
    eb_despawn(bus, 9);
    doomed(bus, "owned");
    eb_drop_owned(bus, 9);
    assert_journal("~despawn ~owner ~owned");
    doomed(bus, "entities");
    eb_clear_entities(bus);
    doomed(bus, "clear");
    eb_bus_clear(bus);
    doomed(bus, "forget");
    eb_forget_type(bus, "test.Hit");
    assert_journal("~entities ~clear ~forget");
}

static void destroy_runs_when_the_bus_goes(eb_bus *bus) {
    (void)bus;
    fixture other;
    fixture_open(&other, NULL);
    doomed(other.bus, "a");
    eb_observe_name(other.bus, EB_ANY, "never.Declared", hear_raw,
                    &(eb_observer_options){.user = "b", .destroy = gone});
    fixture_close(&other);
    assert_journal_sorted("~a ~b");
}

static void remove_victim(Hit *event, eb_context *ctx) {
    eb_unobserve(ctx->bus, victim);
    hear(event, ctx);
}

static void destroy_waits_for_the_running_call_and_no_longer(eb_bus *bus) {
    victim = eb_observe(bus, 1, Hit, remove_victim, .user = "a", .destroy = gone);
    hit(bus, 1, 0);
    assert_journal("a ~a");
    victim = eb_observe(bus, 1, Hit, remove_victim, .user = "a", .destroy = gone);
    eb_observe(bus, 1, Hit, hear, .user = "b", .once = true, .destroy = gone);
    eb_observe(bus, 1, Hit, hear, .user = "c");
    hit(bus, 1, 0);
    assert_journal("a ~a b ~b c");
}

static void destroy_does_not_wait_for_another_observers_call(eb_bus *bus) {
    eb_observe(bus, 1, Hit, remove_victim, .user = "a");
    victim = eb_observe(bus, 1, Hit, hear, .user = "b", .destroy = gone);
    hit(bus, 1, 0);
    assert_journal("~b a");
}

static void remove_at_the_bottom(Hit *event, eb_context *ctx) {
    if (event->amount > 1) {
        hit(ctx->bus, 1, event->amount - 1);
    } else {
        eb_unobserve(ctx->bus, victim);
    }
    hear(event, ctx);
}

static void destroy_waits_for_the_outermost_of_nested_calls(eb_bus *bus) {
    victim = eb_observe(bus, 1, Hit, remove_at_the_bottom, .user = "a", .destroy = gone);
    hit(bus, 1, 3);
    assert_journal("a1 a2 a3 ~a");
}

static void meddle(void *bus) {
    assert_false(eb_is_observing(bus, victim));
    assert_false(eb_unobserve(bus, victim));
    assert_refused(eb_bus_destroy(bus), EB_ERR_BUSY, "");
    assert_true(eb_observe(bus, 1, Hit, hear, .user = "heir", .id = "id").id);
    hit(bus, 1, 1);
}

static void a_destroy_hook_may_use_the_bus(eb_bus *bus) {
    victim = eb_observe(bus, 1, Hit, hear, .user = bus, .id = "id", .destroy = meddle);
    eb_unobserve(bus, victim);
    hit(bus, 1, 2);
    assert_journal("heir1 heir2");
}

static void emit_from_hook(void *bus) {
    hit(bus, 1, 0);
}

static void a_destroy_hook_cannot_reach_observers_removed_with_it(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "before");
    eb_observe(bus, 1, Ping, hear_ping, .user = bus, .destroy = emit_from_hook);
    eb_observe(bus, 1, Say, hear_say, .user = bus, .destroy = emit_from_hook);
    eb_observe(bus, 1, Hit, hear, .user = "after");
    eb_clear_observers(bus, 1);
    assert_journal("");
}

static void remove_next(void *user) {
    eb_observer *link = user;
    eb_unobserve(stage.fixture.bus, link[1]);
}

static void a_chain_of_destroy_hooks_runs_to_its_end(eb_bus *bus) {
    static eb_observer chain[201];
    for (size_t i = 0; i < 200; i++) {
        chain[i] = eb_observe(bus, i % 3, Hit, hear, .user = &chain[i], .destroy = remove_next);
    }
    eb_unobserve(bus, chain[0]);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
}

static void observe_from_hook(void *bus) {
    if (eb_observe(bus, 1, Hit, hear, .user = "late", .destroy = gone).id == 0) {
        gone("late");
    }
    queue_hit(bus, 1, 0);
}

static void what_a_hook_adds_during_teardown_does_not_leak(eb_bus *bus) {
    (void)bus;
    fixture other;
    fixture_open(&other, NULL);
    eb_observe(other.bus, 1, Hit, hear, .user = other.bus, .destroy = observe_from_hook);
    fixture_close(&other);
    assert_journal("~late");
}

static void an_owner_takes_its_observers_wherever_they_listen(eb_bus *bus) {
    for (int route = 0; route < 2; route++) {
        eb_observe(bus, EB_WORLD, Hit, hear, .user = "world", .owner = 9);
        eb_observe(bus, EB_ANY, Hit, hear, .user = "any", .owner = 9);
        eb_observe(bus, 1, Ping, hear_ping, .user = "ping", .owner = 9);
        eb_observe(bus, 9, Hit, hear, .user = "self", .owner = 9);
        eb_unobserve(bus, eb_observe(bus, 1, Hit, hear, .user = "left", .owner = 9));
        eb_observe(bus, 1, Hit, hear, .user = "kept", .owner = 8);
        if (route == 0) {
            eb_despawn(bus, 9);
        } else {
            eb_drop_owned(bus, 9);
        }
        assert_int_equal(eb_bus_stats(bus).observers, 1);
        hit(bus, 1, 0);
        assert_journal("kept");
        eb_drop_owned(bus, 8);
    }
}

static void dropping_what_is_owned_leaves_the_owners_address_alone(eb_bus *bus) {
    eb_observe(bus, 9, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "unowned");
    queue_hit(bus, 9, 1);
    eb_drop_owned(bus, 9);
    eb_drop_owned(bus, EB_WORLD);
    eb_dispatch_queued(bus);
    hit(bus, 1, 0);
    assert_journal("a1 unowned");
    stage.fixture.log[0] = '\0';
}

static void clearing_an_address_takes_every_type_and_nothing_else(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Ping, hear_ping, .user = "b");
    eb_observe(bus, 2, Hit, hear, .user = "owned", .owner = 1);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "world");
    queue_hit(bus, 1, 5);
    eb_clear_observers(bus, 1);
    eb_clear_observers(bus, 77);
    assert_false(eb_has_observers(bus, 1, Ping));
    eb_dispatch_queued(bus);
    assert_journal("any5");
    eb_clear_observers(bus, EB_ANY);
    eb_clear_observers(bus, EB_WORLD);
    assert_int_equal(eb_bus_stats(bus).observers, 1);
    hit(bus, 2, 0);
    assert_journal("owned");
}

static void resetting_a_subscription_is_idempotent(eb_bus *bus) {
    eb_subscription subscription = eb_subscribe(bus, 1, Hit, hear, .user = "a", .destroy = gone);
    hit(bus, 1, 1);
    eb_subscription_reset(&subscription);
    eb_subscription_reset(&subscription);
    eb_subscription_reset(&(eb_subscription){0});
    hit(bus, 1, 2);
    assert_journal("a1 ~a");
    assert_null(subscription.bus);
    assert_int_equal(subscription.observer.id, 0);
}

static void reset_held(Hit *event, eb_context *ctx) {
    eb_subscription_reset(&held);
    hear(event, ctx);
}

static void a_subscription_may_be_reset_during_its_delivery(eb_bus *bus) {
    held = eb_subscribe(bus, 1, Hit, reset_held, .user = "a", .destroy = gone);
    eb_observe(bus, 1, Hit, hear, .user = "b");
    hit(bus, 1, 1);
    hit(bus, 1, 2);
    assert_journal("a1 ~a b1 b2");
}

static void reset_from_hook(void *label) {
    eb_subscription_reset(&held);
    gone(label);
}

static void a_destroy_hook_may_reset_its_own_subscription(eb_bus *bus) {
    held = eb_subscribe(bus, 1, Hit, hear, .user = "a", .destroy = reset_from_hook);
    eb_subscription_reset(&held);
    fixture other;
    fixture_open(&other, NULL);
    held = eb_subscribe(other.bus, 1, Hit, hear, .user = "b", .destroy = reset_from_hook);
    fixture_close(&other);
    assert_journal("~a ~b");
}

static void a_subscription_outlives_a_clear(eb_bus *bus) {
    eb_subscription subscription = eb_subscribe(bus, 1, Hit, hear, .user = "old", .destroy = gone);
    eb_bus_clear(bus);
    eb_observe(bus, 1, Hit, hear, .user = "new");
    eb_subscription_reset(&subscription);
    hit(bus, 1, 0);
    assert_journal("~old new");
}

static void subscriptions_outlive_their_bus(eb_bus *bus) {
    (void)bus;
    fixture other;
    fixture_open(&other, NULL);
    eb_subscription first = eb_subscribe(other.bus, 1, Hit, hear, .user = "a", .destroy = gone);
    eb_subscription last = eb_subscribe(other.bus, 1, Hit, hear, .user = "b");
    assert_ok(eb_bus_destroy(other.bus));
    assert_journal("~a");
    eb_subscription_reset(&first);
    eb_subscription moved = eb_subscription_move(&last);
    eb_subscription_reset(&last);
    eb_subscription_release(&moved);
    assert_int_equal(other.bytes, 0);
}

static void a_scoped_subscription_ends_with_its_scope(eb_bus *bus) {
    for (int i = 1; i <= 2; i++) {
        EB_SCOPED eb_subscription subscription = eb_subscribe(bus, 1, Hit, hear, .user = "a");
        hit(bus, 1, i);
    }
    hit(bus, 1, 3);
    assert_journal("a1 a2");
}

static void move_release_and_adopt_pass_ownership_on(eb_bus *bus) {
    eb_subscription from = eb_subscribe(bus, 1, Hit, hear, .user = "a", .destroy = gone);
    eb_subscription to = eb_subscription_move(&from);
    assert_null(from.bus);
    eb_subscription_reset(&from);
    const eb_observer observer = eb_subscription_release(&to);
    assert_null(to.bus);
    assert_int_equal(eb_subscription_release(&to).id, 0);
    assert_true(eb_is_observing(bus, observer));
    eb_subscription adopted = eb_subscription_adopt(bus, observer);
    assert_journal("");
    eb_subscription_reset(&adopted);
    assert_journal("~a");
    assert_null(eb_subscription_adopt(bus, observer).bus);
}

static void a_failed_subscription_is_empty(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a", .id = "id");
    const eb_subscription failed =
        eb_subscribe(bus, 1, Hit, hear, .user = "b", .id = "id", .destroy = gone);
    assert_null(failed.bus);
    assert_complaint(EB_ERR_DUPLICATE, "test.Hit");
}

static void the_user_pointer_may_be_given_by_position(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, "a");
    eb_watch(bus, always, fire, "b");
    hit(bus, 1, 0);
    eb_poll_watchers(bus);
    assert_journal("a b");
}

static const stage_case tests[] = {
    stage_test(the_user_pointer_may_be_given_by_position),
    stage_test(an_id_is_copied),
    stage_test(an_id_is_unique_per_type_and_address),
    stage_test(many_ids_share_one_address),
    stage_test(removal_by_callback_takes_every_registration_at_that_key),
    stage_test(an_untyped_callback_can_be_removed_by_callback),
    stage_test(zero_stale_and_invented_handles_are_harmless),
    stage_test(a_handle_stays_stale_after_a_clear),
    stage_test(a_handle_lasts_while_its_neighbours_come_and_go),
    stage_test(destroy_runs_once_at_removal_by_any_route),
    stage_test(destroy_runs_when_the_bus_goes),
    stage_test(destroy_waits_for_the_running_call_and_no_longer),
    stage_test(destroy_does_not_wait_for_another_observers_call),
    stage_test(destroy_waits_for_the_outermost_of_nested_calls),
    stage_test(a_destroy_hook_may_use_the_bus),
    stage_test(a_destroy_hook_cannot_reach_observers_removed_with_it),
    stage_test(a_chain_of_destroy_hooks_runs_to_its_end),
    stage_test(what_a_hook_adds_during_teardown_does_not_leak),
    stage_test(an_owner_takes_its_observers_wherever_they_listen),
    stage_test(dropping_what_is_owned_leaves_the_owners_address_alone),
    stage_test(clearing_an_address_takes_every_type_and_nothing_else),
    stage_test(resetting_a_subscription_is_idempotent),
    stage_test(a_subscription_may_be_reset_during_its_delivery),
    stage_test(a_destroy_hook_may_reset_its_own_subscription),
    stage_test(a_subscription_outlives_a_clear),
    stage_test(subscriptions_outlive_their_bus),
    stage_test(a_scoped_subscription_ends_with_its_scope),
    stage_test(move_release_and_adopt_pass_ownership_on),
    stage_test(a_failed_subscription_is_empty),
};

STAGE_SUITE(lifetime, tests, NULL, STAGE_ALL);
