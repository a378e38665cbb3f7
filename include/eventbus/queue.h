/// @file
/// Delivering an event later. An observer may call everything here.
#ifndef EVENTBUS_QUEUE_H
#define EVENTBUS_QUEUE_H

#include <eventbus/event.h>

EB_BEGIN_C

/// `eb_enqueue(bus, address, Type, fields...)` stores an event until the next dispatch. Strings
/// are copied; other pointers are borrowed. Gives an eb_status.
#define eb_enqueue(bus, address, ...) EB_DETAIL_SEND(eb_enqueue_, bus, address, __VA_ARGS__, )

/// `eb_enqueue_value(bus, address, Type, &event)` is eb_enqueue() for an instance.
#define eb_enqueue_value(bus, address, Type, ...)                                                  \
    eb_detail_enqueue(bus, address, eb_type_of(Type), EB_DETAIL_VALUE(Type, __VA_ARGS__))

/// Delivers, oldest first, the events that are queued now. Those that observers queue wait for the
/// next call. On an error, the events that were not delivered are still queued.
EB_API eb_status eb_dispatch_queued(eb_bus *bus);

/// As eb_dispatch_queued(), but takes at most `budget` events. Dropped events do not count.
EB_API eb_status eb_dispatch_some(eb_bus *bus, size_t budget);

/// Whether a dispatch has anything to deliver.
EB_API bool eb_has_queued(eb_bus *bus);

/// eb_enqueue_value() by descriptor.
EB_API eb_status eb_enqueue_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event);

/// As eb_enqueue_raw(), through the type's `move` hook if it has one.
EB_API eb_status eb_enqueue_move(eb_bus *bus, eb_address address, const eb_type *type, void *event);

EB_END_C

#endif
