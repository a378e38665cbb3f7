// NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): for the clock.
#define _POSIX_C_SOURCE 200809L

#include "trace/chrome.h"

#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

static uint64_t steady_clock(void *context) {
    (void)context;
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)((double)ticks.QuadPart * 1e9 / (double)rate.QuadPart);
}
#else
#include <time.h>

static uint64_t steady_clock(void *context) {
    (void)context;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
#endif

// Viewers sort by time, so it always moves on: slices then nest however coarse the clock is.
static void tick(eb_chrome *self) {
    const uint64_t now = self->now(self->context);
    self->time = now > self->origin + self->time ? now - self->origin : self->time + 1;
}

// Prints a record up to its last common member. `phase` may bring further members along.
static void start_record(eb_chrome *self, const char *phase, uint32_t track) {
    eb_printer *out = &self->out;
    eb_print(out, ",\n{\"ph\":");
    eb_print(out, phase);
    eb_print(out, ",\"pid\":1,\"tid\":");
    eb_print_digits(out, track, 1);
    eb_print(out, ",\"ts\":");
    eb_print_digits(out, self->time / 1000, 1);
    eb_print(out, ".");
    eb_print_digits(out, self->time % 1000, 3);
}

static void name_tracks(eb_chrome *self, uint32_t count) {
    while (self->tracks < count) {
        start_record(self, "\"M\",\"name\":\"thread_name\"", ++self->tracks);
        eb_print(&self->out, self->tracks == 1 ? ",\"args\":{\"name\":\"main\"}}"
                                               : ",\"args\":{\"name\":\"fibers\"}}");
    }
}

// A bare array, because Perfetto opens that form even if a crash has left it without its end.
void eb_chrome_open(eb_chrome *self, const eb_trace_desc *desc) {
    self->now = desc->now != NULL ? desc->now : steady_clock;
    self->context = desc->context;
    self->origin = self->now(self->context);
    self->out.output = desc->output;
    self->out.json = true;
    eb_print(&self->out, "[\n"
                         "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"tid\":1,\"ts\":0,"
                         "\"args\":{\"name\":\"eventbus\"}}");
    name_tracks(self, 1);
}

void eb_chrome_close(eb_chrome *self) {
    eb_print(&self->out, "\n]\n");
    eb_print_flush(&self->out);
}

void eb_chrome_begin(eb_chrome *self, uint32_t track, const char *verb, const eb_zone *zone,
                     const eb_trace *step) {
    eb_printer *out = &self->out;
    const bool is_observer = zone->observer.id != 0;
    name_tracks(self, track);
    tick(self);
    start_record(self, is_observer ? "\"B\",\"cat\":\"observer\"" : "\"B\",\"cat\":\"event\"",
                 track);
    eb_print(out, ",\"name\":\"");
    eb_print(out, verb);
    eb_print_text(out, zone->name);
    eb_print(out, "\",\"args\":{\"event\":");
    eb_print_quoted(out, zone->event);
    eb_print(out, ",\"address\":");
    eb_print_address(out, zone->address);
    if (is_observer) {
        eb_print(out, ",\"observer\":");
        eb_print_count(out, zone->observer.id);
    }
    if (zone->fiber != 0) {
        eb_print(out, ",\"fiber\":");
        eb_print_count(out, zone->fiber);
    }
    if (step->event != NULL) {
        eb_print(out, ",\"fields\":");
        eb_print_fields(out, step->type, step->event);
    }
    eb_print(out, "}}");
}

void eb_chrome_end(eb_chrome *self, uint32_t track, bool unfinished) {
    tick(self);
    start_record(self, "\"E\"", track);
    eb_print(&self->out, unfinished ? ",\"args\":{\"unfinished\":true}}" : "}");
}

// Viewers pair the two ends by category, name and id. "bp" binds the head to the open slice, and
// not to the next one.
void eb_chrome_arrow(eb_chrome *self, uint32_t track, uint64_t arrow, bool is_head) {
    start_record(self, is_head ? "\"f\",\"bp\":\"e\"" : "\"s\"", track);
    eb_print(&self->out, ",\"cat\":\"event\",\"name\":\"queue\",\"id\":");
    eb_print_digits(&self->out, arrow, 1);
    eb_print(&self->out, "}");
}

void eb_chrome_mark(eb_chrome *self, const char *label) {
    tick(self);
    start_record(self, "\"i\",\"s\":\"g\",\"cat\":\"mark\"", 1);
    eb_print(&self->out, ",\"name\":");
    eb_print_quoted(&self->out, label);
    eb_print(&self->out, "}");
    eb_print_flush(&self->out);
}
