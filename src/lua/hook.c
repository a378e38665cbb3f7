// What scripts register on a bus, and the handles that they get for it.
#include "binding.h"

eb_lua_hook *eb_lua_first_hook(const eb_lua_link *link, eb_address address) {
    lua_rawgeti(link->vault, EB_LUA_CHAINS, (lua_Integer)address);
    eb_lua_hook *hook = lua_touserdata(link->vault, -1);
    lua_pop(link->vault, 1);
    return hook;
}

// The address must have an entry already, so that this does not allocate.
static void set_first_hook(const eb_lua_link *link, eb_address address, eb_lua_hook *hook) {
    if (hook != NULL) {
        lua_pushlightuserdata(link->vault, hook);
    } else {
        lua_pushnil(link->vault);
    }
    lua_rawseti(link->vault, EB_LUA_CHAINS, (lua_Integer)address);
}

static size_t size_of_hook(const char *name) {
    return sizeof(eb_lua_hook) + strlen(name) + 1;
}

eb_lua_hook *eb_lua_new_hook(lua_State *L, const eb_lua_handle *handle, eb_address address,
                             const char *name, int callback) {
    eb_lua_link *link = handle->link;
    eb_bus *bus = eb_lua_bus(L, link);
    eb_lua_hook *first = eb_lua_first_hook(link, address);
    eb_lua_push_slot(link, L, EB_LUA_CHAINS);
    lua_pushlightuserdata(L, first);
    lua_rawseti(L, -2, (lua_Integer)address);
    lua_pop(L, 1);
    int ref = LUA_NOREF;
    if (callback != 0) {
        lua_pushvalue(L, callback);
        ref = eb_lua_ref(link, L);
    }
    eb_lua_hook *hook = eb_allocate_block(bus, size_of_hook(name));
    if (hook == NULL) {
        luaL_unref(link->vault, EB_LUA_REFS, ref);
        set_first_hook(link, address, first);
        eb_lua_raise(L, "the bus is out of memory");
    }
    *hook = (eb_lua_hook){.link = link,
                          .bus = bus,
                          .next = first,
                          .address = address,
                          .kind = handle->kind,
                          .callback = ref};
    memcpy(hook->name, name, strlen(name) + 1);
    if (first != NULL) {
        first->previous = hook;
    }
    set_first_hook(link, address, hook);
    return hook;
}

bool eb_lua_commit_hook(eb_lua_hook *hook, eb_lua_handle *handle, uint64_t id) {
    hook->id = id;
    handle->id = id;
    if (id == 0) {
        eb_lua_free_hook(hook);
    }
    return id != 0;
}

// Leaves the hook with no trace in Lua.
static void detach(eb_lua_hook *hook) {
    if (hook->previous != NULL) {
        hook->previous->next = hook->next;
    } else {
        set_first_hook(hook->link, hook->address, hook->next);
    }
    if (hook->next != NULL) {
        hook->next->previous = hook->previous;
    }
    if (hook->layout != NULL) {
        hook->layout->observers--;
    }
    luaL_unref(hook->link->vault, EB_LUA_REFS, hook->callback);
    hook->link = NULL;
}

void eb_lua_free_hook(void *user) {
    eb_lua_hook *hook = user;
    if (hook->link != NULL) {
        detach(hook);
    }
    eb_release_block(hook->bus, hook, size_of_hook(hook->name));
}

bool eb_lua_cancel(eb_bus *bus, eb_lua_kind kind, uint64_t id) {
    if (kind == EB_LUA_OBSERVER) {
        return eb_unobserve(bus, (eb_observer){id});
    }
    return kind == EB_LUA_WATCHER ? eb_unwatch(bus, (eb_watcher){id})
                                  : eb_cancel(bus, (eb_timer){id});
}

void eb_lua_drop_hooks(eb_lua_link *link, eb_bus *bus) {
    for (lua_pushnil(link->vault); lua_next(link->vault, EB_LUA_CHAINS);) {
        lua_pop(link->vault, 1);
        const eb_address address = (eb_address)lua_tointeger(link->vault, -1);
        for (eb_lua_hook *hook; (hook = eb_lua_first_hook(link, address)) != NULL;) {
            detach(hook);
            eb_lua_cancel(bus, hook->kind, hook->id);
        }
    }
}

static const eb_lua_class handle_class;

static int cancel(lua_State *L) {
    const eb_lua_handle *handle = eb_lua_check_class(L, 1, &handle_class, "handle");
    eb_bus *bus = handle->link->bus;
    lua_pushboolean(L, bus != NULL && eb_lua_cancel(bus, handle->kind, handle->id));
    return 1;
}

static bool is_registered(const eb_bus *bus, eb_lua_kind kind, uint64_t id) {
    if (kind == EB_LUA_OBSERVER) {
        return eb_is_observing(bus, (eb_observer){id});
    }
    return kind == EB_LUA_WATCHER ? eb_is_watching(bus, (eb_watcher){id})
                                  : eb_is_pending(bus, (eb_timer){id});
}

static int is_active(lua_State *L) {
    const eb_lua_handle *handle = eb_lua_check_class(L, 1, &handle_class, "handle");
    const eb_bus *bus = handle->link->bus;
    lua_pushboolean(L, bus != NULL && is_registered(bus, handle->kind, handle->id));
    return 1;
}

static const luaL_Reg metamethods[] = {{"__close", cancel}, {0}};
static const luaL_Reg methods[] = {{"cancel", cancel}, {"is_active", is_active}, {0}};
static const eb_lua_class handle_class = {"eventbus.Handle", metamethods,
                                          (const luaL_Reg *const[]){methods, NULL}};

eb_lua_handle *eb_lua_new_handle(lua_State *L, eb_lua_kind kind) {
    eb_lua_handle *handle = lua_newuserdatauv(L, sizeof *handle, 1);
    *handle = (eb_lua_handle){.link = lua_touserdata(L, 1), .kind = kind};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    eb_lua_set_class(L, &handle_class);
    return handle;
}
