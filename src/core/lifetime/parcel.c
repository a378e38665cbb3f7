#include "core/bus.h"
#include "core/types/hooks.h"

static void abandon(eb_bus *bus, eb_flight *flight) {
    eb_flight_end(bus, flight);
    eb_parcel_release(bus, EB_CONTAINER(flight, eb_parcel, flight));
}

void eb_parcel_guard(eb_bus *bus, eb_parcel *parcel) {
    eb_flight_begin(bus, &parcel->flight, abandon, NULL);
}

static eb_status make(eb_bus *bus, eb_channel *channel, const eb_type *type, const void *event,
                      eb_transfer transfer, uint64_t hooks, eb_tenure *sender, eb_parcel **parcel) {
    if (!eb_can_transfer(type, transfer)) {
        return EB_ERR_ARGUMENT;
    }
    const size_t size = eb_stored_size(type, event);
    if (size > EB_MAX_EVENT_SIZE) {
        return EB_ERR_LIMIT;
    }
    const size_t offset = eb_align_up(sizeof(eb_parcel), type->alignment);
    eb_parcel *made = eb_block_take(&bus->memory, offset + size);
    if (made == NULL) {
        return EB_ERR_MEMORY;
    }
    made->channel = channel;
    made->hooks = hooks;
    made->copy = type->copy;
    made->drop = NULL; // Until there is something to drop.
    made->sender = eb_tenure_enter(sender);
    made->bytes = (uint32_t)(offset + size);
    made->offset = (uint16_t)offset;
    made->taken_over = !eb_transfer_has_hook(type, transfer);
    void (*drop)(void *event) = transfer != EB_REPEAT || type->copy != NULL ? type->drop : NULL;
    channel->parcels++;
    if (made->taken_over) {
        eb_store(type, eb_parcel_event(made), event, transfer);
    } else {
        eb_parcel_guard(bus, made);
        eb_catcher *catcher = eb_detail_swap_catcher(bus, NULL);
        const bool stored = eb_store(type, eb_parcel_event(made), event, transfer);
        eb_detail_swap_catcher(bus, catcher);
        if (!stored) {
            abandon(bus, &made->flight);
            return EB_ERR_MEMORY;
        }
        eb_flight_end(bus, &made->flight);
    }
    made->drop = drop;
    *parcel = made;
    return EB_OK;
}

eb_status eb_parcel_make(eb_bus *bus, eb_channel *channel, const eb_type *type, const void *event,
                         eb_transfer transfer, eb_parcel **parcel) {
    uint64_t hooks = 0;
    if (eb_has_hooks(type)) {
        if (!eb_hooks_meet(bus, channel, type, false)) {
            return EB_ERR_MEMORY;
        }
        type = eb_hooks_storing(bus, channel, type, &hooks);
    }
    return make(bus, channel, type, event, transfer, hooks, NULL, parcel);
}

eb_status eb_parcel_refuse(eb_bus *bus, const char *event, eb_address address, eb_status status) {
    if (status == EB_ERR_MEMORY) {
        return eb_log_no_memory(bus, event, address, "a stored event");
    }
    return eb_log(bus, status, event, address, "%s",
                  status == EB_ERR_LIMIT ? "a stored event and its strings are limited to 256 MiB"
                                         : "the type can be moved, but has no copy hook");
}

eb_parcel *eb_parcel_send(eb_tenure *tenure) {
    tenure->parcel->sender = eb_tenure_enter(tenure);
    return tenure->parcel;
}

eb_parcel *eb_parcel_repeat(eb_bus *bus, eb_tenure *tenure) {
    eb_parcel *kept = tenure->parcel;
    eb_parcel_renew_hooks(bus, kept);
    eb_type type = *kept->channel->type;
    type.copy = kept->copy;
    type.move = NULL;
    type.drop = kept->drop;
    eb_parcel *sent = NULL;
    make(bus, kept->channel, &type, eb_parcel_event(kept), EB_REPEAT, kept->hooks, tenure, &sent);
    return sent;
}

void eb_parcel_release(eb_bus *bus, eb_parcel *parcel) {
    if (parcel == NULL) {
        return;
    }
    eb_tenure *sender = parcel->sender;
    // A tenure's own parcel goes with it, since a copy hook may still be reading it.
    if (sender != NULL && sender->parcel == parcel) {
        parcel->sender = NULL;
    } else {
        eb_parcel_free(bus, parcel);
    }
    eb_tenure_leave(bus, sender);
}

void eb_parcel_undo(eb_bus *bus, eb_parcel *parcel) {
    if (parcel != NULL && parcel->taken_over) {
        parcel->drop = NULL;
    }
    eb_parcel_release(bus, parcel);
    eb_run_cleanups(bus);
}
