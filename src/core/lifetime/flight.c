#include "core/bus.h"

void eb_flight_begin(eb_bus *bus, eb_flight *flight,
                     void (*abandon)(eb_bus *bus, eb_flight *flight), eb_callback callback) {
    eb_fiber *fiber = bus->fiber;
    *flight = (eb_flight){fiber->newest, NULL, fiber, ++bus->serial, abandon, callback};
    if (fiber->newest != NULL) {
        fiber->newest->newer = flight;
    }
    fiber->newest = flight;
    fiber->depth += callback != NULL;
}

void eb_flight_end(const eb_bus *bus, eb_flight *flight) {
    eb_fiber *fiber = flight->fiber;
    fiber->depth -= flight->callback != NULL;
    // One that ends out of order shows that the chain was suspended fibers, and no runaway.
    if (EB_UNLIKELY(fiber->runaway) && flight->callback != NULL &&
        (fiber->depth < fiber->limit || flight->newer != NULL)) {
        fiber->runaway = false;
        fiber->limit = bus->desc.max_depth;
    }
    if (flight->older != NULL) {
        flight->older->newer = flight->newer;
    }
    *(flight->newer != NULL ? &flight->newer->older : &fiber->newest) = flight->older;
}
