// The C++ header against the C API.
#include "sides.h"

#include <eventbus/eventbus.hpp>

#include <iterator>

namespace {

struct Sum {
    uint64_t total;
    void add(const Hit &hit) { total += hit.amount; }
};

auto method(Sum &sum) {
    return eb::bind<&Sum::add>(&sum);
}

// The bus has to store a lambda's captures.
auto lambda(Sum &sum) {
    return
        [&sum, scale = uint32_t{1}](const Hit &hit) { sum.total += uint64_t{scale} * hit.amount; };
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
    Sum sum{seed};
    eb::Bus bus;
    for (size_t i = 0; i < observers; i++) {
        bus.observe<Hit>(EB_WORLD, method(sum));
    }
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS; i++) {
        bus.emit(Hit{i, 1, 2, 3});
    }
    return {(bench_now() - start) / SENDS, sum.total};
}

template <auto make_handler>
bench_result emit_entity(size_t entities, uint64_t seed) {
    Sum sum{0};
    eb::Bus bus = populate(entities, make_handler(sum));
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS; i++) {
        bus.emit(targets[i % TARGETS], Hit{i, 1, 2, 3});
    }
    return {(bench_now() - start) / SENDS, sum.total};
}

bench_result enqueue(size_t entities, uint64_t seed) {
    Sum sum{0};
    eb::Bus bus = populate(entities, method(sum));
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 1; i <= SENDS; i++) {
        bus.enqueue(targets[i % TARGETS], Hit{i, 1, 2, 3});
        if (i % BATCH == 0) {
            bus.dispatch_queued();
        }
    }
    return {(bench_now() - start) / SENDS, sum.total};
}

template <auto make_handler>
bench_result spawn(size_t observers, uint64_t seed) {
    Sum sum{seed};
    eb::Bus bus;
    const double start = bench_now();
    for (uint32_t entity = 1; entity <= SPAWNS; entity++) {
        for (size_t i = 0; i < observers; i++) {
            bus.observe<Hit>(entity, make_handler(sum));
        }
        bus.emit(entity, Hit{entity, 1, 2, 3});
        bus.despawn(entity);
    }
    return {(bench_now() - start) / SPAWNS, sum.total};
}

using Run = bench_result (*)(size_t, uint64_t);

template <Run run>
bench_result median_of_rounds(size_t size, uint64_t seed) {
    bench_result result = run(size, seed);
    double costs[ROUNDS];
    for (double &cost : costs) {
        cost = run(size, seed).cost;
    }
    result.cost = bench_median(costs, ROUNDS);
    return result;
}

template <Run cpp, Run c>
constexpr bench_row row(const char *name, size_t size) {
    return {name,
            "ns",
            size,
            1 / 1.1,
            {{"C++", median_of_rounds<cpp>}, {"the C API", median_of_rounds<c>}}};
}

constexpr bench_row rows[] = {
    row<emit_world, c_emit_world>("C++ emit that nobody observes", 0),
    row<emit_world, c_emit_world>("C++ world emit, 1 observer", 1),
    row<emit_world, c_emit_world>("C++ world emit, 8 observers", 8),
    row<emit_entity<method>, c_emit_entity>("C++ emit at one of 1,000 entities", 1000),
    row<emit_entity<method>, c_emit_entity>("C++ emit at one of 100,000 entities", 100000),
    row<enqueue, c_enqueue>("C++ enqueue and dispatch", 1000),
    row<spawn<method>, c_spawn>("C++ spawn with 3 observers, emit and despawn", 3),
    row<emit_entity<lambda>, c_emit_stateful>(
        "C++ emit at one of 100,000 entities, a lambda with captures", 100000),
    row<spawn<lambda>, c_spawn_stateful>("C++ spawn with 3 observers, a lambda with captures", 3),
};

} // namespace

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, std::size(rows));
}
