#include "core/bus.h"

// No key has this low half.
static const eb_lane no_lane = {.keys = {1, 1, 1, 1}};
eb_lane *const eb_no_lanes[1] = {(eb_lane *)&no_lane};

void eb_seal(eb_bus *bus) {
    bus->front.sealed++;
    bus->front.restricted++;
}

// A recovery from inside the hook has lifted the seal already.
void eb_unseal(eb_bus *bus) {
    if (bus->front.sealed != 0) {
        bus->front.sealed--;
        bus->front.restricted--;
    }
}

// A channel's tables may be half moved while an allocator runs, so its hooks find no channel.
static eb_front hide_lanes(eb_bus *bus) {
    const eb_front shown = bus->front;
    bus->front.lanes = (eb_lane **)eb_no_lanes;
    bus->front.lane_mask = 0;
    eb_seal(bus);
    return shown;
}

static void show_lanes(eb_bus *bus, const eb_front *shown) {
    bus->front.lanes = shown->lanes;
    bus->front.lane_mask = shown->lane_mask;
    eb_unseal(bus);
}

void *eb_sealed_allocate(eb_bus *bus, const eb_allocator *allocator, size_t size,
                         size_t alignment) {
    const eb_front shown = hide_lanes(bus);
    void *memory = allocator->allocate(allocator->context, size, alignment);
    show_lanes(bus, &shown);
    return memory;
}

void eb_sealed_release(eb_bus *bus, const eb_allocator *allocator, void *memory, size_t size,
                       size_t alignment) {
    const eb_front shown = hide_lanes(bus);
    allocator->release(allocator->context, memory, size, alignment);
    show_lanes(bus, &shown);
}

static void *allocate(void *context, size_t size, size_t alignment) {
    return eb_sealed_allocate(context, &((eb_bus *)context)->desc.allocator, size, alignment);
}

static void release(void *context, void *memory, size_t size, size_t alignment) {
    eb_sealed_release(context, &((eb_bus *)context)->desc.allocator, memory, size, alignment);
}

eb_allocator eb_sealed_allocator(eb_bus *bus) {
    return (eb_allocator){allocate, release, bus};
}

void eb_refuse_bus(eb_bus *bus) {
    if (bus == NULL) {
        eb_require_bus(bus);
        return;
    }
    eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD,
           "an allocator, a trace hook or a hook that a save or a load calls cannot change "
           "the bus; post to an inbox instead");
}
