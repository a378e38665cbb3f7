// A channel's seats repeat, for each cell of its index, what an emit needs of the cell's first
// head. Whatever changes a head or a cell must seat it again.
#ifndef EB_CORE_SEATS_H
#define EB_CORE_SEATS_H

#include "core/bus.h"

EB_DETAIL_INLINE eb_chain eb_head_chain(const eb_bus *bus) {
    return (eb_chain){bus->records.records, sizeof(eb_record), offsetof(eb_slot, next)};
}

// The head for an address, or zero. EB_WORLD and EB_ANY are kept out of the index.
EB_DETAIL_INLINE uint32_t eb_head_of(const eb_bus *bus, const eb_channel *channel,
                                     eb_address address) {
    if (address == EB_WORLD || address == EB_ANY) {
        return address == EB_WORLD ? channel->world : channel->any;
    }
    return eb_index_find(&channel->heads, eb_head_chain(bus), address);
}

EB_DETAIL_INLINE eb_seat eb_seat_of(const eb_bus *bus, uint32_t head) {
    if (head == 0) {
        return (eb_seat){EB_SEAT_EMPTY, NULL};
    }
    const eb_record *record = eb_record_at(bus, head);
    const uint64_t stamp = record->slot.key << EB_SEAT_BITS;
    return EB_LIKELY(record->callee < EB_SEAT_CALLEES && !record->once)
               ? (eb_seat){stamp | record->callee, record->user}
               : (eb_seat){stamp, NULL};
}

void eb_seats_init(eb_channel *channel);

// Seats every cell, if the index has been laid out anew.
void eb_seats_follow(const eb_bus *bus, eb_channel *channel);

// Seats the cell of an entity's address.
EB_DETAIL_INLINE void eb_seat_entity(const eb_bus *bus, eb_channel *channel, eb_address address) {
    const size_t place = eb_detail_place(&channel->lane, address);
    channel->lane.seats[place] = eb_seat_of(bus, channel->heads.cells[place]);
}

// Seats any address again.
void eb_seat_address(const eb_bus *bus, eb_channel *channel, eb_address address);

#endif
