// A socket's life, and its turn in each frame.
#ifndef _WIN32
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#endif

#include "screen.h"

#include <eventbus/layer.h>

#include <string.h>
#include <time.h>

enum {
    DEFAULT_TIMEOUT_MS = 30000,
    DEFAULT_PEERS_PER_ADDRESS = 32,
    SPARE_LINKS = 16, // Once for applicants to a full server, and once for links that are closing.
    SOCKET_BUFFER = 4 << 20,
    POLL_STEPS = 1024, // A poll's budget, which grows with the links.
    POLL_STEPS_PER_LINK = 16,
    POLL_ERROR_COST = 8,
    ENET_READS = 256, // How many datagrams one call of ENet's reads at most.
    SLICE_MS = 5,
    CLOCK_STEP_MS = 100,
    MAX_SECONDS = 3600,
};

static size_t size_for(size_t links) {
    return sizeof(eb_enet) + links * sizeof(eb_link);
}

static enet_uint32 steady_time(void) {
#ifdef _WIN32
    return enet_time_get(); // There it is steady.
#else
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (enet_uint32)now.tv_sec * 1000 + (enet_uint32)(now.tv_nsec / 1000000);
#endif
}

// ENet reads the wall clock, and would take a step of it for every peer's silence. So its time is
// put back whenever it has parted from the steady clock's.
static enet_uint32 check_clock(const eb_enet *self) {
    const enet_uint32 earliest = steady_time() + self->clock_offset - CLOCK_STEP_MS;
    const enet_uint32 now = enet_time_get();
    const enet_uint32 expected = steady_time() + self->clock_offset;
    if (now - earliest <= expected + CLOCK_STEP_MS - earliest) {
        return now;
    }
    enet_time_set(expected);
    return expected;
}

static const eb_transport transport;

// Says whether anything came. ENet takes its peers' packets in turn, so a budget that a flood uses
// up still serves them all.
static bool service(eb_enet *self) {
    const enet_uint32 now = check_clock(self);
    for (size_t i = 0; i < self->link_count; i++) {
        eb_link_tend(&self->links[i], now);
    }
    const size_t budget = POLL_STEPS + POLL_STEPS_PER_LINK * self->link_count;
    bool heard = false;
    for (size_t spent = 0; spent < budget;) {
        ENetEvent event;
        const enet_uint32 before = self->host->totalReceivedPackets;
        const int result = enet_host_service(self->host, &event, 0);
        const enet_uint32 reads = self->host->totalReceivedPackets - before;
        if (result > 0) {
            heard = true;
            eb_link_take_event(self, &transport, &event);
        } else if (result == 0 && reads < ENET_READS) {
            break;
        }
        // Anyone can cause an error, with one oversized datagram.
        spent += result > 0 ? 1 : POLL_ERROR_COST + reads;
    }
    return heard;
}

// ENet resends only when it is called, so a wait is made of slices.
static void wait_a_slice(const eb_enet *self, enet_uint32 left) {
    enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE | ENET_SOCKET_WAIT_INTERRUPT;
    enet_socket_wait(self->host->socket, &condition, left < SLICE_MS ? left : SLICE_MS);
}

static void poll_host(void *context) {
    service(context);
}

static void flush_host(void *context) {
    check_clock(context);
    enet_host_flush(((eb_enet *)context)->host);
}

static void close_link(void *context, uint64_t link, eb_reason reason) {
    check_clock(context);
    eb_link_close(context, link, reason);
}

static void destroy(void *context) {
    eb_enet *self = context;
    if (self->host != NULL) {
        for (size_t i = 0; i < self->link_count; i++) {
            enet_peer_reset(self->links[i].remote);
            eb_link_drop(&self->links[i], EB_REASON_CLOSED);
        }
        enet_host_destroy(self->host);
    }
    enet_packet_destroy(self->hello);
    eb_tls_config_free(&self->tls);
    enet_deinitialize();
    eb_release(self->bus, self, size_for(self->link_count), _Alignof(eb_enet));
}

static const eb_transport transport = {.send = eb_link_send,
                                       .backlog = eb_link_backlog,
                                       .close = close_link,
                                       .poll = poll_host,
                                       .flush = flush_host,
                                       .destroy = destroy,
                                       .send_datagram = eb_link_send_datagram,
                                       .measure = eb_link_measure};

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
    if (peers > ENET_PROTOCOL_MAXIMUM_PEER_ID - SPARE_LINKS) {
        eb_log(bus, EB_ERR_LIMIT, NULL, EB_WORLD, "over ENet, max_peers is limited to %d",
               ENET_PROTOCOL_MAXIMUM_PEER_ID - SPARE_LINKS);
        return NULL;
    }
    enet_uint32 timeout = 0;
    if (!to_milliseconds(bus, desc->timeout_seconds, &timeout)) {
        return NULL;
    }
    const size_t wanted = as_server ? peers + (size_t)2 * SPARE_LINKS : 1;
    const size_t links =
        wanted < ENET_PROTOCOL_MAXIMUM_PEER_ID ? wanted : ENET_PROTOCOL_MAXIMUM_PEER_ID;
    eb_enet *self = eb_allocate(bus, size_for(links), _Alignof(eb_enet));
    if (self == NULL || enet_initialize() != 0) {
        eb_log(bus, self == NULL ? EB_ERR_MEMORY : EB_ERR_IO, NULL, EB_WORLD, "%s",
               self == NULL ? "out of memory for a socket" : "ENet could not start");
        eb_release(bus, self, size_for(links), _Alignof(eb_enet));
        return NULL;
    }
    memset(self, 0, size_for(links));
    self->bus = bus;
    self->endpoint = endpoint;
    self->timeout = timeout != 0 ? timeout : DEFAULT_TIMEOUT_MS;
    self->clock_offset = enet_time_get() - steady_time();
    self->link_count = links;
    if (!eb_tls_config_init(&self->tls, bus, desc, as_server)) {
        destroy(self);
        return NULL;
    }
    return self;
}

static bool open_socket(eb_enet *self, const ENetAddress *local, const eb_enet_desc *desc) {
    self->host = enet_host_create(local, self->link_count, EB_CHANNELS, 0, 0);
    if (self->host == NULL) {
        eb_log(self->bus, EB_ERR_IO, NULL, EB_WORLD,
               "no socket for %s:%u: the port may be taken, or the address not this machine's",
               desc->address, (unsigned)desc->port);
        return false;
    }
    for (size_t i = 0; i < self->link_count; i++) {
        self->links[i] = (eb_link){.net = self, .remote = &self->host->peers[i]};
    }
    self->host->intercept = eb_screen_datagram;
    self->host->maximumPacketSize = ENET_PROTOCOL_MAXIMUM_MTU;
    // What piles up behind a lost datagram must leave room for that one to come again.
    self->host->maximumWaitingData =
        eb_endpoint_describe(self->endpoint)->budget + 2 * EB_MAX_MESSAGE;
    // With none allowed, a client's socket takes no connections.
    self->host->duplicatePeers = 0;
    // The system may grant less, and then a burst costs some resends.
    enet_socket_set_option(self->host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER);
    enet_socket_set_option(self->host->socket, ENET_SOCKOPT_SNDBUF, SOCKET_BUFFER);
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
    eb_bus *bus = self->bus;
    ENetAddress remote = {.port = desc->port};
    if (enet_address_set_host_ip(&remote, desc->address) != 0 &&
        enet_address_set_host(&remote, desc->address) != 0) {
        eb_log(bus, EB_ERR_NOT_FOUND, NULL, EB_WORLD, "\"%s\" has no IPv4 address", desc->address);
        return false;
    }
    // A client of this machine's own server is not exposed to the network.
    const ENetAddress loopback = {.host = ENET_HOST_TO_NET_32(0x7f000001)};
    const bool is_local = ENET_NET_TO_HOST_32(remote.host) >> 24 == 127;
    if (!is_local && !eb_tls_checks_server(desc) && !desc->trust_any_server) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "\"%s\" is not a loopback address, so the token could reach an impostor: give the "
               "server's fingerprint, or authority_file and host_name, or set trust_any_server",
               desc->address);
        return false;
    }
    if (!open_socket(self, is_local ? &loopback : NULL, desc)) {
        return false;
    }
    ENetPeer *peer = enet_host_connect(self->host, &remote, EB_CHANNELS, EB_ENET_VERSION);
    if (peer == NULL) {
        eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "out of memory for a connection");
    } else if (eb_link_open(&self->links[0], &transport, desc->token, desc->token_size) == EB_OK) {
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

const char *eb_enet_fingerprint(const eb_enet *net) {
    return net != NULL ? net->tls.fingerprint : "";
}

eb_status eb_enet_poll(eb_enet *net, double seconds) {
    if (net == NULL) {
        return eb_log(NULL, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the socket is NULL");
    }
    enet_uint32 wait = 0;
    if (!to_milliseconds(net->bus, seconds, &wait)) {
        return EB_ERR_ARGUMENT;
    }
    // ENet cannot take a packet back, so first ask whether the endpoint would accept one.
    if (eb_peer_receive(net->endpoint, (eb_peer){0}, NULL, 0) == EB_ERR_BUSY) {
        return EB_ERR_BUSY;
    }
    const enet_uint32 start = steady_time();
    for (enet_uint32 waited; !service(net) && (waited = steady_time() - start) < wait;) {
        wait_a_slice(net, wait - waited);
    }
    return EB_OK;
}

static bool is_closing(const eb_enet *self) {
    for (size_t i = 0; i < self->link_count; i++) {
        if (self->links[i].state == EB_LINK_CLOSING) {
            return true;
        }
    }
    return false;
}

// Returns how many links ended with rows that were not confirmed.
static size_t await_goodbyes(eb_enet *self, enet_uint32 patience) {
    // No link may open now, not even one that is half made.
    self->host->duplicatePeers = 0;
    for (size_t i = 0; i < self->link_count; i++) {
        if (self->links[i].state != EB_LINK_CLOSING) {
            eb_link_drop(&self->links[i], EB_REASON_CLOSED);
        }
    }
    const enet_uint32 start = steady_time();
    for (enet_uint32 waited; is_closing(self) && (waited = steady_time() - start) < patience;) {
        wait_a_slice(self, patience - waited);
        service(self);
    }
    size_t unconfirmed = self->unconfirmed;
    for (size_t i = 0; i < self->link_count; i++) {
        enet_peer_reset(self->links[i].remote);
        unconfirmed += self->links[i].lost_rows;
    }
    return unconfirmed;
}

eb_status eb_enet_close(eb_enet *net, double seconds) {
    if (net == NULL) {
        return EB_OK;
    }
    enet_uint32 patience = 0;
    if (!to_milliseconds(net->bus, seconds, &patience)) {
        return EB_ERR_ARGUMENT;
    }
    eb_bus *bus = net->bus;
    net->unconfirmed = 0;
    const eb_status status = eb_transport_detach(net->endpoint, &transport, net);
    if (status == EB_ERR_BUSY) {
        return status;
    }
    const size_t unconfirmed = await_goodbyes(net, patience);
    destroy(net);
    return unconfirmed == 0 ? status
                            : eb_log(bus, EB_ERR_IO, NULL, EB_WORLD,
                                     "the socket is closed, but %zu of its peers did not confirm "
                                     "their last rows in %g seconds",
                                     unconfirmed, seconds);
}
