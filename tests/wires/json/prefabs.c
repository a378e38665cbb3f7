#include "stage.h"

// clang-format off
static const char two_instances[] = JSON(
    {"id": 0, "name": "Plain", "prefab": "@uuid:known"},
    {"id": 1, "name": "Child", "parent": 0},
    {"id": 2, "prefab": "dialog.esprefab", "overrides": [
        {"prefabEntityId": "root", "type": "name", "value": "Changed"},
        {"prefabEntityId": "root", "type": "component_removed", "componentType": "StateMachineAgent"},
        {"prefabEntityId": "root", "type": "component_replaced", "componentData": {"type": "A", "data": {"a": 1}}},
        {"prefabEntityId": "root", "type": "component_added", "componentData": {"type": "A", "data": {"a": 2}}},
        {"prefabEntityId": "root", "type": "metadata_set", "metadataKey": "k", "value": 1},
        {"prefabEntityId": "panel", "type": "parent", "value": "close"},
        {"prefabEntityId": "close", "type": "property", "componentType": "EventBinding", "propertyName": "rows", "value": []}]});

static const char hidden_parts[] = JSON(
    {"id": 0, "prefab": "dialog.esprefab", "visible": false},
    {"id": 1, "prefab": "dialog.esprefab", "overrides": [
        {"prefabEntityId": "panel", "type": "visibility", "value": false},
        {"prefabEntityId": "gone", "type": "name", "value": "A"}]});
// clang-format on

static void each_instance_has_its_own_rows_and_components(void **state) {
    (void)state;
    eb_prefab *prefab = eb_prefab_load(the.scene, "dialog.esprefab");
    const eb_address first = eb_prefab_spawn(prefab, 0);
    eb_emit_ui(the.bus, named("Close"), eb_on_click);
    const eb_address second = eb_prefab_spawn(prefab, first);
    eb_prefab_release(prefab);
    assert_json(eb_wires_find(the.wires, first, "Panel"), "UINode.display", "1");
    assert_json(eb_wires_find(the.wires, second, "Panel"), "UINode.display", "absent");
    eb_emit_ui(the.bus, named("Close"), eb_on_click);
    assert_json(eb_wires_find(the.wires, second, "Panel"), "UINode.display", "1");
    assert_ok(eb_set_property(the.wires, named("Panel"), "UINode.size.x", eb_integer(9)));
    assert_json(eb_wires_find(the.wires, second, "Panel"), "UINode.size.x", "9");
    assert_json(eb_wires_find(the.wires, first, "Panel"), "UINode.size.x", "1.5");
    assert_int_equal(eb_scene_parent(the.scene, second), first);
    assert_non_null(eb_machine_of(the.wires, first));
    assert_ptr_equal(eb_machine_of(the.wires, first), eb_machine_of(the.wires, second));
    assert_null(eb_prefab_load(the.scene, "absent.esprefab"));
    assert_int_equal(the.fixture.last_status, EB_ERR_NOT_FOUND);
}

static void overrides_change_only_their_instance(void **state) {
    (void)state;
    the.resolved = "dialog.esprefab";
    assert_ok(read_entries(two_instances));
    const eb_address changed = named("Changed");
    const eb_address close = eb_wires_find(the.wires, changed, "Close");
    assert_json(changed, "A.a", "1");
    assert_null(eb_machine_of(the.wires, changed));
    assert_int_equal(eb_count_wires(the.wires, close), 0);
    assert_int_equal(eb_scene_parent(the.scene, named("Panel")), close);
    const eb_address plain = named("Plain");
    assert_int_equal(eb_scene_parent(the.scene, named("Child")), plain);
    assert_non_null(eb_machine_of(the.wires, plain));
    assert_int_equal(eb_count_wires(the.wires, eb_wires_find(the.wires, plain, "Close")), 1);
    assert_int_equal(the.fixture.logged, 0);
}

static void hidden_parts_do_not_spawn_and_a_stale_override_warns(void **state) {
    (void)state;
    assert_ok(read_entries(hidden_parts));
    assert_int_equal(count_entities(), 2);
    assert_said("overrides[1].prefabEntityId: the prefab has no entity with the id gone");
}

static void prefabs_nest_and_vary_and_an_unresolved_one_is_skipped(void **state) {
    (void)state;
    assert_ok(eb_scene_load(the.scene, "files/every.esscene"));
    assert_said("entities[5].prefab: the prefab \"@uuid:1234\" is skipped");
    const eb_address panel = eb_wires_find(the.wires, named("Alert"), "Panel");
    assert_json(panel, "UINode", "{\"red\":true}");
    assert_int_equal(eb_scene_parent(the.scene, named("New")), panel);
    assert_int_equal(named("Icon"), 0);
    assert_int_equal(eb_scene_parent(the.scene, named("Inner")), named("Window"));
    assert_json(eb_wires_find(the.wires, named("Window"), "Panel"), "UINode.tint", "[1,0]");
    assert_int_equal(count_entities(), 10);
}

static void release_and_clear(eb_on_spawn *event, eb_context *ctx) {
    (void)event;
    assert_int_equal(count_entities(), 3);
    eb_prefab_release(ctx->user);
    eb_clear_entities(ctx->bus);
}

static void an_observer_of_a_spawn_sees_the_whole_instance_and_may_undo_it(void **state) {
    (void)state;
    eb_prefab *prefab = eb_prefab_load(the.scene, "dialog.esprefab");
    eb_observe(the.bus, EB_WORLD, eb_on_spawn, release_and_clear, .user = prefab);
    eb_prefab_spawn(prefab, 0);
    assert_int_equal(count_entities(), 0);
}

int run_prefabs(void) {
    const struct CMUnitTest tests[] = {
        stage_test(each_instance_has_its_own_rows_and_components),
        stage_test(overrides_change_only_their_instance),
        stage_test(hidden_parts_do_not_spawn_and_a_stale_override_warns),
        stage_test(prefabs_nest_and_vary_and_an_unresolved_one_is_skipped),
        stage_test(an_observer_of_a_spawn_sees_the_whole_instance_and_may_undo_it),
    };
    return cmocka_run_group_tests_name("prefabs", tests, NULL, NULL);
}
