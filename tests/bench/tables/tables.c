// A row's whole way: push, encode, carry, check, publish, and read. Both ends run on this thread.
#include "bench.h"

#include <eventbus/eventbus.h>
#include <eventbus/tables.h>
#ifdef WITH_ENET
#include <eventbus/enet.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// 25 bytes of payload.
#define FIELDS (EB_ENTITY, target), (EB_I32, amount), (EB_VEC3, at), (EB_BOOL, critical)
EB_TABLE(Hit, "bench.Hit", EB_TO_SERVER, FIELDS);
EB_TABLE(Blast, "bench.Blast", EB_TO_CLIENTS, FIELDS);
EB_TABLE(Chat, "bench.Chat", EB_TO_SERVER, (EB_TEXT, text, 255), (EB_I32, amount));

enum { PAYLOAD = 25, FRAME_ROWS = 64, MAX_CLIENTS = 256, WARM_FRAMES = 64 };
enum { LOCAL_ROWS = 1 << 21, UDP_ROWS = 1 << 19 };

typedef enum traffic { HITS, CHATS, BLASTS } traffic;

static struct {
    eb_endpoint *server;
    eb_endpoint *clients[MAX_CLIENTS];
    size_t count;
    uint64_t sum;
    size_t read;
    size_t allocations;
    eb_table_options options; // For every table.
    bool checks_entities;
} game;

static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context, (void)alignment;
    game.allocations++;
    return aligned_alloc(EB_MAX_ALIGNMENT,
                         (size + EB_MAX_ALIGNMENT - 1) / EB_MAX_ALIGNMENT * EB_MAX_ALIGNMENT);
}

static void release(void *context, void *memory, size_t size, size_t alignment) {
    (void)context, (void)size, (void)alignment;
    free(memory);
}

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static eb_endpoint *with_tables(eb_endpoint *endpoint) {
    require(eb_table_declare_raw(endpoint, eb_table_of(Hit), &game.options) == EB_OK &&
                eb_table_declare_raw(endpoint, eb_table_of(Blast), &game.options) == EB_OK &&
                eb_table_declare(endpoint, Chat) == EB_OK,
            "declaring");
    return endpoint;
}

static void add_up(const int32_t *amounts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        game.sum += (uint64_t)amounts[i];
    }
    game.read += count;
}

// Pushes a sender's rows from `*next` up to `rows`. A client that is told "busy" goes on later.
static void push_rows(eb_endpoint *sender, traffic kind, int32_t *next, int32_t rows,
                      uint64_t seed) {
    static const char line[] = "Meet me at the north gate, and bring arrows";
    for (int32_t n = *next; n < rows; *next = ++n) {
        const eb_vec3 at = {1, 2, (float)n};
        const eb_status status = kind == CHATS ? eb_push(sender, Chat, line + n % 8, n)
                                 : kind == HITS
                                     ? eb_push(sender, Hit, seed + n, n, at, n % 8 == 0)
                                     : eb_push(sender, Blast, seed + n, n, at, n % 8 == 0);
        if (status != EB_OK) {
            require(status == EB_ERR_BUSY, "a push");
            break;
        }
    }
}

// One frame of every side. `next` has each client's place in this round, and then the server's.
static void frame(traffic kind, int32_t *next, int32_t rows, uint64_t seed) {
    push_rows(game.server, kind, &next[game.count], kind == BLASTS ? rows : 0, seed);
    eb_endpoint_flush(game.server);
    for (size_t i = 0; i < game.count; i++) {
        eb_endpoint *client = game.clients[i];
        eb_endpoint_advance(client, 0);
        const Blast_rows blasts = eb_rows(client, Blast);
        add_up(blasts.amount, blasts.count);
        push_rows(client, kind, &next[i], kind == BLASTS ? 0 : rows, seed);
        eb_endpoint_flush(client);
    }
    eb_endpoint_advance(game.server, 0);
    eb_dispatch_queued(eb_endpoint_bus(game.server));
    const Hit_rows hits = eb_rows(game.server, Hit);
    const Chat_rows chats = eb_rows(game.server, Chat);
    add_up(hits.amount, hits.count);
    add_up(chats.amount, chats.count);
}

// A round is one frame, or as many as its rows take to arrive if a socket drops some.
static void play_round(traffic kind, int32_t rows, uint64_t seed) {
    int32_t next[MAX_CLIENTS + 1];
    memset(next, 0, (game.count + 1) * sizeof *next);
    game.read = 0;
    do {
        frame(kind, next, rows, seed);
    } while (game.read < game.count * (size_t)rows);
}

static void play(traffic kind, size_t rounds, uint64_t seed) {
    game.sum = 0;
    for (size_t i = 0; i < rounds; i++) {
        play_round(kind, FRAME_ROWS, seed);
    }
}

typedef void connector(eb_endpoint *client);

static void connect_here(eb_endpoint *client) {
    require(eb_loopback_connect(client, game.server, NULL, 0) == EB_OK, "connecting");
}

static bool is_alive(void *user, eb_address entity) {
    (void)user, (void)entity;
    return true;
}

static eb_bus *open_game(size_t clients, connector *connect) {
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.is_alive = game.checks_entities ? is_alive : NULL,
                                               .allocator = {allocate, release, NULL}});
    game.server = with_tables(eb_server_create(bus, NULL));
    game.count = clients;
    for (size_t i = 0; i < clients; i++) {
        game.clients[i] = with_tables(eb_client_create(bus, NULL));
        connect(game.clients[i]);
    }
    for (size_t i = 0; i < clients; i++) {
        while (eb_endpoint_users(game.clients[i], NULL, 0) == 0) {
            play_round(HITS, 0, 0);
        }
    }
    return bus;
}

// Nanoseconds for each row that is read.
static bench_result measure(size_t clients, connector *connect, traffic kind, uint64_t seed) {
    eb_bus *bus = open_game(clients, connect);
    const size_t rows = connect == connect_here ? LOCAL_ROWS : UDP_ROWS;
    play(kind, WARM_FRAMES, seed);
    const size_t warm = game.allocations;
    const double start = bench_now();
    play(kind, rows / FRAME_ROWS / clients, seed);
    const bench_result result = {(bench_now() - start) / (double)rows, game.sum};
    require(game.allocations == warm, "allocating nothing in a warm frame");
    eb_bus_destroy(bus);
    return result;
}

static bench_result hits_here(size_t clients, uint64_t seed) {
    return measure(clients, connect_here, HITS, seed);
}

static bench_result keyed_hits(size_t clients, uint64_t seed) {
    game.options = (eb_table_options){.unreliable = true, .key = "target"};
    return hits_here(clients, seed);
}

static bench_result keyed_blasts(size_t clients, uint64_t seed) {
    game.options = (eb_table_options){.unreliable = true, .key = "target"};
    return measure(clients, connect_here, BLASTS, seed);
}

static bench_result hit_events(size_t clients, uint64_t seed) {
    game.options.events_at = "target";
    return hits_here(clients, seed);
}

static bench_result checked_hit_events(size_t clients, uint64_t seed) {
    game.checks_entities = true;
    return hit_events(clients, seed);
}

static bench_result copies(size_t clients, uint64_t seed) {
    static Hit rows[MAX_CLIENTS * FRAME_ROWS];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    const size_t count = clients * FRAME_ROWS;
    const double start = bench_now();
    for (size_t done = 0; done < LOCAL_ROWS; done += count) {
        for (size_t i = 0; i < count; i++) {
            const int32_t n = (int32_t)(i % FRAME_ROWS);
            copy(&rows[i], &(Hit){0, seed + n, n, {1, 2, (float)n}, n % 8 == 0}, sizeof(Hit));
        }
        for (size_t i = 0; i < count; i++) {
            game.sum += (uint64_t)rows[i].amount;
        }
    }
    return (bench_result){(bench_now() - start) / LOCAL_ROWS, game.sum};
}

#define RATE(name, connect, kind)                                                                  \
    static bench_result name(size_t clients, uint64_t seed) {                                      \
        return (bench_result){1e3 / measure(clients, connect, kind, seed).cost, 0};                \
    }

RATE(hit_rate, connect_here, HITS)
RATE(chat_rate, connect_here, CHATS)
RATE(blast_rate, connect_here, BLASTS)

#ifdef WITH_ENET
static void connect_by_udp(eb_endpoint *client) {
    static eb_enet_desc place = {.address = "127.0.0.1", .peers_per_address = MAX_CLIENTS};
    if (place.port == 0) {
        place.port = eb_enet_port(eb_enet_listen(game.server, &place));
    }
    require(eb_enet_connect(client, &place) != NULL, "connecting");
}

RATE(udp_hit_rate, connect_by_udp, HITS)
RATE(udp_blast_rate, connect_by_udp, BLASTS)
#endif

// A loopback that counts. A link's number is the index of the other end.
static struct {
    eb_endpoint *endpoints[2];
    eb_peer peers[2];
    size_t bytes;
} meter;

static eb_status count_bytes(void *context, uint64_t link, const void *message, size_t size) {
    (void)context;
    meter.bytes += size;
    return eb_peer_receive(meter.endpoints[link], meter.peers[link], message, size);
}

static void connect_metered(eb_endpoint *client) {
    static const eb_transport transport = {.send = count_bytes};
    meter.endpoints[0] = client;
    meter.endpoints[1] = game.server;
    for (size_t i = 0; i < 2; i++) {
        eb_peer_open(meter.endpoints[i], &(eb_peer_desc){&transport, .link = !i}, &meter.peers[i]);
    }
}

static bench_result bytes_a_row(size_t rows, uint64_t seed) {
    open_game(1, connect_metered);
    meter.bytes = 0;
    play_round(HITS, (int32_t)rows, seed);
    eb_endpoint_flush(game.server);
    return (bench_result){(double)meter.bytes / (double)game.read, 0};
}

static bench_result payload_bytes(size_t rows, uint64_t seed) {
    (void)rows, (void)seed;
    return (bench_result){PAYLOAD, 0};
}

int main(int argc, char **argv) {
    static const char rate[] = "million rows/s";
    static const bench_row rows[] = {
        {"Table row, 1 client", "ns", 1, 0, {{"ours", hits_here}, {"memcpy", copies}}},
        {"Table row, 256 clients", "ns", 256, 0, {{"ours", hits_here}, {"memcpy", copies}}},
        {"Keyed row, 1 client", "ns", 1, 0, {{"ours", keyed_hits}}},
        {"Keyed row, to all of 256 clients", "ns", 256, 0, {{"ours", keyed_blasts}}},
        {"Row as an event", "ns", 1, 0, {{"ours", hit_events}}},
        {"Row as an event, with is_alive", "ns", 1, 0, {{"ours", checked_hit_events}}},
        {"Codec, 1 client", rate, 1, 0, {{"ours", hit_rate}}},
        {"Codec, 256 clients", rate, 256, 0, {{"ours", hit_rate}}},
        {"Codec, 40 bytes of text", rate, 1, 0, {{"ours", chat_rate}}},
        {"Codec, to all of 256 clients", rate, 256, 0, {{"ours", blast_rate}}},
#ifdef WITH_ENET
        {"ENet, 1 client", rate, 1, 0, {{"ours", udp_hit_rate}}},
        {"ENet, 256 clients", rate, 256, 0, {{"ours", udp_hit_rate}}},
        {"ENet, to all of 256 clients", rate, 256, 0, {{"ours", udp_blast_rate}}},
#endif
        {"Bytes a row with credit, 64 a frame",
         "bytes",
         64,
         0,
         {{"ours", bytes_a_row}, {"payload", payload_bytes}}},
        {"Bytes a row with credit, 1 a frame",
         "bytes",
         1,
         0,
         {{"ours", bytes_a_row}, {"payload", payload_bytes}}},
    };
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
