// An output that keeps what it is given.
#ifndef TRACE_CAPTURE_H
#define TRACE_CAPTURE_H

#include <support/fixture.h>

#include <eventbus/trace.h>

// Empties the one buffer, and returns an output that appends to it.
eb_output capture(void);

// The text so far.
const char *captured(void);

// An output that refuses everything, and counts its calls.
eb_output refusal(size_t *calls);

#endif
