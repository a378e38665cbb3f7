// The hash of an event's fields. A whole number counts by its value, since a `long` or a `size_t`
// has another size elsewhere. Plain bytes do not count, since they may hold padding.
#ifndef EB_SAVE_HASH_H
#define EB_SAVE_HASH_H

#include "base/memory.h"
#include "save/format.h"

uint64_t eb_hash_field(uint64_t hash, eb_kind kind, const uint8_t *at);

// The usual kinds need no call.
EB_DETAIL_INLINE uint64_t eb_hash_fields(uint64_t hash, const eb_type *type, const uint8_t *event) {
    enum {
        WIDE = 1 << EB_KIND_I64 | 1 << EB_KIND_U64 | 1 << EB_KIND_F64 | 1 << EB_KIND_ENTITY,
        NARROW = 1 << EB_KIND_U32 | 1 << EB_KIND_F32,
    };
    const eb_field *field = type->fields;
    for (size_t left = type->field_count; left != 0; left--, field++) {
        const uint8_t *at = event + field->offset;
        uint64_t wide = 0;
        int32_t narrow = 0;
        if (field->kind == EB_KIND_I32) {
            wide = (uint64_t)*(int32_t *)memcpy(&narrow, at, sizeof narrow);
        } else if (NARROW >> field->kind & 1) {
            wide = (uint32_t)*(int32_t *)memcpy(&narrow, at, sizeof narrow);
        } else if (WIDE >> field->kind & 1) {
            memcpy(&wide, at, sizeof wide);
        } else {
            hash = eb_hash_field(hash, field->kind, at);
            continue;
        }
        hash = eb_mix(hash, wide);
    }
    return hash;
}

#endif
