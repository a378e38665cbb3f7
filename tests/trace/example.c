// Reads the file that examples/trace has written.
#include "outline.h"

static void assert_field(const json_t *trace, const char *slice, const char *name, json_t *value) {
    const json_t *fields = json_object_get(args_of(trace, slice), "fields");
    assert_true(json_equal(json_object_get(fields, name), value));
    json_decref(value);
}

static void the_example_nests_links_and_escapes(void **state) {
    json_t *trace = json_load_file(*state, JSON_REJECT_DUPLICATES, NULL);
    assert_string_equal(outline_of(trace),
                        "|frame||frame|"
                        "enqueue game.Exploded@3(1>)"
                        "game.Exploded@3(>1 blast@3("
                        "game.Damaged@1(armour@1()health@1(enqueue game.Said@1(2>)))"
                        "game.Damaged@2(health@2(enqueue game.Said@2(3>)unheard eb.on_despawn@2()))"
                        "unheard game.Damaged@3()))"
                        "|frame|"
                        "game.Said@1(>2 subtitles@1())"
                        "dropped game.Said@2(>3 )"
                        "|frame|");
    assert_field(trace, "game.Said", "line", json_string("\"Aïe!\"\n\\o/"));
    assert_field(trace, "armour", "amount", json_integer(30));
    assert_field(trace, "health", "amount", json_real(7.5));
    json_decref(trace);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_example_nests_links_and_escapes, argv[argc - 1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
