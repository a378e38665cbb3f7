// The generational slot store. Records start with an eb_slot, are numbered from 1, and move when
// the store grows: across a callback, hold a number or a handle and not a pointer.
#ifndef EB_BASE_SLOTS_H
#define EB_BASE_SLOTS_H

#include "base/memory.h"

#include <eventbus/detail/layout.h>

typedef struct eb_slots {
    void *records; // Each starts with an eb_slot.
    uint32_t stride;
    uint32_t capacity;
    uint32_t end; // One past the last record ever handed out.
    uint32_t free;
    uint32_t oldest; // The highest generation of a record that was cut off the end.
} eb_slots;

#define EB_MAX_SLOTS ((uint32_t)1 << 30)

#define EB_SLOTS(type) ((eb_slots){.stride = sizeof(type), .end = 1})

// Makes room for `total` records at one time.
bool eb_slots_reserve(eb_memory *memory, eb_slots *slots, size_t total);
void eb_slots_free(eb_memory *memory, eb_slots *slots);

// Cuts the free records off the end, so that a walk to `end` is as short as it can be. Stale
// handles stay stale. The second also gives their memory back, and may move the others.
void eb_slots_shorten(eb_slots *slots);
void eb_slots_trim(eb_memory *memory, eb_slots *slots);

// Hands out a record that has never been used, or zero.
uint32_t eb_slots_extend(eb_memory *memory, eb_slots *slots);

EB_DETAIL_INLINE void *eb_slots_at(const eb_slots *slots, uint32_t number) {
    return (char *)slots->records + (size_t)number * slots->stride;
}

// The record of a number from 1 to `end - 1` if it is live, else NULL.
EB_DETAIL_INLINE void *eb_slots_live(const eb_slots *slots, uint32_t number) {
    eb_slot *slot = eb_slots_at(slots, number);
    return slot->generation & 1 ? slot : NULL;
}

// The number of a new record, or zero. Only its generation is set.
EB_DETAIL_INLINE uint32_t eb_slots_take(eb_memory *memory, eb_slots *slots) {
    const uint32_t number = slots->free;
    if (EB_UNLIKELY(number == 0)) {
        return eb_slots_extend(memory, slots);
    }
    eb_slot *slot = eb_slots_at(slots, number);
    slots->free = slot->next;
    slot->generation++;
    return number;
}

// A record whose generations have run out is retired, so that no stale handle ever matches.
EB_DETAIL_INLINE void eb_slots_give_at(eb_slots *slots, eb_slot *slot, uint32_t number) {
    if (EB_LIKELY(++slot->generation != 0)) {
        slot->next = slots->free;
        slots->free = number;
    }
}

EB_DETAIL_INLINE void eb_slots_give(eb_slots *slots, uint32_t number) {
    eb_slots_give_at(slots, eb_slots_at(slots, number), number);
}

// A handle is never zero, and goes stale when its record is given back.
EB_DETAIL_INLINE uint64_t eb_handle_of(uint32_t generation, uint32_t number) {
    return (uint64_t)generation << 32 | number;
}

EB_DETAIL_INLINE uint64_t eb_slots_handle(const eb_slots *slots, uint32_t number) {
    return eb_handle_of(((const eb_slot *)eb_slots_at(slots, number))->generation, number);
}

// The number behind a handle, or zero if the handle is stale or was never one.
EB_DETAIL_INLINE uint32_t eb_slots_resolve(const eb_slots *slots, uint64_t handle) {
    const uint32_t number = (uint32_t)handle;
    const bool plausible = number != 0 && number < slots->end && (handle >> 32 & 1) != 0;
    return plausible && eb_slots_handle(slots, number) == handle ? number : 0;
}

#endif
