// The enqueues that the inline code leaves to the library.
#include "core/enqueue.h"

#include <eventbus/queue.h>

#include <assert.h>

// Checks an event that is about to be stored, and opens its channel.
EB_DETAIL_INLINE eb_status admit(eb_bus *bus, eb_address address, const eb_type *type,
                                 const void *event, eb_channel **channel) {
    if (bus != NULL && EB_UNLIKELY(bus->closing)) {
        eb_admit(bus, eb_type_name(type), address, EB_WORLD);
        return EB_ERR_CLOSED;
    }
    if (bus != NULL && bus->front.knows_deaths && eb_is_dead(bus, address)) {
        eb_count_dropped(bus, 1);
        return EB_DEAD;
    }
    return eb_channel_send(bus, address, type, event, EB_ALWAYS, channel);
}

eb_status eb_admit_restricted(eb_bus *bus, eb_address address, eb_address owner,
                              const eb_type *type, const void *event, eb_channel **channel) {
    eb_status status = EB_OK;
    uint32_t removals = 0;
    do {
        removals = bus != NULL ? bus->deaths.removals : 0;
        status = eb_admit(bus, eb_type_name(type), address, owner);
        status = status == EB_OK ? admit(bus, address, type, event, channel) : status;
    } while (status == EB_OK && bus != NULL && removals != bus->deaths.removals);
    return status;
}

static eb_status make_parcel(eb_bus *bus, eb_channel *channel, eb_address address, eb_address owner,
                             const eb_type *type, const void *event, eb_transfer transfer,
                             eb_parcel **parcel) {
    eb_status status = eb_parcel_make(bus, channel, type, event, transfer, parcel);
    if (status != EB_OK) {
        return eb_parcel_refuse(bus, type->name, address, status);
    }
    // The hook may have ended the entity, or forgotten the type.
    if (!(*parcel)->taken_over) {
        eb_parcel_guard(bus, *parcel);
        status = owner != EB_WORLD ? eb_admit_restricted(bus, address, owner, type, event, &channel)
                                   : admit(bus, address, type, event, &channel);
        eb_flight_end(bus, &(*parcel)->flight);
    }
    if (status != EB_OK) {
        eb_parcel_undo(bus, *parcel);
        *parcel = NULL;
    }
    return status;
}

eb_status eb_store_parcel(eb_bus *bus, eb_address address, eb_address owner, const eb_type *type,
                          const void *event, eb_transfer transfer, eb_parcel **parcel) {
    eb_channel *channel = NULL;
    const eb_status status = owner != EB_WORLD
                                 ? eb_admit_restricted(bus, address, owner, type, event, &channel)
                                 : admit(bus, address, type, event, &channel);
    return status == EB_OK
               ? make_parcel(bus, channel, address, owner, type, event, transfer, parcel)
               : status;
}

bool eb_held_back(eb_bus *bus, eb_way way, eb_address address, eb_parcel *parcel) {
    if (eb_monitor_passes(bus, way, address, parcel->channel->type, eb_parcel_event(parcel))) {
        return false;
    }
    eb_parcel_release(bus, parcel);
    eb_run_cleanups(bus);
    return true;
}

// An event that has hooks waits in a parcel, and its handle is the parcel's address.
static eb_parcel *take_parcel(eb_bus *bus, eb_reference *reference) {
    (void)bus;
    return (eb_parcel *)(uintptr_t)reference->handle; // NOLINT(performance-no-int-to-ptr)
}

static eb_waiting peek_parcel(eb_bus *bus, eb_reference *reference) {
    return (eb_waiting){eb_parcel_event(take_parcel(bus, reference)), NULL};
}

static const eb_source parcels = {.peek = peek_parcel, .take = take_parcel};

void eb_enqueue_parcel(eb_bus *bus, eb_address address, eb_parcel *parcel) {
    eb_queue_refer(bus, parcel->channel, address, (eb_reference){&parcels, (uintptr_t)parcel});
}

static eb_status enqueue_hooked(eb_bus *bus, eb_channel *channel, eb_address address,
                                const eb_type *type, const void *event, eb_transfer transfer) {
    // Room is made first so that a failure leaves the event unmoved, and again after the hook.
    eb_parcel *parcel = NULL;
    if (eb_queue_make_room_to_refer(bus)) {
        const eb_status status =
            make_parcel(bus, channel, address, EB_WORLD, type, event, transfer, &parcel);
        if (parcel == NULL || eb_held_back(bus, EB_BY_ENQUEUE, address, parcel)) {
            return status;
        }
    }
    if (parcel == NULL || !eb_queue_make_room_to_refer(bus)) {
        eb_parcel_undo(bus, parcel);
        return eb_parcel_refuse(bus, type->name, address, EB_ERR_MEMORY);
    }
    eb_enqueue_parcel(bus, address, parcel);
    return EB_OK;
}

eb_status eb_enqueue_as(eb_bus *bus, eb_address address, const eb_type *type, const void *event,
                        eb_transfer transfer) {
    eb_channel *channel = NULL;
    eb_status status = admit(bus, address, type, event, &channel);
    if (status != EB_OK) {
        return status;
    }
    assert(type != NULL);
    if (eb_has_hooks(type)) {
        return enqueue_hooked(bus, channel, address, type, event, transfer);
    }
    if (!eb_monitor_passes(bus, EB_BY_ENQUEUE, address, type, event)) {
        return EB_OK;
    }
    status = eb_queue_store(bus, channel, address, event);
    return status == EB_OK ? EB_OK : eb_parcel_refuse(bus, type->name, address, status);
}

eb_status eb_enqueue_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    void *payload = type != NULL && type->cache != NULL && event != NULL
                        ? eb_detail_claim(bus, address, false, type)
                        : NULL;
    if (payload == NULL) {
        return eb_enqueue_as(bus, address, type, event, EB_COPY);
    }
    eb_copy_event(payload, event, type->size);
    return EB_OK;
}

eb_status eb_enqueue_move(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return eb_enqueue_as(bus, address, type, event, EB_MOVE);
}
