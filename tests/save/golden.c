// Files of version 1, written on x86-64. Every platform must read them, and write the same bytes.
#include "common.h"

#include <stdio.h>
#include <string.h>

// The byte before each wide field makes its offset differ between platforms.
EB_EVENT(Every, "golden.Every", (uint8_t, u8), (uint64_t, u64), (bool, flag), (double, f64),
         (int8_t, i8), (eb_address, entity), (int16_t, i16), (int64_t, i64), (uint16_t, u16),
         (const char *, text), (int32_t, i32), (uint32_t, u32), (float, f32), (eb_vec3, at),
         (eb_color, tint));

// Its field has 8 bytes in the recording, and 4 on some platforms.
EB_EVENT(Count, "golden.Count", (long, items));

static const Every every = {
    200,   0x0123456789abcdef, true, -0.125,     -100, 77,        -30000,          -5000000000,
    60000, "gr\303\274n\r\n",  -7,   4000000000, 1.5F, {1, 2, 3}, {0.25F, 0.5F, 1}};

static file golden, written;
static counter layer_state;

static void read_golden(const char *name) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", GOLDEN, name);
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    golden.size = fread(golden.bytes, 1, sizeof golden.bytes, stream);
    fclose(stream);
}

static void check_every(Every *event, eb_context *ctx) {
    assert_true(event->u8 == every.u8 && event->u16 == every.u16 && event->u32 == every.u32 &&
                event->u64 == every.u64 && event->entity == every.entity && event->flag);
    assert_true(event->i8 == every.i8 && event->i16 == every.i16 && event->i32 == every.i32 &&
                event->i64 == every.i64 && event->f32 == every.f32 && event->f64 == every.f64);
    assert_memory_equal(&event->at, &every.at, sizeof every.at);
    assert_memory_equal(&event->tint, &every.tint, sizeof every.tint);
    assert_string_equal(event->text, every.text);
    note("every@%llx", (unsigned long long)ctx->target);
}

static void hear_count(Count *event, eb_context *ctx) {
    (void)ctx;
    note("count%ld", event->items);
}

static void set_up(eb_bus *bus) {
    layer_state = (counter){0};
    eb_attach(bus, &counter_layer, &layer_state);
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    eb_observe(bus, EB_ANY, Every, check_every);
    eb_observe(bus, EB_ANY, Count, hear_count);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_observe(bus, EB_ANY, Parcel, hear_parcel, .user = "p");
}

static void fill(eb_bus *bus) {
    const Hit burn = {1};
    layer_state.value = 300;
    eb_retain(bus, 4, Hit, 4);
    assert_journal("a4");
    eb_set_time_scale(bus, 2, 0.5);
    eb_enqueue_value_after(bus, 1, 1, Hit, &burn, .repeat = true, .first = 0.25, .count = 3,
                           .clock = 2, .owner = 9);
    eb_pause_timer(bus, eb_enqueue_after(bus, 8, 1, Hit, 2), true);
    eb_enqueue_value_after(bus, 2, 0xfedcba9876543210, Every, &every);
    eb_enqueue_value(bus, EB_WORLD, Every, &every);
    eb_advance_timers(bus, 1);
    eb_enqueue_latest(bus, 3, Hit, 3);
    eb_enqueue(bus, 1, Parcel, "owned");
    eb_despawn_later(bus, 5);
}

static void the_golden_save_loads(eb_bus *bus) {
    set_up(bus);
    read_golden("save-1.bin");
    load(bus, &golden);
    assert_int_equal(layer_state.value, 300);
    assert_non_null(eb_retained(bus, 4, Hit));
    eb_enqueue_latest(bus, 3, Hit, 5);
    eb_update(bus, 0);
    assert_journal("every@0 a1 a5 p:owned");
    assert_true(eb_time_left(bus, (eb_timer){1}) == 0.75 && eb_time_left(bus, (eb_timer){2}) == 8);
    eb_update(bus, 1);
    assert_journal("every@fedcba9876543210");
    eb_update(bus, 100);
    assert_journal("a1 a1");
}

static void the_same_state_gives_the_golden_bytes(eb_bus *bus) {
    set_up(bus);
    fill(bus);
    save(bus, &written);
    read_golden("save-1.bin");
    assert_int_equal(written.size, golden.size);
    assert_memory_equal(written.bytes, golden.bytes, golden.size);
}

static const char played[] = "every@7 every@0 a1 a3 p:owned count-3 p:input every@fedcba9876543210";

static void record_game(eb_bus *bus) {
    const char *const inputs[] = {"golden.Every", "golden.Count", "test.Parcel"};
    set_up(bus);
    fill(bus);
    eb_record_start(bus, output_to(&written), &(eb_record_desc){inputs, .input_count = 3});
    eb_emit_raw(bus, 7, eb_type_of(Every), &every);
    eb_update(bus, 0.5);
    eb_emit(bus, 1, Count, -3);
    eb_enqueue(bus, 1, Parcel, "input");
    eb_update_some(bus, 0.5, 10);
    eb_record_stop(bus);
    assert_journal(played);
}

static void the_golden_recording_replays_to_the_same_hashes(eb_bus *bus) {
    set_up(bus);
    read_golden("recording-1.bin");
    assert_ok(eb_replay_start(bus, golden.bytes, golden.size, NULL));
    while (eb_replay_next(bus, NULL)) {
        eb_update(bus, 0);
    }
    const eb_replay_report report = eb_replay_stop(bus);
    assert_true(report.status == EB_OK && report.frames == 2 && report.departed == 0);
    assert_false(report.cut);
    assert_journal(played);
}

static void the_same_game_gives_the_golden_recording(eb_bus *bus) {
    record_game(bus);
    read_golden("recording-1.bin");
    assert_int_equal(written.size, golden.size - (8 - sizeof(long)));
    if (sizeof(long) == 8) {
        assert_memory_equal(written.bytes, golden.bytes, golden.size);
    }
}

static const stage_case tests[] = {
    stage_test(the_golden_save_loads),
    stage_test(the_same_state_gives_the_golden_bytes),
    stage_test(the_golden_recording_replays_to_the_same_hashes),
    stage_test(the_same_game_gives_the_golden_recording),
};

STAGE_SUITE(golden, tests, NULL, STAGE_COLD);
