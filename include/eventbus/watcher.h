/// @file
/// Watchers: conditions that the bus polls once a frame. Any callback may call everything here.
#ifndef EVENTBUS_WATCHER_H
#define EVENTBUS_WATCHER_H

#include <eventbus/event.h>

EB_BEGIN_C

/// Names one watcher. It owns nothing and may be ignored. Zero and stale ones are harmless.
typedef struct eb_watcher {
    uint64_t id; ///< Zero if the registration failed.
} eb_watcher;

/// The options of eb_watch(). Every one is optional.
typedef struct eb_watcher_options {
    void *user;       ///< Handed to the predicate and the callback.
    eb_address owner; ///< The watcher goes when this entity despawns.
    /// Gets `user` once, when the watcher is removed and its last call has returned. It does not
    /// run if the registration fails.
    void (*destroy)(void *user);
    bool repeat;    ///< Stay, and fire each time the predicate turns from false to true.
    void *reserved; ///< Leave it zero. Later versions grow into it.
} eb_watcher_options;

/// `eb_watch(bus, predicate, callback, options...)` has `void callback(void *user)` called at the
/// first poll at which `bool predicate(void *user)` holds. Gives an eb_watcher.
#define eb_watch(bus, predicate, ...) EB_DETAIL_WATCH(bus, predicate, __VA_ARGS__, )

/// `eb_watch_emit(bus, predicate, address, Type, &event, options...)` is eb_watch() that emits a
/// stored copy of the event. The watcher also goes when `address` despawns. The instance is one
/// macro argument, so put a compound literal in parentheses.
#define eb_watch_emit(bus, predicate, address, Type, ...)                                          \
    EB_DETAIL_WATCH_EMIT(bus, predicate, address, Type, __VA_ARGS__, )

/// Removes a watcher, and says whether it was live.
EB_API bool eb_unwatch(eb_bus *bus, eb_watcher watcher);

/// Whether the watcher is still registered.
EB_API bool eb_is_watching(const eb_bus *bus, eb_watcher watcher);

/// Polls the watchers that exist now, oldest first. This is the third step of eb_update().
EB_API eb_status eb_poll_watchers(eb_bus *bus);

/// eb_watch() as a function. `options` may be NULL.
EB_API eb_watcher eb_watch_raw(eb_bus *bus, bool (*predicate)(void *user),
                               void (*callback)(void *user), const eb_watcher_options *options);

/// eb_watch_emit() by descriptor. `options` may be NULL.
EB_API eb_watcher eb_watch_emit_raw(eb_bus *bus, bool (*predicate)(void *user), eb_address address,
                                    const eb_type *type, const void *event,
                                    const eb_watcher_options *options);

/// For language bindings: the catcher (see layer.h) of the poll that is calling, or NULL. Ask
/// before running users' code, which may start or resume another poll.
EB_API struct eb_catcher *eb_watcher_catcher(eb_bus *bus);

EB_END_C

#endif
