// Observers and entities.
#include "events.h"

#include <inttypes.h>
#include <stdio.h>

// The arguments that these methods start with.
enum { ADDRESS = 2, TYPE, CALLBACK };

typedef struct delivery {
    eb_context *ctx;
    void *data;
} delivery;

static void lend_and_call(lua_State *L, void *argument) {
    const delivery *self = argument;
    const eb_lua_hook *hook = self->ctx->user;
    const eb_lua_loan loan = eb_lua_borrow(L, hook->link, self->ctx, self->data);
    eb_lua_event *event = eb_lua_new_event(L, hook->link, false);
    eb_lua_push_ref(hook->link, L, hook->callback);
    lua_pushvalue(L, -2);
    eb_lua_push_natural(L, self->ctx->address);
    eb_lua_push_natural(L, self->ctx->target);
    eb_lua_call_lending(L, 3, 0, event, &loan);
}

// A script's own emit has made the event already, so nothing here can raise. A failure leaves its
// error on the stack.
static inline bool call_for_emitter(const eb_lua_hook *hook, const eb_lua_catcher *emitter,
                                    eb_context *ctx) {
    lua_State *L = emitter->L;
    eb_lua_push_ref(hook->link, L, hook->callback);
    lua_pushvalue(L, emitter->event_index);
    eb_lua_push_natural(L, ctx->address);
    eb_lua_push_natural(L, ctx->target);
    emitter->loan->ctx = ctx;
    emitter->event->loan = emitter->loan;
    const int status = lua_pcall(L, 3, 0, emitter->event_index + 1);
    emitter->event->loan = NULL;
    return status == LUA_OK;
}

static void hear(void *data, eb_context *ctx) {
    const eb_lua_hook *hook = ctx->user;
    eb_catcher *catcher = eb_event_catcher(ctx);
    const eb_lua_catcher *emitter = eb_lua_own_catcher(hook->link, catcher);
    const bool direct = emitter != NULL && emitter->event != NULL && emitter->loan->data == data &&
                        eb_lua_is_plain(ctx->address | ctx->target);
    if (direct && call_for_emitter(hook, emitter, ctx)) {
        return;
    }
    const eb_lua_call call = {hook->link, hook->bus, catcher, hook->name, ctx->address};
    if (direct) {
        eb_lua_report(&call, emitter->L);
    }
    if (direct || !eb_lua_run(&call, lend_and_call, &(delivery){ctx, data})) {
        eb_stop(ctx);
    }
}

eb_lua_hook *eb_lua_new_observer(lua_State *L, int callback) {
    eb_lua_link *link = lua_touserdata(L, 1);
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    eb_lua_type type = eb_lua_check_type(L, TYPE);
    eb_lua_layout *layout = type.declaration != NULL ? eb_lua_bind(L, link, &type) : NULL;
    eb_lua_hook *hook =
        eb_lua_new_hook(L, link, &eb_lua_observer_kind, address, type.name, callback);
    hook->layout = layout;
    if (layout != NULL) {
        layout->observers++;
    }
    return hook;
}

// Observing the bare name ties it to no layout, so the engine's type wins even if it comes later.
uint64_t eb_lua_add_observer(lua_State *L, eb_lua_hook *hook, eb_raw_callback thunk,
                             eb_observer_options options) {
    eb_lua_link *link = hook->link;
    const eb_address address = hook->address;
    const char *name = eb_lua_check_type(L, TYPE).name;
    options.user = hook;
    options.destroy = eb_lua_free_hook;
    // One that catches up is called, and may end, before it has its id.
    hook->held = true;
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const uint64_t id =
        eb_lua_commit_hook(hook, eb_observe_name(link->bus, address, name, thunk, &options).id);
    const bool refused = id == 0 && !eb_lua_is_gone(link->bus, address, options.owner);
    eb_lua_leave(link, &catcher);
    if (refused && options.id != NULL) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, (int64_t)address);
        eb_lua_raise(L, "%s: the id '%s' is taken at address %s, or the bus is out of memory", name,
                     options.id, digits);
    }
    if (refused) {
        eb_lua_refuse(L, name);
    }
    return id;
}

static int observe(lua_State *L) {
    enum { ID, OWNER, PRIORITY, ONCE, ASYNC, CATCH_UP };
    static const eb_lua_option known[] = {{"id", LUA_TSTRING},
                                          {"owner", EB_LUA_ADDRESS},
                                          {"priority", EB_LUA_INT},
                                          {"once", LUA_TBOOLEAN},
                                          {"async", LUA_TBOOLEAN},
                                          {"catch_up", LUA_TBOOLEAN},
                                          {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_check_address(L, ADDRESS);
    luaL_checktype(L, CALLBACK, LUA_TFUNCTION);
    const int first = eb_lua_push_options(L, CALLBACK + 1, known);
    const eb_observer_options options = {.id = lua_tostring(L, first + ID),
                                         .owner = eb_lua_to_address(L, first + OWNER),
                                         .priority = (int)lua_tonumber(L, first + PRIORITY),
                                         .once = lua_toboolean(L, first + ONCE),
                                         .catch_up = lua_toboolean(L, first + CATCH_UP)};
    const void *function = lua_topointer(L, CALLBACK);
    if (lua_toboolean(L, first + ASYNC)) {
        eb_lua_make_async(L, CALLBACK);
    }
    eb_lua_handle *handle = eb_lua_new_handle(L, link, EB_LUA_OBSERVER, 0);
    eb_lua_hook *hook = eb_lua_new_observer(L, CALLBACK);
    hook->subject = (void *)function;
    handle->id = eb_lua_add_observer(L, hook, hear, options);
    return 1;
}

// These observers' hooks run no code when they go, so the next one stays where it is.
static size_t stop_calling(const eb_lua_link *link, eb_address address, const char *name,
                           const void *function) {
    size_t removed = 0;
    eb_lua_hook *next = eb_lua_next_observer(link, address, name, NULL);
    while (next != NULL) {
        const eb_lua_hook *hook = next;
        next = eb_lua_next_observer(link, address, name, hook);
        removed += hook->subject == function && eb_unobserve(hook->bus, (eb_observer){hook->id});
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
    const size_t removed = id != NULL
                               ? eb_stop_observing_id_raw(bus, address, &type, id)
                               : stop_calling(link, address, type.name, lua_topointer(L, CALLBACK));
    lua_pushinteger(L, (lua_Integer)removed);
    return 1;
}

// The bus is asked by descriptor, and a made-up one would give the name a layout.
static int has_observers(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    eb_lua_type type = eb_lua_check_type(L, TYPE);
    const eb_lua_layout *layout = eb_lua_bind(L, link, &type);
    const eb_type *known = layout != NULL ? layout->type : eb_find_type(link->bus, type.name);
    lua_pushboolean(L, known != NULL
                           ? eb_has_observers_raw(link->bus, address, known)
                           : eb_lua_next_observer(link, address, type.name, NULL) != NULL ||
                                 eb_lua_next_observer(link, EB_ANY, type.name, NULL) != NULL);
    return 1;
}

static int announce(lua_State *L, eb_status (*function)(eb_bus *, eb_address), const char *verb) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address entity = eb_lua_check_entity(L, ADDRESS);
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

static int despawn_later(lua_State *L) {
    return announce(L, eb_despawn_later, "despawn_later");
}

static int remove_at(lua_State *L, void (*function)(eb_bus *, eb_address)) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    function(eb_lua_bus(L, link), address);
    return 0;
}

static int clear_observers(lua_State *L) {
    return remove_at(L, eb_clear_observers);
}

static int drop_owned(lua_State *L) {
    return remove_at(L, eb_drop_owned);
}

static int clear_entities(lua_State *L) {
    eb_clear_entities(eb_lua_bus(L, eb_lua_check_link(L, 1)));
    return 0;
}

static int clear(lua_State *L) {
    eb_bus_clear(eb_lua_bus(L, eb_lua_check_link(L, 1)));
    return 0;
}

static int trim(lua_State *L) {
    eb_bus_trim(eb_lua_bus(L, eb_lua_check_link(L, 1)));
    return 0;
}

static int set_permanent(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_entity(L, ADDRESS);
    const bool permanent = eb_lua_check_boolean(L, 3);
    eb_lua_check_status(L, eb_set_permanent(eb_lua_bus(L, link), address, permanent),
                        "set_permanent");
    return 0;
}

static int is_dead(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_address(L, ADDRESS);
    lua_pushboolean(L, eb_is_dead(eb_lua_bus(L, link), address));
    return 1;
}

const luaL_Reg eb_lua_observe_methods[] = {
    {"observe", observe},
    {"stop_observing", stop_observing},
    {"has_observers", has_observers},
    {"spawn", spawn},
    {"despawn", despawn},
    {"despawn_later", despawn_later},
    {"clear_observers", clear_observers},
    {"drop_owned", drop_owned},
    {"clear_entities", clear_entities},
    {"clear", clear},
    {"trim", trim},
    {"set_permanent", set_permanent},
    {"is_dead", is_dead},
    {0},
};
