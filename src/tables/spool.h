// A connection's reliable rows in one direction, in their order. Zero is an empty one.
#ifndef EB_TABLES_SPOOL_H
#define EB_TABLES_SPOOL_H

#include "base/array.h"

// Encoded rows of one table and one frame that follow each other. It is spent once it has none.
typedef struct eb_run {
    struct eb_stream *stream;
    uint64_t order; // Of its first row, if it came in.
    uint64_t frame;
    uint16_t rows;
    uint16_t start; // Its rows lie from here to `end`.
    uint16_t end;
    _Alignas(8) uint8_t data[];
} eb_run;

typedef struct eb_spool {
    EB_ARRAY(uint8_t) memory;
    size_t first; // Where the runs begin. Those before are spent.
    eb_run *last; // It is not spent. NULL if no run may be extended.
    size_t bytes; // Of the rows.
} eb_spool;

static inline size_t eb_run_size(size_t bytes) {
    return eb_align_up(sizeof(eb_run) + bytes, _Alignof(eb_run));
}

// The run at this place, which starts at `first`, or NULL at the end.
static inline eb_run *eb_spool_at(const eb_spool *spool, size_t place) {
    return place < spool->memory.count ? (eb_run *)(void *)(spool->memory.items + place) : NULL;
}

static inline eb_run *eb_spool_first(const eb_spool *spool) {
    return eb_spool_at(spool, spool->first);
}

static inline size_t eb_spool_place(const eb_spool *spool, const eb_run *run) {
    return (size_t)((const uint8_t *)run - spool->memory.items);
}

static inline eb_run *eb_spool_next(const eb_spool *spool, const eb_run *run) {
    return eb_spool_at(spool, eb_spool_place(spool, run) + eb_run_size(run->end));
}

bool eb_spool_grow(eb_memory *memory, eb_spool *spool, size_t size);

// Makes room for rows of `size` bytes, in a new run or in the last.
static inline bool eb_spool_reserve(eb_memory *memory, eb_spool *spool, size_t size) {
    return eb_run_size(size) <= spool->memory.capacity - spool->memory.count ||
           eb_spool_grow(memory, spool, size);
}

// Starts a run, which is then the last. There must be room.
static inline eb_run *eb_spool_begin(eb_spool *spool, struct eb_stream *stream, uint64_t order,
                                     uint64_t frame) {
    eb_run *run = (eb_run *)(void *)(spool->memory.items + spool->memory.count);
    *run = (eb_run){.stream = stream, .order = order, .frame = frame};
    spool->last = run;
    return run;
}

// Counts rows that were written at the end of the last run, which is `run`.
static inline void eb_spool_commit(eb_spool *spool, eb_run *run, size_t rows, size_t size) {
    run->rows = (uint16_t)(run->rows + rows);
    run->end = (uint16_t)(run->end + size);
    spool->bytes += size;
    spool->memory.count = eb_spool_place(spool, run) + eb_run_size(run->end);
}

// Takes rows off the front of a run. Nothing moves.
static inline void eb_spool_spend(eb_spool *spool, eb_run *run, size_t rows, size_t size) {
    run->rows = (uint16_t)(run->rows - rows);
    run->start = (uint16_t)(run->start + size);
    spool->bytes -= size;
    spool->last = NULL;
}

// Lets go of the spent runs at the front.
void eb_spool_skip_spent(eb_spool *spool);

// Closes the gaps that spent runs have left from this place on.
void eb_spool_compact(eb_spool *spool, size_t place);

// Frees the memory of a spool that has no rows.
void eb_spool_trim(eb_memory *memory, eb_spool *spool);

#endif
