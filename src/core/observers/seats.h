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
    return channel->lane.places != NULL ? (size_t)eb_detail_place(&channel->lane, place) : place;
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

EB_DETAIL_INLINE eb_seat eb_seat_for(uint32_t callee, void *user, bool once) {
    return EB_LIKELY(!once) ? (eb_seat){callee, user} : (eb_seat){0, (void *)&eb_never_ready};
}

EB_DETAIL_INLINE eb_seat eb_seat_of(const eb_record *head) {
    return head->muted ? (eb_seat){0, NULL} : eb_seat_for(head->callee, head->user, head->once);
}

EB_DETAIL_INLINE bool eb_is_taken(eb_seat seat) {
    return seat.callee != 0 || seat.user != NULL;
}

// The observers of an entity that stands.
eb_seat eb_seat_seek(const eb_bus *bus, const eb_lane *lane, eb_address address);

// The observers at an address, wherever its head is. There are none at EB_ANY.
EB_DETAIL_INLINE eb_seat eb_seat_find(const eb_bus *bus, const eb_lane *lane, eb_address address) {
    if (address == EB_WORLD) {
        return lane->world;
    }
    const eb_seat seat = eb_detail_seat(lane, address);
    if (eb_detail_is_own(lane, seat)) {
        return seat;
    }
    return EB_UNLIKELY(lane->crowded) ? eb_seat_seek(bus, lane, address) : (eb_seat){0, NULL};
}

EB_DETAIL_INLINE void eb_place_set(const eb_lane *lane, size_t place, uint32_t seat) {
    if (lane->wide) {
        ((uint32_t *)lane->places)[place] = seat;
    } else {
        ((uint16_t *)lane->places)[place] = (uint16_t)seat;
    }
}

// Whether no entity has the seat that this spread picks.
EB_DETAIL_INLINE bool eb_seat_is_free(const eb_channel *channel, uint64_t spread) {
    const uint64_t place = spread & channel->lane.mask;
    return (channel->lane.places != NULL ? eb_detail_place(&channel->lane, place)
                                         : channel->seating.heads[place]) == 0;
}

EB_DETAIL_INLINE void eb_seating_count(eb_seating *self, eb_address address) {
    if (EB_UNLIKELY(self->count++ == 0)) {
        self->first = address;
        self->varying = 0;
    }
    self->varying |= address ^ self->first;
}

// Gives a head the free seat that its spread picks, and writes `filled` there.
EB_DETAIL_INLINE void eb_seat_fill(eb_channel *channel, eb_record *head, uint32_t number,
                                   uint64_t spread, eb_seat filled) {
    eb_seating *self = &channel->seating;
    eb_seat *seats = channel->lane.seats;
    uint32_t seat = (uint32_t)spread & channel->lane.mask;
    if (channel->lane.places != NULL) {
        eb_place_set(&channel->lane, seat, self->vacant);
        seat = self->vacant;
        self->vacant = (uint32_t)seats[seat].callee;
    }
    seats[seat] = (eb_seat){spread ^ filled.callee, filled.user};
    self->heads[seat] = number;
    head->slot.next = seat;
    eb_seating_count(self, head->slot.key);
}

// Adds a head at an entity, with a seat or standing. There must be room.
void eb_seat_take(const eb_bus *bus, eb_channel *channel, uint32_t number);

EB_COLD void eb_stop_standing(const eb_bus *bus, eb_channel *channel, uint32_t number);

// It reads none of the lane's tables, so a despawn waits for no memory there.
EB_DETAIL_INLINE void eb_seat_leave(const eb_bus *bus, eb_channel *channel, const eb_record *head,
                                    uint32_t number) {
    eb_seating *self = &channel->seating;
    self->count--;
    if (EB_UNLIKELY(head->stands)) {
        eb_stop_standing(bus, channel, number);
        return;
    }
    // With its place as its callee, an empty seat has callee 0 for any address that it could be.
    const uint32_t seat = head->slot.next;
    eb_seat empty = {seat, NULL};
    if (channel->lane.places != NULL) {
        eb_place_set(&channel->lane, eb_place_of(channel, head->slot.key), 0);
        empty.callee = self->vacant;
        self->vacant = seat;
    }
    channel->lane.seats[seat] = empty;
    self->heads[seat] = 0;
}

// Makes `number` the head where `old` was, at any address, and writes its seat. The two are the
// same after a change to the head. At EB_WORLD and EB_ANY, either may be zero.
void eb_seat_replace(const eb_bus *bus, eb_channel *channel, eb_address address, uint32_t old,
                     uint32_t number);

// Whether there is room for `total` heads at entities, and for a callee's number in a seat.
EB_DETAIL_INLINE bool eb_seats_have_room(const eb_channel *channel, uint32_t total,
                                         uint32_t callee) {
    return total <= channel->seating.peak && callee <= channel->lane.mask;
}

// Makes that room, or gives false if there is no memory.
bool eb_seats_grow(eb_bus *bus, eb_channel *channel, uint32_t total, uint32_t callee);

// Sets memory aside, so that up to `total` heads and `callees` callees allocate nothing.
bool eb_seats_reserve(eb_bus *bus, eb_channel *channel, size_t total, uint32_t callees);

void eb_seats_trim(eb_bus *bus, eb_channel *channel);

#endif
