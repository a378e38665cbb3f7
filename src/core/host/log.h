// Diagnostics. The log hook may call the bus, so log only when the bus is in order.
#ifndef EB_CORE_HOST_LOG_H
#define EB_CORE_HOST_LOG_H

#include "core/memory.h"

#include <eventbus/bus.h>

enum { EB_RECENT_LINES = 32 };

typedef struct eb_log_state {
    bool muted;
    unsigned next; // The recent line to replace next.
    struct {
        uint64_t hash;
        uint64_t count;
    } recent[EB_RECENT_LINES];
} eb_log_state;

// The default log. It remembers recent lines in `state`, to fold their repeats.
eb_logger eb_stderr_logger(eb_log_state *state);

// Drops what is logged from now on, or ends that, and returns how it was. It is for a caller that
// is in the middle of a change, and logs a failure itself afterwards.
bool eb_log_mute(eb_bus *bus, bool muted);

// For when there is no bus.
void eb_log_to(eb_logger logger, eb_status status, const char *message);

// Logs "out of memory for <what>", and returns EB_ERR_MEMORY.
EB_COLD eb_status eb_log_no_memory(eb_bus *bus, const char *event, eb_address address,
                                   const char *what);

// Logs that an event was sent to EB_ANY, and returns EB_ERR_ARGUMENT.
EB_COLD eb_status eb_refuse_any(eb_bus *bus, const char *event);

// For work that goes on after an error: `first` if it is one, else `next` if it is, else EB_OK.
EB_DETAIL_INLINE eb_status eb_first_error(eb_status first, eb_status next) {
    if (first < 0) {
        return first;
    }
    return next < 0 ? next : EB_OK;
}

// Whether there is a bus. If not, stderr is told.
EB_DETAIL_INLINE bool eb_require_bus(const eb_bus *bus) {
    if (EB_UNLIKELY(bus == NULL)) {
        eb_log(NULL, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the bus is NULL");
    }
    return bus != NULL;
}

#endif
