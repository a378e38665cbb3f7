/// @file
/// Tracing: counts per type, zones for a profiler, and a timeline that Perfetto opens.
///
/// An observer may call everything here. The hooks must not call the bus.
#ifndef EVENTBUS_TRACE_H
#define EVENTBUS_TRACE_H

#include <eventbus/observer.h>

#include <stdio.h>

EB_BEGIN_C

/// Where text goes.
typedef struct eb_output {
    /// Takes the next `size` bytes. After it returns false it is not called again.
    bool (*write)(void *context, const char *bytes, size_t size);
    void *context; ///< Passed to the hook.
} eb_output;

// Inline, because on Windows a FILE only works in the C library that opened it.
static inline bool eb_detail_write_file(void *file, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, (FILE *)file) == size && fflush((FILE *)file) == 0;
}

/// An output that writes to an open file, which stays the caller's to close.
static inline eb_output eb_file_output(FILE *file) {
    const eb_output output = {file != NULL ? eb_detail_write_file : NULL, file};
    return output;
}

/// A delivery, or one observer's call within it. It lives until the hook returns.
typedef struct eb_zone {
    const char *name;     ///< The event's name; for an observer, its `.id` or else "observer".
    const char *event;    ///< The event's name. This string lives until tracing stops.
    eb_address address;   ///< The target; for an observer, where the event is now.
    eb_observer observer; ///< Zero for a delivery.
    uint64_t fiber;       ///< As given to eb_set_fiber().
} eb_zone;

/// The hooks of a profiler. Every zone that begins also ends, innermost first on each fiber, even
/// if its observer never returns or tracing stops inside it.
typedef struct eb_profiler {
    /// Opens a zone, and returns whatever `end` needs to close it.
    uint64_t (*begin)(void *context, const eb_zone *zone);
    /// Closes the zone for which `begin` returned `token`.
    void (*end)(void *context, const eb_zone *zone, uint64_t token);
    void *context; ///< Passed to both hooks.
} eb_profiler;

/// What to do besides counting. Every member is optional.
typedef struct eb_trace_desc {
    const char *path;     ///< Write Chrome trace JSON to this file, replacing it.
    eb_output output;     ///< Or write it here.
    eb_profiler profiler; ///< Give both hooks or neither.
    /// The JSON's clock, in nanoseconds. Default: the system's steady clock.
    uint64_t (*now)(void *context);
    void *context; ///< Passed to `now`.
} eb_trace_desc;

/// Starts tracing, with all counts at zero. `desc` is copied, and may be NULL. A bus that is being
/// traced already gives EB_ERR_BUSY.
EB_API eb_status eb_trace_start(eb_bus *bus, const eb_trace_desc *desc);

/// Stops tracing, if it is on, and completes the JSON. Destroying the bus does this too.
///
/// Trouble in the tracer never fails a delivery, so it is reported here: EB_ERR_IO if the output
/// refused bytes, or EB_ERR_MEMORY if some steps are missing from an otherwise sound trace.
EB_API eb_status eb_trace_stop(eb_bus *bus);

/// Draws a labelled line across the timeline, such as the start of a frame, and flushes the JSON
/// to its output. It does nothing while no JSON is being written.
EB_API void eb_trace_mark(eb_bus *bus, const char *label);

/// What became of one type's events since tracing started.
typedef struct eb_trace_counts {
    uint64_t emitted;        ///< Sent to their observers, at once or from the queue.
    uint64_t unheard;        ///< Of those, the ones that found no observer.
    uint64_t queued;         ///< Put in the queue.
    uint64_t dropped;        ///< Taken from the queue undelivered.
    uint64_t too_deep;       ///< Refused at the depth cap: one for each runaway.
    eb_address last_unheard; ///< Where the latest unheard one was sent.
} eb_trace_counts;

/// The counts of the type that has this name. They are zero while tracing is off.
EB_API eb_trace_counts eb_trace_count(const eb_bus *bus, const char *name);

EB_END_C

#endif
