/// @file
/// Making, sizing, clearing and destroying a bus.
#ifndef EVENTBUS_BUS_H
#define EVENTBUS_BUS_H

#include <eventbus/base.h>

EB_BEGIN_C

/// How deep deliveries may nest, unless the bus is given another cap.
#define EB_DEFAULT_MAX_DEPTH 1024

/// How much stack nested deliveries may take, unless the bus is given a cap of either kind.
#ifndef __wasm__
#define EB_DEFAULT_MAX_STACK ((size_t)384 * 1024)
#else // Emscripten gives a program 64 KB, and the engine's own stack runs out early too.
#define EB_DEFAULT_MAX_STACK ((size_t)32 * 1024)
#endif

/// One diagnostic. Its strings live until the log hook returns.
typedef struct eb_log_entry {
    eb_status status;    ///< The error, or EB_OK for a warning.
    const char *event;   ///< The name of the event concerned, or NULL.
    eb_address address;  ///< The address concerned, or EB_WORLD.
    const char *message; ///< One line that holds the cause, the event and the address.
} eb_log_entry;

/// Where diagnostics go.
typedef struct eb_logger {
    void (*write)(void *context, const eb_log_entry *entry);
    void *context; ///< Passed to the hook.
} eb_logger;

/// How to make a bus. Every member is optional.
typedef struct eb_bus_desc {
    void *user; ///< Passed to the four hooks that describe the host's entities.
    /// An entity's parent, or 0 for a root. eb_bubble() follows it.
    eb_address (*parent_of)(void *user, eb_address entity);
    /// With this hook, every call about a dead entity gives EB_DEAD. See eb_set_permanent() for
    /// addresses that are no entities.
    bool (*is_alive)(void *user, eb_address entity);
    /// Looks a component up for eb_despawn_get(). The host decides what `component` means.
    void *(*get_component)(void *user, eb_address entity, uint64_t component);
    /// The last step of a despawn: the bus is done with the entity, and the host may delete it, now
    /// or later. This waits for the rest of a cascade, and for the deliveries to the entity.
    void (*free_entity)(void *user, eb_address entity);
    eb_allocator allocator; ///< The source of all the bus's memory. Default: the C library.
    eb_logger log;          ///< Default: stderr, with repeats folded.
    uint32_t max_depth;     ///< The cap on nested deliveries. Default: EB_DEFAULT_MAX_DEPTH.
    /// The cap on the bytes of stack that they take. Default: EB_DEFAULT_MAX_STACK, or none if
    /// `max_depth` is set.
    size_t max_stack;
    void *reserved[8]; ///< Leave it zero. Later versions grow into it.
} eb_bus_desc;

/// Makes a bus, or returns NULL. `desc` is copied, and may be NULL.
EB_API eb_bus *eb_bus_create(const eb_bus_desc *desc);

/// The same, and the bus knows which module is the host, whose hooks outlast any plugin's. A call
/// of eb_bus_create() in C or C++ comes here.
EB_API eb_bus *eb_bus_create_in(const eb_bus_desc *desc, const void *module);
/// @cond
#define eb_bus_create(...) eb_bus_create_in(__VA_ARGS__, &eb_detail_module)
/// @endcond

/// Clears the bus and frees it. NULL is ignored.
///
/// From a callback, or while one is suspended, this is refused with EB_ERR_BUSY; see
/// eb_bus_recover(). A custom allocator must outlive the bus's last eb_subscription.
EB_API eb_status eb_bus_destroy(eb_bus *bus);

/// As eb_bus_destroy(), and a callback may call it. The bus then gives EB_DEFERRED: it is cleared
/// at once, takes nothing new, and calls no hook of its description but the allocator's.
/// eb_bus_collect() frees it.
EB_API eb_status eb_bus_destroy_later(eb_bus *bus);

/// Frees a bus that eb_bus_destroy_later() has ended, unless a callback is still running, and says
/// whether it did. Call it after the call that ran the callback. The C++ API does so itself.
EB_API bool eb_bus_collect(eb_bus *bus);

/// Drops every observer, queued event, timer and watcher. Types and reserved memory stay. An
/// observer may call this.
EB_API void eb_bus_clear(eb_bus *bus);

/// The bus's copy of its description, with the defaults filled in. It lives as long as the bus.
EB_API const eb_bus_desc *eb_bus_describe(const eb_bus *bus);

/// What to set aside, so that even the first frame allocates nothing. Zero asks for nothing.
typedef struct eb_reserve_desc {
    size_t observers; ///< Observers at one time, over all types.
    size_t addresses; ///< Addresses that have observers or own something at one time.
    size_t despawns;  ///< Despawns between two dispatches.
    size_t depth;     ///< Deliveries in flight at one time.
    size_t bytes;     ///< For queued events, observer lists, ids and other small records.
} eb_reserve_desc;

/// Sets memory aside. See also eb_reserve_type(). An observer may call this.
EB_API eb_status eb_bus_reserve(eb_bus *bus, const eb_reserve_desc *desc);

/// Gives the allocator what the bus keeps for reuse, and what was reserved. Call it at a change of
/// level, after eb_clear_entities(). An observer may call this.
EB_API void eb_bus_trim(eb_bus *bus);

/// A bus in numbers.
typedef struct eb_stats {
    size_t observers; ///< Live observers.
    size_t queued;    ///< Events that wait for a dispatch.
    size_t in_flight; ///< Deliveries that are running or suspended.
    size_t bytes;     ///< Memory held from the allocator.
    uint64_t dropped; ///< Events dropped so far: for a dead entity, by a clear or with their type.
    uint64_t skipped; ///< Of those, the firings of repeating timers that stalls have skipped.
    uint64_t reserved[4]; ///< Zero. Later versions grow into it.
} eb_stats;

/// Counts what the bus holds. This walks the queue. An observer may call it.
EB_API eb_stats eb_bus_stats(eb_bus *bus);

EB_END_C

#endif
