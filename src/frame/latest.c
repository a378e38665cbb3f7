// Events that replace their like while it waits. The queue holds only a handle to each.
#include "core/bus.h"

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
    eb_map_free(eb_memory_of(self->bus), &self->waiting);
    eb_block_give(eb_memory_of(self->bus), self, sizeof *self);
}

static const eb_layer layer = {.close = close_latest};

static void init(eb_bus *bus, void *state) {
    latest *self = state;
    self->bus = bus;
    eb_map_init(&self->waiting, sizeof(waiting));
}

static eb_parcel *peek(eb_bus *bus, uint64_t handle) {
    const latest *self = eb_attached(bus, &layer);
    const waiting *found =
        self != NULL ? eb_map_at(&self->waiting, eb_slots_resolve(&self->waiting.slots, handle))
                     : NULL;
    return found != NULL ? found->parcel : NULL;
}

static eb_parcel *take(eb_bus *bus, uint64_t handle) {
    latest *self = eb_attached(bus, &layer);
    waiting *found = eb_slots_at(&self->waiting.slots, (uint32_t)handle);
    eb_map_remove(&self->waiting, found);
    return found->parcel;
}

static void discard(eb_bus *bus, uint64_t handle) {
    eb_parcel_release(bus, take(bus, handle));
}

static const eb_source source = {peek, take, discard};

// The event to replace, or NULL. One that was meant for the address's last occupant is dropped.
static waiting *find(latest *self, uint64_t key, const eb_channel *channel, eb_address address) {
    waiting *found = eb_map_find(&self->waiting, key);
    while (found != NULL && (found->address != address || found->parcel->channel != channel)) {
        found = eb_map_next(&self->waiting, found);
    }
    if (found == NULL || !eb_marks_cover(&self->bus->queue.marks, address, found->position)) {
        return found;
    }
    self->bus->queue.dropped++;
    discard(self->bus, eb_map_number(&self->waiting, found));
    return NULL;
}

static eb_status store(latest *self, eb_channel *channel, eb_address address, const eb_type *type,
                       const void *event) {
    eb_bus *bus = self->bus;
    const uint64_t key = eb_hash_number(channel->number, address);
    waiting *found = find(self, key, channel, address);
    if (found == NULL && eb_queue_make_room_to_refer(bus)) {
        found = eb_map_add(eb_memory_of(bus), &self->waiting, key);
    }
    if (found == NULL) {
        return EB_ERR_MEMORY;
    }
    eb_parcel *old = found->parcel;
    const eb_status status = eb_parcel_make(bus, channel, type, event, EB_COPY, &found->parcel);
    if (old != NULL) {
        eb_parcel_release(bus, status == EB_OK ? old : NULL);
    } else if (status != EB_OK) {
        eb_map_remove(&self->waiting, found);
    } else {
        const uint64_t handle =
            eb_slots_handle(&self->waiting.slots, eb_map_number(&self->waiting, found));
        found->address = address;
        found->position = eb_queue_refer(bus, channel, address, (eb_reference){&source, handle});
    }
    return status;
}

eb_status eb_enqueue_latest_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const void *event) {
    eb_channel *channel = NULL;
    eb_status status = eb_queue_admit(bus, address, type, event, &channel);
    if (status != EB_OK) {
        return status;
    }
    const size_t mark = bus->doomed.count;
    latest *self = eb_layer_state(bus, &layer, sizeof *self, init);
    status = self != NULL ? store(self, channel, address, eb_hooks_of(channel, type), event)
                          : EB_ERR_MEMORY;
    eb_reap(bus, mark);
    return status == EB_OK ? EB_OK : eb_parcel_refuse(bus, channel->name, address, status);
}
