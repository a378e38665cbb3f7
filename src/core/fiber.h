// The fibers that the host has named.
#ifndef EB_CORE_FIBER_H
#define EB_CORE_FIBER_H

#include "core/bus.h"

void eb_fibers_init(eb_bus *bus);
void eb_fibers_free(eb_bus *bus);

// The fiber with this id, or NULL if it has nothing in flight.
eb_fiber *eb_fiber_find(eb_bus *bus, uint64_t id);

// For a walk from 0 to `fibers.slots.end`: the fiber of that number, or NULL.
eb_fiber *eb_fiber_at(eb_bus *bus, uint32_t number);

// Frees the fiber if it is not running and has nothing in flight.
void eb_fiber_collect(eb_bus *bus, eb_fiber *fiber);

// Whether any user code is running or suspended.
bool eb_fibers_busy(eb_bus *bus);

// Makes a fiber the running one for the length of a call.
void eb_fiber_borrow(eb_bus *bus, eb_fiber *fiber, void (*call)(eb_bus *bus, eb_fiber *fiber));

#endif
