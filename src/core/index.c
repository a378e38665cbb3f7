#include "core/index.h"

#include <string.h>

// 2^64 divided by the golden ratio: it spreads evenly spaced keys evenly.
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

enum { FIRST_BITS = 4 };

// An empty index has cells too, so that a lookup never has to ask. Nothing writes to them.
static const uint32_t no_cells[2];

void eb_index_init(eb_index *index) {
    *index =
        (eb_index){.cells = (uint32_t *)no_cells, .multiplier = UINT64_C(1) << 63, .shift = 63};
}

static size_t cell_count(const eb_index *index) {
    return index->mask != 0 ? (size_t)index->mask + 1 : 0;
}

static void release_cells(eb_bus *bus, const eb_index *index) {
    if (index->mask != 0) {
        eb_release(bus, index->cells, cell_count(index) * sizeof(uint32_t), _Alignof(uint32_t));
    }
}

void eb_index_free(eb_bus *bus, eb_index *index) {
    release_cells(bus, index);
    eb_index_init(index);
}

static bool uses_low_bits(const eb_index *index) {
    return (index->multiplier & 1) == 0;
}

// Empties the cells, and returns their records as one chain.
static uint32_t gather(eb_index *index, eb_chain chain) {
    uint32_t all = 0;
    for (size_t i = 0; i < cell_count(index); i++) {
        while (index->cells[i] != 0) {
            const uint32_t number = index->cells[i];
            index->cells[i] = *eb_chain_link(chain, number);
            *eb_chain_link(chain, number) = all;
            all = number;
        }
    }
    return all;
}

static void scatter(eb_index *index, eb_chain chain, uint32_t all) {
    index->occupied = 0;
    while (all != 0) {
        const uint32_t number = all;
        uint32_t *cell = eb_detail_cell(index, eb_chain_key(chain, number));
        all = *eb_chain_link(chain, number);
        *eb_chain_link(chain, number) = *cell;
        index->occupied += *cell == 0;
        *cell = number;
    }
}

static bool resize(eb_bus *bus, eb_index *index, eb_chain chain, uint32_t bits) {
    const size_t count = (size_t)1 << bits;
    uint32_t *cells = count <= SIZE_MAX / sizeof *cells
                          ? eb_allocate_zeroed(bus, count * sizeof *cells, _Alignof(uint32_t))
                          : NULL;
    if (cells == NULL) {
        return false;
    }
    const uint32_t all = gather(index, chain);
    release_cells(bus, index);
    index->cells = cells;
    index->mask = (uint32_t)(count - 1);
    index->shift = 64 - bits;
    if (uses_low_bits(index)) {
        index->multiplier = UINT64_C(1) << index->shift;
    }
    scatter(index, chain, all);
    return true;
}

bool eb_index_reserve(eb_bus *bus, eb_index *index, eb_chain chain, size_t total) {
    if (total <= index->peak) {
        return true;
    }
    if (total >= EB_MAX_SLOTS) {
        return false;
    }
    // A type that covers only some ids collides until its cells span them all, so a table whose
    // records often share a cell may grow to a quarter of the usual load.
    const bool crowded = index->count - index->occupied > index->count / 16 + 2;
    const size_t wanted = crowded && total < EB_MAX_SLOTS / 4 ? total * 4 : total * 2;
    if (wanted > cell_count(index)) {
        uint32_t bits = FIRST_BITS;
        while (((size_t)1 << bits) < wanted) {
            bits++;
        }
        if (!resize(bus, index, chain, bits)) {
            return false;
        }
    }
    index->peak = (uint32_t)total;
    return true;
}

void eb_index_review(eb_index *index, eb_chain chain) {
    if (index->credit != 0) {
        index->credit--;
        return;
    }
    // At our load, a random hash has about a fifth of the records behind another.
    if (index->count - index->occupied > index->count / 3 + 8) {
        const uint32_t all = gather(index, chain);
        index->multiplier = uses_low_bits(index) ? GOLDEN : index->multiplier * GOLDEN;
        index->credit = index->mask / 16;
        scatter(index, chain, all);
    }
}
