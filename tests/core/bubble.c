// Events that climb the host's hierarchy.
#include "support/stage.h"

#include <setjmp.h>

// Makes 3 a child of 2 and 2 a child of 1, and observes them all and the world.
static void build_chain(eb_bus *bus) {
    static char *const labels[] = {"world", "root", "middle", "leaf"};
    stage.parents[3] = 2;
    stage.parents[2] = 1;
    for (eb_address at = 0; at < 4; at++) {
        eb_observe(bus, at, Hit, hear, .user = labels[at]);
    }
}

static eb_status bubble(eb_bus *bus, eb_address target) {
    return eb_bubble(bus, target, Hit, &(Hit){0});
}

static void it_visits_the_target_each_ancestor_and_the_world(eb_bus *bus) {
    stage.parents[4] = 3;
    stage.parents[3] = 2;
    stage.parents[2] = 1;
    eb_observe(bus, EB_WORLD, Hit, hear_where, .user = "w", .priority = 9);
    eb_observe(bus, 1, Hit, hear_where, .user = "a", .priority = 5);
    eb_observe(bus, 3, Hit, hear_where, .user = "b");
    eb_observe(bus, 4, Hit, hear_where, .user = "c");
    eb_observe(bus, 4, Hit, hear_where, .user = "d", .priority = 1);
    eb_observe(bus, 5, Hit, hear_where, .user = "stranger");
    assert_ok(bubble(bus, 4));
    assert_journal("d@4/4 c@4/4 b@3/4 a@1/4 w@0/4");
    assert_ok(bubble(bus, 2));
    assert_journal("a@1/2 w@0/2");
}

static void the_world_as_target_hears_it_once(eb_bus *bus) {
    build_chain(bus);
    stage.parents[EB_WORLD] = 3;
    assert_ok(bubble(bus, EB_WORLD));
    assert_journal("world");
}

static void an_unobserved_bubble_succeeds(eb_bus *bus) {
    stage.parents[3] = 2;
    assert_ok(bubble(bus, 3));
}

static void add_one(Hit *event, eb_context *ctx) {
    (void)ctx;
    event->amount++;
}

static void writes_travel_up_and_back_to_the_caller(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, 3, Hit, add_one);
    eb_observe(bus, 1, Hit, add_one);
    Hit event = {1};
    eb_bubble(bus, 3, Hit, &event);
    assert_journal("leaf1 middle2 root2 world3");
    assert_int_equal(event.amount, 3);
}

static void any_hears_it_once_at_the_target(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, EB_ANY, Hit, hear_where, .user = "any");
    bubble(bus, 3);
    assert_journal("leaf any@3/3 middle root world");
    bubble(bus, 9);
    assert_journal("any@9/9 world");
}

static void stop(Hit *event, eb_context *ctx) {
    (void)event;
    eb_stop(ctx);
}

static void stop_bubbling(Hit *event, eb_context *ctx) {
    (void)event;
    eb_stop_bubbling(ctx);
}

static void stop_skips_the_rest_of_the_address_too(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, 2, Hit, stop, .priority = 1);
    assert_status(bubble(bus, 3), EB_STOPPED);
    assert_journal("leaf");
}

static void stop_bubbling_lets_the_address_finish(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, 2, Hit, stop_bubbling, .priority = 1);
    assert_status(bubble(bus, 3), EB_STOPPED);
    assert_journal("leaf middle");
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    assert_status(bubble(bus, 2), EB_STOPPED);
    assert_journal("middle any");
}

static void stop_bubbling_at_the_world_is_still_reported(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, Hit, stop_bubbling);
    assert_status(bubble(bus, 3), EB_STOPPED);
}

static void reparent(Hit *event, eb_context *ctx) {
    (void)event;
    stage.parents[2] = 5;
    eb_observe(ctx->bus, 1, Hit, hear, .user = "late");
    eb_observe(ctx->bus, EB_WORLD, Hit, hear, .user = "late");
}

static void path_and_observers_are_fixed_before_the_first_hop(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, 5, Hit, hear, .user = "stepfather");
    eb_observe(bus, 3, Hit, reparent, .once = true);
    bubble(bus, 3);
    assert_journal("leaf middle root world");
    bubble(bus, 3);
    assert_journal("leaf middle stepfather world late");
}

static void replace_middle(Hit *event, eb_context *ctx) {
    (void)event;
    eb_despawn(ctx->bus, 2);
    eb_observe(ctx->bus, 2, Hit, hear, .user = "successor");
}

static void an_ancestor_despawned_meanwhile_is_skipped(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, 3, Hit, replace_middle);
    assert_ok(bubble(bus, 3));
    assert_journal("leaf root world");
}

static void despawn_here(Hit *event, eb_context *ctx) {
    (void)event;
    eb_despawn(ctx->bus, ctx->address);
}

static void it_goes_on_after_its_target_despawns(eb_bus *bus) {
    build_chain(bus);
    eb_observe(bus, 3, Hit, despawn_here, .priority = 1);
    assert_ok(bubble(bus, 3));
    assert_journal("middle root world");
}

static void bubble_elsewhere(Hit *event, eb_context *ctx) {
    (void)event;
    eb_bubble(ctx->bus, 6, Hit, &(Hit){7});
}

static void a_nested_bubble_has_its_own_path(eb_bus *bus) {
    build_chain(bus);
    stage.parents[6] = 1;
    eb_observe(bus, 3, Hit, bubble_elsewhere);
    bubble(bus, 3);
    assert_journal("leaf root7 world7 middle root world");
}

static void a_cycle_is_an_error_and_nothing_is_delivered(eb_bus *bus) {
    build_chain(bus);
    for (eb_address parent = 1; parent <= 3; parent++) {
        stage.parents[1] = parent;
        assert_refused(bubble(bus, 3), EB_ERR_CYCLE, "test.Hit");
        assert_journal("");
    }
    stage.parents[1] = 0;
    assert_ok(bubble(bus, 3));
    assert_journal("leaf middle root world");
}

static void a_parent_of_any_does_not_deliver_twice(eb_bus *bus) {
    stage.parents[3] = EB_ANY;
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    if (bubble(bus, 3) == EB_OK) {
        assert_journal("any");
    } else {
        assert_complaint(EB_ERR_ARGUMENT, "test.Hit");
    }
}

static void without_a_hierarchy_the_parent_is_the_world(eb_bus *bus) {
    (void)bus;
    fixture flat;
    fixture_open(&flat, NULL);
    build_chain(flat.bus);
    assert_ok(bubble(flat.bus, 3));
    assert_journal("leaf world");
    fixture_close(&flat);
}

static eb_address one_less(void *user, eb_address entity) {
    assert_ptr_equal(user, &stage);
    return entity - 1;
}

static void a_deep_hierarchy_is_not_nesting(eb_bus *bus) {
    (void)bus;
    fixture deep;
    fixture_open(&deep, &(eb_bus_desc){.user = &stage, .parent_of = one_less, .max_depth = 2});
    for (eb_address at = 0; at <= 3000; at++) {
        eb_observe(deep.bus, at, Hit, add_one);
    }
    Hit event = {0};
    assert_ok(eb_bubble(deep.bus, 3000, Hit, &event));
    assert_int_equal(event.amount, 3001);
    if (stage.path == STAGE_COLD) {
        assert_ok(bubble(deep.bus, EB_MAX_ANCESTORS + 1));
        assert_status(bubble(deep.bus, EB_MAX_ANCESTORS + 2), EB_ERR_LIMIT);
        assert_logged(&deep, "test.Hit");
    }
    fixture_close(&deep);
}

static eb_address forget_and_climb(void *bus, eb_address entity) {
    eb_forget_type(*(eb_bus **)bus, "test.Hit");
    return entity - 1;
}

static void a_type_that_the_hierarchy_forgets_goes_no_further(eb_bus *unused) {
    (void)unused;
    eb_bus *bus = NULL;
    bus = eb_bus_create(&(eb_bus_desc){.user = (void *)&bus, .parent_of = forget_and_climb});
    eb_observe_name(bus, 1, "test.Hit", hear_raw, &(eb_observer_options){.user = "root"});
    assert_ok(bubble(bus, 3));
    assert_ok(hit(bus, 1, 0));
    assert_journal("root:test.Hit");
    assert_ok(eb_bus_destroy(bus));
}

static eb_address free_the_type_and_climb(void *user, eb_address entity) {
    (void)user;
    eb_forget_type(stage.fixture.bus, "test.Hit");
    eb_bus_trim(stage.fixture.bus);
    return entity - 1;
}

// The address sanitizer sees it if the climb reads a channel that has gone.
static void the_hierarchy_may_trim_the_bubbling_type_away(eb_bus *unused) {
    (void)unused;
    fixture host;
    fixture_open(&host, &(eb_bus_desc){.parent_of = free_the_type_and_climb});
    eb_bus *own = stage.fixture.bus;
    stage.fixture.bus = host.bus;
    eb_observe(host.bus, 1, Hit, hear, .user = "root");
    assert_ok(bubble(host.bus, 3));
    stage.fixture.bus = own;
    assert_null(eb_find_type(host.bus, "test.Hit"));
    fixture_close(&host);
}

static eb_address observe_and_climb(void *bus, eb_address entity) {
    eb_observe(*(eb_bus **)bus, entity, Hit, hear_where, .user = "late");
    return entity - 1;
}

static void the_hierarchy_may_add_observers_to_the_entity_that_it_is_asked_about(eb_bus *bus) {
    bus = eb_bus_create(&(eb_bus_desc){.user = (void *)&bus, .parent_of = observe_and_climb});
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "world");
    assert_ok(bubble(bus, 3));
    assert_journal("late@3/3 late@2/3 late@1/3 world");
    assert_ok(eb_bus_destroy(bus));
}

static eb_address chosen;

// At the root, it observes the chosen entity.
static eb_address observe_below_and_climb(void *bus, eb_address entity) {
    if (entity == 1) {
        eb_observe(*(eb_bus **)bus, chosen, Hit, hear, .user = "late");
    }
    return entity - 1;
}

static void the_hierarchy_may_add_observers_to_an_ancestor_that_it_has_passed(eb_bus *bus) {
    for (eb_address target = 3; target < 200; target++) {
        bus = eb_bus_create(
            &(eb_bus_desc){.user = (void *)&bus, .parent_of = observe_below_and_climb});
        chosen = target - 1;
        assert_ok(bubble(bus, target));
        assert_journal("late");
        assert_ok(eb_bus_destroy(bus));
    }
}

static eb_address observe_the_name_and_climb(void *bus, eb_address entity) {
    eb_observe_name(*(eb_bus **)bus, entity - 1, "test.Hit", hear_raw,
                    &(eb_observer_options){.user = entity == 1 ? "world" : "root"});
    return entity - 1;
}

static void the_hierarchy_may_add_the_first_observers_by_name(eb_bus *bus) {
    bus = eb_bus_create(
        &(eb_bus_desc){.user = (void *)&bus, .parent_of = observe_the_name_and_climb});
    assert_ok(bubble(bus, 2));
    assert_journal("root:test.Hit world:test.Hit");
    assert_ok(eb_bus_destroy(bus));
}

// Entities above 1,000 are another hierarchy.
static eb_address bubble_and_climb(void *bus, eb_address entity) {
    if (entity == 2) {
        assert_ok(bubble(*(eb_bus **)bus, 1500));
    }
    return entity != 1001 ? entity - 1 : EB_WORLD;
}

static void the_hierarchy_may_bubble_while_it_is_climbed(eb_bus *bus) {
    bus = eb_bus_create(&(eb_bus_desc){.user = (void *)&bus, .parent_of = bubble_and_climb});
    static const eb_address observed[] = {1, 2, 3, 99, 1001, 1499};
    for (size_t i = 0; i < sizeof observed / sizeof *observed; i++) {
        eb_observe(bus, observed[i], Hit, hear_where, .user = "at");
    }
    assert_ok(bubble(bus, 100));
    assert_journal("at@1499/1500 at@1001/1500 at@99/100 at@3/100 at@2/100 at@1/100");
    assert_ok(eb_bus_destroy(bus));
}

static jmp_buf escape;

// At entity 2 it bubbles in another hierarchy, and jumps out of that climb far up.
static eb_address jump_and_climb(void *user, eb_address entity) {
    if (entity == 1001) {
        longjmp(escape, 1);
    }
    if (entity == 2) {
        const eb_mark mark = eb_bus_mark(*(eb_bus **)user);
        if (setjmp(escape) == 0) {
            bubble(*(eb_bus **)user, 1500);
        }
        eb_bus_recover_to(*(eb_bus **)user, mark);
        return 1;
    }
    return entity - 1;
}

static void a_climb_that_was_recovered_adds_nothing_to_another(eb_bus *bus) {
    bus = eb_bus_create(&(eb_bus_desc){.user = (void *)&bus, .parent_of = jump_and_climb});
    eb_observe(bus, 1, Hit, hear_where, .user = "root");
    eb_observe(bus, 1499, Hit, hear_where, .user = "stranger");
    assert_ok(bubble(bus, 3));
    assert_ok(bubble(bus, 200));
    assert_journal("root@1/3 root@1/200");
    assert_ok(eb_bus_destroy(bus));
}

static void only_a_long_path_needs_memory(eb_bus *unused) {
    (void)unused;
    fixture deep;
    fixture_open(&deep, &(eb_bus_desc){.user = &stage, .parent_of = one_less});
    eb_observe(deep.bus, 1, Hit, hear, .user = "root");
    deep.starved = true;
    assert_ok(bubble(deep.bus, 64));
    assert_journal("root");
    assert_status(bubble(deep.bus, 1000), EB_ERR_MEMORY);
    assert_logged(&deep, "a bubble's path");
    fixture_close(&deep);
}

static bool is_not_chosen(void *user, eb_address entity) {
    (void)user;
    return entity != chosen;
}

static eb_address note_and_climb(void *user, eb_address entity) {
    (void)user;
    note("parent_of(%d)", (int)entity);
    return entity - 1;
}

static void an_ancestor_that_the_host_has_deleted_ends_the_path(eb_bus *bus) {
    bus = eb_bus_create(&(eb_bus_desc){.parent_of = note_and_climb, .is_alive = is_not_chosen});
    chosen = 0;
    build_chain(bus);
    chosen = 2; // The host deletes it, and does not despawn it.
    assert_ok(bubble(bus, 4));
    assert_journal("parent_of(4) parent_of(3) leaf world");
    eb_set_permanent(bus, 2, true);
    assert_ok(bubble(bus, 3));
    assert_journal("parent_of(3) leaf middle world");
    assert_ok(eb_bus_destroy(bus));
}

static eb_address end_the_bus_and_climb(void *bus, eb_address entity) {
    note("%s", eb_status_name(eb_bus_destroy_later(*(eb_bus **)bus)));
    return entity - 1;
}

static void a_hierarchy_that_ends_the_bus_is_asked_no_more(eb_bus *bus) {
    bus = eb_bus_create(&(eb_bus_desc){.user = (void *)&bus, .parent_of = end_the_bus_and_climb});
    eb_observe(bus, 1, Hit, hear, .user = "root");
    assert_ok(bubble(bus, 3));
    assert_journal("EB_DEFERRED");
    assert_true(eb_bus_collect(bus));
}

static void unmute_next(Hit *event, eb_context *ctx) {
    (void)event;
    eb_mute(ctx->bus, *(eb_observer *)ctx->user, false);
}

static void an_ancestor_unmuted_meanwhile_hears_it(eb_bus *bus) {
    stage.parents[3] = 2;
    stage.parents[2] = 1;
    eb_observer root = eb_observe(bus, 1, Hit, hear, .user = "root");
    eb_mute(bus, root, true);
    assert_ok(bubble(bus, 3));
    assert_journal("");
    eb_observe(bus, 3, Hit, unmute_next, .user = &root);
    assert_ok(bubble(bus, 3));
    assert_journal("root");
}

static const stage_case tests[] = {
    stage_test(the_hierarchy_may_trim_the_bubbling_type_away),
    stage_test(the_hierarchy_may_add_observers_to_the_entity_that_it_is_asked_about),
    stage_test(the_hierarchy_may_add_observers_to_an_ancestor_that_it_has_passed),
    stage_test(the_hierarchy_may_bubble_while_it_is_climbed),
    stage_test(the_hierarchy_may_add_the_first_observers_by_name),
    stage_test(a_climb_that_was_recovered_adds_nothing_to_another),
    stage_test(only_a_long_path_needs_memory),
    stage_test(an_ancestor_that_the_host_has_deleted_ends_the_path),
    stage_test(a_hierarchy_that_ends_the_bus_is_asked_no_more),
    stage_test(an_ancestor_unmuted_meanwhile_hears_it),
    stage_test(a_type_that_the_hierarchy_forgets_goes_no_further),
    stage_test(it_visits_the_target_each_ancestor_and_the_world),
    stage_test(the_world_as_target_hears_it_once),
    stage_test(an_unobserved_bubble_succeeds),
    stage_test(writes_travel_up_and_back_to_the_caller),
    stage_test(any_hears_it_once_at_the_target),
    stage_test(stop_skips_the_rest_of_the_address_too),
    stage_test(stop_bubbling_lets_the_address_finish),
    stage_test(stop_bubbling_at_the_world_is_still_reported),
    stage_test(path_and_observers_are_fixed_before_the_first_hop),
    stage_test(an_ancestor_despawned_meanwhile_is_skipped),
    stage_test(it_goes_on_after_its_target_despawns),
    stage_test(a_nested_bubble_has_its_own_path),
    stage_test(a_cycle_is_an_error_and_nothing_is_delivered),
    stage_test(a_parent_of_any_does_not_deliver_twice),
    stage_test(without_a_hierarchy_the_parent_is_the_world),
    stage_test(a_deep_hierarchy_is_not_nesting),
};

STAGE_SUITE(bubble, tests, NULL, STAGE_ALL);
