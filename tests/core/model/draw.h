// The script's dice. Both players get the same operations for as long as they call back alike.
#ifndef MODEL_DRAW_H
#define MODEL_DRAW_H

#include "world.h"

enum { MOST_NESTING = 5, RECENT = 8 };

typedef enum model_mode { MODE_COMPARE, MODE_RIOT, MODE_REWIND } model_mode;

// An episode leaves features out at random. With all of them at once, the bus would seldom stay
// on its quick paths, and little would live long.
typedef struct model_style {
    model_setup setup;
    world_desc world;
    uint32_t weights[VERB_COUNT];
    uint32_t types;
    // Chances, in 100.
    uint32_t any, built_in, once, owner, destroy, id, priority, untyped, catch_up, clock, transient;
    uint32_t stop, react, hook, fiber, escape;
    bool names_fibers;
    bool cascades; // An observer of eb_on_despawn despawns the entity's children.
} model_style;

// A copy of this draws the same again.
typedef struct model_dice {
    uint64_t random;
    model_style style;
    int steps;
    int recent[2][RECENT]; // Serials of observers, and of timers.
} model_dice;

extern model_dice dice;

// Starts the dice, and draws a style.
void draw_episode(uint64_t seed, model_mode mode);

uint32_t below(uint32_t bound);
bool chance(uint32_t in_100);

// These take a step. The second draws a verb from `lowest` on.
model_op draw_op_for(model_verb verb);
model_op draw_op(model_verb lowest);

#endif
