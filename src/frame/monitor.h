// What the bus's monitor is told besides the sends that the core shows it.
#ifndef EB_FRAME_MONITOR_H
#define EB_FRAME_MONITOR_H

#include "core/bus.h"

// Every monitor is one of these.
typedef struct eb_frame_monitor {
    eb_monitor sends;
    // An update begins, and may get another step and budget. If this says that it is a frame,
    // `dispatch` and `end` follow.
    bool (*begin)(eb_bus *bus, double *seconds, size_t *budget);
    void (*turn)(eb_bus *bus); // The inboxes are drained, or a layer is about to be updated.
    void (*dispatch)(eb_bus *bus);
    eb_status (*end)(eb_bus *bus);
    void (*loaded)(eb_bus *bus);
    void (*rethink)(eb_bus *bus); // Another set of types is transient now.
} eb_frame_monitor;

// NULL if the bus has none.
static inline const eb_frame_monitor *eb_frame_monitor_of(const eb_bus *bus) {
    return (const eb_frame_monitor *)bus->monitor;
}

#endif
