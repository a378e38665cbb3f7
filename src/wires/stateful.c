// The nodes that may have something to save: a blackboard's entry, an agent or a spent row. A game
// that rewinds saves in every frame, and most of its scene has none of these.
#include "wires/nodelist.h"

static bool is_listed(const eb_wires *wires, uint32_t number) {
    return wires->stateful == number || eb_node_at(wires, number)->stateful[EB_EARLIER] != 0;
}

void eb_stateful_add(eb_wires *wires, uint32_t number) {
    if (!is_listed(wires, number)) {
        eb_nodelist_add(wires, &wires->stateful, number);
    }
}

void eb_stateful_remove(eb_wires *wires, uint32_t number) {
    if (is_listed(wires, number)) {
        eb_nodelist_remove(wires, &wires->stateful, number);
    }
}
