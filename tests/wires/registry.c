#include "world.h"

#include <support/random.h>

#include <float.h>
#include <stdlib.h>

static void count(void *user) {
    ++*(int *)user;
}

static void run_deed(const eb_action_context *ctx) {
    the.deed(ctx);
}

static bool test_deed(const eb_action_context *ctx) {
    the.deed(ctx);
    return true;
}

static void register_counted(int *actions, int *conditions) {
    const eb_action action = {"mine", .run = run_deed, .user = actions, .destroy = count};
    const eb_condition condition = {"mine", .test = test_deed, .user = conditions,
                                    .destroy = count};
    assert_ok(eb_register_action(the.wires, &action));
    assert_ok(eb_register_condition(the.wires, &condition));
}

static void destroy_runs_once_on_replacement_removal_and_the_end_of_the_bus(void **state) {
    fixture *self = *state;
    int counts[6] = {0};
    register_counted(&counts[0], &counts[1]);
    register_counted(&counts[2], &counts[3]);
    assert_memory_equal(counts, ((int[]){1, 1, 0, 0, 0, 0}), sizeof counts);
    assert_true(eb_unregister_action(the.wires, "mine"));
    assert_true(eb_unregister_condition(the.wires, "mine"));
    register_counted(&counts[4], &counts[5]);
    const eb_action nameless = {.run = run_deed, .user = &counts[4], .destroy = count};
    assert_int_equal(eb_register_action(the.wires, &nameless), EB_ERR_ARGUMENT);
    assert_memory_equal(counts, ((int[]){1, 1, 1, 1, 0, 0}), sizeof counts);
    assert_ok(eb_bus_destroy(self->bus));
    self->bus = NULL;
    assert_memory_equal(counts, ((int[]){1, 1, 1, 1, 1, 1}), sizeof counts);
}

// The outer call clicks again, and the inner one removes what both are running.
static void remove_self(const eb_action_context *ctx) {
    if (!the.open) {
        the.open = true;
        click(ctx->source);
    }
    eb_unregister_action(ctx->wires, ctx->params != NULL ? "mine" : "");
    eb_unregister_condition(ctx->wires, ctx->params == NULL ? "mine" : "");
    assert_int_equal(*(int *)ctx->user, 0);
}

static void destroy_waits_for_the_last_call(void **state) {
    (void)state;
    int actions = 0;
    int conditions = 0;
    register_counted(&actions, &conditions);
    the.deed = remove_self;
    wire(1, .action = "mine");
    wire(2, .action = "note", .guard = "mine");
    click(1);
    assert_int_equal(actions, 1);
    assert_int_equal(conditions, 0);
    the.open = false;
    click(2);
    assert_int_equal(conditions, 1);
}

static void a_parameter_has_a_kind_and_is_a_string_by_default(void **state) {
    (void)state;
    eb_param params[] = {{.name = "a"}, {"b", .type = EB_KIND_F64}};
    const eb_action action = {"mine", .run = run_deed, .params = params, .param_count = 2};
    assert_ok(eb_register_action(the.wires, &action));
    assert_int_equal(eb_find_action(the.wires, "mine")->params[0].type, EB_PARAM_STRING);
    assert_int_equal(eb_find_action(the.wires, "mine")->params[1].type, EB_PARAM_NUMBER);
    params[1].type = EB_KIND_I16;
    assert_int_equal(eb_register_action(the.wires, &action), EB_ERR_ARGUMENT);
}

static void values_are_printed_as_briefly_as_they_read_back(void **state) {
    (void)state;
    const struct {
        eb_value value;
        const char *text;
    } cases[] = {
        {eb_number(0.1), "0.1"},
        {eb_number(-0.0), "-0"},
        {eb_number(0.30000000000000004), "0.30000000000000004"},
        {eb_number(1e21), "1e+21"},
        {eb_number(DBL_TRUE_MIN), "5e-324"},
        {eb_number(-DBL_MAX), "-1.7976931348623157e+308"},
        {eb_integer(INT64_MIN), "-9223372036854775808"},
        {{EB_VALUE_UINT, .natural = UINT64_MAX}, "18446744073709551615"},
        {{EB_KIND_COLOR, .color = {1, 0.1F, 0}}, "{\"r\":1,\"g\":0.1,\"b\":0}"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        eb_value_room room;
        assert_string_equal(eb_value_text(cases[i].value, &room), cases[i].text);
    }
}

// Short decimals, and the doubles just above them.
static void every_number_reads_back_from_its_text(void **state) {
    (void)state;
    uint64_t seed = 9;
    for (int i = 0; i < 40000; i++) {
        char text[40];
        snprintf(text, sizeof text, "%.0fe-%d", (double)(random_next(&seed) >> (14 + i % 20)),
                 i % 13);
        eb_value value = eb_number(strtod(text, NULL));
        value.natural += random_below(&seed, 2);
        eb_value_room room;
        const eb_value read = eb_number(strtod(eb_value_text(value, &room), NULL));
        assert_int_equal(read.natural, value.natural);
    }
}

static void a_blackboard_holds_a_vector_and_a_guard_compares_all_of_it(void **state) {
    (void)state;
    const eb_comparison home = {"at", EB_IS_EQUAL, {EB_KIND_VEC3, .vec3 = {1, 2, 3}}};
    const eb_transition way = {"Home", .guards = &home, .guard_count = 1};
    const eb_state states[] = {{"Away", .transitions = &way, .transition_count = 1},
                               {.name = "Home"}};
    const eb_machine_desc desc = {"m", "Away", states, .state_count = 2};
    assert_ok(eb_set_machine(the.wires, 1, eb_machine_create(the.wires, &desc)));
    const eb_blackboard board = eb_blackboard_of(the.wires, 1);
    assert_ok(eb_blackboard_set(board, "at", (eb_value){EB_KIND_VEC3, .vec3 = {1, 2, 4}}));
    eb_update(the.bus, 0);
    assert_string_equal(eb_state_of(the.wires, 1), "Away");
    assert_ok(eb_blackboard_set(board, "at", home.value));
    eb_update(the.bus, 0);
    assert_string_equal(eb_state_of(the.wires, 1), "Home");
    assert_int_equal(eb_blackboard_set(board, "at", (eb_value){.kind = EB_KIND_F32}),
                     EB_ERR_ARGUMENT);
}

int run_registry(void) {
    const struct CMUnitTest tests[] = {
        world_test(destroy_runs_once_on_replacement_removal_and_the_end_of_the_bus),
        world_test(destroy_waits_for_the_last_call),
        world_test(a_parameter_has_a_kind_and_is_a_string_by_default),
        world_test(values_are_printed_as_briefly_as_they_read_back),
        world_test(every_number_reads_back_from_its_text),
        world_test(a_blackboard_holds_a_vector_and_a_guard_compares_all_of_it),
    };
    return cmocka_run_group_tests_name("registry", tests, NULL, NULL);
}
