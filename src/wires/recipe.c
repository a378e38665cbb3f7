// Keeps one copy of each action's name and input, however many rows and hooks say it.
#include "wires/call.h"

#include <string.h>

static uint64_t hash_text(uint64_t seed, const char *text) {
    return text != NULL ? eb_hash_text(seed, text) : seed;
}

// Numbers compare by their bits, so that 0.0 and -0.0 each come back as they were given.
static uint64_t bits_of(eb_value value) {
    return value.kind == EB_VALUE_BOOL                                    ? value.boolean
           : value.kind == EB_VALUE_NONE || value.kind == EB_VALUE_STRING ? 0
                                                                          : value.natural;
}

static const char *text_of(eb_value value) {
    return value.kind == EB_VALUE_STRING ? value.string : NULL;
}

static uint64_t hash_hook(const eb_hook *hook) {
    uint64_t hash = hash_text(hash_text(0, hook->action), hook->arg);
    for (size_t i = 0; i < hook->param_count; i++) {
        const eb_pair *pair = &hook->params[i];
        hash = hash_text(hash_text(hash_text(hash, pair->name), pair->composite),
                         text_of(pair->value));
        hash = eb_hash_number(hash, bits_of(pair->value));
    }
    return hash;
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static bool same_hook(const eb_hook *a, const eb_hook *b) {
    bool same = same_text(a->action, b->action) && same_text(a->arg, b->arg) &&
                a->param_count == b->param_count;
    for (size_t i = 0; same && i < a->param_count; i++) {
        const eb_pair *x = &a->params[i];
        const eb_pair *y = &b->params[i];
        same = same_text(x->name, y->name) && same_text(x->composite, y->composite) &&
               x->value.kind == y->value.kind && bits_of(x->value) == bits_of(y->value) &&
               same_text(text_of(x->value), text_of(y->value)) &&
               (!eb_value_has_parts(x->value) || x->value.vec3.z == y->value.vec3.z);
    }
    return same;
}

static bool fill(eb_wires *wires, eb_recipe *recipe, const eb_hook *given) {
    bool failed = false;
    recipe->given.action = eb_hold(wires, given->action, &failed);
    recipe->given.arg = eb_hold(wires, given->arg, &failed);
    recipe->name = eb_symbol_of(recipe->given.action);
    if (given->param_count != 0) {
        eb_pair *pairs =
            eb_block_take(eb_memory_of(wires->bus), given->param_count * sizeof *pairs);
        if (pairs == NULL) {
            return false;
        }
        for (size_t i = 0; i < given->param_count; i++) {
            pairs[i].name = eb_hold(wires, given->params[i].name, &failed);
            pairs[i].value = eb_hold_value(wires, given->params[i].value, &failed);
            pairs[i].composite = eb_hold(wires, given->params[i].composite, &failed);
        }
        recipe->given.params = pairs;
        recipe->given.param_count = given->param_count;
    }
    return !failed && eb_recipe_bind(recipe);
}

eb_recipe *eb_recipe_hold(eb_wires *wires, const eb_hook *given) {
    const uint64_t hash = hash_hook(given);
    eb_recipe_record *record = eb_map_find(&wires->recipes, hash);
    for (; record != NULL; record = eb_map_next(&wires->recipes, record)) {
        if (same_hook(&record->recipe->given, given)) {
            const bool bound = eb_recipe_bind(record->recipe);
            record->recipe->holds += bound;
            return bound ? record->recipe : NULL;
        }
    }
    eb_recipe *recipe = eb_block_take(eb_memory_of(wires->bus), sizeof *recipe);
    record = recipe != NULL ? eb_map_add(eb_memory_of(wires->bus), &wires->recipes, hash) : NULL;
    if (record == NULL) {
        eb_block_give(eb_memory_of(wires->bus), recipe, sizeof *recipe);
        return NULL;
    }
    *recipe = (eb_recipe){wires, .holds = 1, .number = eb_map_number(&wires->recipes, record)};
    record->recipe = recipe;
    if (!fill(wires, recipe, given)) {
        eb_recipe_let_go(recipe);
        return NULL;
    }
    return recipe;
}

void eb_recipe_let_go(eb_recipe *recipe) {
    if (recipe == NULL || --recipe->holds != 0) {
        return;
    }
    eb_wires *wires = recipe->wires;
    const eb_hook *given = &recipe->given;
    eb_inputs_free(wires, recipe->input);
    for (size_t i = 0; i < given->param_count; i++) {
        eb_let_go(wires, given->params[i].name);
        eb_let_go_value(wires, given->params[i].value);
        eb_let_go(wires, given->params[i].composite);
    }
    eb_block_give(eb_memory_of(wires->bus), (void *)given->params,
                  given->param_count * sizeof(eb_pair));
    eb_let_go(wires, given->arg);
    eb_let_go(wires, given->action);
    eb_map_remove(&wires->recipes, eb_slots_at(&wires->recipes.slots, recipe->number));
    eb_block_give(eb_memory_of(wires->bus), recipe, sizeof *recipe);
}
