// Marks drop an entity's waiting events without a search for them. A mark is the position that a
// stream of events had reached at the despawn, and covers that entity's events before it.
#ifndef EB_CORE_MARKS_H
#define EB_CORE_MARKS_H

#include "base/map.h"
#include "core/memory.h"

typedef struct eb_marks {
    eb_map map;
    uint64_t newest; // No mark covers an event at or after this position.
} eb_marks;

typedef struct eb_mark_record {
    eb_slot slot;
    uint64_t position;
} eb_mark_record;

static inline void eb_marks_init(eb_marks *marks) {
    eb_map_init(&marks->map, sizeof(eb_mark_record));
}

// False if there is no memory.
static inline bool eb_marks_set(eb_bus *bus, eb_marks *marks, eb_address entity,
                                uint64_t position) {
    eb_mark_record *mark = eb_map_find(&marks->map, entity);
    mark = mark != NULL ? mark : eb_map_add(eb_memory_of(bus), &marks->map, entity);
    if (mark != NULL) {
        mark->position = position;
        marks->newest = position;
    }
    return mark != NULL;
}

EB_DETAIL_INLINE bool eb_marks_cover(const eb_marks *marks, eb_address address, uint64_t position) {
    if (EB_LIKELY(position >= marks->newest)) {
        return false;
    }
    const eb_mark_record *mark = eb_map_find(&marks->map, address);
    return mark != NULL && position < mark->position;
}

// Forgets the marks, if all the events that they could cover are before `position`.
static inline void eb_marks_pass(eb_marks *marks, uint64_t position) {
    if (marks->newest != 0 && position >= marks->newest) {
        eb_map_clear(&marks->map);
        marks->newest = 0;
    }
}

#endif
