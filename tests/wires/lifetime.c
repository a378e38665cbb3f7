// Rows and state machines beside entities that die.
#include "world.h"

static bool dead[MAX_ENTITIES];
static bool freed[MAX_ENTITIES];

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    return !dead[entity];
}

static void free_entity(void *user, eb_address entity) {
    (void)user;
    freed[entity] = true;
}

static void reopen(fixture *self, bool with_is_alive) {
    eb_bus_desc desc = *world_desc();
    desc.is_alive = with_is_alive ? is_alive : NULL;
    desc.free_entity = free_entity;
    memset(dead, 0, sizeof dead);
    memset(freed, 0, sizeof freed);
    fixture_close(self);
    fixture_open(self, &desc);
    assert_true(world_open(self));
}

static void a_row_passes_over_a_target_that_the_host_has_deleted(void **state) {
    reopen(*state, true);
    const eb_address distant = spawn("Door", 0);
    const eb_address lever = spawn("Lever", 0);
    const eb_address closest = spawn("Door", lever);
    wire(lever, .action = "note", .target = "Door");
    for (int i = 0; i < 8; i++) {
        click(lever);
        assert_notes("@3 ");
    }
    dead[closest] = true;
    click(lever);
    assert_notes("@1 ");
    dead[distant] = true;
    assert_int_equal(eb_wires_find(the.wires, lever, "Door"), 0);
    click(lever);
    assert_notes("");
}

static void kill_target(const eb_action_context *ctx) {
    dead[ctx->entity] = true;
}

static void an_action_does_not_run_on_a_target_that_its_guard_killed(void **state) {
    reopen(*state, true);
    spawn("Door", 0);
    the.deed = kill_target;
    wire(2, .action = "note", .target = "Door", .guard = "do");
    click(2);
    assert_notes("");
}

static void a_dead_entity_takes_nothing_and_its_machine_stops(void **state) {
    reopen(*state, true);
    const eb_state idle = {"Idle", .on_update = {.action = "note"}};
    eb_machine *machine =
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "Idle", &idle, .state_count = 1});
    assert_ok(eb_set_machine(the.wires, 1, machine));
    give(1, "T.a", eb_integer(1));
    const eb_blackboard board = eb_blackboard_of(the.wires, 1);
    dead[1] = true;
    eb_update(the.bus, 0);
    assert_notes("");
    assert_int_equal(eb_add_wire(the.wires, 1, &(eb_wire){"click", .action = "note"}), EB_DEAD);
    assert_int_equal(eb_set_machine(the.wires, 1, machine), EB_DEAD);
    assert_int_equal(eb_blackboard_fire(board, "go"), EB_DEAD);
    assert_int_equal(eb_set_property(the.wires, 1, "T.a", eb_integer(2)), EB_ERR_NOT_FOUND);
}

static void track_again(void *user) {
    (void)user;
    eb_blackboard_fire(eb_blackboard_of(the.wires, 1), "late");
}

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static void what_a_hook_gives_a_despawning_entity_goes_with_it(void **state) {
    (void)state;
    spawn("Ghost", 0);
    eb_observe_name(the.bus, 1, "a", ignore, &(eb_observer_options){.destroy = track_again});
    assert_ok(eb_despawn(the.bus, 1));
    assert_int_equal(eb_wires_find(the.wires, EB_WORLD, "Ghost"), 0);
}

static void despawn_other(eb_on_collision_enter *event, eb_context *ctx) {
    assert_false(freed[ctx->target]);
    eb_despawn(ctx->bus, event->other);
    dead[event->other] = true;
}

static void a_contact_is_not_told_to_one_that_the_first_party_despawned(void **state) {
    for (int with_is_alive = 0; with_is_alive < 2; with_is_alive++) {
        reopen(*state, with_is_alive);
        eb_observe(the.bus, EB_ANY, eb_on_collision_enter, despawn_other);
        assert_ok(eb_emit_collision_enter(the.bus, 1, 2));
        assert_true(freed[2]);
        assert_false(freed[1]);
    }
}

static void despawn_target(const eb_action_context *ctx, const char *action) {
    (void)action;
    eb_despawn(ctx->bus, ctx->entity);
}

static void an_action_does_not_run_on_a_target_that_on_action_despawned(void **state) {
    (void)state;
    eb_bus *bus = eb_bus_create(NULL);
    eb_wires *wires = eb_wires_create(bus, &(eb_wires_desc){.on_action = despawn_target});
    assert_ok(eb_register_action(wires, eb_find_action(the.wires, "note")));
    assert_ok(eb_add_wire(wires, 1, &(eb_wire){"click", .action = "note"}));
    eb_wires_play(wires, true);
    eb_emit(bus, 1, eb_on_click);
    assert_notes("");
    eb_bus_destroy(bus);
}

static void a_second_release_cannot_free_a_machine_under_its_agent(void **state) {
    (void)state;
    const eb_state idle = {.name = "Idle"};
    eb_machine *machine =
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "Idle", &idle, .state_count = 1});
    assert_ok(eb_set_machine(the.wires, 1, machine));
    eb_machine_release(machine);
    eb_machine_release(eb_machine_of(the.wires, 1));
    assert_warned("released already");
    assert_string_equal(eb_state_of(the.wires, 1), "Idle");
}

static void a_permanent_address_keeps_its_rows_through_a_change_of_level(void **state) {
    reopen(*state, true);
    const eb_address level = spawn("Level", 0);
    const eb_address director = spawn("Director", level);
    assert_ok(eb_set_permanent(the.bus, director, true));
    dead[director] = true;
    wire(director, .action = "note", .target = "Director");
    wire(level, .action = "note");
    assert_ok(eb_blackboard_fire(eb_blackboard_of(the.wires, director), "go"));
    eb_clear_entities(the.bus);
    eb_emit(the.bus, director, eb_on_click);
    eb_emit(the.bus, level, eb_on_click);
    assert_notes("@2 ");
    assert_true(eb_blackboard_is_fired(eb_blackboard_of(the.wires, director), "go"));
    assert_int_equal(eb_wires_find(the.wires, EB_WORLD, "Level"), 0);
    eb_bus_clear(the.bus);
    assert_int_equal(eb_count_wires(the.wires, director), 0);
}

static void edit_while_tracing(void *state, const eb_trace *trace) {
    (void)trace;
    *(eb_status *)state = eb_set_wires(the.wires, 1, NULL, 0);
}

static void a_trace_hook_cannot_change_rows(void **state) {
    (void)state;
    static const eb_layer tracer = {.trace = edit_while_tracing};
    eb_status status = EB_OK;
    wire(1, .action = "note");
    assert_ok(eb_attach(the.bus, &tracer, &status));
    click(1);
    eb_detach(the.bus, &tracer, &status);
    assert_int_equal(status, EB_ERR_BUSY);
    assert_notes("@1 ");
}

int run_lifetime(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_row_passes_over_a_target_that_the_host_has_deleted),
        world_test(an_action_does_not_run_on_a_target_that_its_guard_killed),
        world_test(a_dead_entity_takes_nothing_and_its_machine_stops),
        world_test(what_a_hook_gives_a_despawning_entity_goes_with_it),
        world_test(a_contact_is_not_told_to_one_that_the_first_party_despawned),
        world_test(an_action_does_not_run_on_a_target_that_on_action_despawned),
        world_test(a_permanent_address_keeps_its_rows_through_a_change_of_level),
        world_test(a_trace_hook_cannot_change_rows),
        world_test(a_second_release_cannot_free_a_machine_under_its_agent),
    };
    return cmocka_run_group_tests_name("lifetime", tests, NULL, NULL);
}
