#include "stage.h"

// clang-format off
static const char switcher[] = JSON({"rows": [
    {"event": "click", "action": "property.set", "arg": "EventBinding.rows.1.enabled=false"},
    {"event": "click", "action": "property.set", "arg": "T.second=1"},
    {"event": "click", "action": "property.set", "arg": "T.third=1"}]});
// clang-format on

static void a_write_may_add_a_field_but_not_a_component(void **state) {
    static const struct {
        const char *path;
        eb_status status;
    } cases[] = {
        {"T.list.1.a", EB_OK},
        {"T.new.deep", EB_OK},
        {"T.list.0", EB_OK},
        {"Other.a", EB_ERR_NOT_FOUND},
        {"T.list.2", EB_ERR_NOT_FOUND},
        {"T.none.0", EB_ERR_NOT_FOUND},
        {"T.n.x", EB_ERR_NOT_FOUND},
        {"T..a", EB_ERR_NOT_FOUND},
        {"T.list", EB_ERR_ARGUMENT},
        {"T", EB_ERR_ARGUMENT},
        {"T.\xe9", EB_ERR_ARGUMENT},
    };
    (void)state;
    const eb_address entity = eb_scene_spawn(the.scene, "A", 0);
    assert_ok(eb_scene_set_component(the.scene, entity, "T", "{\"list\": [0, {}], \"n\": 1}"));
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(eb_set_property(the.wires, entity, cases[i].path, eb_integer(7)),
                         cases[i].status);
    }
    assert_json(entity, "T", "{\"list\":[7,{\"a\":7}],\"n\":1,\"new\":{\"deep\":7}}");
    assert_ok(eb_scene_set_component(the.scene, entity, "T", NULL));
    assert_json(entity, "T", "absent");
}

static void the_two_components_of_the_wires_are_live(void **state) {
    (void)state;
    const eb_address entity = eb_scene_spawn(the.scene, "A", 0);
    assert_ok(eb_scene_set_component(the.scene, entity, "T", "{}"));
    assert_ok(eb_scene_set_component(the.scene, entity, "EventBinding", switcher));
    eb_emit_ui(the.bus, entity, eb_on_click);
    assert_json(entity, "T", "{\"third\":1}");
    assert_ok(eb_scene_set_component(the.scene, entity, "EventBinding", NULL));
    assert_int_equal(eb_count_wires(the.wires, entity), 0);
    assert_ok(eb_scene_set_component(the.scene, entity, "StateMachineAgent", "{}"));
    assert_ok(
        eb_set_property(the.wires, entity, "StateMachineAgent.fsm", eb_string(".\\lamp.esfsm")));
    assert_string_equal(eb_state_of(the.wires, entity), "Off");
}

static void targets_follow_renames_and_moves(void **state) {
    (void)state;
    const eb_address top = eb_scene_spawn(the.scene, "Top", 0);
    const eb_address first = eb_scene_spawn(the.scene, "X", top);
    const eb_address second = eb_scene_spawn(the.scene, "Y", top);
    assert_ok(eb_scene_rename(the.scene, second, "X"));
    assert_int_equal(eb_wires_find(the.wires, top, "X"), first);
    assert_ok(eb_scene_reparent(the.scene, first, top));
    assert_int_equal(eb_wires_find(the.wires, top, "X"), second);
    assert_ok(eb_scene_reparent(the.scene, second, 0));
    assert_int_equal(eb_wires_find(the.wires, top, "X"), first);
    assert_int_equal(eb_scene_reparent(the.scene, top, first), EB_ERR_CYCLE);
}

static void note_name(eb_on_despawn *event, eb_context *ctx) {
    char *names = ctx->user;
    names[strlen(names)] = eb_scene_name(the.scene, event->entity)[0];
}

static void a_subtree_despawns_children_first_and_its_addresses_are_not_reused(void **state) {
    (void)state;
    const eb_address top = eb_scene_spawn(the.scene, "T", 0);
    eb_scene_spawn(the.scene, "b", eb_scene_spawn(the.scene, "A", top));
    eb_scene_spawn(the.scene, "C", top);
    char names[8] = "";
    const eb_observer observer =
        eb_observe(the.bus, EB_WORLD, eb_on_despawn, note_name, .user = names);
    assert_ok(eb_scene_despawn(the.scene, top));
    eb_unobserve(the.bus, observer);
    assert_string_equal(names, "bACT");
    const eb_address parent = eb_scene_spawn(the.scene, NULL, 0);
    const eb_address child = eb_scene_spawn(the.scene, NULL, parent);
    assert_false(eb_scene_has(the.scene, top));
    assert_int_equal(eb_scene_spawn(the.scene, NULL, top), 0);
    eb_despawn(the.bus, parent);
    assert_int_equal(eb_scene_next(the.scene, 0), child);
    assert_int_equal(eb_scene_parent(the.scene, child), 0);
}

static void set_by_row(eb_address entity, const char *row) {
    assert_ok(eb_json_read_wires(the.wires, entity, row));
    eb_emit_ui(the.bus, entity, eb_on_click);
}

#define SETTING(input) "[{\"event\": \"click\", \"action\": \"property.set\", " input "}]"

static void a_row_can_set_an_object_or_an_array(void **state) {
    (void)state;
    const eb_address entity = eb_scene_spawn(the.scene, "A", 0);
    assert_ok(eb_scene_set_component(the.scene, entity, "T", "{}"));
    set_by_row(entity, SETTING("\"arg\": \"T.color={\\\"r\\\":1,\\\"a\\\":1}\""));
    set_by_row(entity, SETTING("\"params\": {\"path\": \"T.list\", \"value\": [1, 2]}"));
    set_by_row(entity, SETTING("\"arg\": \"T.a=[1st]\""));
    set_by_row(entity, SETTING("\"arg\": \"T.b=\\\"[1]\\\"\""));
    assert_json(entity, "T",
                "{\"color\":{\"r\":1,\"a\":1},\"list\":[1,2],\"a\":\"[1st]\",\"b\":\"[1]\"}");
    assert_int_equal(the.fixture.logged, 0);
    set_by_row(entity, SETTING("\"arg\": \"T.color=[1]\""));
    assert_said("the value does not fit there");
    assert_ok(eb_set_property(the.wires, entity, "T.color",
                              (eb_value){EB_KIND_COLOR, .color = {0, 0.1F, 1}}));
    assert_json(entity, "T.color", "{\"r\":0,\"a\":1,\"g\":0.1,\"b\":1}");
}

static const char *destroy_scene(void *host, const char *reference) {
    assert_int_equal(eb_scene_destroy(host), EB_ERR_BUSY);
    return reference;
}

static void a_scene_is_not_freed_under_a_load_and_outlives_its_bus(void **state) {
    (void)state;
    eb_scene *scene = eb_scene_create(&(eb_scene_desc){
        .root = "files", .resolve = destroy_scene, .log = fixture_logger(&the.fixture)});
    assert_non_null(eb_prefab_load(scene, "dialog.esprefab"));
    assert_said("from its `resolve` hook");
    assert_ok(eb_bus_destroy(eb_scene_bus(scene)));
    assert_null(eb_scene_bus(scene));
    assert_ok(eb_scene_destroy(scene));
}

static jmp_buf escape;

static void leave(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
    longjmp(escape, 1);
}

// The teardown checks the memory.
static void an_observer_that_never_returns_leaks_nothing(void **state) {
    (void)state;
    eb_observe_name(the.bus, EB_WORLD, "eb.on_spawn", leave, &(eb_observer_options){.once = true});
    if (setjmp(escape) == 0) {
        eb_scene_load(the.scene, "files/dialog.esprefab");
        fail();
    }
    eb_bus_recover(the.bus);
    eb_observe_name(the.bus, EB_WORLD, "eb.on_despawn", leave,
                    &(eb_observer_options){.once = true});
    if (setjmp(escape) == 0) {
        eb_scene_despawn(the.scene, named("Dialog"));
        fail();
    }
    eb_bus_recover(the.bus);
}

static char last_message[256];

// Stands for a console that shows each message in a scene of its own making.
static void rebuild_scene(void *context, const eb_log_entry *entry) {
    eb_scene *scene = *(eb_scene **)context;
    snprintf(last_message, sizeof last_message, "%s", entry->message);
    eb_clear_entities(eb_scene_bus(scene));
    for (int i = 0; i < 100; i++) {
        eb_scene_spawn(scene, "Line", 0);
    }
}

static void the_log_hook_may_change_the_scene_after_an_error(void **state) {
    (void)state;
    for (int call = 0; call < 4; call++) {
        eb_scene *scene = eb_scene_create(&(eb_scene_desc){.log = {rebuild_scene, (void *)&scene}});
        const eb_address entity = eb_scene_spawn(scene, "Old", 0);
        assert_ok(eb_add_wire(eb_scene_wires(scene), entity, &(eb_wire){"a", .action = "\xe9"}));
        last_message[0] = '\0';
        assert_true(call == 0   ? eb_scene_write(scene) == NULL
                    : call == 1 ? eb_scene_rename(scene, entity, "\xe9") != EB_OK
                    : call == 2 ? eb_scene_get_json(scene, entity, "EventBinding.rows") == NULL
                                : eb_scene_set_component(scene, entity, "\xe9", "{}") != EB_OK);
        assert_non_null(strstr(last_message, "UTF-8"));
        assert_string_equal(eb_scene_name(scene, eb_scene_next(scene, 0)), "Line");
        assert_ok(eb_scene_destroy(scene));
    }
}

static void the_log_hook_may_change_the_scene_when_memory_runs_out(void **state) {
    (void)state;
    static const char text[] = JSON({
        "entities" : [
            {
                "id" : 0,
                "name" : "A",
                "components" : [ {
                    "type" : "EventBinding",
                    "data" : {"rows" : [ {"event" : "click", "action" : "fsm.fire"} ]}
                } ]
            },
            {"id" : 1, "name" : "B", "parent" : 0}
        ]
    });
    static char long_name[20000];
    memset(long_name, 'x', sizeof long_name - 1);
    bool failed = true;
    for (size_t spared = 1; failed; spared++) {
        fixture host = {0};
        eb_scene *scene = NULL;
        scene = eb_scene_create(&(eb_scene_desc){.allocator = fixture_allocator(&host),
                                                 .log = {rebuild_scene, (void *)&scene}});
        host.fail_at = host.allocations + spared;
        last_message[0] = '\0';
        failed = eb_scene_read(scene, "test", text, sizeof text - 1) != EB_OK ||
                 eb_scene_rename(scene, eb_scene_next(scene, 0), long_name) != EB_OK ||
                 eb_scene_spawn(scene, long_name + 1, 0) == 0;
        assert_true(!failed || strstr(last_message, "memory") != NULL);
        failed |= host.allocations >= host.fail_at;
        assert_ok(eb_scene_destroy(scene));
        assert_int_equal(host.bytes, 0);
    }
}

static void release_prefab(void *context, const eb_log_entry *entry) {
    eb_prefab **prefab = context;
    if (entry->status == EB_ERR_MEMORY) {
        eb_prefab_release(*prefab);
        *prefab = NULL;
    }
}

static void the_log_hook_may_release_the_prefab_that_is_spawning(void **state) {
    (void)state;
    eb_address root = 0;
    for (size_t spared = 1; root == 0; spared++) {
        fixture host = {0};
        eb_prefab *prefab = NULL;
        eb_scene *scene =
            eb_scene_create(&(eb_scene_desc){.root = "files",
                                             .allocator = fixture_allocator(&host),
                                             .log = {release_prefab, (void *)&prefab}});
        prefab = eb_prefab_load(scene, "dialog.esprefab");
        assert_non_null(prefab);
        host.fail_at = host.allocations + spared;
        root = eb_prefab_spawn(prefab, 0);
        assert_int_equal(root == 0, prefab == NULL);
        assert_ok(eb_scene_destroy(scene));
        assert_int_equal(host.bytes, 0);
    }
}

static void rename_first(void *context, const eb_log_entry *entry) {
    eb_scene *scene = *(eb_scene **)context;
    (void)entry;
    assert_ok(eb_scene_rename(scene, eb_scene_next(scene, 0), "Broken"));
}

static void a_name_that_the_log_hook_gives_outlasts_the_rename_that_failed(void **state) {
    (void)state;
    static char long_name[20000];
    memset(long_name, 'x', sizeof long_name - 1);
    fixture host = {0};
    eb_scene *scene = NULL;
    scene = eb_scene_create(&(eb_scene_desc){.allocator = fixture_allocator(&host),
                                             .log = {rename_first, (void *)&scene}});
    const eb_address entity = eb_scene_spawn(scene, "Old", 0);
    host.fail_at = host.allocations + 1;
    assert_int_equal(eb_scene_rename(scene, entity, long_name), EB_ERR_MEMORY);
    assert_string_equal(eb_scene_name(scene, entity), "Broken");
    assert_int_equal(eb_wires_find(eb_scene_wires(scene), 0, "Broken"), entity);
    assert_ok(eb_scene_destroy(scene));
}

int run_entities(void) {
    const struct CMUnitTest tests[] = {
        stage_test(a_row_can_set_an_object_or_an_array),
        stage_test(a_scene_is_not_freed_under_a_load_and_outlives_its_bus),
        stage_test(an_observer_that_never_returns_leaks_nothing),
        cmocka_unit_test(the_log_hook_may_change_the_scene_after_an_error),
        cmocka_unit_test(the_log_hook_may_change_the_scene_when_memory_runs_out),
        cmocka_unit_test(the_log_hook_may_release_the_prefab_that_is_spawning),
        cmocka_unit_test(a_name_that_the_log_hook_gives_outlasts_the_rename_that_failed),
        stage_test(a_write_may_add_a_field_but_not_a_component),
        stage_test(the_two_components_of_the_wires_are_live),
        stage_test(targets_follow_renames_and_moves),
        stage_test(a_subtree_despawns_children_first_and_its_addresses_are_not_reused),
    };
    return cmocka_run_group_tests_name("entities", tests, NULL, NULL);
}
