// The walk over what a bus has yet to deliver.
#include "support/stage.h"

// Notes "q5" for a queued Hit of 5, and "t5" for a timer's.
static void note_pending(const eb_pending *item) {
    note("%s%d", item->queued ? "q" : "t", ((const Hit *)item->event)->amount);
}

static void note_all(eb_bus *bus, eb_address address) {
    eb_pending item;
    for (eb_pending_walk walk = eb_walk_pending(bus, address); eb_next_pending(&walk, &item);) {
        note_pending(&item);
    }
}

static void a_walk_gives_the_queue_in_order_and_then_the_timers_by_age(eb_bus *bus) {
    note_all(bus, EB_ANY);
    eb_watch_emit(bus, never, 1, Hit, &(Hit){9});
    eb_enqueue_after(bus, 9, 1, Hit, 1);
    eb_enqueue_after(bus, 5, EB_WORLD, Hit, 2);
    eb_enqueue_after(bus, 1, 1, Hit, 3);
    eb_enqueue_value_after(bus, 1, 2, Hit, &(Hit){4}, .repeat = true, .owner = 1);
    eb_enqueue_after(bus, 2, 1, Hit, 5);
    queue_hit(bus, 1, 6);
    queue_hit(bus, 3, 7);
    eb_despawn(bus, 3);
    eb_enqueue_latest(bus, 2, Hit, 8);
    eb_advance_timers(bus, 1);
    note_all(bus, EB_ANY);
    assert_journal("q6 q8 q3 q4 t1 t2 t4 t5");
    note_all(bus, 1);
    assert_journal("q6 q3 t1 t5");
    note_all(bus, EB_WORLD);
    assert_journal("t2");
    note_all(bus, 3);
}

static void an_item_has_its_fields_its_time_left_and_its_options(eb_bus *bus) {
    const eb_timer timer =
        eb_enqueue_value_after(bus, 0.5, 4, Say, &(Say){.text = "boo"}, .first = 1, .count = 6,
                               .clock = 2, .owner = 7, .transient = true);
    eb_advance_timers(bus, 1.25);
    eb_pending item;
    eb_pending_walk walk = eb_walk_pending(bus, 4);
    assert_true(eb_next_pending(&walk, &item));
    assert_true(item.queued && item.timer.id == timer.id && item.transient);
    assert_true(eb_next_pending(&walk, &item));
    assert_string_equal(item.type->name, "test.Say");
    assert_string_equal(((const Say *)item.event)->text, "boo");
    assert_true(item.address == 4 && item.owner == 7 && item.clock == 2 && item.count == 5);
    assert_true(item.time_left == 0.25 && item.period == 0.5 && !item.paused && !item.queued);
    assert_false(eb_next_pending(&walk, &item) || eb_next_pending(&walk, &item));
    eb_pause_timer(bus, timer, true);
    walk = eb_walk_pending(bus, 4);
    assert_true(eb_next_pending(&walk, &item) && item.paused && item.count == 6);
}

static void the_bus_may_change_between_steps(eb_bus *bus) {
    for (eb_address address = EB_WORLD; address <= 1; address++) {
        eb_timer timers[4];
        for (int i = 0; i < 4; i++) {
            timers[i] = eb_enqueue_after(bus, 1, address, Hit, i + 1);
        }
        for (int i = 0; i < 2000; i++) {
            queue_hit(bus, address, i);
        }
        eb_pending item;
        eb_pending_walk walk = eb_walk_pending(bus, address);
        while (eb_next_pending(&walk, &item)) {
            note_pending(&item);
            eb_enqueue_after_raw(bus, 1, address, item.type, item.event, NULL);
            queue_hit(bus, address, -1);
            eb_dispatch_some(bus, 999);
            if (item.timer.id == timers[0].id) {
                eb_cancel(bus, timers[0]);
                eb_cancel(bus, timers[1]);
            }
        }
        assert_journal("q0 q999 q1998 t1 t3 t4");
        eb_bus_clear(bus);
    }
}

static const stage_case tests[] = {
    stage_test(a_walk_gives_the_queue_in_order_and_then_the_timers_by_age),
    stage_test(an_item_has_its_fields_its_time_left_and_its_options),
    stage_test(the_bus_may_change_between_steps),
};

STAGE_SUITE(pending, tests, NULL, STAGE_ALL);
