#include "base/map.h"

#include <string.h>

void eb_map_init(eb_map *map, size_t record_size) {
    eb_index_init(&map->index);
    map->slots = (eb_slots){.stride = (uint32_t)record_size, .end = 1};
}

void eb_map_init_sparse(eb_map *map, size_t record_size) {
    eb_map_init(map, record_size);
    map->index.slack = 3;
}

void eb_map_free(eb_memory *memory, eb_map *map) {
    eb_index_free(memory, &map->index);
    eb_slots_free(memory, &map->slots);
}

bool eb_map_reserve(eb_memory *memory, eb_map *map, size_t total) {
    return eb_slots_reserve(memory, &map->slots, total) &&
           eb_index_reserve(memory, &map->index, eb_map_chain(map), total);
}

void *eb_map_add(eb_memory *memory, eb_map *map, uint64_t key) {
    const bool room =
        eb_index_reserve(memory, &map->index, eb_map_chain(map), (size_t)map->index.count + 1);
    eb_slot *slot = room ? eb_map_at(map, eb_map_insert(memory, map, key)) : NULL;
    if (slot != NULL) {
        memset(slot + 1, 0, map->slots.stride - sizeof *slot);
    }
    return slot;
}

void eb_map_remove(eb_map *map, void *record) {
    const uint32_t number = eb_map_number(map, record);
    eb_index_remove(&map->index, eb_map_chain(map), number);
    eb_slots_give(&map->slots, number);
}

void eb_map_clear(eb_map *map) {
    for (uint32_t number = 1; map->index.count != 0; number++) {
        if (eb_slots_live(&map->slots, number) != NULL) {
            eb_index_remove(&map->index, eb_map_chain(map), number);
            eb_slots_give(&map->slots, number);
        }
    }
    eb_slots_shorten(&map->slots);
}

void eb_map_trim(eb_memory *memory, eb_map *map) {
    eb_slots_trim(memory, &map->slots);
    if (map->index.mask != 0) {
        eb_index_resize(memory, &map->index, eb_map_chain(map), map->index.count);
    }
}

// Each shift brings high bits down, and each odd multiplier carries low bits up.
uint64_t eb_hash_number(uint64_t seed, uint64_t number) {
    uint64_t bits = (seed ^ seed >> 29) * UINT64_C(0xd6e8feb86659fd93) + number + 1;
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}

uint64_t eb_hash_text(uint64_t seed, const char *text) {
    for (;;) {
        uint64_t word = 0;
        for (int i = 0; i < 8 && *text != '\0'; i++) {
            word = word << 8 | (unsigned char)*text++;
        }
        seed = eb_hash_number(seed, word);
        if (*text == '\0') {
            return seed;
        }
    }
}
