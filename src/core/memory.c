#include "core/bus.h"

eb_memory *eb_memory_of(eb_bus *bus) {
    return &bus->memory;
}

void *eb_allocate(eb_bus *bus, size_t size, size_t alignment) {
    return bus != NULL && size != 0 && eb_is_alignment(alignment)
               ? eb_memory_take(&bus->memory, size, alignment)
               : NULL;
}

void eb_release(eb_bus *bus, void *memory, size_t size, size_t alignment) {
    if (bus != NULL) {
        eb_memory_give(&bus->memory, memory, size, alignment);
    }
}

void *eb_allocate_block(eb_bus *bus, size_t size) {
    return bus != NULL ? eb_block_take(&bus->memory, size) : NULL;
}

void eb_release_block(eb_bus *bus, void *block, size_t size) {
    if (bus != NULL) {
        eb_block_give(&bus->memory, block, size);
    }
}
