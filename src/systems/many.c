// Bulk sends. All that calls user code comes first, so that nothing can see a part of the events.
#include "core/enqueue.h"
#include "systems/bulk.h"
#include "systems/scratch.h"

#include <eventbus/batch.h>

static eb_address target_at(const eb_bulk *bulk, size_t index) {
    return bulk->targets != NULL ? bulk->targets[index] : EB_WORLD;
}

// Notes which events are to be queued, and makes the parcels of a type that has hooks.
static eb_status stage_events(eb_bus *bus, const eb_bulk *bulk, eb_scratch *staged) {
    const eb_type *type = bulk->type;
    eb_status result = EB_DEAD;
    uint32_t removals = bus->deaths.removals;
    for (size_t i = 0; i < bulk->count; i++) {
        const eb_address target = target_at(bulk, i);
        const void *event = bulk->events + i * type->size;
        eb_parcel *parcel = NULL;
        eb_status status = EB_OK;
        if (eb_has_hooks(type)) {
            status = eb_store_parcel(bus, target, EB_WORLD, type, event, EB_COPY, &parcel);
        } else if (target == EB_ANY) {
            status = eb_refuse_any(bus, type->name);
        } else if (eb_is_dead(bus, target)) {
            eb_count_dropped(bus, 1);
            status = EB_DEAD;
        }
        if (status < 0) {
            return status;
        }
        staged->items[i].parcel = parcel;
        staged->items[i].number = status == EB_OK;
        result = status == EB_OK ? EB_OK : result;
    }
    // A recording is shown the events only now, since one refusal would keep them all out.
    for (size_t i = 0; i < bulk->count && bus->monitor != NULL; i++) {
        staged->items[i].number = staged->items[i].number != 0 &&
                                  eb_monitor_passes(bus, EB_BY_ENQUEUE, target_at(bulk, i), type,
                                                    bulk->events + i * type->size);
    }
    while (removals != bus->deaths.removals) {
        removals = bus->deaths.removals;
        for (size_t i = 0; i < bulk->count; i++) {
            if (staged->items[i].number != 0 && eb_is_dead(bus, target_at(bulk, i))) {
                eb_count_dropped(bus, 1);
                staged->items[i].number = 0;
            }
        }
    }
    return result;
}

// Queues each stretch of the events that were noted.
static eb_status queue_staged(eb_bus *bus, eb_channel *channel, const eb_bulk *bulk,
                              const eb_scratch *staged) {
    eb_status status = EB_OK;
    for (size_t i = 0, end = 0; i < bulk->count && status == EB_OK; i = end + 1) {
        for (end = i; end < bulk->count && staged->items[end].number != 0;) {
            end++;
        }
        status = eb_queue_bulk(bus, channel, bulk, i, end);
    }
    return status;
}

static eb_status queue_parcels(eb_bus *bus, const eb_bulk *bulk, eb_scratch *staged) {
    for (size_t i = 0; i < bulk->count; i++) {
        if (staged->items[i].number != 0) {
            if (!eb_queue_make_room_to_refer(bus)) {
                return EB_ERR_MEMORY;
            }
            eb_enqueue_parcel(bus, target_at(bulk, i), staged->items[i].parcel);
        }
    }
    for (size_t i = 0; i < bulk->count; i++) {
        if (staged->items[i].number != 0) {
            staged->items[i].parcel = NULL;
        }
    }
    return EB_OK;
}

static eb_status queue_all_or_none(eb_bus *bus, const eb_bulk *bulk, eb_scratch *staged) {
    const eb_type *type = bulk->type;
    eb_channel *channel = NULL;
    eb_status status = eb_channel_send(bus, EB_WORLD, type, bulk->events, EB_ALWAYS, &channel);
    if (status != EB_OK) {
        return status;
    }
    const uint64_t start = eb_queue_end(bus);
    if (staged == NULL) {
        status = eb_queue_bulk(bus, channel, bulk, 0, bulk->count);
    } else {
        status = eb_has_hooks(type) ? queue_parcels(bus, bulk, staged)
                                    : queue_staged(bus, channel, bulk, staged);
    }
    if (status == EB_OK) {
        return EB_OK;
    }
    eb_queue_take_back(bus, start);
    return status == EB_ERR_ARGUMENT
               ? eb_channel_send(bus, EB_ANY, type, bulk->events, EB_ALWAYS, &channel)
               : eb_parcel_refuse(bus, type->name, EB_WORLD, status);
}

static bool needs_staging(eb_bus *bus, const eb_bulk *bulk) {
    if (eb_has_hooks(bulk->type) ||
        (bus->monitor != NULL && bus->monitor->is_input(bus, bulk->type->name))) {
        return true;
    }
    const uint32_t removals = bus->deaths.removals;
    for (size_t i = 0; bus->front.knows_deaths && bulk->targets != NULL && i < bulk->count; i++) {
        if (eb_is_dead(bus, bulk->targets[i])) {
            return true;
        }
    }
    return removals != bus->deaths.removals;
}

eb_status eb_enqueue_many_raw(eb_bus *bus, const eb_address *targets, size_t count,
                              const eb_type *type, const void *events) {
    eb_channel *channel = NULL;
    eb_status status =
        eb_channel_send(bus, EB_WORLD, type, count != 0 ? events : type, EB_IF_OBSERVED, &channel);
    status = status == EB_OK ? eb_admit(bus, type->name, EB_WORLD, EB_WORLD) : status;
    if (status != EB_OK || count == 0) {
        return status;
    }
    const eb_bulk bulk = {type, targets, events, count};
    if (!needs_staging(bus, &bulk)) {
        return queue_all_or_none(bus, &bulk, NULL);
    }
    eb_scratch *staged = eb_scratch_begin(bus, count);
    if (staged == NULL) {
        return eb_parcel_refuse(bus, type->name, EB_WORLD, EB_ERR_MEMORY);
    }
    status = stage_events(bus, &bulk, staged);
    if (status == EB_OK) {
        status = queue_all_or_none(bus, &bulk, staged);
    }
    // What a failed call took over is the caller's again.
    for (size_t i = 0; status != EB_OK && i < count; i++) {
        eb_parcel *parcel = staged->items[i].parcel;
        if (parcel != NULL && parcel->taken_over) {
            parcel->drop = NULL;
        }
    }
    eb_scratch_end(bus, staged);
    eb_run_cleanups(bus);
    return status;
}
