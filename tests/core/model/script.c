// Plays the episodes: at top level, from callbacks and on fibers.
#include "draw.h"
#include "support/coroutine.h"
#include "support/random.h"
#include "transcript.h"

#include <inttypes.h>

// The bus takes a freed entity that outlives 64 updates for a new one.
enum { UPDATES_PER_SYNC = 30 };

typedef struct fiber {
    coroutine *coroutine;
    int nesting;
    jmp_buf *escape;
    model_hook within; // The strictest hook that it is in.
} fiber;

static struct {
    const model_player *player;
    transcript *transcript;
    model_verb lowest_verb;
    bool calm;
    int updates;
    uint64_t destroyed;
    int awaited[MODEL_STEPS]; // Destroy hooks that have still to run, by serial.
    bool ended[MODEL_STEPS];
    bool returned[MODEL_STEPS]; // A jump can leave it open whether a registration was made.
    fiber fibers[MODEL_FIBERS + 1];
    fiber *fiber;
    const char *unmet;
    const char *unmet_in; // The operation.
    int unmet_at;         // A line.
} script;

void script_expect(bool condition, const char *what) {
    if (!condition && script.unmet == NULL) {
        script.unmet = what;
        script.unmet_at = script.transcript->count;
    }
}

bool script_calm(bool calm) {
    const bool was = script.calm;
    script.calm = calm;
    return was;
}

static int64_t number_of(eb_address address) {
    return address != EB_ANY ? (int64_t)(address / dice.style.world.stride) : -1;
}

static void write_line(const char *word, int64_t a, int64_t b, int64_t c, int64_t d) {
    if (script.transcript->count < MOST_LINES) {
        script.transcript->lines[script.transcript->count++] =
            (transcript_line){word, {a, b, c, d}, script.destroyed};
    }
}

static int64_t apply(const model_op *op) {
#define NAME(name, weight) #name,
    static const char *const names[] = {MODEL_VERBS(NAME)};
    write_line(names[op->verb], op->serial, op->type, number_of(op->address), op->subject);
    const int64_t result = script.player->apply(op);
    if (script.unmet != NULL && script.unmet_in == NULL) {
        script.unmet_in = names[op->verb];
    }
    write_line("gave", op->serial, result, 0, 0);
    return result;
}

bool script_is_idle(void) {
    for (int number = 1; number <= MODEL_FIBERS; number++) {
        if (script.fibers[number].coroutine != NULL) {
            return false;
        }
    }
    return script.fiber->nesting == 0;
}

// A host that reuses an address first has the bus drop what the last entity may have left.
static void reuse(eb_address address) {
    const bool calm = script_calm(true);
    apply(&(model_op){DO_DESPAWN, .address = address, .value = 1});
    world_reuse(address);
    apply(&(model_op){DO_SPAWN, .address = address, .value = 1});
    script_calm(calm);
}

// Does the host's part of an operation, and says whether the bus has a part too.
static bool prepare(model_op *op) {
    const bool entity = op->address != dice.style.setup.permanent;
    if (op->verb == DO_SYNC || (op->verb == DO_UPDATE && ++script.updates == UPDATES_PER_SYNC)) {
        script.updates = 0;
        world_sync();
    }
    if (op->verb == DO_DELETE) {
        world_delete(op->address);
    } else if (op->verb == DO_SPAWN && entity && !world_is_alive(op->address)) {
        if (op->on && script_is_idle()) {
            reuse(op->address);
        } else {
            op->address = world_replace(op->address);
        }
    } else if (op->verb == DO_LOAD && script_is_idle()) {
        world_sync();
        for (eb_address lost = EB_WORLD; (lost = world_next_lost(lost)) != EB_WORLD;) {
            reuse(lost);
        }
    }
    const bool sealed = script.fiber->within == HOOK_SEALED;
    switch (op->verb) {
    case DO_SPAWN:
        return !world_is_freed(op->address);
    case DO_LOAD:
        // A post's copy hook is not the bus's call, so a load there would go behind the host's
        // back.
        return script_is_idle() || (script.fiber->nesting != 0 && !sealed &&
                                    (dice.style.hook == 0 || !dice.style.world.deletes));
    case DO_REPLACE_INBOX:
    case DO_TOGGLE_READER:
        return !sealed;
    default:
        return true;
    }
}

static bool registers(model_verb verb) {
    return verb == DO_OBSERVE || verb == DO_SET_TIMER || verb == DO_WATCH || verb == DO_WATCH_EMIT;
}

static void play_op(model_op op) {
    if (!prepare(&op)) {
        return;
    }
    const model_hook within = script.fiber->within;
    script.fiber->within = op.verb == DO_LOAD ? HOOK_SEALED : within;
    const int64_t result = apply(&op);
    script.fiber->within = within;
    script.returned[op.serial] = true;
    script.awaited[op.serial] += registers(op.verb) && op.destroy && result != 0;
    if (op.verb == DO_DESPAWN && (result == EB_OK || result == EB_DEFERRED)) {
        world_expect_end(op.address);
    } else if (op.verb == DO_SAVE && result == EB_OK) {
        world_save();
    }
}

// Plays an operation that a callback may jump out of.
static void play_guarded(void) {
    fiber *self = script.fiber;
    const fiber before = *self;
    const eb_mark mark = eb_bus_mark(played_bus());
    jmp_buf escape;
    if (setjmp(escape) == 0) {
        self->escape = &escape;
        play_op(draw_op(script.lowest_verb));
        *self = before;
    } else {
        *self = before;
        write_line("jumped", 0, 0, 0, 0);
        self->nesting++;
        eb_bus_recover_to(played_bus(), mark);
        self->nesting--;
    }
}

static void play(void) {
    if (dice.steps == MODEL_STEPS) {
        return;
    }
    if (script.fiber->within == HOOK_FREE && chance(dice.style.escape * 10)) {
        play_guarded();
    } else {
        play_op(draw_op(script.lowest_verb));
    }
}

static void react(void) {
    fiber *self = script.fiber;
    if (script.calm) {
        return;
    }
    self->nesting++;
    while (self->nesting <= MOST_NESTING && chance(dice.style.react)) {
        play();
    }
    if (self->within == HOOK_FREE && self->coroutine != NULL && chance(30)) {
        write_line("suspended", 0, 0, 0, 0);
        coroutine_yield();
    }
    if (self->within == HOOK_FREE && self->escape != NULL && chance(dice.style.escape)) {
        longjmp(*self->escape, 1);
    }
    self->nesting--;
}

static void run_callback(int serial) {
    script_expect(!script.ended[serial], "no call after the destroy hook");
    react();
    script_expect(!script.ended[serial], "no destroy hook during a call");
}

static void despawn_children(eb_address parent) {
    script.fiber->nesting++;
    for (uint32_t role = 1; role <= dice.style.world.roles && dice.steps < MODEL_STEPS; role++) {
        if (world_parent(world_address(role)) == parent) {
            model_op op = draw_op_for(DO_DESPAWN);
            op.address = world_address(role);
            play_op(op);
        }
    }
    script.fiber->nesting--;
}

model_stop script_hear(int serial, model_type type, eb_address address, eb_address target,
                       int *value) {
    write_line("heard", serial, number_of(address), number_of(target), value != NULL ? *value : 0);
    world_check_heard(serial, type, target);
    if (type == TYPE_DESPAWN && address == EB_WORLD && dice.style.cascades && !script.calm) {
        despawn_children(target);
    }
    run_callback(serial);
    world_check_still_whole(target);
    if (value != NULL && *value != 0) {
        *value = 1 + (*value + serial) % 1000;
    }
    return chance(dice.style.stop) ? STOP_BUBBLING + below(2) : GO_ON;
}

bool script_holds(int serial) {
    write_line("polled", serial, 0, 0, 0);
    run_callback(serial);
    return chance(40);
}

void script_fire(int serial) {
    write_line("fired", serial, 0, 0, 0);
    run_callback(serial);
}

void script_destroy(int serial) {
    script.destroyed += random_next(&(uint64_t){(uint64_t)serial});
    script_expect(!script.ended[serial], "a destroy hook to run once");
    script.awaited[serial]--;
    script.ended[serial] = true;
    script_hook(HOOK_FREE);
}

void script_hook(model_hook kind) {
    fiber *self = script.fiber;
    if (dice.style.hook != 0 && !script.calm && chance(dice.style.hook)) {
        const model_hook before = self->within;
        self->within = kind > before ? kind : before;
        write_line("hook", kind, 0, 0, 0);
        react();
        write_line("hook returns", kind, 0, 0, 0);
        self->within = before;
    }
}

void script_free(eb_address entity) {
    write_line("freed", number_of(entity), 0, 0, 0);
    world_free(entity);
    react();
}

static void run_fiber(void *unused) {
    (void)unused;
    play();
}

static void enter(int number) {
    script.fiber = &script.fibers[number];
    if (dice.style.names_fibers) {
        script.player->set_fiber(number);
    }
}

static void resume(int number) {
    fiber *self = &script.fibers[number];
    if (self->coroutine == NULL) {
        self->coroutine = coroutine_create(run_fiber, NULL, false);
    }
    write_line("resumed", number, 0, 0, 0);
    enter(number);
    const bool ended = coroutine_resume(self->coroutine);
    enter(0);
    if (ended || chance(dice.style.escape * 5)) {
        coroutine_destroy(self->coroutine);
        *self = (fiber){0};
        if (!ended) {
            write_line("abandoned", number, 0, 0, 0);
            eb_bus_recover_fiber(played_bus(), (uint64_t)number);
        }
    }
}

// Ends with no fiber waiting.
static void play_until(int steps) {
    while (dice.steps < steps && script.transcript->count < MOST_LINES / 2) {
        if (chance(dice.style.fiber)) {
            resume(1 + (int)below(MODEL_FIBERS));
        } else if (dice.style.cascades && script.lowest_verb == DO_OBSERVE && chance(2)) {
            const int serial = dice.steps++;
            play_op((model_op){DO_OBSERVE, TYPE_DESPAWN, .serial = serial, .value = 1, .id = 1});
        } else {
            play();
        }
    }
    for (int number = 1; number <= MODEL_FIBERS; number++) {
        while (script.fibers[number].coroutine != NULL) {
            resume(number);
        }
    }
}

static void begin(const model_player *player, uint64_t seed, model_mode mode, transcript *into) {
    memset(&script, 0, sizeof script);
    script.player = player;
    script.transcript = into;
    script.fiber = script.fibers;
    into->count = 0;
    draw_episode(seed, mode);
    world_open(dice.style.world);
    script_calm(true);
    player->open(dice.style.setup);
    script_calm(false);
}

static void end(void) {
    if (dice.style.escape == 0) {
        world_check_ended();
    }
    script.player->close();
    for (int serial = 0; serial < MODEL_STEPS; serial++) {
        script_expect(script.awaited[serial] == 0 || !script.returned[serial], "each destroy hook");
    }
    write_line("closed", 0, 0, 0, 0);
}

static void assert_met(uint64_t seed) {
    if (script.unmet != NULL) {
        transcript_show(script.transcript, script.unmet_at);
        fail_msg("seed %" PRIu64 ": expected %s in %s", seed, script.unmet,
                 script.unmet_in != NULL ? script.unmet_in : "the end");
    }
}

static transcript expected;
static transcript actual;

static void play_episode(const model_player *player, uint64_t seed, model_mode mode,
                         transcript *into) {
    begin(player, seed, mode, into);
    play_until(MODEL_STEPS);
    end();
}

int script_compare(uint64_t seed) {
    play_episode(&reference_player, seed, MODE_COMPARE, &expected);
    assert_met(seed);
    play_episode(&bus_player, seed, MODE_COMPARE, &actual);
    if (!transcripts_agree(&expected, &actual)) {
        fail_msg("seed %" PRIu64 ": the bus departs from the reference", seed);
    }
    assert_met(seed);
    return dice.steps;
}

int script_riot(uint64_t seed) {
    play_episode(&bus_player, seed, MODE_RIOT, &actual);
    assert_met(seed);
    return dice.steps;
}

static void play_stretch(model_dice from, int steps, transcript *into) {
    dice = from;
    script.transcript = into;
    into->count = 0;
    play_until(steps);
}

int script_rewind(uint64_t seed) {
    begin(&bus_player, seed, MODE_REWIND, &actual);
    script.lowest_verb = DO_EMIT;
    for (uint32_t left = below(60); left != 0; left--) {
        play_op(draw_op_for(chance(80) ? DO_OBSERVE : DO_MUTE));
    }
    while (dice.steps < MODEL_STEPS / 2) {
        const int steps = dice.steps + (int)below(150);
        script_expect(apply(&(model_op){.verb = DO_SAVE}) == EB_OK, "a save");
        const model_dice saved = dice;
        play_stretch(saved, steps, &expected);
        script_expect(script.player->apply(&(model_op){.verb = DO_LOAD}) == EB_OK, "a load");
        play_stretch(saved, steps, &actual);
        if (!transcripts_agree(&expected, &actual)) {
            fail_msg("seed %" PRIu64 ": the bus does otherwise after a load", seed);
        }
    }
    end();
    assert_met(seed);
    return dice.steps * 2;
}
