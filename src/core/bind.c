// The calls that make a type known to a bus, and forget it again.
#include "core/bind.h"

#include "core/observers/change.h"
#include "core/types/copy.h"
#include "core/types/hooks.h"

#include <stdio.h>

// What still relies on the channel's layout, or NULL.
static const char *user_of_layout(eb_bus *bus, const eb_channel *channel) {
    if (channel->type == NULL) {
        return NULL;
    }
    if (channel->observers[0] != 0) {
        return "an observer";
    }
    eb_pin_deliveries(bus);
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
    char difference[160] = "its size, alignment, hooks or C++ type";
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
    eb_channel *named = eb_channel_named(bus, type->name);
    if (named != NULL && named->lane.keys[EB_TO_OPEN] == key) {
        *channel = named;
        return EB_OK;
    }
    if (named != NULL) {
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
    if (eb_check_bus(bus) != EB_OK) {
        return EB_ERR_BUSY;
    }
    if (named != NULL) {
        eb_queue_purge(bus, named); // Entries that were withdrawn still name the old layout.
        eb_channel_set_type(bus, named, NULL);
        eb_hooks_forget(bus, named);
    }
    named = eb_channel_create(bus, type->name);
    const eb_type *copy = named != NULL && eb_hooks_meet(bus, named, type, false)
                              ? eb_type_copy_of(bus, named, type)
                              : NULL;
    if (copy == NULL) {
        eb_log_no_memory(bus, type->name, address, "a type");
        return EB_ERR_MEMORY;
    }
    eb_channel_set_type(bus, named, copy);
    *channel = named;
    return EB_OK;
}

const eb_type *eb_declare(eb_bus *bus, const eb_type *type) {
    eb_channel *channel = NULL;
    if (eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, &channel) != EB_OK ||
        eb_check_bus(bus) != EB_OK) {
        return NULL;
    }
    const eb_type *copy = eb_hooks_meet(bus, channel, type, true)
                              ? eb_type_copy_keep(eb_type_copy_of(bus, channel, type))
                              : NULL;
    if (copy == NULL) {
        eb_log_no_memory(bus, type->name, EB_WORLD, "a type");
        return NULL;
    }
    if (copy != channel->type) {
        eb_type_copy_keep(channel->type); // A delivery or a post may be using it.
        eb_channel_set_type(bus, channel, copy);
    }
    channel->declared = true;
    return copy;
}

const eb_type *eb_peek_type(const eb_bus *bus, const char *name) {
    const eb_channel *channel = bus != NULL && name != NULL ? eb_channel_named(bus, name) : NULL;
    return channel != NULL ? channel->type : NULL;
}

const eb_type *eb_find_type(const eb_bus *bus, const char *name) {
    return eb_type_copy_keep(eb_peek_type(bus, name));
}

eb_status eb_forget_type(eb_bus *bus, const char *name) {
    if (bus == NULL || name == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, name, EB_WORLD, "forgetting needs a bus and a name");
    }
    if (eb_check_bus(bus) != EB_OK) {
        return EB_ERR_BUSY;
    }
    // The library's layers come last, since the others' hooks may store the type in them.
    eb_layers_forget(bus, name, false);
    eb_layers_forget(bus, name, true);
    eb_pin_deliveries(bus);
    eb_channel *channel = eb_channel_named(bus, name);
    const bool delivering = channel != NULL && channel->deliveries != 0;
    if (channel != NULL && channel->type != NULL) {
        eb_remove_typed(bus, channel);
        eb_queue_purge(bus, channel);
        eb_hooks_forget(bus, channel);
        eb_channel_set_type(bus, channel, NULL);
    }
    eb_run_cleanups(bus);
    return delivering ? EB_DEFERRED : EB_OK;
}

eb_status eb_unload_module(eb_bus *bus, eb_address owner, const void *module) {
    eb_status status = eb_check_bus(bus);
    if (status != EB_OK) {
        return status;
    }
    eb_layers_drop_owned(bus, owner);
    eb_tenures_drop(bus, EB_OWNER, owner);
    // Forgetting runs hooks, which may free any channel, so this walks by number.
    for (uint32_t number = 1; number < bus->channels.end && module != bus->module; number++) {
        eb_channel *channel =
            eb_slots_live(&bus->channels, number) ? eb_channel_at(bus, number) : NULL;
        if (channel != NULL && eb_hooks_forget_module(bus, channel, module) &&
            channel->type != NULL && eb_forget_type(bus, channel->type->name) == EB_DEFERRED) {
            status = EB_DEFERRED;
        }
    }
    eb_run_cleanups(bus);
    return status;
}
