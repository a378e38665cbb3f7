// Hashes, recordings and replays.
#include "common.h"

#include <eventbus/tables.h>

#include <stdio.h>
#include <string.h>

static file tape;
static char heard[sizeof stage.journal];

static void record(eb_bus *bus) {
    static const char *const inputs[] = {"test.Hit", "test.Parcel"};
    assert_ok(eb_record_start(bus, output_to(&tape), &(eb_record_desc){inputs, .input_count = 2}));
}

// Ends the recording, and keeps the journal to compare the replay's with.
static void stop(eb_bus *bus, const char *journal) {
    assert_ok(eb_record_stop(bus));
    snprintf(heard, sizeof heard, "%s", journal);
    assert_journal(heard);
}

static void replay(eb_bus *bus) {
    assert_ok(eb_replay_start(bus, tape.bytes, tape.size, NULL));
}

static void assert_replayed(eb_bus *bus, uint64_t frames) {
    const eb_replay_report report = eb_replay_stop(bus);
    assert_journal(heard);
    assert_ok(report.status);
    assert_int_equal(report.frames, frames);
    assert_int_equal(report.departed, 0);
    assert_true(report.ended && !report.cut);
}

static uint64_t hash_of(eb_bus *bus, eb_address address, int amount, const char *text) {
    hit(bus, address, amount);
    eb_enqueue(bus, 1, Say, text);
    eb_update(bus, 1);
    return eb_frame_hash(bus);
}

static void halt(Hit *event, eb_context *ctx) {
    event->amount++;
    eb_stop(ctx);
}

static void a_hash_follows_what_is_sent_and_not_who_listens(eb_bus *bus) {
    assert_int_equal(hash_of(bus, 1, 1, "a"), 0);
    assert_ok(eb_hash_frames(bus, true));
    const uint64_t plain = hash_of(bus, 1, 1, "a");
    assert_int_not_equal(hash_of(bus, 2, 1, "a"), plain);
    assert_int_not_equal(hash_of(bus, 1, 2, "a"), plain);
    assert_int_not_equal(hash_of(bus, 1, 1, "b"), plain);
    assert_false(eb_has_observers(bus, 1, Hit));
    eb_observe(bus, 1, Hit, halt);
    assert_int_equal(hash_of(bus, 1, 1, (char[]){"a"}), plain);

    eb_emit(bus, 1, Ping);
    assert_int_not_equal(hash_of(bus, 1, 1, "a"), plain);
    eb_set_transient(bus, "test.Ping", true);
    eb_emit(bus, 1, Ping);
    assert_int_equal(hash_of(bus, 1, 1, "a"), plain);

    eb_emit(bus, 1, Say, "a");
    hit(bus, 1, 1);
    eb_update(bus, 1);
    assert_int_not_equal(eb_frame_hash(bus), plain);
    eb_hash_frames(bus, false);
    assert_int_equal(hash_of(bus, 1, 1, "a"), 0);
}

static void a_load_starts_the_frames_hash_over(eb_bus *bus) {
    eb_hash_frames(bus, true);
    save(bus, &tape);
    const uint64_t plain = hash_of(bus, 1, 1, "a");
    eb_spawn(bus, 2);
    load(bus, &tape);
    assert_int_equal(hash_of(bus, 1, 1, "a"), plain);
}

static void every_way_of_sending_hashes_alike(eb_bus *bus) {
    eb_hash_frames(bus, true);
    uint64_t first = 0;
    for (int way = 0; way < 18; way++) {
        Hit event = {5};
        const eb_address target = 1;
        if (way == 9) {
            eb_observe(bus, 1, Hit, halt);
        }
        switch (way % 9) {
        case 0:
            eb_emit(bus, 1, Hit, 5);
            break;
        case 1:
            eb_deliver(bus, 1, Hit, &event);
            break;
        case 2:
            eb_bubble(bus, 1, Hit, &event);
            break;
        case 3:
            eb_emit_each(bus, &target, 1, Hit, 5);
            break;
        case 4:
            eb_enqueue(bus, 1, Hit, 5);
            break;
        case 5:
            eb_enqueue_latest(bus, 1, Hit, 5);
            break;
        case 6:
            eb_enqueue_many(bus, &target, 1, Hit, &event);
            break;
        case 7:
            eb_retain(bus, 1, Hit, 5);
            break;
        default:
            eb_enqueue_after(bus, 1, 1, Hit, 5);
        }
        eb_update(bus, 1);
        first = way == 0 ? eb_frame_hash(bus) : first;
        assert_int_not_equal(first, 0);
        assert_int_equal(eb_frame_hash(bus), first);
    }
}

static eb_status poll_network(void *bus, double seconds) {
    note("step%g", seconds);
    return queue_hit(bus, 1, 8);
}

// An observer's own events are no input, whatever their type.
static void echo(Hit *event, eb_context *ctx) {
    if (event->amount == 1) {
        hit(ctx->bus, 1, 11);
        queue_hit(ctx->bus, 1, 12);
    }
}

static void set_up(eb_bus *bus) {
    static const eb_layer network = {.update = poll_network};
    eb_attach(bus, &network, bus);
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, echo);
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "p");
    stage.parents[2] = 1;
}

static void send_in_every_way(eb_bus *bus, eb_inbox *inbox, int more) {
    const eb_address target = 1;
    hit(bus, 1, 1 + more);
    eb_bubble(bus, 2, Hit, &(Hit){2 + more});
    eb_retain(bus, 1, Hit, 3 + more);
    eb_enqueue_latest(bus, 1, Hit, 0);
    eb_enqueue_many(bus, &target, 1, Hit, &(Hit){5 + more});
    eb_enqueue_latest(bus, 1, Hit, 4 + more);
    eb_enqueue(bus, 1, Parcel, more ? "live" : "queued");
    eb_post(inbox, 1, Hit, 6 + more);
    eb_post(inbox, 1, Parcel, more ? "live" : "posted");
}

static void a_replay_sends_input_as_it_came_and_holds_live_input_back(eb_bus *bus) {
    set_up(bus);
    eb_enqueue_after(bus, 0.5, 1, Hit, 7);
    record(bus);
    send_in_every_way(bus, eb_inbox_create(bus, 512), 0);
    eb_update(bus, 0.5);
    eb_update_some(bus, 0.25, 0);
    hit(bus, 1, 9);
    stop(bus, "a1 a11 a2 a3 step0.5 a12 a4 a5 p:queued a6 p:posted a7 a8 step0.25 a9");

    bus = restart();
    set_up(bus);
    eb_inbox *inbox = eb_inbox_create(bus, 512);
    replay(bus);
    double total = 0;
    double seconds = 0;
    while (eb_replay_next(bus, &seconds)) {
        total += seconds;
        send_in_every_way(bus, inbox, 20);
        eb_update(bus, 99);
    }
    assert_true(total == 0.75);
    assert_int_equal(eb_retained(bus, 1, Hit)->amount, 3);
    assert_replayed(bus, 2);
    hit(bus, 1, 30);
    assert_journal("a30");
}

EB_TABLE(Order, "test.Order", EB_TO_CLIENTS, (EB_ENTITY, unit));

static eb_address import_unit(void *context, eb_user_id sender, uint64_t number) {
    (void)context, (void)sender;
    return number + 100;
}

static eb_user_id admit_all(void *context, eb_applicant *applicant) {
    (void)context, (void)applicant;
    return 1;
}

static void hear_order(Order *event, eb_context *ctx) {
    (void)ctx;
    note("order%d", (int)event->unit);
}

static void rows_that_are_resolved_at_their_turn_replay_at_that_turn(eb_bus *bus) {
    static fixture remote;
    const char *const inputs[] = {"test.Order"};
    fixture_open(&remote, NULL);
    eb_endpoint *server = eb_server_create(remote.bus, &(eb_endpoint_desc){.admit = admit_all});
    eb_endpoint *client = eb_client_create(bus, &(eb_endpoint_desc){.import_entity = import_unit});
    eb_table_declare(server, Order);
    eb_table_declare(client, Order, .events = true);
    assert_ok(eb_loopback_connect(client, server, "", 0));
    for (int round = 0; round < 3; round++) {
        eb_endpoint_flush(client);
        eb_endpoint_advance(server, 0);
        eb_endpoint_flush(server);
        eb_endpoint_advance(client, 0);
    }
    eb_update(bus, 0);
    eb_push(server, Order, 1);
    eb_push(server, Order, 2);
    eb_endpoint_flush(server);
    for (int pass = 0; pass < 2; pass++) {
        eb_observe(bus, EB_ANY, Order, hear_order);
        eb_observe(bus, 1, Hit, hear, .user = "a");
        if (pass == 0) {
            queue_hit(bus, 1, 1);
            eb_record_start(bus, output_to(&tape), &(eb_record_desc){inputs, .input_count = 1});
            eb_endpoint_advance(client, 0);
            save(bus, &(file){0});
        } else {
            replay(bus);
            assert_true(eb_replay_next(bus, NULL));
        }
        queue_hit(bus, 1, 2);
        eb_update(bus, 1);
        if (pass == 0) {
            stop(bus, "a1 order101 order102 a2");
            bus = restart();
            fixture_close(&remote);
        }
    }
    assert_replayed(bus, 1);
}

static void hit_from_watcher(void *bus) {
    hit(bus, 1, 1);
}

static void what_a_watcher_or_a_timer_sends_is_no_input(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    record(bus);
    eb_watch(bus, always, hit_from_watcher, .user = bus);
    eb_watch_emit(bus, always, 1, Hit, &(Hit){2});
    eb_enqueue_after(bus, 1, 1, Hit, 3);
    eb_update(bus, 1);
    stop(bus, "a1 a2 a3");
    replay(bus);
    eb_update(bus, 1);
    assert_journal("");
    assert_int_equal(eb_replay_stop(bus).departed, 1);
    assert_complaint(EB_OK, "departs");
}

static void run_marked_frame(eb_bus *bus) {
    hit(bus, 1, 2);
    note("work");
    eb_mark_input(bus);
    hit(bus, 1, 3);
    note("more");
    eb_update(bus, 1);
}

static void marks_keep_input_between_the_games_own_work(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    record(bus);
    run_marked_frame(bus);
    run_marked_frame(bus);
    stop(bus, "a2 work a3 more a2 work a3 more");
    replay(bus);
    while (eb_replay_next(bus, NULL)) {
        run_marked_frame(bus);
    }
    assert_replayed(bus, 2);
}

static void reply(Hit *event, eb_context *ctx) {
    eb_emit(ctx->bus, 1, Say, event->amount < *(int *)ctx->user ? "low" : "high");
}

// Records five frames, whose input counts from 1.
static void record_five(eb_bus *bus, size_t ends[6]) {
    record(bus);
    ends[0] = tape.size;
    for (int frame = 1; frame <= 5; frame++) {
        hit(bus, 1, frame);
        assert_int_equal(tape.size, ends[frame - 1]);
        eb_update(bus, 1);
        ends[frame] = tape.size;
    }
    stop(bus, "");
}

static eb_replay_report play_to_the_end(eb_bus *bus) {
    while (eb_replay_next(bus, NULL)) {
        eb_update(bus, 1);
    }
    return eb_replay_stop(bus);
}

static void a_changed_rule_names_the_first_frame_that_differs(eb_bus *bus) {
    static int threshold;
    size_t ends[6];
    threshold = 9;
    eb_observe(bus, 1, Hit, reply, .user = &threshold);
    record_five(bus, ends);
    threshold = 3;
    replay(bus);
    const eb_replay_report report = play_to_the_end(bus);
    assert_true(report.departed == 3 && report.frames == 5);
    assert_int_equal(stage.fixture.logged, 1);
    assert_complaint(EB_OK, "in frame 3");
}

static void a_recording_that_is_cut_anywhere_replays_up_to_the_cut(eb_bus *bus) {
    size_t ends[6];
    eb_declare(bus, eb_type_of(Hit));
    record_five(bus, ends);
    uint64_t whole = 0;
    for (size_t size = 0; size < tape.size; size++) {
        if (size < ends[0]) {
            assert_refused(eb_replay_start(bus, tape.bytes, size, NULL), EB_ERR_FORMAT,
                           "truncated");
            continue;
        }
        whole += whole < 5 && size == ends[whole + 1];
        assert_ok(eb_replay_start(bus, tape.bytes, size, NULL));
        const eb_replay_report report = play_to_the_end(bus);
        assert_true(report.cut && report.status == EB_OK && report.departed == 0);
        assert_int_equal(report.frames, whole);
    }
}

static void input_goes_by_prefix_and_needs_no_declaration(eb_bus *bus) {
    const char *const inputs[] = {"test.S*", "test.H"};
    eb_record_start(bus, output_to(&tape), &(eb_record_desc){inputs, .input_count = 2});
    eb_emit(bus, 1, Say, "recorded");
    hit(bus, 1, 1);
    eb_update(bus, 1);
    stop(bus, "");
    bus = restart();
    eb_observe_name(bus, 1, "test.Say", hear_raw, &(eb_observer_options){.user = "n"});
    replay(bus);
    assert_true(eb_replay_next(bus, NULL));
    assert_journal("n:test.Say");
    eb_emit(bus, 1, Say, "live");
    hit(bus, 1, 1);
    eb_update(bus, 1);
    assert_replayed(bus, 1);
}

static void a_damaged_frame_ends_the_replay(eb_bus *bus) {
    size_t ends[6];
    record_five(bus, ends);
    tape.bytes[ends[2] + 20] ^= 1;
    replay(bus);
    const eb_replay_report report = play_to_the_end(bus);
    assert_refused(report.status, EB_ERR_FORMAT, "damaged");
    assert_true(report.frames == 2 && !report.cut);
}

static void a_recording_that_cannot_go_on_says_so_once(eb_bus *bus) {
    const char *const inputs[] = {"test.Parcel"};
    eb_declare(bus, eb_type_of(Parcel));
    assert_refused(
        eb_record_start(bus, output_to(&tape), &(eb_record_desc){inputs, .input_count = 1}),
        EB_ERR_ARGUMENT, "label");
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    record(bus);
    assert_refused(eb_record_start(bus, eb_file_output(stdout), NULL), EB_ERR_BUSY, "records");
    assert_ok(eb_update(bus, 1));
    tape.limit = tape.size;
    assert_refused(eb_update(bus, 1), EB_ERR_IO, "refused");
    assert_ok(eb_update(bus, 1));
    assert_status(eb_record_stop(bus), EB_ERR_IO);
    assert_refused(eb_record_stop(bus), EB_ERR_NOT_FOUND, "not recording");
}

static void stop_either(Ping *event, eb_context *ctx) {
    (void)event;
    if (ctx->user != NULL) {
        eb_replay_stop(ctx->bus);
    } else {
        eb_record_stop(ctx->bus);
    }
}

static void an_observer_may_stop_a_recording_or_a_replay(eb_bus *bus) {
    eb_declare(bus, eb_type_of(Hit));
    const eb_observer stopper = eb_observe(bus, 1, Ping, stop_either);
    eb_enqueue_after(bus, 3, 1, Ping);
    record(bus);
    for (int frame = 0; frame < 4; frame++) {
        hit(bus, 1, frame);
        assert_ok(eb_update(bus, 1));
    }
    eb_unobserve(bus, stopper);
    replay(bus);
    const eb_replay_report report = play_to_the_end(bus);
    assert_true(report.frames == 2 && report.departed == 0 && !report.cut);
    eb_observe(bus, 1, Ping, stop_either, .user = bus);
    replay(bus);
    eb_enqueue(bus, 1, Ping);
    assert_int_equal(play_to_the_end(bus).frames, 0);
}

static void a_warm_recording_allocates_nothing(eb_bus *bus) {
    eb_observe(bus, 1, Hit, halt);
    record(bus);
    size_t allocations = 0;
    for (int frame = 0; frame < 20; frame++) {
        allocations = frame == 2 ? stage.fixture.allocations : allocations;
        hash_of(bus, 1, frame, "text");
    }
    assert_int_equal(stage.fixture.allocations, allocations);
}

static const stage_case tests[] = {
    stage_test(a_hash_follows_what_is_sent_and_not_who_listens),
    stage_test(a_load_starts_the_frames_hash_over),
    stage_test(every_way_of_sending_hashes_alike),
    stage_test(a_replay_sends_input_as_it_came_and_holds_live_input_back),
    stage_test(rows_that_are_resolved_at_their_turn_replay_at_that_turn),
    stage_test(what_a_watcher_or_a_timer_sends_is_no_input),
    stage_test(marks_keep_input_between_the_games_own_work),
    stage_test(a_changed_rule_names_the_first_frame_that_differs),
    stage_test(a_recording_that_is_cut_anywhere_replays_up_to_the_cut),
    stage_test(input_goes_by_prefix_and_needs_no_declaration),
    stage_test(a_damaged_frame_ends_the_replay),
    stage_test(a_recording_that_cannot_go_on_says_so_once),
    stage_test(an_observer_may_stop_a_recording_or_a_replay),
    stage_test(a_warm_recording_allocates_nothing),
};

STAGE_SUITE(replays, tests, NULL, STAGE_TOP_LEVEL);
