// libev's timers. Their memory is the caller's, and is set aside beforehand.
#include "sides.h"

#include <ev.h>

typedef struct timed_hit {
    ev_timer timer;
    uint32_t amount;
    uint32_t kind;
    uint64_t source;
} timed_hit;

typedef struct scene {
    struct ev_loop *loop;
    timed_hit *hits;
    uint64_t seed;
} scene;

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events) {
    (void)loop, (void)events;
    sum += ((timed_hit *)timer)->amount;
}

static void set(struct ev_loop *loop, timed_hit *hit, double delay) {
    ev_timer_init(&hit->timer, on_timer, delay, 0);
    hit->amount = 1;
    hit->kind = 0;
    hit->source = 0;
    ev_timer_start(loop, &hit->timer);
}

static bench_result among(void (*round)(void *state), size_t pending, uint64_t seed) {
    scene self = {ev_default_loop(0), bench_array(TIMERS + pending, sizeof(timed_hit)), seed};
    for (size_t i = 0; i < pending; i++) {
        set(self.loop, &self.hits[TIMERS + i], distant_delay(&self.seed));
    }
    return per_operation(round, &self, TIMERS);
}

// libev reads the real clock, so its timers are set a second back, and one turn fires them all in
// order. That spares it the 60 turns of our side, each of which would be a system call.
static void set_and_fire(void *state) {
    scene *self = state;
    for (size_t i = 0; i < TIMERS; i++) {
        set(self->loop, &self->hits[i], short_delay(&self->seed) - 1);
    }
    ev_run(self->loop, EVRUN_NOWAIT);
}

static void set_and_cancel(void *state) {
    scene *self = state;
    for (size_t i = 0; i < TIMERS; i++) {
        set(self->loop, &self->hits[i], any_delay(&self->seed));
    }
    for (size_t i = 0; i < TIMERS; i++) {
        sum += ev_is_active(&self->hits[i].timer) != 0;
        ev_timer_stop(self->loop, &self->hits[i].timer);
    }
}

bench_result libev_set_and_fire(size_t pending, uint64_t seed) {
    return among(set_and_fire, pending, seed);
}

bench_result libev_set_and_cancel(size_t pending, uint64_t seed) {
    return among(set_and_cancel, pending, seed);
}
