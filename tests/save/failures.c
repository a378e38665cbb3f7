// Files that have come to harm, and memory that runs out.
#include "common.h"

#include <string.h>

static file saved, before, after;

static void fill(eb_bus *bus, int amount) {
    const Hit event = {amount};
    eb_enqueue_value_after(bus, 1, 1, Hit, &event, .repeat = true, .owner = 2);
    eb_enqueue_after(bus, 3, 1, Parcel, "timed");
    eb_advance_timers(bus, 1);
    eb_enqueue(bus, 1, Say, "line\none");
    eb_enqueue(bus, 1, Parcel, "queued");
    eb_enqueue_latest(bus, 1, Hit, amount);
    eb_retain(bus, 3, Hit, amount);
}

static void prepare(eb_bus *bus) {
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    fill(bus, 1);
    save(bus, &saved);
    fill(bus, 2);
    save(bus, &before);
}

static void assert_unchanged(eb_bus *bus) {
    save(bus, &after);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
}

static void a_save_that_is_cut_anywhere_is_called_truncated(eb_bus *bus) {
    prepare(bus);
    for (size_t size = 0; size < saved.size; size++) {
        assert_refused(eb_load(bus, saved.bytes, size, NULL), EB_ERR_FORMAT, "truncated");
    }
    assert_unchanged(bus);
}

static void a_save_with_any_bit_flipped_is_called_damaged(eb_bus *bus) {
    prepare(bus);
    unsigned char *bytes = (unsigned char *)saved.bytes;
    for (size_t bit = 0; bit < saved.size * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        assert_refused(eb_load(bus, bytes, saved.size, NULL), EB_ERR_FORMAT, "damaged");
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    assert_unchanged(bus);
}

static void a_newer_save_and_another_kind_of_file_are_called_so(eb_bus *bus) {
    save(bus, &saved);
    assert_refused(eb_replay_start(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "eb_load");
    saved.bytes[8]++;
    saved.bytes[12]--;
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "newer");
    assert_refused(eb_load(bus, "{}", 2, NULL), EB_ERR_FORMAT, "not a save");
    assert_refused(eb_load(bus, NULL, 2, NULL), EB_ERR_ARGUMENT, "NULL");
    eb_record_start(bus, output_to(&saved), NULL);
    eb_record_stop(bus);
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "eb_replay_start");
}

static void a_save_that_was_treated_as_text_says_so(eb_bus *bus) {
    static const char *const changes[][2] = {
        {"\n", "\r\n"}, {"\r\n", "\n"}, {"\211", "\302\211"}, {"\211", "\357\277\275"}};
    prepare(bus);
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        const eb_output output = output_to(&after);
        const size_t length = strlen(changes[i][0]);
        for (size_t at = 0; at < saved.size;) {
            const bool found = memcmp(saved.bytes + at, changes[i][0], length) == 0;
            output.write(&after, found ? changes[i][1] : saved.bytes + at,
                         found ? strlen(changes[i][1]) : 1);
            at += found ? length : 1;
        }
        assert_refused(eb_load(bus, after.bytes, after.size, NULL), EB_ERR_FORMAT, "binary mode");
    }
    assert_refused(eb_load(bus, "\211EBS\n", 5, NULL), EB_ERR_FORMAT, "binary mode");
    assert_ok(eb_load(bus, saved.bytes, saved.size + 1, NULL));
}

static void an_output_that_refuses_fails_the_save(eb_bus *bus) {
    const eb_output output = output_to(&saved);
    saved.limit = 1;
    assert_refused(eb_save(bus, output, NULL), EB_ERR_IO, "refused");
    assert_refused(eb_save(bus, eb_file_output(NULL), NULL), EB_ERR_ARGUMENT, "output");
}

static void save_and_load(fixture *host) {
    eb_bus *bus = host->bus;
    const size_t fail_at = host->fail_at;
    static counter state;
    state = (counter){.value = 1};
    insist(host, eb_attach(bus, &counter_layer, &state) == EB_OK);
    insist(host, eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec) == EB_OK);
    insist(host, eb_set_transient(bus, "test.Ping", true) == EB_OK);
    insist(host, eb_declare(bus, eb_type_of(Say)) != NULL);
    insist(host, eb_enqueue(bus, 1, Hit, 9) == EB_OK);
    eb_timer timer = {0};
    insist(host, (timer = eb_enqueue_after(bus, 1, 1, Hit, 9)).id != 0);
    while (eb_load(bus, saved.bytes, saved.size, NULL) != EB_OK) {
        assert_status(host->last_status, EB_ERR_MEMORY);
        assert_true(host->allocations >= fail_at);
        assert_true(eb_time_left(bus, timer) == 1 && eb_bus_stats(bus).queued == 1);
        assert_true(state.value == 1 && state.reads == state.finishes);
        assert_null(eb_retained(bus, 3, Hit));
    }
    insist(host, eb_save(bus, output_to(&after), NULL) == EB_OK);
    assert_int_equal(after.size, saved.size);
    assert_memory_equal(after.bytes, saved.bytes, saved.size);
}

static void each_allocation_of_a_save_and_a_load_may_fail(eb_bus *bus) {
    prepare(bus);
    assert_true(fixture_sweep(NULL, save_and_load) > 20);
}

static void record_and_replay(fixture *host) {
    eb_bus *bus = host->bus;
    const char *const inputs[] = {"test.Say"};
    const eb_record_desc desc = {inputs, .input_count = 1};
    insist(host, eb_declare(bus, eb_type_of(Say)) != NULL);
    insist(host, eb_record_start(bus, output_to(&after), &desc) == EB_OK);
    for (int frame = 0; frame < 3; frame++) {
        eb_emit(bus, 1, Say, "input");
        eb_update(bus, 1);
    }
    const eb_status recorded = eb_record_stop(bus);
    assert_true(recorded == EB_OK || recorded == EB_ERR_MEMORY);
    insist(host, eb_replay_start(bus, after.bytes, after.size, NULL) == EB_OK);
    while (eb_replay_next(bus, NULL)) {
        eb_update(bus, 1);
    }
    const eb_replay_report report = eb_replay_stop(bus);
    assert_true(report.status == EB_OK || report.status == EB_ERR_MEMORY);
    assert_true(report.frames == 3 || report.status != EB_OK || recorded != EB_OK);
    assert_int_equal(report.departed, 0);
}

static void each_allocation_of_a_recording_and_a_replay_may_fail(eb_bus *bus) {
    (void)bus;
    assert_true(fixture_sweep(NULL, record_and_replay) > 10);
}

static const stage_case tests[] = {
    stage_test(a_save_that_is_cut_anywhere_is_called_truncated),
    stage_test(a_save_with_any_bit_flipped_is_called_damaged),
    stage_test(a_newer_save_and_another_kind_of_file_are_called_so),
    stage_test(a_save_that_was_treated_as_text_says_so),
    stage_test(an_output_that_refuses_fails_the_save),
    stage_test(each_allocation_of_a_save_and_a_load_may_fail),
    stage_test(each_allocation_of_a_recording_and_a_replay_may_fail),
};

STAGE_SUITE(failures, tests, NULL, STAGE_COLD);
