// The hash index: how far a lookup walks, whatever kinds of id it holds.
#include "base/map.h"
#include "core/families.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { KEYS = 20000 };

// The records that a lookup of this key reads.
static size_t steps_to(const eb_map *map, uint64_t key) {
    size_t steps = 1;
    uint32_t number = *eb_index_cell(&map->index, key);
    for (; number != 0 && eb_chain_key(eb_map_chain(map), number) != key; steps++) {
        number = *eb_chain_link(eb_map_chain(map), number);
    }
    assert_int_not_equal(number, 0);
    return steps;
}

static void add_family(eb_memory *memory, eb_map *map, int family) {
    for (uint64_t i = 1; i <= KEYS; i++) {
        assert_non_null(eb_map_add(memory, map, family_id(family, i)));
    }
}

static void assert_short_chains(const eb_map *map, int family) {
    size_t steps = 0;
    for (uint64_t i = 1; i <= KEYS; i++) {
        steps += steps_to(map, family_id(family, i));
    }
    assert_in_range(steps, KEYS, 2 * KEYS);
}

// With room reserved, the second family comes when the index will not be sized again.
static void any_family_may_follow_any_other(void **state) {
    (void)state;
    for (int pair = 0; pair < FAMILIES * FAMILIES * 2; pair++) {
        const int first = pair % FAMILIES;
        const int second = pair / FAMILIES % FAMILIES;
        eb_memory memory = {.allocator = eb_libc_allocator()};
        eb_map map;
        eb_map_init(&map, sizeof(eb_slot));
        assert_true(pair < FAMILIES * FAMILIES || eb_map_reserve(&memory, &map, (size_t)2 * KEYS));
        add_family(&memory, &map, first);
        add_family(&memory, &map, second);
        assert_short_chains(&map, first);
        assert_short_chains(&map, second);
        assert_int_equal(map.index.count, 2 * KEYS);
        eb_map_free(&memory, &map);
    }
}

static void a_new_generation_takes_the_cell_of_the_last(void **state) {
    (void)state;
    eb_memory memory = {.allocator = eb_libc_allocator()};
    eb_map map;
    eb_map_init(&map, sizeof(eb_slot));
    add_family(&memory, &map, FAMILY_DENSE);
    for (uint64_t index = 1; index <= KEYS; index++) {
        const uint64_t next = (index % 7 + 1) << 32 | index;
        const uint32_t *cell = eb_index_cell(&map.index, index);
        assert_non_null(eb_map_add(&memory, &map, next)); // The two overlap for a while.
        eb_map_remove(&map, eb_map_find(&map, index));
        assert_ptr_equal(eb_index_cell(&map.index, next), cell);
        assert_int_equal(steps_to(&map, next), 1);
    }
    eb_map_free(&memory, &map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_family_may_follow_any_other),
        cmocka_unit_test(a_new_generation_takes_the_cell_of_the_last),
    };
    return cmocka_run_group_tests_name("index", tests, NULL, NULL);
}
