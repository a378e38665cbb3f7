// What a peer's message may say, and when. Nothing in it is trusted. Each handler returns false
// once it has ended the connection.
#include "tables/endpoint.h"

#include <inttypes.h>

#define MALFORMED(...) eb_connection_fail(self, from, EB_REASON_MALFORMED, __VA_ARGS__)

static bool no_memory(eb_endpoint *self, eb_connection *from) {
    return eb_connection_fail(self, from, EB_REASON_MEMORY, "out of memory for a message");
}

static void move_to_back(eb_endpoint *self, eb_connection *connection) {
    eb_connection *carried = connection;
    size_t i = self->connections.count;
    do {
        eb_connection *displaced = self->connections.items[--i];
        self->connections.items[i] = carried;
        carried = displaced;
    } while (carried != connection);
}

static bool admit(eb_endpoint *self, eb_connection *from, eb_user_id user) {
    eb_connection *earlier = eb_pointer_find(&self->connections_by_user, user);
    if (earlier != NULL && eb_is_open(earlier)) {
        return eb_connection_fail(self, from, EB_REASON_REFUSED, "this user is connected already");
    }
    if (!eb_pointer_add(self->bus, &self->connections_by_user, user, from)) {
        return no_memory(self, from);
    }
    // The earlier connection's end is told first, and none of its rows pass for the new one's.
    if (earlier != NULL) {
        earlier->void_rows = true;
        eb_pointer_remove(&self->connections_by_user, user, earlier);
    }
    move_to_back(self, from);
    from->user = user;
    from->admitted = true;
    return true;
}

static bool take_hello(eb_endpoint *self, eb_connection *from, const eb_clause *hello) {
    if (hello->table != EB_PROTOCOL_MAGIC) {
        return MALFORMED("the client speaks another protocol");
    }
    if (hello->amount != EB_PROTOCOL_VERSION) {
        return eb_connection_fail(self, from, EB_REASON_VERSION,
                                  "the client speaks version %" PRIu32 ", and the server %d",
                                  hello->amount, EB_PROTOCOL_VERSION);
    }
    if (hello->tail.size > EB_MAX_TOKEN) {
        return MALFORMED("a token is longer than %d bytes", EB_MAX_TOKEN);
    }
    eb_applicant applicant = {hello->tail.data, hello->tail.size, from->origin, NULL};
    const eb_user_id user = self->desc.admit != NULL
                                ? self->desc.admit(self->desc.context, &applicant)
                                : ++self->last_user;
    if (user == 0) {
        return eb_connection_fail(self, from, EB_REASON_REFUSED, "%s",
                                  applicant.refusal != NULL ? applicant.refusal
                                                            : eb_reason_name(EB_REASON_REFUSED));
    }
    return eb_is_open(from) && admit(self, from, user);
}

static bool take_welcome(eb_endpoint *self, eb_connection *from, const eb_clause *welcome) {
    if (welcome->user == 0 || welcome->amount < EB_MIN_BUDGET || welcome->amount > EB_MAX_BUDGET) {
        return MALFORMED("WELCOME has no user, or a budget out of range");
    }
    from->user = welcome->user;
    from->room = welcome->amount;
    from->admitted = true;
    for (size_t i = 0; i < self->tables.count; i++) {
        eb_declared *table = self->tables.items[i];
        if (table->stream == NULL && table->verdict == EB_OK) {
            eb_declared_match(self, table, NULL);
        }
    }
    return true;
}

static bool take_table(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_table offer;
    eb_column columns[EB_MAX_COLUMNS];
    size_t field = 0;
    const char *fault = eb_schema_read(clause->tail, &offer, columns)
                            ? eb_table_fault(&offer, &field)
                            : "it is truncated, or has more than 64 fields";
    if (fault != NULL) {
        return MALFORMED("a table's schema is refused: %s", fault);
    }
    eb_declared *table = eb_declared_named(self, offer.name);
    if (clause->table <= from->known || clause->amount == 0 || from->offered == EB_MAX_TABLES ||
        (table != NULL && table->stream != NULL)) {
        return MALFORMED("table %s comes twice, has no window, or is one too many", offer.name);
    }
    if (from->streams.index.count >= 2 * EB_MAX_TABLES) {
        return eb_connection_fail(self, from, EB_REASON_OVERRUN,
                                  "the rows of more than %d destroyed tables wait", EB_MAX_TABLES);
    }
    eb_schema *copy = eb_schema_copy(self->bus, &offer);
    eb_stream *stream = copy != NULL ? eb_stream_create(self, from, clause->table) : NULL;
    if (stream == NULL) {
        eb_schema_free(self->bus, copy);
        return no_memory(self, from);
    }
    stream->offer = copy;
    stream->window = clause->amount;
    from->known = clause->table;
    from->offered++;
    if (table != NULL) {
        eb_declared_match(self, table, stream);
    }
    return true;
}

// On a client, the stream of a live table.
static eb_stream *offered(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = eb_pointer_find(&from->streams, clause->table);
    if (stream == NULL || stream->retired) {
        MALFORMED("%s names unknown table %" PRIu32, eb_clause_name(clause->kind), clause->table);
        return NULL;
    }
    return stream;
}

static bool take_retire(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = offered(self, from, clause);
    if (stream == NULL) {
        return false;
    }
    eb_declared *table = eb_declared_named(self, stream->offer->table.name);
    if (table != NULL) {
        eb_declared_match(self, table, NULL);
    }
    from->offered--;
    stream->retired = true;
    if (!stream->listed[EB_TO_PUBLISH]) {
        eb_stream_free(self, stream);
    }
    return true;
}

static bool keep_rows(eb_endpoint *self, eb_connection *from, eb_stream *stream,
                      const eb_table *table, eb_bytes rows) {
    if (!eb_is_incoming(self, table)) {
        return MALFORMED("rows came for %s, which goes %s", table->name,
                         eb_direction_text(table->direction));
    }
    // A client spends its window until it is credited, not just until its rows are published.
    const size_t most = self->is_server ? stream->table->options.window - stream->owed : SIZE_MAX;
    size_t count = 0;
    for (; rows.size != 0; count++) {
        eb_row_fault fault;
        const size_t size = eb_row_check(table, rows, &fault);
        if (size == 0) {
            return MALFORMED("%s: field \"%s\" %s", table->name, fault.field, fault.problem);
        }
        if (stream->rows.rows >= most) {
            return eb_connection_fail(self, from, EB_REASON_OVERRUN,
                                      "more rows came for %s than its window allows", table->name);
        }
        if (!stream->skipping) {
            if (!eb_spool_reserve(self->bus, &stream->rows, size)) {
                return no_memory(self, from);
            }
            eb_spool_append(&stream->rows, rows.data, size);
            from->bytes_in += size;
        }
        rows = (eb_bytes){rows.data + size, rows.size - size};
    }
    if (stream->skipping) {
        eb_strays_count(self, stream, count);
    } else if (stream->table != NULL) {
        eb_stream_enlist(&stream->table->waiting, stream, EB_TO_PUBLISH);
    }
    return true;
}

static bool fits_budget(const eb_endpoint *self, const eb_connection *from, eb_bytes rows) {
    return from->bytes_in + rows.size <= self->desc.budget;
}

static bool overrun(eb_endpoint *self, eb_connection *from) {
    return eb_connection_fail(self, from, EB_REASON_OVERRUN,
                              "the rows that wait to be read are past the budget of %zu bytes",
                              self->desc.budget);
}

static bool take_servers_rows(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = offered(self, from, clause);
    if (stream == NULL) {
        return false;
    }
    while (!stream->skipping && !fits_budget(self, from, clause->tail)) {
        if (!eb_strays_yield(self, stream)) {
            return overrun(self, from);
        }
    }
    return keep_rows(self, from, stream, &stream->offer->table, clause->tail);
}

static bool take_rows(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    if (!self->is_server) {
        return take_servers_rows(self, from, clause);
    }
    if (!fits_budget(self, from, clause->tail)) {
        return overrun(self, from);
    }
    if (clause->table == 0 || clause->table > from->known) {
        return MALFORMED("ROWS names unknown table %" PRIu32, clause->table);
    }
    eb_declared *table = eb_pointer_find(&self->tables_by_id, clause->table);
    // These crossed a RETIRE. They count until the next advance, so they are no way to flood.
    if (table == NULL) {
        from->bytes_in += clause->tail.size;
        from->skipped += clause->tail.size;
        return true;
    }
    eb_stream *stream = eb_stream_of(self, from, table);
    return stream != NULL ? keep_rows(self, from, stream, &table->schema->table, clause->tail)
                          : no_memory(self, from);
}

static bool take_credit(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = offered(self, from, clause);
    if (stream == NULL) {
        return false;
    }
    if (clause->amount == 0 || (uint64_t)clause->amount + stream->rows.rows > stream->owed) {
        return MALFORMED("CREDIT is not for rows that were sent");
    }
    stream->owed -= clause->amount;
    return true;
}

static bool take_room(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    if (clause->amount == 0 || clause->amount > from->owed - from->bytes_out) {
        return MALFORMED("ROOM is not for bytes that were sent");
    }
    from->owed -= clause->amount;
    return true;
}

static bool take_close(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    const eb_bytes text = clause->tail;
    if (clause->amount == EB_REASON_NONE || clause->amount > EB_REASON_MEMORY ||
        eb_text_prefix(text.data, text.size) != text.size) {
        return MALFORMED("CLOSE has an unknown reason, or text that is not valid UTF-8");
    }
    char message[EB_MAX_TEXT + 1] = "";
    memcpy(message, text.data, text.size);
    eb_connection_end(from, (eb_reason)clause->amount, message);
    from->by_peer = true;
    return false;
}

// Who may take a clause: which side, and whether before or after admission.
enum { NEW_CLIENT = 1, CLIENT = 2, NEW_SERVER = 4, SERVER = 8 };

static const struct {
    bool (*take)(eb_endpoint *self, eb_connection *from, const eb_clause *clause);
    int takers;
} handlers[] = {
    [EB_CLAUSE_HELLO] = {take_hello, NEW_SERVER},
    [EB_CLAUSE_WELCOME] = {take_welcome, NEW_CLIENT},
    [EB_CLAUSE_TABLE] = {take_table, NEW_CLIENT | CLIENT},
    [EB_CLAUSE_RETIRE] = {take_retire, NEW_CLIENT | CLIENT},
    [EB_CLAUSE_ROWS] = {take_rows, CLIENT | SERVER},
    [EB_CLAUSE_CREDIT] = {take_credit, CLIENT},
    [EB_CLAUSE_ROOM] = {take_room, CLIENT},
    [EB_CLAUSE_CLOSE] = {take_close, NEW_CLIENT | CLIENT | NEW_SERVER | SERVER},
};

static bool take_message(eb_endpoint *self, eb_connection *from, eb_bytes message) {
    if (message.size == 0 || message.size > EB_MAX_MESSAGE) {
        return MALFORMED("a message has %zu bytes, not 1 to %zu", message.size, EB_MAX_MESSAGE);
    }
    while (message.size != 0) {
        eb_clause clause;
        const char *fault = eb_clause_read(&message, &clause);
        if (fault != NULL) {
            return MALFORMED("%s", fault);
        }
        const int taker = (self->is_server ? NEW_SERVER : NEW_CLIENT) << from->admitted;
        if ((handlers[clause.kind].takers & taker) == 0) {
            return MALFORMED("a %s takes no %s %s admission", self->is_server ? "server" : "client",
                             eb_clause_name(clause.kind), from->admitted ? "after" : "before");
        }
        // A hook may have ended the connection.
        if (!handlers[clause.kind].take(self, from, &clause) || !eb_is_open(from)) {
            return false;
        }
    }
    return true;
}

eb_status eb_peer_receive(eb_endpoint *endpoint, eb_peer peer, const void *message, size_t size) {
    eb_status status = eb_endpoint_enter(endpoint);
    if (status != EB_OK) {
        return status;
    }
    eb_connection *from = eb_pointer_find(&endpoint->connections_by_id, peer.id);
    if (message == NULL && size != 0) {
        status = eb_log(endpoint->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the message is NULL");
    } else if (from == NULL || !eb_is_open(from) ||
               !take_message(endpoint, from, (eb_bytes){message, size})) {
        status = EB_ERR_CLOSED;
    }
    return eb_endpoint_leave(endpoint, status);
}
