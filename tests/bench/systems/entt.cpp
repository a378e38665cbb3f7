// EnTT's queue has no addresses, so its event carries the target, as a 32-bit entity.
#include "sides.h"

#include <entt/signal/dispatcher.hpp>

namespace {

struct Aimed {
    Hit hit;
    uint32_t target;
};

struct Game {
    volley shots;
    entt::dispatcher dispatcher;
};

void on_hit(const Aimed &event) {
    sum += event.hit.amount + event.target;
}

void send_volley(void *state) {
    Game &game = *static_cast<Game *>(state);
    const volley shots = game.shots;
    for (size_t i = 0; i < shots.count; i++) {
        game.dispatcher.enqueue<Aimed>(shots.hits[i], static_cast<uint32_t>(shots.targets[i]));
    }
    game.dispatcher.update();
}

} // namespace

bench_result entt_queue(size_t size, uint64_t seed) {
    Game game{make_volley(size, seed), {}};
    game.dispatcher.sink<Aimed>().connect<&on_hit>();
    return per_event(send_volley, &game, size);
}
