// Finding a type's head at an address, and keeping the seat that tells an emit about it.
//
// An entity has one seat that it can take, picked by some of its address's bits. If another has
// taken that, it stands: its head goes into a hash index. The bits are chosen anew only when the
// table grows, and ids that are dense or evenly spaced then all get a seat.
#ifndef EB_CORE_OBSERVERS_SEATS_H
#define EB_CORE_OBSERVERS_SEATS_H

#include "core/bus.h"

// The seat of an observer that runs once points here, which sends its emits to the library.
extern const eb_list eb_never_ready;

EB_DETAIL_INLINE eb_chain eb_standing_chain(const eb_bus *bus) {
    return (eb_chain){bus->records.records, sizeof(eb_record), offsetof(eb_slot, next)};
}

EB_DETAIL_INLINE size_t eb_place_of(const eb_channel *channel, eb_address address) {
    return (size_t)(eb_detail_spread(&channel->lane, address) & channel->lane.mask);
}

// The number of the seat that an entity has, or would take if the lane has no places.
EB_DETAIL_INLINE size_t eb_seat_number(const eb_channel *channel, eb_address address) {
    const size_t place = eb_place_of(channel, address);
    return channel->lane.places != NULL ? channel->lane.places[place] : place;
}

// The head for an address, or zero.
EB_DETAIL_INLINE uint32_t eb_head_of(const eb_bus *bus, const eb_channel *channel,
                                     eb_address address) {
    if (!eb_is_entity(address)) {
        return address == EB_WORLD ? channel->world : channel->any;
    }
    const uint32_t seated = channel->seating.heads[eb_seat_number(channel, address)];
    if (seated != 0 && eb_record_at(bus, seated)->slot.key == address) {
        return seated;
    }
    return channel->lane.crowded
               ? eb_index_find(&channel->seating.standing, eb_standing_chain(bus), address)
               : 0;
}

EB_DETAIL_INLINE eb_seat eb_seat_of(const eb_record *head) {
    if (EB_UNLIKELY(head->once || head->muted)) {
        return (eb_seat){0, head->muted ? NULL : (void *)&eb_never_ready};
    }
    return (eb_seat){head->callee, head->user};
}

// The observers of an entity that stands.
eb_seat eb_seat_seek(const eb_bus *bus, const eb_lane *lane, eb_address address);

// The observers at an address, wherever its head is. There are none at EB_ANY.
EB_DETAIL_INLINE eb_seat eb_seat_find(const eb_bus *bus, const eb_lane *lane, eb_address address) {
    if (address == EB_WORLD) {
        return lane->world;
    }
    const eb_seat seat = eb_detail_seat(lane, address);
    if (EB_LIKELY(seat.callee - 1 < lane->mask) || (seat.callee == 0 && seat.user != NULL)) {
        return seat;
    }
    return EB_UNLIKELY(lane->crowded) ? eb_seat_seek(bus, lane, address) : (eb_seat){0, NULL};
}

EB_DETAIL_INLINE void eb_seat_fill(eb_channel *channel, size_t seat, const eb_record *head,
                                   uint32_t number) {
    const eb_seat filled = eb_seat_of(head);
    channel->lane.seats[seat] =
        (eb_seat){eb_detail_spread(&channel->lane, head->slot.key) ^ filled.callee, filled.user};
    channel->seating.heads[seat] = number;
}

// Adds a head at an entity. There must be room.
EB_DETAIL_INLINE void eb_seat_take(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_seating *self = &channel->seating;
    eb_record *head = eb_record_at(bus, number);
    if (EB_UNLIKELY(self->count++ == 0)) {
        self->first = head->slot.key;
        self->varying = 0;
    }
    self->varying |= head->slot.key ^ self->first;
    size_t seat = eb_place_of(channel, head->slot.key);
    uint32_t *places = (uint32_t *)channel->lane.places;
    if (EB_UNLIKELY((places != NULL ? places : self->heads)[seat] != 0)) {
        eb_index_insert(&self->standing, eb_standing_chain(bus), number);
        head->stands = true;
        channel->lane.crowded = true;
        return;
    }
    if (places != NULL) {
        seat = places[seat] = self->vacant;
        self->vacant = (uint32_t)channel->lane.seats[seat].callee;
    }
    eb_seat_fill(channel, seat, head, number);
}

EB_DETAIL_INLINE void eb_seat_leave(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_seating *self = &channel->seating;
    eb_record *head = eb_record_at(bus, number);
    self->count--;
    if (EB_UNLIKELY(head->stands)) {
        eb_index_remove(&self->standing, eb_standing_chain(bus), number);
        head->stands = false;
        channel->lane.crowded = self->standing.count != 0;
        return;
    }
    const size_t place = eb_place_of(channel, head->slot.key);
    uint32_t *places = (uint32_t *)channel->lane.places;
    const size_t seat = places != NULL ? places[place] : place;
    // With its place as its callee, an empty seat has callee 0 for any address that it could be.
    channel->lane.seats[seat] = (eb_seat){places != NULL ? self->vacant : place, NULL};
    self->heads[seat] = 0;
    if (places != NULL) {
        places[place] = 0;
        self->vacant = (uint32_t)seat;
    }
}

// Makes `number` the head where `old` was, at any address, and writes its seat. The two are the
// same after a change to the head. At EB_WORLD and EB_ANY, either may be zero.
void eb_seat_replace(const eb_bus *bus, eb_channel *channel, eb_address address, uint32_t old,
                     uint32_t number);

bool eb_seats_grow(eb_bus *bus, eb_channel *channel, uint32_t total, uint32_t callee);

// Makes room for `total` heads at entities, and for a callee's number in a seat. False if there is
// no memory. Only a count that the type has never had may allocate.
EB_DETAIL_INLINE bool eb_seats_prepare(eb_bus *bus, eb_channel *channel, uint32_t total,
                                       uint32_t callee) {
    return EB_LIKELY(total <= channel->seating.peak && callee <= channel->lane.mask) ||
           eb_seats_grow(bus, channel, total, callee);
}

// Sets memory aside, so that up to `total` heads and `callees` callees allocate nothing.
bool eb_seats_reserve(eb_bus *bus, eb_channel *channel, size_t total, uint32_t callees);

void eb_seats_trim(eb_bus *bus, eb_channel *channel);

#endif
