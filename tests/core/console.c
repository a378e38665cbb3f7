// The default log, and calls that have no bus whose log they could use.
#include "support/stage.h"

#include <stdio.h>
#include <unistd.h>

static char captured[8192];

// Runs `action`, and returns how many lines it wrote. It must not assert, or write a pipe's worth.
static int capture(int (*action)(void), int *result) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const int saved = dup(STDERR_FILENO);
    assert_true(saved >= 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    *result = action();
    fflush(stderr);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(ends[1]);
    const ssize_t size = read(ends[0], captured, sizeof captured - 1);
    close(ends[0]);
    captured[size > 0 ? size : 0] = '\0';
    int lines = 0;
    for (const char *at = captured; *at != '\0'; at++) {
        lines += *at == '\n';
    }
    return lines;
}

static int repeat_two_faults(void) {
    eb_bus *bus = eb_bus_create(NULL);
    int refused = 0;
    for (int frame = 0; frame < 1000; frame++) {
        refused += hit(bus, EB_ANY, 0) < 0;
        refused += eb_emit_raw(bus, 7, eb_type_of(Ping), NULL) < 0;
    }
    eb_bus_destroy(bus);
    return refused;
}

static void the_default_log_folds_repeats(eb_bus *bus) {
    (void)bus;
    int refused = 0;
    assert_int_equal(capture(repeat_two_faults, &refused), 4);
    assert_int_equal(refused, 2000);
    assert_non_null(strstr(captured, "eventbus: error: test.Ping at address 7: "));
    assert_non_null(strstr(captured, "[100 times]"));
}

// Returns how many of the calls did not refuse.
static int call_without_a_bus(void) {
    eb_bus *none = NULL;
    const eb_status statuses[] = {
        hit(none, 1, 0),
        queue_hit(none, 1, 0),
        eb_deliver(none, 1, Hit, &(Hit){0}),
        eb_bubble(none, 1, Hit, &(Hit){0}),
        eb_enqueue_latest(none, 1, Hit),
        eb_emit_each(none, &(eb_address){1}, 1, Hit),
        eb_post((eb_inbox *)NULL, 1, Hit),
        eb_dispatch_queued(none),
        eb_spawn(none, 1),
        eb_despawn(none, 1),
        eb_forget_type(none, "test.Hit"),
        eb_set_fiber(none, 1),
        eb_use_pool(none, eb_type_of(Hit), NULL),
        eb_reserve_type(none, eb_type_of(Hit), 1),
        eb_bus_reserve(none, &(eb_reserve_desc){0}),
        eb_attach(none, &(eb_layer){0}, NULL),
        eb_update(none, 0),
        eb_drain_inboxes(none),
        eb_advance_timers(none, 0),
        eb_poll_watchers(none),
        eb_lend_string(NULL, NULL, NULL, NULL),
    };
    const bool answers[] = {
        eb_observe(none, 1, Hit, hear).id != 0,
        eb_observe_name(none, 1, "test.Hit", hear_raw, NULL).id != 0,
        eb_subscribe(none, 1, Hit, hear).bus != NULL,
        eb_subscription_adopt(none, (eb_observer){1}).bus != NULL,
        eb_subscription_move(NULL).bus != NULL,
        eb_subscription_release(NULL).id != 0,
        eb_watch(none, always, fire).id != 0,
        eb_watch_emit(none, always, 1, Hit, &(Hit){0}).id != 0,
        eb_enqueue_after(none, 1, 1, Hit).id != 0,
        eb_inbox_create(none, 64) != NULL,
        eb_declare(none, eb_type_of(Hit)) != NULL,
        eb_declare_fields(none, "test.Ping", NULL, 0) != NULL,
        eb_find_type(none, "test.Hit") != NULL,
        eb_bus_describe(none) != NULL,
        eb_event_type(NULL) != NULL,
        eb_allocate(none, 1, 1) != NULL,
        eb_stop_observing(none, 1, Hit, hear) != 0,
        eb_bus_stats(none).bytes != 0,
        eb_bus_destroy(none) != EB_OK,
        eb_has_observers(none, 1, Hit),
        eb_has_queued(none),
        eb_unobserve(none, (eb_observer){1}),
        eb_cancel(none, (eb_timer){1}),
        eb_unwatch(none, (eb_watcher){1}),
    };
    eb_stop(NULL);
    eb_stop_bubbling(NULL);
    eb_subscription_reset(NULL);
    eb_inbox_set_wake(NULL, NULL, NULL);
    eb_inbox_destroy(NULL);
    eb_clear_observers(none, 1);
    eb_drop_owned(none, 1);
    eb_bus_clear(none);
    eb_bus_recover(none);
    eb_bus_recover_fiber(none, 1);
    eb_bus_recover_to(none, eb_bus_mark(none));
    int accepted = 0;
    for (size_t i = 0; i < sizeof statuses / sizeof statuses[0]; i++) {
        accepted += statuses[i] != EB_ERR_ARGUMENT;
    }
    for (size_t i = 0; i < sizeof answers / sizeof answers[0]; i++) {
        accepted += answers[i];
    }
    return accepted;
}

static void every_call_refuses_a_null_bus(eb_bus *bus) {
    (void)bus;
    int accepted = 0;
    capture(call_without_a_bus, &accepted);
    assert_int_equal(accepted, 0);
    assert_non_null(strstr(captured, "test.Hit at address 1: the bus is NULL"));
}

static const stage_case tests[] = {
    stage_test(the_default_log_folds_repeats),
    stage_test(every_call_refuses_a_null_bus),
};

STAGE_SUITE(console, tests, NULL, STAGE_COLD);
