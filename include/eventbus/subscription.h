/// @file
/// Subscriptions: handles that own their observer. An observer may call everything here.
#ifndef EVENTBUS_SUBSCRIPTION_H
#define EVENTBUS_SUBSCRIPTION_H

#include <eventbus/observer.h>

EB_BEGIN_C

/// Owns one observer. Zero is the empty subscription. Move it rather than copy it, and reset it
/// on the bus's thread. It may outlive the bus.
typedef struct eb_subscription {
    eb_bus *bus; ///< NULL if it is empty.
    eb_observer observer;
} eb_subscription;

/// As eb_observe(), but gives an eb_subscription, which is empty on an error.
#define eb_subscribe(bus, address, Type, ...)                                                      \
    EB_DETAIL_OBSERVE(eb_subscribe_typed, bus, address, Type, __VA_ARGS__, )

#ifdef EB_DETAIL_CLEANUP
/// Put before a local eb_subscription to reset it when its scope ends. A compiler that has no
/// cleanup attribute lacks this macro, so the observer is never left behind unnoticed.
#define EB_SCOPED EB_DETAIL_CLEANUP(eb_subscription_reset)
#endif

/// Removes the observer, if it is still there, and empties the subscription.
EB_API void eb_subscription_reset(eb_subscription *subscription);

/// Returns the subscription and leaves `from` empty.
EB_API eb_subscription eb_subscription_move(eb_subscription *from);

/// Empties the subscription but keeps the observer registered, and returns it.
EB_API eb_observer eb_subscription_release(eb_subscription *subscription);

/// Takes ownership of a live observer. A stale one gives an empty subscription.
EB_API eb_subscription eb_subscription_adopt(eb_bus *bus, eb_observer observer);

/// eb_subscribe() by descriptor. See eb_observe_typed().
EB_API eb_subscription eb_subscribe_typed(eb_bus *bus, eb_address address, const eb_type *type,
                                          eb_callback callback, const eb_observer_options *options);

EB_END_C

#endif
