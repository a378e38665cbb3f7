// The module's table, and the life of a link between a state and a bus.
#include "binding.h"

static const char links_key[] = "eventbus.links";

// The link to an engine's bus stays in EB_LUA_LINKS until it is closed.
static void unregister(const eb_lua_link *link, const eb_bus *bus) {
    if (!link->owned) {
        lua_pushnil(link->vault);
        lua_rawsetp(link->vault, EB_LUA_LINKS, bus);
    }
}

// Leaves nothing on the bus that points into Lua.
static void sever(void *state) {
    eb_lua_link *link = state;
    eb_bus *bus = link->bus;
    link->bus = NULL;
    eb_lua_drop_hooks(link, bus);
    eb_unobserve(bus, link->waker);
    unregister(link, bus);
}

static const eb_layer layer = {.close = sever};

static int collect(lua_State *L) {
    eb_lua_link *link = lua_touserdata(L, 1);
    eb_bus *bus = link->bus;
    if (bus != NULL) {
        eb_detach(bus, &layer, link);
        sever(link);
        if (link->owned) {
            eb_bus_destroy(bus);
        }
    }
    return 0;
}

static int close_bus(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_check_status(L, link->calls == 0 ? EB_OK : EB_ERR_BUSY, "close");
    if (link->owned) {
        eb_lua_check_status(L, eb_bus_destroy(link->bus), "close");
    }
    return collect(L);
}

static const luaL_Reg metamethods[] = {{"__gc", collect}, {"__close", close_bus}, {0}};
static const luaL_Reg closing[] = {{"close", close_bus}, {0}};
static const luaL_Reg *const methods[] = {eb_lua_observe_methods,
                                          eb_lua_send_methods,
                                          eb_lua_frame_methods,
                                          eb_lua_wait_methods,
                                          closing,
                                          NULL};
static const eb_lua_class bus_class = {"eventbus.Bus", metamethods, methods};

// Pushes a closed link. `parents` is the index of a table or of nil.
static eb_lua_link *new_link(lua_State *L, int parents) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    eb_lua_link *link = lua_newuserdatauv(L, sizeof *link, 1);
    *link = (eb_lua_link){.seal = eb_lua_seal(link, EB_LUA_LINK_SEAL), .vault = lua_newthread(L)};
    lua_setiuservalue(L, -2, 1);
    const int top = lua_gettop(L);
    for (int slot = EB_LUA_REFS; slot < EB_LUA_PARENTS; slot++) {
        lua_newtable(L);
    }
    lua_pushvalue(L, parents);
    eb_lua_push_class(L, &eb_lua_event_class);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, links_key);
    link->spare = lua_newthread(L);
    lua_xmove(L, link->vault, lua_gettop(L) - top);

    // Before Lua 5.4.3, a table's first luaL_unref() allocates.
    eb_lua_push_slot(link, L, EB_LUA_REFS);
    lua_pushboolean(L, true);
    luaL_unref(L, top + 1, luaL_ref(L, top + 1));
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    link->main = lua_tothread(L, -1);
    lua_settop(L, top);
    eb_lua_set_class(L, &bus_class);
    return link;
}

// The layer tells the link when the bus ends first.
static void open_link(lua_State *L, eb_lua_link *link, eb_bus *bus) {
    const eb_status status = bus != NULL ? eb_attach(bus, &layer, link) : EB_ERR_MEMORY;
    if (status < 0) {
        unregister(link, bus);
        eb_bus_destroy(link->owned ? bus : NULL);
        eb_lua_check_status(L, status, "eventbus");
    }
    link->bus = bus;
}

// A table rather than a function: no script runs while the bus is tracing a path.
static eb_address parent_of(void *user, eb_address entity) {
    const eb_lua_link *link = user;
    lua_rawgeti(link->vault, EB_LUA_PARENTS, (lua_Integer)entity);
    const eb_address parent = (eb_address)lua_tointeger(link->vault, -1);
    lua_pop(link->vault, 1);
    return parent;
}

static int new_bus(lua_State *L) {
    static const eb_lua_option known[] = {{"parents", LUA_TTABLE}, {"max_depth", LUA_TNUMBER}, {0}};
    const int first = eb_lua_push_options(L, 1, known);
    const lua_Integer max_depth = luaL_optinteger(L, first + 1, EB_DEFAULT_MAX_DEPTH);
    if (max_depth < 1 || max_depth > INT_MAX) {
        eb_lua_raise(L, "option 'max_depth' takes 1 to %d", INT_MAX);
    }
    eb_lua_link *link = new_link(L, first);
    link->owned = true;
    open_link(L, link,
              eb_bus_create(&(eb_bus_desc){.user = link,
                                           .parent_of = lua_isnil(L, first) ? NULL : parent_of,
                                           .max_depth = (uint32_t)max_depth}));
    return 1;
}

int luaopen_eventbus(lua_State *L) {
    static const luaL_Reg functions[] = {{"new", new_bus}, {"event", eb_lua_declare}, {0}};
    luaL_newlib(L, functions);
    luaL_setfuncs(L, eb_lua_event_functions, 0);
    lua_pushinteger(L, (lua_Integer)EB_WORLD);
    lua_setfield(L, -2, "WORLD");
    lua_pushinteger(L, (lua_Integer)EB_ANY);
    lua_setfield(L, -2, "ANY");
    lua_pushstring(L, eb_type_of(eb_on_spawn)->name);
    lua_setfield(L, -2, "on_spawn");
    lua_pushstring(L, eb_type_of(eb_on_despawn)->name);
    lua_setfield(L, -2, "on_despawn");
    return 1;
}

void eb_lua_push_bus(lua_State *L, eb_bus *bus) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (bus == NULL) {
        eb_lua_raise(L, "eb_lua_push_bus: the bus is NULL");
    }
    // Also as a preload, for a host that empties package.loaded to reload its scripts.
    luaL_requiref(L, "eventbus", luaopen_eventbus, false);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_eventbus);
    lua_setfield(L, -2, "eventbus");
    lua_pop(L, 2);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, links_key);
    const int links = lua_gettop(L);
    if (lua_rawgetp(L, links, bus) == LUA_TNIL) {
        eb_lua_link *link = new_link(L, links + 1);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, links, bus);
        open_link(L, link, bus);
    }
    lua_copy(L, -1, links);
    lua_settop(L, links);
}

eb_bus *eb_lua_check_bus(lua_State *L, int index) {
    return eb_lua_bus(L, eb_lua_check_link(L, index));
}
