// Running rows.
#include "wires/nearest.h"
#include "wires/rows.h"

EB_DETAIL_INLINE void set_aim(eb_wired_row *row, eb_aim aim) {
    row->aim = aim;
    if (row->listener->sole == row) {
        row->listener->aim = aim;
    }
}

static EB_APART void look_up(eb_wires *wires, eb_wired_row *row, eb_address source) {
    const uint64_t began = wires->now;
    eb_symbol *name = row->aim.name;
    uint32_t scope = 0;
    uint32_t node = 0;
    do {
        node = eb_nearest(wires, row->listener->node, name, &scope);
    } while (node != 0 && !eb_node_keeps_name(wires, node));
    if (node == 0) {
        eb_call_warn(wires, &row->call, source, EB_FAULT_TARGET, name);
        set_aim(row, (eb_aim){.name = name});
        return;
    }
    set_aim(row, (eb_aim){.name = name,
                          .found_at = wires->allowance == 0 && wires->now == began ? began + 1 : 0,
                          .target = eb_node_at(wires, node)->slot.key,
                          .target_id = eb_node_blackboard(wires, node).id,
                          .scope = scope});
}

// Whether the target is still the one that was found: nothing of its name has changed, anywhere.
EB_DETAIL_INLINE bool is_fresh(const eb_wires *wires, const eb_aim *aim) {
    const eb_symbol *name = aim->name;
    return name == NULL ||
           (aim->found_at > name->changed && !eb_wires_is_dead(wires, aim->target) &&
            aim->found_at > name->changed); // The host's hook may have renamed it.
}

// Whether all that has changed since the target was found is in another part of the scene.
static bool is_undisturbed(eb_wires *wires, const eb_aim *aim) {
    if (aim->found_at == 0 || aim->scope == 0 || wires->unsettled != 0) {
        return false;
    }
    eb_nearest_settle(wires);
    return aim->found_at > eb_node_at(wires, aim->scope)->changed;
}

// Brings the row's target up to date, and says whether there is one.
EB_DETAIL_INLINE bool take_aim(eb_wires *wires, eb_wired_row *row, eb_address source) {
    const eb_aim *aim = &row->aim;
    if (aim->name == NULL) {
        return true;
    }
    if (aim->found_at <= aim->name->changed && is_undisturbed(wires, aim)) {
        set_aim(row, (eb_aim){aim->name, wires->now + 1, aim->target, aim->target_id, aim->scope});
    }
    if (!is_fresh(wires, aim)) {
        look_up(wires, row, source);
    }
    return aim->target_id != 0;
}

// Any of the host's hooks may change this, so it is asked again after each.
EB_DETAIL_INLINE bool can_run(eb_wires *wires, eb_wired_row *row, eb_address source) {
    return wires->playing && !row->removed && !row->inert &&
           !(row->wire.once && row->spent_in == wires->session) &&
           eb_call_ready(wires, &row->call, source);
}

// Asks the guard and spends `once`. A guard may do anything, even fire this row.
static EB_APART bool admit(eb_wires *wires, eb_wired_row *row, eb_action_context *ctx) {
    if (row->guard != NULL && !(eb_call_test(row->guard, ctx) && eb_target_stands(ctx) &&
                                can_run(wires, row, ctx->source))) {
        return false;
    }
    row->spent_in = row->wire.once ? wires->session : 0;
    if (row->wire.once) {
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
    const eb_address source = delivery->address;
    if (can_run(wires, row, source) && take_aim(wires, row, source) &&
        (!wires->asks_host || can_run(wires, row, source))) {
        eb_action_context ctx = context_of(wires, row, &row->aim, event, delivery);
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
    eb_wired_row *row = listener->sole;
    if (EB_UNLIKELY(row == NULL || !is_fresh(recipe->wires, &listener->aim) ||
                    listener->sole != row || !recipe->wires->playing || !eb_recipe_ready(recipe))) {
        fire_all(listener, event, delivery);
        return;
    }
    eb_action_context ctx = context_of(recipe->wires, row, &listener->aim, event, delivery);
    eb_recipe_run(recipe, &ctx);
    leave(listener);
}
