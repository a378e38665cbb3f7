// Bulk sends and readers beside EnTT's queue, and the other calls for systems beside a plain emit.
#include "sides.h"

#include <eventbus/eventbus.h>

#include <stdlib.h>

uint64_t sum;

volley make_volley(size_t count, uint64_t seed) {
    const volley made = {count, bench_array(count, sizeof(Hit)),
                         bench_array(count, sizeof(eb_address))};
    for (size_t i = 0; i < count; i++) {
        made.hits[i] = (Hit){(uint32_t)random_below(&seed, 100), 1, i};
        made.targets[i] = 1 + random_below(&seed, ENTITIES);
    }
    return made;
}

typedef struct repeated {
    void (*send_volley)(void *state);
    void *state;
    size_t times;
} repeated;

static void repeat(void *state) {
    const repeated *self = state;
    for (size_t i = 0; i < self->times; i++) {
        self->send_volley(self->state);
    }
}

bench_result per_event(void (*send_volley)(void *state), void *state, size_t count) {
    repeated round = {send_volley, state, EVENTS / count};
    const double cost = bench_time(repeat, &round, ROUNDS) / (double)(round.times * count);
    return (bench_result){cost, sum};
}

typedef struct game {
    eb_bus *bus;
    eb_reader *reader;
    volley shots;
} game;

static void on_hit(Hit *hit, eb_context *ctx) {
    sum += hit->amount + ctx->target;
}

static void on_const_hit(const Hit *hit, eb_context *ctx) {
    sum += hit->amount + ctx->target;
}

static void add_up(const Hit *hits, const eb_address *targets, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += hits[i].amount + targets[i];
    }
    sum += total;
}

static void read_hits(const game *self) {
    size_t count = 0;
    const eb_address *targets = NULL;
    const Hit *hits = self->reader != NULL ? eb_read(self->reader, Hit, &count, &targets) : NULL;
    add_up(hits, targets, count);
}

static void send_in_bulk(void *state) {
    const game *self = state;
    eb_enqueue_many(self->bus, self->shots.targets, self->shots.count, Hit, self->shots.hits);
    eb_dispatch_queued(self->bus);
    read_hits(self);
}

static void emit_one_by_one(void *state) {
    const game self = *(game *)state;
    for (size_t i = 0; i < self.shots.count; i++) {
        const Hit *hit = &self.shots.hits[i];
        eb_emit(self.bus, self.shots.targets[i], Hit, hit->amount, hit->kind, hit->source);
    }
    read_hits(&self);
}

static void retain_one_by_one(void *state) {
    const game self = *(game *)state;
    for (size_t i = 0; i < self.shots.count; i++) {
        eb_retain_raw(self.bus, self.shots.targets[i], eb_type_of(Hit), &self.shots.hits[i]);
    }
}

static game open_game(const eb_bus_desc *desc, size_t size, uint64_t seed) {
    return (game){eb_bus_create(desc), NULL, make_volley(size, seed)};
}

static bench_result with_reader(void (*send_volley)(void *state), game self) {
    self.reader = eb_reader_create(self.bus, Hit);
    return per_event(send_volley, &self, self.shots.count);
}

static bench_result with_observer(void (*send_volley)(void *state), game self) {
    eb_observe(self.bus, EB_ANY, Hit, on_hit);
    return per_event(send_volley, &self, self.shots.count);
}

static bench_result bulk_to_reader(size_t size, uint64_t seed) {
    return with_reader(send_in_bulk, open_game(NULL, size, seed));
}

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    return entity <= ENTITIES;
}

static bench_result bulk_to_the_living(size_t size, uint64_t seed) {
    return with_reader(send_in_bulk, open_game(&(eb_bus_desc){.is_alive = is_alive}, size, seed));
}

static bench_result bulk_to_observer(size_t size, uint64_t seed) {
    return with_observer(send_in_bulk, open_game(NULL, size, seed));
}

static bench_result emit_to_reader(size_t size, uint64_t seed) {
    return with_reader(emit_one_by_one, open_game(NULL, size, seed));
}

static bench_result emit_to_observer(size_t size, uint64_t seed) {
    return with_observer(emit_one_by_one, open_game(NULL, size, seed));
}

// What a game would write if it had no reader, but with no check for room.
static void collect_hit(Hit *hit, eb_context *ctx) {
    volley *seen = ctx->user;
    seen->hits[seen->count] = *hit;
    seen->targets[seen->count++] = ctx->target;
}

static volley collected;

static void emit_and_loop(void *state) {
    collected.count = 0;
    emit_one_by_one(state);
    add_up(collected.hits, collected.targets, collected.count);
}

static bench_result emit_to_collector(size_t size, uint64_t seed) {
    game self = open_game(NULL, size, seed);
    collected = make_volley(size, seed);
    eb_observe(self.bus, EB_ANY, Hit, collect_hit, .user = &collected);
    return per_event(emit_and_loop, &self, size);
}

static bench_result emit_to_const(size_t size, uint64_t seed) {
    game self = open_game(NULL, size, seed);
    eb_observe(self.bus, EB_ANY, Hit, on_const_hit);
    return per_event(emit_one_by_one, &self, size);
}

static bench_result retain_to_observer(size_t size, uint64_t seed) {
    return with_observer(retain_one_by_one, open_game(NULL, size, seed));
}

static uint64_t allocations;

static void *count_allocation(void *context, size_t size, size_t alignment) {
    (void)context;
    allocations++;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void release(void *context, void *memory, size_t size, size_t alignment) {
    (void)context, (void)size, (void)alignment;
    free(memory);
}

static bench_result warm_allocations(size_t size, uint64_t seed) {
    enum { COLD = 3, WARM = 100 };
    game self =
        open_game(&(eb_bus_desc){.allocator = {count_allocation, release, NULL}}, size, seed);
    self.reader = eb_reader_create(self.bus, Hit);
    for (int frame = 0; frame < COLD + WARM; frame++) {
        allocations = frame == COLD ? 0 : allocations;
        retain_one_by_one(&self);
        send_in_bulk(&self);
    }
    return (bench_result){(double)allocations / WARM, sum};
}

#ifdef HAVE_ENTT
#define ENTT {"EnTT", entt_queue}
#else
#define ENTT {"EnTT", NULL}
#endif

// clang-format off
#define OBSERVER {"an EB_ANY observer", emit_to_observer}

static const bench_row rows[] = {
    {"eb_enqueue_many, then a reader", "ns", 1000, 3, {{"ours", bulk_to_reader}, ENTT}},
    {"Emit to a reader, and read", "ns", 1000, 1, {{"ours", emit_to_reader}, OBSERVER}},
    {"Allocations in a warm frame", "calls", 1000, 0, {{"ours", warm_allocations}}},

    {"Also: emit to a reader, beside an observer that collects", "ns", 1000, 0, {{"ours", emit_to_reader}, {"an EB_ANY observer", emit_to_collector}}},
    {"Also: eb_enqueue_many of 16, then a reader", "ns", 16, 0, {{"ours", bulk_to_reader}, ENTT}},
    {"Also: eb_enqueue_many of 100,000, then a reader", "ns", 100000, 0, {{"ours", bulk_to_reader}, ENTT}},
    {"Also: eb_enqueue_many, then a reader, with is_alive", "ns", 1000, 0, {{"ours", bulk_to_the_living}, ENTT}},
    {"Also: eb_enqueue_many, then an observer", "ns", 1000, 0, {{"ours", bulk_to_observer}, ENTT}},
    {"Also: emit to a const observer", "ns", 1000, 0, {{"ours", emit_to_const}, OBSERVER}},
    {"Also: retain, beside an emit", "ns", 1000, 0, {{"ours", retain_to_observer}, OBSERVER}},
};
// clang-format on

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
