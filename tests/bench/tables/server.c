// What a server's frame costs with 256 clients over ENet on loopback, as a share of one core at
// 60 Hz. Only the server's calls are timed, the kernel's part included. The other side of each row
// is the same endpoint on a transport that does not encrypt.
#include "bench.h"

#include <eventbus/enet.h>
#include <eventbus/eventbus.h>

#include <enet/enet.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

EB_TABLE(Position, "bench.Position", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_VEC3, at));
EB_TABLE(Input, "bench.Input", EB_TO_SERVER, (EB_U8, player), (EB_VEC3, aim));
EB_TABLE(Order, "bench.Order", EB_TO_SERVER, (EB_I32, n));
EB_TABLE(Score, "bench.Score", EB_TO_CLIENTS, (EB_I32, n));

enum { CLIENTS = 256, ENTITIES = 16, RATE = 60, WARM_FRAMES = 10, FRAMES = 60 };

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

typedef struct clear_socket {
    eb_endpoint *endpoint;
    ENetHost *host;
    eb_peer peers[CLIENTS];
} clear_socket;

static eb_status send_clear(void *context, uint64_t link, const void *message, size_t size) {
    ENetPeer *peer = &((clear_socket *)context)->host->peers[link];
    return enet_peer_send(peer, 0, enet_packet_create(message, size, ENET_PACKET_FLAG_RELIABLE)) ==
                   0
               ? EB_OK
               : EB_ERR_IO;
}

static void send_clear_datagram(void *context, uint64_t link, const void *datagram, size_t size) {
    ENetPeer *peer = &((clear_socket *)context)->host->peers[link];
    enet_peer_send(peer, 1, enet_packet_create(datagram, size, ENET_PACKET_FLAG_UNSEQUENCED));
}

static const eb_transport clear;

static void poll_clear(void *context) {
    clear_socket *self = context;
    for (ENetEvent event; enet_host_service(self->host, &event, 0) > 0;) {
        const size_t link = (size_t)(event.peer - self->host->peers);
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            enet_peer_throttle_configure(event.peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, 2, 0);
            eb_peer_open(self->endpoint, &(eb_peer_desc){&clear, self, .link = link},
                         &self->peers[link]);
        } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            (event.channelID == 0 ? eb_peer_receive : eb_peer_receive_datagram)(
                self->endpoint, self->peers[link], event.packet->data, event.packet->dataLength);
            enet_packet_destroy(event.packet);
        }
    }
}

static void flush_clear(void *context) {
    enet_host_flush(((clear_socket *)context)->host);
}

static const eb_transport clear = {.send = send_clear,
                                   .poll = poll_clear,
                                   .flush = flush_clear,
                                   .send_datagram = send_clear_datagram};

// A server has no port to connect to. Each gives its own.
static uint16_t open_clear(eb_endpoint *endpoint, uint16_t port) {
    clear_socket *self = bench_array(1, sizeof *self);
    ENetAddress address = {0};
    enet_address_set_host_ip(&address, "127.0.0.1");
    self->endpoint = endpoint;
    self->host = enet_host_create(&address, port == 0 ? CLIENTS : 1, 2, 0, 0);
    address.port = port;
    require(self->host != NULL && eb_transport_attach(endpoint, &clear, self) == EB_OK &&
                (port == 0 || enet_host_connect(self->host, &address, 2, 0) != NULL),
            "opening a socket");
    enet_socket_set_option(self->host->socket, ENET_SOCKOPT_RCVBUF, 4 << 20);
    return self->host->address.port;
}

static uint16_t open_encrypted(eb_endpoint *endpoint, uint16_t port) {
    const eb_enet_desc place = {"127.0.0.1", port, .peers_per_address = CLIENTS};
    const eb_enet *net = (port == 0 ? eb_enet_listen : eb_enet_connect)(endpoint, &place);
    require(net != NULL, "opening a socket");
    return eb_enet_port(net);
}

static eb_endpoint *with_tables(eb_endpoint *endpoint) {
    eb_table_declare(endpoint, Position, .unreliable = true, .key = "who");
    eb_table_declare(endpoint, Input, .unreliable = true, .key = "player");
    eb_table_declare(endpoint, Order);
    eb_table_declare(endpoint, Score);
    return endpoint;
}

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Each client sends an order, which the server answers, once in `period` frames.
static bench_result measure(uint16_t (*open)(eb_endpoint *, uint16_t), size_t period) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_endpoint *server = with_tables(eb_server_create(bus, NULL));
    const uint16_t port = open(server, 0);
    eb_endpoint *clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++) {
        open(clients[i] = with_tables(eb_client_create(bus, NULL)), port);
        for (int tries = 0; eb_endpoint_users(clients[i], NULL, 0) == 0; tries++) {
            require(tries < 100000, "connecting");
            eb_endpoint_advance(clients[i], 0);
            eb_endpoint_advance(server, 0);
        }
    }
    double spent = 0;
    size_t positions = 0;
    size_t inputs = 0;
    for (size_t frame = 0; frame < WARM_FRAMES + FRAMES; frame++) {
        for (size_t i = 0; i < CLIENTS; i++) {
            eb_endpoint_advance(clients[i], 1.0 / RATE);
            positions += eb_rows(clients[i], Position).count;
            eb_push(clients[i], Input, 0, {1, 2, (float)frame});
            if ((frame + i) % period == 0) {
                eb_push(clients[i], Order, 1);
            }
            eb_endpoint_flush(clients[i]);
        }
        const double start = cpu_seconds();
        eb_endpoint_advance(server, 1.0 / RATE);
        inputs += eb_rows(server, Input).count;
        const Order_rows orders = eb_rows(server, Order);
        for (size_t i = 0; i < orders.count; i++) {
            eb_push_to(server, orders.sender[i], Score, orders.n[i]);
        }
        for (eb_address who = 1; who <= ENTITIES; who++) {
            eb_push(server, Position, who, {1, 2, (float)frame});
        }
        eb_endpoint_flush(server);
        spent += frame >= WARM_FRAMES ? cpu_seconds() - start : 0;
    }
    require(inputs >= (size_t)FRAMES * CLIENTS && positions >= (size_t)FRAMES * CLIENTS * ENTITIES,
            "carrying the rows");
    return (bench_result){100 * spent / FRAMES * RATE, 0};
}

static bench_result encrypted(size_t period, uint64_t seed) {
    (void)seed;
    return measure(open_encrypted, period);
}

static bench_result in_the_clear(size_t period, uint64_t seed) {
    (void)seed;
    return measure(open_clear, period);
}

int main(int argc, char **argv) {
    static const bench_row rows[] = {
        {"256 clients, 6 reliable rows a second each way",
         "% of a core",
         10,
         0,
         {{"ours", encrypted}, {"in the clear", in_the_clear}}},
        {"256 clients, a reliable row each way in every frame",
         "% of a core",
         1,
         0,
         {{"ours", encrypted}, {"in the clear", in_the_clear}}},
    };
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
