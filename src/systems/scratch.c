#include "systems/scratch.h"

static size_t scratch_bytes(size_t count) {
    return sizeof(eb_scratch) + count * sizeof((eb_scratch *)NULL)->items[0];
}

static void abandon_scratch(eb_bus *bus, eb_flight *flight) {
    eb_scratch_end(bus, EB_CONTAINER(flight, eb_scratch, flight));
}

eb_scratch *eb_scratch_begin(eb_bus *bus, size_t count) {
    eb_scratch *scratch = count < SIZE_MAX / 2 / sizeof scratch->items[0]
                              ? eb_block_take(&bus->memory, scratch_bytes(count))
                              : NULL;
    if (scratch != NULL) {
        memset(scratch, 0, scratch_bytes(count));
        scratch->count = count;
        eb_flight_begin(bus, &scratch->flight, abandon_scratch, NULL);
    }
    return scratch;
}

void eb_scratch_end(eb_bus *bus, eb_scratch *scratch) {
    eb_flight_end(bus, &scratch->flight);
    for (size_t i = 0; i < scratch->count; i++) {
        if (scratch->items[i].parcel != NULL) {
            eb_parcel_release(bus, scratch->items[i].parcel);
        }
    }
    eb_block_give(&bus->memory, scratch, scratch_bytes(scratch->count));
}

eb_status eb_require_copies(eb_bus *bus, eb_address address, const eb_type *type) {
    if (type == NULL || eb_can_be_copied(type)) {
        return EB_OK;
    }
    return eb_log(bus, EB_ERR_ARGUMENT, type->name, address,
                  "the type owns something, and has no copy hook");
}
