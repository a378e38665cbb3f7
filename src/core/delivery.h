// The ordinary delivery, which handles all that the inline one does not: deep nesting, EB_ANY,
// hops, observers that run once, changes made by observers, and tracing.
#ifndef EB_CORE_DELIVERY_H
#define EB_CORE_DELIVERY_H

#include "base/array.h"
#include "core/flight.h"
#include "core/list.h"
#include "core/memory.h"
#include "core/parcel.h"
#include "core/storage.h"

// An address that the event goes on to.
typedef struct eb_hop {
    eb_address address;
    eb_snapshot observers;
} eb_hop;

// It holds no pointer to the event, which may be in a frame that is gone when it is recovered.
typedef struct eb_delivery {
    eb_flight flight;
    eb_context ctx;
    eb_channel *channel;
    const eb_type *type;
    eb_address address;
    eb_address target;
    eb_snapshot own;
    eb_snapshot any;
    eb_lease lease;
    eb_parcel *parcel;     // Released when the delivery ends.
    eb_tenure *tenure;     // Of the observer that is running.
    struct eb_loan *loans; // See eb_lend_string().
    eb_observer traced;    // The observer whose beginning has been traced.
    uint64_t ticket;
    eb_catcher *catcher;
    struct eb_delivery **adopter; // If it began inline, where its frame keeps it.
    enum { EB_GOING, EB_LAST_HOP, EB_STOP_NOW } stop;
    bool unstoppable;
    bool begun; // Its beginning has been traced.
    size_t next_hop;
    EB_ARRAY(eb_hop) hops;
    struct eb_delivery *next_spare;
} eb_delivery;

// Keeps this many deliveries at hand.
bool eb_deliveries_reserve(eb_bus *bus, size_t total);
void eb_deliveries_free(eb_bus *bus);

// Begins a delivery to `head`, which may be zero, and to the observers of EB_ANY. A refusal is
// logged. Either run it or close it.
eb_status eb_delivery_open(eb_bus *bus, eb_channel *channel, eb_address address, uint32_t head,
                           eb_delivery **delivery);

// Adds an address to go on to. If there is no memory, this closes the delivery and logs that.
eb_status eb_delivery_add_hop(eb_bus *bus, eb_delivery *self, eb_address address, uint32_t head);

// Calls the observers, and closes the delivery.
eb_status eb_delivery_run(eb_bus *bus, eb_delivery *self, void *event);

// Releases all that the delivery holds. This may doom, and does not reap.
void eb_delivery_close(eb_bus *bus, eb_delivery *self);

// The three steps of taking over from an inline delivery: begin with a spare one, skip to the
// observer that is running, and go on when it has returned.
eb_delivery *eb_delivery_begin(eb_bus *bus, eb_channel *channel, eb_address address);
void eb_delivery_skip_to(eb_bus *bus, eb_delivery *self, uint32_t running);
eb_status eb_delivery_resume(eb_bus *bus, eb_delivery *self, void *event);

// Ends the loans of a delivery. With an `event`, their fields get their old values back.
void eb_loans_end(eb_bus *bus, eb_delivery *delivery, void *event);

#endif
