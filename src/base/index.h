// The hash table: cells that chain the records of a slot store by their keys.
//
// Entity ids are mostly dense, so a table starts with the key's low bits as its hash, which has
// no collisions and lets the table fill up. If its chains grow it tries the key's high half, where
// some hosts keep the index of an id, and then multipliers.
#ifndef EB_BASE_INDEX_H
#define EB_BASE_INDEX_H

#include "base/slots.h"

typedef struct eb_index {
    uint32_t *cells;
    uint64_t multiplier; // Odd. The product's high bits pick the cell.
    uint32_t shift;
    uint32_t mask;
    uint32_t count;
    uint32_t occupied; // Cells that are not empty.
    uint32_t peak;     // The highest count so far.
    uint32_t credit;   // Insertions until the hash is next reviewed.
    uint8_t hash;
    uint8_t least_bits;
    // Bytes that the owner would like for each cell. A large table that is mostly empty has none.
    uint8_t wanted_annex;
    uint8_t annex;
    bool rearranged; // The cells or the hash have changed since the owner cleared this.
} eb_index;

// Which records an index chains, and through which of their members.
typedef struct eb_chain {
    char *records;
    uint32_t stride;
    uint32_t link;
} eb_chain;

void eb_index_init(eb_index *index);
void eb_index_free(eb_memory *memory, eb_index *index);

// Makes room for `total` records at one time.
bool eb_index_reserve(eb_memory *memory, eb_index *index, eb_chain chain, size_t total);

bool eb_index_grow(eb_memory *memory, eb_index *index, eb_chain chain);

// Picks another hash if the chains have grown long. This needs no memory.
void eb_index_review(eb_index *index, eb_chain chain);

static inline void *eb_index_annex(const eb_index *index) {
    return index->annex != 0 ? index->cells + index->mask + 1 : NULL;
}

EB_DETAIL_INLINE uint32_t *eb_index_cell(const eb_index *index, uint64_t key) {
    return &index->cells[(key * index->multiplier) >> index->shift];
}

EB_DETAIL_INLINE uint32_t *eb_chain_link(eb_chain chain, uint32_t number) {
    return (uint32_t *)(void *)(chain.records + (size_t)number * chain.stride + chain.link);
}

EB_DETAIL_INLINE uint64_t eb_chain_key(eb_chain chain, uint32_t number) {
    return ((const eb_slot *)(void *)(chain.records + (size_t)number * chain.stride))->key;
}

// The first record with this key, from `number` on, or zero.
EB_DETAIL_INLINE uint32_t eb_chain_find(eb_chain chain, uint32_t number, uint64_t key) {
    while (number != 0 && eb_chain_key(chain, number) != key) {
        number = *eb_chain_link(chain, number);
    }
    return number;
}

EB_DETAIL_INLINE uint32_t eb_index_find(const eb_index *index, eb_chain chain, uint64_t key) {
    return eb_chain_find(chain, *eb_index_cell(index, key), key);
}

// Makes room for one more record. Only a count that the index has never had may allocate.
EB_DETAIL_INLINE bool eb_index_prepare(eb_memory *memory, eb_index *index, eb_chain chain) {
    return EB_LIKELY(index->count < index->peak) || eb_index_grow(memory, index, chain);
}

// Adds a record whose key is set. There must be room.
EB_DETAIL_INLINE void eb_index_insert(eb_index *index, eb_chain chain, uint32_t number) {
    uint32_t *cell = eb_index_cell(index, eb_chain_key(chain, number));
    const uint32_t first = *cell;
    *eb_chain_link(chain, number) = first;
    *cell = number;
    index->count++;
    if (EB_LIKELY(first == 0)) {
        index->occupied++;
    } else {
        eb_index_review(index, chain);
    }
}

// The link that leads to a record which the index holds.
EB_DETAIL_INLINE uint32_t *eb_chain_seek(eb_chain chain, uint32_t *link, uint32_t number) {
    while (EB_UNLIKELY(*link != number)) {
        link = eb_chain_link(chain, *link);
    }
    return link;
}

EB_DETAIL_INLINE void eb_index_remove(eb_index *index, eb_chain chain, uint32_t number) {
    uint32_t *cell = eb_index_cell(index, eb_chain_key(chain, number));
    *eb_chain_seek(chain, cell, number) = *eb_chain_link(chain, number);
    index->count--;
    index->occupied -= *cell == 0;
}

// Puts a record in the place of another that has the same key.
EB_DETAIL_INLINE void eb_index_replace(eb_index *index, eb_chain chain, uint32_t old,
                                       uint32_t number) {
    *eb_chain_link(chain, number) = *eb_chain_link(chain, old);
    *eb_chain_seek(chain, eb_index_cell(index, eb_chain_key(chain, old)), old) = number;
}

#endif
