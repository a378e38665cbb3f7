// Draws the operations. Both players get the same ones for as long as they call back alike.
#include "model.h"
#include "support/coroutine.h"
#include "support/random.h"

#include <inttypes.h>

enum { MOST_LINES = 1 << 16, MOST_NESTING = 5, MOST_ENTITIES = 40, LINES_SHOWN = 30 };

typedef struct line {
    const char *word;
    int64_t numbers[4];
    uint64_t destroyed; // Hooks may run in any order within a call, so only their sum is kept.
} line;

typedef struct transcript {
    line lines[MOST_LINES];
    int count;
} transcript;

// An episode leaves features out at random. With all of them at once, the bus would seldom stay
// on its quick paths, and little would live long.
typedef struct style {
    uint32_t weights[VERB_COUNT];
    uint32_t total_weight;
    uint32_t types;
    uint32_t entities;
    eb_address stride;
    // Chances, in 100.
    uint32_t any, built_in, once, owner, destroy, id, priority, untyped, stop, react, fiber, escape;
    bool names_fibers;
} style;

typedef struct fiber {
    coroutine *coroutine;
    int nesting;
    jmp_buf *escape;
    bool freed; // Its outermost operation has had an entity freed.
} fiber;

static struct {
    const model_player *player;
    transcript *transcript;
    uint64_t random;
    style style;
    bool riot;
    int steps;
    uint64_t destroyed;
    int awaited[MODEL_STEPS]; // Destroy hooks that have still to run, by serial.
    bool ended[MODEL_STEPS];
    fiber fibers[MODEL_FIBERS + 1];
    fiber *fiber;
    int despawns; // In flight.
    bool despawned[MOST_ENTITIES + 1];
    const char *unmet;
} script;

void script_expect(bool condition, const char *what) {
    script.unmet = condition || script.unmet != NULL ? script.unmet : what;
}

static void write_line(const char *word, int64_t a, int64_t b, int64_t c, int64_t d) {
    if (script.transcript->count < MOST_LINES) {
        script.transcript->lines[script.transcript->count++] =
            (line){word, {a, b, c, d}, script.destroyed};
    }
}

static uint32_t below(uint32_t bound) {
    return random_below(&script.random, bound);
}

static bool chance(uint32_t in_100) {
    return below(100) < in_100;
}

static uint32_t maybe(uint32_t most) {
    return chance(40) ? 0 : below(most + 1);
}

static void draw_style(style *self) {
#define WEIGHT(name, weight) weight,
    static const uint32_t weights[] = {MODEL_VERBS(WEIGHT)};
    for (int verb = 0; verb < VERB_COUNT; verb++) {
        self->weights[verb] = verb == DO_OBSERVE || chance(65) ? weights[verb] * (1 + below(3)) : 0;
        self->total_weight += self->weights[verb];
    }
    self->types = 1 + below(TYPE_SPAWN);
    self->entities = 1 + below(chance(60) ? 4 : MOST_ENTITIES);
    // Small ids, ids in the high bits, or scattered ones that often share a cell.
    self->stride = chance(70) ? (eb_address)1 << maybe(56) : random_next(&script.random) >> 8 | 1;
    uint32_t *options[] = {&self->once, &self->owner,    &self->destroy,
                           &self->id,   &self->priority, &self->untyped};
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++) {
        *options[i] = maybe(80);
    }
    self->any = maybe(10);
    self->built_in = maybe(20);
    self->stop = maybe(15);
    self->react = below(40);
    self->fiber = maybe(20);
    self->escape = script.riot ? maybe(5) : 0;
    self->names_fibers = chance(50) || script.riot;
}

static eb_address draw_address(uint32_t lowest) {
    return (lowest + below(script.style.entities + 1 - lowest)) * script.style.stride;
}

static model_op draw_op(void) {
    const style *style = &script.style;
    model_op op = {.serial = script.steps++};
    for (uint32_t left = below(style->total_weight); left >= style->weights[op.verb]; op.verb++) {
        left -= style->weights[op.verb];
    }
    const bool observing = op.verb <= DO_CLEAR_OBSERVERS;
    op.type = below(style->types);
    if (observing && chance(style->built_in)) {
        op.type = chance(80) ? TYPE_DESPAWN : TYPE_SPAWN;
    }
    op.flavour = chance(style->untyped) ? FLAVOUR_RAW + below(2) : FLAVOUR_TYPED;
    op.address = draw_address(op.verb == DO_SPAWN || op.verb == DO_DESPAWN);
    op.address = observing && chance(style->any) ? EB_ANY : op.address;
    for (int i = 0; i < MODEL_CROWD; i++) {
        op.crowd[i] = draw_address(0);
    }
    op.owner = chance(style->owner) ? draw_address(1) : EB_WORLD;
    op.subject = op.serial - (int)below(op.serial < 30 || chance(30) ? op.serial + 1 : 30);
    op.value = (int)below(1000);
    op.priority = chance(style->priority) ? (int)below(5) - 2 : 0;
    op.id = chance(style->id) ? 1 + (int)below(3) : 0;
    op.once = chance(op.verb == DO_OBSERVE ? style->once : 75);
    op.destroy = chance(style->destroy);
    op.amount = op.verb == DO_SET_TIMER ? (int)below(20) + !op.once : (int)below(5);
    return op;
}

static bool registers(model_verb verb) {
    return verb == DO_OBSERVE || verb == DO_SET_TIMER || verb == DO_WATCH || verb == DO_WATCH_EMIT;
}

static void play_op(void) {
#define NAME(name, weight) #name,
    static const char *const names[] = {MODEL_VERBS(NAME)};
    const model_op op = draw_op();
    const bool despawns = op.verb == DO_DESPAWN && !script.riot;
    if (despawns) {
        // Whether an address that comes up twice in one cascade is a new entity is the host's call.
        bool *despawned = &script.despawned[op.address / script.style.stride];
        if (*despawned) {
            return;
        }
        *despawned = true;
        script.despawns++;
    }
    write_line(names[op.verb], op.serial, op.type, (int64_t)op.address, op.subject);
    const int64_t result = script.player->apply(&op);
    write_line("gave", op.serial, result, 0, 0);
    script.awaited[op.serial] += registers(op.verb) && op.destroy && result != 0;
    int ended = despawns;
    if (script.fiber->nesting == 0 && script.fiber->freed) {
        script.fiber->freed = false;
        ended++;
    }
    script.despawns -= ended;
    if (ended != 0 && script.despawns == 0) {
        memset(script.despawned, 0, sizeof script.despawned);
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
        play_op();
        *self = before;
    } else {
        *self = before;
        eb_bus_recover_to(played_bus(), mark);
    }
}

static void play(void) {
    if (script.steps == MODEL_STEPS) {
        return;
    }
    if (chance(script.style.escape * 10)) {
        play_guarded();
    } else {
        play_op();
    }
}

static void react(void) {
    fiber *self = script.fiber;
    self->nesting++;
    while (self->nesting <= MOST_NESTING && chance(script.style.react)) {
        play();
    }
    if (self->coroutine != NULL && chance(30)) {
        coroutine_yield();
    }
    if (self->escape != NULL && chance(script.style.escape)) {
        longjmp(*self->escape, 1);
    }
    self->nesting--;
}

static void run_callback(int serial) {
    script_expect(!script.ended[serial], "no call after the destroy hook");
    react();
    script_expect(!script.ended[serial], "no destroy hook during a call");
}

model_stop script_hear(int serial, eb_address address, eb_address target, int *value) {
    write_line("heard", serial, (int64_t)address, (int64_t)target, value != NULL ? *value : 0);
    run_callback(serial);
    if (value != NULL && *value != 0) {
        *value = 1 + (*value + serial) % 1000;
    }
    return chance(script.style.stop) ? STOP_BUBBLING + below(2) : GO_ON;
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
    script.awaited[serial]--;
    script.ended[serial] = true;
    script_hook();
}

void script_hook(void) {
    if (script.riot) {
        react();
    }
}

void script_free(eb_address entity) {
    write_line("freed", (int64_t)entity, 0, 0, 0);
    // The end of a delivery may free an entity, and so begin a cascade that no despawn call spans.
    if (!script.riot) {
        script.despawned[entity / script.style.stride] = true;
        script.despawns += !script.fiber->freed;
        script.fiber->freed = true;
    }
    react();
}

eb_address script_parent(eb_address entity) {
    return entity / script.style.stride / 2 * script.style.stride;
}

static void run_fiber(void *unused) {
    (void)unused;
    play();
}

static void enter(int number) {
    script.fiber = &script.fibers[number];
    if (script.style.names_fibers) {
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
    if (ended || chance(script.style.escape * 5)) {
        coroutine_destroy(self->coroutine);
        *self = (fiber){0};
        if (!ended) {
            eb_bus_recover_fiber(played_bus(), (uint64_t)number);
        }
    }
}

static void play_episode(const model_player *player, uint64_t seed, bool riot, transcript *into) {
    memset(&script, 0, sizeof script);
    script.player = player;
    script.transcript = into;
    script.random = seed;
    script.riot = riot;
    script.fiber = script.fibers;
    into->count = 0;
    draw_style(&script.style);
    model_setup setup = {.frees = chance(50)};
    setup.traced = chance(30);
    setup.flaky = riot && chance(50);
    setup.judges = riot && chance(30);
    setup.max_depth = riot ? maybe(MOST_NESTING) : 0;
    player->open(setup);
    while (script.steps < MODEL_STEPS && into->count < MOST_LINES / 2) {
        if (chance(script.style.fiber)) {
            resume(1 + (int)below(MODEL_FIBERS));
        } else {
            play();
        }
    }
    for (int number = 1; number <= MODEL_FIBERS; number++) {
        while (script.fibers[number].coroutine != NULL) {
            resume(number);
        }
    }
    player->close();
    for (int serial = 0; serial < MODEL_STEPS; serial++) {
        script_expect(script.awaited[serial] == 0, "each destroy hook to run once");
    }
    write_line("closed", 0, 0, 0, 0);
}

static void show(const char *heading, const transcript *self, int from, int to) {
    print_error("%s\n", heading);
    for (int i = from > 0 ? from : 0; i < to && i < self->count; i++) {
        const line *each = &self->lines[i];
        print_error("  %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " [%04x]\n", each->word,
                    each->numbers[0], each->numbers[1], each->numbers[2], each->numbers[3],
                    (unsigned)(each->destroyed & 0xffff));
    }
}

static void assert_met(uint64_t seed) {
    if (script.unmet != NULL) {
        fail_msg("seed %" PRIu64 ": expected %s", seed, script.unmet);
    }
}

static bool same_line(const line *a, const line *b) {
    return a->word == b->word && a->destroyed == b->destroyed &&
           memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0;
}

static transcript expected;
static transcript actual;

int script_compare(uint64_t seed) {
    play_episode(&reference_player, seed, false, &expected);
    assert_met(seed);
    play_episode(&bus_player, seed, false, &actual);
    for (int i = 0; i < expected.count; i++) {
        if (i == actual.count || !same_line(&expected.lines[i], &actual.lines[i])) {
            show("Both:", &expected, i - LINES_SHOWN, i);
            show("Then the reference:", &expected, i, i + 3);
            show("But the bus:", &actual, i, i + 3);
            fail_msg("seed %" PRIu64 ": the bus departs from the reference", seed);
        }
    }
    assert_met(seed);
    return script.steps;
}

int script_riot(uint64_t seed) {
    play_episode(&bus_player, seed, true, &actual);
    assert_met(seed);
    return script.steps;
}
