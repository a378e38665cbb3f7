#include "core/slots.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

static bool resize(eb_bus *bus, eb_slots *slots, size_t capacity) {
    if (capacity > EB_MAX_SLOTS || capacity > SIZE_MAX / slots->stride) {
        return false;
    }
    void *records = eb_allocate(bus, capacity * slots->stride, EB_MAX_ALIGNMENT);
    if (records == NULL) {
        return false;
    }
    if (slots->records != NULL) {
        memcpy(records, slots->records, (size_t)slots->end * slots->stride);
        eb_release(bus, slots->records, (size_t)slots->capacity * slots->stride, EB_MAX_ALIGNMENT);
    } else {
        memset(records, 0, slots->stride);
    }
    slots->records = records;
    slots->capacity = (uint32_t)capacity;
    return true;
}

bool eb_slots_reserve(eb_bus *bus, eb_slots *slots, size_t total) {
    if (total == 0 || total < slots->capacity) {
        return true;
    }
    const size_t doubled = slots->capacity != 0 ? (size_t)slots->capacity * 2 : FIRST_CAPACITY;
    return total < EB_MAX_SLOTS && resize(bus, slots, total < doubled ? doubled : total + 1);
}

uint32_t eb_slots_extend(eb_bus *bus, eb_slots *slots) {
    if (!eb_slots_reserve(bus, slots, slots->end)) {
        return 0;
    }
    ((eb_slot *)eb_slots_at(slots, slots->end))->generation = 1;
    return slots->end++;
}

void eb_slots_free(eb_bus *bus, eb_slots *slots) {
    eb_release(bus, slots->records, (size_t)slots->capacity * slots->stride, EB_MAX_ALIGNMENT);
    *slots = (eb_slots){.stride = slots->stride, .end = 1};
}
