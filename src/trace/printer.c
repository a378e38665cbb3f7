#include "trace/printer.h"

#include "base/utf8.h"

#include <eventbus/value.h>

#include <float.h>
#include <stdlib.h>

// A double holds every integer up to this one.
#define EXACT ((uint64_t)1 << 53)

enum { MAX_SHOWN_BYTES = 64 };

void eb_print_flush(eb_printer *out) {
    if (out->used != 0 && !out->failed) {
        out->failed = !out->output.write(out->output.context, out->buffer, out->used);
    }
    out->used = 0;
}

void eb_print_spill(eb_printer *out, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (out->used == sizeof out->buffer) {
            eb_print_flush(out);
        }
        out->buffer[out->used++] = bytes[i];
    }
}

static void print_hex(eb_printer *out, const char *prefix, unsigned byte) {
    static const char digits[] = "0123456789abcdef";
    eb_print(out, prefix);
    eb_print_bytes(out, (const char[]){digits[byte >> 4], digits[byte & 15]}, 2);
}

void eb_print_text(eb_printer *out, const char *text) {
    const char *plain = text; // The start of a run that needs no escape.
    while (*text != '\0') {
        uint32_t point = 0;
        const size_t length = eb_utf8_decode((const uint8_t *)text, SIZE_MAX, &point);
        const bool is_control = point < 0x20 || (point >= 0x7f && point < 0xa0);
        if (length != 0 && !is_control && point != '"' && point != '\\') {
            text += length;
            continue;
        }
        eb_print_bytes(out, plain, (size_t)(text - plain));
        if (length == 0) {
            // JSON cannot hold a stray byte, so its reader is shown the escape itself.
            print_hex(out, out->json ? "\\\\x" : "\\x", (unsigned char)*text);
        } else if (point == '\n') {
            eb_print(out, "\\n");
        } else if (is_control) {
            print_hex(out, "\\u00", point);
        } else {
            eb_print_bytes(out, (const char[]){'\\', *text}, 2);
        }
        text += length != 0 ? length : 1;
        plain = text;
    }
    eb_print_bytes(out, plain, (size_t)(text - plain));
}

void eb_print_quoted(eb_printer *out, const char *text) {
    eb_print(out, "\"");
    eb_print_text(out, text);
    eb_print(out, "\"");
}

void eb_print_digits(eb_printer *out, uint64_t number, int width) {
    char digits[20];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + number % 10);
        number /= 10;
    } while (--width > 0 || number != 0);
    eb_print_bytes(out, digits + at, sizeof digits - at);
}

static void quote_if(eb_printer *out, bool needed) {
    if (needed && out->json) {
        eb_print(out, "\"");
    }
}

static void print_word(eb_printer *out, const char *word) {
    quote_if(out, true);
    eb_print(out, word);
    quote_if(out, true);
}

static void print_integer(eb_printer *out, bool negative, uint64_t magnitude) {
    quote_if(out, magnitude > EXACT);
    eb_print_bytes(out, "-", negative);
    eb_print_digits(out, magnitude, 1);
    quote_if(out, magnitude > EXACT);
}

void eb_print_signed(eb_printer *out, int64_t number) {
    print_integer(out, number < 0, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

void eb_print_count(eb_printer *out, uint64_t number) {
    print_integer(out, false, number);
}

// Most of a game's numbers have a few decimals, which are far quicker to find than to ask printf
// for. Both sides of the division are exact, so it rounds as a reader of the digits will.
static bool print_decimals(eb_printer *out, double number, bool is_float) {
    const double magnitude = number < 0 ? -number : number;
    uint64_t scale = 1;
    for (int decimals = 0; decimals <= 12 && magnitude * (double)scale < 1e15; decimals++) {
        const double rounded = magnitude * (double)scale + 0.5;
        const uint64_t digits = (uint64_t)rounded;
        const double read = (double)digits / (double)scale;
        if (is_float ? (float)read == (float)magnitude : read == magnitude) {
            eb_print_bytes(out, "-", number < 0);
            eb_print_digits(out, digits / scale, 1);
            if (decimals != 0) {
                eb_print(out, ".");
                eb_print_digits(out, digits % scale, decimals);
            }
            return true;
        }
        scale *= 10;
    }
    return false;
}

void eb_print_real(eb_printer *out, double number, bool is_float) {
    if (!(number >= -DBL_MAX && number <= DBL_MAX)) {
        print_word(out, number > 0 ? "Infinity" : number < 0 ? "-Infinity" : "NaN");
        return;
    }
    if (print_decimals(out, number, is_float)) {
        return;
    }
    // As few digits as give the number back. Both calls follow the locale, so they agree.
    char text[64];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (is_float ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number) {
            break;
        }
    }
    // Whatever the locale has for a decimal point lies between the first two runs of these.
    static const char plain[] = "0123456789+-e";
    const size_t whole = strspn(text, plain);
    eb_print_bytes(out, text, whole);
    if (text[whole] != '\0') {
        eb_print(out, ".");
        eb_print(out, text + whole + strcspn(text + whole, plain));
    }
}

void eb_print_address(eb_printer *out, eb_address address) {
    if (address == EB_WORLD || address == EB_ANY) {
        print_word(out, address == EB_WORLD ? "world" : "any");
    } else {
        eb_print_count(out, address);
    }
}

static void print_raw(eb_printer *out, const unsigned char *bytes, size_t size) {
    quote_if(out, true);
    eb_print(out, "<");
    for (size_t i = 0; i < size && i < MAX_SHOWN_BYTES; i++) {
        print_hex(out, i != 0 ? " " : "", bytes[i]);
    }
    eb_print(out, size > MAX_SHOWN_BYTES ? " ...>" : ">");
    quote_if(out, true);
}

static void print_field(eb_printer *out, const eb_field *field, const void *event) {
    const eb_value value = eb_field_get(field, event);
    switch (value.kind) {
    case EB_VALUE_BOOL:
        eb_print(out, value.boolean ? "true" : "false");
        break;
    case EB_VALUE_INT:
        eb_print_signed(out, value.integer);
        break;
    case EB_VALUE_UINT:
        eb_print_count(out, value.natural);
        break;
    case EB_VALUE_NUMBER:
        eb_print_real(out, value.number, field->kind == EB_KIND_F32);
        break;
    case EB_VALUE_STRING:
        eb_print_quoted(out, value.string);
        break;
    default:
        if (field->kind == EB_KIND_STRING) {
            eb_print(out, "null");
        } else {
            print_raw(out, (const unsigned char *)event + field->offset, field->size);
        }
        break;
    }
}

void eb_print_fields(eb_printer *out, const eb_type *type, const void *event) {
    eb_print(out, "{");
    for (size_t i = 0; i < type->field_count; i++) {
        eb_print(out, i != 0 ? ", " : "");
        quote_if(out, true);
        eb_print_text(out, type->fields[i].name);
        quote_if(out, true);
        eb_print(out, ": ");
        print_field(out, &type->fields[i], event);
    }
    eb_print(out, "}");
}
