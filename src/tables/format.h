// Rows as bytes. They always travel as the server has declared them: its fields in order, with no
// padding. A format ties those fields to this side's own, by name.
#ifndef EB_TABLES_FORMAT_H
#define EB_TABLES_FORMAT_H

#include "base/memory.h"
#include "tables/wire.h"

// For a loop over a column, whose body is no longer than its counting. Clang unrolls by itself.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define EB_UNROLLED _Pragma("GCC unroll 4")
#else
#define EB_UNROLLED
#endif

// What it takes to encode a field whose kind fixes its size. Kinds that are alike share one.
typedef enum eb_shape {
    EB_1_BYTE,
    EB_2_BYTES,
    EB_4_BYTES,
    EB_8_BYTES,
    EB_A_BOOL,
    EB_A_FLOAT,
    EB_A_DOUBLE,
    EB_3_FLOATS
} eb_shape;

// One field in a message.
typedef struct eb_cell {
    uint8_t kind;
    uint8_t shape;
    uint8_t size;    // Zero for text and bytes, which start with a byte for their length.
    uint8_t most;    // That byte's maximum.
    uint8_t column;  // The number of this side's field, from 1, or zero if it has none.
    uint16_t offset; // Of that field, in this side's struct.
} eb_cell;

typedef struct eb_format {
    const eb_table *sent; // The server's declaration.
    size_t row_size;      // Zero if rows differ in size.
    size_t largest_row;
    bool plain;      // Rows have one size and some field, and this side has all their fields.
    uint64_t unsent; // A bit for each of this side's fields that no row has.
    size_t cell_count;
    eb_cell cells[EB_MAX_COLUMNS];
} eb_format;

// `own` is compatible with `sent`, and `fields` are its struct's. Both are NULL if there is none.
void eb_format_init(eb_format *format, const eb_table *sent, const eb_table *own,
                    const eb_field *fields);

// Why a row is refused.
typedef struct eb_row_fault {
    const char *field;
    const char *problem;
} eb_row_fault;

// Checks that bytes from a peer are whole and sound rows. Gives their number, or zero with a fault.
size_t eb_rows_check(const eb_format *format, eb_slice rows, eb_row_fault *fault);

// Encodes this side's struct, and returns its size, or zero with a fault. `to` has room for the
// largest row.
size_t eb_row_write(const eb_format *format, uint8_t *to, const void *row,
                    const eb_endpoint_desc *hooks, eb_row_fault *fault);

// Floats are handled as bits, so that no compiler option can assume the check away.
EB_DETAIL_INLINE bool eb_is_finite32(const uint8_t *at) {
    return (~eb_load32(at) & 0x7f800000U) != 0;
}

// Whether an encoded field holds no NaN and no infinity.
EB_DETAIL_INLINE bool eb_encoded_is_finite(eb_kind kind, const uint8_t *at) {
    switch (kind) {
    case EB_KIND_F32:
        return eb_is_finite32(at);
    case EB_KIND_F64:
        return (~eb_load64(at) >> 52 & 0x7ff) != 0;
    case EB_KIND_VEC3:
    case EB_KIND_COLOR:
        return eb_is_finite32(at) && eb_is_finite32(at + 4) && eb_is_finite32(at + 8);
    default:
        return true;
    }
}

// It applies the receiver's own check, so that the two cannot come to disagree.
EB_DETAIL_INLINE bool eb_encode_checked(uint8_t **to, eb_kind kind, const uint8_t *from) {
    uint8_t *at = *to;
    *to += eb_encode_field(at, kind, from);
    return eb_encoded_is_finite(kind, at) && eb_encoded_is_valid(kind, at);
}

// Encodes a field whose kind fixes its size, moves on, and says whether a peer would take it.
EB_DETAIL_INLINE bool eb_cell_write(const eb_cell *cell, uint8_t **to, const uint8_t *from) {
    switch (cell->shape & 7) {
    case EB_1_BYTE:
        return eb_encode_checked(to, EB_U8, from);
    case EB_2_BYTES:
        return eb_encode_checked(to, EB_U16, from);
    case EB_4_BYTES:
        return eb_encode_checked(to, EB_U32, from);
    case EB_8_BYTES:
        return eb_encode_checked(to, EB_U64, from);
    case EB_A_BOOL:
        return eb_encode_checked(to, EB_BOOL, from);
    case EB_A_FLOAT:
        return eb_encode_checked(to, EB_F32, from);
    case EB_A_DOUBLE:
        return eb_encode_checked(to, EB_F64, from);
    case EB_3_FLOATS:
        return eb_encode_checked(to, EB_VEC3, from);
    default:
        return false;
    }
}

// eb_row_write() for a plain format, with no hook. It only says whether the row is sound.
EB_DETAIL_INLINE bool eb_row_write_plain(const eb_format *format, uint8_t *to, const uint8_t *row) {
    const eb_cell *cell = format->cells;
    const eb_cell *const end = cell + format->cell_count;
    do {
        if (EB_UNLIKELY(!eb_cell_write(cell, &to, row + cell->offset))) {
            return false;
        }
    } while (++cell != end);
    return true;
}

// The size of the first `count` checked rows.
size_t eb_rows_size(const eb_format *format, const uint8_t *rows, size_t count);

// The value of a checked row's integer or entity field, whose number is from 1.
uint64_t eb_row_key(const eb_format *format, const uint8_t *row, size_t number);

// Decodes `count` checked rows into this side's columns, from place `index` on, and returns their
// size. Strings go to `*text`, which moves on by at most that size. Entities stay numbers.
size_t eb_rows_read(const eb_format *format, const uint8_t *rows, size_t count,
                    void *const *columns, size_t index, char **text);

#endif
