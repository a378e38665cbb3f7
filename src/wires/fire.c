// Running rows.
#include "wires/rows.h"

static EB_APART void look_up(eb_wires *wires, eb_wired_row *row) {
    const uint32_t node = eb_nearest(wires, row->listener->node, row->target_name, &row->scope);
    // A search that had no memory finds nothing though the name has bearers.
    row->found_at = node != 0 || row->target_name->bearer_count == 0 ? wires->now : 0;
    row->target = node != 0 ? eb_node_at(wires, node)->slot.key : 0;
    row->target_id = node != 0 ? eb_node_blackboard(wires, node).id : 0;
}

// Brings the row's target up to date, and says whether there is one.
EB_DETAIL_INLINE bool aim(eb_wires *wires, eb_wired_row *row, eb_address source) {
    const eb_symbol *name = row->target_name;
    if (name == NULL) {
        return true;
    }
    if (row->found_at < name->changed &&
        (row->scope == 0 || row->found_at < eb_trail_at(wires, row->scope)->changed)) {
        look_up(wires, row);
    }
    if (EB_UNLIKELY(row->target_id == 0 && name->bearer_count == 0)) {
        eb_call_warn(wires, &row->call, source, EB_FAULT_TARGET, name);
    }
    return row->target_id != 0;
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

EB_DETAIL_INLINE void fire(eb_wires *wires, eb_wired_row *row, void *event, eb_context *delivery) {
    const eb_address source = delivery->address;
    if (!((row->plain || is_due(wires, row)) && eb_call_ready(wires, &row->call, source) &&
          aim(wires, row, source))) {
        return;
    }
    eb_action_context ctx = {.bus = wires->bus,
                             .wires = wires,
                             .host = wires->desc.host,
                             .entity = row->target,
                             .source = source,
                             .blackboard = {wires, row->target_id},
                             .event = event,
                             .delivery = delivery,
                             .call = &row->call};
    if (row->plain || admit(wires, row, &ctx)) {
        eb_call_run(&row->call, &ctx);
    }
}

static EB_APART void fire_all(const eb_listener *listener, void *event, eb_context *ctx) {
    eb_wires *wires = listener->wires;
    const size_t end = listener->lineup.count;
    for (size_t i = listener->first; i < end; i++) {
        if (listener->lineup.items[i] != NULL) {
            fire(wires, listener->lineup.items[i], event, ctx);
        }
        if (i + 1 < end && (!wires->playing || eb_is_stopped(ctx) ||
                            !eb_is_observing(wires->bus, listener->observer))) {
            return;
        }
    }
}

void eb_listener_hear(void *event, eb_context *ctx) {
    eb_listener *listener = ctx->user;
    if (!listener->wires->playing) {
        return;
    }
    listener->running++;
    if (listener->sole != NULL) {
        fire(listener->wires, listener->sole, event, ctx);
    } else {
        fire_all(listener, event, ctx);
    }
    if (--listener->running == 0 && EB_UNLIKELY(listener->untidy)) {
        eb_listener_sweep(listener);
    }
}
