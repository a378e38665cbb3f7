// Building an event from a script's fields, and the methods that send one.
#include "binding.h"

// Positions after the address. The fields are a table, a borrowed event or nil.
enum { ADDRESS = 2, TYPE = 1, FIELDS = 2 };

// An event under construction. What it points to stays on the stack until the method returns.
typedef struct draft {
    eb_address address;
    const char *name;
    const eb_lua_layout *layout;
    const eb_type *type;
    void *data;
    unsigned char room[256 + EB_MAX_ALIGNMENT];
} draft;

static void bind_draft(lua_State *L, eb_lua_link *link, eb_lua_type type, draft *event) {
    event->layout = eb_lua_bind(L, link, type);
    if (event->layout == NULL) {
        eb_lua_raise(L, "no event is named '%s': declare it with eventbus.event() or eb_declare()",
                     type.name);
    }
    event->type = event->layout->type;
    if (event->type->copy != NULL || event->type->move != NULL || event->type->drop != NULL) {
        eb_lua_raise(L, "%s owns memory, so a script can observe it but not build one", type.name);
    }
}

static void read_event(lua_State *L, int index, const draft *event) {
    eb_lua_check_class(L, index, &eb_lua_event_class, "table or event");
    const eb_lua_loan *source = eb_lua_check_event(L, index);
    if (source->layout->type->cache->key != event->type->cache->key) {
        eb_lua_raise(L, "a %s cannot be sent as a %s", source->layout->type->name, event->name);
    }
    memcpy(event->data, source->data, event->type->size);
}

// Reads the address at `index`, and the type and the fields that follow it.
static void build(lua_State *L, eb_lua_link *link, int index, draft *event) {
    event->address = eb_lua_check_address(L, index);
    luaL_argcheck(L, event->address != EB_ANY, index, "eventbus.ANY is only for observing");
    const eb_lua_type type = eb_lua_check_type(L, index + TYPE);
    event->name = type.name;
    bind_draft(L, link, type, event);
    unsigned char *room = event->room;
    for (size_t size = sizeof event->room; size < event->type->size + EB_MAX_ALIGNMENT;) {
        size = event->type->size + EB_MAX_ALIGNMENT;
        room = lua_newuserdatauv(L, size, 0);
        bind_draft(L, link, type, event);
    }
    event->data = room + (-(uintptr_t)room & (EB_MAX_ALIGNMENT - 1));
    eb_lua_make(type, event->type, event->data);
    const int given = lua_type(L, index + FIELDS);
    if (given == LUA_TTABLE) {
        eb_lua_set_fields(L, event->layout, event->data, index + FIELDS);
    } else if (given != LUA_TNIL) {
        read_event(L, index + FIELDS, event);
    }
}

// Each push may run a finalizer that closes the bus, and the type with it.
static void write_back(lua_State *L, const eb_lua_link *link, const draft *event) {
    for (size_t i = 0; link->bus != NULL && i < event->type->field_count; i++) {
        const eb_field field = event->type->fields[i];
        if (field.kind == EB_KIND_BYTES || field.kind > EB_KIND_ENTITY) {
            continue;
        }
        lua_pushstring(L, field.name);
        eb_lua_bus(L, link);
        eb_lua_push_field(L, &field, event->data);
        lua_rawset(L, ADDRESS + FIELDS);
    }
}

typedef eb_status (*deliverer)(eb_bus *, eb_address, const eb_type *, void *);

static int send_now(lua_State *L, deliverer function, bool writes_back) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    lua_settop(L, ADDRESS + FIELDS);
    writes_back = writes_back && lua_istable(L, ADDRESS + FIELDS);
    eb_lua_event *lent = eb_lua_new_event(L, link, writes_back);
    lua_pushcfunction(L, eb_lua_add_traceback);
    draft event;
    build(L, link, ADDRESS, &event);
    eb_lua_loan loan = {.data = event.data, .layout = event.layout, .keeps_strings = writes_back};

    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    catcher.loan = &loan;
    catcher.event = lent;
    catcher.event_index = ADDRESS + FIELDS + 1;
    const eb_status status = function(catcher.bus, event.address, event.type, event.data);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, event.name);
    if (writes_back) {
        write_back(L, link, &event);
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

static int send_later(lua_State *L,
                      eb_status (*function)(eb_bus *, eb_address, const eb_type *, const void *)) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    lua_settop(L, ADDRESS + FIELDS);
    draft event;
    build(L, link, ADDRESS, &event);
    const eb_status status = function(link->bus, event.address, event.type, event.data);
    eb_lua_check_status(L, status, event.name);
    lua_pushboolean(L, status != EB_DEAD);
    return 1;
}

static int enqueue(lua_State *L) {
    return send_later(L, eb_enqueue_raw);
}

static int enqueue_latest(lua_State *L) {
    return send_later(L, eb_enqueue_latest_raw);
}

static int enqueue_after(lua_State *L) {
    enum { SECONDS = 2, TARGET = 3, OPTIONS = TARGET + FIELDS + 1 };
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const double seconds = eb_lua_check_seconds(L, SECONDS);
    lua_settop(L, OPTIONS);
    const int first = eb_lua_push_options(L, OPTIONS, eb_lua_frame_options);
    eb_timer_options options = {.owner = (eb_address)lua_tointeger(L, first),
                                .repeat = lua_toboolean(L, first + 1),
                                .destroy = eb_lua_free_hook};
    luaL_argcheck(L, seconds > 0 || !options.repeat, SECONDS, "a repeating timer needs a period");
    eb_lua_handle *handle = eb_lua_new_handle(L, EB_LUA_TIMER);
    const int result = lua_gettop(L);
    draft event;
    build(L, link, TARGET, &event);
    options.user = eb_lua_new_hook(L, handle, EB_ANY, "", 0);
    const eb_timer timer =
        eb_enqueue_after_raw(link->bus, seconds, event.address, event.type, event.data, &options);
    if (!eb_lua_commit_hook(options.user, handle, timer.id)) {
        // As with enqueue, a dead entity is no error.
        const eb_bus_desc *host = eb_bus_describe(link->bus);
        const bool dead = event.address != EB_WORLD && host->is_alive != NULL &&
                          !host->is_alive(host->user, event.address);
        if (!dead) {
            eb_lua_refuse(L, event.name);
        }
    }
    lua_settop(L, result);
    return 1;
}

const luaL_Reg eb_lua_send_methods[] = {
    {"emit", emit},
    {"deliver", deliver},
    {"bubble", bubble},
    {"enqueue", enqueue},
    {"enqueue_latest", enqueue_latest},
    {"enqueue_after", enqueue_after},
    {0},
};
