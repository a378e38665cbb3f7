// The calls that add, mute and remove observers.
#include "core/observe.h"

#include "core/emit.h"
#include "core/observers/change.h"
#include "core/types/hooks.h"

#include <assert.h>

static const eb_observer_options no_options;

EB_COLD static eb_observer refuse(eb_bus *bus, const char *event, eb_address address,
                                  const char *cause) {
    eb_log(bus, EB_ERR_ARGUMENT, event, address, "%s", cause);
    return (eb_observer){0};
}

// Checks what needs no channel. The host's hooks may run, so this comes before opening one.
EB_DETAIL_INLINE bool admit(eb_bus *bus, const eb_type *type, const char *name, eb_address address,
                            const eb_observer_options *options) {
    if (bus == NULL || EB_LIKELY(options->owner == EB_WORLD && bus->front.restricted == 0)) {
        return true;
    }
    name = type != NULL ? type->name : name;
    uint32_t removals = 0;
    do {
        removals = bus->deaths.removals;
        if (eb_admit(bus, name, address, options->owner) != EB_OK ||
            (eb_is_entity(address) && eb_admit(bus, name, address, address) != EB_OK)) {
            return false;
        }
    } while (removals != bus->deaths.removals);
    return true;
}

// Opens an observer's channel. The bus learns the type's hooks from its observers too.
EB_DETAIL_INLINE eb_channel *open_type(eb_bus *bus, eb_address address, const eb_type *type,
                                       const eb_observer_options *options) {
    eb_channel *channel = NULL;
    if (!admit(bus, type, NULL, address, options) ||
        eb_channel_open(bus, address, type, EB_ALWAYS, &channel) != EB_OK) {
        return NULL;
    }
    if (EB_UNLIKELY(channel->hooks != NULL) && !eb_hooks_meet(bus, channel, type, false)) {
        eb_log_no_memory(bus, channel->name, address, "a type");
        return NULL;
    }
    return channel;
}

EB_DETAIL_INLINE eb_observer add(eb_bus *bus, eb_channel *channel, eb_address address,
                                 eb_callee callee, bool by_name,
                                 const eb_observer_options *options) {
    if (EB_UNLIKELY(options->id != NULL) && eb_find_id(bus, channel, address, options->id) != 0) {
        eb_log(bus, EB_ERR_DUPLICATE, channel->name, address,
               "an observer has the id \"%s\" already", options->id);
        return (eb_observer){0};
    }
    callee.priority = options->priority;
    const eb_observer observer = {eb_observer_add(bus, channel, address, callee, by_name, options)};
    if (EB_UNLIKELY(observer.id == 0)) {
        eb_log_no_memory(bus, channel->name, address, "an observer");
    } else if (EB_UNLIKELY(options->catch_up) && bus->catch_up != NULL) {
        bus->catch_up(bus, eb_slots_resolve(&bus->records, observer.id));
    }
    return observer;
}

eb_observer eb_observe_typed(eb_bus *bus, eb_address address, const eb_type *type,
                             eb_callback callback, const eb_observer_options *options) {
    if (EB_UNLIKELY(callback == NULL) || EB_UNLIKELY(type != NULL && type->invoke == NULL)) {
        return refuse(bus, eb_type_name(type), address,
                      callback == NULL ? "the callback is NULL"
                                       : "the descriptor has no invoker: use eb_observe_raw()");
    }
    options = EB_LIKELY(options != NULL) ? options : &no_options;
    eb_channel *channel = open_type(bus, address, type, options);
    if (EB_UNLIKELY(channel == NULL)) {
        return (eb_observer){0};
    }
    assert(type != NULL);
    // No sender has tag zero, so none calls such a callback directly.
    const bool direct = EB_LIKELY(options->invoke == NULL);
    const eb_callee callee = {.callback = callback,
                              .tag = direct ? eb_type_tag(type) : 0,
                              .invoke = direct ? type->invoke : options->invoke};
    return add(bus, channel, address, callee, false, options);
}

static eb_observer add_raw(eb_bus *bus, eb_channel *channel, eb_address address,
                           eb_raw_callback callback, bool by_name,
                           const eb_observer_options *options) {
    const eb_callee callee = {
        .callback = (eb_callback)callback, .tag = EB_TAG_RAW, .invoke = eb_invoke_raw};
    return add(bus, channel, address, callee, by_name, options);
}

eb_observer eb_observe_raw(eb_bus *bus, eb_address address, const eb_type *type,
                           eb_raw_callback callback, const eb_observer_options *options) {
    if (callback == NULL) {
        return refuse(bus, eb_type_name(type), address, "the callback is NULL");
    }
    options = options != NULL ? options : &no_options;
    eb_channel *channel = open_type(bus, address, type, options);
    if (channel == NULL) {
        return (eb_observer){0};
    }
    return add_raw(bus, channel, address, callback, false, options);
}

eb_observer eb_observe_name(eb_bus *bus, eb_address address, const char *name,
                            eb_raw_callback callback, const eb_observer_options *options) {
    if (bus == NULL || name == NULL || name[0] == '\0' || callback == NULL) {
        return refuse(bus, name, address, "observing needs a bus, a name and a callback");
    }
    options = options != NULL ? options : &no_options;
    return admit(bus, NULL, name, address, options)
               ? eb_observe_admitted(bus, address, name, callback, options)
               : (eb_observer){0};
}

eb_observer eb_observe_admitted(eb_bus *bus, eb_address address, const char *name,
                                eb_raw_callback callback, const eb_observer_options *options) {
    eb_channel *channel = eb_channel_create(bus, name);
    if (channel == NULL) {
        eb_log_no_memory(bus, name, address, "a name");
        return (eb_observer){0};
    }
    return add_raw(bus, channel, address, callback, true, options);
}

bool eb_has_observers_raw(eb_bus *bus, eb_address address, const eb_type *type) {
    eb_channel *channel = NULL;
    if (eb_is_dead(bus, address) ||
        eb_channel_open(bus, address, type, EB_IF_OBSERVED, &channel) != EB_OK || channel == NULL) {
        return false;
    }
    return channel->any != 0 || eb_head_of(bus, channel, address) != 0;
}

// The record of a live observer, or zero.
EB_DETAIL_INLINE uint32_t resolve(const eb_bus *bus, eb_observer observer) {
    const uint32_t number = bus != NULL ? eb_slots_resolve(&bus->records, observer.id) : 0;
    return number != 0 && !eb_is_list(eb_record_at(bus, number)) &&
                   !eb_record_at(bus, number)->is_tap
               ? number
               : 0;
}

bool eb_is_observing(const eb_bus *bus, eb_observer observer) {
    return resolve(bus, observer) != 0;
}

// Both phases, for one observer. Zero removes nothing.
EB_DETAIL_INLINE bool remove_now(eb_bus *bus, uint32_t number) {
    if (number == 0 || eb_check_bus(bus) != EB_OK) {
        return false;
    }
    eb_remove(bus, number);
    eb_run_cleanups(bus);
    return true;
}

bool eb_unobserve(eb_bus *bus, eb_observer observer) {
    return remove_now(bus, resolve(bus, observer));
}

eb_status eb_mute(eb_bus *bus, eb_observer observer, bool muted) {
    const eb_status status = eb_check_bus(bus);
    if (status != EB_OK) {
        return status;
    }
    const uint32_t number = resolve(bus, observer);
    if (number == 0) {
        return eb_log(bus, EB_ERR_NOT_FOUND, NULL, EB_WORLD, "the observer to mute is gone");
    }
    eb_set_muted(bus, number, muted);
    return EB_OK;
}

// The channel to remove from, or NULL. Removal needs no memory, so this binds no layout.
static eb_channel *channel_of(eb_bus *bus, eb_address address, const eb_type *type, bool named) {
    if (bus == NULL || eb_type_name(type) == NULL || !named) {
        eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), address,
               "removal needs a bus, a type, and a callback or an id");
        return NULL;
    }
    return eb_channel_for(bus, type);
}

size_t eb_stop_observing_raw(eb_bus *bus, eb_address address, const eb_type *type,
                             eb_callback callback) {
    const eb_channel *channel = channel_of(bus, address, type, callback != NULL);
    if (channel == NULL || eb_check_bus(bus) != EB_OK) {
        return 0;
    }
    size_t removed = 0;
    eb_snapshot observers;
    eb_snapshot_take(bus, &observers, eb_head_of(bus, channel, address));
    for (uint32_t number = 0; (number = eb_snapshot_peek(bus, &observers)) != 0; observers.at++) {
        if (eb_callee_of(bus, eb_record_at(bus, number))->callback == callback) {
            eb_remove(bus, number);
            removed++;
        }
    }
    eb_snapshot_release(bus, &observers);
    eb_run_cleanups(bus);
    return removed;
}

size_t eb_stop_observing_id_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const char *id) {
    const eb_channel *channel = channel_of(bus, address, type, id != NULL);
    return channel != NULL && remove_now(bus, eb_find_id(bus, channel, address, id));
}

void eb_clear_observers(eb_bus *bus, eb_address address) {
    if (eb_check_bus(bus) == EB_OK) {
        eb_remove_address(bus, address);
        eb_run_cleanups(bus);
    }
}
