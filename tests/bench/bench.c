#include "bench.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_SAMPLES = 9, MAX_SAMPLES = 99 };

double bench_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

double bench_time(void (*round)(void *state), void *state, size_t rounds) {
    double times[UINT8_MAX];
    rounds = rounds < UINT8_MAX ? rounds : UINT8_MAX;
    round(state);
    for (size_t i = 0; i < rounds; i++) {
        const double start = bench_now();
        round(state);
        times[i] = bench_now() - start;
    }
    return bench_median(times, rounds);
}

void *bench_array(size_t count, size_t size) {
    void *array = calloc(count, size);
    if (array == NULL) {
        abort();
    }
    return array;
}

// A fresh exec gives each sample its own heap and address layout.
static bool sample(const char *program, size_t row, size_t side, size_t seed, bench_result *out) {
    int ends[2];
    if (pipe(ends) != 0) {
        return false;
    }
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        char words[3][24];
        snprintf(words[0], sizeof words[0], "%zu", row);
        snprintf(words[1], sizeof words[1], "%zu", side);
        snprintf(words[2], sizeof words[2], "%zu", seed);
        dup2(ends[1], STDOUT_FILENO);
        execl(program, program, "--sample", words[0], words[1], words[2], (char *)NULL);
        _exit(1);
    }
    close(ends[1]);
    char line[128] = "";
    const bool answered = read(ends[0], line, sizeof line - 1) > 0;
    close(ends[0]);
    char *rest = NULL;
    out->cost = strtod(line, &rest);
    out->checksum = strtoull(rest, NULL, 10);
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0 && answered;
}

static double print_costs(double *costs, size_t samples) {
    const double median = bench_median(costs, samples);
    const int decimals = (median < 100) + (median < 10);
    printf(" %.*f (%.*f to %.*f) |", decimals, median, decimals, costs[0], decimals,
           costs[samples - 1]);
    return median;
}

static bool run_row(const char *program, const bench_row *row, size_t number, size_t samples) {
    double costs[BENCH_SIDES][MAX_SAMPLES];
    size_t sides = 0;
    while (sides < BENCH_SIDES && row->sides[sides].run != NULL) {
        sides++;
    }
    for (size_t i = 0; i < samples; i++) {
        bench_result results[BENCH_SIDES];
        for (size_t side = 0; side < sides; side++) {
            if (!sample(program, number, side, i + 1, &results[side]) ||
                results[side].checksum != results[0].checksum) {
                fprintf(stderr, "%s: %s failed, or its checksum differs\n", row->name,
                        row->sides[side].name);
                return false;
            }
            costs[side][i] = results[side].cost;
        }
    }
    printf("| %s | %s |", row->name, row->unit);
    const double ours = print_costs(costs[0], samples);
    if (sides < 2) {
        printf(" | | | |\n");
        return true;
    }
    const size_t best =
        sides > 2 && bench_median(costs[2], samples) < bench_median(costs[1], samples) ? 2 : 1;
    printf(" %s |", row->sides[best].name);
    const double ratio = print_costs(costs[best], samples) / ours;
    printf(" %.2f |", ratio);
    if (row->target > 0) {
        printf(" %.2f%s", row->target, ratio < row->target ? ", missed" : "");
    }
    printf(" |\n");
    return true;
}

static int run_sample(char **words, const bench_row *rows, size_t count) {
    const size_t row = strtoul(words[0], NULL, 10);
    const size_t side = strtoul(words[1], NULL, 10);
    if (row >= count || side >= BENCH_SIDES || rows[row].sides[side].run == NULL) {
        fprintf(stderr, "there is no such row or side\n");
        return 2;
    }
    const bench_result result =
        rows[row].sides[side].run(rows[row].size, strtoull(words[2], NULL, 10));
    printf("%.9g %llu\n", result.cost, (unsigned long long)result.checksum);
    return 0;
}

int bench_main(int argc, char **argv, const bench_row *rows, size_t count) {
    if (argc == 5 && strcmp(argv[1], "--sample") == 0) {
        return run_sample(argv + 2, rows, count);
    }
    const bool counted = argc > 2 && strcmp(argv[1], "--samples") == 0;
    const size_t samples = counted ? strtoul(argv[2], NULL, 10) : DEFAULT_SAMPLES;
    const char *filter = argc > (counted ? 3 : 1) ? argv[argc - 1] : "";
    if (samples < 1 || samples > MAX_SAMPLES) {
        fprintf(stderr, "--samples takes 1 to %d\n", MAX_SAMPLES);
        return 2;
    }
    printf("| Workload | Unit | libeventbus | Baseline | Its cost | Ratio | Target |\n"
           "| --- | --- | --- | --- | --- | --- | --- |\n");
    for (size_t i = 0; i < count; i++) {
        if (strstr(rows[i].name, filter) != NULL && !run_row(argv[0], &rows[i], i, samples)) {
            return 1;
        }
    }
    return 0;
}
