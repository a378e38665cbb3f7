/// @file
/// Timers: events that join the queue when their time has come. An observer may call everything.
#ifndef EVENTBUS_TIMER_H
#define EVENTBUS_TIMER_H

#include <eventbus/event.h>

EB_BEGIN_C

/// The most events that one repeating timer queues in one step. It skips the rest of a stall.
#define EB_MAX_CATCH_UP 64

/// The longest delay or step, in seconds: about 31 years.
#define EB_MAX_SECONDS 1e9

/// Names one timer. It owns nothing and may be ignored. Zero and stale ones are harmless.
typedef struct eb_timer {
    uint64_t id; ///< Zero if the timer could not be set.
} eb_timer;

/// The options of eb_enqueue_value_after(). Every one is optional.
typedef struct eb_timer_options {
    void *user;       ///< Handed to `destroy`.
    eb_address owner; ///< The timer goes when this entity despawns, wherever its event is sent.
    /// Gets `user` once, when the timer is gone and its last delivery has ended. It does not run
    /// if the timer could not be set.
    void (*destroy)(void *user);
    bool repeat;    ///< Fire at every multiple of the delay, which must be 1 ns or more.
    void *reserved; ///< Leave it zero. Later versions grow into it.
} eb_timer_options;

/// `eb_enqueue_after(bus, seconds, address, Type, fields...)` is eb_enqueue() after a delay on
/// the bus's clock. The timer goes when `address` despawns. Gives an eb_timer.
#define eb_enqueue_after(bus, seconds, address, ...)                                               \
    EB_DETAIL_QUIET(eb_timer, eb_enqueue_after_raw(bus, seconds, address,                          \
                                                   EB_DETAIL_TYPE_AND_EVENT(__VA_ARGS__, ), NULL))

/// `eb_enqueue_value_after(bus, seconds, address, Type, &event, options...)` is eb_enqueue_after()
/// for an instance. That is one macro argument, so put a compound literal in parentheses.
#define eb_enqueue_value_after(bus, seconds, address, Type, ...)                                   \
    EB_DETAIL_TIME(bus, seconds, address, Type, __VA_ARGS__, )

/// Cancels a timer, with any of its events that are queued, and says whether it was pending.
EB_API bool eb_cancel(eb_bus *bus, eb_timer timer);

/// Whether the timer has an event still to deliver.
EB_API bool eb_is_pending(const eb_bus *bus, eb_timer timer);

/// Moves the bus's clock on, and queues what is due. This is the second step of eb_update().
EB_API eb_status eb_advance_timers(eb_bus *bus, double seconds);

/// The seconds until the next timer is due, or infinity. A host may sleep that long.
EB_API double eb_next_timer(const eb_bus *bus);

/// eb_enqueue_value_after() by descriptor. `options` may be NULL.
EB_API eb_timer eb_enqueue_after_raw(eb_bus *bus, double seconds, eb_address address,
                                     const eb_type *type, const void *event,
                                     const eb_timer_options *options);

EB_END_C

#endif
