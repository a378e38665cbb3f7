// The harness of every benchmark. Each sample is a process of its own, and the sides alternate.
#ifndef BENCH_H
#define BENCH_H

#include <support/random.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_result {
    double cost;       // In the row's unit. Lower is better.
    uint64_t checksum; // Must be the same on every side of the row.
} bench_result;

// A side with a name and no function is a peer that is not installed.
typedef struct bench_side {
    const char *name;
    bench_result (*run)(size_t size, uint64_t seed);
} bench_side;

// Names a side that is shown but is no peer, since it cannot do the whole job.
#define BENCH_ASIDE(name) "(" name ")"

enum { BENCH_SIDES = 6 };

typedef struct bench_row {
    const char *name;
    const char *unit;
    size_t size;
    double target;                 // For peer / ours, or zero. "Within 2x" is 0.5.
    bench_side sides[BENCH_SIDES]; // Ours, then any peers, of which the best one counts.
} bench_row;

// Nanoseconds on a steady clock.
double bench_now(void);

// The median. This sorts the values.
double bench_median(double *values, size_t count);

// Calls `round` once to warm up and then `rounds` times, up to 255, and gives the median time of
// one.
double bench_time(void (*round)(void *state), void *state, size_t rounds);

// Zeroed memory. A benchmark that cannot get it exits.
void *bench_array(size_t count, size_t size);

// Runs rows and prints a Markdown table. `PROGRAM --help` tells how to choose them.
int bench_main(int argc, char **argv, const bench_row *rows, size_t count);

#ifdef __cplusplus
}
#endif

#endif
