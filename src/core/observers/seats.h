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

// The head for an address, or zero.
EB_DETAIL_INLINE uint32_t eb_head_of(const eb_bus *bus, const eb_channel *channel,
                                     eb_address address) {
    if (!eb_is_entity(address)) {
        return address == EB_WORLD ? channel->world : channel->any;
    }
    const uint32_t seated = channel->seating.heads[eb_place_of(channel, address)];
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

// Gives a head at an entity its seat, whoever had it.
EB_DETAIL_INLINE void eb_seat_fill(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    const eb_record *head = eb_record_at(bus, number);
    const uint64_t spread = eb_detail_spread(&channel->lane, head->slot.key);
    const size_t place = (size_t)(spread & channel->lane.mask);
    const eb_seat seat = eb_seat_of(head);
    channel->lane.seats[place] = (eb_seat){(spread ^ place) | seat.callee, seat.user};
    channel->seating.heads[place] = number;
}

// Adds a head at an entity. There must be room.
EB_DETAIL_INLINE void eb_seat_take(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_seating *self = &channel->seating;
    const eb_address address = eb_record_at(bus, number)->slot.key;
    if (EB_UNLIKELY(self->count++ == 0)) {
        self->first = address;
        self->varying = 0;
    }
    self->varying |= address ^ self->first;
    if (EB_LIKELY(self->heads[eb_place_of(channel, address)] == 0)) {
        eb_seat_fill(bus, channel, number);
    } else {
        eb_index_insert(&self->standing, eb_standing_chain(bus), number);
        channel->lane.crowded = true;
    }
}

EB_DETAIL_INLINE void eb_seat_leave(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_seating *self = &channel->seating;
    const size_t place = eb_place_of(channel, eb_record_at(bus, number)->slot.key);
    self->count--;
    if (EB_LIKELY(self->heads[place] == number)) {
        self->heads[place] = 0;
        channel->lane.seats[place] = (eb_seat){0, NULL};
    } else {
        eb_index_remove(&self->standing, eb_standing_chain(bus), number);
        channel->lane.crowded = self->standing.count != 0;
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
