// Runs the suites that the build lists, as in -DSUITES='SUITE(delivery) SUITE(queue)'.
#include "stage.h"

#define SUITE(name) extern const stage_suite name##_suite;
SUITES
#undef SUITE

int main(int argc, char **argv) {
#define SUITE(name) &name##_suite,
    static const stage_suite *const suites[] = {SUITES NULL};
    return stage_main(suites, argc, argv);
}
