#include "sides.h"

#include <stdlib.h>

const eb_address *pick_targets(size_t entities, uint64_t seed) {
    static eb_address targets[TARGETS];
    for (size_t i = 0; i < TARGETS; i++) {
        targets[i] = 1 + random_next(&seed) % entities;
    }
    return targets;
}

const Hit *make_volley(void) {
    static Hit volley[BATCH];
    for (uint32_t i = 0; i < BATCH; i++) {
        volley[i].amount = i;
    }
    return volley;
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

bench_result c_post(size_t batch, uint64_t seed) {
    uint64_t sum = seed;
    eb_bus *bus = populate(1, &sum, false);
    eb_inbox *inbox = eb_inbox_create_single(bus, batch * 64);
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS;) {
        for (size_t left = batch; left != 0; left--, i++) {
            eb_post(inbox, 1, Hit, i, 1, 2, 3);
        }
        eb_update(bus, 0);
    }
    return finish(bus, start, SENDS, sum);
}

bench_result c_read(size_t batch, uint64_t seed) {
    uint64_t sum = 0;
    eb_bus *bus = eb_bus_create(NULL);
    eb_reader *reader = eb_reader_create(bus, Hit);
    const eb_address *targets = pick_targets(1000, seed);
    const Hit *volley = make_volley();
    const double start = bench_now();
    for (size_t sent = 0; sent < SENDS; sent += batch) {
        eb_enqueue_many(bus, targets, batch, Hit, volley);
        eb_dispatch_queued(bus);
        size_t count = 0;
        const eb_address *victims = NULL;
        const Hit *hits = eb_read(reader, Hit, &count, &victims);
        for (size_t i = 0; i < count; i++) {
            sum += victims[i] + hits[i].amount;
        }
    }
    eb_reader_destroy(reader);
    return finish(bus, start, SENDS, sum);
}

bench_result c_retain(size_t entities, uint64_t seed) {
    uint64_t sum = 0;
    eb_bus *bus = populate(entities, &sum, false);
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS; i++) {
        eb_retain(bus, targets[i], Hit, i, 1, 2, 3);
    }
    return finish(bus, start, TARGETS, sum);
}

bench_result c_timers(size_t batch, uint64_t seed) {
    uint64_t sum = seed;
    eb_bus *bus = populate(1, &sum, false);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS;) {
        for (size_t left = batch; left != 0; left--, i++) {
            const eb_timer timer = eb_enqueue_after(bus, 5, 1, Hit, i, 1, 2, 3);
            if (i % 2 == 0) {
                eb_cancel(bus, timer);
            } else {
                eb_reschedule(bus, timer, 0.5);
            }
        }
        eb_update(bus, 1);
    }
    return finish(bus, start, TARGETS, sum);
}

static void award(const eb_action_context *ctx) {
    const scaled *self = ctx->user;
    *self->sum += self->scale * (uint64_t)ctx->params[0].number + ctx->entity;
}

// The state is on the stack, but the action is told of its end, as a lambda must be.
static void keep(void *state) {
    (void)state;
}

bench_result c_action(size_t entities, uint64_t seed) {
    uint64_t sum = 0;
    eb_bus *bus = eb_bus_create(NULL);
    eb_wires *wires = eb_wires_create(bus, NULL);
    const eb_param amount = {.name = "amount", .type = EB_PARAM_NUMBER};
    scaled state = {&sum, 1};
    eb_register_action(wires, &(eb_action){.name = "award",
                                           .run = award,
                                           .user = &state,
                                           .params = &amount,
                                           .param_count = 1,
                                           .destroy = keep});
    for (eb_address entity = 1; entity <= entities; entity++) {
        eb_add_wire(wires, entity, &(eb_wire){.event = "bench.Hit", .action = "award", .arg = "3"});
    }
    eb_wires_play(wires, true);
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS; i++) {
        eb_emit(bus, targets[i], Hit, i, 1, 2, 3);
    }
    return finish(bus, start, TARGETS, sum);
}

bench_result c_rows(size_t batch, uint64_t seed) {
    uint64_t sum = seed;
    eb_bus *bus = eb_bus_create(NULL);
    eb_endpoint *server = eb_server_create(bus, NULL);
    eb_endpoint *client = eb_client_create(bus, NULL);
    eb_table_declare(server, Shot, .take_limit = (uint32_t)batch);
    eb_table_declare(client, Shot, .send_limit = (uint32_t)batch);
    eb_loopback_connect(client, server, NULL, 0);
    eb_endpoint_flush(client);
    eb_endpoint_advance(server, 0);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS;) {
        eb_endpoint_advance(client, 0);
        for (size_t left = batch; left != 0; left--, i++) {
            eb_push(client, Shot, 7, i, 1);
        }
        eb_endpoint_flush(client);
        eb_endpoint_advance(server, 0);
        for (int system = 0; system < READS; system++) {
            const Shot_rows shots = eb_rows(server, Shot);
            for (size_t row = 0; row < shots.count; row++) {
                sum += shots.target[row] + shots.amount[row];
            }
        }
    }
    return finish(bus, start, TARGETS, sum);
}
