// The search for the nearest entity of a name.
#ifndef EB_WIRES_NEAREST_H
#define EB_WIRES_NEAREST_H

#include "wires/runtime.h"

// The node that `name` means from `from`, or zero. Either node may be zero. A caller may keep
// the answer if the wires' `allowance` is now zero. It then holds until the name changes, and, if
// `*scope` is set, until that ancestor's subtree changes too.
uint32_t eb_nearest(eb_wires *wires, uint32_t from, const eb_symbol *name, uint32_t *scope);

// Gives a node a name, or NULL. The caller does the holding.
void eb_nearest_name(eb_wires *wires, uint32_t number, eb_symbol *name);

// For a node that is new, and for one with no name or children that is about to go.
void eb_nearest_enter(eb_wires *wires, uint32_t number);
void eb_nearest_leave(eb_wires *wires, uint32_t number);

// For a subtree that is about to move.
void eb_nearest_unsettle(eb_wires *wires, uint32_t top);

// Takes in what has changed. Only after this can a node's `changed` be trusted.
void eb_nearest_settle(eb_wires *wires);

#endif
