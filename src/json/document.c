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

// The head of a block that a reader handed out.
typedef struct eb_scratch {
    _Alignas(max_align_t) struct eb_scratch *older;
    size_t size;
} eb_scratch;

bool eb_reader_take(eb_reader *reader, eb_status status) {
    reader->status = reader->status == EB_OK ? status : reader->status;
    return reader->status == EB_OK;
}

static void fail(eb_reader *reader, eb_status status, const char *why) {
    eb_spot_tell(&(eb_spot){.reader = reader}, status, "%s", why);
}

bool eb_reader_need(eb_reader *reader, bool done) {
    if (!done) {
        fail(reader, EB_ERR_MEMORY, "out of memory");
    }
    return done && reader->status == EB_OK;
}

bool eb_reader_put(eb_reader *reader, json_t *object, const char *key, json_t *value) {
    return eb_reader_need(reader, json_object_set_new_nocheck(object, key, value) == 0);
}

static void *take(eb_reader *reader, size_t size) {
    size += sizeof(eb_scratch);
    eb_scratch *block = eb_allocate(eb_wires_bus(reader->wires), size, _Alignof(eb_scratch));
    if (block == NULL) {
        eb_reader_need(reader, false);
        return NULL;
    }
    *block = (eb_scratch){reader->scratch, size};
    reader->scratch = block;
    return block + 1;
}

static void give_back(eb_reader *reader, eb_scratch **link) {
    eb_scratch *block = *link;
    *link = block->older;
    eb_release(eb_wires_bus(reader->wires), block, block->size, _Alignof(eb_scratch));
}

void *eb_reader_items(eb_reader *reader, size_t count, size_t size) {
    void *items = count != 0 && eb_reader_need(reader, count <= SIZE_MAX / 2 / size)
                      ? take(reader, count * size)
                      : NULL;
    return items != NULL ? memset(items, 0, count * size) : NULL;
}

eb_status eb_reader_end(eb_reader *reader) {
    while (reader->scratch != NULL) {
        give_back(reader, &reader->scratch);
    }
    return reader->status;
}

static bool fits(eb_reader *reader, size_t size) {
    if (size > EB_JSON_MAX_SIZE) {
        eb_spot_tell(&(eb_spot){.reader = reader}, EB_ERR_LIMIT, "it is larger than %u MiB",
                     (unsigned)(EB_JSON_MAX_SIZE >> 20));
    }
    return reader->status == EB_OK;
}

// Where the file can tell its size, one read is enough. A pipe takes more.
static char *read_all(eb_reader *reader, FILE *file, size_t *size) {
    const long told = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    size_t room = told > 0 && fseek(file, 0, SEEK_SET) == 0 ? (size_t)told : FIRST_READ;
    char *text = NULL;
    for (int next = getc(file); next != EOF && fits(reader, room); room *= 2) {
        char *grown = take(reader, room + 1);
        if (grown == NULL) {
            return NULL;
        }
        if (text != NULL) {
            memcpy(grown, text, *size);
            give_back(reader, &reader->scratch->older);
        }
        text = grown;
        text[(*size)++] = (char)next;
        *size += fread(text + *size, 1, room + 1 - *size, file);
        next = feof(file) || ferror(file) ? EOF : getc(file);
    }
    return text;
}

const char *eb_reader_slurp(eb_reader *reader, const char *path, bool optional, size_t *size) {
    *size = 0;
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        if (!optional || errno != ENOENT) {
            fail(reader, EB_ERR_IO, strerror(errno));
        }
        return NULL;
    }
    const char *text = read_all(reader, file, size);
    if (ferror(file)) {
        fail(reader, EB_ERR_IO, strerror(errno));
    }
    fclose(file);
    return reader->status != EB_OK ? NULL : text != NULL ? text : "";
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

static void report_syntax(eb_reader *reader, const json_error_t *error, const char *text) {
    // jansson leaves the text empty when it could not allocate a value.
    if (eb_reader_need(reader, error->text[0] != '\0' &&
                                   json_error_code(error) != json_error_out_of_memory)) {
        const enum json_error_code code = json_error_code(error);
        const char *cause = cause_of(code, text, (size_t)error->position);
        reader->status =
            eb_log(eb_wires_bus(reader->wires),
                   code == json_error_stack_overflow ? EB_ERR_LIMIT : EB_ERR_FORMAT, NULL, EB_WORLD,
                   "%s:%d:%d: %s%s%s", reader->name, error->line, error->column, error->text,
                   cause != NULL ? ": " : "", cause != NULL ? cause : "");
    }
}

json_t *eb_reader_parse(eb_reader *reader, const char *text, size_t size) {
    if (text == NULL) {
        fail(reader, EB_ERR_ARGUMENT, "the text is missing");
        return NULL;
    }
    if (starts_with(text, size, "\xff\xfe") || starts_with(text, size, "\xfe\xff") ||
        (size >= 2 && (text[0] == '\0') != (text[1] == '\0'))) {
        fail(reader, EB_ERR_FORMAT, "this is UTF-16 or UTF-32: save the file as UTF-8");
    }
    c_locale locale;
    if (!fits(reader, size) || !eb_reader_need(reader, enter_c_locale(&locale))) {
        return NULL;
    }
    const size_t mark = starts_with(text, size, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t error;
    json_t *json = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
    leave_c_locale(&locale);
    if (json == NULL) {
        report_syntax(reader, &error, text + mark);
    }
    return json;
}

// The fewest digits, from `digits` up, with which every real in the value reads back the same.
static int digits_for(json_t *json, int digits) {
    for (; json_is_real(json) && digits < DBL_DECIMAL_DIG; digits++) {
        char text[40];
        snprintf(text, sizeof text, "%.*g", digits, json_real_value(json));
        if (strtod(text, NULL) == json_real_value(json)) {
            break;
        }
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        digits = digits_for(json_array_get(json, i), digits);
    }
    for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at)) {
        digits = digits_for(json_object_iter_value(at), digits);
    }
    return digits;
}

char *eb_reader_dump(eb_reader *reader, const json_t *json, size_t flags) {
    c_locale locale;
    if (!eb_reader_need(reader, json != NULL) || !eb_reader_need(reader, enter_c_locale(&locale))) {
        return NULL;
    }
    const size_t digits = (size_t)digits_for((json_t *)json, DBL_DIG);
    flags |= JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);
    // json_dumps() overlooks a failure to grow its buffer for a key, so this measures first.
    const size_t size = json_dumpb(json, NULL, 0, flags);
    json_malloc_t allocate = NULL;
    json_get_alloc_funcs(&allocate, NULL);
    char *text = size != 0 ? allocate(size + 1) : NULL;
    if (text != NULL && json_dumpb(json, text, size, flags) == size) {
        text[size] = '\0';
    } else {
        eb_json_free(text);
        text = NULL;
    }
    leave_c_locale(&locale);
    eb_reader_need(reader, text != NULL);
    return text;
}

const char *eb_reader_spell(eb_reader *reader, const json_t *json) {
    char *text = eb_reader_dump(reader, json, JSON_COMPACT);
    char *kept = text != NULL ? take(reader, strlen(text) + 1) : NULL;
    if (kept != NULL) {
        memcpy(kept, text, strlen(text) + 1);
    }
    eb_json_free(text);
    return kept;
}

void eb_json_free(char *text) {
    json_free_t release = NULL;
    json_get_alloc_funcs(NULL, &release);
    if (text != NULL) {
        release(text);
    }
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
    }
    *status = json != NULL ? EB_OK : unfit ? EB_ERR_ARGUMENT : EB_ERR_MEMORY;
    return json;
}

json_t *eb_reader_value(eb_reader *reader, eb_value value) {
    eb_status status = EB_OK;
    json_t *json = eb_json_from_value(value, &status);
    if (status == EB_ERR_ARGUMENT) {
        fail(reader, status, "JSON holds only UTF-8 text and finite numbers");
    }
    eb_reader_need(reader, json != NULL);
    return json;
}
