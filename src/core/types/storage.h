// Where a channel's emitted events are built, unless they are small: a pool, an arena or the
// user's allocator.
#ifndef EB_CORE_TYPES_STORAGE_H
#define EB_CORE_TYPES_STORAGE_H

#include "core/types/channel.h"

// One event's place. It keeps its storage alive, also after the channel has let go of that.
typedef struct eb_lease {
    void *event;
    struct eb_storage *storage; // NULL if there is no lease.
    struct eb_arena_page *page;
} eb_lease;

enum { EB_SMALL_EVENT = 256, EB_SMALL_ALIGNMENT = 16 };

// Whether the library's copy of an event needs no lease, and can lie in the delivery. The channel
// must have a type.
static inline bool eb_fits_a_trip(const eb_channel *channel) {
    return !channel->leases_all && channel->type->size <= EB_SMALL_EVENT &&
           channel->type->alignment <= EB_SMALL_ALIGNMENT;
}

// These replace the channel's storage, and give false if there is no memory. Refresh the channel
// afterwards. The pages for `events` are at `memory`, unless that is NULL.
bool eb_storage_use_pages(eb_bus *bus, eb_channel *channel, bool arena, char *memory,
                          size_t events);
bool eb_storage_use_allocator(eb_bus *bus, eb_channel *channel, eb_allocator allocator);

// Gives the channel a pool, if its events need storage and it has none. Its lane stays as it is.
bool eb_storage_prepare(eb_bus *bus, eb_channel *channel);

// False if there is no memory.
bool eb_lease_take(eb_bus *bus, eb_channel *channel, eb_lease *lease);
void eb_lease_give(eb_bus *bus, const eb_lease *lease);

// Takes the channel's storage away. It is freed when its last lease ends.
void eb_storage_retire(eb_bus *bus, eb_channel *channel);

#endif
