// Keeps the mirror of the host's names and hierarchy up to date.
#include "core/bus.h"
#include "wires/nearest.h"

// Takes a node from its parent's children, and puts it after those of another, or of none.
static void relink(eb_wires *wires, uint32_t number, uint32_t parent) {
    eb_node *node = eb_node_at(wires, number);
    if (node->parent != 0) {
        eb_node *old = eb_node_at(wires, node->parent);
        const uint32_t before = node->sibling_before;
        const uint32_t after = node->sibling_after;
        *(before != 0 ? &eb_node_at(wires, before)->sibling_after : &old->child) = after;
        *(after != 0 ? &eb_node_at(wires, after)->sibling_before : &old->last_child) = before;
    }
    node->parent = parent;
    node->sibling_before = node->sibling_after = 0;
    if (parent != 0) {
        eb_node *above = eb_node_at(wires, parent);
        const uint32_t last = above->last_child;
        *(last != 0 ? &eb_node_at(wires, last)->sibling_after : &above->child) = number;
        node->sibling_before = last;
        above->last_child = number;
    }
}

// Makes `top` the last child of `parent`, or a root.
static void move(eb_wires *wires, uint32_t top, uint32_t parent) {
    eb_nearest_unsettle(wires, top);
    relink(wires, top, parent);
    eb_node_at(wires, top)->rank = wires->now;
}

static uint32_t find_or_add(eb_wires *wires, eb_address entity, bool *failed) {
    const uint32_t number = eb_node_find(wires, entity);
    if (number != 0 || entity == EB_WORLD) {
        return number;
    }
    eb_node *node = eb_map_add(eb_memory_of(wires->bus), &wires->nodes, entity);
    if (node == NULL) {
        *failed = true;
        return 0;
    }
    const uint32_t added = eb_map_number(&wires->nodes, node);
    node->rank = ++wires->now;
    eb_nearest_enter(wires, added);
    return added;
}

static void remove_node(eb_wires *wires, uint32_t number) {
    eb_stateful_remove(wires, number);
    eb_nearest_leave(wires, number);
    eb_map_remove(&wires->nodes, eb_node_at(wires, number));
}

// A stand-in lasts only while it has children.
static void remove_if_idle(eb_wires *wires, uint32_t number) {
    const eb_node *node = number != 0 ? eb_slots_live(&wires->nodes.slots, number) : NULL;
    if (node != NULL && node->born == 0 && node->child == 0) {
        remove_node(wires, number);
    }
}

static bool is_within(const eb_wires *wires, uint32_t number, uint32_t top) {
    const bool has_children = eb_node_at(wires, top)->child != 0;
    while (has_children && number != 0 && number != top) {
        number = eb_node_at(wires, number)->parent;
    }
    return number == top;
}

// This takes over the hold on `name`.
static void rename_node(eb_wires *wires, uint32_t number, const char *name) {
    const eb_symbol *old = eb_node_at(wires, number)->name;
    if (old != eb_symbol_of(name)) {
        eb_nearest_name(wires, number, eb_symbol_of(name));
    }
    eb_let_go(wires, old != NULL ? old->text : NULL);
}

// Gets a living entity's parent and name, and says whether it is still alive after those hooks.
static bool ask_host(eb_wires *wires, eb_address entity, eb_address *parent, const char **name) {
    eb_bus *bus = wires->bus;
    uint32_t removals = 0;
    do {
        removals = bus->deaths.removals;
        if (wires->closing || eb_wires_is_dead(wires, entity)) {
            return false;
        }
        eb_hook_begin(bus);
        *parent = bus->desc.parent_of != NULL ? bus->desc.parent_of(bus->desc.user, entity) : 0;
        *name = wires->desc.name_of != NULL ? wires->desc.name_of(wires->desc.user, entity) : NULL;
        eb_hook_end(bus);
    } while (removals != bus->deaths.removals);
    return true;
}

eb_status eb_wires_track(eb_wires *wires, eb_address entity) {
    if (wires == NULL || entity == EB_WORLD || entity == EB_ANY) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, entity, "wires need an entity's address");
    }
    if (eb_wires_check(wires) != EB_OK) {
        return EB_ERR_BUSY;
    }
    eb_address above = 0;
    const char *name = NULL;
    if (!ask_host(wires, entity, &above, &name)) {
        return EB_DEAD;
    }

    bool failed = false;
    name = eb_hold(wires, eb_unless_empty(name), &failed);
    const uint32_t number = find_or_add(wires, entity, &failed);
    const uint32_t parent = find_or_add(wires, above, &failed);
    const bool moves = !failed && parent != eb_node_at(wires, number)->parent;
    if (failed || (moves && is_within(wires, parent, number))) {
        eb_let_go(wires, name);
        remove_if_idle(wires, number);
        remove_if_idle(wires, parent);
        return failed ? eb_wires_starved(wires, entity)
                      : eb_wires_refuse(wires, EB_ERR_CYCLE, entity,
                                        "the entity would be its own ancestor");
    }
    eb_node *node = eb_node_at(wires, number);
    node->born = node->born != 0 ? node->born : ++wires->now;
    const uint32_t old_parent = node->parent;
    if (moves) {
        move(wires, number, parent);
        remove_if_idle(wires, old_parent);
    }
    rename_node(wires, number, name);
    return EB_OK;
}

eb_status eb_node_obtain(eb_wires *wires, eb_address entity, uint32_t *number) {
    if (wires != NULL && eb_wires_is_dead(wires, entity)) {
        return EB_DEAD;
    }
    *number = eb_node_find(wires, entity);
    if (*number != 0 && eb_node_at(wires, *number)->born != 0) {
        return eb_wires_check(wires);
    }
    const eb_status status = eb_wires_track(wires, entity);
    *number = eb_node_find(wires, entity);
    return status;
}

eb_status eb_wires_reorder(eb_wires *wires, const eb_address *siblings, size_t count) {
    if (wires == NULL || (siblings == NULL && count != 0)) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, EB_WORLD, "the siblings are missing");
    }
    for (size_t i = 0; i < count; i++) {
        if (eb_node_find(wires, siblings[i]) == 0) {
            return eb_wires_refuse(wires, EB_ERR_NOT_FOUND, siblings[i],
                                   "a sibling to reorder is not tracked");
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = eb_node_find(wires, siblings[i]);
        move(wires, number, eb_node_at(wires, number)->parent);
    }
    return EB_OK;
}

void eb_node_remove(eb_wires *wires, uint32_t number) {
    rename_node(wires, number, NULL);
    eb_node *node = eb_node_at(wires, number);
    while (node->child != 0) {
        move(wires, node->child, 0);
    }
    const uint32_t parent = node->parent;
    relink(wires, number, 0);
    remove_node(wires, number);
    remove_if_idle(wires, parent);
}

void eb_node_disown(eb_wires *wires, uint32_t number) {
    const uint32_t parent = eb_node_at(wires, number)->parent;
    rename_node(wires, number, NULL);
    eb_node_at(wires, number)->born = 0;
    move(wires, number, 0);
    remove_if_idle(wires, number);
    remove_if_idle(wires, parent);
}

void eb_nodes_clear(eb_wires *wires) {
    for (uint32_t number = 1; number < wires->nodes.slots.end; number++) {
        if (eb_slots_live(&wires->nodes.slots, number) != NULL) {
            rename_node(wires, number, NULL);
        }
    }
    eb_map_clear(&wires->nodes);
    wires->unsettled = 0;
    wires->stateful = 0;
    wires->allowance = 0;
}

// An entity that the host has deleted keeps its node until it despawns, but gives up its name.
bool eb_node_keeps_name(eb_wires *wires, uint32_t number) {
    if (!wires->asks_host) {
        return true;
    }
    const eb_symbol *name = eb_node_at(wires, number)->name;
    const uint64_t handle = eb_node_blackboard(wires, number).id;
    const bool dead = eb_is_dead(wires->bus, eb_node_at(wires, number)->slot.key);
    if (eb_node_resolve(wires, handle) == 0) {
        return false;
    }
    if (dead) {
        rename_node(wires, number, NULL);
    }
    return eb_node_at(wires, number)->name == name;
}

eb_address eb_wires_find(eb_wires *wires, eb_address from, const char *name) {
    if (eb_unless_empty(name) == NULL) {
        return from;
    }
    uint32_t found = 0;
    do {
        const eb_symbol *symbol = eb_symbol_find(wires, name);
        found = symbol != NULL
                    ? eb_nearest(wires, eb_node_find(wires, from), symbol, &(uint32_t){0})
                    : 0;
    } while (found != 0 && !eb_node_keeps_name(wires, found));
    return found != 0 ? eb_node_at(wires, found)->slot.key : 0;
}
