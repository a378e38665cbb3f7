// Events that replace their like while it waits, for a load.
#ifndef EB_FRAME_LATEST_H
#define EB_FRAME_LATEST_H

#include "core/bus.h"

extern const eb_source eb_latest_source;

// Makes room for this many more, but for their entries in the queue.
bool eb_latest_reserve(eb_bus *bus, size_t more);

// Queues a parcel, or puts it in the place of its like. False if there is no memory.
bool eb_latest_store(eb_bus *bus, eb_address address, eb_parcel *parcel);

#endif
