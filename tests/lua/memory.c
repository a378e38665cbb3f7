// Each allocation fails in turn: the bus's, and then Lua's.
#include "state.h"

#include <stdlib.h>

EB_EVENT(Knock, "game.Knock", (const char *, who, "nobody"));

// It returns a function, so that compiling is not among the steps that fail.
static const char script[] = "return function(bus, eventbus)\n"
                             "    local Said = eventbus.event('Said', { text = 'hello' })\n"
                             "    local heard = 0\n"
                             "    local function hear(event)\n"
                             "        event.text, heard = event.text .. '!', heard + 1\n"
                             "    end\n"
                             "    bus:observe(7, Said, hear, { id = 'ear', owner = 9 })\n"
                             "    bus:observe(7, 'game.Knock', function(knock)\n"
                             "        knock.who = 'lent' error('expected')\n"
                             "    end)\n"
                             "    bus:watch(function() return true end, function()\n"
                             "        bus:emit(7, Said)\n"
                             "    end)\n"
                             "    bus:deliver(7, Said, { text = 'now' })\n"
                             "    bus:enqueue(7, Said)\n"
                             "    bus:enqueue_after(1, 7, Said)\n"
                             "    coroutine.wrap(function()\n"
                             "        bus:wait(7, Said, { timeout = 5 })\n"
                             "        bus:sleep(0.5)\n"
                             "        heard = heard + 1\n"
                             "    end)()\n"
                             "    bus:update(1)\n"
                             "    bus:update(1)\n"
                             "    eventbus.new():observe(7, Said, hear)\n"
                             "    return heard\n"
                             "end";

static int play(lua_State *L) {
    eb_lua_push_bus(L, lua_touserdata(L, 2));
    lua_replace(L, 2);
    luaL_requiref(L, "eventbus", luaopen_eventbus, false);
    lua_call(L, 2, 1);
    return 1;
}

static lua_State *prepare(void) {
    lua_State *L = luaL_newstate();
    luaL_requiref(L, LUA_GNAME, luaopen_base, true);
    luaL_requiref(L, LUA_COLIBNAME, luaopen_coroutine, true);
    lua_settop(L, 0);
    run(L, script);
    return L;
}

// The script either gets its whole result, or an error that blames memory.
static void attempt(lua_State *L, eb_bus *bus) {
    lua_pushcfunction(L, play);
    lua_pushvalue(L, 1);
    lua_pushlightuserdata(L, bus);
    if (lua_pcall(L, 2, 1, 0) == LUA_OK) {
        assert_int_equal(lua_tointeger(L, -1), 5);
    } else if (strstr(lua_tostring(L, -1), "memory") == NULL) {
        fail_msg("%s", lua_tostring(L, -1));
    }
    Knock knock = eb_make(Knock);
    eb_deliver(bus, 7, Knock, &knock);
    assert_string_equal(knock.who, "nobody");
    assert_int_equal(eb_bus_stats(bus).in_flight, 0);
}

// Whatever failed, the same state and bus work afterwards, and part cleanly.
static void recover(lua_State *L, eb_bus *bus) {
    eb_bus_clear(bus);
    attempt(L, bus);
    assert_true(lua_isinteger(L, -1));
    lua_close(L);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
}

static void starve_the_bus(fixture *self) {
    lua_State *L = prepare();
    attempt(L, self->bus);
    if (self->allocations >= self->fail_at) {
        recover(L, self->bus);
    } else {
        lua_close(L);
    }
}

static void any_of_the_buss_allocations_may_fail(void **state) {
    (void)state;
    assert_true(fixture_sweep(NULL, starve_the_bus) > 20);
}

// Lua collects and tries again after a refusal, so one failure takes two.
typedef struct ration {
    size_t calls;
    size_t first_refused;
    size_t refusals;
} ration;

static void *rationed(void *context, void *memory, size_t old_size, size_t size) {
    ration *self = context;
    if (size == 0) {
        free(memory);
        return NULL;
    }
    const bool grows = memory == NULL || size > old_size;
    return grows && self->calls++ - self->first_refused < self->refusals ? NULL
                                                                         : realloc(memory, size);
}

static size_t sweep_lua(size_t refusals) {
    for (size_t first = 0;; first++) {
        fixture self;
        fixture_open(&self, NULL);
        lua_State *L = prepare();
        ration rations = {0, first, refusals};
        lua_setallocf(L, rationed, &rations);
        attempt(L, self.bus);
        const bool refused = rations.calls > first;
        rations.refusals = 0;
        recover(L, self.bus);
        fixture_close(&self);
        if (!refused) {
            return first;
        }
    }
}

static void any_of_luas_allocations_may_fail(void **state) {
    (void)state;
    assert_true(sweep_lua(2) > 100);
    assert_true(sweep_lua(SIZE_MAX / 2) > 100);
}

int run_memory_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_of_the_buss_allocations_may_fail),
        cmocka_unit_test(any_of_luas_allocations_may_fail),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
