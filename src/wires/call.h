// One use of an action or a condition: in a row, a state's hook or a transition.
#ifndef EB_WIRES_CALL_H
#define EB_WIRES_CALL_H

#include "wires/runtime.h"

// A call's input in both spellings, as one action takes it. All of its text is held.
typedef struct eb_input {
    const eb_action *action;
    const char *fault; // Why the action cannot take it, or NULL.
    const char *arg;
    struct eb_input *older; // For an action that was replaced, and may still be running.
    eb_value values[];
} eb_input;

enum {
    EB_FAULT_EFFECT = 256, // An eb_wire_fault for what an action itself reports.
    EB_FAULT_SIZE = 320,   // Room for one fault in words.
};

// A name and the input given to it. Calls that say the same share one, as a prefab's copies do.
typedef struct eb_recipe {
    eb_wires *wires;
    eb_symbol *name;
    eb_input *input;
    eb_hook given; // Its text is held.
    size_t holds;
    uint32_t number;
} eb_recipe;

typedef struct eb_call {
    eb_recipe *recipe;      // NULL for a hook that does nothing.
    const char *place;      // Where it is in a state machine, or NULL in a row.
    const eb_input *blamed; // The last input whose fault was logged.
    unsigned warned;        // The faults that have been logged.
} eb_call;

// recipe.c: the one recipe for `given`, until a matching eb_recipe_let_go(). NULL means no memory.
eb_recipe *eb_recipe_hold(eb_wires *wires, const eb_hook *given);
void eb_recipe_let_go(eb_recipe *recipe);

// input.c: fits the input to the action that has the name now, if any. False means no memory.
bool eb_recipe_bind(eb_recipe *recipe);
void eb_inputs_free(eb_wires *wires, eb_input *input);

// Puts a fault in words. `name` is what was not found; an unfit input needs none.
void eb_call_explain(eb_wires *wires, const eb_call *call, eb_wire_fault fault,
                     const eb_symbol *name, char *message, size_t size);

// Logs a fault, unless this call has done so before.
EB_COLD void eb_call_warn(eb_wires *wires, eb_call *call, eb_address source, eb_wire_fault fault,
                          const eb_symbol *name);

// The slow half of eb_call_ready().
EB_COLD bool eb_call_prepare(eb_wires *wires, eb_call *call, eb_address source);

static inline bool eb_recipe_ready(const eb_recipe *recipe) {
    const eb_input *input = recipe->input;
    return EB_LIKELY(input != NULL && input->action == recipe->name->action &&
                     input->fault == NULL);
}

// Whether the action can run. If it cannot, this warns.
static inline bool eb_call_ready(eb_wires *wires, eb_call *call, eb_address source) {
    return eb_recipe_ready(call->recipe) || eb_call_prepare(wires, call, source);
}

// Whether the target has outlived a callback that came before the action.
static inline bool eb_target_stands(const eb_action_context *ctx) {
    return !eb_wires_is_dead(ctx->wires, ctx->entity) &&
           eb_node_resolve(ctx->wires, ctx->blackboard.id) != 0;
}

// call.c: the slow halves of eb_recipe_run() and eb_call_test(), for a host that has `on_action`
// and for what has a `destroy` hook.
EB_APART void eb_action_run_slowly(const eb_action *action, const eb_action_context *ctx);
EB_APART bool eb_condition_test_slowly(const eb_condition *condition, const eb_action_context *ctx);

// Runs a recipe that is ready.
static inline void eb_recipe_run(const eb_recipe *recipe, eb_action_context *ctx) {
    const eb_input *input = recipe->input;
    ctx->user = input->action->user;
    ctx->arg = input->arg;
    ctx->params = input->values;
    if (EB_UNLIKELY(ctx->wires->desc.on_action != NULL || input->action->destroy != NULL)) {
        eb_action_run_slowly(input->action, ctx);
    } else {
        input->action->run(ctx);
    }
}

// Asks the condition that has this name. An unknown one warns, and is false.
static inline bool eb_call_test(const eb_symbol *name, eb_action_context *ctx) {
    const eb_condition *condition = name->condition;
    if (EB_UNLIKELY(condition == NULL)) {
        eb_call_warn(ctx->wires, ctx->call, ctx->source, EB_FAULT_GUARD, name);
        return false;
    }
    ctx->user = condition->user;
    return condition->destroy != NULL ? eb_condition_test_slowly(condition, ctx)
                                      : condition->test(ctx);
}

#endif
