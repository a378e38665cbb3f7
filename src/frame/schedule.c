#include "frame/schedule.h"

// Four children halve the levels, and a large heap pays a cache miss for each level.
enum { CHILDREN = 4 };

static bool is_sooner(const eb_turn *a, const eb_turn *b) {
    return a->tick != b->tick ? a->tick < b->tick : a->age < b->age;
}

static void put(eb_schedule *self, size_t place, const eb_turn *turn) {
    self->heap.items[place] = *turn;
    eb_due_at(self, turn->number)->place = EB_BUCKETS + (uint32_t)place;
}

// Fills the hole at `place` with `turn`, which moves up or down to where it belongs.
EB_DETAIL_INLINE void sift(eb_schedule *self, size_t place, eb_turn turn) {
    const eb_turn *heap = self->heap.items;
    while (place != 0 && is_sooner(&turn, &heap[(place - 1) / CHILDREN])) {
        put(self, place, &heap[(place - 1) / CHILDREN]);
        place = (place - 1) / CHILDREN;
    }
    for (size_t first = 0; (first = place * CHILDREN + 1) < self->heap.count;) {
        size_t soonest = first;
        for (size_t child = first + 1; child < first + CHILDREN && child < self->heap.count;
             child++) {
            soonest = is_sooner(&heap[child], &heap[soonest]) ? child : soonest;
        }
        if (!is_sooner(&heap[soonest], &turn)) {
            break;
        }
        put(self, place, &heap[soonest]);
        place = soonest;
    }
    put(self, place, &turn);
}

void eb_heap_add(eb_schedule *self, uint32_t number) {
    const eb_due *due = eb_due_at(self, number);
    sift(self, self->heap.count++, (eb_turn){due->tick, eb_age_of(due->slot.key), number});
}

void eb_heap_remove(eb_schedule *self, size_t place) {
    if (place != --self->heap.count) {
        sift(self, place, self->heap.items[self->heap.count]);
    }
}

// Moves the cursor to the soonest bucket and files its records again. False if there is none that
// starts by `limit`.
static bool turn_wheel(eb_schedule *self, uint64_t limit) {
    unsigned level = 0;
    while (level < EB_LEVELS && self->occupied[level] == 0) {
        level++;
    }
    if (level == EB_LEVELS) {
        return false;
    }
    const uint64_t bit = self->occupied[level] & (0 - self->occupied[level]);
    const unsigned digit = eb_highest_bit(bit);
    const unsigned shift = level * EB_LEVEL_BITS;
    const uint64_t start = ((self->cursor >> shift) / EB_LEVEL_WIDTH * EB_LEVEL_WIDTH + digit)
                           << shift;
    if (start > limit) {
        self->cursor = limit > self->cursor ? limit : self->cursor;
        return false;
    }
    uint32_t next = self->buckets[level * EB_LEVEL_WIDTH + digit];
    self->buckets[level * EB_LEVEL_WIDTH + digit] = 0;
    self->occupied[level] ^= bit;
    self->cursor = start;
    while (next != 0) {
        const uint32_t number = next;
        eb_due *due = eb_due_at(self, number);
        next = due->after;
        eb_schedule_add(self, number, due, due->tick);
    }
    return true;
}

const eb_turn *eb_schedule_soonest(eb_schedule *self, uint64_t tick) {
    while (self->heap.count == 0) {
        if (!turn_wheel(self, tick >> EB_GRAIN_BITS)) {
            return NULL;
        }
    }
    return self->heap.items[0].tick <= tick ? self->heap.items : NULL;
}
