// Lua: an engine hands its bus to a script, and each hears the other's events.
#include <eventbus/eventbus.h>
#include <eventbus/lua.h>

#include <lauxlib.h>
#include <lualib.h>

#include <stdio.h>

EB_EVENT(Damaged, "game.Damaged", (float, amount), (const char *, source, "unknown"));
EB_EVENT(Dialog, "game.Dialog", (const char *, text, ""));

enum { HERO = 1, FRAMES_PER_SECOND = 60 };

static void hurt(Damaged *event, eb_context *ctx) {
    (void)ctx;
    printf("the hero takes %g from %s\n", event->amount, event->source);
}

static void show(Dialog *event, eb_context *ctx) {
    (void)ctx;
    printf("\"%s\"\n", event->text);
}

// Runs the script with the bus and the hero as its arguments. Each of these calls may raise.
static int start_script(lua_State *L) {
    eb_bus *bus = lua_touserdata(L, 1);
    luaL_openlibs(L);
    if (luaL_loadfile(L, lua_touserdata(L, 2)) != LUA_OK) {
        return lua_error(L);
    }
    eb_lua_push_bus(L, bus);
    lua_pushinteger(L, HERO);
    lua_call(L, 2, 0);
    return 0;
}

static void play(eb_bus *bus) {
    for (int second = 0; second < 4; second++) {
        eb_emit(bus, HERO, Damaged, .amount = 10, .source = second == 0 ? "fire" : "a trap");
        for (int frame = 0; frame < FRAMES_PER_SECOND; frame++) {
            eb_update(bus, 1.0 / FRAMES_PER_SECOND);
        }
    }
    eb_despawn(bus, HERO);
}

int main(int argc, char **argv) {
    lua_State *L = luaL_newstate();
    if (L == NULL) {
        return 1;
    }
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, HERO, Damaged, hurt);
    eb_observe(bus, EB_WORLD, Dialog, show);

    lua_pushcfunction(L, start_script);
    lua_pushlightuserdata(L, bus);
    lua_pushlightuserdata(L, argc > 1 ? argv[1] : SCRIPT);
    const bool started = lua_pcall(L, 2, 0, 0) == LUA_OK;
    if (started) {
        play(bus);
    } else {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    }
    lua_close(L);
    eb_bus_destroy(bus);
    return !started;
}
