// The calls of actions and conditions that need more than a jump.
#include "wires/call.h"

#include "wires/use.h"

void eb_action_run_slowly(const eb_action *action, const eb_action_context *ctx) {
    eb_wires *wires = ctx->wires;
    if (wires->desc.on_action != NULL) {
        wires->desc.on_action(ctx, action->name);
        if (!eb_target_stands(ctx) ||
            EB_CONTAINER(action->name, eb_symbol, text)->action != action) {
            return;
        }
    }
    if (action->destroy == NULL) {
        action->run(ctx);
        return;
    }
    eb_use *use = eb_use_begin(wires, action);
    if (use != NULL) {
        action->run(ctx);
        eb_use_end(wires->bus, use);
    }
}

bool eb_condition_test_slowly(const eb_condition *condition, const eb_action_context *ctx) {
    eb_use *use = eb_use_begin(ctx->wires, condition);
    if (use == NULL) {
        return false;
    }
    const bool holds = condition->test(ctx);
    eb_use_end(ctx->bus, use);
    return holds;
}
