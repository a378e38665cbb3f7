// A bus's types as one state sees them: fields found by the identity of their names.
#include "events.h"

#include <eventbus/wires/events.h>

// An allocation may run a finalizer that closes the bus, and `type` goes with the bus.
static eb_lua_layout *add_layout(lua_State *L, eb_lua_link *link, const eb_type *type) {
    const eb_lua_layout head = {.type = type,
                                .link = link,
                                .boxed = eb_lua_is_boxed(type),
                                .loose = eb_is_pairs(type),
                                .count = type->field_count};
    eb_lua_make_room(L);
    eb_lua_push_slot(link, L, EB_LUA_LAYOUTS);
    eb_lua_layout *layout = lua_newuserdatauv(
        L, sizeof *layout + head.count * sizeof *layout->fields, (int)head.count + 1);
    *layout = head;
    layout->count = head.loose ? 0 : head.count;
    eb_lua_bus(L, link);
    layout->name = lua_pushstring(L, type->name);
    lua_setiuservalue(L, -2, 1);
    for (size_t i = 0; i < layout->count; i++) {
        eb_lua_bus(L, link);
        eb_lua_field *own = &layout->fields[i];
        own->field = type->fields[i];
        own->field.name = lua_pushstring(L, own->field.name);
        own->key = lua_topointer(L, -1);
        lua_setiuservalue(L, -2, (int)i + 2);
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
    eb_lua_push_slot(link, L, EB_LUA_LAYOUTS);
    lua_rawgetp(L, -1, type);
    eb_lua_layout *layout = lua_touserdata(L, -1);
    lua_pop(L, 2);
    link->recent = layout != NULL ? layout : add_layout(L, link, type);
    return link->recent;
}

void eb_lua_retire_layouts(const eb_lua_link *link) {
    for (lua_pushnil(link->vault); lua_next(link->vault, EB_LUA_LAYOUTS); lua_pop(link->vault, 1)) {
        ((eb_lua_layout *)lua_touserdata(link->vault, -1))->retired = true;
    }
}

const eb_lua_field *eb_lua_find_field(const eb_lua_layout *layout, const char *name) {
    for (size_t i = 0; name != NULL && i < layout->count; i++) {
        if (strcmp(layout->fields[i].field.name, name) == 0) {
            return &layout->fields[i];
        }
    }
    return NULL;
}

const eb_lua_field *eb_lua_search_field(lua_State *L, const eb_lua_layout *layout, int index) {
    const eb_lua_field *field = eb_lua_find_field(layout, eb_lua_to_text(L, index));
    if (field == NULL) {
        eb_lua_raise(L, "%s has no field '%s'", layout->name,
                     luaL_tolstring(L, lua_absindex(L, index), NULL));
    }
    return field;
}
