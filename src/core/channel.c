#include "core/bus.h"
#include "core/removal.h"
#include "core/storage.h"
#include "core/type_copy.h"

#include <stdio.h>

// A type that is not first in its cell costs every emit a branch, so there are many cells.
enum { CELLS_PER_LANE = 8 };

// The table of a bus without channels. Nothing writes to it.
static eb_lane *const no_lanes[1];

void eb_channels_init(eb_bus *bus) {
    bus->front.lanes = (eb_lane **)no_lanes;
}

static void free_table(eb_bus *bus) {
    if (bus->front.lane_mask != 0) {
        eb_block_give(eb_memory_of(bus), (void *)bus->front.lanes,
                      (bus->front.lane_mask + 1) * sizeof(eb_lane *));
    }
}

void eb_channels_free(eb_bus *bus) {
    for (uint32_t number = 0; number < bus->channels.count; number++) {
        eb_channel *channel = eb_channel_at(bus, number);
        eb_storage_retire(bus, channel);
        eb_type_copies_free(bus, channel);
        eb_index_free(eb_memory_of(bus), &channel->heads);
        eb_map_free(eb_memory_of(bus), &channel->callees);
        eb_text_give(eb_memory_of(bus), channel->name);
        eb_block_give(eb_memory_of(bus), channel, sizeof *channel);
    }
    eb_array_free(eb_memory_of(bus), &bus->channels);
    free_table(bus);
}

void eb_channel_refresh(const eb_bus *bus, eb_channel *channel) {
    const eb_type *type = channel->type;
    uint64_t *keys = channel->lane.keys;
    const bool only_bytes = type != NULL && type->alignment <= EB_QUEUED_ALIGNMENT &&
                            eb_is_only_bytes(keys[EB_TO_OPEN]) && !bus->front.traced &&
                            !bus->closing && bus->desc.is_alive == NULL;
    channel->detour = channel->any != 0 || bus->front.traced;
    keys[EB_TO_DELIVER] = channel->detour ? (uint32_t)keys[EB_TO_OPEN] : keys[EB_TO_OPEN];
    keys[EB_TO_ENQUEUE] = only_bytes ? keys[EB_TO_OPEN] : (uint32_t)keys[EB_TO_OPEN];
}

void eb_channels_refresh(const eb_bus *bus) {
    for (uint32_t number = 0; number < bus->channels.count; number++) {
        eb_channel_refresh(bus, eb_channel_at(bus, number));
    }
}

static eb_channel *find(const eb_bus *bus, const char *name, uint64_t key) {
    eb_lane *lane = bus->front.lanes[key & bus->front.lane_mask];
    while (lane != NULL && ((uint32_t)lane->keys[EB_TO_OPEN] != (uint32_t)key ||
                            strcmp(((eb_channel *)lane)->name, name) != 0)) {
        lane = lane->next;
    }
    return (eb_channel *)lane;
}

static void enter(eb_bus *bus, eb_lane *lane) {
    eb_lane **cell = &bus->front.lanes[lane->keys[EB_TO_OPEN] & bus->front.lane_mask];
    lane->next = *cell;
    *cell = lane;
}

// Makes room for one more channel.
static bool make_room(eb_bus *bus) {
    const size_t total = bus->channels.count + 1;
    if (total >= EB_MAX_CHANNELS / CELLS_PER_LANE ||
        !eb_array_reserve(eb_memory_of(bus), &bus->channels, total)) {
        return false;
    }
    if (total * CELLS_PER_LANE <= bus->front.lane_mask + 1) {
        return true;
    }
    const size_t bytes = eb_block_size(total * CELLS_PER_LANE * sizeof(eb_lane *));
    void *table = eb_block_take(eb_memory_of(bus), bytes);
    if (table == NULL) {
        return false;
    }
    free_table(bus);
    bus->front.lanes = (eb_lane **)memset(table, 0, bytes);
    bus->front.lane_mask = bytes / sizeof(eb_lane *) - 1;
    for (uint32_t number = 0; number < bus->channels.count; number++) {
        enter(bus, &eb_channel_at(bus, number)->lane);
    }
    return true;
}

eb_channel *eb_channel_named(const eb_bus *bus, const char *name) {
    return find(bus, name, eb_name_key(name));
}

eb_channel *eb_channel_create(eb_bus *bus, const char *name) {
    eb_channel *channel = eb_channel_named(bus, name);
    if (channel != NULL) {
        return channel;
    }
    channel = make_room(bus) ? eb_block_take(eb_memory_of(bus), sizeof *channel) : NULL;
    char *copy = channel != NULL ? eb_text_take(eb_memory_of(bus), name) : NULL;
    if (copy == NULL) {
        eb_block_give(eb_memory_of(bus), channel, sizeof *channel);
        return NULL;
    }
    *channel = (eb_channel){.number = (uint32_t)bus->channels.count, .name = copy};
    bus->channels.items[bus->channels.count++] = channel;
    channel->lane.keys[EB_TO_OPEN] = eb_name_key(name);
    channel->lane.gate = (uint64_t)(channel->number + 1) << 32;
    eb_map_init(&channel->callees, sizeof(eb_callee));
    eb_seats_init(channel);
    eb_channel_refresh(bus, channel);
    enter(bus, &channel->lane);
    return channel;
}

// Gives the channel another layout, or none. Its key's low half stays, and so does its cell.
static void set_layout(eb_bus *bus, eb_channel *channel, const eb_type *copy) {
    eb_storage_retire(bus, channel);
    uint64_t *key = &channel->lane.keys[EB_TO_OPEN];
    *key = copy != NULL ? copy->cache->key : (uint32_t)*key;
    channel->type = copy;
    channel->declared = false;
    eb_channel_refresh(bus, channel);
}

// What still relies on the channel's layout, or NULL.
static const char *user_of_layout(eb_bus *bus, const eb_channel *channel) {
    if (channel->type == NULL) {
        return NULL;
    }
    if (channel->observers[0] != 0) {
        return "an observer";
    }
    if (channel->deliveries != 0) {
        return "a delivery";
    }
    return channel->parcels != 0 || eb_queue_holds(bus, channel) ? "a stored event" : NULL;
}

static bool same_field(const eb_field *a, const eb_field *b) {
    return strcmp(a->name, b->name) == 0 && eb_layout_kind(a->kind) == eb_layout_kind(b->kind) &&
           a->offset == b->offset && a->size == b->size;
}

static void log_mismatch(eb_bus *bus, eb_address address, const eb_type *old, const eb_type *type,
                         const char *user) {
    size_t i = 0;
    while (i < old->field_count && i < type->field_count &&
           same_field(&old->fields[i], &type->fields[i])) {
        i++;
    }
    const eb_type *longer = i < type->field_count ? type : old;
    char difference[160] = "its size, alignment or hooks";
    if (i < longer->field_count) {
        snprintf(difference, sizeof difference, "field \"%.128s\"", longer->fields[i].name);
    }
    eb_log(bus, EB_ERR_LAYOUT, type->name, address,
           "%s uses this name with another layout, which differs in %s", user, difference);
}

static eb_status refuse_descriptor(eb_bus *bus, eb_address address, const eb_type *type) {
    const char *field = NULL;
    const char *fault = bus != NULL ? eb_type_fault(type, &field) : "the bus is NULL";
    eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), address, "%s%s%s", fault,
           field != NULL ? ": " : "", field != NULL ? field : "");
    return EB_ERR_ARGUMENT;
}

eb_status eb_channel_bind(eb_bus *bus, eb_address address, const eb_type *type, eb_need need,
                          eb_channel **channel) {
    const uint64_t key = eb_type_key(type);
    if (bus == NULL || type == NULL || key == 0) {
        return refuse_descriptor(bus, address, type);
    }
    eb_channel *named = find(bus, type->name, key);
    if (named != NULL && named->lane.keys[EB_TO_OPEN] == key) {
        *channel = named;
        return EB_OK;
    }
    if (named != NULL) {
        eb_settle(bus);
        const char *user = user_of_layout(bus, named);
        if (user != NULL) {
            log_mismatch(bus, address, named->type, type, user);
            return EB_ERR_LAYOUT;
        }
    }
    if (need == EB_IF_OBSERVED && (named == NULL || !eb_is_observed(named))) {
        *channel = NULL;
        return EB_OK;
    }
    named = eb_channel_create(bus, type->name);
    const eb_type *copy = named != NULL ? eb_type_copy_of(bus, named, type) : NULL;
    if (copy == NULL) {
        eb_log_no_memory(bus, type->name, address, "a type");
        return EB_ERR_MEMORY;
    }
    set_layout(bus, named, copy);
    *channel = named;
    return EB_OK;
}

const eb_type *eb_declare(eb_bus *bus, const eb_type *type) {
    eb_channel *channel = NULL;
    if (eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, &channel) != EB_OK) {
        return NULL;
    }
    const eb_type *copy = eb_type_copy_of(bus, channel, type);
    if (copy == NULL) {
        eb_log_no_memory(bus, type->name, EB_WORLD, "a type");
        return NULL;
    }
    channel->type = copy;
    channel->declared = true;
    return copy;
}

const eb_type *eb_find_type(const eb_bus *bus, const char *name) {
    const eb_channel *channel = bus != NULL && name != NULL ? eb_channel_named(bus, name) : NULL;
    return channel != NULL ? channel->type : NULL;
}

eb_status eb_forget_type(eb_bus *bus, const char *name) {
    if (bus == NULL || name == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, name, EB_WORLD, "forgetting needs a bus and a name");
    }
    const size_t mark = bus->doomed.count;
    eb_layers_forget(bus, name);
    eb_settle(bus);
    eb_channel *channel = eb_channel_named(bus, name);
    if (channel != NULL) {
        eb_remove_typed(bus, channel);
        eb_queue_purge(bus, channel);
        eb_type_copies_disarm(channel);
        set_layout(bus, channel, NULL);
    }
    eb_reap(bus, mark);
    return channel != NULL && channel->deliveries != 0 ? EB_DEFERRED : EB_OK;
}
