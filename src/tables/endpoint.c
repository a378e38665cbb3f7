// An endpoint's life, and its transports.
#include "tables/connection.h"
#include "tables/declare.h"
#include "tables/events.h"
#include "tables/send.h"

enum { DEFAULT_BUDGET = 1 << 20, DEFAULT_PEERS = 256, DEFAULT_HANDSHAKE_SECONDS = 10 };

static bool is_same_carrier(const eb_carrier *one, const eb_carrier *other) {
    return one->identity == other->identity && one->context == other->context;
}

static bool carries(const eb_carrier *carrier, const eb_connection *connection) {
    return carrier == NULL || is_same_carrier(carrier, &connection->carrier);
}

// Ends and closes the connections of one transport, or with NULL of all.
static eb_status hang_up(eb_endpoint *self, const eb_carrier *carrier) {
    for (size_t i = 0; i < self->connections.count; i++) {
        if (carries(carrier, self->connections.items[i])) {
            eb_connection_end(self->connections.items[i], EB_REASON_CLOSED, NULL);
        }
    }
    const eb_status status = eb_endpoint_send(self);
    // A flush that lacked memory has left links open.
    for (size_t i = 0; i < self->connections.count; i++) {
        if (carries(carrier, self->connections.items[i])) {
            eb_connection_unlink(self->connections.items[i]);
        }
    }
    return status;
}

// The part of the end that runs hooks. Each step is taken once, even if its hook never returns.
static void take_leave(eb_endpoint *self) {
    eb_events_settle(self);
    hang_up(self, NULL);
    while (self->carriers.count != 0) {
        const eb_carrier carrier = self->carriers.items[--self->carriers.count];
        if (carrier.hooks.destroy != NULL) {
            carrier.hooks.destroy(carrier.context);
        }
    }
}

static void free_endpoint(eb_endpoint *self) {
    for (size_t i = 0; i < self->connections.count; i++) {
        eb_connection_free(self, self->connections.items[i]);
    }
    for (size_t i = 0; i < self->tables.count; i++) {
        eb_declared_free(self, self->tables.items[i]);
    }
    eb_map_free(self->memory, &self->tables_by_name);
    eb_map_free(self->memory, &self->tables_by_id);
    eb_map_free(self->memory, &self->connections_by_id);
    eb_map_free(self->memory, &self->connections_by_user);
    eb_array_free(self->memory, &self->tables);
    eb_array_free(self->memory, &self->connections);
    eb_array_free(self->memory, &self->carriers);
    eb_array_free(self->memory, &self->message);
    eb_delete(self->memory, eb_endpoint, self);
}

static void close_endpoint(void *state) {
    eb_endpoint *self = state;
    self->busy = true;
    take_leave(self);
    free_endpoint(self);
}

// A batch that has rows must last until the next advance.
static void trim_endpoint(void *state) {
    eb_endpoint *self = state;
    if (self->busy || self->polling) {
        return;
    }
    for (size_t i = 0; i < self->tables.count; i++) {
        if (self->tables.items[i]->batch.count == 0) {
            eb_array_free(self->memory, &self->tables.items[i]->batch.storage);
        }
    }
    for (size_t i = 0; i < self->connections.count; i++) {
        eb_connection_trim(self, self->connections.items[i]);
    }
    eb_array_free(self->memory, &self->message);
}

static const eb_layer endpoint_layer = {.close = close_endpoint, .trim = trim_endpoint};

static eb_endpoint *create_endpoint(eb_bus *bus, const eb_endpoint_desc *given, bool is_server) {
    eb_endpoint_desc desc = given != NULL ? *given : (eb_endpoint_desc){0};
    desc.budget = desc.budget != 0 ? desc.budget : DEFAULT_BUDGET;
    desc.max_peers = desc.max_peers != 0 ? desc.max_peers : DEFAULT_PEERS;
    if (bus == NULL || desc.budget < EB_MIN_BUDGET || desc.budget > EB_MAX_BUDGET ||
        !eb_is_duration(desc.handshake_seconds)) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "an endpoint needs a bus, a budget from 32 KiB to 1 GiB, and a handshake time that "
               "is finite and not negative");
        return NULL;
    }
    if (desc.handshake_seconds == 0) {
        desc.handshake_seconds = DEFAULT_HANDSHAKE_SECONDS;
    }
    eb_endpoint *self = eb_new(eb_memory_of(bus), eb_endpoint);
    if (self == NULL) {
        eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "out of memory for an endpoint");
        return NULL;
    }
    self->bus = bus;
    self->memory = eb_memory_of(bus);
    self->is_server = is_server;
    self->frame = 1;
    self->desc = desc;
    eb_map_init(&self->tables_by_name, sizeof(eb_pointer_slot));
    eb_map_init(&self->tables_by_id, sizeof(eb_pointer_slot));
    eb_map_init(&self->connections_by_id, sizeof(eb_pointer_slot));
    eb_map_init(&self->connections_by_user, sizeof(eb_pointer_slot));
    // Scripts and wires find these events by name.
    if (eb_declare(bus, eb_type_of(eb_on_connect)) == NULL ||
        eb_declare(bus, eb_type_of(eb_on_disconnect)) == NULL ||
        eb_declare(bus, eb_type_of(eb_on_backlog)) == NULL ||
        eb_declare(bus, eb_type_of(eb_on_mismatch)) == NULL ||
        eb_attach(bus, &endpoint_layer, self) != EB_OK) {
        free_endpoint(self);
        return NULL;
    }
    return self;
}

eb_endpoint *eb_server_create(eb_bus *bus, const eb_endpoint_desc *desc) {
    return create_endpoint(bus, desc, true);
}

eb_endpoint *eb_client_create(eb_bus *bus, const eb_endpoint_desc *desc) {
    return create_endpoint(bus, desc, false);
}

eb_status eb_endpoint_destroy(eb_endpoint *endpoint) {
    if (endpoint == NULL) {
        return EB_OK;
    }
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    if (status == EB_OK) {
        take_leave(endpoint);
        eb_endpoint_leave(endpoint, EB_OK);
        eb_detach(endpoint->bus, &endpoint_layer, endpoint);
        free_endpoint(endpoint);
    }
    return status;
}

static eb_status attach_carrier(eb_endpoint *self, const eb_transport *transport, void *context) {
    if (transport == NULL) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the transport is NULL");
    }
    return eb_array_push(self->memory, &self->carriers, eb_carrier_of(transport, context))
               ? EB_OK
               : eb_endpoint_no_memory(self, NULL, "a transport");
}

eb_status eb_transport_attach(eb_endpoint *endpoint, const eb_transport *transport, void *context) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK
               ? status
               : eb_endpoint_leave(endpoint, attach_carrier(endpoint, transport, context));
}

static eb_status detach_carrier(eb_endpoint *self, eb_carrier carrier) {
    const eb_status status = hang_up(self, &carrier);
    size_t kept = 0;
    for (size_t i = 0; i < self->carriers.count; i++) {
        if (!is_same_carrier(&self->carriers.items[i], &carrier)) {
            self->carriers.items[kept++] = self->carriers.items[i];
        }
    }
    self->carriers.count = kept;
    return status;
}

eb_status eb_transport_detach(eb_endpoint *endpoint, const eb_transport *transport, void *context) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK
               ? status
               : eb_endpoint_leave(
                     endpoint,
                     detach_carrier(endpoint, (eb_carrier){.context = context,
                                                           .identity = (uintptr_t)transport}));
}
