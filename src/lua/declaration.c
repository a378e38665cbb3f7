// eventbus.event(): reading a script's declaration of a type.
#include "events.h"

#include <stdlib.h>

// The arguments of eventbus.event(), and the value that it adds to them.
enum { NAME = 1, FIELDS, STRINGS };

static void keep_string(lua_State *L, int index) {
    lua_pushvalue(L, index);
    eb_lua_keep(L, STRINGS);
}

static eb_kind check_kind(lua_State *L, const char *field, int index) {
    eb_kind kind;
    if (eb_lua_to_kind(L, index, &kind) && kind != EB_KIND_BYTES) {
        return kind;
    }
    eb_lua_raise(L,
                 "%s.%s has the kind '%s', not bool, i8 to i64, u8 to u64, f32, f64, string, "
                 "entity, vec3, color or any",
                 lua_tostring(L, NAME), field, luaL_tolstring(L, index, NULL));
}

static void read_default(lua_State *L, eb_lua_declared *field, int index) {
    field->has_default = !lua_isnil(L, index);
    if (!field->has_default) {
        return;
    }
    if (field->desc.kind == EB_KIND_ANY) {
        eb_lua_raise(L, "%s.%s holds any value, so its default is nil", lua_tostring(L, NAME),
                     field->desc.name);
    }
    eb_value trial;
    const eb_field alone = {field->desc.name, field->desc.kind, 0, sizeof trial};
    eb_lua_set_field(L, lua_tostring(L, NAME), &alone, &trial, index);
    eb_lua_to_value(L, index, alone.kind, &field->desc.initial);
    keep_string(L, index);
}

// A field is a kind, a default, or a table of both. In a list, a default may follow a kind.
static eb_lua_declared read_field(lua_State *L, int name, int form, int initial) {
    static const eb_lua_option long_form[] = {{"kind", LUA_TNONE}, {"default", LUA_TNONE}, {0}};
    eb_lua_declared field = {.desc.name = eb_lua_to_text(L, name)};
    if (field.desc.name == NULL || field.desc.name[0] == '\0') {
        eb_lua_raise(L, "%s: '%s' cannot name a field", lua_tostring(L, NAME),
                     luaL_tolstring(L, name, NULL));
    }
    keep_string(L, name);
    eb_value value;
    if (lua_istable(L, form)) {
        lua_pushliteral(L, "kind");
        if (lua_rawget(L, form) == LUA_TNIL) {
            eb_lua_raise(L, "%s.%s is a table with no 'kind': eventbus.VALUE holds a table",
                         lua_tostring(L, NAME), field.desc.name);
        }
        field.desc.kind = check_kind(L, field.desc.name, lua_gettop(L));
        initial = eb_lua_push_options(L, form, long_form) + 1;
    } else if (!lua_isnil(L, initial) || !eb_lua_to_value(L, form, EB_KIND_ANY, &value) ||
               value.kind == EB_VALUE_NONE) {
        field.desc.kind = check_kind(L, field.desc.name, form);
    } else {
        field.any_number = eb_lua_to_number(L, form, &(eb_value){0});
        field.desc.kind = field.any_number ? EB_KIND_F64 : value.kind;
        initial = form;
    }
    read_default(L, &field, initial);
    return field;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const eb_lua_declared *)left)->desc.name,
                  ((const eb_lua_declared *)right)->desc.name);
}

static void read_map(lua_State *L, eb_lua_declaration *self, size_t room) {
    const int key = lua_gettop(L) + 1;
    for (lua_pushnil(L); self->count < room && lua_next(L, FIELDS); lua_settop(L, key)) {
        lua_pushnil(L);
        self->fields[self->count++] = read_field(L, key, key + 1, key + 2);
    }
    qsort(self->fields, self->count, sizeof *self->fields, compare_names);
}

static void read_list(lua_State *L, eb_lua_declaration *self, size_t room) {
    const int entry = lua_gettop(L) + 1;
    for (; self->count < room; self->count++, lua_settop(L, entry - 1)) {
        if (lua_rawgeti(L, FIELDS, (int)self->count + 1) != LUA_TTABLE) {
            eb_lua_raise(L, "%s: a list of fields holds only pairs of a name and a kind",
                         self->name);
        }
        for (int i = 1; i <= 3; i++) {
            lua_rawgeti(L, entry, i);
        }
        eb_lua_declared *field = &self->fields[self->count];
        *field = read_field(L, entry + 1, entry + 2, entry + 3);
        for (const eb_lua_declared *other = self->fields; other != field; other++) {
            if (compare_names(other, field) == 0) {
                eb_lua_raise(L, "%s has two fields named '%s'", self->name, field->desc.name);
            }
        }
    }
}

const char *eb_lua_check_name(lua_State *L, int index, const char *expected) {
    luaL_argexpected(L, lua_type(L, index) == LUA_TSTRING, index, expected);
    const char *name = eb_lua_to_text(L, index);
    if (name == NULL || name[0] == '\0') {
        eb_lua_raise(L, "an event's name cannot be empty or hold a zero byte");
    }
    if (strcmp(name, EB_LUA_ALARM) == 0) {
        eb_lua_raise(L, "%s belongs to the module", name);
    }
    return name;
}

static int to_string(lua_State *L) {
    lua_pushstring(L, ((const eb_lua_declaration *)lua_touserdata(L, 1))->name);
    return 1;
}

static const luaL_Reg metamethods[] = {{"__tostring", to_string}, {0}};
static const eb_lua_class type_class = {"eventbus.Type", metamethods, NULL, NULL};

int eb_lua_declare(lua_State *L) {
    const char *name = eb_lua_check_name(L, NAME, "string");
    lua_settop(L, FIELDS);
    if (lua_isnil(L, FIELDS)) {
        lua_newtable(L);
        lua_replace(L, FIELDS);
    }
    luaL_checktype(L, FIELDS, LUA_TTABLE);
    lua_newtable(L);
    keep_string(L, NAME);
    const size_t room = eb_lua_count_entries(L, FIELDS);
    if (room > EB_MAX_FIELDS) {
        eb_lua_raise(L, "%s has more than %d fields", name, EB_MAX_FIELDS);
    }
    eb_lua_declaration *self =
        lua_newuserdatauv(L, sizeof *self + room * sizeof *self->fields, EB_LUA_KEPT_LAYOUT);
    const int result = lua_gettop(L);
    *self = (eb_lua_declaration){.seal = eb_lua_seal(self, EB_LUA_TYPE_SEAL), .name = name};
    self->ordered = lua_rawgeti(L, FIELDS, 1) == LUA_TTABLE;
    (self->ordered ? read_list : read_map)(L, self, room);
    lua_settop(L, result);
    lua_pushvalue(L, STRINGS);
    lua_setiuservalue(L, result, EB_LUA_KEPT_STRINGS);
    eb_lua_push_class(L, &type_class);
    lua_setmetatable(L, result);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, EB_LUA_TYPES_KEY);
    lua_pushvalue(L, result);
    lua_setfield(L, -2, name);
    lua_settop(L, result);
    return 1;
}
