// A stream's life, and the rows that it has waiting.
#ifndef EB_TABLES_STREAM_H
#define EB_TABLES_STREAM_H

#include "tables/state.h"

// A server's stream for one of its tables, or a client's for one that is offered, which it copies.
// NULL if there is no memory.
eb_stream *eb_stream_for_table(eb_endpoint *self, eb_connection *connection, eb_declared *table);
eb_stream *eb_stream_for_offer(eb_endpoint *self, eb_connection *connection, uint32_t id,
                               const eb_table *offer, eb_terms terms);
void eb_stream_free(eb_endpoint *self, eb_stream *stream);

// A server's stream for this table and connection, made if need be.
static inline eb_stream *eb_stream_of(eb_endpoint *self, eb_connection *connection,
                                      eb_declared *table) {
    eb_stream *stream = eb_pointer_find(&connection->streams, table->id);
    return EB_LIKELY(stream != NULL) ? stream : eb_stream_for_table(self, connection, table);
}

// Rows that wait to be sent or published.
static inline size_t eb_stream_waiting(const eb_stream *stream) {
    return stream->rows + stream->latest.lines[EB_WAITING].count;
}

// Whether this many unreliable rows are all that a stream may keep: what fits the budget, but no
// fewer than the default limit or its own.
static inline bool eb_stream_is_full(const eb_endpoint *self, const eb_stream *stream,
                                     size_t rows) {
    return rows >= EB_DEFAULT_UNRELIABLE_LIMIT &&
           (rows >= stream->limit || stream->limit == UINT32_MAX) &&
           rows >= self->desc.budget / eb_keyed_stride(&stream->latest);
}

// Has the next flush send what the stream owes.
void eb_stream_owe(eb_stream *stream);

// Takes rows that were sent, published or dropped off the front of one of the stream's runs.
static inline void eb_stream_spend(eb_run *run, size_t rows, size_t size) {
    eb_stream *stream = run->stream;
    stream->rows -= rows;
    stream->bytes -= stream->incoming ? size : 0;
    run->order += rows;
    eb_spool_spend(stream->incoming ? &stream->connection->in : &stream->connection->out, run, rows,
                   size);
}

// Drops the rows that wait.
void eb_stream_drain(eb_endpoint *self, eb_stream *stream);

// Counts rows that the stream has dropped: for the table of its name, if there is one.
void eb_stream_count_dropped(const eb_endpoint *self, eb_stream *stream, size_t rows);

// Checks rows that came for the stream in a clause. Gives their number, or zero after it has ended
// the connection.
size_t eb_stream_check(eb_endpoint *self, eb_stream *stream, const eb_clause *clause);

#endif
