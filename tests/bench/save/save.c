// Saving and loading beside making the same things afresh, and frames with and without a recording.
#include "bench.h"

#include <eventbus/eventbus.h>
#include <eventbus/replay.h>

EB_EVENT(Hit, "bench.Hit", (uint32_t, amount), (uint32_t, kind), (uint64_t, source));
EB_EVENT(Unheard, "bench.Unheard", (uint32_t, amount), (uint32_t, kind), (uint64_t, source));
EB_EVENT(Key, "bench.Key", (uint32_t, code));

enum { ENTITIES = 1000, ROUNDS = 101 };

typedef struct world {
    eb_bus *bus;
    size_t size;
    uint64_t seed;
    uint64_t sum;
    eb_buffer buffer;
} world;

static void on_hit(Hit *hit, eb_context *ctx) {
    ((world *)ctx->user)->sum += hit->amount + ctx->target;
}

static void make(world *self) {
    uint64_t seed = self->seed;
    for (size_t i = 0; i < self->size; i++) {
        const eb_address entity = 1 + i % ENTITIES;
        eb_enqueue_after(self->bus, 1 + random_below(&seed, 1000) / 100.0, entity, Hit, 1, 2, i);
        eb_enqueue(self->bus, entity, Hit, 3, 4, i);
    }
}

// A load also drops what it replaces, so the other side does too.
static void make_afresh(void *state) {
    eb_clear_entities(((world *)state)->bus);
    make(state);
}

static void save(void *state) {
    world *self = state;
    self->buffer.size = 0;
    eb_save(self->bus, eb_buffer_output(&self->buffer), NULL);
}

static void load(void *state) {
    const world *self = state;
    eb_load(self->bus, self->buffer.bytes, self->buffer.size, NULL);
}

static void save_and_load(void *state) {
    save(state);
    load(state);
}

static bench_result finish(world *self, double cost) {
    eb_update(self->bus, 100);
    eb_buffer_free(&self->buffer);
    eb_bus_destroy(self->bus);
    return (bench_result){cost, self->sum};
}

static bench_result time_state(void (*round)(void *state), size_t size, uint64_t seed) {
    world self = {.bus = eb_bus_create(NULL), .size = size, .seed = seed};
    eb_observe(self.bus, EB_ANY, Hit, on_hit, .user = &self);
    make(&self);
    save(&self);
    return finish(&self, bench_time(round, &self, size > ENTITIES ? 5 : ROUNDS) / 1000);
}

static void emit(void *state) {
    const world *self = state;
    for (size_t i = 0; i < self->size; i++) {
        eb_emit(self->bus, 1 + i % ENTITIES, Hit, 1, 2, i);
    }
}

static void emit_unheard(void *state) {
    const world *self = state;
    for (size_t i = 0; i < self->size; i++) {
        eb_emit(self->bus, 1 + i % ENTITIES, Unheard, 1, 2, i);
    }
}

static void enqueue(void *state) {
    const world *self = state;
    for (size_t i = 0; i < self->size; i++) {
        eb_enqueue(self->bus, 1 + i % ENTITIES, Hit, 1, 2, i);
    }
}

typedef enum mode { PLAIN, RECORDED, TRACED } mode;

static void (*work)(void *state);

static void frame(void *state) {
    world *self = state;
    self->buffer.size = 0;
    eb_emit(self->bus, EB_WORLD, Key, 1);
    work(state);
    eb_update(self->bus, 0.01);
}

static bench_result time_frames(void (*each)(void *state), size_t size, mode how) {
    world self = {.bus = eb_bus_create(NULL), .size = size};
    for (eb_address entity = 1; entity <= ENTITIES; entity++) {
        eb_observe(self.bus, entity, Hit, on_hit, .user = &self);
    }
    if (how == TRACED) {
        eb_trace_start(self.bus, NULL);
    } else if (how == RECORDED) {
        const char *const inputs[] = {"bench.Key"};
        eb_record_start(self.bus, eb_buffer_output(&self.buffer),
                        &(eb_record_desc){inputs, .input_count = 1});
    }
    work = each;
    return finish(&self, bench_time(frame, &self, ROUNDS) / (double)size);
}

#define STATE_SIDE(round)                                                                          \
    static bench_result by_##round(size_t size, uint64_t seed) {                                   \
        return time_state(round, size, seed);                                                      \
    }
STATE_SIDE(make_afresh)
STATE_SIDE(save_and_load)
STATE_SIDE(save)
STATE_SIDE(load)

#define FRAME_SIDE(name, each, how)                                                                \
    static bench_result name(size_t size, uint64_t seed) {                                         \
        (void)seed;                                                                                \
        return time_frames(each, size, how);                                                       \
    }
#define FRAME_SIDES(each)                                                                          \
    FRAME_SIDE(recorded_##each, each, RECORDED)                                                    \
    FRAME_SIDE(plain_##each, each, PLAIN)                                                          \
    FRAME_SIDE(traced_##each, each, TRACED)
FRAME_SIDES(emit)
FRAME_SIDES(emit_unheard)
FRAME_SIDES(enqueue)

// clang-format off
#define BESIDE_AFRESH(round) {{"ours", by_##round}, {"making them afresh", by_make_afresh}}
#define BESIDE_PLAIN(each) {{"ours", recorded_##each}, {"not recording", plain_##each}, {BENCH_ASIDE("tracing"), traced_##each}}

static const bench_row rows[] = {
    {"Save and load 1,000 timers and 1,000 queued events", "us", 1000, 0.33, BESIDE_AFRESH(save_and_load)},

    {"Also: only save them", "us", 1000, 0, BESIDE_AFRESH(save)},
    {"Also: only load them", "us", 1000, 0, BESIDE_AFRESH(load)},
    {"Also: save and load 100,000 of each", "us", 100000, 0.33, BESIDE_AFRESH(save_and_load)},
    {"Also: emit while recording", "ns", 10000, 0, BESIDE_PLAIN(emit)},
    {"Also: emit unheard while recording", "ns", 10000, 0, BESIDE_PLAIN(emit_unheard)},
    {"Also: enqueue and dispatch while recording", "ns", 10000, 0, BESIDE_PLAIN(enqueue)},
};
// clang-format on

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
