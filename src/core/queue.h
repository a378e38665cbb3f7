// The deferred queue: entries in pages that never move, so an event is delivered where it lies.
//
// Every entry has a position, which only ever grows. It orders entries against despawn marks and
// the end of a pass, and is the ticket that a tracer sees.
#ifndef EB_CORE_QUEUE_H
#define EB_CORE_QUEUE_H

#include "core/marks.h"
#include "core/parcel.h"

// An entry's `state`.
enum { EB_ENTRY_PLAIN, EB_ENTRY_REFERENCE, EB_ENTRY_DEAD };

// Something that keeps its events elsewhere, and puts only their handles in the queue. Its
// functions call no user code but a copy hook.
typedef struct eb_source {
    // The event, or NULL if the handle has been withdrawn.
    eb_parcel *(*peek)(eb_bus *bus, uint64_t handle);
    // Hands the event over for delivery. NULL means no memory, and nothing has changed.
    eb_parcel *(*take)(eb_bus *bus, uint64_t handle);
    // Gives up an event that will not be delivered.
    void (*discard)(eb_bus *bus, uint64_t handle);
} eb_source;

// The payload of an EB_ENTRY_REFERENCE.
typedef struct eb_reference {
    const eb_source *source;
    uint64_t handle;
} eb_reference;

typedef struct eb_page {
    struct eb_page *next;
    unsigned char *end; // Of its entries, once it is not the last page.
    uint64_t origin;    // An entry's position is this plus its address in memory.
    uint32_t bytes;
    uint32_t
        pins; // One while it is in the queue, and one for each pass that is delivering from it.
} eb_page;

typedef struct eb_queue {
    eb_page *first;
    unsigned char *head; // The oldest entry. It may be at the end of the first page.
    eb_page *last;
    eb_marks marks;
    uint64_t dropped;
} eb_queue;

// Points at an entry, or at none. Nothing may be added or dispatched while one is in use.
typedef struct eb_queue_cursor {
    eb_page *page;
    eb_queued *entry;
} eb_queue_cursor;

typedef enum eb_fate {
    EB_FATE_WAITING,
    EB_FATE_DESPAWNED, // Covered by a mark, and not yet counted as dropped.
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

// Makes room for an entry of `size` bytes at any alignment. False if there is no memory.
bool eb_queue_make_room(eb_bus *bus, size_t size, size_t alignment);

// Adds an entry, for which there must be room, and returns its payload.
void *eb_queue_append(eb_bus *bus, eb_channel *channel, eb_address address, size_t size,
                      size_t alignment);

// The same two steps for a reference. The second returns the entry's position.
bool eb_queue_make_room_to_refer(eb_bus *bus);
uint64_t eb_queue_refer(eb_bus *bus, eb_channel *channel, eb_address address,
                        eb_reference reference);

// Checks an event that is about to be stored, and opens its channel. EB_DEAD if the host says so.
eb_status eb_queue_admit(eb_bus *bus, eb_address address, const eb_type *type, const void *event,
                         eb_channel **channel);

// Queues an event that was admitted, through the hooks of `type`. A refusal is logged.
eb_status eb_queue_store(eb_bus *bus, eb_channel *channel, eb_address address, const eb_type *type,
                         const void *event, eb_transfer transfer);

// These may doom, and do not reap.
void eb_queue_drop(eb_bus *bus, const eb_queue_cursor *cursor);
void eb_queue_clear(eb_bus *bus, bool entities_only);
void eb_queue_purge(eb_bus *bus, const eb_channel *channel);

// Drops what is queued for an entity.
void eb_queue_despawn(eb_bus *bus, eb_address entity);

bool eb_queue_holds(eb_bus *bus, const eb_channel *channel);
void eb_queue_free(eb_bus *bus);

#endif
