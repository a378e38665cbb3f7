// Observers that jump out.
#include "support/stage.h"

static jmp_buf escape;

static void jump(Hit *event, eb_context *ctx) {
    (void)event;
    eb_stop(ctx);
    longjmp(escape, 1);
}

// Runs `call`, which must end in a jump to `escape`.
#define expect_jump(call)                                                                          \
    if (setjmp(escape) == 0) {                                                                     \
        call;                                                                                      \
        fail();                                                                                    \
    }

static void recovery_releases_the_delivery_and_its_lease(eb_bus *bus) {
    static Hit only;
    eb_use_pool(bus, eb_type_of(Hit), &(eb_storage_desc){1, &only, sizeof only});
    eb_observe(bus, 1, Hit, jump);
    eb_observe(bus, 1, Hit, hear, .user = "skipped");
    eb_observe(bus, 2, Hit, hear, .user = "a");
    expect_jump(hit(bus, 1, 0));
    assert_int_equal(eb_bus_stats(bus).in_flight, 1);
    assert_refused(eb_bus_destroy(bus), EB_ERR_BUSY, "eb_bus_recover");
    eb_bus_recover(bus);
    eb_bus_recover(bus);
    assert_int_equal(eb_bus_stats(bus).in_flight, 0);
    assert_ok(hit(bus, 2, 0));
    assert_journal("a");
}

static void descend(Hit *event, eb_context *ctx) {
    eb_bubble(ctx->bus, event->amount > 0 ? 2 : 1, Hit, &(Hit){event->amount - 1});
}

static void jump_from_the_depths(eb_bus *bus) {
    expect_jump(hit(bus, 2, 100));
    eb_bus_recover(bus);
}

static void jumps_use_up_neither_depth_nor_memory(eb_bus *bus) {
    eb_observe(bus, 1, Hit, jump);
    eb_observe(bus, 2, Hit, descend);
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "skipped");
    jump_from_the_depths(bus);
    jump_from_the_depths(bus);
    const size_t bytes = stage.fixture.bytes;
    for (int round = 0; round < 20; round++) {
        jump_from_the_depths(bus);
    }
    assert_int_equal(stage.fixture.bytes, bytes);
}

static void recovery_runs_the_destroy_hooks_that_waited(eb_bus *bus) {
    eb_observe(bus, 1, Hit, jump, .user = "a", .once = true, .destroy = gone);
    expect_jump(hit(bus, 1, 0));
    assert_journal("");
    eb_bus_recover(bus);
    assert_journal("~a");
}

static void jump_from_parcel(Parcel *event, eb_context *ctx) {
    eb_lend_string(ctx, event, eb_find_field(eb_event_type(ctx), "label"), "lent");
    longjmp(escape, 1);
}

static void undelivered_events_are_still_queued(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, jump_from_parcel);
    eb_observe(bus, 1, Hit, jump);
    eb_observe(bus, 2, Hit, hear, .user = "a");
    queue_hit(bus, 2, 1);
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"x"});
    queue_hit(bus, 1, 0);
    queue_hit(bus, 2, 2);
    expect_jump(eb_dispatch_queued(bus));
    eb_bus_recover(bus);
    assert_int_equal(stage.parcels, 0);
    expect_jump(eb_dispatch_queued(bus));
    eb_bus_recover(bus);
    assert_journal("a1");
    eb_dispatch_queued(bus);
    assert_journal("a2");
}

static void free_entity(void *user, eb_address entity) {
    (void)user;
    note("free%d", (int)entity);
}

static void defer_and_jump(eb_on_despawn *event, eb_context *ctx) {
    eb_despawn(ctx->bus, event->entity + 1);
    longjmp(escape, 1);
}

static void recovery_finishes_interrupted_despawns(eb_bus *bus) {
    eb_observe(bus, 1, eb_on_despawn, defer_and_jump, .user = "a", .destroy = gone);
    eb_observe_raw(bus, 2, eb_type_of(eb_on_despawn), hear_raw,
                   &(eb_observer_options){.user = "b"});
    queue_hit(bus, 1, 0);
    expect_jump(eb_despawn(bus, 1));
    eb_bus_recover(bus);
    assert_journal("~a b:eb.on_despawn free1 free2");
    assert_false(eb_has_queued(bus));
    assert_ok(eb_despawn(bus, 3));
    assert_journal("free3");
}

static void emit_from_hook(void *bus) {
    hit(bus, 9, 0);
}

static void a_jump_through_a_destroy_hook_loses_no_other_hook(eb_bus *bus) {
    eb_observe(bus, 9, Hit, jump);
    eb_observe(bus, 1, Ping, hear_ping, .user = bus, .destroy = emit_from_hook);
    eb_observe(bus, 1, Ping, hear_ping, .user = "a", .destroy = gone);
    expect_jump(eb_despawn(bus, 1));
    eb_bus_recover(bus);
    assert_journal_sorted("free1 ~a");
}

typedef struct Fuse {
    eb_bus *bus;
} Fuse;

static void drop_fuse(void *event) {
    note("~fuse");
    emit_from_hook(((Fuse *)event)->bus);
}

EB_ADOPT_OWNING(Fuse, NULL, drop_fuse, "test.Fuse");

static void a_jump_through_a_drop_hook_leaks_nothing(eb_bus *bus) {
    eb_observe(bus, 9, Hit, jump);
    eb_enqueue_value(bus, 1, Fuse, &(Fuse){bus});
    expect_jump(eb_dispatch_queued(bus));
    eb_bus_recover(bus);
    assert_journal("~fuse");
}

static void protect(Hit *event, eb_context *ctx) {
    const eb_mark mark = eb_bus_mark(ctx->bus);
    expect_jump(hit(ctx->bus, 1, 0));
    eb_bus_recover_to(ctx->bus, mark);
    assert_int_equal(eb_bus_stats(ctx->bus).in_flight, 1);
    hear(event, ctx);
}

static void recovery_to_a_mark_leaves_the_outer_delivery_alone(eb_bus *bus) {
    eb_observe(bus, 1, Hit, jump, .user = "inner", .once = true, .destroy = gone);
    eb_observe(bus, 2, Hit, protect, .user = "outer", .once = true, .destroy = gone);
    eb_observe(bus, 2, Hit, hear, .user = "next");
    assert_ok(hit(bus, 2, 5));
    assert_journal("~inner outer5 ~outer next5");
}

static void jump_from_watcher(void *user) {
    (void)user;
    longjmp(escape, 1);
}

static void watchers_and_timers_are_recovered_too(eb_bus *bus) {
    eb_observe(bus, 1, Hit, jump);
    eb_watch(bus, always, jump_from_watcher, .user = "watcher", .destroy = gone);
    eb_watch(bus, always, fire, .user = "next");
    eb_enqueue_value_after(bus, 1, 1, Hit, &(Hit){0}, .user = "timer", .destroy = gone);
    expect_jump(eb_update(bus, 1));
    eb_bus_recover(bus);
    expect_jump(eb_update(bus, 0));
    eb_bus_recover(bus);
    assert_journal("~watcher next ~timer");
}

static void jump_from_hook(void *user) {
    (void)user;
    longjmp(escape, 1);
}

// The stage checks that the bus is freed in the end.
static void a_subscription_lets_go_of_its_bus_before_its_hook_runs(eb_bus *bus) {
    static eb_subscription held;
    held = eb_subscription_adopt(bus, eb_observe(bus, 1, Hit, hear, .destroy = jump_from_hook));
    expect_jump(eb_subscription_reset(&held));
    eb_bus_recover(stage.fixture.bus);
    assert_null(held.bus);
}

static const stage_case tests[] = {
    stage_test(a_subscription_lets_go_of_its_bus_before_its_hook_runs),
    stage_test(recovery_releases_the_delivery_and_its_lease),
    stage_test(jumps_use_up_neither_depth_nor_memory),
    stage_test(recovery_runs_the_destroy_hooks_that_waited),
    stage_test(undelivered_events_are_still_queued),
    stage_test(recovery_finishes_interrupted_despawns),
    stage_test(a_jump_through_a_destroy_hook_loses_no_other_hook),
    stage_test(a_jump_through_a_drop_hook_leaks_nothing),
    stage_test(recovery_to_a_mark_leaves_the_outer_delivery_alone),
    stage_test(watchers_and_timers_are_recovered_too),
};

// 100 bubbles take more stack than a bus allows by default in WebAssembly.
static const eb_bus_desc roomy = {.free_entity = free_entity, .max_stack = SIZE_MAX};

STAGE_SUITE(recovery, tests, &roomy, STAGE_TOP_LEVEL);
