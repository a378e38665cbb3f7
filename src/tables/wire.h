// The table protocol's clauses, as docs/table-protocol.md gives them. Nothing here has state.
#ifndef EB_TABLES_WIRE_H
#define EB_TABLES_WIRE_H

#include "core/types/encoding.h"

#include <eventbus/tables.h>

enum {
    EB_PROTOCOL_MAGIC = 0x42544245, // "EBTB"
    EB_PROTOCOL_VERSION = 2,
    EB_LAST_REASON = EB_REASON_UNTRUSTED,
    EB_MAX_ROW = EB_MAX_COLUMNS * (1 + EB_MAX_TEXT),
    EB_MAX_SCHEMA = 1 + (EB_MAX_TABLE_NAME + 1) + EB_MAX_COLUMNS * (2 + EB_MAX_TABLE_NAME + 1),
    EB_MAX_CLAUSE_HEAD = 19, // All but a clause's tail.
    EB_MAX_ROWS_TAIL = UINT16_MAX - 4,
    EB_ACK_BITS = 256, // How many datagrams an ACK tells of.
};

typedef struct eb_slice {
    const uint8_t *data;
    size_t size;
} eb_slice;

// Takes `size` bytes, which it must have, off the front of a slice.
static inline const uint8_t *eb_slice_take(eb_slice *from, size_t size) {
    const uint8_t *taken = from->data;
    *from = (eb_slice){from->data + size, from->size - size};
    return taken;
}

// How many of the first bytes are whole UTF-8 characters other than U+0000.
size_t eb_text_prefix(const uint8_t *text, size_t size);

// The length of a string, or `most` if it is longer. It reads no further.
size_t eb_text_length(const char *text, size_t most);

typedef enum eb_clause_kind {
    EB_CLAUSE_HELLO = 1, // table: the magic. amount: the version. tail: the token.
    EB_CLAUSE_WELCOME,   // amount: the server's budget. number: the user.
    EB_CLAUSE_TABLE,     // table. amount: its terms. tail: its schema.
    EB_CLAUSE_RETIRE,    // table.
    EB_CLAUSE_ROWS,      // table. tail: reliable rows.
    EB_CLAUSE_CREDIT,    // table. amount: rows that were published.
    EB_CLAUSE_ROOM,      // amount: bytes that no longer wait.
    EB_CLAUSE_CLOSE,     // amount: the reason. tail: the message.
    EB_CLAUSE_FRAME,     // number: the frame of the ROWS that follow.
    EB_CLAUSE_DIFFERS,   // table. tail: the client's schema.
    EB_CLAUSE_SERIAL,    // amount: how far back the floor is. number: the serial.
    EB_CLAUSE_LOOSE,     // table. amount: how far back the version is. number: frame. tail: rows.
    EB_CLAUSE_ACK,       // number: the highest serial. tail: a bit for each that is missing.
} eb_clause_kind;

// One clause of a message or a datagram.
typedef struct eb_clause {
    eb_clause_kind kind;
    uint32_t table;
    uint32_t amount;
    uint64_t number;
    eb_slice tail;
} eb_clause;

const char *eb_clause_name(eb_clause_kind kind);

// Writes a clause, and returns its size. `to` has room for EB_MAX_CLAUSE_HEAD and the tail.
size_t eb_clause_write(uint8_t *to, const eb_clause *clause);

// Adds to the tail of the clause that was written last, at `head`, and returns the added size.
size_t eb_clause_extend(uint8_t *head, eb_slice more);

// Takes the first clause off a message, or says what is wrong. Its tail points into the message.
const char *eb_clause_read(eb_slice *message, eb_clause *clause);

// How a table's rows travel, which is the server's choice.
typedef struct eb_terms {
    bool unreliable;
    uint32_t key;    // The number of the key's field, from 1, or zero.
    uint32_t window; // For reliable rows.
} eb_terms;

// In a TABLE, the top bit tells an unreliable table's key from a reliable one's window.
static inline uint32_t eb_terms_write(eb_terms terms) {
    return terms.unreliable ? UINT32_C(1) << 31 | terms.key : terms.window;
}

static inline eb_terms eb_terms_read(uint32_t amount) {
    return amount >> 31 != 0 ? (eb_terms){true, amount & INT32_MAX, 0}
                             : (eb_terms){false, 0, amount};
}

// The number of the field that has this name, from 1, or zero.
size_t eb_column_number(const eb_table *table, const char *name);

// The most bytes that one of its rows takes in a message.
size_t eb_largest_row(const eb_table *table);

// Writes a sound table's schema, and returns its size. `to` has room for EB_MAX_SCHEMA.
size_t eb_schema_write(uint8_t *to, const eb_table *table);

// Says whether `schema`, which is not empty, has the form of one. `columns` has room for its
// fields, or for EB_MAX_COLUMNS. The names point into `schema`, and nothing in the table is checked
// yet.
bool eb_schema_read(eb_slice schema, eb_table *table, eb_column *columns);

#endif
