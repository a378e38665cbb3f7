// Coroutines that wait for an event or a time, and callbacks that run as coroutines.
#include "events.h"

// A parked coroutine. An observer, a timer or both hold it, and it holds its thread and its bus.
typedef struct eb_lua_wait {
    eb_lua_link *link;
    lua_State *thread;
    eb_observer observer;
    eb_timer timer;
    int hooks; // Those that still hold it.
    enum { STARTING, PARKED, WOKEN, OVER } state;
} eb_lua_wait;

typedef struct eb_lua_alarm {
    eb_lua_hook *hook;
} eb_lua_alarm;
EB_ADOPT(eb_lua_alarm, EB_LUA_ALARM);

// Resumes a thread with the `count` values on top of `L`, and returns its status.
static int resume(lua_State *L, lua_State *thread, int count) {
    lua_xmove(L, thread, count);
    return eb_lua_resume_thread(L, thread, count);
}

static void raise_failure(lua_State *L, lua_State *thread) {
    lua_xmove(thread, L, 1);
    if (lua_type(L, -1) == LUA_TSTRING) {
        luaL_traceback(L, thread, "", 0);
        lua_concat(L, 2);
    }
    // As coroutine.wrap() does, close the variables of the coroutine that died.
    eb_lua_close_thread(L, thread);
    lua_settop(thread, 0);
    lua_error(L);
}

// The coroutine gets an event of its own, which it can still read after it has waited.
static int run_async(lua_State *L) {
    const int count = lua_gettop(L);
    const eb_lua_event *given = eb_lua_test_class(L, 1, &eb_lua_event_class);
    const eb_lua_loan *loan = given != NULL ? given->loan : NULL;
    eb_lua_event *own = NULL;
    if (loan != NULL) {
        own = eb_lua_new_event(L, loan->layout->link, true);
        lua_replace(L, 1);
    }
    lua_State *thread = lua_newthread(L);
    eb_lua_copy_debug_hook(L, L, thread);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_xmove(L, thread, 1);
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(L, i);
    }
    if (own != NULL) {
        own->loan = loan;
    }
    const int status = resume(L, thread, count);
    if (own != NULL) {
        own->loan = NULL;
    }
    if (status > LUA_YIELD) {
        raise_failure(L, thread);
    }
    if (status == LUA_YIELD && own != NULL) {
        eb_lua_outlive(L, 1, loan);
    }
    return 0;
}

void eb_lua_make_async(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_pushcclosure(L, run_async, 1);
    lua_replace(L, index);
}

static void end_coroutine(lua_State *L, void *argument) {
    eb_lua_wait *wait = argument;
    wait->state = OVER;
    if (eb_lua_close_thread(L, wait->thread) != LUA_OK) {
        lua_xmove(wait->thread, L, 1);
        lua_error(L);
    }
}

void eb_lua_leave_wait(eb_lua_wait *wait, eb_bus *bus) {
    if (--wait->hooks == 0 && wait->state == PARKED) {
        eb_lua_run(&(eb_lua_call){wait->link, bus, NULL, NULL, EB_WORLD}, end_coroutine, wait);
    }
}

typedef struct wakening {
    eb_lua_wait *wait;
    void *event; // NULL for a timer.
    eb_context *ctx;
} wakening;

static void wake(lua_State *L, void *argument) {
    const wakening *self = argument;
    if (self->event != NULL) {
        const eb_lua_loan loan = eb_lua_borrow(L, self->wait->link, self->ctx, self->event);
        eb_lua_push_copy(L, &loan);
        eb_lua_push_natural(L, self->ctx->target);
    }
    lua_State *thread = self->wait->thread;
    if (self->wait->state != PARKED || lua_status(thread) != LUA_YIELD) {
        return;
    }
    if (!lua_checkstack(thread, LUA_MINSTACK / 2)) {
        eb_lua_raise(L, "not enough memory");
    }
    self->wait->state = WOKEN;
    if (resume(L, thread, lua_gettop(L)) > LUA_YIELD) {
        raise_failure(L, thread);
    }
}

static void wake_up(const eb_lua_hook *hook, void *event, eb_context *ctx) {
    const eb_lua_call call = {hook->link, hook->bus, eb_event_catcher(ctx),
                              event != NULL ? hook->name : NULL, ctx->address};
    if (!eb_lua_run(&call, wake, &(wakening){hook->wait, event, ctx})) {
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

static eb_lua_hook *join(eb_lua_hook *hook, eb_lua_wait *wait) {
    hook->wait = wait;
    wait->hooks++;
    return hook;
}

// The wait is on top of the stack.
static void set_alarm(lua_State *L, eb_lua_wait *wait, double seconds, eb_timer_options options) {
    eb_lua_link *link = wait->link;
    eb_bus *bus = eb_lua_bus(L, link);
    if (!eb_is_observing(bus, link->waker)) {
        link->waker =
            eb_observe(bus, EB_ANY, eb_lua_alarm, hear_alarm, .user = link, .priority = INT_MAX);
        eb_lua_check_status(L, link->waker.id != 0 ? EB_OK : EB_ERR_MEMORY, "sleep");
    }
    const eb_lua_alarm alarm = {
        join(eb_lua_new_hook(L, link, &eb_lua_timer_kind, EB_WORLD, "", lua_gettop(L)), wait)};
    options.transient = true;
    options.user = alarm.hook;
    options.destroy = eb_lua_free_hook;
    link->calls++;
    wait->timer =
        eb_enqueue_after_raw(bus, seconds, EB_WORLD, eb_type_of(eb_lua_alarm), &alarm, &options);
    eb_lua_commit_hook(alarm.hook, wait->timer.id);
    const bool refused = wait->timer.id == 0 && !eb_lua_is_gone(bus, EB_WORLD, options.owner);
    link->calls--;
    if (refused) {
        eb_lua_refuse(L, "sleep");
    }
}

// Ends the wait at index 1, and says whether the bus woke it.
static bool end_wait(lua_State *L) {
    eb_lua_wait *wait = lua_touserdata(L, 1);
    const bool woken = wait->state == WOKEN;
    wait->state = OVER;
    if (wait->link->bus != NULL && wait->hooks != 0) {
        eb_unobserve(wait->link->bus, wait->observer);
        eb_cancel(wait->link->bus, wait->timer);
    }
    return woken;
}

static int close_wait(lua_State *L) {
    end_wait(L);
    return 0;
}

static const luaL_Reg metamethods[] = {{"__close", close_wait}, {0}};
static const eb_lua_class wait_class = {"eventbus.Wait", metamethods, NULL, NULL};

static eb_lua_wait *new_wait(lua_State *L) {
    if (!lua_isyieldable(L)) {
        eb_lua_raise(L, "only a coroutine can wait: give a callback the option `async`, or start "
                        "one with coroutine.wrap()");
    }
    eb_lua_wait *wait = lua_newuserdatauv(L, sizeof *wait, 2);
    *wait = (eb_lua_wait){.link = lua_touserdata(L, 1), .thread = L};
    lua_pushthread(L);
    lua_setiuservalue(L, -2, 1);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 2);
    eb_lua_push_class(L, &wait_class);
    lua_setmetatable(L, -2);
    return wait;
}

// Returning at once would turn a script's loop of waits into a hang.
static int park(lua_State *L, eb_lua_wait *wait) {
    if (wait->hooks == 0) {
        eb_lua_raise(L, "nothing can end this wait: its entity or its owner is dead");
    }
    wait->state = PARKED;
    return 1;
}

static int begin_wait(lua_State *L) {
    enum { OWNER, TIMEOUT, CLOCK };
    static const eb_lua_option known[] = {
        {"owner", EB_LUA_ADDRESS}, {"timeout", EB_LUA_SECONDS}, {"clock", EB_LUA_COUNT}, {0}};
    eb_lua_check_link(L, 1);
    lua_settop(L, 4);
    const int first = eb_lua_push_options(L, 4, known);
    const eb_timer_options options = {.owner = eb_lua_to_address(L, first + OWNER),
                                      .clock = eb_lua_check_clock(L, first + CLOCK)};
    eb_lua_wait *wait = new_wait(L);
    wait->observer.id =
        eb_lua_add_observer(L, join(eb_lua_new_observer(L, lua_gettop(L)), wait), hear_event,
                            (eb_observer_options){.owner = options.owner, .once = true});
    if (!lua_isnil(L, first + TIMEOUT)) {
        set_alarm(L, wait, lua_tonumber(L, first + TIMEOUT), options);
    }
    return park(L, wait);
}

static int finish_wait(lua_State *L) {
    const bool woken = end_wait(L);
    if (!woken || lua_gettop(L) == 1) {
        lua_pushnil(L);
        lua_pushstring(L, woken ? "timeout" : "interrupted");
    }
    return 2;
}

static int begin_sleep(lua_State *L) {
    static const eb_lua_option known[] = {{"owner", EB_LUA_ADDRESS}, {"clock", EB_LUA_COUNT}, {0}};
    eb_lua_check_link(L, 1);
    const double seconds = eb_lua_check_seconds(L, 2);
    const int first = eb_lua_push_options(L, 3, known);
    const eb_timer_options options = {.owner = eb_lua_to_address(L, first),
                                      .clock = eb_lua_check_clock(L, first + 1)};
    eb_lua_wait *wait = new_wait(L);
    set_alarm(L, wait, seconds, options);
    return park(L, wait);
}

static int finish_sleep(lua_State *L) {
    lua_pushboolean(L, end_wait(L));
    return 1;
}

void eb_lua_add_wait_methods(lua_State *L) {
    static const eb_lua_waiting for_event = {begin_wait, finish_wait};
    static const eb_lua_waiting for_time = {begin_sleep, finish_sleep};
    eb_lua_push_waiting(L, &for_event);
    lua_setfield(L, -2, "wait");
    eb_lua_push_waiting(L, &for_time);
    lua_setfield(L, -2, "sleep");
}
