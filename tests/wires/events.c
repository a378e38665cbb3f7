#include "world.h"

EB_EVENT(Looted, "looted", (int32_t, gold), (const char *, from, "chest"));

static void note_gold(const eb_action_context *ctx) {
    const eb_value gold = eb_event_value(ctx->delivery, ctx->event, "gold");
    sprintf(the.notes, "%s %d",
            eb_event_pairs(ctx->delivery, ctx->event) != NULL ? "pairs" : "type",
            (int)eb_number_or(gold, -1));
}

static void check_default(Looted *event, eb_context *ctx) {
    (void)ctx;
    assert_string_equal(event->from, "chest");
}

static void named_values_fill_a_type_once_there_is_one(void **state) {
    (void)state;
    const eb_pair gold = {"gold", .value = eb_integer(12)};
    the.deed = note_gold;
    wire(1, .event = "looted", .action = "do");
    assert_ok(eb_emit_named(the.bus, 1, "looted", &gold, 1));
    assert_notes("pairs 12");
    eb_observe(the.bus, 1, Looted, check_default);
    assert_ok(eb_emit_named(the.bus, 1, "looted", &gold, 1));
    assert_notes("type 12");
    eb_emit(the.bus, 1, Looted, .gold = 7);
    assert_notes("type 7");
}

static void a_value_that_the_type_cannot_hold_is_refused(void **state) {
    (void)state;
    eb_declare(the.bus, eb_type_of(Looted));
    wire(1, .event = "looted", .action = "note");
    eb_pair pair = {"gold", .value = eb_number(1.5)};
    assert_int_equal(eb_emit_named(the.bus, 1, "looted", &pair, 1), EB_ERR_ARGUMENT);
    assert_warned("\"1.5\" does not fit the i32 field \"gold\"");
    pair.name = "glod";
    assert_int_equal(eb_emit_named(the.bus, 1, "looted", &pair, 1), EB_ERR_ARGUMENT);
    assert_warned("unknown field \"glod\"");
    assert_notes("");
}

static void interface_events_bubble_and_others_do_not(void **state) {
    static const char *const bubbling[] = {"click",      "press",      "release",   "hover_enter",
                                           "hover_exit", "focus",      "blur",      "change",
                                           "submit",     "drag_start", "drag_move", "drag_end",
                                           "scroll",     "select",     "deselect"};
    static const char *const staying[] = {"collision_enter", "collision_exit", "collision_hit",
                                          "trigger_enter", "trigger_exit"};
    (void)state;
    const eb_address panel = spawn("Panel", 0);
    const eb_address label = spawn("Label", panel);
    for (size_t i = 0; i < COUNT(bubbling) + COUNT(staying); i++) {
        const bool bubbles = i < COUNT(bubbling);
        const char *name = bubbles ? bubbling[i] : staying[i - COUNT(bubbling)];
        assert_non_null(eb_find_type(the.bus, name));
        wire(panel, .event = name, .action = "note");
        wire(label, .event = name, .action = "note");
        assert_ok(eb_emit_named(the.bus, label, name, NULL, 0));
        assert_notes(bubbles ? "@2 @1 " : "@2 ");
    }
}

static void note_contact(const eb_action_context *ctx) {
    char *at = the.notes + strlen(the.notes);
    at += sprintf(at, "%u", (unsigned)ctx->entity);
    static const char *const fields[] = {"other", "speed", "is_sensor"};
    for (size_t i = 0; i < COUNT(fields); i++) {
        const eb_value value = eb_event_value(ctx->delivery, ctx->event, fields[i]);
        if (value.kind != EB_VALUE_NONE) {
            at += sprintf(at, " %s=%d", fields[i], (int)eb_number_or(value, 0));
        }
    }
    sprintf(at, ";");
    eb_stop(ctx->delivery);
}

static void hear(const char *event) {
    for (eb_address entity = 1; entity <= 2; entity++) {
        assert_ok(eb_set_wires(the.wires, entity, &(eb_wire){event, .action = "do"}, 1));
    }
}

static void a_contact_tells_both_parties_about_each_other(void **state) {
    (void)state;
    the.deed = note_contact;
    hear("collision_enter");
    assert_int_equal(eb_emit_collision_enter(the.bus, 1, 2), EB_STOPPED);
    assert_notes("1 other=2;2 other=1;");
    hear("collision_exit");
    eb_emit_collision_exit(the.bus, 2, 1);
    assert_notes("2 other=1;1 other=2;");
    hear("collision_hit");
    eb_emit_collision_hit(the.bus, 1, 2, 9);
    assert_notes("1 other=2 speed=9;2 other=1 speed=9;");
    hear("trigger_enter");
    eb_emit_trigger_enter(the.bus, 1, 2);
    assert_notes("1 other=2 is_sensor=1;2 other=1 is_sensor=0;");
    hear("trigger_exit");
    eb_emit_trigger_exit(the.bus, 2, 1);
    assert_notes("2 other=1 is_sensor=1;1 other=2 is_sensor=0;");
}

int run_events(void) {
    const struct CMUnitTest tests[] = {
        world_test(named_values_fill_a_type_once_there_is_one),
        world_test(a_value_that_the_type_cannot_hold_is_refused),
        world_test(interface_events_bubble_and_others_do_not),
        world_test(a_contact_tells_both_parties_about_each_other),
    };
    return cmocka_run_group_tests_name("events", tests, NULL, NULL);
}
