#include "frame/schedule.h"

// Four children halve the levels, and a large heap pays a cache miss for each level.
enum { CHILDREN = 4 };

static bool is_sooner(const eb_due *a, const eb_due *b) {
    return a->tick != b->tick ? a->tick < b->tick : a->age < b->age;
}

static void put(eb_schedule *self, size_t place, eb_due due) {
    self->heap.items[place] = due;
    self->places.items[due.timer] = (uint32_t)place;
}

// Fills the hole at `place` with `due`, which moves up or down to where it belongs.
static void settle(eb_schedule *self, size_t place, eb_due due) {
    const eb_due *heap = self->heap.items;
    while (place != 0 && is_sooner(&due, &heap[(place - 1) / CHILDREN])) {
        put(self, place, heap[(place - 1) / CHILDREN]);
        place = (place - 1) / CHILDREN;
    }
    for (size_t first = 0; (first = place * CHILDREN + 1) < self->heap.count;) {
        size_t soonest = first;
        for (size_t child = first + 1; child < first + CHILDREN && child < self->heap.count;
             child++) {
            soonest = is_sooner(&heap[child], &heap[soonest]) ? child : soonest;
        }
        if (!is_sooner(&heap[soonest], &due)) {
            break;
        }
        put(self, place, heap[soonest]);
        place = soonest;
    }
    put(self, place, due);
}

bool eb_schedule_reserve(eb_bus *bus, eb_schedule *self, uint32_t timer) {
    return eb_array_reserve(&bus->memory, &self->heap, self->heap.count + 1) &&
           eb_array_reserve(&bus->memory, &self->places, (size_t)timer + 1);
}

void eb_schedule_add(eb_schedule *self, eb_due due) {
    settle(self, self->heap.count++, due);
}

void eb_schedule_remove(eb_schedule *self, uint32_t timer) {
    const size_t place = self->places.items[timer];
    if (place != --self->heap.count) {
        settle(self, place, self->heap.items[self->heap.count]);
    }
}

void eb_schedule_postpone(eb_schedule *self, uint64_t tick) {
    eb_due due = self->heap.items[0];
    due.tick = tick;
    settle(self, 0, due);
}

void eb_schedule_free(eb_bus *bus, eb_schedule *self) {
    eb_array_free(&bus->memory, &self->heap);
    eb_array_free(&bus->memory, &self->places);
}
