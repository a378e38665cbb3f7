/// @file
/// Building on a bus. Timers, wires, scripts and tracers all attach this way, and so can yours.
#ifndef EVENTBUS_LAYER_H
#define EVENTBUS_LAYER_H

#include <eventbus/observer.h>

EB_BEGIN_C

/// What a trace record reports.
typedef enum eb_trace_kind {
    EB_TRACE_DELIVERY_BEGIN, ///< Observers are about to hear the event.
    EB_TRACE_DELIVERY_END,   ///< They have, or the delivery was recovered.
    EB_TRACE_OBSERVER_BEGIN, ///< One observer is about to run.
    EB_TRACE_OBSERVER_END,   ///< It has returned, or was recovered.
    EB_TRACE_UNHEARD,        ///< The event had no observer.
    EB_TRACE_QUEUED,         ///< The event joined the queue.
    EB_TRACE_DROPPED,        ///< The event left the queue undelivered.
    EB_TRACE_TOO_DEEP,       ///< The event was refused at the depth cap.
} eb_trace_kind;

/// One step of the bus's work. Its pointers live until the hook returns.
typedef struct eb_trace {
    eb_trace_kind kind;
    const eb_type *type;
    const void *event;       ///< Set at the two beginnings, else NULL.
    eb_address address;      ///< The target; for an observer, where the event is now.
    eb_observer observer;    ///< Set for the two observer kinds.
    const char *observer_id; ///< At an observer's beginning, its `.id` if it has one.
    uint64_t ticket;         ///< The same in all records of one queued event; else zero.
    uint64_t fiber;          ///< As given to eb_set_fiber().
    uint64_t delivery;       ///< The same in all records of one delivery; else zero.
} eb_trace;

/// The hooks through which a layer follows a bus. Each is optional, and gets the layer's state.
typedef struct eb_layer {
    /// An entity is being removed. Its event has been delivered; its observers are about to go.
    void (*despawn)(void *state, eb_address entity);
    /// eb_drop_owned() was called.
    void (*drop_owned)(void *state, eb_address owner);
    /// The bus is about to be cleared: whole, or by eb_clear_entities().
    void (*clear)(void *state, bool entities_only);
    /// A type is about to be forgotten. What this hook queues, times or posts of it goes too.
    void (*forget)(void *state, const char *name);
    /// The layer's turn in eb_update(), just before the dispatch.
    eb_status (*update)(void *state, double seconds);
    /// The bus has been cleared and is about to be freed. The layer is already detached.
    void (*close)(void *state);
    /// Sees each step of the bus's work, and the bus refuses changes from it. While no layer has
    /// this hook, tracing costs nothing.
    void (*trace)(void *state, const eb_trace *trace);
    /// An entity has been removed, and the hooks of what it had have run. The host is told next.
    /// This also follows each eb_despawn() of an entity that is dead already.
    void (*despawned)(void *state, eb_address entity);
    /// Some work in flight has been given up, by any of the calls in fiber.h.
    void (*recover)(void *state);
    /// eb_bus_trim() was called. Give back the memory that is not in use.
    void (*trim)(void *state);
    /// How the layer takes part in saves and loads. See section.h.
    const struct eb_section *section;
    void (*reserved[7])(void); ///< Leave it zero. Later versions grow into it.
} eb_layer;

/// Attaches a layer. `layer` is not copied. An observer may call this.
EB_API eb_status eb_attach(eb_bus *bus, const eb_layer *layer, void *state);

/// Detaches a layer without calling `close`. An observer or one of the layer's hooks may call it.
EB_API void eb_detach(eb_bus *bus, const eb_layer *layer, const void *state);

/// The state that `layer` was attached with, or NULL.
EB_API void *eb_attached(const eb_bus *bus, const eb_layer *layer);

/// Where a language binding's emitter collects an observer's error. A binding puts one at the start
/// of a struct of its own. The bus only carries the pointer, and never reads through it.
typedef struct eb_catcher {
    uintptr_t binding; ///< Tells one binding's catchers from another's.
} eb_catcher;

/// Hands `catcher` to the deliveries that the next call makes, and returns the old one, which the
/// binding puts back after that call. What their observers emit does not inherit it.
EB_API eb_catcher *eb_swap_catcher(eb_bus *bus, eb_catcher *catcher);

/// The catcher of the delivery that is calling, or NULL if its emitter set none.
EB_API eb_catcher *eb_event_catcher(eb_context *ctx);

/// As eb_find_type() and eb_event_type(), but the bus need not keep its copy for the caller's sake.
/// It lasts until the name is forgotten or gets another layout, and through any delivery of it.
EB_API const eb_type *eb_peek_type(const eb_bus *bus, const char *name);

/// See eb_peek_type().
EB_API const eb_type *eb_peek_event_type(eb_context *ctx);

/// For a binding whose own stack runs out before the bus's cap is reached. The bus logs it, and
/// refuses nested sends until the chain has unwound, as it does at the cap. Gives EB_ERR_DEPTH.
EB_API eb_status eb_report_runaway(eb_bus *bus, const char *event, eb_address address);

/// Memory from the bus's allocator, counted in its stats, or NULL. Nothing is logged.
EB_API void *eb_allocate(eb_bus *bus, size_t size, size_t alignment);

/// Gives back what eb_allocate() returned for this size and alignment. NULL is ignored.
EB_API void eb_release(eb_bus *bus, void *memory, size_t size, size_t alignment);

/// As eb_allocate(), from the memory that the bus recycles and that eb_bus_reserve() sets aside.
/// It is aligned for any object of this size, up to EB_MAX_ALIGNMENT.
EB_API void *eb_allocate_block(eb_bus *bus, size_t size);

/// Gives back what eb_allocate_block() returned for this size. NULL is ignored.
EB_API void eb_release_block(eb_bus *bus, void *block, size_t size);

/// Sends a line to the bus's log and returns `status`. EB_OK makes it a warning. `event` may be
/// NULL. Control characters are escaped, and a very long line is cut.
EB_API eb_status eb_log(eb_bus *bus, eb_status status, const char *event, eb_address address,
                        const char *format, ...) EB_DETAIL_PRINTF(5, 6);

EB_END_C

#endif
