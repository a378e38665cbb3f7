// Each message is one reliable packet on ENet's only channel. A link's number is its peer's slot.
#include <eventbus/enet.h>
#include <eventbus/layer.h>

#include <enet/enet.h>

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_TIMEOUT_MS = 30000,
    DEFAULT_PEERS_PER_ADDRESS = 32,
    SPARE_SLOTS = 16, // For links that are closing, and to tell a client that there is no room.
    PACKET_OVERHEAD = 128, // About what ENet keeps for a packet besides its bytes.
    SOCKET_BUFFER = 4 << 20,
    POLL_EVENTS = 1024, // A poll's budget, which grows with the slots.
    POLL_EVENTS_PER_SLOT = 16,
    POLL_ERROR_COST = 8,
    MAX_SECONDS = 3600,
};

typedef struct slot {
    eb_peer peer; // Zero unless the endpoint has this link.
    size_t backlog;
    bool closing;
    enet_uint32 closed_at;
} slot;

struct eb_enet {
    eb_endpoint *endpoint;
    ENetHost *host;
    ENetPacket *hello; // A client's first message, until ENet has connected.
    enet_uint32 timeout;
    size_t slot_count;
    slot slots[];
};

static size_t size_for(size_t slots) {
    return sizeof(eb_enet) + slots * sizeof(slot);
}

static slot *slot_of(eb_enet *self, const ENetPeer *peer) {
    return &self->slots[peer - self->host->peers];
}

static void ENET_CALLBACK forget_packet(ENetPacket *packet) {
    ((slot *)packet->userData)->backlog -= packet->dataLength + PACKET_OVERHEAD;
}

static eb_status send_packet(ENetPeer *peer, ENetPacket *packet) {
    if (enet_peer_send(peer, 0, packet) == 0) {
        return EB_OK;
    }
    enet_packet_destroy(packet);
    // A peer that has just gone is no error: the next poll reports it.
    return peer->state == ENET_PEER_STATE_CONNECTED ? EB_ERR_MEMORY : EB_OK;
}

static eb_status send_message(void *context, uint64_t link, const void *message, size_t size) {
    eb_enet *self = context;
    ENetPeer *peer = &self->host->peers[link];
    ENetPacket *packet = enet_packet_create(message, size, ENET_PACKET_FLAG_RELIABLE);
    if (packet == NULL) {
        return EB_ERR_MEMORY;
    }
    packet->userData = &self->slots[link];
    packet->freeCallback = forget_packet;
    self->slots[link].backlog += size + PACKET_OVERHEAD;
    if (peer->state == ENET_PEER_STATE_CONNECTING && self->hello == NULL) {
        self->hello = packet;
        return EB_OK;
    }
    return send_packet(peer, packet);
}

static size_t backlog_of(void *context, uint64_t link) {
    return ((eb_enet *)context)->slots[link].backlog;
}

// Our reasons are never zero, which is what ENet reports for a timeout.
static void close_link(void *context, uint64_t link, eb_reason reason) {
    eb_enet *self = context;
    ENetPeer *peer = &self->host->peers[link];
    if (reason == EB_REASON_NONE || peer->state != ENET_PEER_STATE_CONNECTED) {
        enet_peer_disconnect_now(peer, reason != EB_REASON_NONE ? reason : EB_REASON_CLOSED);
    } else if (reason == EB_REASON_BACKLOG) {
        enet_peer_disconnect(peer, reason);
    } else {
        enet_peer_disconnect_later(peer, reason);
    }
    self->slots[link].peer = (eb_peer){0};
    self->slots[link].closing = peer->state != ENET_PEER_STATE_DISCONNECTED;
    self->slots[link].closed_at = enet_time_get();
}

static const eb_transport transport;

static eb_status open_link(eb_enet *self, ENetPeer *peer, const void *token, size_t token_size) {
    char address[16] = "";
    char origin[32];
    enet_address_get_host_ip(&peer->address, address, sizeof address);
    snprintf(origin, sizeof origin, "%s:%u", address, (unsigned)peer->address.port);
    enet_peer_timeout(peer, 0, self->timeout, self->timeout);
    slot *own = slot_of(self, peer);
    own->closing = false;
    const eb_peer_desc desc = {&transport, self,  (uint64_t)(own - self->slots),
                               origin,     token, token_size};
    return eb_peer_open(self->endpoint, &desc, &own->peer);
}

static void lose_link(eb_enet *self, ENetPeer *peer, eb_reason reason) {
    slot *own = slot_of(self, peer);
    eb_peer_lost(self->endpoint, own->peer, reason, false);
    close_link(self, (uint64_t)(own - self->slots), reason);
}

static void take_connect(eb_enet *self, ENetPeer *peer) {
    eb_status status = EB_OK;
    if (eb_is_server(self->endpoint)) {
        status = open_link(self, peer, NULL, 0);
    } else if (self->hello != NULL) {
        status = send_packet(peer, self->hello);
        self->hello = NULL;
    }
    if (status != EB_OK) {
        lose_link(self, peer, status == EB_ERR_FULL ? EB_REASON_FULL : EB_REASON_MEMORY);
    }
}

static void take_event(eb_enet *self, const ENetEvent *event) {
    slot *own = slot_of(self, event->peer);
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        take_connect(self, event->peer);
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        eb_peer_receive(self->endpoint, own->peer, event->packet->data, event->packet->dataLength);
        enet_packet_destroy(event->packet);
    } else {
        const bool told = event->data != 0;
        eb_peer_lost(self->endpoint, own->peer, told ? (eb_reason)event->data : EB_REASON_TIMEOUT,
                     told);
        own->peer = (eb_peer){0};
        own->closing = false;
    }
}

// Returns how many links are still closing. A peer that acknowledges slowly cannot keep its slot.
static size_t expire_links(eb_enet *self) {
    const enet_uint32 now = enet_time_get();
    size_t closing = 0;
    for (size_t i = 0; i < self->slot_count; i++) {
        slot *each = &self->slots[i];
        if (each->closing && now - each->closed_at >= 2 * self->timeout) {
            enet_peer_disconnect_now(&self->host->peers[i], EB_REASON_TIMEOUT);
            each->closing = false;
        }
        closing += each->closing;
    }
    return closing;
}

// ENet takes its peers' packets in turn, so a budget that a flood uses up still serves them all.
static size_t service(eb_enet *self, enet_uint32 wait) {
    const size_t budget = POLL_EVENTS + POLL_EVENTS_PER_SLOT * self->slot_count;
    for (size_t spent = 0; spent < budget; wait = 0) {
        ENetEvent event;
        const int result = enet_host_service(self->host, &event, wait);
        if (result == 0) {
            break;
        }
        // Anyone can cause an error, with one oversized datagram.
        if (result > 0) {
            take_event(self, &event);
        }
        spent += result > 0 ? 1 : POLL_ERROR_COST;
    }
    return expire_links(self);
}

static void poll_host(void *context) {
    service(context, 0);
}

static void flush_host(void *context) {
    enet_host_flush(((eb_enet *)context)->host);
}

static void destroy(void *context) {
    eb_enet *self = context;
    if (self->hello != NULL) {
        enet_packet_destroy(self->hello);
    }
    if (self->host != NULL) {
        enet_host_destroy(self->host);
    }
    enet_deinitialize();
    eb_release(eb_endpoint_bus(self->endpoint), self, size_for(self->slot_count),
               _Alignof(eb_enet));
}

static const eb_transport transport = {send_message, backlog_of, close_link,
                                       poll_host,    flush_host, destroy};

// Rounds up, so that only zero gives zero.
static bool to_milliseconds(eb_bus *bus, double seconds, enet_uint32 *milliseconds) {
    if (!(seconds >= 0 && seconds <= (double)MAX_SECONDS)) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "a time must be from 0 to %d seconds",
               MAX_SECONDS);
        return false;
    }
    *milliseconds = (enet_uint32)(seconds * 1000);
    *milliseconds += *milliseconds < seconds * 1000;
    return true;
}

static eb_enet *create(eb_endpoint *endpoint, const eb_enet_desc *desc, bool as_server) {
    eb_bus *bus = eb_endpoint_bus(endpoint);
    if (endpoint == NULL || eb_is_server(endpoint) != as_server || desc == NULL ||
        desc->address == NULL || desc->address[0] == '\0' || (!as_server && desc->port == 0)) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "%s",
               as_server ? "listening needs a server and an address"
                         : "connecting needs a client, an address and a port");
        return NULL;
    }
    if (strchr(desc->address, ':') != NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "\"%s\" has a colon, but ENet has no IPv6, and the port is given apart",
               desc->address);
        return NULL;
    }
    const size_t peers = as_server ? eb_endpoint_describe(endpoint)->max_peers : 1;
    if (peers > ENET_PROTOCOL_MAXIMUM_PEER_ID - SPARE_SLOTS) {
        eb_log(bus, EB_ERR_LIMIT, NULL, EB_WORLD, "over ENet, max_peers is limited to %d",
               ENET_PROTOCOL_MAXIMUM_PEER_ID - SPARE_SLOTS);
        return NULL;
    }
    enet_uint32 timeout = 0;
    if (!to_milliseconds(bus, desc->timeout_seconds, &timeout)) {
        return NULL;
    }
    const size_t slots = as_server ? peers + SPARE_SLOTS : 1;
    eb_enet *self = eb_allocate(bus, size_for(slots), _Alignof(eb_enet));
    if (self == NULL || enet_initialize() != 0) {
        eb_log(bus, self == NULL ? EB_ERR_MEMORY : EB_ERR_IO, NULL, EB_WORLD, "%s",
               self == NULL ? "out of memory for a socket" : "ENet could not start");
        eb_release(bus, self, size_for(slots), _Alignof(eb_enet));
        return NULL;
    }
    memset(self, 0, size_for(slots));
    self->endpoint = endpoint;
    self->timeout = timeout != 0 ? timeout : DEFAULT_TIMEOUT_MS;
    self->slot_count = slots;
    return self;
}

static bool open_socket(eb_enet *self, const ENetAddress *local, const eb_enet_desc *desc) {
    self->host = enet_host_create(local, self->slot_count, 1, 0, 0);
    if (self->host == NULL) {
        eb_log(eb_endpoint_bus(self->endpoint), EB_ERR_IO, NULL, EB_WORLD,
               "no socket for %s:%u: the port may be taken, or the address not this machine's",
               desc->address, (unsigned)desc->port);
        return false;
    }
    self->host->maximumPacketSize = EB_MAX_MESSAGE;
    // What piles up behind a lost datagram must leave room for that one to come again.
    self->host->maximumWaitingData =
        eb_endpoint_describe(self->endpoint)->budget + 2 * EB_MAX_MESSAGE;
    // With none allowed, a client's socket takes no connections.
    self->host->duplicatePeers = 0;
    // The system may grant less, and then a burst costs some resends.
    enet_socket_set_option(self->host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER);
    return eb_transport_attach(self->endpoint, &transport, self) == EB_OK;
}

eb_enet *eb_enet_listen(eb_endpoint *server, const eb_enet_desc *desc) {
    eb_enet *self = create(server, desc, true);
    if (self == NULL) {
        return NULL;
    }
    ENetAddress local = {.port = desc->port};
    if (enet_address_set_host_ip(&local, desc->address) != 0) {
        eb_log(eb_endpoint_bus(server), EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "\"%s\" is not a dotted IPv4 address", desc->address);
    } else if (open_socket(self, &local, desc)) {
        self->host->duplicatePeers =
            desc->peers_per_address != 0 ? desc->peers_per_address : DEFAULT_PEERS_PER_ADDRESS;
        return self;
    }
    destroy(self);
    return NULL;
}

static bool dial(eb_enet *self, const eb_enet_desc *desc) {
    eb_bus *bus = eb_endpoint_bus(self->endpoint);
    ENetAddress remote = {.port = desc->port};
    if (enet_address_set_host_ip(&remote, desc->address) != 0 &&
        enet_address_set_host(&remote, desc->address) != 0) {
        eb_log(bus, EB_ERR_NOT_FOUND, NULL, EB_WORLD, "\"%s\" has no IPv4 address", desc->address);
        return false;
    }
    // A client of this machine's own server is not exposed to the network.
    const ENetAddress loopback = {.host = ENET_HOST_TO_NET_32(0x7f000001)};
    const bool is_local = ENET_NET_TO_HOST_32(remote.host) >> 24 == 127;
    if (!open_socket(self, is_local ? &loopback : NULL, desc)) {
        return false;
    }
    ENetPeer *peer = enet_host_connect(self->host, &remote, 1, 0);
    if (peer == NULL) {
        eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "out of memory for a connection");
    } else if (open_link(self, peer, desc->token, desc->token_size) == EB_OK) {
        return true;
    } else {
        enet_peer_reset(peer);
    }
    eb_transport_detach(self->endpoint, &transport, self);
    return false;
}

eb_enet *eb_enet_connect(eb_endpoint *client, const eb_enet_desc *desc) {
    eb_enet *self = create(client, desc, false);
    if (self != NULL && !dial(self, desc)) {
        destroy(self);
        return NULL;
    }
    return self;
}

uint16_t eb_enet_port(const eb_enet *net) {
    ENetAddress local;
    return net != NULL && enet_socket_get_address(net->host->socket, &local) == 0 ? local.port : 0;
}

eb_status eb_enet_poll(eb_enet *net, double seconds) {
    if (net == NULL) {
        return eb_log(NULL, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the socket is NULL");
    }
    enet_uint32 wait = 0;
    if (!to_milliseconds(eb_endpoint_bus(net->endpoint), seconds, &wait)) {
        return EB_ERR_ARGUMENT;
    }
    // ENet cannot take a packet back, so first ask whether the endpoint would accept one.
    if (eb_peer_receive(net->endpoint, (eb_peer){0}, NULL, 0) == EB_ERR_BUSY) {
        return EB_ERR_BUSY;
    }
    service(net, wait);
    return EB_OK;
}

eb_status eb_enet_close(eb_enet *net, double seconds) {
    if (net == NULL) {
        return EB_OK;
    }
    enet_uint32 patience = 0;
    if (!to_milliseconds(eb_endpoint_bus(net->endpoint), seconds, &patience)) {
        return EB_ERR_ARGUMENT;
    }
    const eb_status status = eb_transport_detach(net->endpoint, &transport, net);
    if (status == EB_ERR_BUSY) {
        return status;
    }
    // No link may open now, not even one that is half made.
    net->host->duplicatePeers = 0;
    for (size_t i = 0; i < net->slot_count; i++) {
        if (!net->slots[i].closing) {
            enet_peer_disconnect_now(&net->host->peers[i], EB_REASON_CLOSED);
        }
    }
    const enet_uint32 start = enet_time_get();
    size_t closing = expire_links(net);
    while (closing != 0 && enet_time_get() - start < patience) {
        closing = service(net, 1);
    }
    destroy(net);
    return status;
}
