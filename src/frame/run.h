// Writing a run of plain events of one type into the queue's last page. The lane must allow
// EB_TO_ENQUEUE, and nothing else may use the queue until the run ends.
#ifndef EB_FRAME_RUN_H
#define EB_FRAME_RUN_H

#include "core/bus.h"

typedef struct eb_queue_run {
    eb_lane *lane;
    size_t size;
    unsigned char *tail;
    size_t room;
} eb_queue_run;

// For entries of `size` bytes each, and `most` bytes in all.
EB_DETAIL_INLINE eb_queue_run eb_queue_run_begin(eb_bus *bus, eb_lane *lane, size_t size,
                                                 size_t most) {
    const size_t room = eb_detail_room(bus);
    return (eb_queue_run){lane, size, bus->front.tail, room < most ? room : most};
}

EB_DETAIL_INLINE bool eb_queue_run_has_room(const eb_queue_run *run) {
    return run->room >= run->size;
}

// The event must be padded to the end of its entry.
EB_DETAIL_INLINE void eb_queue_run_add(eb_queue_run *run, eb_address address, const void *event) {
    eb_queued *entry = (eb_queued *)(void *)run->tail;
    entry->address = address;
    entry->lane = run->lane;
    entry->size = (uint32_t)run->size;
    entry->offset = EB_QUEUED_HEADER;
    entry->state = EB_ENTRY_PLAIN;
    eb_copy_event(run->tail + EB_QUEUED_HEADER, event, run->size - EB_QUEUED_HEADER);
    run->tail += run->size;
    run->room -= run->size;
}

EB_DETAIL_INLINE void eb_queue_run_end(eb_bus *bus, const eb_queue_run *run) {
    eb_queue_written(bus, run->tail);
}

#endif
