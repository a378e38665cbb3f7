// Saving a bus as a string, and loading one.
#include "events.h"

#include <stdlib.h>

void eb_lua_raise_unsaved(lua_State *L, const eb_lua_link *link, eb_status status,
                          const char *verb) {
    eb_pending_walk walk = eb_walk_pending(eb_lua_bus(L, link), EB_ANY);
    for (eb_pending pending; status == EB_ERR_ARGUMENT && eb_next_pending(&walk, &pending);) {
        if (eb_lua_is_boxed(pending.type)) {
            eb_lua_raise(L,
                         "%s: %s.%s holds a Lua value, which cannot be saved: leave its type out "
                         "with set_transient(), or see the bus's log for another cause",
                         verb, pending.type->name, pending.type->pointer_field);
        }
    }
    eb_lua_raise_status(L, status, verb);
}

static int save(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_text text = {.size = link->save_size};
    while (eb_lua_needs_room(L, &text)) {
        eb_lua_catcher catcher;
        eb_lua_enter(L, link, &catcher);
        const eb_status status = eb_save(catcher.bus, (eb_output){eb_lua_add_text, &text}, NULL);
        eb_lua_leave(link, &catcher);
        if (status < 0) {
            eb_lua_raise_unsaved(L, link, status, "save");
        }
        link->save_size = text.size;
    }
    return 1;
}

static int set_transient(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const char *name = eb_lua_check_type(L, 2).name;
    const bool transient = eb_lua_check_boolean(L, 3);
    eb_lua_check_status(L, eb_set_transient(eb_lua_bus(L, link), name, transient), name);
    return 0;
}

typedef struct renaming {
    eb_address saved;
    eb_address now;
} renaming;

// Sorted, so that the load asks nothing of Lua.
typedef struct renamings {
    renaming *items;
    size_t count;
} renamings;

static int compare_saved(const void *left, const void *right) {
    const eb_address a = ((const renaming *)left)->saved;
    const eb_address b = ((const renaming *)right)->saved;
    return (a > b) - (a < b);
}

static eb_address rename_entity(void *user, eb_address saved) {
    const renamings *map = user;
    const renaming *found =
        bsearch(&(renaming){saved, 0}, map->items, map->count, sizeof *found, compare_saved);
    return found != NULL ? found->now : saved;
}

static renamings read_map(lua_State *L, int index) {
    const size_t room = eb_lua_count_entries(L, index);
    renamings map = {lua_newuserdatauv(L, room * sizeof *map.items, 0), 0};
    for (lua_pushnil(L); map.count < room && lua_next(L, index); lua_pop(L, 1)) {
        const renaming item = {eb_lua_to_address(L, -2), eb_lua_to_address(L, -1)};
        if (item.saved == EB_WORLD || item.now == EB_WORLD) {
            eb_lua_raise(L, "option 'map' takes a table from entity to entity");
        }
        map.items[map.count++] = item;
    }
    qsort(map.items, map.count, sizeof *map.items, compare_saved);
    return map;
}

void eb_lua_bind_all(lua_State *L, eb_lua_link *link) {
    eb_lua_push_slot(link, L, EB_LUA_TYPES);
    const int key = lua_gettop(L) + 1;
    for (lua_pushnil(L); lua_next(L, key - 1); lua_settop(L, key)) {
        eb_lua_type type = eb_lua_check_type(L, key + 1);
        if (eb_peek_type(eb_lua_bus(L, link), type.name) == NULL) {
            eb_lua_bind(L, link, &type);
        }
    }
    lua_pop(L, 1);
}

// A player's file may hold anything, so what is wrong with it is no error of the script's.
int eb_lua_push_loaded(lua_State *L, eb_status status, const char *verb) {
    const char *fault = status == EB_ERR_FORMAT ? "it is cut short, damaged, too new or no save"
                        : status == EB_ERR_NOT_FOUND
                            ? "it has a type that nothing has declared, or wires that the bus lacks"
                        : status == EB_ERR_LAYOUT ? "it has a value that no longer fits its field"
                                                  : NULL;
    if (fault != NULL) {
        lua_pushnil(L);
        lua_pushfstring(L, "%s, as the bus's log tells in full", fault);
        return 2;
    }
    eb_lua_check_status(L, status, verb);
    lua_pushboolean(L, true);
    return 1;
}

static int load(lua_State *L) {
    enum { MAP, SKIP_UNKNOWN };
    static const eb_lua_option known[] = {{"map", LUA_TTABLE}, {"skip_unknown", LUA_TBOOLEAN}, {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    size_t size = 0;
    const char *bytes = luaL_checklstring(L, 2, &size);
    const int first = eb_lua_push_options(L, 3, known);
    eb_load_desc desc = {.skip_unknown = lua_toboolean(L, first + SKIP_UNKNOWN)};
    renamings map;
    if (!lua_isnil(L, first + MAP)) {
        map = read_map(L, first + MAP);
        desc.map = rename_entity;
        desc.user = &map;
    }
    eb_lua_bind_all(L, link);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = eb_load(catcher.bus, bytes, size, &desc);
    eb_lua_leave(link, &catcher);
    return eb_lua_push_loaded(L, status, "load");
}

const luaL_Reg eb_lua_save_methods[] = {
    {"save", save}, {"load", load}, {"set_transient", set_transient}, {0}};
