// Methods whose cost must not grow with what else scripts have registered.
#include "state.h"

#include <support/pages.h>

static void a_name_is_found_without_the_other_observers_of_its_address(void **state) {
    (void)state;
    eb_bus *bus = open_bus();
    lua_State *L = new_state_on(bus);
    run(L, "function hear() end bus:observe(1, 'rare', hear) "
           "for i = 1, 20000 do bus:observe(1, 'common', hear) end");
    assert_touches_few_pages(run(L, "assert(bus:has_observers(1, 'rare')) "
                                    "assert(not bus:has_observers(1, 'other')) "
                                    "bus:stop_observing(1, 'rare', hear) "
                                    "assert(not bus:has_observers(1, 'rare'))"));
    lua_close(L);
    close_bus(bus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_found_without_the_other_observers_of_its_address),
    };
    return cmocka_run_group_tests_name("reach", tests, NULL, NULL);
}
