// The C++ header against the C API.
#include "sides.h"

#include <eventbus/eventbus.hpp>

#include <iterator>

namespace {

auto adder(uint64_t &sum) {
    return [&sum](const Hit &hit) { sum += hit.amount; };
}

// Two captures, so the bus has to store it.
auto scaled_adder(uint64_t &sum) {
    return [&sum, scale = uint32_t{1}](const Hit &hit) { sum += uint64_t{scale} * hit.amount; };
}

template <class Handler>
eb::Bus populate(size_t entities, Handler handler) {
    eb::Bus bus;
    for (eb_address entity = 1; entity <= entities; entity++) {
        bus.observe<Hit>(entity, handler);
    }
    return bus;
}

bench_result emit_world(size_t observers, uint64_t seed) {
    uint64_t sum = seed;
    eb::Bus bus;
    for (size_t i = 0; i < observers; i++) {
        bus.observe<Hit>(EB_WORLD, adder(sum));
    }
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS; i++) {
        bus.emit(Hit{i, 1, 2, 3});
    }
    return {(bench_now() - start) / SENDS, sum};
}

template <auto make_handler>
bench_result emit_entity(size_t entities, uint64_t seed) {
    uint64_t sum = 0;
    eb::Bus bus = populate(entities, make_handler(sum));
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS; i++) {
        bus.emit(targets[i % TARGETS], Hit{i, 1, 2, 3});
    }
    return {(bench_now() - start) / SENDS, sum};
}

bench_result enqueue(size_t entities, uint64_t seed) {
    uint64_t sum = 0;
    eb::Bus bus = populate(entities, adder(sum));
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 1; i <= SENDS; i++) {
        bus.enqueue(targets[i % TARGETS], Hit{i, 1, 2, 3});
        if (i % BATCH == 0) {
            bus.dispatch_queued();
        }
    }
    return {(bench_now() - start) / SENDS, sum};
}

template <auto make_handler>
bench_result spawn(size_t observers, uint64_t seed) {
    uint64_t sum = seed;
    eb::Bus bus;
    const double start = bench_now();
    for (uint32_t entity = 1; entity <= SPAWNS; entity++) {
        for (size_t i = 0; i < observers; i++) {
            bus.observe<Hit>(entity, make_handler(sum));
        }
        bus.emit(entity, Hit{entity, 1, 2, 3});
        bus.despawn(entity);
    }
    return {(bench_now() - start) / SPAWNS, sum};
}

using Run = bench_result (*)(size_t, uint64_t);

constexpr bench_row row(const char *name, size_t size, Run cpp, Run c) {
    return {name, "ns", size, 1 / 1.1, {{"C++", cpp}, {"the C API", c}, {}}};
}

constexpr bench_row rows[] = {
    row("C++ emit that nobody observes", 0, emit_world, c_emit_world),
    row("C++ world emit, 1 observer", 1, emit_world, c_emit_world),
    row("C++ world emit, 8 observers", 8, emit_world, c_emit_world),
    row("C++ emit at one of 1,000 entities", 1000, emit_entity<adder>, c_emit_entity),
    row("C++ emit at one of 100,000 entities", 100000, emit_entity<adder>, c_emit_entity),
    row("C++ enqueue and dispatch", 1000, enqueue, c_enqueue),
    row("C++ spawn with 3 observers, emit and despawn", 3, spawn<adder>, c_spawn),
    row("C++ emit at one of 100,000 entities, two captures", 100000, emit_entity<scaled_adder>,
        c_emit_stateful),
    row("C++ spawn with 3 observers, two captures", 3, spawn<scaled_adder>, c_spawn_stateful),
};

} // namespace

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, std::size(rows));
}
