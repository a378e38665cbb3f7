// Runs the suites that the build lists in SUITES.
#define SUITE(name) int run_##name##_tests();
SUITES
#undef SUITE

int main() {
    int failures = 0;
#define SUITE(name) failures += run_##name##_tests();
    SUITES
    return failures != 0;
}
