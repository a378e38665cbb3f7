// Turns the bus's steps into zones that nest, for the profiler and for the JSON.
//
// The steps themselves need not nest: tracing can start or stop inside a delivery, and observers
// that suspend on fibers which the host has not named finish in any order. When a delivery moves
// on while later ones are open above it, those must be suspended. Their zones are ended then, and
// begun again if they reach another observer.
#ifndef EB_TRACE_TIMELINE_H
#define EB_TRACE_TIMELINE_H

#include "base/array.h"
#include "base/map.h"
#include "core/memory.h"
#include "trace/chrome.h"

// One delivery on the way to a depth error, with the observer that was running.
typedef struct eb_cause {
    const char *event; // One pointer for each name.
    eb_address address;
    char *observer_id; // Owned, or NULL.
} eb_cause;

typedef struct eb_timeline {
    eb_bus *bus;
    eb_profiler profiler;
    eb_chrome *chrome; // Or NULL.
    eb_map spans;      // Deliveries in flight, by their serials.
    eb_map tracks;     // By fiber. A record's number is its track in the JSON.
    eb_map arrows;     // Events that were seen to join the queue, by ticket.
    uint64_t arrows_drawn;
    EB_ARRAY(eb_cause) chain; // The latest depth error, outermost first. The last was refused.
    bool incomplete;          // A step was left out for want of memory.
} eb_timeline;

// The timeline needs eb_timeline_close() even if this fails.
bool eb_timeline_open(eb_timeline *self, eb_bus *bus, eb_profiler profiler);

// Ends the zones that are still open, and frees everything.
void eb_timeline_close(eb_timeline *self);

// `name` is the event's, in a copy that outlives the timeline. The two endings do not need it.
void eb_timeline_step(eb_timeline *self, const eb_trace *step, const char *name);

#endif
