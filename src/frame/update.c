#include "core/despawn.h"
#include "frame/timers.h"

#include <eventbus/eventbus.h>

eb_status eb_update_some(eb_bus *bus, double seconds, size_t budget) {
    eb_status status = eb_check_seconds(bus, NULL, EB_WORLD, seconds);
    if (status != EB_OK) {
        return status;
    }
    const eb_monitor *monitor = bus->monitor;
    const bool framed = monitor != NULL && monitor->begin(bus, &seconds, &budget);
    eb_check_freed(bus, true);
    status = eb_first_error(status, eb_drain_inboxes(bus));
    if (framed && bus->monitor != NULL) {
        monitor->turn(bus);
    }
    status = eb_first_error(status, eb_advance_timers(bus, seconds));
    status = eb_first_error(status, eb_poll_watchers(bus));
    status = eb_first_error(status, eb_layers_update(bus, seconds));
    if (framed) {
        monitor->dispatch(bus);
    }
    status = eb_first_error(status, eb_dispatch_some(bus, budget));
    return framed ? eb_first_error(status, monitor->end(bus)) : status;
}

eb_status eb_update(eb_bus *bus, double seconds) {
    return eb_update_some(bus, seconds, SIZE_MAX);
}
