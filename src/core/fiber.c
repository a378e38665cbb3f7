// Fibers, their depth cap, and the recovery of flights that will not return.
#include "core/bus.h"

#include <eventbus/fiber.h>

enum { MOST_SUSPECTS = 32 };

typedef struct fiber_record {
    eb_slot slot;
    eb_fiber *fiber;
} fiber_record;

void eb_fibers_init(eb_bus *bus) {
    eb_map_init(&bus->fibers, sizeof(fiber_record));
    bus->main_fiber.limit = bus->desc.max_depth;
    bus->fiber = &bus->main_fiber;
}

// Fiber 0 for number 0, and else the fiber in that record, or NULL.
static eb_fiber *fiber_at(eb_bus *bus, uint32_t number) {
    if (number == 0) {
        return &bus->main_fiber;
    }
    const fiber_record *record = eb_slots_live(&bus->fibers.slots, number);
    return record != NULL ? record->fiber : NULL;
}

static eb_fiber *find(eb_bus *bus, uint64_t id) {
    const fiber_record *record = id != 0 ? eb_map_find(&bus->fibers, id) : NULL;
    if (record != NULL) {
        return record->fiber;
    }
    return id == 0 ? &bus->main_fiber : NULL;
}

void eb_fibers_free(eb_bus *bus) {
    for (uint32_t number = 1; number < bus->fibers.slots.end; number++) {
        eb_block_give(eb_memory_of(bus), fiber_at(bus, number), sizeof(eb_fiber));
    }
    eb_map_free(eb_memory_of(bus), &bus->fibers);
    bus->fiber = &bus->main_fiber;
}

bool eb_fibers_busy(eb_bus *bus) {
    // A hook may begin on one fiber and end on another, so only the sum tells.
    int64_t hooks = 0;
    for (uint32_t number = 0; number < bus->fibers.slots.end; number++) {
        const eb_fiber *fiber = fiber_at(bus, number);
        if (fiber != NULL && fiber->newest != NULL) {
            return true;
        }
        hooks += fiber != NULL ? fiber->hooks : 0;
    }
    return hooks > 0;
}

static void free_if_idle(eb_bus *bus, eb_fiber *fiber) {
    if (fiber != bus->fiber && fiber->id != 0 && fiber->newest == NULL && fiber->hooks == 0 &&
        fiber->catcher == NULL && fiber->despawning.stage == EB_IDLE) {
        eb_map_remove(&bus->fibers, eb_map_find(&bus->fibers, fiber->id));
        eb_block_give(eb_memory_of(bus), fiber, sizeof *fiber);
    }
}

static void switch_to(eb_bus *bus, eb_fiber *fiber) {
    eb_settle(bus);
    eb_fiber *left = bus->fiber;
    left->catcher = bus->front.catcher;
    bus->front.catcher = fiber->catcher;
    fiber->catcher = NULL;
    bus->fiber = fiber;
    free_if_idle(bus, left);
}

eb_status eb_set_fiber(eb_bus *bus, uint64_t fiber) {
    if (!eb_require_bus(bus)) {
        return EB_ERR_ARGUMENT;
    }
    eb_fiber *known = find(bus, fiber);
    // An idle fiber is freed before the next is made, so that switching reuses its memory.
    switch_to(bus, known != NULL ? known : &bus->main_fiber);
    if (known != NULL) {
        return EB_OK;
    }
    eb_fiber *made = eb_block_take(eb_memory_of(bus), sizeof *made);
    fiber_record *record = made != NULL ? eb_map_add(eb_memory_of(bus), &bus->fibers, fiber) : NULL;
    if (record == NULL) {
        eb_block_give(eb_memory_of(bus), made, sizeof *made);
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a fiber");
    }
    *made = (eb_fiber){.id = fiber, .limit = bus->desc.max_depth};
    record->fiber = made;
    switch_to(bus, made);
    return EB_OK;
}

void eb_fiber_borrow(eb_bus *bus, eb_fiber *fiber, void (*call)(eb_bus *bus, eb_fiber *fiber)) {
    eb_fiber *running = bus->fiber;
    running->hooks++;
    switch_to(bus, fiber);
    call(bus, fiber);
    switch_to(bus, running);
    running->hooks--;
}

static bool is_among(const eb_callback *suspects, size_t count, eb_callback callback) {
    for (size_t i = 0; i < count; i++) {
        if (suspects[i] == callback) {
            return true;
        }
    }
    return false;
}

// The depth at which a runaway chain began: that of the oldest call to a callback which recurs in
// its newer half. What is older may be the suspended deliveries of fibers that the bus was not
// told about, and must not keep the bus refusing.
static uint32_t start_of_runaway(const eb_fiber *fiber) {
    eb_callback suspects[MOST_SUSPECTS];
    size_t count = 0;
    uint32_t depth = fiber->depth;
    uint32_t start = depth;
    for (const eb_flight *flight = fiber->newest; flight != NULL; flight = flight->older) {
        if (flight->callback == NULL) {
            continue;
        }
        const bool known = is_among(suspects, count, flight->callback);
        const bool recent = depth > fiber->depth / 2;
        if (recent && !known && count < MOST_SUSPECTS) {
            suspects[count++] = flight->callback;
        }
        start = known || recent ? depth : start;
        depth--;
    }
    return start;
}

eb_status eb_refuse_depth(eb_bus *bus, const eb_type *type, eb_address address) {
    eb_fiber *fiber = bus->fiber;
    if (fiber->runaway) {
        return EB_ERR_DEPTH;
    }
    fiber->runaway = true;
    fiber->limit = start_of_runaway(fiber);
    if (type != NULL) {
        eb_trace_event(bus, EB_TRACE_TOO_DEEP, type, address, 0);
    }
    eb_log(bus, EB_ERR_DEPTH, eb_type_name(type), address,
           "calls are nested %lu deep, which is the cap; do observers trigger each other, or do "
           "many fibers wait without eb_set_fiber()?",
           (unsigned long)bus->desc.max_depth);
    return EB_ERR_DEPTH;
}

static void abandon_since(eb_bus *bus, eb_fiber *fiber, eb_mark mark) {
    eb_catcher *running = fiber != bus->fiber ? bus->front.catcher : NULL;
    while (fiber->newest != NULL && fiber->newest->serial > mark.serial) {
        fiber->newest->abandon(bus, fiber->newest);
    }
    fiber->hooks = mark.hooks;
    bus->log.writing = false;
    bus->front.catcher = running;
    fiber->catcher = NULL;
    free_if_idle(bus, fiber);
}

void eb_bus_recover(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return;
    }
    eb_settle(bus);
    for (uint32_t number = 0; number < bus->fibers.slots.end; number++) {
        eb_fiber *fiber = fiber_at(bus, number);
        if (fiber != NULL) {
            abandon_since(bus, fiber, (eb_mark){0});
        }
    }
    eb_reap(bus, 0);
}

void eb_bus_recover_fiber(eb_bus *bus, uint64_t fiber) {
    eb_fiber *known = eb_require_bus(bus) ? find(bus, fiber) : NULL;
    if (known != NULL) {
        eb_settle(bus);
        abandon_since(bus, known, (eb_mark){0});
        eb_reap(bus, 0);
    }
}

eb_mark eb_bus_mark(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return (eb_mark){0};
    }
    eb_settle(bus);
    return (eb_mark){bus->serial, bus->fiber->hooks};
}

void eb_bus_recover_to(eb_bus *bus, eb_mark mark) {
    if (eb_require_bus(bus)) {
        eb_settle(bus);
        abandon_since(bus, bus->fiber, mark);
        eb_reap(bus, 0);
    }
}
