// Calls whose cost must not grow with the rest of the scene.
#include <support/pages.h>

#include <eventbus/fiber.h>
#include <eventbus/save.h>
#include <eventbus/wires.h>

#include <stdio.h>
#include <string.h>

enum { MANY = 20000 };

static eb_bus *bus;
static eb_wires *wires;
static char last_message[256];
static jmp_buf escape;

#define wire(entity, ...) assert_ok(eb_add_wire(wires, entity, &(eb_wire){"click", __VA_ARGS__}))

static void click(eb_address entity) {
    eb_emit_ui(bus, entity, eb_on_click);
}

static void jump(const eb_action_context *ctx) {
    (void)ctx;
    longjmp(escape, 1);
}

static void count(void *user) {
    ++*(int *)user;
}

static const char *numbered(void *user, eb_address entity) {
    static char name[32];
    (void)user;
    snprintf(name, sizeof name, "Entity %u", (unsigned)entity);
    return name;
}

static void keep_message(void *user, const eb_log_entry *entry) {
    (void)user;
    snprintf(last_message, sizeof last_message, "%s", entry->message);
}

static void open_scene(void) {
    bus = open_bus_for((eb_bus_desc){.log = {keep_message, NULL}});
    wires = eb_wires_create(bus, &(eb_wires_desc){.name_of = numbered});
    for (eb_address entity = 1; entity <= MANY; entity++) {
        assert_ok(eb_wires_track(wires, entity));
    }
    eb_wires_play(wires, true);
}

static void leave_in_flight(eb_address entity) {
    eb_set_fiber(bus, entity);
    if (setjmp(escape) == 0) {
        click(entity);
    }
    eb_set_fiber(bus, 0);
}

static void park_in_actions(int *destroyed) {
    assert_ok(eb_register_action(
        wires, &(eb_action){"park", .run = jump, .user = destroyed, .destroy = count}));
    for (eb_address entity = 1; entity <= MANY; entity++) {
        wire(entity, .action = "park");
        leave_in_flight(entity);
    }
}

static void a_recovery_does_not_walk_the_actions_of_other_fibers(void **state) {
    (void)state;
    int destroyed = 0;
    open_scene();
    park_in_actions(&destroyed);
    assert_true(eb_unregister_action(wires, "park"));
    assert_touches_few_pages(eb_bus_recover_fiber(bus, 7));
    assert_touches_few_pages(assert_ok(eb_remove_wire(wires, 8, 0)));
    assert_touches_few_pages(assert_ok(eb_update(bus, 0)));
    assert_int_equal(destroyed, 0);
    eb_bus_recover(bus);
    assert_int_equal(destroyed, 1);
    close_bus(bus);
}

static void give_machine(eb_address entity) {
    const eb_state idle = {"Idle", .transition_count = 0};
    eb_machine *machine =
        eb_machine_create(wires, &(eb_machine_desc){"m", "Idle", &idle, .state_count = 1});
    assert_ok(eb_set_machine(wires, entity, machine));
}

static void a_save_and_a_load_do_not_walk_entities_that_have_no_state(void **state) {
    (void)state;
    open_scene();
    for (eb_address entity = 1; entity <= MANY; entity++) {
        eb_blackboard_fire(eb_blackboard_of(wires, entity), "brief");
        eb_blackboard_consume(eb_blackboard_of(wires, entity), "brief");
    }
    give_machine(MANY);
    wire(2, .action = "fsm.fire", .arg = "go", .once = true);
    click(2);
    eb_buffer saved = {0};
    assert_ok(eb_save(bus, eb_buffer_output(&saved), NULL));
    eb_buffer again = {0};
    assert_touches_few_pages(assert_ok(eb_save(bus, eb_buffer_output(&again), NULL)));
    assert_true(eb_blackboard_consume(eb_blackboard_of(wires, 2), "go"));
    assert_touches_few_pages(assert_ok(eb_load(bus, again.bytes, again.size, NULL)));
    assert_true(eb_blackboard_consume(eb_blackboard_of(wires, 2), "go"));
    click(2);
    assert_false(eb_blackboard_consume(eb_blackboard_of(wires, 2), "go"));
    assert_string_equal(eb_state_of(wires, MANY), "Idle");
    eb_buffer_free(&saved);
    eb_buffer_free(&again);
    close_bus(bus);
}

static void a_target_that_has_despawned_is_not_taken_for_a_misspelling(void **state) {
    (void)state;
    open_scene();
    wire(1, .action = "fsm.fire", .arg = "go", .target = "Entity 2");
    eb_despawn(bus, 2);
    assert_touches_few_pages(click(1));
    assert_string_equal(
        last_message,
        "click at address 1: row 0 of \"Entity 1\": no entity is named \"Entity 2\" any more");
    close_bus(bus);
}

static void names_that_came_and_went_pay_for_no_search_for_a_misspelling(void **state) {
    (void)state;
    open_scene();
    for (int i = 0; i < 5 * MANY; i++) {
        eb_blackboard_fire(eb_blackboard_of(wires, 1), "brief");
        eb_blackboard_consume(eb_blackboard_of(wires, 1), "brief");
    }
    const eb_wire row = {"click", "fsm.fire", .arg = "go", .target = "Entiti 19999"};
    eb_wire_report report;
    for (int i = 0; i < 25; i++) {
        assert_ok(eb_check_wire(wires, 1, &row, &report));
        assert_true(i > 15 || strstr(report.message, "the closest is \"Entity 19999\"") != NULL);
    }
    assert_touches_few_pages(eb_check_wire(wires, 1, &row, &report));
    close_bus(bus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recovery_does_not_walk_the_actions_of_other_fibers),
        cmocka_unit_test(a_save_and_a_load_do_not_walk_entities_that_have_no_state),
        cmocka_unit_test(a_target_that_has_despawned_is_not_taken_for_a_misspelling),
        cmocka_unit_test(names_that_came_and_went_pay_for_no_search_for_a_misspelling),
    };
    return cmocka_run_group_tests_name("reach", tests, NULL, NULL);
}
