#include "base/index.h"

// Equal keys can make a chain of any length.
enum { LONGEST_REVIEW = 8 };

// An empty index has a cell too, so that a lookup never has to ask. Nothing writes to it.
static const uint32_t no_cells[1];

void eb_index_init(eb_index *index) {
    *index = (eb_index){.cells = (uint32_t *)no_cells, .slack = 1, .used = UINT32_MAX};
}

void eb_index_free(eb_memory *memory, eb_index *index) {
    const eb_index old = *index;
    eb_index_init(index);
    eb_memory_give(memory, old.mask != 0 ? old.cells : NULL,
                   ((size_t)old.mask + 1) * sizeof(uint32_t), _Alignof(uint32_t));
}

EB_DETAIL_INLINE void fetch(eb_chain chain, uint32_t number) {
    EB_DETAIL_PREFETCH(chain.records + (size_t)number * chain.stride);
    EB_DETAIL_PREFETCH(eb_chain_link(chain, number));
}

// Cells lead to records in no order, so a move fetches early: a later cell's first record, and then
// that record's new cell and the record after it.
EB_DETAIL_INLINE void fetch_ahead(const eb_index *from, const eb_index *to, eb_chain chain,
                                  size_t cell) {
    enum { AHEAD = 32 };
    const uint32_t fetched = from->cells[(cell + AHEAD) & from->mask];
    fetch(chain, from->cells[(cell + AHEAD + AHEAD) & from->mask]);
    fetch(chain, *eb_chain_link(chain, fetched));
    EB_DETAIL_PREFETCH(eb_index_cell(to, eb_chain_key(chain, fetched)));
}

// Moves every record to another index, or to its new cell in the same one.
static void move_all(eb_index *from, eb_index *to, eb_chain chain) {
    for (size_t cell = 0; cell <= from->mask && from->count != 0; cell++) {
        uint32_t number = from->cells[cell];
        from->cells[cell] = 0;
        fetch_ahead(from, to, chain, cell);
        for (uint32_t next = 0; number != 0; number = next) {
            next = *eb_chain_link(chain, number);
            from->count--;
            eb_index_link(to, chain, eb_index_cell(to, eb_chain_key(chain, number)), number);
        }
    }
}

void eb_index_review(eb_index *index, eb_chain chain, uint32_t number) {
    const uint64_t key = eb_chain_key(chain, number);
    uint32_t alike = 0;
    for (int i = 0; i < LONGEST_REVIEW && (number = *eb_chain_link(chain, number)) != 0; i++) {
        const uint64_t other = eb_chain_key(chain, number);
        alike += other != key && (uint32_t)other == (uint32_t)key;
    }
    if (alike >= 2) {
        index->used = UINT64_MAX;
        move_all(index, index, chain);
    }
}

bool eb_index_resize(eb_memory *memory, eb_index *index, eb_chain chain, size_t total) {
    if (total > (EB_MAX_SLOTS * 2) >> index->slack ||
        total > (SIZE_MAX / 2 / sizeof(uint32_t)) >> index->slack) {
        return false;
    }
    eb_index sized = {.bits = 2 * index->slack, .slack = index->slack, .used = index->used};
    while (((size_t)1 << sized.bits) < total << index->slack) {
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
    eb_index old = *index;
    *index = sized; // The allocator's hook may look keys up.
    move_all(&old, index, chain);
    eb_index_free(memory, &old);
    return true;
}
