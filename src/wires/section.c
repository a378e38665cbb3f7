// The wires' part of a save: the state of play. Rows and state machines are definitions, which the
// host brings back as it does its observers. docs/wires.md has the layout.
#include "base/sort.h"
#include "wires/machine.h"
#include "wires/rows.h"
#include "wires/use.h"

#include <string.h>

// Something to write, and what sorts it, so that equal states give equal bytes.
typedef struct sorted {
    uint64_t number;
    const char *text;
    void *item;
} sorted;

typedef EB_ARRAY(sorted) sorted_list;

static int compare_sorted(const void *left, const void *right) {
    const sorted *a = left;
    const sorted *b = right;
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : strcmp(a->text, b->text);
}

static bool is_spent(const eb_wires *wires, const eb_wired_row *row) {
    return row->wire.once && row->spent_in == wires->session;
}

// Each of these adds what one node has, and says whether there was memory.
typedef bool gatherer(eb_wires *wires, eb_node *node, sorted_list *list);

static bool gather_notes(eb_wires *wires, eb_node *node, sorted_list *list) {
    bool done = true;
    for (eb_note *note = eb_map_at(&wires->notes, node->notes); note != NULL && done;
         note = eb_map_at(&wires->notes, note->after)) {
        done = eb_array_push(eb_memory_of(wires->bus), list,
                             (sorted){node->slot.key, note->name->text, note});
    }
    return done;
}

static bool gather_agent(eb_wires *wires, eb_node *node, sorted_list *list) {
    return node->agent == NULL || eb_array_push(eb_memory_of(wires->bus), list,
                                                (sorted){node->agent->born, "", node->agent});
}

static bool has_spent_row(const eb_wires *wires, const eb_node *node) {
    for (size_t i = 0; i < node->rows.count; i++) {
        if (is_spent(wires, node->rows.items[i])) {
            return true;
        }
    }
    return false;
}

static bool gather_spender(eb_wires *wires, eb_node *node, sorted_list *list) {
    return !has_spent_row(wires, node) ||
           eb_array_push(eb_memory_of(wires->bus), list, (sorted){node->slot.key, "", node});
}

static bool gather(eb_wires *wires, gatherer *each, sorted_list *list) {
    for (uint32_t number = wires->stateful, next = 0; number != 0; number = next) {
        eb_node *node = eb_node_at(wires, number);
        next = node->stateful[EB_LATER];
        if (node->notes == 0 && node->agent == NULL && !has_spent_row(wires, node)) {
            eb_stateful_remove(wires, number);
        } else if (!each(wires, node, list)) {
            return false;
        }
    }
    if (!eb_array_reserve(eb_memory_of(wires->bus), list, list->count + list->count / 2)) {
        return false;
    }
    if (list->count > 1) {
        eb_sort(list->items, list->count, sizeof *list->items, list->items + list->count,
                compare_sorted);
    }
    return true;
}

static void write_note(const eb_wires *wires, const sorted *entry, eb_saver *saver) {
    const eb_note *note = entry->item;
    (void)wires;
    eb_write_address(saver, entry->number);
    eb_write_string(saver, note->name->text);
    eb_write_value(saver, note->value);
    eb_write_uint(saver, note->fired);
}

// An agent whose exit hook is running is saved as having arrived.
static void write_agent(const eb_wires *wires, const sorted *entry, eb_saver *saver) {
    const eb_agent *agent = entry->item;
    (void)wires;
    eb_write_address(saver, agent->entity);
    eb_write_string(saver, agent->machine->name);
    eb_write_string(saver, agent->bound_for != NULL ? agent->bound_for->name : agent->stage->name);
    eb_write_uint(saver, agent->bound_for != NULL || agent->entering);
}

static void write_spender(const eb_wires *wires, const sorted *entry, eb_saver *saver) {
    const eb_node *node = entry->item;
    size_t count = 0;
    for (size_t i = 0; i < node->rows.count; i++) {
        count += is_spent(wires, node->rows.items[i]);
    }
    eb_write_address(saver, entry->number);
    eb_write_uint(saver, count);
    for (size_t i = 0; i < node->rows.count; i++) {
        const eb_wired_row *row = node->rows.items[i];
        if (is_spent(wires, row)) {
            eb_write_uint(saver, i);
            eb_write_string(saver, row->wire.event);
            eb_write_string(saver, row->wire.action);
            eb_write_string(saver, eb_unless_empty(row->wire.target));
        }
    }
}

static void write_list(eb_wires *wires, eb_saver *saver, gatherer *each,
                       void (*write_one)(const eb_wires *, const sorted *, eb_saver *)) {
    sorted_list list = {0};
    if (!gather(wires, each, &list)) {
        eb_write_fail(saver, EB_ERR_MEMORY, "there is no memory to save the wires");
    }
    eb_write_uint(saver, list.count);
    for (size_t i = 0; i < list.count; i++) {
        write_one(wires, &list.items[i], saver);
    }
    eb_array_free(eb_memory_of(wires->bus), &list);
}

static void write_section(void *state, eb_saver *saver) {
    eb_wires *wires = state;
    eb_write_uint(saver, wires->playing);
    write_list(wires, saver, gather_notes, write_note);
    write_list(wires, saver, gather_agent, write_agent);
    write_list(wires, saver, gather_spender, write_spender);
}

// These have handles of nodes, since the host's hooks run as a load reads and may remove any.
typedef struct loaded_note {
    uint64_t node;
    bool fired;
    const char *name; // Held, as the value is, until a blackboard takes them over.
    eb_value value;
} loaded_note;

typedef struct loaded_agent {
    uint64_t node;
    bool entering;
    eb_machine *machine; // Held. The commit swaps it for the one that it replaces.
    eb_stage *stage;
} loaded_agent;

typedef struct loaded_row {
    uint64_t node;
    size_t index;
    const char *event; // These point into the save.
    const char *action;
    const char *target;
} loaded_row;

// What has been read, and waits for the commit.
typedef struct eb_loading {
    eb_wires *wires;
    eb_loader *loader;
    bool playing;
    EB_ARRAY(loaded_note) notes;
    EB_ARRAY(loaded_agent) agents;
    EB_ARRAY(loaded_row) rows;
    EB_ARRAY(uint64_t) tracked; // Handles of the nodes of entities that were not tracked before.
    // Every agent, oldest first, and enough new ones. The saved states are dealt out to these in
    // order, which brings back the order of ticks.
    sorted_list runners;
    EB_ARRAY(eb_observer) idle; // Of the runners that are on no node, and so go at the end.
} eb_loading;

static bool need(const eb_loading *self, bool done) {
    if (!done) {
        eb_read_fail(self->loader, EB_ERR_MEMORY, "there is no memory to load the wires");
    }
    return done;
}

static bool is_going(const eb_loading *self) {
    return eb_read_status(self->loader) == EB_OK;
}

static const char *read_name(const eb_loading *self) {
    const char *name = eb_read_string(self->loader);
    if (name == NULL) {
        eb_read_fail(self->loader, EB_ERR_FORMAT, "the save is damaged: the wires lack a name");
    }
    return name != NULL ? name : "";
}

// The handle of the node of the entity that is read, or zero if there is no such entity any more.
static uint64_t read_node(eb_loading *self) {
    eb_wires *wires = self->wires;
    const eb_address entity = eb_read_address(self->loader);
    if (entity == EB_WORLD || entity == EB_ANY || !is_going(self) ||
        !need(self, eb_array_reserve(eb_memory_of(wires->bus), &self->tracked,
                                     self->tracked.count + 1))) {
        return 0;
    }
    uint32_t node = eb_node_find(wires, entity);
    const bool is_new = node == 0 || eb_node_at(wires, node)->born == 0;
    const eb_status status = eb_node_obtain(wires, entity, &node);
    if (status == EB_DEAD) {
        eb_log(wires->bus, EB_OK, NULL, entity,
               "the save has wires' state for an entity that is not alive; spawn entities before "
               "eb_load()");
    } else if (status != EB_OK) {
        eb_read_fail(self->loader, status, "the wires cannot track an entity of the save");
    } else if (is_new) {
        self->tracked.items[self->tracked.count++] = eb_node_blackboard(wires, node).id;
    }
    return status == EB_OK ? eb_node_blackboard(wires, node).id : 0;
}

static void read_note(eb_loading *self) {
    eb_wires *wires = self->wires;
    const uint64_t node = read_node(self);
    const char *name = read_name(self);
    const eb_value value = eb_read_value(self->loader);
    const bool fired = eb_read_uint(self->loader, 1) != 0;
    if (!eb_value_is_sound(value) || (value.kind == EB_VALUE_NONE && !fired)) {
        eb_read_fail(self->loader, EB_ERR_FORMAT, "the save is damaged: a blackboard's value");
    }
    if (node != 0 && is_going(self) &&
        need(self,
             eb_array_reserve(eb_memory_of(wires->bus), &self->notes, self->notes.count + 1))) {
        bool failed = false;
        loaded_note *note = &self->notes.items[self->notes.count++];
        *note = (loaded_note){node, fired, .name = eb_hold(wires, name, &failed)};
        note->value = eb_hold_value(wires, value, &failed);
        need(self, !failed);
    }
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

// The entity's own machine if it has the name, or else the newest that does. Failing that it is the
// entity's own all the same, whose file may have moved since the save.
static eb_machine *find_machine(const eb_wires *wires, uint32_t node, const char *name) {
    const eb_agent *agent = eb_node_at(wires, node)->agent;
    eb_machine *own = agent != NULL ? agent->machine : NULL;
    if (name == NULL || (own != NULL && same_text(own->name, name))) {
        return own;
    }
    eb_machine *machine = wires->machines;
    while (machine != NULL && !same_text(machine->name, name)) {
        machine = machine->next;
    }
    return machine != NULL ? machine : own;
}

static void read_agent(eb_loading *self) {
    eb_wires *wires = self->wires;
    loaded_agent agent = {.node = read_node(self)};
    const char *name = eb_read_string(self->loader);
    const char *state = read_name(self);
    agent.entering = eb_read_uint(self->loader, 1) != 0;
    const uint32_t node = eb_node_resolve(wires, agent.node);
    if (node == 0 || !is_going(self)) {
        return;
    }
    agent.machine = find_machine(wires, node, name);
    if (agent.machine == NULL) {
        eb_read_fail(
            self->loader, EB_ERR_NOT_FOUND,
            "the save runs the state machine \"%s\", which is not there; create it, or give it "
            "to its entity, before eb_load()",
            name != NULL ? name : "");
        return;
    }
    for (size_t i = 0; i < agent.machine->stage_count && agent.stage == NULL; i++) {
        agent.stage =
            same_text(agent.machine->stages[i].name, state) ? &agent.machine->stages[i] : NULL;
    }
    const bool starts_over = agent.stage == NULL;
    agent.stage = starts_over ? agent.machine->initial : agent.stage;
    agent.entering |= starts_over;
    if (need(self, eb_array_push(eb_memory_of(wires->bus), &self->agents, agent))) {
        agent.machine->holds++;
    }
    if (starts_over) {
        eb_log(wires->bus, EB_OK, NULL, eb_node_at(wires, node)->slot.key,
               "its state machine no longer has the saved state \"%s\", and starts over", state);
    }
}

static void read_spender(eb_loading *self) {
    loaded_row row = {.node = read_node(self)};
    for (size_t left = (size_t)eb_read_uint(self->loader, EB_MAX_WIRES);
         left != 0 && is_going(self); left--) {
        row.index = (size_t)eb_read_uint(self->loader, EB_MAX_WIRES);
        row.event = read_name(self);
        row.action = read_name(self);
        row.target = eb_read_string(self->loader);
        need(self,
             row.node == 0 || eb_array_push(eb_memory_of(self->wires->bus), &self->rows, row));
    }
}

static void read_list(eb_loading *self, void (*read_one)(eb_loading *)) {
    for (size_t left = eb_read_count(self->loader); left != 0 && is_going(self); left--) {
        read_one(self);
    }
}

static void find_runners(eb_loading *self) {
    eb_wires *wires = self->wires;
    sorted_list *runners = &self->runners;
    if (!need(self, gather(wires, gather_agent, runners) &&
                        eb_array_reserve(eb_memory_of(wires->bus), runners, self->agents.count) &&
                        eb_array_reserve(eb_memory_of(wires->bus), &self->idle,
                                         runners->count + self->agents.count))) {
        return;
    }
    for (size_t i = 0; i < runners->count; i++) {
        if (eb_count_calls(wires->bus, ((eb_agent *)runners->items[i].item)->tenure) != 0) {
            eb_read_fail(self->loader, EB_ERR_BUSY, "a state machine is in the middle of a tick");
        }
    }
    while (runners->count < self->agents.count && is_going(self)) {
        eb_agent *agent = eb_agent_create(wires, self->agents.items[0].machine);
        need(self, agent != NULL);
        if (agent != NULL) {
            runners->items[runners->count++].item = agent;
            self->idle.items[self->idle.count++] = agent->observer;
        }
    }
}

static eb_status read_section(void *state, eb_loader *loader) {
    eb_wires *wires = state;
    eb_loading *self = eb_zeroed_block(wires->bus, sizeof *self);
    if (self == NULL) {
        return eb_read_fail(loader, EB_ERR_MEMORY, "there is no memory to load the wires");
    }
    wires->loading = self;
    self->wires = wires;
    self->loader = loader;
    self->playing = wires->playing;
    if (eb_read_more(loader)) {
        self->playing = eb_read_uint(loader, 1) != 0;
        read_list(self, read_note);
        read_list(self, read_agent);
        read_list(self, read_spender);
        need(self, eb_map_reserve(eb_memory_of(wires->bus), &wires->notes, self->notes.count));
        find_runners(self);
    }
    return eb_read_status(loader);
}

static bool is_unspent_match(const eb_wires *wires, const eb_wired_row *row,
                             const loaded_row *saved) {
    return row->wire.once && !is_spent(wires, row) && same_text(row->wire.event, saved->event) &&
           same_text(row->wire.action, saved->action) &&
           same_text(eb_unless_empty(row->wire.target), saved->target);
}

// The search starts at the saved index, and goes on in case a patch has moved the row.
static void spend(eb_wires *wires, const loaded_row *saved) {
    const uint32_t node = eb_node_resolve(wires, saved->node);
    const eb_wired_rows rows = node != 0 ? eb_node_at(wires, node)->rows : (eb_wired_rows){0};
    for (size_t i = 0; i < rows.count; i++) {
        eb_wired_row *row = rows.items[(saved->index + i) % rows.count];
        if (is_unspent_match(wires, row, saved)) {
            row->spent_in = wires->session;
            eb_stateful_add(wires, node);
            return;
        }
    }
}

static void deal_agents(eb_loading *self) {
    eb_wires *wires = self->wires;
    for (size_t i = 0; i < self->runners.count; i++) {
        eb_agent *agent = self->runners.items[i].item;
        if (agent->node != 0) {
            eb_node_at(wires, agent->node)->agent = NULL;
            agent->node = 0;
        }
    }
    for (size_t i = 0; i < self->agents.count; i++) {
        loaded_agent *saved = &self->agents.items[i];
        const uint32_t number = eb_node_resolve(wires, saved->node);
        eb_node *node = number != 0 ? eb_node_at(wires, number) : NULL;
        eb_agent *agent = self->runners.items[i].item;
        if (node != NULL && node->agent == NULL) {
            eb_machine *replaced = agent->machine;
            *agent = (eb_agent){.machine = saved->machine,
                                .stage = saved->stage,
                                .born = agent->born,
                                .entity = node->slot.key,
                                .observer = agent->observer,
                                .tenure = agent->tenure,
                                .node = number,
                                .entering = saved->entering};
            saved->machine = replaced;
            node->agent = agent;
            eb_stateful_add(wires, number);
        }
    }
    self->idle.count = 0;
    for (size_t i = 0; i < self->runners.count; i++) {
        const eb_agent *agent = self->runners.items[i].item;
        if (agent->node == 0) {
            self->idle.items[self->idle.count++] = agent->observer;
        }
    }
}

// Where a load maps two entities to one, the first one's entry or agent stands.
static void commit(void *state) {
    eb_wires *wires = state;
    eb_loading *self = wires->loading;
    wires->playing = self->playing;
    wires->session++;
    for (size_t i = 0; i < self->rows.count; i++) {
        spend(wires, &self->rows.items[i]);
    }
    for (uint32_t number = wires->stateful; number != 0;
         number = eb_node_at(wires, number)->stateful[EB_LATER]) {
        eb_notes_drop(wires, number);
    }
    for (size_t i = 0; i < self->notes.count; i++) {
        loaded_note *saved = &self->notes.items[i];
        const uint32_t node = eb_node_resolve(wires, saved->node);
        eb_note *note = node != 0 && eb_note_find(wires, node, eb_symbol_of(saved->name)) == NULL
                            ? eb_note_add(wires, node, saved->name)
                            : NULL;
        if (note != NULL) {
            note->value = saved->value;
            note->fired = saved->fired;
            *saved = (loaded_note){0};
        }
    }
    deal_agents(self);
}

// The `finish` of another layer may have run already, and called the wires. So this goes by
// handles.
static void finish(void *state, bool loaded) {
    eb_wires *wires = state;
    eb_loading *self = wires->loading;
    if (self == NULL) {
        return;
    }
    wires->loading = NULL;
    for (size_t i = 0; i < self->idle.count; i++) {
        eb_unobserve(wires->bus, self->idle.items[i]);
    }
    for (size_t i = self->tracked.count; !loaded && i-- != 0;) {
        const uint32_t number = eb_node_resolve(wires, self->tracked.items[i]);
        const eb_node *node = number != 0 ? eb_node_at(wires, number) : NULL;
        if (node != NULL && node->rows.capacity == 0 && node->notes == 0 && node->agent == NULL) {
            eb_node_disown(wires, number);
        }
    }
    for (size_t i = 0; i < self->agents.count; i++) {
        eb_machine_let_go(self->agents.items[i].machine);
    }
    for (size_t i = 0; i < self->notes.count; i++) {
        eb_let_go(wires, self->notes.items[i].name);
        eb_let_go_value(wires, self->notes.items[i].value);
    }
    eb_memory *memory = eb_memory_of(wires->bus);
    eb_array_free(memory, &self->notes);
    eb_array_free(memory, &self->agents);
    eb_array_free(memory, &self->rows);
    eb_array_free(memory, &self->tracked);
    eb_array_free(memory, &self->runners);
    eb_array_free(memory, &self->idle);
    eb_block_give(memory, self, sizeof *self);
}

const eb_section eb_wires_section = {"eb.wires", 1, write_section, read_section, commit, finish};
