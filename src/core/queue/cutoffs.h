// Cutoffs drop an entity's waiting events without a search for them. A cutoff is the position that
// a stream of events had reached at the despawn, and covers that entity's events before it.
#ifndef EB_CORE_QUEUE_CUTOFFS_H
#define EB_CORE_QUEUE_CUTOFFS_H

#include "base/map.h"

typedef struct eb_cutoffs {
    eb_map map;
    uint64_t newest; // No cutoff covers an event at or after this position.
} eb_cutoffs;

typedef struct eb_cutoff {
    eb_slot slot;
    uint64_t position;
} eb_cutoff;

static inline void eb_cutoffs_init(eb_cutoffs *cutoffs) {
    eb_map_init_sparse(&cutoffs->map, sizeof(eb_cutoff));
}

// False if there is no memory.
static inline bool eb_cutoffs_set(eb_memory *memory, eb_cutoffs *cutoffs, eb_address entity,
                                  uint64_t position) {
    eb_cutoff *cutoff = eb_map_find(&cutoffs->map, entity);
    cutoff = cutoff != NULL ? cutoff : eb_map_add(memory, &cutoffs->map, entity);
    if (cutoff != NULL) {
        cutoff->position = position;
        cutoffs->newest = position;
    }
    return cutoff != NULL;
}

EB_DETAIL_INLINE bool eb_cutoffs_cover(const eb_cutoffs *cutoffs, eb_address address,
                                       uint64_t position) {
    if (EB_LIKELY(position >= cutoffs->newest)) {
        return false;
    }
    const eb_cutoff *cutoff = eb_map_find(&cutoffs->map, address);
    return cutoff != NULL && position < cutoff->position;
}

// Forgets the cutoffs, if all the events that they could cover are before `position`.
static inline void eb_cutoffs_pass(eb_cutoffs *cutoffs, uint64_t position) {
    if (cutoffs->newest != 0 && position >= cutoffs->newest) {
        eb_map_clear(&cutoffs->map);
        cutoffs->newest = 0;
    }
}

#endif
