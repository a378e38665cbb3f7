#include "core/queue/bulk.h"

// Writes as many plain events as the last page takes, and gives the index of the next.
EB_DETAIL_INLINE size_t fill_page(eb_bus *bus, eb_lane *lane, const eb_bulk *bulk, size_t index,
                                  size_t end, size_t size) {
    static const eb_address world = EB_WORLD;
    const size_t bytes = eb_align_up(EB_QUEUED_HEADER + size, EB_QUEUED_ALIGNMENT);
    const size_t fit = eb_detail_room(bus) / bytes;
    const size_t step = bulk->targets != NULL;
    const eb_address *target = step != 0 ? bulk->targets + index : &world;
    const unsigned char *event = bulk->events + index * size;
    eb_queued entry = {.lane = lane, .size = (uint32_t)bytes, .offset = EB_QUEUED_HEADER};
    unsigned char *tail = bus->front.tail;
    for (end = end - index > fit ? index + fit : end; index != end && *target != EB_ANY; index++) {
        entry.address = *target;
        *(eb_queued *)(void *)tail = entry;
        eb_copy_event(tail + EB_QUEUED_HEADER, event, size);
        tail += bytes;
        event += size;
        target += step;
    }
    bus->front.tail = tail;
    return index;
}

eb_status eb_queue_bulk(eb_bus *bus, eb_channel *channel, const eb_bulk *bulk, size_t first,
                        size_t end) {
    const size_t size = bulk->type->size;
    const uint64_t *keys = channel->lane.keys;
    for (size_t i = first; i < end;) {
        const eb_address target = bulk->targets != NULL ? bulk->targets[i] : EB_WORLD;
        const eb_status status =
            target != EB_ANY ? eb_queue_store(bus, channel, target, bulk->events + i++ * size)
                             : EB_ERR_ARGUMENT;
        if (status != EB_OK) {
            return status;
        }
        if (keys[EB_TO_ENQUEUE] == keys[EB_TO_OPEN]) {
            i = fill_page(bus, &channel->lane, bulk, i, end, size);
        }
    }
    return EB_OK;
}

void eb_queue_take_back(eb_bus *bus, uint64_t position) {
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        if (eb_position(at.page, at.entry) >= position) {
            at.entry->state = EB_ENTRY_DEAD;
            eb_trace_event(bus, EB_TRACE_DROPPED, ((eb_channel *)at.entry->lane)->type,
                           at.entry->address, eb_position(at.page, at.entry));
        }
    }
}
