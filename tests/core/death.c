// The end of an entity, with a host that deletes at once or later, and children with their parent.
#include "support/stage.h"

enum { PLUGIN = 1000 }; // An address that the host does not know.

static struct world {
    bool defers;
    bool doomed[STAGE_ENTITIES];
    bool deleted[STAGE_ENTITIES];
    int strangers; // Questions about addresses that are no entities.
    eb_address despawned_by_parent_of;
    eb_address despawned_by_free_entity;
} world;

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    world.strangers += entity >= STAGE_ENTITIES;
    return entity < STAGE_ENTITIES && !world.deleted[entity];
}

static eb_address parent_of(void *user, eb_address entity) {
    const eb_address parent = is_alive(user, entity) ? stage.parents[entity] : EB_WORLD;
    if (entity < STAGE_ENTITIES && world.deleted[entity]) {
        note("parent-of-deleted%d", (int)entity);
    } else if (entity == world.despawned_by_parent_of) {
        world.despawned_by_parent_of = 0;
        eb_despawn(stage.fixture.bus, entity);
    }
    return parent;
}

// In these tests a child has a higher number than its parent.
static void reach_sync_point(void) {
    for (size_t i = 1; i < STAGE_ENTITIES; i++) {
        const eb_address parent = stage.parents[i];
        world.deleted[i] |= world.doomed[i] || (parent < STAGE_ENTITIES && world.deleted[parent]);
        world.doomed[i] = false;
    }
}

static void free_entity(void *user, eb_address entity) {
    note("%s%d", is_alive(user, entity) ? "free" : "free-deleted", (int)entity);
    world.doomed[entity] = true;
    if (!world.defers) {
        reach_sync_point();
    }
    const eb_address victim = world.despawned_by_free_entity;
    if (victim != 0) {
        world.despawned_by_free_entity = 0;
        eb_despawn(stage.fixture.bus, victim);
    }
}

static void look(void *event, eb_context *ctx) {
    (void)event;
    note("%s%d%s", (const char *)ctx->user, (int)ctx->target,
         ctx->target < STAGE_ENTITIES && world.deleted[ctx->target] ? "-deleted" : "");
}

static void watch(eb_bus *bus, eb_address address, const eb_type *type, char *label) {
    assert_true(eb_observe_raw(bus, address, type, look, &(eb_observer_options){.user = label}).id);
}

static void die(Hit *event, eb_context *ctx) {
    eb_despawn(ctx->bus, event->amount != 0 ? (eb_address)event->amount : ctx->target);
}

static void the_killing_blow_is_heard_while_the_target_is_whole(eb_bus *bus) {
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    watch(bus, EB_WORLD, eb_type_of(Hit), "world");
    for (eb_address entity = 1; entity <= 4; entity++) {
        eb_observe(bus, entity, Hit, die);
    }
    hit(bus, 1, 0);
    eb_bubble(bus, 2, Hit, &(Hit){0});
    queue_hit(bus, 3, 0);
    queue_hit(bus, 3, 0);
    eb_enqueue_after(bus, 1, 4, Hit);
    eb_update(bus, 1);
    assert_journal("any1 free1 any2 world2 free2 any3 free3 any4 free4");
}

static void a_delivery_ends_if_the_host_takes_its_target_with_a_parent(eb_bus *bus) {
    stage.parents[2] = 1;
    eb_observe(bus, 2, Hit, die);
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    hit(bus, 2, 1);
    assert_journal("free1");
}

static void a_bubble_ends_if_the_hosts_hook_despawns_its_target(eb_bus *bus) {
    world.despawned_by_parent_of = 2;
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    assert_status(eb_bubble(bus, 2, Hit, &(Hit){0}), EB_DEAD);
    assert_journal("free2");
}

static void assert_dead_to_every_call(eb_bus *bus, eb_address entity) {
    assert_true(eb_is_dead(bus, entity));
    assert_status(eb_despawn(bus, entity), EB_DEAD);
    assert_status(eb_despawn_later(bus, entity), EB_DEAD);
    assert_status(hit(bus, entity, 0), EB_DEAD);
    assert_status(eb_deliver(bus, entity, Hit, &(Hit){0}), EB_DEAD);
    assert_status(eb_bubble(bus, entity, Hit, &(Hit){0}), EB_DEAD);
    assert_status(queue_hit(bus, entity, 0), EB_DEAD);
    assert_status(eb_enqueue_latest(bus, entity, Hit), EB_DEAD);
    assert_false(eb_enqueue_after(bus, 1, entity, Hit).id);
    assert_false(eb_has_observers(bus, entity, Hit));
    assert_false(eb_observe(bus, entity, Hit, die).id);
    assert_false(eb_observe(bus, EB_WORLD, Hit, die, .owner = entity).id);
    assert_false(eb_enqueue_value_after(bus, 1, EB_WORLD, Hit, &(Hit){0}, .owner = entity).id);
    assert_false(eb_watch(bus, always, fire, .owner = entity).id);
    assert_false(eb_watch_emit(bus, always, entity, Hit, &(Hit){0}).id);
    assert_complaint(EB_DEAD, "dead entity");
    eb_update(bus, 1);
}

static void an_entity_that_the_host_deletes_later_is_dead_at_once(eb_bus *bus) {
    world.defers = true;
    watch(bus, EB_WORLD, eb_type_of(eb_on_despawn), "bounty");
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    assert_ok(eb_despawn(bus, 1));
    assert_dead_to_every_call(bus, 1);
    reach_sync_point();
    assert_dead_to_every_call(bus, 1);
    assert_journal("bounty1 free1");
    world.deleted[1] = false; // The host has reused the address.
    assert_ok(hit(bus, 1, 0));
    assert_journal("any1");
}

static void an_address_that_is_reused_between_two_looks_needs_a_spawn(eb_bus *bus) {
    world.defers = true;
    eb_despawn(bus, 1);
    eb_despawn(bus, 2);
    assert_ok(eb_spawn(bus, 1));
    assert_false(eb_is_dead(bus, 1));
    assert_true(eb_is_dead(bus, 2));
    for (int i = 0; i < 64; i++) {
        eb_update(bus, 1);
    }
    assert_complaint(EB_OK, "call eb_spawn()");
    assert_false(eb_is_dead(bus, 2));
    assert_journal("free1 free2");
}

static void take_children(eb_on_despawn *event, eb_context *ctx) {
    for (eb_address child = 1; child < STAGE_ENTITIES; child++) {
        if (stage.parents[child] == event->entity) {
            eb_despawn(ctx->bus, child);
        }
    }
}

static void a_cascade_is_announced_whole_and_freed_from_the_leaves(eb_bus *bus) {
    stage.parents[2] = stage.parents[3] = 1;
    stage.parents[4] = 2;
    eb_observe(bus, EB_WORLD, eb_on_despawn, take_children);
    watch(bus, EB_WORLD, eb_type_of(eb_on_despawn), "end");
    assert_ok(eb_despawn(bus, 1));
    assert_journal("end1 end2 end3 end4 free3 free4 free2 free1");
}

static void a_parent_waits_for_a_delivery_to_its_despawned_child(eb_bus *bus) {
    stage.parents[2] = 1;
    eb_observe(bus, EB_WORLD, eb_on_despawn, take_children);
    eb_observe(bus, 2, Hit, die);
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    hit(bus, 2, 1);
    assert_journal("any2 free2 free1");
}

static void despawn_two(eb_on_despawn *event, eb_context *ctx) {
    (void)event;
    eb_despawn(ctx->bus, 2);
}

// Entity 2 is next to be freed when the freeing of 1 despawns its child.
static void a_parent_waits_for_a_child_that_is_despawned_at_the_last_moment(eb_bus *bus) {
    stage.parents[3] = 2;
    world.despawned_by_free_entity = 3;
    eb_observe(bus, 1, eb_on_despawn, despawn_two);
    assert_ok(eb_despawn(bus, 1));
    assert_journal("free1 free3 free2");
}

static void what_the_host_deleted_unannounced_loses_what_it_had_in_silence(eb_bus *bus) {
    watch(bus, EB_WORLD, eb_type_of(eb_on_despawn), "end");
    eb_observe(bus, 1, Hit, hear, .user = "a", .destroy = gone);
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "b", .destroy = gone, .owner = 2);
    eb_enqueue_value_after(bus, 1, 2, Hit, &(Hit){0}, .repeat = true);
    world.deleted[1] = world.deleted[2] = true;
    assert_status(eb_despawn(bus, 1), EB_DEAD);
    eb_update(bus, 1);
    assert_journal("~a ~b");
    assert_true(eb_next_timer(bus) > EB_MAX_SECONDS);
}

static void a_watcher_sends_nothing_to_an_entity_that_the_host_has_deleted(eb_bus *bus) {
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    const eb_watcher watcher = eb_watch_emit(bus, always, 1, Hit, &(Hit){0});
    world.deleted[1] = true;
    assert_ok(eb_poll_watchers(bus));
    assert_false(eb_is_watching(bus, watcher));
}

static void a_despawn_of_a_deleted_entity_keeps_its_events_from_the_next_one(eb_bus *bus) {
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    queue_hit(bus, 1, 0);
    eb_post(eb_inbox_create(bus, 256), 1, Hit);
    world.deleted[1] = true;
    assert_status(eb_despawn(bus, 1), EB_DEAD);
    world.deleted[1] = false;
    eb_update(bus, 1);
    assert_int_equal(eb_bus_stats(bus).dropped, 2);
}

static void note_despawn(void *state, eb_address entity) {
    (void)state;
    note("layer%d", (int)entity);
}

static void a_layer_counts_an_entity_once_however_often_it_is_despawned(eb_bus *bus) {
    static const eb_layer census = {.despawn = note_despawn};
    eb_attach(bus, &census, NULL);
    assert_ok(eb_despawn(bus, 1));
    assert_status(eb_despawn(bus, 1), EB_DEAD);
    assert_journal("layer1 free1");
}

static void delete_it(eb_on_despawn *event, eb_context *ctx) {
    (void)ctx;
    world.deleted[event->entity] = true;
}

static void the_host_is_not_told_to_free_what_it_has_deleted_meanwhile(eb_bus *bus) {
    eb_observe(bus, 1, eb_on_despawn, delete_it);
    assert_ok(eb_despawn(bus, 1));
    assert_journal("");
}

static void a_later_despawn_takes_its_turn_in_the_queue(eb_bus *bus) {
    watch(bus, EB_ANY, eb_type_of(Hit), "score");
    watch(bus, EB_WORLD, eb_type_of(eb_on_despawn), "end");
    watch(bus, EB_ANY, eb_type_of(eb_despawn_due), "due");
    queue_hit(bus, 1, 0);
    assert_ok(eb_despawn_later(bus, 1));
    assert_ok(eb_despawn_later(bus, 1));
    queue_hit(bus, 1, 0);
    queue_hit(bus, 2, 0);
    assert_false(eb_is_dead(bus, 1));
    eb_dispatch_queued(bus);
    assert_journal("score1 end1 free1 score2");
    assert_int_equal(eb_bus_stats(bus).dropped, 2);
    assert_refused(eb_despawn_later(bus, EB_WORLD), EB_ERR_ARGUMENT, "not an entity");
}

static void a_timer_gives_an_entity_a_time_to_live(eb_bus *bus) {
    eb_enqueue_after(bus, 2, 1, eb_despawn_due);
    eb_enqueue_value_after(bus, 2, 2, eb_despawn_due, &(eb_despawn_due){0}, .repeat = true,
                           .user = "t", .destroy = gone);
    const eb_timer pardoned = eb_enqueue_after(bus, 2, 3, eb_despawn_due);
    eb_update(bus, 1);
    assert_journal("");
    eb_advance_timers(bus, 5);
    assert_true(eb_cancel(bus, pardoned));
    eb_dispatch_queued(bus);
    assert_journal("free1 ~t free2");
}

static void a_permanent_address_outlasts_a_level_and_the_host_is_not_asked(eb_bus *bus) {
    assert_ok(eb_set_permanent(bus, PLUGIN, true));
    assert_true(eb_is_permanent(bus, PLUGIN) && eb_is_permanent(bus, EB_WORLD));
    watch(bus, PLUGIN, eb_type_of(Hit), "at");
    eb_observe(bus, EB_WORLD, Ping, hear_ping, .user = "owned", .owner = PLUGIN);
    eb_observe(bus, PLUGIN, Hit, hear, .user = "guest", .owner = 1);
    eb_observe(bus, 1, Hit, hear, .user = "visitor", .owner = PLUGIN);
    queue_hit(bus, PLUGIN, 0);
    eb_post(eb_inbox_create(bus, 256), PLUGIN, Hit);
    eb_enqueue_after(bus, 1, PLUGIN, Hit);
    eb_watch_emit(bus, always, EB_WORLD, Ping, &(Ping){0}, .owner = PLUGIN);
    eb_clear_entities(bus);
    eb_update(bus, 1);
    assert_journal("owned at1000 at1000 at1000");
    stage.parents[1] = PLUGIN;
    eb_bubble(bus, PLUGIN, Hit, &(Hit){0});
    eb_bubble(bus, 1, Hit, &(Hit){0});
    assert_journal("at1000 at1");
    assert_refused(eb_despawn(bus, PLUGIN), EB_ERR_ARGUMENT, "not an entity");
    assert_int_equal(world.strangers, 0);
    assert_ok(eb_set_permanent(bus, PLUGIN, false));
    eb_clear_entities(bus);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
}

static void make_permanent(eb_on_despawn *event, eb_context *ctx) {
    assert_refused(eb_set_permanent(ctx->bus, event->entity, true), EB_DEAD, "despawn");
}

static void an_entity_that_is_ending_cannot_become_permanent(eb_bus *bus) {
    eb_observe(bus, 1, eb_on_despawn, make_permanent);
    eb_despawn(bus, 1);
    assert_journal("free1");
    assert_true(eb_is_dead(bus, 1));
}

static void an_address_that_the_host_does_not_know_gets_one_hint_whose_remedy_works(eb_bus *bus) {
    assert_status(hit(bus, PLUGIN, 0), EB_DEAD);
    assert_int_equal(stage.fixture.logged, 0);
    watch(bus, EB_ANY, eb_type_of(Hit), "any");
    assert_status(hit(bus, PLUGIN, 0), EB_DEAD);
    assert_complaint(EB_OK, "eb_set_permanent()");
    assert_status(hit(bus, PLUGIN, 0), EB_DEAD);
    assert_int_equal(stage.fixture.logged, 0);
    assert_false(eb_observe(bus, EB_WORLD, Hit, hear, .owner = PLUGIN).id);
    assert_complaint(EB_DEAD, "eb_set_permanent()");
    eb_set_permanent(bus, PLUGIN, true);
    assert_ok(hit(bus, PLUGIN, 0));
    assert_journal("any1000");
}

static void every_event_that_is_lost_with_an_entity_is_counted(eb_bus *bus) {
    eb_inbox *inbox = eb_inbox_create(bus, 1024);
    for (eb_address entity = 1; entity <= 4; entity++) {
        const uint64_t before = eb_bus_stats(bus).dropped;
        world.deleted[entity] = entity == 1;
        eb_enqueue_after(bus, 1, entity, Hit);
        eb_advance_timers(bus, 1);
        queue_hit(bus, entity, 0);
        eb_enqueue(bus, entity, Parcel, "x");
        eb_enqueue_latest(bus, entity, Hit);
        eb_post(inbox, entity, Hit);
        if (entity == 2) {
            world.deleted[entity] = true;
        } else if (entity == 3) {
            eb_despawn(bus, entity);
        } else if (entity == 4) {
            eb_clear_entities(bus);
        }
        eb_update(bus, 1);
        assert_int_equal(eb_bus_stats(bus).dropped - before, 5);
    }
    assert_journal("free3");
}

static const stage_case tests[] = {
    stage_test(the_killing_blow_is_heard_while_the_target_is_whole),
    stage_test(a_delivery_ends_if_the_host_takes_its_target_with_a_parent),
    stage_test(a_bubble_ends_if_the_hosts_hook_despawns_its_target),
    stage_test(an_entity_that_the_host_deletes_later_is_dead_at_once),
    stage_test(an_address_that_is_reused_between_two_looks_needs_a_spawn),
    stage_test(a_cascade_is_announced_whole_and_freed_from_the_leaves),
    stage_test(a_parent_waits_for_a_delivery_to_its_despawned_child),
    stage_test(a_parent_waits_for_a_child_that_is_despawned_at_the_last_moment),
    stage_test(what_the_host_deleted_unannounced_loses_what_it_had_in_silence),
    stage_test(a_watcher_sends_nothing_to_an_entity_that_the_host_has_deleted),
    stage_test(a_despawn_of_a_deleted_entity_keeps_its_events_from_the_next_one),
    stage_test(a_layer_counts_an_entity_once_however_often_it_is_despawned),
    stage_test(the_host_is_not_told_to_free_what_it_has_deleted_meanwhile),
    stage_test(a_later_despawn_takes_its_turn_in_the_queue),
    stage_test(a_timer_gives_an_entity_a_time_to_live),
    stage_test(a_permanent_address_outlasts_a_level_and_the_host_is_not_asked),
    stage_test(an_entity_that_is_ending_cannot_become_permanent),
    stage_test(an_address_that_the_host_does_not_know_gets_one_hint_whose_remedy_works),
    stage_test(every_event_that_is_lost_with_an_entity_is_counted),
};

static void reset_world(void) {
    world = (struct world){0};
}

STAGE_SUITE(death, tests,
            &(eb_bus_desc){
                .parent_of = parent_of, .is_alive = is_alive, .free_entity = free_entity},
            STAGE_ALL, reset_world);
