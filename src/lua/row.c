// An entity's wires, as tables.
#include "wires.h"

// The arguments that these methods start with, and the value that they add to them.
enum { ENTITY = 2, ROW, KEPT };

enum { EVENT, ACTION, TARGET, ARG, GUARD, PARAMS, ONCE, DISABLED };
static const eb_lua_option row_keys[] = {
    {"event", LUA_TSTRING}, {"action", LUA_TSTRING},    {"target", LUA_TSTRING},
    {"arg", LUA_TSTRING},   {"guard", LUA_TSTRING},     {"params", LUA_TTABLE},
    {"once", LUA_TBOOLEAN}, {"disabled", LUA_TBOOLEAN}, {0}};

static eb_wire read_row(lua_State *L, int first) {
    if (lua_isnil(L, first + EVENT) || lua_isnil(L, first + ACTION)) {
        eb_lua_raise(L, "a wire needs an 'event' and an 'action'");
    }
    const eb_pairs params = eb_lua_check_pairs(L, first + PARAMS, KEPT);
    return (eb_wire){.event = lua_tostring(L, first + EVENT),
                     .action = lua_tostring(L, first + ACTION),
                     .target = lua_tostring(L, first + TARGET),
                     .arg = lua_tostring(L, first + ARG),
                     .params = params.items,
                     .param_count = params.count,
                     .guard = lua_tostring(L, first + GUARD),
                     .once = lua_toboolean(L, first + ONCE),
                     .disabled = lua_toboolean(L, first + DISABLED)};
}

static eb_address check_arguments(lua_State *L) {
    const eb_address entity = eb_lua_check_entity(L, ENTITY);
    luaL_checktype(L, ROW, LUA_TTABLE);
    lua_settop(L, ROW);
    lua_newtable(L);
    return entity;
}

static int finish(lua_State *L, eb_status status) {
    eb_lua_check_status(L, status, "wires");
    lua_pushboolean(L, status != EB_DEAD);
    return 1;
}

static int add(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = check_arguments(L);
    const eb_wire row = read_row(L, eb_lua_push_options(L, ROW, row_keys));
    return finish(L, eb_add_wire(eb_lua_wires(L, link), entity, &row));
}

static int set(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = check_arguments(L);
    size_t count = 0;
    eb_wire *rows = eb_lua_new_items(L, ROW, sizeof *rows, &count, KEPT);
    for (size_t i = 0; i < count; i++, lua_settop(L, KEPT)) {
        rows[i] = read_row(L, eb_lua_push_item(L, ROW, i, row_keys));
    }
    return finish(L, eb_set_wires(eb_lua_wires(L, link), entity, rows, count));
}

static int remove_row(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = eb_lua_check_entity(L, ENTITY);
    const size_t place = eb_lua_check_count(L, ROW);
    eb_wires *wires = eb_lua_wires(L, link);
    luaL_argcheck(L, place >= 1 && place <= eb_count_wires(wires, entity), ROW, "no such wire");
    eb_lua_check_status(L, eb_remove_wire(wires, entity, place - 1), "wires");
    return 0;
}

static int count_rows(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = eb_lua_check_entity(L, ENTITY);
    lua_pushinteger(L, (lua_Integer)eb_count_wires(eb_lua_wires(L, link), entity));
    return 1;
}

static int check(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = check_arguments(L);
    const eb_wire row = read_row(L, eb_lua_push_options(L, ROW, row_keys));
    eb_wire_report report;
    eb_lua_check_status(L, eb_check_wire(eb_lua_wires(L, link), entity, &row, &report), "wires");
    lua_pushboolean(L, report.faults == 0);
    lua_pushstring(L, report.faults != 0 ? report.message : NULL);
    return 2;
}

const luaL_Reg eb_lua_row_methods[] = {{"add", add},           {"set", set},
                                       {"remove", remove_row}, {"count", count_rows},
                                       {"check", check},       {0}};
