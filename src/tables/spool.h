// A queue of encoded rows. It is made of small recycled chunks, so that its memory follows what it
// holds now, whatever a peer once made it hold. Zero is an empty one.
#ifndef EB_TABLES_SPOOL_H
#define EB_TABLES_SPOOL_H

#include "core/memory.h"

#include <string.h>

// Whole rows, from `start` to `end`.
typedef struct eb_spool_chunk {
    struct eb_spool_chunk *next;
    uint32_t capacity;
    uint32_t start;
    uint32_t end;
    uint32_t rows;
    uint8_t data[];
} eb_spool_chunk;

typedef struct eb_spool {
    eb_spool_chunk *first;
    eb_spool_chunk *last;
    size_t rows;
    size_t bytes;
} eb_spool;

bool eb_spool_grow(eb_bus *bus, eb_spool *spool, size_t size);

// Removes rows from the front of the first chunk, and that chunk if it is then empty.
void eb_spool_consume(eb_bus *bus, eb_spool *spool, size_t rows, size_t bytes);
void eb_spool_clear(eb_bus *bus, eb_spool *spool);

// Makes room for one row. If none is then appended, an empty chunk may stay behind.
static inline bool eb_spool_reserve(eb_bus *bus, eb_spool *spool, size_t size) {
    return (spool->last != NULL && size <= spool->last->capacity - spool->last->end) ||
           eb_spool_grow(bus, spool, size);
}

static inline void eb_spool_append(eb_spool *spool, const uint8_t *row, size_t size) {
    eb_spool_chunk *chunk = spool->last;
    uint8_t *to = chunk->data + chunk->end;
    chunk->end += (uint32_t)size;
    chunk->rows++;
    spool->rows++;
    spool->bytes += size;
    memcpy(to, row, size);
}

#endif
