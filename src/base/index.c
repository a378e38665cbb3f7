#include "base/index.h"

#include <string.h>

// 2^64 divided by the golden ratio: it spreads evenly spaced keys evenly.
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

enum { FIRST_BITS = 4, SMALL_TABLE = 4096 };
enum { LOW_BITS, HIGH_HALF, MULTIPLIED };

// An empty index has cells too, so that a lookup never has to ask. Nothing writes to them.
static const uint32_t no_cells[2];

void eb_index_init(eb_index *index) {
    *index = (eb_index){.cells = (uint32_t *)no_cells, .shift = 63, .least_bits = FIRST_BITS};
}

static size_t cell_count(const eb_index *index) {
    return index->mask != 0 ? (size_t)index->mask + 1 : 0;
}

static void release_cells(eb_memory *memory, const eb_index *index) {
    if (index->mask != 0) {
        eb_memory_give(memory, index->cells,
                       cell_count(index) * (sizeof *index->cells + index->annex), EB_MAX_ALIGNMENT);
    }
}

void eb_index_free(eb_memory *memory, eb_index *index) {
    release_cells(memory, index);
    eb_index_init(index);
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
    if (index->hash != MULTIPLIED) {
        index->multiplier = UINT64_C(1) << (index->shift - (index->hash == HIGH_HALF ? 32 : 0)) | 1;
    }
    index->rearranged = true;
    index->occupied = 0;
    while (all != 0) {
        const uint32_t number = all;
        uint32_t *cell = eb_index_cell(index, eb_chain_key(chain, number));
        all = *eb_chain_link(chain, number);
        *eb_chain_link(chain, number) = *cell;
        index->occupied += *cell == 0;
        *cell = number;
    }
}

// Gives the index room for `total` records, with at least `spread` cells for each.
static bool widen(eb_memory *memory, eb_index *index, eb_chain chain, size_t total, size_t spread) {
    if (total > EB_MAX_SLOTS / spread ||
        total > SIZE_MAX / 2 / spread / (sizeof *index->cells + index->wanted_annex)) {
        return false;
    }
    uint32_t bits = index->mask != 0 ? 64 - index->shift : index->least_bits;
    while (((size_t)1 << bits) < total * spread) {
        bits++;
    }
    const size_t count = (size_t)1 << bits;
    const uint8_t annex = count <= SMALL_TABLE || total > count / 3 ? index->wanted_annex : 0;
    if (count == cell_count(index) && annex <= index->annex) {
        return true;
    }
    uint32_t *cells = eb_memory_take(memory, count * (sizeof *cells + annex), EB_MAX_ALIGNMENT);
    if (cells == NULL) {
        return false;
    }
    const uint32_t all = gather(index, chain);
    release_cells(memory, index);
    index->cells = memset(cells, 0, count * sizeof *cells);
    index->mask = (uint32_t)(count - 1);
    index->shift = 64 - bits;
    index->annex = annex;
    scatter(index, chain, all);
    return true;
}

bool eb_index_reserve(eb_memory *memory, eb_index *index, eb_chain chain, size_t total) {
    if (total <= index->peak) {
        return true;
    }
    if (!widen(memory, index, chain, total, 2)) {
        return false;
    }
    index->peak = (uint32_t)total;
    return true;
}

// Whether more than one record in `parts` is behind another.
static bool is_crowded(const eb_index *index, uint32_t parts) {
    return index->count - index->occupied > index->count / parts + 4;
}

bool eb_index_grow(eb_memory *memory, eb_index *index, eb_chain chain) {
    // A type that covers only some ids collides until its cells span them all.
    if (!widen(memory, index, chain, (size_t)index->count + 1, is_crowded(index, 32) ? 4 : 1)) {
        return false;
    }
    index->peak = index->count + 1;
    return true;
}

void eb_index_review(eb_index *index, eb_chain chain) {
    // A random hash has a fifth of the records behind another at half load, and 37% at full load.
    const uint32_t parts = index->count > cell_count(index) / 2 ? 2 : 3;
    if (index->credit != 0) {
        index->credit--;
    } else if (is_crowded(index, parts)) {
        do {
            const uint32_t all = gather(index, chain);
            index->multiplier = index->hash == MULTIPLIED ? index->multiplier * GOLDEN : GOLDEN;
            index->hash = index->hash == LOW_BITS ? HIGH_HALF : MULTIPLIED;
            scatter(index, chain, all);
        } while (index->hash == HIGH_HALF && is_crowded(index, parts));
        index->credit = index->mask / 16;
    }
}
