// Rows as bytes. They always travel as the server has declared them: its fields in order, with no
// padding. A format ties those fields to this side's own, by name.
#ifndef EB_TABLES_FORMAT_H
#define EB_TABLES_FORMAT_H

#include "tables/wire.h"

// One field in a message.
typedef struct eb_cell {
    uint8_t kind;
    uint8_t size;    // Zero for text and bytes, which start with a byte for their length.
    uint8_t most;    // That byte's maximum.
    uint8_t column;  // The number of this side's field, from 1, or zero if it has none.
    uint16_t offset; // Of that field, in this side's struct.
} eb_cell;

typedef struct eb_format {
    const eb_table *sent; // The server's declaration.
    size_t row_size;      // Zero if rows differ in size.
    size_t largest_row;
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
size_t eb_rows_check(const eb_format *format, eb_span rows, eb_row_fault *fault);

// Encodes this side's struct, and returns its size, or zero with a fault. `to` has room for the
// largest row.
size_t eb_row_write(const eb_format *format, uint8_t *to, const void *row,
                    const eb_endpoint_desc *hooks, eb_row_fault *fault);

// The size of the first `count` checked rows.
size_t eb_rows_size(const eb_format *format, const uint8_t *rows, size_t count);

// The value of a checked row's integer or entity field, whose number is from 1.
uint64_t eb_row_key(const eb_format *format, const uint8_t *row, size_t number);

// Decodes `count` checked rows into this side's columns, from place `index` on, and returns their
// size. Strings go to `*text`, which moves on by at most that size. Entities stay numbers.
size_t eb_rows_read(const eb_format *format, const uint8_t *rows, size_t count,
                    void *const *columns, size_t index, char **text);

#endif
