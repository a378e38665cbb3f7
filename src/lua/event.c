// Borrowed events. Each delivery gets a new one, so that a kept one can never alias a later event.
#include "events.h"

#include <eventbus/wires/events.h>

// The loan of an event that has outlived its delivery. Its user value is a table of its fields.
static const eb_lua_loan outlived = {0};

static bool is_copy(const eb_lua_event *event) {
    return event->loan != NULL && event->loan->ctx == NULL;
}

static const eb_lua_loan *check_lent(lua_State *L, const eb_lua_event *event) {
    if (event->loan == NULL) {
        eb_lua_raise(L, "the event was only borrowed for its observer's call: keep "
                        "eventbus.copy(event) instead");
    }
    if (is_copy(event)) {
        eb_lua_raise(L, "the delivery has gone on since this observer waited, so its event can "
                        "only be read");
    }
    return event->loan;
}

const eb_lua_loan *eb_lua_check_event(lua_State *L, int index) {
    return check_lent(L, eb_lua_check_class(L, index, &eb_lua_event_class));
}

eb_lua_loan eb_lua_borrow(lua_State *L, eb_lua_link *link, eb_context *ctx, void *data) {
    const eb_lua_catcher *sender = eb_lua_own_catcher(link, eb_event_catcher(ctx));
    const bool own = sender != NULL && sender->loan != NULL && sender->loan->data == data;
    return (eb_lua_loan){ctx, data, eb_lua_layout_of(L, link, eb_event_type(ctx)),
                         own ? sender->loan->strings : NULL};
}

void eb_lua_call_lending(lua_State *L, int count, int results, eb_lua_event *event,
                         const eb_lua_loan *loan) {
    const int handler = lua_gettop(L) - count;
    eb_lua_push_slot(loan->layout->link, L, EB_LUA_TRACEBACK);
    lua_insert(L, handler);
    event->loan = loan;
    const int status = lua_pcall(L, count, results, handler);
    event->loan = NULL;
    if (status != LUA_OK) {
        lua_error(L);
    }
}

void eb_lua_push_copy(lua_State *L, const eb_lua_loan *loan) {
    eb_lua_push_fields(L, loan->layout, loan->data);
    const eb_pairs *pairs = loan->layout->loose ? eb_event_pairs(loan->ctx, loan->data) : NULL;
    for (size_t i = 0; pairs != NULL && i < pairs->count; i++) {
        eb_lua_push_value(L, pairs->items[i].value);
        lua_setfield(L, -2, pairs->items[i].name);
    }
}

void eb_lua_outlive(lua_State *L, int index, const eb_lua_loan *loan) {
    eb_lua_push_copy(L, loan);
    lua_setiuservalue(L, index, 1);
    ((eb_lua_event *)lua_touserdata(L, index))->loan = &outlived;
}

void eb_lua_event_to_table(lua_State *L, int index) {
    const eb_lua_event *event = eb_lua_check_class(L, index, &eb_lua_event_class);
    if (is_copy(event)) {
        lua_newtable(L);
        lua_getiuservalue(L, index, 1);
        for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, -5)) {
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
        }
        lua_pop(L, 1);
    } else {
        eb_lua_push_copy(L, check_lent(L, event));
    }
    lua_replace(L, index);
}

static int get_component(lua_State *L) {
    const eb_lua_loan *event = eb_lua_check_event(L, 1);
    lua_settop(L, 2);
    eb_lua_push_slot(event->layout->link, L, EB_LUA_COMPONENTS);
    if (lua_isnil(L, -1)) {
        eb_lua_raise(L, "this bus has no components: give it a `get_component` function, with "
                        "eventbus.new() or eb_lua_set_get_component()");
    }
    eb_lua_push_natural(L, event->ctx->target);
    lua_pushvalue(L, 2);
    lua_call(L, 2, LUA_MULTRET);
    return lua_gettop(L) - 2;
}

// All but a field of a live event that is found by its key's identity.
static int get_other(lua_State *L, const eb_lua_event *event) {
    if (is_copy(event)) {
        lua_getiuservalue(L, 1, 1);
        lua_pushvalue(L, 2);
        lua_rawget(L, -2);
        return 1;
    }
    const eb_lua_loan *loan = check_lent(L, event);
    const char *key = eb_lua_to_text(L, 2);
    if (loan->layout->loose) {
        eb_lua_push_value(L, eb_event_value(loan->ctx, loan->data, key));
    } else if (key != NULL && strcmp(key, "get") == 0 &&
               strcmp(loan->layout->name, eb_type_of(eb_on_despawn)->name) == 0) {
        lua_pushcfunction(L, get_component);
    } else {
        eb_lua_push_field(L, loan->layout, &eb_lua_search_field(L, loan->layout, 2)->field,
                          loan->data);
    }
    return 1;
}

// The metatable is hidden, so only Lua itself calls a metamethod, and with an event.
static int get(lua_State *L) {
    const eb_lua_event *event = lua_touserdata(L, 1);
    const eb_lua_loan *loan = event->loan;
    const eb_lua_field *own =
        loan != NULL && loan->ctx != NULL ? eb_lua_spot_field(L, loan->layout, 2) : NULL;
    if (own == NULL) {
        return get_other(L, event);
    }
    eb_lua_push_field(L, loan->layout, &own->field, loan->data);
    return 1;
}

// Makes the string at index 3 live until its sender has read it.
static void keep_string(lua_State *L, const eb_lua_loan *event) {
    if (*event->strings == LUA_NOREF) {
        lua_newtable(L);
        *event->strings = eb_lua_ref(event->layout->link, L);
    }
    eb_lua_push_ref(event->layout->link, L, *event->strings);
    lua_pushvalue(L, 3);
    eb_lua_keep(L, 4);
}

static int set(lua_State *L) {
    const eb_lua_loan *event = check_lent(L, lua_touserdata(L, 1));
    const eb_lua_layout *layout = event->layout;
    if (layout->loose) {
        eb_lua_raise(L, "%s has no declared type, so its values can only be read", layout->name);
    }
    const eb_field *field = &eb_lua_check_field(L, layout, 2)->field;
    if (field->kind == EB_KIND_ANY && layout->boxed) {
        eb_lua_box(L, layout->link, field, event->data, 3);
    } else if (field->kind == EB_KIND_STRING && event->strings == NULL) {
        const char *text = NULL;
        const eb_field alone = {field->name, field->kind, 0, field->size};
        eb_lua_set_field(L, layout->name, &alone, (void *)&text, 3);
        eb_lua_check_status(L, eb_lend_string(event->ctx, event->data, field, text), layout->name);
    } else {
        if (field->kind == EB_KIND_STRING) {
            keep_string(L, event);
        }
        eb_lua_set_field(L, layout->name, field, event->data, 3);
    }
    return 0;
}

static int copy(lua_State *L) {
    lua_settop(L, 1);
    eb_lua_event_to_table(L, 1);
    return 1;
}

static int next_field(lua_State *L) {
    const eb_lua_loan *event = eb_lua_check_event(L, 1);
    const eb_lua_layout *layout = event->layout;
    const size_t position =
        lua_isnoneornil(L, 2) ? 0 : (size_t)(eb_lua_check_field(L, layout, 2) - layout->fields) + 1;
    if (position == layout->count) {
        return 0;
    }
    lua_pushstring(L, layout->fields[position].field.name);
    eb_lua_push_field(L, layout, &layout->fields[position].field, event->data);
    return 2;
}

static int next_entry(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    return lua_next(L, 1) ? 2 : 0;
}

static int pairs(lua_State *L) {
    const eb_lua_event *event = lua_touserdata(L, 1);
    const bool has_fields = !is_copy(event) && !check_lent(L, event)->layout->loose;
    if (!has_fields) {
        eb_lua_event_to_table(L, 1);
    }
    lua_pushcfunction(L, has_fields ? next_field : next_entry);
    lua_pushvalue(L, 1);
    return 2;
}

static int to_string(lua_State *L) {
    const eb_lua_event *event = lua_touserdata(L, 1);
    lua_pushstring(L, event->loan != NULL && !is_copy(event) ? event->loan->layout->name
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
const eb_lua_class eb_lua_event_class = {"eventbus.Event", metamethods, NULL, NULL};
