// Calls from the bus into Lua, and the way back for their errors.
#include "binding.h"

// A thread that runs one callback at a time. The host may suspend its fiber inside a callback, so
// callbacks that C set off cannot share a stack.
typedef struct eb_lua_runner {
    lua_State *L;
    struct eb_lua_runner *next;
} eb_lua_runner;

typedef struct job {
    eb_lua_body body;
    void *argument;
    lua_State *debugged; // The thread whose debug hook it gets, or NULL.
} job;

// A callback that is further than this from the last is taken to be on another fiber's stack.
enum { LONGEST_STEP = 16 * 1024 };

int eb_lua_ref(const eb_lua_link *link, lua_State *L) {
    eb_lua_push_slot(link, L, EB_LUA_REFS);
    lua_insert(L, -2);
    const int ref = luaL_ref(L, -2);
    lua_pop(L, 1);
    return ref;
}

void eb_lua_rethrow(const eb_lua_link *link, const eb_lua_catcher *catcher) {
    if (catcher->error != LUA_REFNIL) {
        eb_lua_push_ref(link, catcher->L, catcher->error);
        luaL_unref(link->vault, EB_LUA_REFS, catcher->error);
        lua_error(catcher->L);
    }
    eb_lua_raise(catcher->L, "not enough memory");
}

eb_lua_chain eb_lua_extend_chain(eb_lua_link *link) {
    const eb_lua_chain outer = link->chain;
#ifdef __GNUC__
    // A sanitizer may keep local variables off the stack.
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
#else
    const uintptr_t frame = (uintptr_t)&outer;
#endif
    const uintptr_t step = outer.frame - frame;
    link->chain = step < LONGEST_STEP ? (eb_lua_chain){frame, outer.bytes + step, outer.length + 1}
                                      : (eb_lua_chain){frame, 0, 1};
    return outer;
}

// The bus measures the stack too, but only now and then, and a level of Lua can be larger than it
// expects: LuaJIT's string.gsub() alone takes 8 KB.
static bool is_runaway(const eb_lua_call *call) {
    const size_t bytes = call->link->chain.bytes;
    return bytes != 0 && bytes > eb_bus_describe(call->bus)->max_stack;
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

// The job is the last argument.
int eb_lua_do_job(lua_State *L) {
    const job *work = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (work->debugged != NULL) {
        eb_lua_copy_debug_hook(L, work->debugged, L);
    }
    work->body(L, work->argument);
    return 0;
}

// Runs the module's own code on the spare thread, with `count` values from `from`.
static bool call_aside(const eb_lua_link *link, job work, lua_State *from, int count) {
    if (!lua_checkstack(link->spare, 2 + count)) {
        lua_pop(from, count);
        return false;
    }
    eb_lua_push_slot(link, link->spare, EB_LUA_DO_JOB);
    lua_xmove(from, link->spare, count);
    lua_pushlightuserdata(link->spare, &work);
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
    eb_log(call->bus, EB_OK, call->name, call->address, "Lua error: %s", text);
}

static void hand_over(lua_State *L, void *argument) {
    const eb_lua_call *call = argument;
    eb_lua_catcher *catcher = taker_of(call);
    if (catcher != NULL) {
        catcher->error = eb_lua_ref(call->link, L);
    } else {
        // The log takes one line.
        const char *text = luaL_gsub(L, luaL_tolstring(L, 1, NULL), "\n\t", " | ");
        log_error(call, luaL_gsub(L, text, "\n", " | "));
    }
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
    if (!call_aside(call->link, (job){hand_over, (void *)call, NULL}, L, 1)) {
        report_loss(call);
    }
}

static bool run_on(lua_State *L, const eb_lua_call *call, job *work) {
    if (!lua_checkstack(L, 3)) {
        report_loss(call);
        return false;
    }
    eb_lua_push_slot(call->link, L, EB_LUA_TRACEBACK);
    eb_lua_push_slot(call->link, L, EB_LUA_DO_JOB);
    lua_pushlightuserdata(L, work);
    const bool done = lua_pcall(L, 1, 0, -3) == LUA_OK;
    if (!done) {
        eb_lua_report(call, L);
    }
    lua_pop(L, 1);
    return done;
}

static void add_runner(lua_State *L, void *argument) {
    eb_lua_link *link = argument;
    eb_lua_runner *runner = lua_newuserdatauv(L, sizeof *runner, 1);
    runner->L = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    eb_lua_ref(link, L);
    runner->next = link->idle;
    link->idle = runner;
}

static bool run_apart(const eb_lua_call *call, job *work) {
    eb_lua_link *link = call->link;
    if (link->idle == NULL && !call_aside(link, (job){add_runner, link, NULL}, link->spare, 0)) {
        report_loss(call);
        return false;
    }
    eb_lua_runner *runner = link->idle;
    link->idle = runner->next;
    const bool done = run_on(runner->L, call, work);
    runner->next = link->idle;
    link->idle = runner;
    return done;
}

bool eb_lua_run(const eb_lua_call *call, eb_lua_body body, void *argument) {
    eb_lua_link *link = call->link;
    const eb_lua_catcher *catcher = eb_lua_own_catcher(link, call->catcher);
    link->calls++;
    const eb_lua_chain outer = eb_lua_extend_chain(link);
    if (is_runaway(call)) {
        // The callback still runs, and the bus refuses what it sends.
        eb_report_runaway(call->bus, call->name, call->address);
    }
    const bool done =
        catcher != NULL && link->chain.length <= EB_LUA_SHORT_CHAIN
            ? run_on(catcher->L, call, &(job){body, argument, NULL})
            : run_apart(call, &(job){body, argument, catcher != NULL ? catcher->L : link->main});
    link->chain = outer;
    link->calls--;
    return done;
}
