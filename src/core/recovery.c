// Giving up the flights that will not return.
#include "core/fiber.h"
#include "core/observers/pin.h"

#include <eventbus/fiber.h>

static void abandon_since(eb_bus *bus, eb_fiber *fiber, eb_mark mark) {
    eb_pin_deliveries(bus);
    eb_catcher *running = fiber != bus->fiber ? bus->front.next->catcher : NULL;
    while (fiber->newest != NULL && fiber->newest->serial > mark.serial) {
        fiber->newest->abandon(bus, fiber->newest);
    }
    // `parent_of` cannot suspend, so outside it any path that is left was abandoned.
    if (mark.hooks == 0 && fiber == bus->fiber) {
        bus->paths.count = 0;
    }
    fiber->hooks = mark.hooks;
    bus->log.muted = false;
    while (bus->front.sealed > mark.sealed) {
        eb_unseal(bus); // A hook jumped out.
    }
    bus->front.next->catcher = running;
    fiber->catcher = NULL;
    eb_fiber_collect(bus, fiber);
}

static void finish(eb_bus *bus) {
    eb_cleanups_finish(bus);
    eb_layers_recover(bus);
}

void eb_bus_recover(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return;
    }
    for (uint32_t number = 0; number < bus->fibers.slots.end; number++) {
        eb_fiber *fiber = eb_fiber_at(bus, number);
        if (fiber != NULL) {
            abandon_since(bus, fiber, (eb_mark){0});
        }
    }
    finish(bus);
}

void eb_bus_recover_fiber(eb_bus *bus, uint64_t fiber) {
    eb_fiber *known = eb_require_bus(bus) ? eb_fiber_find(bus, fiber) : NULL;
    if (known != NULL) {
        abandon_since(bus, known, (eb_mark){0});
        finish(bus);
    }
}

eb_mark eb_bus_mark(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return (eb_mark){0};
    }
    eb_pin_deliveries(bus);
    return (eb_mark){bus->serial, bus->fiber->hooks, bus->front.sealed};
}

void eb_bus_recover_to(eb_bus *bus, eb_mark mark) {
    if (eb_require_bus(bus)) {
        abandon_since(bus, bus->fiber, mark);
        finish(bus);
    }
}
