// An event table. Scripts see a Lua table of its columns and its methods, so that naming a column
// costs no call. The methods find the rest in their upvalue.
#include "endpoint.h"

typedef struct cell {
    eb_field field; // In a row.
    char name[EB_MAX_TABLE_NAME + 1];
} cell;

// It has its own copy of the description, since an engine may destroy the table.
typedef struct table {
    eb_lua_endpoint *endpoint;
    eb_table desc;
    eb_type_cache cache;
    size_t row_size;
    char name[EB_MAX_TABLE_NAME + 1];
    eb_column columns[EB_MAX_COLUMNS];
    cell cells[];
} table;

static table *own_table(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(1));
}

static eb_columns rows_of(lua_State *L, const table *self) {
    return eb_rows_raw(eb_lua_open_endpoint(L, self->endpoint), &self->desc);
}

static void read_cell(lua_State *L, const table *self, size_t column, void *row, int index) {
    const eb_field *field = &self->cells[column].field;
    size_t size = 0;
    const char *bytes = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &size) : NULL;
    if (self->columns[column].max_bytes != 0 && size > self->columns[column].max_bytes) {
        eb_lua_raise(L, "%s.%s takes up to %d bytes, got %d", self->name, field->name,
                     (int)self->columns[column].max_bytes, (int)size);
    }
    if (field->kind != EB_BYTES) {
        eb_lua_set_field(L, self->name, field, row, index);
    } else if (bytes != NULL) {
        const eb_blob blob = eb_blob_of(bytes, size);
        memcpy((char *)row + field->offset, &blob, sizeof blob);
    } else {
        eb_lua_raise(L, "%s.%s takes a string, got %s", self->name, field->name,
                     luaL_typename(L, index));
    }
}

// Whether a receiver might refuse the value. Only the library decodes UTF-8.
static bool is_suspect(eb_value value) {
    if (value.kind == EB_VALUE_STRING) {
        while (*value.string != '\0' && (unsigned char)*value.string < 0x80) {
            value.string++;
        }
        return *value.string != '\0';
    }
    if (value.kind == EB_KIND_VEC3 || value.kind == EB_KIND_COLOR) {
        return !isfinite(value.vec3.x) || !isfinite(value.vec3.y) || !isfinite(value.vec3.z);
    }
    return value.kind == EB_VALUE_NUMBER && !isfinite(value.number);
}

static _Noreturn void refuse_row(lua_State *L, const table *self, const void *row,
                                 eb_status status) {
    eb_endpoint *endpoint = eb_lua_open_endpoint(L, self->endpoint);
    const bool to_server = self->desc.direction == EB_TO_SERVER;
    if (eb_is_server(endpoint) == to_server) {
        eb_lua_raise(L, "%s goes to %s, which cannot push to it", self->name,
                     to_server ? "the server" : "clients");
    }
    if (status == EB_ERR_LAYOUT || status == EB_ERR_NOT_FOUND) {
        eb_lua_raise(L, "%s: %s", self->name, eb_table_stats_raw(endpoint, &self->desc).problem);
    }
    const char *names = "";
    for (size_t i = 0; status == EB_ERR_ARGUMENT && i < self->desc.column_count; i++) {
        const eb_field *field = &self->cells[i].field;
        if (is_suspect(eb_field_get(field, row))) {
            eb_lua_make_room(L);
            names = lua_pushfstring(L, "%s%s%s.%s", names, *names != '\0' ? " or " : "", self->name,
                                    field->name);
        }
    }
    if (*names != '\0') {
        eb_lua_raise(L, "%s: a number must be finite, and text must be UTF-8", names);
    }
    eb_lua_raise_status(L, status, self->name);
}

typedef struct audience {
    enum { EVERYONE, ONE, MANY, OTHERS } who;
    eb_user_id user;
    const eb_user_id *users;
    size_t count;
} audience;

static eb_status send_row(eb_endpoint *endpoint, const eb_table *desc, const audience *to,
                          const void *row) {
    switch (to->who) {
    case EVERYONE:
        return eb_push_raw(endpoint, desc, row);
    case ONE:
        return eb_push_to_raw(endpoint, to->user, desc, row);
    case MANY:
        return eb_push_to_many_raw(endpoint, to->users, to->count, desc, row);
    default:
        return eb_push_except_raw(endpoint, to->user, desc, row);
    }
}

// The row's values are the arguments from `first` to `last`.
static int push_row(lua_State *L, const audience *to, int first, int last) {
    const table *self = own_table(L);
    const int count = (int)self->desc.column_count;
    luaL_argexpected(L, lua_istable(L, 1), 1, "eventbus.Table");
    if (last - first + 1 < count) {
        eb_lua_raise(L, "%s.%s got no value", self->name, self->cells[last - first + 1].name);
    }
    if (last - first + 1 > count) {
        eb_lua_raise(L, "%s has %d fields, and got %d values", self->name, count, last - first + 1);
    }
    uint64_t room[64];
    void *row = self->row_size <= sizeof room ? room : lua_newuserdatauv(L, self->row_size, 0);
    for (int i = 0; i < count; i++) {
        read_cell(L, self, (size_t)i, row, first + i);
    }
    eb_lua_catcher catcher;
    const eb_status status =
        send_row(eb_lua_enter_endpoint(L, self->endpoint, &catcher), &self->desc, to, row);
    eb_lua_leave(self->endpoint->link, &catcher);
    lua_pushboolean(L, status >= 0);
    if (status >= 0) {
        return 1;
    }
    if (status != EB_ERR_FULL && status != EB_ERR_BUSY && status != EB_ERR_CLOSED) {
        refuse_row(L, self, row, status);
    }
    lua_pushstring(L, status == EB_ERR_FULL ? "full" : status == EB_ERR_BUSY ? "busy" : "closed");
    return 2;
}

static int push(lua_State *L) {
    return push_row(L, &(audience){.who = EVERYONE}, 2, lua_gettop(L));
}

static int push_to(lua_State *L) {
    const int last = lua_gettop(L);
    if (!lua_istable(L, 2)) {
        return push_row(L, &(audience){ONE, .user = eb_lua_check_user(L, 2)}, 3, last);
    }
    audience to = {.who = MANY};
    to.users = eb_lua_check_addresses(L, 2, &to.count);
    return push_row(L, &to, 3, last);
}

static int push_except(lua_State *L) {
    return push_row(L, &(audience){OTHERS, .user = eb_lua_check_user(L, 2)}, 3, lua_gettop(L));
}

static int measure(lua_State *L) {
    const table *self = own_table(L);
    const eb_table_stats stats =
        eb_table_stats_raw(eb_lua_open_endpoint(L, self->endpoint), &self->desc);
    lua_pushstring(L, stats.status != EB_OK ? stats.problem : NULL);
    lua_newtable(L);
    lua_insert(L, -2);
    lua_setfield(L, -2, "problem");
    eb_lua_set_count(L, "rows_in", stats.rows_in);
    eb_lua_set_count(L, "rows_out", stats.rows_out);
    eb_lua_set_count(L, "refused", stats.refused);
    eb_lua_set_count(L, "waiting_in", stats.waiting_in);
    eb_lua_set_count(L, "waiting_out", stats.waiting_out);
    eb_lua_set_count(L, "unresolved", stats.unresolved);
    return 1;
}

static int destroy(lua_State *L) {
    const table *self = own_table(L);
    eb_lua_catcher catcher;
    const eb_status status =
        eb_table_destroy_raw(eb_lua_enter_endpoint(L, self->endpoint, &catcher), &self->desc);
    eb_lua_leave(self->endpoint->link, &catcher);
    eb_lua_check_status(L, status, self->name);
    return 0;
}

static int get(lua_State *L) {
    const table *self = own_table(L);
    const char *key = luaL_tolstring(L, 2, NULL);
    if (strcmp(key, "count") == 0) {
        lua_pushinteger(L, (lua_Integer)rows_of(L, self).count);
    } else if (strcmp(key, "sender") == 0) {
        lua_pushnil(L);
    } else {
        eb_lua_raise(L, "%s has no field '%s'", self->name, key);
    }
    return 1;
}

static int set(lua_State *L) {
    eb_lua_raise(L, "%s.%s cannot be set", own_table(L)->name, luaL_tolstring(L, 2, NULL));
}

// The columns that every batch has come before the fields', which may take their names.
enum { SENDER = -3, ORDER, FRAME };

static eb_lua_batch find_column(lua_State *L, const eb_lua_column *column) {
    const eb_columns rows = rows_of(L, column->owner);
    return (eb_lua_batch){rows.count, column->which >= 0        ? rows.columns[column->which]
                                      : column->which == SENDER ? (const void *)rows.sender
                                      : column->which == ORDER  ? rows.order
                                                                : rows.frame};
}

// The table's userdata is on top of the stack.
static void push_view(lua_State *L, const table *self, bool on_server) {
    static const luaL_Reg methods[] = {{"push", push},       {"push_to", push_to},
                                       {"stats", measure},   {"push_except", push_except},
                                       {"destroy", destroy}, {0}};
    static const luaL_Reg metamethods[] = {{"__index", get}, {"__newindex", set}, {0}};
    static const char *const common[] = {"sender", "order", "frame"};
    const int owner = lua_gettop(L);
    lua_newtable(L);
    lua_pushvalue(L, owner);
    luaL_setfuncs(L, methods, 1);
    for (int which = on_server ? SENDER : ORDER; which < (int)self->desc.column_count; which++) {
        eb_field field = which >= 0
                             ? self->cells[which].field
                             : (eb_field){common[which - SENDER], EB_U64, 0, sizeof(uint64_t)};
        field.offset = 0;
        eb_lua_push_column(L,
                           (eb_lua_column){.find = find_column,
                                           .owner_name = self->name,
                                           .which = which,
                                           .field = field,
                                           .stride = field.size},
                           owner);
        lua_setfield(L, -2, field.name);
    }
    lua_newtable(L);
    lua_pushvalue(L, owner);
    luaL_setfuncs(L, metamethods, 1);
    lua_setmetatable(L, -2);
}

// The arguments of endpoint:table().
enum { ENDPOINT = 1, NAME, DIRECTION, FIELDS, OPTIONS };

static eb_column read_column(lua_State *L, const char *name, int item) {
    const int entry = lua_gettop(L) + 1;
    const bool listed = lua_rawgeti(L, FIELDS, item) == LUA_TTABLE;
    for (int i = 1; listed && i <= 3; i++) {
        lua_rawgeti(L, entry, i);
    }
    eb_column column = {.name = listed ? eb_lua_to_text(L, entry + 1) : NULL};
    if (column.name == NULL) {
        eb_lua_raise(L, "%s: field %d is not a pair of a name and a kind", name, item);
    }
    if (!eb_lua_to_kind(L, entry + 2, &column.kind) || column.kind == EB_KIND_ANY) {
        eb_lua_raise(L, "%s.%s needs a kind that can be sent, such as eventbus.F32", name,
                     column.name);
    }
    if (strcmp(column.name, "count") == 0 || strcmp(column.name, "sender") == 0) {
        eb_lua_raise(L, "%s.%s: every table has that already", name, column.name);
    }
    const bool sized = column.kind == EB_TEXT || column.kind == EB_BYTES;
    const double most = lua_isnil(L, entry + 3) ? EB_MAX_TEXT : lua_tonumber(L, entry + 3);
    if (sized ? !(most >= 1 && most <= EB_MAX_TEXT) : !lua_isnil(L, entry + 3)) {
        eb_lua_raise(L, "%s.%s: only a string or bytes have a maximum, from 1 to %d", name,
                     column.name, EB_MAX_TEXT);
    }
    column.max_bytes = sized ? (size_t)most : 0;
    lua_settop(L, entry - 1);
    return column;
}

static const char *first_difference(const eb_table *known, const eb_table *desc) {
    for (size_t i = 0; i < desc->column_count; i++) {
        const eb_column *own = &desc->columns[i];
        if (i == known->column_count || strcmp(own->name, known->columns[i].name) != 0 ||
            own->kind != known->columns[i].kind || own->max_bytes != known->columns[i].max_bytes) {
            return own->name;
        }
    }
    return known->direction != desc->direction         ? "its direction"
           : known->column_count != desc->column_count ? "its number of fields"
                                                       : NULL;
}

static void declare(lua_State *L, eb_lua_endpoint *endpoint, const char *name) {
    enum { SEND_LIMIT, TAKE_LIMIT, WINDOW, EVENTS, EVENTS_AT, UNRELIABLE, KEY };
    static const eb_lua_option known[] = {
        {"send_limit", EB_LUA_COUNT}, {"take_limit", EB_LUA_COUNT},
        {"window", EB_LUA_COUNT},     {"events", LUA_TBOOLEAN},
        {"events_at", LUA_TSTRING},   {"unreliable", LUA_TBOOLEAN},
        {"key", LUA_TSTRING},         {0}};
    const uint64_t direction = eb_lua_to_address(L, DIRECTION);
    luaL_argexpected(L, direction == EB_TO_SERVER || direction == EB_TO_CLIENTS, DIRECTION,
                     "eventbus.TO_SERVER or eventbus.TO_CLIENTS");
    luaL_checktype(L, FIELDS, LUA_TTABLE);
    eb_column columns[EB_MAX_COLUMNS];
    eb_table desc = {.name = name,
                     .direction = direction == EB_TO_SERVER ? EB_TO_SERVER : EB_TO_CLIENTS,
                     .columns = columns};
    const int key = lua_gettop(L) + 1;
    for (lua_pushnil(L); lua_next(L, FIELDS); lua_settop(L, key), desc.column_count++) {
        if (desc.column_count == EB_MAX_COLUMNS) {
            eb_lua_raise(L, "%s has more than %d fields", name, EB_MAX_COLUMNS);
        }
        columns[desc.column_count] = read_column(L, name, (int)desc.column_count + 1);
    }
    const int first = eb_lua_push_options(L, OPTIONS, known);
    const eb_table_options options = {.send_limit = (uint32_t)lua_tonumber(L, first + SEND_LIMIT),
                                      .take_limit = (uint32_t)lua_tonumber(L, first + TAKE_LIMIT),
                                      .window = (uint32_t)lua_tonumber(L, first + WINDOW),
                                      .events = lua_toboolean(L, first + EVENTS),
                                      .events_at = lua_tostring(L, first + EVENTS_AT),
                                      .unreliable = lua_toboolean(L, first + UNRELIABLE),
                                      .key = lua_tostring(L, first + KEY)};
    // Several scripts may declare one table, and so may a script that is reloaded.
    const eb_table *old = eb_find_table(eb_lua_open_endpoint(L, endpoint), name);
    const char *other = old != NULL ? first_difference(old, &desc) : NULL;
    if (other != NULL) {
        eb_lua_raise(L, "%s is declared already, and differs in %s: destroy it first", name, other);
    }
    if (old != NULL && lua_isnil(L, OPTIONS)) {
        return;
    }
    eb_lua_catcher catcher;
    eb_endpoint *open = eb_lua_enter_endpoint(L, endpoint, &catcher);
    eb_status status = old != NULL ? eb_table_destroy_raw(open, &desc) : EB_OK;
    status = status >= 0 ? eb_table_declare_raw(open, &desc, &options) : status;
    eb_lua_leave(endpoint->link, &catcher);
    eb_lua_check_status(L, status, name);
}

static const eb_table *find_table(lua_State *L, const eb_lua_endpoint *endpoint, const char *name) {
    const eb_table *found = eb_find_table(eb_lua_open_endpoint(L, endpoint), name);
    if (found == NULL) {
        eb_lua_raise(L, "no table is named '%s': give its direction and its fields", name);
    }
    return found;
}

static int get_table(lua_State *L) {
    eb_lua_endpoint *endpoint = eb_lua_check_endpoint(L, ENDPOINT);
    const char *name = eb_lua_check_text(L, NAME);
    lua_settop(L, OPTIONS);
    if (!lua_isnil(L, DIRECTION)) {
        declare(L, endpoint, name);
    }
    const eb_table *found = find_table(L, endpoint, name);
    table *self = NULL;
    // A finalizer may declare the name anew.
    for (size_t room = 0; self == NULL || room < found->column_count;) {
        room = found->column_count;
        self = lua_newuserdatauv(L, sizeof *self + room * sizeof *self->cells, 1);
        lua_pushvalue(L, ENDPOINT);
        lua_setiuservalue(L, -2, 1);
        found = find_table(L, endpoint, name);
    }
    const eb_type *row = eb_row_type(endpoint->endpoint, found);
    *self = (table){
        .endpoint = endpoint,
        .desc = {self->name, found->direction, self->columns, found->column_count, &self->cache},
        .row_size = row->size};
    memcpy(self->name, name, strlen(name) + 1);
    for (size_t i = 0; i < found->column_count; i++) {
        cell *own = &self->cells[i];
        self->columns[i] = found->columns[i];
        own->field = row->fields[i + 1];
        own->field.kind = found->columns[i].kind;
        own->field.name = self->columns[i].name =
            memcpy(own->name, found->columns[i].name, strlen(found->columns[i].name) + 1);
    }
    push_view(L, self, eb_is_server(endpoint->endpoint));
    return 1;
}

const luaL_Reg eb_lua_table_methods[] = {{"table", get_table}, {0}};
