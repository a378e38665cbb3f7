// The bus's own copies of descriptors. They point at nothing of their source's but its hooks.
#ifndef EB_CORE_TYPES_COPY_H
#define EB_CORE_TYPES_COPY_H

#include "core/types/channel.h"

// The fields follow it, then the defaults with their strings, then the names.
typedef struct eb_type_copy {
    eb_type type;
    eb_type_cache cache;
    struct eb_type_copy *next_hooked;
    uint32_t bytes;
    uint32_t number; // In the bus's map.
    bool kept;       // For as long as the bus lives.
} eb_type_copy;

void eb_type_copies_init(eb_bus *bus);
void eb_type_copies_free(eb_bus *bus);

// The bus's copy of a sound descriptor, with the hooks that the channel prefers, or NULL if there
// is no memory. An equal one is reused. Make it the channel's type.
const eb_type *eb_type_copy_of(eb_bus *bus, eb_channel *channel, const eb_type *type);

// Returns a copy, or NULL, for a user to hold for as long as the bus lives.
static inline const eb_type *eb_type_copy_keep(const eb_type *copy) {
    if (copy != NULL) {
        ((eb_type_copy *)copy)->kept = true;
    }
    return copy;
}

// Frees the channel's present copy, unless somebody may still read it.
void eb_type_copy_release(eb_bus *bus, const eb_channel *channel);

#endif
