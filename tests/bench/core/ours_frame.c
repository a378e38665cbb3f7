// A game's frame on libeventbus.
#include "ours.h"

typedef struct game {
    eb_bus *bus;
    game_plan plan;
    size_t frame;
} game;

static void observe(eb_bus *bus, eb_address address, uint32_t type) {
#define OBSERVE(n)                                                                                 \
    case n:                                                                                        \
        eb_observe(bus, address, Hit##n, on_hit##n);                                               \
        break;
    switch (type) {
        EACH_TYPE(OBSERVE)
    default:
        break;
    }
}

static void spawn(const game *self, uint32_t entity) {
    for (size_t i = 0; i < TYPES_PER_ENTITY; i++) {
        observe(self->bus, entity + 1, self->plan.observed[entity][i]);
    }
}

#define SEND(n, verb, address)                                                                     \
    case n:                                                                                        \
        for (; i < end; i++) {                                                                     \
            verb(bus, address, Hit##n, .amount = entities[i], .kind = 1, .source = i);             \
        }                                                                                          \
        break;
#define EMIT(n) SEND(n, eb_emit, entities[i] + 1)
#define EMIT_AT_WORLD(n) SEND(n, eb_emit, EB_WORLD)
#define ENQUEUE(n) SEND(n, eb_enqueue, EB_WORLD)
#define PLAYER(name, CASE)                                                                         \
    static void name(eb_bus *bus, step_list steps) {                                               \
        const uint32_t *entities = steps.entities;                                                 \
        for (size_t run = 0, i = 0; run < steps.run_count; run++) {                                \
            const size_t end = steps.runs[run].end;                                                \
            switch (steps.runs[run].type) {                                                        \
                EACH_TYPE(CASE)                                                                    \
            default:                                                                               \
                break;                                                                             \
            }                                                                                      \
        }                                                                                          \
    }
PLAYER(emit, EMIT)
PLAYER(emit_at_world, EMIT_AT_WORLD)
PLAYER(enqueue, ENQUEUE)

static void play_frame(void *state) {
    game *self = state;
    const frame_script *script = &self->plan.scripts[self->frame++ % FRAME_SCRIPTS];
    emit(self->bus, script->emits);
    emit_at_world(self->bus, script->world_emits);
    enqueue(self->bus, script->queued);
    for (size_t i = 0; i < self->plan.respawns; i++) {
        eb_despawn(self->bus, script->respawns[i] + 1);
        spawn(self, script->respawns[i]);
    }
    eb_dispatch_queued(self->bus);
}

static bench_result play(size_t entities, bool mixed, uint64_t seed) {
    game self = {eb_bus_create(NULL), plan_game(entities, mixed, seed), 0};
    for (uint32_t type = 0; type < TYPES; type++) {
        observe(self.bus, EB_WORLD, type);
    }
    for (uint32_t entity = 0; entity < entities; entity++) {
        spawn(&self, entity);
    }
    const double cost = bench_time(play_frame, &self, FRAME_ROUNDS);
    return (bench_result){cost / 1000, sum};
}

bench_result ours_frame(size_t size, uint64_t seed) {
    return play(size, false, seed);
}

bench_result ours_mixed_frame(size_t size, uint64_t seed) {
    return play(size, true, seed);
}
