// The state of a bus's wires, and their mirror of the host's hierarchy.
//
// A file calls only into those that are listed before it:
//
//   values      pair, text, symbol, runtime
//   actions     use, registry, input, recipe, warn, call
//   entities    stateful, listener, namesakes, nearest, tree, blackboard
//   behaviour   fire, rows, machine, agent
//   the layer   builtins, events, section, host
#ifndef EB_WIRES_RUNTIME_H
#define EB_WIRES_RUNTIME_H

#include "base/map.h"
#include "core/memory.h"
#include "wires/pair.h"
#include "wires/symbol.h"

#include <eventbus/wires.h>

typedef EB_ARRAY(struct eb_wired_row *) eb_wired_rows;

enum { EB_EARLIER, EB_LATER };
enum { EB_FIRST_PATIENCE = 1 << 16 };

// A tracked entity, by its address. Nodes move, so links between them are numbers.
typedef struct eb_node {
    eb_slot slot;
    eb_symbol *name;
    uint32_t parent;
    uint32_t child; // The first.
    uint32_t last_child;
    uint32_t sibling_before;
    uint32_t sibling_after;
    uint32_t depth; // With `jump`, see lineage.h.
    uint32_t jump;
    uint32_t side[2];  // Its branches among its namesakes, or its neighbours among the unsettled.
    uint32_t above;    // Whose branch it is.
    uint32_t youngest; // The latest to spawn of itself and its branches.
    bool settled;      // See nearest.c.
    uint64_t changed;  // When a node in its subtree came, went, moved or was renamed.
    uint64_t rank;     // Lower is earlier among siblings, and among roots.
    uint64_t born;     // Zero while it only stands in for the parent of a tracked entity.
    eb_wired_rows rows;
    struct eb_listener *listeners;
    struct eb_agent *agent;
    uint32_t notes;       // The first entry of its blackboard.
    uint32_t stateful[2]; // Its neighbours in the list of stateful.c.
} eb_node;

// One name on one blackboard. It may be both a key and a trigger.
typedef struct eb_note {
    eb_slot slot;
    eb_value value;
    eb_symbol *name;
    uint32_t before;
    uint32_t after;
    bool fired;
} eb_note;

typedef struct eb_recipe_record {
    eb_slot slot;
    struct eb_recipe *recipe;
} eb_recipe_record;

struct eb_wires {
    eb_bus *bus;
    eb_wires_desc desc;
    bool playing;
    bool asks_host;   // The bus has `is_alive` or `free_entity`, and so knows of deaths.
    bool closing;     // The bus is being destroyed, and no entity can be tracked any more.
    uint64_t session; // Counts the times that play mode was entered, from 1.
    uint64_t now;     // Counts changes to the hierarchy, from 1.
    uint64_t settled_at;
    uint32_t unsettled; // The first such node.
    uint32_t stateful;  // The first node that may have something to save.
    size_t allowance;   // Steps that searches may walk before they settle the nodes. See nearest.c.
    eb_map nodes;
    eb_map notes;
    eb_map symbols;
    eb_map recipes;
    eb_keep pages;                      // Of listeners. See rows.c.
    struct eb_listener *spare_listener; // The first that is not in use.
    EB_ARRAY(eb_symbol *) registry;     // By name.
    eb_keep registered;
    eb_machine *machines;
    uint64_t agents_born;
    struct eb_loading *loading; // See section.c.
    size_t patience;            // How many names the search for suggestions may still try.
};

static inline eb_node *eb_node_at(const eb_wires *wires, uint32_t number) {
    return (eb_node *)wires->nodes.slots.records + number;
}

// The number of the entity's node, or zero.
static inline uint32_t eb_node_find(const eb_wires *wires, eb_address entity) {
    return wires != NULL ? eb_index_find(&wires->nodes.index, eb_map_chain(&wires->nodes), entity)
                         : 0;
}

// The number of the node that has this handle, or zero if it has gone.
static inline uint32_t eb_node_resolve(const eb_wires *wires, uint64_t handle) {
    return eb_slots_resolve(&wires->nodes.slots, handle);
}

static inline eb_blackboard eb_node_blackboard(eb_wires *wires, uint32_t number) {
    return (eb_blackboard){wires, eb_slots_handle(&wires->nodes.slots, number)};
}

// This calls the host's `is_alive`, which may change anything. Look rows and nodes up after it.
static inline bool eb_wires_is_dead(const eb_wires *wires, eb_address entity) {
    return wires->asks_host && eb_is_dead(wires->bus, entity);
}

// runtime.c: logs an error about an entity, or EB_WORLD. `wires` may be NULL.
eb_status eb_wires_refuse(const eb_wires *wires, eb_status status, eb_address entity,
                          const char *why);
// Refuses, and logs, a change from inside an allocator or a trace hook. `wires` may be NULL.
eb_status eb_wires_check(const eb_wires *wires);
eb_status eb_wires_starved(const eb_wires *wires, eb_address entity);

// registry.c: removes every action and condition.
void eb_registry_empty(eb_wires *wires);

// stateful.c: each does nothing if the node is in that state already.
void eb_stateful_add(eb_wires *wires, uint32_t number);
void eb_stateful_remove(eb_wires *wires, uint32_t number);

// tree.c: finds the entity's node, and tracks the entity first if it is new.
eb_status eb_node_obtain(eb_wires *wires, eb_address entity, uint32_t *number);
// Asks the host about a node that a search by name has found. False means to search again.
bool eb_node_keeps_name(eb_wires *wires, uint32_t number);
// These are for nodes that have no rows, agent or blackboard left.
void eb_node_remove(eb_wires *wires, uint32_t number);
void eb_nodes_clear(eb_wires *wires);
// Takes back the tracking of such a node. It stays as a stand-in if it has children.
void eb_node_disown(eb_wires *wires, uint32_t number);

// blackboard.c: the entry, or NULL.
const eb_note *eb_note_find(const eb_wires *wires, uint32_t node, const eb_symbol *name);
void eb_notes_drop(eb_wires *wires, uint32_t node);
// Gives a node a new entry for a held name, whose hold it takes over, or gives NULL.
eb_note *eb_note_add(eb_wires *wires, uint32_t node, const char *name);

// builtins.c and events.c
bool eb_register_builtins(eb_wires *wires);
bool eb_declare_standard_events(eb_bus *bus);

#endif
