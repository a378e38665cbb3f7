// How old a client's newest positions are, across a round trip of 100 ms with 5% loss each way.
// Tables and plain ENet run side by side in real time, each through a relay of its own. Both also
// carry a reliable message each way in every frame. Usage: bench-freshness [SECONDS]
#include "../../../examples/net/relay.h"
#include "bench.h"

#include <eventbus/enet.h>
#include <eventbus/eventbus.h>

#include <enet/enet.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EB_TABLE(Position, "bench.Position", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_VEC3, at),
         (EB_F64, time));
EB_TABLE(Order, "bench.Order", EB_TO_SERVER, (EB_I32, n));
EB_TABLE(Score, "bench.Score", EB_TO_CLIENTS, (EB_I32, n));

enum { ENTITIES = 16, RATE = 60, WARM_FRAMES = 3 * RATE, ROW_BYTES = 28 };
static const double ROUND_TRIP = 0.1;
static const double LOSS = 0.05;
static const double FREEZE = 0.1;

// What a player would see.
typedef struct view {
    relay *relay;
    double newest[ENTITIES]; // The time in each one's last position.
    double moved[ENTITIES];  // When that came.
    double longest_freeze;
    size_t freezes;
    double *ages;
    size_t count;
} view;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static void see(view *self, size_t entity, double time, double now) {
    if (time > self->newest[entity]) {
        const double still = self->count != 0 ? now - self->moved[entity] : 0;
        self->longest_freeze = still > self->longest_freeze ? still : self->longest_freeze;
        self->freezes += entity == 0 && still >= FREEZE;
        self->newest[entity] = time;
        self->moved[entity] = now;
    }
}

static void sample(view *self, double now) {
    for (size_t i = 0; i < ENTITIES; i++) {
        require(self->newest[i] != 0, "getting a first position");
        self->ages[self->count++] = now - self->newest[i];
    }
}

static void print_view(const char *name, view *self) {
    const double median = bench_median(self->ages, self->count);
    printf("| %s | %.0f | %.0f | %.0f | %zu |\n", name, median * 1e3,
           self->ages[self->count * 99 / 100] * 1e3, self->longest_freeze * 1e3, self->freezes);
    relay_close(self->relay);
    free(self->ages);
}

static struct {
    eb_endpoint *server;
    eb_endpoint *client;
    view view;
} ours;

static void open_ours(eb_bus *bus) {
    eb_endpoint *sides[] = {ours.server = eb_server_create(bus, NULL),
                            ours.client = eb_client_create(bus, NULL)};
    for (size_t i = 0; i < 2; i++) {
        eb_table_declare(sides[i], Position, .unreliable = true, .key = "who");
        eb_table_declare(sides[i], Order);
        eb_table_declare(sides[i], Score);
    }
    const eb_enet *net = eb_enet_listen(ours.server, &(eb_enet_desc){.address = "127.0.0.1"});
    ours.view.relay = net != NULL ? relay_open(eb_enet_port(net), 1, ROUND_TRIP, LOSS) : NULL;
    require(ours.view.relay != NULL &&
                eb_enet_connect(ours.client,
                                &(eb_enet_desc){.address = "127.0.0.1",
                                                .port = relay_port(ours.view.relay)}) != NULL,
            "connecting");
}

static void serve_ours(double now) {
    eb_endpoint_advance(ours.server, 1.0 / RATE);
    for (eb_address who = 1; who <= ENTITIES; who++) {
        eb_push(ours.server, Position, who, {1, 2, 3}, now);
    }
    eb_push(ours.server, Score, 1);
    eb_endpoint_flush(ours.server);
}

static void play_ours(double now) {
    eb_endpoint_advance(ours.client, 1.0 / RATE);
    const Position_rows rows = eb_rows(ours.client, Position);
    for (size_t i = 0; i < rows.count; i++) {
        see(&ours.view, (size_t)rows.who[i] - 1, rows.time[i], now);
    }
    if (eb_endpoint_users(ours.client, NULL, 0) != 0) {
        eb_push(ours.client, Order, 1);
    }
    eb_endpoint_flush(ours.client);
}

static struct {
    ENetHost *server;
    ENetHost *client;
    view view;
} plain;

static void open_plain(void) {
    ENetAddress address = {0};
    enet_address_set_host_ip(&address, "127.0.0.1");
    plain.server = enet_host_create(&address, 1, 2, 0, 0);
    plain.client = enet_host_create(&address, 1, 2, 0, 0);
    require(plain.server != NULL && plain.client != NULL, "opening a socket");
    plain.view.relay = relay_open(plain.server->address.port, 1, ROUND_TRIP, LOSS);
    require(plain.view.relay != NULL, "opening a relay");
    address.port = relay_port(plain.view.relay);
    require(enet_host_connect(plain.client, &address, 2, 0) != NULL, "connecting");
}

// At its best: with the throttle off, and with positions on a channel of their own.
static void run_plain(ENetHost *host, double now) {
    for (ENetEvent event; enet_host_service(host, &event, 0) > 0;) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            enet_peer_throttle_configure(event.peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, 2, 0);
        }
        for (size_t i = 0;
             event.type == ENET_EVENT_TYPE_RECEIVE && event.channelID == 1 && i < ENTITIES; i++) {
            double time;
            memcpy(&time, event.packet->data + i * ROW_BYTES, sizeof time);
            see(&plain.view, i, time, now);
        }
        enet_packet_destroy(event.packet);
    }
    uint8_t rows[ENTITIES * ROW_BYTES] = {0};
    for (size_t i = 0; i < ENTITIES; i++) {
        memcpy(rows + i * ROW_BYTES, &now, sizeof now);
    }
    enet_host_broadcast(host, 0, enet_packet_create(rows, 4, ENET_PACKET_FLAG_RELIABLE));
    if (host == plain.server) {
        enet_host_broadcast(host, 1, enet_packet_create(rows, sizeof rows, 0));
    }
    enet_host_flush(host);
}

static void relay_until(double time) {
    do {
        relay_run(plain.view.relay, 0);
        relay_run(ours.view.relay, 0);
    } while (relay_now() < time);
}

int main(int argc, char **argv) {
    const long seconds = argc > 1 ? strtol(argv[1], NULL, 10) : 40;
    require(seconds > 0 && seconds <= 3600, "reading the seconds");
    const size_t frames = (size_t)seconds * RATE;
    eb_bus *bus = eb_bus_create(NULL);
    open_ours(bus);
    open_plain();
    ours.view.ages = bench_array(frames * ENTITIES, sizeof(double));
    plain.view.ages = bench_array(frames * ENTITIES, sizeof(double));
    const double start = relay_now();
    for (size_t frame = 0; frame < WARM_FRAMES + frames; frame++) {
        relay_until(start + (double)frame / RATE);
        serve_ours(relay_now());
        run_plain(plain.server, relay_now());
        // A client's frames fall halfway between the server's.
        relay_until(start + ((double)frame + 0.5) / RATE);
        const double now = relay_now();
        play_ours(now);
        run_plain(plain.client, now);
        if (frame >= WARM_FRAMES) {
            sample(&ours.view, now);
            sample(&plain.view, now);
        }
    }
    const eb_link_stats link = eb_user_stats(ours.server, 1);
    printf("The server measures %.0f ms and %.1f%% loss.\n\n", link.round_trip * 1e3,
           link.loss * 100);
    printf("| Positions for %ld s | Median age, ms | 99th percentile | Longest freeze | Freezes of "
           "100 ms |\n| --- | --- | --- | --- | --- |\n",
           seconds);
    print_view("Tables", &ours.view);
    print_view("Plain unreliable ENet", &plain.view);
    enet_host_destroy(plain.server);
    enet_host_destroy(plain.client);
    eb_bus_destroy(bus);
    return 0;
}
