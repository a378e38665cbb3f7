// The monitor hashes, records and replays frames. It sees each event as it is sent, heard or not,
// so a bus that has one sends through the library. Unlike a tracer, it leaves deliveries unpinned.
#ifndef EB_CORE_HOST_MONITOR_H
#define EB_CORE_HOST_MONITOR_H

#include "core/memory.h"

// How an event is sent. Recordings store these numbers, so they never change.
typedef enum eb_way {
    EB_BY_EMIT,
    EB_BY_DELIVER,
    EB_BY_BUBBLE,
    EB_BY_RETAIN,
    EB_BY_ENQUEUE,
    EB_BY_LATEST,
    EB_BY_BUS, // A dispatch delivers it, or the bus announces it.
} eb_way;

typedef struct eb_monitor {
    // False holds the event back. Nothing has been checked. With EB_BY_BUS it runs no user code.
    bool (*send)(eb_bus *bus, eb_way way, eb_address address, const eb_type *type,
                 const void *event);
    // Whether it must see the name's events as they are queued, too.
    bool (*is_input)(const eb_bus *bus, const char *name);
} eb_monitor;

#endif
