// Readers, bulk sends, retained events and muted observers across a save.
#include "common.h"

#include <eventbus/replay.h>

static eb_buffer save(eb_bus *bus) {
    eb_buffer saved = {0};
    assert_ok(eb_save(bus, eb_buffer_output(&saved), NULL));
    return saved;
}

static eb_status load(eb_bus *bus, eb_buffer saved) {
    return eb_load(bus, saved.bytes, saved.size, NULL);
}

static void hear_with_target(Hit *event, eb_context *ctx) {
    note("%d@%d", event->amount, (int)ctx->target);
}

static void note_retained(eb_bus *bus) {
    eb_unobserve(bus, eb_observe(bus, EB_ANY, Hit, hear_with_target, .catch_up = true));
    eb_unobserve(bus, eb_observe(bus, EB_ANY, Say, hear_say, .user = "s", .catch_up = true));
}

static void retain_some(eb_bus *bus) {
    eb_retain(bus, 1, Hit, 1);
    eb_retain(bus, EB_WORLD, Hit, 2);
    eb_retain(bus, 3, Say, "kept");
    eb_retain(bus, 1, Hit, 4);
}

static void a_load_puts_the_copies_back_in_their_order_and_emits_nothing(eb_bus *bus) {
    retain_some(bus);
    eb_buffer saved = save(bus);
    eb_retain(bus, EB_WORLD, Hit, 20);
    eb_retain(bus, 5, Hit, 50);
    eb_despawn(bus, 3);
    const eb_observer listener = eb_observe(bus, EB_ANY, Hit, hear, .user = "emitted");
    assert_ok(load(bus, saved));
    assert_ok(eb_update(bus, 1));
    eb_unobserve(bus, listener);
    note_retained(bus);
    assert_journal("2@0 4@1 s:kept");

    eb_buffer again = save(bus);
    assert_int_equal(again.size, saved.size);
    eb_despawn(bus, 1);
    note_retained(bus);
    assert_journal("2@0 s:kept");
    eb_buffer_free(&again);
    eb_buffer_free(&saved);
}

static void a_save_with_no_copies_drops_them_all(eb_bus *bus) {
    eb_set_transient(bus, "test.Say", true);
    eb_retain(bus, 1, Say);
    eb_buffer saved = save(bus);
    retain_some(bus);
    assert_ok(load(bus, saved));
    note_retained(bus);
    eb_buffer_free(&saved);
}

static eb_address add_to_address(void *user, eb_address saved) {
    return saved + *(eb_address *)user;
}

static void another_bus_gets_the_copies_at_its_own_addresses(eb_bus *bus) {
    retain_some(bus);
    eb_buffer saved = save(bus);
    fixture other;
    fixture_open(&other, NULL);
    eb_declare(other.bus, eb_type_of(Hit));
    eb_retain(other.bus, 7, Hit, 7);
    eb_address offset = 10;
    const eb_load_desc desc = {.map = add_to_address, .user = &offset};
    assert_status(eb_load(other.bus, saved.bytes, saved.size, &desc), EB_ERR_NOT_FOUND);
    note_retained(other.bus);
    assert_journal("7@7");
    offset = EB_ANY - 1;
    assert_true(eb_load(other.bus, saved.bytes, saved.size, &desc) < 0);
    offset = 10;
    assert_ok(eb_load(other.bus, saved.bytes, saved.size, &desc));
    note_retained(other.bus);
    assert_journal("2@0 4@11 s:kept");
    fixture_close(&other);
    eb_buffer_free(&saved);
}

static void save_now(Hit *event, eb_context *ctx) {
    (void)event;
    *(eb_buffer *)ctx->user = save(ctx->bus);
}

static void an_observer_saves_the_copy_that_it_is_hearing(eb_bus *bus) {
    eb_buffer saved = {0};
    eb_observe(bus, 1, Hit, save_now, .user = &saved, .once = true);
    eb_retain(bus, 1, Hit, 1);
    eb_retain(bus, 1, Hit, 2);
    assert_ok(load(bus, saved));
    assert_int_equal(eb_retained(bus, 1, Hit)->amount, 1);
    eb_buffer_free(&saved);
}

static void after_a_load_a_reader_gets_the_saved_queue_and_nothing_older(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Hit);
    const Hit hits[] = {{1}, {2}, {3}, {4}, {5}, {6}};
    assert_ok(eb_enqueue_many(bus, ((eb_address[]){1, 2, 3, 4, 5, 6}), 6, Hit, hits));
    eb_buffer saved = save(bus);
    assert_ok(eb_update(bus, 1));
    hit(bus, 9, 9);
    assert_ok(load(bus, saved));
    assert_ok(eb_update(bus, 1));
    note_hits(reader);
    assert_journal("1@1 2@2 3@3 4@4 5@5 6@6");
    eb_reader_destroy(reader);
    eb_buffer_free(&saved);
}

static void a_load_leaves_muting_as_it_is(eb_bus *bus) {
    const eb_observer observer = eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_buffer saved = save(bus);
    eb_mute(bus, observer, true);
    assert_ok(load(bus, saved));
    hit(bus, 1, 1);
    eb_mute(bus, observer, false);
    hit(bus, 1, 2);
    assert_journal("a2");
    eb_buffer_free(&saved);
}

static void send_input(eb_bus *bus, int amount) {
    const Hit hits[] = {{amount}, {amount}, {amount}, {amount}, {amount}};
    assert_ok(eb_retain(bus, 1, Hit, amount + 1));
    assert_ok(eb_enqueue_many(bus, NULL, 5, Hit, hits));
    assert_ok(eb_update(bus, 1));
}

static void a_replay_brings_back_what_was_retained_or_sent_in_bulk(eb_bus *bus) {
    eb_buffer recording = {0};
    eb_reader *reader = eb_reader_create(bus, Hit);
    eb_retain(bus, 1, Hit, 1);
    const eb_record_desc desc = {.inputs = (const char *[]){"test.Hit"}, .input_count = 1};
    assert_ok(eb_record_start(bus, eb_buffer_output(&recording), &desc));
    send_input(bus, 2);
    assert_ok(eb_record_stop(bus));
    assert_ok(eb_replay_start(bus, recording.bytes, recording.size, NULL));
    assert_true(eb_replay_next(bus, NULL));
    send_input(bus, 8);
    assert_int_equal(eb_replay_stop(bus).departed, 0);
    note_hits(reader);
    assert_journal("3@1 2@0 2@0 2@0 2@0 2@0");
    assert_int_equal(eb_retained(bus, 1, Hit)->amount, 3);
    eb_reader_destroy(reader);
    eb_buffer_free(&recording);
}

static void a_bulk_send_that_is_refused_leaves_nothing_in_a_recording(eb_bus *bus) {
    eb_buffer recording = {0};
    const eb_address targets[] = {1, 2, EB_ANY};
    const Hit hits[] = {{1}, {2}, {3}};
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    const eb_record_desc desc = {.inputs = (const char *[]){"test.Hit"}, .input_count = 1};
    assert_ok(eb_record_start(bus, eb_buffer_output(&recording), &desc));
    assert_refused(eb_enqueue_many(bus, targets, 3, Hit, hits), EB_ERR_ARGUMENT, "EB_ANY");
    assert_ok(eb_update(bus, 1));
    assert_ok(eb_record_stop(bus));

    assert_ok(eb_replay_start(bus, recording.bytes, recording.size, NULL));
    assert_true(eb_replay_next(bus, NULL));
    assert_ok(eb_update(bus, 1));
    assert_int_equal(eb_replay_stop(bus).departed, 0);
    assert_journal("");
    eb_buffer_free(&recording);
}

static eb_buffer swept;

static void load_over_others(fixture *host) {
    insist(host, eb_declare(host->bus, eb_type_of(Say)) != NULL);
    insist(host, eb_retain(host->bus, 1, Hit, 7) == EB_OK);
    while (load(host->bus, swept) != EB_OK) {
        assert_status(host->last_status, EB_ERR_MEMORY);
        assert_int_equal(eb_retained(host->bus, 1, Hit)->amount, 7);
        assert_null(eb_retained(host->bus, 3, Say));
    }
    assert_int_equal(eb_retained(host->bus, 1, Hit)->amount, 4);
    assert_string_equal(eb_retained(host->bus, 3, Say)->text, "kept");
}

static void a_load_that_runs_out_of_memory_keeps_the_old_copies(eb_bus *bus) {
    retain_some(bus);
    for (eb_address entity = 10; entity < 50; entity++) {
        eb_retain(bus, entity, Hit);
    }
    swept = save(bus);
    assert_true(fixture_sweep(NULL, load_over_others) > 3);
    eb_buffer_free(&swept);
}

static const stage_case cases[] = {
    stage_test(a_load_puts_the_copies_back_in_their_order_and_emits_nothing),
    stage_test(a_save_with_no_copies_drops_them_all),
    stage_test(another_bus_gets_the_copies_at_its_own_addresses),
    stage_test(an_observer_saves_the_copy_that_it_is_hearing),
    stage_test(after_a_load_a_reader_gets_the_saved_queue_and_nothing_older),
    stage_test(a_load_leaves_muting_as_it_is),
    stage_test(a_replay_brings_back_what_was_retained_or_sent_in_bulk),
    stage_test(a_bulk_send_that_is_refused_leaves_nothing_in_a_recording),
    stage_test(a_load_that_runs_out_of_memory_keeps_the_old_copies),
};

STAGE_SUITE(saves, cases, .paths = STAGE_TOP_LEVEL);
