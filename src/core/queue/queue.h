// The deferred queue: entries in pages that never move, so an event is delivered where it lies.
//
// Every entry has a position, which only ever grows. It orders entries against despawn cutoffs and
// the end of a pass, and is the ticket that a tracer sees.
#ifndef EB_CORE_QUEUE_QUEUE_H
#define EB_CORE_QUEUE_QUEUE_H

#include "core/lifetime/parcel.h"
#include "core/queue/cutoffs.h"

// An entry's `state`. Only eb_queue_oldest() ever gives a run. EB_ENTRY_DESPAWN is a
// plain entry of eb_despawn_later().
enum { EB_ENTRY_PLAIN, EB_ENTRY_REFERENCE, EB_ENTRY_DEAD, EB_ENTRY_DESPAWN, EB_ENTRY_RUN };

// The event that a reference stands for.
typedef struct eb_waiting {
    void *event;        // NULL if the reference has been withdrawn.
    eb_tenure *repeats; // Set if it stays in this tenure's parcel, and a delivery needs a copy.
} eb_waiting;

// The payload of an EB_ENTRY_REFERENCE. Its source may put more behind it.
typedef struct eb_reference {
    const struct eb_source *source;
    uint64_t handle;
} eb_reference;

// Something that has a say in its events until their turn. Its functions call no user code.
typedef struct eb_source {
    eb_waiting (*peek)(eb_bus *bus, eb_reference *reference);
    // The entry is leaving the queue. This hands the event's parcel over, or gives NULL if that
    // repeats or the event lies in the entry.
    eb_parcel *(*take)(eb_bus *bus, eb_reference *reference);
    // Optional: both in one step, for an event that waits and lies in the entry. Else it gives NULL
    // and does nothing. It leaves no cleanup.
    void *(*take_carried)(eb_bus *bus, eb_reference *reference);
} eb_source;

// An EB_ENTRY_RUN is several plain entries in a form that only its writer knows.
typedef struct eb_run_hooks {
    void (*unpack)(eb_queued *run); // Into those entries, in place.
    // Delivers the run at the queue's head and gives its length, or unpacks it and gives zero. This
    // may call the host, so the page must be pinned.
    size_t (*dispatch)(eb_bus *bus, eb_queued *run, size_t budget);
} eb_run_hooks;

typedef struct eb_page {
    struct eb_page *next;
    unsigned char *end; // Of its entries, once it is not the last page.
    uint64_t origin;    // An entry's position is this plus its address in memory.
    uint32_t bytes;
    uint32_t pins; // One while it is in the queue, and one for each pass that delivers from it.
} eb_page;

typedef struct eb_queue {
    eb_page *first;
    unsigned char *head; // The oldest entry. It may be at the end of the first page.
    eb_page *last;
    const eb_run_hooks *runs; // Set with the first run.
    eb_cutoffs cutoffs;
    uint64_t dropped;
    uint64_t skipped;
    // No event before this entry still waits. It is stale once the head has reached its position.
    eb_page *searched_page;
    unsigned char *searched;
    uint64_t searched_position;
} eb_queue;

// Points at an entry, or at none. Nothing may be added or dispatched while one is in use.
typedef struct eb_queue_cursor {
    eb_page *page;
    eb_queued *entry;
} eb_queue_cursor;

typedef enum eb_fate {
    EB_FATE_WAITING,
    EB_FATE_DESPAWNED, // Covered by a cutoff, and not yet counted as dropped.
    EB_FATE_GONE,      // Dropped or withdrawn.
} eb_fate;

EB_DETAIL_INLINE uint64_t eb_position(const eb_page *page, const void *entry) {
    return page->origin + (uintptr_t)entry;
}

EB_DETAIL_INLINE void *eb_entry_payload(eb_queued *entry) {
    return (char *)entry + entry->offset;
}

// The position that the next entry will have, or a lower one if that starts a page.
uint64_t eb_queue_end(const eb_bus *bus);

eb_queue_cursor eb_queue_first(const eb_bus *bus);
void eb_queue_step(const eb_bus *bus, eb_queue_cursor *cursor);

eb_fate eb_queue_fate(eb_bus *bus, const eb_queue_cursor *cursor);

// The oldest entry, with the head moved on to it and the pages before it recycled.
eb_queue_cursor eb_queue_oldest(eb_bus *bus);

void eb_page_unpin(eb_bus *bus, eb_page *page);

// The room that an entry needs for a payload of this size and alignment.
static inline size_t eb_queue_room_for(size_t size, size_t alignment) {
    const size_t padding = alignment > EB_QUEUED_ALIGNMENT ? alignment - EB_QUEUED_ALIGNMENT : 0;
    return eb_align_up(EB_QUEUED_HEADER + padding + size, EB_QUEUED_ALIGNMENT);
}

// Makes room, in one piece, for entries that need this much in all. False if there is no memory.
bool eb_queue_reserve(eb_bus *bus, size_t needed);

// For a layer that writes whole entries into that room: they end here.
EB_DETAIL_INLINE void eb_queue_written(eb_bus *bus, unsigned char *end) {
    eb_detail_front(bus)->tail = end;
}

// Call this before writing a run.
void eb_queue_allow_runs(eb_bus *bus, const eb_run_hooks *hooks);

// Queues a copy of an event that has no hooks. A failure is not logged.
eb_status eb_queue_store(eb_bus *bus, eb_channel *channel, eb_address address, const void *event);

// The two steps of queueing a reference. The first gives false if there is no memory, and the
// second returns the entry's position.
bool eb_queue_make_room_to_refer(eb_bus *bus);
uint64_t eb_queue_refer(eb_bus *bus, eb_channel *channel, eb_address address,
                        eb_reference reference);

// Both steps, for a reference of `size` bytes that the caller then fills in. NULL without memory.
void *eb_queue_add_reference(eb_bus *bus, eb_channel *channel, eb_address address, size_t size);

// Count events that were dropped outside the queue. The second is for those that a stall skipped.
void eb_count_dropped(eb_bus *bus, uint64_t count);
void eb_count_skipped(eb_bus *bus, uint64_t count);

// These may leave cleanups.
void eb_queue_drop(eb_bus *bus, const eb_queue_cursor *cursor);
void eb_queue_clear(eb_bus *bus, bool entities_only);
void eb_queue_purge(eb_bus *bus, const eb_channel *channel);

// Drops an event if it waits, and says so. That does not count as dropped, and may leave a cleanup.
bool eb_queue_cancel(eb_bus *bus, const eb_queue_cursor *cursor);

// Kills the entries from a position on, and neither counts them nor releases what they refer to.
void eb_queue_take_back(eb_bus *bus, uint64_t position);

// Drops what is queued for an entity.
void eb_queue_despawn(eb_bus *bus, eb_address entity);

// Whether any event waits, or any of one channel.
bool eb_queue_any_waiting(eb_bus *bus);
bool eb_queue_holds(eb_bus *bus, const eb_channel *channel);
void eb_queue_free(eb_bus *bus);

#endif
