// What a peer may say, and when. Nothing in it is trusted. Each handler returns false once it has
// ended the connection.
#include "tables/admission.h"
#include "tables/match.h"
#include "tables/unreliable_in.h"
#include "tables/unreliable_out.h"

#include <inttypes.h>

static bool keep_rows(eb_endpoint *self, eb_stream *stream, const eb_clause *clause) {
    eb_connection *from = stream->connection;
    const eb_slice rows = clause->tail;
    const size_t count = eb_stream_check(self, stream, clause);
    if (count == 0) {
        return false;
    }
    // A client spends its window until it is credited, not just until its rows are published.
    if (self->is_server && stream->rows + stream->owed + count > stream->terms.window) {
        return eb_connection_fail(self, from, EB_REASON_OVERRUN,
                                  "more rows came for %s than its window allows",
                                  stream->format->sent->name);
    }
    if (stream->skipping) {
        eb_stream_count_dropped(self, stream, count);
    } else if (eb_spool_reserve(self->memory, &from->in, rows.size)) {
        memcpy(eb_spool_begin(&from->in, stream, from->order + 1, from->frame_in)->data, rows.data,
               rows.size);
        eb_spool_commit(&from->in, from->in.last, count, rows.size);
        stream->rows += count;
        stream->bytes += rows.size;
    } else {
        return eb_connection_fail_memory(self, from);
    }
    from->order += count;
    return true;
}

static bool may_wait(const eb_endpoint *self, const eb_connection *from, eb_slice rows) {
    return from->in.bytes + from->skipped + rows.size <= self->desc.budget;
}

static bool overrun(eb_endpoint *self, eb_connection *from) {
    return eb_connection_fail(self, from, EB_REASON_OVERRUN,
                              "the rows that wait to be read are past the budget of %zu bytes",
                              self->desc.budget);
}

static bool take_servers_rows(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = eb_stream_offered(self, from, clause);
    if (stream == NULL) {
        return false;
    }
    while (!stream->skipping && !may_wait(self, from, clause->tail)) {
        if (!eb_strays_yield(self, stream)) {
            return overrun(self, from);
        }
    }
    return keep_rows(self, stream, clause);
}

static bool take_rows(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    if (!self->is_server) {
        return take_servers_rows(self, from, clause);
    }
    if (!may_wait(self, from, clause->tail)) {
        return overrun(self, from);
    }
    if (clause->table == 0 || clause->table > from->known) {
        return eb_malformed(self, from, "ROWS names unknown table %" PRIu32, clause->table);
    }
    eb_declared *table = eb_pointer_find(&self->tables_by_id, clause->table);
    // These crossed a RETIRE. They count until the next advance, so they are no way to flood.
    if (table == NULL) {
        from->skipped += clause->tail.size;
        return true;
    }
    eb_stream *stream = eb_stream_of(self, from, table);
    return stream != NULL ? keep_rows(self, stream, clause) : eb_connection_fail_memory(self, from);
}

static bool take_frame(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    if (clause->number <= from->frame_in) {
        return eb_malformed(self, from, "FRAME does not rise");
    }
    from->frame_in = clause->number;
    return true;
}

static bool take_credit(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = eb_stream_offered(self, from, clause);
    if (stream == NULL) {
        return false;
    }
    if (clause->amount == 0 || (uint64_t)clause->amount + stream->rows > stream->owed) {
        return eb_malformed(self, from, "CREDIT is not for rows that were sent");
    }
    stream->owed -= clause->amount;
    return true;
}

static bool take_room(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    if (clause->amount == 0 || clause->amount > from->owed - from->out.bytes) {
        return eb_malformed(self, from, "ROOM is not for bytes that were sent");
    }
    from->owed -= clause->amount;
    return true;
}

static bool take_close(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    const eb_slice text = clause->tail;
    if (clause->amount == EB_REASON_NONE || clause->amount > EB_LAST_REASON ||
        eb_text_prefix(text.data, text.size) != text.size) {
        return eb_malformed(self, from,
                            "CLOSE has an unknown reason, or text that is not valid UTF-8");
    }
    char message[EB_MAX_TEXT + 1] = "";
    memcpy(message, text.data, text.size);
    eb_connection_end(from, (eb_reason)clause->amount, message);
    from->by_peer = true;
    return false;
}

// Who may take a clause: which side, and whether before or after admission. And from where.
enum { NEW_CLIENT = 1, CLIENT = 2, NEW_SERVER = 4, SERVER = 8, IN_DATAGRAMS = 16 };

static const struct {
    bool (*take)(eb_endpoint *self, eb_connection *from, const eb_clause *clause);
    int takers;
} clause_handlers[] = {
    [EB_CLAUSE_HELLO] = {eb_take_hello, NEW_SERVER},
    [EB_CLAUSE_WELCOME] = {eb_take_welcome, NEW_CLIENT},
    [EB_CLAUSE_TABLE] = {eb_take_table, NEW_CLIENT | CLIENT},
    [EB_CLAUSE_RETIRE] = {eb_take_retire, NEW_CLIENT | CLIENT},
    [EB_CLAUSE_ROWS] = {take_rows, CLIENT | SERVER},
    [EB_CLAUSE_CREDIT] = {take_credit, CLIENT},
    [EB_CLAUSE_ROOM] = {take_room, CLIENT},
    [EB_CLAUSE_CLOSE] = {take_close, NEW_CLIENT | CLIENT | NEW_SERVER | SERVER},
    [EB_CLAUSE_FRAME] = {take_frame, CLIENT | SERVER},
    [EB_CLAUSE_DIFFERS] = {eb_take_differs, SERVER},
    [EB_CLAUSE_SERIAL] = {eb_take_serial, CLIENT | SERVER | IN_DATAGRAMS},
    [EB_CLAUSE_LOOSE] = {eb_take_loose, CLIENT | SERVER | IN_DATAGRAMS},
    [EB_CLAUSE_ACK] = {eb_take_ack, CLIENT | SERVER | IN_DATAGRAMS},
};

static bool take_clauses(eb_endpoint *self, eb_connection *from, eb_slice bytes, bool datagram) {
    const size_t most = datagram ? EB_MAX_DATAGRAM : EB_MAX_MESSAGE;
    if (bytes.size == 0 || bytes.size > most) {
        return eb_malformed(self, from, "a %s has %zu bytes, not 1 to %zu",
                            datagram ? "datagram" : "message", bytes.size, most);
    }
    // A datagram may overtake the WELCOME.
    if (datagram && !from->admitted) {
        return true;
    }
    from->loose_in.serial = 0;
    while (bytes.size != 0) {
        eb_clause clause;
        const char *fault = eb_clause_read(&bytes, &clause);
        if (fault != NULL) {
            return eb_malformed(self, from, "%s", fault);
        }
        const int takers = clause_handlers[clause.kind].takers;
        if (datagram && (takers & IN_DATAGRAMS) == 0) {
            return eb_malformed(self, from, "a datagram holds no %s", eb_clause_name(clause.kind));
        }
        if ((takers & (self->is_server ? NEW_SERVER : NEW_CLIENT) << from->admitted) == 0) {
            return eb_malformed(self, from, "a %s takes no %s %s admission",
                                self->is_server ? "server" : "client", eb_clause_name(clause.kind),
                                from->admitted ? "after" : "before");
        }
        // A hook may have ended the connection.
        if (!clause_handlers[clause.kind].take(self, from, &clause) || !eb_is_open(from)) {
            return false;
        }
        if (datagram && clause.kind == EB_CLAUSE_SERIAL &&
            !eb_loose_is_new(self, from, clause.number)) {
            break;
        }
    }
    return true;
}

static eb_status receive_bytes(eb_endpoint *self, eb_peer peer, eb_slice bytes, bool datagram) {
    eb_status status = eb_endpoint_enter(self);
    if (status != EB_OK) {
        return status;
    }
    eb_connection *from = eb_pointer_find(&self->connections_by_id, peer.id);
    if (bytes.data == NULL && bytes.size != 0) {
        status = eb_log(self->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the message is NULL");
    } else if (from == NULL || !eb_is_open(from)) {
        status = EB_ERR_CLOSED;
    } else {
        self->speaker = datagram ? NULL : from;
        status = take_clauses(self, from, bytes, datagram) ? EB_OK : EB_ERR_CLOSED;
        self->speaker = NULL;
    }
    return eb_endpoint_leave(self, status);
}

eb_status eb_peer_receive(eb_endpoint *endpoint, eb_peer peer, const void *message, size_t size) {
    return receive_bytes(endpoint, peer, (eb_slice){message, size}, false);
}

eb_status eb_peer_receive_datagram(eb_endpoint *endpoint, eb_peer peer, const void *datagram,
                                   size_t size) {
    return receive_bytes(endpoint, peer, (eb_slice){datagram, size}, true);
}
