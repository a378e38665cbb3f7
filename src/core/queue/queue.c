#include "core/bus.h"

enum { PAGE_BYTES = 16384, PAGE_HEADER = 32, FEW_CUTOFFS = 1024 };

_Static_assert(sizeof(eb_page) <= PAGE_HEADER && sizeof(eb_queued) <= EB_QUEUED_HEADER,
               "a header outgrew its room");

static unsigned char *start_of(eb_page *page) {
    return (unsigned char *)page + PAGE_HEADER;
}

static unsigned char *end_of(const eb_bus *bus, const eb_page *page) {
    return page == bus->queue.last ? bus->front.tail : page->end;
}

// Positions start at 1, so that no ticket is zero.
uint64_t eb_queue_end(const eb_bus *bus) {
    return bus->queue.last != NULL ? eb_position(bus->queue.last, bus->front.tail) : 1;
}

// Makes an empty page the last one.
static void write_to(eb_bus *bus, eb_page *page) {
    page->origin = eb_queue_end(bus) - (uintptr_t)start_of(page);
    bus->queue.last = page;
    bus->front.tail = start_of(page);
    bus->front.limit = (unsigned char *)page + page->bytes;
}

void eb_page_unpin(eb_bus *bus, eb_page *page) {
    if (--page->pins == 0) {
        eb_block_give(&bus->memory, page, page->bytes);
    }
}

bool eb_queue_reserve(eb_bus *bus, size_t needed) {
    if (EB_LIKELY(needed <= eb_detail_room(bus))) {
        return true;
    }
    // A page for large events holds several, so that little of it is left over.
    const size_t wanted = needed <= (size_t)PAGE_BYTES * 4 ? needed * 4 : needed + PAGE_HEADER;
    const size_t bytes = wanted > PAGE_BYTES ? eb_block_size(wanted) : PAGE_BYTES;
    eb_page *page = eb_block_take(&bus->memory, bytes);
    if (page == NULL) {
        return false;
    }
    *page = (eb_page){.bytes = (uint32_t)bytes, .pins = 1};
    if (bus->queue.last != NULL) {
        bus->queue.last->next = page;
        bus->queue.last->end = bus->front.tail;
    } else {
        bus->queue.first = page;
        bus->queue.head = start_of(page);
    }
    write_to(bus, page);
    return true;
}

EB_DETAIL_INLINE bool make_room(eb_bus *bus, size_t size, size_t alignment) {
    const size_t needed = eb_queue_room_for(size, alignment);
    return needed <= eb_detail_room(bus) || eb_queue_reserve(bus, needed);
}

// Adds an entry, for which there must be room, and returns its payload.
EB_DETAIL_INLINE void *append(eb_bus *bus, eb_channel *channel, eb_address address, size_t size,
                              size_t alignment) {
    const uintptr_t payload = (uintptr_t)bus->front.tail + EB_QUEUED_HEADER;
    const size_t offset = EB_QUEUED_HEADER + (-payload & (alignment - 1));
    if (EB_UNLIKELY(!channel->queued)) {
        channel->queued = true;
        eb_channel_refresh(bus, channel);
    }
    eb_trace_event(bus, EB_TRACE_QUEUED, channel->type, address, eb_queue_end(bus));
    eb_queued *entry = (eb_queued *)(void *)bus->front.tail;
    void *event = eb_detail_append(bus, &channel->lane, address, offset,
                                   eb_align_up(offset + size, EB_QUEUED_ALIGNMENT));
    entry->state = channel->despawns ? EB_ENTRY_DESPAWN : EB_ENTRY_PLAIN;
    return event;
}

// Builds an event in the queue's last page without measuring it first. False if that will not do.
EB_DETAIL_INLINE bool store_at_once(eb_bus *bus, eb_channel *channel, eb_address address,
                                    const void *event) {
    const size_t room = eb_detail_room(bus);
    const size_t size = room > EB_QUEUED_HEADER && channel->queued && !channel->despawns &&
                                !bus->front.traced &&
                                channel->type->alignment <= EB_QUEUED_ALIGNMENT
                            ? eb_pack_within(channel->type, bus->front.tail + EB_QUEUED_HEADER,
                                             room - EB_QUEUED_HEADER, event)
                            : 0;
    if (size == 0 || size > EB_MAX_EVENT_SIZE) {
        return false;
    }
    eb_detail_append(bus, &channel->lane, address, EB_QUEUED_HEADER,
                     eb_align_up(EB_QUEUED_HEADER + size, EB_QUEUED_ALIGNMENT));
    return true;
}

eb_status eb_queue_store(eb_bus *bus, eb_channel *channel, eb_address address, const void *event) {
    const eb_type *type = channel->type;
    if (store_at_once(bus, channel, address, event)) {
        return EB_OK;
    }
    const size_t size = eb_packed_size(type, event);
    if (size > EB_MAX_EVENT_SIZE) {
        return EB_ERR_LIMIT;
    }
    if (!make_room(bus, size, type->alignment)) {
        return EB_ERR_MEMORY;
    }
    eb_pack(type, append(bus, channel, address, size, type->alignment), event);
    return EB_OK;
}

void eb_queue_allow_runs(eb_bus *bus, const eb_run_hooks *hooks) {
    bus->queue.runs = hooks;
}

bool eb_queue_make_room_to_refer(eb_bus *bus) {
    return make_room(bus, sizeof(eb_reference), _Alignof(eb_reference));
}

uint64_t eb_queue_refer(eb_bus *bus, eb_channel *channel, eb_address address,
                        eb_reference reference) {
    eb_queued *entry = (eb_queued *)(void *)bus->front.tail;
    *(eb_reference *)append(bus, channel, address, sizeof reference, _Alignof(eb_reference)) =
        reference;
    entry->state = EB_ENTRY_REFERENCE;
    return eb_position(bus->queue.last, entry);
}

void *eb_queue_add_reference(eb_bus *bus, eb_channel *channel, eb_address address, size_t size) {
    if (!make_room(bus, size, EB_QUEUED_ALIGNMENT)) {
        return NULL;
    }
    eb_queued *entry = (eb_queued *)(void *)bus->front.tail;
    void *reference = append(bus, channel, address, size, EB_QUEUED_ALIGNMENT);
    entry->state = EB_ENTRY_REFERENCE;
    return reference;
}

// The first entry at or after a place in a page.
static eb_queue_cursor seek(const eb_bus *bus, eb_page *page, unsigned char *at) {
    while (page != NULL && at == end_of(bus, page)) {
        page = page->next;
        at = page != NULL ? start_of(page) : NULL;
    }
    eb_queued *entry = page != NULL ? (eb_queued *)(void *)at : NULL;
    if (entry != NULL && EB_UNLIKELY(entry->state == EB_ENTRY_RUN)) {
        bus->queue.runs->unpack(entry);
    }
    return (eb_queue_cursor){page, entry};
}

eb_queue_cursor eb_queue_first(const eb_bus *bus) {
    return seek(bus, bus->queue.first, bus->queue.head);
}

void eb_queue_step(const eb_bus *bus, eb_queue_cursor *cursor) {
    *cursor = seek(bus, cursor->page, (unsigned char *)cursor->entry + cursor->entry->size);
}

eb_queue_cursor eb_queue_oldest(eb_bus *bus) {
    eb_queue *queue = &bus->queue;
    while (queue->first != queue->last && queue->head == queue->first->end) {
        eb_page *done = queue->first;
        queue->first = done->next;
        queue->head = start_of(queue->first);
        eb_page_unpin(bus, done);
    }
    if (queue->first == NULL) {
        return (eb_queue_cursor){0};
    }
    eb_cutoffs_pass(&queue->cutoffs, eb_position(queue->first, queue->head));
    if (queue->head != bus->front.tail) {
        return (eb_queue_cursor){queue->first, (eb_queued *)(void *)queue->head};
    }
    // An empty queue starts its page over, unless an event in it is still being delivered.
    if (queue->first->pins == 1) {
        write_to(bus, queue->first);
        queue->head = bus->front.tail;
    }
    return (eb_queue_cursor){0};
}

eb_fate eb_queue_fate(eb_bus *bus, const eb_queue_cursor *cursor) {
    eb_queued *entry = cursor->entry;
    eb_reference *reference = eb_entry_payload(entry);
    if (entry->state == EB_ENTRY_DEAD || (entry->state == EB_ENTRY_REFERENCE &&
                                          reference->source->peek(bus, reference).event == NULL)) {
        return EB_FATE_GONE;
    }
    return eb_cutoffs_cover(&bus->queue.cutoffs, entry->address, eb_position(cursor->page, entry))
               ? EB_FATE_DESPAWNED
               : EB_FATE_WAITING;
}

void eb_queue_drop(eb_bus *bus, const eb_queue_cursor *cursor) {
    eb_queued *entry = cursor->entry;
    if (entry->state == EB_ENTRY_DEAD) {
        return;
    }
    if (eb_queue_fate(bus, cursor) != EB_FATE_GONE) {
        bus->queue.dropped++;
        if (entry->state == EB_ENTRY_REFERENCE) {
            eb_reference *reference = eb_entry_payload(entry);
            eb_parcel_release(bus, reference->source->take(bus, reference));
        }
    }
    entry->state = EB_ENTRY_DEAD;
    eb_trace_event(bus, EB_TRACE_DROPPED, ((eb_channel *)entry->lane)->type, entry->address,
                   eb_position(cursor->page, entry));
}

// Which of the waiting events a sweep drops.
typedef struct filter {
    const eb_channel *channel; // NULL for any.
    eb_address lowest;
    eb_address highest;
    bool entities_only;
} filter;

// Drops what the filter and the cutoffs cover, after which no cutoff is needed.
static void sweep(eb_bus *bus, filter dropped) {
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        const eb_queued *entry = at.entry;
        if (((dropped.channel == NULL || entry->lane == &dropped.channel->lane) &&
             entry->address >= dropped.lowest && entry->address <= dropped.highest &&
             (!dropped.entities_only || eb_is_mortal(bus, entry->address))) ||
            eb_queue_fate(bus, &at) != EB_FATE_WAITING) {
            eb_queue_drop(bus, &at);
        }
    }
    eb_cutoffs_pass(&bus->queue.cutoffs, UINT64_MAX);
    for (eb_queue_cursor at = eb_queue_oldest(bus);
         at.entry != NULL && at.entry->state == EB_ENTRY_DEAD; at = eb_queue_oldest(bus)) {
        bus->queue.head += at.entry->size;
    }
}

void eb_queue_clear(eb_bus *bus, bool entities_only) {
    sweep(bus, (filter){NULL, EB_WORLD, EB_ANY, entities_only});
}

void eb_queue_purge(eb_bus *bus, const eb_channel *channel) {
    if (channel->queued) {
        sweep(bus, (filter){channel, EB_WORLD, EB_ANY, false});
    }
}

bool eb_queue_cancel(eb_bus *bus, const eb_queue_cursor *cursor) {
    if (eb_queue_fate(bus, cursor) != EB_FATE_WAITING) {
        return false;
    }
    eb_queue_drop(bus, cursor);
    bus->queue.dropped--;
    return true;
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

void eb_queue_despawn(eb_bus *bus, eb_address entity) {
    eb_queue *queue = &bus->queue;
    if (queue->head == bus->front.tail) {
        return;
    }
    // If nobody dispatches, the cutoffs are swept when they outnumber the events, which costs each
    // of them a constant. A sweep is also the way that needs no memory.
    const uint64_t end = eb_queue_end(bus);
    const uint64_t most_events = (end - eb_position(queue->first, queue->head)) / EB_QUEUED_HEADER;
    if (queue->cutoffs.map.index.count > most_events + FEW_CUTOFFS ||
        !eb_cutoffs_set(&bus->memory, &queue->cutoffs, entity, end)) {
        sweep(bus, (filter){NULL, entity, entity, false});
        eb_run_cleanups(bus);
    }
}

void eb_count_dropped(eb_bus *bus, uint64_t count) {
    bus->queue.dropped += count;
}

void eb_count_skipped(eb_bus *bus, uint64_t count) {
    bus->queue.dropped += count;
    bus->queue.skipped += count;
}

bool eb_queue_any_waiting(eb_bus *bus) {
    eb_queue *queue = &bus->queue;
    const bool searched =
        queue->first != NULL && queue->searched_position > eb_position(queue->first, queue->head);
    for (eb_queue_cursor at = searched ? seek(bus, queue->searched_page, queue->searched)
                                       : eb_queue_first(bus);
         at.entry != NULL; eb_queue_step(bus, &at)) {
        queue->searched_page = at.page;
        queue->searched = (unsigned char *)at.entry;
        queue->searched_position = eb_position(at.page, at.entry);
        if (eb_queue_fate(bus, &at) == EB_FATE_WAITING) {
            return true;
        }
    }
    return false;
}

bool eb_queue_holds(eb_bus *bus, const eb_channel *channel) {
    if (!channel->queued) {
        return false;
    }
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        if (at.entry->lane == &channel->lane && eb_queue_fate(bus, &at) == EB_FATE_WAITING) {
            return true;
        }
    }
    return false;
}

void eb_queue_free(eb_bus *bus) {
    while (bus->queue.first != NULL) {
        eb_page *page = bus->queue.first;
        bus->queue.first = page->next;
        eb_page_unpin(bus, page);
    }
    eb_map_free(&bus->memory, &bus->queue.cutoffs.map);
}
