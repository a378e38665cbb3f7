// Checking what scripts pass in, and telling them what went wrong.
#include "events.h"

#include <limits.h>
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

void eb_lua_raise_type(lua_State *L, int index, const char *expected) {
    luaL_argexpected(L, false, index, expected);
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

void eb_lua_raise_status(lua_State *L, eb_status status, const char *subject) {
    eb_lua_raise(L, "%s: %s (%s)", subject, cause_of(status), eb_status_name(status));
}

void eb_lua_refuse(lua_State *L, const char *subject) {
    eb_lua_raise(L,
                 "%s: an entity is being despawned, the owner is eventbus.ANY, or the bus is out "
                 "of memory",
                 subject);
}

static inline bool read_address(lua_State *L, int index, eb_address *address) {
    static const eb_field entity = {"", EB_KIND_ENTITY, 0, sizeof *address};
    eb_value value;
    if (!eb_lua_to_number(L, index, &value)) {
        return false;
    }
    if (value.kind != EB_VALUE_NUMBER) {
        *address = value.natural;
        return true;
    }
    return eb_lua_to_value(L, index, entity.kind, &value) && eb_field_set(&entity, address, value);
}

eb_address eb_lua_to_address(lua_State *L, int index) {
    eb_address address = EB_WORLD;
    read_address(L, index, &address);
    return address;
}

eb_address eb_lua_check_address(lua_State *L, int index) {
    eb_address address = EB_WORLD;
    if (!read_address(L, index, &address)) {
        const double size = fabs(lua_tonumber(L, index));
        const char *given = lua_type(L, index) != LUA_TNUMBER ? luaL_typename(L, index)
                            : size > 0x1p53 ? "a float past 2^53, which may have been rounded"
                                            : "a fraction";
        luaL_argerror(
            L, index,
            lua_pushfstring(L, "an address is an integer or eventbus.WORLD, got %s", given));
    }
    return address;
}

void eb_lua_push_address(lua_State *L, eb_address address) {
    eb_lua_push_natural(L, address);
}

eb_address eb_lua_check_entity(lua_State *L, int index) {
    const eb_address entity = eb_lua_check_address(L, index);
    luaL_argcheck(L, entity != EB_WORLD && entity != EB_ANY, index, "not an entity");
    return entity;
}

void eb_lua_push_entity(lua_State *L, eb_address entity) {
    if (entity != EB_WORLD) {
        eb_lua_push_natural(L, entity);
    } else {
        lua_pushnil(L);
    }
}

double eb_lua_check_seconds(lua_State *L, int index) {
    const double seconds = luaL_checknumber(L, index);
    if (!(seconds >= 0 && seconds <= EB_MAX_SECONDS)) {
        eb_lua_raise(L, "a time must be 0 to %f seconds, not %f", EB_MAX_SECONDS, seconds);
    }
    return seconds;
}

bool eb_lua_check_boolean(lua_State *L, int index) {
    luaL_checktype(L, index, LUA_TBOOLEAN);
    return lua_toboolean(L, index);
}

static bool is_int_from(lua_State *L, int index, int least) {
    const double number = lua_tonumber(L, index);
    return lua_type(L, index) == LUA_TNUMBER && number >= least && number <= INT_MAX &&
           (int)number == number;
}

size_t eb_lua_check_count(lua_State *L, int index) {
    luaL_argexpected(L, is_int_from(L, index, 0), index, "an integer from 0 to 2^31 - 1");
    return (size_t)lua_tonumber(L, index);
}

const char *eb_lua_to_text(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TSTRING) {
        return NULL;
    }
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    return strlen(text) == length ? text : NULL;
}

const char *eb_lua_check_text(lua_State *L, int index) {
    luaL_checktype(L, index, LUA_TSTRING);
    luaL_argcheck(L, eb_lua_to_text(L, index) != NULL, index, "cannot hold a zero byte");
    return lua_tostring(L, index);
}

// Checks the value at the top of the stack.
static void check_option(lua_State *L, const eb_lua_option *option) {
    const int least = option->type == EB_LUA_INT ? INT_MIN : 0;
    const int type = option->type == EB_LUA_SECONDS ? LUA_TNUMBER
                     : option->type == EB_LUA_BYTES ? LUA_TSTRING
                                                    : option->type;
    if (type == EB_LUA_ADDRESS) {
        if (!read_address(L, -1, &(eb_address){0})) {
            eb_lua_raise(L, "option '%s' takes an integer", option->name);
        }
    } else if (type == EB_LUA_INT || type == EB_LUA_COUNT) {
        if (!is_int_from(L, -1, least)) {
            eb_lua_raise(L, "option '%s' takes an integer from %d to %d", option->name, least,
                         INT_MAX);
        }
    } else if (type != LUA_TNONE && lua_type(L, -1) != type) {
        eb_lua_raise(L, "option '%s' takes a %s, not a %s", option->name, lua_typename(L, type),
                     luaL_typename(L, -1));
    } else if (option->type == LUA_TSTRING && eb_lua_to_text(L, -1) == NULL) {
        eb_lua_raise(L, "option '%s' cannot hold a zero byte", option->name);
    } else if (option->type == EB_LUA_SECONDS) {
        eb_lua_check_seconds(L, -1);
    }
}

// The position of the option whose key and value are at the top of the stack.
static int find_option(lua_State *L, const eb_lua_option *options) {
    const char *name = eb_lua_to_text(L, -2);
    for (int i = 0; name != NULL && options[i].name != NULL; i++) {
        if (strcmp(options[i].name, name) == 0) {
            return i;
        }
    }
    const char *given = luaL_tolstring(L, lua_gettop(L) - 1, NULL);
    lua_pushstring(L, options->name);
    while ((++options)->name != NULL) {
        lua_pushfstring(L, ", %s", options->name);
        lua_concat(L, 2);
    }
    eb_lua_raise(L, "unknown option '%s' (known: %s)", given, lua_tostring(L, -1));
}

int eb_lua_push_options(lua_State *L, int index, const eb_lua_option *options) {
    const bool given = !lua_isnoneornil(L, index);
    const int first = lua_gettop(L) + 1;
    eb_lua_make_room(L);
    for (const eb_lua_option *option = options; option->name != NULL; option++) {
        lua_pushnil(L);
    }
    eb_lua_make_room(L);
    if (given) {
        luaL_checktype(L, index, LUA_TTABLE);
        for (lua_pushnil(L); lua_next(L, index);) {
            const int position = find_option(L, options);
            check_option(L, &options[position]);
            lua_replace(L, first + position);
        }
    }
    return first;
}

const eb_address *eb_lua_check_addresses(lua_State *L, int index, size_t *count) {
    luaL_checktype(L, index, LUA_TTABLE);
    *count = lua_rawlen(L, index);
    eb_address *addresses = lua_newuserdatauv(L, *count * sizeof *addresses, 0);
    for (size_t i = 0; i < *count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, index, (int)i + 1);
        if (!read_address(L, -1, &addresses[i])) {
            luaL_argerror(L, index, lua_pushfstring(L, "item %d is not an integer", (int)i + 1));
        }
    }
    return addresses;
}

size_t eb_lua_count_entries(lua_State *L, int table) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        count++;
    }
    return count;
}

void eb_lua_set_count(lua_State *L, const char *name, uint64_t count) {
    eb_lua_push_natural(L, count);
    lua_setfield(L, -2, name);
}

bool eb_lua_add_text(void *text, const char *bytes, size_t size) {
    eb_lua_text *self = text;
    if (self->size <= self->room && size <= self->room - self->size) {
        memcpy(self->bytes + self->size, bytes, size);
    }
    self->size += size;
    return true;
}

bool eb_lua_needs_room(lua_State *L, eb_lua_text *text) {
    if (text->bytes != NULL && text->size <= text->room) {
        lua_pushlstring(L, text->bytes, text->size);
        return false;
    }
    const size_t room = text->size + 4096;
    *text = (eb_lua_text){.bytes = lua_newuserdatauv(L, room, 0), .room = room};
    return true;
}

void eb_lua_keep(lua_State *L, int list) {
    lua_rawseti(L, list, (int)lua_rawlen(L, list) + 1);
}

void eb_lua_push_class(lua_State *L, const eb_lua_class *kind) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, kind) != LUA_TNIL) {
        return;
    }
    eb_lua_make_room(L);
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
        if (kind->finish != NULL) {
            kind->finish(L);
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

void *eb_lua_new_object(lua_State *L, const eb_lua_class *kind, size_t size, int kept) {
    void *object = memset(lua_newuserdatauv(L, size, kept != 0), 0, size);
    if (kept != 0) {
        lua_pushvalue(L, kept);
        lua_setiuservalue(L, -2, 1);
    }
    eb_lua_push_class(L, kind);
    lua_setmetatable(L, -2);
    return object;
}

void *eb_lua_test_class(lua_State *L, int index, const eb_lua_class *kind) {
    const int top = lua_gettop(L);
    const bool named = lua_type(L, index) == LUA_TUSERDATA && lua_getmetatable(L, index) &&
                       lua_rawget(L, LUA_REGISTRYINDEX) == LUA_TSTRING &&
                       strcmp(lua_tostring(L, -1), kind->name) == 0;
    lua_settop(L, top);
    return named ? lua_touserdata(L, index) : NULL;
}

void *eb_lua_check_class(lua_State *L, int index, const eb_lua_class *kind) {
    void *object = eb_lua_test_class(L, index, kind);
    if (object == NULL) {
        eb_lua_raise_type(L, index, kind->name);
    }
    return object;
}
