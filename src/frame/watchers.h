// A bus's watchers. A poll reads only the dense array of conditions; the rest is in records.
#ifndef EB_FRAME_WATCHERS_H
#define EB_FRAME_WATCHERS_H

#include "core/bus.h"

typedef struct eb_predicate {
    bool (*predicate)(void *user);
    void *user;
    uint64_t serial;  // Rises along the array, which lets a poll find its place again.
    uint32_t watcher; // Zero once it is removed.
    bool held;        // What the predicate said last.
} eb_predicate;

typedef struct eb_watcher_record {
    eb_slot slot;                 // The key is its condition's serial.
    void (*callback)(void *user); // NULL if it emits its tenure's event.
    eb_tenure *tenure;            // If it has an owner, a destroy hook or an event.
    eb_address address;
    bool repeat;
} eb_watcher_record;

typedef struct eb_watchers {
    eb_bus *bus;
    EB_ARRAY(eb_predicate) conditions;
    eb_slots records;
    size_t removed; // Conditions that wait to be squeezed out.
    uint64_t serial;
    uint64_t changes;              // Counts what may disturb a poll.
    struct eb_poll *polls;         // In flight.
    const struct eb_poll *calling; // The poll that last called a callback, if it has not ended.
} eb_watchers;

// NULL until the bus's first watcher.
eb_watchers *eb_watchers_of(const eb_bus *bus);

#endif
