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
    "    collectgarbage('incremental')\n"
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
int run_memory_tests(void);

int main(void) {
    const struct CMUnitTest tests[] = {
        {"events", run_suite, NULL, NULL, "events"},
        {"observers", run_suite, NULL, NULL, "observers"},
        {"frame", run_suite, NULL, NULL, "frame"},
    };
    return cmocka_run_group_tests_name("scripts", tests, NULL, NULL) + run_engine_tests() +
           run_memory_tests();
}
