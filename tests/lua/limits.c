// What a script may cost its engine: stack, and work that grows with the number of entities.
#include "state.h"

EB_EVENT(Ping, "game.Ping");

static uintptr_t deepest;

static int ping_from_c(lua_State *L) {
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    deepest = frame < deepest ? frame : deepest;
    if (!lua_isnone(L, 1)) {
        eb_emit(eb_lua_check_bus(L, 1), 7, Ping);
    }
    return 0;
}

static void a_runaway_chain_ends_within_half_a_megabyte_of_stack(void **state) {
    static const char *const observers[] = {
        "ping() bus:emit(7, 'game.Ping')",
        "ping(bus)",
        "pcall(ping, bus)",
        "('a'):gsub('a', function() ping(bus) end)",
        "coroutine.wrap(ping)(bus)",
        "ping() bus:enqueue(7, 'game.Ping') bus:update(0)",
        "ping() bus:emit_named(7, 'game.Ping')",
    };
    fixture *self = *state;
    for (size_t i = 0; i < sizeof observers / sizeof *observers; i++) {
        lua_State *L = new_state_on(self->bus);
        lua_register(L, "ping", ping_from_c);
        run(L, lua_pushfstring(L, "bus:observe(7, 'game.Ping', function() %s end)", observers[i]));
        const uintptr_t start = deepest = (uintptr_t)__builtin_frame_address(0);
        self->log[0] = '\0';
        eb_emit(self->bus, 7, Ping);
        assert_in_range(start - deepest, 128 * 1024, 448 * 1024);
        assert_logged(self, "trigger each other");
        lua_close(L);
        eb_bus_clear(self->bus);
    }
}

typedef struct meter {
    lua_Alloc allocate;
    void *context;
    size_t bytes;
} meter;

static void *metered(void *context, void *memory, size_t old_size, size_t size) {
    meter *self = context;
    self->bytes += size;
    return self->allocate(self->context, memory, old_size, size);
}

// A table that is rebuilt shows in the bytes that Lua asks for.
static void replacing_an_entity_costs_the_same_in_a_pool_of_any_size(void **state) {
    lua_State *L = new_state_on(((fixture *)*state)->bus);
    run(L, "for i = 1, 4096 do bus:observe(check.wide(1, i), 'game.Ping', print) end");
    meter used = {0};
    used.allocate = lua_getallocf(L, &used.context);
    lua_setallocf(L, metered, &used);
    run(L, "for i = 1, 500 do\n"
           "    bus:despawn(2 ^ 32 + i)\n"
           "    bus:observe(2 ^ 33 + i, 'game.Ping', print)\n"
           "end");
    lua_setallocf(L, used.allocate, used.context);
    assert_in_range(used.bytes, 1, 500 * 1024);
    lua_close(L);
}

int run_limit_tests(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_runaway_chain_ends_within_half_a_megabyte_of_stack),
        fixture_test(replacing_an_entity_costs_the_same_in_a_pool_of_any_size),
    };
    return cmocka_run_group_tests_name("limits", tests, NULL, NULL);
}
