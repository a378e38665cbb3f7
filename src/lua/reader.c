// Readers: a type's events as columns.
#include "events.h"

// Its user values are its bus, a table of its columns, and the column of its targets.
typedef struct reader {
    eb_lua_hook *hook; // NULL once it is closed.
    eb_reader *reader;
    const eb_lua_layout *layout;
    size_t count;
    const void *events;
    const eb_address *targets;
} reader;

enum { BUS = 1, COLUMNS, TARGETS };

static const eb_lua_class reader_class;

static void remove_reader(eb_lua_hook *hook) {
    reader *self = hook->subject;
    self->hook = NULL;
    eb_reader_destroy(self->reader);
    eb_lua_free_hook(hook);
}

static const eb_lua_kind reader_kind = {remove_reader};

static reader *check_open(lua_State *L, reader *self) {
    if (self->hook == NULL) {
        eb_lua_raise(L, "the reader is closed");
    }
    return self;
}

static eb_lua_batch find_column(lua_State *L, const eb_lua_column *column) {
    const reader *self = check_open(L, column->owner);
    return (eb_lua_batch){self->count, column->which == TARGETS ? self->targets : self->events};
}

static int read_events(lua_State *L) {
    reader *self = check_open(L, eb_lua_check_class(L, 1, &reader_class));
    self->events = eb_read_raw(self->reader, self->layout->type, &self->count, &self->targets);
    lua_pushinteger(L, (lua_Integer)self->count);
    lua_getiuservalue(L, 1, COLUMNS);
    lua_getiuservalue(L, 1, TARGETS);
    lua_pushinteger(L, (lua_Integer)eb_reader_dropped(self->reader));
    return 4;
}

static int close_reader(lua_State *L) {
    const reader *self = eb_lua_check_class(L, 1, &reader_class);
    if (self->hook != NULL) {
        remove_reader(self->hook);
    }
    return 0;
}

static const luaL_Reg metamethods[] = {{"__gc", close_reader}, {"__close", close_reader}, {0}};
static const luaL_Reg methods[] = {{"read", read_events}, {"close", close_reader}, {0}};
static const eb_lua_class reader_class = {"eventbus.Reader", metamethods,
                                          (const luaL_Reg *const[]){methods, NULL}, NULL};

static void add_columns(lua_State *L, const eb_lua_layout *layout, size_t size, int owner) {
    eb_lua_column column = {
        .find = find_column, .owner_name = layout->name, .stride = size, .layout = layout};
    lua_createtable(L, 0, (int)layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        column.field = layout->fields[i].field;
        eb_lua_push_column(L, column, owner);
        lua_setfield(L, -2, column.field.name);
    }
    lua_setiuservalue(L, owner, COLUMNS);
    column.which = TARGETS;
    column.stride = sizeof(eb_address);
    column.field = (eb_field){"targets", EB_KIND_ENTITY, 0, column.stride};
    eb_lua_push_column(L, column, owner);
    lua_setiuservalue(L, owner, TARGETS);
}

static int new_reader(lua_State *L) {
    static const eb_lua_option known[] = {{"limit", EB_LUA_COUNT}, {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const double limit =
        luaL_optnumber(L, eb_lua_push_options(L, 3, known), EB_DEFAULT_READER_LIMIT);
    eb_lua_type type = eb_lua_check_type(L, 2);
    const eb_lua_layout *layout = eb_lua_check_bound(L, link, &type);
    const size_t size = layout->type->size;
    reader *self = lua_newuserdatauv(L, sizeof *self, TARGETS);
    const int result = lua_gettop(L);
    *self = (reader){.layout = layout};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, result, BUS);
    eb_lua_push_class(L, &reader_class);
    lua_setmetatable(L, result);
    add_columns(L, layout, size, result);
    self->hook = eb_lua_new_hook(L, link, &reader_kind, EB_WORLD, "", 0);
    self->hook->subject = self;
    self->reader = eb_reader_create_raw(link->bus, layout->type);
    if (self->reader == NULL) {
        eb_lua_raise_status(L, EB_ERR_ARGUMENT, layout->name);
    }
    eb_reader_set_limit(self->reader, (size_t)limit);
    return 1;
}

const luaL_Reg eb_lua_reader_methods[] = {{"reader", new_reader}, {0}};
