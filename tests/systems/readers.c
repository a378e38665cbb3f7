// Readers: what they collect, how long it lasts, and where it ends.
#include "common.h"

#include <eventbus/dump.h>
#include <eventbus/save.h>

#include <limits.h>
#include <stdio.h>

static void a_reader_gets_each_event_once_however_it_was_sent(eb_bus *bus) {
    hit(bus, 1, 99);
    queue_hit(bus, 2, 5);
    eb_reader *reader = eb_reader_create(bus, Hit);
    stage.parents[3] = 4;
    eb_observe(bus, 4, Hit, hear, .user = "parent");
    hit(bus, 1, 1);
    eb_deliver(bus, EB_WORLD, Hit, &(Hit){2});
    eb_bubble(bus, 3, Hit, &(Hit){3});
    eb_emit_each(bus, ((eb_address[]){7, 8}), 2, Hit, 4);
    eb_enqueue_after(bus, 1, 9, Hit, 6);
    eb_emit(bus, 1, Ping);
    assert_ok(eb_update(bus, 1));
    note_hits(reader);
    note_hits(reader);
    assert_journal("parent3 1@1 2@0 3@3 4@7 4@8 5@2 6@9");
    eb_reader_destroy(reader);
}

static void pass_on(Hit *event, eb_context *ctx) {
    hit(ctx->bus, ctx->address + 1, event->amount + 1);
}

static void events_come_in_the_order_in_which_their_deliveries_end(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    eb_observe(bus, 1, Hit, pass_on, .priority = INT_MIN);
    eb_observe(bus, 2, Hit, pass_on, .once = true);
    hit(bus, 1, 10);
    note_hits(reader);
    assert_journal("12@3 11@2 10@1");
    eb_reader_destroy(reader);
}

static void events_come_as_the_last_observer_left_them(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    stage.parents[1] = 2;
    eb_observe(bus, EB_ANY, Hit, halve, .priority = INT_MIN);
    eb_observe(bus, 1, Hit, halve, .priority = INT_MIN);
    eb_observe(bus, 2, Hit, halve);
    eb_observe(bus, EB_WORLD, Hit, halve, .priority = INT_MIN);
    hit(bus, 1, 64);
    eb_bubble(bus, 1, Hit, &(Hit){64});
    eb_observe(bus, 2, Hit, halve, .once = true);
    eb_bubble(bus, 1, Hit, &(Hit){64});
    note_hits(reader);
    assert_journal("16@1 4@1 2@1");
    eb_reader_destroy(reader);
}

static void halt_bubbling(Hit *event, eb_context *ctx) {
    (void)event;
    eb_stop_bubbling(ctx);
}

static void a_stopped_event_is_left_out_and_a_stopped_bubble_is_not(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    stage.parents[1] = 2;
    stage.parents[3] = 4;
    eb_observe(bus, 2, Hit, halt, .priority = INT_MIN);
    eb_observe(bus, 4, Hit, halt_bubbling);
    eb_observe(bus, EB_WORLD, Hit, halve);
    hit(bus, 2, 10);
    eb_bubble(bus, 1, Hit, &(Hit){20});
    assert_status(eb_bubble(bus, 3, Hit, &(Hit){30}), EB_STOPPED);
    note_hits(reader);
    assert_journal("30@3");
    eb_reader_destroy(reader);
}

static void readers_are_independent(eb_bus *bus) {
    eb_reader *eager = eb_reader_create(bus, Hit);
    eb_reader *lazy = eb_reader_create(bus, Hit);
    for (int frame = 1; frame <= 3; frame++) {
        hit(bus, 1, frame);
        assert_ok(eb_update(bus, 1));
        note_hits(eager);
        note_hits(eager);
    }
    eb_reader_destroy(eager);
    hit(bus, 1, 4);
    note_hits(lazy);
    assert_journal("1@1 2@1 3@1 1@1 2@1 3@1 4@1");
    eb_reader_destroy(lazy);
}

static void what_was_read_lasts_with_its_strings_until_the_next_read(eb_bus *bus) {
    static char long_text[5000];
    memset(long_text, 'x', sizeof long_text - 1);
    eb_reader *reader = eb_reader_create(bus, Say);
    char text[16];
    for (int i = 0; i < 1000; i++) {
        snprintf(text, sizeof text, "%d", i);
        eb_emit(bus, (eb_address)i, Say, text, i == 500 ? long_text : NULL);
    }
    size_t count = 0;
    const eb_address *targets = NULL;
    const Say *said = eb_read(reader, Say, &count, &targets);
    assert_int_equal(count, 1000);
    for (int i = 0; i < 3000; i++) {
        eb_emit(bus, 1, Say, "later");
    }
    eb_bus_clear(bus);
    eb_forget_type(bus, "test.Say");
    eb_bus_trim(bus);
    for (int i = 0; i < 1000; i++) {
        snprintf(text, sizeof text, "%d", i);
        assert_string_equal(said[i].text, text);
        assert_int_equal(targets[i], i);
        assert_true((said[i].aside != NULL) == (i == 500));
    }
    assert_string_equal(said[500].aside, long_text);
    eb_reader_destroy(reader);
}

static void lend_text(Say *event, eb_context *ctx) {
    eb_lend_string(ctx, event, eb_find_field(eb_type_of(Say), "text"), "lent");
}

static void a_lent_string_is_read(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Say);
    eb_observe(bus, 1, Say, lend_text);
    eb_emit(bus, 1, Say);
    size_t count = 0;
    assert_string_equal(eb_read(reader, Say, &count, NULL)->text, "lent");
    eb_reader_destroy(reader);
}

static void a_full_reader_logs_once_and_counts_what_it_drops(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    hit(bus, 1, 1);
    eb_reader_set_limit(reader, 2);
    for (int round = 0; round < 2; round++) {
        for (int amount = 2 - round; amount <= 9; amount++) {
            assert_ok(hit(bus, 1, amount));
        }
        assert_int_equal(stage.fixture.logged, 1);
        assert_complaint(EB_ERR_FULL, "a reader has 2 unread events");
        note_hits(reader);
        assert_journal("1@1 2@1");
        assert_int_equal(eb_reader_dropped(reader), 7);
    }
    note_hits(reader);
    assert_int_equal(eb_reader_dropped(reader), 0);
    eb_reader_destroy(reader);
}

static void a_reader_that_is_never_read_stops_growing(eb_bus *bus) {
    if (stage_size(20) != 20) {
        return; // One path is enough for a million events.
    }
    eb_reader *reader = eb_reader_create(bus, Hit);
    for (size_t i = 0; i < EB_DEFAULT_READER_LIMIT; i++) {
        hit(bus, 1, 1);
    }
    const size_t bytes = stage.fixture.bytes;
    hit(bus, 1, 1);
    assert_int_equal(stage.fixture.bytes, bytes);
    assert_complaint(EB_ERR_FULL, "unread events");
    size_t count = 0;
    eb_read(reader, Hit, &count, NULL);
    assert_int_equal(count, EB_DEFAULT_READER_LIMIT);
    assert_int_equal(eb_reader_dropped(reader), 1);
    eb_read(reader, Hit, &count, NULL);
    eb_bus_trim(bus);
    assert_true(stage.fixture.bytes < bytes / 100);
    eb_reader_destroy(reader);
}

static void open_reader(Hit *event, eb_context *ctx) {
    *(eb_reader **)ctx->user = eb_reader_create(ctx->bus, Hit);
    hit(ctx->bus, 2, event->amount + 1);
}

static void drain_reader(Hit *event, eb_context *ctx) {
    (void)event;
    note_hits(*(eb_reader **)ctx->user);
}

static void close_reader(Hit *event, eb_context *ctx) {
    (void)event;
    eb_reader_destroy(*(eb_reader **)ctx->user);
}

static void an_observer_may_make_read_and_destroy_a_reader(eb_bus *bus) {
    eb_reader *reader = NULL;
    eb_observe(bus, 1, Hit, open_reader, .user = (void *)&reader);
    eb_observe(bus, 3, Hit, drain_reader, .user = (void *)&reader);
    eb_observe(bus, 4, Hit, close_reader, .user = (void *)&reader);
    hit(bus, 1, 10);
    hit(bus, 3, 30);
    assert_journal("11@2");
    note_hits(reader);
    assert_journal("30@3");
    assert_ok(hit(bus, 4, 40));
    assert_false(eb_has_observers(bus, 9, Hit));
}

static void count_observer_traces(void *state, const eb_trace *trace) {
    *(int *)state += trace->kind == EB_TRACE_OBSERVER_BEGIN || trace->kind == EB_TRACE_OBSERVER_END;
}

static void a_reader_is_no_observer_and_no_clear_removes_it(eb_bus *bus) {
    static const eb_layer tracer = {.trace = count_observer_traces};
    eb_reader *reader = eb_reader_create(bus, Hit);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
    assert_true(eb_has_observers(bus, 1, Hit));
    hit(bus, 1, 1);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a", .destroy = gone);
    eb_observe(bus, EB_ANY, Ping, hear_ping, .user = "b", .destroy = gone);
    eb_clear_observers(bus, EB_ANY);
    assert_journal("~a ~b");
    eb_despawn(bus, 1);
    eb_clear_entities(bus);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "c", .destroy = gone);
    eb_bus_clear(bus);
    int traces = 0;
    eb_attach(bus, &tracer, &traces);
    hit(bus, 2, 2);
    eb_detach(bus, &tracer, &traces);
    assert_int_equal(traces, 0);
    note_hits(reader);
    assert_journal("~c 1@1 2@2");
    eb_reader_destroy(reader);
}

static void a_dump_shows_no_reader(eb_bus *bus) {
    eb_buffer dumps[2] = {{0}};
    eb_observe(bus, EB_ANY, Hit, halve);
    assert_ok(eb_dump(bus, eb_buffer_output(&dumps[0]), NULL));
    eb_reader *reader = eb_reader_create(bus, Hit);
    assert_ok(eb_dump(bus, eb_buffer_output(&dumps[1]), NULL));
    for (size_t i = 0; i < 2; i++) {
        dumps[i].bytes[dumps[i].size - 1] = '\0';
    }
    // The first line has the bus's memory.
    assert_string_equal(strchr(dumps[0].bytes, '\n'), strchr(dumps[1].bytes, '\n'));
    eb_buffer_free(&dumps[0]);
    eb_buffer_free(&dumps[1]);
    eb_reader_destroy(reader);
}

EB_EVENT(WideHit, "test.Hit", (double, amount), (double, more));

static void a_forgotten_type_is_read_again_with_its_new_layout(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    hit(bus, 1, 1);
    note_hits(reader);
    assert_journal("1@1");
    hit(bus, 1, 2);
    assert_refused(eb_emit(bus, 1, WideHit), EB_ERR_LAYOUT, "another layout");
    assert_ok(eb_forget_type(bus, "test.Hit"));
    size_t count = 1;
    assert_null(eb_read(reader, WideHit, &count, NULL));
    for (int i = 0; i < 100; i++) {
        eb_emit(bus, 1, WideHit, .more = i);
    }
    assert_true(eb_read(reader, WideHit, &count, NULL)[99].more == 99);
    eb_reader_destroy(reader);
}

static void a_wrong_read_is_refused_and_loses_nothing(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    hit(bus, 1, 1);
    size_t count = 1;
    assert_null(eb_read(reader, Ping, &count, NULL));
    assert_int_equal(count, 0);
    assert_complaint(EB_ERR_LAYOUT, "another type");
    assert_null(eb_read(reader, Hit, NULL, NULL));
    assert_complaint(EB_ERR_ARGUMENT, "the count");
    assert_null(eb_reader_create_raw(bus, NULL));
    assert_complaint(EB_ERR_ARGUMENT, "the type is NULL");
    note_hits(reader);
    assert_journal("1@1");
    eb_reader_destroy(reader);
    eb_reader_destroy(NULL);
}

static void a_reader_may_outlive_its_bus(eb_bus *bus) {
    (void)bus;
    fixture other;
    fixture_open(&other, NULL);
    eb_reader *reader = eb_reader_create(other.bus, Parcel);
    eb_emit(other.bus, 1, Parcel, "read");
    note_parcels(reader);
    eb_emit(other.bus, 1, Parcel, "unread");
    assert_ok(eb_bus_destroy(other.bus));
    other.bus = NULL;
    assert_int_equal(stage.parcels, 0);
    note_parcels(reader);
    assert_journal("read");
    eb_reader_destroy(reader);
    fixture_close(&other);
}

static void a_warm_frame_allocates_nothing(eb_bus *bus) {
    static Hit hits[2000];
    static eb_address targets[2000];
    eb_reader *readers[] = {eb_reader_create(bus, Hit), eb_reader_create(bus, Say),
                            eb_reader_create(bus, Parcel)};
    size_t warm = 0;
    for (int frame = 0; frame < 8; frame++) {
        warm = frame == 3 ? stage.fixture.allocations : warm;
        assert_ok(eb_enqueue_many(bus, targets, 2000, Hit, hits));
        for (eb_address entity = 1; entity <= 200; entity++) {
            assert_ok(eb_retain(bus, entity, Say, "a line of text that takes some room"));
            assert_ok(eb_emit(bus, entity, Parcel, "p"));
        }
        assert_ok(eb_update(bus, 1));
        size_t counts[3];
        eb_read(readers[0], Hit, &counts[0], NULL);
        eb_read(readers[1], Say, &counts[1], NULL);
        eb_read(readers[2], Parcel, &counts[2], NULL);
        assert_int_equal(counts[0] + counts[1] + counts[2], 2400);
    }
    assert_int_equal(stage.fixture.allocations, warm);
    for (size_t i = 0; i < 3; i++) {
        eb_reader_destroy(readers[i]);
    }
}

static jmp_buf escape;

static void drop_and_jump(void *event) {
    (void)event;
    longjmp(escape, 1);
}

static bool copy_nothing(void *to, const void *from) {
    (void)to, (void)from;
    return true;
}

// The stage checks that the bus is freed in the end.
static void a_reader_lets_go_of_its_bus_before_a_drop_hook_runs(eb_bus *bus) {
    static const eb_type jumping = {.name = "test.Jump",
                                    .size = 1,
                                    .alignment = 1,
                                    .copy = copy_nothing,
                                    .drop = drop_and_jump};
    eb_reader *reader = eb_reader_create_raw(bus, &jumping);
    assert_ok(eb_emit_raw(bus, 1, &jumping, ""));
    const eb_mark mark = eb_bus_mark(bus);
    if (setjmp(escape) == 0) {
        eb_reader_destroy(reader);
        fail();
    }
    eb_bus_recover_to(stage.fixture.bus, mark);
}

static const stage_case cases[] = {
    stage_test(a_reader_lets_go_of_its_bus_before_a_drop_hook_runs),
    stage_test(a_reader_gets_each_event_once_however_it_was_sent),
    stage_test(events_come_in_the_order_in_which_their_deliveries_end),
    stage_test(events_come_as_the_last_observer_left_them),
    stage_test(a_stopped_event_is_left_out_and_a_stopped_bubble_is_not),
    stage_test(readers_are_independent),
    stage_test(what_was_read_lasts_with_its_strings_until_the_next_read),
    stage_test(a_lent_string_is_read),
    stage_test(a_full_reader_logs_once_and_counts_what_it_drops),
    stage_test(a_reader_that_is_never_read_stops_growing),
    stage_test(an_observer_may_make_read_and_destroy_a_reader),
    stage_test(a_reader_is_no_observer_and_no_clear_removes_it),
    stage_test(a_dump_shows_no_reader),
    stage_test(a_forgotten_type_is_read_again_with_its_new_layout),
    stage_test(a_wrong_read_is_refused_and_loses_nothing),
    stage_test(a_reader_may_outlive_its_bus),
    stage_test(a_warm_frame_allocates_nothing),
};

STAGE_SUITE(readers, cases, .paths = STAGE_ALL);
