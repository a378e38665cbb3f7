// The end of a parcel. It knows nothing of tenures, so both they and parcel.c can call it.
#include "core/bus.h"
#include "core/types/hooks.h"

void eb_parcel_renew_hooks(const eb_bus *bus, eb_parcel *parcel) {
    const eb_hooks *hooks =
        parcel->hooks != 0 ? eb_hooks_replacing(bus, parcel->channel, parcel->hooks) : NULL;
    if (hooks != NULL) {
        parcel->hooks = hooks->serial;
        parcel->copy = hooks->copy;
        parcel->drop = parcel->drop != NULL ? hooks->drop : NULL;
    }
}

static void end_dropping(eb_bus *bus, eb_flight *flight) {
    eb_parcel *parcel = EB_CONTAINER(flight, eb_parcel, flight);
    eb_flight_end(bus, flight);
    eb_block_give(&bus->memory, parcel, parcel->bytes);
}

static void run_drop(eb_bus *bus, eb_cleanup *cleanup) {
    eb_parcel *parcel = EB_CONTAINER(cleanup, eb_parcel, cleanup);
    eb_flight_begin(bus, &parcel->flight, end_dropping, NULL);
    parcel->drop(eb_parcel_event(parcel));
    end_dropping(bus, &parcel->flight);
}

void eb_parcel_free(eb_bus *bus, eb_parcel *parcel) {
    eb_parcel_renew_hooks(bus, parcel);
    parcel->channel->parcels--;
    if (parcel->drop != NULL) {
        eb_cleanup_add(bus, &parcel->cleanup, run_drop);
    } else {
        eb_block_give(&bus->memory, parcel, parcel->bytes);
    }
}
