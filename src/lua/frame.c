// Watchers, and the calls that a frame makes.
#include "binding.h"

// A watcher's hook holds a table of its two functions.
enum { PREDICATE = 1, CALLBACK };

typedef struct question {
    const eb_lua_hook *hook;
    int function;
    bool answer;
} question;

static void ask(lua_State *L, void *argument) {
    question *asked = argument;
    eb_lua_push_ref(asked->hook->link, L, asked->hook->callback);
    lua_rawgeti(L, -1, asked->function);
    lua_call(L, 0, 1);
    asked->answer = lua_toboolean(L, -1);
}

static bool call_watcher(const eb_lua_hook *hook, int function) {
    const eb_lua_call call = {hook->link, hook->bus, eb_watcher_catcher(hook->bus), NULL, EB_WORLD};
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
    enum { OWNER, REPEATING, ASYNC };
    static const eb_lua_option known[] = {
        {"owner", EB_LUA_ADDRESS}, {"repeating", LUA_TBOOLEAN}, {"async", LUA_TBOOLEAN}, {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    luaL_checktype(L, 1 + PREDICATE, LUA_TFUNCTION);
    luaL_checktype(L, 1 + CALLBACK, LUA_TFUNCTION);
    const int first = eb_lua_push_options(L, 2 + CALLBACK, known);
    eb_watcher_options options = {.owner = eb_lua_to_address(L, first + OWNER),
                                  .destroy = eb_lua_free_hook,
                                  .repeat = lua_toboolean(L, first + REPEATING)};
    if (lua_toboolean(L, first + ASYNC)) {
        eb_lua_make_async(L, 1 + CALLBACK);
    }
    lua_createtable(L, 2, 0);
    const int functions = lua_gettop(L);
    for (int function = PREDICATE; function <= CALLBACK; function++) {
        lua_pushvalue(L, 1 + function);
        lua_rawseti(L, functions, function);
    }
    eb_lua_handle *handle = eb_lua_new_handle(L, link, EB_LUA_WATCHER, 0);
    options.user = eb_lua_new_hook(L, link, &eb_lua_watcher_kind, EB_WORLD, "", functions);
    link->calls++;
    handle->id = eb_lua_commit_hook(options.user, eb_watch_raw(link->bus, poll, fire, &options).id);
    const bool refused = handle->id == 0 && !eb_lua_is_gone(link->bus, EB_WORLD, options.owner);
    link->calls--;
    if (refused) {
        eb_lua_refuse(L, "watch");
    }
    return 1;
}

static size_t check_budget(lua_State *L, int index) {
    const double budget = luaL_optnumber(L, index, HUGE_VAL);
    luaL_argcheck(L, budget >= 0, index, "a budget cannot be negative");
    return budget < INT_MAX ? (size_t)budget : SIZE_MAX;
}

static int update(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const double seconds = eb_lua_check_seconds(L, 2);
    const size_t budget = check_budget(L, 3);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = eb_update_some(catcher.bus, seconds, budget);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, "update");
    return 0;
}

static int dispatch_queued(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const size_t budget = check_budget(L, 2);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = eb_dispatch_some(catcher.bus, budget);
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
