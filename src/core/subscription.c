#include "core/bus.h"

#include <eventbus/subscription.h>

eb_subscription eb_subscription_adopt(eb_bus *bus, eb_observer observer) {
    if (!eb_is_observing(bus, observer)) {
        return (eb_subscription){0};
    }
    eb_bus_keep(bus);
    return (eb_subscription){bus, observer};
}

eb_subscription eb_subscribe_typed(eb_bus *bus, eb_address address, const eb_type *type,
                                   eb_callback callback, const eb_observer_options *options) {
    return eb_subscription_adopt(bus, eb_observe_typed(bus, address, type, callback, options));
}

eb_subscription eb_subscription_move(eb_subscription *from) {
    eb_subscription moved = {0};
    if (from != NULL) {
        moved = *from;
        *from = (eb_subscription){0};
    }
    return moved;
}

eb_observer eb_subscription_release(eb_subscription *subscription) {
    const eb_subscription old = eb_subscription_move(subscription);
    if (old.bus != NULL) {
        eb_bus_release(old.bus);
    }
    return old.observer;
}

// The destroy hook comes last, since it may free the subscription's memory, or never return.
void eb_subscription_reset(eb_subscription *subscription) {
    eb_bus *bus = subscription != NULL ? subscription->bus : NULL;
    const bool live = bus != NULL && eb_is_observing(bus, subscription->observer);
    const eb_observer observer = eb_subscription_release(subscription);
    if (live) {
        eb_unobserve(bus, observer);
    }
}
