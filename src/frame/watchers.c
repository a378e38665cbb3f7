#include "frame/watchers.h"

#include "core/emit.h"

#include <eventbus/watcher.h>

typedef struct eb_poll {
    eb_flight flight;
    eb_watchers *watchers;
    struct eb_poll *next;
    eb_catcher
        *catcher;      // Kept out of the bus, where a suspended callback would leave it to others.
    uint64_t running;  // The serial of the watcher that it is calling.
    eb_tenure *tenure; // That watcher's, if it was removed during the call.
} eb_poll;

static eb_watcher_record *watcher_at(const eb_watchers *self, uint32_t number) {
    return (eb_watcher_record *)self->records.records + number;
}

// The place of the first condition whose serial is not below this one.
static size_t place_of(const eb_watchers *self, uint64_t serial) {
    size_t low = 0;
    for (size_t high = self->conditions.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (self->conditions.items[middle].serial < serial) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool never(void *user) {
    (void)user;
    return false;
}

static void squeeze(eb_watchers *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->conditions.count; i++) {
        self->conditions.items[count] = self->conditions.items[i];
        count += self->conditions.items[i].watcher != 0;
    }
    self->conditions.count = count;
    self->removed = 0;
}

static void remove_watcher(eb_bus *bus, uint32_t number) {
    eb_watchers *self = eb_watchers_of(bus);
    const eb_watcher_record *watcher = watcher_at(self, number);
    const uint64_t serial = watcher->slot.key;
    for (eb_poll *poll = self->polls; poll != NULL && watcher->tenure != NULL; poll = poll->next) {
        if (poll->running == serial) {
            poll->tenure = watcher->tenure;
            poll->tenure->running++;
        }
    }
    self->conditions.items[place_of(self, serial)] = (eb_condition){never, NULL, serial, 0, false};
    self->changes++;
    if (++self->removed > self->conditions.count / 2) {
        squeeze(self);
    }
    eb_tenure_end(bus, watcher->tenure);
    eb_slots_give(&self->records, number);
}

// Removes the watchers that emit one type, or all.
static void forget(void *state, const char *name) {
    eb_watchers *self = state;
    const eb_channel *channel = name != NULL ? eb_channel_named(self->bus, name) : NULL;
    for (uint32_t number = 1; number < self->records.end; number++) {
        const eb_watcher_record *watcher = eb_slots_live(&self->records, number);
        if (watcher != NULL && (name == NULL || (watcher->callback == NULL &&
                                                 watcher->tenure->parcel->channel == channel))) {
            remove_watcher(self->bus, number);
        }
    }
}

// The core removes the watchers of entities through their tenures.
static void clear(void *state, bool entities_only) {
    if (!entities_only) {
        forget(state, NULL);
    }
}

static void close_watchers(void *state) {
    eb_watchers *self = state;
    eb_array_free(eb_memory_of(self->bus), &self->conditions);
    eb_slots_free(eb_memory_of(self->bus), &self->records);
    eb_block_give(eb_memory_of(self->bus), self, sizeof *self);
}

static const eb_layer layer = {.clear = clear, .forget = forget, .close = close_watchers};

static void init(eb_bus *bus, void *state) {
    *(eb_watchers *)state = (eb_watchers){.bus = bus, .records = EB_SLOTS(eb_watcher_record)};
}

eb_watchers *eb_watchers_of(const eb_bus *bus) {
    return eb_attached(bus, &layer);
}

// What a watcher does when it fires: call back, or emit.
typedef struct reaction {
    void (*callback)(void *user);
    eb_channel *channel;
    const eb_type *type;
    const void *event;
    eb_address address;
} reaction;

static eb_status begin_tenure(eb_bus *bus, const reaction *then, const eb_watcher_options *options,
                              eb_tenure **tenure) {
    if (then->callback != NULL && options->owner == EB_WORLD && options->destroy == NULL) {
        return EB_OK;
    }
    *tenure = eb_tenure_begin(bus, options->owner, then->address, remove_watcher);
    if (*tenure == NULL) {
        return EB_ERR_MEMORY;
    }
    const eb_status status = then->callback != NULL
                                 ? EB_OK
                                 : eb_parcel_make(bus, then->channel, then->type, then->event,
                                                  EB_COPY, &(*tenure)->parcel);
    if (status != EB_OK) {
        eb_tenure_end(bus, *tenure);
    }
    return status;
}

static eb_watcher add(eb_bus *bus, bool (*predicate)(void *user), const reaction *then,
                      const eb_watcher_options *options) {
    const eb_watcher_options given = options != NULL ? *options : (eb_watcher_options){0};
    const char *name = eb_type_name(then->type);
    if (eb_admit(bus, name, then->address, given.owner) != EB_OK) {
        return (eb_watcher){0};
    }
    eb_watchers *self = eb_layer_state(bus, &layer, sizeof *self, init);
    uint32_t number = 0;
    if (self != NULL &&
        eb_array_reserve(eb_memory_of(bus), &self->conditions, self->conditions.count + 1)) {
        self->changes++;
        number = eb_slots_take(eb_memory_of(bus), &self->records);
    }
    if (number == 0) {
        eb_log_no_memory(bus, name, then->address, "a watcher");
        return (eb_watcher){0};
    }
    eb_tenure *tenure = NULL;
    const eb_status status = begin_tenure(bus, then, &given, &tenure);
    if (status != EB_OK) {
        eb_slots_give(&self->records, number);
        eb_parcel_refuse(bus, name, then->address, status);
        return (eb_watcher){0};
    }
    if (tenure != NULL) {
        tenure->number = number;
        tenure->destroy = given.destroy;
        tenure->user = given.user;
    }
    eb_watcher_record *watcher = watcher_at(self, number);
    *watcher = (eb_watcher_record){{++self->serial, 0, watcher->slot.generation},
                                   then->callback,
                                   tenure,
                                   then->address,
                                   given.repeat};
    self->conditions.items[self->conditions.count++] =
        (eb_condition){predicate, given.user, self->serial, number, false};
    return (eb_watcher){eb_slots_handle(&self->records, number)};
}

eb_watcher eb_watch_raw(eb_bus *bus, bool (*predicate)(void *user), void (*callback)(void *user),
                        const eb_watcher_options *options) {
    if (bus == NULL || predicate == NULL || callback == NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "a watcher needs a bus, a predicate and a callback");
        return (eb_watcher){0};
    }
    return add(bus, predicate, &(reaction){.callback = callback}, options);
}

eb_watcher eb_watch_emit_raw(eb_bus *bus, bool (*predicate)(void *user), eb_address address,
                             const eb_type *type, const void *event,
                             const eb_watcher_options *options) {
    eb_channel *channel = NULL;
    if (predicate == NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), address, "the predicate is NULL");
    } else if (eb_queue_admit(bus, address, type, event, &channel) == EB_OK) {
        return add(bus, predicate,
                   &(reaction){NULL, channel, eb_hooks_of(channel, type), event, address}, options);
    }
    return (eb_watcher){0};
}

bool eb_is_watching(const eb_bus *bus, eb_watcher watcher) {
    const eb_watchers *self = eb_watchers_of(bus);
    return self != NULL && eb_slots_resolve(&self->records, watcher.id) != 0;
}

bool eb_unwatch(eb_bus *bus, eb_watcher watcher) {
    if (!eb_is_watching(bus, watcher)) {
        return false;
    }
    const size_t mark = bus->doomed.count;
    remove_watcher(bus, (uint32_t)watcher.id);
    eb_reap(bus, mark);
    return true;
}

// Opens the delivery of a watcher's event, unless nothing would hear it.
static eb_status open_delivery(eb_bus *bus, const eb_watcher_record *watcher,
                               eb_delivery **delivery) {
    eb_channel *channel = watcher->tenure->parcel->channel;
    const eb_address address = watcher->address;
    const uint32_t head = eb_head_of(bus, channel, address);
    if (!eb_is_heard(bus, channel, address, head, 0)) {
        return EB_OK;
    }
    const eb_status status = eb_delivery_open(bus, channel, address, head, delivery);
    if (status != EB_OK) {
        return status;
    }
    (*delivery)->parcel = eb_parcel_send(bus, watcher->tenure, !watcher->repeat);
    if ((*delivery)->parcel == NULL) {
        eb_delivery_close(bus, *delivery);
        return eb_log_no_memory(bus, channel->name, address, "a copy of the event");
    }
    return EB_OK;
}

// If its event cannot be delivered, the watcher is left as it was and tries again next time.
// Notes whose callback is about to run. A poll that was suspended sees the change and comes here.
static void take_turn(const eb_poll *poll) {
    if (poll->watchers->calling != poll) {
        poll->watchers->calling = poll;
        poll->watchers->changes++;
    }
}

static eb_status fire(const eb_poll *poll, eb_condition *condition) {
    eb_watchers *self = poll->watchers;
    const eb_watcher_record watcher = *watcher_at(self, condition->watcher);
    void *user = condition->user;
    eb_delivery *delivery = NULL;
    const eb_status status =
        watcher.callback == NULL ? open_delivery(self->bus, &watcher, &delivery) : EB_OK;
    if (status != EB_OK) {
        return status;
    }
    condition->held = true;
    if (!watcher.repeat) {
        remove_watcher(self->bus, condition->watcher);
    }
    if (watcher.callback != NULL) {
        take_turn(poll);
        watcher.callback(user);
    } else if (delivery != NULL) {
        delivery->catcher = poll->catcher;
        eb_delivery_run(self->bus, delivery, eb_parcel_event(delivery->parcel));
        eb_swap_catcher(self->bus, NULL);
    }
    return EB_OK;
}

static void end_call(eb_bus *bus, eb_poll *poll) {
    eb_tenure_leave(bus, poll->tenure);
    poll->tenure = NULL;
    poll->running = 0;
}

// Calls predicates until one has news or disturbs the array. False if none did.
static bool scan(eb_poll *poll, uint64_t first, uint64_t last, bool *answer) {
    take_turn(poll);
    const eb_watchers *self = poll->watchers;
    const uint64_t changes = self->changes;
    const size_t end = last == self->serial ? self->conditions.count : place_of(self, last + 1);
    const eb_condition *conditions = self->conditions.items;
    for (size_t i = place_of(self, first); i < end; i++) {
        poll->running = conditions[i].serial;
        const bool holds = conditions[i].predicate(conditions[i].user);
        if (EB_UNLIKELY(self->changes != changes || holds != conditions[i].held)) {
            *answer = holds;
            return true;
        }
    }
    return false;
}

static eb_status run_poll(eb_watchers *self, eb_poll *poll) {
    const uint64_t last = self->serial;
    eb_status status = EB_OK;
    bool holds = false;
    for (uint64_t serial = 0; scan(poll, serial + 1, last, &holds);) {
        serial = poll->running;
        const size_t place = place_of(self, serial);
        eb_condition *condition = &self->conditions.items[place];
        if (place < self->conditions.count && condition->serial == serial &&
            condition->watcher != 0) {
            if (holds && !condition->held) {
                status = eb_first_error(status, fire(poll, condition));
            } else {
                condition->held = holds;
            }
        }
        const size_t mark = self->bus->doomed.count;
        end_call(self->bus, poll);
        eb_reap(self->bus, mark);
    }
    return status;
}

static void end_poll(eb_bus *bus, eb_flight *flight) {
    eb_poll *poll = EB_CONTAINER(flight, eb_poll, flight);
    eb_poll **link = &poll->watchers->polls;
    while (*link != poll) {
        link = &(*link)->next;
    }
    *link = poll->next;
    if (poll->watchers->calling == poll) {
        poll->watchers->calling = NULL;
    }
    eb_swap_catcher(bus, poll->catcher);
    end_call(bus, poll);
    if (flight->callback != NULL) {
        eb_flight_end_nested(bus, flight);
    } else {
        eb_flight_end(flight);
    }
    eb_block_give(eb_memory_of(bus), poll, sizeof *poll);
}

eb_status eb_poll_watchers(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return EB_ERR_ARGUMENT;
    }
    eb_watchers *self = eb_watchers_of(bus);
    if (self == NULL || self->conditions.count == 0) {
        return EB_OK;
    }
    eb_settle(bus);
    // A callback that polls can recurse with no delivery between, so such polls count as depth.
    const bool nested = self->polls != NULL;
    if (nested && eb_too_deep(bus)) {
        return eb_refuse_depth(bus, NULL, EB_WORLD);
    }
    eb_poll *poll = eb_block_take(eb_memory_of(bus), sizeof *poll);
    if (poll == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a poll");
    }
    *poll = (eb_poll){.watchers = self, .next = self->polls, .catcher = eb_swap_catcher(bus, NULL)};
    self->polls = poll;
    eb_flight_begin(bus, &poll->flight, end_poll);
    if (nested) {
        poll->flight.callback = (eb_callback)end_poll;
        bus->fiber->depth++;
    }
    const eb_status status = run_poll(self, poll);
    end_poll(bus, &poll->flight);
    return status;
}

eb_catcher *eb_watcher_catcher(eb_bus *bus) {
    const eb_watchers *self = eb_watchers_of(bus);
    return self != NULL && self->calling != NULL ? self->calling->catcher : NULL;
}
