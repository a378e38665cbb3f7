/// @file
/// Retained events: the last word on a thing, for whoever comes late. An observer may call
/// everything here.
#ifndef EVENTBUS_RETAINED_H
#define EVENTBUS_RETAINED_H

#include <eventbus/event.h>

EB_BEGIN_C

/// `eb_retain(bus, address, Type, fields...)` keeps a copy of an event, in place of the last one of
/// this type and address, and then emits it. What observers write does not reach the copy. An
/// observer that is added with `.catch_up` hears it. Gives an eb_status, as eb_emit() does.
///
/// The copy is in a save, and goes with a despawn, a clear or its type. If the type has hooks,
/// `copy` must be one.
#define eb_retain(bus, address, ...)                                                               \
    EB_DETAIL_QUIET(eb_status, eb_retain_raw(bus, address, EB_DETAIL_TYPE_AND_EVENT(__VA_ARGS__, )))

/// `eb_retained(bus, address, Type)` gives the copy, or NULL. It lasts until it is replaced or
/// goes.
#define eb_retained(bus, address, Type)                                                            \
    ((const Type *)eb_retained_raw(bus, address, eb_type_of(Type)))

/// `eb_drop_retained(bus, address, Type)` drops the copy, and says whether there was one.
#define eb_drop_retained(bus, address, Type) eb_drop_retained_raw(bus, address, eb_type_of(Type))

/// eb_retain() by descriptor.
EB_API eb_status eb_retain_raw(eb_bus *bus, eb_address address, const eb_type *type,
                               const void *event);

/// eb_retained() by descriptor.
EB_API const void *eb_retained_raw(eb_bus *bus, eb_address address, const eb_type *type);

/// eb_drop_retained() by descriptor.
EB_API bool eb_drop_retained_raw(eb_bus *bus, eb_address address, const eb_type *type);

EB_END_C

#endif
