#include "save/hash.h"

#include "core/types/descriptor.h"

uint64_t eb_hash_field(uint64_t hash, eb_kind kind, const uint8_t *at) {
    uint8_t encoded[sizeof(eb_vec3)] = {0};
    if (kind == EB_KIND_STRING) {
        const char *text = eb_string_at(at, 0);
        return eb_mix_bytes(hash, (const uint8_t *)text, text != NULL ? strlen(text) + 1 : 0);
    }
    const size_t size = eb_encode_field(encoded, kind, at);
    if (size == sizeof encoded) {
        return eb_mix(eb_mix(hash, eb_load64(encoded)), eb_load32(encoded + 8));
    }
    if (size == 0) {
        return hash;
    }
    const bool is_signed = kind >= EB_KIND_I8 && kind <= EB_KIND_I64;
    const uint64_t sign = is_signed ? UINT64_C(1) << (8 * size - 1) : 0;
    return eb_mix(hash, (eb_load64(encoded) ^ sign) - sign);
}
