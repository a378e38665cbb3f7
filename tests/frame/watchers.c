// Conditions that are polled once a frame.
#include "support/stage.h"

static bool flag;
static eb_watcher victim;

static bool is_set(void *user) {
    (void)user;
    return flag;
}

static bool ask(void *label) {
    note("%s?", (const char *)label);
    return flag;
}

static void poll_with(eb_bus *bus, bool value) {
    flag = value;
    assert_ok(eb_update(bus, 0));
}

static void watchers_are_polled_once_an_update_oldest_first(eb_bus *bus) {
    const eb_watcher first = eb_watch(bus, ask, fire, .user = "a");
    eb_watch(bus, ask, fire, .user = "b");
    eb_watch(bus, ask, fire, .user = "c");
    poll_with(bus, false);
    assert_journal("a? b? c?");
    assert_true(eb_unwatch(bus, first));
    eb_watch(bus, ask, fire, .user = "d");
    poll_with(bus, true);
    poll_with(bus, true);
    assert_journal("b? b c? c d? d");
}

static void rearm(void *label) {
    assert_false(eb_is_watching(stage.fixture.bus, victim));
    victim = eb_watch(stage.fixture.bus, always, rearm, .user = label);
    fire(label);
}

static void a_one_shot_is_gone_before_its_callback_and_may_register_again(eb_bus *bus) {
    victim = eb_watch(bus, always, rearm, .user = "a");
    for (int frame = 0; frame < 3; frame++) {
        eb_poll_watchers(bus);
        assert_journal("a");
    }
}

static void a_repeating_watcher_fires_on_each_rise(eb_bus *bus) {
    eb_watch(bus, is_set, fire, .user = "rise", .repeat = true);
    for (const char *level = "1100101"; *level != '\0'; level++) {
        note("%c", *level);
        poll_with(bus, *level == '1');
    }
    assert_journal("1 rise 1 0 0 1 rise 0 1 rise");
}

static bool poll_inside_once(void *user) {
    (void)user;
    if (!flag) {
        poll_with(stage.fixture.bus, true);
        return false;
    }
    return true;
}

static void the_last_answer_counts_when_a_predicate_polls(eb_bus *bus) {
    eb_watch(bus, poll_inside_once, fire, .user = "rise", .repeat = true);
    poll_with(bus, false);
    poll_with(bus, true);
    assert_journal("rise rise");
}

static void unwatch_victim(void *label) {
    assert_true(eb_unwatch(stage.fixture.bus, victim));
    for (int i = 0; i < 100; i++) {
        eb_watch(stage.fixture.bus, ask, fire, .user = "late");
    }
    fire(label);
}

static void one_removed_or_added_during_a_poll_is_not_polled(eb_bus *bus) {
    eb_watch(bus, always, unwatch_victim, .user = "a");
    victim = eb_watch(bus, ask, fire, .user = "removed");
    eb_watch(bus, always, fire, .user = "b");
    eb_poll_watchers(bus);
    assert_journal("a b");
}

static bool unwatch_self(void *label) {
    unwatch_victim(label);
    return true;
}

static void destroy_waits_for_the_running_predicate_or_callback(eb_bus *bus) {
    victim = eb_watch(bus, unwatch_self, fire, .user = "a", .destroy = gone);
    eb_poll_watchers(bus);
    assert_journal("a ~a");
    eb_bus_clear(bus);
    victim = eb_watch(bus, always, unwatch_victim, .user = "b", .destroy = gone, .repeat = true);
    eb_watch(bus, always, fire, .user = "c", .destroy = gone);
    eb_poll_watchers(bus);
    assert_journal("b ~b c ~c");
}

static void overwrite(Say *event, eb_context *ctx) {
    hear_say(event, ctx);
    event->text = "overwritten";
}

static void a_watcher_can_emit_a_fresh_copy_of_an_event(eb_bus *bus) {
    char text[] = "text";
    eb_observe(bus, 1, Say, overwrite, .user = "a");
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "b");
    eb_watch_emit(bus, is_set, 1, Say, (&(Say){text, NULL}), .repeat = true);
    eb_watch_emit(bus, is_set, 1, Parcel, &(Parcel){text}, .repeat = true);
    eb_watch_emit(bus, is_set, 1, Parcel, &(Parcel){"once"}, .user = "c", .destroy = gone);
    eb_watch_emit(bus, is_set, 2, Parcel, &(Parcel){"unheard"});
    text[0] = '?';
    poll_with(bus, true);
    poll_with(bus, false);
    poll_with(bus, true);
    assert_journal("a:text b:text b:once ~c a:text b:text");
    assert_int_equal(stage.parcels, 1);
}

static void a_watcher_whose_event_cannot_be_copied_tries_again(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    eb_watch_emit(bus, always, 1, Parcel, &(Parcel){"x"}, .repeat = true);
    stage.out_of_parcels = true;
    assert_refused(eb_poll_watchers(bus), EB_ERR_MEMORY, "test.Parcel");
    stage.out_of_parcels = false;
    assert_ok(eb_poll_watchers(bus));
    assert_journal("a:x");
}

static void watchers_go_with_their_owner_their_address_or_a_clear(eb_bus *bus) {
    eb_watch(bus, never, fire, .user = "despawn", .owner = 1, .destroy = gone);
    eb_watch_emit(bus, never, 2, Hit, &(Hit){0}, .user = "address", .destroy = gone);
    eb_watch(bus, never, fire, .user = "dropped", .owner = 3, .destroy = gone);
    eb_watch(bus, never, fire, .user = "owned", .owner = 4, .destroy = gone);
    eb_watch_emit(bus, never, EB_WORLD, Hit, &(Hit){0}, .user = "world", .destroy = gone);
    eb_despawn(bus, 1);
    eb_despawn(bus, 2);
    eb_drop_owned(bus, 3);
    eb_clear_entities(bus);
    assert_journal("~despawn ~address ~dropped ~owned");
    eb_bus_clear(bus);
    assert_journal("~world");
}

static void zero_and_stale_handles_are_harmless(eb_bus *bus) {
    assert_false(eb_unwatch(bus, (eb_watcher){0}));
    const eb_watcher stale = eb_watch(bus, never, fire);
    eb_unwatch(bus, stale);
    const eb_watcher heir = eb_watch(bus, never, fire);
    assert_false(eb_unwatch(bus, stale) || eb_unwatch(bus, (eb_watcher){UINT64_MAX}));
    assert_true(eb_is_watching(bus, heir));
}

static void a_faulty_watcher_is_refused(eb_bus *bus) {
    assert_false(eb_watch_raw(bus, NULL, fire, NULL).id);
    assert_false(eb_watch_raw(bus, always, NULL, NULL).id);
    assert_false(eb_watch(bus, always, fire, .user = "a", .owner = EB_ANY, .destroy = gone).id);
    assert_false(eb_watch_emit_raw(bus, NULL, 1, eb_type_of(Hit), &(Hit){0}, NULL).id);
    assert_false(eb_watch_emit(bus, always, EB_ANY, Hit, &(Hit){0}).id);
    assert_int_equal(stage.fixture.logged, 5);
    assert_complaint(EB_ERR_ARGUMENT, "predicate");
}

static void watch_and_poll(void *user) {
    ++*(int *)user;
    eb_watch(stage.fixture.bus, always, watch_and_poll, .user = user);
    eb_poll_watchers(stage.fixture.bus);
}

static void destroy_bus(void *bus) {
    assert_refused(eb_bus_destroy(bus), EB_ERR_BUSY, "");
}

static void a_callback_can_neither_poll_without_end_nor_destroy_the_bus(eb_bus *bus) {
    int calls = 0;
    eb_watch(bus, always, destroy_bus, .user = bus);
    eb_watch(bus, always, watch_and_poll, .user = &calls);
    eb_poll_watchers(bus);
    assert_in_range(calls, 31, 33);
    assert_complaint(EB_ERR_DEPTH, "nested");
}

static const stage_case tests[] = {
    stage_test(watchers_are_polled_once_an_update_oldest_first),
    stage_test(a_one_shot_is_gone_before_its_callback_and_may_register_again),
    stage_test(a_repeating_watcher_fires_on_each_rise),
    stage_test(the_last_answer_counts_when_a_predicate_polls),
    stage_test(one_removed_or_added_during_a_poll_is_not_polled),
    stage_test(destroy_waits_for_the_running_predicate_or_callback),
    stage_test(a_watcher_can_emit_a_fresh_copy_of_an_event),
    stage_test(a_watcher_whose_event_cannot_be_copied_tries_again),
    stage_test(watchers_go_with_their_owner_their_address_or_a_clear),
    stage_test(zero_and_stale_handles_are_harmless),
    stage_test(a_faulty_watcher_is_refused),
    stage_test(a_callback_can_neither_poll_without_end_nor_destroy_the_bus),
};

STAGE_SUITE(watchers, tests, &(eb_bus_desc){.max_depth = 32}, STAGE_ALL);
