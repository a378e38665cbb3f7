#include "tables/send.h"

#include "tables/connection.h"
#include "tables/message.h"
#include "tables/unreliable_out.h"

static bool put_tables(eb_endpoint *self, eb_connection *to) {
    size_t first = self->tables.count;
    while (first != 0 && self->tables.items[first - 1]->id > to->known) {
        first--;
    }
    for (size_t i = first; i < self->tables.count; i++) {
        const eb_declared *table = self->tables.items[i];
        if (!eb_message_put(self, to,
                            (eb_clause){EB_CLAUSE_TABLE, table->id, eb_terms_write(table->terms),
                                        .tail = table->schema->encoded})) {
            return false;
        }
        to->known = table->id;
    }
    return true;
}

static bool put_greeting(eb_endpoint *self, eb_connection *to) {
    if (!to->greeted) {
        const eb_clause welcome = {EB_CLAUSE_WELCOME, .amount = (uint32_t)self->desc.budget,
                                   .number = to->user};
        const eb_clause hello = {EB_CLAUSE_HELLO, EB_PROTOCOL_MAGIC, EB_PROTOCOL_VERSION,
                                 .tail = {to->token.items, to->token.count}};
        to->greeted = eb_message_put(self, to, self->is_server ? welcome : hello);
    }
    return to->greeted;
}

// A server owes credit, and a client word of how its table differs.
static bool put_debt(eb_endpoint *self, eb_connection *to, eb_stream *stream) {
    if (self->is_server) {
        const bool written = eb_message_put(
            self, to, (eb_clause){EB_CLAUSE_CREDIT, .table = stream->id, .amount = stream->owed});
        stream->owed = written ? 0 : stream->owed;
        return written;
    }
    const eb_declared *table = eb_declared_named(self, stream->offer->table.name);
    return table == NULL || eb_message_put(self, to,
                                           (eb_clause){EB_CLAUSE_DIFFERS, stream->id,
                                                       .tail = table->schema->encoded});
}

static bool put_debts(eb_endpoint *self, eb_connection *to) {
    for (eb_stream *stream; (stream = to->owing) != NULL;) {
        if (!put_debt(self, to, stream)) {
            return false;
        }
        to->owing = stream->next_owing;
        stream->is_owing = false;
    }
    if (self->is_server && to->owed != 0) {
        if (!eb_message_put(self, to, (eb_clause){EB_CLAUSE_ROOM, .amount = (uint32_t)to->owed})) {
            return false;
        }
        to->owed = 0;
    }
    return true;
}

static bool put_run(eb_endpoint *self, eb_connection *to, eb_run *run) {
    if (run->frame != to->frame_out) {
        if (!eb_message_put(self, to, (eb_clause){EB_CLAUSE_FRAME, .number = run->frame})) {
            return false;
        }
        to->frame_out = run->frame;
    }
    if (!eb_message_put(
            self, to,
            (eb_clause){EB_CLAUSE_ROWS, run->stream->id, .tail = {run->data, run->end}})) {
        return false;
    }
    run->stream->table->rows_out += run->rows;
    eb_stream_spend(run, run->rows, run->end);
    return true;
}

static bool put_traffic(eb_endpoint *self, eb_connection *to) {
    if ((self->is_server && !put_tables(self, to)) || !put_greeting(self, to) ||
        !put_debts(self, to)) {
        return false;
    }
    for (eb_run *run; (run = eb_spool_first(&to->out)) != NULL; eb_spool_skip_spent(&to->out)) {
        if (!put_run(self, to, run)) {
            return false;
        }
    }
    if (!eb_is_open(to)) {
        return eb_loose_send_last(self, to, NULL);
    }
    // Datagrams follow the message, so that on a clean link none overtakes its table or its entity.
    if (to->carrier.hooks.send_datagram != NULL) {
        eb_message_finish(self);
    }
    return eb_loose_send(self, to);
}

static bool put_close(eb_endpoint *self, eb_connection *to) {
    const eb_slice text = {(const uint8_t *)to->message, strlen(to->message)};
    return eb_message_put(self, to,
                          (eb_clause){EB_CLAUSE_CLOSE, .amount = to->reason, .tail = text});
}

// Unreliable rows that went in messages are left out, as they must end no connection. They are
// taken to leave the transport as fast as the rest.
static void measure_backlog(eb_connection *to) {
    const size_t held = to->carrier.hooks.backlog != NULL
                            ? to->carrier.hooks.backlog(to->carrier.context, to->link)
                            : 0;
    size_t *loose = &to->loose_out.held;
    if (*loose != 0 && held < to->handed) {
        *loose = (size_t)((double)*loose * (double)held / (double)to->handed);
    }
    to->backlog = held > *loose ? held - *loose : 0;
    to->handed = held;
}

// A client is held back at its pushes instead, and so is never over its budget.
static void judge_backlog(eb_endpoint *self, eb_connection *to) {
    const size_t budget = self->desc.budget;
    if (to->backlog > budget + self->catalog_bytes - to->out.bytes) {
        eb_connection_fail_backlog(self, to);
    } else if (to->warning == EB_BACKLOG_LOW && to->backlog > budget / 4) {
        to->warning = EB_BACKLOG_HIGH;
    } else if (to->warning == EB_BACKLOG_TOLD && to->backlog <= budget / 8) {
        to->warning = EB_BACKLOG_LOW;
    }
}

static bool flush_connection(eb_endpoint *self, eb_connection *to) {
    measure_backlog(to);
    if (self->is_server) {
        judge_backlog(self, to);
    }
    const eb_reason reason = to->reason;
    const bool ending = reason != EB_REASON_NONE;
    bool written = true;
    if (!to->by_peer) {
        const bool orderly = !ending || reason == EB_REASON_CLOSED || reason == EB_REASON_KICKED;
        const bool talking = orderly && (to->admitted || !self->is_server);
        written = (!talking || put_traffic(self, to)) && (!ending || put_close(self, to));
        eb_message_finish(self);
    }
    if (ending && written) {
        eb_connection_unlink(to);
    }
    return written;
}

eb_status eb_endpoint_send(eb_endpoint *self) {
    bool written = true;
    for (size_t i = 0; i < self->connections.count; i++) {
        if (self->connections.items[i]->linked) {
            written &= flush_connection(self, self->connections.items[i]);
        }
    }
    for (size_t i = 0; i < self->carriers.count; i++) {
        const eb_carrier *carrier = &self->carriers.items[i];
        if (carrier->hooks.flush != NULL) {
            carrier->hooks.flush(carrier->context);
        }
    }
    return written ? EB_OK : eb_endpoint_no_memory(self, NULL, "a message");
}

eb_status eb_endpoint_flush(eb_endpoint *endpoint) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, eb_endpoint_send(endpoint));
}
