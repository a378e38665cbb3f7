// What the sides of the timer and inbox rows share, and the peers' sides.
#ifndef BENCH_FRAME_SIDES_H
#define BENCH_FRAME_SIDES_H

#include <bench.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TIMERS = 1000, // Set in one round.
    MAX_PRODUCERS = 2,
    BACKLOG = 1 << 14, // The most posts that wait at one time, so no side measures a full queue.
};

// What every observer adds to. It is the checksum.
extern uint64_t sum;

// Times rounds of `operations` each, and gives the nanoseconds of one.
bench_result per_operation(void (*round)(void *state), void *state, size_t operations);

// Seconds, for a timer that fires within the round.
static inline double short_delay(uint64_t *seed) {
    return random_below(seed, 1000) * 0.001;
}

// For a timer that stays pending through all the rounds.
static inline double distant_delay(uint64_t *seed) {
    return 3600 + random_below(seed, 80000);
}

// For a timer that is cancelled, from among the pending ones.
static inline double any_delay(uint64_t *seed) {
    return random_below(seed, 80000);
}

// A way from other threads to an observer, which adds 1 to the sum for each post.
typedef struct channel {
    void *state;
    void (*post)(void *state, size_t producer, uint64_t first, uint64_t end); // One at a time.
    void (*deliver)(void *state);                                             // All that waits.
} channel;

// The nanoseconds for each post, while producer threads post and this one delivers.
bench_result time_posts(const channel *way, size_t producers);

bench_result libev_set_and_fire(size_t pending, uint64_t seed);
bench_result libev_set_and_cancel(size_t pending, uint64_t seed);
bench_result moodycamel_posts(size_t producers, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
