// The common emit and enqueue, compiled into the caller so that they call a type's observers
// directly. None of this is API.
//
// A delivery takes no snapshot as it starts. It only writes down where it is, in a trip. A call
// that changes observers first pins every delivery that is running. The sender looks for that after
// each observer, and then lets the library finish from the snapshot.
#ifndef EVENTBUS_DETAIL_INLINE_H
#define EVENTBUS_DETAIL_INLINE_H

#include <eventbus/detail/layout.h>

#include <string.h>

EB_BEGIN_C

// Runs a delivery that has begun and called nobody yet, whatever it needs.
EB_API eb_status eb_detail_start(eb_trip *trip, void *event);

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

// What is in an entity's seat. It is the entity's own if its callee is within the lane's mask.
EB_DETAIL_INLINE eb_seat eb_detail_seat(const eb_lane *lane, eb_address address) {
    const uint64_t spread = eb_detail_spread(lane, address);
    uint64_t number = spread & lane->mask;
    eb_seat seat = {0, NULL};
    if (lane->places != NULL) {
        number = lane->places[number];
        if (EB_DETAIL_UNLIKELY(number == 0)) {
            return seat;
        }
    }
    seat = lane->seats[number];
    seat.callee ^= spread;
    return seat;
}

// This may call the host, so it comes before any lookup.
EB_DETAIL_INLINE bool eb_detail_is_dead(eb_bus *bus, eb_address address) {
    return EB_DETAIL_LIKELY(bus != NULL) &&
           EB_DETAIL_UNLIKELY(eb_detail_front(bus)->knows_deaths) && eb_is_dead(bus, address);
}

EB_DETAIL_INLINE eb_trip *eb_detail_begin(eb_bus *bus, eb_lane *lane, eb_address address,
                                          bool leased) {
    eb_trip *trip = eb_detail_front(bus)->next;
    eb_detail_front(bus)->next = trip->deeper;
    trip->ctx.address = address;
    trip->lane = lane;
    trip->ctx.target = address;
    trip->running = NULL;
    trip->address = address;
    trip->leased = leased;
    return trip;
}

// Whether the observer that has just returned left its delivery unpinned, and the newest.
EB_DETAIL_INLINE bool eb_detail_undisturbed(eb_bus *bus, const eb_trip *trip) {
    return EB_DETAIL_LIKELY(eb_detail_front(bus)->next == trip->deeper);
}

// Calls a list's members, each through `invoke`, or through its own invoker for NULL. False if the
// delivery was disturbed.
EB_DETAIL_INLINE bool eb_detail_call_list(eb_bus *bus, eb_trip *trip, const eb_list *list,
                                          void *event, eb_invoker invoke) {
    const eb_member *member = eb_detail_members(list);
    trip->end = member + list->count;
    do {
        trip->running = member;
        trip->ctx.user = member->user;
        (invoke != NULL ? invoke : trip->lane->callees[member->callee].invoke)(member->callback,
                                                                               event, &trip->ctx);
        if (!eb_detail_undisturbed(bus, trip)) {
            return false;
        }
    } while (++member != trip->end);
    return true;
}

// Whether the observers of EB_ANY, if there are any, can simply follow one of this priority.
EB_DETAIL_INLINE bool eb_detail_any_follows(const eb_list *any, int64_t priority) {
    return EB_DETAIL_LIKELY(any == NULL) ||
           (any->ready && eb_detail_members(any)->priority <= priority);
}

EB_DETAIL_INLINE eb_status eb_detail_end(eb_bus *bus, eb_trip *trip, bool undisturbed,
                                         void *event) {
    if (EB_DETAIL_UNLIKELY(!undisturbed)) {
        return eb_detail_finish(trip, event);
    }
    eb_detail_front(bus)->next = trip;
    return EB_OK;
}

// Calls a seat's only observer. False if the delivery was disturbed.
EB_DETAIL_INLINE bool eb_detail_call(eb_bus *bus, eb_trip *trip, const eb_callee *callee,
                                     void *user, void *event, eb_invoker invoke) {
    trip->ctx.user = user;
    invoke(callee->callback, event, &trip->ctx);
    return eb_detail_undisturbed(bus, trip);
}

// Leaves a send to the library.
EB_DETAIL_INLINE eb_status eb_detail_leave(eb_bus *bus, eb_address address, void *event,
                                           const eb_type *type, eb_purpose purpose) {
    return purpose == EB_TO_EMIT ? eb_emit_raw(bus, address, type, event)
                                 : eb_deliver_raw(bus, address, type, event);
}

// eb_emit() or eb_deliver() for one type, whose observers `invoke` calls.
EB_DETAIL_INLINE eb_status eb_detail_send(eb_bus *bus, eb_address address, void *event,
                                          const eb_type *type, eb_purpose purpose,
                                          eb_invoker invoke) {
    eb_lane *lane = NULL;
    const eb_step step = (purpose != EB_TO_EMIT && event == NULL) || eb_detail_is_dead(bus, address)
                             ? EB_STEP_LIBRARY
                             : eb_detail_lane(bus, type, purpose, &lane);
    if (EB_DETAIL_UNLIKELY(step == EB_STEP_LIBRARY)) {
        return eb_detail_leave(bus, address, event, type, purpose);
    }
    if (EB_DETAIL_UNLIKELY(lane == NULL)) {
        return address != EB_ANY ? EB_OK : eb_detail_leave(bus, address, event, type, purpose);
    }
    eb_seat seat = eb_detail_seat(lane, address);
    if (EB_DETAIL_UNLIKELY(seat.callee - 1 >= lane->mask) &&
        (seat.callee != 0 || seat.user == NULL)) {
        const eb_seat nobody = {0, NULL};
        if (address != EB_WORLD && (lane->crowded || address == EB_ANY)) {
            return eb_detail_leave(bus, address, event, type, purpose);
        }
        seat = address == EB_WORLD ? lane->world : nobody;
        if (seat.callee == 0 && seat.user == NULL && lane->any == NULL) {
            return EB_OK;
        }
    }
    if (EB_DETAIL_UNLIKELY(eb_detail_front(bus)->next->deeper == NULL)) {
        return eb_detail_leave(bus, address, event, type, purpose);
    }
    eb_trip *trip = eb_detail_begin(bus, lane, address, purpose == EB_TO_EMIT);
    const uint32_t tag = EB_DETAIL_LOAD(type->cache->tag);
    bool undisturbed = true;
    if (EB_DETAIL_LIKELY(seat.callee != 0)) {
        const eb_callee *callee = &lane->callees[seat.callee];
        if (EB_DETAIL_UNLIKELY(callee->tag != tag ||
                               !eb_detail_any_follows(lane->any, callee->priority))) {
            return eb_detail_start(trip, event);
        }
        undisturbed = eb_detail_call(bus, trip, callee, seat.user, event, invoke);
    } else if (seat.user != NULL) {
        const eb_list *list = (const eb_list *)seat.user;
        if (EB_DETAIL_UNLIKELY(list->tag != tag ||
                               !eb_detail_any_follows(
                                   lane->any, eb_detail_members(list)[list->count - 1].priority))) {
            return eb_detail_start(trip, event);
        }
        undisturbed = eb_detail_call_list(bus, trip, list, event, invoke);
    } else if (!lane->any->ready) {
        return eb_detail_start(trip, event);
    }
    const eb_list *any = EB_DETAIL_LIKELY(undisturbed) ? trip->lane->any : NULL;
    if (any != NULL) {
        undisturbed = EB_DETAIL_LIKELY(any->tag == EB_DETAIL_LOAD(type->cache->tag))
                          ? eb_detail_call_list(bus, trip, any, event, invoke)
                          : eb_detail_call_list(bus, trip, any, event, NULL);
    }
    return eb_detail_end(bus, trip, undisturbed, event);
}

// The usual send: the address has one observer, and that is
// all.
typedef struct eb_sole {
    eb_lane *lane;
    const eb_callee *callee;
    void *user;
} eb_sole;

// EB_STEP_GO if the send is such a one. EB_STEP_LIBRARY leaves it to eb_detail_send(). Each
// instruction here counts: the fewer there are, the more emits can wait for memory at once.
EB_DETAIL_INLINE eb_step eb_detail_find_sole(eb_bus *bus, eb_address address, const eb_type *type,
                                             eb_purpose purpose, eb_sole *sole) {
    // If this were const, g++ would settle it as false before the address is known.
    bool world = EB_DETAIL_CONSTANT(address) && address == EB_WORLD;
    eb_lane *lane = NULL;
    const eb_step step = eb_detail_lane(bus, type, purpose, &lane);
    if (EB_DETAIL_UNLIKELY(lane == NULL)) {
        return world && step == EB_STEP_UNHEARD ? EB_STEP_UNHEARD : EB_STEP_LIBRARY;
    }
    sole->lane = lane;
    if (EB_DETAIL_UNLIKELY(lane->any != NULL) ||
        (!world && EB_DETAIL_UNLIKELY(eb_detail_front(bus)->knows_deaths))) {
        return EB_STEP_LIBRARY;
    }
    const eb_seat seat = world ? lane->world : eb_detail_seat(lane, address);
    if (EB_DETAIL_UNLIKELY(world ? seat.callee == 0 : seat.callee - 1 >= lane->mask)) {
        const bool elsewhere =
            !world && (lane->crowded || address == EB_WORLD || address == EB_ANY);
        return seat.user == NULL && seat.callee == 0 && !elsewhere ? EB_STEP_UNHEARD
                                                                   : EB_STEP_LIBRARY;
    }
    sole->callee = &sole->lane->callees[seat.callee];
    sole->user = seat.user;
    return EB_DETAIL_LIKELY(sole->callee->tag == EB_DETAIL_LOAD(type->cache->tag)) &&
                   EB_DETAIL_LIKELY(eb_detail_front(bus)->next->deeper != NULL)
               ? EB_STEP_GO
               : EB_STEP_LIBRARY;
}

EB_DETAIL_INLINE eb_status eb_detail_send_sole(eb_bus *bus, eb_address address, const eb_sole *sole,
                                               void *event, eb_purpose purpose, eb_invoker invoke) {
    eb_trip *trip = eb_detail_begin(bus, sole->lane, address, purpose == EB_TO_EMIT);
    return eb_detail_end(bus, trip,
                         eb_detail_call(bus, trip, sole->callee, sole->user, event, invoke), event);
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
    if (EB_DETAIL_UNLIKELY((address != EB_WORLD && eb_detail_is_dead(bus, address)) ||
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
