// Runs the suites that the build lists, as in -DSUITES='SUITE(delivery) SUITE(queue)'.
#include "stage.h"

#define SUITE(name) extern const stage_suite name##_suite;
SUITES
#undef SUITE

static void odd(long *p) { (void)p; }
int main(int argc, char **argv) {
 void (*volatile w)(int *) = (void (*)(int *))(void (*)(void))odd; w(0);
#define SUITE(name) &name##_suite,
    static const stage_suite *const suites[] = {SUITES NULL};
    return stage_main(suites, argc, argv);
}
