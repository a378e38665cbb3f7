// On a client, rows for a table that it has not declared. They wait for the declaration, but only
// in budget that nothing else needs, since it may never come.
#include "tables/endpoint.h"

// The stream with the most bytes of strays, or NULL. The arriving one may have none so far.
static eb_stream *largest(eb_stream *arriving) {
    const eb_connection *connection = arriving->connection;
    eb_stream *found = arriving->table == NULL ? arriving : NULL;
    for (uint32_t number = 1; number < connection->streams.slots.end; number++) {
        eb_stream *stream = eb_pointer_at(&connection->streams, number);
        if (stream != NULL && stream->table == NULL &&
            stream->rows.bytes > (found != NULL ? found->rows.bytes : 0)) {
            found = stream;
        }
    }
    return found;
}

void eb_strays_count(const eb_endpoint *self, eb_stream *stream, size_t rows) {
    eb_declared *refused = eb_declared_named(self, stream->offer->table.name);
    *(refused != NULL ? &refused->refused : &stream->skipped) += rows;
}

void eb_strays_skip(eb_endpoint *self, eb_stream *stream) {
    stream->skipping = true;
    eb_strays_count(self, stream, stream->rows.rows);
    eb_stream_drain(self, stream);
}

bool eb_strays_yield(eb_endpoint *self, eb_stream *arriving) {
    eb_stream *stream = largest(arriving);
    if (stream != NULL) {
        eb_log(self->bus, EB_OK, stream->offer->table.name, EB_WORLD,
               "the client has not declared the table, and has no more room to keep its rows: "
               "they are dropped until it does");
        eb_strays_skip(self, stream);
    }
    return stream != NULL;
}

void eb_strays_abandon(eb_endpoint *self, eb_connection *connection) {
    for (uint32_t number = 1; number < connection->streams.slots.end; number++) {
        eb_stream *stream = eb_pointer_at(&connection->streams, number);
        if (stream != NULL && stream->table == NULL) {
            eb_strays_skip(self, stream);
        }
    }
}
