#include "core/delivery/delivery.h"

#include "core/observers/change.h"

// These give false if the delivery was disturbed. This one calls a seat's observers.
EB_DETAIL_INLINE bool visit(eb_bus *bus, eb_trip *trip, eb_seat seat, void *event) {
    return eb_detail_call_seat(bus, trip, trip->lane, seat, eb_sending_in_place(event));
}

// Calls the members from `*any` to `end` whose priority is above `floor`.
EB_DETAIL_INLINE bool call_above(eb_trip *trip, const eb_member **any, const eb_member *end,
                                 int64_t floor, void *event) {
    for (; *any != end && eb_rank_of(*any) > floor; ++*any) {
        trip->running = *any;
        if (!eb_detail_call(trip->bus, trip, &trip->lane->callees[(*any)->callee], (*any)->user,
                            eb_sending_in_place(event))) {
            return false;
        }
    }
    trip->running = NULL;
    return true;
}

// Calls a seat's observers, and among them by priority those from `*any` to `end`.
EB_DETAIL_INLINE bool merge(eb_trip *trip, eb_seat seat, const eb_member **any,
                            const eb_member *end, void *event) {
    if (seat.callee != 0) {
        return call_above(trip, any, end, trip->lane->callees[seat.callee].priority, event) &&
               visit(trip->bus, trip, seat, event);
    }
    const eb_list *list = seat.user;
    for (uint32_t i = 0, count = list != NULL ? list->count : 0; i < count; i++) {
        const eb_member *own = &eb_detail_members(list)[i];
        if (!call_above(trip, any, end, own->priority, event) ||
            !call_above(trip, &own, own + 1, INT64_MIN, event)) {
            return false;
        }
    }
    return true;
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

EB_DETAIL_INLINE void free_hops(eb_bus *bus, eb_hop *hops, size_t room) {
    if (EB_UNLIKELY(room > EB_FEW_HOPS)) {
        eb_block_give(&bus->memory, hops, room * sizeof *hops);
    }
}

// Releases what the library gave a delivery, and leaves those members zero for the next one.
EB_DETAIL_INLINE void reset(eb_bus *bus, eb_delivery *self) {
    if (self->parcel != NULL) {
        eb_parcel_release(bus, self->parcel);
        self->parcel = NULL;
    }
    if (EB_UNLIKELY(self->lease.storage != NULL)) {
        eb_lease_give(bus, &self->lease);
        self->lease.storage = NULL;
    }
    free_hops(bus, self->hops, self->hop_room);
    self->trip.running = NULL;
    self->trip.in_place = false;
    self->ticket = 0;
    self->stop = EB_GOING;
    self->unstoppable = false;
    self->pin_first = false;
    self->next_hop = 0;
    self->hop_count = 0;
    self->hop_room = 0;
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
    (event != NULL ? eb_trip_return : eb_trip_give)(bus, &self->trip);
}

static void abandon(eb_bus *bus, eb_flight *flight) {
    close_pinned(bus, EB_CONTAINER(flight, eb_delivery, flight), NULL);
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

// Tidies the list at an address. False if there is no memory.
EB_COLD static bool tidy(eb_bus *bus, const eb_channel *channel, eb_address address) {
    eb_pin_for(bus, channel);
    return eb_list_tidy(bus, eb_head_of(bus, channel, address));
}

// What a delivery has found on its route.
typedef struct readiness {
    bool ready;
    bool failed;
} readiness;

EB_DETAIL_INLINE bool is_ready(eb_seat seat) {
    return seat.callee != 0 || seat.user == NULL || ((const eb_list *)seat.user)->ready;
}

EB_DETAIL_INLINE eb_seat ready_seat(eb_bus *bus, const eb_channel *channel, eb_address address,
                                    readiness *found) {
    eb_seat seat = eb_seat_find(bus, &channel->lane, address);
    if (EB_UNLIKELY(!is_ready(seat))) {
        found->failed |= seat.user != &eb_never_ready && !tidy(bus, channel, address);
        seat = eb_seat_find(bus, &channel->lane, address);
        found->ready &= is_ready(seat);
    }
    return seat;
}

// Writes a hop for each address on the path that has observers, and gives their number.
EB_DETAIL_INLINE size_t find_hops(eb_bus *bus, const eb_route *route, eb_hop *hops,
                                  readiness *found) {
    size_t count = 0;
    for (size_t i = 0; i < route->length; i++) {
        const eb_address address = route->path[i];
        const eb_seat seat = ready_seat(bus, route->channel, address, found);
        // A muted observer has no seat, but may be unmuted before its turn.
        if (EB_LIKELY(eb_is_taken(seat)) || eb_head_of(bus, route->channel, address) != 0) {
            hops[count].address = address;
            hops[count++].seat = seat;
        }
    }
    return count;
}

EB_DETAIL_INLINE eb_status prepare(eb_bus *bus, const eb_route *route, eb_delivery **delivery) {
    eb_delivery *self = (eb_delivery *)bus->front.next;
    eb_channel *channel = route->channel;
    readiness found = {.ready = !bus->front.traced};
    self->seat = ready_seat(bus, channel, route->target, &found);
    if (channel->lane.any != NULL && EB_UNLIKELY(!channel->lane.any->ready)) {
        found.failed |= !tidy(bus, channel, EB_ANY);
        found.ready &= channel->lane.any->ready;
    }
    // The trip gets its hops last: a refusal calls the log, which may send an event on it.
    eb_hop *hops = EB_LIKELY(route->length <= EB_FEW_HOPS)
                       ? self->few_hops
                       : eb_block_take(&bus->memory, route->length * sizeof *hops);
    const size_t count = hops != NULL ? find_hops(bus, route, hops, &found) : 0;
    const bool heard = eb_is_taken(self->seat) || channel->lane.any != NULL || count != 0;
    eb_status status = EB_OK;
    if (EB_UNLIKELY(found.failed || hops == NULL)) {
        status = eb_log_no_memory(bus, channel->name, route->target, "a delivery");
    } else if (heard) {
        status = eb_check_depth(bus, channel->type, route->target);
    } else {
        eb_trace_event(bus, EB_TRACE_UNHEARD, channel->type, route->target, route->ticket);
    }
    if (heard && status == EB_OK) {
        self->trip.lane = &channel->lane;
        self->target = route->target;
        self->ticket = route->ticket;
        self->unstoppable = route->unstoppable;
        self->pin_first = !found.ready;
        self->hops = hops;
        self->hop_count = count;
        self->hop_room = route->length;
        *delivery = self;
        return EB_OK;
    }
    free_hops(bus, hops, route->length);
    return status;
}

eb_status eb_delivery_prepare(eb_bus *bus, const eb_route *route, eb_delivery **delivery) {
    return prepare(bus, route, delivery);
}

// Visits the target and each hop. The observers of EB_ANY have their turn with the target's, but
// for those that come last of all.
EB_DETAIL_INLINE bool visit_route(eb_bus *bus, eb_delivery *self, eb_seat seat, void *event) {
    eb_trip *trip = &self->trip;
    const eb_list *list = trip->lane->any;
    const eb_member *any = list != NULL ? eb_detail_members(list) : NULL;
    const eb_member *end = list != NULL ? any + list->count : NULL;
    if (list != NULL ? !merge(trip, seat, &any, end, event) ||
                           !call_above(trip, &any, end, EB_PRIORITY_LAST, event)
                     : !visit(bus, trip, seat, event)) {
        return false;
    }
    while (self->next_hop != self->hop_count) {
        const eb_hop *hop = &self->hops[self->next_hop++];
        trip->address = trip->ctx.address = hop->address;
        if (!visit(bus, trip, hop->seat, event)) {
            return false;
        }
        trip->ctx.address = self->target;
    }
    return any == end || call_above(trip, &any, end, INT64_MIN, event);
}

static void pin_at_start(eb_bus *bus, eb_delivery *self, const void *event) {
    self->trip.running = &eb_not_started;
    eb_pin_running(bus);
    if (bus->front.traced) {
        self->begun = true;
        trace(bus, self, EB_TRACE_DELIVERY_BEGIN, event, NULL);
    }
}

EB_DETAIL_INLINE eb_status run_now(eb_bus *bus, eb_delivery *self, void *event, bool in_place) {
    eb_trip *trip = eb_detail_begin(bus, self->trip.lane, self->target, in_place);
    if (EB_UNLIKELY(self->pin_first)) {
        pin_at_start(bus, self, event);
        return eb_detail_finish(trip, event);
    }
    if (!visit_route(bus, self, self->seat, event)) {
        return eb_detail_finish(trip, event);
    }
    bus->front.next = trip;
    reset(bus, self);
    eb_run_cleanups(bus);
    return EB_OK;
}

static eb_status run(eb_bus *bus, eb_delivery *self, void *event, bool in_place) {
    return run_now(bus, self, event, in_place);
}

eb_status eb_deliver_along(eb_bus *bus, const eb_route *route, void *event, bool in_place) {
    eb_delivery *self = NULL;
    const eb_status status = prepare(bus, route, &self);
    return self != NULL ? run_now(bus, self, event, in_place) : status;
}

eb_status eb_detail_deliver(eb_bus *bus, eb_address address, void *event, eb_lane *lane,
                            bool in_place) {
    const eb_found found = eb_find_at(bus, lane, address);
    if (!eb_can_go(found)) {
        const eb_route route = {.channel = (eb_channel *)lane, .target = address};
        return found.step == EB_STEP_UNHEARD ? EB_OK
                                             : eb_deliver_along(bus, &route, event, in_place);
    }
    eb_trip *trip = eb_detail_begin(bus, lane, address, in_place);
    return eb_detail_end(bus, trip, visit_route(bus, (eb_delivery *)trip, found.seat, event),
                         eb_sending_in_place(event));
}

eb_status eb_delivery_run(eb_bus *bus, eb_delivery *self, void *event) {
    return run(bus, self, event, true);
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
    return run(bus, self, copy, false);
}

eb_status eb_delivery_run_parcel(eb_bus *bus, eb_delivery *self, eb_parcel *parcel) {
    self->parcel = parcel;
    return run(bus, self, eb_parcel_event(parcel), true);
}

void eb_delivery_run_for(eb_bus *bus, eb_delivery *self, eb_parcel *parcel, uint32_t record) {
    self->parcel = parcel;
    eb_trip *trip = eb_detail_begin(bus, self->trip.lane, self->target, true);
    pin_at_start(bus, self, eb_parcel_event(parcel));
    eb_snapshot_release(bus, &self->own);
    eb_snapshot_release(bus, &self->any);
    eb_snapshot_take(bus, &self->own, record);
    eb_detail_finish(trip, eb_parcel_event(parcel));
}
