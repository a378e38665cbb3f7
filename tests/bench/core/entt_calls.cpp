// EnTT's side of every row but the frames.
#include "entt.hpp"

#include <entt/container/dense_map.hpp>

#include <string>

namespace {

// EnTT connects a function once per instance, so observers that share a signal each get one.
void on_hit(const uint32_t & /*instance*/, Hit<0> &hit) {
    sum += hit.amount;
}

struct Large {
    Large(uint32_t value, uint32_t /*kind*/ = 0, uint64_t /*source*/ = 0) : amount(value) {}
    uint32_t amount;
    uint32_t rest[LARGE_WORDS - 1] = {};
};

struct Chat {
    uint32_t amount;
    std::string text;
};

void on_chat(Chat &chat) {
    sum += chat.amount + static_cast<unsigned char>(chat.text[0]);
}

void pass_on(entt::dispatcher &dispatcher, Hit<0> &hit) {
    dispatcher.trigger(Hit<1>{hit.amount, 1, hit.source});
}

void count_despawn() {
    sum++;
}

template <class World>
bench_result bytes_of(size_t size) {
    const size_t before = heap_bytes();
    World world;
    for (size_t i = 0; i < size; i++) {
        world.template observe<Hit<0>>(world.create());
    }
    world.template emitter<Hit<0>>()(entt::entity{0}, {1, 0, 0});
    return {static_cast<double>(heap_bytes() - before) / static_cast<double>(size), sum};
}

bench_result spawn_and_despawn(Components &world, size_t size, uint64_t seed) {
    const uint32_t *order = shuffled(size, seed);
    std::vector<entt::entity> entities(size);
    return per_operation(size, [&] {
        for (entt::entity &entity : entities) {
            entity = world.create();
            world.observe<Hit<0>>(entity);
            world.observe<Hit<1>>(entity);
            world.observe<Hit<2>>(entity);
        }
        world.emitter<Hit<2>>()(entities[0], {1, 0, 0});
        for (size_t i = 0; i < size; i++) {
            world.destroy(entities[order[i]]);
        }
    });
}

} // namespace

bench_result entt_entities(size_t size, uint64_t seed) {
    return emit_among<Components, Hit<0>>(size, seed);
}

bench_result entt_entities_named(size_t size, uint64_t seed) {
    return emit_among<NamedQueues, Hit<0>>(size, seed);
}

bench_result entt_world(size_t size, uint64_t /*seed*/) {
    entt::dispatcher dispatcher;
    const std::vector<uint32_t> instances(size);
    for (const uint32_t &instance : instances) {
        dispatcher.sink<Hit<0>>().connect<&on_hit>(instance);
    }
    return per_operation(CALLS, [&] {
        for (uint32_t i = 0; i < CALLS; i++) {
            dispatcher.trigger(Hit<0>{i, 1, i});
        }
    });
}

bench_result entt_queue(size_t /*size*/, uint64_t /*seed*/) {
    entt::dispatcher dispatcher;
    dispatcher.sink<Hit<0>>().connect<&on_event<Hit<0>>>();
    dispatcher.sink<Hit<1>>().connect<&on_event<Hit<1>>>();
    dispatcher.sink<Hit<2>>().connect<&on_event<Hit<2>>>();
    dispatcher.sink<Hit<3>>().connect<&on_event<Hit<3>>>();
    return per_operation(size_t{CALLS / QUEUED} * QUEUED, [&] {
        for (uint32_t pass = 0; pass < CALLS / QUEUED; pass++) {
            for (uint32_t i = 0; i < QUEUED; i += 4) {
                dispatcher.enqueue(Hit<0>{i, 1, i});
                dispatcher.enqueue(Hit<1>{i, 1, i});
                dispatcher.enqueue(Hit<2>{i, 1, i});
                dispatcher.enqueue(Hit<3>{i, 1, i});
            }
            dispatcher.update();
        }
    });
}

bench_result entt_subscribe(size_t size, uint64_t seed) {
    entt::dispatcher dispatcher;
    const uint32_t *order = shuffled(size, seed);
    std::vector<entt::connection> connections(size);
    return per_operation(size, [&] {
        for (size_t i = 0; i < size; i++) {
            connections[i] = dispatcher.sink<Hit<0>>().connect<&on_hit>(order[i]);
        }
        dispatcher.trigger(Hit<0>{1, 0, 0});
        for (size_t i = 0; i < size; i++) {
            connections[order[i]].release();
        }
    });
}

bench_result entt_spawn(size_t size, uint64_t seed) {
    Components world;
    return spawn_and_despawn(world, size, seed);
}

bench_result entt_announced(size_t size, uint64_t seed) {
    Components world;
    world.registry.on_destroy<entt::entity>().connect<&count_despawn>();
    return spawn_and_despawn(world, size, seed);
}

bench_result entt_bytes(size_t size, uint64_t /*seed*/) {
    return bytes_of<Components>(size);
}

bench_result entt_bytes_named(size_t size, uint64_t /*seed*/) {
    return bytes_of<NamedQueues>(size);
}

bench_result entt_pointers(size_t size, uint64_t seed) {
    const uint64_t *addresses = heap_addresses(size, seed);
    entt::dense_map<uint64_t, Signal<Hit<0>>> signals;
    for (size_t i = 0; i < size; i++) {
        entt::sink{signals[addresses[i]]}.connect<&on_event<Hit<0>>>();
    }
    std::vector<uint64_t> targets(calls_among(size));
    const uint32_t *order = picks(targets.size(), size, seed);
    for (size_t i = 0; i < targets.size(); i++) {
        targets[i] = addresses[order[i]];
    }
    return per_operation(targets.size(), [&] {
        for (const uint64_t target : targets) {
            if (const auto found = signals.find(target); found != signals.end()) {
                Hit<0> hit{3, 1, target};
                found->second.publish(hit);
            }
        }
    });
}

bench_result entt_shared(size_t size, uint64_t seed) {
    static const uint32_t instances[TYPES_PER_ENTITY] = {};
    return emit_among<Components, Hit<0>>(size, seed, [](Components &world, entt::entity entity) {
        entt::sink sink{world.registry.emplace<Signal<Hit<0>>>(entity)};
        for (const uint32_t &instance : instances) {
            sink.connect<&on_hit>(instance);
        }
    });
}

// A dispatcher finds a type's queue by the hash of its name, so a named queue costs the same.
bench_result entt_types(size_t size, uint64_t seed) {
    entt::dispatcher dispatcher;
    std::vector<entt::id_type> names(size);
    for (size_t i = 0; i < size; i++) {
        names[i] = entt::hashed_string::value(("bench.Type" + std::to_string(i)).c_str());
        dispatcher.sink<Hit<0>>(names[i]).connect<&on_event<Hit<0>>>();
    }
    const uint32_t *order = picks(CALLS, size, seed);
    return per_operation(CALLS, [&] {
        for (size_t i = 0; i < CALLS; i++) {
            dispatcher.trigger(names[order[i]], Hit<0>{3, 1, i});
        }
    });
}

bench_result entt_large(size_t size, uint64_t seed) {
    return emit_among<Components, Large>(size, seed);
}

bench_result entt_large_queue(size_t size, uint64_t /*seed*/) {
    entt::dispatcher dispatcher;
    dispatcher.sink<Large>().connect<&on_event<Large>>();
    return per_operation(size, [&] {
        for (uint32_t i = 0; i < size; i++) {
            dispatcher.enqueue<Large>(i);
        }
        dispatcher.update();
    });
}

bench_result entt_strings(size_t size, uint64_t seed) {
    entt::dispatcher dispatcher;
    dispatcher.sink<Chat>().connect<&on_chat>();
    const uint32_t *order = picks(size, 1000, seed);
    return per_operation(size, [&] {
        for (uint32_t i = 0; i < size; i++) {
            dispatcher.enqueue(Chat{i, chat_line(order[i])});
        }
        dispatcher.update();
    });
}

// EnTT has no bubbling, so this is the loop that its user would write, with no check for cycles.
bench_result entt_bubble(size_t size, uint64_t /*seed*/) {
    Components world;
    const uint32_t *parents = chain_parents(size);
    for (size_t i = 0; i <= CHAINS * size; i++) {
        const entt::entity entity = world.create();
        if (i != 0 && i % BUBBLE_GAP == 0) {
            world.observe<Hit<0>>(entity);
        }
    }
    return per_operation(CALLS / size, [&] {
        const auto emit = world.emitter<Hit<0>>();
        for (size_t i = 0; i < CALLS / size; i++) {
            for (auto at = static_cast<uint32_t>((i % CHAINS + 1) * size); at != 0;
                 at = parents[at]) {
                emit(entt::entity{at}, {3, 1, i});
            }
        }
    });
}

bench_result entt_nested(size_t size, uint64_t seed) {
    entt::dispatcher dispatcher;
    dispatcher.sink<Hit<1>>().connect<&on_event<Hit<1>>>();
    return emit_among<Components, Hit<0>>(size, seed, [&](Components &world, entt::entity entity) {
        entt::sink{world.registry.emplace<Signal<Hit<0>>>(entity)}.connect<&pass_on>(dispatcher);
    });
}
