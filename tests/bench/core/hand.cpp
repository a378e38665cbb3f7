// What a programmer writes in an afternoon: for each type, a flat map from id to a small vector.
#include "peer_frame.hpp"
#include "plain.hpp"

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace {

// One wide multiplication, which suits ids and pointers alike. `is_avalanching` spares it the
// mixing that the map would add.
struct Hash {
    using is_avalanching = void;

    size_t operator()(uint64_t id) const {
        const __uint128_t product = __uint128_t{id} * 0x9e3779b97f4a7c15;
        return static_cast<size_t>(product ^ product >> 64);
    }
};

// A row's lists have room inside them for as many observers as it uses.
template <class Event, size_t Inside = 1>
using Callbacks = boost::container::small_vector<Callback<Event>, Inside>;

template <class Event, size_t Inside = 1>
using Lists = boost::unordered_flat_map<uint64_t, CallbackList<Callbacks<Event, Inside>>, Hash>;

template <class Map>
struct FlatMap {
    struct View {
        const Map *lists;

        const typename Map::mapped_type *find(uint64_t entity) const {
            const auto found = lists->find(entity);
            return found != lists->end() ? &found->second : nullptr;
        }
    };

    Map lists;

    void expect(size_t /*entities*/) {}
    auto &at(uint64_t entity) { return lists[entity]; }
    void erase(uint64_t entity) { lists.erase(entity); }
    View view() const { return {&lists}; }
};

template <class Event>
using World = PlainWorld<Event, Callbacks<Event>>;

template <class Event, size_t Inside = 1>
using HandOf = PlainPeer<World<Event>, FlatMap<Lists<Event, Inside>>>;

using Hand = HandOf<Hit>;

bench_result one_queue(size_t /*size*/, uint64_t /*seed*/) {
    World<Hit> world;
    world.observe_world<&on_event<Hit, 0>>(0, nullptr);
    world.observe_world<&on_event<Hit, 1>>(1, nullptr);
    world.observe_world<&on_event<Hit, 2>>(2, nullptr);
    world.observe_world<&on_event<Hit, 3>>(3, nullptr);
    return per_operation(size_t{CALLS / QUEUED} * QUEUED, [&] {
        for (uint32_t pass = 0; pass < CALLS / QUEUED; pass++) {
            for (uint32_t i = 0; i < QUEUED; i += 4) {
                world.enqueue(0, i, 1U, i);
                world.enqueue(1, i, 1U, i);
                world.enqueue(2, i, 1U, i);
                world.enqueue(3, i, 1U, i);
            }
            world.dispatch();
        }
    });
}

} // namespace

SIDE(hand_frame, frame<Hand, PLAIN_FRAME>)
SIDE(hand_mixed_frame, frame<Hand, MIXED_FRAME>)
SIDE(hand_busy_frame, frame<Hand, BUSY_FRAME>)
SIDE(hand_entities, entities<Hand>)
SIDE(hand_overheard, overheard<Hand>)
SIDE(hand_shared, shared<HandOf<Hit, TYPES_PER_ENTITY>>)
SIDE(hand_nested, nested<Hand>)
SIDE(hand_each, each<Hand>)
SIDE(hand_world, world<Hand>)
SIDE(hand_queue, one_queue)
SIDE(hand_subscribe, subscribe<Hand::List>)
SIDE(hand_spawn, spawn<Hand>)
SIDE(hand_announced, spawn<Hand, true>)
SIDE(hand_bytes, bytes<Hand>)
SIDE(hand_bubble, bubble<Hand>)
SIDE(hand_pointers, pointers<Lists<Hit>>)
SIDE(hand_types, types<Lists<Hit>>)
SIDE(hand_large, entities<HandOf<Large>>)
SIDE(hand_large_queue, large_queue<World<Large>>)
SIDE(hand_strings, strings<World<Chat>>)
