// One clock's timers in the order of their ticks, and then of their ages.
//
// Most wait unsorted in a wheel, where adding and removing take constant time. As the clock nears a
// bucket, its timers move to finer ones, and at last to a small heap that gives the exact order.
#ifndef EB_FRAME_SCHEDULE_H
#define EB_FRAME_SCHEDULE_H

#include "base/array.h"
#include "base/slots.h"

// The start of a record that can be scheduled.
typedef struct eb_due {
    eb_slot slot; // The key, without its top bit, is the record's age.
    uint64_t tick;
    uint32_t before; // In its bucket.
    uint32_t after;
    uint32_t place; // Its bucket, or EB_BUCKETS plus its place in the heap.
} eb_due;

static inline uint64_t eb_age_of(uint64_t key) {
    return key & UINT64_MAX >> 1;
}

typedef struct eb_turn {
    uint64_t tick;
    uint64_t age;
    uint32_t number;
} eb_turn;

// The finest bucket spans 2^22 ticks, about a millisecond, and each level's are 64 times as wide.
enum { EB_GRAIN_BITS = 22, EB_LEVEL_BITS = 6, EB_LEVELS = 7 };
enum { EB_LEVEL_WIDTH = 1 << EB_LEVEL_BITS, EB_BUCKETS = EB_LEVELS * EB_LEVEL_WIDTH };

typedef struct eb_schedule {
    const eb_slots *records;
    size_t members;  // The records that may be added. The heap has room for them all.
    uint64_t cursor; // The heap has the records up to this grain, and the wheel has the rest.
    EB_ARRAY(eb_turn) heap;
    uint64_t occupied[EB_LEVELS]; // A bit for each bucket.
    uint32_t buckets[EB_BUCKETS];
} eb_schedule;

// Makes room for this many more members.
static inline bool eb_schedule_reserve(eb_memory *memory, eb_schedule *self, size_t more) {
    return eb_array_reserve(memory, &self->heap, self->members + more);
}

// Counts a new member, for which there must be room. `now` is the clock's tick.
static inline void eb_schedule_join(eb_schedule *self, uint64_t now) {
    if (self->members++ == 0) {
        self->cursor = now >> EB_GRAIN_BITS;
    }
}

static inline eb_due *eb_due_at(const eb_schedule *self, uint32_t number) {
    return eb_slots_at(self->records, number);
}

static inline unsigned eb_highest_bit(uint64_t bits) {
#if defined(EB_DETAIL_GNU)
    return 63 - (unsigned)__builtin_clzll(bits);
#else
    unsigned bit = 0;
    while ((bits >>= 1) != 0) {
        bit++;
    }
    return bit;
#endif
}

void eb_heap_add(eb_schedule *self, uint32_t number);
void eb_heap_remove(eb_schedule *self, size_t place);

// A record's level is that of the highest digit in which its grain differs from the cursor.
EB_DETAIL_INLINE void eb_schedule_add(eb_schedule *self, uint32_t number, eb_due *due,
                                      uint64_t tick) {
    const uint64_t grain = tick >> EB_GRAIN_BITS;
    due->tick = tick;
    if (grain <= self->cursor) {
        eb_heap_add(self, number);
        return;
    }
    const unsigned level = eb_highest_bit(grain ^ self->cursor) / EB_LEVEL_BITS;
    const unsigned digit = (unsigned)(grain >> level * EB_LEVEL_BITS) % EB_LEVEL_WIDTH;
    const uint32_t bucket = level * EB_LEVEL_WIDTH + digit;
    const uint32_t after = self->buckets[bucket];
    due->place = bucket;
    due->before = 0;
    due->after = after;
    eb_due_at(self, after)->before = number; // Record 0 is there to be written to.
    self->buckets[bucket] = number;
    self->occupied[level] |= UINT64_C(1) << digit;
}

EB_DETAIL_INLINE void eb_schedule_remove(eb_schedule *self, const eb_due *due) {
    if (due->place >= EB_BUCKETS) {
        eb_heap_remove(self, due->place - EB_BUCKETS);
        return;
    }
    eb_due_at(self, due->after)->before = due->before;
    if (due->before != 0) {
        eb_due_at(self, due->before)->after = due->after;
        return;
    }
    self->buckets[due->place] = due->after;
    self->occupied[due->place / EB_LEVEL_WIDTH] ^= (uint64_t)(due->after == 0)
                                                   << due->place % EB_LEVEL_WIDTH;
}

// The soonest turn if it is at or before `tick`, or else NULL. It lasts until the next change.
const eb_turn *eb_schedule_soonest(eb_schedule *self, uint64_t tick);

#endif
