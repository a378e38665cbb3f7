/// @file
/// A walk over the events that a bus has yet to deliver. An observer may call everything.
#ifndef EVENTBUS_PENDING_H
#define EVENTBUS_PENDING_H

#include <eventbus/timer.h>

EB_BEGIN_C

/// A queued event, or a timer that has more to queue. Its pointers live until the bus next changes.
typedef struct eb_pending {
    const eb_type *type; ///< The event's name and fields.
    const void *event;   ///< The stored event.
    eb_address address;  ///< Where it will be delivered.
    bool queued;         ///< It is in the queue. Of the rest, only `timer` and `transient` apply.
    bool paused;         ///< The timer is held by eb_pause_timer().
    bool transient;      ///< As in the timer's options.
    unsigned clock;      ///< As in the timer's options.
    eb_address owner;    ///< As in the timer's options.
    eb_timer timer;      ///< The timer, or the one that queued the event. Else zero.
    double time_left;    ///< The seconds on its clock until it next joins the queue.
    double period;       ///< Zero unless it repeats.
    uint64_t count;      ///< How often it will still join the queue, or zero for no end.
} eb_pending;

/// A place in a walk. It owns nothing, so a walk may be left at any point.
typedef struct eb_pending_walk {
    eb_bus *bus;        ///< As given to eb_walk_pending().
    eb_address address; ///< As given to eb_walk_pending().
    /// For the library.
    struct eb_pending_place {
        void *page;            ///< For the library.
        void *entry;           ///< For the library.
        uint64_t position;     ///< For the library.
        uint64_t end_position; ///< For the library.
        uint64_t next_timer;   ///< For the library.
        uint64_t age;          ///< For the library.
        uint64_t last_age;     ///< For the library.
    } place;
} eb_pending_walk;

/// Starts a walk over what is pending at one address, or at all for EB_ANY: first the queue in
/// order, and then the timers from the oldest. A walk at one address still reads the whole queue.
///
/// The bus may be changed between steps. What has gone by its turn is left out, and so is what was
/// added after the start.
EB_API eb_pending_walk eb_walk_pending(eb_bus *bus, eb_address address);

/// Takes a step and fills `pending` in, or returns false at the end. It allocates nothing.
EB_API bool eb_next_pending(eb_pending_walk *walk, eb_pending *pending);

EB_END_C

#endif
