// Memory that a call holds while user code runs. If that code never returns, a recovery frees it.
#ifndef EB_SYSTEMS_SCRATCH_H
#define EB_SYSTEMS_SCRATCH_H

#include "core/bus.h"

typedef struct eb_scratch {
    eb_flight flight;
    size_t count;
    struct {
        uint64_t number;
        eb_parcel *parcel; // Released with the scratch.
    } items[];
} eb_scratch;

// So many items, all zero, or NULL.
eb_scratch *eb_scratch_begin(eb_bus *bus, size_t count);

// This may leave cleanups.
void eb_scratch_end(eb_bus *bus, eb_scratch *scratch);

// Whether the bus can keep a copy of an event that stays its sender's.
static inline bool eb_can_be_copied(const eb_type *type) {
    return !eb_has_hooks(type) || type->copy != NULL;
}

// Checks that. A refusal is logged.
eb_status eb_require_copies(eb_bus *bus, eb_address address, const eb_type *type);

#endif
