// Checking what scripts pass in, and telling them what went wrong.
#include "binding.h"

#include <stdarg.h>
#include <stdlib.h>

void eb_lua_raise(lua_State *L, const char *format, ...) {
    // The message comes first: its arguments may not survive a collection.
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
    lua_error(L);
    abort();
}

static const char *cause_of(eb_status status) {
    switch (status) {
    case EB_ERR_MEMORY:
        return "the bus is out of memory";
    case EB_ERR_LAYOUT:
        return "the name is in use with other fields";
    case EB_ERR_DEPTH:
        return "deliveries are nested too deep";
    case EB_ERR_CYCLE:
        return "an entity is its own ancestor";
    case EB_ERR_BUSY:
        return "not while a callback is running";
    default:
        return "refused, and the bus's log says why";
    }
}

void eb_lua_check_status(lua_State *L, eb_status status, const char *subject) {
    if (status < 0) {
        eb_lua_raise(L, "%s: %s (%s)", subject, cause_of(status), eb_status_name(status));
    }
}

void eb_lua_refuse(lua_State *L, const char *subject) {
    eb_lua_raise(L,
                 "%s: an entity is being despawned, the owner is eventbus.ANY, or the bus is out "
                 "of memory",
                 subject);
}

eb_lua_link *eb_lua_check_link(lua_State *L, int index) {
    eb_lua_link *link = eb_lua_unseal(L, index, EB_LUA_LINK_SEAL);
    luaL_argexpected(L, link != NULL, index, "eventbus.Bus");
    return link;
}

eb_bus *eb_lua_bus(lua_State *L, const eb_lua_link *link) {
    if (link->bus == NULL) {
        eb_lua_raise(L, "the bus is closed");
    }
    return link->bus;
}

eb_address eb_lua_check_address(lua_State *L, int index) {
    int whole = 0;
    const lua_Integer address = lua_tointegerx(L, index, &whole);
    if (!whole) {
        const char *given = lua_isnumber(L, index) ? "a fraction" : luaL_typename(L, index);
        luaL_argerror(
            L, index,
            lua_pushfstring(L, "an address is an integer or eventbus.WORLD, got %s", given));
    }
    return (eb_address)address;
}

double eb_lua_check_seconds(lua_State *L, int index) {
    const double seconds = luaL_checknumber(L, index);
    if (!(seconds >= 0 && seconds <= EB_MAX_SECONDS)) {
        eb_lua_raise(L, "a time must be 0 to %f seconds, not %f", EB_MAX_SECONDS, seconds);
    }
    return seconds;
}

const char *eb_lua_to_text(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TSTRING) {
        return NULL;
    }
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    return strlen(text) == length ? text : NULL;
}

// Checks the key and the value at the top of the stack, and returns the option's position.
static int check_option(lua_State *L, const eb_lua_option *options) {
    const char *name = eb_lua_to_text(L, -2);
    for (int i = 0; name != NULL && options[i].name != NULL; i++) {
        if (strcmp(options[i].name, name) != 0) {
            continue;
        }
        const int type = options[i].type;
        if (type != LUA_TNONE && lua_type(L, -1) != type) {
            eb_lua_raise(L, "option '%s' takes a %s, not a %s", name, lua_typename(L, type),
                         luaL_typename(L, -1));
        }
        int whole = 0;
        if (type == LUA_TNUMBER && (lua_tointegerx(L, -1, &whole), !whole)) {
            eb_lua_raise(L, "option '%s' takes an integer", name);
        }
        if (type == LUA_TSTRING && eb_lua_to_text(L, -1) == NULL) {
            eb_lua_raise(L, "option '%s' cannot hold a zero byte", name);
        }
        return i;
    }
    eb_lua_raise(L, "unknown option '%s'", luaL_tolstring(L, -2, NULL));
}

int eb_lua_push_options(lua_State *L, int index, const eb_lua_option *options) {
    const bool given = !lua_isnoneornil(L, index);
    const int first = lua_gettop(L) + 1;
    for (const eb_lua_option *option = options; option->name != NULL; option++) {
        lua_pushnil(L);
    }
    if (given) {
        luaL_checktype(L, index, LUA_TTABLE);
        for (lua_pushnil(L); lua_next(L, index);) {
            lua_replace(L, first + check_option(L, options));
        }
    }
    return first;
}

void eb_lua_push_class(lua_State *L, const eb_lua_class *kind) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, kind) != LUA_TNIL) {
        return;
    }
    lua_newtable(L);
    lua_replace(L, -2);
    luaL_setfuncs(L, kind->metamethods, 0);
    lua_pushstring(L, kind->name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, kind->name);
    lua_setfield(L, -2, "__metatable");
    if (kind->methods != NULL) {
        lua_newtable(L);
        for (const luaL_Reg *const *methods = kind->methods; *methods != NULL; methods++) {
            luaL_setfuncs(L, *methods, 0);
        }
        lua_setfield(L, -2, "__index");
    }
    // Not by __name, which a script can set in another library's metatable.
    lua_pushvalue(L, -1);
    lua_pushstring(L, kind->name);
    lua_rawset(L, LUA_REGISTRYINDEX);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, kind);
}

void eb_lua_set_class(lua_State *L, const eb_lua_class *kind) {
    eb_lua_push_class(L, kind);
    lua_setmetatable(L, -2);
}

void *eb_lua_check_class(lua_State *L, int index, const eb_lua_class *kind, const char *expected) {
    const int top = lua_gettop(L);
    const bool named = lua_type(L, index) == LUA_TUSERDATA && lua_getmetatable(L, index) &&
                       lua_rawget(L, LUA_REGISTRYINDEX) == LUA_TSTRING &&
                       strcmp(lua_tostring(L, -1), kind->name) == 0;
    lua_settop(L, top);
    luaL_argexpected(L, named, index, expected);
    return lua_touserdata(L, index);
}
