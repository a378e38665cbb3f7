// A type's identity, its layout, and forgetting it.
#include "support/stage.h"

#include <stdio.h>

EB_EVENT(Heal, "test.Heal", (int, amount));
EB_EVENT(Blow, "test.Hit", (int, amount));
EB_EVENT(FloatHit, "test.Hit", (float, amount));
EB_EVENT(RenamedHit, "test.Hit", (int, damage));
EB_EVENT(LongerHit, "test.Hit", (int, amount), (double, angle));

static void hear_blow(Blow *event, eb_context *ctx) {
    note("%s%d", (const char *)ctx->user, event->amount);
}

static void hear_longer(LongerHit *event, eb_context *ctx) {
    note("%s%d/%g", (const char *)ctx->user, event->amount, event->angle);
}

static eb_observer observe_name(eb_bus *bus, const char *name) {
    return eb_observe_name(bus, 1, name, hear_raw, &(eb_observer_options){.user = "name"});
}

// hit() is in another translation unit, with a descriptor of its own.
static void one_name_is_one_type_whatever_its_struct_is_called(eb_bus *bus) {
    eb_observe(bus, 1, Blow, hear_blow, .user = "blow");
    hit(bus, 1, 1);
    eb_observe(bus, 1, Hit, hear, .user = "hit");
    hit(bus, 1, 2);
    eb_emit(bus, 1, Blow, 3);
    eb_emit(bus, 1, Hit, 4);
    assert_journal("blow1 blow2 hit2 blow3 hit3 blow4 hit4");
}

static void two_names_are_two_types_whatever_their_fields(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_ok(eb_emit(bus, 1, Heal, 1));
    assert_ok(eb_enqueue(bus, 1, Heal, 1));
    eb_dispatch_queued(bus);
    assert_false(eb_has_observers(bus, 1, Heal));
}

static void another_layout_is_refused_by_every_call(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_refused(eb_emit(bus, 1, FloatHit), EB_ERR_LAYOUT, "\"amount\"");
    assert_refused(eb_emit(bus, 2, RenamedHit), EB_ERR_LAYOUT, "\"damage\"");
    assert_refused(eb_enqueue(bus, 1, LongerHit), EB_ERR_LAYOUT, "\"angle\"");
    assert_refused(eb_deliver(bus, 1, FloatHit, &(FloatHit){0}), EB_ERR_LAYOUT, "test.Hit");
    assert_refused(eb_bubble(bus, 1, FloatHit, &(FloatHit){0}), EB_ERR_LAYOUT, "test.Hit");
    assert_refused(eb_enqueue_latest(bus, 1, FloatHit), EB_ERR_LAYOUT, "test.Hit");
    assert_refused(eb_emit_each(bus, &(eb_address){1}, 1, FloatHit), EB_ERR_LAYOUT, "test.Hit");
    assert_refused(eb_use_arena(bus, eb_type_of(FloatHit), NULL), EB_ERR_LAYOUT, "test.Hit");
    assert_refused(eb_reserve_type(bus, eb_type_of(FloatHit), 1), EB_ERR_LAYOUT, "test.Hit");
    assert_false(eb_observe(bus, 2, LongerHit, hear_longer, .user = "b", .destroy = gone).id);
    assert_false(eb_observe_raw(bus, 2, eb_type_of(LongerHit), hear_raw, NULL).id);
    assert_false(eb_enqueue_after(bus, 1, 1, FloatHit).id);
    assert_false(eb_watch_emit(bus, always, 1, FloatHit, &(FloatHit){0}).id);
    assert_null(eb_declare(bus, eb_type_of(FloatHit)));
    assert_int_equal(stage.fixture.logged, 5);
    assert_complaint(EB_ERR_LAYOUT, "test.Hit");
    hit(bus, 1, 1);
    assert_journal("a1");
}

static void refuse_longer(eb_bus *bus) {
    assert_refused(eb_enqueue(bus, 1, LongerHit), EB_ERR_LAYOUT, "test.Hit");
}

static void refuse_from_inside(Hit *event, eb_context *ctx) {
    (void)event;
    refuse_longer(ctx->bus);
}

static void the_layout_may_change_once_nothing_uses_the_old_one(eb_bus *bus) {
    observe_name(bus, "test.Hit");
    queue_hit(bus, 2, 0);
    refuse_longer(bus);
    eb_dispatch_queued(bus);
    const eb_timer timer = eb_enqueue_after(bus, 1, 2, Hit);
    refuse_longer(bus);
    eb_cancel(bus, timer);
    const eb_watcher watcher = eb_watch_emit(bus, never, 2, Hit, &(Hit){0});
    refuse_longer(bus);
    eb_unwatch(bus, watcher);
    eb_observe(bus, 2, Hit, refuse_from_inside, .once = true);
    hit(bus, 2, 0);

    eb_observe(bus, 1, LongerHit, hear_longer, .user = "new");
    assert_ok(eb_emit(bus, 1, LongerHit, 1, 2.5));
    assert_journal("name:test.Hit new1/2.5");
    assert_int_equal(eb_find_type(bus, "test.Hit")->size, sizeof(LongerHit));
    assert_refused(hit(bus, 1, 0), EB_ERR_LAYOUT, "test.Hit");
}

static void events_of_a_despawned_entity_do_not_hold_the_old_layout(eb_bus *bus) {
    queue_hit(bus, 2, 0);
    eb_despawn(bus, 2);
    eb_observe(bus, 2, LongerHit, hear_longer, .user = "new");
    assert_ok(eb_enqueue(bus, 2, LongerHit, 1, 2));
    eb_dispatch_queued(bus);
    assert_journal("new1/2");
    assert_int_equal(eb_bus_stats(bus).dropped, 1);
}

static void a_name_can_be_observed_before_its_layout_is_known(eb_bus *bus) {
    assert_true(observe_name(bus, "test.Heal").id);
    assert_null(eb_find_type(bus, "test.Heal"));
    assert_true(eb_has_observers(bus, 1, Heal));
    eb_emit(bus, 1, Heal);
    assert_journal("name:test.Heal");
    assert_int_equal(eb_find_type(bus, "test.Heal")->field_count, 1);
}

static void the_bus_keeps_its_own_copy_of_a_descriptor(eb_bus *bus) {
    struct {
        char name[16], field[16], text[16];
        const char *defaults;
        eb_field fields[1];
        eb_type type;
    } all = {"mod.Shout", "text", "default", .defaults = all.text};
    all.fields[0] = (eb_field){all.field, EB_KIND_STRING, 0, sizeof(char *)};
    all.type = (eb_type){all.name,
                         sizeof(char *),
                         _Alignof(char *),
                         all.fields,
                         1,
                         .defaults = (const void *)&all.defaults};
    const eb_type *kept = eb_declare(bus, &all.type);
    memset(&all, 0x55, sizeof all);

    assert_ptr_equal(eb_find_type(bus, "mod.Shout"), kept);
    assert_string_equal(kept->name, "mod.Shout");
    const char *event = NULL;
    eb_make_raw(kept, (void *)&event);
    assert_string_equal(eb_field_get(eb_find_field(kept, "text"), (void *)&event).string,
                        "default");
}

static void a_type_declared_at_run_time_meets_its_c_twin(eb_bus *bus) {
    const eb_field_desc fields[] = {
        {"amount", EB_KIND_I32, {EB_VALUE_INT, .integer = 7}},
        {"angle", EB_KIND_F64, {EB_VALUE_NUMBER, .number = 0.5}},
    };
    const eb_type *type = eb_declare_fields(bus, "test.Hit", fields, 2);
    LongerHit event;
    eb_make_raw(type, &event);
    eb_observe(bus, 1, LongerHit, hear_longer, .user = "a");
    assert_ok(eb_emit_raw(bus, 1, type, &event));
    eb_observe(bus, 1, Ping, hear_ping, .user = "b");
    assert_ok(eb_emit_raw(bus, 1, eb_declare_fields(bus, "test.Ping", NULL, 0), &event));
    assert_journal("a7/0.5 b");
}

static void declaring_again_brings_new_defaults_and_keeps_old_pointers_valid(eb_bus *bus) {
    eb_field_desc field = {"text", EB_KIND_STRING, {EB_VALUE_STRING, .string = "old"}};
    const eb_type *first = eb_declare_fields(bus, "mod.Shout", &field, 1);
    assert_ptr_equal(eb_declare_fields(bus, "mod.Shout", &field, 1), first);
    field.initial.string = "new";
    const eb_type *second = eb_declare_fields(bus, "mod.Shout", &field, 1);
    assert_ptr_equal(eb_find_type(bus, "mod.Shout"), second);
    assert_string_equal(eb_field_get(first->fields, first->defaults).string, "old");
    assert_string_equal(eb_field_get(second->fields, second->defaults).string, "new");
}

static void count_own(void *event, eb_context *ctx) {
    assert_ptr_equal(eb_event_type(ctx), ctx->user);
    ++*(char *)event;
}

static void thousands_of_types_stay_apart(eb_bus *bus) {
    enum { COUNT = 2000 };
    static const eb_type *types[COUNT];
    for (int i = 0; i < COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "mod.Event%d", i);
        types[i] = eb_declare_fields(bus, name, NULL, 0);
        eb_observe_raw(bus, 1, types[i], count_own,
                       &(eb_observer_options){.user = (void *)types[i]});
    }
    for (int i = 0; i < COUNT; i++) {
        char calls = 0;
        assert_ok(eb_deliver_raw(bus, 1, types[i], &calls));
        assert_int_equal(calls, 1);
    }
    eb_despawn(bus, 1);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
}

static void forgetting_purges_at_once_all_that_waits(eb_bus *bus) {
    eb_inbox *inbox = eb_inbox_create(bus, 1024);
    Parcel parcel = {"x"};
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "typed", .destroy = gone);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    observe_name(bus, "test.Parcel");
    eb_enqueue_value(bus, 1, Parcel, &parcel);
    queue_hit(bus, 1, 1);
    eb_enqueue_latest(bus, 1, Parcel, "x");
    eb_enqueue_value_after(bus, 1, 1, Parcel, &parcel);
    eb_enqueue_after(bus, 1, 1, Hit, 3);
    eb_watch_emit(bus, always, 1, Parcel, &parcel);
    eb_post_value(inbox, 1, Parcel, &parcel);
    eb_post(inbox, 1, Hit, 2);
    assert_int_equal(stage.parcels, 5);

    assert_ok(eb_forget_type(bus, "test.Parcel"));
    assert_int_equal(stage.parcels, 0);
    assert_null(eb_find_type(bus, "test.Parcel"));
    eb_update(bus, 1);
    eb_emit(bus, 1, Parcel, "x");
    assert_journal("~typed a1 a2 a3 name:test.Parcel");
    assert_ok(eb_forget_type(bus, "never.Seen"));
}

static void forget_own_type(Parcel *event, eb_context *ctx) {
    assert_status(eb_forget_type(ctx->bus, "test.Parcel"), EB_DEFERRED);
    hear_parcel(event, ctx);
}

static void an_event_outlasts_the_forgetting_of_its_type(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, forget_own_type, .user = "a");
    observe_name(bus, "test.Parcel");
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"first"});
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"second"});
    eb_dispatch_queued(bus);
    assert_journal("a:first name:test.Parcel");
    assert_ok(eb_forget_type(bus, "test.Parcel"));
}

static void the_copy_of_a_forgotten_type_does_not_call_its_hooks(eb_bus *bus) {
    const eb_type *kept = eb_declare(bus, eb_type_of(Parcel));
    eb_forget_type(bus, "test.Parcel");
    assert_true(eb_enqueue_raw(bus, 1, kept, &(Parcel){"x"}) < 0);
    assert_complaint(stage.fixture.last_status, "test.Parcel");
    assert_int_equal(stage.parcels, 0);
    assert_ok(eb_enqueue_value(bus, 1, Parcel, &(Parcel){"x"}));
}

static void assert_faulty(eb_bus *bus, eb_type type, const char *cause) {
    assert_null(eb_declare(bus, &type));
    assert_complaint(EB_ERR_ARGUMENT, cause);
}

static void a_faulty_descriptor_is_refused_with_its_fault(eb_bus *bus) {
    static const struct {
        eb_field fields[2];
        const char *cause;
    } pairs[] = {
        {{{"a", EB_KIND_I32, 0, 4}, {NULL, EB_KIND_I32, 4, 4}}, "no name"},
        {{{"a", EB_KIND_I32, 0, 4}, {"", EB_KIND_I32, 4, 4}}, "no name"},
        {{{"a", EB_KIND_I32, 0, 4}, {"a", EB_KIND_I32, 4, 4}}, "one name: a"},
        {{{"a", EB_KIND_I32, 0, 4}, {"b", EB_KIND_I32, 4, 2}}, "kind: b"},
        {{{"a", EB_KIND_I32, 0, 4}, {"b", EB_KIND_I32, 13, 4}}, "outside the event: b"},
        {{{"a", EB_KIND_I32, 0, 4}, {"b", EB_KIND_I32, SIZE_MAX, 4}}, "outside the event: b"},
        {{{"a", EB_KIND_I32, 0, 4}, {"b", EB_KIND_STRING, 0, sizeof(char *)}}, "shares"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++) {
        assert_faulty(bus, (eb_type){"bad", 16, 8, pairs[i].fields, .field_count = 2},
                      pairs[i].cause);
    }
    assert_faulty(bus, (eb_type){NULL, 4, .alignment = 4}, "no name");
    assert_faulty(bus, (eb_type){"", 4, .alignment = 4}, "no name");
    assert_faulty(bus, (eb_type){"bad", 0, .alignment = 4}, "size");
    assert_faulty(bus, (eb_type){"bad", EB_MAX_EVENT_SIZE + 1, .alignment = 1}, "size");
    assert_faulty(bus, (eb_type){"bad", 4, .alignment = 0}, "alignment");
    assert_faulty(bus, (eb_type){"bad", 6, .alignment = 3}, "alignment");
    assert_faulty(bus, (eb_type){"bad", 128, .alignment = 128}, "alignment");
    assert_faulty(bus, (eb_type){"bad", 4, 4, .field_count = 1}, "fields");
    assert_null(eb_find_type(bus, "bad"));
}

static void a_faulty_list_of_fields_is_refused(eb_bus *bus) {
    assert_null(eb_declare_fields(bus, "bad", &(eb_field_desc){"a", .kind = EB_KIND_BYTES}, 1));
    assert_complaint(EB_ERR_ARGUMENT, "\"a\"");
    const eb_field_desc field = {"b", EB_KIND_U8, {EB_VALUE_INT, .integer = 256}};
    assert_null(eb_declare_fields(bus, "bad", &field, 1));
    assert_complaint(EB_ERR_ARGUMENT, "\"b\"");
    assert_null(eb_declare_fields(bus, "bad", &field, EB_MAX_FIELDS + 1));
    assert_complaint(EB_ERR_LIMIT, "256");
    assert_null(eb_declare_fields(bus, "bad", NULL, 1));
    assert_null(eb_declare_fields(bus, NULL, NULL, 0));
    assert_complaint(EB_ERR_ARGUMENT, "no name");
}

static void hooks_are_part_of_a_layout(eb_bus *bus) {
    eb_type borrowing = *eb_type_of(Parcel);
    borrowing.copy = NULL;
    borrowing.drop = NULL;
    borrowing.cache = NULL;
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    assert_refused(eb_enqueue_raw(bus, 1, &borrowing, &(Parcel){"x"}), EB_ERR_LAYOUT, "hooks");
}

static void a_descriptor_without_defaults_makes_zeros(eb_bus *bus) {
    const eb_type *type = eb_declare(bus, &(eb_type){"mod.Blob", sizeof(int), .alignment = 1});
    int event = 7;
    eb_make_raw(type, &event);
    assert_int_equal(event, 0);
}

static const stage_case tests[] = {
    stage_test(one_name_is_one_type_whatever_its_struct_is_called),
    stage_test(two_names_are_two_types_whatever_their_fields),
    stage_test(another_layout_is_refused_by_every_call),
    stage_test(the_layout_may_change_once_nothing_uses_the_old_one),
    stage_test(events_of_a_despawned_entity_do_not_hold_the_old_layout),
    stage_test(a_name_can_be_observed_before_its_layout_is_known),
    stage_test(the_bus_keeps_its_own_copy_of_a_descriptor),
    stage_test(a_type_declared_at_run_time_meets_its_c_twin),
    stage_test(declaring_again_brings_new_defaults_and_keeps_old_pointers_valid),
    stage_test(thousands_of_types_stay_apart),
    stage_test(forgetting_purges_at_once_all_that_waits),
    stage_test(an_event_outlasts_the_forgetting_of_its_type),
    stage_test(the_copy_of_a_forgotten_type_does_not_call_its_hooks),
    stage_test(a_faulty_descriptor_is_refused_with_its_fault),
    stage_test(a_faulty_list_of_fields_is_refused),
    stage_test(hooks_are_part_of_a_layout),
    stage_test(a_descriptor_without_defaults_makes_zeros),
};

STAGE_SUITE(types, tests, NULL, STAGE_ALL);
