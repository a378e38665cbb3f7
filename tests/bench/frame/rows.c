// Inboxes, watchers and timers, each beside the plain code that a game would otherwise have.
#include <bench.h>
#include <eventbus/eventbus.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

EB_EVENT(Hit, "bench.Hit", (uint32_t, amount), (uint32_t, kind), (uint64_t, source));

enum { ROUNDS = 9, POSTS = 1 << 20, INBOX_BYTES = 1 << 20, POST_BYTES = 40, UPDATES = 1000 };

static uint64_t sum;

static void on_hit(Hit *hit, eb_context *ctx) {
    (void)ctx;
    sum += hit->amount;
}

static eb_bus *listening_bus(void) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, EB_WORLD, Hit, on_hit);
    return bus;
}

static bench_result per_operation(void (*round)(void *state), void *state, size_t operations) {
    const double cost = bench_time(round, state, ROUNDS) / (double)operations;
    return (bench_result){cost, sum};
}

// A producer keeps within the inbox's size on both sides, so neither measures a full one.
typedef struct stream {
    eb_bus *bus;
    eb_inbox *inbox; // NULL for the mutex.
    pthread_mutex_t mutex;
    _Alignas(64) _Atomic uint64_t heard;
} stream;

static void *produce(void *state) {
    stream *self = state;
    uint64_t allowed = 0;
    for (uint64_t i = 0; i < POSTS; i++) {
        while (i == allowed) {
            allowed = atomic_load(&self->heard) + INBOX_BYTES / POST_BYTES - 2;
        }
        if (self->inbox != NULL) {
            eb_post(self->inbox, EB_WORLD, Hit, 1, 1, i);
        } else {
            pthread_mutex_lock(&self->mutex);
            eb_enqueue(self->bus, EB_WORLD, Hit, 1, 1, i);
            pthread_mutex_unlock(&self->mutex);
        }
    }
    return NULL;
}

static void consume(void *state) {
    stream *self = state;
    const uint64_t start = sum;
    pthread_t producer;
    atomic_store(&self->heard, 0);
    pthread_create(&producer, NULL, produce, self);
    while (sum - start < POSTS) {
        if (self->inbox != NULL) {
            eb_update(self->bus, 0);
        } else {
            pthread_mutex_lock(&self->mutex);
            eb_update(self->bus, 0);
            pthread_mutex_unlock(&self->mutex);
        }
        atomic_store(&self->heard, sum - start);
        sched_yield();
    }
    pthread_join(producer, NULL);
}

static bench_result by_mutex(size_t size, uint64_t seed) {
    (void)size, (void)seed;
    stream self = {.bus = listening_bus(), .mutex = PTHREAD_MUTEX_INITIALIZER};
    return per_operation(consume, &self, POSTS);
}

static bench_result by_inbox(size_t size, uint64_t seed) {
    (void)size, (void)seed;
    stream self = {.bus = listening_bus()};
    self.inbox = eb_inbox_create(self.bus, INBOX_BYTES);
    return per_operation(consume, &self, POSTS);
}

typedef struct condition {
    bool (*predicate)(void *user);
    void *user;
} condition;

typedef struct scene {
    eb_bus *bus;
    size_t count;
    condition *conditions;
    uint64_t seed;
} scene;

static bool has_arrived(void *position) {
    sum++;
    return *(const float *)position > 100;
}

static void never_called(void *user) {
    (void)user;
    sum = 0;
}

static scene watch(size_t count) {
    scene self = {eb_bus_create(NULL), count, bench_array(count, sizeof(condition)), 0};
    float *positions = bench_array(count, sizeof *positions);
    for (size_t i = 0; i < count; i++) {
        self.conditions[i] = (condition){has_arrived, &positions[i]};
        eb_watch(self.bus, has_arrived, never_called, .user = &positions[i]);
    }
    return self;
}

static void poll_watchers(void *state) {
    const scene *self = state;
    for (size_t done = 0; done < POSTS; done += self->count) {
        eb_poll_watchers(self->bus);
    }
}

static void poll_bare(void *state) {
    const scene self = *(scene *)state;
    for (size_t done = 0; done < POSTS; done += self.count) {
        for (size_t i = 0; i < self.count; i++) {
            if (self.conditions[i].predicate(self.conditions[i].user)) {
                never_called(self.conditions[i].user);
            }
        }
    }
}

static bench_result poll_with(void (*round)(void *state), size_t size) {
    scene self = watch(size);
    return per_operation(round, &self, (POSTS + size - 1) / size * size);
}

static bench_result by_watchers(size_t size, uint64_t seed) {
    (void)seed;
    return poll_with(poll_watchers, size);
}

static bench_result by_loop(size_t size, uint64_t seed) {
    (void)seed;
    return poll_with(poll_bare, size);
}

// The pending timers are due within a day, and the rounds stay far short of the first.
static scene pending_timers(size_t count, uint64_t seed) {
    scene self = {listening_bus(), count, NULL, seed};
    for (size_t i = 0; i < count; i++) {
        eb_enqueue_after(self.bus, 3600 + random_below(&self.seed, 80000), EB_WORLD, Hit, 1);
    }
    return self;
}

static void idle(void *state) {
    for (size_t i = 0; i < UPDATES; i++) {
        eb_update(((scene *)state)->bus, 1.0 / 60);
    }
}

static void set_and_fire(void *state) {
    scene *self = state;
    for (size_t i = 0; i < UPDATES; i++) {
        eb_enqueue_after(self->bus, random_below(&self->seed, 1000) / 1000.0, EB_WORLD, Hit, 1);
    }
    for (size_t i = 0; i < 60; i++) {
        eb_update(self->bus, 1.0 / 60);
    }
}

static void set_and_cancel(void *state) {
    scene *self = state;
    eb_timer timers[UPDATES];
    for (size_t i = 0; i < UPDATES; i++) {
        timers[i] = eb_enqueue_after(self->bus, random_below(&self->seed, 80000), EB_WORLD, Hit, 1);
    }
    for (size_t i = 0; i < UPDATES; i++) {
        sum += eb_cancel(self->bus, timers[i]);
    }
}

#define AMONG_TIMERS(round)                                                                        \
    static bench_result round##_among(size_t size, uint64_t seed) {                                \
        scene self = pending_timers(size, seed);                                                   \
        return per_operation(round, &self, UPDATES);                                               \
    }
AMONG_TIMERS(idle)
AMONG_TIMERS(set_and_fire)
AMONG_TIMERS(set_and_cancel)

static const bench_row rows[] = {
    {"Inbox, one producer", "ns", 0, 2, {{"ours", by_inbox}, {"mutex", by_mutex}}},
    {"Poll 1,000 watchers", "ns", 1000, 0.67, {{"ours", by_watchers}, {"bare loop", by_loop}}},
    {"Poll 100,000 watchers", "ns", 100000, 0.67, {{"ours", by_watchers}, {"bare loop", by_loop}}},
    {"Idle update, 1,000 timers pending", "ns", 1000, 0, {{"ours", idle_among}}},
    {"Idle update, 1,000,000 timers pending", "ns", 1000000, 0, {{"ours", idle_among}}},
    {"Set and fire a timer, 1,000 pending", "ns", 1000, 0, {{"ours", set_and_fire_among}}},
    {"Set and fire a timer, 1,000,000 pending", "ns", 1000000, 0, {{"ours", set_and_fire_among}}},
    {"Set and cancel a timer, 1,000 pending", "ns", 1000, 0, {{"ours", set_and_cancel_among}}},
    {"Set and cancel a timer, 1,000,000 pending",
     "ns",
     1000000,
     0,
     {{"ours", set_and_cancel_among}}},
};

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
