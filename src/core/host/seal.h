// An allocator, a tracer and the hooks that a save or a load uses are called in the middle of
// the bus's work, when it cannot take another call. The bus is sealed meanwhile, and refuses every
// call that would change it.
#ifndef EB_CORE_HOST_SEAL_H
#define EB_CORE_HOST_SEAL_H

#include "base/memory.h"

#include <eventbus/detail/layout.h>

// A table of lanes in which no type is found. Its one lane ends each cell of every other table.
extern eb_lane *const eb_no_lanes[1];

void eb_seal(eb_bus *bus);
void eb_unseal(eb_bus *bus);

// These call a user's allocator with the bus sealed.
void *eb_sealed_allocate(eb_bus *bus, const eb_allocator *allocator, size_t size, size_t alignment);
void eb_sealed_release(eb_bus *bus, const eb_allocator *allocator, void *memory, size_t size,
                       size_t alignment);

// An allocator that does so for the bus's own.
eb_allocator eb_sealed_allocator(eb_bus *bus);

// Logs why a call is refused: there is no bus, or it is sealed.
EB_COLD void eb_refuse_bus(eb_bus *bus);

#endif
