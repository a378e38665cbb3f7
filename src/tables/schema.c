#include "tables/schema.h"

#include "base/map.h"
#include "core/memory.h"

#include <stdio.h>

// A member's alignment, which some 32-bit ABIs set below that of a lone variable.
#define CELL(name, type) {name, sizeof(type), _Alignof(struct { type member; })}

static const struct {
    const char *name;
    size_t size;
    size_t alignment;
} cells[] = {
    [EB_BOOL] = CELL("Bool", bool),         [EB_I8] = CELL("I8", int8_t),
    [EB_I16] = CELL("I16", int16_t),        [EB_I32] = CELL("I32", int32_t),
    [EB_I64] = CELL("I64", int64_t),        [EB_U8] = CELL("U8", uint8_t),
    [EB_U16] = CELL("U16", uint16_t),       [EB_U32] = CELL("U32", uint32_t),
    [EB_U64] = CELL("U64", uint64_t),       [EB_F32] = CELL("F32", float),
    [EB_F64] = CELL("F64", double),         [EB_VEC3] = CELL("Vec3", eb_vec3),
    [EB_COLOR] = CELL("Color", eb_color),   [EB_ENTITY] = CELL("Entity", eb_address),
    [EB_TEXT] = CELL("Text", const char *), [EB_BYTES] = CELL("Bytes", eb_blob),
};

// Names reach logs and dumps, so they hold nothing that could start a line or drive a terminal.
static bool is_name(const char *name) {
    const uint8_t *bytes = (const uint8_t *)name;
    const size_t length = name != NULL ? eb_text_length(name, EB_MAX_TABLE_NAME + 1) : 0;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] < ' ' || bytes[i] == 0x7f || (bytes[i] == 0xc2 && bytes[i + 1] < 0xa0)) {
            return false;
        }
    }
    return length != 0 && length <= EB_MAX_TABLE_NAME && eb_text_prefix(bytes, length) == length;
}

static const char *column_fault(const eb_column *first, const eb_column *column) {
    if (!is_name(column->name)) {
        return "a field's name must be 1 to 127 bytes of UTF-8, with no control characters";
    }
    if (strcmp(column->name, "count") == 0 || strcmp(column->name, "sender") == 0) {
        return "the names \"count\" and \"sender\" are reserved";
    }
    if ((unsigned)column->kind > EB_COLOR) {
        return "a field must be a number, Bool, Vec3, Color, Entity, Text or Bytes";
    }
    if ((eb_encoded_size(column->kind) == 0) != (column->max_bytes != 0) ||
        column->max_bytes > EB_MAX_TEXT) {
        return "Bytes or Text takes a maximum from 1 to 255 bytes, and no other kind does";
    }
    for (const eb_column *other = first; other != column; other++) {
        if (strcmp(other->name, column->name) == 0) {
            return "two fields have one name";
        }
    }
    return NULL;
}

const char *eb_table_fault(const eb_table *table, size_t *field) {
    *field = 0;
    if (table == NULL) {
        return "the table is NULL";
    }
    if (!is_name(table->name)) {
        return "a table's name must be 1 to 127 bytes of UTF-8, with no control characters";
    }
    if (table->direction != EB_TO_SERVER && table->direction != EB_TO_CLIENTS) {
        return "the direction must be EB_TO_SERVER or EB_TO_CLIENTS";
    }
    if (table->column_count > EB_MAX_COLUMNS ||
        (table->columns == NULL && table->column_count != 0)) {
        return "the table's fields are NULL, or more than 64";
    }
    for (size_t i = 0; i < table->column_count; i++) {
        const char *fault = column_fault(table->columns, &table->columns[i]);
        if (fault != NULL) {
            *field = i + 1;
            return fault;
        }
    }
    return NULL;
}

uint32_t eb_table_name_key(const char *name) {
    return (uint32_t)eb_hash_text(0, name);
}

uint64_t eb_table_key(const eb_table *table) {
    size_t field = 0;
    if (eb_table_fault(table, &field) != NULL) {
        return 0;
    }
    uint64_t hash = eb_hash_text(table->direction, table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const eb_column *column = &table->columns[i];
        hash = eb_hash_number(eb_hash_text(hash, column->name),
                              (uint64_t)column->kind << 8 | column->max_bytes);
    }
    const uint64_t key = hash << 32 | UINT64_C(1) << 63 | eb_table_name_key(table->name);
    // Threads that race here store the same values.
    if (table->cache != NULL && EB_DETAIL_LOAD(table->cache->tag) == 0) {
        EB_DETAIL_STORE(table->cache->key, key);
        EB_DETAIL_STORE(table->cache->tag, eb_table_tag(table));
    }
    return key;
}

static size_t block_size(size_t columns, size_t encoded) {
    return sizeof(eb_schema) + columns * sizeof(eb_column) + encoded;
}

eb_schema *eb_schema_copy(eb_bus *bus, const eb_table *table) {
    uint8_t encoded[EB_MAX_SCHEMA];
    const size_t size = eb_schema_write(encoded, table);
    eb_schema *schema =
        eb_allocate(bus, block_size(table->column_count, size), _Alignof(eb_schema));
    if (schema != NULL) {
        schema->encoded =
            (eb_slice){memcpy(schema->columns + table->column_count, encoded, size), size};
        eb_schema_read(schema->encoded, &schema->table, schema->columns);
        schema->cache = (eb_type_cache){0};
        schema->table.cache = &schema->cache;
    }
    return schema;
}

void eb_schema_free(eb_bus *bus, eb_schema *schema) {
    if (schema != NULL) {
        eb_release(bus, schema, block_size(schema->table.column_count, schema->encoded.size),
                   _Alignof(eb_schema));
    }
}

const char *eb_column_text(const eb_column *column, char text[EB_COLUMN_TEXT_SIZE]) {
    if (column->max_bytes != 0) {
        snprintf(text, EB_COLUMN_TEXT_SIZE, "%s(%u) %s", cells[column->kind].name,
                 (unsigned)column->max_bytes, column->name);
    } else {
        snprintf(text, EB_COLUMN_TEXT_SIZE, "%s %s", cells[column->kind].name, column->name);
    }
    return text;
}

const char *eb_direction_text(eb_direction direction) {
    return direction == EB_TO_SERVER ? "to the server" : "to clients";
}

const char *eb_schema_parse(eb_slice bytes, eb_table *table, eb_column columns[EB_MAX_COLUMNS]) {
    size_t field = 0;
    return eb_schema_read(bytes, table, columns) ? eb_table_fault(table, &field)
                                                 : "it is truncated, or has more than 64 fields";
}

static bool can_be_key(eb_kind kind) {
    return (kind >= EB_I8 && kind <= EB_U64) || kind == EB_ENTITY;
}

const char *eb_terms_fault(const eb_table *table, eb_terms terms) {
    if (!terms.unreliable) {
        return terms.window != 0 ? NULL : "it has no window";
    }
    if (terms.key > table->column_count ||
        (terms.key != 0 && !can_be_key(table->columns[terms.key - 1].kind))) {
        return "the key must be an Entity or an integer field";
    }
    return eb_largest_row(table) <= EB_MAX_UNRELIABLE_ROW
               ? NULL
               : "a row of an unreliable table is limited to 1024 bytes, to fit one datagram";
}

// Appends to `problem` the fields of one table that the other lacks, and says whether there are
// any.
static bool list_extra(const eb_table *table, const eb_table *other, const char *whose,
                       char problem[EB_PROBLEM_SIZE]) {
    bool any = false;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        const size_t used = strlen(problem);
        if (eb_column_number(other, name) == 0) {
            snprintf(problem + used, EB_PROBLEM_SIZE - used, "%s\"%s\" is only %s",
                     used != 0 ? ", " : "", name, whose);
            any = true;
        }
    }
    return any;
}

eb_likeness eb_tables_compare(const eb_table *ours, const eb_table *theirs, const char *whose,
                              char problem[EB_PROBLEM_SIZE]) {
    if (ours->direction != theirs->direction) {
        snprintf(problem, EB_PROBLEM_SIZE, "it goes %s here, and %s %s",
                 eb_direction_text(ours->direction), eb_direction_text(theirs->direction), whose);
        return EB_INCOMPATIBLE;
    }
    bool moved = false;
    for (size_t i = 0; i < ours->column_count; i++) {
        const eb_column *here = &ours->columns[i];
        const size_t number = eb_column_number(theirs, here->name);
        const eb_column *there = number != 0 ? &theirs->columns[number - 1] : here;
        if (here->kind != there->kind || here->max_bytes != there->max_bytes) {
            char texts[2][EB_COLUMN_TEXT_SIZE];
            snprintf(problem, EB_PROBLEM_SIZE, "field %u is %s here, and %s %s", (unsigned)i + 1,
                     eb_column_text(here, texts[0]), eb_column_text(there, texts[1]), whose);
            return EB_INCOMPATIBLE;
        }
        moved |= number != i + 1;
    }
    problem[0] = '\0';
    const bool only_here = list_extra(ours, theirs, "here", problem);
    if (list_extra(theirs, ours, whose, problem) || only_here) {
        return EB_OTHER_FIELDS;
    }
    if (moved) {
        snprintf(problem, EB_PROBLEM_SIZE, "the fields have one order here, and another %s", whose);
    }
    return moved ? EB_REORDERED : EB_SAME;
}

eb_type eb_row_layout(const eb_table *table, eb_field *fields) {
    fields[0] = (eb_field){"sender", EB_KIND_U64, 0, sizeof(eb_user_id)};
    size_t end = sizeof(eb_user_id);
    for (size_t i = 0; i < table->column_count; i++) {
        const eb_column_kind kind = table->columns[i].kind;
        const size_t offset = eb_align_up(end, cells[kind].alignment);
        fields[i + 1] = (eb_field){table->columns[i].name, kind, offset, cells[kind].size};
        end = offset + cells[kind].size;
    }
    // No member is aligned more strictly than the sender.
    const size_t alignment = cells[EB_ENTITY].alignment;
    return (eb_type){.name = table->name,
                     .size = eb_align_up(end, alignment),
                     .alignment = alignment,
                     .fields = fields,
                     .field_count = table->column_count + 1};
}
