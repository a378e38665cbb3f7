#include "game.h"

#include <math.h>

static void no_row_passes_before_admission(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = make_client(bus, NULL);
    follow_connections(bus);
    assert_refused(eb_push(client, Up), EB_ERR_CLOSED, "not connected");
    step(client);
    assert_ok(eb_loopback_connect(client, server, "\7", 1));
    assert_refused(eb_loopback_connect(client, server, "\7", 1), EB_ERR_DUPLICATE, "already");
    assert_refused(eb_push(client, Up), EB_ERR_BUSY, "not admitted");
    assert_ok(eb_endpoint_flush(client));
    assert_ok(eb_push(server, Down));
    assert_refused(eb_push_to(server, 7, Down), EB_ERR_CLOSED, "user 7");
    assert_int_equal(eb_endpoint_users(server, NULL, 0), 0);
    step(server);
    step(client);
    assert_journal("+7 c+7");
    assert_int_equal(eb_rows(client, Down).count, 0);
    eb_user_id users[2] = {0};
    assert_int_equal(eb_endpoint_users(server, users, 1), 1);
    assert_int_equal(eb_endpoint_users(client, users + 1, 1), 1);
    assert_true(users[0] == 7 && users[1] == 7);
}

static void a_refused_client_hears_why(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    follow_connections(bus);
    joined_client(server, 0);
    assert_journal("c-0:refused!");
    assert_string_equal(last_goodbye, "no ticket");
    assert_complaint(EB_OK, "ending the connection with loopback");
    joined_client(server, 1);
    joined_client(server, 1);
    assert_journal("+1 c+1 c-0:refused!");
    assert_complaint(EB_OK, "this user is connected already");
}

static void a_handshake_times_out_on_either_side(eb_bus *bus) {
    follow_connections(bus);
    eb_endpoint *sides[] = {make_server(bus, NULL), make_client(bus, NULL)};
    for (size_t i = 0; i < 2; i++) {
        puppet silent;
        puppet_open(&silent, sides[i]);
        assert_ok(eb_endpoint_advance(sides[i], 60));
        assert_ok(eb_endpoint_advance(sides[i], 9.5));
        assert_int_equal(silent.closes, 0);
        assert_ok(eb_endpoint_advance(sides[i], 0.5));
        assert_int_equal(silent.reason, EB_REASON_TIMEOUT);
        assert_complaint(EB_OK, "did not finish in 10 seconds");
        assert_status(puppet_say(&silent, "01 0900 45425442 02000000 01"), EB_ERR_CLOSED);
        step(sides[i]);
    }
    assert_journal("c-0:timeout");
}

static void a_full_server_takes_a_peer_once_one_has_left(eb_bus *bus) {
    eb_endpoint *server = eb_server_create(bus, &(eb_endpoint_desc){.max_peers = 1});
    assert_ok(eb_table_declare(server, Up));
    assert_ok(eb_table_declare(server, Down));
    eb_endpoint *first = joined_client(server, 1);
    eb_endpoint *second = make_client(bus, NULL);
    assert_refused(eb_loopback_connect(second, server, "\2", 1), EB_ERR_FULL, "the server is full");
    assert_ok(eb_endpoint_destroy(first));
    step(server);
    join(second, server, 2);
    assert_ok(eb_push(second, Up));
}

static void a_leavers_rows_come_before_its_disconnect(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = joined_client(server, 1);
    follow_connections(bus);
    int32_t next = 0;
    push_up(client, &next);
    step(client);
    assert_ok(eb_push(client, Up, next));
    eb_disconnect(client, "bye \xff");
    assert_refused(eb_push(client, Up), EB_ERR_CLOSED, "not connected");
    step(client);
    for (int frame = 0; frame < 3; frame++) {
        step(server);
        note("%u", (unsigned)eb_rows(server, Up).count);
    }
    assert_journal("c-1:closed 64 1 -1:closed! 0");
    assert_string_equal(last_goodbye, "bye ");
}

static void a_kick_sends_the_last_rows_and_takes_no_more(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = joined_client(server, 1);
    follow_connections(bus);
    assert_ok(eb_push(client, Up, 1));
    assert_ok(eb_endpoint_flush(client));
    assert_ok(eb_push(server, Down, 2));
    assert_ok(eb_kick(server, 1, "cheating"));
    step(server);
    assert_int_equal(eb_rows(server, Up).count, 0);
    step(client);
    assert_int_equal(eb_rows(client, Down).count, 1);
    step(client);
    assert_journal("-1:kicked c-1:kicked!");
    assert_string_equal(last_goodbye, "cheating");
    assert_refused(eb_kick(server, 1, NULL), EB_ERR_CLOSED, "user 1");
    assert_refused(eb_kick(client, 1, NULL), EB_ERR_ARGUMENT, "only a server");

    join(client, server, 2);
    assert_journal("+2 c+2");
    assert_ok(eb_push(client, Up, 3));
}

static eb_user_id replace_user(void *server, eb_applicant *applicant) {
    eb_endpoint *self = *(eb_endpoint **)server;
    assert_string_equal(applicant->origin, "loopback");
    const eb_status expected = eb_is_connected(self, 1) ? EB_OK : EB_ERR_CLOSED;
    assert_status(eb_kick(self, 1, "logged in elsewhere"), expected);
    return 1;
}

static void a_successor_inherits_nothing(eb_bus *bus) {
    for (int kicked = 0; kicked < 2; kicked++) {
        eb_endpoint *server = NULL;
        server = make_server(
            bus, &(eb_endpoint_desc){.context = (void *)&server, .admit = replace_user});
        eb_endpoint *heir = make_client(bus, NULL);
        assert_ok(eb_loopback_connect(heir, server, NULL, 0));
        eb_endpoint *old = joined_client(server, 1);
        int32_t next = 0;
        while (push_up(old, &next) == EB_ERR_FULL) {
            step(old);
        }
        while (eb_push_to(server, 1, Down) == EB_OK) {
        }
        forgive();
        if (!kicked) {
            assert_ok(eb_endpoint_destroy(old));
        }
        assert_ok(eb_endpoint_flush(heir));
        // An answer to the old batch must not reach the heir.
        assert_refused(eb_push_to(server, 1, Down), EB_ERR_CLOSED, "user 1");
        follow_connections(bus);
        size_t last_rows = 0;
        do {
            step(server);
            last_rows += eb_rows(server, Up).count;
        } while (stage.journal[0] == '\0');
        assert_int_equal(last_rows, kicked ? 0 : next);
        assert_journal(kicked ? "-1:kicked +1" : "-1:closed! +1");
        eb_clear_observers(bus, EB_WORLD);
        assert_int_equal(eb_rows(server, Up).count, 0);
        step(heir);
        assert_int_equal(eb_rows(heir, Down).count, 0);
        next = 0;
        assert_status(push_up(heir, &next), EB_ERR_FULL);
        assert_int_equal(next, 64);
    }
}

static void a_stalled_peer_is_cut_off_at_its_budget(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    puppet stalled;
    puppet_join(&stalled, server, 1);
    eb_endpoint *client = joined_client(server, 2);
    follow_connections(bus);
    stalled.backlog = (1 << 20) - 4;
    assert_ok(eb_push(server, Down));
    pass(server, client);
    assert_int_equal(stalled.closes, 0);
    stalled.backlog += 100;
    assert_ok(eb_push(server, Down));
    pass(server, client);
    assert_int_equal(stalled.reason, EB_REASON_BACKLOG);
    assert_int_equal(eb_rows(client, Down).count, 1);
    step(server);
    assert_journal("-1:backlog");
    assert_complaint(EB_OK, "past the budget of 1048576 bytes");
}

static void a_client_that_never_advances_passes_its_budget(eb_bus *bus) {
    const eb_endpoint_desc small = {.budget = EB_MIN_BUDGET};
    eb_endpoint *server = make_server(bus, &small);
    eb_endpoint *client = make_client(bus, &small);
    assert_ok(eb_table_declare(server, News, .send_limit = 1000));
    assert_ok(eb_table_declare(client, News));
    join(client, server, 1);
    follow_connections(bus);
    for (int i = 0; i < 128; i++) {
        assert_ok(eb_push(server, News, longest_text()));
    }
    assert_refused(eb_push(server, News), EB_ERR_FULL, "fill the budget");
    step(server);
    assert_ok(eb_push(server, News));
    pass(server, client);
    step(server);
    assert_journal("c-1:overrun -1:overrun!");
    assert_complaint(EB_OK, "past the budget of 32768 bytes");
}

static void a_slow_transport_makes_a_client_busy(eb_bus *bus) {
    eb_endpoint *client = eb_client_create(bus, NULL);
    const eb_table tick = {.name = "T", .direction = EB_TO_SERVER};
    assert_ok(eb_table_declare_raw(client, &tick, NULL));
    puppet server;
    puppet_open(&server, client);
    assert_ok(puppet_say(&server, "03 0b00 01000000 40000000 01 5400"
                                  "02 0c00 00001000 0100000000000000"));
    server.backlog = 1 << 20;
    step(client);
    assert_refused(eb_push_raw(client, &tick, &(eb_user_id){0}), EB_ERR_BUSY, "too far ahead");
    server.backlog--;
    step(client);
    assert_ok(eb_push_raw(client, &tick, &(eb_user_id){0}));
    assert_ok(eb_endpoint_destroy(client));
    assert_int_equal(server.reason, EB_REASON_CLOSED);
}

static void a_failed_link_keeps_the_rows_that_came(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    puppet peers[2];
    puppet_join(&peers[0], server, 1);
    puppet_join(&peers[1], server, 2);
    follow_connections(bus);
    assert_ok(puppet_say(&peers[0], "05 0800 01000000 05000000"));
    assert_ok(puppet_say(&peers[1], "05 0800 01000000 06000000"));
    assert_ok(eb_push(server, Down));
    eb_peer_lost(server, peers[0].peer, EB_REASON_TIMEOUT, false);
    peers[1].send_status = EB_ERR_IO;
    step(server);
    assert_complaint(EB_OK, "could not send: EB_ERR_IO");
    assert_int_equal(eb_rows(server, Up).count, 2);
    step(server);
    assert_journal("-1:timeout -2:lost");
    assert_true(peers[0].closes == 0 && peers[0].messages == 1 && peers[1].closes == 1);
    eb_peer_lost(server, peers[0].peer, EB_REASON_LOST, false);
}

static eb_user_id meddle(void *server, eb_applicant *applicant) {
    eb_endpoint *self = *(eb_endpoint **)server;
    (void)applicant;
    assert_refused(eb_endpoint_destroy(self), EB_ERR_BUSY, "hook");
    assert_refused(eb_endpoint_advance(self, 0), EB_ERR_BUSY, "hook");
    assert_refused(eb_table_destroy(self, Up), EB_ERR_BUSY, "hook");
    assert_refused(eb_push(self, Down), EB_ERR_BUSY, "hook");
    assert_refused(eb_bus_destroy(eb_endpoint_bus(self)), EB_ERR_BUSY, "");
    eb_disconnect(self, "closing time");
    return 1;
}

static void a_hook_cannot_pull_the_endpoint_away(eb_bus *bus) {
    eb_endpoint *server = NULL;
    server = make_server(bus, &(eb_endpoint_desc){.context = (void *)&server, .admit = meddle});
    follow_connections(bus);
    joined_client(server, 1);
    assert_journal("c-0:closed!");
}

static void greet_and_quit(eb_on_connect *event, eb_context *ctx) {
    if (event->on_server) {
        assert_ok(eb_push_to(ctx->user, event->user, Down, 9));
        assert_ok(eb_endpoint_destroy(ctx->user));
    }
}

static void an_observer_may_do_anything(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = make_client(bus, NULL);
    eb_observe(bus, EB_WORLD, eb_on_connect, greet_and_quit, .user = server);
    follow_connections(bus);
    join(client, server, 1);
    assert_int_equal(eb_rows(client, Down).n[0], 9);
    step(client);
    assert_journal("+1 c+1 c-1:closed!");
}

static void bad_arguments_are_named(eb_bus *bus) {
    assert_null(eb_server_create(bus, &(eb_endpoint_desc){.budget = 100}));
    assert_complaint(EB_ERR_ARGUMENT, "budget");
    assert_null(eb_client_create(bus, &(eb_endpoint_desc){.handshake_seconds = NAN}));
    assert_complaint(EB_ERR_ARGUMENT, "handshake");
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = make_client(bus, NULL);
    static const char token[EB_MAX_TOKEN + 1];
    assert_refused(eb_endpoint_advance(server, -1), EB_ERR_ARGUMENT, "time");
    assert_refused(eb_endpoint_advance(server, INFINITY), EB_ERR_ARGUMENT, "time");
    assert_refused(eb_loopback_connect(server, server, NULL, 0), EB_ERR_ARGUMENT, "that order");
    assert_refused(eb_loopback_connect(client, server, token, sizeof token), EB_ERR_LIMIT, "4096");
    assert_refused(eb_peer_open(server, &(eb_peer_desc){0}, NULL), EB_ERR_ARGUMENT, "transport");
    assert_ok(eb_endpoint_destroy(NULL));
}

static const stage_case cases[] = {
    stage_test(no_row_passes_before_admission),
    stage_test(a_refused_client_hears_why),
    stage_test(a_handshake_times_out_on_either_side),
    stage_test(a_full_server_takes_a_peer_once_one_has_left),
    stage_test(a_leavers_rows_come_before_its_disconnect),
    stage_test(a_kick_sends_the_last_rows_and_takes_no_more),
    stage_test(a_successor_inherits_nothing),
    stage_test(a_stalled_peer_is_cut_off_at_its_budget),
    stage_test(a_client_that_never_advances_passes_its_budget),
    stage_test(a_slow_transport_makes_a_client_busy),
    stage_test(a_failed_link_keeps_the_rows_that_came),
    stage_test(a_hook_cannot_pull_the_endpoint_away),
    stage_test(an_observer_may_do_anything),
    stage_test(bad_arguments_are_named),
};
STAGE_SUITE(peers, cases, NULL, STAGE_COLD);
