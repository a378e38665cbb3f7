#include "world.h"

#include <locale.h>

// Notes the `arg`, and then each value with a letter for its kind.
static void show(const eb_action_context *ctx) {
    const eb_action *action = eb_find_action(ctx->wires, "game.show");
    char *at = the.notes;
    at += sprintf(at, "%s ->", ctx->arg != NULL ? ctx->arg : "(none)");
    for (size_t i = 0; i < action->param_count; i++) {
        const eb_value value = ctx->params[i];
        if (value.kind == EB_VALUE_STRING) {
            at += sprintf(at, " s%s", value.string);
        } else {
            at += sprintf(at, " %c%ld",
                          (const char[]){[EB_VALUE_NONE] = '-',
                                         [EB_VALUE_BOOL] = 'b',
                                         [EB_VALUE_INT] = 'i',
                                         [EB_VALUE_UINT] = 'u',
                                         [EB_VALUE_NUMBER] = 'n'}[value.kind],
                          (long)(eb_number_or(value, 0) * 10));
        }
    }
}

static void declare(const eb_param *params, size_t count, char separator) {
    const eb_action action = {"game.show", .run = show, .params = params, .param_count = count,
                              .separator = separator};
    assert_ok(eb_register_action(the.wires, &action));
}

static void run(const char *arg, const eb_pair *params, size_t count) {
    const eb_wire row = {"click", "game.show", .arg = arg, .params = params, .param_count = count};
    assert_ok(eb_set_wires(the.wires, 1, &row, 1));
    click(1);
}

static const eb_option kinds[] = {{"coin", "Coin"}, {"star", NULL}};
static const eb_param award[] = {
    {"kind", EB_PARAM_ENUM, .options = kinds, .option_count = 2},
    {"amount", .type = EB_PARAM_NUMBER},
    {"loud", .type = EB_PARAM_BOOL},
    {"text", .type = EB_PARAM_STRING},
};

static void arg_gives_the_values_in_order(void **state) {
    static const char *const cases[][2] = {
        {"coin:15:true:a:b", "coin:15:true:a:b -> scoin n150 b10 sa:b"},
        {"star:-1.5e1:0", "star:-1.5e1:0 -> sstar n-150 b0 -0"},
        {":2.5", ":2.5 -> -0 n25 -0 -0"},
        {"coin:::", "coin -> scoin -0 -0 -0"},
        {"coin: 3 : 1", "coin: 3 : 1 -> scoin n30 b10 -0"},
        {NULL, "(none) -> -0 -0 -0 -0"},
    };
    (void)state;
    declare(award, COUNT(award), 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        run(cases[i][0], NULL, 0);
        assert_notes(cases[i][1]);
    }
}

static void params_win_and_are_spelled_as_arg(void **state) {
    (void)state;
    const eb_pair params[] = {{"loud", .value = eb_integer(1)},
                              {"amount", .value = eb_string("15")},
                              {"text", .value = eb_number(0.1)}};
    declare(award, COUNT(award), '|');
    run("coin|99", params, 3);
    assert_notes("|15|1|0.1 -> -0 n150 b10 s0.1");
    run("coin|99", params, 0);
    assert_notes("coin|99 -> scoin n990 -0 -0");
}

static void an_action_that_declares_nothing_gets_arg_untouched(void **state) {
    (void)state;
    declare(NULL, 0, 0);
    run(" a::b: ", NULL, 0);
    assert_notes(" a::b:  ->");
}

static void a_value_that_does_not_fit_stops_the_row(void **state) {
    static const char *const cases[][2] = {
        {"coin:nope", "\"amount\" takes a number, not \"nope\""},
        {"coin:1,5", "not \"1,5\""},
        {"coin:0x10", "not \"0x10\""},
        {"coin:nan", "not \"nan\""},
        {"coin:1e999", "not \"1e999\""},
        {"coin:1e-999", "not \"1e-999\""},
        {"coin:1e", "not \"1e\""},
        {"coin: ", "not \"\""},
        {"coin:1:yes", "\"loud\" takes true or false, not \"yes\""},
        {"Coin", "unknown \"kind\" option \"Coin\" (the closest is \"coin\")"},
    };
    (void)state;
    declare(award, COUNT(award), 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        run(cases[i][0], NULL, 0);
        assert_warned(cases[i][1]);
    }
    run(NULL, &(eb_pair){"amout", .value = eb_integer(1)}, 1);
    assert_warned("unknown parameter \"amout\" (the closest is \"amount\")");
    run(NULL, &(eb_pair){"amount", .value = eb_bool(true)}, 1);
    assert_warned("takes a number, not \"true\"");
    run(NULL, &(eb_pair){"text", .composite = "[1]"}, 1);
    assert_warned("takes one value, not [1]");
    declare(&(eb_param){"must", .required = true}, 1, 0);
    run("", NULL, 0);
    assert_warned("\"must\" needs a value");
    declare((eb_param[]){{"key", .required = true}, {"to", .required = true}}, 2, '=');
    run("open:true", NULL, 0);
    assert_warned("\"to\" needs a value; an arg is written key=to");
    assert_notes("");
}

static void a_free_value_is_read_as_what_it_spells(void **state) {
    static const char *const cases[][2] = {
        {"12", "12 -> i120"},
        {" -0.5 ", " -0.5  -> n-5"},
        {"true", "true -> b10"},
        {"\"12\"", "\"12\" -> s12"},
        {"\"a\\u00e9\\ud83d\\ude00\\n\"",
         "\"a\\u00e9\\ud83d\\ude00\\n\" -> sa\xc3\xa9\xf0\x9f\x98\x80\n"},
        {" two words ", " two words  -> stwo words"},
        {"007", "007 -> s007"},
        {"-.5", "-.5 -> n-5"},
        {"...", "... -> s..."},
        {"\"open", "\"open -> s\"open"},
    };
    (void)state;
    declare(&(eb_param){"value", .type = EB_PARAM_VALUE}, 1, 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        run(cases[i][0], NULL, 0);
        assert_notes(cases[i][1]);
    }
}

// The build makes this locale where it can. Its decimal point takes two bytes.
static void numbers_ignore_the_locale(void **state) {
    (void)state;
    if (setlocale(LC_NUMERIC, "arabic-point") == NULL) {
        skip();
    }
    declare(award, COUNT(award), 0);
    run(NULL, &(eb_pair){"amount", .value = eb_number(2.5)}, 1);
    setlocale(LC_NUMERIC, "C");
    assert_notes(":2.5 -> -0 n25 -0 -0");
}

static void entity_and_asset_parameters_are_refused(void **state) {
    (void)state;
    eb_param param = {"who", .type = EB_PARAM_ENTITY};
    const eb_action action = {"game.show", .run = show, .params = &param, .param_count = 1};
    assert_int_equal(eb_register_action(the.wires, &action), EB_ERR_ARGUMENT);
    assert_warned("cannot be an entity");
    param.type = EB_PARAM_ASSET;
    assert_int_equal(eb_register_action(the.wires, &action), EB_ERR_ARGUMENT);
    assert_warned("cannot be an asset");
    assert_null(eb_find_action(the.wires, "game.show"));
}

static void rows_follow_the_registry(void **state) {
    (void)state;
    run("star:1", NULL, 0);
    declare(award, 2, 0);
    click(1);
    assert_notes("star:1 -> sstar n10");
    declare(&award[3], 1, 0);
    click(1);
    assert_notes("star:1 -> sstar:1");
    assert_true(eb_unregister_action(the.wires, "game.show"));
    assert_false(eb_unregister_action(the.wires, "game.show"));
    wire(1, .action = "note", .guard = "open");
    the.open = true;
    assert_true(eb_unregister_condition(the.wires, "open"));
    click(1);
    assert_notes("");
}

static void rows_that_say_nearly_the_same_keep_their_own_input(void **state) {
    const eb_pair pairs[] = {{"text", .value = eb_integer(1)},
                             {"text", .value = eb_bool(true)},
                             {"text", .value = eb_string("1")},
                             {"text", .value = eb_string("1")}};
    const fixture *self = *state;
    for (size_t i = 0; i < COUNT(pairs); i++) {
        wire(1, .action = "note", .params = &pairs[i], .param_count = 1);
        assert_int_equal(eb_get_wire(the.wires, 1, i)->params->value.kind, pairs[i].value.kind);
    }
    click(1);
    click(1);
    assert_int_equal(self->logged, COUNT(pairs));
    assert_true(eb_unregister_action(the.wires, "note"));
    eb_wire_report report;
    assert_ok(eb_check_wire(the.wires, 1, eb_get_wire(the.wires, 1, 0), &report));
    assert_int_equal(report.faults, EB_FAULT_ACTION);
}

static void an_editor_can_list_by_namespace(void **state) {
    (void)state;
    const eb_action *action = eb_next_action(the.wires, "ui", NULL);
    assert_string_equal(action->name, "ui.setPage");
    assert_string_equal(action->params[1].name, "page");
    action = eb_next_action(the.wires, "ui", action);
    assert_string_equal(action->name, "ui.setVisible");
    assert_true(action->description[0] != '\0');
    assert_null(eb_next_action(the.wires, "ui", action));
    assert_null(eb_next_action(the.wires, "u", NULL));
    assert_string_equal(eb_next_action(the.wires, "", NULL)->name, "do");
    assert_string_equal(eb_next_action(the.wires, NULL, NULL)->name, "blackboard.set");
    assert_string_equal(eb_next_condition(the.wires, "timeline", NULL)->name, "timeline.finished");
    declare(award, 1, 0);
    const eb_option *options = eb_find_action(the.wires, "game.show")->params[0].options;
    assert_string_equal(options[0].label, "Coin");
    assert_string_equal(options[1].label, "star");
}

int run_inputs(void) {
    const struct CMUnitTest tests[] = {
        world_test(arg_gives_the_values_in_order),
        world_test(params_win_and_are_spelled_as_arg),
        world_test(an_action_that_declares_nothing_gets_arg_untouched),
        world_test(a_value_that_does_not_fit_stops_the_row),
        world_test(a_free_value_is_read_as_what_it_spells),
        world_test(numbers_ignore_the_locale),
        world_test(entity_and_asset_parameters_are_refused),
        world_test(rows_follow_the_registry),
        world_test(rows_that_say_nearly_the_same_keep_their_own_input),
        world_test(an_editor_can_list_by_namespace),
    };
    return cmocka_run_group_tests_name("inputs", tests, NULL, NULL);
}
