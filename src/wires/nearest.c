// Finds the nearest entity of a name in time that follows its depth, not the size of the scene.
//
// A name with one bearer needs no search. A name that is shared and looked for gets trails: one at
// each node whose subtree holds it. A search climbs to the first trail and follows it down. The
// trails just below a trail form a pairing heap by sibling rank, so the first in pre-order is on
// top however bearers come and go. The scene is one more trail, over every bearer, latest on top.
#include "wires/runtime.h"

static uint64_t key_of(const eb_symbol *name, uint32_t node, bool in_scene) {
    return (uint64_t)name->number << 32 | (uint64_t)node << 1 | in_scene;
}

static uint32_t find(const eb_wires *wires, const eb_symbol *name, uint32_t node, bool in_scene) {
    return eb_index_find(&wires->trails.index, eb_map_chain(&wires->trails),
                         key_of(name, node, in_scene));
}

static uint32_t obtain(eb_wires *wires, const eb_symbol *name, uint32_t node, bool in_scene) {
    const uint32_t number = find(wires, name, node, in_scene);
    if (number != 0) {
        return number;
    }
    eb_trail *trail = eb_map_add(wires->bus, &wires->trails, key_of(name, node, in_scene));
    if (trail == NULL) {
        return 0;
    }
    trail->node = node;
    trail->changed = wires->now; // The record may have been some row's scope.
    return eb_map_number(&wires->trails, trail);
}

// A row may still name the record as its scope, so the stamp outlives the trail.
static void discard(eb_wires *wires, eb_trail *trail) {
    trail->changed = wires->now;
    eb_map_remove(&wires->trails, trail);
}

// Joins two heaps, either of which may be empty.
static uint32_t meld(const eb_wires *wires, uint32_t a, uint32_t b) {
    if (a == 0 || b == 0) {
        return a | b;
    }
    const uint32_t top = eb_trail_at(wires, a)->rank < eb_trail_at(wires, b)->rank ? a : b;
    const uint32_t below = top == a ? b : a;
    const uint32_t eldest = eb_trail_at(wires, top)->child;
    eb_trail_at(wires, below)->before = top;
    eb_trail_at(wires, below)->after = eldest;
    if (eldest != 0) {
        eb_trail_at(wires, eldest)->before = below;
    }
    eb_trail_at(wires, top)->child = below;
    return top;
}

// Joins a list of heaps: first in pairs, and then those from the last to the first.
static uint32_t meld_list(const eb_wires *wires, uint32_t list) {
    uint32_t pairs = 0;
    while (list != 0) {
        const uint32_t first = list;
        const uint32_t second = eb_trail_at(wires, first)->after;
        list = second != 0 ? eb_trail_at(wires, second)->after : 0;
        const uint32_t pair = meld(wires, first, second);
        eb_trail_at(wires, pair)->after = pairs;
        pairs = pair;
    }
    uint32_t top = 0;
    while (pairs != 0) {
        const uint32_t pair = pairs;
        pairs = eb_trail_at(wires, pair)->after;
        top = meld(wires, top, pair);
    }
    return top;
}

static void hang(const eb_wires *wires, uint32_t number, uint32_t up, uint64_t rank) {
    eb_trail_at(wires, number)->up = up;
    eb_trail_at(wires, number)->rank = rank;
    eb_trail_at(wires, up)->heap = meld(wires, eb_trail_at(wires, up)->heap, number);
}

// Takes a trail out of its heap, and returns the trail that owns that heap, or zero.
static uint32_t unhang(const eb_wires *wires, uint32_t number) {
    eb_trail *trail = eb_trail_at(wires, number);
    const uint32_t up = trail->up;
    if (up == 0) {
        return 0;
    }
    uint32_t rest = eb_trail_at(wires, up)->heap;
    if (rest == number) {
        rest = 0;
    } else {
        eb_trail *before = eb_trail_at(wires, trail->before);
        *(before->child == number ? &before->child : &before->after) = trail->after;
        if (trail->after != 0) {
            eb_trail_at(wires, trail->after)->before = trail->before;
        }
    }
    eb_trail_at(wires, up)->heap = meld(wires, rest, meld_list(wires, trail->child));
    trail->up = 0;
    trail->child = 0;
    return up;
}

// Stamps a trail and those above it. One that has this stamp has passed it up already.
static void touch(const eb_wires *wires, uint32_t number) {
    while (number != 0 && eb_trail_at(wires, number)->changed != wires->now) {
        eb_trail_at(wires, number)->changed = wires->now;
        number = eb_trail_at(wires, number)->up;
    }
}

// Continues a trail up to the root, and says whether there was memory.
static bool extend(eb_wires *wires, const eb_symbol *name, uint32_t number) {
    while (number != 0 && eb_trail_at(wires, number)->up == 0) {
        eb_trail_at(wires, number)->changed = wires->now;
        const eb_node *node = eb_node_at(wires, eb_trail_at(wires, number)->node);
        if (node->parent == 0) {
            return true;
        }
        const uint32_t up = obtain(wires, name, node->parent, false);
        if (up != 0) {
            hang(wires, number, up, node->rank);
        }
        number = up;
    }
    touch(wires, number);
    return number != 0;
}

// Removes trails, from this one up, while they lead to nothing.
static void prune(eb_wires *wires, const eb_symbol *name, uint32_t number) {
    while (number != 0 && eb_trail_at(wires, number)->heap == 0 &&
           eb_node_at(wires, eb_trail_at(wires, number)->node)->name != name) {
        const uint32_t up = unhang(wires, number);
        discard(wires, eb_trail_at(wires, number));
        number = up;
    }
    touch(wires, number);
}

// Without memory a name loses its trails, and the next search lays them again. So no change to
// the hierarchy can fail half way.
static void abandon(eb_wires *wires, eb_symbol *name) {
    for (uint32_t number = 1; number < wires->trails.slots.end; number++) {
        eb_trail *trail = eb_slots_live(&wires->trails.slots, number);
        if (trail != NULL && trail->slot.key >> 32 == name->number) {
            discard(wires, trail);
        }
    }
    name->indexed = false;
}

static void lay(eb_wires *wires, eb_symbol *name, uint32_t node) {
    const uint32_t scene = obtain(wires, name, 0, true);
    const uint32_t entry = scene != 0 ? obtain(wires, name, node, true) : 0;
    if (entry != 0 && extend(wires, name, obtain(wires, name, node, false))) {
        hang(wires, entry, scene, ~eb_node_at(wires, node)->born);
    } else {
        abandon(wires, name);
    }
}

void eb_nearest_expect(eb_wires *wires, eb_symbol *name) {
    name->targeted = true;
    if (name->indexed || name->bearer_count < 2) {
        return;
    }
    name->indexed = true;
    name->changed = ++wires->now;
    for (uint32_t node = name->bearers; node != 0 && name->indexed;
         node = eb_node_at(wires, node)->namesake_after) {
        lay(wires, name, node);
    }
}

static void take_name(eb_wires *wires, uint32_t number, eb_symbol *name) {
    eb_node *node = eb_node_at(wires, number);
    node->name = name;
    node->namesake_before = 0;
    node->namesake_after = name->bearers;
    if (name->bearers != 0) {
        eb_node_at(wires, name->bearers)->namesake_before = number;
    }
    name->bearers = number;
    name->bearer_count++;
    name->changed = wires->now;
    if (name->indexed) {
        lay(wires, name, number);
    } else if (name->targeted) {
        eb_nearest_expect(wires, name);
    }
}

static void lose_name(eb_wires *wires, uint32_t number, eb_symbol *name) {
    eb_node *node = eb_node_at(wires, number);
    node->name = NULL;
    *(node->namesake_before != 0 ? &eb_node_at(wires, node->namesake_before)->namesake_after
                                 : &name->bearers) = node->namesake_after;
    if (node->namesake_after != 0) {
        eb_node_at(wires, node->namesake_after)->namesake_before = node->namesake_before;
    }
    name->bearer_count--;
    name->changed = wires->now;
    if (name->indexed) {
        prune(wires, name, find(wires, name, number, false));
        const uint32_t entry = find(wires, name, number, true);
        const uint32_t scene = unhang(wires, entry);
        discard(wires, eb_trail_at(wires, entry));
        if (name->bearer_count == 0) {
            discard(wires, eb_trail_at(wires, scene));
        }
    }
}

void eb_nearest_name(eb_wires *wires, uint32_t node, eb_symbol *name) {
    wires->now++;
    if (eb_node_at(wires, node)->name != NULL) {
        lose_name(wires, node, eb_node_at(wires, node)->name);
    }
    if (name != NULL) {
        take_name(wires, node, name);
    }
}

void eb_nearest_leave(eb_wires *wires, uint32_t top, eb_symbol *name) {
    if (name != NULL && name->indexed) {
        name->changed = wires->now;
        prune(wires, name, unhang(wires, find(wires, name, top, false)));
    }
}

void eb_nearest_arrive(eb_wires *wires, uint32_t top, eb_symbol *name) {
    if (name != NULL && name->indexed && !extend(wires, name, find(wires, name, top, false))) {
        abandon(wires, name);
    }
}

uint32_t eb_nearest(eb_wires *wires, uint32_t from, eb_symbol *name, uint32_t *scope) {
    *scope = 0;
    if (name->bearer_count < 2) {
        return name->bearers;
    }
    eb_nearest_expect(wires, name);
    if (!name->indexed) {
        eb_wires_starved(wires, EB_WORLD);
        return 0;
    }
    for (; from != 0 && *scope == 0; from = eb_node_at(wires, from)->parent) {
        *scope = find(wires, name, from, false);
    }
    if (*scope == 0) {
        return eb_trail_at(wires, eb_trail_at(wires, find(wires, name, 0, true))->heap)->node;
    }
    const eb_trail *trail = eb_trail_at(wires, *scope);
    while (eb_node_at(wires, trail->node)->name != name) {
        trail = eb_trail_at(wires, trail->heap);
    }
    return trail->node;
}
