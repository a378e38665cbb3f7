#include "tables/stream.h"

static eb_stream *add_stream(eb_endpoint *self, eb_connection *connection, uint32_t id,
                             eb_format *format, eb_terms terms) {
    eb_stream *stream = eb_new(self->memory, eb_stream);
    if (stream == NULL || !eb_pointer_add(self->memory, &connection->streams, id, stream)) {
        eb_delete(self->memory, eb_stream, stream);
        return NULL;
    }
    stream->connection = connection;
    stream->format = format;
    stream->terms = terms;
    stream->id = id;
    stream->incoming = eb_is_incoming(self, format->sent);
    if (terms.unreliable) {
        eb_keyed_init(&stream->latest, format->largest_row);
        stream->next_unreliable = connection->unreliable;
        connection->unreliable = stream;
    }
    return stream;
}

eb_stream *eb_stream_for_table(eb_endpoint *self, eb_connection *connection, eb_declared *table) {
    eb_stream *stream = add_stream(self, connection, table->id, &table->format, table->terms);
    if (stream != NULL) {
        stream->table = table;
        stream->limit = table->incoming ? table->take_limit : table->send_limit;
    }
    return stream;
}

eb_stream *eb_stream_for_offer(eb_endpoint *self, eb_connection *connection, uint32_t id,
                               const eb_table *offer, eb_terms terms) {
    eb_schema *copy = eb_schema_copy(self->bus, offer);
    eb_format *format = copy != NULL ? eb_new(self->memory, eb_format) : NULL;
    if (format != NULL) {
        eb_format_init(format, &copy->table, NULL, NULL);
        eb_stream *stream = add_stream(self, connection, id, format, terms);
        if (stream != NULL) {
            stream->offer = copy;
            return stream;
        }
    }
    eb_delete(self->memory, eb_format, format);
    eb_schema_free(self->bus, copy);
    return NULL;
}

void eb_stream_owe(eb_stream *stream) {
    if (!stream->is_owing) {
        stream->is_owing = true;
        stream->next_owing = stream->connection->owing;
        stream->connection->owing = stream;
    }
}

void eb_stream_drain(eb_endpoint *self, eb_stream *stream) {
    eb_connection *connection = stream->connection;
    if (stream->terms.unreliable) {
        eb_map_free(self->memory, &stream->latest.rows);
        stream->floor = stream->newest + 1;
        eb_keyed_init(&stream->latest, stream->format->largest_row);
    }
    if (stream->rows == 0) {
        return;
    }
    eb_spool *spool = stream->incoming ? &connection->in : &connection->out;
    const size_t rows = stream->rows;
    const size_t before = spool->bytes;
    for (eb_run *run = eb_spool_first(spool); run != NULL; run = eb_spool_next(spool, run)) {
        if (run->rows != 0 && run->stream == stream) {
            eb_stream_spend(run, run->rows, (size_t)(run->end - run->start));
        }
    }
    eb_spool_compact(spool, spool->first);
    connection->strays_size = 0;
    // A server gives the bytes back, and a client has never spent them.
    if (self->is_server && stream->incoming) {
        connection->owed += before - spool->bytes;
    } else if (!self->is_server && !stream->incoming) {
        connection->owed -= before - spool->bytes;
        stream->owed -= (uint32_t)rows;
    }
}

void eb_stream_free(eb_endpoint *self, eb_stream *stream) {
    eb_connection *connection = stream->connection;
    eb_stream_drain(self, stream);
    for (eb_stream **at = &connection->owing; stream->is_owing; at = &(*at)->next_owing) {
        if (*at == stream) {
            *at = stream->next_owing;
            break;
        }
    }
    for (eb_stream **at = &connection->unreliable; stream->terms.unreliable;
         at = &(*at)->next_unreliable) {
        if (*at == stream) {
            *at = stream->next_unreliable;
            break;
        }
    }
    if (stream->table != NULL && stream->table->stream == stream) {
        stream->table->stream = NULL;
    }
    connection->mismatches -= stream->mismatch != NULL;
    eb_text_give(self->memory, stream->mismatch);
    eb_pointer_remove(&connection->streams, stream->id, stream);
    if (stream->offer != NULL) {
        eb_delete(self->memory, eb_format, stream->format);
        eb_schema_free(self->bus, stream->offer);
    }
    eb_delete(self->memory, eb_stream, stream);
}

void eb_stream_count_dropped(const eb_endpoint *self, eb_stream *stream, size_t rows) {
    eb_declared *table =
        stream->table != NULL ? stream->table : eb_declared_named(self, stream->format->sent->name);
    *(table != NULL ? &table->refused : &stream->skipped) += rows;
}

size_t eb_stream_check(eb_endpoint *self, eb_stream *stream, const eb_clause *clause) {
    const eb_table *table = stream->format->sent;
    if (!stream->incoming) {
        return eb_malformed(self, stream->connection, "rows came for %s, which goes %s",
                            table->name, eb_direction_text(table->direction));
    }
    if (stream->terms.unreliable != (clause->kind == EB_CLAUSE_LOOSE)) {
        return eb_malformed(self, stream->connection, "%s came for %s, which is %sreliable",
                            eb_clause_name(clause->kind), table->name,
                            stream->terms.unreliable ? "un" : "");
    }
    eb_row_fault fault;
    const size_t count = eb_rows_check(stream->format, clause->tail, &fault);
    if (count == 0) {
        eb_malformed(self, stream->connection, "%s: field \"%s\" %s", table->name, fault.field,
                     fault.problem);
    }
    return count;
}
