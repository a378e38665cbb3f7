// A server and its client processes, over encrypted UDP on loopback. Clients send damage, and the
// server answers each row with the target's health. It also sends where the monsters are, which
// may be lost but must be fresh. A relay between them adds the latency and the loss of a real link.
#include "protocol.h"
#include "relay.h"

#include <eventbus/enet.h>
#include <eventbus/eventbus.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MONSTERS = 16, HITS_A_FRAME = 4, AGES = 1000, MAX_CLIENTS = 1000, MAX_FRAMES = 1000000 };
static const double FRAME_SECONDS = 1.0 / 60;
static const char TICKET[] = "admit one";

// What a lobby would tell a player.
typedef struct invitation {
    uint16_t port;
    char fingerprint[65];
} invitation;

typedef struct options {
    long clients;
    long frames;
    long latency;
    long loss;
} options;

typedef struct side {
    eb_bus *bus;
    eb_endpoint *endpoint;
    relay *relay; // The server runs it between its frames.
    double clock;
    bool disconnected;
    long long sent;
    long long received;
    uint32_t ages[AGES]; // How often the newest position was this many milliseconds old.
} side;

// Sends what the last frame pushed, waits for the next, and starts it.
static void next_frame(side *self) {
    eb_endpoint_flush(self->endpoint);
    const double left = self->clock + FRAME_SECONDS - relay_now();
    if (self->relay != NULL) {
        relay_run(self->relay, left);
    } else if (left > 0) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(left * 1e9)}, NULL);
    }
    const double seconds = relay_now() - self->clock;
    self->clock += seconds;
    eb_endpoint_advance(self->endpoint, seconds);
    eb_update(self->bus, seconds);
}

static bool open_side(side *self, eb_endpoint *(*create)(eb_bus *, const eb_endpoint_desc *),
                      const eb_endpoint_desc *desc) {
    *self = (side){.bus = eb_bus_create(NULL), .clock = relay_now()};
    self->endpoint = create(self->bus, desc);
    return self->endpoint != NULL && eb_table_declare(self->endpoint, Damage) == EB_OK &&
           eb_table_declare(self->endpoint, Health) == EB_OK &&
           eb_table_declare(self->endpoint, Position, .unreliable = true, .key = "who") == EB_OK &&
           eb_table_declare(self->endpoint, Tally) == EB_OK &&
           eb_table_declare(self->endpoint, Age, .send_limit = AGES, .take_limit = AGES) == EB_OK;
}

static void note_disconnect(eb_on_disconnect *event, eb_context *ctx) {
    fprintf(stderr, "a client was disconnected: %s\n", event->message);
    ((side *)ctx->user)->disconnected = true;
}

// `newest` has the time of the last position of each monster.
static void watch_monsters(side *self, double *newest) {
    const Position_rows rows = eb_rows(self->endpoint, Position);
    for (size_t i = 0; i < rows.count; i++) {
        newest[rows.who[i] <= MONSTERS ? rows.who[i] : 0] = rows.time[i];
    }
    for (int monster = 1; monster <= MONSTERS; monster++) {
        const double age = (self->clock - newest[monster]) * 1000;
        self->ages[age < 0 ? 0 : age < AGES - 1 ? (int)age : AGES - 1] += newest[monster] != 0;
    }
}

static bool report(const side *self) {
    bool told =
        eb_push(self->endpoint, Tally, (int32_t)self->sent, (int32_t)self->received) == EB_OK;
    for (int age = 0; told && age < AGES; age++) {
        told = self->ages[age] == 0 ||
               eb_push(self->endpoint, Age, (uint16_t)age, self->ages[age]) == EB_OK;
    }
    return told;
}

static bool play(side *self, const invitation *server, long frames) {
    double newest[1 + MONSTERS] = {0};
    eb_enet *net =
        eb_enet_connect(self->endpoint, &(eb_enet_desc){.address = "127.0.0.1",
                                                        .port = server->port,
                                                        .fingerprint = server->fingerprint,
                                                        .token = TICKET,
                                                        .token_size = sizeof TICKET});
    eb_observe(self->bus, EB_WORLD, eb_on_disconnect, note_disconnect, .user = self);
    const long long hits = (long long)frames * HITS_A_FRAME;
    while (net != NULL && !self->disconnected && self->received < hits) {
        next_frame(self);
        self->received += (long long)eb_rows(self->endpoint, Health).count;
        watch_monsters(self, newest);
        // A push that is refused as busy has sent nothing, so the next frame makes it again.
        const bool admitted = eb_endpoint_users(self->endpoint, NULL, 0) != 0;
        for (int i = 0; admitted && i < HITS_A_FRAME && self->sent < hits; i++) {
            self->sent += eb_push(self->endpoint, Damage, .target = 1 + self->sent % MONSTERS,
                                  .amount = 2.5F, .critical = self->sent % 10 == 0) == EB_OK;
        }
    }
    const bool told = report(self);
    return eb_enet_close(net, 10) == EB_OK && told;
}

// A client waits for its invitation, which is known only once the server listens.
static int run_client(int lobby, long frames) {
    side client = {0};
    invitation server;
    const bool played = read(lobby, &server, sizeof server) == sizeof server &&
                        open_side(&client, eb_client_create, NULL) &&
                        play(&client, &server, frames);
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

static void move_monsters(const side *server, float frame) {
    for (eb_address monster = 1; monster <= MONSTERS; monster++) {
        eb_push(server->endpoint, Position, monster, {(float)monster, 0, frame}, server->clock);
    }
}

static void add_reports(const side *server, side *tally) {
    const Tally_rows counts = eb_rows(server->endpoint, Tally);
    for (size_t i = 0; i < counts.count; i++) {
        tally->sent += counts.sent[i];
        tally->received += counts.received[i];
    }
    const Age_rows ages = eb_rows(server->endpoint, Age);
    for (size_t i = 0; i < ages.count; i++) {
        tally->ages[ages.milliseconds[i] < AGES ? ages.milliseconds[i] : AGES - 1] += ages.times[i];
    }
}

static int age_at_99th_percentile(const side *tally) {
    uint64_t total = 0;
    for (int age = 0; age < AGES; age++) {
        total += tally->ages[age];
    }
    int age = 0;
    for (uint64_t count = tally->ages[0]; count * 100 < total * 99;) {
        count += tally->ages[++age];
    }
    return age;
}

// Serves until every client process has ended, and says whether all went well.
static bool serve(side *server, long clients, side *tally) {
    float health[1 + MONSTERS] = {0};
    bool well = true;
    while (clients != 0 || (well && eb_endpoint_users(server->endpoint, NULL, 0) != 0)) {
        next_frame(server);
        answer(server, health);
        move_monsters(server, (float)eb_endpoint_frame(server->endpoint));
        add_reports(server, tally);
        for (int status = 0; waitpid(-1, &status, WNOHANG) > 0; clients--) {
            well &= status == 0;
        }
    }
    return well;
}

static int run_server(int lobby, const options *asked) {
    const long clients = asked->clients;
    eb_user_id last_user = 0;
    const eb_endpoint_desc desc = {.context = &last_user,
                                   .admit = admit,
                                   .import_entity = import_monster,
                                   .max_peers = (uint32_t)clients};
    const eb_enet_desc place = {.address = "127.0.0.1", .peers_per_address = (uint32_t)clients};
    side server;
    side tally = {0};
    const eb_enet *net = open_side(&server, eb_server_create, &desc)
                             ? eb_enet_listen(server.endpoint, &place)
                             : NULL;
    server.relay = net != NULL
                       ? relay_open(eb_enet_port(net), (size_t)clients,
                                    (double)asked->latency / 1000, (double)asked->loss / 100)
                       : NULL;
    bool well = server.relay != NULL;
    invitation card = {well ? relay_port(server.relay) : 0, ""};
    snprintf(card.fingerprint, sizeof card.fingerprint, "%s", eb_enet_fingerprint(net));
    for (long i = 0; well && i < clients; i++) {
        well = write(lobby, &card, sizeof card) == sizeof card;
    }
    close(lobby);
    well = well && serve(&server, clients, &tally);
    relay_close(server.relay);
    eb_bus_destroy(server.bus);

    printf("damage: %lld clients sent %lld, the server received %lld\n", (long long)last_user,
           tally.sent, server.received);
    printf("health: the server sent %lld, the clients received %lld\n", server.sent,
           tally.received);
    printf("positions: %d ms old at the 99th percentile\n", age_at_99th_percentile(&tally));
    printf("sent %lld received %lld\n", tally.sent + server.sent, server.received + tally.received);
    return well && tally.sent == server.received && server.sent == tally.received ? EXIT_SUCCESS
                                                                                  : EXIT_FAILURE;
}

static bool read_option(char **words, const char *name, long least, long most, long *value) {
    if (strcmp(words[0], name) != 0 || words[1] == NULL) {
        return false;
    }
    char *end = NULL;
    *value = strtol(words[1], &end, 10);
    return end != words[1] && *end == '\0' && *value >= least && *value <= most;
}

int main(int argc, char **argv) {
    options asked = {.clients = 4, .frames = 60};
    for (int i = 1; i < argc; i += 2) {
        if (!read_option(argv + i, "--clients", 1, MAX_CLIENTS, &asked.clients) &&
            !read_option(argv + i, "--frames", 1, MAX_FRAMES, &asked.frames) &&
            !read_option(argv + i, "--latency", 0, 800, &asked.latency) &&
            !read_option(argv + i, "--loss", 0, 30, &asked.loss)) {
            fprintf(stderr, "bad option or value at \"%s\"\n", argv[i]);
            fprintf(
                stderr,
                "usage: net [--clients 1..%d] [--frames 1..%d] [--latency 0..800] [--loss 0..30]\n"
                "The latency is the round trip in ms, and the loss is in percent, each way.\n",
                MAX_CLIENTS, MAX_FRAMES);
            return 2;
        }
    }
    int lobby[2];
    if (pipe(lobby) != 0) {
        perror("pipe");
        return EXIT_FAILURE;
    }
    for (long i = 0; i < asked.clients; i++) {
        const pid_t child = fork();
        if (child < 0) {
            perror("fork");
            return EXIT_FAILURE;
        }
        if (child == 0) {
            close(lobby[1]);
            return run_client(lobby[0], asked.frames);
        }
    }
    return run_server(lobby[1], &asked);
}
