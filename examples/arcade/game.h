// A small game: collect every gem. Some are behind a door, which level.esscene wires to a button.
#ifndef ARCADE_GAME_H
#define ARCADE_GAME_H

#include <eventbus/json.h>
#include <eventbus/replay.h>
#include <eventbus/sdl3.h>

#include <SDL3/SDL.h>

enum { WIDTH = 960, HEIGHT = 540, MAX_BODIES = 128, HERO_HEALTH = 5, FEED_LINES = 5 };

#define STEP (1.0F / 60)
#define PULSE_RADIUS 96.0F

// Sent to the entity that is hit. It observes this itself, so the attacker need not know how.
EB_EVENT(Damaged, "arcade.Damaged", (int, amount, 1));

// The hero's attack.
EB_EVENT(Pulse, "arcade.Pulse");

// Starts the level over.
EB_EVENT(Restart, "arcade.Restart");

// In the order of drawing.
typedef enum kind { NOTHING, BUTTON, DOOR, WALL, GEM, TURRET, SLIME, BOLT, HERO, KINDS } kind;

typedef struct body {
    kind kind; // NOTHING marks a free place.
    eb_address entity;
    float x, y; // Of its centre.
    float w, h;
    float dx, dy;
    int health;
    bool off;      // `Body.off` in the scene, which wires set: a door is open, a button is down.
    bool touching; // The hero, as of the last step.
    float fade;    // Follows `off`, from 0 to 1.
    float flash;   // Falls from 1 after a hit.
} body;

// A quick save: the game's own state, beside the bus's.
typedef struct snapshot {
    eb_buffer bus;
    body bodies[MAX_BODIES];
    eb_timer shield;
    float pulse;
    int collected;
} snapshot;

typedef struct game {
    eb_scene *scene;
    eb_bus *bus;
    eb_sdl3 *input;
    const char *level;
    body bodies[MAX_BODIES];
    body *hero;
    bool held[256]; // By eb_key.
    float stick[2];
    eb_timer shield; // The hero cannot be hurt while this is pending.
    float pulse;     // Falls from 1 after an attack.
    int gems;
    int collected;
    enum { PLAYING, WON, LOST } outcome;
    snapshot quick;
    enum { NO_WISH, QUICK_SAVE, QUICK_LOAD } wish; // An observer cannot load, so a key notes it.
    FILE *recording;
    void *replay; // The bytes of the recording that is being replayed.
    bool suspended;
    bool quit;
    float time;
    char feed[FEED_LINES][48]; // The latest deliveries, newest first.
} game;

// Loads a level, after SDL_Init(). Call game_close() whether or not this works.
bool game_open(game *self, const char *level);
void game_close(game *self);

// Takes the input, and moves the game on by STEP.
void game_step(game *self);

// Starts the level over.
bool game_restart(game *self);

// save.c. Start a recording or a replay before the first step. Both end in game_close().
void quick_save(game *self);
void quick_load(game *self);
bool game_record(game *self, const char *path);
bool game_replay(game *self, const char *path);

// input.c
void input_take(game *self);
void input_observe(game *self);
SDL_FPoint input_direction(const game *self);

// draw.c
void game_draw(const game *self, SDL_Renderer *renderer);

#endif
