#include "state.h"

lua_State *new_state(void) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    lua_getglobal(L, "package");
    lua_pushstring(L, SCRIPTS "/?.lua");
    lua_setfield(L, -2, "path");
    lua_pushstring(L, MODULE);
    lua_setfield(L, -2, "cpath");
    lua_pop(L, 1);
    return L;
}

lua_State *new_state_on(eb_bus *bus) {
    lua_State *L = new_state();
    eb_lua_push_bus(L, bus);
    lua_setglobal(L, "bus");
    run(L, "eventbus, check = require('eventbus'), require('check')");
    return L;
}

void run_at(lua_State *L, const char *code, const char *file, int line) {
    if (luaL_dostring(L, code)) {
        print_error("%s\n", lua_tostring(L, -1));
        _fail(file, line);
    }
}
