#include "frame/timers.h"

#include <eventbus/eventbus.h>

eb_status eb_update_some(eb_bus *bus, double seconds, size_t budget) {
    eb_status status = eb_check_seconds(bus, NULL, EB_WORLD, seconds);
    if (status != EB_OK) {
        return status;
    }
    status = eb_first_error(status, eb_drain_inboxes(bus));
    status = eb_first_error(status, eb_advance_timers(bus, seconds));
    status = eb_first_error(status, eb_poll_watchers(bus));
    status = eb_first_error(status, eb_layers_update(bus, seconds));
    return eb_first_error(status, eb_dispatch_some(bus, budget));
}

eb_status eb_update(eb_bus *bus, double seconds) {
    return eb_update_some(bus, seconds, SIZE_MAX);
}
