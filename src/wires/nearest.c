// Finds the nearest entity of a name. The bearers on either side of the searcher in pre-order say
// which of its ancestors is the lowest to hold one, and the answer is the first from there on.
//
// A node that is new or has moved is unsettled, with all below it, until the next search. So a
// subtree is walked once however often it moves in between, as when a host builds a hierarchy from
// its leaves or despawns one from its root.
//
// Nor does a search settle a large subtree to find a name that is a few steps away. It first walks
// the hierarchy, until such walks have together taken a step for each node that was unsettled.
#include "wires/nearest.h"

#include "wires/lineage.h"
#include "wires/nodelist.h"
#include "wires/rows.h"

// The first of a node and its further siblings that is in this state, or zero.
static uint32_t first_with(const eb_wires *wires, uint32_t number, bool settled) {
    while (number != 0 && eb_node_at(wires, number)->settled != settled) {
        number = eb_node_at(wires, number)->sibling_after;
    }
    return number;
}

// The node after `at` in a walk over those of the subtree of `top` that are in this state, or zero.
static uint32_t walk(const eb_wires *wires, uint32_t top, uint32_t at, bool settled) {
    uint32_t next = first_with(wires, eb_node_at(wires, at)->child, settled);
    for (; next == 0 && at != top; at = eb_node_at(wires, at)->parent) {
        next = first_with(wires, eb_node_at(wires, at)->sibling_after, settled);
    }
    return next;
}

// Stamps a node and its ancestors. One stamped since the last search has passed that up already.
static void touch(const eb_wires *wires, uint32_t number) {
    while (number != 0 && eb_node_at(wires, number)->changed <= wires->settled_at) {
        eb_node_at(wires, number)->changed = wires->now;
        number = eb_node_at(wires, number)->parent;
    }
}

void eb_nearest_enter(eb_wires *wires, uint32_t number) {
    eb_node_at(wires, number)->settled = false;
    eb_nodelist_add(wires, &wires->unsettled, number);
    wires->allowance++;
}

void eb_nearest_leave(eb_wires *wires, uint32_t number) {
    if (!eb_node_at(wires, number)->settled) {
        eb_nodelist_remove(wires, &wires->unsettled, number);
    }
}

void eb_nearest_unsettle(eb_wires *wires, uint32_t top) {
    wires->now++;
    if (!eb_node_at(wires, top)->settled) {
        return;
    }
    touch(wires, eb_node_at(wires, top)->parent);
    for (uint32_t at = top; at != 0; at = walk(wires, top, at, true)) {
        const eb_node *node = eb_node_at(wires, at);
        if (node->name != NULL) {
            node->name->changed = wires->now;
            eb_namesakes_remove(wires, at);
        }
        eb_nearest_enter(wires, at);
        eb_rows_retarget(node);
    }
}

void eb_nearest_settle(eb_wires *wires) {
    while (wires->unsettled != 0) {
        uint32_t top = wires->unsettled;
        uint32_t parent = eb_node_at(wires, top)->parent;
        for (; parent != 0 && !eb_node_at(wires, parent)->settled;
             parent = eb_node_at(wires, top)->parent) {
            top = parent;
        }
        touch(wires, parent);
        for (uint32_t at = top; at != 0; at = walk(wires, top, at, false)) {
            eb_node *node = eb_node_at(wires, at);
            eb_nearest_leave(wires, at);
            node->settled = true;
            eb_lineage_extend(wires, node);
            if (node->name != NULL) {
                eb_namesakes_add(wires, at);
            }
        }
    }
    wires->settled_at = wires->now;
    wires->allowance = 0;
}

void eb_nearest_name(eb_wires *wires, uint32_t number, eb_symbol *name) {
    eb_node *node = eb_node_at(wires, number);
    wires->now++;
    touch(wires, node->settled ? number : 0);
    if (node->name != NULL) {
        node->name->changed = wires->now;
        node->name->bearer_count--;
        if (node->settled) {
            eb_namesakes_remove(wires, number);
        }
    }
    node->name = name;
    if (name != NULL) {
        name->changed = wires->now;
        name->bearer_count++;
        if (node->settled) {
            eb_namesakes_add(wires, number);
        }
    }
}

static uint32_t shared_ancestor(const eb_wires *wires, uint32_t from, uint32_t bearer) {
    return bearer != 0 ? eb_kinship_of(wires, from, bearer).ancestor : 0;
}

// The first bearer in the subtree of `from` or of an ancestor. Zero if there is none, or if the
// allowance runs out.
static uint32_t search_on_foot(eb_wires *wires, uint32_t from, const eb_symbol *name) {
    uint32_t top = from;
    bool descend = true;
    for (uint32_t at = top; top != 0 && wires->allowance != 0; wires->allowance--) {
        const eb_node *node = eb_node_at(wires, at);
        if (descend && node->name == name) {
            return at;
        }
        if (descend && node->child != 0) {
            at = node->child;
        } else if (at == top) {
            at = top = node->parent;
            descend = true;
        } else {
            descend = node->sibling_after != 0;
            at = descend ? node->sibling_after : node->parent;
        }
    }
    return 0;
}

uint32_t eb_nearest(eb_wires *wires, uint32_t from, const eb_symbol *name, uint32_t *scope) {
    *scope = 0;
    const uint32_t nearby = name->bearer_count != 0 ? search_on_foot(wires, from, name) : 0;
    if (nearby != 0 || name->bearer_count == 0) {
        return nearby;
    }
    eb_nearest_settle(wires);
    uint32_t around[2];
    if (from != 0 && name->bearer_count > 1) {
        eb_namesakes_around(wires, name, from, around);
        const uint32_t behind = shared_ancestor(wires, from, around[EB_EARLIER]);
        const uint32_t ahead = shared_ancestor(wires, from, around[EB_LATER]);
        if (eb_depth_of(wires, ahead) > eb_depth_of(wires, behind)) {
            *scope = ahead;
            return around[EB_LATER];
        }
        *scope = behind;
    }
    if (*scope == 0) {
        return name->bearers != 0 ? eb_node_at(wires, name->bearers)->youngest : 0;
    }
    eb_namesakes_around(wires, name, *scope, around);
    return around[EB_LATER];
}
