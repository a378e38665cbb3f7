// Real sockets, all on 127.0.0.1 and on ports that the system picks. Each wait is for a condition.
#include "game.h"

#include <eventbus/enet.h>
#include <support/random.h>

#include <enet/enet.h>

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char HERE[] = "127.0.0.1";
enum { MAX_SIDES = 8, PATIENCE_MS = 25000 };

// Passes datagrams between one client and the server. It drops a tenth, and holds a tenth back
// until the next has gone.
typedef struct relay {
    ENetSocket socket;
    ENetAddress ends[2]; // The server, and the client.
    uint8_t held[2][ENET_PROTOCOL_MAXIMUM_MTU];
    size_t held_size[2];
    uint64_t seed;
    int dropped;
    int reordered;
} relay;

// Side 0 is the server, and side N is user N.
static struct {
    eb_endpoint *sides[MAX_SIDES];
    eb_enet *nets[MAX_SIDES];
    uint16_t port;
    int32_t pushed_up[MAX_SIDES];
    int32_t read_up[MAX_SIDES];
    int32_t pushed_down[MAX_SIDES];
    int32_t read_down[MAX_SIDES];
    bool stalled[MAX_SIDES];
    relay *relay;
    ENetHost *raw;
    enet_uint32 start;
} room;

static ENetAddress local(uint16_t port) {
    ENetAddress address = {.port = port};
    assert_int_equal(enet_address_set_host_ip(&address, HERE), 0);
    return address;
}

static void send_datagram(ENetSocket socket, const ENetAddress *to, void *data, size_t size) {
    enet_socket_send(socket, to, &(ENetBuffer){.data = data, .dataLength = size}, 1);
}

static void run_relay(relay *self) {
    uint8_t data[ENET_PROTOCOL_MAXIMUM_MTU];
    ENetBuffer buffer = {.data = data, .dataLength = sizeof data};
    ENetAddress from;
    for (int size; (size = enet_socket_receive(self->socket, &from, &buffer, 1)) > 0;) {
        const int to = from.port == self->ends[0].port;
        self->ends[!to] = from;
        const uint32_t fate = random_below(&self->seed, 10);
        if (fate == 0) {
            self->dropped++;
        } else if (fate == 1 && self->held_size[to] == 0) {
            self->held_size[to] = (size_t)size;
            memcpy(self->held[to], data, (size_t)size);
        } else {
            send_datagram(self->socket, &self->ends[to], data, (size_t)size);
            if (self->held_size[to] != 0) {
                send_datagram(self->socket, &self->ends[to], self->held[to], self->held_size[to]);
                self->held_size[to] = 0;
                self->reordered++;
            }
        }
    }
}

// A frame for every side. It checks that each stream's rows count up.
static void frame(void) {
    assert_true(enet_time_get() - room.start < PATIENCE_MS);
    for (size_t user = 1; user < MAX_SIDES; user++) {
        if (room.sides[user] != NULL && !room.stalled[user]) {
            step(room.sides[user]);
            const Down_rows rows = eb_rows(room.sides[user], Down);
            for (size_t i = 0; i < rows.count; i++) {
                assert_int_equal(rows.n[i], room.read_down[user]++);
            }
        }
    }
    if (room.relay != NULL) {
        run_relay(room.relay);
    }
    for (ENetEvent event; room.raw != NULL && enet_host_service(room.raw, &event, 0) > 0;) {
        enet_packet_destroy(event.packet);
    }
    assert_ok(eb_enet_poll(room.nets[0], 0.001));
    step(room.sides[0]);
    const Up_rows rows = eb_rows(room.sides[0], Up);
    for (size_t i = 0; i < rows.count; i++) {
        assert_int_equal(rows.n[i], room.read_up[rows.sender[i]]++);
    }
}

static void await(const char *word) {
    while (strstr(stage.journal, word) == NULL) {
        frame();
    }
}

static void open_room(eb_bus *bus, const eb_endpoint_desc *desc, eb_enet_desc place) {
    memset(&room, 0, sizeof room);
    place.address = HERE;
    room.sides[0] = make_server(bus, desc);
    room.nets[0] = eb_enet_listen(room.sides[0], &place);
    room.port = eb_enet_port(room.nets[0]);
    room.start = enet_time_get();
    assert_int_not_equal(room.port, 0);
    follow_connections(bus);
}

static eb_endpoint *dial(eb_bus *bus, uint8_t user, uint16_t port) {
    room.sides[user] = make_client(bus, NULL);
    room.nets[user] = eb_enet_connect(
        room.sides[user],
        &(eb_enet_desc){.address = HERE, .port = port, .token = &user, .token_size = 1});
    assert_non_null(room.nets[user]);
    return room.sides[user];
}

static void enter(eb_bus *bus, uint8_t user, uint16_t port) {
    dial(bus, user, port);
    await("c+");
    stage.journal[0] = '\0';
}

// Pushes as much as may go each way, up to `total` rows, and says whether all have been read.
static bool trade(size_t user, int32_t total) {
    while (room.pushed_up[user] < total &&
           eb_push(room.sides[user], Up, room.pushed_up[user]) == EB_OK) {
        room.pushed_up[user]++;
    }
    while (room.pushed_down[user] < total &&
           eb_push_to(room.sides[0], user, Down, room.pushed_down[user]) == EB_OK) {
        room.pushed_down[user]++;
    }
    forgive();
    return room.read_up[user] == total && room.read_down[user] == total;
}

static void finish_trade(size_t user, int32_t total) {
    while (!trade(user, total)) {
        frame();
    }
}

static void a_mismatched_table_is_refused_and_the_rest_work(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    assert_ok(eb_table_declare(room.sides[0], Chat));
    const eb_column column = {"text", EB_TEXT, 80};
    const eb_table older = {"test.Chat", EB_TO_SERVER, &column, 1, NULL};
    assert_ok(eb_table_declare_raw(dial(bus, 1, room.port), &older, NULL));
    await("c+1");
    assert_journal("+1 c+1");
    assert_complaint(EB_ERR_LAYOUT, "Text(80) text here, and Text(255) text on the server");
    assert_refused(eb_push_raw(room.sides[1], &older, &(Chat){0}), EB_ERR_LAYOUT, "test.Chat");
    finish_trade(1, 1000);
}

static void goodbyes_carry_their_rows_and_reasons(eb_bus *bus) {
    open_room(bus, &(eb_endpoint_desc){.max_peers = 2}, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    enter(bus, 2, room.port);
    dial(bus, 3, room.port);
    await("c-0");
    assert_journal("c-0:full!");
    assert_complaint(EB_OK, "the server is full");

    trade(1, 10);
    assert_ok(eb_kick(room.sides[0], 1, "afk"));
    await("c-1");
    assert_journal("-1:kicked c-1:kicked!");
    assert_string_equal(last_goodbye, "afk");
    assert_int_equal(room.read_down[1], 10);

    trade(2, 10);
    assert_ok(eb_endpoint_destroy(room.sides[2]));
    room.sides[2] = NULL;
    await("-2");
    assert_journal("-2:closed!");
    assert_int_equal(room.read_up[2], 10);

    // The slots that they left serve others.
    enter(bus, 4, room.port);
    finish_trade(4, 100);
    assert_ok(eb_enet_close(room.nets[0], 0));
    while (stage.journal[0] == '\0') {
        assert_true(enet_time_get() - room.start < PATIENCE_MS);
        step(room.sides[4]);
    }
    assert_journal("c-4:closed!");
}

static void a_killed_client_times_out(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){.timeout_seconds = 0.5});
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(PATIENCE_MS / 1000);
        for (eb_endpoint *client = dial(bus, 2, room.port);; trade(2, 50)) {
            eb_enet_poll(room.nets[2], 0.001);
            eb_endpoint_advance(client, 0);
        }
    }
    while (room.read_up[2] < 50) {
        frame();
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    dial(bus, 1, room.port);
    await("-2");
    await("c+1");
    assert_journal_sorted("+1 +2 -2:timeout c+1");
    assert_refused(eb_push_to(room.sides[0], 2, Down), EB_ERR_CLOSED, "user 2");
    finish_trade(1, 500);
}

static void a_stalled_client_catches_up_or_is_cut_off(eb_bus *bus) {
    open_room(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET}, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    enter(bus, 2, room.port);
    room.stalled[2] = true;
    while (room.pushed_down[2] < 2000) {
        trade(2, 2000);
        frame();
    }
    room.stalled[2] = false;
    finish_trade(2, 2000);

    room.stalled[2] = true;
    for (int32_t total = 1; stage.journal[0] == '\0'; total++) {
        trade(1, total);
        trade(2, INT32_MAX);
        frame();
    }
    assert_journal("-2:backlog");
    finish_trade(1, room.pushed_down[1] + 500);
    room.stalled[2] = false;
    await("c-2");
    assert_journal("c-2:backlog!");
}

static void a_lossy_relay_loses_no_row(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    static relay lossy;
    ENetAddress own = local(0);
    lossy = (relay){enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM), {local(room.port)}, .seed = 1};
    assert_int_equal(enet_socket_bind(lossy.socket, &own), 0);
    assert_int_equal(enet_socket_get_address(lossy.socket, &own), 0);
    enet_socket_set_option(lossy.socket, ENET_SOCKOPT_NONBLOCK, 1);
    room.relay = &lossy;
    enter(bus, 1, own.port);
    finish_trade(1, 10000);
    assert_true(lossy.dropped > 10 && lossy.reordered > 10);
    assert_ok(eb_endpoint_destroy(room.sides[1]));
    enet_socket_destroy(lossy.socket);
}

static eb_user_id meddle(void *context, eb_applicant *applicant) {
    assert_refused(eb_enet_poll(room.nets[0], 0), EB_ERR_BUSY, "hook");
    assert_refused(eb_enet_close(room.nets[0], 0), EB_ERR_BUSY, "hook");
    assert_memory_equal(applicant->origin, "127.0.0.1:", 10);
    return admit_by_token(context, applicant);
}

static void a_hook_cannot_poll_or_close_the_socket(eb_bus *bus) {
    open_room(bus, &(eb_endpoint_desc){.admit = meddle}, (eb_enet_desc){0});
    enter(bus, 1, room.port);
}

static void one_address_has_a_cap(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){.peers_per_address = 1});
    enter(bus, 1, room.port);
    dial(bus, 2, room.port);
    finish_trade(1, 1000);
    assert_journal("");
    assert_ok(eb_endpoint_advance(room.sides[2], 10));
    await("c-0");
    assert_journal("c-0:timeout");
    assert_complaint(EB_OK, "127.0.0.1:");
}

static void a_bad_place_is_named(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    eb_endpoint *client = make_client(bus, NULL);
    assert_null(eb_enet_listen(room.sides[0], &(eb_enet_desc){0}));
    assert_complaint(EB_ERR_ARGUMENT, "needs a server and an address");
    assert_null(eb_enet_listen(room.sides[0], &(eb_enet_desc){.address = "127.0.0.1:80"}));
    assert_complaint(EB_ERR_ARGUMENT, "the port is given apart");
    assert_null(eb_enet_listen(room.sides[0], &(eb_enet_desc){.address = HERE, .port = room.port}));
    assert_complaint(EB_ERR_IO, "the port may be taken");
    assert_null(eb_enet_connect(client, &(eb_enet_desc){.address = HERE}));
    assert_complaint(EB_ERR_ARGUMENT, "and a port");
    assert_refused(eb_enet_poll(room.nets[0], -1), EB_ERR_ARGUMENT, "seconds");
}

static void open_sockets(fixture *self) {
    eb_endpoint *server = eb_server_create(self->bus, NULL);
    eb_endpoint *client = eb_client_create(self->bus, NULL);
    eb_enet *listener =
        server != NULL ? eb_enet_listen(server, &(eb_enet_desc){.address = HERE}) : NULL;
    const eb_enet_desc place = {.address = HERE, .port = eb_enet_port(listener)};
    if (client == NULL || listener == NULL || eb_enet_connect(client, &place) == NULL) {
        assert_logged(self, "out of memory");
        return;
    }
    while (self->logged == 0 && eb_endpoint_users(client, NULL, 0) == 0) {
        assert_true(enet_time_get() - room.start < PATIENCE_MS);
        eb_endpoint_advance(client, 0);
        eb_endpoint_advance(server, 0);
    }
}

static void a_failed_allocation_leaks_no_socket(eb_bus *bus) {
    (void)bus;
    room.start = enet_time_get();
    assert_true(fixture_sweep(NULL, open_sockets) > 10);
}

static const stage_case cases[] = {
    stage_test(a_mismatched_table_is_refused_and_the_rest_work),
    stage_test(goodbyes_carry_their_rows_and_reasons),
    stage_test(a_killed_client_times_out),
    stage_test(a_stalled_client_catches_up_or_is_cut_off),
    stage_test(a_lossy_relay_loses_no_row),
    stage_test(a_hook_cannot_poll_or_close_the_socket),
    stage_test(one_address_has_a_cap),
    stage_test(a_bad_place_is_named),
    stage_test(a_failed_allocation_leaks_no_socket),
};
STAGE_SUITE(udp, cases, NULL, STAGE_COLD);
