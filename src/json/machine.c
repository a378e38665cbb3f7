// Reads state machines. A misspelt key could open a transition, so every unknown one is told.
#include "document.h"

#include <string.h>

static eb_hook read_hook(const eb_spot *state, const char *key) {
    const eb_spot spot = eb_spot_member(state, key);
    eb_hook hook = {.action = json_string_value(spot.json)};
    if (json_is_object(spot.json)) {
        eb_spot_check_keys(&spot, (const char *const[]){"name", "arg", "params", NULL}, false);
        hook.action = eb_spot_text(&spot, "name", true);
        hook.arg = eb_spot_text(&spot, "arg", false);
        hook.params = eb_spot_params(&spot, &hook.param_count);
    } else if (spot.json != NULL && hook.action == NULL) {
        eb_spot_expect(&spot, "an action's name or an object");
    }
    return hook;
}

static eb_compare read_operator(const eb_spot *guard) {
    static const char *const names[] = {"==", "!=", "<", "<=", ">", ">=", "truthy", "falsy"};
    const char *name = eb_spot_text(guard, "op", true);
    for (eb_compare op = EB_IS_EQUAL; name != NULL && op <= EB_IS_FALSY; op++) {
        if (strcmp(name, names[op]) == 0) {
            return op;
        }
    }
    const eb_spot spot = eb_spot_member(guard, "op");
    eb_spot_tell(&spot, EB_ERR_FORMAT, "\"%s\" is none of ==, !=, <, <=, >, >=, truthy and falsy",
                 name != NULL ? name : "");
    return EB_IS_FALSY;
}

static void read_guard(const eb_spot *spot, void *item) {
    eb_comparison *guard = item;
    eb_spot_check_keys(spot, (const char *const[]){"key", "op", "value", NULL}, false);
    guard->key = eb_spot_text(spot, "key", true);
    guard->op = read_operator(spot);
    const eb_spot value = eb_spot_member(spot, "value");
    guard->value = eb_json_to_value(value.json);
    const bool orders = guard->op >= EB_IS_LESS && guard->op <= EB_IS_GREATER_OR_EQUAL;
    if (guard->value.kind == EB_VALUE_NONE && (orders || value.json != NULL)) {
        eb_spot_expect(&value, orders ? "a number" : "a number, a bool or a string");
    }
}

// Reads an array of objects.
static void *read_list(const eb_spot *list, size_t *count, size_t size,
                       void (*read)(const eb_spot *spot, void *item)) {
    *count = eb_spot_length(list, false);
    char *items = eb_reading_items(list->reading, *count, size);
    for (size_t i = 0; items != NULL && i < *count; i++) {
        const eb_spot spot = eb_spot_item(list, i);
        if (eb_spot_object(&spot, true)) {
            read(&spot, items + i * size);
        }
    }
    return items;
}

static void read_transition(const eb_spot *spot, void *item) {
    static const char *const keys[] = {"to", "trigger", "condition", "guard", NULL};
    eb_transition *way = item;
    eb_spot_check_keys(spot, keys, false);
    way->to = eb_spot_text(spot, "to", true);
    way->trigger = eb_spot_text(spot, "trigger", false);
    way->condition = eb_spot_text(spot, "condition", false);
    const eb_spot guard = eb_spot_member(spot, "guard");
    if (json_is_object(guard.json)) {
        eb_comparison *sole = eb_reading_items(spot->reading, 1, sizeof *sole);
        if (sole != NULL) {
            read_guard(&guard, sole);
        }
        way->guards = sole;
        way->guard_count = 1;
    } else if (guard.json == NULL || json_is_array(guard.json)) {
        way->guards = read_list(&guard, &way->guard_count, sizeof(eb_comparison), read_guard);
    } else {
        eb_spot_expect(&guard, "an object or an array");
    }
}

static void read_state(const eb_spot *spot, void *item) {
    // An editor keeps the place of the state's box in x and y.
    static const char *const keys[] = {"name",        "onEnter", "onUpdate", "onExit",
                                       "transitions", "x",       "y",        NULL};
    eb_state *state = item;
    eb_spot_check_keys(spot, keys, false);
    state->name = eb_spot_text(spot, "name", true);
    state->on_enter = read_hook(spot, "onEnter");
    state->on_update = read_hook(spot, "onUpdate");
    state->on_exit = read_hook(spot, "onExit");
    const eb_spot ways = eb_spot_member(spot, "transitions");
    state->transitions =
        read_list(&ways, &state->transition_count, sizeof(eb_transition), read_transition);
}

eb_machine *eb_reading_machine(eb_reading *reading, const char *text, size_t size) {
    const eb_spot top = eb_spot_top(reading, eb_reading_parse(reading, text, size));
    const eb_spot states = eb_spot_member(&top, "states");
    eb_machine_desc desc = {.name = reading->name};
    eb_spot_object(&top, true);
    eb_spot_length(&states, true);
    desc.initial = eb_spot_text(&top, "initial", true);
    desc.states = read_list(&states, &desc.state_count, sizeof(eb_state), read_state);
    eb_machine *machine = NULL;
    if (reading->status == EB_OK) {
        reading->status = eb_machine_build(reading->wires, &desc, &machine);
    }
    json_decref(top.json);
    eb_reading_end(reading);
    return machine;
}

eb_machine *eb_json_read_machine(eb_wires *wires, const char *name, const char *text, size_t size) {
    eb_reading reading = {wires, .name = name != NULL ? name : "state machine"};
    return wires != NULL ? eb_reading_machine(&reading, text, size) : NULL;
}

eb_machine *eb_json_load_machine(eb_wires *wires, const char *path) {
    if (wires == NULL || path == NULL) {
        return eb_json_read_machine(wires, NULL, NULL, 0);
    }
    eb_reading reading = {wires, .name = path};
    size_t size = 0;
    const char *text = eb_reading_slurp(&reading, path, false, &size);
    return eb_reading_machine(&reading, text, size);
}
