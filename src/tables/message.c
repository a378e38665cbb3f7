#include "tables/message.h"

#include "tables/connection.h"

static void transmit(eb_endpoint *self, eb_connection *to, const uint8_t *message, size_t size) {
    eb_status status = EB_OK;
    if (size != 0 && to->linked) {
        self->addressee = to;
        to->handed += size;
        status = to->carrier.hooks.send(to->carrier.context, to->link, message, size);
    }
    self->addressee = NULL;
    self->message.count = 0;
    if (status != EB_OK) {
        eb_connection_fail(self, to, status == EB_ERR_MEMORY ? EB_REASON_MEMORY : EB_REASON_LOST,
                           "the transport could not send: %s", eb_status_name(status));
        // Whatever followed the gap would arrive out of order.
        eb_connection_unlink(to);
    }
}

void eb_message_finish(eb_endpoint *self) {
    if (self->addressee != NULL) {
        transmit(self, self->addressee, self->message.items, self->message.count);
    }
}

uint8_t *eb_message_room(eb_endpoint *self, eb_connection *to, size_t size) {
    if (self->message.count + size > EB_MAX_MESSAGE) {
        eb_message_finish(self);
    }
    self->addressee = to;
    return eb_array_reserve(self->memory, &self->message, self->message.count + size)
               ? self->message.items + self->message.count
               : NULL;
}

bool eb_message_put(eb_endpoint *self, eb_connection *to, eb_clause clause) {
    uint8_t *room = eb_message_room(self, to, EB_MAX_CLAUSE_HEAD + clause.tail.size);
    if (room != NULL) {
        self->message.count += eb_clause_write(room, &clause);
    }
    return room != NULL;
}

void eb_message_send_one(eb_endpoint *self, eb_connection *to, eb_clause clause) {
    uint8_t message[EB_MAX_CLAUSE_HEAD];
    transmit(self, to, message, eb_clause_write(message, &clause));
}
