// Timers beside libev's, inboxes beside moodycamel's queue, and watchers beside a bare loop.
#include "sides.h"

#include <eventbus/eventbus.h>

#include <sched.h>

EB_EVENT(Hit, "bench.Hit", (uint32_t, amount), (uint32_t, kind), (uint64_t, source));
EB_EVENT(Trigger, "bench.Trigger");

enum { POLLS = 1 << 20, UPDATES = 1000, INBOX_BYTES = 1 << 20 };

static void on_hit(Hit *hit, eb_context *ctx) {
    (void)ctx;
    sum += hit->amount;
}

static eb_bus *listening_bus(void) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, EB_WORLD, Hit, on_hit);
    return bus;
}

typedef struct mailbox {
    eb_bus *bus;
    eb_inbox *inboxes[MAX_PRODUCERS];
} mailbox;

static void post(void *state, size_t producer, uint64_t first, uint64_t end) {
    eb_inbox *inbox = ((mailbox *)state)->inboxes[producer];
    for (uint64_t i = first; i < end; i++) {
        while (eb_post(inbox, EB_WORLD, Hit, 1, 1, i) == EB_ERR_FULL) {
            sched_yield();
        }
    }
    eb_inbox_hand_over(inbox);
}

static void update(void *state) {
    eb_update(((mailbox *)state)->bus, 0);
}

// An inbox for each producer, as moodycamel has a token for each.
static bench_result by_single_inboxes(size_t producers, uint64_t seed) {
    (void)seed;
    mailbox self = {.bus = listening_bus()};
    for (size_t i = 0; i < producers; i++) {
        self.inboxes[i] = eb_inbox_create_single(self.bus, INBOX_BYTES);
    }
    return time_posts(&(channel){&self, post, update}, producers);
}

static bench_result by_shared_inbox(size_t producers, uint64_t seed) {
    (void)seed;
    mailbox self = {.bus = listening_bus()};
    self.inboxes[0] = self.inboxes[1] = eb_inbox_create(self.bus, INBOX_BYTES);
    return time_posts(&(channel){&self, post, update}, producers);
}

typedef struct condition {
    bool (*predicate)(void *user);
    void *user;
} condition;

typedef struct scene {
    eb_bus *bus;
    size_t count;
    condition *conditions;
    uint64_t seed;
} scene;

static bool has_arrived(void *position) {
    sum++;
    return *(const float *)position > 100;
}

static void never_called(void *user) {
    (void)user;
    sum = 0;
}

static scene watch(size_t count) {
    scene self = {eb_bus_create(NULL), count, bench_array(count, sizeof(condition)), 0};
    float *positions = bench_array(count, sizeof *positions);
    for (size_t i = 0; i < count; i++) {
        self.conditions[i] = (condition){has_arrived, &positions[i]};
        eb_watch(self.bus, has_arrived, never_called, .user = &positions[i]);
    }
    return self;
}

static void poll_watchers(void *state) {
    const scene *self = state;
    for (size_t done = 0; done < POLLS; done += self->count) {
        eb_poll_watchers(self->bus);
    }
}

static void poll_bare(void *state) {
    const scene self = *(scene *)state;
    for (size_t done = 0; done < POLLS; done += self.count) {
        for (size_t i = 0; i < self.count; i++) {
            if (self.conditions[i].predicate(self.conditions[i].user)) {
                never_called(self.conditions[i].user);
            }
        }
    }
}

static bench_result poll_with(void (*round)(void *state), size_t size) {
    scene self = watch(size);
    return per_operation(round, &self, (POLLS + size - 1) / size * size);
}

static bench_result by_watchers(size_t size, uint64_t seed) {
    (void)seed;
    return poll_with(poll_watchers, size);
}

static bench_result by_loop(size_t size, uint64_t seed) {
    (void)seed;
    return poll_with(poll_bare, size);
}

static scene pending_timers(size_t count, uint64_t seed) {
    scene self = {listening_bus(), count, NULL, seed};
    for (eb_address entity = 1; entity <= TIMERS; entity++) {
        eb_observe(self.bus, entity, Hit, on_hit);
    }
    for (size_t i = 0; i < count; i++) {
        eb_enqueue_after(self.bus, distant_delay(&self.seed), EB_WORLD, Hit, 1);
    }
    return self;
}

static void idle(void *state) {
    for (size_t i = 0; i < UPDATES; i++) {
        eb_update(((scene *)state)->bus, 1.0 / 60);
    }
}

static void set_and_fire(void *state) {
    scene *self = state;
    for (size_t i = 0; i < TIMERS; i++) {
        eb_enqueue_after(self->bus, short_delay(&self->seed), EB_WORLD, Hit, 1);
    }
    for (size_t i = 0; i < 60; i++) {
        eb_update(self->bus, 1.0 / 60);
    }
}

static void set_and_cancel(void *state) {
    scene *self = state;
    eb_timer timers[TIMERS];
    for (size_t i = 0; i < TIMERS; i++) {
        timers[i] = eb_enqueue_after(self->bus, any_delay(&self->seed), EB_WORLD, Hit, 1);
    }
    for (size_t i = 0; i < TIMERS; i++) {
        sum += eb_cancel(self->bus, timers[i]);
    }
}

static void set_and_fire_at_entities(void *state) {
    scene *self = state;
    for (eb_address entity = 1; entity <= TIMERS; entity++) {
        eb_enqueue_after(self->bus, short_delay(&self->seed), entity, Hit, 1);
    }
    for (size_t i = 0; i < 60; i++) {
        eb_update(self->bus, 1.0 / 60);
    }
}

static void set_and_cancel_at_entities(void *state) {
    scene *self = state;
    eb_timer timers[TIMERS];
    for (size_t i = 0; i < TIMERS; i++) {
        timers[i] = eb_enqueue_after(self->bus, any_delay(&self->seed), i + 1, Hit, 1);
    }
    for (size_t i = 0; i < TIMERS; i++) {
        sum += eb_cancel(self->bus, timers[i]);
    }
}

static void set_and_cancel_by_address(void *state) {
    scene *self = state;
    for (eb_address entity = 1; entity <= TIMERS; entity++) {
        eb_enqueue_after(self->bus, any_delay(&self->seed), entity, Hit, 1);
    }
    for (eb_address entity = 1; entity <= TIMERS; entity++) {
        sum += eb_cancel_at(self->bus, entity, Hit);
    }
}

static void queue_and_cancel_by_address(void *state) {
    const scene *self = state;
    for (eb_address entity = 1; entity <= self->count; entity++) {
        eb_enqueue(self->bus, entity, Hit, 1);
    }
    for (eb_address entity = 1; entity <= self->count; entity++) {
        sum += eb_cancel_at(self->bus, entity, Hit);
    }
    eb_dispatch_queued(self->bus);
}

static void on_trigger(Trigger *event, eb_context *ctx) {
    (void)event;
    eb_enqueue_after(ctx->bus, short_delay(ctx->user), EB_WORLD, Hit, 1);
}

// The emit that sets each timer off is part of the cost.
static void set_in_observers_and_fire(void *state) {
    scene *self = state;
    const eb_observer trigger =
        eb_observe(self->bus, EB_WORLD, Trigger, on_trigger, .user = &self->seed);
    for (size_t i = 0; i < TIMERS; i++) {
        eb_emit(self->bus, EB_WORLD, Trigger);
    }
    eb_unobserve(self->bus, trigger);
    for (size_t i = 0; i < 60; i++) {
        eb_update(self->bus, 1.0 / 60);
    }
}

static void on_link(Trigger *event, eb_context *ctx) {
    size_t *links = ctx->user;
    (void)event;
    sum++;
    if (*links != 0) {
        --*links;
        eb_enqueue_after(ctx->bus, 0.11, EB_WORLD, Trigger);
    }
}

// A tenth of the timers start a chain, and the observers of timers set the rest.
static void chain(void *state) {
    scene *self = state;
    size_t links = TIMERS - TIMERS / 10;
    const eb_observer link = eb_observe(self->bus, EB_WORLD, Trigger, on_link, .user = &links);
    for (size_t i = 0; i < TIMERS / 10; i++) {
        eb_enqueue_after(self->bus, short_delay(&self->seed) / 10, EB_WORLD, Trigger);
    }
    for (size_t i = 0; i < 70; i++) {
        eb_update(self->bus, 1.0 / 60);
    }
    eb_unobserve(self->bus, link);
}

#define AMONG_TIMERS(round, operations)                                                            \
    static bench_result ours_##round(size_t size, uint64_t seed) {                                 \
        scene self = pending_timers(size, seed);                                                   \
        return per_operation(round, &self, operations);                                            \
    }
AMONG_TIMERS(idle, UPDATES)
AMONG_TIMERS(set_and_fire, TIMERS)
AMONG_TIMERS(set_and_cancel, TIMERS)
AMONG_TIMERS(set_and_fire_at_entities, TIMERS)
AMONG_TIMERS(set_and_cancel_at_entities, TIMERS)
AMONG_TIMERS(set_and_cancel_by_address, TIMERS)
AMONG_TIMERS(set_in_observers_and_fire, TIMERS)
AMONG_TIMERS(chain, TIMERS)
AMONG_TIMERS(queue_and_cancel_by_address, size)

#ifdef HAVE_LIBEV
#define IF_LIBEV(side) side
#else
#define IF_LIBEV(side) NULL
#endif
#ifdef HAVE_MOODYCAMEL
#define IF_MOODYCAMEL(side) side
#else
#define IF_MOODYCAMEL(side) NULL
#endif

// clang-format off
#define TIMER_SIDES(work) {{"ours", ours_##work}, {"libev", IF_LIBEV(libev_##work)}}
#define SIDES_LIKE(own, work) {{"ours", ours_##own}, {"libev", IF_LIBEV(libev_##work)}}
#define INBOX_SIDES(kind) {{"ours", by_##kind}, {"moodycamel", IF_MOODYCAMEL(moodycamel_posts)}}
#define WATCHER_SIDES {{"ours", by_watchers}, {"bare loop", by_loop}}

static const bench_row rows[] = {
    {"Set and fire a timer", "ns", 1000, 1.5, TIMER_SIDES(set_and_fire)},
    {"Set and cancel a timer", "ns", 1000, 1, TIMER_SIDES(set_and_cancel)},
    {"Inbox, one producer", "ns", 1, 1, INBOX_SIDES(single_inboxes)},
    {"Inbox, two producers", "ns", 2, 1, INBOX_SIDES(single_inboxes)},

    {"Also: set and fire a timer at an entity", "ns", 1000, 1.5, SIDES_LIKE(set_and_fire_at_entities, set_and_fire)},
    {"Also: set and cancel a timer at an entity", "ns", 1000, 1, SIDES_LIKE(set_and_cancel_at_entities, set_and_cancel)},
    {"Also: set a timer, and cancel it by address", "ns", 1000, 0, SIDES_LIKE(set_and_cancel_by_address, set_and_cancel)},
    {"Also: set a timer in an observer, and fire it", "ns", 1000, 1.5, SIDES_LIKE(set_in_observers_and_fire, set_and_fire)},
    {"Also: set a timer in a timer's observer, and fire it", "ns", 1000, 1.5, SIDES_LIKE(chain, set_and_fire)},
    {"Also: set and fire a timer, 1,000,000 pending", "ns", 1000000, 1.5, TIMER_SIDES(set_and_fire)},
    {"Also: set and cancel a timer, 1,000,000 pending", "ns", 1000000, 1, TIMER_SIDES(set_and_cancel)},
    {"Also: idle update, 1,000 timers pending", "ns", 1000, 0, {{"ours", ours_idle}}},
    {"Also: idle update, 1,000,000 timers pending", "ns", 1000000, 0, {{"ours", ours_idle}}},
    {"Also: shared inbox, one producer", "ns", 1, 0, INBOX_SIDES(shared_inbox)},
    {"Also: shared inbox, two producers", "ns", 2, 0, INBOX_SIDES(shared_inbox)},
    {"Also: queue 1,000 events, and cancel each by address", "ns", 1000, 0, {{"ours", ours_queue_and_cancel_by_address}}},
    {"Also: queue 100,000 events, and cancel each by address", "ns", 100000, 0, {{"ours", ours_queue_and_cancel_by_address}}},
    {"Also: poll 1,000 watchers", "ns", 1000, 0.67, WATCHER_SIDES},
    {"Also: poll 100,000 watchers", "ns", 100000, 0.67, WATCHER_SIDES},
};
// clang-format on

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
