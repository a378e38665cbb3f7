#include "tables/spool.h"

enum { SMALLEST_CHUNK = 2048 };

bool eb_spool_grow(eb_bus *bus, eb_spool *spool, size_t size) {
    const size_t needed = sizeof(eb_spool_chunk) + size;
    const size_t block = eb_block_size(needed > SMALLEST_CHUNK ? needed : SMALLEST_CHUNK);
    eb_spool_chunk *chunk = eb_block_take(eb_memory_of(bus), block);
    if (chunk == NULL) {
        return false;
    }
    *chunk = (eb_spool_chunk){.capacity = (uint32_t)(block - sizeof *chunk)};
    *(spool->last != NULL ? &spool->last->next : &spool->first) = chunk;
    spool->last = chunk;
    return true;
}

void eb_spool_consume(eb_bus *bus, eb_spool *spool, size_t rows, size_t bytes) {
    eb_spool_chunk *chunk = spool->first;
    spool->rows -= rows;
    spool->bytes -= bytes;
    chunk->rows -= (uint32_t)rows;
    chunk->start += (uint32_t)bytes;
    if (chunk->rows == 0) {
        spool->first = chunk->next;
        spool->last = chunk->next != NULL ? spool->last : NULL;
        eb_block_give(eb_memory_of(bus), chunk, sizeof *chunk + chunk->capacity);
    }
}

void eb_spool_clear(eb_bus *bus, eb_spool *spool) {
    while (spool->first != NULL) {
        eb_spool_consume(bus, spool, spool->first->rows, spool->first->end - spool->first->start);
    }
}
