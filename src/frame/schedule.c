#include "frame/schedule.h"

// Four children halve the levels, and a large heap pays a cache miss for each level.
enum { CHILDREN = 4, WIDTH = 1 << EB_LEVEL_BITS };

static eb_due *due_at(const eb_schedule *self, uint32_t number) {
    return eb_slots_at(self->records, number);
}

static unsigned highest_bit(uint64_t bits) {
#if defined(__GNUC__) || defined(__clang__)
    return 63 - (unsigned)__builtin_clzll(bits);
#else
    unsigned bit = 0;
    while ((bits >>= 1) != 0) {
        bit++;
    }
    return bit;
#endif
}

static bool is_sooner(const eb_turn *a, const eb_turn *b) {
    return a->tick != b->tick ? a->tick < b->tick : a->age < b->age;
}

static void put(eb_schedule *self, size_t place, const eb_turn *turn) {
    self->heap.items[place] = *turn;
    due_at(self, turn->number)->place = EB_BUCKETS + (uint32_t)place;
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

// A record's level is that of the highest digit in which its grain differs from the cursor.
EB_DETAIL_INLINE void file(eb_schedule *self, uint32_t number, eb_due *due) {
    const uint64_t grain = due->tick >> EB_GRAIN_BITS;
    if (grain <= self->cursor) {
        sift(self, self->heap.count++, (eb_turn){due->tick, eb_age_of(due->slot.key), number});
        return;
    }
    const unsigned level = highest_bit(grain ^ self->cursor) / EB_LEVEL_BITS;
    const unsigned digit = (unsigned)(grain >> level * EB_LEVEL_BITS) % WIDTH;
    due->place = level * WIDTH + digit;
    due->before = 0;
    due->after = self->buckets[due->place];
    due_at(self, due->after)->before = number; // Record 0 is there to be written to.
    self->buckets[due->place] = number;
    self->occupied[level] |= UINT64_C(1) << digit;
}

void eb_schedule_add(eb_schedule *self, uint32_t number, uint64_t tick) {
    eb_due *due = due_at(self, number);
    due->tick = tick;
    file(self, number, due);
}

void eb_schedule_remove(eb_schedule *self, uint32_t number) {
    const eb_due *due = due_at(self, number);
    if (due->place >= EB_BUCKETS) {
        if (due->place - EB_BUCKETS != --self->heap.count) {
            sift(self, due->place - EB_BUCKETS, self->heap.items[self->heap.count]);
        }
        return;
    }
    due_at(self, due->after)->before = due->before;
    if (due->before != 0) {
        due_at(self, due->before)->after = due->after;
        return;
    }
    self->buckets[due->place] = due->after;
    self->occupied[due->place / WIDTH] ^= (uint64_t)(due->after == 0) << due->place % WIDTH;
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
    const unsigned digit = highest_bit(bit);
    const unsigned shift = level * EB_LEVEL_BITS;
    const uint64_t start = ((self->cursor >> shift) / WIDTH * WIDTH + digit) << shift;
    if (start > limit) {
        self->cursor = limit > self->cursor ? limit : self->cursor;
        return false;
    }
    uint32_t next = self->buckets[level * WIDTH + digit];
    self->buckets[level * WIDTH + digit] = 0;
    self->occupied[level] ^= bit;
    self->cursor = start;
    while (next != 0) {
        const uint32_t number = next;
        eb_due *due = due_at(self, number);
        next = due->after;
        file(self, number, due);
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
