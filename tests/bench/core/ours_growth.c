// Calls whose cost must not depend on what else the bus holds, or once held.
#include "ours.h"

#include <stdio.h>

enum { MINORITY = 5000, FRAMES = 100, NAME_BYTES = 32, POST_BYTES = 128 };

// The whole life of entities whose ids differ only in their high half.
static void live_and_die(void *bus) {
    for (eb_address index = 1; index <= MINORITY; index++) {
        eb_observe(bus, index << 32, Hit0, on_hit0);
    }
    for (eb_address index = 1; index <= MINORITY; index++) {
        eb_emit(bus, index << 32, Hit0, .amount = 1);
    }
    for (eb_address index = 1; index <= MINORITY; index++) {
        eb_despawn(bus, index << 32);
    }
}

bench_result ours_two_families(size_t size, uint64_t seed) {
    (void)seed;
    eb_bus *bus = eb_bus_create(NULL);
    for (eb_address entity = 1; entity <= size; entity++) {
        eb_observe(bus, entity, Hit0, on_hit0);
    }
    const double cost = bench_time(live_and_die, bus, 3) / MINORITY;
    return (bench_result){cost, sum};
}

bench_result ours_one_family(size_t size, uint64_t seed) {
    (void)size;
    return ours_two_families(0, seed);
}

static void leave_a_wreck(eb_on_despawn *event, eb_context *ctx) {
    (void)event;
    eb_enqueue(ctx->bus, EB_WORLD, Hit0, .amount = 1);
}

// Each frame despawns one entity. The scene counts those that are gone.
static void play_quiet_frames(void *state) {
    scene *self = state;
    for (size_t i = 0; i < FRAMES; i++) {
        eb_despawn(self->bus, ++self->count);
        eb_update(self->bus, FRAME_SECONDS);
    }
}

bench_result ours_after_spike(size_t size, uint64_t seed) {
    (void)seed;
    scene self = {.bus = eb_bus_create(NULL)};
    eb_observe(self.bus, EB_WORLD, Hit0, on_hit0);
    eb_observe(self.bus, EB_WORLD, eb_on_despawn, leave_a_wreck);
    while (self.count < size) {
        eb_despawn(self.bus, ++self.count);
    }
    eb_update(self.bus, FRAME_SECONDS);
    sum -= size;
    return per_operation(play_quiet_frames, &self, FRAMES);
}

bench_result ours_without_spike(size_t size, uint64_t seed) {
    (void)size;
    return ours_after_spike(0, seed);
}

// The milliseconds of the slowest observe, at addresses that are `stride` apart.
static bench_result worst_observe(size_t size, eb_address first, eb_address stride, bool reserve) {
    eb_bus *bus = eb_bus_create(NULL);
    if (reserve) {
        eb_bus_reserve(bus, &(eb_reserve_desc){.observers = size, .addresses = size});
        eb_reserve_type(bus, eb_type_of(Hit0), size);
    }
    double worst = 0;
    double before = bench_now();
    for (size_t i = 0; i < size; i++) {
        eb_observe(bus, first + i * stride, Hit0, on_hit0);
        const double after = bench_now();
        worst = after - before > worst ? after - before : worst;
        before = after;
    }
    return (bench_result){worst / 1e6, eb_bus_stats(bus).observers};
}

#define WORST_OBSERVE(name, first, stride, reserve)                                                \
    bench_result name(size_t size, uint64_t seed) {                                                \
        (void)seed;                                                                                \
        return worst_observe(size, first, stride, reserve);                                        \
    }
WORST_OBSERVE(ours_worst_pointer, 0x7f0000000000, 208, false)
WORST_OBSERVE(ours_worst_dense, 1, 1, false)
WORST_OBSERVE(ours_worst_reserved_pointer, 0x7f0000000000, 208, true)
WORST_OBSERVE(ours_worst_reserved_dense, 1, 1, true)

// Each of the next four fills a bus with `count` things, makes `count` calls, and gives the time of
// the calls. It adds to the sum if they did their work.

static double drop_owned(eb_bus *bus, size_t count) {
    eb_inbox *inbox = eb_inbox_create(bus, count * POST_BYTES);
    for (eb_address owner = 1; owner <= count; owner++) {
        eb_observe(bus, EB_WORLD, Hit0, on_hit0, .owner = owner);
        eb_post(inbox, owner, Hit0, .amount = 1);
    }
    const double start = bench_now();
    for (eb_address owner = 1; owner <= count; owner++) {
        eb_drop_owned(bus, owner);
    }
    const double elapsed = bench_now() - start;
    sum += eb_bus_stats(bus).observers == 0;
    return elapsed;
}

static double despawn_and_ask(eb_bus *bus, size_t count) {
    for (eb_address entity = 1; entity <= count; entity++) {
        eb_enqueue(bus, entity, Hit0, .amount = 1);
    }
    const double start = bench_now();
    for (eb_address entity = 1; entity <= count; entity++) {
        eb_despawn(bus, entity);
        sum += !eb_has_queued(bus);
    }
    return bench_now() - start;
}

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static double forget_type(eb_bus *bus, size_t count) {
    char name[NAME_BYTES];
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof name, "mod.Type%zu", i);
        eb_observe_raw(bus, 1, eb_declare_fields(bus, name, NULL, 0), ignore, NULL);
    }
    const double start = bench_now();
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof name, "mod.Type%zu", i);
        eb_forget_type(bus, name);
    }
    const double elapsed = bench_now() - start;
    sum += eb_bus_stats(bus).observers == 0;
    return elapsed;
}

static double redeclare(eb_bus *bus, size_t count) {
    size_t declared = 0;
    const double start = bench_now();
    for (size_t i = 0; i < count; i++) {
        const eb_field_desc speed = {"speed", EB_KIND_F64, {EB_VALUE_NUMBER, .number = (double)i}};
        declared += eb_declare_fields(bus, "mod.Tuned", &speed, 1) != NULL;
    }
    sum += declared == count;
    return bench_now() - start;
}

static bench_result per_call(double (*calls)(eb_bus *bus, size_t count), size_t count) {
    const double cost = calls(eb_bus_create(NULL), count) / (double)count;
    // The sides of these rows differ in size, so each must be right by itself.
    return (bench_result){cost, sum == 1 ? 0 : count};
}

#define AT_TWO_SIZES(calls)                                                                        \
    bench_result ours_##calls(size_t size, uint64_t seed) {                                        \
        (void)seed;                                                                                \
        return per_call(calls, size);                                                              \
    }                                                                                              \
    bench_result ours_##calls##_tenth(size_t size, uint64_t seed) {                                \
        return ours_##calls(size / 10, seed);                                                      \
    }
AT_TWO_SIZES(drop_owned)
AT_TWO_SIZES(despawn_and_ask)
AT_TWO_SIZES(forget_type)
AT_TWO_SIZES(redeclare)
