// A slot store with an index over it: records by a 64-bit key. Adding one may move the others.
//
// For text, use eb_hash_text() as the key, and compare along eb_map_next(). To visit every record,
// use eb_slots_live() on `slots`, but let no order of delivery depend on it.
#ifndef EB_BASE_MAP_H
#define EB_BASE_MAP_H

#include "base/index.h"

typedef struct eb_map {
    eb_index index;
    eb_slots slots;
} eb_map;

// Records of `record_size` bytes must start with an eb_slot.
void eb_map_init(eb_map *map, size_t record_size);

// The same, for a map that is mostly asked for keys that it lacks. Nearly all its cells stay empty,
// so that the processor can predict the answer.
void eb_map_init_sparse(eb_map *map, size_t record_size);

void eb_map_free(eb_memory *memory, eb_map *map);
bool eb_map_reserve(eb_memory *memory, eb_map *map, size_t total);

// A new record with this key and zeros after it, or NULL. The key may be in the map already.
void *eb_map_add(eb_memory *memory, eb_map *map, uint64_t key);
void eb_map_remove(eb_map *map, void *record);

// Removes every record and keeps the memory, in time that follows its use since the last clear.
void eb_map_clear(eb_map *map);

// Gives back the memory that its records do not need. They may move.
void eb_map_trim(eb_memory *memory, eb_map *map);

// Hashes that are the same on every platform. `seed` may be an earlier hash.
uint64_t eb_hash_text(uint64_t seed, const char *text);
uint64_t eb_hash_number(uint64_t seed, uint64_t number);

// Whether one more record needs no memory.
EB_DETAIL_INLINE bool eb_map_has_room(const eb_map *map) {
    return map->slots.free != 0 && eb_index_has_room(&map->index, (size_t)map->index.count + 1);
}

EB_DETAIL_INLINE eb_chain eb_map_chain(const eb_map *map) {
    return (eb_chain){map->slots.records, map->slots.stride, offsetof(eb_slot, next)};
}

EB_DETAIL_INLINE void *eb_map_at(const eb_map *map, uint32_t number) {
    return number != 0 ? eb_slots_at(&map->slots, number) : NULL;
}

// Adds a record that has only its key set, and gives its number, or zero. The index must have room.
EB_DETAIL_INLINE uint32_t eb_map_insert(eb_memory *memory, eb_map *map, uint64_t key) {
    const uint32_t number = eb_slots_take(memory, &map->slots);
    if (number != 0) {
        ((eb_slot *)eb_slots_at(&map->slots, number))->key = key;
        eb_index_insert(&map->index, eb_map_chain(map), number);
    }
    return number;
}

// A record's number stays the same while the record is in the map.
EB_DETAIL_INLINE uint32_t eb_map_number(const eb_map *map, const void *record) {
    return (uint32_t)((size_t)((const char *)record - (char *)map->slots.records) /
                      map->slots.stride);
}

// A record with this key, or NULL.
EB_DETAIL_INLINE void *eb_map_find(const eb_map *map, uint64_t key) {
    return eb_map_at(map, eb_index_find(&map->index, eb_map_chain(map), key));
}

// Another record with the same key, or NULL.
EB_DETAIL_INLINE void *eb_map_next(const eb_map *map, const void *record) {
    const eb_slot *slot = record;
    return eb_map_at(map, eb_chain_find(eb_map_chain(map), slot->next, slot->key));
}

#endif
