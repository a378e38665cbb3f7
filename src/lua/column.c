// A column: one field of a batch of rows or events, read in place.
#include "events.h"

#include <eventbus/tables/table.h>

// nil would pass for an entity that did not resolve, so a row that is not there is an error.
static int get(lua_State *L) {
    const eb_lua_column *self = lua_touserdata(L, 1);
    const eb_lua_batch batch = self->find(L, self);
    const double row = lua_tonumber(L, 2);
    if (!(row >= 1 && row <= (double)batch.count) || (double)(size_t)row != row) {
        eb_lua_raise(L, "%s.%s has %d rows, and none is number %s", self->owner_name,
                     self->field.name, (int)batch.count, luaL_tolstring(L, 2, NULL));
    }
    const void *item = (const char *)batch.items + ((size_t)row - 1) * self->stride;
    if (self->layout != NULL || (self->field.kind != EB_ENTITY && self->field.kind != EB_BYTES)) {
        eb_lua_push_field(L, self->layout, &self->field, item);
    } else if (self->field.kind == EB_ENTITY) {
        eb_lua_push_entity(L, *(const eb_address *)item);
    } else {
        const eb_blob *blob = item;
        lua_pushlstring(L, (const char *)blob->data, blob->size);
    }
    return 1;
}

static int set(lua_State *L) {
    const eb_lua_column *self = lua_touserdata(L, 1);
    eb_lua_raise(L, "%s.%s can only be read", self->owner_name, self->field.name);
}

static int length(lua_State *L) {
    const eb_lua_column *self = lua_touserdata(L, 1);
    lua_pushinteger(L, (lua_Integer)self->find(L, self).count);
    return 1;
}

static const luaL_Reg metamethods[] = {
    {"__index", get}, {"__newindex", set}, {"__len", length}, {0}};
static const eb_lua_class column_class = {"eventbus.Column", metamethods, NULL, NULL};

void eb_lua_push_column(lua_State *L, eb_lua_column column, int owner) {
    column.owner = lua_touserdata(L, owner);
    *(eb_lua_column *)eb_lua_new_object(L, &column_class, sizeof column, owner) = column;
}
