#include "trace/printer.h"

#include "base/number.h"
#include "base/utf8.h"

#include <eventbus/value.h>

#include <float.h>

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
    char text[EB_NUMBER_SIZE];
    eb_print_bytes(out, text, eb_format_digits(text, number, width));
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

void eb_print_real(eb_printer *out, double number, bool is_float) {
    const bool is_word = !(number >= -DBL_MAX && number <= DBL_MAX);
    char text[EB_NUMBER_SIZE];
    quote_if(out, is_word);
    eb_print_bytes(out, text, eb_format_real(text, number, is_float));
    quote_if(out, is_word);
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

// A vector or a colour. `names` has a letter for each of the three parts.
static void print_parts(eb_printer *out, const char *names, const float parts[3]) {
    for (size_t i = 0; i < 3; i++) {
        eb_print(out, i == 0 ? "{" : ", ");
        print_word(out, (const char[]){names[i], '\0'});
        eb_print(out, ": ");
        eb_print_real(out, parts[i], true);
    }
    eb_print(out, "}");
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
        if (field->kind == EB_KIND_ENTITY) {
            eb_print_address(out, value.natural);
        } else {
            eb_print_count(out, value.natural);
        }
        break;
    case EB_KIND_VEC3:
        print_parts(out, "xyz", (const float[]){value.vec3.x, value.vec3.y, value.vec3.z});
        break;
    case EB_KIND_COLOR:
        print_parts(out, "rgb", (const float[]){value.color.r, value.color.g, value.color.b});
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
