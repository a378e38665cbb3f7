#include "core/seats.h"

// Like the cells of an empty index, these are never written to.
static const eb_seat no_seats[2] = {{EB_SEAT_EMPTY, NULL}, {EB_SEAT_EMPTY, NULL}};

bool eb_records_reserve(eb_bus *bus, size_t total) {
    const bool reserved = eb_slots_reserve(eb_memory_of(bus), &bus->records, total);
    if (bus->records.records != NULL) {
        bus->front.seats = eb_slots_annex(&bus->records);
        bus->front.seats[0] = no_seats[0];
    }
    return reserved;
}

void eb_seats_init(eb_channel *channel) {
    eb_index_init(&channel->heads);
    channel->heads.least_bits = EB_SEAT_BITS;
    channel->heads.wanted_annex = sizeof(eb_seat);
    channel->lane.seats = (eb_seat *)no_seats;
    channel->lane.multiplier = channel->heads.multiplier;
    channel->lane.shift = channel->heads.shift;
    channel->lane.world = no_seats[0];
}

void eb_seats_follow(const eb_bus *bus, eb_channel *channel) {
    eb_index *heads = &channel->heads;
    if (!heads->rearranged) {
        return;
    }
    heads->rearranged = false;
    channel->lane.seats = eb_index_annex(heads);
    channel->lane.cells = heads->cells;
    channel->lane.multiplier = heads->multiplier;
    channel->lane.shift = heads->shift;
    for (size_t place = 0; channel->lane.seats != NULL && place <= heads->mask; place++) {
        channel->lane.seats[place] = bus->front.seats[heads->cells[place]];
    }
}

void eb_seat_address(const eb_bus *bus, eb_channel *channel, eb_address address) {
    if (address == EB_WORLD) {
        channel->lane.world =
            channel->world != 0 ? eb_detail_unstamp(bus->front.seats[channel->world]) : no_seats[0];
    } else if (address == EB_ANY) {
        eb_channel_refresh(bus, channel);
    } else {
        eb_seat_entity(bus, channel, address);
    }
}

uint32_t eb_detail_seek(eb_bus *bus, const eb_lane *lane, eb_address address) {
    return eb_index_find(&((const eb_channel *)lane)->heads, eb_head_chain(bus), address);
}
