#include "base/index.h"

// An empty index has a cell too, so that a lookup never has to ask. Nothing writes to it.
static const uint32_t no_cells[1];

void eb_index_init(eb_index *index) {
    *index = (eb_index){.cells = (uint32_t *)no_cells};
}

void eb_index_free(eb_memory *memory, eb_index *index) {
    eb_memory_give(memory, index->mask != 0 ? index->cells : NULL,
                   ((size_t)index->mask + 1) * sizeof(uint32_t), _Alignof(uint32_t));
    eb_index_init(index);
}

bool eb_index_resize(eb_memory *memory, eb_index *index, eb_chain chain, size_t total) {
    if (total > EB_MAX_SLOTS || total > SIZE_MAX / 4 / sizeof(uint32_t)) {
        return false;
    }
    eb_index sized = {.bits = 2};
    while (((size_t)1 << sized.bits) < total * 2) {
        sized.bits++;
    }
    if (sized.bits == index->bits) {
        return true;
    }
    sized.mask = ((uint32_t)1 << sized.bits) - 1;
    sized.cells = eb_allocate_zeroed(memory, sizeof(uint32_t) << sized.bits, _Alignof(uint32_t));
    if (sized.cells == NULL) {
        return false;
    }
    for (size_t cell = 0; sized.count != index->count; cell++) {
        for (uint32_t number = index->cells[cell], next = 0; number != 0; number = next) {
            next = *eb_chain_link(chain, number);
            eb_index_insert(&sized, chain, number);
        }
    }
    eb_index_free(memory, index);
    *index = sized;
    return true;
}
