// Usage: test-model [OPERATIONS [FIRST-SEED [TEST-PATTERN]]]
#include "model.h"

#include <stdlib.h>

static uint64_t operations = 100000;
static uint64_t first_seed = 1;

static void play_episodes(int (*play)(uint64_t seed)) {
    uint64_t played = 0;
    for (uint64_t seed = first_seed; played < operations; seed++) {
        played += (uint64_t)play(seed);
    }
}

static void the_bus_does_what_the_reference_does(void **state) {
    (void)state;
    play_episodes(script_compare);
}

static void nothing_is_lost_in_a_riot(void **state) {
    (void)state;
    play_episodes(script_riot);
}

static void a_load_is_followed_by_what_followed_the_save(void **state) {
    (void)state;
    play_episodes(script_rewind);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bus_does_what_the_reference_does),
        cmocka_unit_test(nothing_is_lost_in_a_riot),
        cmocka_unit_test(a_load_is_followed_by_what_followed_the_save),
    };
    operations = argc > 1 ? strtoull(argv[1], NULL, 10) : operations;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : first_seed;
    if (argc > 3) {
        cmocka_set_test_filter(argv[3]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
