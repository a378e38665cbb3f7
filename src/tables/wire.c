#include "tables/wire.h"

#include "base/utf8.h"

enum { HEAD = 3, HAS_TABLE = 1, HAS_AMOUNT = 2, HAS_USER = 4 };

static const struct {
    const char *name;
    unsigned parts;
    size_t least_tail;
    size_t most_tail;
} forms[] = {
    // The version has to be read before a token's size can be judged.
    [EB_CLAUSE_HELLO] = {"HELLO", HAS_TABLE | HAS_AMOUNT, 0, UINT16_MAX},
    [EB_CLAUSE_WELCOME] = {"WELCOME", HAS_AMOUNT | HAS_USER, 0, 0},
    [EB_CLAUSE_TABLE] = {"TABLE", HAS_TABLE | HAS_AMOUNT, 1, EB_MAX_SCHEMA},
    [EB_CLAUSE_RETIRE] = {"RETIRE", HAS_TABLE, 0, 0},
    [EB_CLAUSE_ROWS] = {"ROWS", HAS_TABLE, 1, UINT16_MAX},
    [EB_CLAUSE_CREDIT] = {"CREDIT", HAS_TABLE | HAS_AMOUNT, 0, 0},
    [EB_CLAUSE_ROOM] = {"ROOM", HAS_AMOUNT, 0, 0},
    [EB_CLAUSE_CLOSE] = {"CLOSE", HAS_AMOUNT, 0, EB_MAX_TEXT},
};

const char *eb_clause_name(eb_clause_kind kind) {
    return forms[kind].name;
}

size_t eb_clause_write(uint8_t *to, const eb_clause *clause) {
    const unsigned parts = forms[clause->kind].parts;
    uint8_t *at = to + HEAD;
    at = parts & HAS_TABLE ? eb_store32(at, clause->table) : at;
    at = parts & HAS_AMOUNT ? eb_store32(at, clause->amount) : at;
    at = parts & HAS_USER ? eb_store64(at, clause->user) : at;
    if (clause->tail.size != 0) {
        memcpy(at, clause->tail.data, clause->tail.size);
    }
    const size_t body = (size_t)(at - to) - HEAD + clause->tail.size;
    to[0] = (uint8_t)clause->kind;
    to[1] = (uint8_t)body;
    to[2] = (uint8_t)(body >> 8);
    return HEAD + body;
}

static const uint8_t *take(eb_bytes *from, size_t size) {
    const uint8_t *taken = from->data;
    *from = (eb_bytes){from->data + size, from->size - size};
    return taken;
}

const char *eb_clause_read(eb_bytes *message, eb_clause *clause) {
    if (message->size < HEAD) {
        return "a message is truncated";
    }
    const uint8_t *head = take(message, HEAD);
    const size_t size = head[1] | (size_t)head[2] << 8;
    if (head[0] < EB_CLAUSE_HELLO || head[0] > EB_CLAUSE_CLOSE) {
        return "a clause is of an unknown kind";
    }
    if (size > message->size) {
        return "a message is truncated";
    }
    const unsigned parts = forms[head[0]].parts;
    const size_t fixed = (parts & HAS_TABLE ? 4U : 0U) + (parts & HAS_AMOUNT ? 4U : 0U) +
                         (parts & HAS_USER ? 8U : 0U);
    if (size < fixed + forms[head[0]].least_tail || size > fixed + forms[head[0]].most_tail) {
        return "a clause has the wrong size for its kind";
    }
    eb_bytes body = {take(message, size), size};
    clause->kind = (eb_clause_kind)head[0];
    clause->table = parts & HAS_TABLE ? eb_load32(take(&body, 4)) : 0;
    clause->amount = parts & HAS_AMOUNT ? eb_load32(take(&body, 4)) : 0;
    clause->user = parts & HAS_USER ? eb_load64(take(&body, 8)) : 0;
    clause->tail = body;
    return NULL;
}

static uint8_t *write_name(uint8_t *to, const char *name) {
    const size_t size = strlen(name) + 1;
    return (uint8_t *)memcpy(to, name, size) + size;
}

size_t eb_schema_write(uint8_t *to, const eb_table *table) {
    to[0] = (uint8_t)table->direction;
    uint8_t *at = write_name(to + 1, table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        at[0] = (uint8_t)table->columns[i].kind;
        at[1] = (uint8_t)table->columns[i].max_bytes;
        at = write_name(at + 2, table->columns[i].name);
    }
    return (size_t)(at - to);
}

static const char *read_name(eb_bytes *from) {
    const uint8_t *end = memchr(from->data, 0, from->size);
    return end != NULL ? (const char *)take(from, (size_t)(end - from->data) + 1) : NULL;
}

bool eb_schema_read(eb_bytes schema, eb_table *table, eb_column *columns) {
    *table = (eb_table){.direction = (eb_direction)*take(&schema, 1), .columns = columns};
    const char *name = table->name = read_name(&schema);
    while (name != NULL && schema.size > 2 && table->column_count < EB_MAX_COLUMNS) {
        const uint8_t *head = take(&schema, 2);
        name = read_name(&schema);
        columns[table->column_count++] = (eb_column){name, (eb_column_kind)head[0], head[1]};
    }
    return name != NULL && schema.size == 0;
}

// Whether eight bytes are all from 1 to 127.
static bool is_plain(const uint8_t *text) {
    const uint64_t ones = UINT64_MAX / 255;
    const uint64_t word = eb_load64(text);
    return ((word | (word - ones)) & ones << 7) == 0;
}

size_t eb_text_prefix(const uint8_t *text, size_t size) {
    size_t at = 0;
    while (size - at >= 8 && is_plain(text + at)) {
        at += 8;
    }
    for (size_t step = 1; at < size && step != 0; at += step) {
        uint32_t point = 0;
        step = text[at] != 0 ? eb_utf8_decode(text + at, size - at, &point) : 0;
    }
    return at;
}

size_t eb_text_length(const char *text, size_t most) {
    const char *end = memchr(text, 0, most);
    return end != NULL ? (size_t)(end - text) : most;
}
