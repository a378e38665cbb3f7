// Reading and writing fields by description.
#include "support/stage.h"

#include <math.h>

// Each field is unaligned, between bytes that must stay as they are.
static unsigned char event[16];

static eb_value integer(int64_t value) {
    return (eb_value){EB_VALUE_INT, .integer = value};
}

static eb_value natural(uint64_t value) {
    return (eb_value){EB_VALUE_UINT, .natural = value};
}

static eb_value number(double value) {
    return (eb_value){EB_VALUE_NUMBER, .number = value};
}

static bool fits(eb_field field, eb_value value) {
    memset(event, 0x55, sizeof event);
    const bool written = eb_field_set(&field, event, value);
    for (size_t i = 0; i < sizeof event; i++) {
        assert_true(event[i] == 0x55 || (written && i - field.offset < field.size));
    }
    return written;
}

static eb_value read_back(eb_field field, eb_value value, eb_value_kind kind) {
    assert_true(fits(field, value));
    const eb_value read = eb_field_get(&field, event);
    assert_int_equal(read.kind, kind);
    return read;
}

static void an_integer_takes_its_whole_range_and_no_more(eb_bus *bus) {
    (void)bus;
    for (unsigned i = 0; i < 4; i++) {
        const eb_field sint = {"s", EB_KIND_I8 + i, 1, 1U << i};
        const eb_field uint = {"u", EB_KIND_U8 + i, 1, 1U << i};
        const uint64_t top = UINT64_MAX >> (64 - (8U << i));
        const int64_t most = (int64_t)(top / 2);
        assert_true(read_back(sint, natural(top / 2), EB_VALUE_INT).integer == most);
        assert_true(read_back(sint, integer(-most - 1), EB_VALUE_INT).integer == -most - 1);
        assert_true(read_back(uint, natural(top), EB_VALUE_UINT).natural == top);
        assert_true(read_back(uint, integer(0), EB_VALUE_UINT).natural == 0);
        assert_false(fits(sint, natural(top / 2 + 1)));
        assert_false(fits(sint, number((double)-most * (1 + 0x1p-40) - 2)));
        assert_false(fits(uint, number((double)top + 1)));
        assert_false(fits(uint, integer(-1)));
    }
}

static void an_integer_takes_whole_numbers_only(eb_bus *bus) {
    (void)bus;
    const eb_field field = {"a", EB_KIND_I32, 1, 4};
    assert_true(read_back(field, number(-3), EB_VALUE_INT).integer == -3);
    assert_true(read_back(field, number(-0.0), EB_VALUE_INT).integer == 0);
    const double others[] = {0.5, -0.5, NAN, INFINITY, -INFINITY, 1e300};
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++) {
        assert_false(fits(field, number(others[i])));
    }
}

static void a_float_takes_any_number_that_does_not_overflow(eb_bus *bus) {
    (void)bus;
    const eb_field single = {"a", EB_KIND_F32, 1, 4};
    const eb_field twice = {"b", EB_KIND_F64, 1, 8};
    assert_true(read_back(single, integer(-3), EB_VALUE_NUMBER).number == -3);
    assert_true(read_back(single, number(INFINITY), EB_VALUE_NUMBER).number > 0x1p200);
    assert_true(isnan(read_back(single, number(NAN), EB_VALUE_NUMBER).number));
    assert_false(fits(single, number(-0x1p200)));
    assert_true(read_back(twice, number(0x1p200), EB_VALUE_NUMBER).number == 0x1p200);
    assert_true(read_back(twice, natural(1ULL << 63), EB_VALUE_NUMBER).number == 0x1p63);
}

static void no_value_turns_into_another_kind(eb_bus *bus) {
    (void)bus;
    const eb_value yes = {EB_VALUE_BOOL, .boolean = true};
    const eb_value one = {EB_VALUE_STRING, .string = "1"};
    const eb_value none = {.kind = EB_VALUE_NONE};
    const eb_field flag = {"a", EB_KIND_BOOL, 1, sizeof(bool)};
    const eb_field text = {"b", EB_KIND_STRING, 1, sizeof(char *)};
    const eb_field others[] = {
        {"c", EB_KIND_I32, 1, 4}, {"d", EB_KIND_F32, 1, 4}, {"e", EB_KIND_BYTES, 1, 4}};
    assert_true(read_back(flag, yes, EB_VALUE_BOOL).boolean);
    assert_ptr_equal(read_back(text, one, EB_VALUE_STRING).string, one.string);
    read_back(text, none, EB_VALUE_NONE);
    assert_false(fits(flag, integer(1)) || fits(text, integer(1)) || fits(others[2], integer(1)));
    for (size_t i = 0; i < 3; i++) {
        assert_false(fits(others[i], yes) || fits(others[i], one) || fits(others[i], none));
    }
    assert_int_equal(eb_field_get(&others[2], event).kind, EB_VALUE_NONE);
    assert_int_equal(eb_field_get(NULL, event).kind, EB_VALUE_NONE);
    assert_false(eb_field_set(NULL, event, yes));
}

EB_EVENT(Aimed, "test.Aimed", (eb_address, at), (uint64_t, seed), (eb_vec3, from), (eb_color, tint),
         (const char *, name), (eb_address *, others), (void *, user));

static void an_entity_a_vector_and_a_colour_keep_their_meaning(eb_bus *bus) {
    const eb_type *type = eb_declare(bus, eb_type_of(Aimed));
    for (size_t i = 0; i < type->field_count; i++) {
        note("%s", eb_kind_name(type->fields[i].kind));
    }
    assert_journal("entity u64 vec3 color string bytes bytes");
    assert_string_equal(type->pointer_field, "others");
    assert_null(eb_type_of(Say)->pointer_field);
    Aimed aimed = eb_make(Aimed, .at = 7, .tint = {0, 1, 0});
    assert_int_equal(eb_field_get(&type->fields[0], &aimed).natural, 7);
    const eb_value tint = eb_field_get(&type->fields[3], &aimed);
    assert_true(tint.kind == EB_KIND_COLOR && tint.color.g == 1);
    assert_false(eb_field_set(&type->fields[2], &aimed, tint));
    assert_true(eb_field_set(&type->fields[2], &aimed, (eb_value){EB_KIND_VEC3, .vec3.z = 3}));
    assert_true(aimed.from.z == 3);
}

EB_EVENT(Placed, "test.Placed", (bool, snap), (eb_vec3, at), (eb_address, who));

static void an_entity_has_the_layout_of_a_u64(eb_bus *bus) {
    eb_observe_raw(bus, 1, eb_type_of(Placed), hear_raw, NULL);
    const eb_field_desc fields[] = {
        {"snap", .kind = EB_KIND_BOOL}, {"at", .kind = EB_KIND_VEC3}, {"who", .kind = EB_KIND_U64}};
    assert_non_null(eb_declare_fields(bus, "test.Placed", fields, 3));
}

static const stage_case tests[] = {
    stage_test(an_entity_a_vector_and_a_colour_keep_their_meaning),
    stage_test(an_entity_has_the_layout_of_a_u64),
    stage_test(an_integer_takes_its_whole_range_and_no_more),
    stage_test(an_integer_takes_whole_numbers_only),
    stage_test(a_float_takes_any_number_that_does_not_overflow),
    stage_test(no_value_turns_into_another_kind),
};

STAGE_SUITE(values, tests, NULL, STAGE_COLD);
