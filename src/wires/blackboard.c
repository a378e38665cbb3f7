// All blackboards share one map. An entry lasts while it has a value or is a pending trigger.
#include "wires/runtime.h"

static uint64_t key_of(uint32_t node, const eb_symbol *name) {
    return (uint64_t)name->number << 32 | node;
}

static uint32_t node_of(eb_blackboard board) {
    return board.wires != NULL ? eb_node_resolve(board.wires, board.id) : 0;
}

const eb_note *eb_note_find(const eb_wires *wires, uint32_t node, const eb_symbol *name) {
    return node != 0 && name != NULL ? eb_map_find(&wires->notes, key_of(node, name)) : NULL;
}

static eb_note *find(eb_blackboard board, const char *name) {
    return (eb_note *)eb_note_find(board.wires, node_of(board), eb_symbol_find(board.wires, name));
}

static void erase(eb_wires *wires, eb_note *note) {
    eb_note *before = eb_map_at(&wires->notes, note->before);
    eb_note *after = eb_map_at(&wires->notes, note->after);
    eb_node *node = eb_node_at(wires, (uint32_t)note->slot.key);
    *(before != NULL ? &before->after : &node->notes) = note->after;
    if (after != NULL) {
        after->before = note->before;
    }
    eb_let_go_value(wires, note->value);
    eb_let_go(wires, note->name->text);
    eb_map_remove(&wires->notes, note);
}

static void erase_if_blank(eb_wires *wires, eb_note *note) {
    if (!note->fired && note->value.kind == EB_VALUE_NONE) {
        erase(wires, note);
    }
}

void eb_notes_drop(eb_wires *wires, uint32_t node) {
    while (eb_node_at(wires, node)->notes != 0) {
        erase(wires, eb_map_at(&wires->notes, eb_node_at(wires, node)->notes));
    }
}

eb_note *eb_note_add(eb_wires *wires, uint32_t node, const char *name) {
    eb_symbol *symbol = EB_CONTAINER(name, eb_symbol, text);
    eb_note *note = eb_map_add(eb_memory_of(wires->bus), &wires->notes, key_of(node, symbol));
    if (note == NULL) {
        return NULL;
    }
    eb_stateful_add(wires, node);
    uint32_t *first = &eb_node_at(wires, node)->notes;
    eb_note *after = eb_map_at(&wires->notes, *first);
    note->name = symbol;
    note->after = *first;
    *first = eb_map_number(&wires->notes, note);
    if (after != NULL) {
        after->before = *first;
    }
    return note;
}

static eb_status obtain(eb_blackboard board, const char *name, eb_note **note) {
    uint32_t number = node_of(board);
    if (number != 0 && eb_wires_check(board.wires) != EB_OK) {
        return EB_ERR_BUSY;
    }
    if (number != 0 && eb_wires_is_dead(board.wires, eb_node_at(board.wires, number)->slot.key)) {
        return EB_DEAD;
    }
    *note = find(board, name);
    if (*note != NULL) {
        return EB_OK;
    }
    number = node_of(board);
    eb_wires *wires = board.wires;
    if (wires == NULL || name == NULL) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, EB_WORLD, "a key or a trigger needs a name");
    }
    if (number == 0) {
        return EB_DEAD;
    }
    bool failed = false;
    const char *held = eb_hold(wires, name, &failed);
    *note = held != NULL ? eb_note_add(wires, number, held) : NULL;
    if (*note == NULL) {
        eb_let_go(wires, held);
        return eb_wires_starved(wires, eb_node_at(wires, number)->slot.key);
    }
    return EB_OK;
}

eb_blackboard eb_blackboard_of(eb_wires *wires, eb_address entity) {
    uint32_t node = 0;
    return eb_node_obtain(wires, entity, &node) == EB_OK ? eb_node_blackboard(wires, node)
                                                         : (eb_blackboard){wires, 0};
}

eb_value eb_blackboard_get(eb_blackboard board, const char *key) {
    const eb_note *note = find(board, key);
    return note != NULL ? note->value : (eb_value){0};
}

eb_status eb_blackboard_set(eb_blackboard board, const char *key, eb_value value) {
    if (!eb_value_is_sound(value)) {
        return eb_wires_refuse(board.wires, EB_ERR_ARGUMENT, EB_WORLD,
                               "a blackboard holds only scalars, vectors and colours");
    }
    eb_note *note = NULL;
    const eb_status status = obtain(board, key, &note);
    if (note == NULL) {
        return status;
    }
    bool failed = false;
    value = eb_hold_value(board.wires, value, &failed);
    if (!failed) {
        eb_let_go_value(board.wires, note->value);
        note->value = value;
    }
    erase_if_blank(board.wires, note);
    return failed ? eb_wires_starved(board.wires, EB_WORLD) : EB_OK;
}

eb_status eb_blackboard_fire(eb_blackboard board, const char *trigger) {
    eb_note *note = NULL;
    const eb_status status = obtain(board, trigger, &note);
    if (note != NULL) {
        note->fired = true;
    }
    return status;
}

bool eb_blackboard_is_fired(eb_blackboard board, const char *trigger) {
    const eb_note *note = find(board, trigger);
    return note != NULL && note->fired;
}

bool eb_blackboard_consume(eb_blackboard board, const char *trigger) {
    eb_note *note = find(board, trigger);
    if (note == NULL || !note->fired) {
        return false;
    }
    note->fired = false;
    erase_if_blank(board.wires, note);
    return true;
}
