#include "frame/watchers.h"

#include "core/attach.h"
#include "core/emit.h"
#include "core/enqueue.h"
#include "frame/shrink.h"

#include <eventbus/watcher.h>

typedef struct eb_poll {
    eb_flight flight;
    eb_watchers *watchers;
    struct eb_poll *next;
    eb_catcher *catcher; // Kept here, or a suspended callback would leave it to others.
    uint64_t running;    // The serial of the watcher that it is calling.
    eb_tenure *tenure;   // That watcher's, if it was removed during the call.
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
            poll->tenure = eb_tenure_enter(watcher->tenure);
        }
    }
    self->conditions.items[place_of(self, serial)] = (eb_predicate){never, NULL, serial, 0, false};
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
    if (name != NULL && (channel == NULL || channel->parcels == 0)) {
        return;
    }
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
    eb_array_free(&self->bus->memory, &self->conditions);
    eb_slots_free(&self->bus->memory, &self->records);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

static void trim(void *state) {
    eb_watchers *self = state;
    squeeze(self);
    eb_array_shrink(&self->bus->memory, &self->conditions, self->conditions.count);
    eb_slots_trim(&self->bus->memory, &self->records);
    self->changes++;
}

static const eb_layer layer = {
    .clear = clear, .forget = forget, .close = close_watchers, .trim = trim};

static void init(eb_bus *bus, void *state) {
    *(eb_watchers *)state = (eb_watchers){.bus = bus, .records = EB_SLOTS(eb_watcher_record)};
}

eb_watchers *eb_watchers_of(const eb_bus *bus) {
    return eb_attached(bus, &layer);
}

// Adds a watcher that has been admitted: one with a callback, or with a parcel to send to
// `address`.
static eb_watcher add(eb_bus *bus, bool (*predicate)(void *user), void (*callback)(void *user),
                      eb_parcel *parcel, eb_address address, const eb_watcher_options *options) {
    eb_watchers *self = eb_layer_state(bus, &layer, sizeof *self, init);
    uint32_t number = 0;
    if (self != NULL &&
        eb_array_reserve(&bus->memory, &self->conditions, self->conditions.count + 1)) {
        self->changes++;
        number = eb_slots_take(&bus->memory, &self->records);
    }
    if (number == 0) {
        return (eb_watcher){0};
    }
    eb_tenure *tenure = NULL;
    if (parcel != NULL || options->owner != EB_WORLD || options->destroy != NULL) {
        tenure = eb_tenure_begin(bus, options->owner, address, (eb_holder){remove_watcher, number});
        if (tenure == NULL) {
            eb_slots_give(&self->records, number);
            return (eb_watcher){0};
        }
        eb_tenure_fill(tenure, options->destroy, options->user, parcel);
    }
    eb_watcher_record *watcher = watcher_at(self, number);
    *watcher = (eb_watcher_record){
        {++self->serial, 0, watcher->slot.generation}, callback, tenure, address, options->repeat};
    self->conditions.items[self->conditions.count++] =
        (eb_predicate){predicate, options->user, self->serial, number, false};
    return (eb_watcher){eb_slots_handle(&self->records, number)};
}

static const eb_watcher_options no_options;

eb_watcher eb_watch_raw(eb_bus *bus, bool (*predicate)(void *user), void (*callback)(void *user),
                        const eb_watcher_options *options) {
    if (bus == NULL || predicate == NULL || callback == NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "a watcher needs a bus, a predicate and a callback");
        return (eb_watcher){0};
    }
    options = options != NULL ? options : &no_options;
    if (eb_admit(bus, NULL, EB_WORLD, options->owner) != EB_OK) {
        return (eb_watcher){0};
    }
    const eb_watcher watcher = add(bus, predicate, callback, NULL, EB_WORLD, options);
    if (watcher.id == 0) {
        eb_log_no_memory(bus, NULL, EB_WORLD, "a watcher");
    }
    return watcher;
}

eb_watcher eb_watch_emit_raw(eb_bus *bus, bool (*predicate)(void *user), eb_address address,
                             const eb_type *type, const void *event,
                             const eb_watcher_options *options) {
    const char *name = eb_type_name(type);
    if (bus == NULL || predicate == NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, name, address, "the %s is NULL",
               bus == NULL ? "bus" : "predicate");
        return (eb_watcher){0};
    }
    options = options != NULL ? options : &no_options;
    eb_parcel *parcel = NULL;
    if (eb_admit(bus, name, address, options->owner) != EB_OK ||
        eb_store_parcel(bus, address, options->owner, type, event, EB_COPY, &parcel) != EB_OK) {
        return (eb_watcher){0};
    }
    const eb_watcher watcher = add(bus, predicate, NULL, parcel, address, options);
    if (watcher.id == 0) {
        eb_parcel_undo(bus, parcel);
        eb_log_no_memory(bus, name, address, "a watcher");
    }
    return watcher;
}

bool eb_is_watching(const eb_bus *bus, eb_watcher watcher) {
    const eb_watchers *self = eb_watchers_of(bus);
    return self != NULL && eb_slots_resolve(&self->records, watcher.id) != 0;
}

bool eb_unwatch(eb_bus *bus, eb_watcher watcher) {
    if (!eb_is_watching(bus, watcher) || eb_check_bus(bus) != EB_OK) {
        return false;
    }
    remove_watcher(bus, (uint32_t)watcher.id);
    eb_run_cleanups(bus);
    return true;
}

// Notes whose callback is about to run. A poll that was suspended sees the change and comes here.
static void take_turn(const eb_poll *poll) {
    if (poll->watchers->calling != poll) {
        poll->watchers->calling = poll;
        poll->watchers->changes++;
    }
}

// The condition of the watcher that has this serial, or NULL if that has been removed.
static eb_predicate *condition_of(const eb_watchers *self, uint64_t serial) {
    const size_t place = place_of(self, serial);
    eb_predicate *found = &self->conditions.items[place];
    return place < self->conditions.count && found->serial == serial && found->watcher != 0 ? found
                                                                                            : NULL;
}

// If its event cannot be delivered, the watcher is left as it was and tries again next time.
static eb_status send_event(const eb_poll *poll, const eb_watcher_record *watcher) {
    eb_bus *bus = poll->watchers->bus;
    const eb_route route = {.channel = watcher->tenure->parcel->channel,
                            .target = watcher->address};
    const bool alive = !eb_is_dead(bus, route.target);
    const bool copies =
        alive && watcher->repeat && condition_of(poll->watchers, poll->running) != NULL;
    eb_parcel *parcel = copies ? eb_parcel_repeat(bus, watcher->tenure) : NULL;
    eb_predicate *condition = condition_of(poll->watchers, poll->running); // Hooks have run.
    if (condition != NULL && copies && parcel == NULL) {
        return eb_log_no_memory(bus, route.channel->name, route.target, "a copy of the event");
    }
    eb_delivery *delivery = NULL;
    const eb_status status =
        condition != NULL && alive ? eb_delivery_prepare(bus, &route, &delivery) : EB_OK;
    if (condition != NULL && status == EB_OK) {
        condition->held = true;
        if (!watcher->repeat) {
            parcel = eb_parcel_send(watcher->tenure);
            remove_watcher(bus, condition->watcher);
        }
    }
    if (delivery == NULL) {
        eb_parcel_release(bus, parcel);
        return status;
    }
    eb_swap_catcher(bus, poll->catcher);
    eb_delivery_run_parcel(bus, delivery, parcel);
    eb_swap_catcher(bus, NULL);
    return EB_OK;
}

static eb_status fire(const eb_poll *poll, eb_predicate *condition) {
    eb_watchers *self = poll->watchers;
    const eb_watcher_record watcher = *watcher_at(self, condition->watcher);
    if (watcher.callback == NULL) {
        return send_event(poll, &watcher);
    }
    void *user = condition->user;
    condition->held = true;
    if (!watcher.repeat) {
        remove_watcher(self->bus, condition->watcher);
    }
    take_turn(poll);
    watcher.callback(user);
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
    const eb_predicate *conditions = self->conditions.items;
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
        eb_predicate *condition = condition_of(self, serial);
        if (condition != NULL && holds && !condition->held) {
            status = eb_first_error(status, fire(poll, condition));
        } else if (condition != NULL) {
            condition->held = holds;
        }
        end_call(self->bus, poll);
        eb_run_cleanups(self->bus);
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
    eb_flight_end(bus, flight);
    eb_block_give(&bus->memory, poll, sizeof *poll);
}

eb_status eb_poll_watchers(eb_bus *bus) {
    const eb_status usable = eb_check_bus(bus);
    if (usable != EB_OK) {
        return usable;
    }
    eb_watchers *self = eb_watchers_of(bus);
    if (self == NULL || self->conditions.count == 0) {
        return EB_OK;
    }
    // A callback that polls can recurse with no delivery between, so such polls count as depth.
    const bool nested = self->polls != NULL;
    const eb_status depth = nested ? eb_check_depth(bus, NULL, EB_WORLD) : EB_OK;
    if (depth != EB_OK) {
        return depth;
    }
    eb_poll *poll = eb_block_take(&bus->memory, sizeof *poll);
    if (poll == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a poll");
    }
    *poll = (eb_poll){.watchers = self, .next = self->polls, .catcher = eb_swap_catcher(bus, NULL)};
    self->polls = poll;
    if (nested) {
        eb_flight_begin_nested(bus, &poll->flight, end_poll);
    } else {
        eb_flight_begin(bus, &poll->flight, end_poll, NULL);
    }
    const eb_status status = run_poll(self, poll);
    end_poll(bus, &poll->flight);
    return status;
}

eb_catcher *eb_watcher_catcher(eb_bus *bus) {
    const eb_watchers *self = eb_watchers_of(bus);
    return self != NULL && self->calling != NULL ? self->calling->catcher : NULL;
}
