// Actions and conditions that scripts register.
#include "wires.h"

// The arguments of wires:action(), and the value that it adds to them.
enum { NAME = 2, DEFINITION, KEPT };

// A hook holds a list of its function and the names of its parameters.
enum { FUNCTION = 1 };

// The action or condition may be another's by now, while this one's last call is still running.
static void remove_action(eb_lua_hook *hook) {
    eb_wires *wires = hook->subject;
    const eb_action *action = eb_find_action(wires, hook->name);
    if (action != NULL && action->user == hook) {
        eb_unregister_action(wires, action->name);
    }
}

static void remove_condition(eb_lua_hook *hook) {
    eb_wires *wires = hook->subject;
    const eb_condition *condition = eb_find_condition(wires, hook->name);
    if (condition != NULL && condition->user == hook) {
        eb_unregister_condition(wires, condition->name);
    }
}

static const eb_lua_kind action_kind = {remove_action};
static const eb_lua_kind condition_kind = {remove_condition};

typedef struct performance {
    const eb_action_context *ctx;
    bool answer;
} performance;

static void push_context(lua_State *L, const eb_lua_link *link, const eb_action_context *ctx) {
    lua_createtable(L, 0, 7);
    eb_lua_push_natural(L, ctx->entity);
    lua_setfield(L, -2, "entity");
    eb_lua_push_natural(L, ctx->source);
    lua_setfield(L, -2, "source");
    eb_lua_push_blackboard(L, link, ctx->blackboard);
    lua_setfield(L, -2, "blackboard");
    lua_pushnumber(L, ctx->seconds);
    lua_setfield(L, -2, "seconds");
    if (ctx->arg != NULL) {
        lua_pushstring(L, ctx->arg);
        lua_setfield(L, -2, "arg");
    }
    const int count = (int)lua_rawlen(L, 1) - FUNCTION;
    lua_createtable(L, 0, count);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, 1, FUNCTION + 1 + i);
        eb_lua_push_value(L, ctx->params[i]);
        lua_rawset(L, -3);
    }
    lua_setfield(L, -2, "params");
}

static void perform(lua_State *L, void *argument) {
    performance *self = argument;
    const eb_action_context *ctx = self->ctx;
    const eb_lua_hook *hook = ctx->user;
    eb_lua_push_ref(hook->link, L, hook->callback);
    // The event stays here too, since the script may take it out of the context.
    eb_lua_event *event = ctx->delivery != NULL ? eb_lua_new_event(L, hook->link, false) : NULL;
    lua_rawgeti(L, 1, FUNCTION);
    push_context(L, hook->link, ctx);
    if (event != NULL) {
        const eb_lua_loan loan = eb_lua_borrow(L, hook->link, ctx->delivery, ctx->event);
        lua_pushvalue(L, 2);
        lua_setfield(L, -2, "event");
        eb_lua_call_lending(L, 1, 1, event, &loan);
    } else {
        lua_call(L, 1, 1);
    }
    self->answer = lua_toboolean(L, -1);
}

static bool test(const eb_action_context *ctx) {
    const eb_lua_hook *hook = ctx->user;
    eb_context *delivery = ctx->delivery;
    const eb_lua_call call = {hook->link, hook->bus,
                              delivery != NULL ? eb_event_catcher(delivery) : ctx->catcher,
                              hook->name, ctx->entity};
    performance self = {ctx, false};
    if (!eb_lua_run(&call, perform, &self) && delivery != NULL) {
        eb_stop(delivery);
    }
    return self.answer;
}

static void run(const eb_action_context *ctx) {
    test(ctx);
}

static eb_param_type check_param_type(lua_State *L, int index, const char *param) {
    static const struct {
        const char *name;
        eb_param_type type;
    } types[] = {{"string", EB_PARAM_STRING},
                 {"number", EB_PARAM_NUMBER},
                 {"bool", EB_PARAM_BOOL},
                 {"enum", EB_PARAM_ENUM},
                 {"value", EB_PARAM_VALUE}};
    const char *name = luaL_optstring(L, index, "string");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strcmp(types[i].name, name) == 0) {
            return types[i].type;
        }
    }
    eb_lua_raise(L, "%s: '%s' has the type '%s', not string, number, bool, enum or value",
                 lua_tostring(L, NAME), param, name);
}

// A choice is its value, or a table of a value and a label.
static eb_option read_choice(lua_State *L, int list, size_t item) {
    static const eb_lua_option known[] = {{"value", LUA_TSTRING}, {"label", LUA_TSTRING}, {0}};
    if (lua_rawgeti(L, list, (int)item + 1) == LUA_TSTRING) {
        return (eb_option){.value = eb_lua_to_text(L, -1)};
    }
    const int first = eb_lua_push_item(L, list, item, known);
    return (eb_option){.value = lua_tostring(L, first), .label = lua_tostring(L, first + 1)};
}

// Adds its name to the list at `held`.
static eb_param read_param(lua_State *L, int list, size_t item, int held) {
    enum { OWN_NAME, TYPE, REQUIRED, TRIMMED, OPTIONS };
    static const eb_lua_option known[] = {{"name", LUA_TSTRING},      {"type", LUA_TSTRING},
                                          {"required", LUA_TBOOLEAN}, {"trimmed", LUA_TBOOLEAN},
                                          {"options", LUA_TTABLE},    {0}};
    const int first = eb_lua_push_item(L, list, item, known);
    eb_param param = {.name = lua_tostring(L, first + OWN_NAME),
                      .required = lua_toboolean(L, first + REQUIRED),
                      .trimmed = lua_toboolean(L, first + TRIMMED)};
    if (param.name == NULL) {
        eb_lua_raise(L, "%s: parameter %d has no name", lua_tostring(L, NAME), (int)item + 1);
    }
    param.type = check_param_type(L, first + TYPE, param.name);
    lua_pushvalue(L, first + OWN_NAME);
    eb_lua_keep(L, held);
    eb_option *choices =
        eb_lua_new_items(L, first + OPTIONS, sizeof *choices, &param.option_count, KEPT);
    for (size_t i = 0; i < param.option_count; i++, lua_settop(L, first + OPTIONS)) {
        choices[i] = read_choice(L, first + OPTIONS, i);
    }
    param.options = choices;
    return param;
}

// Pushes the options of a definition, which may be just its function, and then what its hook holds.
static int push_definition(lua_State *L, const eb_lua_option *options) {
    lua_newtable(L);
    if (lua_isfunction(L, DEFINITION)) {
        lua_newtable(L);
        lua_pushvalue(L, DEFINITION);
        lua_setfield(L, -2, options[0].name);
        lua_replace(L, DEFINITION);
    }
    const int first = eb_lua_push_options(L, DEFINITION, options);
    if (lua_isnil(L, first)) {
        eb_lua_raise(L, "%s needs a '%s' function", lua_tostring(L, NAME), options[0].name);
    }
    lua_newtable(L);
    lua_pushvalue(L, first);
    lua_rawseti(L, -2, FUNCTION);
    return first;
}

// What it holds is on top of the stack.
static eb_lua_hook *new_hook(lua_State *L, eb_lua_link *link, const eb_lua_kind *kind) {
    eb_lua_hook *hook =
        eb_lua_new_hook(L, link, kind, EB_WORLD, lua_tostring(L, NAME), lua_gettop(L));
    hook->subject = eb_wires_of(hook->bus);
    return hook;
}

static int finish_registering(lua_State *L, eb_lua_hook *hook, eb_status status) {
    if (status < 0) {
        eb_lua_free_hook(hook);
        eb_lua_raise_status(L, status, lua_tostring(L, NAME));
    }
    return 0;
}

static int register_action(lua_State *L) {
    enum { RUN, DESCRIPTION, PARAMS, SEPARATOR, ASYNC };
    static const eb_lua_option known[] = {{"run", LUA_TFUNCTION},  {"description", LUA_TSTRING},
                                          {"params", LUA_TTABLE},  {"separator", LUA_TSTRING},
                                          {"async", LUA_TBOOLEAN}, {0}};
    eb_lua_link *link = eb_lua_check_wires(L);
    eb_action action = {
        .name = eb_lua_check_text(L, NAME), .run = run, .destroy = eb_lua_free_hook};
    lua_settop(L, DEFINITION);
    const int first = push_definition(L, known);
    const int held = lua_gettop(L);
    if (lua_toboolean(L, first + ASYNC)) {
        eb_lua_make_async(L, first + RUN);
        lua_pushvalue(L, first + RUN);
        lua_rawseti(L, held, FUNCTION);
    }
    action.description = lua_tostring(L, first + DESCRIPTION);
    const char *separator = luaL_optstring(L, first + SEPARATOR, ":");
    if (strlen(separator) != 1) {
        eb_lua_raise(L, "option 'separator' takes one character");
    }
    action.separator = separator[0];
    eb_param *params =
        eb_lua_new_items(L, first + PARAMS, sizeof *params, &action.param_count, KEPT);
    for (size_t i = 0; i < action.param_count; i++, lua_settop(L, held)) {
        params[i] = read_param(L, first + PARAMS, i, held);
    }
    action.params = params;
    eb_lua_hook *hook = action.user = new_hook(L, link, &action_kind);
    return finish_registering(L, hook, eb_register_action(hook->subject, &action));
}

static int register_condition(lua_State *L) {
    static const eb_lua_option known[] = {
        {"test", LUA_TFUNCTION}, {"description", LUA_TSTRING}, {0}};
    eb_lua_link *link = eb_lua_check_wires(L);
    eb_condition condition = {
        .name = eb_lua_check_text(L, NAME), .test = test, .destroy = eb_lua_free_hook};
    lua_settop(L, DEFINITION);
    condition.description = lua_tostring(L, push_definition(L, known) + 1);
    eb_lua_hook *hook = condition.user = new_hook(L, link, &condition_kind);
    return finish_registering(L, hook, eb_register_condition(hook->subject, &condition));
}

static int unregister(lua_State *L, bool (*function)(eb_wires *, const char *)) {
    const eb_lua_link *link = eb_lua_check_wires(L);
    const char *name = eb_lua_check_text(L, NAME);
    lua_pushboolean(L, function(eb_lua_wires(L, link), name));
    return 1;
}

static int unregister_action(lua_State *L) {
    return unregister(L, eb_unregister_action);
}

static int unregister_condition(lua_State *L) {
    return unregister(L, eb_unregister_condition);
}

const luaL_Reg eb_lua_action_methods[] = {
    {"action", register_action},
    {"condition", register_condition},
    {"remove_action", unregister_action},
    {"remove_condition", unregister_condition},
    {0},
};
