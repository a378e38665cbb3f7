// The upkeep of rows that firing and the hierarchy need.
#include "wires/rows.h"
#include "wires/use.h"

void eb_row_free(eb_wires *wires, eb_wired_row *row) {
    eb_recipe_let_go(row->call.recipe);
    eb_let_go(wires, row->wire.event);
    eb_let_go(wires, row->wire.target);
    eb_let_go(wires, row->wire.guard);
    eb_let_go(wires, row->wire.extra);
    eb_block_give(eb_memory_of(wires->bus), row, sizeof *row);
}

bool eb_listener_is_running(const eb_listener *listener) {
    return eb_count_calls(listener->wires->bus, listener->tenure) != 0;
}

void eb_listener_tidy(eb_listener *listener, uint32_t ending) {
    if (!listener->untidy || eb_count_calls(listener->wires->bus, listener->tenure) != ending) {
        return;
    }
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

void eb_rows_retarget(const eb_node *node) {
    for (size_t i = 0; i < node->rows.count; i++) {
        node->rows.items[i]->aim.found_at = 0;
        node->rows.items[i]->listener->aim.found_at = 0;
    }
}
