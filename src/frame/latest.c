// Events that replace their like while it waits. The queue holds only a handle to each.
#include "frame/latest.h"

#include "core/attach.h"
#include "core/enqueue.h"

#include <eventbus/batch.h>

typedef struct waiting {
    eb_slot slot; // The key hashes the channel and the address.
    eb_address address;
    eb_parcel *parcel;
    uint64_t position;
} waiting;

typedef struct latest {
    eb_bus *bus;
    eb_map waiting;
} latest;

static void close_latest(void *state) {
    latest *self = state;
    eb_map_free(&self->bus->memory, &self->waiting);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

static void trim(void *state) {
    latest *self = state;
    eb_map_trim(&self->bus->memory, &self->waiting);
}

static const eb_layer layer = {.close = close_latest, .trim = trim};

static void init(eb_bus *bus, void *state) {
    latest *self = state;
    self->bus = bus;
    eb_map_init(&self->waiting, sizeof(waiting));
}

static eb_waiting peek(eb_bus *bus, eb_reference *reference) {
    const latest *self = eb_attached(bus, &layer);
    const uint32_t number =
        self != NULL ? eb_slots_resolve(&self->waiting.slots, reference->handle) : 0;
    const waiting *found = number != 0 ? eb_slots_at(&self->waiting.slots, number) : NULL;
    return (eb_waiting){found != NULL ? eb_parcel_event(found->parcel) : NULL, NULL};
}

static eb_parcel *remove_waiting(latest *self, waiting *found) {
    eb_parcel *parcel = found->parcel;
    eb_map_remove(&self->waiting, found);
    return parcel;
}

static eb_parcel *take(eb_bus *bus, eb_reference *reference) {
    latest *self = eb_attached(bus, &layer);
    return remove_waiting(self, eb_slots_at(&self->waiting.slots, (uint32_t)reference->handle));
}

const eb_source eb_latest_source = {.peek = peek, .take = take};

// The event to replace, or NULL. One that was meant for the address's last occupant is dropped.
static waiting *find(latest *self, uint64_t key, const eb_channel *channel, eb_address address) {
    waiting *found = eb_map_find(&self->waiting, key);
    while (found != NULL && (found->address != address || found->parcel->channel != channel)) {
        found = eb_map_next(&self->waiting, found);
    }
    if (found == NULL || !eb_cutoffs_cover(&self->bus->queue.cutoffs, address, found->position)) {
        return found;
    }
    eb_count_dropped(self->bus, 1);
    eb_parcel_release(self->bus, remove_waiting(self, found));
    return NULL;
}

bool eb_latest_reserve(eb_bus *bus, size_t more) {
    latest *self = eb_layer_state(bus, &layer, sizeof *self, init);
    return self != NULL &&
           eb_map_reserve(&bus->memory, &self->waiting, self->waiting.index.count + more);
}

bool eb_latest_store(eb_bus *bus, eb_address address, eb_parcel *parcel) {
    latest *self = eb_layer_state(bus, &layer, sizeof *self, init);
    if (self == NULL) {
        return false;
    }
    const uint64_t key = eb_hash_number(parcel->channel->number, address);
    waiting *found = find(self, key, parcel->channel, address);
    if (found == NULL) {
        found =
            eb_queue_make_room_to_refer(bus) ? eb_map_add(&bus->memory, &self->waiting, key) : NULL;
        if (found == NULL) {
            return false;
        }
        const uint64_t handle =
            eb_slots_handle(&self->waiting.slots, eb_map_number(&self->waiting, found));
        found->address = address;
        found->parcel = parcel;
        found->position = eb_queue_refer(bus, parcel->channel, address,
                                         (eb_reference){&eb_latest_source, handle});
    } else {
        eb_parcel_release(bus, found->parcel);
        found->parcel = parcel;
    }
    return true;
}

eb_status eb_enqueue_latest_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event) {
    eb_parcel *parcel = NULL;
    const eb_status status = eb_store_parcel(bus, address, EB_WORLD, type, event, EB_COPY, &parcel);
    if (parcel == NULL || eb_held_back(bus, EB_BY_LATEST, address, parcel)) {
        return status;
    }
    if (!eb_latest_store(bus, address, parcel)) {
        eb_parcel_undo(bus, parcel);
        return eb_parcel_refuse(bus, type->name, address, EB_ERR_MEMORY);
    }
    eb_run_cleanups(bus);
    return EB_OK;
}
