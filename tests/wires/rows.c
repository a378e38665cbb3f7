#include "world.h"

static eb_wire noting(const char *arg) {
    return (eb_wire){.event = "click", .action = "note", .arg = arg};
}

// An entity whose first row does `deed`, and whose next two note "a" and "b".
static eb_address doer(void (*deed)(const eb_action_context *ctx)) {
    const eb_address entity = spawn("Doer", 0);
    the.deed = deed;
    wire(entity, .action = "do", .once = true);
    add_row(entity, noting("a"));
    add_row(entity, noting("b"));
    return entity;
}

static void rows_run_in_order_and_only_in_play_mode(void **state) {
    (void)state;
    const eb_address button = spawn("Button", 0);
    add_row(button, noting("a"));
    wire(button, .event = "press", .action = "note", .arg = "other");
    wire(button, .action = "note", .arg = "off", .disabled = true);
    add_row(button, noting("b"));
    click(button);
    assert_notes("a@1 b@1 ");
    eb_wires_play(the.wires, false);
    click(button);
    assert_notes("");
}

static void rows_can_be_inserted_edited_moved_and_removed(void **state) {
    (void)state;
    const eb_address button = spawn("Button", 0);
    const eb_wire rows[] = {noting("a"), noting("b"), noting("c"), noting("d")};
    assert_ok(eb_set_wires(the.wires, button, rows, 2));
    assert_ok(eb_insert_wire(the.wires, button, 1, &rows[2]));
    click(button);
    assert_notes("a@1 c@1 b@1 ");
    assert_ok(eb_move_wire(the.wires, button, 0, 2));
    assert_ok(eb_edit_wire(the.wires, button, 1, &rows[3]));
    click(button);
    assert_notes("c@1 d@1 a@1 ");
    assert_ok(eb_move_wire(the.wires, button, 2, 0));
    assert_ok(eb_remove_wire(the.wires, button, 1));
    click(button);
    assert_notes("a@1 d@1 ");
    assert_string_equal(eb_get_wire(the.wires, button, 1)->arg, "d");
    assert_null(eb_get_wire(the.wires, button, 2));
    assert_int_equal(eb_remove_wire(the.wires, button, 2), EB_ERR_NOT_FOUND);
    assert_int_equal(eb_add_wire(the.wires, button, &(eb_wire){.action = "note"}), EB_ERR_ARGUMENT);
    assert_int_equal(eb_add_wire(the.wires, EB_WORLD, rows), EB_ERR_ARGUMENT);
}

static void add_one(const eb_action_context *ctx) {
    add_row(ctx->source, noting("new"));
}

static void remove_next(const eb_action_context *ctx) {
    eb_remove_wire(ctx->wires, ctx->source, 1);
}

static void swap_next(const eb_action_context *ctx) {
    eb_move_wire(ctx->wires, ctx->source, 1, 2);
}

static void edit_next(const eb_action_context *ctx) {
    const eb_wire row = noting("edited");
    eb_edit_wire(ctx->wires, ctx->source, 1, &row);
}

static void replace_all(const eb_action_context *ctx) {
    const eb_wire row = noting("only");
    eb_set_wires(ctx->wires, ctx->source, &row, 1);
}

static void despawn_self(const eb_action_context *ctx) {
    eb_despawn(ctx->bus, ctx->source);
}

static void clear_bus(const eb_action_context *ctx) {
    eb_bus_clear(ctx->bus);
}

static void clear_observers(const eb_action_context *ctx) {
    eb_clear_observers(ctx->bus, ctx->source);
}

static void stop(const eb_action_context *ctx) {
    assert_false(eb_is_stopped(ctx->delivery));
    eb_stop(ctx->delivery);
    assert_true(eb_is_stopped(ctx->delivery));
}

static void stop_bubbling(const eb_action_context *ctx) {
    eb_stop_bubbling(ctx->delivery);
}

static void leave_play(const eb_action_context *ctx) {
    eb_wires_play(ctx->wires, false);
}

static void an_action_may_change_the_rows_that_are_running(void **state) {
    static const struct {
        void (*deed)(const eb_action_context *ctx);
        const char *during;
        const char *after;
    } cases[] = {
        {add_one, "a@1 b@1 ", "a@1 b@1 new@1 "},
        {remove_next, "b@1 ", "b@1 "},
        {swap_next, "a@1 b@1 ", "b@1 a@1 "},
        {edit_next, "edited@1 b@1 ", "edited@1 b@1 "},
        {replace_all, "", "only@1 "},
        {despawn_self, "", ""},
        {clear_bus, "", ""},
        {clear_observers, "", ""},
        {stop, "", "a@1 b@1 "},
        {stop_bubbling, "a@1 b@1 ", "a@1 b@1 "},
        {leave_play, "", ""},
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        eb_clear_entities(the.bus);
        the.last = 0;
        const eb_address entity = doer(cases[i].deed);
        click(entity);
        assert_notes(cases[i].during);
        click(entity);
        assert_notes(cases[i].after);
    }
}

static void rows_that_keep_changing_themselves_do_not_grow(void **state) {
    const fixture *self = *state;
    const eb_address entity = doer(swap_next);
    assert_ok(eb_edit_wire(the.wires, entity, 0, &(eb_wire){.event = "click", .action = "do"}));
    click(entity);
    const size_t bytes = self->bytes;
    for (int i = 0; i < 200; i++) {
        click(entity);
    }
    assert_int_equal(self->bytes, bytes);
}

static void rows_go_with_their_entity_and_copies_are_unspent(void **state) {
    (void)state;
    const eb_address first = spawn("First", 0);
    const eb_address second = spawn("Second", 0);
    wire(first, .action = "note", .once = true);
    click(first);
    assert_ok(eb_copy_wires(the.wires, first, second));
    eb_despawn(the.bus, first);
    assert_int_equal(eb_count_wires(the.wires, first), 0);
    click(first);
    click(second);
    assert_notes("@1 @2 ");
    assert_int_equal(eb_bus_stats(the.bus).observers, 1);
}

static void check_context(const eb_action_context *ctx) {
    assert_ptr_equal(ctx->bus, the.bus);
    assert_ptr_equal(ctx->host, &the);
    assert_int_equal(ctx->source, 1);
    assert_int_equal(ctx->entity, 2);
    assert_int_equal(((const eb_on_click *)ctx->event)->button, 3);
    const int64_t calls = eb_blackboard_get(ctx->blackboard, "calls").integer;
    eb_blackboard_set(ctx->blackboard, "calls", eb_integer(calls + 1));
}

static void guard_and_action_are_told_the_target_and_the_event(void **state) {
    (void)state;
    const eb_address button = spawn("Button", 0);
    const eb_address door = spawn("Door", 0);
    the.deed = check_context;
    wire(button, .action = "do", .guard = "do", .target = "Door");
    eb_emit_ui(the.bus, button, eb_on_click, .button = 3);
    assert_int_equal(eb_blackboard_get(eb_blackboard_of(the.wires, door), "calls").integer, 2);
}

static void once_is_spent_only_by_a_run_and_play_mode_restores_it(void **state) {
    (void)state;
    const eb_address button = spawn("Button", 0);
    wire(button, .action = "note", .guard = "open", .target = "Door", .once = true);
    click(button);
    spawn("Door", 0);
    click(button);
    assert_notes("");
    the.open = true;
    click(button);
    eb_wires_play(the.wires, true);
    assert_ok(eb_edit_wire(the.wires, button, 0, eb_get_wire(the.wires, button, 0)));
    click(button);
    assert_notes("@2 ");
    eb_wires_play(the.wires, false);
    eb_wires_play(the.wires, true);
    click(button);
    assert_notes("@2 ");
}

static void click_again(const eb_action_context *ctx) {
    click(ctx->source);
}

static void once_is_spent_before_the_action_is_called(void **state) {
    (void)state;
    click(doer(click_again));
    assert_notes("a@1 b@1 a@1 b@1 ");
}

static void despawn_target(const eb_action_context *ctx) {
    eb_despawn(ctx->bus, ctx->entity);
}

static void a_target_that_its_guard_despawns_is_left_alone(void **state) {
    (void)state;
    const eb_address button = spawn("Button", 0);
    spawn("Door", 0);
    the.deed = despawn_target;
    wire(button, .action = "note", .guard = "do", .target = "Door");
    click(button);
    assert_notes("");
}

static void an_unknown_name_costs_its_row_and_warns_once(void **state) {
    const fixture *self = *state;
    const eb_address button = spawn("Button", 0);
    spawn("Door", 0);
    wire(button, .action = "ui.setPaeg");
    wire(button, .action = "note", .guard = "opne");
    wire(button, .action = "note", .target = "door");
    add_row(button, noting("fine"));
    click(button);
    click(button);
    assert_notes("fine@1 fine@1 ");
    assert_int_equal(self->logged, 3);
    assert_warned(
        "row 0 of \"Button\": unknown action \"ui.setPaeg\" (the closest is \"ui.setPage");
    assert_warned("row 1 of \"Button\": unknown guard \"opne\" (the closest is \"open\")");
    assert_warned("row 2 of \"Button\": unknown target \"door\" (the closest is \"Door\")");
}

static void rows_that_trigger_each_other_end_at_the_depth_cap(void **state) {
    const fixture *self = *state;
    const eb_address button = spawn("Button", 0);
    the.deed = click_again;
    wire(button, .action = "do");
    add_row(button, noting(""));
    click(button);
    assert_int_equal(self->last_status, EB_ERR_DEPTH);
    assert_int_equal(strlen(the.notes), strlen("@1 ") * world_desc()->max_depth);
}

static void a_check_reports_every_fault_and_runs_nothing(void **state) {
    const fixture *self = *state;
    const eb_address button = spawn("Button", 0);
    const eb_address door = spawn("Door", 0);
    const eb_pair params[] = {{"page", .value = eb_string("b")},
                              {"controller", .value = eb_string("a")}};
    eb_wire row = {"click", "ui.setPage", "Door", .params = params, .param_count = 2};
    eb_wire_report report;
    assert_ok(eb_check_wire(the.wires, button, &row, &report));
    assert_int_equal(report.faults, 0);
    assert_int_equal(report.target, door);
    assert_string_equal(report.arg, "a:b");
    row = (eb_wire){"click", "ui.setVisible", "Dor", "maybe", .guard = "shut"};
    assert_ok(eb_check_wire(the.wires, button, &row, &report));
    assert_int_equal(report.faults, EB_FAULT_INPUT | EB_FAULT_GUARD | EB_FAULT_TARGET);
    assert_non_null(strstr(report.message, "not \"maybe\""));
    assert_int_equal(self->logged, 0);
}

static void too_many_rows_are_refused(void **state) {
    (void)state;
    static eb_wire rows[EB_MAX_WIRES];
    for (size_t i = 0; i < EB_MAX_WIRES; i++) {
        rows[i] = noting("");
    }
    const eb_address button = spawn("Button", 0);
    assert_ok(eb_set_wires(the.wires, button, rows, EB_MAX_WIRES));
    assert_int_equal(eb_add_wire(the.wires, button, rows), EB_ERR_LIMIT);
}

static jmp_buf escape;

static void jump_out(const eb_action_context *ctx) {
    (void)ctx;
    longjmp(escape, 1); // NOLINT(cert-err52-cpp)
}

static void rows_survive_a_jump_out_of_an_action(void **state) {
    (void)state;
    doer(jump_out);
    if (setjmp(escape) == 0) {
        click(1);
    }
    eb_bus_recover(the.bus);
    assert_ok(eb_remove_wire(the.wires, 1, 1));
    click(1);
    assert_notes("b@1 ");
}

static void the_rows_observer_has_a_name(void **state) {
    (void)state;
    add_row(spawn("Button", 0), noting("a"));
    assert_int_equal(eb_stop_observing_id(the.bus, 1, eb_on_click, "eb.wires"), 1);
}

int run_rows(void) {
    const struct CMUnitTest tests[] = {
        world_test(rows_run_in_order_and_only_in_play_mode),
        world_test(rows_can_be_inserted_edited_moved_and_removed),
        world_test(an_action_may_change_the_rows_that_are_running),
        world_test(rows_that_keep_changing_themselves_do_not_grow),
        world_test(rows_go_with_their_entity_and_copies_are_unspent),
        world_test(guard_and_action_are_told_the_target_and_the_event),
        world_test(once_is_spent_only_by_a_run_and_play_mode_restores_it),
        world_test(once_is_spent_before_the_action_is_called),
        world_test(a_target_that_its_guard_despawns_is_left_alone),
        world_test(an_unknown_name_costs_its_row_and_warns_once),
        world_test(rows_that_trigger_each_other_end_at_the_depth_cap),
        world_test(a_check_reports_every_fault_and_runs_nothing),
        world_test(the_rows_observer_has_a_name),
        world_test(too_many_rows_are_refused),
        world_test(rows_survive_a_jump_out_of_an_action),
    };
    return cmocka_run_group_tests_name("rows", tests, NULL, NULL);
}
