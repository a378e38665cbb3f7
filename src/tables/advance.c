// The start of a frame.
#include "tables/connection.h"
#include "tables/match.h"
#include "tables/publish.h"
#include "tables/send.h"

#include <eventbus/queue.h>

static void poll_transports(eb_endpoint *self) {
    self->polling = true;
    self->busy = false;
    for (size_t i = 0; i < self->carriers.count; i++) {
        const eb_carrier *carrier = &self->carriers.items[i];
        if (carrier->hooks.poll != NULL) {
            carrier->hooks.poll(carrier->context);
        }
    }
    self->busy = true;
    self->polling = false;
}

// The frame in which a connection began does not count, as most of it may have passed before.
static void time_handshake(eb_endpoint *self, eb_connection *connection, double seconds) {
    connection->age += connection->timed ? seconds : 0;
    connection->timed = true;
    if (connection->age >= self->desc.handshake_seconds) {
        eb_connection_fail(self, connection, EB_REASON_TIMEOUT,
                           "the handshake did not finish in %g seconds",
                           self->desc.handshake_seconds);
    }
}

static void tend(eb_endpoint *self, eb_connection *connection, double seconds) {
    if (!connection->admitted) {
        time_handshake(self, connection, seconds);
    }
    connection->owed += connection->skipped;
    connection->skipped = 0;
    // Strays outlast the first frame, so that an observer of eb_on_connect can declare their table.
    if (!self->is_server && connection->announced && !eb_is_open(connection)) {
        eb_strays_abandon(self, connection);
    }
}

static bool is_over(const eb_connection *connection) {
    return !eb_is_open(connection) &&
           (connection->void_rows || (connection->in.bytes == 0 && !connection->loose_in.fresh));
}

// Queues what a server has to say of a user, and says whether there was memory.
static bool warn_of(eb_endpoint *self, eb_connection *connection) {
    uint32_t place = 0;
    for (eb_stream *stream; connection->mismatches != 0 &&
                            (stream = eb_pointer_next(&connection->streams, &place)) != NULL;) {
        if (stream->mismatch != NULL) {
            if (eb_enqueue(self->bus, EB_WORLD, eb_on_mismatch, connection->user,
                           eb_declared_name(stream->table), stream->mismatch) == EB_ERR_MEMORY) {
                return false;
            }
            eb_text_give(self->memory, stream->mismatch);
            stream->mismatch = NULL;
            connection->mismatches--;
        }
    }
    if (connection->warning == EB_BACKLOG_HIGH) {
        if (eb_enqueue(self->bus, EB_WORLD, eb_on_backlog, connection->user, connection->backlog,
                       self->desc.budget) == EB_ERR_MEMORY) {
            return false;
        }
        connection->warning = EB_BACKLOG_TOLD;
    }
    return true;
}

// Queues the events that a connection is due, and says whether that was the last of it.
static bool announce(eb_endpoint *self, eb_connection *connection, eb_status *status) {
    if (connection->earlier != 0 &&
        eb_pointer_find(&self->connections_by_id, connection->earlier) != NULL) {
        return false;
    }
    if (connection->admitted && !connection->announced) {
        *status = eb_enqueue(self->bus, EB_WORLD, eb_on_connect, connection->user, self->is_server);
        connection->announced = *status != EB_ERR_MEMORY;
    }
    if (connection->announced && !warn_of(self, connection)) {
        *status = EB_ERR_MEMORY;
    }
    if (*status == EB_ERR_MEMORY || !is_over(connection)) {
        return false;
    }
    eb_connection_unlink(connection);
    if (connection->admitted || !self->is_server) {
        *status =
            eb_enqueue(self->bus, EB_WORLD, eb_on_disconnect, connection->user, self->is_server,
                       connection->by_peer, connection->reason, connection->message);
    }
    return *status != EB_ERR_MEMORY;
}

// Without memory the rest wait their turn, which keeps a user's events in order.
static eb_status announce_all(eb_endpoint *self) {
    eb_status status = EB_OK;
    for (size_t i = 0; i < self->connections.count && status != EB_ERR_MEMORY;) {
        eb_connection **at = &self->connections.items[i];
        if (announce(self, *at, &status)) {
            eb_connection_free(self, *at);
            memmove((void *)at, (void *)(at + 1),
                    (--self->connections.count - i) * sizeof(eb_connection *));
        } else {
            i++;
        }
    }
    return status;
}

static eb_status advance(eb_endpoint *self, double seconds) {
    if (!eb_is_duration(seconds)) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "a frame's time must be finite and not negative");
    }
    poll_transports(self);
    for (size_t i = 0; i < self->connections.count; i++) {
        tend(self, self->connections.items[i], seconds);
    }
    // An ended connection is freed only once its last rows have been sent.
    eb_status status = eb_endpoint_send(self);
    status = status != EB_OK ? status : announce_all(self);
    self->frame++;
    const eb_status published = eb_endpoint_publish(self, seconds);
    return status != EB_OK ? status : published;
}

eb_status eb_endpoint_advance(eb_endpoint *endpoint, double seconds) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, advance(endpoint, seconds));
}
