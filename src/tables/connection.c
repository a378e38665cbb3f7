#include "tables/connection.h"

#include <inttypes.h>

// A full server lets this many more ask its `admit`, which may make room for them.
enum { SPARE_APPLICANTS = 16 };

size_t eb_connections_count(const eb_endpoint *self, bool only_admitted) {
    size_t count = 0;
    for (size_t i = 0; i < self->connections.count; i++) {
        const eb_connection *each = self->connections.items[i];
        count += eb_is_open(each) && (each->admitted || !only_admitted);
    }
    return count;
}

void eb_connection_unlink(eb_connection *connection) {
    const bool linked = connection->linked;
    connection->linked = false;
    if (linked && connection->carrier.hooks.close != NULL) {
        connection->carrier.hooks.close(connection->carrier.context, connection->link,
                                        connection->by_peer ? EB_REASON_NONE : connection->reason);
    }
}

void eb_connection_free(eb_endpoint *self, eb_connection *connection) {
    uint32_t place = 0;
    for (eb_stream *stream; (stream = eb_pointer_next(&connection->streams, &place)) != NULL;) {
        stream->rows = 0; // They go with the spools.
        eb_stream_free(self, stream);
    }
    self->server = self->server != connection ? self->server : NULL;
    eb_pointer_remove(&self->connections_by_id, connection->id, connection);
    eb_pointer_remove(&self->connections_by_user, connection->user, connection);
    eb_map_free(self->memory, &connection->streams);
    eb_array_free(self->memory, &connection->in.memory);
    eb_array_free(self->memory, &connection->out.memory);
    eb_array_free(self->memory, &connection->token);
    eb_delete(self->memory, eb_connection, connection);
}

void eb_connection_trim(eb_endpoint *self, eb_connection *connection) {
    eb_spool_trim(self->memory, &connection->in);
    eb_spool_trim(self->memory, &connection->out);
    connection->strays_size = 0;
    for (eb_stream *each = connection->unreliable; each != NULL; each = each->next_unreliable) {
        eb_map_trim(self->memory, &each->latest.rows);
        each->latest.reserved = 0;
    }
}

// Connections that have ended hold memory while their last rows wait, so they are bounded too.
static bool has_no_place(const eb_endpoint *self) {
    const uint64_t places =
        (uint64_t)self->desc.max_peers + (self->desc.admit != NULL ? SPARE_APPLICANTS : 0);
    return self->connections.count >= places &&
           (self->connections.count >= 2 * places || eb_connections_count(self, false) >= places);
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
    if (self->is_server && has_no_place(self)) {
        return eb_log(self->bus, EB_ERR_FULL, NULL, EB_WORLD,
                      "the server is full, with %" PRIu32 " peers", self->desc.max_peers);
    }
    return EB_OK;
}

// A client's tables wait for the new server's word. The old one's last rows are still published.
static void start_over(eb_endpoint *self, eb_connection *connection) {
    connection->earlier = self->server != NULL ? self->server->id : 0;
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
    eb_connection *connection = eb_new(self->memory, eb_connection);
    if (connection == NULL) {
        return eb_endpoint_no_memory(self, NULL, "a connection");
    }
    connection->id = ++self->last_connection;
    eb_map_init(&connection->streams, sizeof(eb_pointer_slot));
    if (!eb_array_reserve(self->memory, &connection->token, desc->token_size) ||
        !eb_pointer_add(self->memory, &self->connections_by_id, connection->id, connection) ||
        !eb_array_push(self->memory, &self->connections, connection)) {
        eb_connection_free(self, connection);
        return eb_endpoint_no_memory(self, NULL, "a connection");
    }
    if (desc->token_size != 0) {
        memcpy(connection->token.items, desc->token, desc->token_size);
        connection->token.count = desc->token_size;
    }
    connection->linked = true;
    connection->carrier = eb_carrier_of(desc->transport, desc->context);
    connection->link = desc->link;
    eb_copy_utf8(connection->origin, sizeof connection->origin,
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

static eb_reason known_reason(eb_reason reason) {
    return reason > EB_REASON_NONE && (int)reason <= EB_LAST_REASON ? reason : EB_REASON_LOST;
}

eb_status eb_peer_fail(eb_endpoint *endpoint, eb_peer peer, eb_reason reason, const char *message) {
    const eb_status status = eb_endpoint_enter(endpoint);
    if (status != EB_OK) {
        return status;
    }
    eb_connection *connection = eb_pointer_find(&endpoint->connections_by_id, peer.id);
    if (connection != NULL) {
        eb_connection_fail(endpoint, connection, known_reason(reason), "%s",
                           message != NULL ? message : eb_reason_name(known_reason(reason)));
    }
    return eb_endpoint_leave(endpoint, connection != NULL ? EB_OK : EB_ERR_CLOSED);
}

void eb_peer_lost(eb_endpoint *endpoint, eb_peer peer, eb_reason reason, bool by_peer) {
    eb_connection *connection =
        endpoint != NULL ? eb_pointer_find(&endpoint->connections_by_id, peer.id) : NULL;
    if (connection != NULL) {
        connection->linked = false;
        connection->by_peer |= by_peer && eb_is_open(connection);
        eb_connection_end(connection, known_reason(reason), NULL);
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
    // `admit` kicks whoever may be in the applicant's place, and mostly nobody is.
    if (server->admitting && (connection == NULL || !eb_is_open(connection))) {
        return EB_ERR_CLOSED;
    }
    if (connection == NULL) {
        return eb_log(server->bus, EB_ERR_CLOSED, NULL, EB_WORLD,
                      "user %" PRIu64 " is not connected", user);
    }
    eb_connection_end(connection, EB_REASON_KICKED, message);
    connection->void_rows = true;
    return EB_OK;
}

static const eb_connection *open_connection(const eb_endpoint *self, eb_user_id user) {
    const eb_connection *found = self == NULL ? NULL
                                 : self->is_server
                                     ? eb_pointer_find(&self->connections_by_user, user)
                                     : self->server;
    return found != NULL && eb_is_open(found) ? found : NULL;
}

bool eb_is_connected(const eb_endpoint *endpoint, eb_user_id user) {
    const eb_connection *found = open_connection(endpoint, user);
    return found != NULL && found->admitted && found->user == user;
}

eb_link_stats eb_user_stats(const eb_endpoint *endpoint, eb_user_id user) {
    const eb_connection *found = open_connection(endpoint, user);
    if (found == NULL) {
        return (eb_link_stats){.status = EB_ERR_CLOSED};
    }
    eb_link_stats stats = {.backlog = found->backlog + found->out.bytes};
    if (found->linked && found->carrier.hooks.measure != NULL) {
        found->carrier.hooks.measure(found->carrier.context, found->link, &stats);
    }
    return stats;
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
