// The peers' side of each workload, written once. A peer is a class with:
//
//   Event, Id, List        a List has connect<observer>(user) and publish(event)
//   Peer(entities)         room for so many, where the peer has no registry of its own
//   create(), destroy(id), index_of(id), id_of(index)
//   observe<observer>(type, id, user)
//   table(type)            a handle whose find(id) gives what to publish to, or null
//   observe_world<observer>(type, user), emit_world(type, event), enqueue(type, event), dispatch()
//
// A type is a number that is constant where it is used, so it costs what a C++ type would. The
// containers are compiled once, and not for each type.
#ifndef BENCH_PEER_HPP
#define BENCH_PEER_HPP

#include "sides.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

// With a constructor, a queue builds the event in place.
struct Hit {
    Hit(uint32_t value, uint32_t sort, uint64_t from) : amount(value), kind(sort), source(from) {}
    uint32_t amount;
    uint32_t kind;
    uint64_t source;
};

struct Large {
    Large(uint32_t value, uint32_t /*kind*/ = 0, uint64_t /*source*/ = 0) : amount(value) {}
    uint32_t amount;
    uint32_t rest[LARGE_WORDS - 1] = {};
};

struct Chat {
    uint32_t amount;
    std::string text;
};

// The busy frame's own types follow the others.
enum : uint32_t { CUE = TYPES, RALLY, KILL, PEER_TYPES };

// Each type has an observer of its own, as on our side.
template <class Event, uint32_t Type = 0>
void on_event(void * /*user*/, Event &event) {
    sum += event.amount;
}

inline void on_chat(void * /*user*/, Chat &chat) {
    sum += chat.amount + static_cast<unsigned char>(chat.text[0]);
}

template <class Table, class Id, class Event>
void emit(Table table, Id entity, Event &&event) {
    if (const auto *found = table.find(entity)) {
        found->publish(event);
    }
}

// In a file of so many workloads, the compiler stops inlining where it would in a game. So the
// timed loops are flattened.
template <class Round>
[[gnu::flatten]] void run_round(void *round) {
    (*static_cast<Round *>(round))();
}

template <class Round>
bench_result per_operation(size_t operations, Round round) {
    return per_operation(run_round<Round>, &round, operations);
}

// Entities that `prepare` has given their observers, and random ones of them as targets.
template <class Peer>
struct Crowd {
    Peer peer;
    std::vector<typename Peer::Id> targets;

    template <class Prepare>
    Crowd(size_t size, uint64_t seed, Prepare prepare) : peer(size), targets(calls_among(size)) {
        std::vector<typename Peer::Id> entities(size);
        for (auto &entity : entities) {
            entity = peer.create();
            prepare(peer, entity);
        }
        const uint32_t *order = picks(targets.size(), size, seed);
        for (size_t i = 0; i < targets.size(); i++) {
            targets[i] = entities[order[i]];
        }
    }

    Crowd(size_t size, uint64_t seed)
        : Crowd(size, seed, [](Peer &self, auto entity) {
              self.template observe<&on_event<typename Peer::Event>>(0, entity, nullptr);
          }) {}

    template <class Send>
    bench_result time(Send send) {
        return per_operation(targets.size(), [&] {
            const auto table = peer.table(0);
            const auto *entities = targets.data();
            for (size_t i = 0, end = targets.size(); i < end; i++) {
                typename Peer::Event event{3, 1, i};
                send(table, entities[i], event);
            }
        });
    }

    bench_result time() {
        return time([](auto table, auto entity, auto &event) { emit(table, entity, event); });
    }
};

template <class Peer>
bench_result entities(size_t size, uint64_t seed) {
    return Crowd<Peer>(size, seed).time();
}

template <class Peer>
bench_result overheard(size_t size, uint64_t seed) {
    typename Peer::List any;
    any.template connect<&on_event<Hit>>(nullptr);
    return Crowd<Peer>(size, seed).time([&](auto table, auto entity, Hit &hit) {
        emit(table, entity, hit);
        any.publish(hit);
    });
}

// EnTT connects a function once for each user, so observers that share a list each get one.
template <class Peer>
bench_result shared(size_t size, uint64_t seed) {
    char users[TYPES_PER_ENTITY] = {};
    const auto prepare = [&](Peer &peer, auto entity) {
        for (char &user : users) {
            peer.template observe<&on_event<Hit>>(0, entity, &user);
        }
    };
    return Crowd<Peer>(size, seed, prepare).time();
}

template <class Peer>
void pass_on(void *peer, Hit &hit) {
    static_cast<Peer *>(peer)->emit_world(1, {hit.amount, 1, hit.source});
}

template <class Peer>
bench_result nested(size_t size, uint64_t seed) {
    Crowd<Peer> crowd(size, seed, [](Peer &peer, auto entity) {
        peer.template observe<&pass_on<Peer>>(0, entity, &peer);
    });
    crowd.peer.template observe_world<&on_event<Hit, 1>>(1, nullptr);
    return crowd.time();
}

// Looks a block of targets up and prefetches their observers before it calls any.
template <class Peer>
bench_result each(size_t size, uint64_t seed) {
    constexpr size_t block = 64;
    Crowd<Peer> crowd(size, seed);
    return per_operation(crowd.targets.size(), [&] {
        const auto table = crowd.peer.table(0);
        std::array<decltype(table.find({})), block> found;
        for (size_t first = 0; first < crowd.targets.size(); first += block) {
            const size_t count = std::min(block, crowd.targets.size() - first);
            for (size_t i = 0; i < count; i++) {
                found[i] = table.find(crowd.targets[first + i]);
                __builtin_prefetch(found[i]);
            }
            for (size_t i = 0; i < count; i++) {
                if (Hit hit{3, 1, 0}; found[i] != nullptr) {
                    found[i]->publish(hit);
                }
            }
        }
    });
}

template <class Peer>
bench_result world(size_t size, uint64_t /*seed*/) {
    Peer peer(0);
    std::vector<char> users(size);
    for (char &user : users) {
        peer.template observe_world<&on_event<Hit>>(0, &user);
    }
    return per_operation(CALLS, [&] {
        for (uint32_t i = 0; i < CALLS; i++) {
            peer.emit_world(0, {i, 1, i});
        }
    });
}

// These two need only the world's half of a peer.
template <class World>
bench_result large_queue(size_t size, uint64_t /*seed*/) {
    World world;
    world.template observe_world<&on_event<Large>>(0, nullptr);
    return per_operation(size, [&] {
        for (uint32_t i = 0; i < size; i++) {
            world.enqueue(0, i);
        }
        world.dispatch();
    });
}

template <class World>
bench_result strings(size_t size, uint64_t seed) {
    World world;
    world.template observe_world<&on_chat>(0, nullptr);
    const uint32_t *order = picks(size, 1000, seed);
    return per_operation(size, [&] {
        for (uint32_t i = 0; i < size; i++) {
            world.enqueue(0, i, chat_line(order[i]));
        }
        world.dispatch();
    });
}

template <class List>
bench_result subscribe(size_t size, uint64_t seed) {
    List list;
    uint32_t *order = shuffled(size, seed);
    return per_operation(size, [&] {
        for (size_t i = 0; i < size; i++) {
            list.template connect<&on_event<Hit>>(&order[i]);
        }
        Hit hit{1, 0, 0};
        list.publish(hit);
        for (size_t i = 0; i < size; i++) {
            list.template disconnect<&on_event<Hit>>(&order[order[i]]);
        }
    });
}

template <class Peer, bool Announced = false>
bench_result spawn(size_t size, uint64_t seed) {
    Peer peer(size);
    typename Peer::List mourners;
    mourners.template connect<&on_event<Hit>>(nullptr);
    const uint32_t *order = shuffled(size, seed);
    std::vector<typename Peer::Id> entities(size);
    return per_operation(size, [&] {
        for (auto &entity : entities) {
            entity = peer.create();
            peer.template observe<&on_event<Hit, 0>>(0, entity, nullptr);
            peer.template observe<&on_event<Hit, 1>>(1, entity, nullptr);
            peer.template observe<&on_event<Hit, 2>>(2, entity, nullptr);
        }
        emit(peer.table(2), entities[0], Hit{1, 0, 0});
        for (size_t i = 0; i < size; i++) {
            if constexpr (Announced) {
                Hit death{1, 0, i};
                mourners.publish(death);
            }
            peer.destroy(entities[order[i]]);
        }
    });
}

// The entities exist beforehand, since the host pays for those on our side too.
template <class Peer>
bench_result bytes(size_t size, uint64_t /*seed*/) {
    Peer peer(size);
    std::vector<typename Peer::Id> entities(size);
    std::generate(entities.begin(), entities.end(), [&] { return peer.create(); });
    const size_t before = heap_bytes();
    for (const auto entity : entities) {
        peer.template observe<&on_event<Hit>>(0, entity, nullptr);
    }
    emit(peer.table(0), entities[0], Hit{1, 0, 0});
    return {static_cast<double>(heap_bytes() - before) / static_cast<double>(size), sum};
}

// No peer has bubbling, so this is the loop that its user would write, with no check for cycles.
template <class Peer>
bench_result bubble(size_t size, uint64_t /*seed*/) {
    Peer peer(CHAINS * size);
    const uint32_t *parents = chain_parents(size);
    for (size_t index = 1; index <= CHAINS * size; index++) {
        const auto entity = peer.create();
        if (index % BUBBLE_GAP == 0) {
            peer.template observe<&on_event<Hit>>(0, entity, nullptr);
        }
    }
    return per_operation(CALLS / size, [&] {
        const auto table = peer.table(0);
        for (size_t i = 0; i < CALLS / size; i++) {
            Hit hit{3, 1, i};
            for (auto at = static_cast<uint32_t>((i % CHAINS + 1) * size); at != 0;
                 at = parents[at]) {
                emit(table, Peer::id_of(at), hit);
            }
        }
    });
}

// Emits at random ones of `keys`, which `Map` takes to a list of observers.
template <class Map>
bench_result by_key(const uint64_t *keys, size_t size, uint64_t seed) {
    Map lists;
    for (size_t i = 0; i < size; i++) {
        lists[keys[i]].template connect<&on_event<Hit>>(nullptr);
    }
    std::vector<uint64_t> targets(calls_among(size));
    const uint32_t *order = picks(targets.size(), size, seed);
    for (size_t i = 0; i < targets.size(); i++) {
        targets[i] = keys[order[i]];
    }
    return per_operation(targets.size(), [&] {
        for (const uint64_t target : targets) {
            if (const auto found = lists.find(target); found != lists.end()) {
                Hit hit{3, 1, target};
                found->second.publish(hit);
            }
        }
    });
}

template <class Map>
bench_result pointers(size_t size, uint64_t seed) {
    return by_key<Map>(heap_addresses(size, seed), size, seed);
}

// A type that is made at run time is known by the hash of its name.
template <class Map>
bench_result types(size_t size, uint64_t seed) {
    std::vector<uint64_t> hashes(size);
    for (size_t i = 0; i < size; i++) {
        hashes[i] = std::hash<std::string>{}("bench.Type" + std::to_string(i));
    }
    return by_key<Map>(hashes.data(), size, seed);
}

// Defines the C function `name` that sides.h declares.
#define SIDE(name, ...)                                                                            \
    bench_result name(size_t size, uint64_t seed) {                                                \
        return __VA_ARGS__(size, seed);                                                            \
    }

#endif
