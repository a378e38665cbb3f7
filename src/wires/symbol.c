#include "wires/runtime.h"

#include <string.h>

// What a new name adds to the allowance for suggestions. Names that are gone save up none.
enum { PATIENCE_PER_SYMBOL = 16 };

void *eb_zeroed_block(eb_bus *bus, size_t size) {
    void *block = eb_block_take(eb_memory_of(bus), size);
    return block != NULL ? memset(block, 0, size) : NULL;
}

static eb_symbol *find(const eb_wires *wires, uint64_t hash, const char *text) {
    const eb_symbol_record *record = eb_map_find(&wires->symbols, hash);
    while (record != NULL && strcmp(record->symbol->text, text) != 0) {
        record = eb_map_next(&wires->symbols, record);
    }
    return record != NULL ? record->symbol : NULL;
}

eb_symbol *eb_symbol_find(const eb_wires *wires, const char *text) {
    return wires != NULL && text != NULL ? find(wires, eb_hash_text(0, text), text) : NULL;
}

static size_t symbol_size(const char *text) {
    return sizeof(eb_symbol) + strlen(text) + 1;
}

static eb_symbol *add(eb_wires *wires, uint64_t hash, const char *text) {
    eb_symbol *symbol = eb_zeroed_block(wires->bus, symbol_size(text));
    if (symbol == NULL) {
        return NULL;
    }
    eb_symbol_record *record = eb_map_add(eb_memory_of(wires->bus), &wires->symbols, hash);
    if (record == NULL) {
        eb_block_give(eb_memory_of(wires->bus), symbol, symbol_size(text));
        return NULL;
    }
    record->symbol = symbol;
    symbol->number = eb_map_number(&wires->symbols, record);
    memcpy(symbol->text, text, strlen(text) + 1);
    const size_t most =
        EB_FIRST_PATIENCE + (size_t)PATIENCE_PER_SYMBOL * wires->symbols.index.count;
    wires->patience += wires->patience < most ? PATIENCE_PER_SYMBOL : 0;
    return symbol;
}

const char *eb_hold(eb_wires *wires, const char *text, bool *failed) {
    if (text == NULL) {
        return NULL;
    }
    const uint64_t hash = eb_hash_text(0, text);
    eb_symbol *symbol = find(wires, hash, text);
    symbol = symbol != NULL ? symbol : add(wires, hash, text);
    if (symbol == NULL) {
        *failed = true;
        return NULL;
    }
    symbol->holds++;
    return symbol->text;
}

void eb_let_go(eb_wires *wires, const char *held) {
    eb_symbol *symbol = eb_symbol_of(held);
    if (symbol != NULL && --symbol->holds == 0) {
        eb_map_remove(&wires->symbols, eb_map_at(&wires->symbols, symbol->number));
        eb_block_give(eb_memory_of(wires->bus), symbol, symbol_size(held));
    }
}

eb_value eb_hold_value(eb_wires *wires, eb_value value, bool *failed) {
    if (eb_value_has_text(value)) {
        value.string = eb_hold(wires, value.string, failed);
        value.kind = value.string != NULL ? value.kind : EB_VALUE_NONE;
    }
    return value;
}

void eb_let_go_value(eb_wires *wires, eb_value held) {
    if (eb_value_has_text(held)) {
        eb_let_go(wires, held.string);
    }
}

static bool make_room(eb_wires *wires, eb_keep *keep) {
    keep->failed |=
        !eb_array_reserve(eb_memory_of(wires->bus), &keep->parts, keep->parts.count + 1);
    return !keep->failed;
}

void *eb_keep_items(eb_wires *wires, eb_keep *keep, size_t count, size_t size) {
    if (count == 0 || !make_room(wires, keep)) {
        return NULL;
    }
    void *items = count <= SIZE_MAX / size ? eb_zeroed_block(wires->bus, count * size) : NULL;
    if (items == NULL) {
        keep->failed = true;
    } else {
        keep->parts.items[keep->parts.count++] = (eb_kept){items, count * size};
    }
    return items;
}

const char *eb_keep_text(eb_wires *wires, eb_keep *keep, const char *text) {
    const char *held = make_room(wires, keep) ? eb_hold(wires, text, &keep->failed) : NULL;
    if (held != NULL) {
        keep->parts.items[keep->parts.count++] = (eb_kept){held, 0};
    }
    return held;
}

void eb_keep_only(eb_wires *wires, eb_keep *keep, size_t count) {
    while (keep->parts.count > count) {
        const eb_kept part = keep->parts.items[--keep->parts.count];
        if (part.size == 0) {
            eb_let_go(wires, part.memory);
        } else {
            eb_block_give(eb_memory_of(wires->bus), (void *)part.memory, part.size);
        }
    }
    if (count == 0) {
        eb_array_free(eb_memory_of(wires->bus), &keep->parts);
    }
    keep->failed = false;
}
