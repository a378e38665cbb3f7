// Actions and conditions by name. A copy that is replaced is kept, since it may be running.
#include "wires/use.h"

#include <string.h>

// The index of the first name that sorts after `name`.
static size_t index_after(const eb_wires *wires, const char *name) {
    size_t low = 0;
    size_t high = wires->registry.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(wires->registry.items[middle]->text, name) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Lists the name once a copy is whole, and takes charge of its `user`. Without memory it frees the
// copy, which began at `mark`.
static eb_symbol *enrol(eb_wires *wires, const char *name, size_t mark, eb_registered *copy,
                        void (*destroy)(void *), void *user) {
    eb_symbol *symbol = eb_symbol_of(eb_keep_text(wires, &wires->registered, name));
    bool done = symbol != NULL && eb_array_reserve(eb_memory_of(wires->bus), &wires->registry,
                                                   wires->registry.count + 1);
    if (done && destroy != NULL) {
        copy->tenure = eb_tenure_begin(wires->bus, EB_WORLD, EB_WORLD, (eb_holder){0});
        done = copy->tenure != NULL;
    }
    if (!done) {
        eb_keep_only(wires, &wires->registered, mark);
        return NULL;
    }
    if (destroy != NULL) {
        eb_tenure_fill(copy->tenure, destroy, user, NULL);
    }
    if (!symbol->registered) {
        const size_t index = index_after(wires, name);
        eb_symbol **place = wires->registry.items + index;
        memmove(place + 1, place, (wires->registry.count++ - index) * sizeof(eb_symbol *));
        *place = symbol;
        symbol->registered = true;
    }
    return symbol;
}

static eb_param_type type_of(const eb_param *param) {
    return param->type != 0 ? param->type : EB_PARAM_STRING;
}

static const char *param_flaw(const eb_param *params, size_t index) {
    const eb_param *param = &params[index];
    if (eb_unless_empty(param->name) == NULL) {
        return "has no name";
    }
    for (size_t i = 0; i < index; i++) {
        if (strcmp(params[i].name, param->name) == 0) {
            return "has the name of an earlier one";
        }
    }
    if (param->type == EB_PARAM_ENTITY) {
        return "cannot be an entity: name it in the row's target";
    }
    if (param->type == EB_PARAM_ASSET) {
        return "cannot be an asset: keep the reference in a component";
    }
    const eb_param_type type = type_of(param);
    if (type != EB_PARAM_STRING && type != EB_PARAM_NUMBER && type != EB_PARAM_BOOL &&
        type != EB_PARAM_ENUM && type != EB_PARAM_VALUE) {
        return "has an unknown type: take one of the EB_PARAM_ kinds";
    }
    if (param->takes_json && type != EB_PARAM_VALUE) {
        return "takes JSON, which only an EB_PARAM_VALUE can";
    }
    if (param->type == EB_PARAM_ENUM && param->option_count == 0) {
        return "is an enum with no options";
    }
    for (size_t i = 0; i < param->option_count; i++) {
        if (param->options == NULL || param->options[i].value == NULL) {
            return "has an option with no value";
        }
    }
    return NULL;
}

static eb_status check(eb_wires *wires, const eb_action *action) {
    if (wires == NULL || action == NULL || eb_unless_empty(action->name) == NULL ||
        action->run == NULL || (action->params == NULL && action->param_count != 0)) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, EB_WORLD,
                               "an action needs a name, a function and the parameters it counts");
    }
    if (action->param_count > EB_MAX_PARAMS) {
        return eb_log(wires->bus, EB_ERR_LIMIT, NULL, EB_WORLD,
                      "action \"%s\" has more than %d parameters", action->name, EB_MAX_PARAMS);
    }
    for (size_t i = 0; i < action->param_count; i++) {
        const char *flaw = param_flaw(action->params, i);
        if (flaw != NULL) {
            return eb_log(wires->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                          "parameter %u of action \"%s\" %s", (unsigned)i, action->name, flaw);
        }
    }
    return eb_wires_check(wires);
}

static eb_param copy_param(eb_wires *wires, eb_keep *keep, eb_param param) {
    eb_option *options = eb_keep_items(wires, keep, param.option_count, sizeof *options);
    for (size_t i = 0; options != NULL && i < param.option_count; i++) {
        const eb_option *option = &param.options[i];
        options[i].value = eb_keep_text(wires, keep, option->value);
        options[i].label =
            option->label != NULL ? eb_keep_text(wires, keep, option->label) : options[i].value;
    }
    param.name = eb_keep_text(wires, keep, param.name);
    param.type = type_of(&param);
    param.options = options;
    return param;
}

static const char *copy_description(eb_wires *wires, const char *description) {
    return eb_keep_text(wires, &wires->registered, description != NULL ? description : "");
}

// Runs the `destroy` of a copy or NULL: now, or after the last of its calls that is in flight.
static void retire(eb_wires *wires, const void *copy) {
    if (copy != NULL) {
        eb_tenure_end(wires->bus, ((const eb_registered *)copy)->tenure);
        eb_run_cleanups(wires->bus);
    }
}

static void replace_action(eb_wires *wires, eb_symbol *symbol, const eb_action *action) {
    const eb_action *old = symbol->action;
    symbol->action = action;
    retire(wires, old);
}

static void replace_condition(eb_wires *wires, eb_symbol *symbol, const eb_condition *condition) {
    const eb_condition *old = symbol->condition;
    symbol->condition = condition;
    retire(wires, old);
}

// A `destroy` hook may register more, so this goes on until a pass finds nothing.
void eb_registry_empty(eb_wires *wires) {
    for (bool found = true; found;) {
        found = false;
        for (size_t i = 0; i < wires->registry.count; i++) {
            eb_symbol *symbol = wires->registry.items[i];
            found |= symbol->action != NULL || symbol->condition != NULL;
            replace_action(wires, symbol, NULL);
            replace_condition(wires, symbol, NULL);
        }
    }
}

eb_status eb_register_action(eb_wires *wires, const eb_action *action) {
    const eb_status status = check(wires, action);
    if (status != EB_OK) {
        return status;
    }
    eb_keep *keep = &wires->registered;
    const size_t mark = keep->parts.count;
    eb_registered *made = eb_keep_items(wires, keep, 1, sizeof *made);
    eb_param *params = eb_keep_items(wires, keep, action->param_count, sizeof *params);
    for (size_t i = 0; params != NULL && i < action->param_count; i++) {
        params[i] = copy_param(wires, keep, action->params[i]);
    }
    const char *description = copy_description(wires, action->description);
    eb_symbol *symbol = enrol(wires, action->name, mark, made, action->destroy, action->user);
    if (symbol == NULL) {
        return eb_wires_starved(wires, EB_WORLD);
    }
    eb_action *copy = &made->action;
    *copy = *action;
    copy->name = symbol->text;
    copy->description = description;
    copy->params = params;
    copy->separator = (char)(action->separator != '\0' ? action->separator : ':');
    replace_action(wires, symbol, copy);
    return EB_OK;
}

eb_status eb_register_condition(eb_wires *wires, const eb_condition *condition) {
    if (wires == NULL || condition == NULL || eb_unless_empty(condition->name) == NULL ||
        condition->test == NULL) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, EB_WORLD,
                               "a condition needs a name and a function");
    }
    if (eb_wires_check(wires) != EB_OK) {
        return EB_ERR_BUSY;
    }
    const size_t mark = wires->registered.parts.count;
    eb_registered *made = eb_keep_items(wires, &wires->registered, 1, sizeof *made);
    const char *description = copy_description(wires, condition->description);
    eb_symbol *symbol =
        enrol(wires, condition->name, mark, made, condition->destroy, condition->user);
    if (symbol == NULL) {
        return eb_wires_starved(wires, EB_WORLD);
    }
    eb_condition *copy = &made->condition;
    *copy = *condition;
    copy->name = symbol->text;
    copy->description = description;
    replace_condition(wires, symbol, copy);
    return EB_OK;
}

const eb_action *eb_find_action(const eb_wires *wires, const char *name) {
    const eb_symbol *symbol = eb_symbol_find(wires, name);
    return symbol != NULL ? symbol->action : NULL;
}

const eb_condition *eb_find_condition(const eb_wires *wires, const char *name) {
    const eb_symbol *symbol = eb_symbol_find(wires, name);
    return symbol != NULL ? symbol->condition : NULL;
}

bool eb_unregister_action(eb_wires *wires, const char *name) {
    eb_symbol *symbol = eb_symbol_find(wires, name);
    if (symbol == NULL || symbol->action == NULL || eb_wires_check(wires) != EB_OK) {
        return false;
    }
    replace_action(wires, symbol, NULL);
    return true;
}

bool eb_unregister_condition(eb_wires *wires, const char *name) {
    eb_symbol *symbol = eb_symbol_find(wires, name);
    if (symbol == NULL || symbol->condition == NULL || eb_wires_check(wires) != EB_OK) {
        return false;
    }
    replace_condition(wires, symbol, NULL);
    return true;
}

static bool is_in(const char *name, const char *space) {
    if (eb_unless_empty(space) == NULL) {
        return space == NULL || strchr(name, '.') == NULL;
    }
    return strncmp(name, space, strlen(space)) == 0 && name[strlen(space)] == '.';
}

static const eb_symbol *next(const eb_wires *wires, const char *space, const char *after,
                             bool is_action) {
    static const eb_symbol end;
    for (size_t i = wires != NULL ? index_after(wires, after) : 0;
         wires != NULL && i < wires->registry.count; i++) {
        const eb_symbol *symbol = wires->registry.items[i];
        if ((is_action ? symbol->action != NULL : symbol->condition != NULL) &&
            is_in(symbol->text, space)) {
            return symbol;
        }
    }
    return &end;
}

const eb_action *eb_next_action(const eb_wires *wires, const char *space, const eb_action *after) {
    return next(wires, space, after != NULL ? after->name : "", true)->action;
}

const eb_condition *eb_next_condition(const eb_wires *wires, const char *space,
                                      const eb_condition *after) {
    return next(wires, space, after != NULL ? after->name : "", false)->condition;
}
