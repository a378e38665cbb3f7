// Running rows.
#include "wires/nearest.h"
#include "wires/rows.h"

static EB_APART void look_up(eb_wires *wires, eb_wired_row *row, eb_aim *aim, eb_address source) {
    const uint32_t node = eb_node_named(wires, row->listener->node, aim->name, &aim->scope);
    aim->found_at = node != 0 && wires->allowance == 0 ? wires->now + 1 : 0;
    aim->target = node != 0 ? eb_node_at(wires, node)->slot.key : 0;
    aim->target_id = node != 0 ? eb_node_blackboard(wires, node).id : 0;
    if (node == 0) {
        eb_call_warn(wires, &row->call, source, EB_FAULT_TARGET, aim->name);
    }
}

// Whether the target is still the one that was found: nothing of its name has changed, anywhere.
EB_DETAIL_INLINE bool is_fresh(const eb_wires *wires, const eb_aim *aim) {
    return aim->name == NULL ||
           (aim->found_at > aim->name->changed && !eb_wires_is_dead(wires, aim->target));
}

// Whether all that has changed since the target was found is in another part of the scene.
static bool is_undisturbed(eb_wires *wires, const eb_aim *aim) {
    if (aim->found_at == 0 || aim->scope == 0 || wires->unsettled != 0) {
        return false;
    }
    eb_nearest_settle(wires);
    return aim->found_at > eb_node_at(wires, aim->scope)->changed &&
           !eb_wires_is_dead(wires, aim->target);
}

// Brings the row's target up to date, and says whether there is one.
EB_DETAIL_INLINE bool take_aim(eb_wires *wires, eb_wired_row *row, eb_aim *aim, eb_address source) {
    if (is_fresh(wires, aim)) {
        return true;
    }
    if (is_undisturbed(wires, aim)) {
        aim->found_at = wires->now + 1;
        return true;
    }
    look_up(wires, row, aim, source);
    return aim->target_id != 0;
}

static bool is_due(const eb_wires *wires, const eb_wired_row *row) {
    return !row->inert && !(row->wire.once && row->spent_in == wires->session);
}

// Asks the guard and spends `once`. A guard may do anything, even fire this row.
static EB_APART bool admit(eb_wires *wires, eb_wired_row *row, eb_action_context *ctx) {
    if (row->guard != NULL &&
        !(eb_call_test(row->guard, ctx) && wires->playing && !row->removed && is_due(wires, row) &&
          eb_target_stands(ctx) && eb_call_ready(wires, &row->call, ctx->source))) {
        return false;
    }
    row->spent_in = row->wire.once ? wires->session : 0;
    if (row->wire.once && !row->removed) {
        eb_stateful_add(wires, row->listener->node);
    }
    return true;
}

EB_DETAIL_INLINE eb_action_context context_of(eb_wires *wires, eb_wired_row *row, const eb_aim *aim,
                                              void *event, eb_context *delivery) {
    // Every member is named, which keeps compilers from clearing the whole first.
    return (eb_action_context){.bus = wires->bus,
                               .wires = wires,
                               .host = wires->desc.host,
                               .user = NULL,
                               .entity = aim->target,
                               .source = delivery->address,
                               .blackboard = {wires, aim->target_id},
                               .event = event,
                               .delivery = delivery,
                               .seconds = 0,
                               .arg = NULL,
                               .params = NULL,
                               .call = &row->call};
}

static void fire(eb_wires *wires, eb_wired_row *row, void *event, eb_context *delivery) {
    eb_aim *aim = row->listener->sole == row ? &row->listener->aim : &row->aim;
    if (wires->playing && (row->plain || is_due(wires, row)) &&
        eb_call_ready(wires, &row->call, delivery->address) &&
        take_aim(wires, row, aim, delivery->address)) {
        eb_action_context ctx = context_of(wires, row, aim, event, delivery);
        if (row->plain || admit(wires, row, &ctx)) {
            eb_recipe_run(row->call.recipe, &ctx);
        }
    }
}

EB_DETAIL_INLINE void leave(eb_listener *listener) {
    if (EB_UNLIKELY(listener->untidy)) {
        eb_listener_tidy(listener, 1);
    }
}

static EB_APART void fire_all(eb_listener *listener, void *event, eb_context *ctx) {
    eb_wires *wires = listener->wires;
    const size_t end = listener->lineup.count;
    for (size_t i = listener->first; i < end; i++) {
        if (listener->lineup.items[i] != NULL) {
            fire(wires, listener->lineup.items[i], event, ctx);
        }
        if (i + 1 < end &&
            (eb_is_stopped(ctx) || !eb_is_observing(wires->bus, listener->observer))) {
            break;
        }
    }
    leave(listener);
}

void eb_listener_hear(void *event, eb_context *delivery) {
    eb_listener *listener = delivery->user;
    const eb_recipe *recipe = listener->recipe;
    if (EB_UNLIKELY(listener->sole == NULL || !recipe->wires->playing || !eb_recipe_ready(recipe) ||
                    !is_fresh(recipe->wires, &listener->aim))) {
        fire_all(listener, event, delivery);
        return;
    }
    eb_action_context ctx =
        context_of(recipe->wires, listener->sole, &listener->aim, event, delivery);
    eb_recipe_run(recipe, &ctx);
    leave(listener);
}
