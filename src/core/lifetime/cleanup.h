// Removal has two phases. The first unlinks things and calls no user code, so it can walk the bus's
// tables; whatever needs a hook leaves a cleanup. The second, eb_run_cleanups(), runs them.
#ifndef EB_CORE_LIFETIME_CLEANUP_H
#define EB_CORE_LIFETIME_CLEANUP_H

#include "base/memory.h"

// Embedded in what it cleans up, so that it needs no memory.
typedef struct eb_cleanup {
    struct eb_cleanup *next;
    void (*run)(eb_bus *bus, struct eb_cleanup *cleanup);
} eb_cleanup;

// A call claims the cleanups that it left before it runs any, so that a removal made by one of the
// hooks runs only its own. The bus holds the claimed ones too, since a hook may never return.
typedef struct eb_cleanups {
    eb_cleanup *unclaimed; // Newest first.
    eb_cleanup *claimed;   // The next to run first.
    size_t count;          // Of the claimed.
} eb_cleanups;

void eb_cleanup_add(eb_bus *bus, eb_cleanup *cleanup,
                    void (*run)(eb_bus *bus, eb_cleanup *cleanup));

// Claims the unclaimed cleanups and runs them, oldest first.
void eb_cleanups_claim(eb_bus *bus);

// Also runs those that other calls have claimed.
void eb_cleanups_finish(eb_bus *bus);

#endif
