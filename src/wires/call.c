// The calls of actions and conditions that need more than a jump.
#include "wires/call.h"

void eb_action_run_slowly(const eb_action *action, const eb_action_context *ctx,
                          eb_observer caller) {
    eb_wires *wires = ctx->wires;
    if (wires->desc.on_action != NULL) {
        wires->desc.on_action(ctx, action->name);
        if (EB_CONTAINER(action->name, eb_symbol, text)->action != action ||
            !eb_target_stands(ctx)) {
            return;
        }
    }
    if (action->destroy == NULL) {
        action->run(ctx);
        return;
    }
    const uint32_t use = eb_use_begin(wires, action, caller);
    if (use != 0) {
        action->run(ctx);
        eb_use_end(wires, use);
    }
}

bool eb_condition_test_slowly(const eb_condition *condition, const eb_action_context *ctx,
                              eb_observer caller) {
    const uint32_t use = eb_use_begin(ctx->wires, condition, caller);
    if (use == 0) {
        return false;
    }
    const bool holds = condition->test(ctx);
    eb_use_end(ctx->wires, use);
    return holds;
}
