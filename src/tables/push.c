// A push encodes its row once, makes room with every recipient, and only then appends it.
#include "tables/endpoint.h"

#include <inttypes.h>

// Being told to wait is part of normal use, so it is logged once a frame.
EB_COLD static eb_status defer(const eb_endpoint *self, eb_declared *table, eb_status status,
                               const char *why) {
    if (table->complained != self->frame) {
        table->complained = self->frame;
        eb_log(self->bus, status, table->schema->table.name, EB_WORLD, "cannot push: %s", why);
    }
    return status;
}

static eb_status no_memory(const eb_endpoint *self, const eb_declared *table) {
    return eb_endpoint_no_memory(self, table->schema->table.name, "a row");
}

static bool fits_budget(const eb_endpoint *self, const eb_connection *connection, size_t size) {
    return connection->bytes_out + size <= self->desc.budget;
}

// Why a recipient takes no further row in this frame, or NULL if it does.
EB_DETAIL_INLINE const char *why_full(const eb_endpoint *self, const eb_declared *table,
                                      eb_stream *stream, size_t size) {
    const uint32_t limit = table->options.send_limit;
    if (stream->frame != self->frame) {
        // What pushes to everyone gave it past its limit counts for the frame after.
        const bool in_debt = stream->frame + 1 == self->frame && stream->pushed > limit;
        stream->pushed = in_debt ? stream->pushed - limit : 0;
        stream->frame = self->frame;
    }
    if (EB_UNLIKELY(stream->pushed >= limit)) {
        return "a recipient has had this frame's rows, as many as send_limit allows";
    }
    return EB_LIKELY(fits_budget(self, stream->connection, size))
               ? NULL
               : "a recipient's unflushed rows fill the budget";
}

static bool is_ahead(const eb_endpoint *self, const eb_stream *stream, size_t size) {
    const eb_connection *connection = stream->connection;
    return stream->owed >= stream->window || connection->owed + size > connection->room ||
           connection->backlog > self->desc.budget - connection->bytes_out - size;
}

EB_DETAIL_INLINE void append(const eb_endpoint *self, eb_stream *stream, size_t size) {
    eb_connection *connection = stream->connection;
    stream->pushed++;
    connection->bytes_out += size;
    if (!self->is_server) {
        stream->owed++;
        connection->owed += size;
    }
    eb_stream_enlist(&connection->sending, stream, EB_TO_SEND);
    eb_spool_append(&stream->rows, self->row, size);
}

static eb_status to_stream(eb_endpoint *self, eb_declared *table, eb_stream *stream, size_t size) {
    const char *full = why_full(self, table, stream, size);
    if (full != NULL) {
        return defer(self, table, EB_ERR_FULL, full);
    }
    if (!self->is_server && is_ahead(self, stream, size)) {
        return defer(self, table, EB_ERR_BUSY, "the client is too far ahead of the server");
    }
    if (EB_UNLIKELY(!eb_spool_reserve(self->bus, &stream->rows, size))) {
        return no_memory(self, table);
    }
    append(self, stream, size);
    return EB_OK;
}

static eb_status to_server(eb_endpoint *self, eb_declared *table, size_t size) {
    const char *problem;
    const eb_status status = eb_declared_status(self, table, &problem);
    return status == EB_OK ? to_stream(self, table, table->stream, size)
                           : defer(self, table, status, problem);
}

static eb_status to_user(eb_endpoint *self, eb_declared *table, eb_user_id user, size_t size) {
    eb_connection *connection = eb_pointer_find(&self->connections_by_user, user);
    if (connection == NULL || !eb_is_present(connection)) {
        return eb_log(self->bus, EB_ERR_CLOSED, table->schema->table.name, EB_WORLD,
                      "cannot push: user %" PRIu64 " is not connected", user);
    }
    eb_stream *stream = eb_stream_of(self, connection, table);
    return stream != NULL ? to_stream(self, table, stream, size) : no_memory(self, table);
}

// One recipient with room is enough, or a client could silence the table by drawing answers.
static eb_status to_everyone(eb_endpoint *self, eb_declared *table, size_t size) {
    eb_connection *const *connections = self->connections.items;
    const size_t count = self->connections.count;
    const char *full = NULL;
    bool has_room = false;
    for (size_t i = 0; i < count; i++) {
        eb_connection *each = connections[i];
        each->target = NULL;
        if (eb_is_present(each)) {
            each->target = eb_stream_of(self, each, table);
            if (EB_UNLIKELY(each->target == NULL ||
                            !eb_spool_reserve(self->bus, &each->target->rows, size))) {
                return no_memory(self, table);
            }
            full = why_full(self, table, each->target, size);
            has_room |= full == NULL;
        }
    }
    if (full != NULL && !has_room) {
        return defer(self, table, EB_ERR_FULL, full);
    }
    for (size_t i = 0; i < count; i++) {
        eb_connection *each = connections[i];
        if (each->target != NULL && EB_LIKELY(fits_budget(self, each, size))) {
            append(self, each->target, size);
        } else if (each->target != NULL) {
            eb_connection_fail_backlog(self, each);
        }
    }
    return EB_OK;
}

static eb_status route(eb_endpoint *self, eb_declared *table, const eb_user_id *user,
                       const void *row) {
    const eb_table *schema = &table->schema->table;
    if (eb_is_incoming(self, schema) || (user != NULL && !self->is_server)) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, schema->name, EB_WORLD,
                      "a %s cannot push%s: the table goes %s",
                      self->is_server ? "server" : "client", user != NULL ? " to a user" : "",
                      eb_direction_text(schema->direction));
    }
    if (row == NULL) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, schema->name, EB_WORLD, "the row is NULL");
    }
    eb_row_fault fault;
    const size_t size =
        eb_row_write(self->row, schema, table->fields + 1, row, &self->desc, &fault);
    if (size == 0) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, schema->name, EB_WORLD,
                      "cannot push: field \"%s\" %s", fault.field, fault.problem);
    }
    if (!self->is_server) {
        return to_server(self, table, size);
    }
    return user != NULL ? to_user(self, table, *user, size) : to_everyone(self, table, size);
}

static eb_status push(eb_endpoint *self, const eb_table *descriptor, const eb_user_id *user,
                      const void *row) {
    eb_status status = eb_endpoint_enter(self);
    if (status != EB_OK) {
        return status;
    }
    eb_declared *table = eb_declared_find(self, descriptor, &status);
    if (table != NULL) {
        self->pushed = table;
        status = route(self, table, user, row);
        table->refused += status != EB_OK;
    }
    return eb_endpoint_leave(self, status);
}

eb_status eb_push_raw(eb_endpoint *endpoint, const eb_table *table, const void *row) {
    return push(endpoint, table, NULL, row);
}

eb_status eb_push_to_raw(eb_endpoint *server, eb_user_id user, const eb_table *table,
                         const void *row) {
    return push(server, table, &user, row);
}
