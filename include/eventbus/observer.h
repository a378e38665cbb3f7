/// @file
/// Adding and removing observers. An observer may call everything here.
#ifndef EVENTBUS_OBSERVER_H
#define EVENTBUS_OBSERVER_H

#include <eventbus/event.h>

EB_BEGIN_C

/// Names one registration. It owns nothing and may be ignored. Zero and stale ones are harmless.
typedef struct eb_observer {
    uint64_t id; ///< Zero if the registration failed.
} eb_observer;

/// The options of eb_observe(). Every one is optional.
typedef struct eb_observer_options {
    void *user;       ///< Handed to the callback as `ctx->user`.
    const char *id;   ///< A name that is unique at this type and address. It is copied.
    eb_address owner; ///< The observer goes when this entity despawns, wherever it listens.
    /// Gets `user` once, when the observer is removed and its last call has returned. It does not
    /// run if the registration fails.
    void (*destroy)(void *user);
    int priority; ///< Higher runs first. Equals run in the order of registration.
    bool once;    ///< The observer is removed just before its first call.
    /// Before the call returns, the observer hears what eb_retain() has kept at its address. At
    /// EB_ANY it hears every copy of the type, oldest first.
    bool catch_up;
    /// Calls a typed callback in place of the type's `invoke`. eb_observe() sets it for a `const`
    /// event.
    eb_invoker invoke;
    void *reserved; ///< Leave it zero. Later versions grow into it.
} eb_observer_options;

/// A callback for any type. eb_event_type() tells it which one it got.
typedef void (*eb_raw_callback)(void *event, eb_context *ctx);

/// `eb_observe(bus, address, Type, callback, options...)` has `void callback(Type *, eb_context *)`
/// called for each such event at `address`, and gives an eb_observer. The event is borrowed for
/// the call. A callback that only reads it may take a `const Type *`.
#define eb_observe(bus, address, Type, ...)                                                        \
    EB_DETAIL_OBSERVE(eb_observe_typed, bus, address, Type, __VA_ARGS__, )

/// Removes an observer, and says whether it was live.
EB_API bool eb_unobserve(eb_bus *bus, eb_observer observer);

/// Has deliveries skip an observer from this moment on, or hear it again. It keeps its place in the
/// order, and a `.once` observer is not spent meanwhile. A stale one gives EB_ERR_NOT_FOUND.
EB_API eb_status eb_mute(eb_bus *bus, eb_observer observer, bool muted);

/// The observer that was given this context, also if it has been removed since it was called.
EB_API eb_observer eb_current_observer(eb_context *ctx);

/// Whether the observer is still registered.
EB_API bool eb_is_observing(const eb_bus *bus, eb_observer observer);

/// Whether anything would hear a `Type` at `address`. Observers of EB_ANY, muted observers and
/// readers count.
#define eb_has_observers(bus, address, Type) eb_has_observers_raw(bus, address, eb_type_of(Type))

/// Removes every registration of `callback` at this type and address, and gives their number.
#define eb_stop_observing(bus, address, Type, callback)                                            \
    eb_stop_observing_raw(bus, address, eb_type_of(Type), EB_DETAIL_CALLBACK(Type, callback))

/// Removes the observer that has this `.id` at this type and address. Gives 1, or 0 for none.
#define eb_stop_observing_id(bus, address, Type, id)                                               \
    eb_stop_observing_id_raw(bus, address, eb_type_of(Type), id)

/// Removes the observers of every type at `address`.
EB_API void eb_clear_observers(eb_bus *bus, eb_address address);

/// eb_observe() by descriptor, for an untyped callback. `options` may be NULL.
EB_API eb_observer eb_observe_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                  eb_raw_callback callback, const eb_observer_options *options);

/// eb_observe() by descriptor, for a callback of the type that `type->invoke` casts to.
EB_API eb_observer eb_observe_typed(eb_bus *bus, eb_address address, const eb_type *type,
                                    eb_callback callback, const eb_observer_options *options);

/// Observes whichever type has this name, now or later. It does not tie the name to a layout.
EB_API eb_observer eb_observe_name(eb_bus *bus, eb_address address, const char *name,
                                   eb_raw_callback callback, const eb_observer_options *options);

/// eb_has_observers() by descriptor.
EB_API bool eb_has_observers_raw(eb_bus *bus, eb_address address, const eb_type *type);

/// eb_stop_observing() by descriptor. Cast a typed or an untyped callback to eb_callback.
EB_API size_t eb_stop_observing_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                    eb_callback callback);

/// eb_stop_observing_id() by descriptor.
EB_API size_t eb_stop_observing_id_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                       const char *id);

EB_END_C

#endif
