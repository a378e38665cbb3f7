// Queueing many events of one type, and taking them back if not all of them fit.
#ifndef EB_CORE_QUEUE_BULK_H
#define EB_CORE_QUEUE_BULK_H

#include "core/bus.h"

typedef struct eb_bulk {
    const eb_type *type;
    const eb_address *targets; // NULL if all are at EB_WORLD.
    const unsigned char *events;
    size_t count;
} eb_bulk;

// Queues the events from `first` to before `end`, which have no hooks, until one fails. That is not
// logged. EB_ERR_ARGUMENT means that its target is EB_ANY.
eb_status eb_queue_bulk(eb_bus *bus, eb_channel *channel, const eb_bulk *bulk, size_t first,
                        size_t end);

// Kills the entries from a position on, and neither counts them nor releases what they refer to.
void eb_queue_take_back(eb_bus *bus, uint64_t position);

#endif
