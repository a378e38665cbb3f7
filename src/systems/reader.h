// What bulk sends need of readers.
#ifndef EB_SYSTEMS_READER_H
#define EB_SYSTEMS_READER_H

#include "core/types/channel.h"

// Gives plain events to all of a channel's readers, or says that not all have room.
bool eb_readers_take(eb_bus *bus, const eb_channel *channel, const eb_address *targets,
                     const void *events, size_t length);

#endif
