// Values as JSON text. jansson's own writer gives every real of a document the same number of
// digits, so that one long number would turn each 0.1 into 0.10000000000000001.
#include "document.h"

#include <string.h>

typedef struct printer {
    char *text; // NULL while it only measures.
    size_t length;
    bool indented;
} printer;

static void print_bytes(printer *out, const char *bytes, size_t size) {
    if (out->text != NULL) {
        memcpy(out->text + out->length, bytes, size);
    }
    out->length += size;
}

static void print(printer *out, const char *text) {
    print_bytes(out, text, strlen(text));
}

// jansson has checked that the text is UTF-8.
static void print_string(printer *out, const char *text) {
    static const char special[] = "\"\\\b\f\n\r\t";
    print(out, "\"");
    while (*text != '\0') {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\') {
            plain++;
        }
        print_bytes(out, text, plain);
        text += plain;
        if (*text != '\0') {
            const char *found = strchr(special, *text);
            char escape[8] = "\\";
            if (found != NULL) {
                escape[1] = "\"\\bfnrt"[found - special];
            } else {
                snprintf(escape, sizeof escape, "\\u%04x", (unsigned)(unsigned char)*text);
            }
            print(out, escape);
            text++;
        }
    }
    print(out, "\"");
}

static void break_line(printer *out, size_t depth) {
    if (out->indented) {
        print(out, "\n");
        for (size_t i = 0; i < depth; i++) {
            print(out, "  ");
        }
    }
}

static void print_value(printer *out, json_t *json, size_t depth) {
    if (json_is_string(json)) {
        print_string(out, json_string_value(json));
        return;
    }
    const bool is_object = json_is_object(json);
    if (!is_object && !json_is_array(json)) {
        eb_value_room room;
        const char *text = eb_value_text(eb_json_to_value(json), &room);
        print(out, json_is_null(json) ? "null" : text);
        print(out, json_is_real(json) && strpbrk(text, ".e") == NULL ? ".0" : "");
        return;
    }
    const size_t count = is_object ? json_object_size(json) : json_array_size(json);
    void *member = json_object_iter(json);
    print(out, is_object ? "{" : "[");
    for (size_t i = 0; i < count; i++) {
        print(out, i != 0 ? "," : "");
        break_line(out, depth + 1);
        if (is_object) {
            print_string(out, json_object_iter_key(member));
            print(out, out->indented ? ": " : ":");
        }
        print_value(out, is_object ? json_object_iter_value(member) : json_array_get(json, i),
                    depth + 1);
        member = json_object_iter_next(json, member);
    }
    if (count != 0) {
        break_line(out, depth);
    }
    print(out, is_object ? "}" : "]");
}

// Prints into `text` and terminates it, unless it is NULL. Returns the bytes that this takes.
static size_t print_all(char *text, const json_t *json, bool indented) {
    printer out = {.indented = indented};
    out.text = text;
    print_value(&out, (json_t *)json, 0);
    print_bytes(&out, "", 1);
    return out.length;
}

char *eb_reading_dump(eb_reading *reading, const json_t *json, bool indented) {
    if (!eb_reading_need(reading, json != NULL)) {
        return NULL;
    }
    json_malloc_t allocate = NULL;
    json_get_alloc_funcs(&allocate, NULL);
    char *text = allocate(print_all(NULL, json, indented));
    if (eb_reading_need(reading, text != NULL)) {
        print_all(text, json, indented);
    }
    return text;
}

const char *eb_reading_spell(eb_reading *reading, const json_t *json) {
    char *text = eb_reading_need(reading, json != NULL)
                     ? eb_reading_bytes(reading, print_all(NULL, json, false))
                     : NULL;
    if (text != NULL) {
        print_all(text, json, false);
    }
    return text;
}

void eb_json_free(char *text) {
    json_free_t release = NULL;
    json_get_alloc_funcs(NULL, &release);
    if (text != NULL) {
        release(text);
    }
}
