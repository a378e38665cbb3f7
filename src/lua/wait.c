// Coroutines that wait for an event or a time.
//
// A wait is an observer, a timer or both, whose hooks hold the coroutine. Their handles are
// to-be-closed values of the waiting call, so both go however that call ends.
#include "binding.h"

typedef struct eb_lua_alarm {
    eb_lua_hook *hook;
} eb_lua_alarm;
EB_ADOPT(eb_lua_alarm, EB_LUA_ALARM);

typedef struct wakening {
    const eb_lua_hook *hook;
    const void *event; // NULL for a timer.
    eb_context *ctx;
} wakening;

static int raise_failure(lua_State *L, lua_State *thread) {
    lua_xmove(thread, L, 1);
    if (lua_type(L, -1) == LUA_TSTRING) {
        luaL_traceback(L, thread, "", 0);
        lua_concat(L, 2);
    }
    // As coroutine.wrap() does, close the variables of the coroutine that died.
    lua_resetthread(thread);
    lua_settop(thread, 0);
    return lua_error(L);
}

static int resume(lua_State *L) {
    const wakening *wake = lua_touserdata(L, 1);
    eb_lua_push_ref(wake->hook->link, L, wake->hook->callback);
    lua_State *thread = lua_tothread(L, -1);
    lua_pushlightuserdata(L, wake->hook->link);
    if (wake->event != NULL) {
        eb_lua_push_copy(L, eb_event_type(wake->ctx), wake->event);
        lua_pushinteger(L, (lua_Integer)wake->ctx->target);
    }
    const int count = lua_gettop(L) - 2;
    if (lua_status(thread) != LUA_YIELD) {
        return 0;
    }
    if (!lua_checkstack(thread, count)) {
        eb_lua_raise(L, "not enough memory");
    }
    lua_xmove(L, thread, count);
    int results = 0;
    if (lua_resume(thread, L, count, &results) > LUA_YIELD) {
        return raise_failure(L, thread);
    }
    lua_pop(thread, results);
    return 0;
}

static void wake_up(const eb_lua_hook *hook, const void *event, eb_context *ctx) {
    const eb_lua_call call = {hook->link, eb_event_catcher(ctx), event != NULL ? hook->name : NULL,
                              ctx->address};
    if (!eb_lua_run(&call, resume, &(wakening){hook, event, ctx})) {
        eb_stop(ctx);
    }
}

static void hear_event(void *event, eb_context *ctx) {
    wake_up(ctx->user, event, ctx);
}

// Every state on the bus hears every alarm.
static void hear_alarm(eb_lua_alarm *alarm, eb_context *ctx) {
    if (alarm->hook != NULL && alarm->hook->link == ctx->user) {
        wake_up(alarm->hook, NULL, ctx);
    }
}

static void set_alarm(lua_State *L, eb_lua_handle *handle, int thread, double seconds,
                      eb_address owner) {
    eb_lua_link *link = handle->link;
    eb_bus *bus = eb_lua_bus(L, link);
    if (!eb_is_observing(bus, link->waker)) {
        link->waker =
            eb_observe(bus, EB_ANY, eb_lua_alarm, hear_alarm, .user = link, .priority = INT_MAX);
        eb_lua_check_status(L, link->waker.id != 0 ? EB_OK : EB_ERR_MEMORY, "sleep");
    }
    const eb_lua_alarm alarm = {eb_lua_new_hook(L, handle, EB_ANY, "", thread)};
    const eb_timer timer =
        eb_enqueue_value_after(bus, seconds, EB_WORLD, eb_lua_alarm, &alarm, .user = alarm.hook,
                               .owner = owner, .destroy = eb_lua_free_hook);
    if (!eb_lua_commit_hook(alarm.hook, handle, timer.id)) {
        eb_lua_refuse(L, "sleep");
    }
}

// Pushes the running coroutine, and returns its index.
static int push_parkable_thread(lua_State *L) {
    if (!lua_isyieldable(L)) {
        eb_lua_raise(L, "only a coroutine can wait, and not from inside a callback: start one with "
                        "coroutine.wrap()");
    }
    lua_pushthread(L);
    return lua_gettop(L);
}

static eb_lua_handle *push_closing_handle(lua_State *L, eb_lua_kind kind) {
    eb_lua_handle *handle = eb_lua_new_handle(L, kind);
    lua_toclose(L, -1);
    return handle;
}

// What resumed the coroutine follows `top`. The module starts it with the link, as a signature.
static bool woken_by_bus(lua_State *L, lua_KContext top) {
    const int signature = (int)top + 1;
    return lua_islightuserdata(L, signature) &&
           lua_touserdata(L, signature) == lua_touserdata(L, 1);
}

static int finish_wait(lua_State *L, int status, lua_KContext top) {
    (void)status;
    const bool woken = woken_by_bus(L, top);
    if (!woken || lua_gettop(L) == top + 1) {
        lua_settop(L, (int)top);
        lua_pushnil(L);
        lua_pushstring(L, woken ? "timeout" : "interrupted");
    }
    return 2;
}

static int wait_for_event(lua_State *L) {
    static const eb_lua_option known[] = {{"owner", LUA_TNUMBER}, {"timeout", LUA_TNONE}, {0}};
    eb_lua_check_link(L, 1);
    lua_settop(L, 4);
    const int first = eb_lua_push_options(L, 4, known);
    const eb_address owner = (eb_address)lua_tointeger(L, first);
    const bool timed = !lua_isnil(L, first + 1);
    if (timed && lua_type(L, first + 1) != LUA_TNUMBER) {
        eb_lua_raise(L, "option 'timeout' takes a number, not a %s", luaL_typename(L, first + 1));
    }
    const double timeout = timed ? eb_lua_check_seconds(L, first + 1) : 0;
    const int thread = push_parkable_thread(L);
    eb_lua_handle *timer = timed ? push_closing_handle(L, EB_LUA_TIMER) : NULL;
    eb_lua_add_observer(L, push_closing_handle(L, EB_LUA_OBSERVER), thread, hear_event,
                        (eb_observer_options){.owner = owner, .once = true});
    if (timed) {
        set_alarm(L, timer, thread, timeout, owner);
    }
    return lua_yieldk(L, 0, lua_gettop(L), finish_wait);
}

static int finish_sleep(lua_State *L, int status, lua_KContext top) {
    (void)status;
    const bool woken = woken_by_bus(L, top);
    lua_settop(L, (int)top);
    lua_pushboolean(L, woken);
    return 1;
}

static int wait_for_time(lua_State *L) {
    static const eb_lua_option known[] = {{"owner", LUA_TNUMBER}, {0}};
    eb_lua_check_link(L, 1);
    const double seconds = eb_lua_check_seconds(L, 2);
    const eb_address owner = (eb_address)lua_tointeger(L, eb_lua_push_options(L, 3, known));
    const int thread = push_parkable_thread(L);
    set_alarm(L, push_closing_handle(L, EB_LUA_TIMER), thread, seconds, owner);
    return lua_yieldk(L, 0, lua_gettop(L), finish_sleep);
}

const luaL_Reg eb_lua_wait_methods[] = {{"wait", wait_for_event}, {"sleep", wait_for_time}, {0}};
