// The delivery loop and the common enqueue. Each event type gets a copy that calls its observers
// directly, and the library has one for all the rest. None of this is API.
//
// A delivery takes no snapshot as it starts. It only writes down where it is. A call that changes
// observers first pins every delivery that is running, and the loop, which looks for that after
// each observer, then lets the library finish from the snapshot.
#ifndef EVENTBUS_DETAIL_INLINE_H
#define EVENTBUS_DETAIL_INLINE_H

#include <eventbus/detail/layout.h>

#include <string.h>

EB_BEGIN_C

// The seat of an address that has none in the lane's table.
EB_API eb_seat eb_detail_seek(eb_bus *bus, const eb_lane *lane, eb_address address);

// Finishes a delivery that was pinned while an observer ran, or that ends before a later one.
EB_API eb_status eb_detail_finish(eb_trip *trip, void *event);

// These four are documented with their concepts.
// NOLINTBEGIN(readability-redundant-declaration)
EB_API eb_status eb_emit_raw(eb_bus *bus, eb_address address, const eb_type *type,
                             const void *event);
EB_API eb_status eb_deliver_raw(eb_bus *bus, eb_address address, const eb_type *type, void *event);
EB_API eb_status eb_enqueue_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event);
EB_API bool eb_is_dead(eb_bus *bus, eb_address address);
// NOLINTEND(readability-redundant-declaration)

EB_DETAIL_INLINE eb_front *eb_detail_front(eb_bus *bus) {
    return (eb_front *)(void *)bus;
}

EB_DETAIL_INLINE eb_member *eb_detail_members(const eb_list *list) {
    return (eb_member *)(uintptr_t)(list + 1); // NOLINT(performance-no-int-to-ptr)
}

// What a send needs next.
typedef enum eb_step { EB_STEP_GO, EB_STEP_UNHEARD, EB_STEP_LIBRARY } eb_step;

// Finds the type's lane. EB_STEP_UNHEARD means that the bus does not know its name.
EB_DETAIL_INLINE eb_step eb_detail_lane(eb_bus *bus, const eb_type *type, eb_purpose purpose,
                                        eb_lane **lane) {
    const uint64_t key = EB_DETAIL_LOAD(type->cache->key);
    if (EB_DETAIL_UNLIKELY(bus == NULL)) {
        return EB_STEP_LIBRARY;
    }
    const eb_front *front = eb_detail_front(bus);
    for (eb_lane *at = front->lanes[key & front->lane_mask]; EB_DETAIL_LIKELY(at != NULL);
         at = at->next) {
        if (EB_DETAIL_LIKELY(at->keys[purpose] == key)) {
            *lane = at;
            return EB_STEP_GO;
        }
        if ((uint32_t)at->keys[purpose] == (uint32_t)key) {
            return EB_STEP_LIBRARY;
        }
    }
    return EB_DETAIL_LIKELY(key != 0 && !front->watched) ? EB_STEP_UNHEARD : EB_STEP_LIBRARY;
}

// The address in the lane's own order of bits: the low ones pick its seat, and the seat keeps the
// rest. No two addresses give the same result.
EB_DETAIL_INLINE uint64_t eb_detail_spread(const eb_lane *lane, eb_address address) {
    const uint64_t product = address * lane->multiplier;
    return product >> lane->rotation | product << (-lane->rotation & 63);
}

EB_DETAIL_INLINE eb_seat eb_detail_find(eb_bus *bus, const eb_lane *lane, eb_address address) {
    if (EB_DETAIL_UNLIKELY(address == EB_WORLD)) {
        return lane->world;
    }
    const uint64_t spread = eb_detail_spread(lane, address);
    const uint64_t place = spread & lane->mask;
    eb_seat seat = lane->seats[place];
    seat.callee ^= spread ^ place;
    if (EB_DETAIL_LIKELY(seat.callee - 1 < lane->mask) || (seat.callee == 0 && seat.user != NULL)) {
        return seat;
    }
    const eb_seat nobody = {0, NULL};
    return EB_DETAIL_UNLIKELY(lane->crowded) ? eb_detail_seek(bus, lane, address) : nobody;
}

EB_DETAIL_INLINE bool eb_detail_is_ready(eb_seat seat) {
    return seat.callee != 0 || seat.user == NULL || ((const eb_list *)seat.user)->ready;
}

// Finds the seat of an address, and says whether a delivery to it can begin at once.
EB_DETAIL_INLINE eb_step eb_detail_seat(eb_bus *bus, const eb_lane *lane, eb_address address,
                                        eb_seat *seat) {
    *seat = eb_detail_find(bus, lane, address);
    if (EB_DETAIL_UNLIKELY(seat->callee == 0)) {
        if (address == EB_ANY || !eb_detail_is_ready(*seat)) {
            return EB_STEP_LIBRARY;
        }
        if (seat->user == NULL && lane->any == NULL) {
            return EB_STEP_UNHEARD;
        }
    }
    return EB_DETAIL_LIKELY((EB_DETAIL_LIKELY(lane->any == NULL) || lane->any->ready) &&
                            eb_detail_front(bus)->next->deeper != NULL)
               ? EB_STEP_GO
               : EB_STEP_LIBRARY;
}

// This may call the host, so it comes before any lookup.
EB_DETAIL_INLINE bool eb_detail_is_dead(eb_bus *bus, eb_address address) {
    return address != EB_WORLD && bus != NULL &&
           EB_DETAIL_UNLIKELY(eb_detail_front(bus)->knows_deaths) && eb_is_dead(bus, address);
}

// Both lookups of a send.
EB_DETAIL_INLINE eb_step eb_detail_route(eb_bus *bus, eb_address address, const eb_type *type,
                                         eb_purpose purpose, eb_lane **lane, eb_seat *seat) {
    if (eb_detail_is_dead(bus, address)) {
        return EB_STEP_LIBRARY;
    }
    const eb_step step = eb_detail_lane(bus, type, purpose, lane);
    if (EB_DETAIL_LIKELY(step == EB_STEP_GO)) {
        return eb_detail_seat(bus, *lane, address, seat);
    }
    return address != EB_ANY ? step : EB_STEP_LIBRARY;
}

EB_DETAIL_INLINE eb_trip *eb_detail_begin(eb_bus *bus, eb_lane *lane, eb_address address,
                                          bool leased) {
    eb_trip *trip = eb_detail_front(bus)->next;
    eb_detail_front(bus)->next = trip->deeper;
    trip->ctx.address = address;
    trip->ctx.target = address;
    trip->lane = lane;
    trip->address = address;
    trip->running = 0;
    trip->leased = leased;
    return trip;
}

// A sender's way to call the observers that have its tag.
typedef struct eb_caller {
    uint32_t tag;
    eb_invoker invoke;
} eb_caller;

// Calls one observer. False if the delivery is now the library's to finish.
EB_DETAIL_INLINE bool eb_detail_call(eb_bus *bus, eb_trip *trip, const eb_callee *callee,
                                     void *user, void *event, eb_caller caller) {
    trip->ctx.user = user;
    if (EB_DETAIL_LIKELY(callee->tag == caller.tag)) {
        caller.invoke(callee->callback, event, &trip->ctx);
    } else {
        callee->invoke(callee->callback, event, &trip->ctx);
    }
    return EB_DETAIL_LIKELY(eb_detail_front(bus)->next == trip->deeper);
}

EB_DETAIL_INLINE bool eb_detail_call_member(eb_bus *bus, eb_trip *trip, const eb_member *member,
                                            void *event, eb_caller caller) {
    trip->running = member->record;
    return eb_detail_call(bus, trip, &trip->lane->callees[member->callee], member->user, event,
                          caller);
}

// Calls the members from `*any` to `end` whose priority is above `floor`.
EB_DETAIL_INLINE bool eb_detail_call_above(eb_bus *bus, eb_trip *trip, const eb_member **any,
                                           const eb_member *end, int64_t floor, void *event,
                                           eb_caller caller) {
    while (*any != end && (*any)->priority > floor) {
        if (!eb_detail_call_member(bus, trip, (*any)++, event, caller)) {
            return false;
        }
    }
    return true;
}

// Calls a seat's observers, and among them by priority those from `any` to `end`.
EB_DETAIL_INLINE bool eb_detail_visit(eb_bus *bus, eb_trip *trip, eb_seat seat,
                                      const eb_member *any, const eb_member *end, void *event,
                                      eb_caller caller) {
    if (seat.callee != 0) {
        const eb_callee *callee = &trip->lane->callees[seat.callee];
        if (!eb_detail_call_above(bus, trip, &any, end, callee->priority, event, caller)) {
            return false;
        }
        trip->running = 0;
        if (!eb_detail_call(bus, trip, callee, seat.user, event, caller)) {
            return false;
        }
    } else if (seat.user != NULL) {
        const eb_member *own = eb_detail_members((const eb_list *)seat.user);
        for (const eb_member *last = own + ((const eb_list *)seat.user)->count; own != last;) {
            const bool first = EB_DETAIL_UNLIKELY(any != end) && any->priority > own->priority;
            if (!eb_detail_call_member(bus, trip, first ? any++ : own++, event, caller)) {
                return false;
            }
        }
    }
    return eb_detail_call_above(bus, trip, &any, end, INT64_MIN, event, caller);
}

EB_DETAIL_INLINE eb_status eb_detail_end(eb_bus *bus, eb_trip *trip, bool done, void *event) {
    if (EB_DETAIL_UNLIKELY(!done)) {
        return eb_detail_finish(trip, event);
    }
    eb_detail_front(bus)->next = trip;
    return EB_OK;
}

// Runs a delivery that has begun, whoever its observers are.
EB_DETAIL_INLINE eb_status eb_detail_run_all(eb_bus *bus, eb_trip *trip, eb_seat seat, void *event,
                                             eb_caller caller) {
    const eb_list *list = trip->lane->any;
    const eb_member *any = list != NULL ? eb_detail_members(list) : NULL;
    const eb_member *end = list != NULL ? any + list->count : NULL;
    return eb_detail_end(bus, trip, eb_detail_visit(bus, trip, seat, any, end, event, caller),
                         event);
}

// eb_detail_run_all() for one caller. It needs many registers, so it is a function of its own.
typedef eb_status (*eb_runner)(eb_bus *bus, eb_trip *trip, eb_seat seat, void *event);

// The same, with the call in place if there is only one to make.
EB_DETAIL_INLINE eb_status eb_detail_run(eb_bus *bus, eb_trip *trip, const eb_lane *lane,
                                         eb_seat seat, void *event, eb_caller caller,
                                         eb_runner run_all) {
    if (EB_DETAIL_UNLIKELY(seat.callee == 0 || lane->any != NULL)) {
        return run_all(bus, trip, seat, event);
    }
    const eb_callee *callee = &lane->callees[seat.callee];
    return eb_detail_end(bus, trip, eb_detail_call(bus, trip, callee, seat.user, event, caller),
                         event);
}

// eb_deliver(), for a typed sender.
EB_DETAIL_INLINE eb_status eb_detail_deliver(eb_bus *bus, eb_address address, const eb_type *type,
                                             void *event, eb_caller caller, eb_runner run_all) {
    eb_lane *lane = NULL;
    eb_seat seat = {0, NULL};
    const eb_step step = eb_detail_route(bus, address, type, EB_TO_DELIVER, &lane, &seat);
    if (EB_DETAIL_UNLIKELY(step == EB_STEP_LIBRARY || event == NULL)) {
        return eb_deliver_raw(bus, address, type, event);
    }
    return step == EB_STEP_UNHEARD ? EB_OK
                                   : eb_detail_run(bus, eb_detail_begin(bus, lane, address, false),
                                                   lane, seat, event, caller, run_all);
}

// eb_swap_catcher(), for a bus that is known to be there.
EB_DETAIL_INLINE struct eb_catcher *eb_detail_swap_catcher(eb_bus *bus,
                                                           struct eb_catcher *catcher) {
    struct eb_catcher *old = eb_detail_front(bus)->next->catcher;
    eb_detail_front(bus)->next->catcher = catcher;
    return old;
}

// The free bytes of the queue's last page. Without a page, both pointers are NULL.
EB_DETAIL_INLINE size_t eb_detail_room(eb_bus *bus) {
    return (uintptr_t)eb_detail_front(bus)->limit - (uintptr_t)eb_detail_front(bus)->tail;
}

// Appends an entry to the queue's last page, which must have room for it.
EB_DETAIL_INLINE void *eb_detail_append(eb_bus *bus, eb_lane *lane, eb_address address,
                                        size_t offset, size_t size) {
    unsigned char *start = eb_detail_front(bus)->tail;
    eb_queued *entry = (eb_queued *)(void *)start;
    eb_detail_front(bus)->tail = start + size;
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
    if (EB_DETAIL_UNLIKELY(eb_detail_is_dead(bus, address) ||
                           eb_detail_lane(bus, type, EB_TO_ENQUEUE, &lane) != EB_STEP_GO ||
                           address == EB_ANY || eb_detail_room(bus) < size)) {
        return NULL;
    }
    return eb_detail_append(bus, lane, address, EB_QUEUED_HEADER, size);
}

EB_DETAIL_INLINE eb_status eb_detail_enqueue(eb_bus *bus, eb_address address, const eb_type *type,
                                             const void *event) {
    void *payload = event != NULL ? eb_detail_claim(bus, address, type) : NULL;
    if (EB_DETAIL_UNLIKELY(payload == NULL)) {
        return eb_enqueue_raw(bus, address, type, event);
    }
    memcpy(payload, event, type->size);
    return EB_OK;
}

EB_END_C

#endif
