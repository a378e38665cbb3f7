// A row is its fields in order, with no padding. Floats are only ever handled as bits, so that no
// compiler option can assume a check away.
#include "tables/wire.h"

_Static_assert(sizeof(float) == 4 && sizeof(eb_vec3) == 12 && sizeof(eb_color) == 12 &&
                   sizeof(bool) == 1,
               "a field has the same size in memory as in a message");

// For text, this is the byte that gives its length.
static const uint8_t sizes[] = {[EB_F32] = 4,   [EB_I32] = 4,    [EB_U8] = 1,     [EB_BOOL] = 1,
                                [EB_VEC3] = 12, [EB_COLOR] = 12, [EB_ENTITY] = 8, [EB_TEXT] = 1};

static const char TRUNCATED[] = "is truncated";
static const char TOO_LONG[] = "is longer than its maximum";

static bool is_finite(const uint8_t *at) {
    return (eb_load32(at) & 0x7f800000U) != 0x7f800000U;
}

static size_t refuse(eb_row_fault *fault, const char *field, const char *problem) {
    *fault = (eb_row_fault){field, problem};
    return 0;
}

// What is wrong with an encoded value, whose fixed part is among the `left` bytes.
EB_DETAIL_INLINE const char *problem_of(const eb_column *column, const uint8_t *at, size_t left) {
    switch (column->kind) {
    case EB_F32:
        return is_finite(at) ? NULL : "is NaN or infinite";
    case EB_VEC3:
    case EB_COLOR:
        return is_finite(at) && is_finite(at + 4) && is_finite(at + 8) ? NULL
                                                                       : "is NaN or infinite";
    case EB_BOOL:
        return *at <= 1 ? NULL : "is a bool past 1";
    case EB_TEXT:
        if (*at > column->max_bytes || *at >= left) {
            return *at > column->max_bytes ? TOO_LONG : TRUNCATED;
        }
        return eb_text_prefix(at + 1, *at) == *at ? NULL : "is not valid UTF-8, or holds U+0000";
    default:
        return NULL;
    }
}

static size_t size_at(eb_column_kind kind, const uint8_t *at) {
    return kind == EB_TEXT ? 1U + *at : sizes[kind];
}

size_t eb_row_check(const eb_table *table, eb_bytes rows, eb_row_fault *fault) {
    // A row with no fields still takes a byte, so that budgets bound the number of rows.
    if (table->column_count == 0) {
        return rows.data[0] == 0 ? 1 : refuse(fault, "(none)", "is not the zero of an empty row");
    }
    size_t used = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const eb_column *column = &table->columns[i];
        const size_t left = rows.size - used;
        const char *problem =
            sizes[column->kind] <= left ? problem_of(column, rows.data + used, left) : TRUNCATED;
        if (problem != NULL) {
            return refuse(fault, column->name, problem);
        }
        used += size_at(column->kind, rows.data + used);
    }
    return used;
}

static void write_word(uint8_t *to, const uint8_t *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    eb_store32(to, word);
}

static void write_entity(uint8_t *to, const uint8_t *from, const eb_endpoint_desc *hooks) {
    eb_address entity;
    memcpy(&entity, from, sizeof entity);
    const bool mapped = entity != 0 && hooks->export_entity != NULL;
    eb_store64(to, mapped ? hooks->export_entity(hooks->context, entity) : entity);
}

static bool write_text(uint8_t *to, const uint8_t *from, size_t most) {
    const char *text;
    memcpy((void *)&text, from, sizeof text);
    text = text != NULL ? text : "";
    const size_t length = eb_text_length(text, most + 1);
    if (length <= most) {
        to[0] = (uint8_t)length;
        memcpy(to + 1, text, length); // NOLINT(bugprone-not-null-terminated-result)
    }
    return length <= most;
}

size_t eb_row_write(uint8_t *to, const eb_table *table, const eb_field *fields, const void *row,
                    const eb_endpoint_desc *hooks, eb_row_fault *fault) {
    uint8_t *at = to;
    *at = 0;
    for (size_t i = 0, count = table->column_count; i < count; i++) {
        const eb_column column = table->columns[i];
        const uint8_t *from = (const uint8_t *)row + fields[i].offset;
        switch (column.kind) {
        case EB_VEC3:
        case EB_COLOR:
            write_word(at, from);
            write_word(at + 4, from + 4);
            write_word(at + 8, from + 8);
            break;
        case EB_F32:
        case EB_I32:
            write_word(at, from);
            break;
        case EB_ENTITY:
            write_entity(at, from, hooks);
            break;
        case EB_TEXT:
            if (!write_text(at, from, column.max_bytes)) {
                return refuse(fault, column.name, TOO_LONG);
            }
            break;
        default:
            *at = *from;
        }
        // The receiver's own check, so that the two cannot come to disagree.
        const char *problem = problem_of(&column, at, EB_MAX_ROW);
        if (problem != NULL) {
            return refuse(fault, column.name, problem);
        }
        at += size_at(column.kind, at);
    }
    return at != to ? (size_t)(at - to) : 1;
}

static void read_word(void *column, size_t index, const uint8_t *from) {
    const uint32_t word = eb_load32(from);
    memcpy((uint8_t *)column + index * sizeof word, &word, sizeof word);
}

size_t eb_row_read(const uint8_t *from, const eb_table *table, void *const *columns, size_t index,
                   char **text) {
    const uint8_t *at = from;
    for (size_t i = 0, count = table->column_count; i < count; i++) {
        const eb_column_kind kind = table->columns[i].kind;
        void *column = columns[i];
        switch (kind) {
        case EB_VEC3:
        case EB_COLOR:
            read_word(column, 3 * index, at);
            read_word(column, 3 * index + 1, at + 4);
            read_word(column, 3 * index + 2, at + 8);
            break;
        case EB_F32:
        case EB_I32:
            read_word(column, index, at);
            break;
        case EB_ENTITY:
            ((eb_address *)column)[index] = eb_load64(at);
            break;
        case EB_TEXT:
            ((const char **)column)[index] = memcpy(*text, at + 1, *at);
            (*text)[*at] = '\0';
            *text += *at + 1;
            break;
        default:
            ((uint8_t *)column)[index] = *at;
        }
        at += size_at(kind, at);
    }
    return at != from ? (size_t)(at - from) : 1;
}
