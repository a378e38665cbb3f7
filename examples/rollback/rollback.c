// Two peers run one game. One hears its player at once. The other hears late: it guesses, and when
// a guess was wrong it loads an earlier frame and runs on from there. Both must hash alike.
#include <eventbus/eventbus.h>
#include <eventbus/layer.h>
#include <eventbus/replay.h>

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 600, LAG = 5, MAX_GOBLINS = 8 };

// What the player does in a frame. It is sent to the world.
typedef enum move { WAIT, SUMMON, IGNITE } move;
EB_EVENT(Command, "rollback.Command", (int, move));

EB_EVENT(Burn, "rollback.Burn", (int, amount));

typedef struct world {
    int health[MAX_GOBLINS + 1]; // By address. Zero is a free place.
} world;

typedef struct peer {
    eb_bus *bus;
    world now;
    world staged; // What a load has read, until it commits.
    eb_observer burns[MAX_GOBLINS + 1];
} peer;

// The rules.

static void burn(Burn *event, eb_context *ctx) {
    peer *self = ctx->user;
    self->now.health[ctx->address] -= event->amount;
    if (self->now.health[ctx->address] <= 0) {
        self->now.health[ctx->address] = 0;
        eb_despawn(ctx->bus, ctx->address); // This takes its observer and its timers along.
    }
}

// Observers are code, so no save holds them. One function gives a goblin its observers, whether it
// is new or has come back.
static void wire_goblin(peer *self, eb_address goblin) {
    self->burns[goblin] = eb_observe(self->bus, goblin, Burn, burn, .user = self);
}

static void obey(Command *event, eb_context *ctx) {
    peer *self = ctx->user;
    for (eb_address goblin = 1; goblin <= MAX_GOBLINS; goblin++) {
        if (event->move == SUMMON && self->now.health[goblin] == 0) {
            self->now.health[goblin] = 10;
            wire_goblin(self, goblin);
            return;
        }
        if (event->move == IGNITE && self->now.health[goblin] != 0) {
            const Burn flame = {1 + self->now.health[goblin] / 4};
            eb_enqueue_value_after(ctx->bus, 0.05, goblin, Burn, &flame, .count = 3);
        }
    }
}

// The game's own state joins the bus's save as a section.

static void write_world(void *state, eb_saver *saver) {
    const peer *self = state;
    for (size_t i = 1; i <= MAX_GOBLINS; i++) {
        eb_write_uint(saver, (uint64_t)self->now.health[i]);
    }
}

static eb_status read_world(void *state, eb_loader *loader) {
    peer *self = state;
    for (size_t i = 1; i <= MAX_GOBLINS; i++) {
        self->staged.health[i] = (int)eb_read_uint(loader, 10);
    }
    return EB_OK;
}

static void commit_world(void *state) {
    peer *self = state;
    self->now = self->staged;
}

// A goblin that died since the save needs its observers again, and one that was born loses them.
static void rewire_world(void *state, bool loaded) {
    peer *self = state;
    for (eb_address goblin = 1; loaded && goblin <= MAX_GOBLINS; goblin++) {
        if (self->now.health[goblin] == 0) {
            eb_clear_observers(self->bus, goblin);
        } else if (!eb_is_observing(self->bus, self->burns[goblin])) {
            wire_goblin(self, goblin);
        }
    }
}

static const eb_section section = {"rollback.world", 1,           write_world, read_world,
                                   commit_world,     rewire_world};
static const eb_layer layer = {.section = &section};

// The bus has logged the cause.
static void check(eb_status status) {
    if (status < 0) {
        exit(1);
    }
}

static void open_peer(peer *self) {
    *self = (peer){.bus = eb_bus_create(NULL)};
    check(eb_attach(self->bus, &layer, self));
    check(eb_hash_frames(self->bus, true));
    eb_observe(self->bus, EB_WORLD, Command, obey, .user = self);
}

static uint64_t run_frame(peer *self, move input) {
    eb_emit(self->bus, EB_WORLD, Command, (int)input);
    check(eb_update(self->bus, 1.0 / 60));
    return eb_frame_hash(self->bus);
}

static move player_move(int frame) {
    return frame % 7 == 3 ? SUMMON : (frame % 11 == 0 ? IGNITE : WAIT);
}

// The peer that hears late.
typedef struct guesser {
    peer game;
    eb_buffer saves[LAG + 1]; // From the start of each frame that is not certain yet.
    move inputs[FRAMES];      // WAIT is the guess.
    uint64_t hashes[FRAMES];
} guesser;

static void save_and_run(guesser *self, int frame) {
    eb_buffer *save = &self->saves[frame % (LAG + 1)];
    save->size = 0;
    check(eb_save(self->game.bus, eb_buffer_output(save), NULL));
    self->hashes[frame] = run_frame(&self->game, self->inputs[frame]);
}

// Takes the true input of a past frame, and says whether that needed a rollback.
static bool correct(guesser *self, int frame, move input, int frames_run) {
    if (self->inputs[frame] == input) {
        return false;
    }
    const eb_buffer *save = &self->saves[frame % (LAG + 1)];
    self->inputs[frame] = input;
    check(eb_load(self->game.bus, save->bytes, save->size, NULL));
    while (frame < frames_run) {
        save_and_run(self, frame++);
    }
    return true;
}

int main(void) {
    static peer near;
    static guesser far;
    static uint64_t hashes[FRAMES];
    open_peer(&near);
    open_peer(&far.game);

    int rollbacks = 0;
    int agreed = 0;
    for (int frame = 0; frame < FRAMES + LAG; frame++) {
        if (frame < FRAMES) {
            hashes[frame] = run_frame(&near, player_move(frame));
            save_and_run(&far, frame);
        }
        const int heard = frame - LAG;
        if (heard >= 0) {
            rollbacks +=
                correct(&far, heard, player_move(heard), frame < FRAMES ? frame + 1 : FRAMES);
            if (far.hashes[heard] != hashes[heard]) {
                break;
            }
            agreed++;
        }
    }

    if (agreed == FRAMES) {
        printf("%d frames, %d rollbacks, hashes agree\n", agreed, rollbacks);
    } else {
        printf("the hashes differ after %d frames\n", agreed);
    }
    for (size_t i = 0; i <= LAG; i++) {
        eb_buffer_free(&far.saves[i]);
    }
    eb_bus_destroy(near.bus);
    eb_bus_destroy(far.game.bus);
    return agreed == FRAMES ? 0 : 1;
}
