#include "trace/tracer.h"

#include <errno.h>

static eb_tally *find_tally(const eb_tracer *self, const char *name) {
    eb_tally *tally = eb_map_find(&self->tallies, eb_hash_text(0, name));
    while (tally != NULL && strcmp(tally->name, name) != 0) {
        tally = eb_map_next(&self->tallies, tally);
    }
    return tally;
}

static eb_tally *add_tally(eb_tracer *self, const char *name) {
    char *copy = eb_text_take(eb_memory_of(self->bus), name);
    eb_tally *tally =
        copy != NULL ? eb_map_add(eb_memory_of(self->bus), &self->tallies, eb_hash_text(0, name))
                     : NULL;
    if (tally == NULL) {
        eb_text_give(eb_memory_of(self->bus), copy);
        return NULL;
    }
    tally->name = copy;
    return tally;
}

// Steps come in runs of one type, so the last tally is tried before the name is hashed.
static eb_tally *tally_of(eb_tracer *self, const char *name) {
    if (self->latest == NULL || strcmp(self->latest->name, name) != 0) {
        eb_tally *known = find_tally(self, name);
        self->latest = known != NULL ? known : add_tally(self, name);
    }
    return self->latest;
}

static void follow(void *state, const eb_trace *step) {
    eb_tracer *self = state;
    const eb_trace_kind kind = step->kind;
    if (kind == EB_TRACE_OBSERVER_END || kind == EB_TRACE_DELIVERY_END) {
        eb_timeline_step(&self->timeline, step, NULL);
        return;
    }
    eb_tally *tally = tally_of(self, step->type->name);
    if (tally == NULL) {
        self->timeline.incomplete = true;
        return;
    }
    tally->counts.emitted += kind == EB_TRACE_DELIVERY_BEGIN || kind == EB_TRACE_UNHEARD;
    tally->counts.queued += kind == EB_TRACE_QUEUED;
    tally->counts.dropped += kind == EB_TRACE_DROPPED;
    tally->counts.too_deep += kind == EB_TRACE_TOO_DEEP;
    if (kind == EB_TRACE_UNHEARD) {
        tally->counts.unheard++;
        tally->counts.last_unheard = step->address;
    }
    eb_timeline_step(&self->timeline, step, tally->name);
}

// Once a frame, so that a crash costs no more than a frame of the trace.
static eb_status flush(void *state, double seconds) {
    (void)seconds;
    eb_print_flush(&((eb_tracer *)state)->chrome.out);
    return EB_OK;
}

// The tracer must be detached.
static eb_status finish(eb_tracer *self) {
    eb_bus *bus = self->bus;
    eb_timeline_close(&self->timeline);
    if (self->timeline.chrome != NULL) {
        eb_chrome_close(&self->chrome);
    }
    const bool refused = (self->file != NULL && fclose(self->file) != 0) || self->chrome.out.failed;
    const bool incomplete = self->timeline.incomplete;
    for (uint32_t number = 1; number < self->tallies.slots.end; number++) {
        eb_text_give(eb_memory_of(bus),
                     ((eb_tally *)eb_slots_at(&self->tallies.slots, number))->name);
    }
    eb_map_free(eb_memory_of(bus), &self->tallies);
    eb_delete(eb_memory_of(bus), eb_tracer, self);
    if (refused) {
        return eb_log(bus, EB_ERR_IO, NULL, EB_WORLD, "the trace is cut short: a write failed");
    }
    if (incomplete) {
        return eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "the trace has gaps: out of memory");
    }
    return EB_OK;
}

static void close_tracer(void *state) {
    finish(state);
}

static const eb_layer layer = {.update = flush, .close = close_tracer, .trace = follow};

eb_tracer *eb_tracer_of(const eb_bus *bus) {
    return bus != NULL ? eb_attached(bus, &layer) : NULL;
}

static eb_tracer *attach(eb_bus *bus, eb_profiler profiler) {
    eb_tracer *self = eb_new(eb_memory_of(bus), eb_tracer);
    if (self == NULL) {
        return NULL;
    }
    self->bus = bus;
    eb_map_init(&self->tallies, sizeof(eb_tally));
    if (!eb_timeline_open(&self->timeline, bus, profiler) ||
        eb_attach(bus, &layer, self) != EB_OK) {
        finish(self);
        return NULL;
    }
    return self;
}

eb_status eb_trace_start(eb_bus *bus, const eb_trace_desc *desc) {
    eb_trace_desc wanted = desc != NULL ? *desc : (eb_trace_desc){0};
    if (bus == NULL) {
        return EB_ERR_ARGUMENT;
    }
    if (wanted.path != NULL && wanted.output.write != NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "a trace has a path and an output");
    }
    if ((wanted.profiler.begin == NULL) != (wanted.profiler.end == NULL)) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "a profiler needs begin and end");
    }
    if (eb_tracer_of(bus) != NULL) {
        return eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD, "the bus is being traced already");
    }
    eb_tracer *self = attach(bus, wanted.profiler);
    if (self == NULL) {
        return eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "no memory to start tracing");
    }
    // The file comes last, so that a start which fails has not replaced it.
    if (wanted.path != NULL) {
        self->file = fopen(wanted.path, "wb");
        if (self->file == NULL) {
            const int cause = errno;
            eb_trace_stop(bus);
            return eb_log(bus, EB_ERR_IO, NULL, EB_WORLD, "cannot write the trace to \"%s\": %s",
                          wanted.path, strerror(cause));
        }
        wanted.output = eb_file_output(self->file);
    }
    if (wanted.output.write != NULL) {
        eb_chrome_open(&self->chrome, &wanted);
        self->timeline.chrome = &self->chrome;
    }
    return EB_OK;
}

eb_status eb_trace_stop(eb_bus *bus) {
    eb_tracer *self = eb_tracer_of(bus);
    if (self == NULL) {
        return bus != NULL ? EB_OK : EB_ERR_ARGUMENT;
    }
    eb_detach(bus, &layer, self);
    return finish(self);
}

void eb_trace_mark(eb_bus *bus, const char *label) {
    eb_tracer *self = eb_tracer_of(bus);
    if (self != NULL && self->timeline.chrome != NULL) {
        eb_chrome_mark(&self->chrome, label != NULL ? label : "mark");
    }
}

eb_trace_counts eb_trace_count(const eb_bus *bus, const char *name) {
    const eb_tracer *self = eb_tracer_of(bus);
    const eb_tally *tally = self != NULL && name != NULL ? find_tally(self, name) : NULL;
    return tally != NULL ? tally->counts : (eb_trace_counts){0};
}
