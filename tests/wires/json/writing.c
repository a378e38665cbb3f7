#include "stage.h"

#include <jansson.h>

// clang-format off
static const char rows[] = JSON([
    {"event": "a", "action": "b", "target": "\"\n", "arg": "", "guard": "g", "once": true, "enabled": false},
    {"event": "a", "action": "b", "params": {"i": 1, "r": 1.0, "n": null, "o": {"x": [0.1]}, "s": "1"}},
    {"event": "a", "action": "b", "params": {}, "target": null, "once": false, "enabled": true, "mine": [{}]}]);

static const char plain[] = JSON({"version": "1.0", "name": "Plain", "folders": [], "entities": [
    {"id": 9, "name": "A", "parent": 0, "folder": "f", "components": [
        {"type": "T", "data": {"short": 0.1, "long": 0.30000000000000004}, "mine": 1}]},
    {"id": 0, "name": "B", "parent": null, "children": [4, 9], "components": [], "visible": true},
    {"id": 4, "parent": 0, "visible": false, "components": [
        {"type": "EventBinding", "data": {"rows": [{"event": "a", "action": "b"}]}}]},
    {"id": 5, "parent": null, "prefab": "@uuid:1", "overrides": [{"type": "name"}]}]});

static const char made[] = JSON({"version": 1, "name": "", "entities": [
    {"id": 0, "name": "A", "parent": null, "components": [
        {"type": "EventBinding", "data": {"rows": [{"event": "click", "action": "quit"}]}}]}]});
// clang-format on

static void rows_come_back_with_their_unknown_keys(void **state) {
    (void)state;
    const eb_address entity = eb_scene_spawn(the.scene, NULL, 0);
    assert_ok(eb_json_read_wires(the.wires, entity, rows));
    assert_same(eb_json_write_wires(the.wires, entity), rows);
    assert_int_equal(eb_json_read_wires(the.wires, entity, "{\"event\": \"a\"}"), EB_ERR_FORMAT);
    eb_wire row = *eb_get_wire(the.wires, entity, 2);
    row.once = true;
    assert_ok(eb_edit_wire(the.wires, entity, 2, &row));
    assert_json(entity, "EventBinding.rows.2.once", "true");
    assert_json(entity, "EventBinding.rows.2.mine", "[{}]");
}

static void text_that_json_cannot_hold_is_refused(void **state) {
    (void)state;
    const eb_address entity = eb_scene_spawn(the.scene, NULL, 0);
    assert_ok(eb_add_wire(the.wires, entity, &(eb_wire){"a", .action = "\xe9"}));
    assert_null(eb_scene_write(the.scene));
    assert_int_equal(the.fixture.last_status, EB_ERR_ARGUMENT);
    assert_said("UTF-8");
}

static void numbers_keep_their_value_and_short_ones_stay_short(void **state) {
    (void)state;
    assert_ok(read_entries("{\"id\": 0, \"components\": [{\"type\": \"T\", \"data\": {\"n\": ["
                           "0.1, 0.30000000000000004, 10000000000000000000, -9223372036854775809, "
                           "9223372036854775807, 9007199254740993, 1e21, 5e-324, 2.0, 3, "
                           "\"\\\"10000000000000000000\\\\\", 100000000000000000000]}}]}"));
    assert_json(1, "T.n",
                "[0.1,0.30000000000000004,1e+19,-9.223372036854776e+18,9223372036854775807,"
                "9007199254740993,1e+21,5e-324,2.0,3,\"\\\"10000000000000000000\\\\\",1e+20]");
    assert_int_equal(read_entries("{\"id\": 0, \"n\": 1e999}"), EB_ERR_FORMAT);
}

static void every_character_is_written_so_that_it_reads_back(void **state) {
    (void)state;
    char name[130] = "\xc3\xab";
    for (int i = 1; i < 128; i++) {
        name[i + 1] = (char)i;
    }
    eb_scene_spawn(the.scene, name, 0);
    char *text = eb_scene_write(the.scene);
    eb_clear_entities(the.bus);
    assert_ok(read_scene(text));
    eb_json_free(text);
    assert_int_not_equal(named(name), 0);
}

static void a_scene_comes_back_as_it_was_read(void **state) {
    (void)state;
    assert_ok(read_scene(plain));
    assert_same(eb_scene_write(the.scene), plain);
}

static void a_failed_load_leaves_a_loaded_scene_as_it_was(void **state) {
    (void)state;
    assert_ok(read_scene(plain));
    assert_int_equal(read_entries(JSON({"id" : 90, "name" : "New"}, {"id" : 90, "name" : "Twin"})),
                     EB_ERR_DUPLICATE);
    assert_same(eb_scene_write(the.scene), plain);
}

static void a_scene_made_in_code_is_written_as_version_1(void **state) {
    (void)state;
    eb_add_wire(the.wires, eb_scene_spawn(the.scene, "A", 0),
                &(eb_wire){"click", .action = "quit"});
    assert_same(eb_scene_write(the.scene), made);
}

static void a_saved_scene_loads_and_saves_the_same(void **state) {
    (void)state;
    const char *path = getenv("SCRATCH_FILE");
    assert_ok(eb_scene_load(the.scene, "files/every.esscene"));
    assert_ok(eb_scene_load(the.scene, "files/every.esscene"));
    const size_t count = count_entities();
    char *before = eb_scene_write(the.scene);
    assert_ok(eb_scene_save(the.scene, path));
    assert_ok(eb_scene_save(the.scene, path));
    eb_clear_entities(the.bus);
    assert_ok(eb_scene_load(the.scene, path));
    assert_int_equal(count_entities(), count);
    assert_same(eb_scene_write(the.scene), before);
    eb_json_free(before);
    assert_int_equal(remove(path), 0);
    assert_int_equal(eb_scene_save(the.scene, "files/absent/scene"), EB_ERR_IO);
}

// One allocation is refused, so a call that fails must succeed when it is made again.
#define insist(done)                                                                               \
    do {                                                                                           \
        const size_t before = count_entities();                                                    \
        const bool at_once = (done);                                                               \
        if (!at_once) {                                                                            \
            assert_int_equal(count_entities(), before);                                            \
            assert_true(done);                                                                     \
        }                                                                                          \
    } while (0)

static char *change_and_write(void) {
    eb_prefab *prefab = NULL;
    char *text = NULL;
    insist((prefab = eb_prefab_load(the.scene, "dialog.esprefab")) != NULL);
    insist(eb_prefab_spawn(prefab, named("Root")) != 0);
    insist(eb_scene_spawn(the.scene, "Extra", named("Root")) != 0);
    insist(eb_scene_rename(the.scene, named("Extra"), "Renamed") == EB_OK);
    insist(eb_scene_set_component(the.scene, named("Root"), "T", "{}") == EB_OK);
    insist(eb_set_property(the.wires, named("Panel"), "UINode.size.y", eb_integer(2)) == EB_OK);
    insist(eb_set_property(the.wires, named("Close"), "EventBinding.rows.0.guard",
                           eb_string("g")) == EB_OK);
    insist(eb_scene_despawn(the.scene, named("New")) != EB_ERR_MEMORY || named("New") == 0);
    insist((text = eb_scene_write(the.scene)) != NULL);
    return text;
}

static char *load_change_and_write(void) {
    insist(eb_scene_load(the.scene, "files/every.esscene") == EB_OK);
    return change_and_write();
}

static void every_allocation_of_the_bus_may_fail(void **state) {
    (void)state;
    char *expected = load_change_and_write();
    const size_t count = the.fixture.allocations;
    for (size_t fail_at = 1; fail_at <= count; fail_at++) {
        stage_close();
        if (stage_open(fail_at)) {
            char *text = load_change_and_write();
            assert_string_equal(text, expected);
            eb_json_free(text);
        } else {
            assert_int_equal(the.fixture.last_status, EB_ERR_MEMORY);
        }
    }
    eb_json_free(expected);
}

static size_t jansson_calls;
static size_t jansson_fails_at;

// jansson 2.14 overruns its lexer's buffer when that cannot grow, so that size is never refused.
static void *jansson_allocate(size_t size) {
    enum { GROWN_LEXER = 32 };
    return size != GROWN_LEXER && ++jansson_calls == jansson_fails_at ? NULL : malloc(size);
}

static void every_allocation_of_jansson_may_fail(void **state) {
    (void)state;
    json_set_alloc_funcs(jansson_allocate, free);
    char *expected = load_change_and_write();
    const size_t count = jansson_calls;
    for (jansson_fails_at = 1; jansson_fails_at <= count; jansson_fails_at++) {
        eb_clear_entities(the.bus);
        jansson_calls = 0;
        char *text = load_change_and_write();
        assert_string_equal(text, expected);
        eb_json_free(text);
    }
    eb_json_free(expected);
    json_set_alloc_funcs(malloc, free);
}

int run_writing(void) {
    const struct CMUnitTest tests[] = {
        stage_test(rows_come_back_with_their_unknown_keys),
        stage_test(text_that_json_cannot_hold_is_refused),
        stage_test(numbers_keep_their_value_and_short_ones_stay_short),
        stage_test(every_character_is_written_so_that_it_reads_back),
        stage_test(a_scene_comes_back_as_it_was_read),
        stage_test(a_failed_load_leaves_a_loaded_scene_as_it_was),
        stage_test(a_scene_made_in_code_is_written_as_version_1),
        stage_test(a_saved_scene_loads_and_saves_the_same),
        stage_test(every_allocation_of_the_bus_may_fail),
        stage_test(every_allocation_of_jansson_may_fail),
    };
    return cmocka_run_group_tests_name("writing", tests, NULL, NULL);
}
