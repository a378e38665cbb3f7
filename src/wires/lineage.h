// How two nodes are related, in steps that grow with the logarithm of their depth. Besides its
// parent each node has a `jump` to a farther ancestor, spaced as the digits of a skew binary
// number.
//
// Nodes must be settled. Zero stands above every root, at depth zero.
#ifndef EB_WIRES_LINEAGE_H
#define EB_WIRES_LINEAGE_H

#include "wires/runtime.h"

typedef struct eb_kinship {
    uint32_t ancestor; // The lowest node whose subtree holds both.
    bool precedes;     // The first comes before the second in pre-order.
} eb_kinship;

static inline uint32_t eb_depth_of(const eb_wires *wires, uint32_t number) {
    return number != 0 ? eb_node_at(wires, number)->depth : 0;
}

static inline uint32_t eb_jump_of(const eb_wires *wires, uint32_t number) {
    return number != 0 ? eb_node_at(wires, number)->jump : 0;
}

// Gives a node its depth and its jump, from those of its parent.
static inline void eb_lineage_extend(const eb_wires *wires, eb_node *node) {
    const uint32_t depth = eb_depth_of(wires, node->parent);
    const uint32_t once = eb_jump_of(wires, node->parent);
    const uint32_t twice = eb_jump_of(wires, once);
    const uint32_t midway = eb_depth_of(wires, once);
    node->depth = depth + 1;
    node->jump = depth - midway == midway - eb_depth_of(wires, twice) ? twice : node->parent;
}

// The node's ancestor at this depth, or itself if it is no deeper.
static inline uint32_t eb_climb_to(const eb_wires *wires, uint32_t number, uint32_t depth) {
    while (eb_node_at(wires, number)->depth > depth) {
        const eb_node *node = eb_node_at(wires, number);
        number = eb_depth_of(wires, node->jump) >= depth ? node->jump : node->parent;
    }
    return number;
}

// Neither node may be zero.
static inline eb_kinship eb_kinship_of(const eb_wires *wires, uint32_t first, uint32_t second) {
    const uint32_t level = eb_climb_to(wires, first, eb_node_at(wires, second)->depth);
    const eb_node *a = eb_node_at(wires, level);
    const eb_node *b = eb_node_at(wires, eb_climb_to(wires, second, a->depth));
    if (a == b) {
        return (eb_kinship){level, level != second};
    }
    while (a->parent != b->parent) {
        const bool leaps = a->jump != b->jump;
        a = eb_node_at(wires, leaps ? a->jump : a->parent);
        b = eb_node_at(wires, leaps ? b->jump : b->parent);
    }
    return (eb_kinship){a->parent, a->rank < b->rank};
}

// namesakes.c: for a settled node that has a name.
void eb_namesakes_add(const eb_wires *wires, uint32_t number);
void eb_namesakes_remove(const eb_wires *wires, uint32_t number);
// The last bearer before a node in pre-order, and the first from that node on. Each may be zero.
void eb_namesakes_around(const eb_wires *wires, const eb_symbol *name, uint32_t number,
                         uint32_t found[2]);

#endif
