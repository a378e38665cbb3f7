#include "game.h"

#include <stdio.h>

// One allocation is refused in a run, so a call that failed for it succeeds the second time.
#define RETRY(call) assert_ok((call) == EB_OK ? EB_OK : (call))

typedef struct sweep {
    eb_endpoint *server;
    eb_endpoint *client;
    int connects;
    int disconnects;
    int events;
    size_t chats;
    size_t news;
    bool dropped; // The connection ended for want of memory, and said so.
} sweep;

static void count_event(void *event, eb_context *ctx) {
    (void)event;
    ++*(int *)ctx->user;
}

static void note_end(eb_on_disconnect *event, eb_context *ctx) {
    sweep *run = ctx->user;
    run->disconnects++;
    run->dropped |= event->reason == EB_REASON_MEMORY;
}

static void run_frames(sweep *run, int count) {
    for (int frame = 0; frame < count; frame++) {
        eb_endpoint_advance(run->client, 0);
        run->news += eb_rows(run->client, News).count;
        eb_endpoint_advance(run->server, 0);
        const Chat_rows rows = eb_rows(run->server, Chat);
        for (size_t i = 0; i < rows.count; i++) {
            assert_int_equal(strlen(rows.text[i]), EB_MAX_TEXT - run->chats++);
        }
        eb_dispatch_queued(eb_endpoint_bus(run->server));
    }
}

static void observe(eb_bus *bus, const char *name, int *count) {
    const eb_observer_options options = {.user = count};
    if (eb_observe_name(bus, EB_WORLD, name, count_event, &options).id == 0) {
        assert_true(eb_observe_name(bus, EB_WORLD, name, count_event, &options).id != 0);
    }
}

static void whole_life(fixture *self) {
    enum { ROWS = 100 };
    eb_bus *bus = self->bus;
    sweep run = {.server = eb_server_create(bus, NULL), .client = eb_client_create(bus, NULL)};
    run.server = run.server != NULL ? run.server : eb_server_create(bus, NULL);
    run.client = run.client != NULL ? run.client : eb_client_create(bus, NULL);
    RETRY(eb_table_declare(run.server, Chat, .events = true));
    RETRY(eb_table_declare(run.server, News, .send_limit = ROWS));
    RETRY(eb_table_declare(run.client, Chat, .send_limit = ROWS));
    RETRY(eb_table_declare(run.client, News));
    observe(bus, "eb.on_connect", &run.connects);
    observe(bus, "test.Chat", &run.events);
    if (eb_observe(bus, EB_WORLD, eb_on_disconnect, note_end, .user = &run).id == 0) {
        eb_observe(bus, EB_WORLD, eb_on_disconnect, note_end, .user = &run);
    }
    RETRY(eb_loopback_connect(run.client, run.server, "token", 5));
    run_frames(&run, 4);
    for (int i = 0; i < ROWS && !run.dropped; i++) {
        RETRY(eb_push(run.client, Chat, longest_text() + i));
        RETRY(eb_push(run.server, News, longest_text()));
    }
    RETRY(eb_table_destroy(run.server, News));
    run_frames(&run, 4);
    eb_disconnect(run.client, NULL);
    run_frames(&run, 3);
    assert_int_equal(run.events, run.chats);
    if (!run.dropped) {
        assert_true(run.connects == 2 && run.disconnects == 2);
        assert_true(run.chats == ROWS && run.news == ROWS);
    }
    if (self->allocations >= self->fail_at) {
        assert_logged(self, "out of memory");
    }
}

static void a_failed_allocation_loses_no_row_unsaid(eb_bus *bus) {
    (void)bus;
    assert_true(fixture_sweep(NULL, whole_life) > 50);
}

EB_TABLE(Spot, "test.Spot", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_TEXT, text, 8));

static void keyed_life(fixture *self) {
    enum { KEYS = 100 };
    eb_bus *bus = self->bus;
    sweep run = {.server = eb_server_create(bus, NULL), .client = eb_client_create(bus, NULL)};
    run.server = run.server != NULL ? run.server : eb_server_create(bus, NULL);
    run.client = run.client != NULL ? run.client : eb_client_create(bus, NULL);
    RETRY(eb_table_declare(run.server, Spot, .unreliable = true, .key = "who"));
    RETRY(eb_table_declare(run.client, Spot, .events_at = "who"));
    const eb_observer_options options = {.user = &run.events};
    if (eb_observe_name(bus, EB_ANY, "test.Spot", count_event, &options).id == 0) {
        eb_observe_name(bus, EB_ANY, "test.Spot", count_event, &options);
    }
    RETRY(eb_loopback_connect(run.client, run.server, NULL, 0));
    for (int frame = 0; frame < 8; frame++) {
        for (eb_address who = 1; frame == 4 && who <= KEYS; who++) {
            RETRY(eb_push(run.server, Spot, who, "here"));
        }
        eb_endpoint_advance(run.client, 0);
        eb_endpoint_advance(run.server, 0);
        eb_dispatch_queued(bus);
    }
    if (eb_is_connected(run.server, 1)) {
        assert_int_equal(eb_table_stats_of(run.client, Spot).rows_in, KEYS);
        assert_int_equal(run.events, KEYS);
    }
    if (self->allocations >= self->fail_at) {
        assert_logged(self, "out of memory");
    }
}

static void a_failed_allocation_loses_no_newest_row_unsaid(eb_bus *bus) {
    (void)bus;
    assert_true(fixture_sweep(NULL, keyed_life) > 30);
}

static void a_row_waits_until_its_event_can_be_queued(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Chat, .events = true));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Chat));
    int events = 0;
    observe(bus, "test.Chat", &events);
    int pushed = 0;
    // With no dispatch, the bus's queue soon has to grow.
    for (eb_status status = EB_OK; status == EB_OK;) {
        assert_ok(eb_endpoint_advance(client, 0));
        for (int i = 0; i < 64; i++, pushed++) {
            assert_ok(eb_push(client, Chat, longest_text()));
        }
        assert_ok(eb_endpoint_flush(client));
        stage.fixture.starved = pushed > 128;
        status = eb_endpoint_advance(server, 0);
        stage.fixture.starved = false;
    }
    assert_complaint(EB_ERR_MEMORY, "test.Chat");
    assert_int_not_equal(eb_table_stats_of(server, Chat).waiting_in, 0);
    step(server);
    assert_int_equal(events, pushed);
    assert_int_equal(eb_table_stats_of(server, Chat).rows_in, pushed);
}

static void a_warm_frame_allocates_nothing(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Chat, .events = true));
    eb_endpoint *clients[4];
    for (size_t i = 0; i < 4; i++) {
        clients[i] = joined_client(server, (uint8_t)(i + 1));
        assert_ok(eb_table_declare(clients[i], Chat));
    }
    size_t warm = 0;
    for (int frame = 0; frame < 20; frame++) {
        warm = frame == 3 ? stage.fixture.allocations : warm;
        const int rows = frame < 3 || frame % 2 == 0 ? 64 : frame;
        for (size_t i = 0; i < 4; i++) {
            step(clients[i]);
            for (int n = 0; n < rows; n++) {
                assert_ok(eb_push(clients[i], Chat, longest_text()));
                assert_ok(eb_push_to(server, i + 1, Down, n));
            }
            assert_ok(eb_endpoint_flush(clients[i]));
        }
        step(server);
        assert_int_equal(eb_rows(server, Chat).count, 4 * rows);
    }
    assert_int_equal(stage.fixture.allocations, warm);
}

static void memory_follows_the_budget_and_not_the_tables_filled(eb_bus *bus) {
    enum { TABLES = 24, BUDGET = 1 << 17 };
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.budget = BUDGET});
    eb_endpoint *client = joined_client(server, 1);
    size_t after_one = 0;
    for (unsigned i = 0; i < TABLES; i++) {
        after_one = i == 1 ? stage.fixture.bytes : after_one;
        char name[16];
        snprintf(name, sizeof name, "t%u", i);
        const eb_table table = {name, EB_TO_SERVER, eb_table_of(Chat)->columns, 1, NULL};
        const eb_table_options options = {.send_limit = 9999, .take_limit = 8, .window = 9999};
        assert_ok(eb_table_declare_raw(server, &table, &options));
        pass(server, client);
        assert_ok(eb_table_declare_raw(client, &table, &options));
        while (eb_push_raw(client, &table, &(Chat){.text = longest_text()}) == EB_OK) {
        }
        pass(client, server);
        assert_int_equal(eb_table_stats_raw(server, &table).waiting_in, BUDGET / 256 - 8);
        while (eb_table_stats_raw(server, &table).waiting_in != 0) {
            step(server);
        }
    }
    const size_t after_all = stage.fixture.bytes;
    assert_true(after_all - after_one < (size_t)TABLES * BUDGET / 3);
    step(server);
    step(client);
    eb_bus_trim(bus);
    assert_true(stage.fixture.bytes < after_all - (size_t)4 * BUDGET);
    forgive();
}

static const stage_case cases[] = {
    stage_test(a_failed_allocation_loses_no_row_unsaid),
    stage_test(a_failed_allocation_loses_no_newest_row_unsaid),
    stage_test(a_row_waits_until_its_event_can_be_queued),
    stage_test(a_warm_frame_allocates_nothing),
    stage_test(memory_follows_the_budget_and_not_the_tables_filled),
};
STAGE_SUITE(memory, cases, NULL, STAGE_COLD);
