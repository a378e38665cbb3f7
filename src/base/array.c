#include "base/array.h"

#include <string.h>

void *eb_array_grow(eb_memory *memory, void *items, size_t *capacity, size_t total,
                    size_t item_size) {
    void *grown = total <= SIZE_MAX / item_size ? eb_block_take(memory, total * item_size) : NULL;
    if (grown == NULL) {
        return items;
    }
    if (items != NULL) {
        memcpy(grown, items, *capacity * item_size);
        eb_block_give(memory, items, *capacity * item_size);
    }
    // Blocks double in size, which is what makes appending cheap.
    *capacity = eb_block_size(total * item_size) / item_size;
    return grown;
}
