#include "core/observers/pin.h"

#include "core/observers/options.h"

const eb_member eb_not_started = {0};

uint32_t eb_next_observer(eb_bus *bus, eb_delivery *self) {
    const eb_callee *callees = self->trip.lane->callees;
    for (;;) {
        const uint32_t own = eb_snapshot_peek(bus, &self->own);
        const uint32_t any = self->any.end != 0 ? eb_snapshot_peek(bus, &self->any) : 0;
        const bool last_hop = self->next_hop == self->hop_count || self->stop != EB_GOING;
        if (any != 0) {
            const int64_t priority = callees[eb_record_at(bus, any)->callee].priority;
            if (own != 0 ? priority > callees[eb_record_at(bus, own)->callee].priority
                         : priority != EB_PRIORITY_LAST || last_hop) {
                self->trip.address = self->target;
                self->any.at++;
                return any;
            }
        }
        if (own != 0 || last_hop) {
            self->own.at += own != 0;
            return own;
        }
        eb_snapshot_release(bus, &self->own);
        self->trip.address = self->hops[self->next_hop].address;
        self->own = self->hops[self->next_hop++].observers;
    }
}

// Moves the snapshots on past the observer that is running, and gives its record.
static const eb_record *catch_up(eb_bus *bus, eb_delivery *self) {
    if (self->trip.running == NULL && self->any.list == NULL) {
        self->own.at = 1;
        return eb_record_at(bus, self->own.record);
    }
    const uint32_t running =
        self->trip.running != NULL ? self->trip.running->record : self->own.record;
    const eb_member *any = self->any.list != NULL ? eb_detail_members(self->any.list) : NULL;
    while (any != NULL && self->next_hop != 0 && self->any.at != self->any.end &&
           eb_rank_of(&any[self->any.at]) != EB_PRIORITY_LAST) {
        self->any.at++;
    }
    for (uint32_t passed = UINT32_MAX; passed != running && passed != 0;) {
        passed = eb_next_observer(bus, self);
    }
    return eb_record_at(bus, running);
}

// Stands for the observer of a delivery that has called none, where the depth cap needs one.
static void not_started(void) {}

static void pin(eb_bus *bus, eb_delivery *self) {
    eb_channel *channel = eb_channel_of(self);
    self->trip.deeper = &self->trip;
    self->type = channel->type;
    self->target = self->hop_count != 0 ? self->target : self->trip.address;
    eb_snapshot_take(bus, &self->own, eb_head_of(bus, channel, self->trip.address));
    eb_snapshot_take(bus, &self->any, channel->any);
    for (size_t i = self->next_hop; i < self->hop_count; i++) {
        eb_hop *hop = &self->hops[i];
        eb_snapshot_take(bus, &hop->observers, eb_head_of(bus, channel, hop->address));
    }
    eb_callback callback = not_started;
    if (self->trip.running != &eb_not_started) {
        const eb_record *running = catch_up(bus, self);
        callback = channel->lane.callees[running->callee].callback;
        self->calling.id =
            eb_slots_handle(&bus->records, (uint32_t)(running - eb_record_at(bus, 0)));
        self->tenure = eb_tenure_enter(eb_tenure_of(bus, running));
    }
    eb_flight_begin(bus, &self->flight, self->flight.abandon, callback);
    self->hold = bus->desc.free_entity != NULL && eb_is_mortal(bus, self->target)
                     ? eb_death_hold(bus, self->target)
                     : 0;
    self->frees = bus->deaths.frees;
    channel->deliveries++;
    channel->leases += !self->trip.in_place;
    bus->pinned++;
}

void eb_pin_running(eb_bus *bus) {
    while (bus->first != bus->front.next) {
        eb_trip *oldest = bus->first;
        bus->first = oldest->deeper;
        pin(bus, (eb_delivery *)oldest);
    }
}

void eb_unpin(eb_bus *bus, eb_delivery *self) {
    for (; self->next_hop < self->hop_count; self->next_hop++) {
        eb_snapshot_release(bus, &self->hops[self->next_hop].observers);
    }
    eb_snapshot_release(bus, &self->own);
    eb_snapshot_release(bus, &self->any);
    eb_flight_end(bus, &self->flight);
    bus->pinned--;
    eb_channel *channel = eb_channel_of(self);
    channel->leases -= !self->trip.in_place;
    channel->deliveries--;
}
