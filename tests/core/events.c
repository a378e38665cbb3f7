// What EB_EVENT and EB_ADOPT declare, and how the macros read their arguments.
#include "support/stage.h"

typedef struct Vec3 {
    float x, y, z;
} Vec3;

// clang-format off
EB_EVENT(Blast, "test.Blast", (float, power, 1.5F), (const char *, source, "unknown"),
         (Vec3, at, {4, 5, 6}), (int64_t, seed), (bool, loud, true));

EB_EVENT(Wide, "test.Wide", (bool, a), (int8_t, b, -8), (int16_t, c), (int32_t, d), (int64_t, e),
         (uint8_t, f), (uint16_t, g), (uint32_t, h), (uint64_t, i, UINT64_MAX), (float, j),
         (double, k), (const char *, l), (char *, m), (void *, n), (Vec3, o), (int, p, 16));
// clang-format on

static Blast last;

static void keep_and_scribble(Blast *event, eb_context *ctx) {
    (void)ctx;
    last = *event;
    memset(event, 0x55, sizeof *event);
}

static void note_blast(Blast event) {
    note("%g,%s,%g/%g/%g,%d,%d", event.power, event.source != NULL ? event.source : "NULL",
         event.at.x, event.at.y, event.at.z, (int)event.seed, event.loud);
}

static void an_omitted_field_gets_its_default_or_zero(eb_bus *bus) {
    eb_observe(bus, 1, Blast, keep_and_scribble);
    for (int round = 0; round < 2; round++) {
        eb_emit(bus, 1, Blast, .seed = 7, .power = 2);
        note_blast(last);
        eb_emit(bus, 1, Blast);
        note_blast(last);
        assert_journal("2,unknown,4/5/6,7,1 1.5,unknown,4/5/6,0,1");
    }
    note_blast(eb_make(Blast));
    eb_make_raw(eb_type_of(Blast), &last);
    note_blast(last);
    assert_journal("1.5,unknown,4/5/6,0,1 1.5,unknown,4/5/6,0,1");
}

static void an_explicit_zero_stays_zero(eb_bus *bus) {
    eb_observe(bus, 1, Blast, keep_and_scribble);
    eb_enqueue(bus, 1, Blast, .power = 0, .source = NULL, .at = {0}, .loud = false);
    eb_dispatch_queued(bus);
    note_blast(last);
    assert_journal("0,NULL,0/0/0,0,0");
}

static void fields_go_by_position_or_by_name(eb_bus *bus) {
    (void)bus;
    note_blast(eb_make(Blast, 15, "fire"));
    note_blast(eb_make(Blast, 15, .seed = 3));
    note_blast(eb_make(Blast, .at = {1, 2, 3}));
    note_blast(eb_make(Blast, .at = {.y = 2}));
    note_blast(eb_make(Blast, .at = (Vec3){7, 8, 9}, 4));
    assert_journal("15,fire,4/5/6,0,1 15,unknown,4/5/6,3,1 1.5,unknown,1/2/3,0,1 "
                   "1.5,unknown,0/2/0,0,1 1.5,unknown,7/8/9,4,1");
}

static int evaluations;

static int counted(int value) {
    evaluations++;
    return value;
}

static void arguments_are_evaluated_once_heard_or_not(eb_bus *bus) {
    eb_inbox *inbox = eb_inbox_create(bus, 1024);
    Hit event = {0};
    eb_observe(bus, 1, Hit, hear, .user = "a");
    for (int at = 1; at <= 2; at++) {
        eb_bus *buses[] = {bus};
        evaluations = 0;
        eb_emit(buses[counted(0)], counted(at), Hit, counted(0));
        eb_enqueue(buses[counted(0)], counted(at), Hit, .amount = counted(0));
        eb_deliver(buses[counted(0)], counted(at), Hit, &event + counted(0));
        eb_bubble(buses[counted(0)], counted(at), Hit, &event + counted(0));
        eb_enqueue_value(buses[counted(0)], counted(at), Hit, &event + counted(0));
        eb_enqueue_latest(buses[counted(0)], counted(at), Hit, counted(0));
        eb_enqueue_after(bus, counted(1), counted(at), Hit, counted(0));
        eb_emit_each(bus, ((eb_address[]){counted(at), 3}), counted(2), Hit, counted(0));
        eb_post(inbox, counted(at), Hit, counted(0));
        eb_observe(buses[counted(0)], counted(9), Hit, hear, .priority = counted(0));
        assert_int_equal(evaluations, 29);
    }
    assert_journal("a a a a");
}

static void note_amount(Hit *event, eb_context *ctx) {
    (void)ctx;
    note("%d", event->amount);
}

static void an_argument_may_itself_use_the_bus(eb_bus *bus) {
    eb_observe(bus, 1, Hit, note_amount);
    eb_emit(bus, 1, Hit, eb_emit(bus, 1, Hit, 1) + 2);
    eb_enqueue(bus, 1, Hit, eb_enqueue(bus, 1, Hit, 3) + eb_make(Hit, 4).amount);
    eb_dispatch_queued(bus);
    assert_journal("1 2 3 4");
}

static void a_descriptor_lists_each_field_with_its_kind_and_place(eb_bus *bus) {
    (void)bus;
    const eb_type *type = eb_type_of(Wide);
    assert_string_equal(type->name, "test.Wide");
    assert_int_equal(type->size, sizeof(Wide));
    assert_int_equal(type->alignment, _Alignof(Wide));
    for (size_t i = 0; i < type->field_count; i++) {
        note("%s:%s", type->fields[i].name, eb_kind_name(type->fields[i].kind));
    }
    assert_journal("a:bool b:i8 c:i16 d:i32 e:i64 f:u8 g:u16 h:u32 i:u64 j:f32 k:f64 l:string "
                   "m:string n:bytes o:bytes p:i32");
    assert_int_equal(eb_find_field(type, "o")->offset, offsetof(Wide, o));
    assert_int_equal(eb_find_field(type, "o")->size, sizeof(Vec3));
    assert_null(eb_find_field(type, "q"));
    assert_int_equal(eb_type_of(Ping)->field_count, 0);
    const Wide wide = eb_make(Wide, .k = 2);
    assert_true(wide.b == -8 && wide.i == UINT64_MAX && wide.k == 2 && wide.p == 16 && wide.e == 0);
}

typedef struct Contact {
    int cells[3];
    const char *material;
    int force;
} Contact;
EB_ADOPT(Contact, "test.Contact", (int, force, 9), (const char *, material));

static void hear_contact(Contact *event, eb_context *ctx) {
    (void)ctx;
    note("%d,%s,%d", event->force, event->material, event->cells[2]);
}

static void an_adopted_struct_carries_its_unlisted_members_too(eb_bus *bus) {
    char material[] = "wood";
    eb_observe(bus, 1, Contact, hear_contact);
    eb_enqueue_value(bus, 1, Contact, &(Contact){{1, 2, 3}, material, 4});
    eb_enqueue(bus, 1, Contact, .material = material);
    material[0] = '?';
    eb_dispatch_queued(bus);
    assert_journal("4,wood,3 9,wood,0");
}

static const stage_case tests[] = {
    stage_test(an_omitted_field_gets_its_default_or_zero),
    stage_test(an_explicit_zero_stays_zero),
    stage_test(fields_go_by_position_or_by_name),
    stage_test(arguments_are_evaluated_once_heard_or_not),
    stage_test(an_argument_may_itself_use_the_bus),
    stage_test(a_descriptor_lists_each_field_with_its_kind_and_place),
    stage_test(an_adopted_struct_carries_its_unlisted_members_too),
};

STAGE_SUITE(events, tests, NULL, STAGE_COLD | STAGE_WARM | STAGE_TRACED);
