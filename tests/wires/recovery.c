// Actions that never return, and memory that must not grow.
#include "world.h"

static jmp_buf escape;

static void jump(const eb_action_context *ctx) {
    (void)ctx;
    longjmp(escape, 1);
}

static void click_and_recover(eb_address entity) {
    const eb_mark mark = eb_bus_mark(the.bus);
    if (setjmp(escape) == 0) {
        click(entity);
        fail();
    }
    eb_bus_recover_to(the.bus, mark);
}

static void edit(const eb_action_context *ctx) {
    assert_ok(eb_edit_wire(ctx->wires, 1, 0, eb_get_wire(ctx->wires, 1, 0)));
}

static void rows_that_are_edited_after_a_recovery_are_freed(void **state) {
    const fixture *self = *state;
    wire(1, .action = "do");
    for (int from_inside = 0; from_inside < 2; from_inside++) {
        the.deed = jump;
        click_and_recover(1);
        the.deed = edit;
        size_t bytes = 0;
        for (int i = 0; i < 2000; i++) {
            if (from_inside) {
                click(1);
            } else {
                edit(&(eb_action_context){.wires = the.wires});
            }
            bytes = i == 10 ? self->bytes : bytes;
        }
        assert_int_equal(self->bytes, bytes);
    }
}

static void count(void *user) {
    ++*(int *)user;
}

static void destroy_does_not_wait_for_a_call_that_was_given_up(void **state) {
    (void)state;
    int destroyed = 0;
    assert_ok(eb_register_action(
        the.wires, &(eb_action){"mine", .run = jump, .user = &destroyed, .destroy = count}));
    wire(1, .action = "mine");
    click_and_recover(1);
    assert_true(eb_unregister_action(the.wires, "mine"));
    assert_int_equal(destroyed, 1);
}

// The inner call of the row is given up, and the outer one removes the row and its action.
static void survive(const eb_action_context *ctx) {
    if (the.open) {
        jump(ctx);
    }
    the.open = true;
    click_and_recover(1);
    assert_ok(eb_remove_wire(ctx->wires, 1, 0));
    assert_true(eb_unregister_action(ctx->wires, "mine"));
    assert_string_equal(ctx->arg, "still here");
    assert_int_equal(*(int *)ctx->user, 0);
}

static void a_call_that_outlives_a_recovery_keeps_its_row_and_its_action(void **state) {
    (void)state;
    int destroyed = 0;
    assert_ok(eb_register_action(
        the.wires, &(eb_action){"mine", .run = survive, .user = &destroyed, .destroy = count}));
    wire(1, .action = "mine", .arg = "still here");
    wire(1, .action = "note", .arg = "next");
    click(1);
    assert_notes("next@1 ");
    eb_update(the.bus, 0);
    assert_int_equal(destroyed, 1);
}

static bool unregister_when_asked(void *user, eb_address entity) {
    eb_wires **wires = user;
    if (entity == 2 && *wires != NULL) {
        eb_unregister_action(*wires, "mine");
    }
    return true;
}

static const char *name_the_second(void *user, eb_address entity) {
    (void)user;
    return entity == 2 ? "Target" : NULL;
}

static void never_run(const eb_action_context *ctx) {
    (void)ctx;
    fail();
}

static void an_action_does_not_run_after_is_alive_has_had_it_destroyed(void **state) {
    (void)state;
    int destroyed = 0;
    eb_wires *armed = NULL;
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){(void *)&armed, .is_alive = unregister_when_asked});
    eb_wires *wires = eb_wires_create(bus, &(eb_wires_desc){.name_of = name_the_second});
    eb_wires_play(wires, true);
    assert_ok(eb_register_action(
        wires, &(eb_action){"mine", .run = never_run, .user = &destroyed, .destroy = count}));
    assert_ok(eb_wires_track(wires, 2));
    assert_ok(eb_add_wire(wires, 1, &(eb_wire){"click", "mine", .target = "Target"}));
    armed = wires;
    eb_emit(bus, 1, eb_on_click);
    assert_int_equal(destroyed, 1);
    assert_ok(eb_bus_destroy(bus));
}

typedef struct Slab {
    char bytes[1000];
} Slab;

EB_EVENT(Large, "large", (Slab, slab));

// The teardown checks the memory.
static void a_large_named_event_is_freed_though_its_emit_never_returns(void **state) {
    (void)state;
    eb_declare(the.bus, eb_type_of(Large));
    the.deed = jump;
    wire(1, .event = "large", .action = "do");
    if (setjmp(escape) == 0) {
        eb_emit_named(the.bus, 1, "large", NULL, 0);
        fail();
    }
    eb_bus_recover(the.bus);
}

static void store_gold(const eb_action_context *ctx) {
    const eb_value gold = eb_event_value(ctx->delivery, ctx->event, "gold");
    assert_int_equal(gold.integer, 12);
    assert_ok(eb_blackboard_set(ctx->blackboard, ctx->arg, gold));
}

static void names_that_are_gone_take_no_memory(void **state) {
    const fixture *self = *state;
    const eb_pair gold = {"gold", .value = eb_integer(12)};
    the.deed = store_gold;
    size_t bytes = 0;
    for (int i = 0; i < 3000; i++) {
        char name[24];
        snprintf(name, sizeof name, "reply.%04d", i);
        the.names[1] = name;
        wire(1, .event = name, .action = "do", .arg = name, .target = name);
        for (int twice = 0; twice < 2; twice++) {
            assert_ok(eb_emit_named(the.bus, 1, name, &gold, 1));
        }
        assert_ok(eb_despawn(the.bus, 1));
        eb_forget_type(the.bus, name);
        bytes = i == 300 ? self->bytes : bytes;
    }
    assert_true(self->bytes < bytes + 100000); // The bus frees names in batches.
}

static void a_trim_gives_back_the_memory_of_a_level_and_keeps_what_is_left(void **state) {
    (void)state;
    enum { MANY = 5000 };
    fixture host;
    fixture_open(&host, NULL);
    eb_wires *wires = eb_wires_create(host.bus, NULL);
    eb_wires_play(wires, true);
    const eb_wire row = {"click", "fsm.fire", .arg = "go"};
    for (int level = 0; level < 2; level++) {
        for (eb_address entity = 1; entity <= MANY; entity++) {
            assert_ok(eb_set_wires(wires, entity, &row, 1));
            eb_emit(host.bus, entity, eb_on_click);
        }
        const size_t peak = host.bytes;
        for (eb_address entity = 2; entity <= MANY; entity++) {
            eb_despawn(host.bus, entity);
        }
        eb_bus_trim(host.bus);
        assert_true(host.bytes < peak / 8);
        assert_true(eb_blackboard_consume(eb_blackboard_of(wires, 1), "go"));
        eb_emit(host.bus, 1, eb_on_click);
        assert_true(eb_blackboard_consume(eb_blackboard_of(wires, 1), "go"));
    }
    fixture_close(&host);
}

int run_recovery(void) {
    const struct CMUnitTest tests[] = {
        world_test(rows_that_are_edited_after_a_recovery_are_freed),
        world_test(destroy_does_not_wait_for_a_call_that_was_given_up),
        world_test(a_call_that_outlives_a_recovery_keeps_its_row_and_its_action),
        cmocka_unit_test(an_action_does_not_run_after_is_alive_has_had_it_destroyed),
        world_test(a_large_named_event_is_freed_though_its_emit_never_returns),
        world_test(a_trim_gives_back_the_memory_of_a_level_and_keeps_what_is_left),
        world_test(names_that_are_gone_take_no_memory),
    };
    return cmocka_run_group_tests_name("recovery", tests, NULL, NULL);
}
