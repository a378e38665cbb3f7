#include "core/bus.h"

#include "core/removal.h"

#include <eventbus/entity.h>

enum { BUS_ALIGNMENT = 64 };

static void init(eb_bus *bus, const eb_bus_desc *desc) {
    *bus = (eb_bus){
        .desc = *desc, .options = EB_SLOTS(eb_options), .memory = {desc->allocator, sizeof *bus}};
    if (desc->log.write == NULL) {
        bus->desc.log = eb_stderr_logger(&bus->log);
    }
    if (desc->max_depth == 0) {
        bus->desc.max_depth = EB_DEFAULT_MAX_DEPTH;
    }

    bus->records = EB_SLOTS(eb_record);
    bus->records.annex = sizeof(eb_seat);
    eb_index_init(&bus->addresses);
    eb_index_init(&bus->ids);
    eb_channels_init(bus);
    eb_bonds_init(bus);
    eb_despawns_init(bus);
    eb_fibers_init(bus);
    eb_marks_init(&bus->queue.marks);
}

eb_bus *eb_bus_create(const eb_bus_desc *desc) {
    eb_bus_desc filled = desc != NULL ? *desc : (eb_bus_desc){0};
    if ((filled.allocator.allocate == NULL) != (filled.allocator.release == NULL)) {
        eb_log_to(filled.log, EB_ERR_ARGUMENT, "an allocator needs both of its hooks");
        return NULL;
    }
    const eb_allocator allocator =
        filled.allocator.allocate != NULL ? filled.allocator : eb_libc_allocator();
    filled.allocator = allocator;
    eb_bus *bus = allocator.allocate(allocator.context, sizeof *bus, BUS_ALIGNMENT);
    if (bus != NULL) {
        init(bus, &filled);
        if (eb_frames_init(bus)) {
            return bus;
        }
        eb_deliveries_free(bus);
        eb_blocks_trim(eb_memory_of(bus));
        allocator.release(allocator.context, bus, sizeof *bus, BUS_ALIGNMENT);
    }
    eb_log_to(filled.log, EB_ERR_MEMORY, "out of memory for a bus");
    return NULL;
}

static void clear(eb_bus *bus, bool entities_only) {
    if (!eb_require_bus(bus)) {
        return;
    }
    const size_t mark = bus->doomed.count;
    eb_layers_clear(bus, entities_only);
    eb_settle(bus);
    eb_bonds_drop_all(bus);
    eb_remove_all(bus, entities_only);
    eb_queue_clear(bus, entities_only);
    eb_reap(bus, mark);
}

void eb_bus_clear(eb_bus *bus) {
    clear(bus, false);
}

void eb_clear_entities(eb_bus *bus) {
    clear(bus, true);
}

static void free_parts(eb_bus *bus) {
    eb_queue_free(bus);
    eb_channels_free(bus);
    eb_deliveries_free(bus);
    eb_fibers_free(bus);
    eb_slots_free(eb_memory_of(bus), &bus->records);
    eb_slots_free(eb_memory_of(bus), &bus->options);
    eb_index_free(eb_memory_of(bus), &bus->addresses);
    eb_index_free(eb_memory_of(bus), &bus->ids);
    eb_map_free(eb_memory_of(bus), &bus->bonds[EB_OWNER]);
    eb_map_free(eb_memory_of(bus), &bus->bonds[EB_HOME]);
    eb_map_free(eb_memory_of(bus), &bus->notices);
    eb_array_free(eb_memory_of(bus), &bus->layers);
    eb_blocks_trim(eb_memory_of(bus));
}

eb_status eb_bus_destroy(eb_bus *bus) {
    if (bus == NULL) {
        return EB_OK;
    }
    eb_settle(bus);
    if (eb_fibers_busy(bus)) {
        return eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD,
                      "a bus cannot be destroyed while a callback is running or suspended; if it "
                      "will never return, call eb_bus_recover() first");
    }
    bus->closing = true;
    bus->restricted++;
    eb_channels_refresh(bus);
    clear(bus, false);
    eb_layers_close(bus);
    eb_reap(bus, 0);
    free_parts(bus);
    bus->destroyed = true;
    eb_bus_release(bus);
    return EB_OK;
}

void eb_bus_release(eb_bus *bus) {
    if (bus->destroyed && bus->subscriptions == 0) {
        bus->desc.allocator.release(bus->desc.allocator.context, bus, sizeof *bus, BUS_ALIGNMENT);
    }
}

const eb_bus_desc *eb_bus_describe(const eb_bus *bus) {
    return eb_require_bus(bus) ? &bus->desc : NULL;
}

eb_status eb_bus_reserve(eb_bus *bus, const eb_reserve_desc *desc) {
    if (bus == NULL || desc == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "a reserve needs a bus and its sizes");
    }
    if (desc->observers >= EB_MAX_SLOTS / 2 || desc->addresses >= EB_MAX_SLOTS / 2 ||
        desc->despawns >= EB_MAX_SLOTS / 2 || desc->depth >= EB_MAX_SLOTS / 2) {
        return eb_log(bus, EB_ERR_LIMIT, NULL, EB_WORLD, "a reserve is limited to 2^29 of a thing");
    }
    eb_settle(bus);
    // A list needs a record of its own, and has at least two observers.
    const bool reserved =
        eb_records_reserve(bus, desc->observers + desc->observers / 2) &&
        eb_slots_reserve(eb_memory_of(bus), &bus->options, desc->observers) &&
        eb_index_reserve(eb_memory_of(bus), &bus->ids, eb_id_chain(bus), desc->observers) &&
        eb_index_reserve(eb_memory_of(bus), &bus->addresses, eb_address_chain(bus),
                         desc->addresses) &&
        eb_map_reserve(eb_memory_of(bus), &bus->bonds[EB_OWNER], desc->addresses) &&
        eb_map_reserve(eb_memory_of(bus), &bus->bonds[EB_HOME], desc->addresses) &&
        eb_map_reserve(eb_memory_of(bus), &bus->notices, desc->despawns) &&
        eb_map_reserve(eb_memory_of(bus), &bus->queue.marks.map, desc->despawns) &&
        eb_deliveries_reserve(bus, desc->depth) &&
        eb_blocks_reserve(eb_memory_of(bus), desc->bytes);
    return reserved ? EB_OK : eb_log_no_memory(bus, NULL, EB_WORLD, "a reserve");
}

eb_stats eb_bus_stats(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return (eb_stats){0};
    }
    eb_stats stats = {.bytes = bus->memory.bytes, .dropped = bus->queue.dropped};
    stats.in_flight = bus->deliveries + eb_frames_running(bus);
    for (uint32_t number = 0; number < bus->channels.count; number++) {
        const eb_channel *channel = eb_channel_at(bus, number);
        stats.observers += channel->observers[0] + channel->observers[1];
    }
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        const eb_fate fate = eb_queue_fate(bus, &at);
        stats.queued += fate == EB_FATE_WAITING;
        stats.dropped += fate == EB_FATE_DESPAWNED;
    }
    return stats;
}
