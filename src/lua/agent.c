// An entity's blackboard, and the state machine that reads it.
#include "wires.h"

typedef struct board {
    const eb_lua_link *link;
    eb_blackboard board;
} board;

static const eb_lua_class board_class;

// The blackboard at index 1. A name follows it.
static eb_blackboard check_board(lua_State *L) {
    const board *self = eb_lua_check_class(L, 1, &board_class);
    eb_lua_check_text(L, 2);
    eb_lua_bus(L, self->link);
    return self->board;
}

static int get(lua_State *L) {
    const eb_blackboard self = check_board(L);
    eb_lua_push_value(L, eb_blackboard_get(self, lua_tostring(L, 2)));
    return 1;
}

static int finish(lua_State *L, eb_status status) {
    eb_lua_check_status(L, status, "blackboard");
    lua_pushboolean(L, status != EB_DEAD);
    return 1;
}

static int set(lua_State *L) {
    eb_value value;
    luaL_argexpected(L, eb_lua_to_value(L, 3, EB_KIND_ANY, &value), 3,
                     "boolean, number, string, vec3, color or nil");
    const eb_blackboard self = check_board(L);
    return finish(L, eb_blackboard_set(self, lua_tostring(L, 2), value));
}

static int fire(lua_State *L) {
    const eb_blackboard self = check_board(L);
    return finish(L, eb_blackboard_fire(self, lua_tostring(L, 2)));
}

static int ask(lua_State *L, bool (*function)(eb_blackboard, const char *)) {
    const eb_blackboard self = check_board(L);
    lua_pushboolean(L, function(self, lua_tostring(L, 2)));
    return 1;
}

static int is_fired(lua_State *L) {
    return ask(L, eb_blackboard_is_fired);
}

static int consume(lua_State *L) {
    return ask(L, eb_blackboard_consume);
}

static const luaL_Reg board_methods[] = {
    {"get", get}, {"set", set}, {"fire", fire}, {"is_fired", is_fired}, {"consume", consume}, {0}};
static const eb_lua_class board_class = {"eventbus.Blackboard", (const luaL_Reg[]){{0}},
                                         (const luaL_Reg *const[]){board_methods, NULL}, NULL};

void eb_lua_push_blackboard(lua_State *L, const eb_lua_link *link, eb_blackboard blackboard) {
    eb_lua_push_slot(link, L, EB_LUA_WIRES);
    board *self = eb_lua_new_object(L, &board_class, sizeof *self, lua_gettop(L));
    *self = (board){link, blackboard};
    lua_replace(L, -2);
}

static int get_blackboard(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = eb_lua_check_entity(L, 2);
    eb_lua_push_blackboard(L, link, eb_blackboard_of(eb_lua_wires(L, link), entity));
    return 1;
}

// The arguments of wires:set_machine(), and the value that it adds to them.
enum { ENTITY = 2, MACHINE, KEPT };

static eb_hook read_hook(lua_State *L, int index) {
    static const eb_lua_option known[] = {
        {"action", LUA_TSTRING}, {"arg", LUA_TSTRING}, {"params", LUA_TTABLE}, {0}};
    const int first = eb_lua_push_options(L, index, known);
    const eb_pairs params = eb_lua_check_pairs(L, first + 2, KEPT);
    return (eb_hook){.action = lua_tostring(L, first),
                     .arg = lua_tostring(L, first + 1),
                     .params = params.items,
                     .param_count = params.count};
}

static eb_transition read_transition(lua_State *L, int list, size_t item) {
    static const eb_lua_option known[] = {
        {"to", LUA_TSTRING}, {"trigger", LUA_TSTRING}, {"condition", LUA_TSTRING}, {0}};
    const int first = eb_lua_push_item(L, list, item, known);
    return (eb_transition){.to = lua_tostring(L, first),
                           .trigger = lua_tostring(L, first + 1),
                           .condition = lua_tostring(L, first + 2)};
}

static eb_state read_state(lua_State *L, int list, size_t item) {
    enum { NAME, ON_ENTER, ON_UPDATE, ON_EXIT, TRANSITIONS };
    static const eb_lua_option known[] = {{"name", LUA_TSTRING},       {"on_enter", LUA_TTABLE},
                                          {"on_update", LUA_TTABLE},   {"on_exit", LUA_TTABLE},
                                          {"transitions", LUA_TTABLE}, {0}};
    const int first = eb_lua_push_item(L, list, item, known);
    eb_state state = {.name = lua_tostring(L, first + NAME)};
    state.on_enter = read_hook(L, first + ON_ENTER);
    state.on_update = read_hook(L, first + ON_UPDATE);
    state.on_exit = read_hook(L, first + ON_EXIT);
    eb_transition *ways =
        eb_lua_new_items(L, first + TRANSITIONS, sizeof *ways, &state.transition_count, KEPT);
    for (size_t i = 0; i < state.transition_count; i++, lua_settop(L, first + TRANSITIONS)) {
        ways[i] = read_transition(L, first + TRANSITIONS, i);
    }
    state.transitions = ways;
    return state;
}

static int set_machine(lua_State *L) {
    enum { NAME, INITIAL, STATES };
    static const eb_lua_option known[] = {
        {"name", LUA_TSTRING}, {"initial", LUA_TSTRING}, {"states", LUA_TTABLE}, {0}};
    eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = eb_lua_check_entity(L, ENTITY);
    lua_settop(L, MACHINE);
    lua_newtable(L);
    const int first = eb_lua_push_options(L, MACHINE, known);
    eb_machine_desc desc = {.name = lua_tostring(L, first + NAME),
                            .initial = lua_tostring(L, first + INITIAL)};
    eb_state *states = eb_lua_new_items(L, first + STATES, sizeof *states, &desc.state_count, KEPT);
    for (size_t i = 0; i < desc.state_count; i++, lua_settop(L, first + STATES)) {
        states[i] = read_state(L, first + STATES, i);
    }
    desc.states = states;
    desc.initial = desc.initial == NULL && desc.state_count != 0 ? states[0].name : desc.initial;

    eb_wires *wires = eb_lua_wires(L, link);
    eb_machine *machine = NULL;
    link->calls++;
    eb_status status = lua_isnil(L, MACHINE) ? EB_OK : eb_machine_build(wires, &desc, &machine);
    status = status == EB_OK ? eb_set_machine(wires, entity, machine) : status;
    eb_machine_release(machine);
    link->calls--;
    eb_lua_check_status(L, status, "set_machine");
    lua_pushboolean(L, status != EB_DEAD);
    return 1;
}

static int get_state(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const eb_address entity = eb_lua_check_entity(L, ENTITY);
    lua_pushstring(L, eb_state_of(eb_lua_wires(L, link), entity));
    return 1;
}

const luaL_Reg eb_lua_agent_methods[] = {
    {"blackboard", get_blackboard}, {"set_machine", set_machine}, {"state", get_state}, {0}};
