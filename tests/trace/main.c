#include "suites.h"

int main(void) {
    return test_counts() + test_dump() + test_zones() != 0;
}
