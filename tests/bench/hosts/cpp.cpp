// The C++ header against the C API.
#include "sides.h"

#include <eventbus/tables.hpp>
#include <eventbus/wires.hpp>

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

bench_result post(size_t batch, uint64_t seed) {
    Sum sum{seed};
    eb::Bus bus = populate(1, method(sum));
    const eb::Inbox inbox(bus, batch * 64, eb::Inbox::single);
    const double start = bench_now();
    for (uint32_t i = 0; i < SENDS;) {
        for (size_t left = batch; left != 0; left--, i++) {
            inbox.post(1, Hit{i, 1, 2, 3});
        }
        bus.update(0);
    }
    return {(bench_now() - start) / SENDS, sum.total};
}

bench_result read(size_t batch, uint64_t seed) {
    uint64_t sum = 0;
    eb::Bus bus;
    eb::Reader<Hit> reader(bus);
    const eb_address *targets = pick_targets(1000, seed);
    const Hit *volley = make_volley();
    const double start = bench_now();
    for (size_t sent = 0; sent < SENDS; sent += batch) {
        bus.enqueue_many(targets, batch, volley);
        bus.dispatch_queued();
        for (const auto [victim, hit] : reader.read()) {
            sum += victim + hit.amount;
        }
    }
    return {(bench_now() - start) / SENDS, sum};
}

bench_result retain(size_t entities, uint64_t seed) {
    Sum sum{0};
    eb::Bus bus = populate(entities, method(sum));
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS; i++) {
        bus.retain(targets[i], Hit{i, 1, 2, 3});
    }
    return {(bench_now() - start) / TARGETS, sum.total};
}

bench_result timers(size_t batch, uint64_t seed) {
    Sum sum{seed};
    eb::Bus bus = populate(1, method(sum));
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS;) {
        for (size_t left = batch; left != 0; left--, i++) {
            const eb_timer timer = bus.enqueue_after(5, 1, Hit{i, 1, 2, 3});
            if (i % 2 == 0) {
                bus.cancel(timer);
            } else {
                bus.reschedule(timer, 0.5);
            }
        }
        bus.update(1);
    }
    return {(bench_now() - start) / TARGETS, sum.total};
}

bench_result action(size_t entities, uint64_t seed) {
    uint64_t sum = 0;
    eb::Bus bus;
    eb::Wires wires(bus);
    wires.action(eb::Action("award").param("amount", EB_PARAM_NUMBER),
                 [&sum, scale = uint32_t{1}](eb::Call call) {
                     sum += scale * static_cast<uint64_t>(call.param(0).number) + call.entity();
                 });
    for (eb_address entity = 1; entity <= entities; entity++) {
        wires.add(entity, eb::Wire("bench.Hit", "award").arg("3"));
    }
    wires.play();
    const eb_address *targets = pick_targets(entities, seed);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS; i++) {
        bus.emit(targets[i], Hit{i, 1, 2, 3});
    }
    return {(bench_now() - start) / TARGETS, sum};
}

bench_result table_rows(size_t batch, uint64_t seed) {
    uint64_t sum = seed;
    const eb::Bus bus;
    eb::Server server(bus);
    eb::Client client(bus);
    server.declare<Shot>(eb::TableOptions().take_limit(static_cast<uint32_t>(batch)));
    client.declare<Shot>(eb::TableOptions().send_limit(static_cast<uint32_t>(batch)));
    client.connect(server);
    client.flush();
    server.advance(0);
    const double start = bench_now();
    for (uint32_t i = 0; i < TARGETS;) {
        client.advance(0);
        for (size_t left = batch; left != 0; left--, i++) {
            client.push<Shot>({7, i, 1});
        }
        client.flush();
        server.advance(0);
        for (int system = 0; system < READS; system++) {
            for (const Shot &shot : server.rows<Shot>()) {
                sum += shot.target + shot.amount;
            }
        }
    }
    return {(bench_now() - start) / TARGETS, sum};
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
    row<post, c_post>("C++ post and update", BATCH),
    row<read, c_read>("C++ enqueue_many, dispatch and a reader's range-for", BATCH),
    row<retain, c_retain>("C++ retain", 1000),
    row<timers, c_timers>("C++ timer that is set, and then cancelled or rescheduled", BATCH),
    row<action, c_action>("C++ emit to a wire whose action is a lambda with captures", 1000),
    row<table_rows, c_rows>("C++ row that is pushed, and read in 8 range-fors", BATCH),
};

} // namespace

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, std::size(rows));
}
