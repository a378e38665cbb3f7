/// @file
/// Many events in one call, and one event for many calls. An observer may call everything here.
#ifndef EVENTBUS_BATCH_H
#define EVENTBUS_BATCH_H

#include <eventbus/event.h>

EB_BEGIN_C

/// `eb_enqueue_latest(bus, address, Type, fields...)` is eb_enqueue(), unless an event that it
/// queued for this type and address still waits. That one gets the new fields and keeps its place.
#define eb_enqueue_latest(bus, address, ...)                                                       \
    EB_DETAIL_QUIET(eb_status,                                                                     \
                    eb_enqueue_latest_raw(bus, address, EB_DETAIL_TYPE_AND_EVENT(__VA_ARGS__, )))

/// `eb_emit_each(bus, addresses, count, Type, fields...)` is one eb_emit() per address, in order,
/// each with a fresh event. Gives the first error, else EB_STOPPED if any delivery was stopped.
/// Neither keeps the later addresses from hearing it, and dead entities are skipped.
#define eb_emit_each(bus, addresses, count, ...)                                                   \
    EB_DETAIL_QUIET(eb_status, eb_emit_each_raw(bus, addresses, count,                             \
                                                EB_DETAIL_TYPE_AND_EVENT(__VA_ARGS__, )))

/// `eb_enqueue_many(bus, targets, count, Type, events)` is one eb_enqueue_value() for each of an
/// array of events, in order. With NULL for `targets`, all go to EB_WORLD. After an error, none is
/// queued. Dead targets are left out, and it gives EB_DEAD if there were no others.
#define eb_enqueue_many(bus, targets, count, Type, ...)                                            \
    eb_enqueue_many_raw(bus, targets, count, eb_type_of(Type), EB_DETAIL_VALUE(Type, __VA_ARGS__))

/// eb_enqueue_many() by descriptor.
EB_API eb_status eb_enqueue_many_raw(eb_bus *bus, const eb_address *targets, size_t count,
                                     const eb_type *type, const void *events);

/// eb_enqueue_latest() by descriptor.
EB_API eb_status eb_enqueue_latest_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                       const void *event);

/// eb_emit_each() by descriptor.
EB_API eb_status eb_emit_each_raw(eb_bus *bus, const eb_address *addresses, size_t count,
                                  const eb_type *type, const void *event);

EB_END_C

#endif
