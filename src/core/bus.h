// All that a bus holds. Each part is described in its own folder. A folder calls only those before
// it in this list, and the files beside this one, which hold the public calls, use them all:
//
//     host, types, lifetime, observers, delivery, queue
#ifndef EB_CORE_BUS_H
#define EB_CORE_BUS_H

#include "base/array.h"
#include "core/host/layers.h"
#include "core/host/log.h"
#include "core/host/monitor.h"
#include "core/host/seal.h"
#include "core/lifetime/flight.h"
#include "core/lifetime/tenure.h"
#include "core/observers/record.h"
#include "core/queue/queue.h"
#include "core/types/channel.h"

#include <eventbus/bus.h>
#include <eventbus/entity.h>

struct eb_bus {
    eb_front front;
    eb_trip *first;  // The trips from this one up to `front.next` are running, and are not pinned.
    eb_fiber *fiber; // The one that runs now.
    const eb_monitor *monitor; // Or NULL.
    eb_slots records;
    eb_slots channels;
    eb_index addresses; // One head for each address that has any.
    eb_cleanups cleanups;
    bool despawns_followed; // A layer has a despawn hook or a trace hook.
    bool closing;
    bool destroyed;
    eb_queue queue;
    eb_map rings[EB_ROLES]; // By address, the oldest tenure that is bound to it.
    eb_deaths deaths;
    uint64_t serial; // Numbers flights, layers and hooks in the order in which they began.
    size_t channels_until_sweep;
    size_t pinned; // Deliveries.
    eb_trip *spare_trips;
    size_t trips; // All that the bus has.
    eb_slots options;
    eb_index ids;               // The options that have an id.
    eb_map copies;              // Of descriptors.
    eb_map fibers;              // By id, those that are running or busy, other than fiber 0.
    EB_ARRAY(eb_address) paths; // The ancestors of the bubbles that are climbing far.
    eb_layers layers;
    void (*catch_up)(eb_bus *bus, uint32_t record); // See eb_set_catch_up().
    eb_bus_desc desc;
    const void *module; // The one that made it, or NULL.
    size_t keepers;     // See eb_bus_keep().
    eb_memory memory;
    eb_fiber main_fiber;
    eb_log_state log;
};

// For what may outlive the bus. A destroyed bus's struct is freed when the last of these lets go.
void eb_bus_keep(eb_bus *bus);
void eb_bus_release(eb_bus *bus);

// Put around a call to a user's hook outside any flight, so that the hook cannot destroy the bus.
EB_DETAIL_INLINE void eb_hook_begin(eb_bus *bus) {
    bus->fiber->hooks++;
}

EB_DETAIL_INLINE void eb_hook_end(eb_bus *bus) {
    bus->fiber->hooks--;
}

// Every call that removes something ends with this, once the bus is in order again.
EB_DETAIL_INLINE void eb_run_cleanups(eb_bus *bus) {
    if (EB_UNLIKELY(bus->cleanups.unclaimed != NULL)) {
        eb_cleanups_claim(bus);
    }
}

// Every call that changes the bus begins with this. A refusal is logged.
EB_DETAIL_INLINE eb_status eb_check_bus(eb_bus *bus) {
    if (EB_LIKELY(bus != NULL && bus->front.sealed == 0)) {
        return EB_OK;
    }
    eb_refuse_bus(bus);
    return bus == NULL ? EB_ERR_ARGUMENT : EB_ERR_BUSY;
}

// Shows an event to the monitor, if there is one, and says whether to go on sending it.
EB_DETAIL_INLINE bool eb_monitor_passes(eb_bus *bus, eb_way way, eb_address address,
                                        const eb_type *type, const void *event) {
    return EB_LIKELY(bus->monitor == NULL) || bus->monitor->send(bus, way, address, type, event);
}

// Whether the address can end: it is not EB_WORLD, EB_ANY or permanent.
EB_DETAIL_INLINE bool eb_is_mortal(const eb_bus *bus, eb_address address) {
    const eb_map *permanent = &bus->deaths.permanent;
    return eb_is_entity(address) &&
           (EB_LIKELY(permanent->index.count == 0) || eb_map_find(permanent, address) == NULL);
}

EB_DETAIL_INLINE eb_channel *eb_channel_at(const eb_bus *bus, uint32_t number) {
    return ((const eb_channel_slot *)bus->channels.records)[number].channel;
}

EB_DETAIL_INLINE eb_death *eb_death_at(const eb_bus *bus, uint32_t number) {
    return (eb_death *)bus->deaths.map.slots.records + number;
}

EB_DETAIL_INLINE eb_record *eb_record_at(const eb_bus *bus, uint32_t number) {
    return (eb_record *)bus->records.records + number;
}

#endif
