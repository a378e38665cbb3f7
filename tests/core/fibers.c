// Observers that suspend their fiber.
#include "support/coroutine.h"
#include "support/stage.h"

enum { CAP = 16 };

// One call, on a fiber of its own.
typedef struct task {
    eb_status (*call)(eb_bus *bus, eb_address address, int amount);
    eb_address address;
    int amount;
    uint64_t name; // What the bus is told, if it is not zero.
    bool crowded;
    eb_status status;
    coroutine *coroutine;
} task;

static void run(void *argument) {
    task *self = argument;
    self->status = self->call(stage.fixture.bus, self->address, self->amount);
}

// Starts or resumes a task, and says whether it has ended.
static bool step(task *self) {
    if (self->coroutine == NULL) {
        self->coroutine = coroutine_create(run, self, self->crowded);
    }
    if (self->name != 0) {
        assert_ok(eb_set_fiber(stage.fixture.bus, self->name));
    }
    const bool ended = coroutine_resume(self->coroutine);
    if (self->name != 0) {
        assert_ok(eb_set_fiber(stage.fixture.bus, 0));
    }
    if (ended) {
        coroutine_destroy(self->coroutine);
    }
    return ended;
}

static eb_status dispatch(eb_bus *bus, eb_address address, int amount) {
    (void)address, (void)amount;
    return eb_update(bus, 1);
}

static eb_status despawn(eb_bus *bus, eb_address address, int amount) {
    (void)amount;
    return eb_despawn(bus, address);
}

static eb_status bubble(eb_bus *bus, eb_address address, int amount) {
    return eb_bubble(bus, address, Hit, &(Hit){amount});
}

static void wait_then_hear(Hit *event, eb_context *ctx) {
    if (event->amount != 0) {
        coroutine_yield();
        hear(event, ctx);
    }
}

static void the_emitter_and_later_observers_wait_while_the_bus_works_on(eb_bus *bus) {
    task one = {hit, 1, .amount = 5};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a");
    eb_observe(bus, 1, Hit, hear_where, .user = "b");
    eb_observe(bus, 2, Hit, hear, .user = "other");
    assert_false(step(&one));
    assert_int_equal(eb_bus_stats(bus).in_flight, 1);
    assert_refused(eb_bus_destroy(bus), EB_ERR_BUSY, "");
    hit(bus, 2, 6);
    assert_journal("other6");
    assert_true(step(&one));
    assert_ok(one.status);
    assert_journal("a5 b@1/1");
}

static void wait_then_stop(Hit *event, eb_context *ctx) {
    wait_then_hear(event, ctx);
    if (event->amount == 1) {
        eb_stop(ctx);
    }
}

static void suspended_deliveries_finish_in_any_order(eb_bus *bus) {
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    static const char *const heard[] = {"a1", "a2 b2", "a3 b3"};
    eb_observe(bus, 1, Hit, wait_then_stop, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    for (size_t order = 0; order < 6; order++) {
        task tasks[3];
        for (int i = 0; i < 3; i++) {
            tasks[i] = (task){hit, 1, .amount = i + 1};
            assert_false(step(&tasks[i]));
        }
        for (int i = 0; i < 3; i++) {
            const int next = orders[order][i];
            assert_true(step(&tasks[next]));
            assert_status(tasks[next].status, next == 0 ? EB_STOPPED : EB_OK);
            assert_journal(heard[next]);
        }
    }
}

static void destroy_waits_for_the_last_suspended_call(eb_bus *bus) {
    task tasks[] = {{hit, 1, .amount = 1}, {hit, 1, .amount = 2}};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a", .destroy = gone);
    eb_observe(bus, 1, Hit, hear, .user = "b", .destroy = gone);
    step(&tasks[0]);
    step(&tasks[1]);
    eb_bus_clear(bus);
    eb_observe(bus, 1, Hit, hear, .user = "late");
    step(&tasks[0]);
    step(&tasks[1]);
    assert_journal("~b a1 a2 ~a");
}

static void churn(eb_bus *bus, int rounds) {
    for (int i = 0; i < rounds; i++) {
        const eb_observer passing = eb_observe(bus, 1, Hit, wait_then_hear, .priority = i % 3);
        hit(bus, 1, 0);
        queue_hit(bus, 1, 0);
        eb_dispatch_queued(bus);
        eb_unobserve(bus, passing);
    }
}

static void a_long_suspension_does_not_stall_recycling(eb_bus *bus) {
    task tasks[] = {{hit, 1, .amount = 1}, {.call = dispatch}};
    eb_use_arena(bus, eb_type_of(Hit), NULL);
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a");
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "b");
    queue_hit(bus, 1, 2);
    step(&tasks[0]);
    step(&tasks[1]);
    churn(bus, 3000);
    const size_t bytes = stage.fixture.bytes;
    churn(bus, 10000);
    assert_int_equal(stage.fixture.bytes, bytes);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(step(&tasks[i / 2]), i % 2);
    }
    assert_journal("a1 b1 a2 b2");
}

static void a_second_dispatch_carries_on_after_a_suspended_one(eb_bus *bus) {
    task one = {.call = dispatch};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "slow");
    eb_observe(bus, 2, Hit, hear, .user = "a");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 2, 2);
    step(&one);
    eb_dispatch_queued(bus);
    queue_hit(bus, 2, 3);
    assert_true(step(&one));
    assert_journal("a2 slow1");
    eb_dispatch_queued(bus);
    assert_journal("a3");
}

// A crowded fiber's frames are overwritten while it waits.
static void the_bus_keeps_no_pointer_into_an_emitters_frame(eb_bus *bus) {
    task tasks[] = {{bubble, 1, 1, .crowded = true}, {hit, 1, 2, .crowded = true}};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a");
    const eb_observer removed = eb_observe(bus, 1, Hit, hear, .user = "removed");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "world");
    step(&tasks[0]);
    step(&tasks[1]);
    eb_unobserve(bus, removed);
    assert_true(step(&tasks[0]));
    assert_true(step(&tasks[1]));
    assert_journal("a1 world1 a2");
}

static void parked_fibers_can_be_given_up_at_shutdown(eb_bus *bus) {
    task tasks[] = {{hit, 1, .amount = 1}, {bubble, 1, 2, .name = 7}, {dispatch, .name = 8}};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a", .destroy = gone);
    queue_hit(bus, 1, 3);
    queue_hit(bus, 2, 4);
    for (size_t i = 0; i < 3; i++) {
        assert_false(step(&tasks[i]));
        coroutine_destroy(tasks[i].coroutine);
    }
    eb_clear_observers(bus, 1);
    assert_journal("");
    eb_bus_recover(bus);
    assert_journal("~a");
    assert_int_equal(eb_bus_stats(bus).queued, 1);
}

static void one_abandoned_fiber_is_recovered_alone(eb_bus *bus) {
    task lost = {hit, 1, 1, .name = 7};
    task healthy = {hit, 2, 2, .name = 8};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "lost", .once = true, .destroy = gone);
    eb_observe(bus, 2, Hit, wait_then_hear, .user = "healthy", .once = true, .destroy = gone);
    step(&lost);
    step(&healthy);
    coroutine_destroy(lost.coroutine);
    eb_bus_recover_fiber(bus, 7);
    eb_bus_recover_fiber(bus, 99);
    assert_journal("~lost");
    assert_true(step(&healthy));
    assert_journal("healthy2 ~healthy");
}

static void free_entity(void *user, eb_address entity) {
    (void)user;
    note("free%d", (int)entity);
}

static void linger(eb_on_despawn *event, eb_context *ctx) {
    (void)event, (void)ctx;
    coroutine_yield();
}

static void a_suspended_despawn_holds_up_only_its_own_fiber(eb_bus *bus) {
    task one = {despawn, 1, .name = 7};
    eb_observe(bus, 1, eb_on_despawn, linger);
    step(&one);
    assert_ok(eb_despawn(bus, 2));
    assert_status(eb_despawn(bus, 1), EB_DEFERRED);
    assert_journal("free2");
    assert_true(step(&one));
    assert_journal("free1");
}

static void without_names_a_suspended_despawn_finishes_the_others(eb_bus *bus) {
    task one = {despawn, .address = 1};
    eb_observe(bus, 1, eb_on_despawn, linger);
    step(&one);
    assert_status(eb_despawn(bus, 2), EB_DEFERRED);
    assert_true(step(&one));
    assert_journal("free1 free2");
}

static void wait_in_hook(void *label) {
    coroutine_yield();
    gone(label);
}

static void wait_in_watcher(void *label) {
    coroutine_yield();
    fire(label);
}

static void a_destroy_hook_may_suspend_too(eb_bus *bus) {
    task tasks[] = {{despawn, 1, .name = 7}, {despawn, 2, .name = 8}};
    eb_observe(bus, 1, Hit, hear, .user = "a", .destroy = wait_in_hook);
    eb_observe(bus, 1, Hit, hear, .user = "b", .destroy = gone);
    eb_observe(bus, 2, Hit, hear, .user = "c", .destroy = wait_in_hook);
    eb_observe(bus, 2, Hit, hear, .user = "d", .destroy = gone);
    step(&tasks[0]);
    step(&tasks[1]);
    assert_true(step(&tasks[0]));
    assert_non_null(strstr(stage.journal, "~b free1"));
    assert_true(step(&tasks[1]));
    assert_journal_sorted("free1 free2 ~a ~b ~c ~d");
}

static void a_suspended_watcher_does_not_hold_up_the_next_poll(eb_bus *bus) {
    task one = {.call = dispatch};
    eb_watch(bus, always, wait_in_watcher, .user = "slow", .destroy = gone);
    eb_watch(bus, always, fire, .user = "next");
    step(&one);
    eb_update(bus, 0);
    assert_true(step(&one));
    assert_journal("next slow ~slow");
}

static void unnamed_fibers_share_the_cap_and_the_bus_recovers_as_they_end(eb_bus *bus) {
    task tasks[CAP];
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a");
    for (int i = 0; i < CAP; i++) {
        tasks[i] = (task){hit, 1, .amount = 1};
        assert_false(step(&tasks[i]));
    }
    assert_refused(hit(bus, 1, 0), EB_ERR_DEPTH, "eb_set_fiber");
    for (int i = 0; i < CAP; i++) {
        assert_true(step(&tasks[i]));
        assert_journal("a1");
        assert_ok(hit(bus, 1, 0));
    }
}

static void recurse(Hit *event, eb_context *ctx) {
    hit(ctx->bus, ctx->address, event->amount);
}

static void a_runaway_beside_a_suspended_fiber_does_not_leave_the_bus_refusing(eb_bus *bus) {
    task one = {hit, 1, .amount = 1};
    eb_observe(bus, 1, Hit, wait_then_hear, .user = "a");
    eb_observe(bus, 2, Hit, recurse);
    step(&one);
    hit(bus, 2, 0);
    assert_complaint(EB_ERR_DEPTH, "test.Hit");
    assert_ok(hit(bus, 1, 0));
    step(&one);
    assert_journal("a1");
}

static void wait_then_add(Hit *event, eb_context *ctx) {
    coroutine_yield();
    *(int64_t *)ctx->user += event->amount;
}

static void a_hundred_thousand_named_fibers_may_wait(eb_bus *bus) {
    enum { MOST = 100000 };
    static task tasks[MOST];
    const int count = COROUTINES_CROWD ? stage_size(MOST) : 200;
    int64_t sum = 0;
    eb_observe(bus, 1, Hit, wait_then_add, .user = &sum);
    for (int i = 0; i < count; i++) {
        tasks[i] = (task){hit, 1, i, (uint64_t)i + 1, .crowded = true};
        assert_false(step(&tasks[i]));
    }
    assert_int_equal(eb_bus_stats(bus).in_flight, count);
    for (int i = 0; i < count; i++) {
        const int next = i * 7919 % count;
        sum = 0;
        assert_true(step(&tasks[next]));
        assert_int_equal(sum, next);
    }
}

typedef struct Slow {
    char *label;
} Slow;

static void drop_slowly(void *event) {
    coroutine_yield();
    gone(((Slow *)event)->label);
}

EB_ADOPT_OWNING(Slow, NULL, drop_slowly, "test.Slow");

static eb_status clear(eb_bus *bus, eb_address address, int amount) {
    (void)address, (void)amount;
    eb_bus_clear(bus);
    return EB_OK;
}

static void a_clear_that_waits_in_a_posts_drop_hook_outlasts_its_inbox(eb_bus *bus) {
    task tasks[] = {{.call = clear}, {.call = clear}};
    eb_inbox *inbox = eb_inbox_create(bus, 256);
    eb_post_value(inbox, 1, Slow, &(Slow){"a"});
    eb_post_value(inbox, 1, Slow, &(Slow){"b"});
    eb_post(inbox, 1, Hit);
    step(&tasks[0]);
    step(&tasks[1]);
    assert_true(step(&tasks[0]));
    eb_inbox_destroy(inbox);
    assert_true(step(&tasks[1]));
    assert_journal("~a ~b");
}

static eb_catcher *seen_catcher;
static bool kept_catcher;

static void look_and_wait(void *bus) {
    seen_catcher = eb_watcher_catcher(bus);
    coroutine_yield();
}

static void update_with_a_catcher(void *bus) {
    eb_catcher catcher = {1};
    eb_catcher *outer = eb_swap_catcher(bus, &catcher);
    eb_update(bus, 0);
    kept_catcher = eb_swap_catcher(bus, outer) == &catcher && seen_catcher == &catcher;
}

static void a_suspended_callback_leaves_its_catcher_to_nobody(eb_bus *bus) {
    eb_watch(bus, always, look_and_wait, .user = bus);
    eb_watch(bus, always, fire, .user = "a", .destroy = gone);
    coroutine *fiber = coroutine_create(update_with_a_catcher, bus, false);
    assert_false(coroutine_resume(fiber));
    assert_null(eb_swap_catcher(bus, NULL));
    assert_true(coroutine_resume(fiber));
    assert_true(kept_catcher);
    assert_null(eb_watcher_catcher(bus));
    assert_journal("a ~a");
    coroutine_destroy(fiber);
}

// Nests down to address 1, and waits there.
static void descend_and_wait(Hit *event, eb_context *ctx) {
    if (ctx->address > 1) {
        hit(ctx->bus, ctx->address - 1, event->amount);
    } else {
        coroutine_yield();
    }
    hear(event, ctx);
}

static void nested_deliveries_of_two_fibers_end_out_of_order(eb_bus *bus) {
    static const char *const heard[] = {"a1", "a1 a1", "a1 a1 a1", "a1 a1 a1 a1", "a1 a1 a1 a1 a1"};
    for (eb_address depth = 1; depth <= 5; depth++) {
        task tasks[] = {{hit, depth, .amount = 1}, {hit, 1, .amount = 2}};
        eb_observe(bus, depth, Hit, descend_and_wait, .user = "a");
        step(&tasks[0]);
        step(&tasks[1]);
        assert_int_equal(eb_bus_stats(bus).in_flight, depth + 1);
        assert_true(step(&tasks[0]));
        assert_journal(heard[depth - 1]);
        assert_true(step(&tasks[1]));
        assert_journal("a2");
    }
}

static const stage_case tests[] = {
    stage_test(a_suspended_callback_leaves_its_catcher_to_nobody),
    stage_test(the_emitter_and_later_observers_wait_while_the_bus_works_on),
    stage_test(suspended_deliveries_finish_in_any_order),
    stage_test(destroy_waits_for_the_last_suspended_call),
    stage_test(a_long_suspension_does_not_stall_recycling),
    stage_test(a_second_dispatch_carries_on_after_a_suspended_one),
    stage_test(the_bus_keeps_no_pointer_into_an_emitters_frame),
    stage_test(parked_fibers_can_be_given_up_at_shutdown),
    stage_test(one_abandoned_fiber_is_recovered_alone),
    stage_test(a_suspended_despawn_holds_up_only_its_own_fiber),
    stage_test(without_names_a_suspended_despawn_finishes_the_others),
    stage_test(a_destroy_hook_may_suspend_too),
    stage_test(a_suspended_watcher_does_not_hold_up_the_next_poll),
    stage_test(unnamed_fibers_share_the_cap_and_the_bus_recovers_as_they_end),
    stage_test(a_runaway_beside_a_suspended_fiber_does_not_leave_the_bus_refusing),
    stage_test(a_hundred_thousand_named_fibers_may_wait),
    stage_test(a_clear_that_waits_in_a_posts_drop_hook_outlasts_its_inbox),
    stage_test(nested_deliveries_of_two_fibers_end_out_of_order),
};

STAGE_SUITE(fibers, tests, &(eb_bus_desc){.free_entity = free_entity, .max_depth = CAP},
            STAGE_TOP_LEVEL);
