#include "base/slots.h"

#include <string.h>

static bool resize(eb_memory *memory, eb_slots *slots, size_t capacity) {
    char *records = capacity <= EB_MAX_SLOTS && capacity <= SIZE_MAX / slots->stride
                        ? eb_memory_take(memory, capacity * slots->stride, EB_MAX_ALIGNMENT)
                        : NULL;
    if (records == NULL) {
        return false;
    }
    if (slots->records != NULL) {
        memcpy(records, slots->records, (size_t)slots->end * slots->stride);
    } else {
        memset(records, 0, slots->stride);
    }
    const eb_slots old = *slots; // The allocator's hook may look at the records.
    slots->records = records;
    slots->capacity = (uint32_t)capacity;
    eb_memory_give(memory, old.records, (size_t)old.capacity * old.stride, EB_MAX_ALIGNMENT);
    return true;
}

bool eb_slots_reserve(eb_memory *memory, eb_slots *slots, size_t total) {
    if (total == 0 || total < slots->capacity) {
        return true;
    }
    const size_t doubled = (size_t)slots->capacity * 2;
    return total < EB_MAX_SLOTS && resize(memory, slots, total < doubled ? doubled : total + 1);
}

uint32_t eb_slots_extend(eb_memory *memory, eb_slots *slots) {
    if (!eb_slots_reserve(memory, slots, slots->end)) {
        return 0;
    }
    ((eb_slot *)eb_slots_at(slots, slots->end))->generation = slots->oldest + 1;
    return slots->end++;
}

void eb_slots_shorten(eb_slots *slots) {
    slots->free = 0;
    for (uint32_t number = slots->end - 1; number != 0; number--) {
        eb_slot *slot = eb_slots_at(slots, number);
        if ((slot->generation & 1) != 0 || slot->generation == 0) {
            continue;
        }
        // A record with few generations left stays, or every later one would start with as few.
        if (number == slots->end - 1 && slot->generation <= UINT32_MAX / 2) {
            slots->oldest = slot->generation > slots->oldest ? slot->generation : slots->oldest;
            slots->end--;
        } else {
            slot->next = slots->free;
            slots->free = number;
        }
    }
}

void eb_slots_trim(eb_memory *memory, eb_slots *slots) {
    eb_slots_shorten(slots);
    if (slots->end < slots->capacity / 2) {
        resize(memory, slots, slots->end);
    }
}

void eb_slots_free(eb_memory *memory, eb_slots *slots) {
    eb_memory_give(memory, slots->records, (size_t)slots->capacity * slots->stride,
                   EB_MAX_ALIGNMENT);
    *slots = (eb_slots){.stride = slots->stride, .end = 1};
}
