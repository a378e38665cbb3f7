// Where emitted events are built: pools, arenas and the user's allocators.
#include "support/stage.h"

static eb_status (*const kinds[])(eb_bus *, const eb_type *,
                                  const eb_storage_desc *) = {eb_use_pool, eb_use_arena};

static void nest(Hit *event, eb_context *ctx) {
    const int amount = event->amount;
    if (amount > 1) {
        hit(ctx->bus, ctx->address, amount - 1);
    }
    assert_int_equal(event->amount, amount);
    ++*(int *)ctx->user;
}

static int nested_calls(eb_bus *bus, int depth) {
    int calls = 0;
    const eb_observer observer = eb_observe(bus, 9, Hit, nest, .user = &calls);
    hit(bus, 9, depth);
    eb_unobserve(bus, observer);
    return calls;
}

static void storage_grows_on_demand_and_is_then_reused(eb_bus *bus) {
    for (size_t kind = 0; kind < 2; kind++) {
        assert_ok(kinds[kind](bus, eb_type_of(Hit), NULL));
        assert_int_equal(nested_calls(bus, 300), 300);
        const size_t allocations = stage.fixture.allocations;
        for (int round = 0; round < 20; round++) {
            assert_int_equal(nested_calls(bus, 300), 300);
        }
        assert_int_equal(stage.fixture.allocations, allocations);
    }
}

static void check_within(Hit *event, eb_context *ctx) {
    assert_in_range((uintptr_t)event - (uintptr_t)ctx->user, 0, 8 * sizeof(Hit));
    assert_int_equal((uintptr_t)event % _Alignof(Hit), 0);
}

static void the_users_memory_is_used_to_the_last_event_and_no_further(eb_bus *bus) {
    static _Alignas(Hit) char memory[9 * sizeof(Hit)];
    eb_observe(bus, 9, Hit, check_within, .user = memory);
    for (size_t kind = 0; kind < 2; kind++) {
        const eb_storage_desc desc = {.memory = memory + 1, .size = sizeof memory - 1};
        assert_ok(kinds[kind](bus, eb_type_of(Hit), &desc));
        assert_int_equal(nested_calls(bus, 9), 8);
        assert_complaint(EB_ERR_MEMORY, "test.Hit");
        assert_int_equal(nested_calls(bus, 8), 8);
    }
}

static void storage_that_makes_no_sense_is_refused(eb_bus *bus) {
    Hit memory[2];
    const eb_type *type = eb_type_of(Hit);
    assert_refused(eb_use_pool(bus, type, &(eb_storage_desc){3, memory, sizeof memory}),
                   EB_ERR_ARGUMENT, "too small");
    assert_refused(eb_use_arena(bus, type, &(eb_storage_desc){.memory = memory}), EB_ERR_ARGUMENT,
                   "too small");
    assert_refused(eb_use_pool(bus, type, &(eb_storage_desc){.size = 64}), EB_ERR_ARGUMENT, "NULL");
    assert_refused(eb_use_pool(bus, type, &(eb_storage_desc){.events = SIZE_MAX}), EB_ERR_LIMIT,
                   "test.Hit");
    assert_refused(eb_use_allocator(bus, type, NULL), EB_ERR_ARGUMENT, "test.Hit");
    assert_refused(eb_use_allocator(bus, type, &(eb_allocator){0}), EB_ERR_ARGUMENT, "hooks");
    assert_int_equal(nested_calls(bus, 3), 3);
}

static void an_allocator_serves_each_observed_emit_and_no_other(eb_bus *bus) {
    fixture own = {0};
    const eb_allocator allocator = fixture_allocator(&own);
    assert_ok(eb_use_allocator(bus, eb_type_of(Hit), &allocator));
    assert_int_equal(nested_calls(bus, 3), 3);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    hit(bus, 2, 0);
    eb_deliver(bus, 1, Hit, &(Hit){1});
    assert_int_equal(own.allocations, 3);
    assert_int_equal(own.bytes, 0);
    own.starved = true;
    assert_refused(hit(bus, 1, 2), EB_ERR_MEMORY, "test.Hit");
    assert_ok(eb_use_pool(bus, eb_type_of(Hit), NULL));
    hit(bus, 1, 3);
    assert_journal("a1 a3");
}

static void an_unobserved_event_takes_no_memory(eb_bus *bus) {
    stage.fixture.starved = true;
    assert_ok(hit(bus, 1, 0));
    assert_ok(eb_emit(bus, 1, Parcel, "x"));
    assert_ok(eb_bubble(bus, 1, Hit, &(Hit){0}));
    assert_ok(eb_spawn(bus, 1));
    assert_false(eb_has_observers(bus, 1, Parcel));
}

static void replace_storage(Hit *event, eb_context *ctx) {
    const eb_allocator allocator = fixture_allocator(&stage.fixture);
    assert_refused(eb_use_pool(ctx->bus, eb_type_of(Hit), NULL), EB_ERR_BUSY, "test.Hit");
    assert_refused(eb_use_arena(ctx->bus, eb_type_of(Hit), NULL), EB_ERR_BUSY, "test.Hit");
    assert_refused(eb_use_allocator(ctx->bus, eb_type_of(Hit), &allocator), EB_ERR_BUSY, "");
    assert_ok(eb_use_arena(ctx->bus, eb_type_of(Ping), NULL));
    hear(event, ctx);
}

static void storage_cannot_change_under_a_lease(eb_bus *bus) {
    eb_observe(bus, 1, Hit, replace_storage, .user = "a");
    hit(bus, 1, 1);
    assert_ok(eb_use_arena(bus, eb_type_of(Hit), NULL));
    hit(bus, 1, 2);
    assert_journal("a1 a2");
}

static void replace_unleased(Hit *event, eb_context *ctx) {
    (void)event;
    note("%s", eb_use_pool(ctx->bus, eb_type_of(Hit), NULL) == EB_OK ? "replaced" : "refused");
}

static void a_borrowed_event_is_no_lease_and_the_next_emit_is_one(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 2, Hit, replace_storage, .user = "b");
    eb_observe(bus, 3, Hit, replace_unleased);
    for (int way = 0; way < 3; way++) {
        eb_deliver(bus, 1, Hit, &(Hit){0});
        if (way == 1) {
            eb_bubble(bus, 1, Hit, &(Hit){0});
        } else if (way == 2) {
            queue_hit(bus, 1, 0);
            eb_dispatch_queued(bus);
        }
        hit(bus, 2, 0);
    }
    eb_deliver(bus, 3, Hit, &(Hit){0});
    assert_journal("a b a a b a a b replaced");
}

static void check_alignment(void *event, eb_context *ctx) {
    const eb_type *type = eb_event_type(ctx);
    assert_int_equal((uintptr_t)event % type->alignment, 0);
    assert_memory_equal(event, type->defaults, type->size);
    if (ctx->address == 1) {
        eb_emit_raw(ctx->bus, 2, type, event);
    }
    ++*(int *)ctx->user;
}

static void a_raw_emit_copies_each_byte_of_a_small_event(eb_bus *bus) {
    static eb_type_cache cache;
    unsigned char bytes[40];
    int heard = 0;
    for (size_t size = 1; size <= sizeof bytes; size++) {
        cache = (eb_type_cache){0};
        const eb_type type = {
            .name = "test.Small", .size = size, .alignment = 1, .defaults = bytes, .cache = &cache};
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (unsigned char)(size * 41 + i);
        }
        eb_observe_raw(bus, 1, &type, check_alignment, &(eb_observer_options){.user = &heard});
        assert_ok(eb_emit_raw(bus, 1, &type, bytes));
        assert_ok(eb_forget_type(bus, type.name));
    }
    assert_int_equal(heard, sizeof bytes);
}

static void every_size_and_alignment_holds_wherever_an_event_is_kept(eb_bus *bus) {
    static _Alignas(64) unsigned char bytes[64 * 500];
    static char memory[4 * sizeof bytes];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)(i % 251);
    }
    eb_inbox *inbox = eb_inbox_create(bus, 4 * sizeof bytes);
    for (size_t alignment = 1; alignment <= EB_MAX_ALIGNMENT; alignment *= 2) {
        for (size_t size = alignment; size <= alignment * 500; size = 2 * size + alignment) {
            const eb_type type = {"test.Blob", size, alignment, .defaults = bytes};
            int calls = 0;
            eb_observe_raw(bus, EB_ANY, &type, check_alignment,
                           &(eb_observer_options){.user = &calls});
            eb_emit_raw(bus, 1, &type, bytes);
            assert_ok(eb_use_arena(bus, &type, NULL));
            eb_emit_raw(bus, 1, &type, bytes);
            assert_ok(eb_use_pool(bus, &type, &(eb_storage_desc){2, memory + 1, 3 * size}));
            eb_emit_raw(bus, 1, &type, bytes);
            eb_enqueue(bus, 3, Say, "odd");
            eb_enqueue_raw(bus, 3, &type, bytes);
            eb_enqueue_latest_raw(bus, 3, &type, bytes);
            eb_enqueue_after_raw(bus, 0, 3, &type, bytes, NULL);
            eb_watch_emit_raw(bus, always, 3, &type, bytes, NULL);
            eb_post_raw(inbox, 3, &type, bytes);
            eb_update(bus, 0);
            assert_int_equal(calls, 11);
            eb_forget_type(bus, type.name);
        }
    }
}

static const stage_case tests[] = {
    stage_test(storage_grows_on_demand_and_is_then_reused),
    stage_test(the_users_memory_is_used_to_the_last_event_and_no_further),
    stage_test(storage_that_makes_no_sense_is_refused),
    stage_test(an_allocator_serves_each_observed_emit_and_no_other),
    stage_test(an_unobserved_event_takes_no_memory),
    stage_test(storage_cannot_change_under_a_lease),
    stage_test(a_borrowed_event_is_no_lease_and_the_next_emit_is_one),
    stage_test(a_raw_emit_copies_each_byte_of_a_small_event),
    stage_test(every_size_and_alignment_holds_wherever_an_event_is_kept),
};

// Unoptimised, 300 levels can take more stack than a bus allows by default.
static const eb_bus_desc roomy = {.max_stack = SIZE_MAX};

STAGE_SUITE(storage, tests, &roomy, STAGE_ALL);
