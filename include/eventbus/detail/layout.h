// The parts of a bus that inline code reads. None of this is API, but it is part of the ABI:
// changing a layout here needs a new soname.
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

// A typed callback's tag is a hash of its struct's spelling, and is none of these.
enum { EB_TAG_NOBODY = 1, EB_TAG_RAW, EB_TAG_UNSPELLED, EB_TAG_UNTIDY };

// A callback and the way to call it. All of a type's observers that have it share one record.
typedef struct eb_callee {
    eb_slot slot;
    eb_callback callback;
    eb_invoker invoke; // From the observer's own module, so it lives as long as the callback.
    uint32_t tag;      // Equals an emitter's tag if that emitter's cast of `callback` is right.
    uint32_t users;
} eb_callee;

// All that an emit needs of an address, in a quarter of a cache line.
//
// The stamp is the address shifted left by a byte, with a callee's number in that byte. The byte
// that is lost is not missed: in a table of 256 seats or more with an odd multiplier, addresses
// that differ only there have different seats. Callee 0 means that `user` is a list.
typedef struct eb_seat {
    uint64_t stamp;
    void *user;
} eb_seat;

// Callees from EB_SEAT_CALLEES on, and observers that run once, are left to the library. Their
// stamps hold that number.
enum { EB_SEAT_BITS = 8, EB_SEAT_CALLEES = (1 << EB_SEAT_BITS) - 2 };
#define EB_SEAT_EMPTY UINT64_MAX

typedef struct eb_member {
    eb_callback callback;
    void *user;
    uint32_t callee;
    uint32_t record;
    uint32_t generation; // Differs from the record's once the observer is removed.
    int priority;
} eb_member;

// The observers that share a type and an address. Its members follow it in memory.
typedef struct eb_list {
    EB_DETAIL_ALIGNAS(8) uint32_t count;
    // EB_TAG_UNTIDY after a change, and while any member runs once. Otherwise the members are all
    // live and in order, and this is the tag that they share, or EB_TAG_NOBODY.
    uint32_t tag;
    uint32_t sorted; // This many members are in running order.

    uint32_t once; // Live members that run once.
    uint32_t live;
    uint32_t capacity;
    uint32_t pins; // Snapshots that read it. A pinned list is only ever appended to.
    bool retired;  // Replaced, and waiting for its last pin to go.
} eb_list;

typedef enum eb_purpose { EB_TO_DELIVER, EB_TO_ENQUEUE, EB_TO_OPEN, EB_PURPOSES } eb_purpose;

// The start of what a bus keeps for one type.
typedef struct eb_lane {
    // The low half of each hashes the name. The high half adds the layout, or is zero if the
    // purpose needs the library.
    uint64_t keys[EB_PURPOSES];
    // A copy of the seat of each cell's first head, which saves a cache miss. A large table with
    // few heads has none: there the copies would cost more misses than they save.
    eb_seat *seats;
    const uint32_t *cells;
    uint64_t multiplier;
    uint32_t shift;
    uint64_t gate; // The type's part of a frame's gate.
    eb_callee *callees;
    void *lease;          // The event that the pool keeps for inline emits, or NULL.
    eb_seat world;        // Empty, or unstamped.
    struct eb_lane *next; // In its cell of the bus's table.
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

// Where an inline delivery runs. Its gate is zero while it is free, or closed, or else says which
// observer is running: the type in the high half, and the number of its seat in the low one.
typedef struct eb_frame {
    eb_context ctx;
    uint64_t gate;
} eb_frame;

#define EB_GATE_PLACE (((uint64_t)1 << 30) - 1)
#define EB_GATE_RECORD ((uint64_t)1 << 30)   // The place is a record, or zero for EB_WORLD's head.
#define EB_GATE_BORROWED ((uint64_t)1 << 31) // The event is not the lane's lease.
#define EB_GATE_CLOSED ((uint64_t)1 << 63)

// The start of a bus.
typedef struct eb_front {
    eb_frame frame;
    eb_lane **lanes;
    size_t lane_mask;
    eb_seat *seats; // One for each record. The first is empty.
    bool traced;
    unsigned char *tail; // The free part of the queue's last page.
    unsigned char *limit;
    struct eb_catcher *catcher; // Of the next delivery, or of the one that runs in `frame`.
} eb_front;

EB_END_C

#endif
