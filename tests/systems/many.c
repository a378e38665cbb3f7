// Bulk sends.
#include "common.h"

static void a_bulk_send_equals_that_many_enqueues(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear_where, .user = "");
    eb_observe(bus, 2, Hit, hear, .user = "b");
    queue_hit(bus, 9, 0);
    const Hit hits[] = {{1}, {2}, {3}, {4}};
    assert_ok(eb_enqueue_many(bus, ((eb_address[]){1, 2, 3, 2}), 4, Hit, hits));
    assert_ok(eb_enqueue_many(bus, NULL, 2, Hit, hits));
    assert_ok(eb_enqueue_many_raw(bus, NULL, 0, eb_type_of(Hit), NULL));
    queue_hit(bus, 8, 0);
    assert_int_equal(eb_bus_stats(bus).queued, 8);
    eb_despawn(bus, 3);
    assert_ok(eb_dispatch_some(bus, 3));
    assert_journal("@9/9 @1/1 b2 @2/2");
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("b4 @2/2 @0/0 @0/0 @8/8");
    assert_int_equal(eb_bus_stats(bus).dropped, 1);
}

static void many_pages_of_events_keep_their_order(eb_bus *bus) {
    enum { COUNT = 5000 };
    static Hit hits[COUNT];
    static eb_address targets[COUNT];
    for (int i = 0; i < COUNT; i++) {
        hits[i].amount = i;
        targets[i] = (eb_address)i * 3;
    }
    eb_reader *reader = eb_reader_create(bus, Hit);
    assert_ok(eb_enqueue_many(bus, targets, COUNT, Hit, hits));
    assert_ok(eb_dispatch_queued(bus));
    size_t count = 0;
    const eb_address *read_targets = NULL;
    const Hit *read = eb_read(reader, Hit, &count, &read_targets);
    assert_int_equal(count, COUNT);
    assert_memory_equal(read, hits, sizeof hits);
    assert_memory_equal(read_targets, targets, sizeof targets);
    eb_reader_destroy(reader);
}

typedef struct Odd {
    char bytes[13];
} Odd;
EB_ADOPT(Odd, "test.Odd");

static eb_address dead_entity;

static bool is_not_the_dead_one(void *user, eb_address entity) {
    (void)user;
    return entity != dead_entity;
}

static void count_odd(Odd *event, eb_context *ctx) {
    (void)event;
    ++*(size_t *)ctx->user;
}

// Events that only readers hear are queued in another form, which none of this may show.
static void readers_get_the_same_whatever_happens_before_the_dispatch(eb_bus *bus) {
    enum { COUNT = 900 };
    enum { NOTHING, STATS, BUDGET, OBSERVER, DESPAWN, DEATH, LIMIT, CLEAR, MISHAPS };
    static Odd events[COUNT];
    static eb_address targets[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        memset(&events[i], (int)i, sizeof(Odd));
        targets[i] = i + 1;
    }
    for (int mishap = NOTHING; mishap < MISHAPS; mishap++) {
        fixture host;
        fixture_open(&host,
                     &(eb_bus_desc){.is_alive = mishap == DEATH ? is_not_the_dead_one : NULL});
        bus = host.bus;
        dead_entity = EB_WORLD;
        eb_reader *readers[] = {eb_reader_create(bus, Odd), eb_reader_create(bus, Odd),
                                eb_reader_create(bus, Odd)};
        eb_reader_destroy(readers[2]);
        assert_ok(eb_enqueue_many(bus, targets, COUNT, Odd, events));
        size_t heard = 0;
        size_t expected[] = {COUNT, COUNT};
        if (mishap == STATS) {
            assert_int_equal(eb_bus_stats(bus).queued, COUNT);
        } else if (mishap == BUDGET) {
            expected[0] = expected[1] = 500;
        } else if (mishap == OBSERVER) {
            eb_observe(bus, EB_ANY, Odd, count_odd, .user = &heard);
        } else if (mishap == DESPAWN || mishap == DEATH) {
            dead_entity = COUNT;
            eb_despawn(bus, mishap == DESPAWN ? COUNT : COUNT + 1);
            expected[0] = expected[1] = COUNT - 1;
        } else if (mishap == LIMIT) {
            eb_reader_set_limit(readers[1], expected[1] = 700);
        } else if (mishap == CLEAR) {
            eb_clear_entities(bus);
            expected[0] = expected[1] = 0;
        }
        assert_ok(eb_dispatch_some(bus, mishap == BUDGET ? 500 : SIZE_MAX));
        for (size_t i = 0; i < 2; i++) {
            size_t count = 0;
            const eb_address *read_targets = NULL;
            const Odd *read = eb_read(readers[i], Odd, &count, &read_targets);
            assert_int_equal(count, expected[i]);
            assert_memory_equal(read, events, count * sizeof(Odd));
            assert_memory_equal(read_targets, targets, count * sizeof(eb_address));
            eb_reader_destroy(readers[i]);
        }
        assert_int_equal(heard, mishap == OBSERVER ? COUNT : 0);
        const eb_stats stats = eb_bus_stats(bus);
        assert_int_equal(stats.queued + stats.dropped, COUNT - expected[0]);
        fixture_close(&host);
    }
}

static void strings_and_owned_members_are_copied(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, Say, hear_say, .user = "s");
    eb_observe(bus, EB_WORLD, Parcel, hear_parcel, .user = "p");
    char text[] = "one";
    assert_ok(eb_enqueue_many(bus, NULL, 2, Say, (Say[]){{text, NULL}, {"two", NULL}}));
    assert_ok(eb_enqueue_many(bus, NULL, 2, Parcel, (Parcel[]){{text}, {"two"}}));
    text[0] = '?';
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("s:one s:two p:one p:two");
}

static void one_bad_event_queues_none(eb_bus *bus) {
    static Hit hits[3000];
    static eb_address targets[3000];
    targets[2999] = EB_ANY;
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    queue_hit(bus, 1, 1);
    assert_refused(eb_enqueue_many(bus, targets, 3000, Hit, hits), EB_ERR_ARGUMENT, "EB_ANY");
    assert_refused(eb_enqueue_many(bus, targets + 2998, 2, Parcel, (Parcel[]){{"a"}, {"b"}}),
                   EB_ERR_ARGUMENT, "EB_ANY");
    assert_refused(eb_enqueue_many(bus, NULL, 1, Hit, (Hit *)NULL), EB_ERR_ARGUMENT, "NULL");
    assert_int_equal(stage.parcels, 0);
    assert_int_equal(eb_bus_stats(bus).queued, 1);
    queue_hit(bus, 1, 2);
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a1 a2");
    assert_int_equal(eb_bus_stats(bus).dropped, 0);
}

static bool is_even(void *user, eb_address entity) {
    (void)user;
    return entity % 2 == 0;
}

static void dead_targets_are_left_out(eb_bus *bus) {
    fixture host;
    fixture_open(&host, &(eb_bus_desc){.is_alive = is_even});
    bus = host.bus;
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_observe(bus, EB_ANY, Parcel, hear_parcel, .user = "p");
    const eb_address targets[] = {1, 3, 2, 4, 5, 0};
    const Hit hits[] = {{1}, {2}, {3}, {4}, {5}, {6}};
    assert_status(eb_enqueue_many(bus, targets, 2, Hit, hits), EB_DEAD);
    assert_ok(eb_enqueue_many(bus, targets, 6, Hit, hits));
    assert_ok(eb_enqueue_many(bus, targets + 1, 2, Parcel, (Parcel[]){{"a"}, {"b"}}));
    assert_int_equal(eb_bus_stats(bus).queued, 4);
    assert_int_equal(eb_bus_stats(bus).dropped, 6);
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a3 a4 a6 p:b");
    assert_status(eb_retain(bus, 1, Hit, 1), EB_DEAD);
    assert_null(eb_retained(bus, 1, Hit));
    fixture_close(&host);
}

static void split(Hit *event, eb_context *ctx) {
    note("%d", event->amount);
    const Hit halves[] = {{event->amount / 2}, {event->amount / 2}};
    eb_enqueue_many(ctx->bus, NULL, 2, Hit, halves);
}

static void what_an_observer_sends_waits_for_the_next_dispatch(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, Hit, split);
    queue_hit(bus, EB_WORLD, 8);
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("8");
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("4 4");
}

static const stage_case cases[] = {
    stage_test(a_bulk_send_equals_that_many_enqueues),
    stage_test(many_pages_of_events_keep_their_order),
    stage_test(readers_get_the_same_whatever_happens_before_the_dispatch),
    stage_test(strings_and_owned_members_are_copied),
    stage_test(one_bad_event_queues_none),
    stage_test(dead_targets_are_left_out),
    stage_test(what_an_observer_sends_waits_for_the_next_dispatch),
};

STAGE_SUITE(many, cases, .paths = STAGE_ALL);
