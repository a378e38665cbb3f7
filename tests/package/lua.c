// An outside engine that embeds Lua. It succeeds if it hears what a script emits.
#include <eventbus/eventbus.h>
#include <eventbus/lua.h>

#include <lauxlib.h>

EB_EVENT(Scored, "package.Scored", (int, points));

static void add(Scored *event, eb_context *ctx) {
    *(int *)ctx->user += event->points;
}

int main(void) {
    int score = 0;
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, 7, Scored, add, .user = &score);

    lua_State *L = luaL_newstate();
    eb_lua_push_bus(L, bus);
    lua_setglobal(L, "bus");
    const int failed = luaL_dostring(L, "bus:emit(7, 'package.Scored', { points = 5 })");
    lua_close(L);

    eb_bus_destroy(bus);
    return !failed && score == 5 ? 0 : 1;
}
