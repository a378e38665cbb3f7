// Each allocation fails in turn: the bus's, and then Lua's.
#include "state.h"

EB_EVENT(Knock, "game.Knock", (const char *, who, "nobody"));

// It returns a function, so that compiling is not among the steps that fail.
static const char script[] =
    "return function(bus, eventbus)\n"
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
    "    local Gift = eventbus.event('Gift', { what = eventbus.VALUE, tag = '' })\n"
    "    bus:observe(8, Gift, function(gift) gift.what = {} end, { async = true })\n"
    "    bus:enqueue(8, Gift, { what = {}, tag = 'red' })\n"
    "    bus:update(1)\n"
    "    return heard\n"
    "end";

// Not an argument, since LuaJIT may allocate to push a pointer.
static eb_bus *playing_on;

static int play(lua_State *L) {
    eb_lua_push_bus(L, playing_on);
    lua_pushcfunction(L, luaopen_eventbus);
    lua_call(L, 0, 1);
    lua_call(L, 2, 1);
    return 1;
}

static lua_State *prepare(void) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    run(L, script);
    lua_pushcfunction(L, play);
    return L;
}

// The script either gets its whole result, or an error that blames memory.
static void attempt(lua_State *L, eb_bus *bus) {
    playing_on = bus;
    lua_pushvalue(L, 2);
    lua_pushvalue(L, 1);
    if (lua_pcall(L, 1, 1, 0) == LUA_OK) {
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
    assert_true(lua_type(L, -1) == LUA_TNUMBER);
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
    lua_Alloc allocate;
    void *context;
} ration;

static void *rationed(void *context, void *memory, size_t old_size, size_t size) {
    ration *self = context;
    const bool grows = size != 0 && (memory == NULL || size > old_size);
    return grows && self->calls++ - self->first_refused < self->refusals
               ? NULL
               : self->allocate(self->context, memory, old_size, size);
}

static size_t sweep_lua(size_t refusals) {
    for (size_t first = 0;; first++) {
        fixture self;
        fixture_open(&self, NULL);
        lua_State *L = prepare();
        ration rations = {.first_refused = first, .refusals = refusals};
        rations.allocate = lua_getallocf(L, &rations.context);
        lua_setallocf(L, rationed, &rations);
        attempt(L, self.bus);
        const bool refused = rations.calls > first;
        lua_setallocf(L, rations.allocate, rations.context);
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
