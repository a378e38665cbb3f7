// Queueing many events of one type, and taking them back if not all of them fit.
//
// Plain events that only readers hear are queued as a run: an array of targets and one of events,
// in the very bytes that they would take as entries. A dispatch copies the arrays to the readers.
// Whatever else meets a run unpacks it first, in place, so no other code knows of runs.
#ifndef EB_CORE_QUEUE_BULK_H
#define EB_CORE_QUEUE_BULK_H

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

// Kills the entries from a position on, and neither counts them nor releases what they refer to.
void eb_queue_take_back(eb_bus *bus, uint64_t position);

// Turns a run into plain entries.
void eb_run_unpack(eb_queued *run);

// Hands the run at the queue's head to the readers and gives its length, or unpacks it and gives
// zero. This may call the host, so the page must be pinned.
size_t eb_run_dispatch(eb_bus *bus, eb_queued *run, size_t budget);

#endif
