// A field's bytes in a file or a message: little-endian, with no padding, and the same on every
// platform. Nothing here needs alignment.
//
// A string or a run of bytes is stored as it is. How its length is written is up to the format.
#ifndef EB_CORE_TYPES_ENCODING_H
#define EB_CORE_TYPES_ENCODING_H

#include <eventbus/type.h>

#include <string.h>

_Static_assert(sizeof(bool) == 1 && sizeof(float) == 4 && sizeof(double) == 8 &&
                   sizeof(eb_vec3) == 12 && sizeof(eb_color) == 12,
               "a field has the same size in memory as it has encoded");

EB_DETAIL_INLINE uint16_t eb_load16(const uint8_t *at) {
    return (uint16_t)(at[0] | at[1] << 8);
}

EB_DETAIL_INLINE uint32_t eb_load32(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

EB_DETAIL_INLINE uint64_t eb_load64(const uint8_t *at) {
    return eb_load32(at) | (uint64_t)eb_load32(at + 4) << 32;
}

// Compilers merge the loads above into one, but do not always merge stores. So each store finds the
// word that has the right bytes in memory, which on a little-endian machine is the value itself.
// It returns the place after the word.
EB_DETAIL_INLINE uint8_t *eb_store16(uint8_t *at, uint16_t value) {
    const uint16_t word = eb_load16((const uint8_t *)&value);
    return (uint8_t *)memcpy(at, &word, sizeof word) + sizeof word;
}

EB_DETAIL_INLINE uint8_t *eb_store32(uint8_t *at, uint32_t value) {
    const uint32_t word = eb_load32((const uint8_t *)&value);
    return (uint8_t *)memcpy(at, &word, sizeof word) + sizeof word;
}

EB_DETAIL_INLINE uint8_t *eb_store64(uint8_t *at, uint64_t value) {
    const uint64_t word = eb_load64((const uint8_t *)&value);
    return (uint8_t *)memcpy(at, &word, sizeof word) + sizeof word;
}

// The size of an encoded field, or zero if its kind does not fix that.
EB_DETAIL_INLINE size_t eb_encoded_size(eb_kind kind) {
    switch (kind) {
    case EB_KIND_BOOL:
    case EB_KIND_I8:
    case EB_KIND_U8:
        return 1;
    case EB_KIND_I16:
    case EB_KIND_U16:
        return 2;
    case EB_KIND_I32:
    case EB_KIND_U32:
    case EB_KIND_F32:
        return 4;
    case EB_KIND_I64:
    case EB_KIND_U64:
    case EB_KIND_F64:
    case EB_KIND_ENTITY:
        return 8;
    case EB_KIND_VEC3:
    case EB_KIND_COLOR:
        return 12;
    default:
        return 0;
    }
}

EB_DETAIL_INLINE void eb_reorder32(uint8_t *to, const uint8_t *from) {
    const uint32_t word = eb_load32(from);
    memcpy(to, &word, sizeof word);
}

// Copies a field of `size` bytes, as eb_encoded_size() gives it, between the machine's byte order
// and the encoding's. That is the same work in both directions.
EB_DETAIL_INLINE void eb_reorder(uint8_t *to, const uint8_t *from, size_t size) {
    if (size == 4) {
        eb_reorder32(to, from);
    } else if (size == 8) {
        const uint64_t word = eb_load64(from);
        memcpy(to, &word, sizeof word);
    } else if (size == 12) {
        eb_reorder32(to, from);
        eb_reorder32(to + 4, from + 4);
        eb_reorder32(to + 8, from + 8);
    } else if (size == 1) {
        *to = *from;
    } else if (size == 2) {
        const uint16_t word = eb_load16(from);
        memcpy(to, &word, sizeof word);
    }
}

// Encodes a field whose kind fixes its size, and returns that size.
EB_DETAIL_INLINE size_t eb_encode_field(uint8_t *to, eb_kind kind, const void *field) {
    eb_reorder(to, field, eb_encoded_size(kind));
    return eb_encoded_size(kind);
}

// Whether C may read the field once it is decoded. Only a bool has bytes that it may not.
EB_DETAIL_INLINE bool eb_encoded_is_valid(eb_kind kind, const uint8_t *at) {
    return kind != EB_KIND_BOOL || *at <= 1;
}

#endif
