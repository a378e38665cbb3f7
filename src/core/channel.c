#include "core/bus.h"
#include "core/removal.h"
#include "core/storage.h"
#include "core/type_copy.h"

#include <stdio.h>

void eb_channels_init(eb_bus *bus) {
    eb_map_init(&bus->front.lanes, sizeof(eb_lane_record));
    // The inline code masks a key's low bits, so this index must never change its hash.
    bus->front.lanes.index.credit = UINT32_MAX;
}

void eb_channels_free(eb_bus *bus) {
    for (uint32_t number = 1; number < bus->front.lanes.slots.end; number++) {
        eb_channel *channel = eb_channel_at(bus, number);
        eb_storage_retire(bus, channel);
        eb_type_copies_free(bus, channel);
        eb_index_free(bus, &channel->lane.heads);
        eb_text_give(bus, channel->name);
        eb_block_give(bus, channel, sizeof *channel);
    }
    eb_map_free(bus, &bus->front.lanes);
}

void eb_channel_refresh(const eb_bus *bus, eb_channel *channel) {
    const eb_type *type = channel->type;
    channel->lane.detour = channel->any || bus->front.traced;
    channel->lane.queueable = type != NULL && type->alignment <= EB_QUEUED_ALIGNMENT &&
                              !channel->strings && !eb_has_hooks(type) && !bus->front.traced &&
                              !bus->closing && bus->desc.is_alive == NULL;
}

void eb_channels_refresh(const eb_bus *bus) {
    for (uint32_t number = 1; number < bus->front.lanes.slots.end; number++) {
        eb_channel_refresh(bus, eb_channel_at(bus, number));
    }
}

static eb_channel *find(const eb_bus *bus, const char *name, uint64_t key) {
    const eb_map *lanes = &bus->front.lanes;
    const eb_lane_record *record = eb_map_at(lanes, *eb_detail_cell(&lanes->index, key));
    for (; record != NULL; record = eb_map_at(lanes, record->slot.next)) {
        eb_channel *channel = (eb_channel *)record->lane;
        if ((uint32_t)record->slot.key == (uint32_t)key && strcmp(channel->name, name) == 0) {
            return channel;
        }
    }
    return NULL;
}

eb_channel *eb_channel_named(const eb_bus *bus, const char *name) {
    return find(bus, name, eb_name_key(name));
}

eb_channel *eb_channel_create(eb_bus *bus, const char *name) {
    eb_channel *channel = eb_channel_named(bus, name);
    if (channel != NULL) {
        return channel;
    }
    channel = eb_block_take(bus, sizeof *channel);
    char *copy = channel != NULL ? eb_text_take(bus, name) : NULL;
    eb_lane_record *record =
        copy != NULL ? eb_map_add(bus, &bus->front.lanes, eb_name_key(name)) : NULL;
    if (record == NULL) {
        eb_text_give(bus, copy);
        eb_block_give(bus, channel, sizeof *channel);
        return NULL;
    }
    *channel = (eb_channel){.number = eb_map_number(&bus->front.lanes, record), .name = copy};
    record->lane = &channel->lane;
    eb_index_init(&channel->lane.heads);
    eb_channel_refresh(bus, channel);
    return channel;
}

static uint64_t *key_of(const eb_bus *bus, const eb_channel *channel) {
    return &((eb_slot *)eb_slots_at(&bus->front.lanes.slots, channel->number))->key;
}

// Gives the channel another layout, or none. Its key's low half stays, and so does its cell.
static void set_layout(eb_bus *bus, eb_channel *channel, const eb_type *copy) {
    eb_storage_retire(bus, channel);
    *key_of(bus, channel) = copy != NULL ? copy->cache->key : (uint32_t)*key_of(bus, channel);
    channel->type = copy;
    channel->declared = false;
    channel->strings = false;
    for (size_t i = 0; copy != NULL && i < copy->field_count; i++) {
        channel->strings |= copy->fields[i].kind == EB_KIND_STRING;
    }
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
    return strcmp(a->name, b->name) == 0 && a->kind == b->kind && a->offset == b->offset &&
           a->size == b->size;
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
    if (named != NULL && *key_of(bus, named) == key) {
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
    if (need == EB_IF_OBSERVED && (named == NULL || named->lane.heads.count == 0)) {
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
