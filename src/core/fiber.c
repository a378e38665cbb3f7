#include "core/fiber.h"

#include "core/delivery/delivery.h"

#include <eventbus/fiber.h>

typedef struct fiber_record {
    eb_slot slot;
    eb_fiber *fiber;
} fiber_record;

void eb_fibers_init(eb_bus *bus) {
    eb_map_init(&bus->fibers, sizeof(fiber_record));
    bus->main_fiber.limit = bus->desc.max_depth;
    bus->fiber = &bus->main_fiber;
}

eb_fiber *eb_fiber_at(eb_bus *bus, uint32_t number) {
    if (number == 0) {
        return &bus->main_fiber;
    }
    const fiber_record *record = eb_slots_live(&bus->fibers.slots, number);
    return record != NULL ? record->fiber : NULL;
}

eb_fiber *eb_fiber_find(eb_bus *bus, uint64_t id) {
    const fiber_record *record = id != 0 ? eb_map_find(&bus->fibers, id) : NULL;
    if (record != NULL) {
        return record->fiber;
    }
    return id == 0 ? &bus->main_fiber : NULL;
}

void eb_fibers_free(eb_bus *bus) {
    for (uint32_t number = 1; number < bus->fibers.slots.end; number++) {
        eb_block_give(&bus->memory, eb_fiber_at(bus, number), sizeof(eb_fiber));
    }
    eb_map_free(&bus->memory, &bus->fibers);
    bus->fiber = &bus->main_fiber;
}

bool eb_fibers_busy(eb_bus *bus) {
    eb_pin_deliveries(bus);
    // A hook may begin on one fiber and end on another, so only the sum tells.
    int64_t hooks = 0;
    for (uint32_t number = 0; number < bus->fibers.slots.end; number++) {
        const eb_fiber *fiber = eb_fiber_at(bus, number);
        if (fiber != NULL && fiber->newest != NULL) {
            return true;
        }
        hooks += fiber != NULL ? fiber->hooks : 0;
    }
    return hooks > 0;
}

void eb_fiber_collect(eb_bus *bus, eb_fiber *fiber) {
    if (fiber != bus->fiber && fiber->id != 0 && fiber->newest == NULL && fiber->hooks == 0 &&
        fiber->catcher == NULL && !fiber->cascade.running) {
        eb_map_remove(&bus->fibers, eb_map_find(&bus->fibers, fiber->id));
        eb_block_give(&bus->memory, fiber, sizeof *fiber);
    }
}

static void switch_to(eb_bus *bus, eb_fiber *fiber) {
    eb_pin_deliveries(bus);
    eb_fiber *left = bus->fiber;
    left->catcher = bus->front.next->catcher;
    bus->front.next->catcher = fiber->catcher;
    fiber->catcher = NULL;
    bus->fiber = fiber;
    eb_trips_fit(bus);
    eb_fiber_collect(bus, left);
}

eb_status eb_set_fiber(eb_bus *bus, uint64_t fiber) {
    const eb_status status = eb_check_bus(bus);
    if (status != EB_OK) {
        return status;
    }
    eb_fiber *known = eb_fiber_find(bus, fiber);
    // An idle fiber is freed before the next is made, so that switching reuses its memory.
    switch_to(bus, known != NULL ? known : &bus->main_fiber);
    if (known != NULL) {
        return EB_OK;
    }
    eb_fiber *made = eb_block_take(&bus->memory, sizeof *made);
    fiber_record *record = made != NULL ? eb_map_add(&bus->memory, &bus->fibers, fiber) : NULL;
    if (record == NULL) {
        eb_block_give(&bus->memory, made, sizeof *made);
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
