// Timers and clocks.
#include "events.h"

unsigned eb_lua_check_clock(lua_State *L, int index) {
    const size_t clock = lua_isnoneornil(L, index) ? 0 : eb_lua_check_count(L, index);
    if (clock >= EB_CLOCKS) {
        eb_lua_raise(L, "a clock is 0 to %d, not %d", EB_CLOCKS - 1, (int)clock);
    }
    return (unsigned)clock;
}

static eb_timer_options read_options(lua_State *L, int index) {
    enum { OWNER, REPEATING, FIRST, COUNT, CLOCK };
    static const eb_lua_option known[] = {{"owner", EB_LUA_ADDRESS}, {"repeating", LUA_TBOOLEAN},
                                          {"first", EB_LUA_SECONDS}, {"count", EB_LUA_COUNT},
                                          {"clock", EB_LUA_COUNT},   {0}};
    const int first = eb_lua_push_options(L, index, known);
    eb_timer_options options = {.owner = eb_lua_to_address(L, first + OWNER),
                                .repeat = lua_toboolean(L, first + REPEATING),
                                .first = lua_tonumber(L, first + FIRST),
                                .count = (uint64_t)lua_tonumber(L, first + COUNT),
                                .clock = eb_lua_check_clock(L, first + CLOCK),
                                .destroy = eb_lua_free_hook};
    // To the bus a zero means that the option was left out.
    if (options.count == 0 && !lua_isnil(L, first + COUNT)) {
        eb_lua_raise(L, "option 'count' takes 1 or more");
    }
    options.repeat |= options.count != 0;
    if (!lua_isnil(L, first + FIRST)) {
        luaL_argcheck(L, options.repeat, index, "option 'first' is for a repeating timer");
        options.first = options.first > 1e-9 ? options.first : 1e-9;
    }
    return options;
}

static int enqueue_after(lua_State *L) {
    enum { SECONDS = 2, TARGET, TYPE, FIELDS, OPTIONS };
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const double seconds = eb_lua_check_seconds(L, SECONDS);
    lua_settop(L, OPTIONS);
    eb_timer_options options = read_options(L, OPTIONS);
    luaL_argcheck(L, seconds > 0 || !options.repeat, SECONDS, "a repeating timer needs a period");
    eb_lua_handle *handle = eb_lua_new_handle(L, link, EB_LUA_TIMER, 0);
    const int result = lua_gettop(L);
    eb_lua_draft event;
    event.address = eb_lua_check_target(L, TARGET);
    eb_lua_build(L, link, TYPE, FIELDS, 1, &event);
    options.user = eb_lua_new_hook(L, link, &eb_lua_timer_kind, EB_WORLD, "", 0);

    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_timer timer = eb_enqueue_after_raw(catcher.bus, seconds, event.address,
                                                event.layout->type, event.data, &options);
    handle->id = eb_lua_commit_hook(options.user, timer.id);
    const bool refused =
        timer.id == 0 && !eb_lua_is_gone(catcher.bus, event.address, options.owner);
    eb_lua_discard(&event);
    eb_lua_leave(link, &catcher);
    if (refused) {
        eb_lua_refuse(L, event.layout->name);
    }
    lua_settop(L, result);
    return 1;
}

static int find_timer(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_new_handle(L, link, EB_LUA_TIMER, eb_lua_check_address(L, 2));
    return 1;
}

static int cancel_at(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_address(L, 2);
    const eb_type type = {.name = eb_lua_check_type(L, 3).name, .size = 1, .alignment = 1};
    lua_pushinteger(L, (lua_Integer)eb_cancel_at_raw(eb_lua_bus(L, link), address, &type));
    return 1;
}

static int set_time_scale(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const double scale = luaL_checknumber(L, 3);
    luaL_argcheck(L, scale >= 0 && isfinite(scale), 3, "a scale is zero or more, and finite");
    const unsigned clock = eb_lua_check_clock(L, 2);
    eb_lua_check_status(L, eb_set_time_scale(eb_lua_bus(L, link), clock, scale), "set_time_scale");
    return 0;
}

static int time_scale(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const unsigned clock = eb_lua_check_clock(L, 2);
    lua_pushnumber(L, eb_time_scale(eb_lua_bus(L, link), clock));
    return 1;
}

static void push_pending(lua_State *L, eb_lua_link *link, const eb_pending *pending) {
    const eb_lua_layout *layout =
        eb_lua_layout_of(L, link, eb_find_type(link->bus, pending->type->name));
    lua_newtable(L);
    lua_pushstring(L, layout->name);
    lua_setfield(L, -2, "name");
    eb_lua_set_count(L, "address", pending->address);
    eb_lua_push_fields(L, layout, pending->event);
    lua_setfield(L, -2, "fields");
    lua_pushnumber(L, pending->queued ? 0 : pending->time_left);
    lua_setfield(L, -2, "time_left");
    if (pending->timer.id != 0) {
        eb_lua_new_handle(L, link, EB_LUA_TIMER, pending->timer.id);
        lua_setfield(L, -2, "timer");
    }
}

static int walk_pending(lua_State *L) {
    eb_lua_link *link = lua_touserdata(L, 1);
    eb_pending_walk walk = eb_walk_pending(eb_lua_bus(L, link), eb_lua_to_address(L, 2));
    lua_newtable(L);
    for (eb_pending pending; eb_next_pending(&walk, &pending);) {
        if (!pending.transient) {
            push_pending(L, link, &pending);
            eb_lua_keep(L, 3);
        }
    }
    return 1;
}

// The collector waits, since a finalizer could cancel an event while it is being read.
static int list_pending(lua_State *L) {
    eb_lua_check_link(L, 1);
    eb_lua_check_address(L, 2);
    lua_settop(L, 2);
    lua_pushcfunction(L, walk_pending);
    lua_insert(L, 1);
    const bool running = lua_gc(L, LUA_GCISRUNNING, 0) == 1;
    if (running) {
        lua_gc(L, LUA_GCSTOP, 0);
    }
    const int status = lua_pcall(L, 2, 1, 0);
    if (running) {
        lua_gc(L, LUA_GCRESTART, 0);
    }
    return status == LUA_OK ? 1 : lua_error(L);
}

const luaL_Reg eb_lua_timer_methods[] = {
    {"enqueue_after", enqueue_after},
    {"timer", find_timer},
    {"cancel_at", cancel_at},
    {"set_time_scale", set_time_scale},
    {"time_scale", time_scale},
    {"pending", list_pending},
    {0},
};
