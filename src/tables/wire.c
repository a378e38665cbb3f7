#include "tables/wire.h"

#include "base/utf8.h"

enum { HEAD = 3, HAS_TABLE = 1, HAS_AMOUNT = 2, HAS_NUMBER = 4 };

static const struct {
    const char *name;
    unsigned parts;
    size_t least_tail;
    size_t most_tail;
} forms[] = {
    // The version has to be read before a token's size can be judged.
    [EB_CLAUSE_HELLO] = {"HELLO", HAS_TABLE | HAS_AMOUNT, 0, UINT16_MAX},
    [EB_CLAUSE_WELCOME] = {"WELCOME", HAS_AMOUNT | HAS_NUMBER, 0, 0},
    [EB_CLAUSE_TABLE] = {"TABLE", HAS_TABLE | HAS_AMOUNT, 1, EB_MAX_SCHEMA},
    [EB_CLAUSE_RETIRE] = {"RETIRE", HAS_TABLE, 0, 0},
    [EB_CLAUSE_ROWS] = {"ROWS", HAS_TABLE, 1, UINT16_MAX},
    [EB_CLAUSE_CREDIT] = {"CREDIT", HAS_TABLE | HAS_AMOUNT, 0, 0},
    [EB_CLAUSE_ROOM] = {"ROOM", HAS_AMOUNT, 0, 0},
    [EB_CLAUSE_CLOSE] = {"CLOSE", HAS_AMOUNT, 0, EB_MAX_TEXT},
    [EB_CLAUSE_FRAME] = {"FRAME", HAS_NUMBER, 0, 0},
    [EB_CLAUSE_DIFFERS] = {"DIFFERS", HAS_TABLE, 1, EB_MAX_SCHEMA},
    [EB_CLAUSE_SERIAL] = {"SERIAL", HAS_AMOUNT | HAS_NUMBER, 0, 0},
    [EB_CLAUSE_LOOSE] = {"LOOSE", HAS_TABLE | HAS_AMOUNT | HAS_NUMBER, 1, EB_MAX_DATAGRAM},
    [EB_CLAUSE_ACK] = {"ACK", HAS_NUMBER, 0, EB_ACK_BITS / 8},
};

const char *eb_clause_name(eb_clause_kind kind) {
    return forms[kind].name;
}

size_t eb_clause_write(uint8_t *to, const eb_clause *clause) {
    const unsigned parts = forms[clause->kind].parts;
    uint8_t *at = to + HEAD;
    at = parts & HAS_TABLE ? eb_store32(at, clause->table) : at;
    at = parts & HAS_AMOUNT ? eb_store32(at, clause->amount) : at;
    at = parts & HAS_NUMBER ? eb_store64(at, clause->number) : at;
    if (clause->tail.size != 0) {
        memcpy(at, clause->tail.data, clause->tail.size);
    }
    const size_t body = (size_t)(at - to) - HEAD + clause->tail.size;
    to[0] = (uint8_t)clause->kind;
    eb_store16(to + 1, (uint16_t)body);
    return HEAD + body;
}

size_t eb_clause_extend(uint8_t *head, eb_slice more) {
    const size_t body = eb_load16(head + 1);
    memcpy(head + HEAD + body, more.data, more.size);
    eb_store16(head + 1, (uint16_t)(body + more.size));
    return more.size;
}

const char *eb_clause_read(eb_slice *message, eb_clause *clause) {
    if (message->size < HEAD) {
        return "a message is truncated";
    }
    const uint8_t *head = eb_slice_take(message, HEAD);
    const size_t size = eb_load16(head + 1);
    if (head[0] < EB_CLAUSE_HELLO || head[0] > EB_CLAUSE_ACK) {
        return "a clause is of an unknown kind";
    }
    if (size > message->size) {
        return "a message is truncated";
    }
    const unsigned parts = forms[head[0]].parts;
    const size_t fixed = (parts & HAS_TABLE ? 4U : 0U) + (parts & HAS_AMOUNT ? 4U : 0U) +
                         (parts & HAS_NUMBER ? 8U : 0U);
    if (size < fixed + forms[head[0]].least_tail || size > fixed + forms[head[0]].most_tail) {
        return "a clause has the wrong size for its kind";
    }
    eb_slice body = {eb_slice_take(message, size), size};
    clause->kind = (eb_clause_kind)head[0];
    clause->table = parts & HAS_TABLE ? eb_load32(eb_slice_take(&body, 4)) : 0;
    clause->amount = parts & HAS_AMOUNT ? eb_load32(eb_slice_take(&body, 4)) : 0;
    clause->number = parts & HAS_NUMBER ? eb_load64(eb_slice_take(&body, 8)) : 0;
    clause->tail = body;
    return NULL;
}

bool eb_message_has_rows(const void *message, size_t size) {
    eb_slice left = {message, message != NULL ? size : 0};
    for (eb_clause clause; eb_clause_read(&left, &clause) == NULL;) {
        if (clause.kind == EB_CLAUSE_ROWS || clause.kind == EB_CLAUSE_LOOSE) {
            return true;
        }
    }
    return false;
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

static const char *take_schema_name(eb_slice *from) {
    const uint8_t *end = memchr(from->data, 0, from->size);
    return end != NULL ? (const char *)eb_slice_take(from, (size_t)(end - from->data) + 1) : NULL;
}

bool eb_schema_read(eb_slice schema, eb_table *table, eb_column *columns) {
    *table = (eb_table){.direction = (eb_direction)*eb_slice_take(&schema, 1), .columns = columns};
    const char *name = table->name = take_schema_name(&schema);
    while (name != NULL && schema.size > 2 && table->column_count < EB_MAX_COLUMNS) {
        const uint8_t *head = eb_slice_take(&schema, 2);
        name = take_schema_name(&schema);
        columns[table->column_count++] = (eb_column){name, (eb_column_kind)head[0], head[1]};
    }
    return name != NULL && schema.size == 0;
}

size_t eb_column_number(const eb_table *table, const char *name) {
    for (size_t i = 0; name != NULL && i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) == 0) {
            return i + 1;
        }
    }
    return 0;
}

size_t eb_largest_row(const eb_table *table) {
    size_t size = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const eb_column *column = &table->columns[i];
        size += column->max_bytes != 0 ? 1 + column->max_bytes : eb_encoded_size(column->kind);
    }
    return size != 0 ? size : 1;
}

// Whether eight bytes are all from 1 to 127.
EB_DETAIL_INLINE bool is_ascii(const uint8_t *text) {
    const uint64_t ones = UINT64_MAX / 255;
    const uint64_t word = eb_load64(text);
    return ((word | (word - ones)) & ones << 7) == 0;
}

size_t eb_text_prefix(const uint8_t *text, size_t size) {
    size_t at = 0;
    while (size - at >= 8 && is_ascii(text + at)) {
        at += 8;
    }
    if (size >= 8 && size - at < 8 && is_ascii(text + size - 8)) {
        return size;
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
