// What can be known from a type's descriptor alone. None of this touches a bus, so any thread may.
#ifndef EB_CORE_TYPES_DESCRIPTOR_H
#define EB_CORE_TYPES_DESCRIPTOR_H

#include "core/memory.h"

// The low half of a key hashes the name. The high half adds the layout, and is zero without one.
uint64_t eb_name_key(const char *name);

// Set in the key of a type that has strings, or has hooks. Without either, storing copies bytes.
#define EB_KEY_STRINGS (UINT64_C(1) << 62)
#define EB_KEY_HOOKS (UINT64_C(1) << 61)

static inline bool eb_is_only_bytes(uint64_t key) {
    return (key & (EB_KEY_STRINGS | EB_KEY_HOOKS)) == 0;
}

// The key of a sound descriptor, which is cached from then on. Zero for any other.
uint64_t eb_type_key(const eb_type *type);

// What is wrong with a descriptor, or NULL. `field` gets the name of the field concerned, if any.
const char *eb_type_fault(const eb_type *type, const char **field);

uint32_t eb_spelling_tag(const char *spelling);

// What a callee of this type is tagged with.
EB_DETAIL_INLINE uint32_t eb_type_tag(const eb_type *type) {
    const uint32_t cached = type->cache != NULL ? EB_DETAIL_LOAD(type->cache->tag) : 0;
    return EB_LIKELY(cached != 0) ? cached : eb_spelling_tag(type->spelling);
}

// A hash of what the key leaves out: the exact kinds, and the defaults with their strings.
uint64_t eb_meaning_hash(const eb_type *type);

// The size of a field of this kind, or zero if the kind does not fix it.
size_t eb_kind_size(eb_kind kind);

// Two declarations that differ only in what a field means have one layout.
static inline eb_kind eb_layout_kind(eb_kind kind) {
    if (kind == EB_KIND_ENTITY) {
        return EB_KIND_U64;
    }
    return kind == EB_KIND_VEC3 || kind == EB_KIND_COLOR ? EB_KIND_BYTES : kind;
}

static inline bool eb_has_hooks(const eb_type *type) {
    return type->copy != NULL || type->move != NULL || type->drop != NULL;
}

static inline const char *eb_type_name(const eb_type *type) {
    return type != NULL ? type->name : NULL;
}

// A string field may be misaligned in a packed struct.
static inline const char *eb_string_at(const void *event, size_t offset) {
    const char *text = NULL;
    memcpy((void *)&text, (const char *)event + offset, sizeof text);
    return text;
}

static inline void eb_set_string_at(void *event, size_t offset, const char *text) {
    memcpy((char *)event + offset, (const void *)&text, sizeof text);
}

#endif
