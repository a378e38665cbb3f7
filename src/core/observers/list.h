// Lists of observers, and the snapshots that pinned deliveries have of them.
//
// A snapshot copies nothing. It pins the list and remembers its length. A removal only changes the
// observer's generation, and an addition only appends. Anything more, such as sorting, is done to
// an unpinned list or to a fresh copy, so a suspended delivery holds up nobody.
#ifndef EB_CORE_OBSERVERS_LIST_H
#define EB_CORE_OBSERVERS_LIST_H

#include "core/bus.h"

typedef struct eb_snapshot {
    eb_list *list; // NULL for a sole observer, or none.
    uint32_t at;
    uint32_t end;
    uint32_t record; // The sole observer.
    uint32_t generation;
} eb_snapshot;

// Adds an observer to a head. If the head is a sole observer, or zero, a list takes its place.
bool eb_list_join(eb_bus *bus, uint32_t head, uint32_t number);

// Accounts for a member that has been removed. The last one left becomes the head again.
void eb_list_leave(eb_bus *bus, uint32_t head, bool once);

// For a snapshot that ends, or a head that lets its list go. The last one frees the list.
void eb_list_unpin(eb_bus *bus, eb_list *list);

// Puts a head's list in running order, and makes it ready unless a member runs once. The head may
// get another list. False if that needs memory and there is none.
bool eb_list_tidy(eb_bus *bus, uint32_t head);

// Takes a snapshot of a head, or of nothing for zero, in the order that it has.
EB_DETAIL_INLINE void eb_snapshot_take(const eb_bus *bus, eb_snapshot *snapshot, uint32_t head) {
    *snapshot = (eb_snapshot){0};
    if (head == 0) {
        return;
    }
    const eb_record *record = eb_record_at(bus, head);
    if (eb_is_list(record)) {
        snapshot->list = record->user;
        snapshot->list->pins++;
        snapshot->end = snapshot->list->count;
    } else {
        snapshot->end = 1;
        snapshot->record = head;
        snapshot->generation = record->slot.generation;
    }
}

// Leaves the snapshot empty.
EB_DETAIL_INLINE void eb_snapshot_release(eb_bus *bus, eb_snapshot *snapshot) {
    if (snapshot->list != NULL) {
        eb_list_unpin(bus, snapshot->list);
    }
    *snapshot = (eb_snapshot){0};
}

// Whether an observer is still there. A trim may have cut off the record of one that is not.
EB_DETAIL_INLINE bool eb_is_live(const eb_bus *bus, uint32_t record, uint32_t generation) {
    return EB_LIKELY(record < bus->records.end) &&
           eb_record_at(bus, record)->slot.generation == generation;
}

EB_DETAIL_INLINE bool eb_member_is_live(const eb_bus *bus, const eb_member *member) {
    return eb_is_live(bus, member->record, member->generation | 1);
}

// A member's priority, which may be EB_PRIORITY_LAST.
EB_DETAIL_INLINE int64_t eb_rank_of(const eb_member *member) {
    return (int64_t)member->priority - (~member->generation & 1);
}

// Has the next delivery tidy the list first.
EB_DETAIL_INLINE void eb_list_disturb(eb_list *list) {
    list->ready = false;
    list->tag = 0;
}

// Skips the removed, and gives the record of the next observer without taking it, or zero.
EB_DETAIL_INLINE uint32_t eb_snapshot_peek(const eb_bus *bus, eb_snapshot *snapshot) {
    if (snapshot->list == NULL) {
        return snapshot->at < snapshot->end &&
                       eb_is_live(bus, snapshot->record, snapshot->generation)
                   ? snapshot->record
                   : 0;
    }
    for (const eb_member *members = eb_detail_members(snapshot->list); snapshot->at < snapshot->end;
         snapshot->at++) {
        if (EB_LIKELY(eb_member_is_live(bus, &members[snapshot->at]))) {
            return members[snapshot->at].record;
        }
    }
    return 0;
}

EB_DETAIL_INLINE const eb_callee *eb_callee_of(const eb_bus *bus, const eb_record *record) {
    return &eb_channel_at(bus, record->channel)->lane.callees[record->callee];
}

#endif
