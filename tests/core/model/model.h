// The model test. A seeded script plays random operations, from inside callbacks too, once against
// a plain reference and once against a bus. The two transcripts must be the same.
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "support/fixture.h"

// An episode has at most this many operations, and each makes at most one registration.
enum { MODEL_STEPS = 2000, MODEL_FIBERS = 4, MODEL_CROWD = 3, MODEL_TICKS_PER_SECOND = 8 };

typedef enum model_type {
    TYPE_PLAIN,
    TYPE_TEXT,    // Has a string to copy.
    TYPE_OWNING,  // Has hooks.
    TYPE_ALIGNED, // To 64 bytes.
    TYPE_SPAWN,   // The script only observes these last two.
    TYPE_DESPAWN,
    TYPE_COUNT,
} model_type;

typedef enum model_flavour { FLAVOUR_TYPED, FLAVOUR_RAW, FLAVOUR_NAMED } model_flavour;

// Each verb, with how often it comes up in an episode that has it at all.
// clang-format off
#define MODEL_VERBS(X)                                                                             \
    X(OBSERVE, 40) X(UNOBSERVE, 10) X(STOP_BY_CALLBACK, 2) X(STOP_BY_ID, 3) X(CLEAR_OBSERVERS, 2)  \
    X(EMIT, 30) X(DELIVER, 10) X(BUBBLE, 10) X(EMIT_EACH, 4) X(ENQUEUE, 25) X(ENQUEUE_LATEST, 10)  \
    X(DISPATCH, 4) X(DISPATCH_SOME, 4) X(SPAWN, 2) X(DESPAWN, 6) X(DROP_OWNED, 2)                  \
    X(CLEAR_ENTITIES, 1) X(CLEAR, 1) X(FORGET, 1) X(SET_TIMER, 12) X(CANCEL, 4) X(WATCH, 5)        \
    X(WATCH_EMIT, 5) X(UNWATCH, 4) X(POST, 10) X(REPLACE_INBOX, 1) X(DRAIN, 2) X(ADVANCE, 3)       \
    X(POLL, 2) X(UPDATE, 6) X(HAS_OBSERVERS, 3) X(IS_LIVE, 3) X(COUNT, 3) X(TUNE, 3)
// clang-format on

#define MODEL_VERB(name, weight) DO_##name,
typedef enum model_verb { MODEL_VERBS(MODEL_VERB) VERB_COUNT } model_verb;

// Every member is drawn for every operation, and the verb picks those that it needs.
typedef struct model_op {
    model_verb verb;
    model_type type;
    model_flavour flavour;
    eb_address address;
    eb_address crowd[MODEL_CROWD];
    eb_address owner;
    int serial;  // Names what this operation registers.
    int subject; // Names an earlier registration, of any kind, or nothing.
    int value;
    int amount; // Ticks, or a budget.
    int priority;
    int id; // Zero for none.
    bool once;
    bool destroy;
} model_op;

typedef struct model_setup {
    bool frees;  // The host has a `free_entity` hook.
    bool traced; // Tuning may attach a tracer.
    bool flaky;  // Some operations get no memory.
    bool judges; // The host has an `is_alive` hook.
    uint32_t max_depth;
} model_setup;

typedef struct model_player {
    void (*open)(model_setup setup);
    int64_t (*apply)(const model_op *op);
    void (*set_fiber)(int fiber);
    void (*close)(void);
} model_player;

extern const model_player reference_player;
extern const model_player bus_player;

// The bus that `bus_player` has open.
eb_bus *played_bus(void);

// What a player calls back.
typedef enum model_stop { GO_ON, STOP_BUBBLING, STOP_NOW } model_stop;
model_stop script_hear(int serial, eb_address address, eb_address target, int *value);
bool script_holds(int serial);
void script_fire(int serial);
void script_destroy(int serial);
void script_hook(void); // Any other hook. Only in a riot does it do anything.
void script_free(eb_address entity);
eb_address script_parent(eb_address entity);

// Fails the episode, once it is back on the main stack.
void script_expect(bool condition, const char *what);

// Plays an episode against both players and compares them. Returns the number of operations.
int script_compare(uint64_t seed);

// Plays an episode that the reference cannot follow: hooks use the bus too, allocations fail, and
// callbacks jump out or are abandoned. Every hook must still run exactly once, and nothing leak.
int script_riot(uint64_t seed);

#endif
