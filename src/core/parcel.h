// A parcel is a stored event in a block of its own: one that has hooks, or waits outside the queue.
#ifndef EB_CORE_PARCEL_H
#define EB_CORE_PARCEL_H

#include "core/channel.h"
#include "core/flight.h"
#include "core/payload.h"
#include "core/tenure.h"

typedef struct eb_parcel {
    union {
        struct {
            eb_cleanup cleanup;
            eb_channel *channel;
            bool (*copy)(void *to, const void *from);
            void (*drop)(void *event);
            eb_tenure *sender; // Counts this parcel as a running call.
        };
        eb_flight dropping; // While its drop hook runs, which may never return.
    };
    uint32_t bytes;
    uint32_t offset; // Of the event.
} eb_parcel;

static inline void *eb_parcel_event(eb_parcel *parcel) {
    return (char *)parcel + parcel->offset;
}

// The descriptor whose hooks store an event that was sent with `type`.
static inline const eb_type *eb_hooks_of(const eb_channel *channel, const eb_type *type) {
    return channel->declared ? channel->type : type;
}

// Stores an event through the hooks of `type`. That may take it over, so do this last. Nothing is
// logged here: pass a failure to eb_parcel_refuse() once the bus is in order.
eb_status eb_parcel_make(eb_bus *bus, eb_channel *channel, const eb_type *type, const void *event,
                         eb_transfer transfer, eb_parcel **parcel);

// Logs why an event could not be stored, and returns `status`.
EB_COLD eb_status eb_parcel_refuse(eb_bus *bus, const char *event, eb_address address,
                                   eb_status status);

// The event of a timer or a watcher, for one delivery that keeps the tenure from finishing. It is
// the tenure's own parcel if this is the `last`, else a copy. NULL if there is no memory.
eb_parcel *eb_parcel_send(eb_bus *bus, eb_tenure *tenure, bool last);

// Frees it, or dooms it if it has a drop hook. NULL is ignored.
void eb_parcel_release(eb_bus *bus, eb_parcel *parcel);

#endif
