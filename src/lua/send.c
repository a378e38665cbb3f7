// The methods that send an event, now or through the queue, and those that retain one.
#include "events.h"

enum { ADDRESS = 2, TYPE, FIELDS };

static inline void build(lua_State *L, eb_lua_link *link, int top, eb_lua_draft *event) {
    event->address = eb_lua_check_target(L, ADDRESS);
    eb_lua_build(L, link, TYPE, FIELDS, top < FIELDS ? 0 : top - TYPE, event);
}

// Each push may run a finalizer that closes the bus, and a default string goes with the bus.
static void write_back(lua_State *L, const eb_lua_draft *event) {
    const eb_lua_layout *layout = event->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const eb_field *field = &layout->fields[i].field;
        if (field->kind != EB_KIND_BYTES && (field->kind != EB_KIND_ANY || layout->boxed)) {
            lua_pushstring(L, field->name);
            eb_lua_bus(L, layout->link);
            eb_lua_push_field(L, layout, field, event->data);
            lua_rawset(L, FIELDS);
        }
    }
}

typedef eb_status (*deliverer)(eb_bus *, eb_address, const eb_type *, void *);

static inline int send_now(lua_State *L, deliverer function, bool writes_back) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    int top = lua_gettop(L);
    if (top < TYPE) {
        lua_settop(L, top = TYPE);
    }
    eb_lua_event *lent = eb_lua_new_event(L, link, false);
    eb_lua_push_slot(link, L, EB_LUA_TRACEBACK);
    eb_lua_draft event;
    build(L, link, top, &event);
    int strings = LUA_NOREF;
    eb_lua_loan loan = {.data = event.data, .layout = event.layout, .strings = &strings};

    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_lua_chain outer = eb_lua_extend_chain(link);
    catcher.loan = &loan;
    catcher.event = link->chain.length <= EB_LUA_SHORT_CHAIN ? lent : NULL;
    catcher.event_index = top + 1;
    const eb_status status = function(catcher.bus, event.address, event.layout->type, event.data);
    link->chain = outer;
    if (strings != LUA_NOREF) {
        eb_lua_push_ref(link, L, strings);
        luaL_unref(link->vault, EB_LUA_REFS, strings);
    }
    writes_back = writes_back && event.from_table && status >= 0 && catcher.error == LUA_NOREF;
    if (!writes_back) {
        eb_lua_discard(&event);
    }
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, event.layout->name);
    if (writes_back) {
        write_back(L, &event);
        eb_lua_discard(&event);
    }
    lua_pushboolean(L, status == EB_STOPPED);
    return 1;
}

static int emit(lua_State *L) {
    return send_now(L, eb_deliver_raw, false);
}

static int deliver(lua_State *L) {
    return send_now(L, eb_deliver_raw, true);
}

static int bubble(lua_State *L) {
    return send_now(L, eb_bubble_raw, true);
}

static eb_status send_copy(lua_State *L, eb_status (*function)(eb_bus *, eb_address,
                                                               const eb_type *, const void *)) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_draft event;
    build(L, link, lua_gettop(L), &event);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = function(catcher.bus, event.address, event.layout->type, event.data);
    eb_lua_discard(&event);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, event.layout->name);
    return status;
}

static int enqueue(lua_State *L) {
    lua_pushboolean(L, send_copy(L, eb_enqueue_raw) != EB_DEAD);
    return 1;
}

static int enqueue_latest(lua_State *L) {
    lua_pushboolean(L, send_copy(L, eb_enqueue_latest_raw) != EB_DEAD);
    return 1;
}

static int retain(lua_State *L) {
    lua_pushboolean(L, send_copy(L, eb_retain_raw) == EB_STOPPED);
    return 1;
}

// Builds each event of the list at FIELDS, into `events` or else only to check it.
static void build_many(lua_State *L, const eb_lua_layout *layout, size_t count, char *events) {
    const int top = lua_gettop(L);
    for (size_t i = 0; i < count; i++, lua_settop(L, top)) {
        if (lua_rawgeti(L, FIELDS, (int)i + 1) == LUA_TNIL) {
            eb_lua_raise(L, "%s: event %d is nil", layout->name, (int)i + 1);
        }
        eb_lua_draft event;
        eb_lua_build(L, layout->link, TYPE, top + 1, 1, &event);
        if (event.layout != layout) {
            eb_lua_raise(L, "%s was declared anew during the call", layout->name);
        }
        if (events != NULL) {
            memcpy(events + i * layout->type->size, event.data, layout->type->size);
        } else {
            eb_lua_discard(&event);
        }
    }
}

static int enqueue_many(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    luaL_checktype(L, FIELDS, LUA_TTABLE);
    const size_t count = lua_rawlen(L, FIELDS);
    size_t target_count = count;
    const eb_address *targets =
        lua_isnil(L, ADDRESS) ? NULL : eb_lua_check_addresses(L, ADDRESS, &target_count);
    eb_lua_type type = eb_lua_check_type(L, TYPE);
    const eb_lua_layout *layout = eb_lua_check_bound(L, link, &type);
    const size_t size = layout->type->size;
    if (target_count != count || count > (SIZE_MAX - EB_MAX_ALIGNMENT) / size) {
        eb_lua_raise(L, "%s: there are %d targets for %d events", type.name, (int)target_count,
                     (int)count);
    }
    char *room = lua_newuserdatauv(L, count * size + EB_MAX_ALIGNMENT, 0);
    char *events = room + (-(uintptr_t)room & (EB_MAX_ALIGNMENT - 1));
    // A mistake in one event must not strand the boxes of those before it.
    if (layout->boxed) {
        build_many(L, layout, count, NULL);
    }
    build_many(L, layout, count, events);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = eb_enqueue_many_raw(catcher.bus, targets, count, layout->type, events);
    for (size_t i = 0; layout->boxed && i < count; i++) {
        eb_lua_drop_boxes(events + i * size);
    }
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, layout->name);
    lua_pushboolean(L, status != EB_DEAD);
    return 1;
}

// The layout of the type, or NULL if nothing has declared it.
static const eb_lua_layout *check_retained(lua_State *L, eb_address *address) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    *address = eb_lua_check_target(L, ADDRESS);
    eb_lua_type type = eb_lua_check_type(L, TYPE);
    return eb_lua_bind(L, link, &type);
}

// Each push may run a finalizer that replaces the copy.
static int get_retained(lua_State *L) {
    eb_address address = EB_WORLD;
    const eb_lua_layout *layout = check_retained(L, &address);
    lua_newtable(L);
    for (size_t i = 0; layout != NULL; i++) {
        const void *event = eb_retained_raw(eb_lua_bus(L, layout->link), address, layout->type);
        if (event == NULL) {
            break;
        }
        if (i == layout->count) {
            return 1;
        }
        eb_lua_push_field(L, layout, &layout->fields[i].field, event);
        lua_setfield(L, -2, layout->fields[i].field.name);
    }
    lua_pushnil(L);
    return 1;
}

static int drop_retained(lua_State *L) {
    eb_address address = EB_WORLD;
    const eb_lua_layout *layout = check_retained(L, &address);
    lua_pushboolean(L, layout != NULL && eb_drop_retained_raw(eb_lua_bus(L, layout->link), address,
                                                              layout->type));
    return 1;
}

const luaL_Reg eb_lua_send_methods[] = {
    {"emit", emit},
    {"deliver", deliver},
    {"bubble", bubble},
    {"enqueue", enqueue},
    {"enqueue_latest", enqueue_latest},
    {"enqueue_many", enqueue_many},
    {"retain", retain},
    {"retained", get_retained},
    {"drop_retained", drop_retained},
    {0},
};
