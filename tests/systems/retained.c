// Retained events, and observers that catch up.
#include "common.h"

static void check_copy(Hit *event, eb_context *ctx) {
    note("%d=%d", event->amount, eb_retained(ctx->bus, ctx->target, Hit)->amount);
}

static void the_copy_is_kept_as_it_was_sent_and_before_the_emit(eb_bus *bus) {
    eb_observe(bus, 1, Hit, halve);
    eb_observe(bus, 1, Hit, check_copy);
    assert_null(eb_retained(bus, 1, Hit));
    assert_ok(eb_retain(bus, 1, Hit, 8));
    assert_ok(eb_retain(bus, 1, Hit, 6));
    eb_observe(bus, 1, Hit, halt);
    assert_status(eb_retain(bus, 1, Hit, 4), EB_STOPPED);
    hit(bus, 1, 100);
    assert_journal("4=8 3=6 2=4 50=4");
}

static void there_is_one_copy_for_each_type_and_address(eb_bus *bus) {
    char text[] = "first";
    eb_retain(bus, 1, Hit, 1);
    eb_retain(bus, EB_WORLD, Hit, 2);
    eb_retain(bus, 1, Say, text);
    eb_retain(bus, 1, Parcel, "old");
    eb_retain(bus, 1, Parcel, text);
    text[0] = '?';
    assert_int_equal(stage.parcels, 1);
    assert_int_equal(eb_retained(bus, 1, Hit)->amount, 1);
    assert_int_equal(eb_retained(bus, EB_WORLD, Hit)->amount, 2);
    assert_string_equal(eb_retained(bus, 1, Say)->text, "first");
    assert_string_equal(eb_retained(bus, 1, Parcel)->label, "first");
    assert_null(eb_retained(bus, 2, Hit));
    assert_null(eb_retained(bus, 1, Ping));
    assert_refused(eb_retain(bus, EB_ANY, Hit), EB_ERR_ARGUMENT, "EB_ANY");
}

static void the_new_event_may_point_into_the_old_copy(eb_bus *bus) {
    eb_retain(bus, 1, Say, "again");
    eb_retain(bus, 1, Parcel, "again");
    eb_observe(bus, 1, Say, hear_say, .user = "s");
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "p");
    eb_retain(bus, 1, Say, eb_retained(bus, 1, Say)->text);
    eb_retain_raw(bus, 1, eb_type_of(Parcel), eb_retained(bus, 1, Parcel));
    assert_journal("s:again p:again");
}

static void retain_everywhere(eb_bus *bus) {
    for (eb_address address = 0; address < 3; address++) {
        eb_retain(bus, address, Hit, 1);
        eb_retain(bus, address, Parcel, "p");
    }
}

static void note_what_is_kept(eb_bus *bus) {
    for (int address = 0; address < 3; address++) {
        note("%d%s%s", address, eb_retained(bus, (eb_address)address, Hit) != NULL ? "h" : "",
             eb_retained(bus, (eb_address)address, Parcel) != NULL ? "p" : "");
    }
}

static void a_copy_goes_with_a_drop_a_despawn_a_clear_or_its_type(eb_bus *bus) {
    retain_everywhere(bus);
    assert_true(eb_drop_retained(bus, 1, Parcel));
    assert_false(eb_drop_retained(bus, 1, Parcel));
    eb_despawn(bus, 2);
    eb_clear_observers(bus, 1);
    note_what_is_kept(bus);
    assert_journal("0hp 1h 2");
    assert_int_equal(stage.parcels, 1);

    retain_everywhere(bus);
    eb_clear_entities(bus);
    eb_bus_trim(bus);
    note_what_is_kept(bus);
    assert_journal("0hp 1 2");

    retain_everywhere(bus);
    eb_forget_type(bus, "test.Parcel");
    assert_int_equal(stage.parcels, 0);
    note_what_is_kept(bus);
    eb_bus_clear(bus);
    note_what_is_kept(bus);
    assert_journal("0h 1h 2h 0 1 2");
}

static void only_the_observer_that_asks_catches_up(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "early", .catch_up = true);
    eb_retain(bus, 1, Hit, 8);
    eb_reader *reader = eb_reader_create(bus, Hit);
    eb_observe(bus, 1, Hit, hear, .user = "plain");
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    eb_observe(bus, 2, Hit, hear, .user = "elsewhere", .catch_up = true);
    eb_observe(bus, 1, Hit, halve, .catch_up = true);
    eb_observe(bus, 1, Hit, hear, .user = "late", .catch_up = true, .priority = 1);
    eb_observe_name(bus, 1, "test.Hit", hear_raw,
                    &(eb_observer_options){.user = "name", .catch_up = true});
    note_hits(reader);
    assert_journal("early8 late8 name:test.Hit");
    eb_reader_destroy(reader);
}

static void catching_up_spends_a_once_observer(eb_bus *bus) {
    eb_retain(bus, 1, Hit, 1);
    eb_retain(bus, 2, Hit, 2);
    const eb_observer observer = eb_observe(bus, EB_ANY, Hit, hear, .user = "a", .catch_up = true,
                                            .once = true, .destroy = gone);
    assert_journal("a1 ~a");
    assert_true(observer.id != 0 && !eb_is_observing(bus, observer));
}

static void meddle(Hit *event, eb_context *ctx) {
    note("%d@%d", event->amount, (int)ctx->target);
    if (event->amount == 2) {
        eb_drop_retained(ctx->bus, ctx->target, Hit);
        eb_despawn(ctx->bus, 3);
        eb_retain(ctx->bus, 4, Hit, 40);
        eb_bus_trim(ctx->bus);
    }
}

static void at_any_address_it_hears_each_copy_that_still_stands_oldest_first(eb_bus *bus) {
    for (int address = 1; address <= 5; address++) {
        eb_retain(bus, (eb_address)address, Hit, address);
        eb_retain(bus, (eb_address)address, Ping);
    }
    eb_retain(bus, 1, Hit, 10);
    eb_observe(bus, EB_ANY, Hit, meddle, .catch_up = true);
    assert_journal("2@2 40@4 5@5 10@1");
}

static void retain_the_next(Hit *event, eb_context *ctx) {
    note("%d", event->amount);
    if (event->amount == 1) {
        hit(ctx->bus, 9, 9); // With the bus warm at this depth, the copy is written over.
        eb_retain(ctx->bus, 2, Hit, 20);
    }
}

static void what_it_hears_live_while_catching_up_is_not_told_again(eb_bus *bus) {
    eb_retain(bus, 1, Hit, 1);
    eb_retain(bus, 2, Hit, 2);
    eb_observe(bus, EB_ANY, Hit, retain_the_next, .catch_up = true);
    assert_journal("1 9 20");
}

static void a_permanent_address_keeps_its_copy_when_entities_are_cleared(eb_bus *bus) {
    eb_set_permanent(bus, 1, true);
    retain_everywhere(bus);
    eb_clear_entities(bus);
    note_what_is_kept(bus);
    assert_journal("0hp 1hp 2");
}

static void retain_deeper(Hit *event, eb_context *ctx) {
    if (eb_retain(ctx->bus, 1, Hit, event->amount + 1) == EB_ERR_DEPTH) {
        *(int *)ctx->user = event->amount;
    }
}

static void a_retain_that_cannot_be_emitted_changes_nothing(eb_bus *bus) {
    fixture host;
    fixture_open(&host, &(eb_bus_desc){.max_depth = 5});
    bus = host.bus;
    int deepest = 0;
    eb_observe(bus, 1, Hit, retain_deeper, .user = &deepest);
    eb_retain(bus, 1, Hit, 1);
    assert_int_equal(deepest, 5);
    assert_int_equal(eb_retained(bus, 1, Hit)->amount, 5);
    fixture_close(&host);
}

typedef struct pixels {
    char bytes[5000];
} pixels;

EB_EVENT(Picture, "test.Picture", (int, number), (pixels, image));

static void hear_picture(Picture *picture, eb_context *ctx) {
    (void)ctx;
    note("%d", picture->number);
}

static void a_large_retain_that_finds_no_memory_keeps_the_old_copy(eb_bus *bus) {
    eb_observe(bus, 1, Picture, hear_picture);
    assert_ok(eb_retain(bus, 1, Picture, 1));
    eb_bus_trim(bus);
    stage.fixture.starved = true;
    assert_refused(eb_retain(bus, 1, Picture, 2), EB_ERR_MEMORY, "test.Picture");
    stage.fixture.starved = false;
    assert_int_equal(eb_retained(bus, 1, Picture)->number, 1);
    assert_journal("1");
}

static const stage_case cases[] = {
    stage_test(a_large_retain_that_finds_no_memory_keeps_the_old_copy),
    stage_test(the_copy_is_kept_as_it_was_sent_and_before_the_emit),
    stage_test(there_is_one_copy_for_each_type_and_address),
    stage_test(the_new_event_may_point_into_the_old_copy),
    stage_test(a_copy_goes_with_a_drop_a_despawn_a_clear_or_its_type),
    stage_test(only_the_observer_that_asks_catches_up),
    stage_test(catching_up_spends_a_once_observer),
    stage_test(at_any_address_it_hears_each_copy_that_still_stands_oldest_first),
    stage_test(what_it_hears_live_while_catching_up_is_not_told_again),
    stage_test(a_permanent_address_keeps_its_copy_when_entities_are_cleared),
    stage_test(a_retain_that_cannot_be_emitted_changes_nothing),
};

STAGE_SUITE(retained, cases, .paths = STAGE_ALL);
