#include "systems/crate.h"

eb_crate *eb_crate_make(eb_bus *bus, const eb_type *type, eb_parcel *const *parcels,
                        const eb_address *targets, size_t count) {
    // The parcels are larger than all this, and they fit in memory.
    const size_t events_at = eb_align_up(sizeof(eb_crate), type->alignment);
    const size_t targets_at = eb_align_up(events_at + count * type->size, sizeof(eb_address));
    const size_t parcels_at = targets_at + count * sizeof(eb_address);
    const size_t bytes = parcels_at + count * sizeof(eb_parcel *);
    void *block = eb_block_take(&bus->memory, bytes);
    if (block == NULL) {
        return NULL;
    }
    unsigned char *start = block;
    *(eb_crate *)block = (eb_crate){
        .move = type->move,
        .drop = type->drop,
        .size = type->size,
        .count = count,
        .bytes = bytes,
        .events = start + events_at,
        .targets = memcpy(start + targets_at, targets, count * sizeof(eb_address)),
        .parcels =
            (eb_parcel **)memcpy(start + parcels_at, (const void *)parcels, bytes - parcels_at),
    };
    return block;
}

static void abandon_crate(eb_bus *bus, eb_flight *flight) {
    eb_flight_end(bus, flight);
    eb_crate_release(bus, EB_CONTAINER(flight, eb_crate, flight));
}

void eb_crate_fill(eb_bus *bus, eb_crate *crate) {
    eb_flight_begin(bus, &crate->flight, abandon_crate, NULL);
    eb_catcher *catcher = eb_detail_swap_catcher(bus, NULL);
    for (; crate->moved < crate->count; crate->moved++) {
        eb_parcel *parcel = crate->parcels[crate->moved];
        void *event = crate->events + crate->moved * crate->size;
        if (crate->move != NULL) {
            crate->move(event, eb_parcel_event(parcel));
        } else {
            memcpy(event, eb_parcel_event(parcel), crate->size);
            parcel->drop = NULL;
        }
    }
    eb_detail_swap_catcher(bus, catcher);
    eb_flight_end(bus, &crate->flight);
    for (size_t i = 0; i < crate->count; i++) {
        eb_parcel_release(bus, crate->parcels[i]);
    }
    crate->parcels = NULL;
}

// After a recovery, this goes on with the next event.
static void empty_crate(eb_bus *bus, eb_cleanup *cleanup) {
    eb_crate *crate = EB_CONTAINER(cleanup, eb_crate, cleanup);
    eb_flight_begin(bus, &crate->flight, abandon_crate, NULL);
    while (crate->drop != NULL && crate->dropped < crate->moved) {
        crate->drop(crate->events + crate->dropped++ * crate->size);
    }
    eb_flight_end(bus, &crate->flight);
    eb_block_give(&bus->memory, crate, crate->bytes);
}

void eb_crate_release(eb_bus *bus, eb_crate *crate) {
    if (crate == NULL) {
        return;
    }
    for (size_t i = 0; crate->parcels != NULL && i < crate->count; i++) {
        eb_parcel_release(bus, crate->parcels[i]);
    }
    crate->parcels = NULL;
    eb_cleanup_add(bus, &crate->cleanup, empty_crate);
}
