#include "sides.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ROUNDS = 9, POSTS = 1 << 20, CACHE_LINE = 64 };

// The producers must not share a cache line with it.
_Alignas(CACHE_LINE) uint64_t sum;

bench_result per_operation(void (*round)(void *state), void *state, size_t operations) {
    const double cost = bench_time(round, state, ROUNDS) / (double)operations;
    return (bench_result){cost, sum};
}

typedef struct stream {
    channel way;
    size_t producers;
    _Atomic size_t started;
    _Alignas(CACHE_LINE) _Atomic uint64_t heard;
} stream;

static void *produce(void *state) {
    stream *self = state;
    const size_t producer = atomic_fetch_add(&self->started, 1);
    const uint64_t share = POSTS / self->producers;
    for (uint64_t posted = 0; posted < share;) {
        const uint64_t allowed = (atomic_load(&self->heard) + BACKLOG) / self->producers;
        const uint64_t end = allowed < share ? allowed : share;
        if (end == posted) {
            sched_yield();
        }
        self->way.post(self->way.state, producer, posted, end);
        posted = end;
    }
    return NULL;
}

static void consume(void *state) {
    stream *self = state;
    const size_t producers = self->producers;
    const uint64_t start = sum;
    pthread_t threads[MAX_PRODUCERS];
    atomic_store(&self->started, 0);
    atomic_store(&self->heard, 0);
    for (size_t i = 0; i < producers; i++) {
        if (pthread_create(&threads[i], NULL, produce, self) != 0) {
            abort();
        }
    }
    while (sum - start < POSTS) {
        self->way.deliver(self->way.state);
        atomic_store(&self->heard, sum - start);
        sched_yield();
    }
    for (size_t i = 0; i < producers; i++) {
        pthread_join(threads[i], NULL);
    }
}

bench_result time_posts(const channel *way, size_t producers) {
    stream self = {.way = *way, .producers = producers};
    return per_operation(consume, &self, POSTS);
}
