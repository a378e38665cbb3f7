#include "tables/spool.h"

#include <string.h>

bool eb_spool_grow(eb_memory *memory, eb_spool *spool, size_t size) {
    // Sliding back costs no more than what was spent, so each byte moves once on average.
    if (spool->first != 0 && spool->first >= spool->memory.count / 2) {
        spool->memory.count -= spool->first;
        memmove(spool->memory.items, spool->memory.items + spool->first, spool->memory.count);
        spool->first = 0;
        spool->last = NULL;
    }
    const size_t last = spool->last != NULL ? eb_spool_place(spool, spool->last) : SIZE_MAX;
    const size_t total = spool->memory.count + eb_run_size(size);
    const bool grown = eb_array_reserve(memory, &spool->memory, total);
    spool->last = eb_spool_at(spool, last);
    return grown;
}

void eb_spool_skip_spent(eb_spool *spool) {
    for (const eb_run *run; (run = eb_spool_first(spool)) != NULL;) {
        if (run->rows != 0) {
            return;
        }
        spool->first += eb_run_size(run->end);
    }
    spool->first = 0;
    spool->memory.count = 0;
}

void eb_spool_compact(eb_spool *spool, size_t place) {
    size_t kept = place;
    for (const eb_run *run; (run = eb_spool_at(spool, place)) != NULL;) {
        const size_t size = eb_run_size(run->end);
        if (run->rows != 0) {
            memmove(spool->memory.items + kept, run, size);
            kept += size;
        }
        place += size;
    }
    spool->memory.count = kept;
    spool->last = NULL;
}

void eb_spool_trim(eb_memory *memory, eb_spool *spool) {
    if (spool->bytes == 0) {
        eb_array_free(memory, &spool->memory);
        *spool = (eb_spool){0};
    }
}
