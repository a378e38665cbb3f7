// The state of play in a save.
#include "world.h"

#include <support/random.h>

#include <eventbus/save.h>

static eb_buffer saved;

static void save(void) {
    saved.size = 0;
    assert_ok(eb_save(the.bus, eb_buffer_output(&saved), NULL));
}

static eb_status load(const eb_load_desc *desc) {
    return eb_load(the.bus, saved.bytes, saved.size, desc);
}

static bool state_is(const eb_buffer *expected) {
    eb_buffer now = {0};
    assert_ok(eb_save(the.bus, eb_buffer_output(&now), NULL));
    const bool same =
        now.size == expected->size && memcmp(now.bytes, expected->bytes, now.size) == 0;
    eb_buffer_free(&now);
    return same;
}

// It goes from "Shut" to `open` on the trigger "pull", and notes each entry and update there.
static eb_machine *make_door(const char *name, const char *open) {
    const eb_transition way = {open, .trigger = "pull"};
    const eb_state states[] = {
        {"Shut", .transitions = &way, .transition_count = 1},
        {open, {"note", .arg = "enter"}, .on_update = {"note", .arg = name}}};
    eb_machine *machine =
        eb_machine_create(the.wires, &(eb_machine_desc){name, "Shut", states, .state_count = 2});
    assert_non_null(machine);
    return machine;
}

static eb_blackboard board(eb_address entity) {
    return eb_blackboard_of(the.wires, entity);
}

// Entity `first` is open and has spent a row. The next is pulled, but has not ticked since.
static void play_a_little(eb_address first) {
    eb_machine *door = make_door("door", "Open");
    assert_ok(eb_set_machine(the.wires, first + 1, door));
    assert_ok(eb_set_machine(the.wires, first, door));
    wire(first, .action = "note", .arg = "a", .once = true);
    wire(first, .event = "press", .action = "note", .arg = "b", .once = true);
    click(first);
    assert_ok(eb_blackboard_set(board(first), "owner", eb_string("Ann")));
    assert_ok(eb_blackboard_set(board(first), "at", (eb_value){EB_KIND_VEC3, .vec3 = {1, 2, 3}}));
    assert_ok(eb_blackboard_fire(board(first), "pull"));
    eb_update(the.bus, 0);
    assert_ok(eb_blackboard_fire(board(first + 1), "pull"));
    the.notes[0] = '\0';
}

static void play_on(eb_address first) {
    click(first);
    eb_emit_ui(the.bus, first, eb_on_press);
    eb_update(the.bus, 0);
    eb_update(the.bus, 0);
}

static void reopen(fixture *self) {
    fixture_close(self);
    fixture_open(self, world_desc());
    assert_true(world_open(self));
}

static void a_load_rewinds_boards_agents_and_spent_rows(void **state) {
    (void)state;
    play_a_little(1);
    save();
    for (int round = 0; round < 3; round++) {
        play_on(1);
        assert_notes("b@1 enter@1 door@1 enter@2 door@2 door@1 ");
        assert_ok(eb_blackboard_set(board(1), "owner", eb_string("Bob")));
        assert_ok(eb_blackboard_set(board(3), "later", eb_bool(true)));
        assert_ok(eb_set_machine(the.wires, 2, round == 0 ? NULL : make_door("other", "Open")));
        assert_ok(eb_set_machine(the.wires, 3, round == 2 ? make_door("third", "Open") : NULL));
        assert_ok(load(NULL));
        assert_true(state_is(&saved));
        assert_string_equal(eb_blackboard_get(board(1), "owner").string, "Ann");
        assert_true(eb_blackboard_get(board(1), "at").vec3.z == 3);
        assert_int_equal(eb_blackboard_get(board(3), "later").kind, EB_VALUE_NONE);
        assert_null(eb_machine_of(the.wires, 3));
    }
}

static eb_address add_ten(void *user, eb_address entity) {
    (void)user;
    return entity + 10;
}

static void a_new_bus_takes_a_save_at_other_addresses_and_after_a_patch(void **state) {
    play_a_little(1);
    save();
    reopen(*state);
    eb_wires_play(the.wires, false);
    make_door("door", "Open");
    wire(11, .action = "note", .arg = "new");
    wire(11, .event = "press", .action = "note", .arg = "b", .once = true);
    wire(11, .action = "note", .arg = "a", .once = true);
    assert_ok(load(&(eb_load_desc){.map = add_ten}));
    eb_wires_play(the.wires, true);
    play_on(11);
    assert_notes("new@11 b@11 enter@11 door@11 enter@12 door@12 door@11 ");
    assert_string_equal(eb_blackboard_get(board(11), "owner").string, "Ann");
}

static void a_state_that_is_gone_starts_the_machine_over(void **state) {
    play_a_little(1);
    save();
    reopen(*state);
    make_door("door", "Ajar");
    assert_ok(load(NULL));
    assert_warned("no longer has the saved state \"Open\"");
    assert_string_equal(eb_state_of(the.wires, 1), "Shut");
}

static void a_load_that_lacks_a_machine_changes_nothing(void **state) {
    play_a_little(1);
    save();
    reopen(*state);
    the.names[1] = "Door";
    assert_ok(eb_blackboard_fire(board(5), "mine"));
    assert_int_equal(load(NULL), EB_ERR_NOT_FOUND);
    assert_warned("the state machine \"door\"");
    assert_true(eb_blackboard_is_fired(board(5), "mine"));
    assert_int_equal(eb_wires_find(the.wires, EB_WORLD, "Door"), 0);
}

static void a_load_that_runs_out_of_memory_changes_nothing(void **state) {
    fixture *self = *state;
    for (eb_address first = 1; first < 40; first += 2) {
        play_a_little(first);
    }
    save();
    eb_status status = EB_ERR_MEMORY;
    size_t refused = 0;
    for (; status != EB_OK; refused++) {
        reopen(self);
        play_a_little(50);
        eb_buffer before = {0};
        assert_ok(eb_save(the.bus, eb_buffer_output(&before), NULL));
        const size_t observers = eb_bus_stats(the.bus).observers;
        self->fail_at = self->allocations + refused + 1;
        status = load(NULL);
        self->fail_at = 0;
        assert_true(status == EB_OK || (status == EB_ERR_MEMORY && state_is(&before) &&
                                        eb_bus_stats(the.bus).observers == observers));
        eb_buffer_free(&before);
    }
    assert_true(refused > 5);
    assert_string_equal(eb_state_of(the.wires, 39), "Open");
}

static eb_address all_to_one(void *user, eb_address entity) {
    (void)user, (void)entity;
    return 7;
}

static void entities_that_are_mapped_to_one_leave_one_agent(void **state) {
    (void)state;
    play_a_little(1);
    play_a_little(3);
    save();
    assert_ok(load(&(eb_load_desc){.map = all_to_one}));
    play_on(7);
    assert_notes("enter@7 door@7 door@7 "); // One entry, and one update in each of two ticks.
}

// Writes the wires' section in its documented layout, with values at random and some left out.
static void write_noise(void *seed, eb_saver *saver) {
    static const char *const layouts[] = {"asvb", "assb", "a1nsss"};
    static const char *const texts[] = {"door", "Open", "Shut", "click", "note", "", NULL};
    eb_write_uint(saver, 1);
    for (size_t list = 0; list < COUNT(layouts); list++) {
        const uint32_t count = random_below(seed, 4);
        eb_write_uint(saver, count);
        for (size_t i = 0; i < count * strlen(layouts[list]); i++) {
            const char kind = layouts[list][i % strlen(layouts[list])];
            const char *text = texts[random_below(seed, COUNT(texts))];
            if (random_below(seed, 60) == 0) {
                continue;
            }
            if (kind == 'a') {
                eb_write_address(saver, random_below(seed, 6));
            } else if (kind == 's') {
                eb_write_string(saver, text);
            } else if (kind == 'v') {
                eb_write_value(saver, eb_string(text));
            } else {
                eb_write_uint(saver, kind == '1' ? 1 : random_below(seed, kind == 'b' ? 2 : 4));
            }
        }
    }
}

static eb_status read_nothing(void *state, eb_loader *loader) {
    (void)state, (void)loader;
    return EB_OK;
}

static void commit_nothing(void *state) {
    (void)state;
}

// The test's host has room for only so many addresses.
static eb_address keep_small(void *user, eb_address entity) {
    (void)user;
    return entity % 8;
}

static void a_section_of_noise_loads_or_changes_nothing(void **state) {
    (void)state;
    static const eb_section section = {"eb.wires", 1, write_noise, read_nothing,
                                       .commit = commit_nothing};
    static const eb_layer impostor = {.section = &section};
    uint64_t seed = 5;
    eb_bus *other = eb_bus_create(NULL);
    assert_ok(eb_attach(other, &impostor, &seed));
    play_a_little(1);
    eb_buffer before = {0};
    size_t loaded = 0;
    for (int round = 0; round < 1000; round++) {
        before.size = saved.size = 0;
        assert_ok(eb_save(the.bus, eb_buffer_output(&before), NULL));
        assert_ok(eb_save(other, eb_buffer_output(&saved), NULL));
        const eb_status status = load(&(eb_load_desc){.map = keep_small});
        assert_true(status == EB_OK || state_is(&before));
        loaded += status == EB_OK;
        the.notes[0] = '\0';
        play_on(1);
    }
    assert_in_range(loaded, 100, 900);
    eb_buffer_free(&before);
    eb_bus_destroy(other);
}

static void a_warm_save_and_load_allocate_nothing(void **state) {
    const fixture *self = *state;
    play_a_little(1);
    size_t allocations = 0;
    for (int i = 0; i < 6; i++) {
        save();
        assert_ok(load(NULL));
        allocations = i == 2 ? self->allocations : allocations;
    }
    assert_int_equal(self->allocations, allocations);
}

static void a_load_brings_back_the_board_of_one_that_the_host_was_to_delete(void **state) {
    (void)state;
    eb_bus *bus =
        eb_bus_create(&(eb_bus_desc){.is_alive = always_alive, .free_entity = delete_later});
    eb_wires *wires = eb_wires_create(bus, NULL);
    assert_ok(eb_blackboard_set(eb_blackboard_of(wires, 1), "armed", eb_bool(true)));
    saved.size = 0;
    assert_ok(eb_save(bus, eb_buffer_output(&saved), NULL));
    assert_ok(eb_despawn(bus, 1));
    assert_ok(eb_load(bus, saved.bytes, saved.size, NULL));
    assert_int_equal(eb_blackboard_get(eb_blackboard_of(wires, 1), "armed").kind, EB_KIND_BOOL);
    eb_bus_destroy(bus);
}

static void a_spent_row_is_saved_though_it_lacked_once_for_a_while(void **state) {
    (void)state;
    wire(1, .action = "note", .arg = "a", .once = true);
    click(1);
    assert_notes("a@1 ");
    for (int once = 0; once < 2; once++) {
        eb_wire row = *eb_get_wire(the.wires, 1, 0);
        row.once = once;
        assert_ok(eb_edit_wire(the.wires, 1, 0, &row));
        save();
    }
    assert_ok(load(NULL));
    click(1);
    assert_notes("");
}

int run_saves(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_load_rewinds_boards_agents_and_spent_rows),
        world_test(a_new_bus_takes_a_save_at_other_addresses_and_after_a_patch),
        cmocka_unit_test(a_load_brings_back_the_board_of_one_that_the_host_was_to_delete),
        world_test(a_spent_row_is_saved_though_it_lacked_once_for_a_while),
        world_test(a_state_that_is_gone_starts_the_machine_over),
        world_test(a_load_that_lacks_a_machine_changes_nothing),
        world_test(a_load_that_runs_out_of_memory_changes_nothing),
        world_test(entities_that_are_mapped_to_one_leave_one_agent),
        world_test(a_section_of_noise_loads_or_changes_nothing),
        world_test(a_warm_save_and_load_allocate_nothing),
    };
    const int failed = cmocka_run_group_tests_name("saves", tests, NULL, NULL);
    eb_buffer_free(&saved);
    return failed;
}
