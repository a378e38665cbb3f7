// Attaching layers.
#ifndef EB_CORE_ATTACH_H
#define EB_CORE_ATTACH_H

#include "core/bus.h"

// The state of one of the library's own layers: `size` bytes, made zeroed and passed to `init` on
// first use, which its `close` hook gives back as a block. NULL if there is no memory.
void *eb_layer_state(eb_bus *bus, const eb_layer *layer, size_t size,
                     void (*init)(eb_bus *bus, void *state));

// eb_attach() for one of the library's own layers, which a load lets change the bus.
eb_status eb_attach_own(eb_bus *bus, const eb_layer *layer, void *state);

// Gives the bus a monitor, or none. Call it again when the monitor's input types change.
void eb_set_monitor(eb_bus *bus, const eb_monitor *monitor);

// Has `tell` called for each new observer that asks to catch up. NULL ends that.
void eb_set_catch_up(eb_bus *bus, void (*tell)(eb_bus *bus, uint32_t record));

// Detaches and closes them all.
void eb_layers_close(eb_bus *bus);

#endif
