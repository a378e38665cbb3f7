// Each runs the tests of one file, and returns how many failed.
#ifndef TRACE_SUITES_H
#define TRACE_SUITES_H

int test_counts(void);
int test_dump(void);
int test_zones(void);

#endif
