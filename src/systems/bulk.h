// Queueing many events of one type, and taking them back if not all of them fit.
//
// Plain events that only readers hear are queued as a run: an array of targets and one of events,
// in the very bytes that they would take as entries. A dispatch copies the arrays to the readers.
// Whatever else meets a run unpacks it first, in place, so no other code knows of runs.
#ifndef EB_SYSTEMS_BULK_H
#define EB_SYSTEMS_BULK_H

#include "core/types/channel.h"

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

#endif
