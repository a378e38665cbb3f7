// Reading UTF-8, for the layers that must check or escape users' text.
#ifndef EB_BASE_UTF8_H
#define EB_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The size of the character that starts `text`, or zero if it is not well formed. This reads at
// most `left` bytes, and none past a NUL.
static inline size_t eb_utf8_decode(const uint8_t *text, size_t left, uint32_t *point) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *point = text[0];
    if (text[0] < 0x80) {
        return 1;
    }
    const size_t size = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    if (text[0] < 0xc0 || text[0] >= 0xf8 || size > left) {
        return 0;
    }
    *point &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
        *point = *point << 6 | (text[i] & 0x3fU);
    }
    const bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point >= least[size] && *point <= 0x10ffff && !surrogate ? size : 0;
}

#endif
