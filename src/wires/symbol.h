// Interned text. Whatever a name can stand for hangs off its symbol, so that firing a row compares
// and hashes no strings, and a name works from the moment that something takes it.
#ifndef EB_WIRES_SYMBOL_H
#define EB_WIRES_SYMBOL_H

#include "base/array.h"
#include "core/memory.h"

#include <eventbus/wires/action.h>

typedef struct eb_symbol {
    const eb_action *action;
    const eb_condition *condition;
    uint64_t changed; // When an entity last took, lost or moved with this name.
    size_t holds;
    uint32_t number;
    uint32_t bearers; // The top of the settled nodes that have this name. See namesakes.c.
    uint32_t bearer_count;
    bool registered; // It is in the registry's list.
    char text[];
} eb_symbol;

typedef struct eb_symbol_record {
    eb_slot slot;
    eb_symbol *symbol;
} eb_symbol_record;

// The symbol of text that eb_hold() returned. NULL gives NULL.
static inline eb_symbol *eb_symbol_of(const char *held) {
    return held != NULL ? EB_CONTAINER(held, eb_symbol, text) : NULL;
}

// Files spell "none" both ways.
static inline const char *eb_unless_empty(const char *text) {
    return text != NULL && text[0] != '\0' ? text : NULL;
}

// The symbol, if anything holds this text. NULL gives NULL.
eb_symbol *eb_symbol_find(const eb_wires *wires, const char *text);

// The one shared copy of `text`, until a matching eb_let_go(). NULL gives NULL, and so does a lack
// of memory, which also sets `*failed`.
const char *eb_hold(eb_wires *wires, const char *text, bool *failed);
void eb_let_go(eb_wires *wires, const char *held);

// The same, for a value's string. A NULL string becomes EB_VALUE_NONE.
eb_value eb_hold_value(eb_wires *wires, eb_value value, bool *failed);
void eb_let_go_value(eb_wires *wires, eb_value held);

typedef struct eb_kept {
    const void *memory;
    size_t size; // Zero for held text.
} eb_kept;

// The parts of a deep copy, which are freed together.
typedef struct eb_keep {
    EB_ARRAY(eb_kept) parts;
    bool failed;
} eb_keep;

// Zeroed items, or held text. NULL if there is nothing to keep, or no memory.
void *eb_keep_items(eb_wires *wires, eb_keep *keep, size_t count, size_t size);
const char *eb_keep_text(eb_wires *wires, eb_keep *keep, const char *text);

// Frees all but the first `count` parts, and forgets a failure.
void eb_keep_only(eb_wires *wires, eb_keep *keep, size_t count);

// A recycled block of zeros, or NULL.
void *eb_zeroed_block(eb_bus *bus, size_t size);

#endif
