// The enqueues that the inline code leaves to the library.
#include "core/emit.h"

#include <eventbus/queue.h>

// An event that has hooks waits in a parcel, and its handle is the parcel's address.
static eb_parcel *parcel_of(eb_bus *bus, uint64_t handle) {
    (void)bus;
    return (eb_parcel *)(uintptr_t)handle; // NOLINT(performance-no-int-to-ptr)
}

static void discard(eb_bus *bus, uint64_t handle) {
    eb_parcel_release(bus, parcel_of(bus, handle));
}

static const eb_source parcels = {parcel_of, parcel_of, discard};

static eb_status store_parcel(eb_bus *bus, eb_channel *channel, eb_address address,
                              const eb_type *type, const void *event, eb_transfer transfer) {
    eb_parcel *parcel = NULL;
    const eb_status status = eb_queue_make_room_to_refer(bus)
                                 ? eb_parcel_make(bus, channel, type, event, transfer, &parcel)
                                 : EB_ERR_MEMORY;
    if (status == EB_OK) {
        eb_queue_refer(bus, channel, address, (eb_reference){&parcels, (uintptr_t)parcel});
    }
    return status;
}

// Builds an event in the queue's last page without measuring it first. False if that will not do.
EB_DETAIL_INLINE bool store_at_once(eb_bus *bus, eb_channel *channel, eb_address address,
                                    const void *event) {
    const size_t room = eb_detail_room(bus);
    const size_t size = room > EB_QUEUED_HEADER && !bus->front.traced &&
                                channel->type->alignment <= EB_QUEUED_ALIGNMENT
                            ? eb_pack_within(channel->type, bus->front.tail + EB_QUEUED_HEADER,
                                             room - EB_QUEUED_HEADER, event)
                            : 0;
    if (size == 0 || size > EB_MAX_EVENT_SIZE) {
        return false;
    }
    eb_detail_append(bus, &channel->lane, address, EB_QUEUED_HEADER,
                     eb_align_up(EB_QUEUED_HEADER + size, EB_QUEUED_ALIGNMENT));
    return true;
}

static eb_status store_plain(eb_bus *bus, eb_channel *channel, eb_address address,
                             const void *event) {
    const eb_type *type = channel->type;
    if (store_at_once(bus, channel, address, event)) {
        return EB_OK;
    }
    const size_t size = eb_packed_size(type, event);
    if (size > EB_MAX_EVENT_SIZE) {
        return EB_ERR_LIMIT;
    }
    if (!eb_queue_make_room(bus, size, type->alignment)) {
        return EB_ERR_MEMORY;
    }
    eb_pack(type, eb_queue_append(bus, channel, address, size, type->alignment), event);
    return EB_OK;
}

eb_status eb_queue_store(eb_bus *bus, eb_channel *channel, eb_address address, const eb_type *type,
                         const void *event, eb_transfer transfer) {
    const eb_status status = eb_has_hooks(type)
                                 ? store_parcel(bus, channel, address, type, event, transfer)
                                 : store_plain(bus, channel, address, event);
    return status == EB_OK ? EB_OK : eb_parcel_refuse(bus, channel->name, address, status);
}

EB_DETAIL_INLINE eb_status admit(eb_bus *bus, eb_address address, const eb_type *type,
                                 const void *event, eb_channel **channel) {
    if (bus != NULL && EB_UNLIKELY(bus->closing)) {
        eb_admit(bus, eb_type_name(type), address, EB_WORLD);
        return EB_ERR_CLOSED;
    }
    if (bus != NULL && address != EB_ANY && !eb_is_alive(bus, address)) {
        return EB_DEAD;
    }
    return eb_channel_send(bus, address, type, event, EB_ALWAYS, channel);
}

eb_status eb_queue_admit(eb_bus *bus, eb_address address, const eb_type *type, const void *event,
                         eb_channel **channel) {
    return admit(bus, address, type, event, channel);
}

static eb_status enqueue(eb_bus *bus, eb_address address, const eb_type *type, const void *event,
                         eb_transfer transfer) {
    eb_channel *channel = NULL;
    const eb_status status = admit(bus, address, type, event, &channel);
    return status == EB_OK
               ? eb_queue_store(bus, channel, address, eb_hooks_of(channel, type), event, transfer)
               : status;
}

eb_status eb_detail_store(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    return enqueue(bus, address, type, event, EB_COPY);
}

eb_status eb_enqueue_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    void *payload = type != NULL && type->cache != NULL && event != NULL
                        ? eb_detail_claim(bus, address, type)
                        : NULL;
    if (payload == NULL) {
        return enqueue(bus, address, type, event, EB_COPY);
    }
    eb_copy_event(payload, event, type->size);
    return EB_OK;
}

eb_status eb_enqueue_move(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    return enqueue(bus, address, type, event, EB_MOVE);
}
