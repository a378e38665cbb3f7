// Runs the suites in scripts/ on the module's own file, as the interpreter would load it.
#include "state.h"

// Each test gets a new bus. They run in the order of their names, and all failures are shown.
static const char runner[] =
    "local tests, names, failures = require(suite), {}, {}\n"
    "for name in pairs(tests) do names[#names + 1] = name end\n"
    "table.sort(names)\n"
    "for _, name in ipairs(names) do\n"
    "    local done, why = xpcall(tests[name], debug.traceback, require('eventbus').new())\n"
    "    failures[#failures + 1] = not done and ('%s: %s'):format(name, why) or nil\n"
    "end\n"
    "assert(#names > 0 and #failures == 0, table.concat(failures, '\\n'))";

static void run_suite(void **state) {
    lua_State *L = new_state();
    lua_pushstring(L, *state);
    lua_setglobal(L, "suite");
    run(L, runner);
    lua_close(L);
}

int run_engine_tests(void);
int run_limit_tests(void);
int run_memory_tests(void);
int run_table_tests(void);
int run_wires_tests(void);

int main(void) {
    const struct CMUnitTest tests[] = {
        {"events", run_suite, NULL, NULL, "events"},
        {"observers", run_suite, NULL, NULL, "observers"},
        {"frame", run_suite, NULL, NULL, "frame"},
        {"kinds", run_suite, NULL, NULL, "kinds"},
        {"time", run_suite, NULL, NULL, "time"},
        {"systems", run_suite, NULL, NULL, "systems"},
        {"tables", run_suite, NULL, NULL, "tables"},
        {"monkey", run_suite, NULL, NULL, "monkey"},
        {"pages", run_suite, NULL, NULL, "pages"},
        {"annotations", run_suite, NULL, NULL, "annotations"},
        {"wires", run_suite, NULL, NULL, "wires"},
    // These two use syntax that the other runtime lacks.
#if LUA_VERSION_NUM == 504
        {"closing", run_suite, NULL, NULL, "closing"},
#else
        {"cdata", run_suite, NULL, NULL, "cdata"},
#endif
    };
    return cmocka_run_group_tests_name("scripts", tests, NULL, NULL) + run_engine_tests() +
           run_limit_tests() + run_memory_tests() + run_table_tests() + run_wires_tests();
}
