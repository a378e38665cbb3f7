// Reading an endpoint's tables. Nothing here changes them.
#include "tables/stream.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const eb_table *eb_find_table(const eb_endpoint *endpoint, const char *name) {
    const eb_declared *found =
        endpoint != NULL && name != NULL ? eb_declared_named(endpoint, name) : NULL;
    return found != NULL ? &found->schema->table : NULL;
}

const eb_type *eb_row_type(const eb_endpoint *endpoint, const eb_table *table) {
    eb_status status;
    const eb_declared *found = eb_declared_find(endpoint, table, &status);
    return found != NULL ? &found->row_type : NULL;
}

// The table, if it has rows to read.
static const eb_declared *find_batch(const eb_endpoint *self, const eb_table *table) {
    eb_status status;
    const eb_declared *found = eb_declared_find(self, table, &status);
    if (found != NULL && !found->incoming) {
        eb_log(self->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD,
               "the table goes %s, so this side has no rows to read",
               eb_direction_text(table->direction));
        return NULL;
    }
    return found;
}

eb_columns eb_rows_raw(const eb_endpoint *endpoint, const eb_table *table) {
    static const void *const none[EB_MAX_COLUMNS] = {0};
    const eb_declared *found = find_batch(endpoint, table);
    if (found == NULL || found->batch.count == 0) {
        return (eb_columns){.columns = none};
    }
    const eb_batch_columns *batch = &found->batch;
    return (eb_columns){batch->count, endpoint->is_server ? batch->sender : NULL,
                        (const void *const *)batch->columns, batch->order, .frame = batch->frame};
}

const uint64_t *eb_numbers_raw(const eb_endpoint *endpoint, const eb_table *table,
                               const char *field) {
    const eb_declared *found = find_batch(endpoint, table);
    if (found == NULL) {
        return NULL;
    }
    const size_t number = eb_column_number(table, field);
    if (number == 0 || table->columns[number - 1].kind != EB_ENTITY) {
        eb_log(endpoint->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD,
               "no Entity field has the name \"%s\"", field != NULL ? field : "");
        return NULL;
    }
    return found->batch.count != 0 ? found->batch.decoded[number - 1] : NULL;
}

static eb_table_stats stats_of(const eb_endpoint *self, const eb_declared *table) {
    eb_table_stats stats = {.rows_in = table->rows_in,
                            .rows_out = table->rows_out,
                            .refused = table->refused,
                            .unresolved = table->unresolved};
    stats.status = eb_declared_status(self, table, &stats.problem);
    stats.unreliable = self->is_server ? table->terms.unreliable
                                       : table->stream != NULL && table->stream->terms.unreliable;
    size_t *waiting = table->incoming ? &stats.waiting_in : &stats.waiting_out;
    for (size_t i = 0; i < self->connections.count; i++) {
        const eb_connection *each = self->connections.items[i];
        if (table->incoming && each->void_rows) {
            continue;
        }
        // A client's table may also have the rows of retired tables, or of an earlier connection.
        uint32_t place = 0;
        const eb_stream *stream = self->is_server ? eb_pointer_find(&each->streams, table->id)
                                                  : eb_pointer_next(&each->streams, &place);
        while (stream != NULL) {
            *waiting += stream->table == table ? eb_stream_waiting(stream) : 0;
            stream = self->is_server ? NULL : eb_pointer_next(&each->streams, &place);
        }
    }
    return stats;
}

eb_table_stats eb_table_stats_raw(const eb_endpoint *endpoint, const eb_table *table) {
    eb_status status;
    const eb_declared *found = eb_declared_find(endpoint, table, &status);
    return found != NULL
               ? stats_of(endpoint, found)
               : (eb_table_stats){.status = status, .problem = "the table is not declared"};
}

// An output that has refused bytes has no `write`.
EB_DETAIL_PRINTF(2, 3) static void dump_text(eb_output *output, const char *format, ...) {
    char text[2 * EB_PROBLEM_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (output->write != NULL && !output->write(output->context, text, strlen(text))) {
        output->write = NULL;
    }
}

static void dump_table(eb_output *output, const eb_table *table, eb_table_stats stats) {
    dump_text(output, "%s, %s%s (", table->name, eb_direction_text(table->direction),
              stats.unreliable ? ", unreliable" : "");
    for (size_t i = 0; i < table->column_count; i++) {
        char text[EB_COLUMN_TEXT_SIZE];
        dump_text(output, "%s%s", i != 0 ? ", " : "", eb_column_text(&table->columns[i], text));
    }
    dump_text(output, ")\n  in %" PRIu64 ", out %" PRIu64 ", waiting %zu, refused %" PRIu64,
              stats.rows_in, stats.rows_out, stats.waiting_in + stats.waiting_out, stats.refused);
    if (stats.unresolved != 0) {
        dump_text(output, ", unresolved %" PRIu64, stats.unresolved);
    }
    dump_text(output, "%s%s\n", stats.status != EB_OK ? "\n  no rows pass: " : "", stats.problem);
}

static eb_status dump_tables(const eb_endpoint *self, eb_output output) {
    if (output.write == NULL) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the output has no `write`");
    }
    for (size_t i = 0; i < self->tables.count; i++) {
        const eb_declared *table = self->tables.items[i];
        dump_table(&output, &table->schema->table, stats_of(self, table));
    }
    // What a client skips for want of a declaration is the first thing to look for.
    uint32_t place = 0;
    for (const eb_stream *stream;
         self->server != NULL &&
         (stream = eb_pointer_next(&self->server->streams, &place)) != NULL;) {
        if (eb_declared_named(self, stream->offer->table.name) == NULL) {
            dump_table(&output, &stream->offer->table,
                       (eb_table_stats){.status = EB_ERR_NOT_FOUND,
                                        .problem = "only the server has declared it",
                                        .refused = stream->skipped,
                                        .waiting_in = eb_stream_waiting(stream),
                                        .unreliable = stream->terms.unreliable});
        }
    }
    return output.write != NULL
               ? EB_OK
               : eb_log(self->bus, EB_ERR_IO, NULL, EB_WORLD, "the output refused the dump");
}

eb_status eb_endpoint_dump(eb_endpoint *endpoint, eb_output output) {
    const eb_status status = eb_endpoint_enter(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, dump_tables(endpoint, output));
}
