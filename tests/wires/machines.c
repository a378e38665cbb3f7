#include "world.h"

static eb_hook noting(const char *arg) {
    return (eb_hook){"note", .arg = arg};
}

// Puts entity 1 in state A of a machine whose states A, B and C note their hooks.
static eb_blackboard start(const eb_transition *from_a, size_t count) {
    const eb_state states[] = {
        {"A", noting("+A"), noting("A"), noting("-A"), from_a, count},
        {"B", noting("+B"), .on_update = noting("B")},
        {"C", .on_enter = noting("+C")},
    };
    eb_machine *machine =
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "A", states, .state_count = 3});
    assert_non_null(machine);
    assert_ok(eb_set_machine(the.wires, 1, machine));
    eb_machine_release(machine);
    return eb_blackboard_of(the.wires, 1);
}

static void tick(void) {
    assert_ok(eb_update(the.bus, 0.25));
}

static void a_tick_enters_and_then_leaves_or_updates(void **state) {
    (void)state;
    const eb_blackboard board = start(&(eb_transition){"B", .trigger = "go"}, 1);
    eb_wires_play(the.wires, false);
    tick();
    assert_notes("");
    eb_wires_play(the.wires, true);
    tick();
    assert_notes("+A@1 A@1 ");
    wire(1, .action = "fsm.fire", .arg = "go");
    click(1);
    assert_string_equal(eb_state_of(the.wires, 1), "A");
    tick();
    assert_notes("-A@1 ");
    assert_string_equal(eb_state_of(the.wires, 1), "B");
    assert_false(eb_blackboard_is_fired(board, "go"));
    tick();
    assert_notes("+B@1 B@1 ");
}

static void the_first_open_transition_wins_and_other_triggers_stay(void **state) {
    (void)state;
    const eb_transition ways[] = {
        {"B", "one", .condition = "open"}, {"C", .trigger = "two"}, {"B", .trigger = "three"}};
    const eb_blackboard board = start(ways, 3);
    eb_blackboard_fire(board, "one");
    eb_blackboard_fire(board, "two");
    eb_blackboard_fire(board, "two");
    eb_blackboard_fire(board, "three");
    tick();
    assert_string_equal(eb_state_of(the.wires, 1), "C");
    assert_true(eb_blackboard_is_fired(board, "one"));
    assert_false(eb_blackboard_is_fired(board, "two"));
    assert_true(eb_blackboard_consume(board, "three"));
}

static void guards_compare_the_blackboard(void **state) {
    const eb_value none = {0};
    const struct {
        eb_value actual;
        eb_value wanted;
        const char *holds; // For ==, !=, <, <=, >, >=, truthy and falsy.
    } cases[] = {
        {eb_integer(2), eb_number(2), "10010110"},    {eb_number(1.5), eb_integer(2), "01110010"},
        {eb_integer(0), eb_integer(-1), "01001101"},  {none, eb_integer(0), "01000001"},
        {eb_string("a"), eb_string("a"), "10000010"}, {eb_string(""), eb_string("a"), "01000001"},
        {eb_bool(true), eb_bool(true), "10010110"},   {eb_string("2"), eb_integer(2), "01010110"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        char holds[9] = "";
        for (eb_compare op = EB_IS_EQUAL; op <= EB_IS_FALSY; op++) {
            const eb_comparison guards[] = {{"unset", .op = EB_IS_FALSY},
                                            {"key", op, cases[i].wanted}};
            const eb_transition way = {"B", .guards = guards, .guard_count = 2};
            assert_ok(eb_blackboard_set(start(&way, 1), "key", cases[i].actual));
            tick();
            holds[op] = eb_state_of(the.wires, 1)[0] == 'B' ? '1' : '0';
        }
        assert_string_equal(holds, cases[i].holds);
    }
}

static void agents_share_a_definition_and_nothing_else(void **state) {
    (void)state;
    const eb_blackboard board = start(&(eb_transition){"B", .trigger = "go"}, 1);
    assert_ok(eb_set_machine(the.wires, 2, eb_machine_of(the.wires, 1)));
    eb_blackboard_fire(board, "go");
    tick();
    assert_notes("+A@1 -A@1 +A@2 A@2 ");
    eb_despawn(the.bus, 1);
    tick();
    assert_notes("A@2 ");
    assert_int_equal(eb_blackboard_set(board, "key", eb_bool(true)), EB_DEAD);
    assert_null(eb_state_of(the.wires, 1));
}

static void unknown_and_repeated_states_are_refused(void **state) {
    (void)state;
    const eb_state states[] = {
        {"Idle", .transitions = &(eb_transition){.to = "Idel"}, .transition_count = 1},
        {.name = "Idle"}};
    assert_null(
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "Idle", states, .state_count = 1}));
    assert_warned("m: states[0].transitions[0].to: unknown state \"Idel\" (the closest is \"Idle");
    assert_null(
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "Run", states + 1, .state_count = 1}));
    assert_warned("m: initial: unknown state \"Run\"");
    assert_null(
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "Idle", states, .state_count = 2}));
    assert_warned("m: states[1].name: duplicate state");
}

static void unknown_actions_and_conditions_warn_once(void **state) {
    const fixture *self = *state;
    const eb_state idle = {"Idle", .on_update = {.action = "chase"},
                           .transitions = &(eb_transition){"Idle", .condition = "sees"},
                           .transition_count = 1};
    eb_machine *machine =
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "Idle", &idle, .state_count = 1});
    assert_ok(eb_set_machine(the.wires, spawn("Guard", 0), machine));
    assert_ok(eb_set_machine(the.wires, spawn("Other", 0), machine));
    tick();
    tick();
    assert_int_equal(eb_machine_check(machine), 2);
    assert_int_equal(self->logged, 2);
    assert_warned("states[0].onUpdate, on \"Guard\": unknown action \"chase\"");
    assert_warned("unknown condition \"sees\"");
}

static void despawn_self(const eb_action_context *ctx) {
    assert_true(ctx->seconds == 0.25);
    eb_despawn(ctx->bus, ctx->entity);
}

static void a_condition_may_despawn_the_last_agent(void **state) {
    (void)state;
    the.deed = despawn_self;
    start(&(eb_transition){"B", .condition = "do"}, 1);
    tick();
    tick();
    assert_notes("+A@1 ");
}

int run_machines(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_tick_enters_and_then_leaves_or_updates),
        world_test(the_first_open_transition_wins_and_other_triggers_stay),
        world_test(guards_compare_the_blackboard),
        world_test(agents_share_a_definition_and_nothing_else),
        world_test(unknown_and_repeated_states_are_refused),
        world_test(unknown_actions_and_conditions_warn_once),
        world_test(a_condition_may_despawn_the_last_agent),
    };
    return cmocka_run_group_tests_name("machines", tests, NULL, NULL);
}
