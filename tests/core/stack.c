// How much stack deliveries take, and the default cap on it.
#include "support/coroutine.h"
#include "support/stage.h"

#include <eventbus/wires.h>

#define STACK_HERE ((uintptr_t)__builtin_frame_address(0))

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1 // NOLINT(bugprone-reserved-identifier,cert-dcl*): as gcc has it.
#endif
#endif

typedef enum way { BY_EMIT, BY_BUBBLE, BY_UPDATE, BY_NAME, BY_FAT_FRAMES, WAYS } way;

static struct chain {
    way way;
    int depth;
    int wanted;
    uintptr_t lowest;
} chain;

// The address sanitizer would move the ballast off the stack.
__attribute__((noinline, no_sanitize_address)) static void hit_from_a_fat_frame(eb_bus *bus) {
    volatile char ballast[2048];
    ballast[chain.depth] = 1;
    hit(bus, 1, 0);
    ballast[0] = ballast[chain.depth];
}

static void go_deeper(Hit *event, eb_context *ctx) {
    chain.lowest = STACK_HERE;
    if (++chain.depth == chain.wanted) {
        return;
    }
    if (chain.way == BY_EMIT) {
        hit(ctx->bus, 1, 0);
    } else if (chain.way == BY_BUBBLE) {
        eb_bubble(ctx->bus, 1, Hit, event);
    } else if (chain.way == BY_UPDATE) {
        queue_hit(ctx->bus, 1, 0);
        eb_update(ctx->bus, 0);
    } else if (chain.way == BY_NAME) {
        eb_emit_named(ctx->bus, 1, "test.Hit", NULL, 0);
    } else {
        hit_from_a_fat_frame(ctx->bus);
    }
}

static size_t stack_of_chain(eb_bus *bus, way how, int wanted) {
    chain = (struct chain){.way = how, .wanted = wanted};
    eb_observe(bus, 1, Hit, go_deeper);
    hit(bus, 1, 0);
    eb_bus_clear(bus);
    return STACK_HERE - chain.lowest;
}

static void a_runaway_of_any_kind_ends_well_within_half_a_megabyte(eb_bus *bus) {
    for (way how = BY_EMIT; how < WAYS; how++) {
        assert_in_range(stack_of_chain(bus, how, 0), 1, 480 * 1024);
        assert_complaint(EB_ERR_DEPTH, how == BY_FAT_FRAMES ? "max_stack" : "nested");
        assert_in_range(chain.depth, 50, EB_DEFAULT_MAX_DEPTH);
    }
}

__attribute__((no_sanitize_address)) static void go_deeper_with_a_buffer(Hit *event,
                                                                         eb_context *ctx) {
    volatile char buffer[8400];
    buffer[++chain.depth] = 1;
    eb_deliver(ctx->bus, 1, Hit, event);
    buffer[0] = buffer[chain.depth];
}

static void a_runaway_of_observers_with_large_buffers_ends_too(eb_bus *bus) {
    chain.depth = 0;
    eb_observe(bus, 1, Hit, go_deeper_with_a_buffer);
    hit(bus, 1, 0);
    assert_complaint(EB_ERR_DEPTH, "max_stack");
    assert_in_range(chain.depth, 16, 80);
}

static void a_stack_cap_can_be_set_and_a_depth_cap_alone_lifts_it(eb_bus *bus) {
    (void)bus;
    fixture host;
    fixture_open(&host, &(eb_bus_desc){.max_stack = 32768});
    assert_in_range(stack_of_chain(host.bus, BY_FAT_FRAMES, 0), 24 * 1024, 128 * 1024);
    fixture_close(&host);
    fixture_open(&host, &(eb_bus_desc){.max_depth = 200});
    assert_true(stack_of_chain(host.bus, BY_FAT_FRAMES, 0) > EB_DEFAULT_MAX_STACK);
    assert_int_equal(chain.depth, 200);
    fixture_close(&host);
}

static void descend(Hit *event, eb_context *ctx) {
    if (++chain.depth != chain.wanted) {
        eb_emit(ctx->bus, 1, Hit, event->amount + 1);
    }
}

static void an_optimised_chain_goes_a_thousand_deep(eb_bus *bus) {
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
    chain.wanted = 1000;
#else
    chain.wanted = 100;
#endif
    eb_observe(bus, 1, Hit, descend);
    hit(bus, 1, 0);
    assert_int_equal(chain.depth, chain.wanted);
}

static void park(Ping *event, eb_context *ctx) {
    (void)event, (void)ctx;
    coroutine_yield();
    chain.depth++;
}

static void ping(void *bus) {
    eb_emit(bus, 1, Ping);
}

static void a_thousand_fibers_may_be_parked_with_names_or_without(eb_bus *bus) {
    enum { FIBERS = 1000 };
    static coroutine *fibers[FIBERS];
    eb_observe(bus, 1, Ping, park);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    for (uint64_t named = 0; named < 2; named++) {
        chain.depth = 0;
        for (uint64_t i = 0; i < FIBERS; i++) {
            fibers[i] = coroutine_create(ping, bus, false);
            eb_set_fiber(bus, named * (i + 1));
            assert_false(coroutine_resume(fibers[i]));
        }
        eb_set_fiber(bus, 0);
        assert_ok(hit(bus, 1, 0));
        assert_int_equal(eb_bus_stats(bus).in_flight, FIBERS);
        for (uint64_t i = 0; i < FIBERS; i++) {
            eb_set_fiber(bus, named * (i + 1));
            assert_true(coroutine_resume(fibers[i]));
            coroutine_destroy(fibers[i]);
        }
        assert_int_equal(chain.depth, FIBERS);
        assert_journal("a");
    }
}

static void mark_stack(Hit *event, eb_context *ctx) {
    (void)event, (void)ctx;
    chain.lowest = STACK_HERE;
}

// Two emits that take the same way through the library call their observer equally far down. The
// first emit at a new depth has a delivery to fetch.
__attribute__((noinline)) static size_t stack_of_an_emit(eb_bus *bus) {
    hit(bus, 2, 0);
    hit(bus, 2, 0);
    return STACK_HERE - chain.lowest;
}

static void compare_emits(Say *event, eb_context *ctx) {
    if (event->aside != NULL) {
        eb_despawn(ctx->bus, 3);
    }
    // The address sanitizer aligns frames to 32 bytes, so one way's stack can vary by that much.
    const size_t used = stack_of_an_emit(ctx->bus);
    const size_t usual = *(size_t *)ctx->user;
    note("%s", used + 32 >= usual && used <= usual + 32 ? "same" : event->text);
}

static void an_emit_takes_one_way_from_everywhere(eb_bus *bus) {
    eb_observe(bus, 2, Hit, mark_stack);
    size_t usual = stack_of_an_emit(bus);
    eb_observe(bus, 1, Say, compare_emits, .user = &usual);
    eb_emit(bus, 1, Say, "observer");
    eb_emit(bus, 1, Say, "despawn", "yes");
    eb_bubble(bus, 1, Say, &(Say){"bubble", NULL});
    eb_enqueue_after(bus, 1, 1, Say, "timer");
    eb_update(bus, 1);
    eb_observe(bus, 1, Ping, park);
    coroutine *parked = coroutine_create(ping, bus, false);
    eb_set_fiber(bus, 1);
    coroutine_resume(parked);
    eb_set_fiber(bus, 0);
    eb_emit(bus, 1, Say, "fiber");
    coroutine_destroy(parked);
    eb_bus_recover(bus);
    assert_journal("same same same same same");
}

// Stands for a script whose own stack ends three calls down, and which swallows the error.
static void branch_twice(Hit *event, eb_context *ctx) {
    chain.depth++;
    if (event->amount == 3) {
        assert_int_equal(eb_bus_stats(ctx->bus).in_flight, 3);
        assert_status(eb_report_runaway(ctx->bus, "test.Hit", 1), EB_ERR_DEPTH);
        return;
    }
    hit(ctx->bus, 1, event->amount + 1);
    assert_status(hit(ctx->bus, 1, event->amount + 1), EB_ERR_DEPTH);
}

static void a_binding_can_end_a_runaway_at_its_own_limit(eb_bus *bus) {
    eb_observe(bus, 1, Hit, branch_twice);
    for (int round = 1; round <= 2; round++) {
        assert_ok(hit(bus, 1, 1));
        assert_int_equal(chain.depth, 3 * round);
        assert_int_equal(stage.fixture.logged, 1);
        assert_complaint(EB_ERR_DEPTH, "script's stack");
        assert_int_equal(eb_bus_stats(bus).in_flight, 0);
    }
}

static const stage_case tests[] = {
    stage_test(a_runaway_of_any_kind_ends_well_within_half_a_megabyte),
    stage_test(a_runaway_of_observers_with_large_buffers_ends_too),
    stage_test(a_stack_cap_can_be_set_and_a_depth_cap_alone_lifts_it),
    stage_test(an_optimised_chain_goes_a_thousand_deep),
    stage_test(a_thousand_fibers_may_be_parked_with_names_or_without),
    stage_test(an_emit_takes_one_way_from_everywhere),
    stage_test(a_binding_can_end_a_runaway_at_its_own_limit),
};

static void reset_chain(void) {
    chain = (struct chain){0};
}

STAGE_SUITE(stack, tests, NULL, STAGE_WARM | STAGE_RAW | STAGE_TRACED, reset_chain);
