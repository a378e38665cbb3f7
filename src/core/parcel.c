#include "core/bus.h"

eb_status eb_parcel_make(eb_bus *bus, eb_channel *channel, const eb_type *type, const void *event,
                         eb_transfer transfer, eb_parcel **parcel) {
    if (!eb_can_transfer(type, transfer)) {
        return EB_ERR_ARGUMENT;
    }
    const size_t size = eb_stored_size(type, event);
    if (size > EB_MAX_EVENT_SIZE) {
        return EB_ERR_LIMIT;
    }
    const size_t offset = eb_align_up(sizeof(eb_parcel), type->alignment);
    eb_parcel *made = eb_block_take(eb_memory_of(bus), offset + size);
    if (made == NULL || !eb_store(type, (char *)made + offset, event, transfer)) {
        eb_block_give(eb_memory_of(bus), made, offset + size);
        return EB_ERR_MEMORY;
    }
    *made = (eb_parcel){
        .channel = channel,
        .copy = type->copy,
        .drop = transfer != EB_REPEAT || type->copy != NULL ? type->drop : NULL,
        .bytes = (uint32_t)(offset + size),
        .offset = (uint32_t)offset,
    };
    channel->parcels++;
    *parcel = made;
    return EB_OK;
}

eb_status eb_parcel_refuse(eb_bus *bus, const char *event, eb_address address, eb_status status) {
    if (status == EB_ERR_MEMORY) {
        return eb_log_no_memory(bus, event, address, "a stored event");
    }
    return eb_log(bus, status, event, address, "%s",
                  status == EB_ERR_LIMIT ? "a stored event and its strings are limited to 256 MiB"
                                         : "the type can be moved, but has no copy hook");
}

eb_parcel *eb_parcel_send(eb_bus *bus, eb_tenure *tenure, bool last) {
    eb_parcel *kept = tenure->parcel;
    eb_parcel *sent = kept;
    if (last) {
        tenure->parcel = NULL;
    } else {
        eb_type type = *kept->channel->type;
        type.copy = kept->copy;
        type.move = NULL;
        type.drop = kept->drop;
        if (eb_parcel_make(bus, kept->channel, &type, eb_parcel_event(kept), EB_REPEAT, &sent) !=
            EB_OK) {
            return NULL;
        }
    }
    sent->sender = tenure;
    tenure->running++;
    return sent;
}

static void end_dropping(eb_bus *bus, eb_flight *flight) {
    eb_parcel *parcel = EB_CONTAINER(flight, eb_parcel, dropping);
    eb_flight_end(flight);
    eb_block_give(eb_memory_of(bus), parcel, parcel->bytes);
}

static void drop(eb_bus *bus, eb_cleanup *cleanup) {
    eb_parcel *parcel = EB_CONTAINER(cleanup, eb_parcel, cleanup);
    void (*hook)(void *event) = parcel->drop;
    eb_settle(bus);
    eb_flight_begin(bus, &parcel->dropping, end_dropping);
    hook(eb_parcel_event(parcel));
    end_dropping(bus, &parcel->dropping);
}

void eb_parcel_release(eb_bus *bus, eb_parcel *parcel) {
    if (parcel == NULL) {
        return;
    }
    eb_tenure *sender = parcel->sender;
    parcel->channel->parcels--;
    if (parcel->drop != NULL) {
        eb_doom(bus, &parcel->cleanup, drop);
    } else {
        eb_block_give(eb_memory_of(bus), parcel, parcel->bytes);
    }
    eb_tenure_leave(bus, sender);
}
