/// @file
/// Timers: events that join the queue when their time has come. An observer may call everything.
#ifndef EVENTBUS_TIMER_H
#define EVENTBUS_TIMER_H

#include <eventbus/event.h>

EB_BEGIN_C

/// The most events that one repeating timer queues in one step. It skips the rest of a stall.
/// A chain of timers likewise falls behind by at most this many of its delays.
#define EB_MAX_CATCH_UP 64

/// How many clocks a bus has. They are numbered from 0.
#define EB_CLOCKS 8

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
    bool repeat; ///< Fire at every multiple of the delay, which must be 1 ns or more.
    /// No save holds this timer, and a load keeps it, with its time left. This is for a timer that
    /// stands for code, such as a sleeping coroutine.
    bool transient;
    unsigned clock; ///< The clock that it runs on, below EB_CLOCKS.
    double first;   ///< If it repeats, the seconds until it first fires. Default: the delay.
    uint64_t count; ///< Repeat, and end after this many firings, with any that a stall skips.
    void *reserved; ///< Leave it zero. Later versions grow into it.
} eb_timer_options;

/// `eb_enqueue_after(bus, seconds, address, Type, fields...)` is eb_enqueue() after a delay on
/// clock 0. The timer goes when `address` despawns. Gives an eb_timer.
///
/// During a timer's delivery, a delay counts from when that timer was due, so a chain of timers
/// keeps time at any frame rate. One that is due already fires at the next update.
#define eb_enqueue_after(bus, seconds, address, ...)                                               \
    EB_DETAIL_QUIET(eb_timer, eb_enqueue_after_raw(bus, seconds, address,                          \
                                                   EB_DETAIL_TYPE_AND_EVENT(__VA_ARGS__, ), NULL))

/// `eb_enqueue_value_after(bus, seconds, address, Type, &event, options...)` is eb_enqueue_after()
/// for an instance. That is one macro argument, so put a compound literal in parentheses.
#define eb_enqueue_value_after(bus, seconds, address, Type, ...)                                   \
    EB_DETAIL_TIME(bus, seconds, address, Type, __VA_ARGS__, )

/// Cancels a timer, with any of its events that are queued, and says whether it was pending.
EB_API bool eb_cancel(eb_bus *bus, eb_timer timer);

/// `eb_cancel_at(bus, address, Type)` cancels the timers and the queued events of one type at one
/// address, or at all for EB_ANY. Gives how many, as a size_t. A timer counts once.
#define eb_cancel_at(bus, address, Type) eb_cancel_at_raw(bus, address, eb_type_of(Type))

/// Whether the timer has an event still to deliver.
EB_API bool eb_is_pending(const eb_bus *bus, eb_timer timer);

/// The seconds on its clock until the timer next fires. Zero if it is due or its event is queued,
/// and negative if it is not pending.
EB_API double eb_time_left(const eb_bus *bus, eb_timer timer);

/// Has the timer next fire after `seconds`, and takes back its events that are queued. It keeps its
/// period, its firings to come, and its pause. One that is not pending gives EB_ERR_NOT_FOUND.
EB_API eb_status eb_reschedule(eb_bus *bus, eb_timer timer, double seconds);

/// Holds a timer with its time left, or lets it go on. Its events that are queued are taken back,
/// and are due again when it goes on. One that is not pending gives EB_ERR_NOT_FOUND.
EB_API eb_status eb_pause_timer(eb_bus *bus, eb_timer timer, bool paused);

/// Sets the seconds that a clock moves for each second of an update, from the next one on. Every
/// clock starts at 1. At 0 it is paused, and none of its timers fires.
EB_API eb_status eb_set_time_scale(eb_bus *bus, unsigned clock, double scale);

/// A clock's scale. Negative if there is no such clock.
EB_API double eb_time_scale(const eb_bus *bus, unsigned clock);

/// What an observer can know about the timer that sent its event.
typedef struct eb_firing {
    eb_timer timer;   ///< Zero if no timer sent the event. After its last firing it is stale.
    double late;      ///< The seconds on its clock from its due time to this delivery.
    uint64_t skipped; ///< The firings that stalls have skipped since the timer's last delivery.
} eb_firing;

/// The firing behind the event that an observer is hearing, or zeros.
EB_API eb_firing eb_event_firing(eb_context *ctx);

/// Moves the bus's clocks on, and queues what is due. This is the second step of eb_update().
EB_API eb_status eb_advance_timers(eb_bus *bus, double seconds);

/// The seconds of updates until the next timer is due, or infinity. A host may sleep that long.
EB_API double eb_next_timer(const eb_bus *bus);

/// eb_enqueue_value_after() by descriptor. `options` may be NULL.
EB_API eb_timer eb_enqueue_after_raw(eb_bus *bus, double seconds, eb_address address,
                                     const eb_type *type, const void *event,
                                     const eb_timer_options *options);

/// As eb_enqueue_after_raw(), through the type's `move` hook if it has one. To repeat, the type
/// needs a `copy` hook too.
EB_API eb_timer eb_enqueue_after_move(eb_bus *bus, double seconds, eb_address address,
                                      const eb_type *type, void *event,
                                      const eb_timer_options *options);

/// eb_cancel_at() by descriptor. Only its name matters.
EB_API size_t eb_cancel_at_raw(eb_bus *bus, eb_address address, const eb_type *type);

EB_END_C

#endif
