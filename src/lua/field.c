// Fields as Lua values.
#include "binding.h"

// False if no field could hold the value.
static inline bool to_value(lua_State *L, int index, eb_kind kind, eb_value *value) {
    if (kind != EB_KIND_F32 && kind != EB_KIND_F64 && lua_isinteger(L, index)) {
        // Lua's integers wrap around, so an address with its top bit set is negative.
        *value =
            (eb_value){kind == EB_KIND_U64 || kind == EB_KIND_ENTITY ? EB_VALUE_UINT : EB_VALUE_INT,
                       .integer = lua_tointeger(L, index)};
        return true;
    }
    switch (lua_type(L, index)) {
    case LUA_TNUMBER:
        *value = (eb_value){EB_VALUE_NUMBER, .number = lua_tonumber(L, index)};
        return true;
    case LUA_TBOOLEAN:
        *value = (eb_value){EB_VALUE_BOOL, .boolean = lua_toboolean(L, index)};
        return true;
    case LUA_TSTRING:
        *value = (eb_value){EB_VALUE_STRING, .string = eb_lua_to_text(L, index)};
        return value->string != NULL;
    case LUA_TNIL:
        *value = (eb_value){EB_VALUE_NONE, .string = NULL};
        return kind == EB_KIND_STRING;
    default:
        return false;
    }
}

static _Noreturn void refuse(lua_State *L, const char *type_name, const eb_field *field,
                             int index) {
    index = lua_absindex(L, index);
    const eb_kind kind = field->kind;
    const char *name = lua_pushfstring(L, "%s.%s", type_name, field->name);
    if (kind == EB_KIND_BYTES || kind > EB_KIND_ENTITY) {
        eb_lua_raise(L, "%s is read-only: it is a struct or a pointer", name);
    }
    if (kind == EB_KIND_STRING && lua_type(L, index) == LUA_TSTRING) {
        eb_lua_raise(L, "%s cannot hold a zero byte", name);
    }
    eb_lua_raise(L, "%s takes %s, got %s", name, eb_kind_name(kind),
                 lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL)
                                                   : luaL_typename(L, index));
}

eb_value eb_lua_set_field(lua_State *L, const char *type_name, const eb_field *field, void *event,
                          int index) {
    eb_value value;
    if (!to_value(L, index, field->kind, &value) || !eb_field_set(field, event, value)) {
        refuse(L, type_name, field, index);
    }
    return value;
}

void eb_lua_set_fields(lua_State *L, const eb_lua_layout *layout, void *event, int index) {
    for (lua_pushnil(L); lua_next(L, index);) {
        const eb_field *field = eb_lua_check_field(L, layout, -2);
        eb_value value;
        if (!to_value(L, -1, field->kind, &value) || !eb_field_set(field, event, value)) {
            refuse(L, layout->type->name, field, -1);
        }
        if (field->kind == EB_KIND_STRING) {
            // An observer may take the string out of the table.
            lua_insert(L, -2);
            luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
        } else {
            lua_pop(L, 1);
        }
    }
}

void eb_lua_push_field(lua_State *L, const eb_field *field, const void *event) {
    const eb_value value = eb_field_get(field, event);
    switch (value.kind) {
    case EB_VALUE_BOOL:
        lua_pushboolean(L, value.boolean);
        break;
    case EB_VALUE_INT:
        lua_pushinteger(L, value.integer);
        break;
    case EB_VALUE_UINT:
        lua_pushinteger(L, (lua_Integer)value.natural);
        break;
    case EB_VALUE_NUMBER:
        lua_pushnumber(L, value.number);
        break;
    case EB_VALUE_STRING:
        lua_pushstring(L, value.string);
        break;
    default:
        if (field->kind != EB_KIND_STRING) {
            lua_pushlstring(L, (const char *)event + field->offset, field->size);
        } else {
            lua_pushnil(L);
        }
        break;
    }
}
