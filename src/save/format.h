// What the saver and the loader agree on. docs/save-format.md describes the bytes.
#ifndef EB_SAVE_FORMAT_H
#define EB_SAVE_FORMAT_H

#include "core/types/encoding.h"

enum {
    EB_FORMAT_VERSION = 1,
    EB_SIGNATURE_SIZE = 8,
    EB_HEADER_SIZE = EB_SIGNATURE_SIZE + 8,
    EB_CHUNK_HEAD = 8,
    EB_CHUNK_TAIL = 8,
    EB_LONGEST_UINT = 10,
    EB_MAX_CHUNK = 1 << 30,
};

// The last four bytes do not survive a change of line endings, nor the first a change of encoding.
#define EB_SAVE_SIGNATURE "\211EBS\r\n\032\n"
#define EB_RECORDING_SIGNATURE "\211EBP\r\n\032\n"

static inline bool eb_is_value_kind(eb_kind kind) {
    return kind == EB_VALUE_NONE || kind == EB_VALUE_BOOL || kind == EB_VALUE_INT ||
           kind == EB_VALUE_UINT || kind == EB_VALUE_NUMBER || kind == EB_VALUE_STRING ||
           kind == EB_KIND_VEC3 || kind == EB_KIND_COLOR;
}

// One step of a checksum or of a frame's hash. A change to either argument alone always shows.
EB_DETAIL_INLINE uint64_t eb_mix(uint64_t hash, uint64_t word) {
    const uint64_t sum = hash + word * UINT64_C(0x9e3779b97f4a7c15);
    return (sum << 29 | sum >> 35) * UINT64_C(0xd1342543de82ef95);
}

// Mixes in the size, and then the bytes, eight at a time.
static inline uint64_t eb_mix_bytes(uint64_t hash, const uint8_t *bytes, size_t size) {
    hash = eb_mix(hash, size);
    for (; size >= 8; bytes += 8, size -= 8) {
        hash = eb_mix(hash, eb_load64(bytes));
    }
    uint64_t rest = 0;
    while (size != 0) {
        rest = rest << 8 | bytes[--size];
    }
    return eb_mix(hash, rest);
}

#endif
