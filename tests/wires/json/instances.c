// Saving the instances of prefabs.
#include "stage.h"

#include <support/random.h>

// clang-format off
static const char untouched[] = JSON({"version": 1, "name": "", "entities": [
    {"id": 3, "name": "Fuel", "parent": null, "prefab": "gauge.esprefab", "mine": 1, "removed": ["label"],
     "overrides": [
        {"prefabEntityId": "gauge", "type": "property", "componentType": "Gauge", "propertyName": "value", "value": 0},
        {"prefabEntityId": "gauge", "type": "metadata_set", "metadataKey": "k", "value": 1},
        {"prefabEntityId": "stale", "type": "name", "value": "A"}],
     "added": [{"prefabEntityId": "cap", "name": "Cap", "parentId": "needle", "components": []}]},
    {"id": "tip", "name": "Tip", "parent": 3, "parentPart": "needle", "components": []}]});

static const char overridden[] = JSON(
    {"id": 3, "prefab": "gauge.esprefab", "overrides": [
        {"prefabEntityId": "gauge", "type": "property", "componentType": "Gauge", "propertyName": "value", "value": 1},
        {"prefabEntityId": "needle", "type": "property", "componentType": "Tint", "propertyName": "r", "value": 0}]});

static const char changed[] = JSON({"version": 1, "name": "", "entities": [
    {"id": 3, "parent": null, "prefab": "gauge.esprefab", "removed": ["dial"],
     "overrides": [
        {"prefabEntityId": "gauge", "type": "property", "componentType": "Gauge", "propertyName": "value", "value": 2},
        {"prefabEntityId": "label", "type": "name", "value": "Title"},
        {"prefabEntityId": "needle", "type": "parent", "value": "added-1"},
        {"prefabEntityId": "needle", "type": "component_removed", "componentType": "Shadow"},
        {"prefabEntityId": "needle", "type": "component_replaced", "componentData": {"type": "Tint", "data": {"b": 1}}}],
     "added": [{"prefabEntityId": "added-1", "name": "Pin", "parentId": "label", "components": [], "visible": true}]}]});

static const char spawned[] = JSON({"version": 1, "name": "", "entities": [
    {"id": 0, "parent": null, "prefab": "window.esprefab", "added": [], "removed": [], "overrides": [
        {"prefabEntityId": "slot/close", "type": "property", "componentType": "EventBinding", "propertyName": "rows", "value": []}]},
    {"id": 1, "parent": 0, "parentPart": "slot/root", "prefab": "gauge.esprefab", "overrides": [], "added": [], "removed": []}]});
// clang-format on

static void an_untouched_instance_is_saved_as_it_was_read(void **state) {
    (void)state;
    assert_ok(read_scene(untouched));
    assert_int_equal(eb_scene_parent(the.scene, named("Tip")), named("Needle"));
    assert_same(eb_scene_write(the.scene), untouched);
}

static void changes_become_overrides_and_replace_older_ones(void **state) {
    (void)state;
    assert_ok(read_entries(overridden));
    const eb_address needle = named("Needle");
    assert_ok(eb_set_property(the.wires, named("Gauge"), "Gauge.value", eb_integer(2)));
    assert_ok(
        eb_scene_reparent(the.scene, needle, eb_scene_spawn(the.scene, "Pin", named("Label"))));
    assert_ok(eb_scene_rename(the.scene, named("Label"), "Title"));
    assert_ok(eb_scene_set_component(the.scene, needle, "Tint", JSON({"b" : 1})));
    assert_ok(eb_scene_set_component(the.scene, needle, "Shadow", NULL));
    assert_ok(eb_scene_despawn(the.scene, named("Dial")));
    assert_same(eb_scene_write(the.scene), changed);
    assert_int_equal(the.fixture.logged, 0);
}

static void instances_that_code_spawned_are_saved_as_instances(void **state) {
    (void)state;
    eb_prefab *window = eb_prefab_load(the.scene, "window.esprefab");
    eb_prefab_spawn(window, 0);
    eb_prefab_release(window);
    eb_prefab_spawn(eb_prefab_load(the.scene, "gauge.esprefab"), named("Inner"));
    assert_ok(eb_remove_wire(the.wires, named("Close"), 0));
    assert_same(eb_scene_write(the.scene), spawned);
}

static void a_save_that_must_change_an_id_says_so(void **state) {
    (void)state;
    assert_ok(read_entries(overridden));
    assert_ok(eb_scene_reparent(the.scene, named("Needle"), 0));
    eb_json_free(eb_scene_write(the.scene));
    assert_said("1 entities get new ids");
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(a, b);
}

enum { MOST = 128, LINE = 400 };
typedef struct outline {
    char lines[MOST][LINE];
} outline;

// A sorted line for each entity, with its ancestors' names and its components.
static void describe(outline *self) {
    static const char *const types[] = {"Gauge", "Tint", "Shadow", "UINode"};
    memset(self, 0, sizeof *self);
    size_t count = 0;
    for (eb_address at = eb_scene_next(the.scene, 0); at != 0; at = eb_scene_next(the.scene, at)) {
        assert_true(count < MOST);
        char *line = self->lines[count++];
        snprintf(line, LINE, "%u rows ", (unsigned)eb_count_wires(the.wires, at));
        for (size_t i = 0; i < COUNT(types); i++) {
            snprintf(line + strlen(line), LINE - strlen(line), "%.60s ", json_at(at, types[i]));
        }
        for (eb_address up = at; up != 0; up = eb_scene_parent(the.scene, up)) {
            snprintf(line + strlen(line), LINE - strlen(line), "/%s", eb_scene_name(the.scene, up));
        }
    }
    qsort(self->lines, count, LINE, compare_lines);
}

// An entity, or now and then zero.
static eb_address pick(uint64_t *seed) {
    eb_address at = 0;
    for (uint32_t i = random_below(seed, (uint32_t)count_entities() + 1); i != 0; i--) {
        at = eb_scene_next(the.scene, at);
    }
    return at;
}

static void change(uint64_t *seed, eb_prefab *prefab) {
    const eb_address entity = pick(seed);
    char name[16];
    snprintf(name, sizeof name, "n%u", (unsigned)random_below(seed, 1000));
    switch (random_below(seed, 10)) {
    case 0:
        eb_scene_rename(the.scene, entity, name);
        break;
    case 1:
    case 2:
        eb_scene_reparent(the.scene, entity, pick(seed));
        break;
    case 3:
        eb_despawn(the.bus, entity);
        break;
    case 4:
        eb_scene_spawn(the.scene, name, entity);
        break;
    case 5:
        eb_prefab_spawn(prefab, entity);
        break;
    case 6:
        eb_scene_set_component(the.scene, entity, "Tint", name[1] < '5' ? "{\"r\": 2}" : NULL);
        break;
    case 7:
        eb_add_wire(the.wires, entity, &(eb_wire){"click", .action = name});
        break;
    default:
        eb_set_property(the.wires, entity, "Tint.r", eb_string(name));
        break;
    }
}

static void any_changes_survive_a_save_and_a_load(void **state) {
    (void)state;
    static outline before;
    static outline after;
    eb_prefab *prefab = eb_prefab_load(the.scene, "gauge.esprefab");
    uint64_t seed = 7;
    for (int round = 0; round < 400; round++) {
        if (round % 8 == 0) {
            eb_clear_entities(the.bus);
            assert_ok(eb_scene_load(the.scene, "files/every.esscene"));
        }
        for (int i = 0; i < 6; i++) {
            change(&seed, prefab);
        }
        describe(&before);
        char *text = eb_scene_write(the.scene);
        eb_clear_entities(the.bus);
        assert_ok(read_scene(text));
        eb_json_free(text);
        describe(&after);
        for (size_t i = 0; i < MOST; i++) {
            assert_string_equal(after.lines[i], before.lines[i]);
        }
    }
}

int run_instances(void) {
    const struct CMUnitTest tests[] = {
        stage_test(an_untouched_instance_is_saved_as_it_was_read),
        stage_test(changes_become_overrides_and_replace_older_ones),
        stage_test(instances_that_code_spawned_are_saved_as_instances),
        stage_test(a_save_that_must_change_an_id_says_so),
        stage_test(any_changes_survive_a_save_and_a_load),
    };
    return cmocka_run_group_tests_name("instances", tests, NULL, NULL);
}
