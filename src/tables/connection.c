// How connections begin and end.
#include "tables/endpoint.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const char *eb_reason_name(eb_reason reason) {
    static const char *const names[] = {
        [EB_REASON_NONE] = "no reason",
        [EB_REASON_CLOSED] = "closed",
        [EB_REASON_KICKED] = "kicked",
        [EB_REASON_REFUSED] = "not admitted",
        [EB_REASON_VERSION] = "another protocol version",
        [EB_REASON_FULL] = "the server is full",
        [EB_REASON_TIMEOUT] = "timed out",
        [EB_REASON_LOST] = "the link was lost",
        [EB_REASON_MALFORMED] = "a malformed message",
        [EB_REASON_OVERRUN] = "too many rows came in",
        [EB_REASON_BACKLOG] = "too many rows waited to go out",
        [EB_REASON_MEMORY] = "out of memory",
    };
    return (unsigned)reason <= EB_REASON_MEMORY ? names[reason] : "unknown reason";
}

// Copies as much as fits and is UTF-8, so that the text can go into a message.
static void keep_text(char *to, size_t size, const char *text) {
    const size_t length = eb_text_prefix((const uint8_t *)text, eb_text_length(text, size - 1));
    memcpy(to, text, length);
    to[length] = '\0';
}

void eb_connection_end(eb_connection *connection, eb_reason reason, const char *message) {
    if (eb_is_open(connection)) {
        connection->reason = reason;
        keep_text(connection->message, sizeof connection->message,
                  message != NULL && message[0] != '\0' ? message : eb_reason_name(reason));
    }
}

bool eb_connection_fail(eb_endpoint *self, eb_connection *connection, eb_reason reason,
                        const char *format, ...) {
    if (!eb_is_open(connection)) {
        return false;
    }
    char message[EB_PROBLEM_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    eb_connection_end(connection, reason, message);
    connection->void_rows = reason != EB_REASON_LOST;
    // A peer's fault is no failure of the host's call, so it is a warning.
    eb_log(self->bus, reason == EB_REASON_MEMORY ? EB_ERR_MEMORY : EB_OK, NULL, EB_WORLD,
           "ending the connection with %s (user %" PRIu64 "): %s", connection->origin,
           connection->user, message);
    return false;
}

void eb_connection_fail_backlog(eb_endpoint *self, eb_connection *connection) {
    eb_connection_fail(self, connection, EB_REASON_BACKLOG,
                       "the rows that wait to go out are past the budget of %zu bytes",
                       self->desc.budget);
}

void eb_connection_unlink(eb_connection *connection) {
    const bool linked = connection->linked;
    connection->linked = false;
    if (linked && connection->transport->close != NULL) {
        connection->transport->close(connection->context, connection->link,
                                     connection->by_peer ? EB_REASON_NONE : connection->reason);
    }
}

void eb_connection_free(eb_endpoint *self, eb_connection *connection) {
    for (uint32_t number = 1; number < connection->streams.slots.end; number++) {
        eb_stream *stream = eb_pointer_at(&connection->streams, number);
        if (stream != NULL) {
            eb_stream_free(self, stream);
        }
    }
    self->server = self->server != connection ? self->server : NULL;
    eb_pointer_remove(&self->connections_by_id, connection->id, connection);
    eb_pointer_remove(&self->connections_by_user, connection->user, connection);
    eb_map_free(eb_memory_of(self->bus), &connection->streams);
    eb_array_free(eb_memory_of(self->bus), &connection->token);
    eb_delete(eb_memory_of(self->bus), eb_connection, connection);
}

static eb_status check_opening(const eb_endpoint *self, const eb_peer_desc *desc) {
    if (desc == NULL || desc->transport == NULL || desc->transport->send == NULL ||
        (desc->token == NULL && desc->token_size != 0)) {
        eb_log(self->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "a connection needs a transport that can send, and its token if that has a size");
        return EB_ERR_ARGUMENT;
    }
    if (desc->token_size > EB_MAX_TOKEN) {
        return eb_log(self->bus, EB_ERR_LIMIT, NULL, EB_WORLD, "a token is limited to %d bytes",
                      EB_MAX_TOKEN);
    }
    if (self->server != NULL && eb_is_open(self->server)) {
        return eb_log(self->bus, EB_ERR_DUPLICATE, NULL, EB_WORLD,
                      "the client has a connection already");
    }
    if (self->is_server && self->connections.count >= self->desc.max_peers) {
        return eb_log(self->bus, EB_ERR_FULL, NULL, EB_WORLD,
                      "the server is full, with %" PRIu32 " peers", self->desc.max_peers);
    }
    return EB_OK;
}

// A client's tables wait for the new server's word, and nothing of the old one's is published.
static void start_over(eb_endpoint *self, eb_connection *connection) {
    if (self->server != NULL) {
        self->server->void_rows = true;
    }
    self->server = connection;
    for (size_t i = 0; i < self->tables.count; i++) {
        self->tables.items[i]->stream = NULL;
        self->tables.items[i]->verdict = EB_OK;
    }
}

static eb_status open_peer(eb_endpoint *self, const eb_peer_desc *desc, eb_peer *peer) {
    const eb_status status = check_opening(self, desc);
    if (status != EB_OK) {
        return status;
    }
    eb_connection *connection = eb_new(eb_memory_of(self->bus), eb_connection);
    if (connection == NULL) {
        return eb_endpoint_no_memory(self, NULL, "a connection");
    }
    connection->id = ++self->last_connection;
    eb_map_init(&connection->streams, sizeof(eb_pointer_slot));
    if (!eb_array_reserve(eb_memory_of(self->bus), &connection->token, desc->token_size) ||
        !eb_pointer_add(self->bus, &self->connections_by_id, connection->id, connection) ||
        !eb_array_push(eb_memory_of(self->bus), &self->connections, connection)) {
        eb_connection_free(self, connection);
        return eb_endpoint_no_memory(self, NULL, "a connection");
    }
    if (desc->token_size != 0) {
        memcpy(connection->token.items, desc->token, desc->token_size);
        connection->token.count = desc->token_size;
    }
    connection->linked = true;
    connection->transport = desc->transport;
    connection->context = desc->context;
    connection->link = desc->link;
    keep_text(connection->origin, sizeof connection->origin,
              desc->origin != NULL ? desc->origin : "a peer");
    if (!self->is_server) {
        start_over(self, connection);
    }
    peer->id = connection->id;
    return EB_OK;
}

eb_status eb_peer_open(eb_endpoint *endpoint, const eb_peer_desc *desc, eb_peer *peer) {
    eb_peer opened = {0};
    eb_status status = eb_endpoint_enter(endpoint);
    if (status == EB_OK) {
        status = eb_endpoint_leave(endpoint, open_peer(endpoint, desc, &opened));
    }
    if (peer != NULL) {
        *peer = opened;
    }
    return status;
}

void eb_peer_lost(eb_endpoint *endpoint, eb_peer peer, eb_reason reason, bool by_peer) {
    eb_connection *connection =
        endpoint != NULL ? eb_pointer_find(&endpoint->connections_by_id, peer.id) : NULL;
    if (connection != NULL) {
        const bool known = reason > EB_REASON_NONE && reason <= EB_REASON_MEMORY;
        connection->linked = false;
        connection->by_peer |= by_peer && eb_is_open(connection);
        eb_connection_end(connection, known ? reason : EB_REASON_LOST, NULL);
    }
}

void eb_disconnect(eb_endpoint *endpoint, const char *message) {
    for (size_t i = 0; endpoint != NULL && i < endpoint->connections.count; i++) {
        eb_connection_end(endpoint->connections.items[i], EB_REASON_CLOSED, message);
    }
}

eb_status eb_kick(eb_endpoint *server, eb_user_id user, const char *message) {
    if (!eb_is_server(server)) {
        return eb_log(eb_endpoint_bus(server), EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "only a server can kick");
    }
    eb_connection *connection = eb_pointer_find(&server->connections_by_user, user);
    if (connection == NULL) {
        return eb_log(server->bus, EB_ERR_CLOSED, NULL, EB_WORLD,
                      "user %" PRIu64 " is not connected", user);
    }
    eb_connection_end(connection, EB_REASON_KICKED, message);
    connection->void_rows = true;
    return EB_OK;
}

size_t eb_endpoint_users(const eb_endpoint *endpoint, eb_user_id *users, size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; endpoint != NULL && i < endpoint->connections.count; i++) {
        const eb_connection *each = endpoint->connections.items[i];
        if (eb_is_present(each) && count++ < capacity && users != NULL) {
            users[count - 1] = each->user;
        }
    }
    return count;
}
