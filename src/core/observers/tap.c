#include "core/observers/tap.h"

static void invoke(eb_callback callback, void *event, eb_context *ctx) {
    ((eb_raw_callback)callback)(event, ctx);
}

uint64_t eb_tap_add(eb_bus *bus, eb_channel *channel, bool by_name, eb_raw_callback callback,
                    void *user) {
    const eb_callee callee = {.callback = (eb_callback)callback,
                              .tag = EB_TAG_RAW,
                              .invoke = invoke,
                              .priority = EB_PRIORITY_LAST};
    const uint32_t number = eb_observer_add(bus, channel, EB_ANY, callee, by_name,
                                            &(eb_observer_options){.user = user});
    if (number == 0) {
        return 0;
    }
    eb_record_at(bus, number)->is_tap = true;
    channel->taps[by_name]++;
    return eb_slots_handle(&bus->records, number);
}

void eb_tap_remove(eb_bus *bus, uint64_t tap) {
    const uint32_t number = eb_slots_resolve(&bus->records, tap);
    if (number != 0) {
        eb_remove(bus, number);
    }
}
