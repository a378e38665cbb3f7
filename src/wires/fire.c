// Running rows.
#include "wires/rows.h"

static EB_APART void look_up(eb_wires *wires, eb_wired_row *row, eb_aim *aim, eb_address source) {
    const uint32_t node = eb_nearest(wires, row->listener->node, aim->name, &aim->scope);
    aim->found_at = node != 0 ? wires->now : 0;
    aim->target = node != 0 ? eb_node_at(wires, node)->slot.key : 0;
    aim->target_id = node != 0 ? eb_node_blackboard(wires, node).id : 0;
    // A search that had no memory finds nothing though the name has bearers.
    if (aim->name->bearer_count == 0) {
        eb_call_warn(wires, &row->call, source, EB_FAULT_TARGET, aim->name);
    }
}

// Brings the row's target up to date, and says whether there is one.
EB_DETAIL_INLINE bool take_aim(eb_wires *wires, eb_wired_row *row, eb_aim *aim, eb_address source) {
    if (aim->name == NULL || EB_LIKELY(aim->found_at >= aim->name->changed && aim->found_at != 0)) {
        return true;
    }
    if (aim->found_at != 0 && aim->scope != 0 &&
        aim->found_at >= eb_trail_at(wires, aim->scope)->changed) {
        aim->found_at = wires->now; // What changed was in another part of the scene.
        return true;
    }
    look_up(wires, row, aim, source);
    return aim->target_id != 0;
}

static bool is_due(const eb_wires *wires, const eb_wired_row *row) {
    return !row->wire.disabled && !(row->wire.once && row->spent_in == wires->session);
}

// Asks the guard and spends `once`. A guard may do anything, even fire this row.
static EB_APART bool admit(eb_wires *wires, eb_wired_row *row, eb_action_context *ctx) {
    if (row->guard != NULL &&
        !(eb_call_test(row->guard, ctx) && wires->playing && !row->removed && is_due(wires, row) &&
          eb_slots_resolve(&wires->nodes.slots, ctx->blackboard.id) != 0 &&
          eb_call_ready(wires, &row->call, ctx->source))) {
        return false;
    }
    row->spent_in = row->wire.once ? wires->session : 0;
    return true;
}

// `recipe`, `aim` and `plain` are the row's, or its listener's copies. They spare a read of the
// row.
EB_DETAIL_INLINE void fire(eb_wired_row *row, const eb_recipe *recipe, eb_aim *aim, bool plain,
                           void *event, eb_context *delivery) {
    eb_wires *wires = recipe->wires;
    const eb_address source = delivery->address;
    if (!(wires->playing && (plain || is_due(wires, row)) &&
          (eb_recipe_ready(recipe) || eb_call_prepare(wires, &row->call, source)) &&
          take_aim(wires, row, aim, source))) {
        return;
    }
    eb_action_context ctx = {.bus = wires->bus,
                             .wires = wires,
                             .host = wires->desc.host,
                             .user = NULL,
                             .entity = aim->target,
                             .source = source,
                             .blackboard = {wires, aim->target_id},
                             .event = event,
                             .delivery = delivery,
                             .seconds = 0,
                             .arg = NULL,
                             .params = NULL,
                             .call = &row->call};
    if (plain || admit(wires, row, &ctx)) {
        eb_recipe_run(recipe, &ctx);
    }
}

static EB_APART void fire_all(const eb_listener *listener, void *event, eb_context *ctx) {
    eb_wires *wires = listener->wires;
    const size_t end = listener->lineup.count;
    for (size_t i = listener->first; i < end; i++) {
        eb_wired_row *row = listener->lineup.items[i];
        if (row != NULL) {
            fire(row, row->call.recipe, &row->aim, row->plain, event, ctx);
        }
        if (i + 1 < end &&
            (eb_is_stopped(ctx) || !eb_is_observing(wires->bus, listener->observer))) {
            return;
        }
    }
}

void eb_listener_hear(void *event, eb_context *ctx) {
    eb_listener *listener = ctx->user;
    listener->running++;
    if (listener->sole != NULL) {
        fire(listener->sole, listener->recipe, &listener->aim, true, event, ctx);
    } else {
        fire_all(listener, event, ctx);
    }
    if (--listener->running == 0 && EB_UNLIKELY(listener->untidy)) {
        eb_listener_sweep(listener);
    }
}
