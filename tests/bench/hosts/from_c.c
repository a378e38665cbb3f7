#include "sides.h"

#include <stdlib.h>

const eb_address *pick_targets(size_t entities, uint64_t seed) {
    static eb_address targets[TARGETS];
    for (size_t i = 0; i < TARGETS; i++) {
        targets[i] = 1 + random_next(&seed) % entities;
    }
    return targets;
}

static void add(Hit *hit, eb_context *ctx) {
    *(uint64_t *)ctx->user += hit->amount;
}

// What C writes in place of a lambda with two captures.
typedef struct scaled {
    uint64_t *sum;
    uint32_t scale;
} scaled;

static void add_scaled(Hit *hit, eb_context *ctx) {
    const scaled *self = ctx->user;
    *self->sum += (uint64_t)self->scale * hit->amount;
}

static inline void observe(eb_bus *bus, eb_address entity, uint64_t *sum, bool stateful) {
    scaled *state = stateful ? malloc(sizeof *state) : NULL;
    if (state != NULL) {
        *state = (scaled){sum, 1};
        eb_observe(bus, entity, Hit, add_scaled, .user = state, .destroy = free);
    } else {
        eb_observe(bus, entity, Hit, add, .user = sum);
    }
}

static eb_bus *populate(size_t entities, uint64_t *sum, bool stateful) {
    eb_bus *bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= entities; entity++) {
        observe(bus, entity, sum, stateful);
    }
    return bus;
}

static bench_result finish(eb_bus *bus, double start, size_t operations, uint64_t sum) {
    const double elapsed = bench_now() - start;
    eb_bus_destroy(bus);
    return (bench_result){elapsed / (double)operations, sum};
}

bench_result c_emit_world(size_t observers, uint64_t seed) {
    uint64_t sum = seed;
    eb_bus *bus = eb_bus_create(NULL);
    for (size_t i = 0; i < observers; i++) {
        eb_observe(bus, EB_WORLD, Hit, add, .user = &sum);
    }
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS; i++) {
        eb_emit(bus, EB_WORLD, Hit, i, 1, 2, 3);
    }
    return finish(bus, start, SENDS, sum);
}

static bench_result emit_entity(size_t entities, uint64_t seed, bool stateful) {
    uint64_t sum = 0;
    eb_bus *bus = populate(entities, &sum, stateful);
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS; i++) {
        eb_emit(bus, targets[i % TARGETS], Hit, i, 1, 2, 3);
    }
    return finish(bus, start, SENDS, sum);
}

bench_result c_emit_entity(size_t entities, uint64_t seed) {
    return emit_entity(entities, seed, false);
}

bench_result c_emit_stateful(size_t entities, uint64_t seed) {
    return emit_entity(entities, seed, true);
}

bench_result c_enqueue(size_t entities, uint64_t seed) {
    uint64_t sum = 0;
    eb_bus *bus = populate(entities, &sum, false);
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 1; i <= SENDS; i++) {
        eb_enqueue(bus, targets[i % TARGETS], Hit, i, 1, 2, 3);
        if (i % BATCH == 0) {
            eb_dispatch_queued(bus);
        }
    }
    return finish(bus, start, SENDS, sum);
}

static inline bench_result spawn(size_t observers, uint64_t seed, bool stateful) {
    uint64_t sum = seed;
    eb_bus *bus = eb_bus_create(NULL);
    const double start = bench_now();
    for (uint32_t entity = 1; entity <= SPAWNS; entity++) {
        for (size_t i = 0; i < observers; i++) {
            observe(bus, entity, &sum, stateful);
        }
        eb_emit(bus, entity, Hit, entity, 1, 2, 3);
        eb_despawn(bus, entity);
    }
    return finish(bus, start, SPAWNS, sum);
}

bench_result c_spawn(size_t observers, uint64_t seed) {
    return spawn(observers, seed, false);
}

bench_result c_spawn_stateful(size_t observers, uint64_t seed) {
    return spawn(observers, seed, true);
}
