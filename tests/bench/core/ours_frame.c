// A game's frame on libeventbus.
#include "ours.h"

// The busy frame's own events. The observers of a Cue and of a Rally emit a burst.
EB_EVENT(Cue, "bench.Cue", (uint32_t, burst), (uint32_t, kind), (uint64_t, source));
EB_EVENT(Rally, "bench.Rally", (uint32_t, burst), (uint32_t, kind), (uint64_t, source));
EB_EVENT(Kill, "bench.Kill", (uint32_t, slot), (uint32_t, kind), (uint64_t, source));

typedef struct game {
    eb_bus *bus;
    game_plan plan;
    roster roster;
    eb_address *entities; // The script names an entity by its slot here.
    const frame_script *script;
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

static void spawn(game *self, uint32_t slot) {
    self->entities[slot] = roster_create(&self->roster);
    for (size_t i = 0; i < TYPES_PER_ENTITY; i++) {
        observe(self->bus, self->entities[slot], self->plan.observed[slot][i]);
    }
}

static void despawn(game *self, uint32_t slot) {
    eb_despawn(self->bus, self->entities[slot]);
    roster_destroy(&self->roster, self->entities[slot]);
}

#define SEND(n, verb, address)                                                                     \
    case n:                                                                                        \
        for (size_t i = run.begin; i < run.end; i++) {                                             \
            verb(bus, address, Hit##n, .amount = slots[i], .kind = 1, .source = i);                \
        }                                                                                          \
        break;
#define EMIT(n) SEND(n, eb_emit, entities[slots[i]])
#define EMIT_AT_WORLD(n) SEND(n, eb_emit, EB_WORLD)
#define ENQUEUE(n) SEND(n, eb_enqueue, EB_WORLD)
#define PLAYER(name, CASE)                                                                         \
    FLATTEN static void name(const game *self, step_list steps) {                                  \
        eb_bus *bus = self->bus;                                                                   \
        const eb_address *entities = self->entities;                                               \
        const uint32_t *slots = steps.entities;                                                    \
        (void)entities;                                                                            \
        for (size_t number = 0; number < steps.run_count; number++) {                              \
            const step_run run = steps.runs[number];                                               \
            switch (run.type) {                                                                    \
                EACH_TYPE(CASE)                                                                    \
            default:                                                                               \
                break;                                                                             \
            }                                                                                      \
        }                                                                                          \
    }
PLAYER(emit, EMIT)
PLAYER(emit_at_world, EMIT_AT_WORLD)
PLAYER(enqueue, ENQUEUE)

static void begin_frame(game *self) {
    self->script = &self->plan.scripts[self->frame++ % FRAME_SCRIPTS];
    emit(self, self->script->emits);
    emit_at_world(self, self->script->world_emits);
    enqueue(self, self->script->queued);
}

static void play_frame(void *state) {
    game *self = state;
    begin_frame(self);
    for (size_t i = 0; i < self->plan.respawns; i++) {
        despawn(self, self->script->respawns[i]);
        spawn(self, self->script->respawns[i]);
    }
    eb_dispatch_queued(self->bus);
}

static void emit_burst(const game *self, uint32_t burst) {
    const step_list *bursts = &self->script->bursts;
    emit(self, (step_list){bursts->entities, &bursts->runs[burst], 1});
}

static void on_cue(Cue *cue, eb_context *ctx) {
    emit_burst(ctx->user, cue->burst);
}

static void on_rally(Rally *rally, eb_context *ctx) {
    emit_burst(ctx->user, rally->burst);
}

static void on_kill(Kill *kill, eb_context *ctx) {
    despawn(ctx->user, kill->slot);
}

static void play_busy_frame(void *state) {
    game *self = state;
    begin_frame(self);
    const step_list bursts = self->script->bursts;
    for (uint32_t burst = 0; burst < bursts.run_count; burst++) {
        switch (cause_of(burst)) {
        case BY_EMIT:
            eb_emit(self->bus, EB_WORLD, Cue, burst, 1, 0);
            break;
        case BY_TIMER:
            eb_enqueue_after(self->bus, delay_of(burst), EB_WORLD, Cue, burst, 1, 0);
            break;
        case BY_BUBBLE:
            eb_bubble(self->bus, self->entities[bursts.entities[bursts.runs[burst].begin]], Rally,
                      &(Rally){burst, 1, 0});
            break;
        }
    }
    for (size_t i = 0; i < self->plan.respawns; i++) {
        const uint32_t slot = self->script->respawns[i];
        eb_emit(self->bus, self->entities[slot], Kill, slot, 1, 0);
        spawn(self, slot);
    }
    eb_update(self->bus, FRAME_SECONDS);
}

static eb_address parent_of(void *user, eb_address entity) {
    (void)user;
    return squad_of((uint32_t)entity);
}

static void make_busy(game *self) {
    for (size_t i = 0; i < SQUADS; i++) {
        eb_observe(self->bus, roster_create(&self->roster), Rally, on_rally, .user = self);
    }
    for (uint32_t type = 0; type < TYPES; type++) {
        observe(self->bus, EB_ANY, type);
    }
    eb_observe(self->bus, EB_WORLD, Cue, on_cue, .user = self);
    eb_observe(self->bus, EB_ANY, Kill, on_kill, .user = self);
    park_a_fiber(self->bus);
}

static bench_result play(size_t entities, frame_kind kind, uint64_t seed) {
    game self = {.bus = eb_bus_create(&(eb_bus_desc){.parent_of = parent_of}),
                 .plan = plan_game(entities, kind, seed),
                 .roster = roster_for(entities + SQUADS),
                 .entities = bench_array(entities, sizeof(eb_address))};
    if (kind == BUSY_FRAME) {
        make_busy(&self);
    }
    for (uint32_t type = 0; type < TYPES; type++) {
        observe(self.bus, EB_WORLD, type);
    }
    for (uint32_t slot = 0; slot < entities; slot++) {
        spawn(&self, slot);
    }
    const double cost =
        bench_time(kind == BUSY_FRAME ? play_busy_frame : play_frame, &self, FRAME_ROUNDS);
    return (bench_result){cost / 1000, sum};
}

bench_result ours_frame(size_t size, uint64_t seed) {
    return play(size, PLAIN_FRAME, seed);
}

bench_result ours_mixed_frame(size_t size, uint64_t seed) {
    return play(size, MIXED_FRAME, seed);
}

bench_result ours_busy_frame(size_t size, uint64_t seed) {
    return play(size, BUSY_FRAME, seed);
}
