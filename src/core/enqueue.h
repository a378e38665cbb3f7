// Storing an event for later, for the library's own use.
#ifndef EB_CORE_ENQUEUE_H
#define EB_CORE_ENQUEUE_H

#include "core/bind.h"

// Checks an event that a registration is about to store, and opens its channel. A refusal is
// logged, as below.
eb_status eb_admit_restricted(eb_bus *bus, eb_address address, eb_address owner,
                              const eb_type *type, const void *event, eb_channel **channel);

// The same, with no call in the common case. There must be a bus.
EB_DETAIL_INLINE eb_status eb_admit_stored(eb_bus *bus, eb_address address, eb_address owner,
                                           const eb_type *type, const void *event,
                                           eb_channel **channel) {
    return EB_LIKELY(bus->front.restricted == 0 && owner == EB_WORLD)
               ? eb_channel_send(bus, address, type, event, EB_ALWAYS, channel)
               : eb_admit_restricted(bus, address, owner, type, event, channel);
}

// Checks an event, and stores it in a parcel. A refusal is logged, but for a dead address, whose
// event is counted as dropped.
//
// This may run a copy hook, which may call the bus, so call it before changing anything. If the
// call fails later, pass the parcel to eb_parcel_undo().
eb_status eb_store_parcel(eb_bus *bus, eb_address address, eb_address owner, const eb_type *type,
                          const void *event, eb_transfer transfer, eb_parcel **parcel);

// Hands a parcel to the queue, after eb_queue_make_room_to_refer().
void eb_enqueue_parcel(eb_bus *bus, eb_address address, eb_parcel *parcel);

// eb_enqueue_raw(), for any transfer.
eb_status eb_enqueue_as(eb_bus *bus, eb_address address, const eb_type *type, const void *event,
                        eb_transfer transfer);

// Shows a parcel's event to the monitor. If that holds it back, the parcel is released.
bool eb_held_back(eb_bus *bus, eb_way way, eb_address address, eb_parcel *parcel);

#endif
