// The common emit and enqueue, compiled into the caller. None of this is API, but its layouts are
// part of the ABI: changing one needs a new soname.
//
// An inline delivery pins nothing and counts nothing. It only writes the running observer into
// the bus's gate. Any call that could disturb it first turns it into an ordinary delivery and
// closes the gate, and the inline code, seeing that, lets the library finish.
#ifndef EVENTBUS_DETAIL_INLINE_H
#define EVENTBUS_DETAIL_INLINE_H

#include <eventbus/type.h>

#include <string.h>

EB_BEGIN_C

// The start of every record in a slot store. Records are numbered from 1.
typedef struct eb_slot {
    uint64_t key;
    uint32_t next;       // The next record in a cell's chain, or in the free list.
    uint32_t generation; // Odd while the record is live.
} eb_slot;

typedef struct eb_slots {
    void *records;
    uint32_t stride;
    uint32_t capacity;
    uint32_t end; // One past the last record ever handed out.
    uint32_t free;
} eb_slots;

// A chained hash table over the records of a slot store.
typedef struct eb_index {
    uint32_t *cells;
    uint64_t multiplier; // At first 1 << shift, so that the key's low bits pick the cell.
    uint32_t shift;
    uint32_t mask;
    uint32_t count;
    uint32_t occupied; // Cells that are not empty.
    uint32_t peak;     // The highest count so far. Only a new peak may allocate.
    uint32_t credit;   // Insertions until the multiplier is next reviewed.
} eb_index;

typedef struct eb_map {
    eb_index index;
    eb_slots slots;
} eb_map;

// Tags below EB_TAG_CALLABLE mark records that cannot simply be called.
enum { EB_TAG_LIST = 1, EB_TAG_ONCE, EB_TAG_CALLABLE };

typedef struct eb_member {
    uint32_t record;
    uint32_t generation; // Differs from the record's once the observer is removed.
    int priority;
} eb_member;

// The observers that share a type and an address. Its members follow it in memory.
typedef struct eb_list {
    uint32_t count;
    uint32_t sorted; // This many members are in running order.
    uint32_t once;   // Live members that run once.
    uint32_t live;
    uint32_t capacity;
    uint32_t pins; // Snapshots that read it. A pinned list is only ever appended to.
    bool retired;  // Replaced, and waiting for its last pin to go.
} eb_list;

// An observer, or the stand-in for a list of them: one cache line. Whichever of the two an index
// holds for a type and an address is called the head.
typedef struct eb_record {
    eb_slot slot; // The key is the address. A list's member has its head in `next`.
    union {
        eb_callback callback;
        eb_list *list;
    };
    void *user;
    eb_invoker invoke; // From the observer's own module, so it lives as long as the callback.
    uint32_t tag;      // Equals an emitter's tag if that emitter's cast of `callback` is right.
    unsigned channel : 30;
    unsigned is_member : 1;
    unsigned by_name : 1;
    uint32_t options;
    uint32_t address_next; // The chain of the bus's index by address.
    uint32_t before;       // The heads of other types at this address.
    uint32_t after;
} eb_record;

// The start of what a bus keeps for one type.
typedef struct eb_lane {
    eb_index heads;
    void *lease;    // The event that the pool keeps for inline emits, or NULL.
    bool detour;    // The library must see every emit: for EB_ANY or a tracer.
    bool queueable; // An enqueue is only a copy of the bytes.
} eb_lane;

typedef struct eb_lane_record {
    eb_slot slot; // The key's low half hashes the name alone, so one name has one cell.
    eb_lane *lane;
} eb_lane_record;

// A queued event. Its payload is `offset` bytes on, and the next entry `size` bytes on.
typedef struct eb_queued {
    eb_address address;
    eb_lane *lane;
    uint32_t size;
    uint16_t offset;
    uint16_t state;
} eb_queued;

enum { EB_QUEUED_ALIGNMENT = 8, EB_QUEUED_HEADER = 24 };

// The gate is zero, or the record that an inline delivery is running, or closed.
#define EB_GATE_BORROWED ((uint32_t)1 << 30) // Or-ed in when the event is not the lane's lease.
#define EB_GATE_CLOSED ((uint32_t)1 << 31)

// The start of a bus.
typedef struct eb_front {
    eb_context ctx;
    uint32_t gate;
    bool traced;
    eb_slots records;
    unsigned char *tail; // The free part of the queue's last page.
    size_t room;
    eb_map lanes;
    struct eb_catcher *catcher; // Of the next delivery, or of the inline one that is running.
} eb_front;

// What the library offers the inline code. The public ones are documented with their concepts.
EB_API eb_status eb_detail_resume(eb_bus *bus, void *event);
EB_API eb_status eb_detail_start(eb_bus *bus, uint32_t head, uint32_t borrowed, void *event);
EB_API eb_status eb_detail_emit(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event);
EB_API eb_status eb_detail_deliver(eb_bus *bus, eb_address address, const eb_type *type,
                                   void *event);
EB_API eb_status eb_detail_store(eb_bus *bus, eb_address address, const eb_type *type,
                                 const void *event);

EB_DETAIL_INLINE eb_front *eb_detail_front(eb_bus *bus) {
    return (eb_front *)(void *)bus;
}

EB_DETAIL_INLINE eb_record *eb_detail_record(eb_bus *bus, uint32_t record) {
    return (eb_record *)eb_detail_front(bus)->records.records + record;
}

EB_DETAIL_INLINE eb_member *eb_detail_members(eb_list *list) {
    return (eb_member *)(void *)(list + 1);
}

EB_DETAIL_INLINE uint32_t *eb_detail_cell(const eb_index *index, uint64_t key) {
    return &index->cells[(key * index->multiplier) >> index->shift];
}

// The head for an address, or zero.
EB_DETAIL_INLINE uint32_t eb_detail_head(eb_bus *bus, const eb_lane *lane, eb_address address) {
    uint32_t head = *eb_detail_cell(&lane->heads, address);
    while (head != 0 && EB_DETAIL_UNLIKELY(eb_detail_record(bus, head)->slot.key != address)) {
        head = eb_detail_record(bus, head)->slot.next;
    }
    return head;
}

typedef enum eb_route { EB_ROUTE_FOUND, EB_ROUTE_UNHEARD, EB_ROUTE_LIBRARY } eb_route;

// Finds the type's lane. EB_ROUTE_UNHEARD means that the bus has never seen its name.
EB_DETAIL_INLINE eb_route eb_detail_lane(eb_bus *bus, eb_address address, const eb_type *type,
                                         eb_lane **lane) {
    const uint64_t key = EB_DETAIL_LOAD(type->cache->key);
    if (EB_DETAIL_UNLIKELY(bus == NULL || address == EB_ANY)) {
        return EB_ROUTE_LIBRARY;
    }
    const eb_front *front = eb_detail_front(bus);
    uint32_t at = front->lanes.index.cells[key & front->lanes.index.mask];
    if (at == 0) {
        return EB_DETAIL_LIKELY(key != 0 && !front->traced) ? EB_ROUTE_UNHEARD : EB_ROUTE_LIBRARY;
    }
    const eb_lane_record *records = (const eb_lane_record *)front->lanes.slots.records;
    while (EB_DETAIL_UNLIKELY(records[at].slot.key != key)) {
        at = records[at].slot.next;
        if (at == 0) {
            return EB_ROUTE_LIBRARY;
        }
    }
    *lane = records[at].lane;
    return EB_ROUTE_FOUND;
}

// Finds the head for an inline delivery, if there may be one.
EB_DETAIL_INLINE eb_route eb_detail_route(eb_bus *bus, eb_address address, const eb_type *type,
                                          eb_lane **lane, uint32_t *head) {
    const eb_route route = eb_detail_lane(bus, address, type, lane);
    if (route != EB_ROUTE_FOUND) {
        return route;
    }
    if (EB_DETAIL_UNLIKELY((*lane)->detour)) {
        return EB_ROUTE_LIBRARY;
    }
    *head = eb_detail_head(bus, *lane, address);
    if (*head == 0) {
        return EB_ROUTE_UNHEARD;
    }
    return EB_DETAIL_LIKELY(eb_detail_front(bus)->gate == 0) ? EB_ROUTE_FOUND : EB_ROUTE_LIBRARY;
}

// Calls one observer, and says whether the delivery is still inline.
EB_DETAIL_INLINE bool eb_detail_call(eb_bus *bus, const eb_record *observer, uint32_t gate,
                                     void *event, eb_invoker invoke) {
    eb_front *front = eb_detail_front(bus);
    front->gate = gate;
    front->ctx.user = observer->user;
    invoke(observer->callback, event, &front->ctx);
    return EB_DETAIL_LIKELY((front->gate & EB_GATE_CLOSED) == 0);
}

// Delivers to a list, or to a head that the emitter cannot call itself. A typed emitter passes
// its tag and its invoker, which the compiler folds into the loop; others pass 0 and NULL.
EB_DETAIL_INLINE eb_status eb_detail_run_list(eb_bus *bus, uint32_t head, uint32_t borrowed,
                                              void *event, uint32_t tag, eb_invoker invoke) {
    const eb_record *records = eb_detail_record(bus, 0);
    eb_list *list = records[head].tag == EB_TAG_LIST ? records[head].list : NULL;
    if (EB_DETAIL_UNLIKELY(list == NULL || list->once != 0 || list->sorted != list->count)) {
        return eb_detail_start(bus, head, borrowed, event);
    }
    const eb_member *member = eb_detail_members(list);
    for (const eb_member *end = member + list->count; member != end; member++) {
        const eb_record *observer = &records[member->record];
        if (EB_DETAIL_UNLIKELY(observer->slot.generation != member->generation)) {
            continue;
        }
        const uint32_t gate = member->record | borrowed;
        if (!(invoke != NULL && EB_DETAIL_LIKELY(observer->tag == tag)
                  ? eb_detail_call(bus, observer, gate, event, invoke)
                  : eb_detail_call(bus, observer, gate, event, observer->invoke))) {
            return eb_detail_resume(bus, event);
        }
    }
    eb_detail_front(bus)->gate = 0;
    return EB_OK;
}

// eb_detail_run_list() for one type, kept out of the emitter's code.
typedef eb_status (*eb_list_runner)(eb_bus *bus, uint32_t head, uint32_t borrowed, void *event);

// Delivers to a head. The gate must be open.
EB_DETAIL_INLINE eb_status eb_detail_run(eb_bus *bus, eb_address address, uint32_t head,
                                         uint32_t borrowed, void *event, uint32_t tag,
                                         eb_invoker invoke, eb_list_runner run_list) {
    eb_front *front = eb_detail_front(bus);
    const eb_record *observer = eb_detail_record(bus, head);
    front->ctx.address = address;
    front->ctx.target = address;
    if (EB_DETAIL_UNLIKELY(invoke != NULL ? observer->tag != tag
                                          : observer->tag < EB_TAG_CALLABLE)) {
        return run_list(bus, head, borrowed, event);
    }
    if (!eb_detail_call(bus, observer, head | borrowed, event,
                        invoke != NULL ? invoke : observer->invoke)) {
        return eb_detail_resume(bus, event);
    }
    front->gate = 0;
    return EB_OK;
}

// eb_swap_catcher(), for just before and just after eb_detail_run().
EB_DETAIL_INLINE struct eb_catcher *eb_detail_swap_catcher(eb_bus *bus,
                                                           struct eb_catcher *catcher) {
    struct eb_catcher *old = eb_detail_front(bus)->catcher;
    eb_detail_front(bus)->catcher = catcher;
    return old;
}

// eb_deliver(), for a typed emitter or, with a NULL invoker, for any.
EB_DETAIL_INLINE eb_status eb_detail_lend(eb_bus *bus, eb_address address, const eb_type *type,
                                          void *event, eb_invoker invoke, eb_list_runner run_list) {
    eb_lane *lane = NULL;
    uint32_t head = 0;
    const eb_route route = eb_detail_route(bus, address, type, &lane, &head);
    if (EB_DETAIL_UNLIKELY(route == EB_ROUTE_LIBRARY || event == NULL)) {
        return eb_detail_deliver(bus, address, type, event);
    }
    if (route == EB_ROUTE_UNHEARD) {
        return EB_OK;
    }
    return eb_detail_run(bus, address, head, EB_GATE_BORROWED, event,
                         EB_DETAIL_LOAD(type->cache->tag), invoke, run_list);
}

// Appends an entry to the queue's last page, which must have room for it.
EB_DETAIL_INLINE void *eb_detail_append(eb_bus *bus, eb_lane *lane, eb_address address,
                                        size_t offset, size_t size) {
    eb_front *front = eb_detail_front(bus);
    unsigned char *start = front->tail;
    eb_queued *entry = (eb_queued *)(void *)start;
    front->tail = start + size;
    front->room -= size;
    entry->address = address;
    entry->lane = lane;
    entry->size = (uint32_t)size;
    entry->offset = (uint16_t)offset;
    entry->state = 0;
    return start + offset;
}

// Queues a plain event and returns where its payload goes, or NULL if the library must do it.
EB_DETAIL_INLINE void *eb_detail_claim(eb_bus *bus, eb_address address, const eb_type *type) {
    const size_t size = (EB_QUEUED_HEADER + type->size + EB_QUEUED_ALIGNMENT - 1) &
                        ~(size_t)(EB_QUEUED_ALIGNMENT - 1);
    eb_lane *lane = NULL;
    if (EB_DETAIL_UNLIKELY(eb_detail_lane(bus, address, type, &lane) != EB_ROUTE_FOUND ||
                           !lane->queueable || eb_detail_front(bus)->room < size)) {
        return NULL;
    }
    return eb_detail_append(bus, lane, address, EB_QUEUED_HEADER, size);
}

EB_DETAIL_INLINE eb_status eb_detail_enqueue(eb_bus *bus, eb_address address, const eb_type *type,
                                             const void *event) {
    void *payload = event != NULL ? eb_detail_claim(bus, address, type) : NULL;
    if (EB_DETAIL_UNLIKELY(payload == NULL)) {
        return eb_detail_store(bus, address, type, event);
    }
    memcpy(payload, event, type->size);
    return EB_OK;
}

EB_END_C

#endif
