// Types that have changed since the save, types that need help, and addresses that have moved.
#include "common.h"

#include <eventbus/pending.h>

#include <string.h>

static file saved;

EB_EVENT(Old, "test.Shot", (int, power), (float, range), (const char *, sound), (bool, aimed),
         (uint64_t, source));
EB_EVENT(New, "test.Shot", (double, power), (int, pellets, 8), (uint8_t, range), (int, aimed),
         (eb_address, source), (const char *, effect, "spark"));
EB_EVENT(Chase, "test.Chase", (eb_address, prey), (uint64_t, number));
EB_EVENT(Borrow, "test.Borrow", (int, amount), (int *, counter));

typedef struct Partial {
    int listed;
    int unlisted;
} Partial;
EB_ADOPT(Partial, "test.Partial", (int, listed));

static void hear_new(New *event, eb_context *ctx) {
    (void)ctx;
    note("%g,%d,%d,%d,%d,%s", event->power, event->pellets, event->range, event->aimed,
         (int)event->source, event->effect);
}

static void fields_go_by_name_through_a_patch(eb_bus *bus) {
    eb_enqueue(bus, 1, Old, -3, 200, "bang", true, 5);
    eb_enqueue_after(bus, 1, 1, Old, 4, 0, NULL, false, 6);
    save(bus, &saved);
    bus = restart();
    eb_observe(bus, 1, New, hear_new);
    load(bus, &saved);
    assert_int_equal(stage.fixture.logged, 1);
    assert_complaint(EB_OK, "no longer has the field \"sound\"");
    eb_update(bus, 1);
    assert_journal("-3,8,200,1,5,spark 4,8,0,0,6,spark");
}

static void a_value_that_does_not_fit_fails_the_load(eb_bus *bus) {
    static const float ranges[] = {256, -1, 0.5F};
    for (size_t i = 0; i < 3; i++) {
        bus = restart();
        eb_enqueue(bus, 1, Old, .range = ranges[i]);
        save(bus, &saved);
        bus = restart();
        eb_declare(bus, eb_type_of(New));
        assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_LAYOUT,
                       "\"range\" was saved as f32");
    }
}

static eb_status load_as(eb_field_desc was, eb_field_desc is, eb_value *value) {
    uint64_t event[2];
    eb_bus *bus = restart();
    const eb_type *type = eb_declare_fields(bus, "test.One", &was, 1);
    eb_make_raw(type, event);
    eb_enqueue_raw(bus, 1, type, event);
    save(bus, &saved);
    bus = restart();
    type = eb_declare_fields(bus, "test.One", &is, 1);
    const eb_status status = eb_load(bus, saved.bytes, saved.size, NULL);
    eb_pending_walk walk = eb_walk_pending(bus, 1);
    eb_pending pending;
    if (eb_next_pending(&walk, &pending)) {
        *value = eb_field_get(type->fields, pending.event);
    }
    if (status != EB_OK) {
        assert_complaint(status, "does not fit");
    }
    return status;
}

static void every_kind_converts_to_every_other_that_holds_its_value(eb_bus *bus) {
    (void)bus;
    for (eb_kind was = EB_KIND_BOOL; was <= EB_KIND_COLOR; was++) {
        const bool numeric = was != EB_KIND_STRING && was < EB_KIND_VEC3;
        eb_value one = {.kind = EB_VALUE_INT, .integer = 1};
        one = was == EB_KIND_BOOL ? (eb_value){.kind = EB_VALUE_BOOL, .boolean = true} : one;
        one.kind = numeric ? one.kind : EB_VALUE_NONE;
        for (eb_kind is = EB_KIND_BOOL; is <= EB_KIND_COLOR; is++) {
            const bool fits = numeric                 ? is != EB_KIND_STRING && is < EB_KIND_VEC3
                              : was == EB_KIND_STRING ? is == was
                                                      : is >= EB_KIND_VEC3;
            eb_value value = {0};
            assert_status(load_as((eb_field_desc){"x", was, one},
                                  (eb_field_desc){.name = "x", .kind = is}, &value),
                          fits ? EB_OK : EB_ERR_LAYOUT);
            if (fits && numeric) {
                assert_true(value.kind == EB_VALUE_NUMBER ? value.number == 1
                            : value.kind == EB_VALUE_BOOL ? value.boolean
                                                          : value.natural == 1);
            }
        }
    }
}

static void an_unknown_type_fails_the_load_unless_it_is_skipped(eb_bus *bus) {
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    eb_enqueue(bus, 1, Say, "lost");
    eb_enqueue(bus, 1, Parcel, "lost");
    eb_enqueue_after(bus, 0, 1, Say, "lost");
    eb_advance_timers(bus, 1);
    queue_hit(bus, 1, 1);
    save(bus, &saved);
    bus = restart();
    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_status(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_NOT_FOUND);
    assert_logged(&stage.fixture, "test.Say");
    assert_complaint(EB_ERR_NOT_FOUND, "eb_declare");
    assert_ok(eb_load(bus, saved.bytes, saved.size, &(eb_load_desc){.skip_unknown = true}));
    assert_int_equal(stage.fixture.logged, 2);
    assert_complaint(EB_OK, "test.Parcel");
    eb_update(bus, 1);
    assert_journal("a1");
}

static void assert_unsavable(eb_bus *bus, const char *type, const char *cause) {
    assert_status(eb_save(bus, output_to(&saved), NULL), EB_ERR_ARGUMENT);
    assert_int_equal(saved.writes, 0);
    assert_logged(&stage.fixture, type);
    assert_complaint(EB_ERR_ARGUMENT, cause);
    eb_bus_clear(bus);
}

static void an_event_that_cannot_be_saved_is_named_with_its_field(eb_bus *bus) {
    static const eb_field field = {"table", EB_KIND_ANY, 0, sizeof(int)};
    const eb_type scripted = {"test.Scripted", sizeof(int), 4, &field, .field_count = 1};
    eb_enqueue(bus, 1, Borrow, 1, NULL);
    assert_unsavable(bus, "test.Borrow", "pointer in the field counter");
    eb_enqueue_after(bus, 1, 1, Parcel, "p");
    assert_unsavable(bus, "test.Parcel", "owns memory, perhaps in the field label");
    eb_enqueue_raw(bus, 1, &scripted, &(int){0});
    assert_unsavable(bus, "test.Scripted", "script's value in the field table");
    eb_enqueue(bus, 1, Partial, 1);
    assert_unsavable(bus, "test.Partial", "members that its fields do not list");
    save(bus, &saved);
}

static void a_transient_type_stays_out_of_a_save(eb_bus *bus) {
    const char *const names[] = {"test.Parcel"};
    eb_set_transient(bus, "test.Borrow", true);
    eb_enqueue(bus, 1, Borrow, 1, NULL);
    eb_enqueue_after(bus, 0, 1, Parcel, "p");
    eb_advance_timers(bus, 1);
    queue_hit(bus, 1, 1);
    assert_ok(eb_save(bus, output_to(&saved), &(eb_save_desc){names, .transient_count = 1}));
    load(bus, &saved);
    assert_int_equal(eb_bus_stats(bus).queued, 1);
    eb_set_transient(bus, "test.Borrow", false);
    eb_enqueue(bus, 1, Borrow, 1, NULL);
    assert_unsavable(bus, "test.Borrow", "eb_set_transient");
}

static void a_codec_saves_what_an_event_owns(eb_bus *bus) {
    const Parcel timed = {"timed"};
    assert_ok(eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec));
    eb_enqueue(bus, 1, Parcel, "queued");
    eb_enqueue_value_after(bus, 1, 1, Parcel, &timed, .repeat = true);
    save(bus, &saved);
    bus = restart();
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_NOT_FOUND, "eb_set_codec");

    eb_codec older = parcel_codec;
    older.version--;
    eb_set_codec(bus, eb_type_of(Parcel), &older);
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "newer");

    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    stage.out_of_parcels = true;
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_MEMORY, "its codec");
    stage.out_of_parcels = false;
    load(bus, &saved);
    assert_int_equal(stage.parcels, 2);
    eb_update(bus, 2);
    assert_journal("a:queued a:timed a:timed");

    eb_forget_type(bus, "test.Parcel");
    eb_enqueue(bus, 1, Parcel, "p");
    assert_unsavable(bus, "test.Parcel", "eb_set_codec");
}

static eb_address shift(void *user, eb_address saved_address) {
    return user != NULL ? EB_ANY : saved_address + 100;
}

static void hear_chase(Chase *event, eb_context *ctx) {
    note("%d:%d,%d", (int)ctx->target, (int)event->prey, (int)event->number);
}

static void a_load_maps_targets_owners_and_entity_fields(eb_bus *bus) {
    const Chase chase = {4, 4};
    eb_observe(bus, EB_ANY, Chase, hear_chase);
    eb_enqueue(bus, 1, Chase, 2, 2);
    eb_enqueue_latest(bus, EB_WORLD, Chase, EB_WORLD, 0);
    const eb_timer timer =
        eb_enqueue_value_after(bus, 1, 3, Chase, &chase, .repeat = true, .owner = 5);
    save(bus, &saved);
    assert_refused(eb_load(bus, saved.bytes, saved.size, &(eb_load_desc){shift, .user = bus}),
                   EB_ERR_ARGUMENT, "EB_ANY");
    assert_ok(eb_load(bus, saved.bytes, saved.size, &(eb_load_desc){.map = shift}));
    eb_despawn(bus, 5);
    eb_update(bus, 1);
    assert_journal("101:102,2 0:0,0 103:104,4");
    eb_despawn(bus, 105);
    assert_false(eb_is_pending(bus, timer));
}

static void write_and_meddle(void *bus, const void *event, eb_saver *saver) {
    assert_refused(eb_forget_type(bus, "test.Parcel"), EB_ERR_BUSY, "cannot change");
    parcel_codec.write(NULL, event, saver);
}

static eb_status read_and_meddle(void *bus, void *event, eb_loader *loader) {
    assert_refused(eb_forget_type(bus, "test.Parcel"), EB_ERR_BUSY, "cannot change");
    return parcel_codec.read(NULL, event, loader);
}

static eb_address map_and_meddle(void *bus, eb_address entity) {
    assert_refused(eb_despawn(bus, entity), EB_ERR_BUSY, "cannot change");
    return entity;
}

static void a_codec_or_a_map_cannot_change_the_bus(eb_bus *bus) {
    const eb_codec codec = {write_and_meddle, read_and_meddle, .user = bus};
    assert_ok(eb_set_codec(bus, eb_type_of(Parcel), &codec));
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    eb_enqueue(bus, 1, Parcel, "queued");
    save(bus, &saved);
    assert_ok(eb_load(bus, saved.bytes, saved.size, &(eb_load_desc){map_and_meddle, .user = bus}));
    eb_update(bus, 0);
    assert_journal("a:queued");
}

static const stage_case tests[] = {
    stage_test(fields_go_by_name_through_a_patch),
    stage_test(a_value_that_does_not_fit_fails_the_load),
    stage_test(every_kind_converts_to_every_other_that_holds_its_value),
    stage_test(an_unknown_type_fails_the_load_unless_it_is_skipped),
    stage_test(an_event_that_cannot_be_saved_is_named_with_its_field),
    stage_test(a_transient_type_stays_out_of_a_save),
    stage_test(a_codec_saves_what_an_event_owns),
    stage_test(a_codec_or_a_map_cannot_change_the_bus),
    stage_test(a_load_maps_targets_owners_and_entity_fields),
};

STAGE_SUITE(types, tests, NULL, STAGE_COLD | STAGE_WARM);
