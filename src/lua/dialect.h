// All that differs between Lua 5.4 and LuaJIT 2.1. The other files are written for 5.4.
#ifndef EB_LUA_DIALECT_H
#define EB_LUA_DIALECT_H

#include <eventbus/value.h>

#include <lauxlib.h>
#include <lua.h>

#include <math.h>

// A method that waits is `begin`, a yield, and `finish`. The first pushes a value that is closed
// however the method ends. The second gets that value and then what resumed the coroutine.
typedef struct eb_lua_waiting {
    lua_CFunction begin;
    lua_CFunction finish;
} eb_lua_waiting;

#if LUA_VERSION_NUM == 504

// A whole float up to this size may stand for an integer.
#define EB_LUA_MAX_WHOLE_FLOAT 0x1p64

// Reads any number as EB_VALUE_INT, EB_VALUE_UINT or EB_VALUE_NUMBER. False for other values.
static inline bool eb_lua_to_number(lua_State *L, int index, eb_value *value) {
    if (lua_isinteger(L, index)) {
        value->kind = EB_VALUE_INT;
        value->integer = lua_tointeger(L, index);
        return true;
    }
    value->kind = EB_VALUE_NUMBER;
    value->number = lua_tonumber(L, index);
    return lua_type(L, index) == LUA_TNUMBER;
}

// Whether eb_lua_push_natural() can push this without allocating.
static inline bool eb_lua_is_plain(uint64_t natural) {
    return (void)natural, true;
}

static inline void eb_lua_push_integer(lua_State *L, int64_t integer) {
    lua_pushinteger(L, integer);
}

static inline void eb_lua_push_natural(lua_State *L, uint64_t natural) {
    lua_pushinteger(L, (lua_Integer)natural);
}

static inline lua_State *eb_lua_main_thread(lua_State *L) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *thread = lua_tothread(L, -1);
    lua_pop(L, 1);
    return thread;
}

// Gives `to` the debug hook of `from`, working on the stack of `L`. This may raise.
static inline void eb_lua_copy_debug_hook(lua_State *L, lua_State *from, lua_State *to) {
    const int mask = lua_gethookmask(from);
    // Setting a hook restarts its count, which a run of short callbacks would then never reach.
    if (mask != lua_gethookmask(to) ||
        (mask != 0 && (lua_gethook(from) != lua_gethook(to) ||
                       lua_gethookcount(from) != lua_gethookcount(to)))) {
        lua_sethook(to, lua_gethook(from), mask, lua_gethookcount(from));
    }
    if (mask == 0) {
        return;
    }
    // debug.sethook() keeps each thread's Lua function in this table.
    if (lua_getfield(L, LUA_REGISTRYINDEX, "_HOOKKEY") == LUA_TTABLE && lua_checkstack(from, 1)) {
        lua_pushthread(to);
        lua_xmove(to, L, 1);
        lua_pushthread(from);
        lua_xmove(from, L, 1);
        lua_rawget(L, -3);
        lua_rawset(L, -3);
    }
    lua_pop(L, 1);
}

// Resumes a thread, and drops what it yields or returns. An error stays on its stack.
static inline int eb_lua_resume_thread(lua_State *L, lua_State *thread, int count) {
    int results = 0;
    const int status = lua_resume(thread, L, count, &results);
    lua_pop(thread, status <= LUA_YIELD ? results : 0);
    return status;
}

// Ends a thread and closes its variables. An error stays on its stack.
static inline int eb_lua_close_thread(lua_State *L, lua_State *thread) {
#if LUA_VERSION_RELEASE_NUM >= 50406
    return lua_closethread(thread, L);
#elif LUA_VERSION_RELEASE_NUM == 50405
    return lua_resetthread(thread, L);
#else
    return (void)L, lua_resetthread(thread);
#endif
}

static inline int eb_lua_finish_waiting(lua_State *L, int status, lua_KContext value) {
    const eb_lua_waiting *waiting = lua_touserdata(L, lua_upvalueindex(1));
    (void)status;
    lua_pushcfunction(L, waiting->finish);
    lua_pushvalue(L, (int)value);
    lua_rotate(L, (int)value + 1, 2);
    lua_call(L, lua_gettop(L) - (int)value - 1, LUA_MULTRET);
    return lua_gettop(L) - (int)value;
}

static inline int eb_lua_begin_waiting(lua_State *L) {
    ((const eb_lua_waiting *)lua_touserdata(L, lua_upvalueindex(1)))->begin(L);
    lua_toclose(L, -1);
    return lua_yieldk(L, 0, lua_gettop(L), eb_lua_finish_waiting);
}

static inline void eb_lua_push_waiting(lua_State *L, const eb_lua_waiting *waiting) {
    lua_pushlightuserdata(L, (void *)waiting);
    lua_pushcclosure(L, eb_lua_begin_waiting, 1);
}

#else

#include <luajit.h>

#if __has_include(<lua5.1/compat-5.3.h>)
#include <lua5.1/compat-5.3.h>
#else
#include <compat-5.3.h>
#endif

#define EB_LUA_MAX_WHOLE_FLOAT 0x1p53
#define LUA_PRELOAD_TABLE "_PRELOAD"
#define luaL_argexpected(L, holds, index, name) ((void)((holds) || luaL_typerror(L, index, name)))

// A userdata's user values are the items of its environment.
static inline void *lua_newuserdatauv(lua_State *L, size_t size, int count) {
    void *memory = lua_newuserdata(L, size);
    if (count != 0) {
        lua_createtable(L, count, 0);
        lua_setfenv(L, -2);
    }
    return memory;
}

static inline void lua_setiuservalue(lua_State *L, int index, int which) {
    lua_getfenv(L, index);
    lua_insert(L, -2);
    lua_rawseti(L, -2, which);
    lua_pop(L, 1);
}

static inline int lua_getiuservalue(lua_State *L, int index, int which) {
    lua_getfenv(L, index);
    const int type = lua_rawgeti(L, -1, which);
    lua_remove(L, -2);
    return type;
}

static inline void eb_lua_push_chunk(lua_State *L, const char *code) {
    if (luaL_loadbuffer(L, code, strlen(code), "=eventbus") != LUA_OK) {
        lua_error(L);
    }
}

// The C API cannot make a cdata or tell its type, so two Lua functions do. Loading their literals
// loads the FFI. Equal integers are one cdata, so that an address can be the key of a table.
enum { EB_LUA_MAKE_CDATA = 1, EB_LUA_SIGN_OF_CDATA, EB_LUA_TCDATA = 10 };

static inline void eb_lua_push_cdata_function(lua_State *L, int which) {
    static const char code[] =
        "local ffi, made = ...\n"
        "return { function(key, high, low, signed)\n"
        "    local wide = made[key] or high * (signed and 0x100000000LL or 0x100000000ULL) + low\n"
        "    made[key] = wide\n"
        "    return wide\n"
        "end, function(value)\n"
        "    return ffi.istype(0LL, value) and -1 or ffi.istype(0ULL, value) and 1 or 0\n"
        "end }";
    luaL_checkstack(L, 8, NULL);
    if (lua_getfield(L, LUA_REGISTRYINDEX, "eventbus.cdata") == LUA_TNIL) {
        lua_pop(L, 1);
        eb_lua_push_chunk(L, code);
        luaL_getsubtable(L, LUA_REGISTRYINDEX, "_LOADED");
        (void)lua_getfield(L, -1, "ffi");
        lua_remove(L, -2);
        lua_newtable(L);
        lua_newtable(L);
        lua_pushliteral(L, "v");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
        lua_call(L, 2, 1);
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, "eventbus.cdata");
    }
    (void)lua_rawgeti(L, -1, which);
    lua_remove(L, -2);
}

static inline bool eb_lua_to_number(lua_State *L, int index, eb_value *value) {
    const int type = lua_type(L, index);
    if (type == LUA_TNUMBER) {
        const double real = lua_tonumber(L, index);
        const bool whole = real >= -0x1p53 && real <= 0x1p53 && (double)(int64_t)real == real &&
                           (real != 0 || !signbit(real));
        *value = whole ? (eb_value){EB_VALUE_INT, .integer = (int64_t)real}
                       : (eb_value){EB_VALUE_NUMBER, .number = real};
        return true;
    }
    if (type != EB_LUA_TCDATA) {
        return false;
    }
    index = lua_absindex(L, index);
    eb_lua_push_cdata_function(L, EB_LUA_SIGN_OF_CDATA);
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
    const double sign = lua_tonumber(L, -1);
    lua_pop(L, 1);
    if (sign != 0) {
        value->kind = sign < 0 ? EB_VALUE_INT : EB_VALUE_UINT;
        memcpy(&value->natural, lua_topointer(L, index), sizeof value->natural);
    }
    return sign != 0;
}

static inline void eb_lua_push_cdata(lua_State *L, uint64_t bits, bool is_signed) {
    const uint64_t key[] = {bits, is_signed};
    eb_lua_push_cdata_function(L, EB_LUA_MAKE_CDATA);
    (void)lua_pushlstring(L, (const char *)key, sizeof key);
    lua_pushnumber(L, (uint32_t)(bits >> 32));
    lua_pushnumber(L, (uint32_t)bits);
    lua_pushboolean(L, is_signed);
    lua_call(L, 4, 1);
}

static inline bool eb_lua_is_plain(uint64_t natural) {
    return natural <= UINT64_C(1) << 53;
}

static inline void eb_lua_push_integer(lua_State *L, int64_t integer) {
    if (eb_lua_is_plain(integer < 0 ? -(uint64_t)integer : (uint64_t)integer)) {
        lua_pushnumber(L, (double)integer);
    } else {
        eb_lua_push_cdata(L, (uint64_t)integer, true);
    }
}

static inline void eb_lua_push_natural(lua_State *L, uint64_t natural) {
    if (eb_lua_is_plain(natural)) {
        lua_pushnumber(L, (double)natural);
    } else {
        eb_lua_push_cdata(L, natural, false);
    }
}

// All threads share one debug hook, so the main one is never needed.
static inline lua_State *eb_lua_main_thread(lua_State *L) {
    return (void)L, NULL;
}

static inline void eb_lua_copy_debug_hook(lua_State *L, lua_State *from, lua_State *to) {
    (void)L, (void)from, (void)to;
}

static inline int eb_lua_resume_thread(lua_State *L, lua_State *thread, int count) {
    const int status = lua_resume(thread, L, count);
    if (status <= LUA_YIELD) {
        lua_settop(thread, 0);
    }
    return status;
}

// A thread has no variables to close. It is left to the collector.
static inline int eb_lua_close_thread(lua_State *L, lua_State *thread) {
    return (void)L, (void)thread, LUA_OK;
}

// A C function cannot go on after a yield. Nor can it yield safely at all: while a finalizer or a
// debug hook runs, lua_yield() takes every caller for that hook, and corrupts the coroutine.
static inline void eb_lua_push_waiting(lua_State *L, const eb_lua_waiting *waiting) {
    eb_lua_push_chunk(L, "local wait, finish, loaded = ...\n"
                         "local yield = loaded.coroutine and loaded.coroutine.yield\n"
                         "return function(...) return finish(wait(...), yield()) end");
    lua_pushcfunction(L, waiting->begin);
    lua_pushcfunction(L, waiting->finish);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, "_LOADED");
    lua_call(L, 3, 1);
}

// These give a value that 5.4's callers are free to ignore.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-value"
#endif

#endif

#endif
