#include "tables/admission.h"

#include "tables/connection.h"
#include "tables/match.h"

#include <inttypes.h>

static void move_to_back(eb_endpoint *self, eb_connection *connection) {
    eb_connection *carried = connection;
    size_t i = self->connections.count;
    do {
        eb_connection *displaced = self->connections.items[--i];
        self->connections.items[i] = carried;
        carried = displaced;
    } while (carried != connection);
}

static eb_status seat_user(eb_endpoint *self, eb_connection *from, eb_user_id user) {
    eb_connection *earlier = eb_pointer_find(&self->connections_by_user, user);
    if (earlier != NULL && eb_is_open(earlier)) {
        eb_connection_fail(self, from, EB_REASON_REFUSED, "this user is connected already");
        return EB_ERR_DUPLICATE;
    }
    if (eb_connections_count(self, true) >= self->desc.max_peers) {
        eb_connection_fail(self, from, EB_REASON_FULL, "%s", eb_reason_name(EB_REASON_FULL));
        return EB_ERR_FULL;
    }
    if (!eb_pointer_add(self->memory, &self->connections_by_user, user, from)) {
        eb_connection_fail_memory(self, from);
        return EB_ERR_MEMORY;
    }
    if (earlier != NULL) {
        from->earlier = earlier->id;
        eb_pointer_remove(&self->connections_by_user, user, earlier);
    }
    move_to_back(self, from);
    from->user = user;
    from->admitted = true;
    return EB_OK;
}

static bool turn_away(eb_endpoint *self, eb_connection *from, const char *message) {
    return eb_connection_fail(self, from, EB_REASON_REFUSED, "%s",
                              message != NULL ? message : eb_reason_name(EB_REASON_REFUSED));
}

bool eb_take_hello(eb_endpoint *self, eb_connection *from, const eb_clause *hello) {
    if (hello->table != EB_PROTOCOL_MAGIC) {
        return eb_malformed(self, from, "the client speaks another protocol");
    }
    if (hello->amount != EB_PROTOCOL_VERSION) {
        return eb_connection_fail(self, from, EB_REASON_VERSION,
                                  "the client speaks version %" PRIu32 ", and the server %d",
                                  hello->amount, EB_PROTOCOL_VERSION);
    }
    if (hello->tail.size > EB_MAX_TOKEN) {
        return eb_malformed(self, from, "a token is longer than %d bytes", EB_MAX_TOKEN);
    }
    if (from->asked) {
        return eb_malformed(self, from, "HELLO comes twice");
    }
    from->asked = true;
    eb_applicant applicant = {hello->tail.data, hello->tail.size, from->origin, .peer = {from->id}};
    self->admitting = true;
    const eb_user_id user = self->desc.admit != NULL
                                ? self->desc.admit(self->desc.context, &applicant)
                                : ++self->last_user;
    self->admitting = false;
    if (user == 0) {
        return applicant.later || turn_away(self, from, applicant.refusal);
    }
    return eb_is_open(from) && seat_user(self, from, user) == EB_OK;
}

bool eb_take_welcome(eb_endpoint *self, eb_connection *from, const eb_clause *welcome) {
    if (welcome->number == 0 || welcome->amount < EB_MIN_BUDGET ||
        welcome->amount > EB_MAX_BUDGET) {
        return eb_malformed(self, from, "WELCOME has no user, or a budget out of range");
    }
    from->user = welcome->number;
    from->room = welcome->amount;
    // No table may be without a stream and without a verdict once the client is admitted.
    for (size_t i = 0; i < self->tables.count; i++) {
        eb_declared *table = self->tables.items[i];
        if (table->stream == NULL && table->verdict == EB_OK) {
            eb_declared_match(self, table, NULL);
        }
    }
    from->admitted = true;
    return true;
}

// A user of 0 is a refusal.
static eb_status answer(eb_endpoint *self, eb_peer peer, eb_user_id user, const char *message) {
    eb_connection *from = eb_pointer_find(&self->connections_by_id, peer.id);
    if (from == NULL || !eb_is_open(from)) {
        return eb_log(self->bus, EB_ERR_CLOSED, NULL, EB_WORLD,
                      "the applicant has left, or its handshake has timed out");
    }
    if (!from->asked || from->admitted) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "the peer is not waiting for an answer from `admit`");
    }
    if (user == 0) {
        turn_away(self, from, message);
        return EB_OK;
    }
    return seat_user(self, from, user);
}

eb_status eb_peer_admit(eb_endpoint *server, eb_peer applicant, eb_user_id user) {
    const eb_status status = eb_endpoint_enter(server);
    return status != EB_OK ? status
                           : eb_endpoint_leave(server, answer(server, applicant, user, NULL));
}

eb_status eb_peer_refuse(eb_endpoint *server, eb_peer applicant, const char *message) {
    const eb_status status = eb_endpoint_enter(server);
    return status != EB_OK ? status
                           : eb_endpoint_leave(server, answer(server, applicant, 0, message));
}
