// The common emit and enqueue, compiled into the caller so that they call a type's observers
// directly. None of this is API.
//
// A delivery takes no snapshot as it starts. It only writes down where it is, in a trip. A call
// that changes the observers of its type first pins it. The sender looks for that after each
// observer, and then lets the library finish from the snapshot.
#ifndef EVENTBUS_DETAIL_INLINE_H
#define EVENTBUS_DETAIL_INLINE_H

#include <eventbus/detail/layout.h>

#include <string.h>

EB_BEGIN_C

// Finishes a delivery that was pinned while an observer ran, or that ends before a later one.
EB_API eb_status eb_detail_finish(eb_trip *trip, void *event);

// Whether the bus is sealed, or the address is dead. This may call the host.
EB_API bool eb_detail_refuses(eb_bus *bus, eb_address address);

// Has the library make an emit or a deliver, whatever it needs. For an emit, the observers get a
// copy of the event.
EB_API eb_status eb_detail_hand_over(eb_bus *bus, eb_address address, const void *event,
                                     const eb_type *type, eb_purpose purpose);

// The same, once the lane is found and the address is not EB_ANY. The event stays where it is.
EB_API eb_status eb_detail_deliver(eb_bus *bus, eb_address address, void *event, eb_lane *lane,
                                   bool in_place);

// This is documented with the queue.
// NOLINTNEXTLINE(readability-redundant-declaration)
EB_API eb_status eb_enqueue_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event);

EB_DETAIL_INLINE eb_front *eb_detail_front(eb_bus *bus) {
    return (eb_front *)(void *)bus;
}

EB_DETAIL_INLINE eb_member *eb_detail_members(const eb_list *list) {
    return (eb_member *)(uintptr_t)(list + 1); // NOLINT(performance-no-int-to-ptr)
}

// What a send needs next.
typedef enum eb_step {
    EB_STEP_GO,
    EB_STEP_MERGE, // Go, but some observers of EB_ANY come before the address's own.
    EB_STEP_UNHEARD,
    EB_STEP_LIBRARY,
} eb_step;

// Finds the type's lane. EB_STEP_UNHEARD means that the bus does not know its name. If a tracer or
// a monitor must see the send all the same, the answer is EB_STEP_LIBRARY instead.
EB_DETAIL_INLINE eb_step eb_detail_lane(eb_bus *bus, const eb_type *type, eb_purpose purpose,
                                        eb_lane **lane) {
    const uint64_t key = EB_DETAIL_LOAD(type->cache->key);
    const eb_front *front = eb_detail_front(bus);
    eb_lane *at = front->lanes[key & front->lane_mask];
    do {
        if (EB_DETAIL_LIKELY(at->keys[purpose] == key)) {
            *lane = at;
            return EB_STEP_GO;
        }
        if ((uint32_t)at->keys[EB_TO_OPEN] == (uint32_t)key) {
            return EB_STEP_LIBRARY;
        }
        at = at->next;
    } while (at != NULL);
    return EB_DETAIL_LIKELY(key != 0 && (purpose == EB_TO_OPEN || !front->watched))
               ? EB_STEP_UNHEARD
               : EB_STEP_LIBRARY;
}

// The address in the lane's own order of bits: the low ones pick its seat, and the seat keeps the
// rest. No two addresses give the same result.
EB_DETAIL_INLINE uint64_t eb_detail_spread(const eb_lane *lane, eb_address address) {
    const uint64_t product = address * lane->multiplier;
    return product >> lane->rotation | product << (-lane->rotation & 63);
}

// The number of the seat at one of a lane's places.
EB_DETAIL_INLINE uint64_t eb_detail_place(const eb_lane *lane, uint64_t place) {
    return EB_DETAIL_UNLIKELY(lane->wide) ? ((const uint32_t *)lane->places)[place]
                                          : ((const uint16_t *)lane->places)[place];
}

// What is in an entity's seat. If another entity has it, the callee is past the lane's mask.
EB_DETAIL_INLINE eb_seat eb_detail_seat(const eb_lane *lane, eb_address address) {
    const uint64_t spread = eb_detail_spread(lane, address);
    uint64_t number = spread & lane->mask;
    eb_seat seat = {0, NULL};
    if (lane->places != NULL) {
        number = eb_detail_place(lane, number);
        if (EB_DETAIL_UNLIKELY(number == 0)) {
            return seat;
        }
    }
    seat = lane->seats[number];
    seat.callee ^= spread;
    return seat;
}

// Whether that is the entity's own sole observer or list. It is as good as random whether a seat is
// empty or another's, so no branch tells those apart.
EB_DETAIL_INLINE bool eb_detail_is_own(const eb_lane *lane, eb_seat seat) {
    return EB_DETAIL_LIKELY(seat.callee - 1 < lane->mask) ||
           (seat.callee | (uint64_t)(seat.user == NULL)) == 0;
}

// Whether a send must go to the library to be refused. This may call the host, so it comes before
// any lookup. Here and below, `world` says that the address is known to be EB_WORLD.
EB_DETAIL_INLINE bool eb_detail_is_refused(eb_bus *bus, eb_address address, bool world) {
    if (EB_DETAIL_UNLIKELY(bus == NULL)) {
        return true;
    }
    return world ? EB_DETAIL_UNLIKELY(eb_detail_front(bus)->sealed != 0)
                 : EB_DETAIL_UNLIKELY(eb_detail_front(bus)->restricted != 0) &&
                       eb_detail_refuses(bus, address);
}

EB_DETAIL_INLINE bool eb_detail_has_trip(eb_bus *bus) {
    return EB_DETAIL_LIKELY(eb_detail_front(bus)->next->deeper != NULL);
}

// What a send to a seat needs. The library must tidy a list that is not ready, and add a trip if
// none is free.
EB_DETAIL_INLINE eb_step eb_detail_survey(eb_bus *bus, const eb_lane *lane, eb_seat seat) {
    const eb_list *list = (const eb_list *)seat.user;
    const eb_list *any = lane->any;
    if (seat.callee == 0 && (list != NULL ? EB_DETAIL_UNLIKELY(!list->ready) : any == NULL)) {
        return list != NULL ? EB_STEP_LIBRARY : EB_STEP_UNHEARD;
    }
    if (!eb_detail_has_trip(bus) || (any != NULL && EB_DETAIL_UNLIKELY(!any->ready))) {
        return EB_STEP_LIBRARY;
    }
    if (any == NULL || (seat.callee == 0 && list == NULL)) {
        return EB_STEP_GO;
    }
    const int64_t last = seat.callee != 0 ? lane->callees[seat.callee].priority
                                          : eb_detail_members(list)[list->count - 1].priority;
    return EB_DETAIL_LIKELY(eb_detail_members(any)->priority <= last) ? EB_STEP_GO : EB_STEP_MERGE;
}

// What a sender passes to its observers, and how.
typedef struct eb_sending {
    void *event;
    bool in_place; // The event is no emit's.
    // Callbacks that have the tag in `cache` are called through `invoke`, which the compiler can
    // inline. Without a cache, that is EB_TAG_RAW. Other callbacks take their own invokers, and
    // so do all if `invoke` is NULL.
    const eb_type_cache *cache;
    eb_invoker invoke;
} eb_sending;

EB_DETAIL_INLINE uint32_t eb_detail_tag_of(eb_sending how) {
    return how.cache != NULL ? EB_DETAIL_LOAD(how.cache->tag) : (uint32_t)EB_TAG_RAW;
}

EB_DETAIL_INLINE eb_trip *eb_detail_begin(eb_bus *bus, eb_lane *lane, eb_address address,
                                          bool in_place) {
    eb_trip *trip = eb_detail_front(bus)->next;
    eb_detail_front(bus)->next = trip->deeper;
    *(volatile eb_address *)&trip->ctx.address = address; // Else gcc builds a vector of the two.
    trip->ctx.target = address;
    trip->lane = lane;
    trip->address = address;
    if (in_place) {
        trip->in_place = true;
    }
    return trip;
}

// Whether the observer that has just returned left its delivery unpinned, and the newest.
EB_DETAIL_INLINE bool eb_detail_undisturbed(eb_bus *bus, const eb_trip *trip) {
    return EB_DETAIL_LIKELY(eb_detail_front(bus)->next == trip->deeper);
}

// Calls one observer. False if the delivery was disturbed.
EB_DETAIL_INLINE bool eb_detail_call(eb_bus *bus, eb_trip *trip, const eb_callee *callee,
                                     void *user, eb_sending how) {
    trip->ctx.user = user;
    if (how.invoke != NULL && EB_DETAIL_LIKELY(callee->tag == eb_detail_tag_of(how))) {
        how.invoke(callee->callback, how.event, &trip->ctx);
    } else {
        callee->invoke(callee->callback, how.event, &trip->ctx);
    }
    return eb_detail_undisturbed(bus, trip);
}

// The same for a ready list's members, each through `invoke`, or through its own for NULL.
EB_DETAIL_INLINE bool eb_detail_call_each(eb_bus *bus, eb_trip *trip, const eb_list *list,
                                          void *event, eb_invoker invoke) {
    const eb_member *member = eb_detail_members(list);
    do {
        trip->running = member;
        trip->ctx.user = member->user;
        (invoke != NULL ? invoke : trip->lane->callees[member->callee].invoke)(member->callback,
                                                                               event, &trip->ctx);
        if (!eb_detail_undisturbed(bus, trip)) {
            return false;
        }
        member = trip->running; // This spares a register.
    } while (!(member++)->ends_list);
    trip->running = NULL;
    return true;
}

EB_DETAIL_INLINE bool eb_detail_call_list(eb_bus *bus, eb_trip *trip, const eb_list *list,
                                          eb_sending how) {
    return how.invoke != NULL && EB_DETAIL_LIKELY(list->tag == eb_detail_tag_of(how))
               ? eb_detail_call_each(bus, trip, list, how.event, how.invoke)
               : eb_detail_call_each(bus, trip, list, how.event, NULL);
}

EB_DETAIL_INLINE bool eb_detail_call_seat(eb_bus *bus, eb_trip *trip, const eb_lane *lane,
                                          eb_seat seat, eb_sending how) {
    return EB_DETAIL_LIKELY(seat.callee != 0)
               ? eb_detail_call(bus, trip, &lane->callees[seat.callee], seat.user, how)
               : seat.user == NULL || eb_detail_call_list(bus, trip, (eb_list *)seat.user, how);
}

EB_DETAIL_INLINE eb_status eb_detail_end(eb_bus *bus, eb_trip *trip, bool undisturbed,
                                         eb_sending how) {
    if (EB_DETAIL_UNLIKELY(!undisturbed)) {
        return eb_detail_finish(trip, how.event);
    }
    if (how.in_place) {
        trip->in_place = false;
    }
    eb_detail_front(bus)->next = trip;
    return EB_OK;
}

// Delivers to a seat for which the survey said EB_STEP_GO, and then to EB_ANY.
EB_DETAIL_INLINE eb_status eb_detail_run(eb_bus *bus, eb_lane *lane, eb_address address,
                                         eb_seat seat, eb_sending how) {
    eb_trip *trip = eb_detail_begin(bus, lane, address, how.in_place);
    const bool undisturbed =
        eb_detail_call_seat(bus, trip, lane, seat, how) &&
        (trip->lane->any == NULL || eb_detail_call_list(bus, trip, trip->lane->any, how));
    return eb_detail_end(bus, trip, undisturbed, how);
}

// The usual send calls a sole observer that has its own seat, and nobody else. It needs no survey.
// This says whether a send is such a one, and gives what is in the seat, or at the `world`.
EB_DETAIL_INLINE bool eb_detail_is_usual(eb_bus *bus, const eb_lane *lane, eb_address address,
                                         bool world, eb_seat *seat) {
    *seat = world ? lane->world : eb_detail_seat(lane, address);
    return (world ? EB_DETAIL_LIKELY(seat->callee != 0)
                  : EB_DETAIL_LIKELY(seat->callee - 1 < lane->mask)) &&
           EB_DETAIL_LIKELY(lane->any == NULL) && eb_detail_has_trip(bus);
}

EB_DETAIL_INLINE eb_status eb_detail_run_usual(eb_bus *bus, eb_lane *lane, eb_address address,
                                               eb_seat seat, eb_sending how) {
    const eb_callee *callee = &lane->callees[seat.callee];
    eb_trip *trip = eb_detail_begin(bus, lane, address, how.in_place);
    return eb_detail_end(bus, trip, eb_detail_call(bus, trip, callee, seat.user, how), how);
}

// What the compiler knows of a type's sends.
typedef struct eb_sender {
    const eb_type *type;
    eb_invoker invoke;
    eb_purpose purpose;
    // Optional. It gets all sends but the usual ones and those that nothing hears.
    eb_status (*rest)(eb_bus *bus, eb_address address, void *event);
} eb_sender;

// eb_emit() or eb_deliver(), once it is known not to be refused. Each instruction counts: the fewer
// there are, the more emits can wait for memory at once.
EB_DETAIL_INLINE eb_status eb_detail_send(eb_bus *bus, eb_address address, bool world, void *event,
                                          eb_sender by) {
    const eb_sending how = {event, by.purpose != EB_TO_EMIT, by.type->cache, by.invoke};
    eb_lane *lane = NULL;
    eb_step step = eb_detail_lane(bus, by.type, by.purpose, &lane);
    if (EB_DETAIL_LIKELY(lane != NULL)) {
        const eb_seat nobody = {0, NULL};
        eb_seat seat = nobody;
        if (eb_detail_is_usual(bus, lane, address, world, &seat)) {
            return eb_detail_run_usual(bus, lane, address, seat, how);
        }
        if (!world && EB_DETAIL_UNLIKELY(!eb_detail_is_own(lane, seat))) {
            if (EB_DETAIL_UNLIKELY(address == EB_ANY)) {
                return eb_detail_hand_over(bus, address, event, by.type, by.purpose);
            }
            if (EB_DETAIL_UNLIKELY(address != EB_WORLD && lane->crowded)) {
                return eb_detail_deliver(bus, address, event, lane, how.in_place);
            }
            seat = EB_DETAIL_UNLIKELY(address == EB_WORLD) ? lane->world : nobody;
        }
        if (by.rest != NULL && (seat.callee != 0 || seat.user != NULL || lane->any != NULL)) {
            return by.rest(bus, address, event);
        }
        step = eb_detail_survey(bus, lane, seat);
        if (EB_DETAIL_LIKELY(step == EB_STEP_GO)) {
            return eb_detail_run(bus, lane, address, seat, how);
        }
        return step == EB_STEP_UNHEARD ? EB_OK
                                       : eb_detail_deliver(bus, address, event, lane, how.in_place);
    }
    return step == EB_STEP_UNHEARD && address != EB_ANY
               ? EB_OK
               : eb_detail_hand_over(bus, address, event, by.type, by.purpose);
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
EB_DETAIL_INLINE void *eb_detail_claim(eb_bus *bus, eb_address address, bool world,
                                       const eb_type *type) {
    const size_t size = (EB_QUEUED_HEADER + type->size + EB_QUEUED_ALIGNMENT - 1) &
                        ~(size_t)(EB_QUEUED_ALIGNMENT - 1);
    eb_lane *lane = NULL;
    if (EB_DETAIL_UNLIKELY(eb_detail_is_refused(bus, address, world) ||
                           eb_detail_lane(bus, type, EB_TO_ENQUEUE, &lane) != EB_STEP_GO ||
                           address == EB_ANY || eb_detail_room(bus) < size)) {
        return NULL;
    }
    return eb_detail_append(bus, lane, address, EB_QUEUED_HEADER, size);
}

EB_DETAIL_INLINE eb_status eb_detail_enqueue(eb_bus *bus, eb_address address, const eb_type *type,
                                             const void *event) {
    void *payload = event != NULL ? eb_detail_claim(bus, address, false, type) : NULL;
    if (EB_DETAIL_UNLIKELY(payload == NULL)) {
        return eb_enqueue_raw(bus, address, type, event);
    }
    memcpy(payload, event, type->size);
    return EB_OK;
}

EB_END_C

#endif
