// bus:wires(): the engine's wires, or new ones whose host is a script. Also events by name.
#include "wires.h"

enum { NAME_OF = 1, GET_PROPERTY, SET_PROPERTY, LAST_TEXT };

// The first marks wires that a script made. The state of the second is the hook that holds their
// host's functions. The wires may outlive that hook, so their own `user` is only the bus.
static const eb_layer made_by_script = {0};
static const eb_layer host_layer = {0};

static void remove_host(eb_lua_hook *hook) {
    eb_detach(hook->bus, &host_layer, hook);
    eb_lua_free_hook(hook);
}

static const eb_lua_kind host_kind = {remove_host};

typedef struct question {
    const eb_lua_hook *host;
    int function;
    eb_address entity;
    const char *path;
    eb_value value;
    eb_status status;
} question;

static void ask(lua_State *L, void *argument) {
    question *self = argument;
    eb_lua_push_ref(self->host->link, L, self->host->callback);
    if (lua_rawgeti(L, 1, self->function) == LUA_TNIL) {
        return;
    }
    eb_lua_push_natural(L, self->entity);
    lua_pushstring(L, self->path);
    eb_lua_push_value(L, self->value);
    // Each function takes one argument more than the one before.
    lua_settop(L, 2 + self->function);
    lua_call(L, self->function, 1);
    if (self->function == SET_PROPERTY) {
        self->status = lua_isboolean(L, 2) && !lua_toboolean(L, 2) ? EB_ERR_NOT_FOUND : EB_OK;
        return;
    }
    self->status = lua_isnil(L, 2) ? EB_ERR_NOT_FOUND : EB_OK;
    if (!eb_lua_to_value(L, 2, EB_KIND_ANY, &self->value)) {
        self->value = (eb_value){0};
    }
    lua_rawseti(L, 1, LAST_TEXT);
}

static question ask_host(eb_bus *bus, question asked) {
    asked.host = eb_attached(bus, &host_layer);
    asked.status = EB_ERR_NOT_FOUND;
    if (asked.host != NULL &&
        !eb_lua_run(&(eb_lua_call){asked.host->link, bus, NULL, NULL, asked.entity}, ask, &asked)) {
        asked.status = EB_ERR_ARGUMENT;
        asked.value = (eb_value){0};
    }
    return asked;
}

static const char *name_of(void *bus, eb_address entity) {
    const eb_value name = ask_host(bus, (question){.function = NAME_OF, .entity = entity}).value;
    return name.kind == EB_VALUE_STRING ? name.string : NULL;
}

static eb_status get_property(void *bus, eb_address entity, const char *path, eb_value *value) {
    const question answer =
        ask_host(bus, (question){.function = GET_PROPERTY, .entity = entity, .path = path});
    *value = answer.value;
    return answer.status;
}

static eb_status set_property(void *bus, eb_address entity, const char *path, eb_value value) {
    const question asked = {
        .function = SET_PROPERTY, .entity = entity, .path = path, .value = value};
    return ask_host(bus, asked).status;
}

// The table of functions is on top of the stack.
static void become_host(lua_State *L, eb_lua_link *link) {
    eb_bus *bus = eb_lua_bus(L, link);
    if (eb_attached(bus, &made_by_script) == NULL) {
        eb_lua_raise(L, "these are the engine's wires, which already have names and properties");
    }
    eb_lua_hook *old = eb_attached(bus, &host_layer);
    eb_lua_hook *hook = eb_lua_new_hook(L, link, &host_kind, EB_WORLD, "", lua_gettop(L));
    if (old != NULL) {
        remove_host(old);
    }
    if (eb_lua_commit_hook(hook, eb_attach(bus, &host_layer, hook) == EB_OK) == 0) {
        eb_lua_raise_status(L, EB_ERR_MEMORY, "wires");
    }
}

static const eb_lua_class wires_class;

eb_lua_link *eb_lua_check_wires(lua_State *L) {
    return *(eb_lua_link **)eb_lua_check_class(L, 1, &wires_class);
}

static int get_wires(lua_State *L) {
    static const eb_lua_option known[] = {{"name_of", LUA_TFUNCTION},
                                          {"get_property", LUA_TFUNCTION},
                                          {"set_property", LUA_TFUNCTION},
                                          {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    lua_settop(L, 2);
    const int first = eb_lua_push_options(L, 2, known);
    eb_bus *bus = eb_lua_bus(L, link);
    if (eb_wires_of(bus) == NULL) {
        const eb_wires_desc desc = {.user = bus,
                                    .name_of = name_of,
                                    .get_property = get_property,
                                    .set_property = set_property,
                                    .host = eb_bus_describe(bus)->user};
        eb_lua_check_status(L, eb_attach(bus, &made_by_script, bus), "wires");
        if (eb_wires_create(bus, &desc) == NULL) {
            eb_detach(bus, &made_by_script, bus);
            eb_lua_raise_status(L, EB_ERR_MEMORY, "wires");
        }
    }
    if (!lua_isnil(L, 2)) {
        lua_createtable(L, LAST_TEXT, 0);
        for (int function = NAME_OF; function <= SET_PROPERTY; function++) {
            lua_pushvalue(L, first + function - NAME_OF);
            lua_rawseti(L, -2, function);
        }
        become_host(L, link);
    }
    if (lua_isnil(link->vault, EB_LUA_WIRES)) {
        *(eb_lua_link **)eb_lua_new_object(L, &wires_class, sizeof(eb_lua_link *), 1) = link;
        eb_lua_set_slot(link, L, EB_LUA_WIRES);
    }
    eb_lua_push_slot(link, L, EB_LUA_WIRES);
    return 1;
}

static int play(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const bool playing = eb_lua_check_boolean(L, 2);
    eb_wires_play(eb_lua_wires(L, link), playing);
    return 0;
}

static int is_playing(lua_State *L) {
    lua_pushboolean(L, eb_wires_playing(eb_lua_wires(L, eb_lua_check_wires(L))));
    return 1;
}

static int track(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = eb_lua_check_entity(L, 2);
    eb_lua_check_status(L, eb_wires_track(eb_lua_wires(L, link), entity), "track");
    return 0;
}

static int find(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address from = eb_lua_check_address(L, 2);
    const char *name = eb_lua_check_text(L, 3);
    eb_lua_push_entity(L, eb_wires_find(eb_lua_wires(L, link), from, name));
    return 1;
}

static const luaL_Reg methods[] = {
    {"play", play}, {"is_playing", is_playing}, {"track", track}, {"find", find}, {0}};
static const eb_lua_class wires_class = {"eventbus.Wires", (const luaL_Reg[]){{0}},
                                         (const luaL_Reg *const[]){methods, eb_lua_action_methods,
                                                                   eb_lua_row_methods,
                                                                   eb_lua_agent_methods, NULL},
                                         NULL};

static void *new_items(lua_State *L, size_t count, size_t size, int kept) {
    void *items = memset(lua_newuserdatauv(L, count * size, 0), 0, count * size);
    eb_lua_keep(L, kept);
    return items;
}

void *eb_lua_new_items(lua_State *L, int list, size_t size, size_t *count, int kept) {
    *count = lua_istable(L, list) ? lua_rawlen(L, list) : 0;
    if (*count == 0 && lua_istable(L, list) && (lua_pushnil(L), lua_next(L, list))) {
        eb_lua_raise(L, "expected a list, got a table with the key '%s'",
                     luaL_tolstring(L, lua_gettop(L) - 1, NULL));
    }
    return new_items(L, *count, size, kept);
}

int eb_lua_push_item(lua_State *L, int list, size_t item, const eb_lua_option *options) {
    if (lua_rawgeti(L, list, (int)item + 1) != LUA_TTABLE) {
        eb_lua_raise(L, "item %d is a %s, not a table", (int)item + 1, luaL_typename(L, -1));
    }
    return eb_lua_push_options(L, lua_gettop(L), options);
}

static eb_pairs read_pairs(lua_State *L, int index, const eb_lua_layout *layout, int kept) {
    const size_t room = eb_lua_count_entries(L, index);
    eb_pair *items = new_items(L, room, sizeof *items, kept);
    const int key = lua_gettop(L) + 1;
    size_t count = 0;
    for (lua_pushnil(L); count < room && lua_next(L, index); count++) {
        eb_kind kind = EB_KIND_ANY;
        if (layout != NULL) {
            eb_field alone = eb_lua_check_field(L, layout, key)->field;
            alone.offset = 0;
            eb_lua_set_field(L, layout->name, &alone, &(eb_value){0}, key + 1);
            kind = alone.kind;
        }
        items[count].name = eb_lua_to_text(L, key);
        if (items[count].name == NULL || !eb_lua_to_value(L, key + 1, kind, &items[count].value)) {
            const char *given = eb_lua_describe(L, key + 1);
            eb_lua_raise(L,
                         "a value needs a name, and is a boolean, a number, a string, a vec3 or "
                         "a color: '%s' is a %s",
                         luaL_tolstring(L, key, NULL), given);
        }
        eb_lua_keep(L, kept);
        lua_pushvalue(L, key);
        eb_lua_keep(L, kept);
    }
    lua_settop(L, key - 1);
    return (eb_pairs){items, count};
}

eb_pairs eb_lua_check_pairs(lua_State *L, int index, int kept) {
    return lua_isnil(L, index) ? (eb_pairs){0} : read_pairs(L, index, NULL, kept);
}

static int emit_named(lua_State *L) {
    enum { ADDRESS = 2, NAME, VALUES, KEPT };
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_address address = eb_lua_check_target(L, ADDRESS);
    lua_settop(L, VALUES);
    lua_newtable(L);
    eb_lua_type type = eb_lua_check_type(L, NAME);
    const eb_lua_layout *layout = eb_lua_bind(L, link, &type);
    if (layout != NULL && layout->boxed) {
        eb_lua_raise(L, "%s holds Lua values, so send it with emit() or bubble()", type.name);
    }
    eb_pairs values = {0};
    if (!lua_isnil(L, VALUES)) {
        luaL_checktype(L, VALUES, LUA_TTABLE);
        values = read_pairs(L, VALUES, layout, KEPT);
    }
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status =
        eb_emit_named(catcher.bus, address, type.name, values.items, values.count);
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, type.name);
    lua_pushboolean(L, status == EB_STOPPED);
    return 1;
}

const luaL_Reg eb_lua_wires_methods[] = {{"wires", get_wires}, {"emit_named", emit_named}, {0}};
