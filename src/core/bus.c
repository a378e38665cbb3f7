// The calls that make, size, clear and destroy a bus.
#include "core/attach.h"
#include "core/delivery/delivery.h"
#include "core/despawn.h"
#include "core/fiber.h"
#include "core/observers/change.h"
#include "core/types/copy.h"

#include <eventbus/entity.h>

enum { BUS_ALIGNMENT = 64, FIRST_DEPTH = 4 };

static void init(eb_bus *bus, const eb_bus_desc *desc) {
    *bus = (eb_bus){.desc = *desc,
                    .keepers = 1,
                    .options = EB_SLOTS(eb_options),
                    .memory = {.bytes = sizeof *bus}};
    if (desc->log.write == NULL) {
        bus->desc.log = eb_stderr_logger(&bus->log);
    }
    bus->memory.allocator = eb_sealed_allocator(bus);
    bus->front.knows_deaths = desc->is_alive != NULL || desc->free_entity != NULL;
    bus->front.restricted = bus->front.knows_deaths;
    if (desc->max_stack == 0) {
        bus->desc.max_stack = desc->max_depth == 0 ? EB_DEFAULT_MAX_STACK : SIZE_MAX;
    }
    if (desc->max_depth == 0) {
        bus->desc.max_depth = EB_DEFAULT_MAX_DEPTH;
    }

    bus->records = EB_SLOTS(eb_record);
    eb_index_init(&bus->addresses);
    eb_index_init(&bus->ids);
    eb_channels_init(bus);
    eb_type_copies_init(bus);
    eb_tenures_init(bus);
    eb_fibers_init(bus);
    eb_cutoffs_init(&bus->queue.cutoffs);
}

eb_bus *(eb_bus_create)(const eb_bus_desc *desc) {
    return eb_bus_create_in(desc, NULL);
}

eb_bus *eb_bus_create_in(const eb_bus_desc *desc, const void *module) {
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
        bus->module = module;
        if (eb_despawns_init(bus) && eb_deliveries_reserve(bus, FIRST_DEPTH)) {
            return bus;
        }
        eb_trips_free(bus);
        eb_map_free(&bus->memory, &bus->deaths.map);
        eb_blocks_trim(&bus->memory);
        allocator.release(allocator.context, bus, sizeof *bus, BUS_ALIGNMENT);
    }
    eb_log_to(filled.log, EB_ERR_MEMORY, "out of memory for a bus");
    return NULL;
}

static void clear(eb_bus *bus, bool entities_only) {
    if (eb_check_bus(bus) != EB_OK) {
        return;
    }
    eb_layers_clear(bus, entities_only);
    eb_tenures_drop_all(bus, entities_only);
    eb_remove_all(bus, entities_only);
    eb_queue_clear(bus, entities_only);
    eb_run_cleanups(bus);
}

void eb_bus_clear(eb_bus *bus) {
    clear(bus, false);
}

void eb_clear_entities(eb_bus *bus) {
    clear(bus, true);
}

void eb_drop_owned(eb_bus *bus, eb_address owner) {
    if (eb_check_bus(bus) == EB_OK && owner != EB_WORLD) {
        eb_layers_drop_owned(bus, owner);
        eb_tenures_drop(bus, EB_OWNER, owner);
        eb_run_cleanups(bus);
    }
}

void eb_bus_trim(eb_bus *bus) {
    if (eb_check_bus(bus) != EB_OK) {
        return;
    }
    eb_layers_trim(bus);
    eb_channels_trim(bus);
    eb_observers_trim(bus);
    eb_map *maps[] = {&bus->rings[EB_OWNER],   &bus->rings[EB_TARGET], &bus->copies,
                      &bus->queue.cutoffs.map, &bus->deaths.permanent, &bus->fibers};
    for (size_t i = 0; i < sizeof maps / sizeof maps[0]; i++) {
        eb_map_trim(&bus->memory, maps[i]);
    }
    if (bus->paths.count == 0) {
        eb_array_free(&bus->memory, &bus->paths);
    }
    eb_trips_trim(bus, bus->pinned + FIRST_DEPTH + 1);
    eb_deaths_trim(bus);
    eb_blocks_trim(&bus->memory);
}

static void free_parts(eb_bus *bus) {
    eb_queue_free(bus);
    eb_channels_free(bus);
    eb_type_copies_free(bus);
    eb_array_free(&bus->memory, &bus->paths);
    eb_trips_free(bus);
    eb_fibers_free(bus);
    eb_slots_free(&bus->memory, &bus->records);
    eb_slots_free(&bus->memory, &bus->options);
    eb_index_free(&bus->memory, &bus->addresses);
    eb_index_free(&bus->memory, &bus->ids);
    eb_map_free(&bus->memory, &bus->rings[EB_OWNER]);
    eb_map_free(&bus->memory, &bus->rings[EB_TARGET]);
    eb_map_free(&bus->memory, &bus->deaths.map);
    eb_map_free(&bus->memory, &bus->deaths.permanent);
    eb_array_free(&bus->memory, &bus->layers);
    eb_blocks_trim(&bus->memory);
}

static bool is_busy(eb_bus *bus) {
    return bus->front.sealed != 0 || eb_fibers_busy(bus);
}

static void begin_closing(eb_bus *bus) {
    bus->closing = true;
    bus->front.restricted++;
    eb_channels_refresh(bus);
    clear(bus, false);
}

eb_status eb_bus_destroy(eb_bus *bus) {
    if (bus == NULL) {
        return EB_OK;
    }
    if (is_busy(bus)) {
        return eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD,
                      "a bus cannot be destroyed while a callback is running or suspended; if it "
                      "will never return, call eb_bus_recover() first");
    }
    begin_closing(bus);
    eb_layers_close(bus);
    eb_cleanups_finish(bus);
    free_parts(bus);
    bus->destroyed = true;
    eb_bus_release(bus);
    return EB_OK;
}

static void free_nothing(void *user, eb_address entity) {
    (void)user, (void)entity;
}

static eb_address no_parent(void *user, eb_address entity) {
    (void)user, (void)entity;
    return EB_WORLD;
}

// The host may be gone before the calls in flight are. A despawn among them counts on having a
// `free_entity` to the end, and a bubble on having a `parent_of`.
static void forget_host(eb_bus *bus) {
    bus->desc.parent_of = no_parent;
    bus->desc.is_alive = NULL;
    bus->desc.get_component = NULL;
    bus->desc.free_entity = bus->desc.free_entity != NULL ? free_nothing : NULL;
    bus->desc.log = eb_stderr_logger(&bus->log);
}

eb_status eb_bus_destroy_later(eb_bus *bus) {
    if (bus == NULL || !is_busy(bus)) {
        return eb_bus_destroy(bus);
    }
    if (eb_check_bus(bus) != EB_OK) {
        return EB_ERR_BUSY;
    }
    begin_closing(bus);
    forget_host(bus);
    return EB_DEFERRED;
}

bool eb_bus_collect(eb_bus *bus) {
    return bus != NULL && bus->closing && !bus->destroyed && !is_busy(bus) &&
           eb_bus_destroy(bus) == EB_OK;
}

void eb_bus_keep(eb_bus *bus) {
    bus->keepers++;
}

void eb_bus_release(eb_bus *bus) {
    if (--bus->keepers == 0) {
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
    if (eb_check_bus(bus) != EB_OK) {
        return EB_ERR_BUSY;
    }
    const bool reserved = eb_observers_reserve(bus, desc->observers, desc->addresses) &&
                          eb_map_reserve(&bus->memory, &bus->rings[EB_OWNER], desc->addresses) &&
                          eb_map_reserve(&bus->memory, &bus->rings[EB_TARGET], desc->addresses) &&
                          eb_deaths_reserve(bus, desc->despawns + desc->depth) &&
                          eb_map_reserve(&bus->memory, &bus->queue.cutoffs.map, desc->despawns) &&
                          eb_deliveries_reserve(bus, desc->depth) &&
                          eb_blocks_reserve(&bus->memory, desc->bytes);
    return reserved ? EB_OK : eb_log_no_memory(bus, NULL, EB_WORLD, "a reserve");
}

eb_stats eb_bus_stats(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return (eb_stats){0};
    }
    eb_stats stats = {
        .bytes = bus->memory.bytes, .dropped = bus->queue.dropped, .skipped = bus->queue.skipped};
    stats.in_flight = bus->pinned + eb_trips_running(bus);
    for (const eb_channel *channel = NULL; (channel = eb_channel_next(bus, channel)) != NULL;) {
        stats.observers += channel->observers[0] + channel->observers[1] - channel->taps;
    }
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        const eb_fate fate = eb_queue_fate(bus, &at);
        stats.queued += fate == EB_FATE_WAITING;
        stats.dropped += fate == EB_FATE_DESPAWNED;
    }
    return stats;
}
