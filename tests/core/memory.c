// How much a bus allocates.
#include "support/random.h"
#include "support/stage.h"

static void count(Hit *event, eb_context *ctx) {
    (void)event;
    ++*(int *)ctx->user;
}

static void relay(Ping *event, eb_context *ctx) {
    (void)event;
    eb_bubble(ctx->bus, ctx->address, Hit, &(Hit){0});
}

static void leave_debris(eb_on_despawn *event, eb_context *ctx) {
    if (event->entity % 2 == 0) {
        eb_despawn(ctx->bus, event->entity + 1);
    }
    queue_hit(ctx->bus, EB_WORLD, 0);
}

static void ignore(void *user) {
    (void)user;
}

enum { WAVE = 50 };

// One frame in which a wave of entities that the bus has never seen arrives, and the last one goes.
static void play_frame(eb_bus *bus, eb_address frame) {
    int heard = 0;
    for (eb_address i = 0; i < WAVE; i++) {
        const eb_address entity = (frame + 1) << 32 | i;
        eb_spawn(bus, entity);
        eb_observe(bus, entity, Hit, count, .user = &heard);
        eb_observe(bus, entity, Hit, count, .user = &heard, .id = "armour", .priority = 1,
                   .once = true);
        eb_observe(bus, entity, Ping, relay, .destroy = ignore);
        eb_observe(bus, EB_WORLD, eb_on_despawn, leave_debris, .owner = entity, .once = true);
        eb_emit(bus, entity, Ping);
        queue_hit(bus, entity, 0);
        eb_enqueue(bus, entity, Say);
        eb_enqueue_value(bus, entity, Parcel, &(Parcel){"x"});
    }
    eb_dispatch_queued(bus);
    for (eb_address i = 0; i < WAVE; i += 2) {
        queue_hit(bus, frame << 32 | i, 0);
        eb_despawn(bus, frame << 32 | i);
        eb_despawn(bus, frame << 32 | (i + 1));
    }
    assert_int_equal(heard, 3 * WAVE);
}

static void a_warm_frame_allocates_nothing_while_addresses_come_and_go(eb_bus *bus) {
    for (eb_address frame = 1; frame <= 10; frame++) {
        play_frame(bus, frame);
    }
    const size_t allocations = stage.fixture.allocations;
    for (eb_address frame = 11; frame <= 100; frame++) {
        play_frame(bus, frame);
    }
    assert_int_equal(stage.fixture.allocations, allocations);
    assert_int_equal(eb_bus_stats(bus).bytes, stage.fixture.bytes);
}

static void after_a_reserve_even_the_first_frame_allocates_nothing(eb_bus *bus) {
    const eb_type *types[] = {eb_type_of(Hit), eb_type_of(Ping), eb_type_of(Say),
                              eb_type_of(Parcel), eb_type_of(eb_on_despawn)};
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        assert_ok(eb_reserve_type(bus, types[i], 2 * (size_t)WAVE));
    }
    assert_ok(eb_bus_reserve(bus, &(eb_reserve_desc){.observers = 8 * (size_t)WAVE,
                                                     .addresses = 2 * WAVE + 1,
                                                     .despawns = WAVE,
                                                     .depth = 2,
                                                     .bytes = 1 << 17}));
    const size_t allocations = stage.fixture.allocations;
    for (eb_address frame = 1; frame <= 20; frame++) {
        play_frame(bus, frame);
    }
    assert_int_equal(stage.fixture.allocations, allocations);
}

// Runs `step` many times, and expects no more memory at the end than after the first few thousand.
static void assert_flat(eb_bus *bus, void (*step)(eb_bus *bus, eb_address fresh)) {
    size_t bytes = 0;
    for (eb_address i = 0; i < 10000; i++) {
        bytes = i == 3000 ? stage.fixture.bytes : bytes;
        step(bus, 100 + i);
    }
    assert_int_equal(stage.fixture.bytes, bytes);
}

static void despawn_fresh(eb_bus *bus, eb_address fresh) {
    eb_despawn(bus, fresh);
}

static void despawns_beside_a_queue_that_is_never_dispatched_take_no_memory(eb_bus *bus) {
    queue_hit(bus, 1, 0);
    assert_flat(bus, despawn_fresh);
    eb_post(eb_inbox_create(bus, 1024), 1, Hit);
    assert_flat(bus, despawn_fresh);
}

static void dispatch_one(eb_bus *bus, eb_address fresh) {
    queue_hit(bus, fresh, 0);
    eb_despawn(bus, fresh + 1000000);
    eb_dispatch_some(bus, 1);
}

static void a_queue_that_is_never_empty_stays_the_same_size(eb_bus *bus) {
    queue_hit(bus, 1, 0);
    queue_hit(bus, 1, 0);
    assert_flat(bus, dispatch_one);
}

static void join_and_leave(eb_bus *bus, eb_address fresh) {
    eb_unobserve(bus, eb_observe(bus, 1, Hit, hear, .priority = (int)fresh, .owner = fresh));
    eb_set_fiber(bus, fresh);
    eb_set_fiber(bus, 0);
    eb_declare(bus, eb_type_of(Say));
    eb_forget_type(bus, "test.Say");
}

static void observers_fibers_and_types_that_come_and_go_leave_nothing(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear);
    eb_observe(bus, 1, Hit, hear);
    assert_flat(bus, join_and_leave);
}

static void removal_and_teardown_need_no_memory(eb_bus *bus) {
    eb_observer observers[40];
    for (eb_address i = 0; i < 40; i++) {
        observers[i] = eb_observe(bus, i % 8, Hit, hear, .user = "a", .owner = 10 + i % 5);
        eb_enqueue_value(bus, i % 8, Parcel, &(Parcel){"x"});
    }
    eb_observe(bus, 7, Ping, hear_ping, .user = "last", .id = "id", .destroy = gone);
    stage.fixture.starved = true;
    assert_true(eb_unobserve(bus, observers[0]));
    assert_int_equal(eb_stop_observing(bus, 1, Hit, hear), 5);
    eb_clear_observers(bus, 2);
    assert_ok(eb_despawn(bus, 3));
    assert_int_equal(eb_bus_stats(bus).queued, 35);
    eb_drop_owned(bus, 11);
    assert_int_equal(eb_bus_stats(bus).observers, 20);
    assert_int_equal(eb_stop_observing_id(bus, 7, Ping, "id"), 1);
    assert_ok(eb_forget_type(bus, "test.Parcel"));
    eb_clear_entities(bus);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
    assert_journal("~last");
}

static void dense_ids_that_turn_random_take_no_more_memory(eb_bus *bus) {
    enum { ALIVE = 1000 };
    eb_address entities[ALIVE];
    uint64_t random = 1;
    size_t bytes = 0;
    int heard = 0;
    for (int i = 0; i < 10 * ALIVE; i++) {
        eb_address *entity = &entities[i % ALIVE];
        if (i >= ALIVE) {
            hit(bus, *entity, 0);
            eb_despawn(bus, *entity);
        }
        bytes = i == ALIVE ? stage.fixture.bytes : bytes;
        *entity = i < ALIVE ? (eb_address)i + 1 : random_next(&random);
        eb_observe(bus, *entity, Hit, count, .user = &heard);
    }
    assert_int_equal(heard, 9 * ALIVE);
    assert_int_equal(stage.fixture.bytes, bytes);
}

static const stage_case tests[] = {
    stage_test(a_warm_frame_allocates_nothing_while_addresses_come_and_go),
    stage_test(after_a_reserve_even_the_first_frame_allocates_nothing),
    stage_test(despawns_beside_a_queue_that_is_never_dispatched_take_no_memory),
    stage_test(a_queue_that_is_never_empty_stays_the_same_size),
    stage_test(observers_fibers_and_types_that_come_and_go_leave_nothing),
    stage_test(removal_and_teardown_need_no_memory),
    stage_test(dense_ids_that_turn_random_take_no_more_memory),
};

STAGE_SUITE(memory, tests, NULL, STAGE_COLD | STAGE_TRACED);
