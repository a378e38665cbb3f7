// The Chrome trace format. A track is what that format calls a thread, and is numbered from 1.
#ifndef EB_TRACE_CHROME_H
#define EB_TRACE_CHROME_H

#include "trace/printer.h"

#include <eventbus/layer.h>

typedef struct eb_chrome {
    uint64_t (*now)(void *context);
    void *context;
    uint64_t origin;
    uint64_t time;   // Of the latest record, in nanoseconds since `origin`.
    uint32_t tracks; // How many have been given a name.
    eb_printer out;
} eb_chrome;

void eb_chrome_open(eb_chrome *self, const eb_trace_desc *desc);
void eb_chrome_close(eb_chrome *self);

// Begins a slice called `verb` and then the zone's name. `step` has its fields, if there are any.
void eb_chrome_begin(eb_chrome *self, uint32_t track, const char *verb, const eb_zone *zone,
                     const eb_trace *step);

// Ends the track's innermost slice. One that is `unfinished` ends before its work has.
void eb_chrome_end(eb_chrome *self, uint32_t track, bool unfinished);

// Ties the tail or the head of an arrow to the slice that has just begun.
void eb_chrome_arrow(eb_chrome *self, uint32_t track, uint64_t arrow, bool is_head);

void eb_chrome_mark(eb_chrome *self, const char *label);

#endif
