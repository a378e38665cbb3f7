// What scripts hold of an observer, a watcher or a timer.
#include "events.h"

static void remove_watcher(eb_lua_hook *hook) {
    eb_unwatch(hook->bus, (eb_watcher){hook->id});
}

static void remove_timer(eb_lua_hook *hook) {
    eb_cancel(hook->bus, (eb_timer){hook->id});
}

const eb_lua_kind eb_lua_watcher_kind = {remove_watcher};
const eb_lua_kind eb_lua_timer_kind = {remove_timer};

static const eb_lua_class handle_class;

static int cancel(lua_State *L) {
    const eb_lua_handle *self = eb_lua_check_class(L, 1, &handle_class);
    eb_bus *bus = self->link->bus;
    lua_pushboolean(L,
                    bus != NULL &&
                        (self->role == EB_LUA_OBSERVER  ? eb_unobserve(bus, (eb_observer){self->id})
                         : self->role == EB_LUA_WATCHER ? eb_unwatch(bus, (eb_watcher){self->id})
                                                        : eb_cancel(bus, (eb_timer){self->id})));
    return 1;
}

static bool is_registered(const eb_lua_handle *self) {
    const eb_bus *bus = self->link->bus;
    return bus != NULL &&
           (self->role == EB_LUA_OBSERVER  ? eb_is_observing(bus, (eb_observer){self->id})
            : self->role == EB_LUA_WATCHER ? eb_is_watching(bus, (eb_watcher){self->id})
                                           : eb_is_pending(bus, (eb_timer){self->id}));
}

static int is_active(lua_State *L) {
    lua_pushboolean(L, is_registered(eb_lua_check_class(L, 1, &handle_class)));
    return 1;
}

// The handle at index 1, which must have this role.
static const eb_lua_handle *check_role(lua_State *L, enum eb_lua_role role) {
    const eb_lua_handle *self = eb_lua_check_class(L, 1, &handle_class);
    luaL_argcheck(L, self->role == role, 1,
                  role == EB_LUA_TIMER ? "only a timer can do that"
                                       : "only an observer can do that");
    return self;
}

// A handle may go stale at any moment, so that is no error.
static int push_outcome(lua_State *L, bool active, eb_status status, const char *verb) {
    eb_lua_check_status(L, status, verb);
    lua_pushboolean(L, active);
    return 1;
}

static int mute(lua_State *L) {
    const eb_lua_handle *self = check_role(L, EB_LUA_OBSERVER);
    const bool muted = eb_lua_check_boolean(L, 2);
    const bool active = is_registered(self);
    return push_outcome(L, active,
                        active ? eb_mute(self->link->bus, (eb_observer){self->id}, muted) : EB_OK,
                        "mute");
}

static int pause_timer(lua_State *L) {
    const eb_lua_handle *self = check_role(L, EB_LUA_TIMER);
    const bool paused = eb_lua_check_boolean(L, 2);
    const bool active = is_registered(self);
    return push_outcome(
        L, active, active ? eb_pause_timer(self->link->bus, (eb_timer){self->id}, paused) : EB_OK,
        "pause");
}

static int reschedule(lua_State *L) {
    const eb_lua_handle *self = check_role(L, EB_LUA_TIMER);
    const double seconds = eb_lua_check_seconds(L, 2);
    const bool active = is_registered(self);
    return push_outcome(
        L, active, active ? eb_reschedule(self->link->bus, (eb_timer){self->id}, seconds) : EB_OK,
        "reschedule");
}

static int time_left(lua_State *L) {
    const eb_lua_handle *self = check_role(L, EB_LUA_TIMER);
    if (is_registered(self)) {
        lua_pushnumber(L, eb_time_left(self->link->bus, (eb_timer){self->id}));
    } else {
        lua_pushnil(L);
    }
    return 1;
}

static int get_id(lua_State *L) {
    eb_lua_push_natural(L, check_role(L, EB_LUA_TIMER)->id);
    return 1;
}

static int are_equal(lua_State *L) {
    const eb_lua_handle *a = eb_lua_test_class(L, 1, &handle_class);
    const eb_lua_handle *b = eb_lua_test_class(L, 2, &handle_class);
    lua_pushboolean(L, a != NULL && b != NULL && a->link == b->link && a->role == b->role &&
                           a->id == b->id);
    return 1;
}

static const luaL_Reg metamethods[] = {{"__close", cancel}, {"__eq", are_equal}, {0}};
static const luaL_Reg methods[] = {
    {"cancel", cancel},         {"is_active", is_active}, {"mute", mute}, {"pause", pause_timer},
    {"reschedule", reschedule}, {"time_left", time_left}, {"id", get_id}, {0}};
static const eb_lua_class handle_class = {"eventbus.Handle", metamethods,
                                          (const luaL_Reg *const[]){methods, NULL}, NULL};

eb_lua_handle *eb_lua_new_handle(lua_State *L, eb_lua_link *link, enum eb_lua_role role,
                                 uint64_t id) {
    eb_lua_push_slot(link, L, EB_LUA_SELF);
    eb_lua_handle *handle = eb_lua_new_object(L, &handle_class, sizeof *handle, lua_gettop(L));
    *handle = (eb_lua_handle){link, id, role};
    lua_replace(L, -2);
    return handle;
}

static int current_observer(lua_State *L) {
    const eb_lua_loan *event = eb_lua_check_event(L, 1);
    eb_lua_new_handle(L, event->layout->link, EB_LUA_OBSERVER, eb_current_observer(event->ctx).id);
    return 1;
}

static int current_timer(lua_State *L) {
    const eb_lua_loan *event = eb_lua_check_event(L, 1);
    const eb_firing firing = eb_event_firing(event->ctx);
    if (firing.timer.id == 0) {
        lua_pushnil(L);
        return 1;
    }
    eb_lua_new_handle(L, event->layout->link, EB_LUA_TIMER, firing.timer.id);
    lua_pushnumber(L, firing.late);
    eb_lua_push_natural(L, firing.skipped);
    return 3;
}

const luaL_Reg eb_lua_handle_functions[] = {
    {"observer", current_observer}, {"firing", current_timer}, {0}};
