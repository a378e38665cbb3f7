#include "core/observers/tap.h"

uint64_t eb_tap_add(eb_bus *bus, eb_channel *channel, eb_invoker hear, void *user) {
    const eb_callee callee = {
        .callback = (eb_callback)hear, .invoke = hear, .priority = EB_PRIORITY_LAST};
    const uint64_t tap =
        eb_observer_add(bus, channel, EB_ANY, callee, false, &(eb_observer_options){.user = user});
    if (tap != 0) {
        eb_record_at(bus, eb_slots_resolve(&bus->records, tap))->is_tap = true;
        channel->taps++;
    }
    return tap;
}

void eb_tap_remove(eb_bus *bus, uint64_t tap) {
    const uint32_t number = eb_slots_resolve(&bus->records, tap);
    if (number != 0) {
        eb_remove(bus, number);
    }
}
