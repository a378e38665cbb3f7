// The tracing layer's state, which the dump reads too.
#ifndef EB_TRACE_TRACER_H
#define EB_TRACE_TRACER_H

#include "trace/timeline.h"

// Counts go by name, so that they outlast a type that is forgotten or was never known to the bus.
typedef struct eb_tally {
    eb_slot slot;
    char *name;
    eb_trace_counts counts;
} eb_tally;

typedef struct eb_tracer {
    eb_bus *bus;
    eb_map tallies;
    eb_tally *latest; // Or NULL. Whatever moves the tallies also sets this.
    eb_timeline timeline;
    FILE *file; // The one that was opened for `path`, or NULL.
    eb_chrome chrome;
} eb_tracer;

// The bus's tracer, or NULL.
eb_tracer *eb_tracer_of(const eb_bus *bus);

#endif
