// A Lua state on a fixture's bus, as an engine would set one up.
#ifndef TESTS_LUA_STATE_H
#define TESTS_LUA_STATE_H

#include <support/fixture.h>

#include <eventbus/lua.h>

EB_BEGIN_C

#include <lauxlib.h>
#include <lualib.h>

// A state whose scripts can require the modules in scripts/, and the eventbus module's file.
lua_State *new_state(void);

// As new_state(), with the globals `bus`, `eventbus` and `check`.
lua_State *new_state_on(eb_bus *bus);

// Runs a chunk, and fails the test with its error.
#define run(L, code) run_at(L, code, __FILE__, __LINE__)
void run_at(lua_State *L, const char *code, const char *file, int line);

EB_END_C

#endif
