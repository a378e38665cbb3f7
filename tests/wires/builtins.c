#include "world.h"

static void act(eb_address entity, const char *action, const char *arg) {
    assert_ok(eb_set_wires(the.wires, entity, &(eb_wire){"act", action, .arg = arg}, 1));
    assert_ok(eb_emit_named(the.bus, entity, "act", NULL, 0));
}

static int number_at(const char *path) {
    return (int)eb_number_or(read_property(1, path), -1);
}

static void set_page_turns_the_nearest_controller_that_has_the_name(void **state) {
    (void)state;
    const char *current = "UIController.controllers.1.current";
    const eb_address top = spawn("Top", 0);
    const eb_address middle = spawn("Middle", top);
    const eb_address leaf = spawn("Leaf", middle);
    for (eb_address entity = top; entity <= middle; entity++) {
        give(entity, "UIController.controllers.0.name", eb_string("other"));
        give(entity, "UIController.controllers.1.name", eb_string("tabs"));
        give(entity, "UIController.controllers.1.pages.0", eb_string("home"));
        give(entity, "UIController.controllers.1.pages.1", eb_string("a:b"));
        give(entity, current, eb_string("home"));
    }
    act(leaf, "ui.setPage", "tabs:a:b");
    act(leaf, "ui.setPage", "tabs:nowhere");
    assert_warned("controller \"tabs\" has no page \"nowhere\"");
    act(leaf, "ui.setPage", "tab:home");
    assert_warned("there is no controller \"tab\"");
    assert_string_equal(read_property(middle, current).string, "a:b");
    assert_string_equal(read_property(top, current).string, "home");
}

static void set_visible_writes_display(void **state) {
    (void)state;
    give(1, "UINode.display", eb_integer(0));
    act(1, "ui.setVisible", "false");
    assert_int_equal(number_at("UINode.display"), 1);
    act(1, "ui.setVisible", "1");
    assert_int_equal(number_at("UINode.display"), 0);
    act(2, "ui.setVisible", "true");
    assert_warned("cannot set UINode.display");
}

static void properties_keys_and_triggers_are_set(void **state) {
    (void)state;
    give(1, "Text.content", eb_string(""));
    act(1, "property.set", "Text.content = a=b: c ");
    assert_string_equal(read_property(1, "Text.content").string, "a=b: c");
    const eb_blackboard board = eb_blackboard_of(the.wires, 1);
    act(1, "blackboard.set", "gold=12");
    assert_int_equal(eb_blackboard_get(board, "gold").kind, EB_VALUE_INT);
    assert_int_equal(eb_blackboard_get(board, "gold").integer, 12);
    act(1, "fsm.fire", "go");
    assert_true(eb_blackboard_is_fired(board, "go"));
}

static void a_timeline_plays_and_pauses(void **state) {
    (void)state;
    give(1, "TimelinePlayer.playing", eb_bool(false));
    act(1, "timeline.play", NULL);
    assert_int_equal(number_at("TimelinePlayer.playing"), 1);
    act(1, "timeline.pause", NULL);
    assert_int_equal(number_at("TimelinePlayer.playing"), 0);
}

static void a_clip_rewinds_when_it_changes_or_restarts(void **state) {
    static const char *const progress[] = {"SpriteAnimator.currentFrame",
                                           "SpriteAnimator.frameTimer", "SpriteAnimator.finished"};
    static const struct {
        const char *action;
        const char *clip;
        int kept;
        int playing;
    } cases[] = {
        {"spriteAnim.play", NULL, 1, 1},      {"spriteAnim.play", "walk", 1, 1},
        {"spriteAnim.stop", NULL, 1, 0},      {"spriteAnim.restart", NULL, 0, 1},
        {"spriteAnim.restart", "walk", 0, 1}, {"spriteAnim.play", "run", 0, 1},
    };
    (void)state;
    give(1, "SpriteAnimator.clip", eb_string("walk"));
    give(1, "SpriteAnimator.playing", eb_bool(false));
    for (size_t j = 0; j < COUNT(progress); j++) {
        give(1, progress[j], eb_integer(0));
    }
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t j = 0; j < COUNT(progress); j++) {
            eb_set_property(the.wires, 1, progress[j], eb_integer(1));
        }
        act(1, cases[i].action, cases[i].clip);
        for (size_t j = 0; j < COUNT(progress); j++) {
            assert_int_equal(number_at(progress[j]), cases[i].kept);
        }
        assert_int_equal(number_at("SpriteAnimator.playing"), cases[i].playing);
    }
    assert_string_equal(read_property(1, "SpriteAnimator.clip").string, "run");
}

static void stop_takes_a_clip_as_its_siblings_do(void **state) {
    (void)state;
    give(1, "SpriteAnimator.playing", eb_bool(true));
    wire(1, .action = "spriteAnim.stop", .params = &(eb_pair){"clip", .value = eb_string("walk")},
         .param_count = 1);
    click(1);
    assert_int_equal(number_at("SpriteAnimator.playing"), 0);
}

static void finished_means_finished_and_not_playing(void **state) {
    (void)state;
    for (eb_address entity = 1; entity <= 4; entity++) {
        give(entity, "TimelinePlayer.finished", eb_bool(entity <= 2));
        give(entity, "TimelinePlayer.playing", eb_bool(entity % 2 == 0));
        give(entity, "SpriteAnimator.finished", eb_bool(entity > 2));
        give(entity, "SpriteAnimator.playing", eb_bool(entity % 2 == 0));
        wire(entity, .action = "note", .arg = "timeline", .guard = "timeline.finished");
        wire(entity, .action = "note", .arg = "clip", .guard = "spriteAnim.finished");
        click(entity);
    }
    assert_notes("timeline@1 clip@3 ");
}

static void set_visible_with_no_value_hides(void **state) {
    (void)state;
    give(1, "UINode.display", eb_integer(0));
    wire(1, .action = "ui.setVisible");
    click(1);
    assert_int_equal(read_property(1, "UINode.display").integer, 1);
}

static void an_object_is_refused_where_only_a_scalar_can_go(void **state) {
    (void)state;
    give(1, "T.a", eb_integer(0));
    wire(1, .action = "property.set", .arg = "T.a={\"r\": 1}");
    wire(1, .action = "blackboard.set", .arg = "key=[1, 2]");
    click(1);
    assert_warned("cannot set T.a: the host has no `set_json` hook");
    assert_warned("cannot set key: a blackboard holds no object or array");
    assert_int_equal(read_property(1, "T.a").kind, EB_VALUE_INT);
    assert_int_equal(eb_blackboard_get(eb_blackboard_of(the.wires, 1), "key").kind, EB_VALUE_NONE);
    wire(1, .action = "property.set", .arg = "T.a=[Locked]");
    click(1);
    assert_string_equal(read_property(1, "T.a").string, "[Locked]");
}

static void a_row_with_an_empty_event_is_kept_and_never_runs(void **state) {
    (void)state;
    wire(1, .event = "", .action = "note", .arg = "new");
    wire(1, .action = "note", .arg = "old");
    click(1);
    assert_notes("old@1 ");
    eb_wire row = *eb_get_wire(the.wires, 1, 0);
    eb_wire_report report;
    assert_ok(eb_check_wire(the.wires, 1, &row, &report));
    assert_int_equal(report.faults, EB_FAULT_EVENT);
    row.event = "click";
    assert_ok(eb_edit_wire(the.wires, 1, 0, &row));
    click(1);
    assert_notes("new@1 old@1 ");
}

int run_builtins(void) {
    const struct CMUnitTest tests[] = {
        world_test(set_visible_with_no_value_hides),
        world_test(an_object_is_refused_where_only_a_scalar_can_go),
        world_test(a_row_with_an_empty_event_is_kept_and_never_runs),
        world_test(set_page_turns_the_nearest_controller_that_has_the_name),
        world_test(set_visible_writes_display),
        world_test(properties_keys_and_triggers_are_set),
        world_test(a_timeline_plays_and_pauses),
        world_test(a_clip_rewinds_when_it_changes_or_restarts),
        world_test(stop_takes_a_clip_as_its_siblings_do),
        world_test(finished_means_finished_and_not_playing),
    };
    return cmocka_run_group_tests_name("builtins", tests, NULL, NULL);
}
