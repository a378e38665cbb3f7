// A push encodes its row once, makes room with every recipient, and only then appends it.
#include "tables/unreliable_out.h"

#include <inttypes.h>

typedef struct audience {
    enum { EVERYONE, ONE_USER, LISTED_USERS, OTHER_USERS } whom;
    const eb_user_id *users;
    size_t count;
} audience;

// Being told to wait is part of normal use, so it is logged once a frame.
EB_COLD static eb_status defer_push(const eb_endpoint *self, eb_declared *table, eb_status status,
                                    const char *why) {
    if (table->complained != self->frame) {
        table->complained = self->frame;
        eb_log(self->bus, status, eb_declared_name(table), EB_WORLD, "cannot push: %s", why);
    }
    return status;
}

static eb_status no_memory_for_row(const eb_endpoint *self, const eb_declared *table) {
    return eb_endpoint_no_memory(self, eb_declared_name(table), "a row");
}

EB_DETAIL_INLINE bool fits_budget(const eb_endpoint *self, const eb_stream *stream, size_t size) {
    return stream->terms.unreliable || stream->connection->out.bytes + size <= self->desc.budget;
}

// Why a recipient takes no further row in this frame, or NULL if it does.
EB_DETAIL_INLINE const char *why_full(const eb_endpoint *self, eb_stream *stream, size_t size) {
    if (stream->frame != self->frame) {
        // What pushes to everyone gave it past its limit counts for the frame after.
        const bool in_debt = stream->frame + 1 == self->frame && stream->counted > stream->limit;
        stream->counted = in_debt ? stream->counted - stream->limit : 0;
        stream->frame = self->frame;
    }
    if (EB_UNLIKELY(stream->counted >= stream->limit)) {
        return "a recipient has had this frame's rows, as many as send_limit allows";
    }
    return EB_LIKELY(fits_budget(self, stream, size))
               ? NULL
               : "a recipient's unflushed rows fill the budget";
}

// Whether a client has to wait for the server. The row fits its own budget.
EB_DETAIL_INLINE bool is_ahead(const eb_endpoint *self, const eb_stream *stream, size_t size) {
    const eb_connection *to = stream->connection;
    return !self->is_server && !stream->terms.unreliable &&
           (stream->owed >= stream->terms.window || to->owed + size > to->room ||
            to->backlog > self->desc.budget - to->out.bytes - size);
}

EB_DETAIL_INLINE bool reserve_row(eb_endpoint *self, eb_stream *stream, size_t size) {
    return stream->terms.unreliable
               ? eb_loose_reserve(self, stream)
               : eb_spool_reserve(self->memory, &stream->connection->out, size);
}

// The run that a reliable row of this size can join, or NULL.
EB_DETAIL_INLINE eb_run *open_run(const eb_endpoint *self, const eb_stream *stream, size_t size) {
    eb_run *run = stream->connection->out.last;
    return run != NULL && run->stream == stream && run->frame == self->frame &&
                   run->end + size <= EB_MAX_ROWS_TAIL
               ? run
               : NULL;
}

EB_DETAIL_INLINE void commit_row(const eb_endpoint *self, eb_connection *to, eb_run *run,
                                 size_t size) {
    eb_stream *stream = run->stream;
    eb_spool_commit(&to->out, run, 1, size);
    stream->counted++;
    stream->rows++;
    if (!self->is_server) {
        stream->owed++;
        to->owed += size;
    }
}

EB_DETAIL_INLINE void append_row(eb_endpoint *self, eb_stream *stream, size_t size) {
    if (stream->terms.unreliable) {
        stream->counted++;
        eb_loose_push(self, stream, (eb_slice){self->row, size});
        return;
    }
    eb_run *run = open_run(self, stream, size);
    run = run != NULL ? run : eb_spool_begin(&stream->connection->out, stream, 0, self->frame);
    memcpy(run->data + run->end, self->row, size);
    stream->connection->quota.end = 0;
    commit_row(self, stream->connection, run, size);
}

static eb_status push_to_stream(eb_endpoint *self, eb_stream *stream, size_t size) {
    const char *full = why_full(self, stream, size);
    if (full != NULL) {
        return defer_push(self, stream->table, EB_ERR_FULL, full);
    }
    if (is_ahead(self, stream, size)) {
        return defer_push(self, stream->table, EB_ERR_BUSY,
                          "the client is too far ahead of the server");
    }
    if (!reserve_row(self, stream, size)) {
        return no_memory_for_row(self, stream->table);
    }
    append_row(self, stream, size);
    return EB_OK;
}

static eb_connection *present_user(const eb_endpoint *self, eb_user_id user) {
    eb_connection *found = eb_pointer_find(&self->connections_by_user, user);
    return found != NULL && eb_is_present(found) ? found : NULL;
}

static eb_status push_to_user(eb_endpoint *self, eb_declared *table, eb_user_id user, size_t size) {
    eb_connection *to = present_user(self, user);
    if (to == NULL) {
        return eb_log(self->bus, EB_ERR_CLOSED, eb_declared_name(table), EB_WORLD,
                      "cannot push: user %" PRIu64 " is not connected", user);
    }
    eb_stream *stream = eb_stream_of(self, to, table);
    return stream != NULL ? push_to_stream(self, stream, size) : no_memory_for_row(self, table);
}

// The recipient at this place in the audience's list or among all connections, or NULL.
EB_DETAIL_INLINE eb_connection *recipient_at(const eb_endpoint *self, audience to, size_t place) {
    if (to.whom == LISTED_USERS) {
        return present_user(self, to.users[place]);
    }
    eb_connection *each = self->connections.items[place];
    return eb_is_present(each) && (to.whom == EVERYONE || each->user != *to.users) ? each : NULL;
}

// One recipient with room is enough, or a client could silence the table by drawing answers.
static eb_status push_to_several(eb_endpoint *self, eb_declared *table, audience to, size_t size) {
    const size_t count = to.whom == LISTED_USERS ? to.count : self->connections.count;
    const char *full = NULL;
    bool has_room = false;
    for (size_t i = 0; i < count; i++) {
        eb_connection *each = recipient_at(self, to, i);
        if (each != NULL) {
            each->target = eb_stream_of(self, each, table);
            if (EB_UNLIKELY(each->target == NULL || !reserve_row(self, each->target, size))) {
                return no_memory_for_row(self, table);
            }
            full = why_full(self, each->target, size);
            has_room |= full == NULL;
        }
    }
    if (full != NULL && !has_room) {
        return defer_push(self, table, EB_ERR_FULL, full);
    }
    for (size_t i = 0; i < count; i++) {
        eb_connection *each = recipient_at(self, to, i);
        eb_stream *stream = each != NULL ? each->target : NULL;
        if (stream == NULL) {
            continue;
        }
        each->target = NULL; // A list may name a user twice.
        if (EB_LIKELY(fits_budget(self, stream, size))) {
            append_row(self, stream, size);
        } else {
            eb_connection_fail_backlog(self, each);
        }
    }
    return EB_OK;
}

static eb_status route_row(eb_endpoint *self, eb_declared *table, audience to, const void *row) {
    const eb_table *schema = &table->schema->table;
    if (table->incoming || (to.whom != EVERYONE && !self->is_server)) {
        return eb_log(
            self->bus, EB_ERR_ARGUMENT, schema->name, EB_WORLD,
            "a %s cannot push%s: the table goes %s", self->is_server ? "server" : "client",
            to.whom != EVERYONE ? " to a user" : "", eb_direction_text(schema->direction));
    }
    if (row == NULL || (to.users == NULL && to.count != 0)) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, schema->name, EB_WORLD, "the %s is NULL",
                      row == NULL ? "row" : "list of users");
    }
    // A client with no match has its own format, which serves to judge the values.
    const eb_format *format = table->stream != NULL ? table->stream->format : &table->format;
    eb_row_fault fault;
    const size_t size = eb_row_write(format, self->row, row, &self->desc, &fault);
    if (size == 0) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, schema->name, EB_WORLD,
                      "cannot push: field \"%s\" %s", fault.field, fault.problem);
    }
    if (self->is_server) {
        return to.whom == ONE_USER ? push_to_user(self, table, *to.users, size)
                                   : push_to_several(self, table, to, size);
    }
    const char *problem;
    const eb_status status = eb_declared_status(self, table, &problem);
    return status == EB_OK ? push_to_stream(self, table->stream, size)
                           : defer_push(self, table, status, problem);
}

static size_t smaller_size(size_t one, size_t other) {
    return one < other ? one : other;
}

// Most rows follow one of the same table to the same recipient. This works out how many more could,
// after a push to one recipient. No limit tightens before the next flush, which ends the run.
static void grant_quota(const eb_endpoint *self, eb_connection *to, const eb_table *descriptor) {
    const eb_run *run = to->out.last;
    const eb_stream *stream = run->stream;
    const size_t room = to->out.memory.capacity - to->out.memory.count;
    size_t rows = stream->limit - stream->counted;
    size_t bytes = smaller_size(smaller_size(room, EB_MAX_ROWS_TAIL - (size_t)run->end),
                                self->desc.budget - to->out.bytes);
    if (!self->is_server) {
        rows = smaller_size(rows, stream->terms.window - stream->owed);
        bytes = smaller_size(smaller_size(bytes, to->room - to->owed),
                             self->desc.budget - to->out.bytes - to->backlog);
    }
    const uint64_t key = eb_table_cached_key(descriptor);
    const bool hooked = self->desc.export_entity != NULL && stream->table->entity_count != 0;
    const size_t most = stream->format->largest_row;
    if (key != 0 && !hooked && bytes >= most) {
        to->quota =
            (eb_quota){descriptor->name, key, stream->counted + rows, run->end + bytes - most + 1};
    }
}

EB_APART static eb_status push_row(eb_endpoint *self, const eb_table *descriptor,
                                   const audience *to, const void *row) {
    eb_status status = eb_endpoint_enter(self);
    if (status != EB_OK) {
        return status;
    }
    eb_declared *table = eb_declared_find(self, descriptor, &status);
    if (self != NULL && table != NULL) {
        status = route_row(self, table, *to, row);
        table->refused += status != EB_OK;
        eb_connection *only = to->whom == ONE_USER ? present_user(self, *to->users) : self->server;
        if (status == EB_OK && only != NULL && only->out.last != NULL &&
            only->out.last->stream->table == table) {
            grant_quota(self, only, descriptor);
        }
    }
    return eb_endpoint_leave(self, status);
}

// The run that a row can join under the connection's quota, or NULL.
EB_DETAIL_INLINE eb_run *run_under_quota(const eb_endpoint *self, const eb_connection *to,
                                         const eb_table *table, const void *row) {
    eb_run *run = to != NULL ? to->out.last : NULL;
    return EB_LIKELY(run != NULL && run->end < to->quota.end &&
                     run->stream->counted < to->quota.counted && !self->busy && eb_is_open(to) &&
                     row != NULL && table != NULL && table->name == to->quota.name &&
                     table->cache != NULL && EB_DETAIL_LOAD(table->cache->key) == to->quota.key)
               ? run
               : NULL;
}

EB_APART static eb_status extend_run(eb_endpoint *self, const eb_table *table, const audience *whom,
                                     const void *row, eb_run *run) {
    eb_row_fault fault;
    const size_t size =
        eb_row_write(run->stream->format, run->data + run->end, row, &self->desc, &fault);
    if (size == 0) {
        return push_row(self, table, whom, row);
    }
    commit_row(self, run->stream->connection, run, size);
    return EB_OK;
}

// Encodes a row in place if it can. If anything is amiss, push_row() starts over and says what.
EB_DETAIL_INLINE eb_status push_to_one(eb_endpoint *self, eb_connection *to, const eb_table *table,
                                       const audience *whom, const void *row) {
    eb_run *run = run_under_quota(self, to, table, row);
    if (EB_LIKELY(run != NULL)) {
        const eb_format *format = run->stream->format;
        if (EB_UNLIKELY(!format->plain)) {
            return extend_run(self, table, whom, row, run);
        }
        if (EB_LIKELY(eb_row_write_plain(format, run->data + run->end, row))) {
            commit_row(self, to, run, format->row_size);
            return EB_OK;
        }
    }
    return push_row(self, table, whom, row);
}

eb_status eb_push_raw(eb_endpoint *endpoint, const eb_table *table, const void *row) {
    static const audience everyone = {EVERYONE, NULL, 0};
    return push_to_one(endpoint, endpoint != NULL ? endpoint->server : NULL, table, &everyone, row);
}

eb_status eb_push_to_raw(eb_endpoint *server, eb_user_id user, const eb_table *table,
                         const void *row) {
    return push_to_one(server, server != NULL ? present_user(server, user) : NULL, table,
                       &(audience){ONE_USER, &user, 1}, row);
}

eb_status eb_push_to_many_raw(eb_endpoint *server, const eb_user_id *users, size_t count,
                              const eb_table *table, const void *row) {
    return push_row(server, table, &(audience){LISTED_USERS, users, count}, row);
}

eb_status eb_push_except_raw(eb_endpoint *server, eb_user_id user, const eb_table *table,
                             const void *row) {
    return push_row(server, table, &(audience){OTHER_USERS, &user, 1}, row);
}
