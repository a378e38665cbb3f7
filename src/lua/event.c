// Borrowed events. Each delivery gets a new one, so that a kept one can never alias a later event.
#include "binding.h"

static const eb_lua_loan *check_lent(lua_State *L, const eb_lua_event *event) {
    if (event->loan == NULL) {
        eb_lua_raise(L, "the event was only borrowed for its observer's call: keep "
                        "eventbus.copy(event) instead");
    }
    return event->loan;
}

const eb_lua_loan *eb_lua_check_event(lua_State *L, int index) {
    return check_lent(L, eb_lua_check_class(L, index, &eb_lua_event_class, "event"));
}

// The metatable is hidden, so only Lua itself calls a metamethod, and with an event.
static int get(lua_State *L) {
    const eb_lua_loan *event = check_lent(L, lua_touserdata(L, 1));
    eb_lua_push_field(L, eb_lua_check_field(L, event->layout, 2), event->data);
    return 1;
}

// Makes the string at index 3 live as long as the event at index 1.
static void keep_string(lua_State *L) {
    if (lua_getiuservalue(L, 1, 1) == LUA_TNIL) {
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_setiuservalue(L, 1, 1);
    }
    // Not a set: equal long strings may be different objects.
    lua_pushvalue(L, 3);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static int set(lua_State *L) {
    const eb_lua_loan *event = check_lent(L, lua_touserdata(L, 1));
    const eb_field *field = eb_lua_check_field(L, event->layout, 2);
    if (field->kind == EB_KIND_STRING && !event->keeps_strings) {
        const char *text = NULL;
        const eb_field alone = {field->name, field->kind, 0, field->size};
        eb_lua_set_field(L, event->layout->type->name, &alone, (void *)&text, 3);
        eb_lua_check_status(L, eb_lend_string(event->ctx, event->data, field, text),
                            event->layout->type->name);
        return 0;
    }
    if (field->kind == EB_KIND_STRING) {
        keep_string(L);
    }
    eb_lua_set_field(L, event->layout->type->name, field, event->data, 3);
    return 0;
}

void eb_lua_push_copy(lua_State *L, const eb_type *type, const void *event) {
    lua_createtable(L, 0, (int)type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        eb_lua_push_field(L, &type->fields[i], event);
        lua_setfield(L, -2, type->fields[i].name);
    }
}

static int copy(lua_State *L) {
    const eb_lua_loan *event = eb_lua_check_event(L, 1);
    eb_lua_push_copy(L, event->layout->type, event->data);
    return 1;
}

static int next_field(lua_State *L) {
    const eb_lua_loan *event = eb_lua_check_event(L, 1);
    const eb_type *type = event->layout->type;
    const size_t position =
        lua_isnoneornil(L, 2)
            ? 0
            : (size_t)(eb_lua_check_field(L, event->layout, 2) - type->fields) + 1;
    if (position == type->field_count) {
        return 0;
    }
    lua_pushstring(L, type->fields[position].name);
    eb_lua_push_field(L, &type->fields[position], event->data);
    return 2;
}

static int pairs(lua_State *L) {
    lua_pushcfunction(L, next_field);
    lua_pushvalue(L, 1);
    return 2;
}

static int to_string(lua_State *L) {
    const eb_lua_event *event = lua_touserdata(L, 1);
    lua_pushstring(L, event->loan != NULL ? event->loan->layout->type->name
                                          : "an event that has ended");
    return 1;
}

static int stop(lua_State *L) {
    eb_stop(eb_lua_check_event(L, 1)->ctx);
    return 0;
}

static int stop_bubbling(lua_State *L) {
    eb_stop_bubbling(eb_lua_check_event(L, 1)->ctx);
    return 0;
}

const luaL_Reg eb_lua_event_functions[] = {
    {"copy", copy}, {"stop", stop}, {"stop_bubbling", stop_bubbling}, {0}};

static const luaL_Reg metamethods[] = {
    {"__index", get}, {"__newindex", set}, {"__pairs", pairs}, {"__tostring", to_string}, {0}};
const eb_lua_class eb_lua_event_class = {"eventbus.Event", metamethods, NULL};
