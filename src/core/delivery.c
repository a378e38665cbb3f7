#include "core/removal.h"

static bool add_spare(eb_bus *bus) {
    eb_delivery *spare = eb_block_take(eb_memory_of(bus), sizeof *spare);
    if (spare != NULL) {
        *spare = (eb_delivery){.ctx.bus = bus, .next_spare = bus->spare_deliveries};
        bus->spare_deliveries = spare;
    }
    return spare != NULL;
}

bool eb_deliveries_reserve(eb_bus *bus, size_t total) {
    size_t count = bus->deliveries;
    for (const eb_delivery *spare = bus->spare_deliveries; spare != NULL;
         spare = spare->next_spare) {
        count++;
    }
    while (count < total && add_spare(bus)) {
        count++;
    }
    return count >= total;
}

void eb_deliveries_free(eb_bus *bus) {
    while (bus->spare_deliveries != NULL) {
        eb_delivery *spare = bus->spare_deliveries;
        bus->spare_deliveries = spare->next_spare;
        eb_array_free(eb_memory_of(bus), &spare->hops);
        eb_block_give(eb_memory_of(bus), spare, sizeof *spare);
    }
}

EB_COLD static void trace(eb_bus *bus, const eb_delivery *self, eb_trace_kind kind,
                          const void *event, const char *id) {
    const eb_trace record = {
        .kind = kind,
        .type = self->type,
        .event = event,
        .address = self->traced.id != 0 ? self->address : self->target,
        .observer = self->traced,
        .observer_id = id,
        .ticket = self->ticket,
        .fiber = self->flight.fiber->id,
        .delivery = self->flight.serial,
    };
    eb_layers_trace(bus, &record, self->flight.serial);
}

// Accounts for the end of an observer's call. This may doom.
EB_APART static void end_call(eb_bus *bus, eb_delivery *self) {
    if (self->traced.id != 0) {
        trace(bus, self, EB_TRACE_OBSERVER_END, NULL, NULL);
        self->traced.id = 0;
    }
    eb_tenure_leave(bus, self->tenure);
    self->tenure = NULL;
}

// Releases what only some deliveries hold, and leaves those members zero for the next one.
EB_APART static void close_extras(eb_bus *bus, eb_delivery *self) {
    end_call(bus, self);
    if (self->begun) {
        trace(bus, self, EB_TRACE_DELIVERY_END, NULL, NULL);
        self->begun = false;
    }
    for (; self->next_hop < self->hops.count; self->next_hop++) {
        eb_snapshot_release(bus, &self->hops.items[self->next_hop].observers);
    }
    self->next_hop = self->hops.count = 0;
    if (self->loans != NULL) {
        eb_loans_end(bus, self, NULL);
    }
    eb_parcel_release(bus, self->parcel);
    self->parcel = NULL;
}

void eb_delivery_close(eb_bus *bus, eb_delivery *self) {
    if (self->hops.count != 0 || self->parcel != NULL || self->loans != NULL ||
        self->tenure != NULL || self->begun) {
        close_extras(bus, self);
    }
    eb_snapshot_release(bus, &self->own);
    eb_snapshot_release(bus, &self->any);
    if (self->lease.storage != NULL) {
        eb_lease_give(bus, &self->lease);
        self->lease.storage = NULL;
    }
    eb_flight_end_nested(bus, &self->flight);
    if (self->adopter != NULL) {
        *self->adopter = NULL;
        self->adopter = NULL;
    }
    bus->front.catcher = self->catcher;
    self->channel->deliveries--;
    bus->deliveries--;
    eb_gate_refresh(bus);
    self->next_spare = bus->spare_deliveries;
    bus->spare_deliveries = self;
}

static void abandon(eb_bus *bus, eb_flight *flight) {
    eb_delivery_close(bus, EB_CONTAINER(flight, eb_delivery, flight));
}

eb_delivery *eb_delivery_begin(eb_bus *bus, eb_channel *channel, eb_address address) {
    eb_delivery *self = bus->spare_deliveries;
    bus->spare_deliveries = self->next_spare;
    bus->front.frame.gate = EB_GATE_CLOSED;
    bus->deliveries++;
    bus->fiber->depth++;
    channel->deliveries++;
    eb_flight_begin(bus, &self->flight, abandon);
    self->channel = channel;
    self->type = channel->type;
    self->address = address;
    self->target = address;
    self->ticket = 0;
    self->catcher = bus->front.catcher;
    bus->front.catcher = NULL;
    self->stop = EB_GOING;
    self->unstoppable = false;
    return self;
}

EB_COLD static eb_status give_up(eb_bus *bus, eb_delivery *self) {
    const char *name = self->channel->name;
    const eb_address target = self->target;
    eb_delivery_close(bus, self);
    return eb_log_no_memory(bus, name, target, "a delivery");
}

eb_status eb_delivery_open(eb_bus *bus, eb_channel *channel, eb_address address, uint32_t head,
                           eb_delivery **delivery) {
    eb_settle(bus);
    if (EB_UNLIKELY(eb_too_deep(bus))) {
        return eb_refuse_depth(bus, channel->type, address);
    }
    if (EB_UNLIKELY(bus->spare_deliveries == NULL) && !add_spare(bus)) {
        return eb_log_no_memory(bus, channel->name, address, "a delivery");
    }
    eb_delivery *self = eb_delivery_begin(bus, channel, address);
    if (!eb_snapshot_ordered(bus, head, &self->own) ||
        (channel->any != 0 && !eb_snapshot_ordered(bus, channel->any, &self->any))) {
        return give_up(bus, self);
    }
    *delivery = self;
    return EB_OK;
}

eb_status eb_delivery_add_hop(eb_bus *bus, eb_delivery *self, eb_address address, uint32_t head) {
    if (!eb_array_reserve(eb_memory_of(bus), &self->hops, self->hops.count + 1) ||
        !eb_snapshot_ordered(bus, head, &self->hops.items[self->hops.count].observers)) {
        return give_up(bus, self);
    }
    self->hops.items[self->hops.count++].address = address;
    return EB_OK;
}

// Takes the next observer, or gives NULL at the end of the delivery.
EB_DETAIL_INLINE const eb_member *next_observer(eb_bus *bus, eb_delivery *self) {
    for (;;) {
        const eb_member *own = eb_snapshot_peek(&bus->records, &self->own);
        const eb_member *any =
            self->any.end != 0 ? eb_snapshot_peek(&bus->records, &self->any) : NULL;
        if (any != NULL && (own == NULL || any->priority > own->priority)) {
            self->any.at++;
            return any;
        }
        if (own != NULL) {
            self->own.at++;
            return own;
        }
        if (self->next_hop == self->hops.count || self->stop != EB_GOING) {
            return NULL;
        }
        eb_snapshot_release(bus, &self->own);
        self->address = self->hops.items[self->next_hop].address;
        self->own = self->hops.items[self->next_hop++].observers;
    }
}

// Keeps the observer's destroy hook waiting while it runs.
EB_DETAIL_INLINE void hold_tenure(const eb_bus *bus, eb_delivery *self, const eb_record *record) {
    const eb_options *options = eb_options_of(bus, record);
    self->tenure = options != NULL ? options->tenure : NULL;
    if (self->tenure != NULL) {
        self->tenure->running++;
    }
}

EB_DETAIL_INLINE void after_call(eb_bus *bus, eb_delivery *self) {
    if (EB_UNLIKELY(self->tenure != NULL || self->begun)) {
        const size_t mark = bus->doomed.count;
        end_call(bus, self);
        eb_reap(bus, mark);
    }
}

// Prepares the call of an observer that has options, runs once or is traced.
EB_APART static void begin_call(eb_bus *bus, eb_delivery *self, uint32_t number, void *event) {
    const eb_record *record = eb_record_at(bus, number);
    hold_tenure(bus, self, record);
    if (self->begun) {
        self->traced.id = eb_slots_handle(&bus->records, number);
        const eb_options *options = eb_options_of(bus, record);
        trace(bus, self, EB_TRACE_OBSERVER_BEGIN, event, options != NULL ? options->id : NULL);
    }
    if (record->once) {
        eb_remove(bus, number);
    }
}

EB_DETAIL_INLINE void call(eb_bus *bus, eb_delivery *self, const eb_member *member, void *event) {
    const eb_record *record = eb_record_at(bus, member->record);
    const eb_invoker invoke = self->channel->lane.callees[member->callee].invoke;
    self->flight.callback = member->callback;
    self->ctx.user = member->user;
    self->ctx.address = self->address;
    self->ctx.target = self->target;
    if (record->options != 0 || record->once || self->begun) {
        begin_call(bus, self, member->record, event);
    }
    invoke(self->flight.callback, event, &self->ctx);
    after_call(bus, self);
}

static eb_status carry_on(eb_bus *bus, eb_delivery *self, void *event) {
    const eb_member *member = NULL;
    while (self->stop != EB_STOP_NOW && (member = next_observer(bus, self)) != NULL) {
        call(bus, self, member, event);
    }
    const eb_status status = self->stop != EB_GOING ? EB_STOPPED : EB_OK;
    const size_t mark = bus->doomed.count;
    if (EB_UNLIKELY(self->loans != NULL)) {
        eb_loans_end(bus, self, event);
    }
    eb_delivery_close(bus, self);
    eb_reap(bus, mark);
    return status;
}

eb_status eb_delivery_run(eb_bus *bus, eb_delivery *self, void *event) {
    if (EB_UNLIKELY(bus->front.traced)) {
        self->begun = true;
        trace(bus, self, EB_TRACE_DELIVERY_BEGIN, event, NULL);
    }
    return carry_on(bus, self, event);
}

void eb_delivery_skip_to(eb_bus *bus, eb_delivery *self, uint32_t running) {
    const eb_member *passed = NULL;
    do {
        passed = next_observer(bus, self);
    } while (passed != NULL && passed->record != running);
    const eb_record *record = eb_record_at(bus, running);
    self->flight.callback = self->channel->lane.callees[record->callee].callback;
    hold_tenure(bus, self, record);
}

eb_status eb_delivery_resume(eb_bus *bus, eb_delivery *self, void *event) {
    after_call(bus, self);
    return carry_on(bus, self, event);
}
