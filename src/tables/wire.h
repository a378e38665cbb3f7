// The table protocol's bytes, as docs/table-protocol.md gives them. Nothing here has state.
#ifndef EB_TABLES_WIRE_H
#define EB_TABLES_WIRE_H

#include <eventbus/tables.h>

#include <string.h>

enum {
    EB_PROTOCOL_MAGIC = 0x42544245, // "EBTB"
    EB_PROTOCOL_VERSION = 1,
    EB_MAX_ROW = EB_MAX_COLUMNS * (1 + EB_MAX_TEXT),
    EB_MAX_SCHEMA = 1 + (EB_MAX_TABLE_NAME + 1) + EB_MAX_COLUMNS * (2 + EB_MAX_TABLE_NAME + 1),
    EB_MAX_CLAUSE_HEAD = 15, // All but a clause's tail.
};

typedef struct eb_bytes {
    const uint8_t *data;
    size_t size;
} eb_bytes;

static inline uint32_t eb_load32(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t eb_load64(const uint8_t *at) {
    return eb_load32(at) | (uint64_t)eb_load32(at + 4) << 32;
}

// Compilers merge the four loads above into one, but not always four stores. So this finds the
// word that has those bytes in memory, which on a little-endian machine is the value itself.
static inline uint8_t *eb_store32(uint8_t *at, uint32_t value) {
    const uint32_t word = eb_load32((const uint8_t *)&value);
    memcpy(at, &word, sizeof word);
    return at + sizeof word;
}

static inline uint8_t *eb_store64(uint8_t *at, uint64_t value) {
    return eb_store32(eb_store32(at, (uint32_t)value), (uint32_t)(value >> 32));
}

// How many of the first bytes are whole UTF-8 characters other than U+0000.
size_t eb_text_prefix(const uint8_t *text, size_t size);

// The length of a string, or `most` if it is longer. It reads no further.
size_t eb_text_length(const char *text, size_t most);

typedef enum eb_clause_kind {
    EB_CLAUSE_HELLO = 1, // table: the magic. amount: the version. tail: the token.
    EB_CLAUSE_WELCOME,   // amount: the server's budget. user.
    EB_CLAUSE_TABLE,     // table. amount: its window. tail: its schema.
    EB_CLAUSE_RETIRE,    // table.
    EB_CLAUSE_ROWS,      // table. tail: the rows.
    EB_CLAUSE_CREDIT,    // table. amount: rows that were published.
    EB_CLAUSE_ROOM,      // amount: bytes that no longer wait.
    EB_CLAUSE_CLOSE,     // amount: the reason. tail: the message.
} eb_clause_kind;

// One clause of a message.
typedef struct eb_clause {
    eb_clause_kind kind;
    uint32_t table;
    uint32_t amount;
    eb_user_id user;
    eb_bytes tail;
} eb_clause;

const char *eb_clause_name(eb_clause_kind kind);

// Writes a clause, and returns its size. `to` has room for EB_MAX_CLAUSE_HEAD and the tail.
size_t eb_clause_write(uint8_t *to, const eb_clause *clause);

// Takes the first clause off a message, or says what is wrong. Its tail points into the message.
const char *eb_clause_read(eb_bytes *message, eb_clause *clause);

// Writes a sound table's schema, and returns its size. `to` has room for EB_MAX_SCHEMA.
size_t eb_schema_write(uint8_t *to, const eb_table *table);

// Says whether `schema`, which is not empty, has the form of one. `columns` has room for its
// fields, or for EB_MAX_COLUMNS. The names point into `schema`, and nothing in the table is checked
// yet.
bool eb_schema_read(eb_bytes schema, eb_table *table, eb_column *columns);

// Why a row is refused.
typedef struct eb_row_fault {
    const char *field;
    const char *problem;
} eb_row_fault;

// Checks the first row of `rows`, and returns its size, or zero with a fault.
size_t eb_row_check(const eb_table *table, eb_bytes rows, eb_row_fault *fault);

// Encodes a struct whose members are `fields`, and returns its size, or zero with a fault. `to`
// has room for EB_MAX_ROW.
size_t eb_row_write(uint8_t *to, const eb_table *table, const eb_field *fields, const void *row,
                    const eb_endpoint_desc *hooks, eb_row_fault *fault);

// Decodes a checked row into place `index` of each column, and returns its size. Its strings go to
// `*text`, which moves on by at most that size. An entity is left as the sender's number.
size_t eb_row_read(const uint8_t *from, const eb_table *table, void *const *columns, size_t index,
                   char **text);

#endif
