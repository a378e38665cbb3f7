// Calls from the bus into Lua, and the way back for their errors.
#include "binding.h"

// A thread that runs one callback at a time. The host may suspend its fiber inside a callback, so
// callbacks that C set off cannot share a stack.
typedef struct eb_lua_runner {
    lua_State *L;
    struct eb_lua_runner *next;
} eb_lua_runner;

int eb_lua_ref(const eb_lua_link *link, lua_State *L) {
    eb_lua_push_slot(link, L, EB_LUA_REFS);
    lua_insert(L, -2);
    const int ref = luaL_ref(L, -2);
    lua_pop(L, 1);
    return ref;
}

void eb_lua_enter(lua_State *L, eb_lua_link *link, eb_lua_catcher *catcher) {
    eb_bus *bus = eb_lua_bus(L, link);
    *catcher = (eb_lua_catcher){.base = {(uintptr_t)link}, .bus = bus, .L = L, .error = LUA_NOREF};
    catcher->outer = eb_swap_catcher(bus, &catcher->base);
    link->calls++;
}

void eb_lua_leave(eb_lua_link *link, eb_lua_catcher *catcher) {
    link->calls--;
    eb_swap_catcher(catcher->bus, catcher->outer);
    if (catcher->error == LUA_REFNIL) {
        eb_lua_raise(catcher->L, "not enough memory");
    }
    if (catcher->error != LUA_NOREF) {
        eb_lua_push_ref(link, catcher->L, catcher->error);
        luaL_unref(link->vault, EB_LUA_REFS, catcher->error);
        lua_error(catcher->L);
    }
}

int eb_lua_add_traceback(lua_State *L) {
    if (lua_isnil(L, 1)) {
        luaL_traceback(L, L, "nil", 1);
    } else if (lua_type(L, 1) == LUA_TSTRING &&
               strstr(lua_tostring(L, 1), "\nstack traceback:") == NULL) {
        luaL_traceback(L, L, "", 1);
        lua_concat(L, 2);
    }
    return 1;
}

// Calls one of the module's own functions on the spare thread, with `count` values from `from`.
static bool call_aside(const eb_lua_link *link, lua_CFunction function, const void *argument,
                       lua_State *from, int count) {
    if (!lua_checkstack(link->spare, 2 + count)) {
        lua_pop(from, count);
        return false;
    }
    lua_pushcfunction(link->spare, function);
    lua_pushlightuserdata(link->spare, (void *)argument);
    lua_xmove(from, link->spare, count);
    if (lua_pcall(link->spare, 1 + count, 0, 0) != LUA_OK) {
        lua_pop(link->spare, 1);
        return false;
    }
    return true;
}

// The catcher, if it still has room for an error.
static eb_lua_catcher *taker_of(const eb_lua_call *call) {
    eb_lua_catcher *catcher = eb_lua_own_catcher(call->link, call->catcher);
    return catcher != NULL && catcher->error == LUA_NOREF ? catcher : NULL;
}

static void log_error(const eb_lua_call *call, const char *text) {
    eb_log(call->link->bus, EB_OK, call->name, call->address, "Lua error: %s", text);
}

static int hand_over(lua_State *L) {
    const eb_lua_call *call = lua_touserdata(L, 1);
    eb_lua_catcher *catcher = taker_of(call);
    if (catcher != NULL) {
        catcher->error = eb_lua_ref(call->link, L);
    } else {
        // The log takes one line.
        const char *text = luaL_gsub(L, luaL_tolstring(L, 2, NULL), "\n\t", " | ");
        log_error(call, luaL_gsub(L, text, "\n", " | "));
    }
    return 0;
}

static void report_loss(const eb_lua_call *call) {
    eb_lua_catcher *catcher = taker_of(call);
    if (catcher != NULL) {
        catcher->error = LUA_REFNIL;
    } else {
        log_error(call, "not enough memory, or an error that cannot be shown");
    }
}

void eb_lua_report(const eb_lua_call *call, lua_State *L) {
    // Not on `L`, whose error may be that it has no stack left.
    if (!call_aside(call->link, hand_over, call, L, 1)) {
        report_loss(call);
    }
}

static bool run_on(lua_State *L, const eb_lua_call *call, lua_CFunction body, void *argument) {
    if (!lua_checkstack(L, 3)) {
        report_loss(call);
        return false;
    }
    lua_pushcfunction(L, eb_lua_add_traceback);
    lua_pushcfunction(L, body);
    lua_pushlightuserdata(L, argument);
    const bool done = lua_pcall(L, 1, 0, -3) == LUA_OK;
    if (!done) {
        eb_lua_report(call, L);
    }
    lua_pop(L, 1);
    return done;
}

static int add_runner(lua_State *L) {
    eb_lua_link *link = lua_touserdata(L, 1);
    eb_lua_runner *runner = lua_newuserdatauv(L, sizeof *runner, 1);
    runner->L = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    eb_lua_ref(link, L);
    runner->next = link->idle;
    link->idle = runner;
    return 0;
}

static bool run_apart(const eb_lua_call *call, lua_CFunction body, void *argument) {
    eb_lua_link *link = call->link;
    if (link->idle == NULL && !call_aside(link, add_runner, link, link->spare, 0)) {
        report_loss(call);
        return false;
    }
    eb_lua_runner *runner = link->idle;
    link->idle = runner->next;
    // A host's debugger or instruction limit covers callbacks too.
    if (lua_gethookmask(link->main) != 0 || lua_gethookmask(runner->L) != 0) {
        lua_sethook(runner->L, lua_gethook(link->main), lua_gethookmask(link->main),
                    lua_gethookcount(link->main));
    }
    const bool done = run_on(runner->L, call, body, argument);
    runner->next = link->idle;
    link->idle = runner;
    return done;
}

bool eb_lua_run(const eb_lua_call *call, lua_CFunction body, void *argument) {
    const eb_lua_catcher *catcher = eb_lua_own_catcher(call->link, call->catcher);
    call->link->calls++;
    const bool done = catcher != NULL ? run_on(catcher->L, call, body, argument)
                                      : run_apart(call, body, argument);
    call->link->calls--;
    return done;
}
