// Trimming an array that is still in use.
#ifndef EB_FRAME_SHRINK_H
#define EB_FRAME_SHRINK_H

#include "base/array.h"

#include <string.h>

// Gives back most of the room past `total` items, which is at least its count. If there is no
// memory for the move, the array stays as it is.
#define eb_array_shrink(memory, array, total)                                                      \
    ((array)->items = eb_shrink_items(memory, (array)->items, &(array)->capacity, total,           \
                                      sizeof *(array)->items))

static inline void *eb_shrink_items(eb_memory *memory, void *items, size_t *capacity, size_t total,
                                    size_t item_size) {
    size_t smaller = 0;
    void *moved =
        total < *capacity / 4 ? eb_array_grow(memory, NULL, &smaller, total + 1, item_size) : NULL;
    if (moved == NULL) {
        return items;
    }
    memcpy(moved, items, total * item_size);
    eb_block_give(memory, items, *capacity * item_size);
    *capacity = smaller;
    return moved;
}

#endif
