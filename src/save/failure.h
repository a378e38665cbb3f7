// The first error of a save or a load. It is logged at the end, since the log hook may call the
// bus.
#ifndef EB_SAVE_FAILURE_H
#define EB_SAVE_FAILURE_H

#include "core/bus.h"

#include <stdarg.h>

typedef struct eb_failure {
    eb_status status;
    char event[128]; // Empty if no type is concerned.
    char cause[384];
} eb_failure;

// Keeps an error, unless there is one. `event` may be NULL.
EB_COLD void eb_failure_set(eb_failure *self, eb_status status, const char *event,
                            const char *format, va_list arguments) EB_DETAIL_PRINTF(4, 0);

// Logs the error, if there is one, and gives the status.
eb_status eb_failure_log(eb_bus *bus, const eb_failure *self);

#endif
