#include "game.h"

#include <eventbus/wires.h>
#include <support/random.h>

#include <math.h>

static void a_push_goes_to_all_or_to_one(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_push(server, Down, -1));
    eb_endpoint *ann = joined_client(server, 1);
    eb_endpoint *bob = joined_client(server, 2);
    assert_ok(eb_push(server, Down, 10));
    assert_ok(eb_push_to(server, 2, Down, 20));
    assert_ok(eb_push(server, Down, 30));
    pass(server, ann);
    step(bob);
    assert_int_equal(eb_rows(ann, Down).count, 2);
    assert_memory_equal(eb_rows(ann, Down).n, ((int32_t[]){10, 30}), 8);
    assert_int_equal(eb_rows(bob, Down).count, 3);
    assert_memory_equal(eb_rows(bob, Down).n, ((int32_t[]){10, 20, 30}), 12);
    assert_null(eb_rows(bob, Down).sender);
}

static void the_wrong_direction_or_user_is_an_error(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = joined_client(server, 1);
    assert_refused(eb_push(server, Up), EB_ERR_ARGUMENT, "the table goes to the server");
    assert_refused(eb_push_to(server, 1, Up), EB_ERR_ARGUMENT, "the table goes to the server");
    assert_refused(eb_push(client, Down), EB_ERR_ARGUMENT, "the table goes to clients");
    assert_refused(eb_push_to(client, 1, Up), EB_ERR_ARGUMENT, "a client cannot push to a user");
    assert_refused(eb_push_to(server, 0, Down), EB_ERR_CLOSED, "user 0 is not connected");
    assert_refused(eb_push_raw(client, eb_table_of(Up), NULL), EB_ERR_ARGUMENT, "NULL");
    assert_int_equal(eb_rows(client, Up).count, 0);
    assert_complaint(EB_ERR_ARGUMENT, "no rows to read");
    assert_ok(eb_endpoint_destroy(client));
    assert_refused(eb_push_to(server, 1, Down), EB_ERR_CLOSED, "user 1 is not connected");
}

static void a_value_that_a_peer_would_refuse_is_not_pushed(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Full));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Full));
    assert_refused(eb_push(client, Full, .amount = NAN), EB_ERR_ARGUMENT, "\"amount\" is NaN");
    assert_refused(eb_push(client, Full, .at = {0, 0, INFINITY}), EB_ERR_ARGUMENT, "\"at\" is NaN");
    assert_refused(eb_push(client, Full, .text = "123456789"), EB_ERR_ARGUMENT, "is longer");
    assert_refused(eb_push(client, Full, .text = "caf\xe9"), EB_ERR_ARGUMENT, "UTF-8");
    Full row = {0};
    memset(&row.flag, 2, 1);
    assert_refused(eb_push_raw(client, eb_table_of(Full), &row), EB_ERR_ARGUMENT, "past 1");
    assert_ok(eb_push(client, Full, .text = "12345678"));
    pass(client, server);
    assert_int_equal(eb_rows(server, Full).count, 1);
    assert_int_equal(eb_table_stats_of(client, Full).refused, 5);
}

// Rows after the first of a run take a shorter way, which must keep every rule.
static void a_run_of_rows_is_checked_like_a_single_one(eb_bus *bus) {
    const eb_column columns[] = {{"x", EB_F64, 0}, {"on", EB_BOOL, 0}};
    eb_type_cache cache = {0};
    const eb_table table = {"test.Plain", EB_TO_CLIENTS, columns, 2, &cache};
    struct {
        eb_user_id sender;
        double x;
        uint8_t on;
    } row = {0};
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.budget = 1 << 17});
    assert_ok(eb_table_declare_raw(server, &table, &(eb_table_options){.send_limit = 99999}));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare_raw(client, &table, NULL));
    for (int pushed = 1; eb_push_to_raw(server, 1, &table, &row) == EB_OK; pushed++) {
        row.x = pushed;
        if (pushed == 5) {
            row.on = 2;
            assert_refused(eb_push_to_raw(server, 1, &table, &row), EB_ERR_ARGUMENT, "past 1");
            row.on = 1;
        }
    }
    assert_complaint(EB_ERR_FULL, "fill the budget");
    pass(server, client);
    const eb_columns rows = eb_rows_raw(client, &table);
    assert_int_equal(rows.count, (1 << 17) / 9);
    for (size_t i = 0; i < rows.count; i++) {
        assert_true(((const double *)rows.columns[0])[i] == (double)i && rows.order[i] == i + 1);
    }
    assert_ok(eb_push_to_raw(server, 1, &table, &row));
    assert_ok(eb_kick(server, 1, NULL));
    assert_refused(eb_push_to_raw(server, 1, &table, &row), EB_ERR_CLOSED, "user 1");
}

static void a_batch_lasts_until_the_advance(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_push(client, Up, 1));
    pass(client, server);
    const Up_rows first = eb_rows(server, Up);
    assert_ok(eb_push(client, Up, 2));
    // An advance flushes too.
    step(client);
    assert_ok(eb_update(bus, 1));
    assert_ok(eb_endpoint_destroy(client));
    assert_ok(eb_table_declare(server, Chat));
    assert_int_equal(eb_rows(server, Up).count, 1);
    assert_ptr_equal(eb_rows(server, Up).n, first.n);
    assert_int_equal(first.n[0], 1);
    step(server);
    assert_int_equal(eb_rows(server, Up).n[0], 2);
    step(server);
    assert_int_equal(eb_rows(server, Up).count, 0);
}

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    return entity >= STAGE_ENTITIES || stage.parents[entity] == 0;
}

static uint64_t add_hundred(void *context, eb_address entity) {
    (void)context;
    return entity + 100;
}

static eb_address take_hundred(void *context, eb_user_id sender, uint64_t number) {
    (void)context;
    note("%u/%u", (unsigned)sender, (unsigned)number);
    return number == 103 ? 0 : number - 100;
}

static void entities_are_mapped_when_they_are_published(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.import_entity = take_hundred});
    eb_endpoint *client = make_client(bus, &(eb_endpoint_desc){.export_entity = add_hundred});
    assert_ok(eb_table_declare(server, Full));
    assert_ok(eb_table_declare(client, Full));
    join(client, server, 7);
    const eb_address targets[] = {0, 1, 2, 3, EB_ANY};
    for (size_t i = 0; i < 5; i++) {
        assert_ok(eb_push(client, Full, .target = targets[i]));
    }
    assert_ok(eb_endpoint_flush(client));
    assert_journal("");
    stage.parents[2] = 1;
    step(server);
    assert_journal("7/101 7/102 7/103 7/99");
    assert_memory_equal(eb_rows(server, Full).target, ((eb_address[]){0, 1, 0, 0, 0}), 40);
}

EB_TABLE(Mark, "test.Mark", EB_TO_CLIENTS, (EB_ENTITY, target));

static void entities_are_mapped_on_the_way_to_clients_too(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.export_entity = add_hundred});
    eb_endpoint *client = make_client(bus, &(eb_endpoint_desc){.import_entity = take_hundred});
    assert_ok(eb_table_declare(server, Mark));
    assert_ok(eb_table_declare(client, Mark));
    join(client, server, 7);
    assert_ok(eb_push(server, Mark, .target = 1));
    assert_ok(eb_push(server, Mark, .target = 3));
    pass(server, client);
    assert_journal("0/101 0/103");
    assert_memory_equal(eb_rows(client, Mark).target, ((eb_address[]){1, 0}), 16);
}

static void the_65th_push_fails_for_that_recipient_alone(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *ann = joined_client(server, 1);
    eb_endpoint *bob = joined_client(server, 2);
    for (int32_t n = 0; n < 64; n++) {
        assert_ok(eb_push_to(server, 2, Down, n));
    }
    assert_ok(eb_endpoint_flush(server));
    assert_refused(eb_push_to(server, 2, Down), EB_ERR_FULL, "this frame's rows");
    assert_ok(eb_push_to(server, 1, Down, 5));
    step(server);
    assert_ok(eb_push(server, Down, 6));
    pass(server, ann);
    step(bob);
    assert_int_equal(eb_rows(ann, Down).count, 2);
    assert_int_equal(eb_rows(bob, Down).count, 65);
}

static int fill(eb_endpoint *server, eb_user_id user, int32_t *next) {
    const int32_t first = *next;
    while ((user != 0 ? eb_push_to(server, user, Down, *next) : eb_push(server, Down, *next)) ==
           EB_OK) {
        ++*next;
    }
    forgive();
    return *next - first;
}

static void a_user_who_has_had_its_rows_holds_up_nobody(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *greedy = joined_client(server, 1);
    int32_t next = 0;
    assert_int_equal(fill(server, 1, &next), 64);
    assert_int_equal(fill(server, 0, &next), 0);
    eb_endpoint *quiet = joined_client(server, 2);
    assert_int_equal(fill(server, 1, &next), 64);
    assert_int_equal(fill(server, 0, &next), 64);
    // Its answers pay for the rows that it had early, so its rate stays inside the limit.
    step(server);
    assert_int_equal(fill(server, 1, &next), 0);
    assert_ok(eb_push(server, Down, next++));
    step(server);
    assert_int_equal(fill(server, 1, &next), 63);
    pass(server, quiet);
    assert_int_equal(eb_rows(quiet, Down).count, 65);
    step(greedy);
    assert_int_equal(eb_rows(greedy, Down).count, next);
    for (int32_t n = 0; n < next; n++) {
        assert_int_equal(eb_rows(greedy, Down).n[n], n);
    }
}

static void a_user_whose_budget_is_full_holds_up_nobody(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
    assert_ok(eb_table_declare(server, News, .send_limit = 1000));
    joined_client(server, 1);
    eb_endpoint *quiet = joined_client(server, 2);
    follow_connections(bus);
    while (eb_push_to(server, 1, News, longest_text()) == EB_OK) {
    }
    assert_complaint(EB_ERR_FULL, "fill the budget");
    assert_ok(eb_push(server, Down, 1));
    assert_complaint(EB_OK, "(user 1): the rows that wait to go out are past the budget");
    step(server);
    step(quiet);
    assert_int_equal(eb_rows(quiet, Down).count, 1);
    assert_journal("-1:backlog");
}

static void rows_past_the_servers_limit_wait_in_order(eb_bus *bus) {
    eb_endpoint *server = eb_server_create(bus, NULL);
    assert_ok(eb_table_declare(server, Up, .take_limit = 3, .window = 10));
    eb_endpoint *clients[2];
    for (size_t i = 0; i < 2; i++) {
        clients[i] = eb_client_create(bus, NULL);
        assert_ok(eb_table_declare(clients[i], Up, .send_limit = i == 0 ? 100 : 2));
        join(clients[i], server, 0);
    }
    int32_t next[] = {0, 100};
    assert_status(push_up(clients[0], &next[0]), EB_ERR_BUSY);
    assert_status(push_up(clients[1], &next[1]), EB_ERR_FULL);
    assert_ok(eb_endpoint_flush(clients[0]));
    pass(clients[1], server);
    assert_int_equal(eb_rows(server, Up).count, 5);
    assert_memory_equal(eb_rows(server, Up).n, ((int32_t[]){0, 1, 2, 100, 101}), 20);
    assert_memory_equal(eb_rows(server, Up).sender, ((eb_user_id[]){1, 1, 1, 2, 2}), 40);
    assert_int_equal(eb_table_stats_of(server, Up).waiting_in, 7);
    assert_ok(eb_endpoint_flush(server));
    assert_status(push_up(clients[0], &next[0]), EB_ERR_BUSY);
    assert_int_equal(next[0], 13);
    step(server);
    assert_memory_equal(eb_rows(server, Up).n, ((int32_t[]){3, 4, 5}), 12);
}

static void a_fast_client_is_told_busy_and_loses_nothing(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = joined_client(server, 1);
    int32_t pushed = 0;
    int32_t read = 0;
    int busy = 0;
    // 144 Hz against 30, for two seconds.
    for (int tick = 0; tick < 2 * 720; tick++) {
        if (tick % 5 == 0) {
            step(client);
            busy += push_up(client, &pushed) == EB_ERR_BUSY;
            assert_ok(eb_endpoint_flush(client));
        }
        if (tick % 24 == 0) {
            step(server);
            const Up_rows rows = eb_rows(server, Up);
            assert_int_equal(rows.count, 64);
            for (size_t i = 0; i < rows.count; i++) {
                assert_int_equal(rows.n[i], read++);
            }
        }
    }
    assert_true(busy > 200);
    assert_int_equal(pushed - read, eb_table_stats_of(server, Up).waiting_in);
}

static void a_client_stays_inside_the_servers_budget(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
    assert_ok(eb_table_declare(server, Chat));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Chat, .send_limit = 1000));
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < (round == 0 ? 128 : 64); i++) {
            assert_ok(eb_push(client, Chat, longest_text()));
        }
        assert_refused(eb_push(client, Chat, ""), EB_ERR_BUSY, "too far ahead");
        pass(client, server);
        pass(server, client);
    }
}

static void hear_full(Full *event, eb_context *ctx) {
    note("%s@%u:%u:%s:%g", (const char *)ctx->user, (unsigned)ctx->address, (unsigned)event->sender,
         event->text, (double)event->at.z);
}

static void rows_can_be_events(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Full, .events_at = "target"));
    assert_non_null(eb_find_type(bus, "test.Full"));
    eb_observe(bus, 5, Full, hear_full, .user = "ogre");
    eb_observe(bus, EB_WORLD, Full, hear_full, .user = "world");
    follow_connections(bus);
    eb_endpoint *client = joined_client(server, 7);
    assert_ok(eb_table_declare(client, Full));
    assert_ok(eb_push(client, Full, .target = 5, .text = "a", .at = {0, 0, 2}));
    assert_ok(eb_push(client, Full, .text = "b"));
    assert_ok(eb_endpoint_destroy(client));
    // The events keep their text after the batch is gone.
    assert_ok(eb_endpoint_advance(server, 0));
    assert_int_equal(eb_rows(server, Full).count, 2);
    assert_ok(eb_endpoint_advance(server, 0));
    assert_ok(eb_endpoint_destroy(server));
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("+7 c+7 ogre@5:7:a:2 world@0:7:b:0 -7:closed!");
}

static void note_action(const eb_action_context *ctx) {
    note("act@%u", (unsigned)ctx->entity);
}

static void a_wire_hears_a_row(eb_bus *bus) {
    eb_wires *wires = eb_wires_create(bus, &(eb_wires_desc){0});
    eb_register_action(wires, &(eb_action){.name = "test.act", .run = note_action});
    eb_add_wire(wires, 5, &(eb_wire){.event = "test.Full", .action = "test.act"});
    eb_wires_play(wires, true);
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Full, .events_at = "target"));
    eb_endpoint *client = joined_client(server, 7);
    assert_ok(eb_table_declare(client, Full));
    assert_ok(eb_push(client, Full, .target = 5));
    assert_ok(eb_push(client, Full, .target = 6));
    pass(client, server);
    assert_journal("act@5");
}

static void an_event_type_with_other_fields_refuses_the_table(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "a");
    const eb_table clash = {.name = "test.Hit", .direction = EB_TO_SERVER};
    assert_refused(eb_table_declare_raw(server, &clash, &(eb_table_options){.events = true}),
                   EB_ERR_LAYOUT, "test.Hit");
    assert_null(eb_find_table(server, "test.Hit"));
}

enum { PLAYERS = 3 };

typedef struct tally {
    int32_t pushed;
    int32_t read;
} tally;

static void read_everything(eb_endpoint *endpoint, size_t player, tally *up, tally *down) {
    step(endpoint);
    if (player == PLAYERS) {
        const Up_rows rows = eb_rows(endpoint, Up);
        for (size_t i = 0; i < rows.count; i++) {
            assert_int_equal(rows.n[i], up[rows.sender[i] - 1].read++);
        }
        return;
    }
    const Down_rows rows = eb_rows(endpoint, Down);
    for (size_t i = 0; i < rows.count; i++) {
        assert_int_equal(rows.n[i], down[player].read++);
    }
}

static void no_schedule_loses_doubles_or_reorders_a_row(eb_bus *bus) {
    eb_endpoint *sides[PLAYERS + 1] = {[PLAYERS] = make_server(bus, NULL)};
    eb_endpoint *server = sides[PLAYERS];
    tally up[PLAYERS] = {{0}};
    tally down[PLAYERS] = {{0}};
    for (size_t i = 0; i < PLAYERS; i++) {
        sides[i] = joined_client(server, (uint8_t)(i + 1));
    }
    uint64_t seed = 1;
    for (int move = 0; move < 4000; move++) {
        const size_t player = random_below(&seed, PLAYERS);
        const size_t side = random_below(&seed, 12) == 0 ? PLAYERS : player;
        for (uint32_t n = random_below(&seed, 40); n != 0; n--) {
            up[player].pushed += eb_push(sides[player], Up, up[player].pushed) == EB_OK;
            down[player].pushed +=
                eb_push_to(server, player + 1, Down, down[player].pushed) == EB_OK;
        }
        if (random_below(&seed, 2) == 0) {
            assert_ok(eb_endpoint_flush(sides[side]));
        } else {
            read_everything(sides[side], side, up, down);
        }
    }
    for (size_t i = 0; i < (size_t)10 * (PLAYERS + 1); i++) {
        read_everything(sides[i % (PLAYERS + 1)], i % (PLAYERS + 1), up, down);
    }
    for (size_t i = 0; i < PLAYERS; i++) {
        assert_true(up[i].read > 5000 && down[i].read > 5000);
        assert_int_equal(up[i].read, up[i].pushed);
        assert_int_equal(down[i].read, down[i].pushed);
    }
    forgive();
}

static const stage_case cases[] = {
    stage_test(a_push_goes_to_all_or_to_one),
    stage_test(the_wrong_direction_or_user_is_an_error),
    stage_test(a_value_that_a_peer_would_refuse_is_not_pushed),
    stage_test(a_run_of_rows_is_checked_like_a_single_one),
    stage_test(a_batch_lasts_until_the_advance),
    stage_test(entities_are_mapped_when_they_are_published),
    stage_test(entities_are_mapped_on_the_way_to_clients_too),
    stage_test(the_65th_push_fails_for_that_recipient_alone),
    stage_test(a_user_who_has_had_its_rows_holds_up_nobody),
    stage_test(a_user_whose_budget_is_full_holds_up_nobody),
    stage_test(rows_past_the_servers_limit_wait_in_order),
    stage_test(a_fast_client_is_told_busy_and_loses_nothing),
    stage_test(a_client_stays_inside_the_servers_budget),
    stage_test(rows_can_be_events),
    stage_test(a_wire_hears_a_row),
    stage_test(an_event_type_with_other_fields_refuses_the_table),
    stage_test(no_schedule_loses_doubles_or_reorders_a_row),
};
static const eb_bus_desc desc = {.is_alive = is_alive};
STAGE_SUITE(rows, cases, &desc, STAGE_COLD | STAGE_NESTED);
