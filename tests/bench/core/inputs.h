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
    ROUNDS = 9,
    CALLS = 1 << 18, // In a round of emits.
    QUEUED = 1000,   // Between two dispatches.
    FRAME_SCRIPTS = 16,
    FRAME_ROUNDS = 3 * FRAME_SCRIPTS,
    LARGE_WORDS = 64,
    CHAINS = 64,
    BUBBLE_GAP = 4, // One ancestor in this many has an observer.
};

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

typedef struct step {
    uint32_t entity;
    uint32_t type;
} step;

// Steps of one type that follow each other, as the loop of a game's system makes them.
typedef struct step_run {
    uint32_t type;
    uint32_t end;
} step_run;

typedef struct step_list {
    uint32_t *entities;
    step_run *runs;
    size_t run_count;
} step_list;

typedef struct frame_script {
    step_list emits;
    step_list world_emits;
    step_list queued;
    uint32_t *respawns;
} frame_script;

typedef struct game_plan {
    uint8_t (*observed)[TYPES_PER_ENTITY]; // The types of each entity.
    size_t respawns;
    frame_script scripts[FRAME_SCRIPTS];
} game_plan;

// Each frame emits at half as many entities as there are, a fifth of the time with a type picked
// blindly; emits and queues a twentieth as many at the world; and respawns a hundredth. The types
// come in no order if `mixed`, and else one after the other.
game_plan plan_game(size_t entities, bool mixed, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
