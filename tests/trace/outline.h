// Reads a Chrome trace as a viewer would, and fails the test on anything a viewer would misdraw.
#ifndef TRACE_OUTLINE_H
#define TRACE_OUTLINE_H

#include <support/fixture.h>

#include <jansson.h>

// The whole trace on one line, until the next call. A slice is `name@address(children)`, with `2:`
// before it on track 2 and `...` in it if it ends unfinished. `1>` is the tail of arrow 1, `>1` its
// head, and `|label|` a mark.
const char *outline_of(const json_t *trace);

// The `args` of the first slice of this name.
json_t *args_of(const json_t *trace, const char *name);

#endif
