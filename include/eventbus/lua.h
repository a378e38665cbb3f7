/// @file
/// Handing a bus to Lua 5.4 scripts. Link `eventbus-lua`.
///
/// Like Lua's own API, these calls may raise a Lua error, so an observer makes them only inside a
/// lua_pcall(). A state and its buses belong to one thread at a time.
#ifndef EVENTBUS_LUA_H
#define EVENTBUS_LUA_H

#include <eventbus/base.h>

EB_BEGIN_C

struct lua_State;

/// Opens the module, for luaL_requiref() or `package.preload`.
EB_API int luaopen_eventbus(struct lua_State *L);

/// Pushes the scripts' view of an engine's bus, the same value each time, and loads the module.
///
/// The engine still owns the bus, and either side may end first. Closing the state removes the
/// observers, watchers and timers of its scripts. Once the bus is destroyed, using the value
/// raises an error. Several states may share a bus.
EB_API void eb_lua_push_bus(struct lua_State *L, eb_bus *bus);

/// The bus at this stack index. Raises an error if the value is not an open bus. A bus that a
/// script made lives only while the value is reachable, so keep it so while you use the pointer.
EB_API eb_bus *eb_lua_check_bus(struct lua_State *L, int index);

EB_END_C

#endif
