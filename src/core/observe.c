// Adding observers.
#include "core/callees.h"
#include "core/options.h"

static const eb_observer_options no_options;

static void invoke_raw(eb_callback callback, void *event, eb_context *ctx) {
    ((eb_raw_callback)callback)(event, ctx);
}

// How to call an observer.
typedef struct callee {
    eb_callback callback;
    eb_invoker invoke;
    uint32_t tag;
    bool by_name;
} callee;

EB_COLD static eb_observer refuse(eb_bus *bus, const char *event, eb_address address,
                                  const char *cause) {
    eb_log(bus, EB_ERR_ARGUMENT, event, address, "%s", cause);
    return (eb_observer){0};
}

// Undoes a registration that ran out of memory. `number` is its record, if it got one.
EB_COLD static eb_observer give_up(eb_bus *bus, eb_channel *channel, eb_address address,
                                   uint32_t number) {
    if (number != 0) {
        const eb_record *record = eb_record_at(bus, number);
        if (record->options != 0) {
            eb_options_remove(bus, record->options);
        }
        if (record->callee != 0) {
            eb_callee_give(channel, record->callee);
        }
        eb_slots_give(&bus->records, number);
    }
    eb_log_no_memory(bus, channel->name, address, "an observer");
    return (eb_observer){0};
}

static bool admit(eb_bus *bus, const eb_channel *channel, eb_address address,
                  const eb_observer_options *options) {
    if (options->id != NULL && eb_find_id(bus, channel, address, options->id) != 0) {
        eb_log(bus, EB_ERR_DUPLICATE, channel->name, address,
               "an observer has the id \"%s\" already", options->id);
        return false;
    }
    return eb_admit(bus, channel->name, address, options->owner) == EB_OK;
}

EB_DETAIL_INLINE eb_observer add(eb_bus *bus, eb_channel *channel, eb_address address, callee call,
                                 const eb_observer_options *options) {
    options = options != NULL ? options : &no_options;
    const bool plain = options->id == NULL && options->owner == EB_WORLD &&
                       options->destroy == NULL && options->priority == 0;
    if (EB_UNLIKELY(!plain || bus->restricted != 0) && !admit(bus, channel, address, options)) {
        return (eb_observer){0};
    }
    eb_settle(bus);
    const uint32_t number = eb_record_take(bus);
    if (EB_UNLIKELY(number == 0)) {
        return give_up(bus, channel, address, 0);
    }
    eb_record *record = eb_record_at(bus, number);
    const eb_observer observer = {(uint64_t)record->slot.generation << 32 | number};
    const uint32_t shared = eb_callee_take(bus, channel, call.callback, call.invoke, call.tag);
    *record = (eb_record){.slot = {.key = address, .generation = record->slot.generation},
                          .callee = shared,
                          .channel = channel->number & (EB_MAX_CHANNELS - 1),
                          .by_name = call.by_name,
                          .once = options->once};
    eb_seat_fill(bus, number, options->user);
    if (EB_UNLIKELY(shared == 0 || (!plain && !eb_options_add(bus, number, options)))) {
        return give_up(bus, channel, address, number);
    }
    const uint32_t head = eb_head_of(bus, channel, address);
    if (EB_UNLIKELY(head != 0 ? !eb_list_join(bus, head, number, options->priority)
                              : !eb_head_insert(bus, channel, number))) {
        return give_up(bus, channel, address, number);
    }
    if (EB_UNLIKELY(options->destroy != NULL)) {
        eb_tenure *tenure = eb_options_of(bus, eb_record_at(bus, number))->tenure;
        tenure->destroy = options->destroy;
        tenure->user = options->user;
    }
    channel->observers[call.by_name]++;
    return observer;
}

eb_observer eb_observe_typed(eb_bus *bus, eb_address address, const eb_type *type,
                             eb_callback callback, const eb_observer_options *options) {
    if (EB_UNLIKELY(callback == NULL || (type != NULL && type->invoke == NULL))) {
        return refuse(bus, eb_type_name(type), address,
                      callback == NULL ? "the callback is NULL"
                                       : "the descriptor has no invoker: use eb_observe_raw()");
    }
    eb_channel *channel = NULL;
    if (eb_channel_open(bus, address, type, EB_ALWAYS, &channel) != EB_OK) {
        return (eb_observer){0};
    }
    return add(bus, channel, address, (callee){callback, type->invoke, eb_type_tag(type), false},
               options);
}

static eb_observer add_raw(eb_bus *bus, eb_channel *channel, eb_address address,
                           eb_raw_callback callback, bool by_name,
                           const eb_observer_options *options) {
    return add(bus, channel, address,
               (callee){(eb_callback)callback, invoke_raw, EB_TAG_RAW, by_name}, options);
}

eb_observer eb_observe_raw(eb_bus *bus, eb_address address, const eb_type *type,
                           eb_raw_callback callback, const eb_observer_options *options) {
    if (callback == NULL) {
        return refuse(bus, eb_type_name(type), address, "the callback is NULL");
    }
    eb_channel *channel = NULL;
    if (eb_channel_open(bus, address, type, EB_ALWAYS, &channel) != EB_OK) {
        return (eb_observer){0};
    }
    return add_raw(bus, channel, address, callback, false, options);
}

eb_observer eb_observe_name(eb_bus *bus, eb_address address, const char *name,
                            eb_raw_callback callback, const eb_observer_options *options) {
    if (bus == NULL || name == NULL || name[0] == '\0' || callback == NULL) {
        return refuse(bus, name, address, "observing needs a bus, a name and a callback");
    }
    eb_channel *channel = eb_channel_create(bus, name);
    if (channel == NULL) {
        eb_log_no_memory(bus, name, address, "a name");
        return (eb_observer){0};
    }
    return add_raw(bus, channel, address, callback, true, options);
}

bool eb_has_observers_raw(eb_bus *bus, eb_address address, const eb_type *type) {
    eb_channel *channel = NULL;
    return eb_channel_open(bus, address, type, EB_IF_OBSERVED, &channel) == EB_OK &&
           channel != NULL && (channel->any != 0 || eb_head_of(bus, channel, address) != 0);
}
