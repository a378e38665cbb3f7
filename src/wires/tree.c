// Keeps the mirror of the host's names and hierarchy up to date.
#include "wires/runtime.h"

static void relink(eb_wires *wires, uint32_t number, uint32_t parent) {
    eb_node *node = eb_node_at(wires, number);
    if (node->sibling_before != 0) {
        eb_node_at(wires, node->sibling_before)->sibling_after = node->sibling_after;
    } else if (node->parent != 0) {
        eb_node_at(wires, node->parent)->child = node->sibling_after;
    }
    if (node->sibling_after != 0) {
        eb_node_at(wires, node->sibling_after)->sibling_before = node->sibling_before;
    }
    node->parent = parent;
    node->sibling_before = 0;
    node->sibling_after = parent != 0 ? eb_node_at(wires, parent)->child : 0;
    if (parent != 0) {
        eb_node_at(wires, parent)->child = number;
    }
    if (node->sibling_after != 0) {
        eb_node_at(wires, node->sibling_after)->sibling_before = number;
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

eb_status eb_wires_track(eb_wires *wires, eb_address entity) {
    if (wires == NULL || entity == EB_WORLD || entity == EB_ANY) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, entity, "wires need an entity's address");
    }
    const eb_bus_desc *host = eb_bus_describe(wires->bus);
    if (wires->closing || (host->is_alive != NULL && !host->is_alive(host->user, entity))) {
        return EB_DEAD;
    }
    const eb_address above = host->parent_of != NULL ? host->parent_of(host->user, entity) : 0;
    const char *name =
        wires->desc.name_of != NULL ? wires->desc.name_of(wires->desc.user, entity) : NULL;

    bool failed = false;
    name = eb_hold(wires, eb_unless_empty(name), &failed);
    const uint32_t number = find_or_add(wires, entity, &failed);
    const uint32_t parent = find_or_add(wires, above, &failed);
    if (failed || is_within(wires, parent, number)) {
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
    if (parent != old_parent) {
        move(wires, number, parent);
        remove_if_idle(wires, old_parent);
    }
    rename_node(wires, number, name);
    return EB_OK;
}

eb_status eb_node_obtain(eb_wires *wires, eb_address entity, uint32_t *number) {
    *number = eb_node_find(wires, entity);
    if (*number != 0 && eb_node_at(wires, *number)->born != 0) {
        return EB_OK;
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

static void strip(eb_wires *wires, uint32_t number) {
    eb_rows_drop(wires, number);
    eb_agent_drop(wires, number);
    eb_notes_drop(wires, number);
    rename_node(wires, number, NULL);
}

void eb_wires_untrack(eb_wires *wires, eb_address entity) {
    const uint32_t number = eb_node_find(wires, entity);
    if (number == 0) {
        return;
    }
    strip(wires, number);
    eb_node *node = eb_node_at(wires, number);
    while (node->child != 0) {
        move(wires, node->child, 0);
    }
    const uint32_t parent = node->parent;
    relink(wires, number, 0);
    remove_node(wires, number);
    remove_if_idle(wires, parent);
}

void eb_nodes_clear(eb_wires *wires) {
    for (uint32_t number = 1; number < wires->nodes.slots.end; number++) {
        if (eb_slots_live(&wires->nodes.slots, number) != NULL) {
            strip(wires, number);
        }
    }
    eb_map_clear(&wires->nodes);
    wires->unsettled = 0;
}

eb_address eb_wires_find(eb_wires *wires, eb_address from, const char *name) {
    if (eb_unless_empty(name) == NULL) {
        return from;
    }
    const eb_symbol *symbol = eb_symbol_find(wires, name);
    uint32_t scope = 0;
    const uint32_t found =
        symbol != NULL ? eb_nearest(wires, eb_node_find(wires, from), symbol, &scope) : 0;
    return found != 0 ? eb_node_at(wires, found)->slot.key : 0;
}
