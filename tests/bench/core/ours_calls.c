// The basic calls of libeventbus, one at a time.
#include "ours.h"

scene populate(size_t entities, const uint64_t *addresses, uint64_t seed) {
    scene self = {.bus = eb_bus_create(NULL), .count = calls_among(entities)};
    self.order = picks(self.count, entities, seed);
    self.targets = bench_array(self.count, sizeof *self.targets);
    for (size_t i = 0; i < entities; i++) {
        eb_observe(self.bus, addresses != NULL ? addresses[i] : i + 1, Hit0, on_hit0);
    }
    for (size_t i = 0; i < self.count; i++) {
        self.targets[i] = addresses != NULL ? addresses[self.order[i]] : self.order[i] + 1;
    }
    return self;
}

// As when a file has several emits of the type, which then share a function.
static void call_emit_at_targets(void *state) {
    const scene self = *(scene *)state;
    for (size_t i = 0; i < self.count; i++) {
        eb_emit(self.bus, self.targets[i], Hit0, .amount = 3, .kind = 1, .source = i);
    }
}

FLATTEN void emit_at_targets(void *state) {
    call_emit_at_targets(state);
}

bench_result ours_entities(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_not_inlined(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    return per_operation(call_emit_at_targets, &self, self.count);
}

// The targets are the next as many ids, which nobody observes. Some find their seat empty, and the
// others find it taken.
bench_result ours_unheard(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    for (size_t i = 0; i < self.count; i++) {
        self.targets[i] += size;
    }
    return per_operation(emit_at_targets, &self, self.count);
}

static void emit_each(void *state) {
    const scene *self = state;
    eb_emit_each(self->bus, self->targets, self->count, Hit0, .amount = 3, .kind = 1);
}

bench_result ours_each(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    return per_operation(emit_each, &self, self.count);
}

static void emit_at_world(void *bus) {
    for (uint32_t i = 0; i < CALLS; i++) {
        eb_emit(bus, EB_WORLD, Hit0, .amount = i, .kind = 1, .source = i);
    }
}

bench_result ours_world(size_t size, uint64_t seed) {
    (void)seed;
    eb_bus *bus = eb_bus_create(NULL);
    for (size_t i = 0; i < size; i++) {
        eb_observe(bus, EB_WORLD, Hit0, on_hit0);
    }
    return per_operation(emit_at_world, bus, CALLS);
}

// The bus knows the type, as it does in a game where something else observes it.
bench_result ours_unobserved(size_t size, uint64_t seed) {
    (void)size, (void)seed;
    eb_bus *bus = eb_bus_create(NULL);
    eb_unobserve(bus, eb_observe(bus, EB_WORLD, Hit0, on_hit0));
    return per_operation(emit_at_world, bus, CALLS);
}

static void enqueue_and_dispatch(void *bus) {
    for (uint32_t pass = 0; pass < CALLS / QUEUED; pass++) {
        for (uint32_t i = 0; i < QUEUED; i += 4) {
            eb_enqueue(bus, EB_WORLD, Hit0, .amount = i, .kind = 1, .source = i);
            eb_enqueue(bus, EB_WORLD, Hit1, .amount = i, .kind = 1, .source = i);
            eb_enqueue(bus, EB_WORLD, Hit2, .amount = i, .kind = 1, .source = i);
            eb_enqueue(bus, EB_WORLD, Hit3, .amount = i, .kind = 1, .source = i);
        }
        eb_dispatch_queued(bus);
    }
}

static bench_result queue_at(place where) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, EB_WORLD, Hit0, on_hit0);
    eb_observe(bus, EB_WORLD, Hit1, on_hit1);
    eb_observe(bus, EB_WORLD, Hit2, on_hit2);
    eb_observe(bus, EB_WORLD, Hit3, on_hit3);
    return per_operation_at(where, bus, enqueue_and_dispatch, bus,
                            (size_t)(CALLS / QUEUED) * QUEUED);
}

bench_result ours_queue(size_t size, uint64_t seed) {
    (void)size, (void)seed;
    return queue_at(AT_TOP_LEVEL);
}

bench_result ours_queue_in_observer(size_t size, uint64_t seed) {
    (void)size, (void)seed;
    return queue_at(IN_AN_OBSERVER);
}

// Before each dispatch, entities despawn that have nothing queued.
static void enqueue_at_targets(const scene *self, size_t despawns) {
    for (size_t i = 0; i < self->count; i++) {
        eb_enqueue(self->bus, self->targets[i], Hit0, .amount = 3, .kind = 1, .source = i);
        if (i % QUEUED == QUEUED - 1) {
            for (size_t dead = 0; dead < despawns; dead++) {
                eb_despawn(self->bus, CALLS + self->order[i - dead]);
            }
            eb_dispatch_queued(self->bus);
        }
    }
    eb_dispatch_queued(self->bus);
}

static void enqueue_in_peace(void *state) {
    enqueue_at_targets(state, 0);
}

static void enqueue_beside_despawns(void *state) {
    enqueue_at_targets(state, 3);
}

bench_result ours_queue_at_entities(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    return per_operation(enqueue_in_peace, &self, self.count);
}

bench_result ours_queue_beside_despawns(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    return per_operation(enqueue_beside_despawns, &self, self.count);
}

static void subscribe_and_leave(void *state) {
    const scene self = *(scene *)state;
    for (size_t i = 0; i < self.count; i++) {
        self.observers[i] = eb_observe(self.bus, EB_WORLD, Hit0, on_hit0, .user = &self.order[i]);
    }
    eb_emit(self.bus, EB_WORLD, Hit0, .amount = 1);
    for (size_t i = 0; i < self.count; i++) {
        eb_unobserve(self.bus, self.observers[self.order[i]]);
    }
}

bench_result ours_subscribe(size_t size, uint64_t seed) {
    scene self = {.bus = eb_bus_create(NULL),
                  .count = size,
                  .order = shuffled(size, seed),
                  .observers = bench_array(size, sizeof(eb_observer))};
    return per_operation(subscribe_and_leave, &self, size);
}

static void spawn_and_despawn(void *state) {
    scene self = *(scene *)state;
    for (size_t i = 0; i < self.count; i++) {
        const eb_address entity = self.targets[i] = roster_create(&self.entities);
        eb_observe(self.bus, entity, Hit0, on_hit0);
        eb_observe(self.bus, entity, Hit1, on_hit1);
        eb_observe(self.bus, entity, Hit2, on_hit2);
    }
    eb_emit(self.bus, self.targets[0], Hit2, .amount = 1);
    for (size_t i = 0; i < self.count; i++) {
        const eb_address entity = self.targets[self.order[i]];
        eb_despawn(self.bus, entity);
        roster_destroy(&self.entities, entity);
    }
}

static bench_result spawn_on(place where, eb_bus *bus, size_t size, uint64_t seed) {
    scene self = {.bus = bus,
                  .count = size,
                  .targets = bench_array(size, sizeof(eb_address)),
                  .order = shuffled(size, seed),
                  .entities = roster_for(size)};
    return per_operation_at(where, bus, spawn_and_despawn, &self, size);
}

bench_result ours_spawn(size_t size, uint64_t seed) {
    return spawn_on(AT_TOP_LEVEL, eb_bus_create(NULL), size, seed);
}

bench_result ours_spawn_in_observer(size_t size, uint64_t seed) {
    return spawn_on(IN_AN_OBSERVER, eb_bus_create(NULL), size, seed);
}

static void on_despawn(eb_on_despawn *event, eb_context *ctx) {
    (void)event, (void)ctx;
    sum++;
}

bench_result ours_announced(size_t size, uint64_t seed) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, EB_WORLD, eb_on_despawn, on_despawn);
    return spawn_on(AT_TOP_LEVEL, bus, size, seed);
}

bench_result ours_bytes(size_t size, uint64_t seed) {
    (void)seed;
    const size_t before = heap_bytes();
    eb_bus *bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe(bus, entity, Hit0, on_hit0);
    }
    eb_emit(bus, size, Hit0, .amount = 1);
    return (bench_result){(double)(heap_bytes() - before) / (double)size, sum};
}

static void call_hook(void *state) {
    void (*volatile * hook)(Hit0 *, eb_context *) = (void (*volatile *)(Hit0 *, eb_context *))state;
    for (uint32_t i = 0; i < CALLS; i++) {
        (*hook)(&(Hit0){i, 1, i}, NULL);
    }
}

bench_result indirect_call(size_t size, uint64_t seed) {
    (void)size, (void)seed;
    void (*hook)(Hit0 *, eb_context *) = on_hit0;
    return per_operation(call_hook, (void *)&hook, CALLS);
}
