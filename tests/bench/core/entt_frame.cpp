// A game's frame on EnTT. Named queues are left out, since a dispatcher cannot free one.
#include "entt.hpp"

namespace {

template <class Visit>
void with_type(uint32_t type, Visit visit) {
#define VISIT(n)                                                                                   \
    case n:                                                                                        \
        visit(Hit<n>{});                                                                           \
        break;
    switch (type) {
        EACH_TYPE(VISIT)
    default:
        break;
    }
}

template <class Send>
void play(const step_list steps, Send send) {
    for (size_t run = 0, i = 0; run < steps.run_count; run++) {
        const size_t end = steps.runs[run].end;
        with_type(steps.runs[run].type, [&](auto type) {
            for (; i < end; i++) {
                send(steps.entities[i], decltype(type){steps.entities[i], 1, i});
            }
        });
    }
}

#define EMITTER(n) world.emitter<Hit<(n)>>(),

struct Game {
    game_plan plan;
    Components world;
    entt::dispatcher dispatcher;
    std::vector<entt::entity> entities;
    size_t frame = 0;

    void spawn(uint32_t entity) {
        entities[entity] = world.create();
        for (const uint8_t observed : plan.observed[entity]) {
            with_type(observed,
                      [&](auto type) { world.observe<decltype(type)>(entities[entity]); });
        }
    }

    void play_frame() {
        const frame_script &script = plan.scripts[frame++ % FRAME_SCRIPTS];
        const std::tuple emitters{EACH_TYPE(EMITTER)};
        play(script.emits, [&](uint32_t entity, auto event) {
            std::get<decltype(world.emitter<decltype(event)>())>(emitters)(entities[entity], event);
        });
        play(script.world_emits, [&](uint32_t, auto event) { dispatcher.trigger(event); });
        play(script.queued, [&](uint32_t, auto event) { dispatcher.enqueue(event); });
        for (size_t i = 0; i < plan.respawns; i++) {
            world.destroy(entities[script.respawns[i]]);
            spawn(script.respawns[i]);
        }
        dispatcher.update();
    }
};

bench_result play_game(size_t size, bool mixed, uint64_t seed) {
    Game game{plan_game(size, mixed, seed), {}, {}, std::vector<entt::entity>(size)};
    for (uint32_t number = 0; number < TYPES; number++) {
        with_type(number, [&](auto type) {
            using Event = decltype(type);
            game.dispatcher.sink<Event>().template connect<&on_event<Event>>();
        });
    }
    for (uint32_t entity = 0; entity < size; entity++) {
        game.spawn(entity);
    }
    const double cost = bench_time([](void *state) { static_cast<Game *>(state)->play_frame(); },
                                   &game, FRAME_ROUNDS);
    return {cost / 1000, sum};
}

} // namespace

bench_result entt_frame(size_t size, uint64_t seed) {
    return play_game(size, false, seed);
}

bench_result entt_mixed_frame(size_t size, uint64_t seed) {
    return play_game(size, true, seed);
}
