// The bus's monitor. It hashes each frame and picks out the input, and a tape records or replays
// it.
#ifndef EB_SAVE_FRAMES_H
#define EB_SAVE_FRAMES_H

#include "frame/monitor.h"

// A place in a frame where input can come. The turn counts the marks, the update's steps and the
// stand-ins since the stage began.
typedef struct eb_point {
    enum { EB_BEFORE_UPDATE, EB_IN_UPDATE, EB_IN_DISPATCH } stage;
    uint64_t turn;
} eb_point;

// In an update, the inboxes have the turn before this one, and each layer has one after it.
enum { EB_WATCHERS_TURN = 1 };

// What a frame's chunk starts with.
typedef struct eb_frame_head {
    double seconds; // Negative in a recording's last chunk, which has no update.
    uint64_t budget;
    uint64_t hash;
} eb_frame_head;

enum { EB_FRAME_HEAD_SIZE = 24 };

// In a recording, the way of a queued stand-in. It has no address and no event.
#define EB_BY_STAND_IN EB_BY_BUS

// A recorder or a player. Each hook gets its state.
typedef struct eb_tape {
    // Says whether to send it. For a stand-in, `type` is NULL.
    bool (*input)(void *state, eb_way way, eb_address address, const eb_type *type,
                  const void *event);
    void (*begin)(void *state, eb_frame_head *head); // Optional. It may change the head.
    void (*reach)(void *state);                      // Optional. The point has moved on.
    eb_status (*end)(void *state, const eb_frame_head *head);
} eb_tape;

enum { EB_USUAL_TYPES = 256 };

typedef struct eb_frames {
    eb_frame_monitor monitor;
    eb_bus *bus;
    eb_frame_head head; // Of the current frame, so far.
    uint64_t last_hash;
    eb_point point;
    bool hashed;      // The host has asked for hashes.
    bool standing_in; // The delivery that runs is a stand-in's, so what it sends can be input.
    bool replaying;   // The next send is the player's own.
    eb_map traits;    // What is known of each type, by its key.
    // Types whose events need only hashing, by the low bits of their keys.
    struct {
        uint64_t key;
        uint64_t name_hash;
    } usual[EB_USUAL_TYPES];
    EB_ARRAY(char *) inputs;
    const eb_tape *tape; // Or NULL.
    void *tape_state;
} eb_frames;

// Gets ready for a tape, with no inputs yet. A refusal is logged.
eb_status eb_frames_open(eb_bus *bus, const char *action, eb_frames **frames);

// False if there is no memory.
bool eb_frames_add_input(eb_frames *self, const char *name);

// Starts a tape at the start of a frame. NULL ends the one that runs.
void eb_frames_set_tape(eb_frames *self, const eb_tape *tape, void *state);

// Moves on to the next turn.
void eb_frames_turn(eb_frames *self);

#endif
