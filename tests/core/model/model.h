// The model test. A seeded script plays random operations, from inside callbacks too, once against
// a plain reference and once against a bus. The two transcripts must be the same.
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "support/fixture.h"

// An episode has at most this many operations, and each makes at most one registration.
enum { MODEL_STEPS = 2000 };
enum { MODEL_FIBERS = 4, MODEL_CROWD = 5, MODEL_CLOCKS = 3, MODEL_READERS = 2 };

typedef enum model_type {
    TYPE_PLAIN,
    TYPE_TEXT,    // Has a string to copy.
    TYPE_OWNING,  // Has hooks.
    TYPE_ALIGNED, // To 64 bytes.
    TYPE_SPAWN,   // The script only observes these two,
    TYPE_DESPAWN,
    TYPE_DUE, // and only queues this one.
    TYPE_COUNT,
} model_type;

// How a call is spelled. For some verbs it picks a sibling, such as the call that moves.
typedef enum model_flavour { FLAVOUR_TYPED, FLAVOUR_RAW, FLAVOUR_NAMED } model_flavour;

// Each verb, with how often it comes up in an episode that has it at all. Those from EMIT on change
// nothing but what a save holds.
// clang-format off
#define MODEL_VERBS(X)                                                                             \
    X(OBSERVE, 40) X(STOP_BY_CALLBACK, 2) X(STOP_BY_ID, 3) X(CLEAR_OBSERVERS, 2) X(MUTE, 8)        \
    X(UNOBSERVE, 10) X(SPAWN, 10) X(DESPAWN, 6) X(DESPAWN_LATER, 3) X(DELETE, 1) X(SYNC, 3)        \
    X(DROP_OWNED, 2) X(CLEAR_ENTITIES, 1) X(CLEAR, 1) X(FORGET, 1) X(WATCH, 5) X(WATCH_EMIT, 5)    \
    X(UNWATCH, 4) X(POST, 10) X(REPLACE_INBOX, 1) X(DRAIN, 2) X(POLL, 2) X(TOGGLE_READER, 3)       \
    X(READ, 6) X(SAVE, 2) X(LOAD, 2)                                                               \
    X(EMIT, 30) X(DELIVER, 10) X(BUBBLE, 10) X(EMIT_EACH, 4) X(ENQUEUE, 25) X(ENQUEUE_LATEST, 10)  \
    X(ENQUEUE_MANY, 4) X(DISPATCH, 4) X(DISPATCH_SOME, 4) X(ADVANCE, 3) X(UPDATE, 8)               \
    X(SET_TIMER, 14) X(CANCEL, 4) X(CANCEL_AT, 2) X(RESCHEDULE, 4) X(PAUSE, 4) X(TIME_LEFT, 4)     \
    X(SET_SCALE, 2) X(RETAIN, 8) X(DROP_RETAINED, 2) X(RETAINED, 4) X(HAS_OBSERVERS, 3)            \
    X(IS_LIVE, 3) X(IS_DEAD, 2) X(COUNT, 3) X(TUNE, 3) X(TRIM, 2)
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
    int budget;
    int priority;
    int id;    // Zero for none.
    int count; // A timer's firings, or zero for no end.
    unsigned clock;
    double seconds; // Times are eighths and scales are powers of two, so no sum is rounded.
    double first;
    double scale;
    bool once;
    bool destroy;
    bool catch_up;
    bool transient;
    bool on; // Whether to mute or pause, or the opposite.
} model_op;

typedef struct model_setup {
    bool frees;           // The host has a `free_entity` hook.
    bool judges;          // The host has an `is_alive` hook.
    bool traced;          // Tuning may attach a tracer.
    bool layered;         // A layer with every other hook is attached.
    bool flaky;           // Some operations get no memory.
    eb_address permanent; // Or EB_WORLD.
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

// What a read gives: its events and their targets, folded into one number.
static inline uint32_t model_fold(uint32_t sum, eb_address target, int value) {
    return sum * 31 + (uint32_t)(target % 1009) * 1000 + (uint32_t)value + 1;
}

// What a player calls back.
typedef enum model_stop { GO_ON, STOP_BUBBLING, STOP_NOW } model_stop;
model_stop script_hear(int serial, model_type type, eb_address address, eb_address target,
                       int *value);
bool script_holds(int serial);
void script_fire(int serial);
void script_destroy(int serial);
void script_free(eb_address entity);

// Any other hook. Only in a riot does it do anything.
typedef enum model_hook {
    HOOK_FREE,   // It may suspend, or jump out.
    HOOK_BRIEF,  // It returns.
    HOOK_SEALED, // It returns, and the bus refuses its changes.
} model_hook;
void script_hook(model_hook kind);

// Whether no callback is running or suspended.
bool script_is_idle(void);

// While this is on, callbacks play nothing. Returns what it was.
bool script_calm(bool calm);

// Fails the episode, once it is back on the main stack.
void script_expect(bool condition, const char *what);

// Plays an episode against both players and compares them. Returns the number of operations.
int script_compare(uint64_t seed);

// Plays an episode that the reference cannot follow: hooks use the bus too, allocations fail, and
// callbacks jump out or are abandoned. Every hook must still run exactly once, and nothing leak.
int script_riot(uint64_t seed);

// Plays an episode in which each stretch is played again from a save, and must sound the same.
int script_rewind(uint64_t seed);

#endif
