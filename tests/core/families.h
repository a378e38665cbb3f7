// The kinds of id that engines give their entities.
#ifndef CORE_FAMILIES_H
#define CORE_FAMILIES_H

#include "support/random.h"

enum { FAMILY_DENSE, FAMILY_HIGH, FAMILY_TILES, FAMILY_POINTERS, FAMILY_RANDOM, FAMILIES };

// No two pairs of a family and an index from 1 to 2^20 give the same id.
static inline uint64_t family_id(int family, uint64_t index) {
    switch (family) {
    case FAMILY_DENSE:
        return index;
    case FAMILY_HIGH:
        return index << 32 | 16;
    case FAMILY_TILES:
        return (index / 16 + 1) << 32 | index % 16;
    case FAMILY_POINTERS:
        return UINT64_C(0x7f5a10000000) + index * 176;
    default:
        return random_next(&index) | UINT64_C(1) << 62;
    }
}

#endif
