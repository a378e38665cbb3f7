// Buffered text for the trace and the dump. No locale changes what it prints.
#ifndef EB_TRACE_PRINTER_H
#define EB_TRACE_PRINTER_H

#include <eventbus/trace.h>

typedef struct eb_printer {
    eb_output output;
    bool json;   // Values are printed as JSON, rather than for a person.
    bool failed; // The output has refused bytes.
    size_t used;
    char buffer[4096];
} eb_printer;

void eb_print_flush(eb_printer *out);
void eb_print_spill(eb_printer *out, const char *bytes, size_t size);

EB_DETAIL_INLINE void eb_print_bytes(eb_printer *out, const char *bytes, size_t size) {
    if (EB_DETAIL_LIKELY(size <= sizeof out->buffer - out->used)) {
        memcpy(out->buffer + out->used, bytes, size);
        out->used += size;
    } else {
        eb_print_spill(out, bytes, size);
    }
}

// Our own text, as it is.
EB_DETAIL_INLINE void eb_print(eb_printer *out, const char *text) {
    eb_print_bytes(out, text, strlen(text));
}

// A user's text, escaped so that it is valid UTF-8 on one line and cannot close a quote.
void eb_print_text(eb_printer *out, const char *text);
void eb_print_quoted(eb_printer *out, const char *text);

// Decimal digits, with zeros before them up to `width`.
void eb_print_digits(eb_printer *out, uint64_t number, int width);

// These are values: in JSON, one that a reader's double would spoil becomes a string.
void eb_print_count(eb_printer *out, uint64_t number);
void eb_print_signed(eb_printer *out, int64_t number);
void eb_print_real(eb_printer *out, double number, bool is_float);
void eb_print_address(eb_printer *out, eb_address address);

// All of an event's fields, in braces.
void eb_print_fields(eb_printer *out, const eb_type *type, const void *event);

#endif
