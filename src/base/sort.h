// A stable sort in the caller's memory. qsort() may call malloc(), past the bus's allocator.
#ifndef EB_BASE_SORT_H
#define EB_BASE_SORT_H

#include "base/memory.h"

#include <string.h>

typedef int eb_comparer(const void *left, const void *right);

// Merges the ordered runs before and after `middle`. `spare` has room for the second.
EB_DETAIL_INLINE void eb_merge(void *items, size_t middle, size_t end, size_t size, void *spare,
                               eb_comparer *compare) {
    char *const all = items;
    if (middle == 0 || compare(all + (middle - 1) * size, all + middle * size) <= 0) {
        return;
    }
    size_t later = end - middle;
    memcpy(spare, all + middle * size, later * size);
    while (later != 0) {
        const char *last = (char *)spare + (later - 1) * size;
        if (middle != 0 && compare(all + (middle - 1) * size, last) > 0) {
            last = all + --middle * size;
        } else {
            later--;
        }
        memcpy(all + --end * size, last, size);
    }
}

// `spare` has room for half of the items.
EB_DETAIL_INLINE void eb_sort(void *items, size_t count, size_t size, void *spare,
                              eb_comparer *compare) {
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            const size_t end = count - start < 2 * run ? count - start : 2 * run;
            eb_merge((char *)items + start * size, run, end, size, spare, compare);
        }
    }
}

#endif
