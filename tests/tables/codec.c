// The codec alone, which this program compiles with -ffast-math.
#include "hex.h"

#include <support/fixture.h>
#include <tables/format.h>

EB_TABLE(All, "All", EB_TO_SERVER, (EB_F32, f), (EB_I32, i), (EB_U8, u), (EB_BOOL, b), (EB_VEC3, v),
         (EB_COLOR, c), (EB_ENTITY, e), (EB_TEXT, t, 4), (EB_U16, h), (EB_U32, w), (EB_I64, l),
         (EB_U64, q), (EB_F64, d), (EB_BYTES, y, 3), (EB_I16, s));

static const char GOLDEN[] = "0000c03f feffffff c8 01 0000803f 00000040 000040c0"
                             "0000003f 00000000 0000803e 0807060504030201 03 c3a978"
                             "0201 04030201 fdffffffffffffff 0100000000000080 000000000000f83f"
                             "02 00ff fcff";
static const All SAMPLE = {0,
                           1.5F,
                           -2,
                           200,
                           true,
                           {1, 2, -3},
                           {0.5F, 0, 0.25F},
                           0x0102030405060708,
                           "\xc3\xa9x",
                           0x0102,
                           0x01020304,
                           -3,
                           0x8000000000000001,
                           1.5,
                           {2, {0, 0xff}, 0},
                           -4};

static const eb_format *format(void) {
    static eb_format made;
    eb_format_init(&made, eb_table_of(All), eb_table_of(All), eb_type_of(All)->fields);
    return &made;
}

static size_t encode(uint8_t *to, const All *row, eb_row_fault *fault) {
    return eb_row_write(format(), to, row, &(eb_endpoint_desc){0}, fault);
}

static void a_row_has_its_golden_bytes(void **state) {
    (void)state;
    static uint8_t written[EB_MAX_ROW];
    uint8_t golden[128];
    eb_row_fault fault;
    const size_t size = from_hex(GOLDEN, golden);
    assert_int_equal(encode(written, &SAMPLE, &fault), size);
    assert_memory_equal(written, golden, size);
    for (size_t cut = 1; cut <= size; cut++) {
        assert_int_equal(eb_rows_check(format(), (eb_slice){golden, cut}, &fault), cut == size);
    }
}

static void every_float_must_be_finite(void **state) {
    (void)state;
    static uint8_t written[EB_MAX_ROW];
    const uint32_t patterns[] = {0x7f800000, 0xff800000, 0x7fc00000, 0xff800001,
                                 0x7f7fffff, 0x80000000, 0x00000001};
    const size_t in_message[] = {0, 10, 14, 18, 22, 26, 30};
    for (size_t p = 0; p < 7; p++) {
        for (size_t i = 0; i < 7; i++) {
            uint8_t bytes[128];
            eb_row_fault fault;
            const size_t size = from_hex(GOLDEN, bytes);
            const size_t expected = p < 4 ? 0 : size;
            eb_store32(bytes + in_message[i], patterns[p]);
            assert_int_equal(eb_rows_check(format(), (eb_slice){bytes, size}, &fault),
                             expected != 0);
            All row = SAMPLE;
            memcpy((char *)&row + (i == 0 ? offsetof(All, f) : offsetof(All, v) + 4 * (i - 1)),
                   &patterns[p], 4);
            assert_int_equal(encode(written, &row, &fault), expected);
        }
    }
}

static void a_double_must_be_finite(void **state) {
    (void)state;
    static uint8_t written[EB_MAX_ROW];
    const uint64_t patterns[] = {0x7ff0000000000000, 0xfff0000000000001, 0x7fefffffffffffff};
    for (size_t p = 0; p < 3; p++) {
        All row = SAMPLE;
        eb_row_fault fault;
        memcpy(&row.d, &patterns[p], 8);
        assert_int_equal(encode(written, &row, &fault) != 0, p == 2);
    }
}

static void only_well_formed_utf8_passes(void **state) {
    (void)state;
    const char *const good[] = {"01",     "7f",     "c280",     "dfbf",    "e0a080",
                                "ed9fbf", "ee8080", "f0908080", "f48fbfbf"};
    const char *const bad[] = {"00",     "80",       "bf",       "c080",       "c1bf", "c2",
                               "c241",   "e09fbf",   "eda080",   "edbfbf",     "e282", "e282c0",
                               "f09f98", "f08fbfbf", "f4908080", "f888808080", "ff"};
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        const size_t size = from_hex(good[i], bytes);
        assert_int_equal(eb_text_prefix(bytes, size), size);
    }
    for (size_t at = 0; at < 20; at++) {
        for (int byte = 0; byte < 256; byte++) {
            uint8_t line[20];
            memset(line, 'a', sizeof line);
            line[at] = (uint8_t)byte;
            assert_int_equal(eb_text_prefix(line, 20), byte != 0 && byte < 128 ? 20 : at);
        }
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(eb_text_prefix(bytes, from_hex(bad[i], bytes)), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_its_golden_bytes),
        cmocka_unit_test(every_float_must_be_finite),
        cmocka_unit_test(a_double_must_be_finite),
        cmocka_unit_test(only_well_formed_utf8_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
