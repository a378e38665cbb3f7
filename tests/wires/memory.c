#include "world.h"

// One allocation is refused, so a call that fails must succeed when it is made again.
#define insist(status)                                                                             \
    do {                                                                                           \
        if ((status) != EB_OK) {                                                                   \
            assert_int_equal(the.fixture->last_status, EB_ERR_MEMORY);                             \
            assert_ok(status);                                                                     \
        }                                                                                          \
    } while (0)

static eb_status start_machine(eb_address entity) {
    const eb_comparison guard = {"key", EB_IS_EQUAL, eb_string("text")};
    const eb_transition way = {"B", "go", .guards = &guard, .guard_count = 1};
    const eb_state states[] = {{"A", .transitions = &way, .transition_count = 1},
                               {"B", .on_enter = {"blackboard.set", .arg = "a=b"}}};
    eb_machine *machine =
        eb_machine_create(the.wires, &(eb_machine_desc){"m", "A", states, .state_count = 2});
    const eb_status status =
        machine != NULL ? eb_set_machine(the.wires, entity, machine) : EB_ERR_MEMORY;
    eb_machine_release(machine);
    return status;
}

static void build_and_play(fixture *self) {
    if (!world_open(self)) {
        assert_int_equal(self->last_status, EB_ERR_MEMORY);
        return;
    }
    const eb_pair trigger = {"trigger", .value = eb_string("later")};
    const eb_wire rows[] = {{"press", "fsm.fire", .params = &trigger, .param_count = 1},
                            {"click", "note", .target = "Panel"}};
    for (eb_address dialog = 1; dialog < 19; dialog += 3) {
        for (eb_address entity = dialog + 2; entity >= dialog; entity--) {
            the.names[entity] = entity == dialog + 1 ? "Panel" : "Other";
            the.parents[entity] = entity != dialog ? dialog : 0;
            insist(eb_wires_track(the.wires, entity));
        }
        if (eb_set_wires(the.wires, dialog + 2, rows, 2) != EB_OK) {
            assert_int_equal(eb_count_wires(the.wires, dialog + 2), 0);
            assert_ok(eb_set_wires(the.wires, dialog + 2, rows, 2));
        }
    }
    insist(eb_copy_wires(the.wires, 3, 4));
    insist(eb_move_wire(the.wires, 4, 0, 1));
    insist(eb_check_wire(the.wires, 4, rows, &(eb_wire_report){0}));
    insist(start_machine(1));
    insist(eb_blackboard_set(eb_blackboard_of(the.wires, 1), "key", eb_string("text")));
    insist(eb_blackboard_fire(eb_blackboard_of(the.wires, 1), "go"));
    insist(eb_update(the.bus, 0));
    assert_string_equal(eb_state_of(the.wires, 1), "B");
    insist(click(6));
    assert_notes("@5 @5 ");
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    assert_true(fixture_sweep(world_desc(), build_and_play) > 100);
}

static void firing_and_ticking_allocate_nothing_once_warm(void **state) {
    const fixture *self = *state;
    const eb_address button = spawn("Button", 0);
    assert_ok(start_machine(spawn("Door", 0)));
    wire(button, .action = "blackboard.set", .arg = "count=1", .target = "Door");
    size_t allocations = 0;
    for (int i = 0; i < 10; i++) {
        click(button);
        eb_update(the.bus, 0);
        allocations = i == 0 ? self->allocations : allocations;
    }
    assert_int_equal(self->allocations, allocations);
}

int run_memory(void) {
    const struct CMUnitTest tests[] = {
        world_test(every_allocation_may_fail),
        world_test(firing_and_ticking_allocate_nothing_once_warm),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
