#include "game.h"

#include <stdio.h>

EB_TABLE(Tick, "test.Tick", EB_TO_SERVER);
EB_TABLE(Widest, "test.Widest", EB_TO_SERVER, (EB_U8, a), (EB_U8, b), (EB_U8, c), (EB_U8, d),
         (EB_U8, e), (EB_U8, f), (EB_U8, g), (EB_U8, h), (EB_U8, i), (EB_U8, j), (EB_U8, k),
         (EB_U8, l), (EB_U8, m), (EB_U8, n), (EB_TEXT, o, 1));

static eb_table table_of(const char *name, eb_direction direction, const eb_column *columns,
                         size_t count) {
    return (eb_table){name, direction, columns, count, NULL};
}

static void every_kind_arrives_in_its_column(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Full));
    eb_endpoint *client = joined_client(server, 7);
    assert_ok(eb_table_declare(client, Full));
    char text[] = "h\xc3\xa9llo";
    assert_ok(eb_push(client, Full, 255, 1ULL << 40, true, text, -0.5F, {1, 2, 3}, {4, 5, 6}, -9));
    text[0] = 'j';
    assert_ok(eb_push(client, Full, .whole = INT32_MIN));
    pass(client, server);

    const Full_rows rows = eb_rows(server, Full);
    assert_int_equal(rows.count, 2);
    assert_memory_equal(rows.sender, ((eb_user_id[]){7, 7}), 2 * sizeof(eb_user_id));
    assert_memory_equal(rows.small, ((uint8_t[]){255, 0}), 2);
    assert_memory_equal(rows.target, ((eb_address[]){1ULL << 40, 0}), 2 * sizeof(eb_address));
    assert_memory_equal(rows.flag, ((bool[]){true, false}), 2);
    assert_string_equal(rows.text[0], "h\xc3\xa9llo");
    assert_string_equal(rows.text[1], "");
    assert_memory_equal(rows.amount, ((float[]){-0.5F, 0}), 2 * sizeof(float));
    assert_memory_equal(rows.at, ((float[]){1, 2, 3, 0, 0, 0}), 2 * sizeof(eb_vec3));
    assert_memory_equal(rows.color, ((float[]){4, 5, 6, 0, 0, 0}), 2 * sizeof(eb_color));
    assert_memory_equal(rows.whole, ((int32_t[]){-9, INT32_MIN}), 2 * sizeof(int32_t));
}

static void the_macro_takes_from_no_fields_to_fifteen(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = make_client(bus, NULL);
    assert_ok(eb_table_declare(server, Tick, .events = true));
    assert_ok(eb_table_declare(server, Widest));
    assert_ok(eb_table_declare(client, Widest));
    assert_ok(eb_table_declare(client, Tick));
    join(client, server, 1);
    assert_ok(eb_push(client, Tick));
    assert_ok(eb_push(client, Tick));
    assert_ok(eb_push(client, Widest, .a = 1, .n = 14, .o = "o"));
    pass(client, server);
    assert_int_equal(eb_rows(server, Tick).count, 2);
    assert_int_equal(eb_rows(server, Widest).n[0], 14);
    assert_string_equal(eb_rows(server, Widest).o[0], "o");
}

static void an_unsound_declaration_is_refused(eb_bus *bus) {
    const struct {
        eb_column column;
        const char *complaint;
    } faults[] = {
        {{"x", EB_KIND_ANY, 0}, "field 2, \"x\": a field must be a number"},
        {{"x", EB_BYTES, 0}, "Bytes or Text takes a maximum"},
        {{"x", EB_TEXT, 0}, "Text takes a maximum"},
        {{"x", EB_TEXT, 256}, "Text takes a maximum"},
        {{"x", EB_U8, 1}, "Text takes a maximum"},
        {{"a", EB_U8, 0}, "two fields have one name"},
        {{"sender", EB_U8, 0}, "reserved"},
        {{"count", EB_U8, 0}, "reserved"},
        {{NULL, EB_U8, 0}, "a field's name"},
        {{"a\nb", EB_U8, 0}, "a field's name"},
        {{"\xff", EB_U8, 0}, "a field's name"},
        {{longest_text(), EB_U8, 0}, "a field's name"},
    };
    eb_endpoint *server = make_server(bus, NULL);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        const eb_column columns[] = {{"a", EB_I32, 0}, faults[i].column};
        const eb_table table = table_of("T", EB_TO_SERVER, columns, 2);
        assert_refused(eb_table_declare_raw(server, &table, NULL), EB_ERR_ARGUMENT,
                       faults[i].complaint);
    }
    assert_refused(eb_table_declare_raw(server, &(eb_table){.name = "T"}, NULL), EB_ERR_ARGUMENT,
                   "direction");
    assert_refused(eb_table_declare_raw(server, &(eb_table){.name = ""}, NULL), EB_ERR_ARGUMENT,
                   "a table's name");
    assert_refused(eb_table_declare_raw(server, NULL, NULL), EB_ERR_ARGUMENT, "NULL");
    assert_refused(eb_table_declare(server, Up), EB_ERR_DUPLICATE, "test.Up");
    assert_refused(eb_table_declare(server, Full, .window = UINT32_MAX), EB_ERR_LIMIT, "2^24");
    assert_refused(eb_table_declare(server, Full, .events_at = "flag"), EB_ERR_ARGUMENT, "flag");
    assert_null(eb_find_table(server, "T"));
    assert_null(eb_find_table(server, "test.Full"));
}

static void the_widest_row_and_the_most_tables_work(eb_bus *bus) {
    static char names[EB_MAX_COLUMNS + 1][EB_MAX_TABLE_NAME + 1];
    eb_column columns[EB_MAX_COLUMNS + 1];
    struct {
        eb_user_id sender;
        const char *texts[EB_MAX_COLUMNS];
    } row = {0};
    for (unsigned i = 0; i <= EB_MAX_COLUMNS; i++) {
        snprintf(names[i], sizeof names[i], "%0127u", i);
        columns[i] = (eb_column){names[i], EB_TEXT, EB_MAX_TEXT};
        row.texts[i % EB_MAX_COLUMNS] = longest_text();
    }
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
    eb_table wide = table_of(names[0], EB_TO_SERVER, columns, EB_MAX_COLUMNS + 1);
    assert_refused(eb_table_declare_raw(server, &wide, NULL), EB_ERR_ARGUMENT, "more than 64");
    wide.column_count--;
    assert_ok(eb_table_declare_raw(server, &wide, NULL));
    for (unsigned i = 3; i < EB_MAX_TABLES; i++) {
        char name[16];
        snprintf(name, sizeof name, "t%u", i);
        const eb_table table = table_of(name, EB_TO_CLIENTS, columns, 2);
        assert_ok(eb_table_declare_raw(server, &table, NULL));
    }
    assert_refused(eb_table_declare(server, Full), EB_ERR_LIMIT, "1024 tables");

    // The schemas fill more than one message, and far more than the budget.
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare_raw(client, &wide, NULL));
    assert_ok(eb_push_raw(client, &wide, &row));
    pass(client, server);
    const eb_columns rows = eb_rows_raw(server, &wide);
    assert_int_equal(rows.count, 1);
    assert_string_equal(*(const char *const *)rows.columns[EB_MAX_COLUMNS - 1], longest_text());
}

static void a_run_time_table_is_the_same_as_the_macros(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Full));
    const eb_type *laid = eb_row_type(server, eb_table_of(Full));
    assert_int_equal(laid->size, sizeof(Full));
    for (size_t i = 0; i < laid->field_count; i++) {
        assert_int_equal(laid->fields[i].offset, eb_type_of(Full)->fields[i].offset);
    }

    char name[] = "n";
    const eb_column column = {name, EB_I32, 0};
    const eb_table up = table_of("test.Up", EB_TO_SERVER, &column, 1);
    eb_endpoint *client = eb_client_create(bus, NULL);
    assert_ok(eb_table_declare_raw(client, &up, NULL));
    name[0] = 'm';
    join(client, server, 3);
    assert_ok(eb_push_raw(client, eb_find_table(client, "test.Up"), &(Up){.sender = 99, .n = 5}));
    assert_ok(eb_push(client, Up, 6));
    assert_refused(eb_push_raw(client, &up, &(Up){0}), EB_ERR_LAYOUT,
                   "\"m\" is only here, \"n\" is only as it was declared");
    assert_refused(eb_push(client, Chat), EB_ERR_NOT_FOUND, "not declared");
    pass(client, server);
    assert_memory_equal(eb_rows(server, Up).n, ((int32_t[]){5, 6}), 8);
    assert_int_equal(eb_rows(server, Up).sender[0], 3);
}

static void a_changed_copy_of_a_descriptor_is_another_table(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    joined_client(server, 1);
    assert_ok(eb_push(server, Down));
    eb_table renamed = *eb_table_of(Down);
    renamed.name = "test.Other";
    assert_refused(eb_push_raw(server, &renamed, &(Down){0}), EB_ERR_NOT_FOUND, "test.Other");
    assert_ok(eb_table_declare_raw(server, &renamed, NULL));
    assert_ok(eb_push_raw(server, &renamed, &(Down){0}));
    assert_ok(eb_push(server, Down));
    assert_int_equal(eb_table_stats_of(server, Down).waiting_out, 2);
    assert_int_equal(eb_table_stats_raw(server, &renamed).waiting_out, 1);
}

static void a_table_that_differs_is_refused_and_the_rest_work(eb_bus *bus) {
    const eb_column columns[] = {{"text", EB_TEXT, 255}, {"text", EB_TEXT, 9}, {"text", EB_F32, 0}};
    const struct {
        eb_table table;
        const char *complaint;
    } cases[] = {
        {table_of("test.Chat", EB_TO_CLIENTS, columns, 1),
         "it goes to clients here, and to the server on the server"},
        {table_of("test.Chat", EB_TO_SERVER, columns + 1, 1), "Text(9) text here, and Text(255)"},
        {table_of("test.Chat", EB_TO_SERVER, columns + 2, 1), "field 1 is F32 text here"},
    };
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Chat));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        eb_endpoint *client = make_client(bus, NULL);
        assert_ok(eb_table_declare_raw(client, &cases[i].table, NULL));
        join(client, server, (uint8_t)(i + 1));
        assert_logged(&stage.fixture, "test.Chat");
        assert_complaint(EB_ERR_LAYOUT, cases[i].complaint);
        const eb_table_stats stats = eb_table_stats_raw(client, &cases[i].table);
        assert_status(stats.status, EB_ERR_LAYOUT);
        assert_non_null(strstr(stats.problem, cases[i].complaint));
        assert_ok(eb_push(client, Up, 1));
        pass(client, server);
        assert_int_equal(eb_rows(server, Up).count, 1);
    }
}

static void a_table_works_once_the_server_declares_it(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = make_client(bus, NULL);
    assert_ok(eb_table_declare(client, Chat));
    join(client, server, 1);
    assert_complaint(EB_ERR_NOT_FOUND, "test.Chat at EB_WORLD: the table is refused");
    assert_refused(eb_push(client, Chat, "early"), EB_ERR_NOT_FOUND,
                   "the server has no such table");
    assert_ok(eb_table_declare(server, Chat));
    pass(server, client);
    assert_ok(eb_push(client, Chat, "late"));
    pass(client, server);
    assert_int_equal(eb_rows(server, Chat).count, 1);
    assert_string_equal(eb_rows(server, Chat).text[0], "late");
}

static void declare_news(eb_on_connect *event, eb_context *ctx) {
    if (!event->on_server) {
        assert_ok(eb_table_declare(ctx->user, News));
    }
}

static void a_table_declared_on_connect_misses_nothing(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = make_client(bus, NULL);
    assert_ok(eb_table_declare(server, News));
    eb_observe(bus, EB_WORLD, eb_on_connect, declare_news, .user = client);
    assert_ok(eb_loopback_connect(client, server, "\1", 1));
    pass(client, server);
    assert_ok(eb_push(server, News, "welcome"));
    pass(server, client);
    step(client);
    assert_int_equal(eb_rows(client, News).count, 1);
}

static void rows_wait_for_a_late_declaration(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = eb_client_create(bus, NULL);
    join(client, server, 1);
    for (int32_t n = 0; n < 5; n++) {
        assert_ok(eb_push(server, Down, n));
        pass(server, client);
    }
    assert_ok(eb_table_declare(client, Down));
    assert_ok(eb_push_to(server, 1, Down, 5));
    pass(server, client);
    assert_int_equal(eb_rows(client, Down).count, 6);
    assert_memory_equal(eb_rows(client, Down).n, ((int32_t[]){0, 1, 2, 3, 4, 5}), 24);

    // A client that destroys a table has said that it wants none.
    assert_ok(eb_table_destroy(client, Down));
    assert_ok(eb_push(server, Down, 6));
    pass(server, client);
    assert_ok(eb_table_declare(client, Down));
    assert_ok(eb_push(server, Down, 7));
    pass(server, client);
    assert_int_equal(eb_rows(client, Down).count, 1);
    assert_int_equal(eb_rows(client, Down).n[0], 7);
}

static void an_undeclared_table_gives_way_at_the_budget(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, News, .send_limit = 1000));
    // News fills the budget to the byte, and then either table passes it.
    for (int news = 128; news <= 300; news += 172) {
        eb_endpoint *client = make_client(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
        join(client, server, 1);
        for (int i = 0; i < news; i++) {
            assert_ok(eb_push(server, News, longest_text()));
        }
        pass(server, client);
        assert_int_equal(stage.fixture.logged, news > 128);
        assert_ok(eb_push(server, Down, 1));
        pass(server, client);
        assert_int_equal(eb_rows(client, Down).count, 1);
        assert_int_equal(stage.fixture.logged, 1);
        assert_complaint(EB_OK, "test.News at EB_WORLD: the client has not declared the table");
        assert_ok(eb_table_declare(client, News));
        assert_ok(eb_push(server, News, "heard"));
        pass(server, client);
        assert_int_equal(eb_rows(client, News).count, 1);
        assert_int_equal(eb_table_stats_of(client, News).refused, news);
        assert_ok(eb_endpoint_destroy(client));
    }
}

static void rows_that_wait_for_a_declaration_delay_no_disconnect(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = eb_client_create(bus, NULL);
    join(client, server, 1);
    follow_connections(bus);
    assert_ok(eb_push(server, Down, 1));
    assert_ok(eb_endpoint_destroy(server));
    step(client);
    assert_journal("c-1:closed!");
}

static void a_refused_table_keeps_no_rows(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = eb_client_create(bus, NULL);
    join(client, server, 1);
    const eb_table other = table_of("test.Down", EB_TO_CLIENTS, &(eb_column){"n", EB_U32, 0}, 1);
    assert_ok(eb_push(server, Down, 1));
    pass(server, client);
    assert_ok(eb_table_declare_raw(client, &other, NULL));
    assert_complaint(EB_ERR_LAYOUT, "field 1 is U32 n here");
    assert_ok(eb_push(server, Down, 2));
    pass(server, client);
    assert_int_equal(eb_rows_raw(client, &other).count, 0);
    assert_int_equal(eb_table_stats_raw(client, &other).refused, 2);
}

static void destroying_delivers_what_was_pushed(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_push(server, Down, 1));
    assert_ok(eb_table_destroy(server, Down));
    assert_complaint(EB_ERR_NOT_FOUND, "the server has no such table");
    assert_ok(eb_table_declare(server, Down));
    assert_ok(eb_push(server, Down, 2));
    pass(server, client);
    assert_int_equal(eb_rows(client, Down).count, 2);
    assert_memory_equal(eb_rows(client, Down).n, ((int32_t[]){1, 2}), 8);

    assert_ok(eb_push(client, Up, 3));
    assert_ok(eb_table_destroy(client, Up));
    assert_refused(eb_table_destroy(client, Up), EB_ERR_NOT_FOUND, "test.Up");
    step(server);
    assert_int_equal(eb_rows(server, Up).n[0], 3);
    assert_ok(eb_table_declare(client, Up));
    assert_ok(eb_push(client, Up, 4));
    pass(client, server);
    assert_int_equal(eb_rows(server, Up).n[0], 4);
}

static bool append_text(void *text, const char *bytes, size_t size) {
    const size_t used = strlen(text);
    return used + size < 512 && memcpy((char *)text + used, bytes, size) != NULL;
}

static void the_dump_lists_every_table(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, News));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Chat));
    int32_t next = 0;
    push_up(client, &next);
    assert_ok(eb_push(server, News, "unheard"));
    assert_ok(eb_push(server, Down, 1));
    pass(server, client);
    assert_ok(eb_push(client, Up, 1));

    const char expected[] = "test.Up, to the server (I32 n)\n"
                            "  in 0, out 64, waiting 1, refused 1\n"
                            "test.Down, to clients (I32 n)\n"
                            "  in 1, out 0, waiting 0, refused 0\n"
                            "test.Chat, to the server (Text(255) text)\n"
                            "  in 0, out 0, waiting 0, refused 0\n"
                            "  no rows pass: the server has no such table\n"
                            "test.News, to clients (Text(255) text)\n"
                            "  in 0, out 0, waiting 1, refused 0\n"
                            "  no rows pass: only the server has declared it\n";
    char text[512] = "";
    assert_ok(eb_endpoint_dump(client, (eb_output){append_text, text}));
    assert_string_equal(text, expected);
    assert_refused(eb_endpoint_dump(client, (eb_output){append_text, text}), EB_ERR_IO, "refused");
    assert_refused(eb_endpoint_dump(client, (eb_output){0}), EB_ERR_ARGUMENT, "output");
    assert_int_equal(eb_table_stats_of(server, Up).waiting_in, 64);
}

static const stage_case cases[] = {
    stage_test(every_kind_arrives_in_its_column),
    stage_test(the_macro_takes_from_no_fields_to_fifteen),
    stage_test(an_unsound_declaration_is_refused),
    stage_test(the_widest_row_and_the_most_tables_work),
    stage_test(a_run_time_table_is_the_same_as_the_macros),
    stage_test(a_changed_copy_of_a_descriptor_is_another_table),
    stage_test(a_table_that_differs_is_refused_and_the_rest_work),
    stage_test(a_table_works_once_the_server_declares_it),
    stage_test(a_table_declared_on_connect_misses_nothing),
    stage_test(rows_wait_for_a_late_declaration),
    stage_test(an_undeclared_table_gives_way_at_the_budget),
    stage_test(rows_that_wait_for_a_declaration_delay_no_disconnect),
    stage_test(a_refused_table_keeps_no_rows),
    stage_test(destroying_delivers_what_was_pushed),
    stage_test(the_dump_lists_every_table),
};
STAGE_SUITE(declaring, cases, NULL, STAGE_COLD);
