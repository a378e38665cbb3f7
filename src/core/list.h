// Lists of observers, and the snapshots that deliveries take of them.
//
// A snapshot copies nothing. It pins the list and remembers its length. A removal only changes the
// observer's generation, and an addition only appends. Anything more, such as sorting, is done to
// an unpinned list or to a fresh copy, so a suspended delivery holds up nobody.
#ifndef EB_CORE_LIST_H
#define EB_CORE_LIST_H

#include "core/record.h"

typedef struct eb_snapshot {
    eb_list *list; // NULL for a sole observer, or none.
    uint32_t at;
    uint32_t end;
    eb_member sole;
} eb_snapshot;

// Adds an observer to a head. If the head is a sole observer, a list takes its place.
bool eb_list_join(eb_bus *bus, uint32_t head, uint32_t number, int priority);

// Accounts for a member that has been removed. The last one left becomes the head again.
void eb_list_leave(eb_bus *bus, uint32_t head, bool once);

// Frees a list that has lost its head, as soon as no snapshot reads it.
void eb_list_retire(eb_bus *bus, eb_list *list);

// Readies a list that nothing is reading for inline deliveries. False if a member runs once.
bool eb_list_tidy(eb_bus *bus, eb_list *list, const eb_callee *callees);

// A snapshot of a head, or of nothing for zero, in the order that it has.
void eb_snapshot_take(eb_bus *bus, uint32_t head, eb_snapshot *snapshot);

void eb_list_unpin(eb_bus *bus, eb_list *list);

// Leaves the snapshot empty.
EB_DETAIL_INLINE void eb_snapshot_release(eb_bus *bus, eb_snapshot *snapshot) {
    if (snapshot->list != NULL) {
        eb_list_unpin(bus, snapshot->list);
        snapshot->list = NULL;
    }
    snapshot->at = snapshot->end = 0;
}

// A snapshot in running order. If there is no memory for that, it is empty and this is false.
bool eb_snapshot_ordered(eb_bus *bus, uint32_t head, eb_snapshot *snapshot);

EB_DETAIL_INLINE bool eb_member_is_live(const eb_slots *records, const eb_member *member) {
    return ((const eb_record *)records->records)[member->record].slot.generation ==
           member->generation;
}

// Skips the removed, and gives the next member without taking it, or NULL.
EB_DETAIL_INLINE const eb_member *eb_snapshot_peek(const eb_slots *records, eb_snapshot *snapshot) {
    const eb_member *members =
        snapshot->list != NULL ? eb_detail_members(snapshot->list) : &snapshot->sole;
    for (; snapshot->at < snapshot->end; snapshot->at++) {
        if (EB_LIKELY(eb_member_is_live(records, &members[snapshot->at]))) {
            return &members[snapshot->at];
        }
    }
    return NULL;
}

#endif
