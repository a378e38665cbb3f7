/// @file
/// Delivering an event now. Observers have run when these calls return, and may call them too.
#ifndef EVENTBUS_EMIT_H
#define EVENTBUS_EMIT_H

#include <eventbus/event.h>

EB_BEGIN_C

/// The most ancestors that eb_bubble() follows.
#define EB_MAX_ANCESTORS ((uint32_t)1 << 20)

/// `eb_emit(bus, address, Type, fields...)` builds an event and delivers it, if anything observes
/// it. Pointers in it are borrowed. Gives an eb_status.
#define eb_emit(bus, address, ...) EB_DETAIL_SEND(eb_emit_, bus, address, __VA_ARGS__, )

/// `eb_deliver(bus, address, Type, &event)` delivers the caller's own instance, which keeps what
/// the observers write. Gives an eb_status.
#define eb_deliver(bus, address, Type, ...)                                                        \
    eb_deliver_##Type(bus, address, EB_DETAIL_INSTANCE(Type, __VA_ARGS__))

/// `eb_bubble(bus, target, Type, &event)` is eb_deliver() at the target, at each of its ancestors,
/// and last at EB_WORLD. Path and observers are fixed before the first one runs.
#define eb_bubble(bus, target, Type, ...)                                                          \
    eb_bubble_raw(bus, target, eb_type_of(Type), EB_DETAIL_INSTANCE(Type, __VA_ARGS__))

/// Ends the delivery when this observer returns. The emitter gets EB_STOPPED.
EB_API void eb_stop(eb_context *ctx);

/// Ends the delivery after the observers at the current address. The emitter gets EB_STOPPED.
EB_API void eb_stop_bubbling(eb_context *ctx);

/// Whether eb_stop() has ended the delivery. An observer that runs a list of its own asks this.
EB_API bool eb_is_stopped(eb_context *ctx);

/// The bus's copy of the type that is being delivered. It lives as long as the bus.
EB_API const eb_type *eb_event_type(eb_context *ctx);

/// Points a string field of the event being delivered at a copy of `text`. The copy lives until
/// the delivery ends, and then the field gets its old value back. This suits text that the
/// observer cannot keep alive, such as a script's.
EB_API eb_status eb_lend_string(eb_context *ctx, void *event, const eb_field *field,
                                const char *text);

/// eb_emit() by descriptor. The observers get a copy of `event`'s bytes.
EB_API eb_status eb_emit_raw(eb_bus *bus, eb_address address, const eb_type *type,
                             const void *event);

/// eb_deliver() by descriptor.
EB_API eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event);

/// eb_bubble() by descriptor.
EB_API eb_status eb_bubble_raw(eb_bus *bus, eb_address target, const eb_type *type, void *event);

EB_END_C

#endif
