// A bus's types as one state sees them: fields found by the identity of their names.
#include "binding.h"

// An allocation may run a finalizer that closes the bus, and `type` goes with the bus.
static eb_lua_layout *add_layout(lua_State *L, const eb_lua_link *link, const eb_type *type) {
    const size_t count = type->field_count;
    luaL_checkstack(L, 4, NULL);
    eb_lua_push_slot(link, L, EB_LUA_LAYOUTS);
    eb_lua_layout *layout =
        lua_newuserdatauv(L, sizeof *layout + count * sizeof *layout->keys, (int)count);
    *layout = (eb_lua_layout){.type = type};
    for (size_t i = 0; i < count; i++) {
        eb_lua_bus(L, link);
        lua_pushstring(L, type->fields[i].name);
        layout->keys[i] = lua_topointer(L, -1);
        lua_setiuservalue(L, -2, (int)i + 1);
    }
    eb_lua_bus(L, link);
    // A finalizer may also have made this layout, and the link may point to that one.
    if (lua_rawgetp(L, -2, type) != LUA_TNIL) {
        layout = lua_touserdata(L, -1);
    } else {
        lua_pushvalue(L, -2);
        lua_rawsetp(L, -4, type);
    }
    lua_pop(L, 3);
    return layout;
}

eb_lua_layout *eb_lua_find_layout(lua_State *L, eb_lua_link *link, const eb_type *type) {
    lua_rawgetp(link->vault, EB_LUA_LAYOUTS, type);
    eb_lua_layout *layout = lua_touserdata(link->vault, -1);
    lua_pop(link->vault, 1);
    link->recent = layout != NULL ? layout : add_layout(L, link, type);
    return link->recent;
}

const eb_field *eb_lua_search_field(lua_State *L, const eb_type *type, int index) {
    const char *name = eb_lua_to_text(L, index);
    const eb_field *field = name != NULL ? eb_find_field(type, name) : NULL;
    if (field == NULL) {
        index = lua_absindex(L, index);
        const char *type_name = lua_pushstring(L, type->name);
        eb_lua_raise(L, "%s has no field '%s'", type_name, luaL_tolstring(L, index, NULL));
    }
    return field;
}
