#include "draw.h"

#include "support/random.h"

model_dice dice;

uint32_t below(uint32_t bound) {
    return random_below(&dice.random, bound);
}

bool chance(uint32_t in_100) {
    return below(100) < in_100;
}

static uint32_t maybe(uint32_t most) {
    return chance(40) ? 0 : below(most + 1);
}

static void draw_host(model_style *self, model_mode mode) {
    model_setup *setup = &self->setup;
    world_desc *world = &self->world;
    world->roles = 1 + below(chance(60) ? 6 : WORLD_ROLES);
    // Small ids, ids in the high bits, or scattered ones that often share a cell.
    world->stride = chance(70) ? (eb_address)1 << maybe(50) : random_next(&dice.random) >> 14 | 1;
    setup->judges = chance(55);
    setup->frees = chance(setup->judges ? 90 : 40);
    setup->traced = chance(30);
    setup->layered = mode == MODE_RIOT && chance(40);
    setup->flaky = mode == MODE_RIOT && chance(50);
    setup->max_depth = mode == MODE_RIOT ? maybe(MOST_NESTING) : 0;
    setup->permanent = chance(40) ? (world->roles + 1) * world->stride : EB_WORLD;
    // Without memory, the bus cannot remember an entity that the host deletes later.
    world->deletes = setup->judges && setup->frees && !setup->flaky;
    world->defers = chance(50);
    world->takes_children = chance(70);
    self->cascades = chance(50);
    self->weights[DO_DELETE] *= setup->judges;
    if (world->deletes) {
        self->weights[DO_SPAWN] += 20;
        self->weights[DO_SYNC] += 3;
    }
}

void draw_episode(uint64_t seed, model_mode mode) {
#define WEIGHT(name, weight) weight,
    static const uint32_t weights[] = {MODEL_VERBS(WEIGHT)};
    dice = (model_dice){.random = seed};
    model_style *self = &dice.style;
    for (int verb = 0; verb < VERB_COUNT; verb++) {
        const bool wanted = verb == DO_OBSERVE || verb == DO_EMIT || chance(65);
        self->weights[verb] = wanted ? weights[verb] * (1 + below(3)) : 0;
    }
    draw_host(self, mode);
    self->types = 1 + below(TYPE_SPAWN);
    uint32_t *options[] = {&self->once,     &self->owner,    &self->destroy,
                           &self->id,       &self->priority, &self->untyped,
                           &self->catch_up, &self->clock,    &self->transient};
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++) {
        *options[i] = maybe(80);
    }
    self->any = maybe(10);
    self->built_in = maybe(20);
    self->stop = maybe(15);
    self->react = below(40);
    self->hook = mode == MODE_RIOT ? 1 + below(chance(70) ? 10 : 100) : 0;
    self->fiber = maybe(20);
    self->escape = mode == MODE_RIOT ? maybe(5) : 0;
    self->names_fibers = chance(50) || mode == MODE_RIOT;
    if (mode == MODE_REWIND) {
        self->once = self->destroy = self->transient = self->built_in = 0;
    }
}

static eb_address draw_address(uint32_t lowest) {
    const uint32_t roles = dice.style.world.roles + (dice.style.setup.permanent != EB_WORLD);
    return world_address(lowest + below(roles + 1 - lowest));
}

static int draw_subject(const model_op *op) {
    const bool of_timer = op->verb >= DO_CANCEL && op->verb <= DO_TIME_LEFT;
    if ((of_timer || op->verb == DO_MUTE) && chance(80)) {
        return dice.recent[of_timer][below(RECENT)];
    }
    return op->serial - (int)below(op->serial < 30 || chance(30) ? op->serial + 1 : 30);
}

static void draw_timing(model_op *op) {
    static const double scales[] = {0, 0.5, 1, 1, 2};
    const bool delays = op->verb == DO_SET_TIMER || op->verb == DO_RESCHEDULE;
    op->count = op->once ? 1 : (int)maybe(4);
    op->seconds = (delays ? below(20) + !op->once : below(5)) / 8.0;
    op->first = op->count != 1 ? maybe(10) / 8.0 : 0;
    op->clock = chance(dice.style.clock) ? below(MODEL_CLOCKS) : 0;
    op->scale = scales[below(5)];
    op->transient = chance(dice.style.transient);
}

model_op draw_op_for(model_verb verb) {
    const model_style *style = &dice.style;
    model_op op = {verb, .serial = dice.steps++};
    const bool observing = verb <= DO_CLEAR_OBSERVERS;
    op.type = below(style->types);
    if (observing && chance(style->built_in)) {
        op.type = chance(80) ? TYPE_DESPAWN : TYPE_SPAWN;
    }
    op.flavour = chance(style->untyped) ? FLAVOUR_RAW + below(2) : FLAVOUR_TYPED;
    op.address = draw_address(verb >= DO_SPAWN && verb <= DO_DELETE);
    op.address = (observing || verb == DO_CANCEL_AT) && chance(style->any) ? EB_ANY : op.address;
    for (int i = 0; i < MODEL_CROWD; i++) {
        op.crowd[i] = draw_address(0);
    }
    op.owner = chance(style->owner) ? draw_address(1) : EB_WORLD;
    op.subject = draw_subject(&op);
    op.value = (int)below(1000);
    op.budget = (int)below(6);
    op.priority = chance(style->priority) ? (int)below(5) - 2 : 0;
    op.id = chance(style->id) ? 1 + (int)below(3) : 0;
    op.once = chance(verb == DO_OBSERVE ? style->once : 70);
    op.destroy = chance(style->destroy);
    op.catch_up = chance(style->catch_up);
    op.on = chance(50);
    draw_timing(&op);
    // Whether such a timer's destroy hook runs before the announcement is left open.
    if (verb == DO_SET_TIMER && op.address != EB_WORLD && chance(style->built_in / 2)) {
        op.type = TYPE_DUE;
        op.destroy = false;
    }
    if (verb == DO_OBSERVE || verb == DO_SET_TIMER) {
        dice.recent[verb == DO_SET_TIMER][below(RECENT)] = op.serial;
    }
    return op;
}

model_op draw_op(model_verb lowest) {
    const uint32_t *weights = dice.style.weights;
    uint32_t total = 0;
    for (model_verb verb = lowest; verb < VERB_COUNT; verb++) {
        total += weights[verb];
    }
    model_verb verb = lowest;
    for (uint32_t left = below(total); left >= weights[verb]; verb++) {
        left -= weights[verb];
    }
    return draw_op_for(verb);
}
