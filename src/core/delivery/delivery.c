#include "core/delivery/delivery.h"

#include "core/observers/change.h"

enum { FIRST_HOPS = 10 };

void eb_invoke_raw(eb_callback callback, void *event, eb_context *ctx) {
    ((eb_raw_callback)callback)(event, ctx);
}

// These give false if the delivery was disturbed.
EB_DETAIL_INLINE bool call(eb_trip *trip, const eb_member *member, eb_seat seat, void *event) {
    const eb_callee *callee = &trip->lane->callees[seat.callee];
    trip->running = member;
    trip->ctx.user = seat.user;
    callee->invoke(callee->callback, event, &trip->ctx);
    return eb_detail_undisturbed(trip->bus, trip);
}

EB_DETAIL_INLINE bool call_member(eb_trip *trip, const eb_member *member, void *event) {
    return call(trip, member, (eb_seat){member->callee, member->user}, event);
}

// Calls the members from `*any` to `end` whose priority is above `floor`.
EB_DETAIL_INLINE bool call_above(eb_trip *trip, const eb_member **any, const eb_member *end,
                                 int64_t floor, void *event) {
    while (*any != end && (*any)->priority > floor) {
        if (!call_member(trip, (*any)++, event)) {
            return false;
        }
    }
    return true;
}

// Calls a seat's observers, and among them by priority those from `any` to `end`.
EB_DETAIL_INLINE bool visit(eb_trip *trip, eb_seat seat, const eb_member *any, const eb_member *end,
                            void *event) {
    if (seat.callee != 0) {
        const eb_callee *callee = &trip->lane->callees[seat.callee];
        if (!call_above(trip, &any, end, callee->priority, event)) {
            return false;
        }
        if (!call(trip, NULL, seat, event)) {
            return false;
        }
    } else if (seat.user != NULL) {
        const eb_member *own = eb_detail_members(seat.user);
        for (const eb_member *last = own + ((const eb_list *)seat.user)->count; own != last;) {
            const bool first = EB_UNLIKELY(any != end) && any->priority > own->priority;
            if (!call_member(trip, first ? any++ : own++, event)) {
                return false;
            }
        }
    }
    return call_above(trip, &any, end, INT64_MIN, event);
}

eb_status eb_run_all(eb_trip *trip, void *event, eb_seat seat) {
    const eb_list *list = trip->lane->any;
    const eb_member *any = list != NULL ? eb_detail_members(list) : NULL;
    const eb_member *end = list != NULL ? any + list->count : NULL;
    return eb_detail_end(trip->bus, trip, visit(trip, seat, any, end, event), event);
}

EB_COLD static void trace(eb_bus *bus, const eb_delivery *self, eb_trace_kind kind,
                          const void *event, const char *id) {
    const eb_trace record = {
        .kind = kind,
        .type = self->type,
        .event = event,
        .address = self->calling.id != 0 ? self->trip.address : self->target,
        .observer = self->calling,
        .observer_id = id,
        .ticket = self->ticket,
        .fiber = self->flight.fiber->id,
        .delivery = self->flight.serial,
    };
    eb_layers_trace(bus, &record, self->flight.serial);
}

// Accounts for the end of an observer's call in a pinned delivery. This may leave a cleanup.
EB_DETAIL_INLINE void end_call(eb_bus *bus, eb_delivery *self) {
    if (EB_UNLIKELY(self->begun) && self->calling.id != 0) {
        trace(bus, self, EB_TRACE_OBSERVER_END, NULL, NULL);
    }
    self->calling.id = 0;
    if (self->tenure != NULL) {
        eb_tenure_leave(bus, self->tenure);
        self->tenure = NULL;
    }
}

// Releases what the library gave a delivery, and leaves those members zero for the next one.
EB_DETAIL_INLINE void reset(eb_bus *bus, eb_delivery *self) {
    if (self->parcel != NULL) {
        eb_parcel_release(bus, self->parcel);
        self->parcel = NULL;
    }
    if (self->lease.storage != NULL) {
        eb_lease_give(bus, &self->lease);
        self->lease.storage = NULL;
    }
    self->ticket = 0;
    self->stop = EB_GOING;
    self->unstoppable = false;
    self->pin_first = false;
    self->next_hop = 0;
    if (self->hops.items != NULL) {
        eb_array_free(&bus->memory, &self->hops);
    }
}

// Ends a pinned delivery. Without an `event`, it is being recovered.
static void close_pinned(eb_bus *bus, eb_delivery *self, void *event) {
    end_call(bus, self);
    if (EB_UNLIKELY(self->loans != NULL)) {
        eb_loans_end(bus, self, event);
    }
    if (EB_UNLIKELY(self->begun)) {
        trace(bus, self, EB_TRACE_DELIVERY_END, NULL, NULL);
        self->begun = false;
    }
    eb_unpin(bus, self);
    reset(bus, self);
    if (self->hold != 0) {
        eb_death_release_target(bus, self->hold);
    }
    bus->front.next->catcher = self->trip.catcher;
    self->trip.catcher = NULL;
    eb_trip_give(bus, &self->trip);
}

static void abandon(eb_bus *bus, eb_flight *flight) {
    close_pinned(bus, EB_CONTAINER(flight, eb_delivery, flight), NULL);
}

size_t eb_count_calls_on(const eb_fiber *fiber, eb_observer observer) {
    size_t count = 0;
    for (const eb_flight *flight = fiber->newest; flight != NULL; flight = flight->older) {
        count += flight->abandon == abandon &&
                 EB_CONTAINER(flight, eb_delivery, flight)->calling.id == observer.id;
    }
    return count;
}

bool eb_deliveries_reserve(eb_bus *bus, size_t total) {
    return eb_trips_reserve(bus, total + 1, abandon);
}

static void call_pinned(eb_bus *bus, eb_delivery *self, uint32_t number, void *event) {
    const eb_record *record = eb_record_at(bus, number);
    const eb_callee *callee = &self->trip.lane->callees[record->callee];
    const eb_invoker invoke = callee->invoke;
    self->flight.callback = callee->callback;
    self->trip.ctx.user = record->user;
    self->trip.ctx.address = self->trip.address;
    self->trip.ctx.target = self->target;
    self->tenure = eb_tenure_enter(eb_tenure_of(bus, record));
    self->calling.id = record->is_tap ? 0 : eb_slots_handle(&bus->records, number);
    if (EB_UNLIKELY(self->begun) && !record->is_tap) {
        const eb_options *options = eb_options_of(bus, record);
        trace(bus, self, EB_TRACE_OBSERVER_BEGIN, event, options != NULL ? options->id : NULL);
    }
    if (record->once) {
        eb_remove(bus, number);
    }
    invoke(self->flight.callback, event, &self->trip.ctx);
}

// Whether the host has deleted the target along with an entity that the bus had it free.
static bool lost_its_target(eb_bus *bus, eb_delivery *self) {
    if (EB_LIKELY(self->frees == bus->deaths.frees) || self->hold == 0) {
        return false;
    }
    self->frees = bus->deaths.frees;
    return !eb_host_says_alive(bus, self->target);
}

eb_status eb_detail_finish(eb_trip *trip, void *event) {
    eb_delivery *self = (eb_delivery *)trip;
    eb_bus *bus = trip->bus;
    eb_pin_deliveries(bus);
    if (EB_UNLIKELY(!eb_is_pinned(self))) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "an observer returned into a delivery that had been recovered");
    }
    for (;;) {
        end_call(bus, self);
        eb_run_cleanups(bus);
        const uint32_t number = self->stop != EB_STOP_NOW && !lost_its_target(bus, self)
                                    ? eb_next_observer(bus, self)
                                    : 0;
        if (number == 0) {
            break;
        }
        if (!eb_record_at(bus, number)->muted) {
            call_pinned(bus, self, number, event);
        }
    }
    const eb_status status = self->stop != EB_GOING ? EB_STOPPED : EB_OK;
    close_pinned(bus, self, event);
    eb_run_cleanups(bus);
    return status;
}

// Tidies the list at an address, if it has one. False if there is no memory.
EB_APART static bool tidy(eb_bus *bus, const eb_channel *channel, eb_address address) {
    const uint32_t head = eb_head_of(bus, channel, address);
    eb_pin_deliveries(bus);
    return !eb_is_list(eb_record_at(bus, head)) || eb_list_tidy(bus, head);
}

// What a delivery has found on its route.
typedef struct survey {
    size_t hops;
    bool ready;
    bool failed;
} survey;

EB_DETAIL_INLINE eb_seat survey_seat(eb_bus *bus, const eb_channel *channel, eb_address address,
                                     survey *found) {
    eb_seat seat = eb_seat_find(bus, &channel->lane, address);
    if (EB_UNLIKELY(!eb_is_ready(seat))) {
        found->failed |= !tidy(bus, channel, address);
        seat = eb_seat_find(bus, &channel->lane, address);
        found->ready &= eb_is_ready(seat);
    }
    return seat;
}

EB_DETAIL_INLINE bool is_taken(eb_seat seat) {
    return seat.callee != 0 || seat.user != NULL;
}

static void survey_path(eb_bus *bus, const eb_route *route, eb_delivery *self, survey *result) {
    survey found = *result;
    for (size_t i = 0; i < route->length; i++) {
        const eb_seat seat = survey_seat(bus, route->channel, route->path[i], &found);
        // A muted observer has no seat, but may be unmuted before its turn.
        if (!is_taken(seat) && (EB_LIKELY(!route->channel->ever_muted) ||
                                eb_head_of(bus, route->channel, route->path[i]) == 0)) {
            continue;
        }
        const size_t total = found.hops != 0 ? found.hops + 1 : FIRST_HOPS;
        if (!eb_array_reserve(&bus->memory, &self->hops, total)) {
            found.failed = true;
            break;
        }
        self->hops.items[found.hops].address = route->path[i];
        self->hops.items[found.hops++].seat = seat;
    }
    *result = found;
}

eb_status eb_delivery_prepare(eb_bus *bus, const eb_route *route, eb_delivery **delivery) {
    eb_delivery *self = (eb_delivery *)bus->front.next;
    eb_channel *channel = route->channel;
    survey found = {.ready = !bus->front.traced};
    self->seat = survey_seat(bus, channel, route->target, &found);
    if (channel->lane.any != NULL && EB_UNLIKELY(!channel->lane.any->ready)) {
        found.failed |= !tidy(bus, channel, EB_ANY);
        found.ready &= channel->lane.any->ready;
    }
    if (route->length != 0) {
        survey_path(bus, route, self, &found);
    }
    if (EB_UNLIKELY(found.failed)) {
        return eb_log_no_memory(bus, channel->name, route->target, "a delivery");
    }
    if (!is_taken(self->seat) && channel->lane.any == NULL && found.hops == 0) {
        eb_trace_event(bus, EB_TRACE_UNHEARD, channel->type, route->target, route->ticket);
        return EB_OK;
    }
    const eb_status status = eb_check_depth(bus, channel->type, route->target);
    if (status == EB_OK) {
        self->trip.lane = &channel->lane;
        self->target = route->target;
        self->ticket = route->ticket;
        self->unstoppable = route->unstoppable;
        self->pin_first = !found.ready;
        self->hops.count = found.hops;
        *delivery = self;
    }
    return status;
}

// Visits the target and each hop. The observers of EB_ANY have their turn with the target's, but
// for those that come last of all.
static bool visit_route(eb_delivery *self, void *event) {
    eb_trip *trip = &self->trip;
    const eb_list *list = trip->lane->any;
    const eb_member *any = list != NULL ? eb_detail_members(list) : NULL;
    const eb_member *end = list != NULL ? any + list->count : NULL;
    const eb_member *last = end;
    while (last != any && eb_rank_of(&last[-1]) == EB_PRIORITY_LAST) {
        last--;
    }
    if (!visit(trip, self->seat, any, last, event)) {
        return false;
    }
    for (size_t i = 0, count = self->hops.count; i < count; i++) {
        const eb_hop *hop = &self->hops.items[i];
        self->next_hop = i + 1;
        trip->address = trip->ctx.address = hop->address;
        if (!visit(trip, hop->seat, NULL, NULL, event)) {
            return false;
        }
    }
    trip->ctx.address = self->target;
    return call_above(trip, &last, end, INT64_MIN, event);
}

static void pin_at_start(eb_bus *bus, eb_delivery *self, const void *event) {
    self->trip.running = &eb_not_started;
    eb_pin_running(bus);
    if (bus->front.traced) {
        self->begun = true;
        trace(bus, self, EB_TRACE_DELIVERY_BEGIN, event, NULL);
    }
}

static eb_status run(eb_bus *bus, eb_delivery *self, void *event, bool leased) {
    eb_trip *trip = eb_detail_begin(bus, self->trip.lane, self->target, leased);
    if (EB_UNLIKELY(self->pin_first)) {
        pin_at_start(bus, self, event);
        return eb_detail_finish(trip, event);
    }
    if (!visit_route(self, event)) {
        return eb_detail_finish(trip, event);
    }
    bus->front.next = trip;
    reset(bus, self);
    eb_run_cleanups(bus);
    return EB_OK;
}

// Takes the trip back, and prepares the delivery after all.
EB_APART static eb_status start_over(eb_bus *bus, eb_trip *trip, void *event) {
    const eb_route route = {.channel = (eb_channel *)trip->lane, .target = trip->address};
    bus->front.next = trip;
    if (route.target == EB_ANY) {
        return eb_refuse_any(bus, route.channel->name);
    }
    eb_delivery *self = NULL;
    const eb_status status = eb_delivery_prepare(bus, &route, &self);
    return self != NULL ? run(bus, self, event, trip->leased) : status;
}

eb_status eb_detail_start(eb_trip *trip, void *event) {
    eb_bus *bus = trip->bus;
    eb_seat seat;
    return eb_survey(bus, trip->lane, trip->address, &seat) != EB_STEP_LIBRARY
               ? eb_run_all(trip, event, seat)
               : start_over(bus, trip, event);
}

eb_status eb_delivery_run(eb_bus *bus, eb_delivery *self, void *event) {
    return run(bus, self, event, false);
}

eb_status eb_delivery_run_copy(eb_bus *bus, eb_delivery *self, const void *event) {
    eb_channel *channel = eb_channel_of(self);
    void *copy = self->event;
    if (!eb_fits_a_trip(channel)) {
        if (!eb_storage_prepare(bus, channel) || !eb_lease_take(bus, channel, &self->lease)) {
            reset(bus, self);
            return eb_log_no_memory(bus, channel->name, self->target,
                                    "an event in the type's storage");
        }
        copy = self->lease.event;
    }
    eb_copy_event(copy, event, channel->type->size);
    return run(bus, self, copy, true);
}

eb_status eb_delivery_run_parcel(eb_bus *bus, eb_delivery *self, eb_parcel *parcel) {
    self->parcel = parcel;
    return run(bus, self, eb_parcel_event(parcel), false);
}

void eb_delivery_run_for(eb_bus *bus, eb_delivery *self, eb_parcel *parcel, uint32_t record) {
    self->parcel = parcel;
    eb_trip *trip = eb_detail_begin(bus, self->trip.lane, self->target, false);
    pin_at_start(bus, self, eb_parcel_event(parcel));
    eb_snapshot_release(bus, &self->own);
    eb_snapshot_release(bus, &self->any);
    self->own = eb_snapshot_take(bus, record);
    eb_detail_finish(trip, eb_parcel_event(parcel));
}
