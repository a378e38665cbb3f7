// What the files that bind wires share.
#ifndef EB_LUA_WIRES_H
#define EB_LUA_WIRES_H

#include "events.h"

#include <eventbus/wires.h>

// The link of the wires at index 1. Its bus has them for as long as it is open.
eb_lua_link *eb_lua_check_wires(lua_State *L);

static inline eb_wires *eb_lua_wires(lua_State *L, const eb_lua_link *link) {
    return eb_wires_of(eb_lua_bus(L, link));
}

// Zeroed room for the items of the optional list at `list`, kept alive by the list at `kept`.
void *eb_lua_new_items(lua_State *L, int list, size_t size, size_t *count, int kept);
// Checks that an item of a list is a table of options, and pushes it and them, as
// eb_lua_push_options() does.
int eb_lua_push_item(lua_State *L, int list, size_t item, const eb_lua_option *options);
// Reads an optional table of named values. Its strings are kept alive by the list at `kept`.
eb_pairs eb_lua_check_pairs(lua_State *L, int index, int kept);
void eb_lua_push_blackboard(lua_State *L, const eb_lua_link *link, eb_blackboard board);

// The methods of wires, by file.
extern const luaL_Reg eb_lua_action_methods[];
extern const luaL_Reg eb_lua_row_methods[];
extern const luaL_Reg eb_lua_agent_methods[];

#endif
