// Building an event from a script's arguments.
#include "events.h"

eb_address eb_lua_check_target(lua_State *L, int index) {
    const eb_address address = eb_lua_check_address(L, index);
    luaL_argcheck(L, address != EB_ANY, index, "eventbus.ANY is only for observing");
    return address;
}

static void bind_draft(lua_State *L, eb_lua_link *link, eb_lua_type *type, eb_lua_draft *event) {
    event->layout = eb_lua_check_bound(L, link, type);
    const eb_type *bound = event->layout->type;
    if ((bound->copy != NULL || bound->move != NULL || bound->drop != NULL) &&
        !event->layout->boxed) {
        eb_lua_raise(L, "%s owns memory, so a script can observe it but not build one", type->name);
    }
}

static void fill_defaults(const eb_lua_declaration *declaration, const eb_lua_draft *event) {
    eb_make_raw(event->layout->type, event->data);
    for (size_t i = 0; declaration != NULL && declaration->overrides && i < declaration->count;
         i++) {
        const eb_lua_declared *field = &declaration->fields[i];
        if (field->overrides) {
            eb_field_set(field->actual, event->data, field->desc.initial);
        }
    }
}

// A box would leak if a later field raised, so until all are read its field holds a stack index.
static inline void read_field(lua_State *L, const eb_lua_draft *event, const eb_field *field,
                              int index) {
    if (field->kind == EB_KIND_ANY && event->layout->boxed) {
        memcpy((char *)event->data + field->offset, &index, sizeof index);
    } else {
        eb_lua_set_field(L, event->layout->name, field, event->data, index);
    }
}

static void box_fields(lua_State *L, const eb_lua_draft *event) {
    for (size_t i = 0; i < event->layout->count; i++) {
        const eb_field *field = &event->layout->fields[i].field;
        int index = 0;
        if (field->kind == EB_KIND_ANY) {
            memcpy(&index, (char *)event->data + field->offset, sizeof index);
        }
        if (index != 0) {
            memset((char *)event->data + field->offset, 0, field->size);
            eb_lua_box(L, event->layout->link, field, event->data, index);
        }
    }
}

static void read_table(lua_State *L, int table, const eb_lua_draft *event) {
    int key = lua_gettop(L) + 1;
    for (lua_pushnil(L); lua_next(L, table); lua_settop(L, key)) {
        const eb_field *field = &eb_lua_check_field(L, event->layout, key)->field;
        read_field(L, event, field, key + 1);
        if (field->kind == EB_KIND_STRING || field->kind == EB_KIND_ANY) {
            // The value stays on the stack, since an observer may take it out of the table.
            eb_lua_make_room(L);
            lua_pushvalue(L, key);
            key += 2;
        }
    }
}

// A declaration's order is its own, and a name's is that of the engine's struct.
static void read_values(lua_State *L, const eb_lua_declaration *declaration, int first, int count,
                        const eb_lua_draft *event) {
    const eb_lua_layout *layout = event->layout;
    const size_t most = declaration != NULL ? declaration->count : layout->count;
    if (declaration != NULL && !declaration->ordered && most > 1) {
        luaL_argerror(L, first, "table or event expected: only a list of fields has an order");
    }
    if ((size_t)count > most) {
        eb_lua_raise(L, "%s has %d fields, and got %d values", layout->name, (int)most, count);
    }
    for (int i = 0; i < count; i++) {
        if (!lua_isnil(L, first + i)) {
            read_field(L, event,
                       declaration != NULL ? declaration->fields[i].actual
                                           : &layout->fields[i].field,
                       first + i);
        }
    }
}

// Only bytes carry the fields that scripts cannot write. They cannot carry boxes to another bus.
static void read_event(lua_State *L, int index, const eb_lua_draft *event) {
    const eb_lua_loan *source = ((const eb_lua_event *)lua_touserdata(L, index))->loan;
    const bool typed = source != NULL && source->ctx != NULL && !source->layout->loose;
    const eb_type *type = event->layout->type;
    if (typed && source->layout->type->cache->key != type->cache->key) {
        eb_lua_raise(L, "a %s cannot be sent as a %s", source->layout->name, event->layout->name);
    }
    if (typed && !event->layout->boxed) {
        memcpy(event->data, source->data, type->size);
    } else {
        eb_lua_event_to_table(L, index);
        read_table(L, index, event);
    }
}

void eb_lua_build(lua_State *L, eb_lua_link *link, int type, int first, int count,
                  eb_lua_draft *event) {
    eb_lua_type given = eb_lua_check_type(L, type);
    bind_draft(L, link, &given, event);
    unsigned char *room = event->room;
    for (size_t size = sizeof event->room; size < event->layout->type->size + EB_MAX_ALIGNMENT;) {
        size = event->layout->type->size + EB_MAX_ALIGNMENT;
        room = lua_newuserdatauv(L, size, 0);
        bind_draft(L, link, &given, event);
    }
    event->data = room + (-(uintptr_t)room & (EB_MAX_ALIGNMENT - 1));
    fill_defaults(given.declaration, event);

    const bool ordered = given.declaration != NULL ? given.declaration->ordered : true;
    const int form = count == 0               ? LUA_TNIL
                     : count == 1 || !ordered ? lua_type(L, first)
                                              : LUA_TNONE;
    event->from_table = form == LUA_TTABLE;
    if (event->from_table) {
        read_table(L, first, event);
    } else if (form == LUA_TUSERDATA && eb_lua_test_class(L, first, &eb_lua_event_class) != NULL) {
        read_event(L, first, event);
    } else if (form != LUA_TNIL || count > 1) {
        read_values(L, given.declaration, first, count, event);
    }
    if (event->layout->boxed) {
        box_fields(L, event);
    }
}
