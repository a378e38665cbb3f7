// A game's frame on a peer. It follows ours_frame.c step by step.
#ifndef BENCH_PEER_FRAME_HPP
#define BENCH_PEER_FRAME_HPP

#include "peer.hpp"

#include <queue>
#include <type_traits>

template <class Visit>
void with_type(uint32_t type, Visit visit) {
#define VISIT(n)                                                                                   \
    case n:                                                                                        \
        visit(std::integral_constant<uint32_t, n>{});                                              \
        break;
    switch (type) {
        EACH_TYPE(VISIT)
    default:
        break;
    }
}

// A peer has no fiber to park, since it keeps no record of a delivery.
template <class Peer>
class Game {
public:
    Game(size_t size, frame_kind kind, uint64_t seed)
        : plan(plan_game(size, kind, seed)), peer(size + SQUADS), entities(size) {
        if (kind == BUSY_FRAME) {
            make_busy();
        }
        observe_world(nullptr);
        for (uint32_t slot = 0; slot < size; slot++) {
            spawn(slot);
        }
    }

    static void play_frame(void *state) {
        Game &self = *static_cast<Game *>(state);
        self.template begin_frame<false>();
        for (size_t i = 0; i < self.plan.respawns; i++) {
            self.peer.destroy(self.entities[self.script->respawns[i]]);
            self.spawn(self.script->respawns[i]);
        }
        self.peer.dispatch();
    }

    static void play_busy_frame(void *state) {
        Game &self = *static_cast<Game *>(state);
        self.template begin_frame<true>();
        for (uint32_t burst = 0; burst < self.script->bursts.run_count; burst++) {
            self.set_off(burst);
        }
        for (size_t i = 0; i < self.plan.respawns; i++) {
            Hit kill{self.script->respawns[i], 1, 0};
            emit(self.peer.table(KILL), self.entities[kill.amount], kill);
            self.any[KILL].publish(kill);
            self.spawn(kill.amount);
        }
        self.peer.dispatch();
        for (self.now += FRAME_SECONDS;
             !self.timers.empty() && self.timers.top().due <= self.now;) {
            const Hit cue = self.timers.top().event;
            self.timers.pop();
            self.peer.emit_world(CUE, cue);
        }
    }

private:
    struct Timer {
        double due;
        Hit event;
        bool operator<(const Timer &other) const { return due > other.due; }
    };

    game_plan plan;
    Peer peer;
    std::vector<typename Peer::Id> entities;
    std::array<typename Peer::List, PEER_TYPES> any; // They hear what is sent to any entity.
    std::priority_queue<Timer> timers;
    const frame_script *script = nullptr;
    size_t frame = 0;
    double now = 0;

    void observe_world(void *user) {
        for (uint32_t number = 0; number < TYPES; number++) {
            with_type(number, [&](auto type) {
                peer.template observe_world<&on_event<Hit, type()>>(type, user);
            });
        }
    }

    void make_busy() {
        for (size_t i = 0; i < SQUADS; i++) {
            peer.template observe<&on_burst>(RALLY, peer.create(), this);
        }
        for (uint32_t number = 0; number < TYPES; number++) {
            with_type(number, [&](auto type) {
                any[type].template connect<&on_event<Hit, type()>>(nullptr);
            });
        }
        observe_world(this); // They hear the world's events too.
        peer.template observe_world<&on_burst>(CUE, this);
        any[KILL].template connect<&on_kill>(this);
    }

    void spawn(uint32_t slot) {
        entities[slot] = peer.create();
        for (const uint8_t observed : plan.observed[slot]) {
            with_type(observed, [&](auto type) {
                peer.template observe<&on_event<Hit, type()>>(type, entities[slot], nullptr);
            });
        }
    }

    // `sender(type)` gives the function that sends each step of a run.
    template <class Sender>
    [[gnu::flatten]] static void play(const step_list steps, Sender sender) {
        for (size_t number = 0; number < steps.run_count; number++) {
            const step_run run = steps.runs[number];
            with_type(run.type, [&](auto type) {
                const auto send = sender(type);
                const uint32_t *slots = steps.entities;
                for (size_t i = run.begin, end = run.end; i < end; i++) {
                    send(Hit{slots[i], 1, i});
                }
            });
        }
    }

    template <bool Busy>
    void emit_at_entities(const step_list steps) {
        play(steps, [this](auto type) {
            return [table = peer.table(type), ids = entities.data(), list = &any[type]](Hit hit) {
                emit(table, ids[hit.amount], hit);
                if (Busy) {
                    list->publish(hit);
                }
            };
        });
    }

    template <bool Busy>
    void begin_frame() {
        script = &plan.scripts[frame++ % FRAME_SCRIPTS];
        emit_at_entities<Busy>(script->emits);
        send_to_world();
    }

    void send_to_world() {
        play(script->world_emits,
             [this](auto type) { return [this, type](Hit hit) { peer.emit_world(type, hit); }; });
        play(script->queued, [this](auto type) {
            return [this, type](Hit hit) { peer.enqueue(type, hit.amount, hit.kind, hit.source); };
        });
    }

    void set_off(uint32_t burst) {
        Hit event{burst, 1, 0};
        switch (cause_of(burst)) {
        case BY_EMIT:
            peer.emit_world(CUE, event);
            break;
        case BY_TIMER:
            timers.push({now + delay_of(burst), event});
            break;
        case BY_BUBBLE:
            const auto entity = entities[script->bursts.entities[script->bursts.runs[burst].begin]];
            emit(peer.table(RALLY), entity, event);
            for (uint32_t at = squad_of(Peer::index_of(entity)); at != 0; at = squad_of(at)) {
                emit(peer.table(RALLY), Peer::id_of(at), event);
            }
            break;
        }
    }

    static void on_burst(void *game, Hit &event) {
        Game &self = *static_cast<Game *>(game);
        const step_list &bursts = self.script->bursts;
        self.template emit_at_entities<true>({bursts.entities, &bursts.runs[event.amount], 1});
    }

    static void on_kill(void *game, Hit &kill) {
        Game &self = *static_cast<Game *>(game);
        self.peer.destroy(self.entities[kill.amount]);
    }
};

template <class Peer, frame_kind Kind>
bench_result frame(size_t size, uint64_t seed) {
    Game<Peer> game(size, Kind, seed);
    const auto play = Kind == BUSY_FRAME ? Game<Peer>::play_busy_frame : Game<Peer>::play_frame;
    const double cost = bench_time(play, &game, FRAME_ROUNDS);
    return {cost / 1000, sum};
}

#endif
