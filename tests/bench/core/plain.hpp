// What the peer by hand and the floor have in common. Neither takes snapshots or checks anything,
// so an observer must leave the list that calls it alone.
#ifndef BENCH_PLAIN_HPP
#define BENCH_PLAIN_HPP

#include "peer.hpp"

#include <utility>

template <class Event>
struct Callback {
    void (*function)(void *user, Event &event);
    void *user;

    template <auto Observer>
    void connect(void *with) {
        *this = {Observer, with};
    }

    void publish(Event &event) const { function(user, event); }
};

// `Callbacks` is a vector of Callback.
template <class Callbacks>
struct CallbackList {
    Callbacks callbacks;

    template <auto Observer>
    void connect(void *user) {
        callbacks.push_back({Observer, user});
    }

    template <auto Observer>
    void disconnect(void *user) {
        callbacks.erase(std::find_if(callbacks.begin(), callbacks.end(), [&](const auto &each) {
            return each.user == user && each.function == Observer;
        }));
    }

    template <class Event>
    void publish(Event &event) const {
        for (const auto &callback : callbacks) {
            callback.publish(event);
        }
    }
};

// A list for each type, and one queue for all.
template <class Payload, class Callbacks>
class PlainWorld {
public:
    using Event = Payload;
    using List = CallbackList<Callbacks>;

    template <auto Observer>
    void observe_world(uint32_t type, void *user) {
        lists[type].template connect<Observer>(user);
    }

    void emit_world(uint32_t type, Event event) { lists[type].publish(event); }

    template <class... Fields>
    void enqueue(uint32_t type, Fields... fields) {
        waiting.emplace_back(type, fields...);
    }

    void dispatch() {
        std::swap(waiting, running);
        for (Queued &queued : running) {
            lists[queued.type].publish(queued.event);
        }
        running.clear();
    }

private:
    struct Queued {
        template <class... Fields>
        Queued(uint32_t number, Fields... fields) : event{fields...}, type(number) {}
        Event event;
        uint32_t type;
    };

    std::array<List, PEER_TYPES> lists;
    std::vector<Queued> waiting, running;
};

// A `Table` for each type, and a mask for each entity of the tables that it is in.
template <class World, class Table>
class PlainPeer : public World {
public:
    using Id = uint64_t;

    explicit PlainPeer(size_t capacity) : entities(roster_for(capacity)), masks(capacity + 1) {
        for (Table &each : tables) {
            each.expect(capacity);
        }
    }

    static uint32_t index_of(Id entity) { return static_cast<uint32_t>(entity); }
    static Id id_of(uint32_t index) { return index; }

    Id create() { return roster_create(&entities); }

    void destroy(Id entity) {
        for (unsigned mask = std::exchange(masks[index_of(entity)], 0); mask != 0;
             mask &= mask - 1) {
            tables[static_cast<size_t>(__builtin_ctz(mask))].erase(entity);
        }
        roster_destroy(&entities, entity);
    }

    template <auto Observer>
    void observe(uint32_t type, Id entity, void *user) {
        masks[index_of(entity)] |= static_cast<uint16_t>(1U << type);
        tables[type].at(entity).template connect<Observer>(user);
    }

    auto table(uint32_t type) const { return tables[type].view(); }

private:
    roster entities;
    std::vector<uint16_t> masks;
    std::array<Table, PEER_TYPES> tables;
};

#endif
