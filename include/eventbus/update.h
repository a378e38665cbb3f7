/// @file
/// One call a frame.
#ifndef EVENTBUS_UPDATE_H
#define EVENTBUS_UPDATE_H

#include <eventbus/base.h>

EB_BEGIN_C

/// Runs a frame's deferred work: eb_drain_inboxes(), eb_advance_timers(), eb_poll_watchers(), each
/// layer's `update`, and one eb_dispatch_queued(). An observer may call this.
///
/// A negative or non-finite time is refused before any step. Otherwise every step runs, and the
/// first error is returned.
EB_API eb_status eb_update(eb_bus *bus, double seconds);

/// As eb_update(), but its dispatch takes at most `budget` events. The rest stay queued, in order.
EB_API eb_status eb_update_some(eb_bus *bus, double seconds, size_t budget);

EB_END_C

#endif
