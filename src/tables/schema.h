// Checking, copying and comparing the descriptors of tables.
#ifndef EB_TABLES_SCHEMA_H
#define EB_TABLES_SCHEMA_H

#include "core/memory.h"
#include "tables/wire.h"

// A sound descriptor in one block. Its names point into its encoding.
typedef struct eb_schema {
    eb_table table;
    eb_slice encoded;
    eb_type_cache cache;
    eb_column columns[];
} eb_schema;

// Room for any text that the functions below write.
enum { EB_PROBLEM_SIZE = 512, EB_COLUMN_TEXT_SIZE = EB_MAX_TABLE_NAME + 32 };

// What is wrong with a descriptor, or NULL. `field` gets the number of the one at fault, or zero.
const char *eb_table_fault(const eb_table *table, size_t *field);

// The hash of a table's name, which is also the low half of its key.
uint32_t eb_table_name_key(const char *name);

// A hash of the whole descriptor, kept in its cache. Zero if the descriptor is not sound.
uint64_t eb_table_key(const eb_table *table);

// Tells a descriptor from a copy that was changed, and still has its cache. It is never zero.
static inline uint32_t eb_table_tag(const eb_table *table) {
    const uintptr_t places = (uintptr_t)table->name + 31 * (uintptr_t)table->columns;
    return (uint32_t)(places + (table->column_count << 20)) << 2 |
           (table->direction == EB_TO_SERVER ? 1 : 2);
}

// The key in a descriptor's cache, or zero.
static inline uint64_t eb_table_cached_key(const eb_table *table) {
    return table != NULL && table->cache != NULL &&
                   EB_DETAIL_LOAD(table->cache->tag) == eb_table_tag(table)
               ? EB_DETAIL_LOAD(table->cache->key)
               : 0;
}

// A copy of a sound descriptor, or NULL.
eb_schema *eb_schema_copy(eb_bus *bus, const eb_table *table);
void eb_schema_free(eb_bus *bus, eb_schema *schema);

// Reads and checks a peer's schema, whose names stay in `bytes`. Gives what is wrong, or NULL.
const char *eb_schema_parse(eb_slice bytes, eb_table *table, eb_column columns[EB_MAX_COLUMNS]);

// What stops a sound table's rows from travelling on these terms, or NULL.
const char *eb_terms_fault(const eb_table *table, eb_terms terms);

typedef enum eb_likeness {
    EB_SAME,
    EB_REORDERED,    // They have the same fields, in another order.
    EB_OTHER_FIELDS, // One has fields that the other lacks.
    EB_INCOMPATIBLE, // The direction differs, or a field's kind.
} eb_likeness;

// Compares two sound descriptors by their fields' names. Unless they are the same, it writes how
// they differ.
eb_likeness eb_tables_compare(const eb_table *ours, const eb_table *theirs, const char *whose,
                              char problem[EB_PROBLEM_SIZE]);

// Lays out a row as C would. `fields` gets `sender` and then one for each column.
eb_type eb_row_layout(const eb_table *table, eb_field *fields);

// Such as "Text(32) note".
const char *eb_column_text(const eb_column *column, char text[EB_COLUMN_TEXT_SIZE]);
const char *eb_direction_text(eb_direction direction);

#endif
