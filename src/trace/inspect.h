// What a bus holds, one item at a time. The dump sees the bus through this alone, so inspect.c is
// the only file of this layer that knows how observers and watchers are stored.
#ifndef EB_TRACE_INSPECT_H
#define EB_TRACE_INSPECT_H

#include <eventbus/type.h>

// What does not apply to an item is zero. Its pointers live until the bus next changes.
typedef struct eb_item {
    const char *name;    // The event's.
    const eb_type *type; // NULL for a name that has no layout now.
    const void *event;   // The one that is stored.
    eb_address address;
    eb_address owner;
    const char *id;
    uintptr_t function; // An observer's callback, or a watcher's predicate.
    uint64_t order;     // Of items that are otherwise equal, the lower runs first.
    double due;         // Seconds from now.
    double period;
    uint64_t count; // A timer's firings to come, or zero for no end.
    unsigned clock;
    int priority;
    bool once;
    bool muted;
    bool paused;
} eb_item;

// It must not call the bus.
typedef struct eb_visitor {
    void (*visit)(void *context, const eb_item *item);
    void *context;
} eb_visitor;

// These visit in no particular order, allocate nothing, and change nothing that a user can see.
void eb_inspect_types(eb_bus *bus, eb_visitor visitor);
void eb_inspect_observers(eb_bus *bus, eb_visitor visitor);
void eb_inspect_queue(eb_bus *bus, eb_visitor visitor);
void eb_inspect_timers(eb_bus *bus, eb_visitor visitor);
void eb_inspect_watchers(eb_bus *bus, eb_visitor visitor);

// Whether eb_inspect_types() visits this name.
bool eb_inspect_knows(const eb_bus *bus, const char *name);

#endif
