// The module's table, and the life of a link between a state and a bus.
#include "events.h"

#include <eventbus/tables.h>

static const char links_key[] = "eventbus.links";

// The link to a bus that C knows of stays in EB_LUA_LINKS until it is closed.
static void unregister(eb_lua_link *link, const eb_bus *bus) {
    if (link->registered) {
        link->registered = false;
        lua_pushnil(link->vault);
        lua_rawsetp(link->vault, EB_LUA_LINKS, bus);
    }
}

// The link is on top of the stack.
static void enrol(lua_State *L, eb_lua_link *link, const eb_bus *bus) {
    eb_lua_push_slot(link, L, EB_LUA_LINKS);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, bus);
    lua_pop(L, 1);
    link->registered = true;
}

// Leaves nothing on the bus that points into Lua.
static void sever(eb_lua_link *link, bool end_waits) {
    eb_bus *bus = link->bus;
    link->bus = NULL;
    eb_lua_retire_layouts(link);
    eb_lua_drop_hooks(link, bus, end_waits);
    eb_unobserve(bus, link->waker);
    unregister(link, bus);
}

static void end_with_bus(void *state) {
    eb_lua_link *link = state;
    if (link->recording != NULL) {
        link->recording->id = 0; // The bus stops it.
    }
    sever(link, false);
    link->own_bus = NULL;
}

static const eb_layer layer = {.close = end_with_bus, .trim = eb_lua_trim_hooks};

static void close_link(eb_lua_link *link, bool end_waits) {
    eb_bus *bus = link->bus;
    if (bus != NULL) {
        eb_detach(bus, &layer, link);
        sever(link, end_waits);
    }
}

static int collect(lua_State *L) {
    eb_lua_link *link = lua_touserdata(L, 1);
    close_link(link, false);
    eb_bus_destroy(link->own_bus);
    link->own_bus = NULL;
    return 0;
}

static int close_bus(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_check_status(L, link->calls == 0 ? EB_OK : EB_ERR_BUSY, "close");
    // A finalizer may be running inside a method that is reading the bus's text. The collector
    // then says that it is not running, and the bus is left to it.
    if (link->own_bus != NULL && lua_gc(L, LUA_GCISRUNNING, 0) == 1) {
        eb_lua_check_status(L, eb_bus_destroy(link->own_bus), "close");
        link->own_bus = NULL;
    }
    close_link(link, true);
    return 0;
}

static const luaL_Reg metamethods[] = {{"__gc", collect}, {"__close", close_bus}, {0}};
static const luaL_Reg closing[] = {{"close", close_bus}, {0}};
static const luaL_Reg *const methods[] = {eb_lua_observe_methods,
                                          eb_lua_send_methods,
                                          eb_lua_frame_methods,
                                          eb_lua_timer_methods,
                                          eb_lua_reader_methods,
                                          eb_lua_save_methods,
                                          eb_lua_replay_methods,
                                          eb_lua_wires_methods,
                                          eb_lua_endpoint_methods,
                                          closing,
                                          NULL};
static const eb_lua_class bus_class = {"eventbus.Bus", metamethods, methods,
                                       eb_lua_add_wait_methods};

// Pushes a closed link.
static eb_lua_link *new_link(lua_State *L) {
    eb_lua_make_room(L);
    eb_lua_link *link = lua_newuserdatauv(L, sizeof *link, 1);
    *link = (eb_lua_link){.seal = eb_lua_seal(link, EB_LUA_LINK_SEAL),
                          .main = eb_lua_main_thread(L),
                          .vault = lua_newthread(L)};
    lua_setiuservalue(L, -2, 1);
    const int top = lua_gettop(L);
    lua_newtable(L);
    lua_newtable(L);
    lua_pushvalue(L, top);
    lua_settop(L, top + EB_LUA_EVENT_META - 1);
    eb_lua_push_class(L, &eb_lua_event_class);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, links_key);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, EB_LUA_TYPES_KEY);
    lua_pushcfunction(L, eb_lua_add_traceback);
    lua_pushcfunction(L, eb_lua_do_job);
    link->spare = lua_newthread(L);
    lua_xmove(L, link->vault, lua_gettop(L) - top);

    // A table's first luaL_unref() may allocate, and so may the first pointer into the C stack.
    eb_lua_push_slot(link, L, EB_LUA_REFS);
    lua_pushlightuserdata(L, (void *)&link);
    luaL_unref(L, top + 1, luaL_ref(L, top + 1));
    lua_settop(L, top);
    eb_lua_push_class(L, &bus_class);
    lua_setmetatable(L, top);
    return link;
}

// The layer tells the link when the bus ends first.
static void open_link(lua_State *L, eb_lua_link *link, eb_bus *bus) {
    const eb_status status = bus != NULL ? eb_attach(bus, &layer, link) : EB_ERR_MEMORY;
    if (status < 0) {
        unregister(link, bus);
        eb_lua_check_status(L, status, "eventbus");
    }
    link->bus = bus;
}

typedef struct lineage {
    const eb_lua_link *link;
    eb_address entity;
    eb_address parent;
} lineage;

// On LuaJIT two cdata are two keys, whatever they hold, so a wide address may have to be searched.
static void find_parent(lua_State *L, void *argument) {
    lineage *self = argument;
    eb_lua_push_slot(self->link, L, EB_LUA_PARENTS);
    eb_lua_push_natural(L, self->entity);
    if (lua_rawget(L, 1) == LUA_TNIL && !eb_lua_is_plain(self->entity)) {
        while (lua_next(L, 1) && eb_lua_to_address(L, 2) != self->entity) {
            lua_pop(L, 1);
        }
    }
    if (lua_gettop(L) > 1 && lua_toboolean(L, -1)) {
        self->parent = eb_lua_to_address(L, -1);
        if (self->parent == EB_WORLD && lua_type(L, -1) != LUA_TNUMBER) {
            eb_lua_raise(L, "`parents` holds addresses, not a %s", luaL_typename(L, -1));
        }
    }
}

// A table rather than a function, so that a path is traced with no call into Lua.
static eb_address parent_of(void *user, eb_address entity) {
    eb_lua_link *link = user;
    lineage asked = {link, entity, EB_WORLD};
    int type = LUA_TNONE;
    if (eb_lua_is_plain(entity)) {
        eb_lua_push_natural(link->vault, entity);
        type = lua_rawget(link->vault, EB_LUA_PARENTS);
        asked.parent = type == LUA_TNUMBER ? eb_lua_to_address(link->vault, -1) : EB_WORLD;
        lua_pop(link->vault, 1);
    }
    if (type != LUA_TNUMBER && type != LUA_TNIL) {
        eb_lua_run(&(eb_lua_call){link, link->bus, NULL, NULL, entity}, find_parent, &asked);
    }
    return asked.parent;
}

static int new_bus(lua_State *L) {
    enum { PARENTS, MAX_DEPTH, GET_COMPONENT };
    static const eb_lua_option known[] = {{"parents", LUA_TTABLE},
                                          {"max_depth", EB_LUA_COUNT},
                                          {"get_component", LUA_TFUNCTION},
                                          {0}};
    const int first = eb_lua_push_options(L, 1, known);
    const double max_depth = luaL_optnumber(L, first + MAX_DEPTH, 0);
    if (max_depth == 0 && !lua_isnil(L, first + MAX_DEPTH)) {
        eb_lua_raise(L, "option 'max_depth' takes 1 to %d", INT_MAX);
    }
    eb_lua_link *link = new_link(L);
    lua_pushvalue(L, first + PARENTS);
    eb_lua_set_slot(link, L, EB_LUA_PARENTS);
    lua_pushvalue(L, first + GET_COMPONENT);
    eb_lua_set_slot(link, L, EB_LUA_COMPONENTS);
    const eb_bus_desc desc = {.user = link,
                              .parent_of = lua_isnil(L, first + PARENTS) ? NULL : parent_of,
                              .max_depth = (uint32_t)max_depth,
                              .max_stack =
                                  max_depth <= EB_DEFAULT_MAX_DEPTH ? EB_DEFAULT_MAX_STACK : 0};
    link->own_bus = eb_bus_create(&desc);
    open_link(L, link, link->own_bus);
    return 1;
}

// Each kind goes by its name in capitals. ANY is an address, so that kind is VALUE.
static void add_kinds(lua_State *L) {
    for (int kind = EB_KIND_BYTES; kind <= EB_KIND_ANY; kind++) {
        const char *name = kind == EB_KIND_ANY ? "value" : eb_kind_name((eb_kind)kind);
        char capitals[8] = "";
        for (size_t i = 0; name[i] != '\0'; i++) {
            capitals[i] = (char)(name[i] >= 'a' ? name[i] - 'a' + 'A' : name[i]);
        }
        eb_lua_push_kind(L, (eb_kind)kind);
        lua_setfield(L, -2, capitals);
    }
}

static void add_constants(lua_State *L) {
    static const struct {
        const char *name;
        int value;
    } numbers[] = {
        {"WORLD", 0}, {"ANY", -1}, {"TO_SERVER", EB_TO_SERVER}, {"TO_CLIENTS", EB_TO_CLIENTS}};
    static const eb_type *const events[] = {eb_type_of(eb_on_spawn),   eb_type_of(eb_on_despawn),
                                            eb_type_of(eb_on_connect), eb_type_of(eb_on_disconnect),
                                            eb_type_of(eb_on_backlog), eb_type_of(eb_on_mismatch),
                                            eb_type_of(eb_despawn_due)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        lua_pushinteger(L, numbers[i].value);
        lua_setfield(L, -2, numbers[i].name);
    }
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        lua_pushstring(L, events[i]->name);
        lua_setfield(L, -2, events[i]->name + strlen("eb."));
    }
}

static int name_reason(lua_State *L) {
    lua_pushstring(L, eb_reason_name((eb_reason)eb_lua_check_count(L, 1)));
    return 1;
}

int luaopen_eventbus(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"new", new_bus}, {"event", eb_lua_declare}, {"reason_name", name_reason}, {0}};
    luaL_checkversion(L);
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    luaL_setfuncs(L, eb_lua_event_functions, 0);
    luaL_setfuncs(L, eb_lua_handle_functions, 0);
    luaL_setfuncs(L, eb_lua_value_functions, 0);
    add_kinds(L);
    add_constants(L);
    return 1;
}

void eb_lua_push_bus(lua_State *L, eb_bus *bus) {
    eb_lua_make_room(L);
    if (bus == NULL) {
        eb_lua_raise(L, "eb_lua_push_bus: the bus is NULL");
    }
    // Also as a preload, for a host that empties package.loaded to reload its scripts.
    luaL_requiref(L, "eventbus", luaopen_eventbus, false);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_eventbus);
    lua_setfield(L, -2, "eventbus");
    lua_pop(L, 2);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, links_key);
    const int links = lua_gettop(L);
    if (lua_rawgetp(L, links, bus) == LUA_TNIL) {
        eb_lua_link *link = new_link(L);
        enrol(L, link, bus);
        open_link(L, link, bus);
    }
    lua_copy(L, -1, links);
    lua_settop(L, links);
}

eb_bus *eb_lua_check_bus(lua_State *L, int index) {
    eb_lua_link *link = eb_lua_check_link(L, index);
    eb_bus *bus = eb_lua_bus(L, link);
    if (!link->registered) {
        eb_lua_make_room(L);
        lua_pushvalue(L, index);
        enrol(L, link, bus);
        lua_pop(L, 1);
    }
    return bus;
}

void eb_lua_set_get_component(lua_State *L, int index) {
    const eb_lua_link *link = eb_lua_check_link(L, index);
    luaL_checktype(L, lua_gettop(L), LUA_TFUNCTION);
    eb_lua_set_slot(link, L, EB_LUA_COMPONENTS);
}
