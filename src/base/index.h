// The hash table: cells that chain the records of a slot store by their keys.
#ifndef EB_BASE_INDEX_H
#define EB_BASE_INDEX_H

#include "base/slots.h"

typedef struct eb_index {
    uint32_t *cells;
    uint32_t mask; // One less than the number of cells, or zero while it has none of its own.
    uint32_t bits;
    uint32_t count;
    uint32_t slack; // It has at least 2^slack cells for each record.
    // The bits of a key that pick its cell. The high half is left out until keys need it: many
    // hosts keep a generation there, and a new entity then gets the cell that the last one left.
    uint64_t used;
} eb_index;

// Which records an index chains, and through which of their members.
typedef struct eb_chain {
    char *records;
    uint32_t stride;
    uint32_t link;
} eb_chain;

void eb_index_init(eb_index *index);
void eb_index_free(eb_memory *memory, eb_index *index);

// Sizes the index for `total` records, larger or smaller. On a failure it stays as it was.
bool eb_index_resize(eb_memory *memory, eb_index *index, eb_chain chain, size_t total);

EB_DETAIL_INLINE bool eb_index_has_room(const eb_index *index, size_t total) {
    return total <= ((size_t)index->mask + 1) >> index->slack;
}

// Makes room for `total` records. Once it has any room, more still fit, in longer chains.
EB_DETAIL_INLINE bool eb_index_reserve(eb_memory *memory, eb_index *index, eb_chain chain,
                                       size_t total) {
    return EB_LIKELY(eb_index_has_room(index, total)) ||
           eb_index_resize(memory, index, chain, total);
}

// The key's low bits, moved on by a hash of the rest. Neighbouring ids get neighbouring cells and
// never collide. Other keys whose `used` bits differ collide as seldom as random ones.
EB_DETAIL_INLINE uint32_t *eb_index_cell(const eb_index *index, uint64_t key) {
    uint64_t high = (key & index->used) >> index->bits;
    if (high != 0) {
        high *= UINT64_C(0x9e3779b97f4a7c15);
        high = (high ^ high >> 32) * UINT64_C(0xd6e8feb86659fd93);
    }
    return &index->cells[(key + (high >> 32)) & index->mask];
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

// Has the index use whole keys, if the chain from this record holds several that differ from its
// key only in their high half.
EB_COLD void eb_index_review(eb_index *index, eb_chain chain, uint32_t number);

EB_DETAIL_INLINE void eb_index_link(eb_index *index, eb_chain chain, uint32_t *cell,
                                    uint32_t number) {
    *eb_chain_link(chain, number) = *cell;
    *cell = number;
    index->count++;
}

// Adds a record whose key is set, and belongs in `cell`. There must be room.
EB_DETAIL_INLINE void eb_index_insert_at(eb_index *index, eb_chain chain, uint32_t *cell,
                                         uint32_t number) {
    const uint32_t next = *cell;
    eb_index_link(index, chain, cell, number);
    if (next != 0 && index->used != UINT64_MAX && *eb_chain_link(chain, next) != 0) {
        eb_index_review(index, chain, number);
    }
}

EB_DETAIL_INLINE void eb_index_insert(eb_index *index, eb_chain chain, uint32_t number) {
    eb_index_insert_at(index, chain, eb_index_cell(index, eb_chain_key(chain, number)), number);
}

// The link that leads to the first record with this key. It holds zero if there is none.
EB_DETAIL_INLINE uint32_t *eb_index_seek_key(const eb_index *index, eb_chain chain, uint64_t key) {
    uint32_t *link = eb_index_cell(index, key);
    while (*link != 0 && EB_UNLIKELY(eb_chain_key(chain, *link) != key)) {
        link = eb_chain_link(chain, *link);
    }
    return link;
}

// Takes out a record that has this key, and gives it, or zero.
EB_DETAIL_INLINE uint32_t eb_index_take(eb_index *index, eb_chain chain, uint64_t key) {
    uint32_t *link = eb_index_seek_key(index, chain, key);
    const uint32_t number = *link;
    if (number != 0) {
        *link = *eb_chain_link(chain, number);
        index->count--;
    }
    return number;
}

// The link that leads to a record which the index holds.
EB_DETAIL_INLINE uint32_t *eb_index_seek(const eb_index *index, eb_chain chain, uint32_t number) {
    uint32_t *link = eb_index_cell(index, eb_chain_key(chain, number));
    while (EB_UNLIKELY(*link != number)) {
        link = eb_chain_link(chain, *link);
    }
    return link;
}

EB_DETAIL_INLINE void eb_index_remove(eb_index *index, eb_chain chain, uint32_t number) {
    *eb_index_seek(index, chain, number) = *eb_chain_link(chain, number);
    index->count--;
}

// Puts a record in the place of another that has the same key.
EB_DETAIL_INLINE void eb_index_replace(eb_index *index, eb_chain chain, uint32_t old,
                                       uint32_t number) {
    *eb_chain_link(chain, number) = *eb_chain_link(chain, old);
    *eb_index_seek(index, chain, old) = number;
}

#endif
