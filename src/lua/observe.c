// Observers and entities.
#include "binding.h"

// The arguments that these methods start with.
enum { ADDRESS = 2, TYPE, CALLBACK };

// The event is at `index`, and a message handler follows it. A failure leaves its error.
static inline bool call_observer(lua_State *L, eb_lua_event *event, int index,
                                 const eb_lua_loan *loan) {
    const eb_lua_hook *hook = loan->ctx->user;
    eb_lua_push_ref(hook->link, L, hook->callback);
    lua_pushvalue(L, index);
    lua_pushinteger(L, (lua_Integer)loan->ctx->address);
    lua_pushinteger(L, (lua_Integer)loan->ctx->target);
    event->loan = loan;
    const int result = lua_pcall(L, 3, 0, index + 1);
    event->loan = NULL;
    return result == LUA_OK;
}

static int lend_and_call(lua_State *L) {
    eb_lua_loan *loan = lua_touserdata(L, 1);
    const eb_lua_hook *hook = loan->ctx->user;
    loan->layout = eb_lua_layout_of(L, hook->link, eb_event_type(loan->ctx));
    eb_lua_event *event = eb_lua_new_event(L, hook->link, false);
    lua_pushcfunction(L, eb_lua_add_traceback);
    return call_observer(L, event, 2, loan) ? 0 : lua_error(L);
}

// A script's own emit has made the event already, so nothing here can raise.
static bool call_for_emitter(const eb_lua_call *call, const eb_lua_catcher *emitter,
                             eb_context *ctx) {
    lua_State *L = emitter->L;
    emitter->loan->ctx = ctx;
    const bool done = call_observer(L, emitter->event, emitter->event_index, emitter->loan);
    if (!done) {
        eb_lua_report(call, L);
    }
    return done;
}

static void hear(void *data, eb_context *ctx) {
    const eb_lua_hook *hook = ctx->user;
    const eb_lua_call call = {hook->link, eb_event_catcher(ctx), hook->name, ctx->address};
    const eb_lua_catcher *emitter = eb_lua_own_catcher(call.link, call.catcher);
    const bool direct = emitter != NULL && emitter->loan != NULL && emitter->loan->data == data;
    if (!(direct ? call_for_emitter(&call, emitter, ctx)
                 : eb_lua_run(&call, lend_and_call, &(eb_lua_loan){.ctx = ctx, .data = data}))) {
        eb_stop(ctx);
    }
}

// Observing the bare name ties it to no layout, so the engine's type wins even if it comes later.
void eb_lua_add_observer(lua_State *L, eb_lua_handle *handle, int callback, eb_raw_callback thunk,
                         eb_observer_options options) {
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    const eb_lua_type type = eb_lua_check_type(L, TYPE);
    eb_lua_layout *layout = type.declaration != NULL ? eb_lua_bind(L, handle->link, type) : NULL;
    eb_lua_hook *hook = eb_lua_new_hook(L, handle, address, type.name, callback);
    hook->layout = layout;
    if (layout != NULL) {
        layout->observers++;
    }
    options.user = hook;
    options.destroy = eb_lua_free_hook;
    const eb_observer observer = eb_observe_name(hook->bus, address, type.name, thunk, &options);
    if (eb_lua_commit_hook(hook, handle, observer.id)) {
        return;
    }
    if (options.id != NULL) {
        eb_lua_raise(L, "%s: the id '%s' is taken at address %I, or the bus is out of memory",
                     type.name, options.id, (lua_Integer)address);
    }
    eb_lua_refuse(L, type.name);
}

static int observe(lua_State *L) {
    static const eb_lua_option known[] = {{"id", LUA_TSTRING},
                                          {"owner", LUA_TNUMBER},
                                          {"priority", LUA_TNUMBER},
                                          {"once", LUA_TBOOLEAN},
                                          {0}};
    eb_lua_check_link(L, 1);
    eb_lua_check_address(L, ADDRESS);
    luaL_checktype(L, CALLBACK, LUA_TFUNCTION);
    const int first = eb_lua_push_options(L, CALLBACK + 1, known);
    const lua_Integer priority = lua_tointeger(L, first + 2);
    if (priority < INT_MIN || priority > INT_MAX) {
        eb_lua_raise(L, "option 'priority' takes %d to %d", INT_MIN, INT_MAX);
    }
    eb_lua_add_observer(L, eb_lua_new_handle(L, EB_LUA_OBSERVER), CALLBACK, hear,
                        (eb_observer_options){.id = lua_tostring(L, first),
                                              .owner = (eb_address)lua_tointeger(L, first + 1),
                                              .priority = (int)priority,
                                              .once = lua_toboolean(L, first + 3)});
    return 1;
}

static size_t stop_calling(lua_State *L, const eb_lua_link *link, eb_address address,
                           const char *name) {
    size_t removed = 0;
    eb_lua_hook *next = NULL;
    for (eb_lua_hook *hook = eb_lua_first_hook(link, address); hook != NULL; hook = next) {
        next = hook->next;
        eb_lua_push_ref(link, L, hook->callback);
        if (lua_rawequal(L, -1, CALLBACK) && strcmp(hook->name, name) == 0) {
            removed += eb_lua_cancel(hook->bus, hook->kind, hook->id);
        }
        lua_pop(L, 1);
    }
    return removed;
}

static int stop_observing(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    // Removal goes by the name alone, so any valid layout will do.
    const eb_type type = {.name = eb_lua_check_type(L, TYPE).name, .size = 1, .alignment = 1};
    const char *id = eb_lua_to_text(L, CALLBACK);
    luaL_argexpected(L, id != NULL || lua_isfunction(L, CALLBACK), CALLBACK, "function or id");
    eb_bus *bus = eb_lua_bus(L, link);
    const size_t removed = id != NULL ? eb_stop_observing_id_raw(bus, address, &type, id)
                                      : stop_calling(L, link, address, type.name);
    lua_pushinteger(L, (lua_Integer)removed);
    return 1;
}

static bool script_observes(const eb_lua_link *link, eb_address address, const char *name) {
    const eb_lua_hook *hook = eb_lua_first_hook(link, address);
    while (hook != NULL && (strcmp(hook->name, name) != 0 ||
                            !eb_is_observing(hook->bus, (eb_observer){hook->id}))) {
        hook = hook->next;
    }
    return hook != NULL;
}

// The bus is asked by descriptor, and a made-up one would give the name a layout.
static int has_observers(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    const eb_lua_type type = eb_lua_check_type(L, TYPE);
    const eb_lua_layout *layout = eb_lua_bind(L, link, type);
    lua_pushboolean(L, layout != NULL ? eb_has_observers_raw(link->bus, address, layout->type)
                                      : script_observes(link, address, type.name) ||
                                            script_observes(link, EB_ANY, type.name));
    return 1;
}

static int announce(lua_State *L, eb_status (*function)(eb_bus *, eb_address), const char *verb) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address entity = eb_lua_check_address(L, ADDRESS);
    luaL_argcheck(L, entity != EB_WORLD && entity != EB_ANY, ADDRESS, "not an entity");
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = function(catcher.bus, entity);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, verb);
    lua_pushboolean(L, status != EB_DEAD);
    return 1;
}

static int spawn(lua_State *L) {
    return announce(L, eb_spawn, "spawn");
}

static int despawn(lua_State *L) {
    return announce(L, eb_despawn, "despawn");
}

static int clear_observers(lua_State *L) {
    eb_clear_observers(eb_lua_bus(L, eb_lua_check_link(L, 1)), eb_lua_check_address(L, ADDRESS));
    return 0;
}

static int drop_owned(lua_State *L) {
    eb_drop_owned(eb_lua_bus(L, eb_lua_check_link(L, 1)), eb_lua_check_address(L, ADDRESS));
    return 0;
}

static int clear_entities(lua_State *L) {
    eb_clear_entities(eb_lua_bus(L, eb_lua_check_link(L, 1)));
    return 0;
}

static int clear(lua_State *L) {
    eb_bus_clear(eb_lua_bus(L, eb_lua_check_link(L, 1)));
    return 0;
}

const luaL_Reg eb_lua_observe_methods[] = {
    {"observe", observe},
    {"stop_observing", stop_observing},
    {"has_observers", has_observers},
    {"spawn", spawn},
    {"despawn", despawn},
    {"clear_observers", clear_observers},
    {"drop_owned", drop_owned},
    {"clear_entities", clear_entities},
    {"clear", clear},
    {0},
};
