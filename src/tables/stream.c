#include "tables/endpoint.h"

eb_stream *eb_stream_create(eb_endpoint *self, eb_connection *connection, uint32_t id) {
    eb_stream *stream = eb_new(eb_memory_of(self->bus), eb_stream);
    if (stream == NULL || !eb_pointer_add(self->bus, &connection->streams, id, stream)) {
        eb_delete(eb_memory_of(self->bus), eb_stream, stream);
        return NULL;
    }
    stream->connection = connection;
    stream->id = id;
    return stream;
}

void eb_stream_delist(eb_stream_list *list, eb_stream *before, eb_stream *stream, eb_duty duty) {
    *(before != NULL ? &before->next[duty] : &list->first) = stream->next[duty];
    list->last = list->last == stream ? before : list->last;
    stream->listed[duty] = false;
}

static void seek_and_delist(eb_stream_list *list, eb_stream *stream, eb_duty duty) {
    eb_stream *before = NULL;
    for (eb_stream *at = list->first; at != stream; at = at->next[duty]) {
        before = at;
    }
    eb_stream_delist(list, before, stream, duty);
}

void eb_connection_release(const eb_endpoint *self, eb_connection *connection, size_t bytes) {
    connection->bytes_in -= bytes;
    connection->owed += self->is_server ? bytes : 0;
}

void eb_stream_drain(eb_endpoint *self, eb_stream *stream) {
    eb_connection *connection = stream->connection;
    if (stream->listed[EB_TO_PUBLISH]) {
        seek_and_delist(&stream->table->waiting, stream, EB_TO_PUBLISH);
    }
    if (stream->listed[EB_TO_SEND]) {
        seek_and_delist(&connection->sending, stream, EB_TO_SEND);
    }
    if (stream->rows.rows != 0) {
        const eb_schema *schema = self->is_server ? stream->table->schema : stream->offer;
        if (eb_is_incoming(self, &schema->table)) {
            eb_connection_release(self, connection, stream->rows.bytes);
        } else {
            connection->bytes_out -= stream->rows.bytes;
            connection->owed -= self->is_server ? 0 : stream->rows.bytes;
        }
    }
    eb_spool_clear(self->bus, &stream->rows);
}

void eb_stream_free(eb_endpoint *self, eb_stream *stream) {
    eb_stream_drain(self, stream);
    if (stream->table != NULL && stream->table->stream == stream) {
        stream->table->stream = NULL;
    }
    eb_pointer_remove(&stream->connection->streams, stream->id, stream);
    eb_schema_free(self->bus, stream->offer);
    eb_delete(eb_memory_of(self->bus), eb_stream, stream);
}
