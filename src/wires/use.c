#include "wires/use.h"

static void abandon(eb_bus *bus, eb_flight *flight) {
    eb_use *use = EB_CONTAINER(flight, eb_use, flight);
    eb_flight_end(bus, flight);
    eb_tenure_leave(bus, use->copy->tenure);
    if (use != &use->copy->first) {
        eb_block_give(&bus->memory, use, sizeof *use);
    }
}

eb_use *eb_use_begin(eb_wires *wires, const void *registered) {
    eb_registered *copy = (eb_registered *)registered;
    eb_use *use =
        copy->tenure->calls == 0 ? &copy->first : eb_block_take(&wires->bus->memory, sizeof *use);
    if (use == NULL) {
        eb_wires_starved(wires, EB_WORLD);
        return NULL;
    }
    use->copy = copy;
    eb_tenure_enter(copy->tenure);
    eb_flight_begin(wires->bus, &use->flight, abandon, NULL);
    return use;
}

void eb_use_end(eb_bus *bus, eb_use *use) {
    abandon(bus, &use->flight);
    eb_run_cleanups(bus);
}
