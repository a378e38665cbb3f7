#include "core/despawn.h"
#include "frame/monitor.h"
#include "frame/timers.h"

#include <eventbus/eventbus.h>

// Returns the first error.
static eb_status update_layers(eb_bus *bus, double seconds) {
    eb_status first = EB_OK;
    for (eb_layer_walk each = eb_layers_begin(bus); eb_layers_step(bus, &each);) {
        if (each.at.layer->update != NULL) {
            if (bus->monitor != NULL) {
                eb_frame_monitor_of(bus)->turn(bus);
                if (!eb_is_attached(bus, each.at)) { // A replayed input detached it.
                    continue;
                }
            }
            first = eb_first_error(first, each.at.layer->update(each.at.state, seconds));
        }
    }
    return first;
}

eb_status eb_update_some(eb_bus *bus, double seconds, size_t budget) {
    eb_status status = eb_check_seconds(bus, NULL, EB_WORLD, seconds);
    if (status != EB_OK) {
        return status;
    }
    const eb_frame_monitor *monitor = eb_frame_monitor_of(bus);
    const bool framed = monitor != NULL && monitor->begin(bus, &seconds, &budget);
    eb_check_freed(bus, true);
    status = eb_first_error(status, eb_drain_inboxes(bus));
    if (framed && bus->monitor != NULL) {
        monitor->turn(bus);
    }
    status = eb_first_error(status, eb_advance_timers(bus, seconds));
    status = eb_first_error(status, eb_poll_watchers(bus));
    status = eb_first_error(status, update_layers(bus, seconds));
    if (framed) {
        monitor->dispatch(bus);
    }
    status = eb_first_error(status, eb_dispatch_some(bus, budget));
    return framed ? eb_first_error(status, monitor->end(bus)) : status;
}

eb_status eb_update(eb_bus *bus, double seconds) {
    return eb_update_some(bus, seconds, SIZE_MAX);
}
