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
    void *array = calloc(count > 0 ? count : 1, size);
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

static void print_cost(double cost) {
    printf("%.*f", (cost < 100) + (cost < 10) + (cost < 1), cost);
}

// The costs of a row's sides, in the order of the samples.
typedef struct measures {
    double costs[BENCH_SIDES][MAX_SAMPLES];
    size_t samples;
} measures;

typedef struct spread {
    double median, low, high;
} spread;

static spread spread_of(const double *values, size_t count) {
    double sorted[MAX_SAMPLES];
    memcpy(sorted, values, count * sizeof *values);
    const double median = bench_median(sorted, count);
    return (spread){median, sorted[0], sorted[count - 1]};
}

static double median_of(const measures *taken, size_t side) {
    return spread_of(taken->costs[side], taken->samples).median;
}

static void print_costs(const measures *taken, size_t side) {
    const spread costs = spread_of(taken->costs[side], taken->samples);
    print_cost(costs.median);
    printf(" (");
    print_cost(costs.low);
    printf(" to ");
    print_cost(costs.high);
    printf(") | ");
}

// The ratio of the medians, and the extremes among the pairs of samples that ran together.
static void print_ratio(const measures *taken, size_t peer, double target) {
    double ratios[MAX_SAMPLES];
    for (size_t i = 0; i < taken->samples; i++) {
        ratios[i] = taken->costs[peer][i] / taken->costs[0][i];
    }
    const spread pairs = spread_of(ratios, taken->samples);
    const double ratio = median_of(taken, peer) / median_of(taken, 0);
    const int decimals = ratio < 0.1 ? 4 : 2;
    printf("%.*f (%.*f to %.*f) | ", decimals, ratio, decimals, pairs.low, decimals, pairs.high);
    if (target > 0) {
        printf("%.2f%s ", target, ratio < target ? ", missed" : "");
    }
    printf("|");
}

// Gives 0, which is our side, if the row has no peer.
static size_t best_peer(const bench_row *row, const measures *taken) {
    size_t best = 0;
    for (size_t side = 1; side < BENCH_SIDES; side++) {
        if (row->sides[side].run != NULL && row->sides[side].name[0] != '(' &&
            (best == 0 || median_of(taken, side) < median_of(taken, best))) {
            best = side;
        }
    }
    return best;
}

static void print_row(const bench_row *row, const measures *taken) {
    printf("| %s | %s | ", row->name, row->unit);
    print_costs(taken, 0);
    const size_t best = best_peer(row, taken);
    if (best == 0) {
        printf("| | | |");
    } else {
        printf("%s | ", row->sides[best].name);
        print_costs(taken, best);
        print_ratio(taken, best, row->target);
    }
    const char *separator = "";
    for (size_t side = 1; side < BENCH_SIDES; side++) {
        if (side == best || row->sides[side].name == NULL) {
            continue;
        }
        printf("%s %s ", separator, row->sides[side].name);
        if (row->sides[side].run == NULL) {
            printf("is not installed");
        } else {
            print_cost(median_of(taken, side));
        }
        separator = ";";
    }
    printf(" |\n");
}

static bool run_row(const char *program, const bench_row *row, size_t number, size_t samples) {
    measures taken = {.samples = samples};
    for (size_t i = 0; i < samples; i++) {
        bench_result results[BENCH_SIDES] = {{0}};
        for (size_t side = 0; side < BENCH_SIDES; side++) {
            if (row->sides[side].run == NULL) {
                continue;
            }
            const bool ran = sample(program, number, side, i + 1, &results[side]);
            if (!ran || results[side].checksum != results[0].checksum) {
                fprintf(stderr, "%s: %s %s\n", row->name, row->sides[side].name,
                        ran ? "has another checksum than ours" : "failed");
                return false;
            }
            taken.costs[side][i] = results[side].cost;
        }
    }
    print_row(row, &taken);
    return true;
}

// A word of digits is a position in a list. Any other is a part of a name.
static bool picks_out(const char *word, size_t position, const char *name) {
    char *rest = NULL;
    const size_t number = strtoul(word, &rest, 10);
    return rest != word && *rest == '\0' ? number == position : strstr(name, word) != NULL;
}

static int run_sample(char **words, const bench_row *rows, size_t count) {
    for (size_t row = 0; row < count; row++) {
        for (size_t side = 0; side < BENCH_SIDES; side++) {
            const bench_side *found = &rows[row].sides[side];
            if (found->run != NULL && picks_out(words[0], row, rows[row].name) &&
                picks_out(words[1], side, found->name)) {
                const uint64_t seed = words[2] != NULL ? strtoull(words[2], NULL, 10) : 1;
                const bench_result result = found->run(rows[row].size, seed);
                printf("%.9g %llu\n", result.cost, (unsigned long long)result.checksum);
                return 0;
            }
        }
    }
    fprintf(stderr, "there is no such row or side\n");
    return 2;
}

static int print_help(const char *program, const bench_row *rows, size_t count) {
    printf("%s [--samples N] [ROW...]\n"
           "    Runs these rows, or all, with N processes for each side. The default is %d.\n"
           "%s --sample ROW SIDE [SEED]\n"
           "    Runs one side in this process, for a profiler, and prints its cost and checksum.\n"
           "ROW and SIDE are a number, from 0, or a part of a name:\n",
           program, DEFAULT_SAMPLES, program);
    for (size_t row = 0; row < count; row++) {
        printf("%3zu %s:", row, rows[row].name);
        for (size_t side = 0; side < BENCH_SIDES && rows[row].sides[side].name != NULL; side++) {
            printf("%s %s", side > 0 ? ";" : "", rows[row].sides[side].name);
        }
        printf("\n");
    }
    return 0;
}

int bench_main(int argc, char **argv, const bench_row *rows, size_t count) {
    if ((argc == 4 || argc == 5) && strcmp(argv[1], "--sample") == 0) {
        return run_sample(argv + 2, rows, count);
    }
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        return print_help(argv[0], rows, count);
    }
    const bool counted = argc > 2 && strcmp(argv[1], "--samples") == 0;
    const size_t samples = counted ? strtoul(argv[2], NULL, 10) : DEFAULT_SAMPLES;
    if (samples < 1 || samples > MAX_SAMPLES) {
        fprintf(stderr, "--samples takes 1 to %d\n", MAX_SAMPLES);
        return 2;
    }
    const int first_word = counted ? 3 : 1;
    size_t ran = 0;
    for (size_t i = 0; i < count; i++) {
        bool chosen = first_word == argc;
        for (int word = first_word; word < argc; word++) {
            chosen = chosen || picks_out(argv[word], i, rows[i].name);
        }
        if (chosen && ran++ == 0) {
            printf("| Workload | Unit | libeventbus | Best peer | Its cost | Ratio | Target | "
                   "Other costs |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n");
        }
        if (chosen && !run_row(argv[0], &rows[i], i, samples)) {
            return 1;
        }
    }
    if (ran == 0) {
        fprintf(stderr, "there is no such row; --help lists them\n");
        return 2;
    }
    return 0;
}
