// The ENet adapter's connections, limits and timing.
#include "../../src/enet/link.h"
#include "room.h"

#include <support/random.h>

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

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
        assert_true(steady_ms() - room.start < PATIENCE_MS);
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

static void a_flood_does_not_starve_the_others(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    for (uint8_t user = 1; user <= 2; user++) {
        enter(bus, user, room.port);
    }
    // User 2 pushes all that it may, and a stranger sends datagrams that are too large for ENet.
    assert_ok(eb_table_destroy(room.sides[2], Up));
    assert_ok(eb_table_declare(room.sides[2], Up, .send_limit = 100000));
    open_relay(NULL);
    static const uint8_t oversized[2 * ENET_PROTOCOL_MAXIMUM_MTU];
    for (int32_t round = 1; round <= 30; round++) {
        forward(TO_SERVER, oversized, sizeof oversized);
        const int32_t before = room.read_up[2];
        trade(1, 64 * round);
        trade(2, INT32_MAX);
        frame();
        assert_true(room.read_up[2] - before <= 64);
        assert_true(room.pushed_up[2] - room.read_up[2] <= 512);
    }
    finish_trade(1, 30 * 64);
    enet_socket_destroy(room.relay_socket);
}

static void a_poll_has_a_budget(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    assert_ok(eb_table_declare(room.sides[0], News));
    assert_ok(eb_table_declare(dial(bus, 1, room.port), News));
    await("c+1");
    assert_journal("+1 c+1");
    enum { MESSAGES = 1300, BUDGET = 1024 + 16 };
    for (int sent = 0; sent < MESSAGES;) {
        assert_ok(eb_push(room.sides[0], News, ""));
        assert_ok(eb_endpoint_flush(room.sides[0]));
        if (++sent % 64 == 0) {
            step(room.sides[0]);
        }
    }
    for (size_t read = 0; read < MESSAGES;) {
        frame();
        const size_t rows = eb_rows(room.sides[1], News).count;
        assert_true(rows <= BUDGET);
        read += rows;
    }
}

static struct {
    uint8_t held[2][ENET_PROTOCOL_MAXIMUM_MTU];
    size_t held_size[2];
    uint64_t seed;
    int dropped;
    int reordered;
    bool cut;
} lossy;

// Drops a tenth, and holds a tenth back until the next has gone.
static void drop_and_swap(int way, uint8_t *datagram, size_t size) {
    const uint32_t fate = random_below(&lossy.seed, 10);
    if (fate == 0) {
        lossy.dropped++;
    } else if (fate == 1 && lossy.held_size[way] == 0) {
        lossy.held_size[way] = size;
        memcpy(lossy.held[way], datagram, size);
    } else {
        forward(way, datagram, size);
        if (lossy.held_size[way] != 0) {
            forward(way, lossy.held[way], lossy.held_size[way]);
            lossy.held_size[way] = 0;
            lossy.reordered++;
        }
    }
}

static void a_lossy_relay_loses_no_reliable_row_and_no_last_value(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    memset(&lossy, 0, sizeof lossy);
    lossy.seed = 1;
    enter(bus, 1, open_relay(drop_and_swap));
    int32_t n = 0;
    while (!trade(1, 10000)) {
        if (n < 200) {
            push_poses(++n);
        }
        frame();
    }
    await_poses(1, n);
    assert_true(lossy.dropped > 10 && lossy.reordered > 10);
    const eb_link_stats stats = eb_user_stats(room.sides[1], 0);
    assert_true(stats.loss > 0.03 && stats.loss < 0.3 && stats.round_trip > 0 &&
                stats.rejected == 0);
    assert_true(eb_user_stats(room.sides[0], 1).loss > 0);
}

static void unless_cut(int way, uint8_t *datagram, size_t size) {
    if (!lossy.cut) {
        forward(way, datagram, size);
    }
}

static void unreliable_rows_go_on_while_reliable_ones_are_stuck(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    lossy.cut = false;
    enter(bus, 1, open_relay(unless_cut));
    lossy.cut = true;
    trade(1, 1);
    push_poses(1);
    assert_ok(eb_endpoint_flush(room.sides[0]));
    run_relay();
    lossy.cut = false;
    // A flush resends nothing, so the reliable row is still missing.
    push_poses(2);
    assert_ok(eb_endpoint_flush(room.sides[0]));
    room.stalled[0] = true;
    await_poses(1, 2);
    assert_int_equal(room.read_down[1], 0);
    room.stalled[0] = false;
    finish_trade(1, 1);
}

static void a_stalled_client_keeps_its_place_and_gets_the_newest(eb_bus *bus) {
    open_room(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET}, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    for (int32_t n = 1; n <= 16 * 60; n++) {
        push_poses(n);
        step(room.sides[0]);
    }
    await_poses(1, 16 * 60);
}

// This is how ENet is left when a peer has not answered for a long time.
static void a_resend_is_never_put_off_for_long(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    lossy.cut = false;
    enter(bus, 1, open_relay(unless_cut));
    lossy.cut = true;
    trade(1, 1);
    assert_ok(eb_endpoint_flush(room.sides[0]));
    run_relay();
    lossy.cut = false;
    ENetPeer *client = room.nets[0]->host->peers;
    ENetList *sent = &client->sentReliableCommands;
    assert_false(enet_list_empty(sent));
    for (ENetListNode *at = enet_list_begin(sent); at != enet_list_end(sent); at = at->next) {
        ((ENetOutgoingCommand *)(void *)at)->roundTripTimeout = 2 * PATIENCE_MS;
    }
    client->nextTimeout += 2 * PATIENCE_MS;
    finish_trade(1, 1);
}

static void the_largest_message_arrives(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    assert_ok(eb_table_declare(room.sides[0], News, .send_limit = 4000));
    assert_ok(eb_table_declare(dial(bus, 1, room.port), News));
    await("c+1");
    assert_journal("+1 c+1");
    for (int i = 0; i < 3900; i++) {
        assert_ok(eb_push(room.sides[0], News, longest_text()));
    }
    while (eb_table_stats_of(room.sides[1], News).rows_in != 3900) {
        frame();
    }
}

static eb_user_id replace_user(void *context, eb_applicant *applicant) {
    const eb_user_id user = admit_by_token(context, applicant);
    eb_kick(room.sides[0], user, "logged in again");
    return user;
}

static void a_crashed_player_rejoins_a_full_match_quietly(eb_bus *bus) {
    open_room(bus, &(eb_endpoint_desc){.admit = replace_user, .max_peers = 2}, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    enter(bus, 2, room.port);
    dial(bus, 2, room.port);
    await("c+2");
    assert_journal("-2:kicked +2 c+2");
    assert_int_equal(stage.fixture.logged, 0);
    finish_trade(2, 10);
}

static void closing_tells_whether_the_last_rows_were_confirmed(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    assert_ok(eb_push(room.sides[1], Up));
    assert_refused(eb_enet_close(room.nets[1], 0.01), EB_ERR_IO, "did not confirm");

    // The server answers from a process of its own, since a close waits.
    await("-1");
    enter(bus, 2, room.port);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        for (alarm(PATIENCE_MS / 1000);; eb_endpoint_advance(room.sides[0], 0)) {
            eb_enet_poll(room.nets[0], 0.001);
        }
    }
    assert_ok(eb_push(room.sides[2], Up));
    const eb_status status = eb_enet_close(room.nets[2], PATIENCE_MS / 1000.0);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_ok(status);
}

static void count_datagram(int way, uint8_t *datagram, size_t size) {
    (void)way, (void)datagram, (void)size;
    lossy.dropped++;
}

// Nothing answers, so ENet repeats its connect after 5, 15 and 35 ms. A poll that only woke at its
// end would send two. So does one on a machine that stalls, which is why this tries again.
static void a_poll_resends_while_it_waits(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    const uint16_t port = open_relay(count_datagram);
    lossy.dropped = 0;
    for (int attempt = 0; attempt < 20 && lossy.dropped < 3; attempt++) {
        dial(bus, 1, port);
        room.nets[1]->host->peers->roundTripTime = 5;
        lossy.dropped = 0;
        assert_ok(eb_enet_poll(room.nets[1], 0.1));
        run_relay();
    }
    assert_true(lossy.dropped >= 3);
}

static void a_step_of_the_wall_clock_drops_nobody(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    for (int32_t round = 1; round <= 2; round++) {
        trade(1, 10 * round);
        assert_ok(eb_endpoint_flush(room.sides[0]));
        assert_ok(eb_endpoint_flush(room.sides[1]));
        // ENet's time is the wall clock less a base, so this is what a step does to it.
        enet_time_set(enet_time_get() + (round == 1 ? 3600000 : -3600000U));
        finish_trade(1, 10 * round + 5);
    }
}

static void a_silent_server_times_out(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    dial_with(bus, 1, (eb_enet_desc){.timeout_seconds = 0.3});
    await("c");
    trade(1, 1);
    room.stalled[0] = true;
    while (strstr(stage.journal, "c-") == NULL) {
        assert_ok(eb_enet_poll(room.nets[1], 0.01));
        frame();
    }
    assert_true(steady_ms() - room.start >= 300);
    assert_non_null(strstr(stage.journal, ":timeout"));
    stage.journal[0] = '\0';
}

// A port is free on one loopback address exactly if the socket is bound to another alone.
static void a_socket_is_bound_to_its_address_alone(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    for (size_t side = 0; side < 2; side++) {
        const eb_enet_desc beside = {.address = "127.0.0.2", .port = eb_enet_port(room.nets[side])};
        assert_non_null(eb_enet_listen(make_server(bus, NULL), &beside));
    }
}

static bool starving_enet;

static void *ENET_CALLBACK allocate_for_enet(size_t size) {
    return starving_enet ? NULL : malloc(size);
}

static void ENET_CALLBACK survive(void) {}

static void a_failed_send_ends_its_connection(eb_bus *bus) {
    const ENetCallbacks callbacks = {allocate_for_enet, free, survive};
    assert_int_equal(enet_initialize_with_callbacks(ENET_VERSION, &callbacks), 0);
    open_room(bus, NULL, (eb_enet_desc){0});
    enter(bus, 1, room.port);
    enter(bus, 2, room.port);
    push_poses(1);
    assert_ok(eb_push_to(room.sides[0], 1, Down));
    starving_enet = true;
    const eb_status status = eb_endpoint_flush(room.sides[0]);
    starving_enet = false;
    assert_ok(status);
    assert_complaint(EB_ERR_MEMORY, "the transport could not send");
    await("-1");
    assert_journal("-1:memory");
    // A datagram that could not be sent is merely lost.
    room.stalled[1] = true;
    await_poses(2, 1);
    enet_deinitialize();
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
        assert_true(steady_ms() - room.start < PATIENCE_MS);
        eb_endpoint_advance(client, 0);
        eb_endpoint_advance(server, 0);
    }
}

static void a_failed_allocation_leaks_no_socket(eb_bus *bus) {
    (void)bus;
    room.start = steady_ms();
    assert_true(fixture_sweep(NULL, open_sockets) > 10);
}

static const stage_case cases[] = {
    stage_test(a_mismatched_table_is_refused_and_the_rest_work),
    stage_test(goodbyes_carry_their_rows_and_reasons),
    stage_test(a_killed_client_times_out),
    stage_test(a_stalled_client_catches_up_or_is_cut_off),
    stage_test(a_flood_does_not_starve_the_others),
    stage_test(a_poll_has_a_budget),
    stage_test(a_lossy_relay_loses_no_reliable_row_and_no_last_value),
    stage_test(unreliable_rows_go_on_while_reliable_ones_are_stuck),
    stage_test(a_stalled_client_keeps_its_place_and_gets_the_newest),
    stage_test(a_resend_is_never_put_off_for_long),
    stage_test(the_largest_message_arrives),
    stage_test(a_crashed_player_rejoins_a_full_match_quietly),
    stage_test(closing_tells_whether_the_last_rows_were_confirmed),
    stage_test(a_poll_resends_while_it_waits),
    stage_test(a_step_of_the_wall_clock_drops_nobody),
    stage_test(a_silent_server_times_out),
    stage_test(a_socket_is_bound_to_its_address_alone),
    stage_test(a_failed_send_ends_its_connection),
    stage_test(a_hook_cannot_poll_or_close_the_socket),
    stage_test(one_address_has_a_cap),
    stage_test(a_bad_place_is_named),
    stage_test(a_failed_allocation_leaks_no_socket),
};
STAGE_SUITE(udp, cases, NULL, STAGE_COLD);
