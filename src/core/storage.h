// Where a channel's emitted events are built: a pool, an arena or the user's allocator.
#ifndef EB_CORE_STORAGE_H
#define EB_CORE_STORAGE_H

#include "core/channel.h"

// One event's place. It keeps its storage alive, also after the channel has let go of that.
typedef struct eb_lease {
    void *event;
    struct eb_storage *storage; // NULL if there is no lease.
    struct eb_arena_page *page;
} eb_lease;

// Gives the channel its default pool, unless it has storage. False if there is no memory.
bool eb_storage_prepare(eb_bus *bus, eb_channel *channel);

// Leases from a prepared channel. False if there is no memory.
bool eb_lease_take(eb_bus *bus, eb_channel *channel, eb_lease *lease);

// The lease on the event that a pool keeps for the first frame, or for a nest.
eb_lease eb_lease_adopt(eb_channel *channel, bool nested);

void eb_lease_give(eb_bus *bus, const eb_lease *lease);

// Takes the channel's storage away. It is freed when its last lease ends.
void eb_storage_retire(eb_bus *bus, eb_channel *channel);

#endif
