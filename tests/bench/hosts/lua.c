// The Lua module against plain Lua. The workloads are in workloads.lua.
#include <bench.h>

#include <eventbus/eventbus.h>
#include <eventbus/lua.h>
#include <eventbus/tables.h>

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

EB_TABLE(Blow, "bench.Blow", EB_TO_SERVER, (EB_ENTITY, target), (EB_I32, amount));

static eb_bus *engine_bus;
static eb_endpoint *server;

// Pushes a server that has a batch of this many rows.
static int receive(lua_State *L) {
    const uint32_t rows = (uint32_t)lua_tointeger(L, 1);
    engine_bus = eb_bus_create(NULL);
    server = eb_server_create(engine_bus, NULL);
    eb_endpoint *client = eb_client_create(engine_bus, NULL);
    eb_table_declare(server, Blow, .take_limit = rows);
    eb_table_declare(client, Blow, .send_limit = rows);
    eb_loopback_connect(client, server, NULL, 0);
    eb_endpoint_flush(client);
    eb_endpoint_advance(server, 0);
    eb_endpoint_advance(client, 0);
    for (uint32_t i = 1; i <= rows; i++) {
        eb_push(client, Blow, i, (int32_t)i % 100);
    }
    eb_endpoint_flush(client);
    eb_endpoint_advance(server, 0);
    eb_lua_push_endpoint(L, server);
    return 1;
}

#define COPY_COLUMN(name)                                                                          \
    lua_createtable(L, (int)rows.count, 0);                                                        \
    for (int i = 0; i < (int)rows.count; i++) {                                                    \
        lua_pushinteger(L, (lua_Integer)rows.name[i]);                                             \
        lua_rawseti(L, -2, i + 1);                                                                 \
    }                                                                                              \
    lua_setfield(L, -2, #name)

static int copy_columns(lua_State *L) {
    const Blow_rows rows = eb_rows(server, Blow);
    lua_createtable(L, 0, 4);
    lua_pushinteger(L, (lua_Integer)rows.count);
    lua_setfield(L, -2, "count");
    COPY_COLUMN(sender);
    COPY_COLUMN(target);
    COPY_COLUMN(amount);
    return 1;
}

// Calls the function on top of the stack, and leaves it there.
static bench_result time_sends(lua_State *L) {
    lua_pushvalue(L, -1);
    lua_pushinteger(L, SENDS);
    const double start = bench_now();
    lua_call(L, 1, 1);
    const bench_result result = {(bench_now() - start) / (double)SENDS,
                                 (uint64_t)lua_tonumber(L, -1)};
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
        lua_pushcfunction(L, luaopen_eventbus);
        lua_call(L, 0, 1);
    } else {
        lua_pushnil(L);
    }
    static const luaL_Reg engine[] = {
        {"send", send_from_c}, {"receive", receive}, {"copy_columns", copy_columns}, {0}};
    lua_newtable(L);
    luaL_setfuncs(L, engine, 0);
    lua_call(L, 3, 1);
    // The first round grows the heap to where the collector keeps it.
    time_sends(L);
    const bench_result result = time_sends(L);
    lua_close(L);
    eb_bus_destroy(engine_bus);
    engine_bus = NULL;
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
SIDES(by_name)
SIDES(columns)
SIDES(action)

static bench_result churn(size_t size, uint64_t seed) {
    return (void)seed, run("churn", size, true);
}

static bench_result churn_smaller(size_t size, uint64_t seed) {
    return churn(size - 384, seed);
}

// LuaJIT compiles plain Lua and cannot compile a call into a C module, so its rows have no target.
#if LUA_VERSION_NUM == 504
#define RUNTIME "Lua"
#define TARGET 0.67
#else
#define RUNTIME "LuaJIT"
#define TARGET 0
#endif

// clang-format off
#define ROW(name, workload, size, target)                                                          \
    {RUNTIME " " name, "ns", size, target,                                                         \
     {{"the module", module_##workload}, {"plain " RUNTIME, plain_##workload}}}
// clang-format on

int main(int argc, char **argv) {
    static const bench_row rows[] = {
        ROW("emit, 1 observer", observers, 1, TARGET),
        ROW("emit, 8 observers", observers, 8, TARGET),
        ROW("emit at one of 1,000 entities", entities, 1000, TARGET),
        ROW("emit at one of 100,000 entities", entities, 100000, TARGET),
        ROW("emit with a new table of fields", by_name, 1000, TARGET),
        ROW("emit that reuses its table", reuse, 1000, TARGET),
        ROW("enqueue and dispatch", queue, 1000, TARGET),
        ROW("observer of a C emit", engine, 1000, TARGET),
        ROW("reads a row of 3 columns", columns, 1024, 0),
        ROW("emit, wire and scripted action", action, 1000, 0),
        {RUNTIME " despawn and observe among 16,384",
         "ns",
         16384,
         0.77,
         {{"the module", churn}, {"among 16,000", churn_smaller}}},
    };
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
