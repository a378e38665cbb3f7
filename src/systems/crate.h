// A crate is an array of events that have hooks. Such events wait for their read in parcels, since
// an array could not grow without calling the hooks, and move to a crate when they are read.
#ifndef EB_SYSTEMS_CRATE_H
#define EB_SYSTEMS_CRATE_H

#include "core/bus.h"

// The events follow it, then their targets, then the parcels that they come from.
typedef struct eb_crate {
    union {
        eb_cleanup cleanup;
        eb_flight flight; // While a hook runs, which may never return.
    };
    void (*move)(void *to, void *from);
    void (*drop)(void *event);
    size_t size; // Of an event.
    size_t count;
    size_t moved;
    size_t dropped;
    size_t bytes;
    unsigned char *events;
    eb_address *targets;
    eb_parcel **parcels;
} eb_crate;

// Takes the parcels over and copies the targets, or gives NULL. Fill it next.
eb_crate *eb_crate_make(eb_bus *bus, const eb_type *type, eb_parcel *const *parcels,
                        const eb_address *targets, size_t count);

// Moves the events in, through a hook that may call the bus. This may leave cleanups.
void eb_crate_fill(eb_bus *bus, eb_crate *crate);

// Leaves the cleanup that drops its events and frees it. NULL is ignored.
void eb_crate_release(eb_bus *bus, eb_crate *crate);

#endif
