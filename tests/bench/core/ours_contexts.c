// The same calls from each place where a game makes them.
#include "ours.h"

#include <stdlib.h>
#include <ucontext.h>

EB_EVENT(Start, "bench.Start");
EB_EVENT(Wait, "bench.Wait");

enum { STACK_BYTES = 1 << 18, DEPTH = 8 };

typedef struct trial {
    scene scene;
    void (*round)(void *state); // These three are for per_operation().
    void *state;
    size_t operations;
    eb_address victim; // The observer of Start despawns it first, unless it is 0.
    int nestings;      // How often that observer emits Start again before it measures.
    bench_result result;
} trial;

static void on_start(Start *start, eb_context *ctx) {
    (void)start;
    trial *self = ctx->user;
    if (self->nestings-- > 0) {
        eb_emit(ctx->bus, 1, Start);
        return;
    }
    if (self->victim != 0) {
        eb_despawn(ctx->bus, self->victim);
    }
    self->result = per_operation(self->round, self->state, self->operations);
}

static void on_first_start(Start *start, eb_context *ctx) {
    (void)start, (void)ctx;
}

static eb_bus *prepare(trial *self, size_t size, uint64_t seed) {
    self->scene = populate(size, NULL, seed);
    self->round = emit_at_targets;
    self->state = &self->scene;
    self->operations = self->scene.count;
    eb_observe(self->scene.bus, 1, Start, on_start, .user = self);
    // A type's first emit is a case of its own, which a game soon leaves behind.
    eb_observe(self->scene.bus, 2, Start, on_first_start);
    eb_emit(self->scene.bus, 2, Start);
    eb_emit(self->scene.bus, 2, Hit0, .amount = 0);
    return self->scene.bus;
}

bench_result ours_in_observer(size_t size, uint64_t seed) {
    trial self = {0};
    eb_bus *bus = prepare(&self, size, seed);
    eb_emit(bus, 1, Start);
    return self.result;
}

bench_result ours_in_timer(size_t size, uint64_t seed) {
    trial self = {0};
    eb_bus *bus = prepare(&self, size, seed);
    eb_enqueue_after(bus, FRAME_SECONDS / 2, 1, Start);
    eb_update(bus, FRAME_SECONDS);
    return self.result;
}

bench_result ours_in_bubble(size_t size, uint64_t seed) {
    trial self = {0};
    eb_bus *bus = prepare(&self, size, seed);
    eb_bubble(bus, 1, Start, &(Start){0});
    return self.result;
}

bench_result ours_after_despawn(size_t size, uint64_t seed) {
    trial self = {.victim = size + 1};
    eb_bus *bus = prepare(&self, size, seed);
    eb_observe(bus, self.victim, Hit0, on_hit0);
    eb_emit(bus, 1, Start);
    return self.result;
}

bench_result ours_deep(size_t size, uint64_t seed) {
    trial self = {.nestings = DEPTH - 1};
    eb_bus *bus = prepare(&self, size, seed);
    eb_emit(bus, 1, Start);
    return self.result;
}

bench_result per_operation_at(place where, eb_bus *bus, void (*round)(void *state), void *state,
                              size_t operations) {
    if (where == AT_TOP_LEVEL) {
        return per_operation(round, state, operations);
    }
    trial self = {.round = round, .state = state, .operations = operations};
    eb_observe(bus, EB_WORLD, Start, on_start, .user = &self);
    eb_emit(bus, EB_WORLD, Start);
    return self.result;
}

// makecontext() passes no pointer to the fiber's function.
static struct {
    eb_bus *bus;
    ucontext_t home, fiber;
} cutscene;

static void on_wait(Wait *wait, eb_context *ctx) {
    (void)wait, (void)ctx;
    swapcontext(&cutscene.fiber, &cutscene.home);
}

static void play_cutscene(void) {
    eb_emit(cutscene.bus, EB_WORLD, Wait);
    abort(); // The observer should never have returned.
}

void park_a_fiber(eb_bus *bus) {
    cutscene.bus = bus;
    eb_observe(bus, EB_WORLD, Wait, on_wait);
    getcontext(&cutscene.fiber);
    cutscene.fiber.uc_stack.ss_sp = bench_array(STACK_BYTES, 1);
    cutscene.fiber.uc_stack.ss_size = STACK_BYTES;
    makecontext(&cutscene.fiber, play_cutscene, 0);
    eb_set_fiber(bus, 1);
    swapcontext(&cutscene.home, &cutscene.fiber);
    eb_set_fiber(bus, 0);
}

bench_result ours_beside_fiber(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    park_a_fiber(self.bus);
    return per_operation(emit_at_targets, &self, self.count);
}
