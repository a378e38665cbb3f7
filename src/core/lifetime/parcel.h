// A parcel is a stored event in a block of its own: one that has hooks, or waits outside the queue.
#ifndef EB_CORE_LIFETIME_PARCEL_H
#define EB_CORE_LIFETIME_PARCEL_H

#include "core/lifetime/flight.h"
#include "core/lifetime/tenure.h"
#include "core/types/channel.h"
#include "core/types/payload.h"

typedef struct eb_parcel {
    union {
        eb_cleanup cleanup;
        eb_flight flight; // While one of its hooks runs, which may never return.
    };
    eb_channel *channel;
    bool (*copy)(void *to, const void *from);
    void (*drop)(void *event);
    uint64_t hooks;    // The serial of the two above.
    eb_tenure *sender; // Counts this parcel as a call.
    uint32_t bytes;
    uint16_t offset; // Of the event.
    bool taken_over; // No hook made it, so what it owns was its source's.
} eb_parcel;

static inline void *eb_parcel_event(eb_parcel *parcel) {
    return (char *)parcel + parcel->offset;
}

// Stores an event through its type's hooks, which may call the bus: hold no pointer across this.
// Nothing is logged here. Pass a failure to eb_parcel_refuse() once the bus is in order.
eb_status eb_parcel_make(eb_bus *bus, eb_channel *channel, const eb_type *type, const void *event,
                         eb_transfer transfer, eb_parcel **parcel);

// Begins its flight, so that a recovery releases it. End that when the user code has returned.
void eb_parcel_guard(eb_bus *bus, eb_parcel *parcel);

// Logs why an event could not be stored, and returns `status`.
EB_COLD eb_status eb_parcel_refuse(eb_bus *bus, const char *event, eb_address address,
                                   eb_status status);

// These give the event of a timer or a watcher for one delivery, which keeps the tenure from being
// destroyed. The first is for the last time. The second makes a copy, as eb_parcel_make() does, or
// gives NULL if there is no memory.
eb_parcel *eb_parcel_send(eb_tenure *tenure);
eb_parcel *eb_parcel_repeat(eb_bus *bus, eb_tenure *tenure);

// Frees it, or leaves a cleanup if it has a drop hook. NULL is ignored.
void eb_parcel_release(eb_bus *bus, eb_parcel *parcel);

// The same for a call that fails after all: what was taken over is the caller's again.
void eb_parcel_undo(eb_bus *bus, eb_parcel *parcel);

// eb_parcel_release() for one that has no sender, such as that of a tenure which no call is using.
void eb_parcel_free(eb_bus *bus, eb_parcel *parcel);

// The module whose hooks stored the event may have been unloaded since. Call this before using one.
void eb_parcel_renew_hooks(const eb_bus *bus, eb_parcel *parcel);

#endif
