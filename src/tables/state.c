// What every part of an endpoint needs: finding things, ending connections, and guarding calls.
#include "tables/state.h"

#include "core/bus.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool eb_pointer_add(eb_memory *memory, eb_map *map, uint64_t key, void *pointer) {
    eb_pointer_slot *added = eb_map_add(memory, map, key);
    if (added != NULL) {
        added->pointer = pointer;
    }
    return added != NULL;
}

void eb_pointer_remove(eb_map *map, uint64_t key, const void *pointer) {
    for (eb_pointer_slot *at = eb_map_find(map, key); at != NULL; at = eb_map_next(map, at)) {
        if (at->pointer == pointer) {
            eb_map_remove(map, at);
            return;
        }
    }
}

void *eb_pointer_next(const eb_map *map, uint32_t *place) {
    while (++*place < map->slots.end) {
        const eb_pointer_slot *found = eb_slots_live(&map->slots, *place);
        if (found != NULL) {
            return found->pointer;
        }
    }
    return NULL;
}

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
        [EB_REASON_UNTRUSTED] = "no secure connection could be made",
    };
    return (unsigned)reason <= EB_LAST_REASON ? names[reason] : "unknown reason";
}

void eb_copy_utf8(char *to, size_t size, const char *text) {
    const size_t length = eb_text_prefix((const uint8_t *)text, eb_text_length(text, size - 1));
    memcpy(to, text, length);
    to[length] = '\0';
}

void eb_connection_end(eb_connection *connection, eb_reason reason, const char *message) {
    if (eb_is_open(connection)) {
        connection->reason = reason;
        eb_copy_utf8(connection->message, sizeof connection->message,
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

bool eb_connection_fail_memory(eb_endpoint *self, eb_connection *connection) {
    return eb_connection_fail(self, connection, EB_REASON_MEMORY, "out of memory for a message");
}

void eb_connection_fail_backlog(eb_endpoint *self, eb_connection *connection) {
    eb_connection_fail(self, connection, EB_REASON_BACKLOG,
                       "the rows that wait to go out are past the budget of %zu bytes",
                       self->desc.budget);
}

// All else is in order whenever a hook runs, but a message that was being sent or read is cut
// short.
static void abandon_call(eb_bus *bus, eb_flight *flight) {
    const eb_endpoint_call *call = EB_CONTAINER(flight, eb_endpoint_call, flight);
    eb_endpoint *self = call->endpoint;
    if (self->addressee != NULL) {
        eb_connection_end(self->addressee, EB_REASON_LOST, "a send never returned");
    }
    if (self->speaker != NULL) {
        eb_connection_end(self->speaker, EB_REASON_LOST, "a hook never returned");
    }
    self->addressee = NULL;
    self->speaker = NULL;
    self->message.count = 0;
    self->polling = call != &self->calls[0];
    self->admitting = false;
    self->busy = false;
    eb_flight_end(bus, flight);
}

static eb_status refuse_call(const eb_endpoint *self) {
    if (self == NULL) {
        eb_log(NULL, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the endpoint is NULL");
        return EB_ERR_ARGUMENT;
    }
    eb_log(self->bus, EB_ERR_BUSY, NULL, EB_WORLD, "an endpoint's hook cannot make this call");
    return EB_ERR_BUSY;
}

eb_status eb_endpoint_enter(eb_endpoint *self) {
    if (self == NULL || self->busy) {
        return refuse_call(self);
    }
    const eb_status status = eb_check_bus(self->bus);
    if (status != EB_OK) {
        return status;
    }
    eb_endpoint_call *call = &self->calls[self->polling];
    self->busy = true;
    call->endpoint = self;
    eb_flight_begin(self->bus, &call->flight, abandon_call, NULL);
    return EB_OK;
}

eb_status eb_endpoint_enter_whole(eb_endpoint *self) {
    return self != NULL && self->polling ? refuse_call(self) : eb_endpoint_enter(self);
}

eb_status eb_endpoint_leave(eb_endpoint *self, eb_status status) {
    eb_flight_end(self->bus, &self->calls[self->polling].flight);
    self->busy = false;
    return status;
}

eb_status eb_endpoint_no_memory(const eb_endpoint *self, const char *table, const char *what) {
    eb_log(self->bus, EB_ERR_MEMORY, table, EB_WORLD, "out of memory for %s", what);
    return EB_ERR_MEMORY;
}

eb_declared *eb_declared_named(const eb_endpoint *self, const char *name) {
    const eb_map *map = &self->tables_by_name;
    for (const eb_pointer_slot *at = eb_map_find(map, eb_table_name_key(name)); at != NULL;
         at = eb_map_next(map, at)) {
        if (strcmp(eb_declared_name(at->pointer), name) == 0) {
            return at->pointer;
        }
    }
    return NULL;
}

bool eb_descriptor_check(const eb_endpoint *self, const eb_table *table) {
    size_t field = 0;
    const char *fault = eb_table_fault(table, &field);
    if (table != NULL && field != 0) {
        const char *name = table->columns[field - 1].name;
        eb_log(self->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD, "field %zu, \"%s\": %s", field,
               name != NULL ? name : "", fault);
    } else if (fault != NULL) {
        eb_log(self->bus, EB_ERR_ARGUMENT, table != NULL ? table->name : NULL, EB_WORLD, "%s",
               fault);
    }
    return table != NULL && fault == NULL;
}

eb_declared *eb_declared_find(const eb_endpoint *self, const eb_table *table, eb_status *status) {
    if (self == NULL) {
        *status = refuse_call(NULL);
        return NULL;
    }
    eb_declared *found = eb_declared_cached(self, table);
    if (found != NULL) {
        return found;
    }
    const uint64_t key = eb_table_key(table);
    if (table == NULL || key == 0) {
        eb_descriptor_check(self, table);
        *status = EB_ERR_ARGUMENT;
        return NULL;
    }
    found = eb_declared_named(self, table->name);
    char problem[EB_PROBLEM_SIZE];
    if (found == NULL) {
        *status = eb_log(self->bus, EB_ERR_NOT_FOUND, table->name, EB_WORLD,
                         "the table is not declared on this endpoint");
    } else if (found->key != key && eb_tables_compare(table, &found->schema->table,
                                                      "as it was declared", problem) != EB_SAME) {
        *status = eb_log(self->bus, EB_ERR_LAYOUT, table->name, EB_WORLD, "%s", problem);
        return NULL;
    }
    return found;
}

eb_status eb_declared_status(const eb_endpoint *self, const eb_declared *table,
                             const char **problem) {
    *problem = "";
    if (self->is_server) {
        return EB_OK;
    }
    if (self->server == NULL || !eb_is_open(self->server)) {
        *problem = "the client is not connected";
        return EB_ERR_CLOSED;
    }
    if (!self->server->admitted) {
        *problem = "the client is not admitted yet";
        return EB_ERR_BUSY;
    }
    *problem = table->verdict != EB_OK ? table->problem : "";
    return table->verdict;
}

const eb_endpoint_desc *eb_endpoint_describe(const eb_endpoint *endpoint) {
    return endpoint != NULL ? &endpoint->desc : NULL;
}

eb_bus *eb_endpoint_bus(const eb_endpoint *endpoint) {
    return endpoint != NULL ? endpoint->bus : NULL;
}

bool eb_is_server(const eb_endpoint *endpoint) {
    return endpoint != NULL && endpoint->is_server;
}

uint64_t eb_endpoint_frame(const eb_endpoint *endpoint) {
    return endpoint != NULL ? endpoint->frame : 0;
}
