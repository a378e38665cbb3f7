// Removal has two phases. The first unlinks things and calls no user code, so it can walk the
// bus's tables; what must call a hook is doomed. The second, eb_reap(), runs the doomed.
#ifndef EB_CORE_CLEANUP_H
#define EB_CORE_CLEANUP_H

#include "core/memory.h"

// Embedded in what it cleans up, so that dooming needs no memory.
typedef struct eb_cleanup {
    struct eb_cleanup *next;
    void (*run)(eb_bus *bus, struct eb_cleanup *cleanup);
} eb_cleanup;

// A stack, so that a removal made by a hook runs its own cleanups and not its caller's.
typedef struct eb_doomed {
    eb_cleanup *top;
    size_t count;
} eb_doomed;

void eb_doom(eb_bus *bus, eb_cleanup *cleanup, void (*run)(eb_bus *bus, eb_cleanup *cleanup));

// Runs the cleanups above `mark`, oldest first.
void eb_reap_doomed(eb_bus *bus, size_t mark);

#endif
