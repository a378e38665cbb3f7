// JSON text and files in, and values in and out.
#include "document.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { FIRST_READ = 1 << 16 };

static bool fits(eb_reading *reading, size_t size) {
    if (size > EB_JSON_MAX_SIZE) {
        eb_spot_tell(&(eb_spot){.reading = reading}, EB_ERR_LIMIT, "it is larger than %u MiB",
                     (unsigned)(EB_JSON_MAX_SIZE >> 20));
    }
    return reading->status == EB_OK;
}

// Where the file can tell its size, one read is enough. A pipe takes more.
static char *read_all(eb_reading *reading, FILE *file, size_t *size) {
    const long told = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    size_t room = told > 0 && fseek(file, 0, SEEK_SET) == 0 ? (size_t)told : FIRST_READ;
    char *text = NULL;
    for (int next = getc(file); next != EOF && fits(reading, room); room *= 2) {
        text = text != NULL ? eb_reading_enlarge(reading, *size, room + 1)
                            : eb_reading_bytes(reading, room + 1);
        if (text == NULL) {
            return NULL;
        }
        text[(*size)++] = (char)next;
        *size += fread(text + *size, 1, room + 1 - *size, file);
        next = feof(file) || ferror(file) ? EOF : getc(file);
    }
    return text;
}

const char *eb_reading_slurp(eb_reading *reading, const char *path, bool optional, size_t *size) {
    *size = 0;
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        if (!optional || errno != ENOENT) {
            eb_reading_fail(reading, EB_ERR_IO, strerror(errno));
        }
        return NULL;
    }
    const char *text = read_all(reading, file, size);
    if (ferror(file)) {
        eb_reading_fail(reading, EB_ERR_IO, strerror(errno));
    }
    fclose(file);
    return reading->status != EB_OK ? NULL : text != NULL ? text : "";
}

// jansson converts numbers in the thread's locale, and aborts if its decimal point is multibyte.
#ifdef _WIN32
typedef struct c_locale {
    int mode;
    char old[256];
} c_locale;

static bool enter_c_locale(c_locale *self) {
    self->mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    snprintf(self->old, sizeof self->old, "%s", setlocale(LC_NUMERIC, NULL));
    setlocale(LC_NUMERIC, "C");
    return true;
}

static void leave_c_locale(const c_locale *self) {
    setlocale(LC_NUMERIC, self->old);
    _configthreadlocale(self->mode);
}
#else
typedef struct c_locale {
    locale_t old;
} c_locale;

static bool enter_c_locale(c_locale *self) {
    const locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    self->old = c != (locale_t)0 ? uselocale(c) : c;
    return c != (locale_t)0;
}

static void leave_c_locale(const c_locale *self) {
    freelocale(uselocale(self->old));
}
#endif

static bool starts_with(const char *text, size_t size, const char *start) {
    return size >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

// The length of the text without the white space at its end.
static size_t trimmed(const char *text, size_t length) {
    while (length != 0 && strchr(" \t\r\n", text[length - 1]) != NULL) {
        length--;
    }
    return length;
}

static bool ends_with(const char *text, size_t length, const char *end) {
    return length >= strlen(end) && starts_with(text + length - strlen(end), strlen(end), end);
}

// jansson names the token that it stopped after. For the usual slips, this names the cause.
static const char *cause_of(enum json_error_code code, const char *text, size_t length) {
    if (code == json_error_invalid_utf8) {
        return "save the file as UTF-8";
    }
    if (code == json_error_null_character || code == json_error_null_byte_in_key) {
        return "text cannot hold a null character";
    }
    if (code == json_error_premature_end_of_input) {
        return trimmed(text, length) == 0 ? "the file is empty" : "the file is cut short";
    }
    if (ends_with(text, length, "}") || ends_with(text, length, "]")) {
        return ends_with(text, trimmed(text, length - 1), ",") ? "remove the comma before it"
                                                               : NULL;
    }
    if (ends_with(text, length, "NaN") || ends_with(text, length, "Infinity")) {
        return "JSON has only finite numbers";
    }
    if (ends_with(text, length, "'") || ends_with(text, length, "\xe2\x80\x9c") ||
        ends_with(text, length, "\xe2\x80\x9d")) {
        return "JSON has only straight double quotes";
    }
    if (ends_with(text, length, "\xc2\xa0")) {
        return "that is a no-break space";
    }
    return ends_with(text, length, "/")   ? "JSON has no comments"
           : ends_with(text, length, "`") ? "remove the Markdown fence"
                                          : NULL;
}

static void report_syntax(eb_reading *reading, const json_error_t *error, const char *text) {
    // jansson leaves the text empty when it could not allocate a value.
    if (eb_reading_need(reading, error->text[0] != '\0' &&
                                     json_error_code(error) != json_error_out_of_memory)) {
        const enum json_error_code code = json_error_code(error);
        const char *cause = cause_of(code, text, (size_t)error->position);
        reading->status = code == json_error_stack_overflow ? EB_ERR_LIMIT : EB_ERR_FORMAT;
        if (!reading->silent) {
            eb_log(eb_wires_bus(reading->wires), reading->status, NULL, EB_WORLD,
                   "%s:%d:%d: %s%s%s", reading->name, error->line, error->column, error->text,
                   cause != NULL ? ": " : "", cause != NULL ? cause : "");
        }
    }
}

// Whether `text`, a token of `length` bytes, is an integer that jansson cannot hold.
static bool is_big_integer(const char *text, size_t length) {
    const size_t sign = text[0] == '-';
    const char *limit = sign ? "9223372036854775808" : "9223372036854775807";
    for (size_t i = sign; i < length; i++) {
        if (text[i] < '0' || text[i] > '9') {
            return false;
        }
    }
    length -= sign;
    return length > strlen(limit) ||
           (length == strlen(limit) && memcmp(text + sign, limit, length) > 0);
}

// JavaScript writes every whole number below 1e21 with all its digits, and jansson refuses those
// past 64 bits. Its one remedy is to read all integers as reals, which would round ids. So this
// gives a copy of the text in which just those numbers have ".0" after them, or NULL.
static const char *with_big_integers_as_reals(eb_reading *reading, const char *text, size_t *size) {
    char *copy = eb_reading_bytes(reading, *size + *size / 8 + 1);
    size_t used = 0;
    size_t token = 0; // The length of the run of number's characters that was just copied.
    bool quoted = false;
    for (size_t i = 0; copy != NULL && i <= *size; i++) {
        const char next = (char)(i < *size ? text[i] : '\0');
        const bool goes_on = !quoted && next != '\0' && strchr("0123456789+-.eE", next) != NULL;
        if (!goes_on && token != 0 && is_big_integer(text + i - token, token)) {
            copy[used++] = '.';
            copy[used++] = '0';
        }
        token = goes_on ? token + 1 : 0;
        copy[used++] = next;
        if (quoted && next == '\\' && i + 1 < *size) {
            copy[used++] = text[++i];
        }
        quoted = quoted != (next == '"');
    }
    *size = copy != NULL ? used - 1 : 0;
    return copy;
}

static json_t *parse(const char *text, size_t size, json_error_t *error) {
    c_locale locale;
    *error = (json_error_t){0};
    if (!enter_c_locale(&locale)) {
        return NULL;
    }
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, error);
    leave_c_locale(&locale);
    return json;
}

json_t *eb_reading_parse(eb_reading *reading, const char *text, size_t size) {
    if (text == NULL) {
        eb_reading_fail(reading, EB_ERR_ARGUMENT, "the text is missing");
        return NULL;
    }
    if (starts_with(text, size, "\xff\xfe") || starts_with(text, size, "\xfe\xff") ||
        (size >= 2 && (text[0] == '\0') != (text[1] == '\0'))) {
        eb_reading_fail(reading, EB_ERR_FORMAT, "this is UTF-16 or UTF-32: save the file as UTF-8");
    }
    if (!fits(reading, size)) {
        return NULL;
    }
    const size_t mark = starts_with(text, size, "\xef\xbb\xbf") ? 3 : 0;
    text += mark;
    size -= mark;
    json_error_t error;
    json_t *json = parse(text, size, &error);
    if (json == NULL && json_error_code(&error) == json_error_numeric_overflow) {
        text = with_big_integers_as_reals(reading, text, &size);
        json = text != NULL ? parse(text, size, &error) : NULL;
    }
    if (json == NULL && text != NULL) {
        report_syntax(reading, &error, text);
    }
    return json;
}

eb_value eb_json_to_value(const json_t *json) {
    return json_is_boolean(json)   ? eb_bool(json_is_true(json))
           : json_is_integer(json) ? eb_integer(json_integer_value(json))
           : json_is_real(json)    ? eb_number(json_real_value(json))
                                   : eb_string(json_string_value(json));
}

json_t *eb_json_from_value(eb_value value, eb_status *status) {
    json_t *json = json_null();
    bool unfit = false;
    if (value.kind == EB_VALUE_STRING && value.string != NULL) {
        json = json_string(value.string);
        // jansson gives NULL for bad UTF-8 as for no memory. Only its packer says which it was.
        json_error_t error;
        json = json != NULL ? json : json_pack_ex(&error, 0, "s", value.string);
        unfit = json == NULL && json_error_code(&error) == json_error_invalid_utf8;
    } else if (value.kind == EB_VALUE_BOOL) {
        json = json_boolean(value.boolean);
    } else if (value.kind == EB_VALUE_INT ||
               (value.kind == EB_VALUE_UINT && value.natural <= INT64_MAX)) {
        json = json_integer(value.integer);
    } else if (value.kind == EB_VALUE_NUMBER || value.kind == EB_VALUE_UINT) {
        const double number = eb_number_or(value, 0);
        json = json_real(number);
        unfit = !(number >= -DBL_MAX && number <= DBL_MAX);
    } else if (value.kind != EB_VALUE_NONE && value.kind != EB_VALUE_STRING) {
        json = NULL;
        unfit = true;
    }
    *status = json != NULL ? EB_OK : unfit ? EB_ERR_ARGUMENT : EB_ERR_MEMORY;
    return json;
}

json_t *eb_reading_value(eb_reading *reading, eb_value value) {
    eb_status status = EB_OK;
    json_t *json = eb_json_from_value(value, &status);
    if (status == EB_ERR_ARGUMENT) {
        eb_reading_fail(reading, status,
                        "a value in JSON must be UTF-8 text, a finite number or a bool");
    }
    eb_reading_need(reading, json != NULL);
    return json;
}
