#include "base/slots.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

static size_t bytes_for(const eb_slots *slots, size_t capacity) {
    return capacity * (slots->stride + slots->annex);
}

static bool resize(eb_memory *memory, eb_slots *slots, size_t capacity) {
    if (capacity > EB_MAX_SLOTS || capacity > SIZE_MAX / bytes_for(slots, 1)) {
        return false;
    }
    // An even capacity keeps 16-byte entries of the annex within cache lines.
    capacity += capacity % 2;
    char *records = eb_memory_take(memory, bytes_for(slots, capacity), EB_MAX_ALIGNMENT);
    if (records == NULL) {
        return false;
    }
    if (slots->records != NULL) {
        memcpy(records, slots->records, (size_t)slots->end * slots->stride);
        memcpy(records + capacity * slots->stride, eb_slots_annex(slots),
               (size_t)slots->end * slots->annex);
        eb_memory_give(memory, slots->records, bytes_for(slots, slots->capacity), EB_MAX_ALIGNMENT);
    } else {
        memset(records, 0, slots->stride);
    }
    slots->records = records;
    slots->capacity = (uint32_t)capacity;
    return true;
}

bool eb_slots_reserve(eb_memory *memory, eb_slots *slots, size_t total) {
    if (total == 0 || total < slots->capacity) {
        return true;
    }
    const size_t doubled = slots->capacity != 0 ? (size_t)slots->capacity * 2 : FIRST_CAPACITY;
    return total < EB_MAX_SLOTS && resize(memory, slots, total < doubled ? doubled : total + 1);
}

uint32_t eb_slots_extend(eb_memory *memory, eb_slots *slots) {
    if (!eb_slots_reserve(memory, slots, slots->end)) {
        return 0;
    }
    ((eb_slot *)eb_slots_at(slots, slots->end))->generation = 1;
    return slots->end++;
}

void eb_slots_free(eb_memory *memory, eb_slots *slots) {
    eb_memory_give(memory, slots->records, bytes_for(slots, slots->capacity), EB_MAX_ALIGNMENT);
    *slots = (eb_slots){.stride = slots->stride, .end = 1, .annex = slots->annex};
}
