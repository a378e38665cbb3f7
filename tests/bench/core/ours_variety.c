// libeventbus with other addresses, payloads and options than the basic rows have.
#include "ours.h"

#include <eventbus/trace.h>

#include <stdio.h>

typedef struct words {
    uint32_t at[LARGE_WORDS - 1];
} words;
EB_EVENT(Large, "bench.Large", (uint32_t, amount), (words, rest));
EB_EVENT(Chat, "bench.Chat", (uint32_t, amount), (const char *, text));

enum { NAME_BYTES = 32 };

static bench_result emit_among(size_t size, const uint64_t *addresses, uint64_t seed) {
    scene self = populate(size, addresses, seed);
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_pointers(size_t size, uint64_t seed) {
    return emit_among(size, heap_addresses(size, seed), seed);
}

// The generation is in the low half, which is the harder way round for a hash table.
bench_result ours_generations(size_t size, uint64_t seed) {
    uint64_t *addresses = bench_array(size, sizeof *addresses);
    for (size_t i = 0; i < size; i++) {
        addresses[i] = (uint64_t)(i + 1) << 32 | random_below(&seed, 8);
    }
    return emit_among(size, addresses, seed);
}

bench_result ours_strided(size_t size, uint64_t seed) {
    uint64_t *addresses = bench_array(size, sizeof *addresses);
    for (size_t i = 0; i < size; i++) {
        addresses[i] = (uint64_t)(i + 1) * 4096;
    }
    return emit_among(size, addresses, seed);
}

bench_result ours_after_tracing(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    eb_trace_start(self.bus, NULL);
    eb_emit(self.bus, 1, Hit0, .amount = 0);
    eb_trace_stop(self.bus);
    return per_operation(emit_at_targets, &self, self.count);
}

static void emit_raw(void *state) {
    const scene self = *(scene *)state;
    for (size_t i = 0; i < self.count; i++) {
        eb_emit_raw(self.bus, self.targets[i], eb_type_of(Hit0), &(Hit0){3, 1, i});
    }
}

static void on_raw(void *event, eb_context *ctx) {
    on_hit0(event, ctx);
}

bench_result ours_raw(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    self.bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe_raw(self.bus, entity, eb_type_of(Hit0), on_raw, NULL);
    }
    return per_operation(emit_raw, &self, self.count);
}

bench_result ours_options(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    self.bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe(self.bus, entity, Hit0, on_hit0, .id = "hud", .owner = entity, .priority = 1);
    }
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_shared(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    self.bus = eb_bus_create(NULL);
    for (size_t i = 0; i < size * TYPES_PER_ENTITY; i++) {
        eb_observe(self.bus, i / TYPES_PER_ENTITY + 1, Hit0, on_hit0);
    }
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_overheard(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    eb_observe(self.bus, EB_ANY, Hit0, on_hit0);
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_outranked(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    eb_observe(self.bus, EB_ANY, Hit0, on_hit0, .priority = 1);
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_own_memory(size_t size, uint64_t seed) {
    static Hit0 memory[8];
    scene self = populate(size, NULL, seed);
    eb_use_pool(self.bus, eb_type_of(Hit0), &(eb_storage_desc){0, memory, sizeof memory});
    return per_operation(emit_at_targets, &self, self.count);
}

static void stop(Hit0 *hit, eb_context *ctx) {
    on_hit0(hit, ctx);
    eb_stop(ctx);
}

static void observe_again(Hit0 *hit, eb_context *ctx) {
    on_hit0(hit, ctx);
    eb_observe(ctx->bus, ctx->address, Hit0, observe_again, .once = true);
}

static bench_result emit_to(void (*observer)(Hit0 *, eb_context *), size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    self.bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe(self.bus, entity, Hit0, observer, .once = observer == observe_again);
    }
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_stopped(size_t size, uint64_t seed) {
    return emit_to(stop, size, seed);
}

bench_result ours_once(size_t size, uint64_t seed) {
    return emit_to(observe_again, size, seed);
}

static bool is_alive(void *entities, eb_address entity) {
    return ((const roster *)entities)->ids[(uint32_t)entity] == entity;
}

static void free_entity(void *entities, eb_address entity) {
    roster_destroy(entities, entity);
}

static bench_result emit_with_hooks(size_t size, uint64_t seed, bool permanent) {
    scene self = populate(size, NULL, seed);
    self.entities = roster_for(size);
    self.bus = eb_bus_create(
        &(eb_bus_desc){.user = &self.entities, .is_alive = is_alive, .free_entity = free_entity});
    for (size_t i = 0; i < size; i++) {
        eb_observe(self.bus, roster_create(&self.entities), Hit0, on_hit0);
    }
    eb_set_permanent(self.bus, size + 1, permanent);
    return per_operation(emit_at_targets, &self, self.count);
}

bench_result ours_hooked(size_t size, uint64_t seed) {
    return emit_with_hooks(size, seed, false);
}

bench_result ours_permanent(size_t size, uint64_t seed) {
    return emit_with_hooks(size, seed, true);
}

typedef struct named_type {
    eb_type type;
    eb_type_cache cache;
    char name[NAME_BYTES];
} named_type;

typedef struct many_types {
    eb_bus *bus;
    named_type *types;
    uint32_t *order;
} many_types;

static void emit_many_types(void *state) {
    const many_types self = *(many_types *)state;
    for (size_t i = 0; i < CALLS; i++) {
        eb_emit_raw(self.bus, EB_WORLD, &self.types[self.order[i]].type, &(Hit0){3, 1, i});
    }
}

bench_result ours_types(size_t size, uint64_t seed) {
    many_types self = {eb_bus_create(NULL), bench_array(size, sizeof(named_type)),
                       picks(CALLS, size, seed)};
    for (size_t i = 0; i < size; i++) {
        named_type *made = &self.types[i];
        snprintf(made->name, sizeof made->name, "bench.Type%zu", i);
        made->type = *eb_type_of(Hit0);
        made->type.name = made->name;
        made->type.cache = &made->cache;
        eb_observe_raw(self.bus, EB_WORLD, &made->type, on_raw, NULL);
    }
    return per_operation(emit_many_types, &self, CALLS);
}

static void on_large(Large *large, eb_context *ctx) {
    (void)ctx;
    sum += large->amount;
}

static void emit_large(void *state) {
    const scene self = *(scene *)state;
    for (size_t i = 0; i < self.count; i++) {
        eb_emit(self.bus, self.targets[i], Large, .amount = 3);
    }
}

bench_result ours_large(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    self.bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe(self.bus, entity, Large, on_large);
    }
    return per_operation(emit_large, &self, self.count);
}

static void queue_large(void *state) {
    const scene self = *(scene *)state;
    for (uint32_t i = 0; i < self.count; i++) {
        eb_enqueue(self.bus, EB_WORLD, Large, .amount = i);
    }
    eb_dispatch_queued(self.bus);
}

bench_result ours_large_queue(size_t size, uint64_t seed) {
    (void)seed;
    scene self = {.bus = eb_bus_create(NULL), .count = size};
    eb_observe(self.bus, EB_WORLD, Large, on_large);
    return per_operation(queue_large, &self, size);
}

static void on_chat(Chat *chat, eb_context *ctx) {
    (void)ctx;
    sum += chat->amount + (unsigned char)chat->text[0];
}

static void queue_strings(void *state) {
    const scene self = *(scene *)state;
    for (uint32_t i = 0; i < self.count; i++) {
        eb_enqueue(self.bus, EB_WORLD, Chat, i, chat_line(self.order[i]));
    }
    eb_dispatch_queued(self.bus);
}

bench_result ours_strings(size_t size, uint64_t seed) {
    scene self = {.bus = eb_bus_create(NULL), .count = size, .order = picks(size, 1000, seed)};
    eb_observe(self.bus, EB_WORLD, Chat, on_chat);
    return per_operation(queue_strings, &self, size);
}

typedef struct ranking {
    eb_bus *bus;
    size_t count;
    uint32_t *order;
    char (*ids)[NAME_BYTES];
} ranking;

static void rank_and_leave(void *state) {
    const ranking self = *(ranking *)state;
    for (size_t i = 0; i < self.count; i++) {
        eb_observe(self.bus, EB_WORLD, Hit0, on_hit0, .id = self.ids[i], .owner = i + 1,
                   .priority = (int)(self.order[i] % 100));
    }
    eb_emit(self.bus, EB_WORLD, Hit0, .amount = 1);
    for (size_t i = 0; i < self.count; i++) {
        eb_stop_observing_id(self.bus, EB_WORLD, Hit0, self.ids[self.order[i]]);
    }
}

bench_result ours_ranked(size_t size, uint64_t seed) {
    ranking self = {eb_bus_create(NULL), size, shuffled(size, seed), bench_array(size, NAME_BYTES)};
    for (size_t i = 0; i < size; i++) {
        snprintf(self.ids[i], NAME_BYTES, "unit-%zu", i);
    }
    return per_operation(rank_and_leave, &self, size);
}

static eb_address parent_of(void *parents, eb_address entity) {
    return ((const uint32_t *)parents)[entity];
}

static void bubble(void *state) {
    const scene self = *(scene *)state;
    for (size_t i = 0; i < CALLS / self.count; i++) {
        eb_bubble(self.bus, (i % CHAINS + 1) * self.count, Hit0, &(Hit0){3, 1, i});
    }
}

static bench_result bubble_at(place where, size_t size) {
    scene self = {
        .bus = eb_bus_create(&(eb_bus_desc){.user = chain_parents(size), .parent_of = parent_of}),
        .count = size};
    for (eb_address entity = BUBBLE_GAP; entity <= CHAINS * size; entity += BUBBLE_GAP) {
        eb_observe(self.bus, entity, Hit0, on_hit0);
    }
    return per_operation_at(where, self.bus, bubble, &self, CALLS / size);
}

bench_result ours_bubble(size_t size, uint64_t seed) {
    (void)seed;
    return bubble_at(AT_TOP_LEVEL, size);
}

bench_result ours_bubble_in_observer(size_t size, uint64_t seed) {
    (void)seed;
    return bubble_at(IN_AN_OBSERVER, size);
}

static void pass_on(Hit0 *hit, eb_context *ctx) {
    eb_emit(ctx->bus, EB_WORLD, Hit1, .amount = hit->amount, .kind = 1, .source = hit->source);
}

bench_result ours_nested(size_t size, uint64_t seed) {
    scene self = populate(size, NULL, seed);
    self.bus = eb_bus_create(NULL);
    eb_observe(self.bus, EB_WORLD, Hit1, on_hit1);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe(self.bus, entity, Hit0, pass_on);
    }
    return per_operation(emit_at_targets, &self, self.count);
}
