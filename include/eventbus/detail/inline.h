// The common emit and enqueue, compiled into the caller. None of this is API.
//
// An inline delivery pins nothing and counts nothing. It only writes the running observer into
// its frame's gate. Any call that could disturb it first turns it into an ordinary delivery and
// closes the gate, and the inline code, seeing that, lets the library finish.
#ifndef EVENTBUS_DETAIL_INLINE_H
#define EVENTBUS_DETAIL_INLINE_H

#include <eventbus/detail/layout.h>

#include <string.h>

EB_BEGIN_C

// The record of a head that is not first in its cell, or that the library must call; or zero.
EB_API uint32_t eb_detail_seek(eb_bus *bus, const eb_lane *lane, eb_address address);

// Finishes a delivery whose gate has been closed.
EB_API eb_status eb_detail_resume(eb_frame *frame, void *event);

// The eb_runner for any observers, whatever their tags.
EB_API eb_status eb_detail_run_any(eb_frame *frame, uint64_t gate, const eb_callee *callee,
                                   void *user, void *event);

// These are documented with their concepts, as eb_emit_raw(), eb_deliver_raw() and so on.
EB_API eb_status eb_detail_emit(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event);
EB_API eb_status eb_detail_deliver(eb_bus *bus, eb_address address, const eb_type *type,
                                   void *event);
EB_API eb_status eb_detail_store(eb_bus *bus, eb_address address, const eb_type *type,
                                 const void *event);

EB_DETAIL_INLINE eb_front *eb_detail_front(eb_bus *bus) {
    return (eb_front *)(void *)bus;
}

EB_DETAIL_INLINE eb_member *eb_detail_members(eb_list *list) {
    return (eb_member *)(void *)(list + 1);
}

typedef enum eb_route { EB_ROUTE_FOUND, EB_ROUTE_UNHEARD, EB_ROUTE_LIBRARY } eb_route;

// Finds the type's lane. EB_ROUTE_UNHEARD means that the bus has never seen its name.
EB_DETAIL_INLINE eb_route eb_detail_lane(eb_bus *bus, const eb_type *type, eb_purpose purpose,
                                         eb_lane **lane) {
    const uint64_t key = EB_DETAIL_LOAD(type->cache->key);
    if (EB_DETAIL_UNLIKELY(bus == NULL)) {
        return EB_ROUTE_LIBRARY;
    }
    const eb_front *front = eb_detail_front(bus);
    for (eb_lane *at = front->lanes[key & front->lane_mask]; EB_DETAIL_LIKELY(at != NULL);
         at = at->next) {
        if (EB_DETAIL_LIKELY(at->keys[purpose] == key)) {
            *lane = at;
            return EB_ROUTE_FOUND;
        }
        if ((uint32_t)at->keys[EB_TO_OPEN] == (uint32_t)key) {
            return EB_ROUTE_LIBRARY;
        }
    }
    return EB_DETAIL_LIKELY(key != 0 && !front->traced) ? EB_ROUTE_UNHEARD : EB_ROUTE_LIBRARY;
}

// A seat that an emit has found.
typedef struct eb_hit {
    eb_lane *lane;
    uint64_t place; // The low half of the gate.
    uint64_t callee;
    void *user; // With callee 0, a list, or NULL for an observer that the library must call.
} eb_hit;

EB_DETAIL_INLINE size_t eb_detail_place(const eb_lane *lane, eb_address address) {
    return (size_t)((address * lane->multiplier) >> lane->shift);
}

// A seat's callee and user as a hit has them.
EB_DETAIL_INLINE eb_seat eb_detail_unstamp(eb_seat seat) {
    const bool callable = (uint8_t)seat.stamp < EB_SEAT_CALLEES;
    seat.stamp = callable ? (uint8_t)seat.stamp : 0;
    seat.user = callable ? seat.user : NULL;
    return seat;
}

// Finds the seat of an address in `hit->lane`. False if it has no observer.
EB_DETAIL_INLINE bool eb_detail_find(eb_bus *bus, eb_address address, eb_hit *hit) {
    const eb_lane *lane = hit->lane;
    if (EB_DETAIL_UNLIKELY(address == EB_WORLD)) {
        hit->place = EB_GATE_RECORD;
        hit->callee = lane->world.stamp;
        hit->user = lane->world.user;
        return hit->callee != EB_SEAT_EMPTY;
    }
    hit->place = eb_detail_place(lane, address);
    const eb_seat *seat = NULL;
    if (EB_DETAIL_LIKELY(lane->seats != NULL)) {
        seat = &lane->seats[hit->place];
    } else if (lane->cells[hit->place] != 0) {
        seat = &eb_detail_front(bus)->seats[lane->cells[hit->place]];
    } else {
        return false;
    }
    hit->callee = seat->stamp ^ (address << EB_SEAT_BITS);
    hit->user = seat->user;
    if (EB_DETAIL_LIKELY(hit->callee < EB_SEAT_CALLEES)) {
        return true;
    }
    const uint32_t head = seat->stamp != EB_SEAT_EMPTY ? eb_detail_seek(bus, lane, address) : 0;
    if (EB_DETAIL_LIKELY(head == 0)) {
        return false;
    }
    const eb_seat found = eb_detail_unstamp(eb_detail_front(bus)->seats[head]);
    hit->place = EB_GATE_RECORD | head;
    hit->callee = found.stamp;
    hit->user = found.user;
    return true;
}

// Finds the seat for an inline delivery in the bus's first frame, if there may be one.
EB_DETAIL_INLINE eb_route eb_detail_route(eb_bus *bus, eb_address address, const eb_type *type,
                                          eb_hit *hit) {
    const eb_route route = eb_detail_lane(bus, type, EB_TO_DELIVER, &hit->lane);
    if (EB_DETAIL_UNLIKELY(route == EB_ROUTE_LIBRARY)) {
        return route;
    }
    if (route == EB_ROUTE_UNHEARD || !eb_detail_find(bus, address, hit)) {
        return EB_DETAIL_LIKELY(address != EB_ANY) ? EB_ROUTE_UNHEARD : EB_ROUTE_LIBRARY;
    }
    return EB_DETAIL_LIKELY(eb_detail_front(bus)->frame.gate == 0) ? EB_ROUTE_FOUND
                                                                   : EB_ROUTE_LIBRARY;
}

EB_DETAIL_INLINE void eb_detail_enter(eb_frame *frame, uint64_t gate, void *user) {
    frame->gate = gate;
    frame->ctx.user = user;
}

// Whether the observer that has just returned left its delivery inline.
EB_DETAIL_INLINE bool eb_detail_undisturbed(const eb_frame *frame) {
    return EB_DETAIL_LIKELY((frame->gate & EB_GATE_CLOSED) == 0);
}

EB_DETAIL_INLINE void eb_detail_invoke(const eb_callee *callee, void *event, eb_context *ctx) {
    if (EB_DETAIL_UNLIKELY(callee->tag == EB_TAG_RAW)) {
        ((void (*)(void *, eb_context *))callee->callback)(event, ctx);
    } else {
        callee->invoke(callee->callback, event, ctx);
    }
}

// Delivers to one observer: through `invoke`, or through its own invoker for NULL.
EB_DETAIL_INLINE eb_status eb_detail_run_one(eb_frame *frame, uint64_t gate,
                                             const eb_callee *callee, void *user, void *event,
                                             eb_invoker invoke) {
    eb_detail_enter(frame, gate, user);
    if (invoke != NULL) {
        invoke(callee->callback, event, &frame->ctx);
    } else {
        eb_detail_invoke(callee, event, &frame->ctx);
    }
    if (!eb_detail_undisturbed(frame)) {
        return eb_detail_resume(frame, event);
    }
    frame->gate = 0;
    return EB_OK;
}

// The same for a list that has a tag. `callees` is needed only without `invoke`.
EB_DETAIL_INLINE eb_status eb_detail_run_list(eb_frame *frame, uint64_t gate,
                                              const eb_callee *callees, eb_list *list, void *event,
                                              eb_invoker invoke) {
    gate = (gate & ~EB_GATE_PLACE) | EB_GATE_RECORD;
    const eb_member *member = eb_detail_members(list);
    const eb_member *end = member + list->count;
    do {
        eb_detail_enter(frame, gate | member->record, member->user);
        if (invoke != NULL) {
            invoke(member->callback, event, &frame->ctx);
        } else {
            eb_detail_invoke(&callees[member->callee], event, &frame->ctx);
        }
        if (!eb_detail_undisturbed(frame)) {
            return eb_detail_resume(frame, event);
        }
    } while (++member != end);
    frame->gate = 0;
    return EB_OK;
}

// Delivers to a seat that is not a sole observer with a typed emitter's tag. The compiler folds the
// emitter's invoker into the loop over a list.
EB_DETAIL_INLINE eb_status eb_detail_run_other(eb_frame *frame, uint64_t gate,
                                               const eb_callee *callee, void *user, void *event,
                                               uint32_t tag, eb_invoker invoke) {
    if (EB_DETAIL_LIKELY(callee->tag == EB_TAG_NOBODY && user != NULL &&
                         ((eb_list *)user)->tag == tag)) {
        return eb_detail_run_list(frame, gate, NULL, (eb_list *)user, event, invoke);
    }
    return eb_detail_run_any(frame, gate, callee, user, event);
}

// eb_detail_run_other() for one type, kept out of the emitter's code.
typedef eb_status (*eb_runner)(eb_frame *frame, uint64_t gate, const eb_callee *callee, void *user,
                               void *event);

// Delivers to a seat, in a frame that is free.
EB_DETAIL_INLINE eb_status eb_detail_run(eb_frame *frame, eb_address address, const eb_hit *hit,
                                         uint64_t borrowed, void *event, uint32_t tag,
                                         eb_invoker invoke, eb_runner run_other) {
    const eb_callee *callee = &hit->lane->callees[hit->callee];
    const uint64_t gate = hit->lane->gate | hit->place | borrowed;
    frame->ctx.address = address;
    frame->ctx.target = address;
    if (EB_DETAIL_UNLIKELY(invoke != NULL ? callee->tag != tag : hit->callee == 0)) {
        // Lists are usual at EB_WORLD, so an emit that names it gets the loop in place.
        return invoke != NULL && EB_DETAIL_CONSTANT(address) && address == EB_WORLD
                   ? eb_detail_run_other(frame, gate, callee, hit->user, event, tag, invoke)
                   : run_other(frame, gate, callee, hit->user, event);
    }
    return eb_detail_run_one(frame, gate, callee, hit->user, event, invoke);
}

// eb_swap_catcher(), for just before and just after eb_detail_run().
EB_DETAIL_INLINE struct eb_catcher *eb_detail_swap_catcher(eb_bus *bus,
                                                           struct eb_catcher *catcher) {
    struct eb_catcher *old = eb_detail_front(bus)->catcher;
    eb_detail_front(bus)->catcher = catcher;
    return old;
}

// eb_deliver(), for a typed emitter.
EB_DETAIL_INLINE eb_status eb_detail_lend(eb_bus *bus, eb_address address, const eb_type *type,
                                          void *event, eb_invoker invoke, eb_runner run_other) {
    eb_hit hit = {NULL, 0, 0, NULL};
    const eb_route route = eb_detail_route(bus, address, type, &hit);
    if (EB_DETAIL_UNLIKELY(route == EB_ROUTE_LIBRARY || event == NULL)) {
        return eb_detail_deliver(bus, address, type, event);
    }
    if (route == EB_ROUTE_UNHEARD) {
        return EB_OK;
    }
    return eb_detail_run(&eb_detail_front(bus)->frame, address, &hit, EB_GATE_BORROWED, event,
                         EB_DETAIL_LOAD(type->cache->tag), invoke, run_other);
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
    if (EB_DETAIL_UNLIKELY(eb_detail_lane(bus, type, EB_TO_ENQUEUE, &lane) != EB_ROUTE_FOUND ||
                           address == EB_ANY || eb_detail_room(bus) < size)) {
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
