// Rows of one size are checked and read a column at a time, which takes the choice of kind out of
// the inner loop. A row with text or bytes is a run of one.
#include "tables/format.h"

static const char TRUNCATED[] = "is truncated";
static const char TOO_LONG[] = "is longer than its maximum";
static const char NOT_FINITE[] = "is NaN or infinite";
static const char NOT_BOOL[] = "is a bool past 1";
static const char NOT_TEXT[] = "is not valid UTF-8, or holds U+0000";

static const uint8_t shapes[] = {
    [EB_I8] = EB_1_BYTE,     [EB_U8] = EB_1_BYTE,      [EB_I16] = EB_2_BYTES,
    [EB_U16] = EB_2_BYTES,   [EB_I32] = EB_4_BYTES,    [EB_U32] = EB_4_BYTES,
    [EB_I64] = EB_8_BYTES,   [EB_U64] = EB_8_BYTES,    [EB_ENTITY] = EB_8_BYTES,
    [EB_BOOL] = EB_A_BOOL,   [EB_F32] = EB_A_FLOAT,    [EB_F64] = EB_A_DOUBLE,
    [EB_VEC3] = EB_3_FLOATS, [EB_COLOR] = EB_3_FLOATS,
};

void eb_format_init(eb_format *format, const eb_table *sent, const eb_table *own,
                    const eb_field *fields) {
    const size_t largest = eb_largest_row(sent);
    *format = (eb_format){sent, largest, largest, .plain = sent->column_count != 0,
                          .cell_count = sent->column_count};
    for (size_t i = 0; own != NULL && i < own->column_count; i++) {
        format->unsent |= (uint64_t)(eb_column_number(sent, own->columns[i].name) == 0) << i;
    }
    for (size_t i = 0; i < sent->column_count; i++) {
        const eb_column *column = &sent->columns[i];
        const size_t number = own != NULL ? eb_column_number(own, column->name) : 0;
        format->cells[i] = (eb_cell){(uint8_t)column->kind,
                                     shapes[column->kind],
                                     (uint8_t)eb_encoded_size(column->kind),
                                     (uint8_t)column->max_bytes,
                                     (uint8_t)number,
                                     (uint16_t)(number != 0 ? fields[number].offset : 0)};
        format->plain &= number != 0 && column->max_bytes == 0;
        format->row_size = column->max_bytes != 0 ? 0 : format->row_size;
    }
}

static size_t cell_size(const eb_cell *cell, const uint8_t *at) {
    return cell->size != 0 ? cell->size : 1U + *at;
}

EB_COLD static size_t refuse_cell(const eb_format *format, const eb_cell *cell, const char *problem,
                                  eb_row_fault *fault) {
    *fault = (eb_row_fault){format->sent->columns[cell - format->cells].name, problem};
    return 0;
}

EB_DETAIL_INLINE bool are_sound(eb_kind kind, const uint8_t *at, size_t count, size_t stride) {
    EB_UNROLLED
    for (size_t place = 0; count != 0; count--, place += stride) {
        if (EB_UNLIKELY(!eb_encoded_is_finite(kind, at + place) ||
                        !eb_encoded_is_valid(kind, at + place))) {
            return false;
        }
    }
    return true;
}

// What is wrong with one field of `count` rows that lie `stride` bytes apart, or NULL.
EB_DETAIL_INLINE const char *cell_problem(const eb_cell *cell, const uint8_t *at, size_t count,
                                          size_t stride) {
    switch (cell->kind) {
    case EB_F32:
        return are_sound(EB_F32, at, count, stride) ? NULL : NOT_FINITE;
    case EB_F64:
        return are_sound(EB_F64, at, count, stride) ? NULL : NOT_FINITE;
    case EB_VEC3:
    case EB_COLOR:
        return are_sound(EB_VEC3, at, count, stride) ? NULL : NOT_FINITE;
    case EB_BOOL:
        return are_sound(EB_BOOL, at, count, stride) ? NULL : NOT_BOOL;
    case EB_TEXT:
        return eb_text_prefix(at + 1, *at) == *at ? NULL : NOT_TEXT;
    default:
        return NULL;
    }
}

// Checks `count` rows, and returns the size of each. Only the first may be cut short.
static size_t check_run(const eb_format *format, eb_slice rows, size_t count, eb_row_fault *fault) {
    // A row with no fields still takes a byte, so that budgets bound the number of rows.
    if (format->cell_count == 0) {
        *fault = (eb_row_fault){"(none)", "is not the zero of an empty row"};
        return rows.data[0] == 0 && memcmp(rows.data, rows.data + 1, count - 1) == 0;
    }
    size_t used = 0;
    for (const eb_cell *cell = format->cells; cell != format->cells + format->cell_count; cell++) {
        const uint8_t *at = rows.data + used;
        const char *problem = used == rows.size                     ? TRUNCATED
                              : cell->size == 0 && *at > cell->most ? TOO_LONG
                              : cell_size(cell, at) > rows.size - used
                                  ? TRUNCATED
                                  : cell_problem(cell, at, count, format->row_size);
        if (problem != NULL) {
            return refuse_cell(format, cell, problem, fault);
        }
        used += cell_size(cell, at);
    }
    return used;
}

size_t eb_rows_check(const eb_format *format, eb_slice rows, eb_row_fault *fault) {
    size_t total = 0;
    while (rows.size != 0) {
        const size_t whole = format->row_size != 0 ? rows.size / format->row_size : 0;
        const size_t count = whole != 0 ? whole : 1;
        const size_t size = check_run(format, rows, count, fault);
        if (size == 0) {
            return 0;
        }
        eb_slice_take(&rows, count * size);
        total += count;
    }
    return total;
}

static const char *write_counted(const eb_cell *cell, uint8_t *to, const uint8_t *from) {
    const char *bytes = NULL;
    uint16_t size = 0;
    if (cell->kind == EB_TEXT) {
        memcpy((void *)&bytes, from, sizeof bytes);
        bytes = bytes != NULL ? bytes : "";
        size = (uint16_t)eb_text_length(bytes, cell->most + 1U);
    } else {
        memcpy(&size, from + offsetof(eb_blob, size), sizeof size);
        bytes = (const char *)from + offsetof(eb_blob, data);
    }
    if (size > cell->most) {
        return TOO_LONG;
    }
    to[0] = (uint8_t)size;
    memcpy(to + 1, bytes, size);
    return cell_problem(cell, to, 1, 0);
}

static void write_entity(uint8_t *to, const uint8_t *from, const eb_endpoint_desc *hooks) {
    eb_address entity;
    memcpy(&entity, from, sizeof entity);
    const bool mapped = hooks->export_entity != NULL && entity != 0;
    eb_store64(to, mapped ? hooks->export_entity(hooks->context, entity) : entity);
}

size_t eb_row_write(const eb_format *format, uint8_t *to, const void *row,
                    const eb_endpoint_desc *hooks, eb_row_fault *fault) {
    static const union {
        eb_blob blob;
        const char *text;
    } zero;
    const eb_cell *const end = format->cells + format->cell_count;
    uint8_t *at = to;
    *at = 0;
    for (const eb_cell *cell = format->cells; cell != end; cell++) {
        const uint8_t *from =
            cell->column != 0 ? (const uint8_t *)row + cell->offset : (const uint8_t *)&zero;
        size_t size = cell->size;
        const char *problem = NULL;
        if (size == 0) {
            problem = write_counted(cell, at, from);
            size = problem == NULL ? 1U + *at : 0;
        } else if (cell->kind == EB_ENTITY) {
            write_entity(at, from, hooks);
        } else if (!eb_cell_write(cell, &(uint8_t *){at}, from)) {
            problem = cell->kind == EB_BOOL ? NOT_BOOL : NOT_FINITE;
        }
        if (EB_UNLIKELY(problem != NULL)) {
            return refuse_cell(format, cell, problem, fault);
        }
        at += size;
    }
    return at != to ? (size_t)(at - to) : 1;
}

static const uint8_t *skip_cells(const eb_format *format, const uint8_t *at, size_t count) {
    for (size_t i = 0; i < count; i++) {
        at += cell_size(&format->cells[i], at);
    }
    return at;
}

size_t eb_rows_size(const eb_format *format, const uint8_t *rows, size_t count) {
    if (format->row_size != 0) {
        return count * format->row_size;
    }
    const uint8_t *at = rows;
    for (; count != 0; count--) {
        at = skip_cells(format, at, format->cell_count);
    }
    return (size_t)(at - rows);
}

uint64_t eb_row_key(const eb_format *format, const uint8_t *row, size_t number) {
    const uint8_t *at = skip_cells(format, row, number - 1);
    switch (format->cells[number - 1].size) {
    case 1:
        return *at;
    case 2:
        return eb_load16(at);
    case 4:
        return eb_load32(at);
    default:
        return eb_load64(at);
    }
}

EB_DETAIL_INLINE void read_fixed(size_t size, uint8_t *to, const uint8_t *from, size_t count,
                                 size_t stride) {
    EB_UNROLLED
    for (size_t i = 0; i < count; i++) {
        eb_reorder(to + i * size, from + i * stride, size);
    }
}

static void read_cell(const eb_cell *cell, const uint8_t *from, size_t count, size_t stride,
                      void *column, size_t index, char **text) {
    uint8_t *to = (uint8_t *)column + index * cell->size;
    if (cell->size == 4) {
        read_fixed(4, to, from, count, stride);
    } else if (cell->size == 8) {
        read_fixed(8, to, from, count, stride);
    } else if (cell->size == 12) {
        read_fixed(12, to, from, count, stride);
    } else if (cell->size == 1) {
        read_fixed(1, to, from, count, stride);
    } else if (cell->size == 2) {
        read_fixed(2, to, from, count, stride);
    } else if (cell->kind == EB_TEXT) {
        ((const char **)column)[index] = memcpy(*text, from + 1, *from);
        (*text)[*from] = '\0';
        *text += *from + 1;
    } else {
        ((eb_blob *)column)[index] = eb_blob_of(from + 1, *from);
    }
}

size_t eb_rows_read(const eb_format *format, const uint8_t *rows, size_t count,
                    void *const *columns, size_t index, char **text) {
    const size_t together = format->row_size != 0 ? count : 1;
    const uint8_t *at = rows;
    for (size_t done = 0; done < count; done += together) {
        for (size_t i = 0; i < format->cell_count; i++) {
            const eb_cell *cell = &format->cells[i];
            if (cell->column != 0) {
                read_cell(cell, at, together, format->row_size, columns[cell->column - 1],
                          index + done, text);
            }
            at += cell_size(cell, at);
        }
    }
    return format->row_size != 0 ? count * format->row_size : (size_t)(at - rows);
}
