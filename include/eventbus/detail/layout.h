// The parts of a bus that inline code reads. None of this is API, but it is part of the ABI:
// changing a layout here needs a new soname. docs/architecture.md explains the words.
#ifndef EVENTBUS_DETAIL_LAYOUT_H
#define EVENTBUS_DETAIL_LAYOUT_H

#include <eventbus/type.h>

EB_BEGIN_C

// The start of every record in a slot store. Records are numbered from 1.
typedef struct eb_slot {
    uint64_t key;
    uint32_t next;       // The next record in a cell's chain, or in the free list.
    uint32_t generation; // Odd while the record is live.
} eb_slot;

// A typed callback's tag is a hash of its struct's spelling, and is neither of these.
enum { EB_TAG_RAW = 1, EB_TAG_UNSPELLED };

// A callback, the way to call it, and its priority. Observers of a type that agree on all three
// share one. Callee 0 does nothing.
typedef struct eb_callee {
    eb_slot slot;
    eb_callback callback;
    uint32_t tag; // Equals an emitter's tag if that emitter's cast of `callback` is right.
    uint32_t users;
    eb_invoker invoke; // From the observer's own module, so it lives as long as the callback.
    int64_t priority;
    uint64_t padding[2]; // A size of 64 takes one instruction less to index.
} eb_callee;

// All that an emit needs of an address: its only observer's callee and user. With callee 0, `user`
// is a list of observers, or NULL for none. In a lane's table, `callee` is XORed with the
// spread of the address that has the seat, so that for any other it comes out past the mask.
typedef struct eb_seat {
    uint64_t callee;
    void *user;
} eb_seat;

typedef struct eb_member {
    eb_callback callback;
    void *user;
    unsigned callee : 31;
    unsigned ends_list : 1; // It is the last member of a ready list.
    uint32_t record;
    int32_t priority;
    // The record's, until the observer is removed. One less if it comes last of all.
    uint32_t generation;
} eb_member;

// The observers that share a type and an address. Its members follow it in memory.
typedef struct eb_list {
    EB_DETAIL_ALIGNAS(8) uint32_t count;
    uint32_t tag; // If it is ready, and all its members must run and have this tag. Else zero.
    // The members are in order, none runs once, and those that must not run have callee 0.
    bool ready;
    uint32_t sorted; // This many members are in running order.
    uint32_t once;   // Live members that run once.
    uint32_t live;
    uint32_t capacity;
    uint32_t pins; // One for its head, and one for each snapshot. Those keep its members in place.
} eb_list;

typedef enum eb_purpose {
    EB_TO_EMIT,
    EB_TO_DELIVER,
    EB_TO_ENQUEUE,
    EB_TO_OPEN,
    EB_PURPOSES,
} eb_purpose;

// The start of what a bus keeps for one type. A send at EB_WORLD reads only its first cache line.
typedef struct eb_lane {
    eb_seat world;
    eb_callee *callees;
    eb_list *any; // The observers of EB_ANY, or NULL.
    // The low half of each hashes the name. The high half adds the layout, or is zero if the
    // purpose needs the library.
    uint64_t keys[EB_PURPOSES];
    struct eb_lane *next; // In its cell of the bus's table.
    eb_seat *seats;
    // If the type has few of the ids in their range, the number of each place's seat, or zero. A
    // table of mostly empty seats would push more out of the cache than this second step costs.
    void *places;
    uint64_t multiplier;
    uint32_t mask;
    uint8_t rotation;
    bool wide;    // The places have 32 bits each. While 16 will do, they take half the cache.
    bool crowded; // Some addresses found their seat taken.
} eb_lane;

// A queued event. Its payload is `offset` bytes on, and the next entry `size` bytes on.
typedef struct eb_queued {
    eb_address address;
    eb_lane *lane;
    uint32_t size;
    uint16_t offset;
    uint16_t state;
} eb_queued;

enum { EB_QUEUED_ALIGNMENT = 8, EB_QUEUED_HEADER = 24 };

// The start of a delivery: what it writes down so that it can be pinned at any moment.
typedef struct eb_trip {
    eb_context ctx;
    // Where its observers' sends will run. NULL if the library must see to that, and the trip
    // itself once it is pinned.
    struct eb_trip *deeper;
    eb_bus *bus;
    eb_lane *lane;
    eb_address address; // This and `bus` are copies, since observers can write to the context.
    // These two are zero between deliveries, so that the usual emit writes neither.
    const eb_member *running; // NULL for a sole observer.
    bool in_place;            // The event is no emit's.
    struct eb_catcher *catcher;
} eb_trip;

// The start of a bus.
typedef struct eb_front {
    eb_trip *next;   // Where the next delivery will run. Never NULL.
    eb_lane **lanes; // No cell is empty: each ends in a lane that has no type.
    size_t lane_mask;
    uint32_t sealed;     // While it is not zero, the bus refuses every change.
    uint32_t restricted; // Reasons to refuse an address or an owner. Each seal is one.
    bool traced;
    bool watched;        // Traced or monitored: the library sees every send.
    bool knows_deaths;   // The host has `is_alive` or `free_entity`.
    unsigned char *tail; // The free part of the queue's last page.
    unsigned char *limit;
} eb_front;

EB_END_C

#endif
