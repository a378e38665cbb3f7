// Bytes written as hex, with spaces where they help.
#ifndef TABLES_HEX_H
#define TABLES_HEX_H

#include <stdint.h>
#include <stdlib.h>

static inline size_t from_hex(const char *hex, uint8_t *bytes) {
    size_t size = 0;
    for (; *hex != '\0'; hex++) {
        if (*hex != ' ') {
            const char pair[] = {hex[0], hex[1], '\0'};
            bytes[size++] = (uint8_t)strtoul(pair, NULL, 16);
            hex++;
        }
    }
    return size;
}

#endif
