// The settled bearers of a name, in pre-order. They form a treap through their own nodes, so this
// allocates nothing.
#include "wires/lineage.h"

static uint64_t priority_of(uint32_t number) {
    return eb_hash_number(0, number);
}

// What points to a node from above in its treap.
static uint32_t *link_to(const eb_wires *wires, uint32_t number) {
    const eb_node *node = eb_node_at(wires, number);
    if (node->above == 0) {
        return &node->name->bearers;
    }
    eb_node *above = eb_node_at(wires, node->above);
    return &above->side[above->side[EB_LATER] == number];
}

static bool is_younger(const eb_wires *wires, uint32_t a, uint32_t b) {
    return eb_node_at(wires, a)->born > eb_node_at(wires, b)->born;
}

static void elect_youngest(const eb_wires *wires, uint32_t number) {
    eb_node *node = eb_node_at(wires, number);
    node->youngest = number;
    for (int side = EB_EARLIER; side <= EB_LATER; side++) {
        const uint32_t rival =
            node->side[side] != 0 ? eb_node_at(wires, node->side[side])->youngest : number;
        node->youngest = is_younger(wires, rival, node->youngest) ? rival : node->youngest;
    }
}

// Swaps a node with the one above it, and keeps the order.
static void promote(const eb_wires *wires, uint32_t number) {
    eb_node *node = eb_node_at(wires, number);
    const uint32_t demoted = node->above;
    eb_node *above = eb_node_at(wires, demoted);
    const bool side = above->side[EB_LATER] == number;
    const uint32_t inner = node->side[!side];
    *link_to(wires, demoted) = number;
    node->above = above->above;
    node->side[!side] = demoted;
    node->youngest = above->youngest;
    above->above = number;
    above->side[side] = inner;
    if (inner != 0) {
        eb_node_at(wires, inner)->above = demoted;
    }
    elect_youngest(wires, demoted);
}

void eb_namesakes_add(const eb_wires *wires, uint32_t number) {
    eb_node *node = eb_node_at(wires, number);
    uint32_t *link = &node->name->bearers;
    node->above = node->side[EB_EARLIER] = node->side[EB_LATER] = 0;
    node->youngest = number;
    while (*link != 0) {
        eb_node *passed = eb_node_at(wires, *link);
        passed->youngest = is_younger(wires, number, passed->youngest) ? number : passed->youngest;
        node->above = *link;
        link = &passed->side[eb_kinship_of(wires, *link, number).precedes];
    }
    *link = number;
    while (node->above != 0 && priority_of(number) > priority_of(node->above)) {
        promote(wires, number);
    }
}

void eb_namesakes_remove(const eb_wires *wires, uint32_t number) {
    const eb_node *node = eb_node_at(wires, number);
    const uint32_t *side = node->side;
    while (side[EB_EARLIER] != 0 && side[EB_LATER] != 0) {
        promote(wires, side[priority_of(side[EB_LATER]) > priority_of(side[EB_EARLIER])]);
    }
    const uint32_t heir = side[side[EB_LATER] != 0];
    *link_to(wires, number) = heir;
    if (heir != 0) {
        eb_node_at(wires, heir)->above = node->above;
    }
    for (uint32_t at = node->above; at != 0 && eb_node_at(wires, at)->youngest == number;
         at = eb_node_at(wires, at)->above) {
        elect_youngest(wires, at);
    }
}

void eb_namesakes_around(const eb_wires *wires, const eb_symbol *name, uint32_t number,
                         uint32_t found[2]) {
    found[EB_EARLIER] = found[EB_LATER] = 0;
    for (uint32_t at = name->bearers; at != 0;) {
        const bool precedes = eb_kinship_of(wires, at, number).precedes;
        found[precedes ? EB_EARLIER : EB_LATER] = at;
        at = eb_node_at(wires, at)->side[precedes];
    }
}
