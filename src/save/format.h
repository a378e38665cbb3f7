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

// Each step waits for the one before, so four sums run side by side.
static inline uint64_t eb_checksum(const uint8_t *bytes, size_t size) {
    uint64_t sums[4] = {0};
    for (; size >= sizeof sums; bytes += sizeof sums, size -= sizeof sums) {
        sums[0] = eb_mix(sums[0], eb_load64(bytes));
        sums[1] = eb_mix(sums[1], eb_load64(bytes + 8));
        sums[2] = eb_mix(sums[2], eb_load64(bytes + 16));
        sums[3] = eb_mix(sums[3], eb_load64(bytes + 24));
    }
    return eb_mix_bytes(eb_mix(eb_mix(eb_mix(sums[0], sums[1]), sums[2]), sums[3]), bytes, size);
}

// Whether a type's events are encoded as they lie in memory, so that one copy does for all fields.
static inline bool eb_is_flat(const eb_type *type) {
    size_t end = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].offset != end || type->fields[i].kind == EB_KIND_STRING) {
            return false;
        }
        end += type->fields[i].size;
    }
    return end == type->size && eb_load16((const uint8_t *)&(uint16_t){1}) == 1;
}

#endif
