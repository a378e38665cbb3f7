// Fields as Lua values.
#include "events.h"

static _Noreturn void refuse(lua_State *L, const char *type_name, const eb_field *field,
                             int index) {
    index = lua_absindex(L, index);
    const eb_kind kind = field->kind;
    const char *name = lua_pushfstring(L, "%s.%s", type_name, field->name);
    if (kind == EB_KIND_BYTES || kind == EB_KIND_ANY) {
        eb_lua_raise(L, "%s is read-only: it is a struct or a pointer", name);
    }
    if (kind == EB_KIND_STRING && lua_type(L, index) == LUA_TSTRING) {
        eb_lua_raise(L, "%s cannot hold a zero byte", name);
    }
    eb_value value;
    if ((kind == EB_KIND_F32 || kind == EB_KIND_F64) && eb_lua_to_number(L, index, &value) &&
        value.kind != EB_VALUE_NUMBER) {
        eb_lua_raise(L, "%s is an %s, which would round %s: declare an id as eventbus.ENTITY", name,
                     eb_kind_name(kind), eb_lua_describe(L, index));
    }
    eb_lua_raise(L, "%s takes %s, got %s", name, eb_kind_name(kind), eb_lua_describe(L, index));
}

void eb_lua_set_any_field(lua_State *L, const char *type_name, const eb_field *field, void *event,
                          int index) {
    eb_value value;
    if (!eb_lua_to_value(L, index, field->kind, &value) || !eb_field_set(field, event, value)) {
        refuse(L, type_name, field, index);
    }
}

void eb_lua_push_any_field(lua_State *L, const eb_lua_layout *layout, const eb_field *field,
                           const void *event) {
    if (field->kind != EB_KIND_BYTES && field->kind != EB_KIND_ANY) {
        eb_lua_push_value(L, eb_field_get(field, event));
    } else if (field->kind == EB_KIND_ANY && layout->boxed) {
        eb_lua_unbox(L, layout->link, field, event);
    } else {
        lua_pushlstring(L, (const char *)event + field->offset, field->size);
    }
}

void eb_lua_push_fields(lua_State *L, const eb_lua_layout *layout, const void *event) {
    lua_createtable(L, 0, (int)layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        eb_lua_push_field(L, layout, &layout->fields[i].field, event);
        lua_setfield(L, -2, layout->fields[i].field.name);
    }
}
