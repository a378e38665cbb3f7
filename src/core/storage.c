// The calls that choose and size a type's storage.
#include "core/bind.h"
#include "core/observers/change.h"

#include <eventbus/storage.h>

static eb_status open_type(eb_bus *bus, const eb_type *type, eb_channel **channel) {
    const eb_status status = eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, channel);
    return status == EB_OK ? eb_check_bus(bus) : status;
}

// Opens the channel of a type whose storage is to be replaced.
static eb_status open_idle(eb_bus *bus, const eb_type *type, eb_channel **channel) {
    const eb_status status = open_type(bus, type, channel);
    if (status != EB_OK) {
        return status;
    }
    eb_pin_deliveries(bus);
    if ((*channel)->leases != 0) {
        return eb_log(bus, EB_ERR_BUSY, type->name, EB_WORLD,
                      "a type's storage cannot change while one of its events is leased");
    }
    return EB_OK;
}

static eb_status finish(eb_bus *bus, eb_channel *channel, bool replaced) {
    eb_channel_refresh(bus, channel);
    return replaced ? EB_OK
                    : eb_log_no_memory(bus, channel->type->name, EB_WORLD, "the type's storage");
}

static eb_status use(eb_bus *bus, const eb_type *type, bool arena, const eb_storage_desc *desc) {
    eb_channel *channel = NULL;
    const eb_status status = open_idle(bus, type, &channel);
    if (status != EB_OK) {
        return status;
    }
    const eb_storage_desc sizes = desc != NULL ? *desc : (eb_storage_desc){0};
    size_t events = sizes.events != 0 ? sizes.events : 1;
    char *memory = sizes.memory;
    if (memory != NULL || sizes.size != 0) {
        const size_t skip = -(uintptr_t)memory & (type->alignment - 1);
        const size_t fitting = memory != NULL && sizes.size > skip
                                   ? (sizes.size - skip) / eb_align_up(type->size, type->alignment)
                                   : 0;
        if (fitting < events) {
            return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_WORLD,
                          "the memory is NULL or too small: it holds %zu events, not %zu", fitting,
                          events);
        }
        memory += skip;
        events = fitting;
    }
    if (events >= EB_MAX_SLOTS) {
        return eb_log(bus, EB_ERR_LIMIT, type->name, EB_WORLD, "storage is limited to 2^30 events");
    }
    return finish(bus, channel, eb_storage_use_pages(bus, channel, arena, memory, events));
}

eb_status eb_use_pool(eb_bus *bus, const eb_type *type, const eb_storage_desc *desc) {
    return use(bus, type, false, desc);
}

eb_status eb_use_arena(eb_bus *bus, const eb_type *type, const eb_storage_desc *desc) {
    return use(bus, type, true, desc);
}

eb_status eb_use_allocator(eb_bus *bus, const eb_type *type, const eb_allocator *allocator) {
    if (allocator == NULL || allocator->allocate == NULL || allocator->release == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), EB_WORLD,
                      "an allocator needs both of its hooks");
    }
    eb_channel *channel = NULL;
    const eb_status status = open_idle(bus, type, &channel);
    if (status != EB_OK) {
        return status;
    }
    return finish(bus, channel, eb_storage_use_allocator(bus, channel, *allocator));
}

eb_status eb_reserve_type(eb_bus *bus, const eb_type *type, size_t addresses) {
    eb_channel *channel = NULL;
    const eb_status status = open_type(bus, type, &channel);
    if (status != EB_OK) {
        return status;
    }
    return eb_observers_reserve_type(bus, channel, addresses) && eb_storage_prepare(bus, channel)
               ? EB_OK
               : eb_log_no_memory(bus, type->name, EB_WORLD, "a reserve");
}
