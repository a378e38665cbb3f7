// Each allocation of these calls fails in turn. A call then changes nothing, or counts its loss.
#include "common.h"

static void send_in_bulk(fixture *host) {
    static Hit hits[1500];
    static Say lines[600];
    static Parcel parcels[500];
    static eb_address targets[1500];
    for (size_t i = 0; i < 1500; i++) {
        targets[i] = i + 1;
        lines[i % 600].text = "a line";
        parcels[i % 500].label = "a label";
    }
    insist(host, eb_enqueue_many(host->bus, targets, 1500, Hit, hits) == EB_OK);
    insist(host, eb_enqueue_many(host->bus, targets, 600, Say, lines) == EB_OK);
    insist(host, eb_enqueue_many(host->bus, targets, 500, Parcel, parcels) == EB_OK);
    assert_int_equal(eb_bus_stats(host->bus).queued, 2600);
    assert_int_equal(stage.parcels, 500);
}

static void retain_and_catch_up(fixture *host) {
    eb_bus *bus = host->bus;
    insist(host, eb_observe(bus, 1, Parcel, hear_parcel, .user = "a").id != 0);
    insist(host, eb_retain(bus, 1, Parcel, "old") == EB_OK);
    for (eb_address entity = 2; entity < 40; entity++) {
        insist(host, eb_retain(bus, entity, Say, "text") == EB_OK || eb_retained(bus, entity, Say));
        assert_true(host->logged <= 1);
    }
    insist(host, eb_retain(bus, 1, Parcel, "new") == EB_OK);
    assert_journal("a:old a:new");
    const size_t logged = host->logged;
    insist(host, eb_observe(bus, EB_ANY, Parcel, hear_parcel, .user = "b", .catch_up = true).id);
    assert_true(strcmp(stage.journal, "b:new") == 0 || host->logged > logged);
    stage.journal[0] = '\0';
}

static void collect(fixture *host, const eb_type *type, const void *event) {
    eb_reader *reader = NULL;
    insist(host, (reader = eb_reader_create_raw(host->bus, type)) != NULL);
    for (int i = 0; i < 300; i++) {
        insist(host, eb_emit_raw(host->bus, 1, type, event) == EB_OK);
    }
    size_t total = 0;
    for (int i = 0; i < 2; i++) {
        size_t count = 0;
        eb_read_raw(reader, type, &count, NULL);
        total += count + eb_reader_dropped(reader);
    }
    assert_int_equal(total, 300);
    eb_reader_destroy(reader);
}

static void collect_each_kind(fixture *host) {
    collect(host, eb_type_of(Hit), &(Hit){1});
    collect(host, eb_type_of(Say), &(Say){"a line that is long enough to fill blocks", NULL});
    collect(host, eb_type_of(Parcel), &(Parcel){"label"});
}

static void (*scenario)(fixture *host);

static void run_scenario(Ping *event, eb_context *ctx) {
    (void)event;
    scenario(ctx->user);
}

static void inside_an_observer(fixture *host) {
    insist(host, eb_observe(host->bus, EB_WORLD, Ping, run_scenario, .user = host).id != 0);
    insist(host, eb_emit(host->bus, EB_WORLD, Ping) == EB_OK);
}

static bool is_anything(void *user, eb_address entity) {
    (void)user, (void)entity;
    return true;
}

static void sweep(void (*run)(fixture *host)) {
    scenario = run;
    assert_true(fixture_sweep(NULL, run) > 3);
    assert_true(fixture_sweep(&(eb_bus_desc){.is_alive = is_anything}, inside_an_observer) > 3);
}

static void a_bulk_send_queues_all_or_none(eb_bus *bus) {
    (void)bus;
    sweep(send_in_bulk);
}

static void a_retain_keeps_and_emits_or_does_neither(eb_bus *bus) {
    (void)bus;
    sweep(retain_and_catch_up);
}

static void a_reader_counts_what_it_has_no_memory_for(eb_bus *bus) {
    (void)bus;
    sweep(collect_each_kind);
}

static const stage_case cases[] = {
    stage_test(a_bulk_send_queues_all_or_none),
    stage_test(a_retain_keeps_and_emits_or_does_neither),
    stage_test(a_reader_counts_what_it_has_no_memory_for),
};

STAGE_SUITE(sweep, cases, .paths = STAGE_COLD);
