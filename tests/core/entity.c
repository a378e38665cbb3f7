// Spawning, despawning and clearing.
#include "support/stage.h"

static bool quiet_host;

static void free_entity(void *user, eb_address entity) {
    assert_ptr_equal(user, &stage);
    if (!quiet_host) {
        note("free%d", (int)entity);
    }
}

static void *get_component(void *user, eb_address entity, uint64_t component) {
    assert_ptr_equal(user, &stage);
    return component == 7 ? &stage.parents[entity] : NULL;
}

static void mourn(eb_on_despawn *event, eb_context *ctx) {
    note("%s%d@%d", (const char *)ctx->user, (int)event->entity, (int)ctx->address);
}

static void greet(eb_on_spawn *event, eb_context *ctx) {
    note("%s%d@%d", (const char *)ctx->user, (int)event->entity, (int)ctx->address);
    eb_stop(ctx);
}

static void a_spawn_is_heard_at_the_entity_and_the_world_and_cannot_be_stopped(eb_bus *bus) {
    stage.parents[3] = 2;
    eb_observe(bus, 2, eb_on_spawn, greet, .user = "parent");
    eb_observe(bus, EB_WORLD, eb_on_spawn, greet, .user = "world");
    eb_observe(bus, EB_ANY, eb_on_spawn, greet, .user = "any");
    eb_observe(bus, 3, eb_on_spawn, greet, .user = "self");
    assert_ok(eb_spawn(bus, 3));
    assert_journal("self3@3 any3@3 world3@0");
}

static void a_despawn_announces_then_drops_then_frees(eb_bus *bus) {
    stage.parents[3] = 2;
    eb_observe(bus, 2, eb_on_despawn, mourn, .user = "parent");
    eb_observe(bus, EB_WORLD, eb_on_despawn, mourn, .user = "world", .priority = 1);
    eb_observe(bus, EB_ANY, eb_on_despawn, mourn, .user = "any");
    eb_observe(bus, 3, eb_on_despawn, mourn, .user = "self");
    eb_observe(bus, 3, Hit, hear, .user = "a", .destroy = gone);
    assert_ok(eb_despawn(bus, 3));
    assert_journal("self3@3 any3@3 world3@0 ~a free3");
    assert_int_equal(eb_bus_stats(bus).observers, 3);
}

static void an_entity_that_the_bus_never_saw_is_freed_too(eb_bus *bus) {
    assert_ok(eb_despawn(bus, 3));
    assert_journal("free3");
}

static void inspect(eb_on_despawn *event, eb_context *ctx) {
    assert_ptr_equal(eb_despawn_get(event, 7), ctx->user);
    assert_null(eb_despawn_get(event, 8));
    hit(ctx->bus, event->entity, 1);
}

static void components_and_observers_last_through_the_event(eb_bus *bus) {
    eb_observe(bus, 3, Hit, hear, .user = "a");
    eb_observe(bus, EB_WORLD, eb_on_despawn, inspect, .user = &stage.parents[3]);
    eb_despawn(bus, 3);
    assert_journal("a1 free3");
}

static void without_the_hosts_hook_there_are_no_components(eb_bus *bus) {
    (void)bus;
    fixture bare;
    fixture_open(&bare, NULL);
    eb_observe(bare.bus, 3, Hit, hear, .user = "a");
    eb_observe(bare.bus, 3, eb_on_despawn, inspect, .user = NULL);
    assert_ok(eb_despawn(bare.bus, 3));
    assert_journal("a1");
    fixture_close(&bare);
}

static void object(eb_on_despawn *event, eb_context *ctx) {
    eb_stop(ctx);
    eb_stop_bubbling(ctx);
    mourn(event, ctx);
}

static void the_despawn_event_cannot_be_stopped(eb_bus *bus) {
    eb_observe(bus, 3, eb_on_despawn, object, .user = "a");
    eb_observe(bus, 3, eb_on_despawn, mourn, .user = "b");
    eb_observe(bus, EB_WORLD, eb_on_despawn, mourn, .user = "world");
    assert_ok(eb_despawn(bus, 3));
    assert_journal("a3@3 b3@3 world3@0 free3");
}

static void redirect(eb_on_despawn *event, eb_context *ctx) {
    (void)ctx;
    event->entity = 4;
}

static void writing_to_the_event_does_not_change_who_goes(eb_bus *bus) {
    eb_observe(bus, 3, eb_on_despawn, redirect);
    eb_observe(bus, 4, Hit, hear, .user = "a");
    eb_despawn(bus, 3);
    assert_journal("free3");
    assert_true(eb_has_observers(bus, 4, Hit));
}

static void cling(eb_on_despawn *event, eb_context *ctx) {
    eb_observe(ctx->bus, event->entity, Hit, hear, .user = "at");
    eb_observe(ctx->bus, EB_WORLD, Hit, hear, .user = "owned", .owner = event->entity);
    queue_hit(ctx->bus, event->entity, 0);
    eb_enqueue_after(ctx->bus, 1, event->entity, Hit);
}

static void what_is_added_during_the_event_goes_too(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, eb_on_despawn, cling, .once = true);
    eb_despawn(bus, 3);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    eb_update(bus, 1);
    assert_journal("free3");
}

static void cling_from_hook(void *bus) {
    cling(&(eb_on_despawn){3, bus}, &(eb_context){.bus = bus});
}

static void what_a_destroy_hook_adds_does_not_reach_the_next_occupant(eb_bus *bus) {
    eb_observe(bus, 3, Ping, hear_ping, .user = bus, .destroy = cling_from_hook);
    eb_despawn(bus, 3);
    assert_complaint(EB_DEAD, "being removed");
    assert_int_equal(eb_bus_stats(bus).observers, 0);
    eb_observe(bus, 3, Hit, hear, .user = "next");
    eb_update(bus, 1);
    assert_journal("free3");
}

static void take_others(eb_on_despawn *event, eb_context *ctx) {
    static const eb_address others[] = {2, 1, 3, 2};
    for (size_t i = 0; i < 4; i++) {
        assert_status(eb_despawn(ctx->bus, others[i]), EB_DEFERRED);
    }
    mourn(event, ctx);
}

static void despawns_asked_for_meanwhile_follow_in_order_once_each(eb_bus *bus) {
    eb_observe(bus, 1, eb_on_despawn, take_others, .user = "a");
    eb_observe(bus, EB_WORLD, eb_on_despawn, mourn, .user = "w");
    assert_ok(eb_despawn(bus, 1));
    assert_journal("a1@1 w1@0 w2@0 w3@0 free1 free2 free3");
    assert_ok(eb_despawn(bus, 2));
    assert_journal("w2@0 free2");
}

static void take_partner(eb_on_despawn *event, eb_context *ctx) {
    eb_despawn(ctx->bus, 3 - event->entity);
}

static void two_entities_that_take_each_other_go_once_each(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, eb_on_despawn, take_partner);
    eb_despawn(bus, 1);
    assert_journal("free1 free2");
}

static void despawn_from_hook(void *bus) {
    assert_status(eb_despawn(bus, 2), EB_DEFERRED);
}

static void a_destroy_hook_of_a_despawn_defers_too(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = bus, .destroy = despawn_from_hook);
    eb_despawn(bus, 1);
    assert_journal("free1 free2");
}

static void topple(eb_on_despawn *event, eb_context *ctx) {
    assert_int_equal(event->entity, ++*(eb_address *)ctx->user);
    if (event->entity < 20000) {
        eb_despawn(ctx->bus, event->entity + 1);
    }
}

static void a_long_cascade_does_not_recurse(eb_bus *bus) {
    eb_address last = 0;
    eb_observe(bus, EB_WORLD, eb_on_despawn, topple, .user = &last);
    quiet_host = true;
    const eb_status status = eb_despawn(bus, 1);
    quiet_host = false;
    assert_ok(status);
    assert_int_equal(last, 20000);
}

static void die(Hit *event, eb_context *ctx) {
    assert_ok(eb_despawn(ctx->bus, ctx->address));
    hear(event, ctx);
}

static void an_ordinary_observer_despawns_at_once_and_the_host_frees_after_it(eb_bus *bus) {
    eb_observe(bus, 1, Hit, die, .user = "a", .destroy = gone);
    hit(bus, 1, 0);
    assert_journal("a ~a free1");
}

static void defer_and_clear(eb_on_despawn *event, eb_context *ctx) {
    eb_despawn(ctx->bus, event->entity + 1);
    eb_bus_clear(ctx->bus);
}

static void a_clear_does_not_lose_deferred_despawns(eb_bus *bus) {
    eb_observe(bus, 1, eb_on_despawn, defer_and_clear);
    eb_observe(bus, EB_WORLD, eb_on_despawn, mourn, .user = "world");
    assert_ok(eb_despawn(bus, 1));
    assert_journal("free1 free2");
}

static void the_world_and_any_are_not_entities(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "a");
    eb_observe(bus, EB_ANY, Hit, hear, .user = "b");
    assert_refused(eb_despawn(bus, EB_WORLD), EB_ERR_ARGUMENT, "");
    assert_refused(eb_despawn(bus, EB_ANY), EB_ERR_ARGUMENT, "");
    assert_refused(eb_spawn(bus, EB_WORLD), EB_ERR_ARGUMENT, "");
    assert_refused(eb_spawn(bus, EB_ANY), EB_ERR_ARGUMENT, "");
    assert_int_equal(eb_bus_stats(bus).observers, 2);
}

static bool is_odd(void *user, eb_address entity) {
    assert_ptr_equal(user, &stage);
    assert_int_not_equal(entity, EB_WORLD);
    return entity % 2 == 1;
}

static void nothing_is_done_for_a_dead_entity(eb_bus *bus) {
    (void)bus;
    fixture host;
    fixture_open(&host, &(eb_bus_desc){&stage, .is_alive = is_odd, .free_entity = free_entity});
    eb_observe(host.bus, EB_ANY, eb_on_despawn, mourn, .user = "any");
    eb_observe(host.bus, EB_ANY, Hit, hear, .user = "a");
    for (int round = 0; round < 2; round++) {
        assert_ok(queue_hit(host.bus, 1, 1));
        assert_status(queue_hit(host.bus, 2, 2), EB_DEAD);
        assert_ok(queue_hit(host.bus, EB_WORLD, 3));
        assert_status(eb_enqueue(host.bus, 2, Parcel, "x"), EB_DEAD);
        assert_status(eb_enqueue_latest(host.bus, 2, Hit, 4), EB_DEAD);
        assert_false(eb_enqueue_after(host.bus, 0, 2, Hit, 5).id);
        eb_inbox *inbox = eb_inbox_create(host.bus, 256);
        assert_ok(eb_post(inbox, 2, Hit, 6));
        assert_ok(eb_post(inbox, 2, Parcel, "x"));
        assert_status(eb_despawn(host.bus, 2), EB_DEAD);
        assert_ok(eb_update(host.bus, 1));
        assert_journal("a1 a3");
    }
    assert_ok(eb_despawn(host.bus, 1));
    assert_journal("any1@1 free1");
    assert_int_equal(host.logged, 0);
    fixture_close(&host);
}

static void respawn(void *user, eb_address entity) {
    eb_bus *bus = ((fixture *)user)->bus;
    eb_observe(bus, entity, Hit, hear, .user = "next");
    queue_hit(bus, entity, 2);
}

static void the_host_may_reuse_the_slot_from_its_free_hook(eb_bus *bus) {
    (void)bus;
    fixture host;
    fixture_open(&host, &(eb_bus_desc){&host, .free_entity = respawn});
    queue_hit(host.bus, 1, 1);
    eb_despawn(host.bus, 1);
    eb_dispatch_queued(host.bus);
    assert_journal("next2");
    fixture_close(&host);
}

static void clearing_entities_keeps_the_unowned_rest_of_the_world(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, eb_on_despawn, mourn, .user = "silent");
    eb_observe(bus, 1, Hit, hear, .user = "entity");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "owned", .owner = 1);
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "world");
    eb_observe(bus, EB_ANY, Hit, hear, .user = "owned", .owner = 2);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    queue_hit(bus, EB_WORLD, 1);
    queue_hit(bus, 1, 2);
    eb_enqueue(bus, 1, Parcel, "x");
    queue_hit(bus, EB_WORLD, 3);
    eb_clear_entities(bus);
    assert_int_equal(stage.parcels, 0);
    assert_int_equal(eb_bus_stats(bus).dropped, 2);
    queue_hit(bus, 1, 4);
    eb_dispatch_queued(bus);
    assert_journal("world1 any1 world3 any3 any4");
}

static void clearing_the_bus_drops_everything_without_events(eb_bus *bus) {
    eb_observe(bus, EB_ANY, eb_on_despawn, mourn, .user = "silent");
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "b");
    queue_hit(bus, EB_WORLD, 1);
    eb_enqueue(bus, 1, Parcel, "x");
    eb_bus_clear(bus);
    const eb_stats stats = eb_bus_stats(bus);
    assert_int_equal(stats.observers, 0);
    assert_int_equal(stats.queued, 0);
    assert_int_equal(stats.dropped, 2);
    assert_int_equal(stage.parcels, 0);
    assert_non_null(eb_find_type(bus, "test.Hit"));
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "c");
    queue_hit(bus, EB_WORLD, 2);
    eb_dispatch_queued(bus);
    assert_journal("c2");
}

// Asks for entity 1 again after it has gone, once the address shows the sign of life in `user`.
static void revive_first(eb_on_despawn *event, eb_context *ctx) {
    const char *sign = ctx->user;
    (void)event;
    if (strcmp(sign, "spawn") == 0) {
        eb_spawn(ctx->bus, 1);
    } else if (strcmp(sign, "observer") == 0) {
        eb_observe(ctx->bus, 1, Hit, hear);
    } else {
        eb_observe(ctx->bus, EB_WORLD, Hit, hear, .owner = 1);
    }
    assert_status(eb_despawn(ctx->bus, 1), EB_DEFERRED);
}

static void an_address_that_is_reused_within_a_cascade_can_despawn_again(eb_bus *bus) {
    static char *const signs[] = {"spawn", "observer", "owner"};
    fixture host; // With `free_entity`, nothing is freed, and so reused, before the cascade ends.
    fixture_open(&host, NULL);
    bus = host.bus;
    eb_observe(bus, EB_WORLD, eb_on_despawn, mourn, .user = "w");
    for (size_t i = 0; i < 3; i++) {
        eb_observe(bus, 1, eb_on_despawn, take_partner);
        eb_observe(bus, 2, eb_on_despawn, revive_first, .user = signs[i]);
        eb_despawn(bus, 1);
        assert_journal("w1@0 w2@0 w1@0");
        assert_int_equal(eb_bus_stats(bus).observers, 1);
    }
    fixture_close(&host);
}

static const stage_case tests[] = {
    stage_test(a_spawn_is_heard_at_the_entity_and_the_world_and_cannot_be_stopped),
    stage_test(a_despawn_announces_then_drops_then_frees),
    stage_test(an_entity_that_the_bus_never_saw_is_freed_too),
    stage_test(components_and_observers_last_through_the_event),
    stage_test(without_the_hosts_hook_there_are_no_components),
    stage_test(the_despawn_event_cannot_be_stopped),
    stage_test(writing_to_the_event_does_not_change_who_goes),
    stage_test(what_is_added_during_the_event_goes_too),
    stage_test(what_a_destroy_hook_adds_does_not_reach_the_next_occupant),
    stage_test(despawns_asked_for_meanwhile_follow_in_order_once_each),
    stage_test(two_entities_that_take_each_other_go_once_each),
    stage_test(a_destroy_hook_of_a_despawn_defers_too),
    stage_test(a_long_cascade_does_not_recurse),
    stage_test(an_ordinary_observer_despawns_at_once_and_the_host_frees_after_it),
    stage_test(a_clear_does_not_lose_deferred_despawns),
    stage_test(the_world_and_any_are_not_entities),
    stage_test(nothing_is_done_for_a_dead_entity),
    stage_test(the_host_may_reuse_the_slot_from_its_free_hook),
    stage_test(clearing_entities_keeps_the_unowned_rest_of_the_world),
    stage_test(clearing_the_bus_drops_everything_without_events),
    stage_test(an_address_that_is_reused_within_a_cascade_can_despawn_again),
};

STAGE_SUITE(entity, tests,
            &(eb_bus_desc){
                .user = &stage, .get_component = get_component, .free_entity = free_entity},
            STAGE_ALL);
