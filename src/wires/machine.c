// Checks and copies the definitions of state machines.
#include "wires/machine.h"

#include "wires/text.h"

#include <stdio.h>

typedef struct stage_record {
    eb_slot slot; // The key is the number of the name's symbol.
    eb_stage *stage;
} stage_record;

typedef struct builder {
    eb_machine *machine;
    const char *name;
    eb_map stages;
    eb_status refusal;
} builder;

static bool is_going(const builder *self) {
    return self->refusal == EB_OK && !self->machine->keep.failed;
}

static void refuse(builder *self, eb_status status, const char *path, const char *why) {
    if (is_going(self)) {
        eb_log(self->machine->wires->bus, status, NULL, EB_WORLD, "%s: %s: %s", self->name, path,
               why);
        self->refusal = status;
    }
}

static const char *keep_text(builder *self, const char *text) {
    return eb_keep_text(self->machine->wires, &self->machine->keep, text);
}

static void *keep_items(builder *self, const char *path, const void *from, size_t count,
                        size_t size) {
    if (from == NULL && count != 0) {
        refuse(self, EB_ERR_ARGUMENT, path, "a list that is counted is missing");
        return NULL;
    }
    return eb_keep_items(self->machine->wires, &self->machine->keep, count, size);
}

static eb_stage *find_stage(builder *self, const char *path, const char *name) {
    const eb_symbol *symbol = eb_symbol_find(self->machine->wires, name);
    const stage_record *record = symbol != NULL ? eb_map_find(&self->stages, symbol->number) : NULL;
    if (record == NULL && is_going(self)) {
        eb_guess guess = {.wanted = name != NULL ? name : ""};
        for (size_t i = 0; i < self->machine->stage_count; i++) {
            eb_guess_offer(&guess, self->machine->stages[i].name);
        }
        char why[EB_FAULT_SIZE];
        eb_guess_tell(&guess, "state", why, sizeof why);
        refuse(self, EB_ERR_NOT_FOUND, path, why);
    }
    return record != NULL ? record->stage : NULL;
}

static void name_stage(builder *self, size_t index, const char *name) {
    eb_stage *stage = &self->machine->stages[index];
    char path[48];
    snprintf(path, sizeof path, "states[%u].name", (unsigned)index);
    stage->name = keep_text(self, eb_unless_empty(name));
    if (stage->name == NULL) {
        refuse(self, EB_ERR_ARGUMENT, path, "a state needs a name");
        return;
    }
    const uint32_t key = eb_symbol_of(stage->name)->number;
    if (eb_map_find(&self->stages, key) != NULL) {
        char why[EB_FAULT_SIZE];
        snprintf(why, sizeof why, "duplicate state \"%.100s\"", name);
        refuse(self, EB_ERR_DUPLICATE, path, why);
        return;
    }
    stage_record *record = eb_map_add(eb_memory_of(self->machine->wires->bus), &self->stages, key);
    if (record != NULL) {
        record->stage = stage;
    }
    self->machine->keep.failed |= record == NULL;
}

static void build_call(builder *self, const char *path, eb_call *call, const eb_hook *hook) {
    if (!eb_pairs_are_sound(hook->params, hook->param_count)) {
        refuse(self, EB_ERR_ARGUMENT, path, "a parameter needs a name and a known kind of value");
    } else if (eb_unless_empty(hook->action) != NULL) {
        char place[EB_FAULT_SIZE];
        snprintf(place, sizeof place, "%.200s: %s", self->name, path);
        call->place = keep_text(self, place);
        call->recipe = eb_recipe_hold(self->machine->wires, hook);
        self->machine->keep.failed |= call->recipe == NULL;
    }
}

static void build_edge(builder *self, const char *path, eb_edge *edge, const eb_transition *given) {
    char to[80];
    snprintf(to, sizeof to, "%s.to", path);
    edge->to = find_stage(self, to, given->to);
    edge->trigger = keep_text(self, eb_unless_empty(given->trigger));
    build_call(self, path, &edge->condition, &(eb_hook){.action = given->condition});
    edge->guards = keep_items(self, path, given->guards, given->guard_count, sizeof *edge->guards);
    edge->guard_count = edge->guards != NULL ? given->guard_count : 0;
    for (size_t i = 0; i < edge->guard_count; i++) {
        eb_comparison guard = given->guards[i];
        if (guard.key == NULL || (unsigned)guard.op > EB_IS_FALSY) {
            refuse(self, EB_ERR_ARGUMENT, path, "a guard needs a key and a known operator");
        }
        guard.key = keep_text(self, guard.key);
        if (guard.value.kind == EB_VALUE_STRING) {
            guard.value = eb_string(keep_text(self, guard.value.string));
        }
        edge->guards[i] = guard;
    }
}

static void build_stage(builder *self, unsigned index, const eb_state *given) {
    static const char *const names[EB_HOOK_COUNT] = {"onEnter", "onUpdate", "onExit"};
    const eb_hook *hooks[EB_HOOK_COUNT] = {&given->on_enter, &given->on_update, &given->on_exit};
    eb_stage *stage = &self->machine->stages[index];
    char path[64];
    for (size_t i = 0; i < EB_HOOK_COUNT; i++) {
        snprintf(path, sizeof path, "states[%u].%s", index, names[i]);
        build_call(self, path, &stage->hooks[i], hooks[i]);
    }
    snprintf(path, sizeof path, "states[%u].transitions", index);
    stage->edges =
        keep_items(self, path, given->transitions, given->transition_count, sizeof *stage->edges);
    stage->edge_count = stage->edges != NULL ? given->transition_count : 0;
    for (unsigned i = 0; i < stage->edge_count && is_going(self); i++) {
        snprintf(path, sizeof path, "states[%u].transitions[%u]", index, i);
        build_edge(self, path, &stage->edges[i], &given->transitions[i]);
    }
}

static void free_machine(eb_machine *machine) {
    eb_wires *wires = machine->wires;
    for (size_t i = 0; i < machine->stage_count; i++) {
        eb_stage *stage = &machine->stages[i];
        for (size_t j = 0; j < EB_HOOK_COUNT; j++) {
            eb_recipe_let_go(stage->hooks[j].recipe);
        }
        for (size_t j = 0; j < stage->edge_count; j++) {
            eb_recipe_let_go(stage->edges[j].condition.recipe);
        }
    }
    eb_keep_only(wires, &machine->keep, 0);
    *machine->link = machine->next;
    if (machine->next != NULL) {
        machine->next->link = machine->link;
    }
    eb_delete(eb_memory_of(wires->bus), eb_machine, machine);
}

static eb_status build(eb_wires *wires, const eb_machine_desc *desc, eb_machine **built) {
    if (eb_wires_check(wires) != EB_OK) {
        return EB_ERR_BUSY;
    }
    eb_machine *machine = eb_new(eb_memory_of(wires->bus), eb_machine);
    if (machine == NULL) {
        return eb_wires_starved(wires, EB_WORLD);
    }
    *machine =
        (eb_machine){.wires = wires, .holds = 1, .link = &wires->machines, .next = wires->machines};
    if (machine->next != NULL) {
        machine->next->link = &machine->next;
    }
    wires->machines = machine;

    builder self = {.machine = machine, .name = desc->name != NULL ? desc->name : "state machine"};
    eb_map_init(&self.stages, sizeof(stage_record));
    machine->name = keep_text(&self, desc->name);
    machine->stages =
        keep_items(&self, "states", desc->states, desc->state_count, sizeof(eb_stage));
    machine->stage_count = machine->stages != NULL ? desc->state_count : 0;
    for (size_t i = 0; i < machine->stage_count && is_going(&self); i++) {
        name_stage(&self, i, desc->states[i].name);
    }
    machine->initial = find_stage(&self, "initial", desc->initial);
    for (unsigned i = 0; i < machine->stage_count && is_going(&self); i++) {
        build_stage(&self, i, &desc->states[i]);
    }
    eb_map_free(eb_memory_of(wires->bus), &self.stages);
    if (is_going(&self)) {
        *built = machine;
        return EB_OK;
    }
    free_machine(machine);
    return self.refusal != EB_OK ? self.refusal : eb_wires_starved(wires, EB_WORLD);
}

eb_status eb_machine_build(eb_wires *wires, const eb_machine_desc *desc, eb_machine **machine) {
    if (machine != NULL) {
        *machine = NULL;
    }
    return wires != NULL && desc != NULL && machine != NULL
               ? build(wires, desc, machine)
               : eb_wires_refuse(wires, EB_ERR_ARGUMENT, EB_WORLD,
                                 "a state machine needs a definition");
}

eb_machine *eb_machine_create(eb_wires *wires, const eb_machine_desc *desc) {
    eb_machine *machine = NULL;
    eb_machine_build(wires, desc, &machine);
    return machine;
}

void eb_machine_let_go(eb_machine *machine) {
    if (--machine->holds == 0) {
        free_machine(machine);
    }
}

void eb_machine_release(eb_machine *machine) {
    if (machine != NULL && machine->released) {
        eb_wires_refuse(machine->wires, EB_ERR_ARGUMENT, EB_WORLD,
                        "the state machine was released already, and only its agents hold it");
    } else if (machine != NULL) {
        machine->released = true;
        eb_machine_let_go(machine);
    }
}

void eb_machines_free(eb_wires *wires) {
    for (eb_machine *machine = wires->machines, *next = NULL; machine != NULL; machine = next) {
        next = machine->next;
        free_machine(machine);
    }
}

size_t eb_machine_check(eb_machine *machine) {
    size_t faults = 0;
    for (size_t i = 0; machine != NULL && i < machine->stage_count; i++) {
        eb_stage *stage = &machine->stages[i];
        for (size_t j = 0; j < EB_HOOK_COUNT; j++) {
            eb_call *hook = &stage->hooks[j];
            faults += hook->recipe != NULL && !eb_call_ready(machine->wires, hook, EB_WORLD);
        }
        for (size_t j = 0; j < stage->edge_count; j++) {
            eb_call *call = &stage->edges[j].condition;
            if (call->recipe != NULL && call->recipe->name->condition == NULL) {
                eb_call_warn(machine->wires, call, EB_WORLD, EB_FAULT_GUARD, call->recipe->name);
                faults++;
            }
        }
    }
    return faults;
}
