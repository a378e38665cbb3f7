// Usage: host SCRIPT [ARGS...]
// An interpreter that is built as the module is, with any sanitizers. The script gets this
// program's path, its own, and the arguments.
#include "state.h"

int main(int argc, char **argv) {
    lua_State *L = new_state();
    int status = luaL_loadfile(L, argv[1]);
    if (status == LUA_OK) {
        for (int i = 0; i < argc; i++) {
            lua_pushstring(L, argv[i]);
        }
        status = lua_pcall(L, argc, 0, 0);
    }
    if (status != LUA_OK) {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    }
    lua_close(L);
    return status != LUA_OK;
}
