// EnTT: a component for an entity's observers, and a dispatcher for the world and the queue.
#include "peer_frame.hpp"

#include <entt/container/dense_map.hpp>
#include <entt/entity/registry.hpp>
#include <entt/signal/dispatcher.hpp>
#include <entt/signal/sigh.hpp>

namespace {

template <class Event>
struct Signal {
    entt::sigh<void(Event &)> signal;

    template <auto Observer>
    void connect(void *user) {
        entt::sink{signal}.template connect<Observer>(user);
    }

    template <auto Observer>
    void disconnect(void *user) {
        entt::sink{signal}.template disconnect<Observer>(user);
    }

    void publish(Event &event) const { signal.publish(event); }
};

// It holds one observer only, so it is shown but is no peer.
struct Delegate {
    entt::delegate<void(Hit &)> delegate;

    template <auto Observer>
    void connect(void *user) {
        delegate.connect<Observer>(user);
    }

    void publish(Hit &hit) const { delegate(hit); }
};

// A dispatcher finds a queue by a constant, be that the hash of a type or a name.
template <class Payload>
class Dispatcher {
public:
    using Event = Payload;
    using List = Signal<Event>;

    template <auto Observer>
    void observe_world(uint32_t type, void *user) {
        dispatcher.sink<Event>(type).template connect<Observer>(user);
    }

    void emit_world(uint32_t type, Event event) { dispatcher.trigger(type, event); }

    template <class... Fields>
    void enqueue(uint32_t type, Fields... fields) {
        dispatcher.enqueue_hint<Event>(type, fields...);
    }

    void dispatch() { dispatcher.update(); }

private:
    entt::dispatcher dispatcher;
};

// The storages are held, as a view holds them, so an emit does not look its type up. A registry
// visits each storage when it destroys an entity, so none is made before it is needed.
template <class Event, class Component>
class Registry : public Dispatcher<Event> {
public:
    using Id = entt::entity;
    using Storage = entt::storage_for_t<Component>;

    struct View {
        const Storage *storage;

        const Component *find(Id entity) const {
            return storage->contains(entity) ? &storage->get(entity) : nullptr;
        }
    };

    explicit Registry(size_t /*capacity*/) {}

    static uint32_t index_of(Id entity) { return entt::to_entity(entity) + 1; }
    static Id id_of(uint32_t index) { return Id{index - 1}; }

    Id create() { return registry.create(); }
    void destroy(Id entity) { registry.destroy(entity); }

    template <auto Observer>
    void observe(uint32_t type, Id entity, void *user) {
        component(type, entity).template connect<Observer>(user);
    }

    View table(uint32_t type) { return {&storage(type)}; }

private:
    entt::registry registry;
    std::array<Storage *, PEER_TYPES> storages{};

    Storage &storage(uint32_t type) {
        if (storages[type] == nullptr) {
            storages[type] = &registry.storage<Component>(type);
        }
        return *storages[type];
    }

    Component &component(uint32_t type, Id entity) {
        Storage &all = storage(type);
        return all.contains(entity) ? all.get(entity) : all.emplace(entity);
    }
};

using Signals = Registry<Hit, Signal<Hit>>;
using Delegates = Registry<Hit, Delegate>;
using DenseMap = entt::dense_map<uint64_t, Signal<Hit>>;

bench_result named_queues(size_t size, uint64_t seed) {
    Dispatcher<Hit> dispatcher;
    std::vector<entt::id_type> names(size);
    for (size_t i = 0; i < size; i++) {
        names[i] = entt::hashed_string::value(("bench.Type" + std::to_string(i)).c_str());
        dispatcher.observe_world<&on_event<Hit>>(names[i], nullptr);
    }
    const uint32_t *order = picks(CALLS, size, seed);
    return per_operation(CALLS, [&] {
        for (size_t i = 0; i < CALLS; i++) {
            dispatcher.emit_world(names[order[i]], {3, 1, i});
        }
    });
}

template <uint32_t Type>
struct Typed {
    uint32_t amount;
    uint32_t kind;
    uint64_t source;
};

// Here four real types beat four named queues of one type.
template <uint32_t... Type>
bench_result typed_queues(size_t /*size*/, uint64_t /*seed*/) {
    entt::dispatcher dispatcher;
    (dispatcher.sink<Typed<Type>>().template connect<&on_event<Typed<Type>>>(&dispatcher), ...);
    return per_operation(size_t{CALLS / QUEUED} * QUEUED, [&] {
        for (uint32_t pass = 0; pass < CALLS / QUEUED; pass++) {
            for (uint32_t i = 0; i < QUEUED; i += sizeof...(Type)) {
                (dispatcher.enqueue(Typed<Type>{i, 1, i}), ...);
            }
            dispatcher.update();
        }
    });
}

} // namespace

SIDE(entt_frame, frame<Signals, PLAIN_FRAME>)
SIDE(entt_mixed_frame, frame<Signals, MIXED_FRAME>)
SIDE(entt_busy_frame, frame<Signals, BUSY_FRAME>)
SIDE(entt_entities, entities<Signals>)
SIDE(entt_overheard, overheard<Signals>)
SIDE(entt_shared, shared<Signals>)
SIDE(entt_nested, nested<Signals>)
SIDE(entt_each, each<Signals>)
SIDE(entt_world, world<Signals>)
SIDE(entt_queue, typed_queues<0, 1, 2, 3>)
SIDE(entt_subscribe, subscribe<Signal<Hit>>)
SIDE(entt_spawn, spawn<Signals>)
SIDE(entt_announced, spawn<Signals, true>)
SIDE(entt_bytes, bytes<Signals>)
SIDE(entt_bubble, bubble<Signals>)
SIDE(entt_pointers, pointers<DenseMap>)
SIDE(entt_types, named_queues)
SIDE(entt_large, entities<Registry<Large, Signal<Large>>>)
SIDE(entt_large_queue, large_queue<Dispatcher<Large>>)
SIDE(entt_strings, strings<Dispatcher<Chat>>)

SIDE(delegate_frame, frame<Delegates, PLAIN_FRAME>)
SIDE(delegate_entities, entities<Delegates>)
SIDE(delegate_spawn, spawn<Delegates>)
