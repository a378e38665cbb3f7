// eventbus.event(): declarations, and how they bind to the types that a bus knows.
#include "binding.h"

#include <stdlib.h>

typedef struct declared_field {
    eb_field_desc desc;
    bool any_number; // No kind was given, so it binds to a C field of any numeric kind.
    bool has_default;
    const eb_field *overrides; // The bound field, if its default is another than this one's.
} declared_field;

// A declaration belongs to no bus. Its user values keep alive what it points to.
typedef struct eb_lua_declaration {
    uintptr_t seal;
    const char *name;
    const eb_lua_layout *bound; // What it last bound to, on any bus, or NULL.
    size_t count;
    declared_field fields[];
} eb_lua_declaration;

enum { KEPT_STRINGS = 1, KEPT_LAYOUT };

// The arguments of eventbus.event(), and the value that it adds to them.
enum { NAME = 1, FIELDS, STRINGS };

static void keep_string(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_pushboolean(L, true);
    lua_rawset(L, STRINGS);
}

static eb_kind check_kind(lua_State *L, const char *field, int index) {
    const char *name = eb_lua_to_text(L, index);
    for (int kind = EB_KIND_BOOL; name != NULL && kind <= EB_KIND_STRING; kind++) {
        if (strcmp(name, eb_kind_name((eb_kind)kind)) == 0) {
            return (eb_kind)kind;
        }
    }
    eb_lua_raise(L, "%s.%s has the kind '%s', not bool, i8 to i64, u8 to u64, f32, f64 or string",
                 lua_tostring(L, NAME), field, luaL_tolstring(L, index, NULL));
}

static eb_kind kind_of_default(lua_State *L, int index) {
    switch (lua_type(L, index)) {
    case LUA_TBOOLEAN:
        return EB_KIND_BOOL;
    case LUA_TSTRING:
        return EB_KIND_STRING;
    default:
        return EB_KIND_F64;
    }
}

// Room for a field of any kind that a script can declare.
typedef union scalar {
    uint64_t integer;
    double number;
    const char *string;
} scalar;

// Reads the key and the value at the top of the stack, and pops the value.
static declared_field read_field(lua_State *L) {
    static const eb_lua_option long_form[] = {{"kind", LUA_TSTRING}, {"default", LUA_TNONE}, {0}};
    const int key = lua_gettop(L) - 1;
    int initial = key + 1;
    declared_field field = {.desc.name = eb_lua_to_text(L, key)};
    if (field.desc.name == NULL || field.desc.name[0] == '\0') {
        eb_lua_raise(L, "%s: '%s' cannot name a field", lua_tostring(L, NAME),
                     luaL_tolstring(L, key, NULL));
    }
    keep_string(L, key);
    if (lua_istable(L, initial)) {
        lua_pushliteral(L, "kind");
        if (lua_rawget(L, initial) == LUA_TNIL) {
            eb_lua_raise(
                L, "%s.%s is a table with no 'kind': a field is a number, a boolean or a string",
                lua_tostring(L, NAME), field.desc.name);
        }
        field.desc.kind = check_kind(L, field.desc.name, lua_gettop(L));
        initial = eb_lua_push_options(L, initial, long_form) + 1;
    } else {
        field.desc.kind = kind_of_default(L, initial);
        field.any_number = field.desc.kind == EB_KIND_F64;
    }
    field.has_default = !lua_isnil(L, initial);
    if (field.has_default) {
        scalar trial;
        const eb_field alone = {field.desc.name, field.desc.kind, 0, sizeof trial};
        field.desc.initial = eb_lua_set_field(L, lua_tostring(L, NAME), &alone, &trial, initial);
        if (field.desc.initial.kind == EB_VALUE_STRING) {
            keep_string(L, initial);
        }
    }
    lua_settop(L, key);
    return field;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const declared_field *)left)->desc.name,
                  ((const declared_field *)right)->desc.name);
}

static size_t count_fields(lua_State *L) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, FIELDS); lua_pop(L, 1)) {
        if (++count > EB_MAX_FIELDS) {
            eb_lua_raise(L, "%s has more than %d fields", lua_tostring(L, NAME), EB_MAX_FIELDS);
        }
    }
    return count;
}

static const char *check_name(lua_State *L, int index, const char *expected) {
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
static const eb_lua_class type_class = {"eventbus.Type", metamethods, NULL};

int eb_lua_declare(lua_State *L) {
    const char *name = check_name(L, NAME, "string");
    lua_settop(L, FIELDS);
    if (lua_isnil(L, FIELDS)) {
        lua_newtable(L);
        lua_replace(L, FIELDS);
    }
    luaL_checktype(L, FIELDS, LUA_TTABLE);
    lua_newtable(L);
    keep_string(L, NAME);
    const size_t room = count_fields(L);
    eb_lua_declaration *self =
        lua_newuserdatauv(L, sizeof *self + room * sizeof *self->fields, KEPT_LAYOUT);
    *self = (eb_lua_declaration){.seal = eb_lua_seal(self, EB_LUA_TYPE_SEAL), .name = name};
    const int result = lua_gettop(L);
    for (lua_pushnil(L); self->count < room && lua_next(L, FIELDS); self->count++) {
        self->fields[self->count] = read_field(L);
    }
    qsort(self->fields, self->count, sizeof *self->fields, compare_names);
    lua_settop(L, result);
    lua_pushvalue(L, STRINGS);
    lua_setiuservalue(L, result, KEPT_STRINGS);
    eb_lua_set_class(L, &type_class);
    return 1;
}

eb_lua_type eb_lua_check_type(lua_State *L, int index) {
    eb_lua_declaration *declaration = eb_lua_unseal(L, index, EB_LUA_TYPE_SEAL);
    const char *name =
        declaration != NULL ? declaration->name : check_name(L, index, "event type or name");
    return (eb_lua_type){name, declaration, index};
}

static bool fits(const declared_field *field, const eb_field *actual) {
    scalar trial;
    const eb_field alone = {actual->name, actual->kind, 0, actual->size};
    const bool numeric = (actual->kind >= EB_KIND_I8 && actual->kind <= EB_KIND_F64) ||
                         actual->kind == EB_KIND_ENTITY;
    return (field->any_number ? numeric : field->desc.kind == actual->kind) &&
           (!field->has_default || eb_field_set(&alone, &trial, field->desc.initial));
}

static bool has_same_default(const declared_field *field, const eb_type *type,
                             const eb_field *actual) {
    scalar own;
    const eb_field alone = {actual->name, actual->kind, 0, actual->size};
    return actual->kind != EB_KIND_STRING && type->defaults != NULL &&
           eb_field_set(&alone, &own, field->desc.initial) &&
           memcmp(&own, (const char *)type->defaults + actual->offset, actual->size) == 0;
}

// Matches each field by name. Returns the first that has no match, or NULL.
static const declared_field *match(lua_State *L, const eb_lua_link *link, eb_lua_type type,
                                   const eb_lua_layout *layout) {
    eb_lua_declaration *self = type.declaration;
    self->bound = NULL;
    for (size_t i = 0; i < self->count; i++) {
        declared_field *field = &self->fields[i];
        const eb_field *actual = eb_find_field(layout->type, field->desc.name);
        if (actual == NULL || !fits(field, actual)) {
            return field;
        }
        const bool same = !field->has_default || has_same_default(field, layout->type, actual);
        field->overrides = same ? NULL : actual;
    }
    // While it is kept, no other layout can have its address.
    lua_rawgetp(link->vault, EB_LUA_LAYOUTS, layout->type);
    lua_xmove(link->vault, L, 1);
    lua_setiuservalue(L, type.index, KEPT_LAYOUT);
    self->bound = layout;
    return NULL;
}

static _Noreturn void refuse(lua_State *L, const eb_type *type, const declared_field *field) {
    const eb_field *actual = eb_find_field(type, field->desc.name);
    if (actual == NULL) {
        eb_lua_raise(L, "%s has no field '%s'", type->name, field->desc.name);
    }
    eb_lua_raise(L, "%s.%s is %s, which does not fit the script's declaration", type->name,
                 actual->name, eb_kind_name(actual->kind));
}

static eb_lua_layout *declare(lua_State *L, eb_lua_link *link, eb_lua_type type) {
    const eb_lua_declaration *self = type.declaration;
    eb_field_desc fields[EB_MAX_FIELDS];
    for (size_t i = 0; i < self->count; i++) {
        fields[i] = self->fields[i].desc;
    }
    const eb_type *declared = eb_declare_fields(link->bus, self->name, fields, self->count);
    if (declared == NULL) {
        eb_lua_raise(L, "%s: the name is in use with other fields, or the bus is out of memory",
                     self->name);
    }
    eb_lua_layout *layout = eb_lua_layout_of(L, link, declared);
    layout->scripted = true;
    match(L, link, type, layout);
    return layout;
}

eb_lua_layout *eb_lua_bind(lua_State *L, eb_lua_link *link, eb_lua_type type) {
    const eb_type *known = eb_find_type(eb_lua_bus(L, link), type.name);
    if (known == NULL) {
        return type.declaration != NULL ? declare(L, link, type) : NULL;
    }
    eb_lua_layout *layout = eb_lua_layout_of(L, link, known);
    if (type.declaration == NULL || type.declaration->bound == layout) {
        return layout;
    }
    // A reloaded script may change a type that it declared, but never one of the engine's.
    const declared_field *misfit = match(L, link, type, layout);
    if (misfit != NULL && !layout->scripted) {
        refuse(L, known, misfit);
    }
    if (misfit != NULL && layout->observers != 0) {
        eb_lua_raise(L, "%s: an observer uses this name with other fields, which differ in '%s'",
                     type.name, misfit->desc.name);
    }
    return misfit == NULL ? layout : declare(L, link, type);
}

void eb_lua_make(eb_lua_type type, const eb_type *bound, void *event) {
    eb_make_raw(bound, event);
    for (size_t i = 0; type.declaration != NULL && i < type.declaration->count; i++) {
        const declared_field *field = &type.declaration->fields[i];
        if (field->overrides != NULL) {
            eb_field_set(field->overrides, event, field->desc.initial);
        }
    }
}
