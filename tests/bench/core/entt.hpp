// The events and observers of EnTT's side, and its two ways to give an entity an observer.
#ifndef BENCH_ENTT_HPP
#define BENCH_ENTT_HPP

#include "sides.h"

#include <entt/entity/registry.hpp>
#include <entt/signal/dispatcher.hpp>
#include <entt/signal/sigh.hpp>

#include <tuple>
#include <utility>
#include <vector>

template <int N>
struct Hit {
    uint32_t amount;
    uint32_t kind;
    uint64_t source;
};

template <class Event>
void on_event(Event &event) {
    sum += event.amount;
}

template <class Event>
using Signal = entt::sigh<void(Event &)>;

// A signal as a component. A view holds its storage, so a loop looks the type up only once.
struct Components {
    entt::registry registry;

    entt::entity create() { return registry.create(); }

    template <class Event, auto Observer = &on_event<Event>>
    void observe(entt::entity entity) {
        entt::sink{registry.emplace<Signal<Event>>(entity)}.template connect<Observer>();
    }

    template <class Event>
    auto emitter() {
        return [&storage = registry.storage<Signal<Event>>()](entt::entity entity, Event event) {
            if (storage.contains(entity)) {
                storage.get(entity).publish(event);
            }
        };
    }

    void destroy(entt::entity entity) { registry.destroy(entity); }
};

// A named queue of a dispatcher. It serves one type, so each type needs a name of its own.
struct NamedQueues {
    entt::dispatcher dispatcher;
    uint32_t count = 0;

    entt::entity create() { return entt::entity{count++}; }

    template <class Event>
    void observe(entt::entity entity) {
        dispatcher.sink<Event>(entt::to_integral(entity)).template connect<&on_event<Event>>();
    }

    template <class Event>
    auto emitter() {
        return [this](entt::entity entity, Event event) {
            dispatcher.trigger(entt::to_integral(entity), event);
        };
    }
};

template <class Round>
bench_result per_operation(size_t operations, Round round) {
    return per_operation([](void *state) { (*static_cast<Round *>(state))(); }, &round, operations);
}

// Makes entities, has `prepare` give each its observers, and times emits at random ones.
template <class World, class Event, class Prepare>
bench_result emit_among(size_t size, uint64_t seed, Prepare prepare) {
    World world;
    for (size_t i = 0; i < size; i++) {
        prepare(world, world.create());
    }
    const size_t count = calls_among(size);
    const uint32_t *order = picks(count, size, seed);
    const std::vector<uint64_t> targets(order, order + count);
    return per_operation(count, [&] {
        const auto emit = world.template emitter<Event>();
        const uint64_t *entities = targets.data();
        for (size_t i = 0, end = count; i < end; i++) {
            emit(static_cast<entt::entity>(entities[i]), Event{3, 1, i});
        }
    });
}

template <class World, class Event>
bench_result emit_among(size_t size, uint64_t seed) {
    return emit_among<World, Event>(size, seed, [](World &world, entt::entity entity) {
        world.template observe<Event>(entity);
    });
}

#endif
