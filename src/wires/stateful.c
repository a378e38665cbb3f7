// The nodes that may have something to save: a blackboard's entry, an agent or a spent row. A game
// that rewinds saves in every frame, and most of its scene has none of these.
#include "wires/runtime.h"

static bool is_listed(const eb_wires *wires, uint32_t number) {
    return wires->stateful == number || eb_node_at(wires, number)->stateful[EB_EARLIER] != 0;
}

void eb_stateful_add(eb_wires *wires, uint32_t number) {
    if (is_listed(wires, number)) {
        return;
    }
    eb_node_at(wires, number)->stateful[EB_LATER] = wires->stateful;
    if (wires->stateful != 0) {
        eb_node_at(wires, wires->stateful)->stateful[EB_EARLIER] = number;
    }
    wires->stateful = number;
}

void eb_stateful_remove(eb_wires *wires, uint32_t number) {
    if (!is_listed(wires, number)) {
        return;
    }
    uint32_t *links = eb_node_at(wires, number)->stateful;
    const uint32_t before = links[EB_EARLIER];
    const uint32_t after = links[EB_LATER];
    *(before != 0 ? &eb_node_at(wires, before)->stateful[EB_LATER] : &wires->stateful) = after;
    if (after != 0) {
        eb_node_at(wires, after)->stateful[EB_EARLIER] = before;
    }
    links[EB_EARLIER] = 0;
}
