// The growable array. Zero is an empty one, and growing moves its items.
#ifndef EB_BASE_ARRAY_H
#define EB_BASE_ARRAY_H

#include "base/memory.h"

// NOLINTBEGIN(bugprone-*): items are of any type, and growing is an expression that assigns.
#define EB_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Makes room for `total` items, and says whether it could. Arguments are evaluated repeatedly.
#define eb_array_reserve(memory, array, total)                                                     \
    ((total) <= (array)->capacity ||                                                               \
     ((array)->items = eb_array_grow(memory, (array)->items, &(array)->capacity, total,            \
                                     sizeof *(array)->items),                                      \
      (total) <= (array)->capacity))

// Appends an item, and says whether it could.
#define eb_array_push(memory, array, ...)                                                          \
    (eb_array_reserve(memory, array, (array)->count + 1) &&                                        \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

#define eb_array_free(memory, array)                                                               \
    (eb_block_give(memory, (array)->items, (array)->capacity * sizeof *(array)->items),            \
     (array)->items = NULL, (array)->count = 0, (array)->capacity = 0, (void)0)
// NOLINTEND(bugprone-*)

// Returns the moved items. If there is no memory it returns the old ones, and `capacity` stays.
void *eb_array_grow(eb_memory *memory, void *items, size_t *capacity, size_t total,
                    size_t item_size);

#endif
