// Removing observers. These are first phases: settle the bus before them, and reap after.
#ifndef EB_CORE_REMOVAL_H
#define EB_CORE_REMOVAL_H

#include "core/options.h"

// One observer, by its record.
void eb_remove(eb_bus *bus, uint32_t number);

// Those of every type at an address.
void eb_remove_address(eb_bus *bus, eb_address address);

// Those of a channel that rely on its layout.
void eb_remove_typed(eb_bus *bus, eb_channel *channel);

// All, or all that are not at EB_WORLD or EB_ANY.
void eb_remove_all(eb_bus *bus, bool entities_only);

#endif
