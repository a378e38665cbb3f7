// The layer that keeps retained events, as saves and loads see it.
#ifndef EB_SYSTEMS_RETAINED_H
#define EB_SYSTEMS_RETAINED_H

#include "core/bus.h"

#include <eventbus/retained.h>

// The calls below that take a `state` want this layer's.
extern const eb_layer eb_retained_layer;

// Attaches it, unless it is attached. False if there is no memory.
bool eb_retained_attach(eb_bus *bus);

// Walks the events, oldest first. It gives the place of the one after `after`. Zero is both ends.
uint32_t eb_retained_next(const void *state, uint32_t after, eb_address *address,
                          eb_parcel **parcel);

// Takes over a loaded event, and sets it aside. False if there is no memory.
bool eb_retained_stage(void *state, eb_address address, eb_parcel *parcel);

// Puts what was set aside in place of all retained events, or drops it. Both may leave cleanups.
void eb_retained_commit(void *state);
void eb_retained_unstage(void *state);

#endif
