// An eb_value as a Lua value, and the constants that name kinds.
//
// A vector or a colour cannot be changed. If it could, `event.at.x = 1` would change only a copy.
#include "events.h"

#include <float.h>

enum { PARTS = 3 };

typedef struct triple {
    eb_kind kind;
    float parts[PARTS];
} triple;

static const eb_lua_class vec3_class;
static const eb_lua_class color_class;

static const eb_lua_class *class_of(eb_kind kind) {
    return kind == EB_KIND_VEC3 ? &vec3_class : &color_class;
}

static const char *part_names(eb_kind kind) {
    return kind == EB_KIND_VEC3 ? "xyz" : "rgb";
}

static int get_part(lua_State *L) {
    const triple *self = lua_touserdata(L, 1);
    const char *key = eb_lua_to_text(L, 2);
    const char *names = part_names(self->kind);
    const char *name = key != NULL && strlen(key) == 1 ? strchr(names, key[0]) : NULL;
    if (name == NULL) {
        eb_lua_raise(L, "a %s has no part '%s'", eb_kind_name(self->kind),
                     luaL_tolstring(L, 2, NULL));
    }
    lua_pushnumber(L, self->parts[name - names]);
    return 1;
}

static int set_part(lua_State *L) {
    eb_lua_raise(L, "a %s cannot be changed: give its field a new one",
                 eb_kind_name(((const triple *)lua_touserdata(L, 1))->kind));
}

static const triple *to_triple(lua_State *L, int index) {
    const triple *self = eb_lua_test_class(L, index, &vec3_class);
    return self != NULL ? self : eb_lua_test_class(L, index, &color_class);
}

static int are_equal(lua_State *L) {
    const triple *left = to_triple(L, 1);
    const triple *right = to_triple(L, 2);
    bool equal = left != NULL && right != NULL && left->kind == right->kind;
    for (int i = 0; equal && i < PARTS; i++) {
        equal = left->parts[i] == right->parts[i];
    }
    lua_pushboolean(L, equal);
    return 1;
}

static int show_triple(lua_State *L) {
    const triple *self = lua_touserdata(L, 1);
    lua_pushfstring(L, "%s(%f, %f, %f)", eb_kind_name(self->kind), (double)self->parts[0],
                    (double)self->parts[1], (double)self->parts[2]);
    return 1;
}

static const luaL_Reg triple_metamethods[] = {{"__index", get_part},
                                              {"__newindex", set_part},
                                              {"__eq", are_equal},
                                              {"__tostring", show_triple},
                                              {0}};
static const eb_lua_class vec3_class = {"eventbus.Vec3", triple_metamethods, NULL, NULL};
static const eb_lua_class color_class = {"eventbus.Color", triple_metamethods, NULL, NULL};

// A vector in the plane leaves out its last part.
static bool read_part(lua_State *L, int index, triple *self, int part) {
    const double number = lua_tonumber(L, index);
    const bool fits = !isfinite(number) || fabs(number) <= FLT_MAX;
    self->parts[part] = fits ? (float)number : 0;
    return lua_type(L, index) == LUA_TNUMBER
               ? fits
               : lua_isnoneornil(L, index) && self->kind == EB_KIND_VEC3 && part == PARTS - 1;
}

// Reads a table that has the parts by name, or in order.
static bool read_parts(lua_State *L, int index, triple *self) {
    bool fits = lua_istable(L, index) && lua_rawlen(L, index) <= PARTS;
    const bool listed = fits && lua_rawlen(L, index) != 0;
    for (int i = 0; fits && i < PARTS; i++) {
        if (listed) {
            lua_rawgeti(L, index, i + 1);
        } else {
            lua_pushlstring(L, part_names(self->kind) + i, 1);
            lua_rawget(L, index);
        }
        fits = read_part(L, -1, self, i);
        lua_pop(L, 1);
    }
    return fits;
}

static bool read_triple(lua_State *L, int index, eb_kind kind, eb_value *value) {
    const triple *given = to_triple(L, index);
    triple self = given != NULL ? *given : (triple){.kind = kind};
    if (given == NULL && (kind == EB_KIND_ANY || !read_parts(L, lua_absindex(L, index), &self))) {
        return false;
    }
    value->kind = self.kind;
    memcpy(&value->vec3, self.parts, sizeof self.parts);
    return true;
}

static void push_triple(lua_State *L, eb_kind kind, const void *parts) {
    triple *self = eb_lua_new_object(L, class_of(kind), sizeof *self, 0);
    self->kind = kind;
    memcpy(self->parts, parts, sizeof self->parts);
}

static int new_triple(lua_State *L, eb_kind kind) {
    triple self = {.kind = kind};
    for (int i = 0; i < PARTS; i++) {
        luaL_argexpected(L, read_part(L, i + 1, &self, i), i + 1, "a number that fits a float");
    }
    push_triple(L, kind, self.parts);
    return 1;
}

static int new_vec3(lua_State *L) {
    return new_triple(L, EB_KIND_VEC3);
}

static int new_color(lua_State *L) {
    return new_triple(L, EB_KIND_COLOR);
}

const luaL_Reg eb_lua_value_functions[] = {{"vec3", new_vec3}, {"color", new_color}, {0}};

// Whether a float of this many digits holds the integer.
static bool is_exact(eb_value integer, int digits) {
    const uint64_t size =
        integer.kind == EB_VALUE_INT && integer.integer < 0 ? -integer.natural : integer.natural;
    return size == 0 || size / (size & -size) >> digits == 0;
}

// Refuses a number that was or would be rounded.
static bool adapt_number(eb_kind kind, eb_value *value) {
    const bool is_float = value->kind == EB_VALUE_NUMBER;
    if (kind == EB_KIND_F32 || kind == EB_KIND_F64) {
        return is_float || is_exact(*value, kind == EB_KIND_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
    }
    if (kind == EB_KIND_U64 || kind == EB_KIND_ENTITY) {
        // Lua's integers wrap around, so an address with its top bit set may be negative.
        value->kind = is_float ? EB_VALUE_NUMBER : EB_VALUE_UINT;
    }
    return !is_float || kind == EB_KIND_ANY || fabs(value->number) <= EB_LUA_MAX_WHOLE_FLOAT;
}

bool eb_lua_to_value(lua_State *L, int index, eb_kind kind, eb_value *value) {
    if (eb_lua_to_number(L, index, value)) {
        return adapt_number(kind, value);
    }
    switch (lua_type(L, index)) {
    case LUA_TBOOLEAN:
        *value = (eb_value){EB_VALUE_BOOL, .boolean = lua_toboolean(L, index)};
        return true;
    case LUA_TSTRING:
        *value = (eb_value){EB_VALUE_STRING, .string = eb_lua_to_text(L, index)};
        return value->string != NULL;
    case LUA_TNIL:
    case LUA_TNONE:
        *value = (eb_value){kind == EB_KIND_ENTITY ? EB_VALUE_UINT : EB_VALUE_NONE, .natural = 0};
        return true;
    default:
        return (kind == EB_KIND_VEC3 || kind == EB_KIND_COLOR || kind == EB_KIND_ANY) &&
               read_triple(L, index, kind, value);
    }
}

void eb_lua_push_value(lua_State *L, eb_value value) {
    switch (value.kind) {
    case EB_VALUE_BOOL:
        lua_pushboolean(L, value.boolean);
        break;
    case EB_VALUE_INT:
        eb_lua_push_integer(L, value.integer);
        break;
    case EB_VALUE_UINT:
        eb_lua_push_natural(L, value.natural);
        break;
    case EB_VALUE_NUMBER:
        lua_pushnumber(L, value.number);
        break;
    case EB_VALUE_STRING:
        lua_pushstring(L, value.string);
        break;
    case EB_KIND_VEC3:
    case EB_KIND_COLOR:
        push_triple(L, value.kind, &value.vec3);
        break;
    default:
        lua_pushnil(L);
        break;
    }
}

const char *eb_lua_describe(lua_State *L, int index) {
    eb_value number;
    return eb_lua_to_number(L, index, &number) || to_triple(L, index) != NULL
               ? luaL_tolstring(L, lua_absindex(L, index), NULL)
               : luaL_typename(L, index);
}

// A kind is no string, so that it cannot be taken for the default of a string field.
static int show_kind(lua_State *L) {
    lua_pushstring(L, eb_kind_name(*(const eb_kind *)lua_touserdata(L, 1)));
    return 1;
}

static const luaL_Reg kind_metamethods[] = {{"__tostring", show_kind}, {0}};
static const eb_lua_class kind_class = {"eventbus.Kind", kind_metamethods, NULL, NULL};

void eb_lua_push_kind(lua_State *L, eb_kind kind) {
    *(eb_kind *)eb_lua_new_object(L, &kind_class, sizeof kind, 0) = kind;
}

bool eb_lua_to_kind(lua_State *L, int index, eb_kind *kind) {
    const eb_kind *constant = eb_lua_test_class(L, index, &kind_class);
    const char *name = eb_lua_to_text(L, index);
    for (*kind = EB_KIND_BYTES; *kind <= EB_KIND_ANY; ++*kind) {
        if (name != NULL ? strcmp(name, eb_kind_name(*kind)) == 0
                         : constant != NULL && *constant == *kind) {
            return true;
        }
    }
    return false;
}
