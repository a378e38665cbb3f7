// The Lua module against plain Lua. The workloads are in workloads.lua.
#include <bench.h>

#include <eventbus/eventbus.h>
#include <eventbus/lua.h>

#include <lauxlib.h>
#include <lualib.h>

enum { SENDS = 1 << 18 };

EB_EVENT(Hit, "bench.Hit", (uint32_t, amount), (float, x), (float, y), (float, z));

static void set_number(lua_State *L, const char *name, lua_Number value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, name);
}

// What an engine writes when it has no module.
static void send_table(lua_State *L, lua_Integer entity, lua_Integer amount) {
    lua_getfield(L, 1, "emit");
    lua_pushvalue(L, 1);
    lua_pushinteger(L, entity);
    lua_pushnil(L);
    lua_createtable(L, 0, 4);
    lua_pushinteger(L, amount);
    lua_setfield(L, -2, "amount");
    set_number(L, "x", 1);
    set_number(L, "y", 2);
    set_number(L, "z", 3);
    if (lua_pcall(L, 4, 0, 0) != LUA_OK) {
        lua_error(L);
    }
}

static int send_from_c(lua_State *L) {
    eb_bus *bus = lua_istable(L, 1) ? NULL : eb_lua_check_bus(L, 1);
    const uint32_t count = (uint32_t)lua_tointeger(L, 2);
    const uint32_t entities = (uint32_t)luaL_checkinteger(L, 3);
    for (uint32_t i = 1; i <= count; i++) {
        const uint32_t entity = i * 7919 % entities + 1;
        if (bus != NULL) {
            eb_emit(bus, entity, Hit, i, 1, 2, 3);
        } else {
            send_table(L, entity, i);
        }
    }
    return 0;
}

// Calls the function on top of the stack, and leaves it there.
static bench_result time_sends(lua_State *L) {
    lua_pushvalue(L, -1);
    lua_pushinteger(L, SENDS);
    const double start = bench_now();
    lua_call(L, 1, 1);
    const bench_result result = {(bench_now() - start) / (double)SENDS,
                                 (uint64_t)lua_tointeger(L, -1)};
    lua_pop(L, 1);
    return result;
}

// An error ends the process, which the harness reports.
static bench_result run(const char *workload, size_t size, bool with_module) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    if (luaL_dofile(L, WORKLOADS)) {
        lua_error(L);
    }
    lua_getfield(L, -1, workload);
    lua_pushinteger(L, (lua_Integer)size);
    if (with_module) {
        luaL_requiref(L, "eventbus", luaopen_eventbus, false);
    } else {
        lua_pushnil(L);
    }
    lua_pushcfunction(L, send_from_c);
    lua_call(L, 3, 1);
    // The first round grows the heap to where the collector keeps it.
    time_sends(L);
    const bench_result result = time_sends(L);
    lua_close(L);
    return result;
}

#define SIDES(workload)                                                                            \
    static bench_result module_##workload(size_t size, uint64_t seed) {                            \
        return (void)seed, run(#workload, size, true);                                             \
    }                                                                                              \
    static bench_result plain_##workload(size_t size, uint64_t seed) {                             \
        return (void)seed, run(#workload, size, false);                                            \
    }
SIDES(observers)
SIDES(entities)
SIDES(queue)
SIDES(reuse)
SIDES(engine)

#define ROW(name, workload, size)                                                                  \
    {                                                                                              \
        name, "ns", size, 0.5, {                                                                   \
            {"the module", module_##workload}, {                                                   \
                "plain Lua", plain_##workload                                                      \
            }                                                                                      \
        }                                                                                          \
    }

int main(int argc, char **argv) {
    static const bench_row rows[] = {
        ROW("Lua emit, 1 observer", observers, 1),
        ROW("Lua emit, 8 observers", observers, 8),
        ROW("Lua emit at one of 1,000 entities", entities, 1000),
        ROW("Lua emit at one of 100,000 entities", entities, 100000),
        ROW("Lua enqueue and dispatch", queue, 1000),
        ROW("Lua emit that reuses its table", reuse, 1000),
        ROW("C emit to a Lua observer", engine, 1000),
    };
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
