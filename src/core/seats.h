// Each record has a seat, and a lane may keep copies of its heads' seats. Whatever changes a head
// or a cell must copy its seat again.
#ifndef EB_CORE_SEATS_H
#define EB_CORE_SEATS_H

#include "core/bus.h"

EB_DETAIL_INLINE eb_chain eb_head_chain(const eb_bus *bus) {
    return (eb_chain){bus->records.records, sizeof(eb_record), offsetof(eb_slot, next)};
}

// The head for an address, or zero. EB_WORLD and EB_ANY are kept out of the index.
EB_DETAIL_INLINE uint32_t eb_head_of(const eb_bus *bus, const eb_channel *channel,
                                     eb_address address) {
    if (!eb_is_entity(address)) {
        return address == EB_WORLD ? channel->world : channel->any;
    }
    return eb_index_find(&channel->heads, eb_head_chain(bus), address);
}

EB_DETAIL_INLINE void *eb_user_of(const eb_bus *bus, uint32_t number) {
    return bus->front.seats[number].user;
}

// Fills the seat of a record whose other members are set. A list's `user` is the list.
EB_DETAIL_INLINE void eb_seat_fill(const eb_bus *bus, uint32_t number, void *user) {
    const eb_record *record = eb_record_at(bus, number);
    const uint32_t callee =
        record->callee < EB_SEAT_CALLEES && !record->once ? record->callee : EB_SEAT_CALLEES;
    bus->front.seats[number] = (eb_seat){record->slot.key << EB_SEAT_BITS | callee, user};
}

// Makes room for this many records. False if there is no memory.
bool eb_records_reserve(eb_bus *bus, size_t total);

// The number of a new record, or zero. The records and their seats may move.
EB_DETAIL_INLINE uint32_t eb_record_take(eb_bus *bus) {
    return EB_LIKELY(bus->records.free != 0) || eb_records_reserve(bus, bus->records.end)
               ? eb_slots_take(eb_memory_of(bus), &bus->records)
               : 0;
}

void eb_seats_init(eb_channel *channel);

// Copies every seat, if the index has been laid out anew.
void eb_seats_follow(const eb_bus *bus, eb_channel *channel);

// Copies the seat of an entity's cell.
EB_DETAIL_INLINE void eb_seat_entity(const eb_bus *bus, eb_channel *channel, eb_address address) {
    if (channel->lane.seats != NULL) {
        const size_t place = eb_detail_place(&channel->lane, address);
        channel->lane.seats[place] = bus->front.seats[channel->heads.cells[place]];
    }
}

// The same for any address.
void eb_seat_address(const eb_bus *bus, eb_channel *channel, eb_address address);

#endif
