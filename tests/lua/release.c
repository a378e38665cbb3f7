// Lua 5.4.5 gave lua_resetthread() a second argument, and 5.4.6 named that form lua_closethread().
// This builds the module's dialect against the declaration that RELEASE has.
#define lua_resetthread installed_resetthread
#define lua_closethread installed_closethread
#include <lua.h>
#undef lua_resetthread
#undef lua_closethread

#undef LUA_VERSION_RELEASE_NUM
#define LUA_VERSION_RELEASE_NUM RELEASE
#if RELEASE == 50405
#define CLOSE lua_resetthread
#else
#define CLOSE lua_closethread
#endif

static lua_State *closed, *closer;

static int CLOSE(lua_State *thread, lua_State *from) {
    closed = thread;
    closer = from;
    return LUA_OK;
}

#include "../../src/lua/dialect.h"

int main(void) {
    lua_State *L = luaL_newstate();
    lua_State *thread = lua_newthread(L);
    const bool right = eb_lua_close_thread(L, thread) == LUA_OK && closed == thread && closer == L;
    lua_close(L);
    return !right;
}
