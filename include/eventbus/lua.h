/// @file
/// Handing a bus to scripts. Link `eventbus-lua` for Lua 5.4, or `eventbus-luajit`.
///
/// Like Lua's own API, these calls may raise a Lua error, so an observer makes them only inside a
/// lua_pcall(). A state and its buses belong to one thread at a time.
#ifndef EVENTBUS_LUA_H
#define EVENTBUS_LUA_H

#include <eventbus/base.h>

EB_BEGIN_C

struct lua_State;
struct eb_endpoint;

/// Opens the module, for luaL_requiref() or `package.preload`.
EB_API int luaopen_eventbus(struct lua_State *L);

/// Pushes the scripts' view of an engine's bus, the same value each time, and loads the module.
///
/// The engine still owns the bus, and either side may end first. Closing the state removes the
/// observers, watchers, timers and actions of its scripts. Once the bus is destroyed, using the
/// value raises an error. Several states may share a bus.
EB_API void eb_lua_push_bus(struct lua_State *L, eb_bus *bus);

/// The bus at this stack index. Raises an error if the value is not an open bus. A bus that a
/// script made is no longer collected after this: it lives until it or its state is closed.
EB_API eb_bus *eb_lua_check_bus(struct lua_State *L, int index);

/// Pushes the scripts' view of an engine's server or client, the same value each time. As with a
/// bus, the engine still owns it, and either side may end first.
EB_API void eb_lua_push_endpoint(struct lua_State *L, struct eb_endpoint *endpoint);

/// Keeps this state's scripts from opening sockets, for an engine that does not trust them. They
/// can still use the connections of an endpoint that the engine lends.
EB_API void eb_lua_forbid_sockets(struct lua_State *L);

/// Pops a function, and has `event:get(component)` on a despawn event of the bus at `index` call it
/// with the entity and that argument. What it returns is the component.
EB_API void eb_lua_set_get_component(struct lua_State *L, int index);

/// Pushes an address as scripts know it: an integer, or on LuaJIT a `uint64_t` past 2^53.
EB_API void eb_lua_push_address(struct lua_State *L, eb_address address);

/// The address at this stack index. Raises an error if the value is none, or may have been rounded.
EB_API eb_address eb_lua_check_address(struct lua_State *L, int index);

EB_END_C

#endif
