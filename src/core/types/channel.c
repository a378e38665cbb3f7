#include "core/bus.h"
#include "core/observers/record.h"
#include "core/types/copy.h"
#include "core/types/hooks.h"
#include "core/types/storage.h"

// A type that is not first in its cell costs every emit a branch, so there are many cells.
enum { CELLS_PER_LANE = 4, FEWEST_CELLS = 128, FEWEST_BETWEEN_SWEEPS = 64, LINE = 64 };

// Empty tables, so that a lookup never has to ask. Nothing writes to them.
static const eb_seat no_seats[1];
static const uint32_t no_heads[1];

void eb_channels_init(eb_bus *bus) {
    bus->front.lanes = (eb_lane **)eb_no_lanes;
    bus->channels = EB_SLOTS(eb_channel_slot);
}

eb_channel *eb_channel_next(const eb_bus *bus, const eb_channel *after) {
    for (uint32_t number = after != NULL ? after->number + 1 : 1; number < bus->channels.end;
         number++) {
        if (eb_slots_live(&bus->channels, number) != NULL) {
            return eb_channel_at(bus, number);
        }
    }
    return NULL;
}

static eb_lane **cell_of(const eb_bus *bus, uint64_t key) {
    return &bus->front.lanes[key & bus->front.lane_mask];
}

static void free_lanes(eb_bus *bus) {
    eb_memory_give(&bus->memory, bus->front.lane_mask != 0 ? (void *)bus->front.lanes : NULL,
                   (bus->front.lane_mask + 1) * sizeof(eb_lane *), _Alignof(eb_lane *));
}

void eb_channel_free_seats(eb_bus *bus, eb_channel *channel) {
    eb_seating *seating = &channel->seating;
    eb_memory_give(&bus->memory, seating->capacity != 0 ? channel->lane.seats : NULL,
                   eb_seats_size(seating->capacity,
                                 channel->lane.places != NULL ? (size_t)channel->lane.mask + 1 : 0),
                   LINE);
    channel->lane.places = NULL;
    channel->lane.seats = (eb_seat *)no_seats;
    channel->lane.mask = 0;
    seating->heads = (uint32_t *)no_heads;
    seating->capacity = 0;
}

static void destroy(eb_bus *bus, eb_channel *channel) {
    eb_lane **link = cell_of(bus, channel->lane.keys[EB_TO_OPEN]);
    while (*link != &channel->lane) {
        link = &(*link)->next;
    }
    *link = channel->lane.next;
    eb_storage_retire(bus, channel);
    eb_hooks_forget(bus, channel);
    eb_channel_free_seats(bus, channel);
    eb_index_free(&bus->memory, &channel->seating.standing);
    eb_map_free(&bus->memory, &channel->callees);
    eb_slots_give(&bus->channels, channel->number);
    eb_memory_give(&bus->memory, channel, sizeof *channel + strlen(channel->name) + 1, LINE);
}

static bool is_needed(const eb_channel *channel) {
    return channel->type != NULL || eb_is_observed(channel) || channel->deliveries != 0 ||
           channel->parcels != 0;
}

// The next sweep comes after as many new channels as this one leaves, so each pays a constant.
static void sweep(eb_bus *bus, bool all) {
    bus->channels_until_sweep = FEWEST_BETWEEN_SWEEPS;
    for (eb_channel *next = eb_channel_next(bus, NULL); next != NULL;) {
        eb_channel *channel = next;
        next = eb_channel_next(bus, channel);
        if (all || !is_needed(channel)) {
            destroy(bus, channel);
        } else {
            bus->channels_until_sweep++;
        }
    }
    eb_slots_shorten(&bus->channels);
}

void eb_channels_trim(eb_bus *bus) {
    sweep(bus, false);
}

void eb_channels_free(eb_bus *bus) {
    sweep(bus, true);
    eb_slots_free(&bus->memory, &bus->channels);
    free_lanes(bus);
    eb_channels_init(bus);
    bus->front.lane_mask = 0;
}

void eb_channel_refresh(const eb_bus *bus, eb_channel *channel) {
    const eb_type *type = channel->type;
    uint64_t *keys = channel->lane.keys;
    const uint64_t name_only = (uint32_t)keys[EB_TO_OPEN];
    const uint64_t key = type != NULL && !bus->front.traced ? keys[EB_TO_OPEN] : name_only;
    const bool only_bytes = type != NULL && type->alignment <= EB_QUEUED_ALIGNMENT &&
                            eb_is_only_bytes(key) && !bus->closing && !channel->despawns;
    const bool input = bus->monitor != NULL && bus->monitor->is_input(bus, channel->name);
    keys[EB_TO_DELIVER] = bus->monitor == NULL ? key : name_only;
    keys[EB_TO_EMIT] = !channel->leases_all ? keys[EB_TO_DELIVER] : name_only;
    keys[EB_TO_ENQUEUE] = only_bytes && channel->queued && !input ? key : name_only;
}

void eb_channels_refresh(const eb_bus *bus) {
    for (eb_channel *each = NULL; (each = eb_channel_next(bus, each)) != NULL;) {
        eb_channel_refresh(bus, each);
    }
}

// The key's low half stays, and so the lane stays in its cell.
void eb_channel_set_type(eb_bus *bus, eb_channel *channel, const eb_type *copy) {
    uint64_t *key = &channel->lane.keys[EB_TO_OPEN];
    if (copy == NULL || copy->cache->key != *key) {
        eb_storage_retire(bus, channel);
        channel->declared = false;
        channel->queued = false;
        *key = copy != NULL ? copy->cache->key : (uint32_t)*key;
    }
    if (channel->type != NULL && channel->type != copy) {
        eb_type_copy_release(bus, channel);
    }
    channel->type = copy;
    eb_channel_refresh(bus, channel);
}

static void enter(eb_bus *bus, eb_lane *lane) {
    eb_lane **cell = cell_of(bus, lane->keys[EB_TO_OPEN]);
    lane->next = *cell;
    *cell = lane;
}

// Makes room in the table of lanes for the channel of this number.
static bool make_room(eb_bus *bus, uint32_t number) {
    if ((size_t)number * CELLS_PER_LANE <= bus->front.lane_mask) {
        return true;
    }
    const size_t cells = bus->front.lane_mask != 0 ? (bus->front.lane_mask + 1) * 2 : FEWEST_CELLS;
    void *table = number < EB_MAX_CHANNELS
                      ? eb_memory_take(&bus->memory, cells * sizeof(eb_lane *), _Alignof(eb_lane *))
                      : NULL;
    if (table == NULL) {
        return false;
    }
    free_lanes(bus);
    bus->front.lanes = (eb_lane **)table;
    bus->front.lane_mask = cells - 1;
    for (size_t i = 0; i < cells; i++) {
        bus->front.lanes[i] = eb_no_lanes[0];
    }
    for (eb_channel *each = NULL; (each = eb_channel_next(bus, each)) != NULL;) {
        enter(bus, &each->lane);
    }
    return true;
}

eb_channel *eb_channel_named(const eb_bus *bus, const char *name) {
    const uint64_t key = eb_name_key(name);
    eb_lane *lane = *cell_of(bus, key);
    while (lane != NULL && ((uint32_t)lane->keys[EB_TO_OPEN] != (uint32_t)key ||
                            strcmp(((eb_channel *)lane)->name, name) != 0)) {
        lane = lane->next;
    }
    return (eb_channel *)lane;
}

eb_channel *eb_channel_create(eb_bus *bus, const char *name) {
    eb_channel *channel = eb_channel_named(bus, name);
    if (channel != NULL) {
        return channel;
    }
    if (bus->channels_until_sweep-- == 0) {
        sweep(bus, false);
    }
    const size_t size = sizeof *channel + strlen(name) + 1;
    channel =
        make_room(bus, bus->channels.end) ? eb_allocate_zeroed(&bus->memory, size, LINE) : NULL;
    const uint32_t number = channel != NULL ? eb_slots_take(&bus->memory, &bus->channels) : 0;
    if (number == 0) {
        eb_memory_give(&bus->memory, channel, size, LINE);
        return NULL;
    }
    ((eb_channel_slot *)eb_slots_at(&bus->channels, number))->channel = channel;
    memcpy(channel->name, name, size - sizeof *channel);
    channel->number = number;
    channel->despawns = strcmp(name, eb_type_of(eb_despawn_due)->name) == 0;
    channel->lane.keys[EB_TO_OPEN] = eb_name_key(name);
    channel->lane.multiplier = 1;
    eb_channel_free_seats(bus, channel);
    eb_index_init(&channel->seating.standing);
    eb_map_init(&channel->callees, sizeof(eb_callee));
    eb_channel_refresh(bus, channel);
    enter(bus, &channel->lane);
    return channel;
}
