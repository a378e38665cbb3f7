#include "stage.h"

#include <locale.h>

// clang-format off
#define WITH(type, data) "{\"id\": 0, \"components\": [{\"type\": \"" type "\", \"data\": " data "}]}"
#define WITH_ROW(...) WITH("EventBinding", "{\"rows\": [" #__VA_ARGS__ "]}")
#define WITH_FSM(path) WITH("StateMachineAgent", "{\"fsm\": \"" path "\"}")

static const struct {
    const char *entries;
    eb_status status;
    const char *message;
} faults[] = {
    {"\n {\"id\": 0,}", EB_ERR_FORMAT, "test:2:11: string or '}' expected near '}': remove the comma before it"},
    {"// none", EB_ERR_FORMAT, "JSON has no comments"},
    {"{'id': 0}", EB_ERR_FORMAT, "JSON has only straight double quotes"},
    {"{\xe2\x80\x9cid\xe2\x80\x9d: 0}", EB_ERR_FORMAT, "JSON has only straight double quotes"},
    {"{\"id\":\xc2\xa0 0}", EB_ERR_FORMAT, "that is a no-break space"},
    {"NaN", EB_ERR_FORMAT, "JSON has only finite numbers"},
    {"```", EB_ERR_FORMAT, "remove the Markdown fence"},
    {"\"\\u0000\"", EB_ERR_FORMAT, "text cannot hold a null character"},
    {"\"", EB_ERR_FORMAT, "the file is cut short"},
    {JSON({"id": 0, "id": 1}), EB_ERR_FORMAT, "duplicate object key"},
    {"{\"id\": 0, \"name\": \"\xe9\"}", EB_ERR_FORMAT, "save the file as UTF-8"},
    {"3", EB_ERR_FORMAT, "test: entities[0]: expected an object, found a number"},
    {JSON({"id": 0.5}), EB_ERR_FORMAT, "entities[0].id: expected a whole number or a string"},
    {JSON({"id": 0, "visible": "false"}), EB_ERR_FORMAT, "entities[0].visible: expected true or false"},
    {JSON({"id": 1}, {"id": 1.0}), EB_ERR_DUPLICATE, "entities[1].id: duplicate id 1"},
    {JSON({"id": 0}, {"id": 1, "parent": 2}, {"id": 2, "parent": 1}), EB_ERR_CYCLE, "entities[1].parent: a cycle"},
    {WITH_ROW({"event": "a", "action": "b"}, {"event": "a"}), EB_ERR_FORMAT,
     "entities[0].components[0].data.rows[1].action: expected a string, found nothing"},
    {WITH_ROW({"event": "", "action": "b"}), EB_OK, "rows[0].event: the event's name is empty"},
    {WITH_ROW({"event": "a", "action": "b", "params": []}), EB_ERR_FORMAT, "rows[0].params: expected an object"},
    {JSON({"id": 0, "components": [{"type": "EventBinding"}, {"type": "EventBinding"}]}), EB_ERR_FORMAT,
     "components[1]: the entity has a second EventBinding"},
    {WITH_FSM("lost.esfsm"), EB_ERR_NOT_FOUND, "files/lost.esfsm: initial: unknown state \"Nowhere\""},
    {WITH_FSM("../files/lamp.esfsm"), EB_ERR_FORMAT, "leaves the project's root"},
    {JSON({"id": 0, "prefab": "ouroboros.esprefab"}), EB_ERR_CYCLE, "contains itself"},
    {WITH_FSM("enemy"), EB_OK, "the state machine \"enemy\" is skipped: there is no file files/enemy"},
    {JSON({"id": 0, "parent": 9}), EB_OK, "entities[0].parent: no entity has the id 9"},
    {JSON({"id": 0, "children": [1]}, {"id": 1}), EB_OK, "children[0]: that entity's \"parent\" says otherwise"},
    {JSON({"id": 0, "Components": []}), EB_OK, "unknown key \"Components\" (the closest is \"components\")"},
    {WITH_ROW({"event": "Click ", "action": "b"}), EB_OK, "rows[0].event: unknown event \"Click \" (the closest is \"click\")"},
    {WITH_ROW({"event": "a", "action": "b", "onec": true}), EB_OK, "rows[0]: unknown key \"onec\""},
};

static const char *const machine_faults[][2] = {
    {JSON({"name": "A", "onEnter": 1}), "m: states[0].onEnter: expected an action's name or an object"},
    {JSON({"name": "A", "transitions": [{"to": "B"}]}), "transitions[0].to: unknown state \"B\""},
    {JSON({"name": "A", "transitions": [{"to": "A", "guard": "k"}]}), "guard: expected an object or an array"},
    {JSON({"name": "A", "transitions": [{"to": "A", "guard": {"key": "k", "op": "="}}]}), "guard.op: \"=\" is none of"},
    {JSON({"name": "A", "transitions": [{"to": "A", "guard": [{"key": "k", "op": "<"}]}]}), "guard[0].value: expected a number"},
    {JSON({"name": "A", "transitions": [{"triger": "go"}]}), "unknown key \"triger\""},
};

static const char family[] = JSON(
    {"id": 1, "name": "X", "parent": 0}, {"id": 2, "name": "X", "parent": 0},
    {"id": 0, "name": "Top", "children": [2, 1]},
    {"id": 3, "name": "Ghost", "visible": false}, {"id": 4, "name": "Orphan", "parent": 3});
// clang-format on

static void a_fault_is_told_once_with_its_place_and_an_error_adds_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(faults); i++) {
        eb_clear_entities(the.bus);
        the.fixture.log[0] = '\0';
        assert_int_equal(read_entries(faults[i].entries), faults[i].status);
        assert_said(faults[i].message);
        assert_int_equal(the.fixture.logged, i + 1);
        assert_int_equal(count_entities() != 0, faults[i].status == EB_OK);
    }
}

static void a_fault_in_a_state_machine_is_told_with_its_place(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(machine_faults); i++) {
        char text[256];
        snprintf(text, sizeof text, "{\"initial\": \"A\", \"states\": [%s]}", machine_faults[i][0]);
        assert_null(eb_json_read_machine(the.wires, "m", text, strlen(text)));
        assert_said(machine_faults[i][1]);
    }
}

static void a_state_machine_runs_as_its_file_says(void **state) {
    (void)state;
    const eb_address lamp = eb_scene_spawn(the.scene, "Lamp", 0);
    assert_ok(eb_scene_set_component(the.scene, lamp, "TimelinePlayer", "{}"));
    assert_ok(eb_set_machine(the.wires, lamp, eb_json_load_machine(the.wires, "files/lamp.esfsm")));
    const eb_blackboard board = eb_blackboard_of(the.wires, lamp);
    eb_blackboard_fire(board, "flip");
    eb_update(the.bus, 0);
    assert_json(lamp, "StateMachineAgent.current", "\"Off\"");
    eb_blackboard_set(board, "power", eb_integer(1));
    eb_update(the.bus, 0);
    eb_update(the.bus, 0);
    assert_json(lamp, "TimelinePlayer.playing", "true");
    assert_true(eb_blackboard_get(board, "lit").boolean);
    assert_int_equal(eb_blackboard_get(board, "glow").integer, 2);
    assert_ok(eb_scene_set_component(the.scene, lamp, "TimelinePlayer", "{\"finished\": true}"));
    eb_update(the.bus, 0);
    assert_string_equal(eb_state_of(the.wires, lamp), "On");
    eb_blackboard_set(board, "mode", eb_string("auto"));
    eb_update(the.bus, 0);
    assert_string_equal(eb_state_of(the.wires, lamp), "Off");
    assert_int_equal(the.fixture.logged, 0);
}

static void parents_make_the_hierarchy_and_children_order_it(void **state) {
    (void)state;
    assert_ok(read_entries(family));
    assert_int_equal(eb_scene_parent(the.scene, 1), named("Top"));
    assert_int_equal(eb_wires_find(the.wires, named("Top"), "X"), 2);
    assert_int_equal(named("Ghost"), 0);
    assert_true(named("Orphan") != 0 && eb_scene_parent(the.scene, named("Orphan")) == 0);
}

static void a_mark_crlf_and_the_order_of_keys_change_nothing(void **state) {
    (void)state;
    assert_ok(read_scene("\xef\xbb\xbf{\"entities\":[\r\n{\"components\":[{\"data\":{\"a\":1},\r\n"
                         "\"type\":\"T\"}],\"name\":\"\xe9\x97\xa8\",\"id\":0}]}\r\n"));
    assert_json(named("\xe9\x97\xa8"), "T.a", "1");
    assert_int_equal(eb_scene_read(the.scene, "wide", "\xff\xfe{\0}\0", 6), EB_ERR_FORMAT);
    assert_said("wide: this is UTF-16");
    assert_int_equal(read_scene("\r\n"), EB_ERR_FORMAT);
    assert_said("the file is empty");
}

static void a_directory_or_an_absent_file_is_refused_with_its_name(void **state) {
    (void)state;
    assert_int_equal(eb_scene_load(the.scene, "files"), EB_ERR_IO);
    assert_null(eb_json_load_machine(the.wires, "files/absent.esfsm"));
    assert_said("files/absent.esfsm: ");
}

static void numbers_ignore_the_locale(void **state) {
    (void)state;
    if (setlocale(LC_NUMERIC, "arabic-point") == NULL) {
        skip();
    }
    read_entries(WITH("T", "{\"a\": 0.1}"));
    const char *json = json_at(1, "T.a");
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(json, "0.1");
}

static eb_status read_chain(int length, bool upwards) {
    static char text[64 * 1024];
    char *at = text + sprintf(text, "{\"entities\": [{\"id\": 0}");
    for (int i = 1; i < length; i++) {
        const int id = upwards ? length - i : i;
        at += sprintf(at, ", {\"id\": %d, \"parent\": %d}", id, id - 1);
    }
    sprintf(at, "]}");
    return read_scene(text);
}

static void what_is_too_large_or_too_deep_is_refused(void **state) {
    (void)state;
    for (int upwards = 0; upwards < 2; upwards++) {
        assert_ok(read_chain(EB_JSON_MAX_ANCESTORS + 1, upwards));
        assert_int_equal(read_chain(EB_JSON_MAX_ANCESTORS + 2, upwards), EB_ERR_LIMIT);
    }
    assert_int_equal(eb_scene_read(the.scene, "huge", "{}", EB_JSON_MAX_SIZE + 1), EB_ERR_LIMIT);
    static char brackets[4096];
    memset(brackets, '[', sizeof brackets - 1);
    assert_int_equal(read_scene(brackets), EB_ERR_LIMIT);
}

int run_reading(void) {
    const struct CMUnitTest tests[] = {
        stage_test(a_fault_is_told_once_with_its_place_and_an_error_adds_nothing),
        stage_test(a_fault_in_a_state_machine_is_told_with_its_place),
        stage_test(a_state_machine_runs_as_its_file_says),
        stage_test(parents_make_the_hierarchy_and_children_order_it),
        stage_test(a_mark_crlf_and_the_order_of_keys_change_nothing),
        stage_test(a_directory_or_an_absent_file_is_refused_with_its_name),
        stage_test(numbers_ignore_the_locale),
        stage_test(what_is_too_large_or_too_deep_is_refused),
    };
    return cmocka_run_group_tests_name("reading", tests, NULL, NULL);
}
