// Reading an endpoint's tables. Nothing here changes them, so hooks may call it all.
#include "tables/endpoint.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const eb_declared *find(const eb_endpoint *self, const eb_table *table, eb_status *status) {
    *status = EB_ERR_ARGUMENT;
    if (self == NULL) {
        eb_endpoint_refuse(NULL);
        return NULL;
    }
    return eb_declared_find(self, table, status);
}

const eb_table *eb_find_table(const eb_endpoint *endpoint, const char *name) {
    const eb_declared *found =
        endpoint != NULL && name != NULL ? eb_declared_named(endpoint, name) : NULL;
    return found != NULL ? &found->schema->table : NULL;
}

const eb_type *eb_row_type(const eb_endpoint *endpoint, const eb_table *table) {
    eb_status status;
    const eb_declared *found = find(endpoint, table, &status);
    return found != NULL ? &found->row_type : NULL;
}

eb_columns eb_rows_raw(const eb_endpoint *endpoint, const eb_table *table) {
    static const void *const none[EB_MAX_COLUMNS] = {0};
    eb_status status;
    const eb_declared *found = find(endpoint, table, &status);
    if (found != NULL && !eb_is_incoming(endpoint, table)) {
        eb_log(endpoint->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD,
               "the table goes %s, so this side has no rows to read",
               eb_direction_text(table->direction));
        found = NULL;
    }
    if (found == NULL || found->count == 0) {
        return (eb_columns){.columns = none};
    }
    return (eb_columns){found->count, found->sender, (const void *const *)found->columns};
}

static eb_table_stats stats_of(const eb_endpoint *self, const eb_declared *table) {
    eb_table_stats stats = {
        .rows_in = table->rows_in, .rows_out = table->rows_out, .refused = table->refused};
    stats.status = eb_declared_status(self, table, &stats.problem);
    for (const eb_stream *at = table->waiting.first; at != NULL; at = at->next[EB_TO_PUBLISH]) {
        stats.waiting_in += at->connection->void_rows ? 0 : at->rows.rows;
    }
    if (!eb_is_incoming(self, &table->schema->table)) {
        for (size_t i = 0; i < self->connections.count; i++) {
            const eb_stream *stream =
                self->is_server ? eb_pointer_find(&self->connections.items[i]->streams, table->id)
                                : table->stream;
            const bool counts = stream != NULL && stream->connection == self->connections.items[i];
            stats.waiting_out += counts ? stream->rows.rows : 0;
        }
    }
    return stats;
}

eb_table_stats eb_table_stats_raw(const eb_endpoint *endpoint, const eb_table *table) {
    eb_status status;
    const eb_declared *found = find(endpoint, table, &status);
    return found != NULL
               ? stats_of(endpoint, found)
               : (eb_table_stats){.status = status, .problem = "the table is not declared"};
}

typedef struct printer {
    char *text;
    size_t size;
    size_t length;
} printer;

EB_DETAIL_PRINTF(2, 3) static void print(printer *out, const char *format, ...) {
    const size_t left = out->length < out->size ? out->size - out->length : 0;
    va_list arguments;
    va_start(arguments, format);
    const int length =
        vsnprintf(left != 0 ? out->text + out->length : NULL, left, format, arguments);
    va_end(arguments);
    out->length += length > 0 ? (size_t)length : 0;
}

static void print_table(printer *out, const eb_table *table, eb_table_stats stats) {
    print(out, "%s, %s (", table->name, eb_direction_text(table->direction));
    for (size_t i = 0; i < table->column_count; i++) {
        char text[EB_COLUMN_TEXT_SIZE];
        print(out, "%s%s", i != 0 ? ", " : "", eb_column_text(&table->columns[i], text));
    }
    print(out, ")\n  in %" PRIu64 ", out %" PRIu64 ", waiting %zu, refused %" PRIu64 "\n",
          stats.rows_in, stats.rows_out, stats.waiting_in + stats.waiting_out, stats.refused);
    if (stats.status != EB_OK) {
        print(out, "  no rows pass: %s\n", stats.problem);
    }
}

size_t eb_endpoint_dump(const eb_endpoint *endpoint, char *text, size_t size) {
    printer out = {text, text != NULL ? size : 0, 0};
    if (out.size != 0) {
        text[0] = '\0';
    }
    for (size_t i = 0; endpoint != NULL && i < endpoint->tables.count; i++) {
        const eb_declared *table = endpoint->tables.items[i];
        print_table(&out, &table->schema->table, stats_of(endpoint, table));
    }
    // What a client skips for want of a declaration is the first thing to look for.
    const eb_map *streams =
        endpoint != NULL && endpoint->server != NULL ? &endpoint->server->streams : NULL;
    for (uint32_t number = 1; streams != NULL && number < streams->slots.end; number++) {
        const eb_stream *stream = eb_pointer_at(streams, number);
        if (stream != NULL && eb_declared_named(endpoint, stream->offer->table.name) == NULL) {
            print_table(&out, &stream->offer->table,
                        (eb_table_stats){.status = EB_ERR_NOT_FOUND,
                                         .problem = "only the server has declared it",
                                         .refused = stream->skipped,
                                         .waiting_in = stream->rows.rows});
        }
    }
    return out.length;
}
