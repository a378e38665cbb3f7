// The bus's own copies of descriptors. They point at nothing of their source's but its hooks.
#ifndef EB_CORE_TYPE_COPY_H
#define EB_CORE_TYPE_COPY_H

#include "core/channel.h"

// The channel's copy of a sound descriptor, with its hooks, or NULL if there is no memory. Scripts
// may hold a copy at any time, so an equal one is reused and none is freed before the bus.
const eb_type *eb_type_copy_of(eb_bus *bus, eb_channel *channel, const eb_type *type);

// Takes the hooks out of the channel's copies, since their code may be unloaded.
void eb_type_copies_disarm(eb_channel *channel);

void eb_type_copies_free(eb_bus *bus, eb_channel *channel);

#endif
