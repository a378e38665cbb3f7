// Watchers, and the calls that a frame makes.
#include "binding.h"

const eb_lua_option eb_lua_frame_options[] = {
    {"owner", LUA_TNUMBER}, {"repeating", LUA_TBOOLEAN}, {0}};

// A watcher's hook holds a table of its two functions.
enum { PREDICATE = 1, CALLBACK };

typedef struct question {
    const eb_lua_hook *hook;
    int function;
    bool answer;
} question;

static int ask(lua_State *L) {
    question *asked = lua_touserdata(L, 1);
    eb_lua_push_ref(asked->hook->link, L, asked->hook->callback);
    lua_rawgeti(L, -1, asked->function);
    lua_call(L, 0, 1);
    asked->answer = lua_toboolean(L, -1);
    return 0;
}

static bool call_watcher(const eb_lua_hook *hook, int function) {
    const eb_lua_call call = {hook->link, eb_watcher_catcher(hook->bus), NULL, EB_WORLD};
    question asked = {hook, function, false};
    eb_lua_run(&call, ask, &asked);

    return asked.answer;
}

static bool poll(void *user) {
    return call_watcher(user, PREDICATE);
}

static void fire(void *user) {
    call_watcher(user, CALLBACK);
}

static int watch(lua_State *L) {
    eb_lua_check_link(L, 1);
    luaL_checktype(L, 1 + PREDICATE, LUA_TFUNCTION);
    luaL_checktype(L, 1 + CALLBACK, LUA_TFUNCTION);
    const int first = eb_lua_push_options(L, 2 + CALLBACK, eb_lua_frame_options);
    lua_createtable(L, 2, 0);
    const int functions = lua_gettop(L);
    for (int function = PREDICATE; function <= CALLBACK; function++) {
        lua_pushvalue(L, 1 + function);
        lua_rawseti(L, functions, function);
    }
    eb_lua_handle *handle = eb_lua_new_handle(L, EB_LUA_WATCHER);
    eb_lua_hook *hook = eb_lua_new_hook(L, handle, EB_ANY, "", functions);
    const eb_watcher_options options = {.user = hook,
                                        .owner = (eb_address)lua_tointeger(L, first),
                                        .destroy = eb_lua_free_hook,
                                        .repeat = lua_toboolean(L, first + 1)};
    if (!eb_lua_commit_hook(hook, handle, eb_watch_raw(hook->bus, poll, fire, &options).id)) {
        eb_lua_refuse(L, "watch");
    }
    return 1;
}

static int update(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const double seconds = eb_lua_check_seconds(L, 2);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = eb_update(catcher.bus, seconds);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, "update");
    return 0;
}

static int dispatch_queued(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const lua_Integer budget = luaL_optinteger(L, 2, LUA_MAXINTEGER);
    luaL_argcheck(L, budget >= 0, 2, "a budget cannot be negative");
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = budget < PTRDIFF_MAX ? eb_dispatch_some(catcher.bus, (size_t)budget)
                                                  : eb_dispatch_queued(catcher.bus);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, "dispatch_queued");
    return 0;
}

static int has_queued(lua_State *L) {
    lua_pushboolean(L, eb_has_queued(eb_lua_bus(L, eb_lua_check_link(L, 1))));
    return 1;
}

const luaL_Reg eb_lua_frame_methods[] = {
    {"watch", watch},
    {"update", update},
    {"dispatch_queued", dispatch_queued},
    {"has_queued", has_queued},
    {0},
};
