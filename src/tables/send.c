// A flush writes each peer's message from what the connection is owed, so only rows are ever
// queued. Each step is marked as done once it is written: without memory, the rest waits.
#include "tables/endpoint.h"

static void transmit(eb_endpoint *self, eb_connection *connection, const uint8_t *message,
                     size_t size) {
    if (size == 0 || !connection->linked) {
        return;
    }
    const eb_status status =
        connection->transport->send(connection->context, connection->link, message, size);
    if (status != EB_OK) {
        eb_connection_fail(self, connection,
                           status == EB_ERR_MEMORY ? EB_REASON_MEMORY : EB_REASON_LOST,
                           "the transport could not send: %s", eb_status_name(status));
        // Whatever followed the gap would arrive out of order.
        eb_connection_unlink(connection);
    }
}

static void finish_message(eb_endpoint *self, eb_connection *connection) {
    transmit(self, connection, self->message.items, self->message.count);
    self->message.count = 0;
}

static bool put(eb_endpoint *self, eb_connection *connection, eb_clause clause) {
    const size_t most = EB_MAX_CLAUSE_HEAD + clause.tail.size;
    if (self->message.count + most > EB_MAX_MESSAGE) {
        finish_message(self, connection);
    }
    if (!eb_array_reserve(eb_memory_of(self->bus), &self->message, self->message.count + most)) {
        return false;
    }
    self->message.count += eb_clause_write(self->message.items + self->message.count, &clause);
    return true;
}

static bool put_tables(eb_endpoint *self, eb_connection *connection) {
    size_t first = self->tables.count;
    while (first != 0 && self->tables.items[first - 1]->id > connection->known) {
        first--;
    }
    for (size_t i = first; i < self->tables.count; i++) {
        const eb_declared *table = self->tables.items[i];
        if (!put(self, connection,
                 (eb_clause){EB_CLAUSE_TABLE, .table = table->id, .amount = table->options.window,
                             .tail = table->schema->encoded})) {
            return false;
        }
        connection->known = table->id;
    }
    return true;
}

static bool put_greeting(eb_endpoint *self, eb_connection *connection) {
    if (!connection->greeted) {
        const eb_clause welcome = {EB_CLAUSE_WELCOME, .amount = (uint32_t)self->desc.budget,
                                   .user = connection->user};
        const eb_clause hello = {EB_CLAUSE_HELLO, .table = EB_PROTOCOL_MAGIC,
                                 .amount = EB_PROTOCOL_VERSION,
                                 .tail = {connection->token.items, connection->token.count}};
        connection->greeted = put(self, connection, self->is_server ? welcome : hello);
    }
    return connection->greeted;
}

static bool put_stream(eb_endpoint *self, eb_connection *connection, eb_stream *stream) {
    if (eb_is_incoming(self, &stream->table->schema->table)) {
        const bool written =
            put(self, connection,
                (eb_clause){EB_CLAUSE_CREDIT, .table = stream->id, .amount = stream->owed});
        stream->owed = written ? 0 : stream->owed;
        return written;
    }
    while (stream->rows.first != NULL) {
        const eb_spool_chunk *chunk = stream->rows.first;
        if (chunk->rows != 0 && !put(self, connection,
                                     (eb_clause){EB_CLAUSE_ROWS, .table = stream->id,
                                                 .tail = {chunk->data, chunk->end}})) {
            return false;
        }
        stream->table->rows_out += chunk->rows;
        connection->bytes_out -= chunk->end;
        eb_spool_consume(self->bus, &stream->rows, chunk->rows, chunk->end);
    }
    return true;
}

static bool put_traffic(eb_endpoint *self, eb_connection *connection) {
    if (self->is_server && !connection->admitted) {
        return true;
    }
    if ((self->is_server && !put_tables(self, connection)) || !put_greeting(self, connection)) {
        return false;
    }
    while (connection->sending.first != NULL) {
        if (!put_stream(self, connection, connection->sending.first)) {
            return false;
        }
        eb_stream_delist(&connection->sending, NULL, connection->sending.first, EB_TO_SEND);
    }
    if (self->is_server && connection->owed != 0) {
        if (!put(self, connection,
                 (eb_clause){EB_CLAUSE_ROOM, .amount = (uint32_t)connection->owed})) {
            return false;
        }
        connection->owed = 0;
    }
    return true;
}

static bool put_close(eb_endpoint *self, eb_connection *connection) {
    const eb_bytes text = {(const uint8_t *)connection->message, strlen(connection->message)};
    return put(self, connection,
               (eb_clause){EB_CLAUSE_CLOSE, .amount = connection->reason, .tail = text});
}

// A client is held back at its pushes instead, and so is never over its budget.
static void check_backlog(eb_endpoint *self, eb_connection *connection) {
    const eb_transport *transport = connection->transport;
    connection->backlog =
        transport->backlog != NULL ? transport->backlog(connection->context, connection->link) : 0;
    if (self->is_server &&
        connection->backlog > self->desc.budget + self->catalog_bytes - connection->bytes_out) {
        eb_connection_fail_backlog(self, connection);
    }
}

static bool flush(eb_endpoint *self, eb_connection *connection) {
    check_backlog(self, connection);
    const eb_reason reason = connection->reason;
    const bool ending = reason != EB_REASON_NONE;
    bool written = true;
    if (!connection->by_peer) {
        const bool orderly = !ending || reason == EB_REASON_CLOSED || reason == EB_REASON_KICKED;
        written =
            (!orderly || put_traffic(self, connection)) && (!ending || put_close(self, connection));
        finish_message(self, connection);
    }
    if (ending && written) {
        eb_connection_unlink(connection);
    }
    return written;
}

eb_status eb_endpoint_send(eb_endpoint *self) {
    bool written = true;
    for (size_t i = 0; i < self->connections.count; i++) {
        if (self->connections.items[i]->linked) {
            written &= flush(self, self->connections.items[i]);
        }
    }
    for (size_t i = 0; i < self->carriers.count; i++) {
        const eb_carrier carrier = self->carriers.items[i];
        if (carrier.transport->flush != NULL) {
            carrier.transport->flush(carrier.context);
        }
    }
    return written ? EB_OK : eb_endpoint_no_memory(self, NULL, "a message");
}

void eb_send_retire(eb_endpoint *self, eb_connection *connection, uint32_t id) {
    uint8_t message[EB_MAX_CLAUSE_HEAD];
    transmit(self, connection, message,
             eb_clause_write(message, &(eb_clause){EB_CLAUSE_RETIRE, .table = id}));
}

eb_status eb_endpoint_flush(eb_endpoint *endpoint) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, eb_endpoint_send(endpoint));
}
