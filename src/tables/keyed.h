// One table's unreliable rows on one connection: the latest for each key. Rows without a key are
// given one each.
//
// A row stands in one of two lines, oldest first. It waits to be sent or published. Then it is
// done: a sender keeps it until it is confirmed, and a receiver until no older row can come.
#ifndef EB_TABLES_KEYED_H
#define EB_TABLES_KEYED_H

#include "base/map.h"

typedef enum eb_line { EB_WAITING, EB_DONE } eb_line;

typedef struct eb_loose_row {
    eb_slot slot;
    uint64_t version; // The serial with which it was first sent, or zero.
    uint64_t frame;
    union {
        uint64_t serial; // In a sender's done line: the one with which it was last sent.
        double held;     // In a receiver's waiting line: for how long its key has not resolved.
    };
    uint32_t older;
    uint32_t newer;
    uint16_t size;
    uint8_t line;
    uint8_t data[];
} eb_loose_row;

typedef struct eb_keyed {
    eb_map rows;
    struct {
        uint32_t oldest;
        uint32_t newest;
        size_t count;
    } lines[2];
    size_t reserved;   // Rows that a sender has made room for.
    uint64_t last_key; // For a table that has none.
} eb_keyed;

void eb_keyed_init(eb_keyed *self, size_t largest_row);

// The bytes that a row takes here.
static inline size_t eb_keyed_stride(const eb_keyed *self) {
    return self->rows.slots.stride;
}

static inline eb_loose_row *eb_keyed_oldest(const eb_keyed *self, eb_line line) {
    return eb_map_at(&self->rows, self->lines[line].oldest);
}

static inline eb_loose_row *eb_keyed_next(const eb_keyed *self, const eb_loose_row *row) {
    return eb_map_at(&self->rows, row->newer);
}

// A new row at the back of the waiting line, or NULL. This may move the others.
eb_loose_row *eb_keyed_add(eb_memory *memory, eb_keyed *self, uint64_t key);

// Sends a row to the back of a line, unless it is in that line.
void eb_keyed_move(eb_keyed *self, eb_loose_row *row, eb_line line);
void eb_keyed_remove(eb_keyed *self, eb_loose_row *row);

#endif
