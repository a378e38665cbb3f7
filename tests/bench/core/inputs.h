// The seeded inputs that every side of a row works through.
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include <bench.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TYPES = 12,
    TYPES_PER_ENTITY = 3,
    ROUNDS = 5,
    CALLS = 1 << 18, // In a round of emits.
    QUEUED = 1000,   // Between two dispatches.
    FRAME_SCRIPTS = 16,
    FRAME_ROUNDS = 3 * FRAME_SCRIPTS,
    LARGE_WORDS = 64,
    CHAINS = 64,
    BUBBLE_GAP = 4, // One ancestor in this many has an observer.
    BURST = 8,      // The emits that one observer makes in the busy frame.
    SQUADS = 64,    // The parents of the busy frame's entities.
};

#define FRAME_SECONDS (1.0 / 60)

#define EACH_TYPE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)

// What every observer adds to. It is the checksum.
extern uint64_t sum;

// `count` numbers below `bound`.
uint32_t *picks(size_t count, size_t bound, uint64_t seed);

// The numbers below `count`, shuffled.
uint32_t *shuffled(size_t count, uint64_t seed);

// A round of emits among `entities` is long enough to leave the caches as a game would find them.
size_t calls_among(size_t entities);

// The addresses of `count` heap objects of several sizes.
uint64_t *heap_addresses(size_t count, uint64_t seed);

size_t heap_bytes(void);

// Text of 8 to 47 bytes.
const char *chat_line(uint32_t number);

// The parents of CHAINS chains of `depth` entities, counted from 1. A root's is 0.
uint32_t *chain_parents(size_t depth);

// Times rounds of `operations` each, and gives the nanoseconds of one.
bench_result per_operation(void (*round)(void *state), void *state, size_t operations);

// The host's entities, for each side but EnTT's, whose registry does the same work. An id has an
// index from 1 in its low half, and a generation in its high half.
typedef struct roster {
    uint64_t *ids;    // By index: the id of the entity that is there, or will be next.
    uint32_t *vacant; // A stack of indices.
    uint32_t vacancies;
} roster;

// Has room for `capacity` entities. The first ones get the ids 1, 2, 3 and so on.
roster roster_for(size_t capacity);

static inline uint64_t roster_create(roster *self) {
    return self->ids[self->vacant[--self->vacancies]];
}

static inline void roster_destroy(roster *self, uint64_t id) {
    self->ids[(uint32_t)id] += (uint64_t)1 << 32;
    self->vacant[self->vacancies++] = (uint32_t)id;
}

typedef struct step {
    uint32_t entity;
    uint32_t type;
} step;

// Steps of one type that follow each other, as the loop of a game's system makes them.
typedef struct step_run {
    uint32_t type;
    uint32_t begin;
    uint32_t end;
} step_run;

typedef struct step_list {
    uint32_t *entities;
    step_run *runs;
    size_t run_count;
} step_list;

typedef struct frame_script {
    step_list emits;
    step_list bursts; // Each run is emitted by an observer, which cause_of() sets off.
    step_list world_emits;
    step_list queued;
    uint32_t *respawns;
} frame_script;

typedef struct game_plan {
    uint8_t (*observed)[TYPES_PER_ENTITY]; // The types of each entity.
    size_t respawns;
    frame_script scripts[FRAME_SCRIPTS];
} game_plan;

typedef enum frame_kind {
    PLAIN_FRAME, // One type after the other.
    MIXED_FRAME, // The types in no order.
    BUSY_FRAME,  // A third of the emits at entities are in bursts.
} frame_kind;

// Each frame emits at half as many entities as there are, a fifth of the time with a type picked
// blindly; emits and queues a twentieth as many at the world; and respawns a hundredth.
game_plan plan_game(size_t entities, frame_kind kind, uint64_t seed);

typedef enum cause { BY_EMIT, BY_TIMER, BY_BUBBLE } cause;

static inline cause cause_of(uint32_t burst) {
    return (cause)(burst % 3);
}

// A burst's timer is due within the frame, and not in the order of setting.
static inline double delay_of(uint32_t burst) {
    return (burst * 389 % 1000) * (FRAME_SECONDS / 1024);
}

// The busy frame makes its squads first. They have no parent, and each other entity is in one.
static inline uint32_t squad_of(uint32_t index) {
    return index > SQUADS ? 1 + index % SQUADS : 0;
}

#ifdef __cplusplus
}
#endif

#endif
