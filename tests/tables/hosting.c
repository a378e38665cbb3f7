// What a running server needs: late admission, audiences, warnings, and clients of other builds.
#include "game.h"

#include <eventbus/fiber.h>

#include <setjmp.h>

EB_TABLE(Wide, "test.Wide", EB_TO_CLIENTS, (EB_I8, a), (EB_I16, b), (EB_U16, c), (EB_U32, d),
         (EB_I64, e), (EB_U64, f), (EB_F64, g), (EB_BYTES, h, 4));
EB_TABLE(OldHit, "test.Shot", EB_TO_SERVER, (EB_F32, power), (EB_TEXT, cry, 8), (EB_ENTITY, by),
         (EB_U8, kind));
EB_TABLE(NewHit, "test.Shot", EB_TO_SERVER, (EB_U8, kind), (EB_BYTES, seal, 2), (EB_F32, power));
EB_TABLE(OldBar, "test.Bar", EB_TO_CLIENTS, (EB_I32, now), (EB_I32, most));
EB_TABLE(NewBar, "test.Bar", EB_TO_CLIENTS, (EB_TEXT, label, 8), (EB_I32, most), (EB_ENTITY, of));

static void hear_wide(Wide *event, eb_context *ctx) {
    (void)ctx;
    note("%u:%u", event->h.size, event->h.data[2]);
}

static void wide_numbers_and_bytes_arrive(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Wide));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Wide, .events = true));
    eb_observe(bus, EB_WORLD, Wide, hear_wide);
    static const char lots[300];
    assert_refused(eb_push(server, Wide, .h = eb_blob_of(lots, 5)), EB_ERR_ARGUMENT, "is longer");
    assert_refused(eb_push(server, Wide, .h = eb_blob_of(lots, 257)), EB_ERR_ARGUMENT, "is longer");
    assert_ok(eb_push(server, Wide, -1, -300, 65535, UINT32_MAX, INT64_MIN, UINT64_MAX, 0.1,
                      eb_blob_of("\0\377\11", 3)));
    assert_ok(eb_push(server, Wide, .h = eb_blob_of(NULL, 0)));
    pass(server, client);
    assert_journal("3:9 0:0");
    const Wide_rows rows = eb_rows(client, Wide);
    assert_true(rows.a[0] == -1 && rows.b[0] == -300 && rows.c[0] == 65535);
    assert_true(rows.d[0] == UINT32_MAX && rows.e[0] == INT64_MIN && rows.f[0] == UINT64_MAX);
    assert_memory_equal(rows.g, ((double[]){0.1, 0}), 16);
    assert_memory_equal(rows.h[0].data, "\0\377\11\0", 4);
}

static void fields_go_by_name(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, OldHit));
    assert_ok(eb_table_declare(server, OldBar));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, NewHit));
    assert_complaint(EB_OK, "\"seal\" is only here, \"cry\" is only on the server");
    pass(client, server);
    assert_complaint(EB_OK, "for user 1, a field that the sender lacks reads as zero: \"cry\" is "
                            "only here, \"by\" is only here, \"seal\" is only on the client");
    assert_ok(eb_table_declare(client, NewBar));
    pass(client, server);
    assert_int_equal(stage.fixture.logged, 2);
    forgive();

    for (int frame = 0; frame < 2; frame++) {
        assert_ok(eb_push(client, NewHit, 3, eb_blob_of("xy", 2), 1.5F));
        assert_ok(eb_push(client, NewHit, 4));
        assert_ok(eb_push(server, OldBar, 7, 9));
        assert_ok(eb_push(server, OldBar, 8, 10));
        pass(client, server);
        step(client);
        const OldHit_rows hits = eb_rows(server, OldHit);
        assert_true(hits.count == 2 && hits.kind[1] == 4 && hits.power[0] == 1.5F &&
                    hits.by[0] == 0);
        assert_string_equal(hits.cry[0], "");
        const NewBar_rows bars = eb_rows(client, NewBar);
        assert_true(bars.count == 2 && bars.most[0] == 9 && bars.most[1] == 10 && bars.of[1] == 0);
        assert_string_equal(bars.label[1], "");
    }
}

static void hear_mismatch(eb_on_mismatch *event, eb_context *ctx) {
    (void)ctx;
    note("%u %s: %s", (unsigned)event->user, event->table, event->problem);
}

static void the_server_hears_once_of_a_changed_kind(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = eb_client_create(bus, NULL);
    const eb_table changed = {"test.Up", EB_TO_SERVER, &(eb_column){"n", EB_I64, 0}, 1, NULL};
    eb_observe(bus, EB_WORLD, eb_on_mismatch, hear_mismatch);
    join(client, server, 4);
    for (int time = 0; time < 2; time++) {
        assert_ok(eb_table_declare_raw(client, &changed, NULL));
        assert_complaint(EB_ERR_LAYOUT, "I64 n here");
        pass(client, server);
        assert_ok(eb_table_destroy_raw(client, &changed));
    }
    assert_journal("4 test.Up: field 1 is I32 n here, and I64 n on the client");
}

static void a_push_goes_to_a_list_or_to_all_but_one(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *clients[] = {joined_client(server, 1), joined_client(server, 2),
                              joined_client(server, 3)};
    const eb_user_id team[] = {3, 9, 1, 3};
    assert_ok(eb_push_to_many(server, team, 4, Down, 1));
    assert_ok(eb_push_except(server, 1, Down, .n = 2));
    assert_ok(eb_push_to_many(server, NULL, 0, Down, 3));
    assert_refused(eb_push_to_many(server, NULL, 1, Down), EB_ERR_ARGUMENT, "list of users");
    assert_refused(eb_push_except(clients[0], 1, Up), EB_ERR_ARGUMENT, "a client cannot");
    for (size_t i = 0; i < 3; i++) {
        pass(server, clients[i]);
        const Down_rows rows = eb_rows(clients[i], Down);
        for (size_t row = 0; row < rows.count; row++) {
            note("%u:%d", (unsigned)i + 1, (int)rows.n[row]);
        }
    }
    assert_journal("1:1 2:2 3:1 3:2");
}

static uint64_t note_export(void *context, eb_address entity) {
    (void)context;
    note("export");
    return entity;
}

static void a_push_to_several_is_encoded_once(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.export_entity = note_export});
    assert_ok(eb_table_declare(server, NewBar));
    for (uint8_t user = 1; user <= 3; user++) {
        joined_client(server, user);
    }
    assert_ok(eb_push_to_many(server, ((eb_user_id[]){1, 2}), 2, NewBar, .of = 5));
    assert_ok(eb_push_except(server, 2, NewBar, .of = 5));
    assert_journal("export export");
    assert_int_equal(eb_table_stats_of(server, NewBar).waiting_out, 4);
}

static eb_user_id ask_login_service(void *asked, eb_applicant *applicant) {
    *(eb_peer *)asked = applicant->peer;
    applicant->later = true;
    return 0;
}

static void admit_may_answer_later(eb_bus *bus) {
    eb_peer asked = {0};
    eb_endpoint *server = make_server(
        bus, &(eb_endpoint_desc){.context = &asked, .admit = ask_login_service, .max_peers = 1});
    follow_connections(bus);
    eb_endpoint *client = joined_client(server, 0);
    assert_refused(eb_push(client, Up), EB_ERR_BUSY, "not admitted");
    assert_journal("");
    assert_ok(eb_peer_admit(server, asked, 8));
    assert_refused(eb_peer_refuse(server, asked, NULL), EB_ERR_ARGUMENT, "not waiting");
    step(server);
    step(client);
    assert_journal("+8 c+8");

    client = joined_client(server, 0);
    assert_ok(eb_peer_refuse(server, asked, "banned"));
    pass(server, client);
    assert_string_equal(last_goodbye, "banned");
    join(client, server, 0);
    assert_refused(eb_peer_admit(server, (eb_peer){0}, 8), EB_ERR_CLOSED, "has left");
    assert_status(eb_peer_admit(server, asked, 8), EB_ERR_DUPLICATE);
    pass(server, client);
    join(client, server, 0);
    assert_status(eb_peer_admit(server, asked, 9), EB_ERR_FULL);
    pass(server, client);
    join(client, server, 0);
    assert_ok(eb_endpoint_advance(server, 10));
    step(client);
    assert_refused(eb_peer_admit(server, asked, 9), EB_ERR_CLOSED, "timed out");
    assert_journal("c-0:refused! c-0:refused! c-0:full! c-0:timeout!");

    puppet eager;
    puppet_join(&eager, server, 1);
    assert_status(puppet_say(&eager, "01 0800 45425442 02000000"), EB_ERR_CLOSED);
    assert_complaint(EB_OK, "HELLO comes twice");
    step(server);
}

static void a_full_server_bounds_its_applicants(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.max_peers = 1});
    joined_client(server, 1);
    eb_status status = EB_OK;
    int waiting = -1;
    for (; status == EB_OK && waiting < 99; waiting++) {
        status = eb_loopback_connect(make_client(bus, NULL), server, "\2", 1);
    }
    assert_int_equal(waiting, 16);
    assert_complaint(EB_ERR_FULL, "the server is full");
    eb_disconnect(server, NULL);
}

static void hear_backlog(eb_on_backlog *event, eb_context *ctx) {
    (void)ctx;
    note("%u:%u/%u", (unsigned)event->user, (unsigned)event->bytes >> 10,
         (unsigned)event->budget >> 10);
}

static void a_backlog_is_warned_of_long_before_it_disconnects(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    puppet slow;
    puppet_join(&slow, server, 1);
    eb_observe(bus, EB_WORLD, eb_on_backlog, hear_backlog);
    const size_t kilobytes[] = {256, 257, 900, 200, 300, 128, 400};
    for (size_t i = 0; i < 7; i++) {
        slow.backlog = kilobytes[i] << 10;
        step(server);
    }
    assert_journal("1:257/1024 1:400/1024");
    assert_ok(eb_push(server, Down));
    assert_int_equal(eb_user_stats(server, 1).backlog, (400 << 10) + 4);
    assert_status(eb_user_stats(server, 2).status, EB_ERR_CLOSED);
    assert_ok(eb_endpoint_destroy(server));
}

static struct {
    jmp_buf landing;
    int countdown; // The hook that brings it to zero never returns.
} trap;

static void maybe_jump(void) {
    if (--trap.countdown == 0) {
        longjmp(trap.landing, 1);
    }
}

static eb_user_id jumpy_admit(void *context, eb_applicant *applicant) {
    maybe_jump();
    return admit_by_token(context, applicant);
}

static uint64_t jumpy_export(void *context, eb_address entity) {
    (void)context;
    maybe_jump();
    return entity;
}

static eb_address jumpy_import(void *context, eb_user_id sender, uint64_t number) {
    (void)sender;
    return jumpy_export(context, number);
}

// Runs a statement, in which the nth hook jumps out, and recovers.
#define JUMP_FROM_HOOK(bus, nth, ...)                                                              \
    do {                                                                                           \
        trap.countdown = nth;                                                                      \
        if (setjmp(trap.landing) == 0) {                                                           \
            __VA_ARGS__;                                                                           \
            fail();                                                                                \
        }                                                                                          \
        eb_bus_recover(bus);                                                                       \
    } while (0)

static void an_endpoint_recovers_from_a_jump_out_of_any_hook(eb_bus *bus) {
    static eb_endpoint *server;
    static eb_endpoint *client;
    const eb_endpoint_desc desc = {
        .admit = jumpy_admit, .export_entity = jumpy_export, .import_entity = jumpy_import};
    server = make_server(bus, &desc);
    client = make_client(bus, &desc);
    assert_ok(eb_table_declare(server, Full, .events = true));
    assert_ok(eb_table_declare(client, Full));
    follow_connections(bus);

    // The message that was being read is cut short, and so its connection ends.
    assert_ok(eb_loopback_connect(client, server, "\1", 1));
    JUMP_FROM_HOOK(bus, 1, eb_endpoint_flush(client));
    step(server);
    step(client);
    join(client, server, 1);
    assert_journal("c-0:lost +1 c+1");

    JUMP_FROM_HOOK(bus, 1, eb_push(client, Full, .target = 9));
    assert_ok(eb_push(client, Full, .target = 1));
    assert_ok(eb_push(client, Full, .target = 2));
    assert_ok(eb_endpoint_flush(client));
    JUMP_FROM_HOOK(bus, 2, eb_endpoint_advance(server, 0));
    assert_int_equal(eb_rows(server, Full).count, 0);
    assert_ok(eb_endpoint_advance(server, 0));
    assert_int_equal(eb_rows(server, Full).count, 2);
    assert_memory_equal(eb_rows(server, Full).target, ((eb_address[]){1, 2}), 16);
    JUMP_FROM_HOOK(bus, 1, eb_dispatch_queued(bus));
    JUMP_FROM_HOOK(bus, 1, eb_endpoint_destroy(server));
    assert_ok(eb_endpoint_destroy(server));
}

static const stage_case cases[] = {
    stage_test(wide_numbers_and_bytes_arrive),
    stage_test(fields_go_by_name),
    stage_test(the_server_hears_once_of_a_changed_kind),
    stage_test(a_push_goes_to_a_list_or_to_all_but_one),
    stage_test(a_push_to_several_is_encoded_once),
    stage_test(admit_may_answer_later),
    stage_test(a_full_server_bounds_its_applicants),
    stage_test(a_backlog_is_warned_of_long_before_it_disconnects),
    stage_test(an_endpoint_recovers_from_a_jump_out_of_any_hook),
};
STAGE_SUITE(hosting, cases, NULL, STAGE_COLD);
