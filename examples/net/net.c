// A server and its client processes, over UDP on loopback. Clients send damage, and the server
// answers each row with the target's health.
#include "protocol.h"

#include <eventbus/enet.h>
#include <eventbus/eventbus.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MONSTERS = 8, HITS_A_FRAME = 4, MAX_CLIENTS = 1000, MAX_FRAMES = 1000000 };
static const double FRAME_SECONDS = 0.004;
static const char TICKET[] = "admit one";

typedef struct side {
    eb_bus *bus;
    eb_endpoint *endpoint;
    double clock;
    bool disconnected;
    long long sent;
    long long received;
} side;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Sends what the last frame pushed, waits for the next, and starts it.
static void next_frame(side *self) {
    eb_endpoint_flush(self->endpoint);
    nanosleep(&(struct timespec){.tv_nsec = (long)(FRAME_SECONDS * 1e9)}, NULL);
    const double seconds = now() - self->clock;
    self->clock += seconds;
    eb_endpoint_advance(self->endpoint, seconds);
    eb_update(self->bus, seconds);
}

static bool open_side(side *self, eb_endpoint *(*create)(eb_bus *, const eb_endpoint_desc *),
                      const eb_endpoint_desc *desc) {
    *self = (side){.bus = eb_bus_create(NULL), .clock = now()};
    self->endpoint = create(self->bus, desc);
    return self->endpoint != NULL && eb_table_declare(self->endpoint, Damage) == EB_OK &&
           eb_table_declare(self->endpoint, Health) == EB_OK &&
           eb_table_declare(self->endpoint, Tally) == EB_OK;
}

static void note_disconnect(eb_on_disconnect *event, eb_context *ctx) {
    fprintf(stderr, "a client was disconnected: %s\n", event->message);
    ((side *)ctx->user)->disconnected = true;
}

static bool play(side *self, uint16_t port, long frames) {
    eb_enet *net = eb_enet_connect(self->endpoint, &(eb_enet_desc){.address = "127.0.0.1",
                                                                   .port = port,
                                                                   .token = TICKET,
                                                                   .token_size = sizeof TICKET});
    eb_observe(self->bus, EB_WORLD, eb_on_disconnect, note_disconnect, .user = self);
    const long long hits = (long long)frames * HITS_A_FRAME;
    while (net != NULL && !self->disconnected && self->received < hits) {
        next_frame(self);
        self->received += (long long)eb_rows(self->endpoint, Health).count;
        // A push that is refused as busy has sent nothing, so the next frame makes it again.
        const bool admitted = eb_endpoint_users(self->endpoint, NULL, 0) != 0;
        for (int i = 0; admitted && i < HITS_A_FRAME && self->sent < hits; i++) {
            self->sent += eb_push(self->endpoint, Damage, .target = 1 + self->sent % MONSTERS,
                                  .amount = 2.5F, .critical = self->sent % 10 == 0) == EB_OK;
        }
    }
    const bool told =
        eb_push(self->endpoint, Tally, (int32_t)self->sent, (int32_t)self->received) == EB_OK;
    return eb_enet_close(net, 10) == EB_OK && told;
}

// A client waits for the port, which is known only once the server listens.
static int run_client(int port_pipe, long frames) {
    side client = {0};
    uint16_t port = 0;
    const bool played = read(port_pipe, &port, sizeof port) == sizeof port &&
                        open_side(&client, eb_client_create, NULL) && play(&client, port, frames);
    eb_bus_destroy(client.bus);
    return played ? EXIT_SUCCESS : EXIT_FAILURE;
}

static eb_user_id admit(void *last_user, eb_applicant *applicant) {
    if (applicant->token_size == sizeof TICKET &&
        memcmp(applicant->token, TICKET, sizeof TICKET) == 0) {
        return ++*(eb_user_id *)last_user;
    }
    applicant->refusal = "wrong ticket";
    return 0;
}

// A client may name any number, so only a monster's passes.
static eb_address import_monster(void *context, eb_user_id sender, uint64_t number) {
    (void)context, (void)sender;
    return number <= MONSTERS ? number : 0;
}

static void answer(side *server, float *health) {
    const Damage_rows hits = eb_rows(server->endpoint, Damage);
    for (size_t i = 0; i < hits.count; i++) {
        float *left = &health[hits.target[i]];
        const float amount = hits.critical[i] ? 2 * hits.amount[i] : hits.amount[i];
        *left = amount > 0 && amount < *left ? *left - amount : 100;
        server->sent +=
            eb_push_to(server->endpoint, hits.sender[i], Health, hits.target[i], *left) == EB_OK;
    }
    server->received += (long long)hits.count;
}

// Serves until every client process has ended, and says whether all went well.
static bool serve(side *server, long clients, side *tally) {
    float health[1 + MONSTERS] = {0};
    bool well = true;
    while (clients != 0 || (well && eb_endpoint_users(server->endpoint, NULL, 0) != 0)) {
        next_frame(server);
        answer(server, health);
        const Tally_rows counts = eb_rows(server->endpoint, Tally);
        for (size_t i = 0; i < counts.count; i++) {
            tally->sent += counts.sent[i];
            tally->received += counts.received[i];
        }
        for (int status = 0; waitpid(-1, &status, WNOHANG) > 0; clients--) {
            well &= status == 0;
        }
    }
    return well;
}

static int run_server(int port_pipe, long clients) {
    eb_user_id last_user = 0;
    const eb_endpoint_desc desc = {.context = &last_user,
                                   .admit = admit,
                                   .import_entity = import_monster,
                                   .max_peers = (uint32_t)clients};
    const eb_enet_desc place = {.address = "127.0.0.1", .peers_per_address = (uint32_t)clients};
    side server;
    side tally = {0};
    const uint16_t port = open_side(&server, eb_server_create, &desc)
                              ? eb_enet_port(eb_enet_listen(server.endpoint, &place))
                              : 0;
    bool well = port != 0;
    for (long i = 0; well && i < clients; i++) {
        well = write(port_pipe, &port, sizeof port) == sizeof port;
    }
    close(port_pipe);
    well = well && serve(&server, clients, &tally);
    eb_bus_destroy(server.bus);

    printf("damage: %lld clients sent %lld, the server received %lld\n", (long long)last_user,
           tally.sent, server.received);
    printf("health: the server sent %lld, the clients received %lld\n", server.sent,
           tally.received);
    printf("sent %lld received %lld\n", tally.sent + server.sent, server.received + tally.received);
    return well && tally.sent == server.received && server.sent == tally.received ? EXIT_SUCCESS
                                                                                  : EXIT_FAILURE;
}

static bool read_option(char **words, const char *name, long most, long *value) {
    if (strcmp(words[0], name) != 0 || words[1] == NULL) {
        return false;
    }
    char *end = NULL;
    *value = strtol(words[1], &end, 10);
    return end != words[1] && *end == '\0' && *value >= 1 && *value <= most;
}

int main(int argc, char **argv) {
    long clients = 4;
    long frames = 60;
    for (int i = 1; i < argc; i += 2) {
        if (!read_option(argv + i, "--clients", MAX_CLIENTS, &clients) &&
            !read_option(argv + i, "--frames", MAX_FRAMES, &frames)) {
            fprintf(stderr, "bad option or value at \"%s\"\n", argv[i]);
            fprintf(stderr, "usage: net [--clients 1..%d] [--frames 1..%d]\n", MAX_CLIENTS,
                    MAX_FRAMES);
            return 2;
        }
    }
    int port_pipe[2];
    if (pipe(port_pipe) != 0) {
        perror("pipe");
        return EXIT_FAILURE;
    }
    for (long i = 0; i < clients; i++) {
        const pid_t child = fork();
        if (child < 0) {
            perror("fork");
            return EXIT_FAILURE;
        }
        if (child == 0) {
            close(port_pipe[1]);
            return run_client(port_pipe[0], frames);
        }
    }
    return run_server(port_pipe[1], clients);
}
