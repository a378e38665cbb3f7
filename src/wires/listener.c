// The upkeep of rows that firing and the hierarchy need.
#include "wires/rows.h"

void eb_row_free(eb_wires *wires, eb_wired_row *row) {
    eb_recipe_let_go(row->call.recipe);
    eb_let_go(wires, row->wire.event);
    eb_let_go(wires, row->wire.target);
    eb_let_go(wires, row->wire.guard);
    eb_let_go(wires, row->wire.extra);
    eb_block_give(eb_memory_of(wires->bus), row, sizeof *row);
}

void eb_listener_sweep(eb_listener *listener) {
    while (listener->removed != NULL) {
        eb_wired_row *row = listener->removed;
        listener->removed = row->next_removed;
        eb_row_free(listener->wires, row);
    }
    size_t kept = 0;
    for (size_t i = listener->first; i < listener->lineup.count; i++) {
        if (listener->lineup.items[i] != NULL) {
            listener->lineup.items[kept++] = listener->lineup.items[i];
        }
    }
    listener->lineup.count = kept;
    listener->first = 0;
    listener->untidy = false;
}

void eb_listener_recount(eb_listener *listener) {
    const eb_wires *wires = listener->wires;
    if (listener->running != 0 && listener->recoveries != wires->recoveries) {
        listener->recoveries = wires->recoveries;
        listener->running = (uint32_t)eb_count_calls(wires->bus, listener->observer);
        if (listener->running == 0) {
            eb_listener_sweep(listener);
        }
    }
}

void eb_rows_retarget(const eb_node *node) {
    for (size_t i = 0; i < node->rows.count; i++) {
        node->rows.items[i]->aim.found_at = 0;
        node->rows.items[i]->listener->aim.found_at = 0;
    }
}
