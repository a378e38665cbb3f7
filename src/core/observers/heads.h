// Every head is found in two ways: by its seat, for emits, and in the ring of the heads at its
// address, so that a despawn never looks at a type that is not there.
#ifndef EB_CORE_OBSERVERS_HEADS_H
#define EB_CORE_OBSERVERS_HEADS_H

#include "core/observers/seats.h"

// The `address_next` of a head that is not the one by which the bus finds its ring.
#define EB_NOT_INDEXED UINT32_MAX

EB_DETAIL_INLINE eb_chain eb_address_chain(const eb_bus *bus) {
    return (eb_chain){bus->records.records, sizeof(eb_record), offsetof(eb_record, address_next)};
}

// The first head at an address, or zero.
EB_DETAIL_INLINE uint32_t eb_first_head(const eb_bus *bus, eb_address address) {
    return eb_index_find(&bus->addresses, eb_address_chain(bus), address);
}

// Adds a head to the ring at its address. If it is the first there, the index must have room.
EB_DETAIL_INLINE void eb_ring_join(eb_bus *bus, eb_record *head, uint32_t number) {
    eb_record *records = eb_record_at(bus, 0);
    uint32_t *cell = eb_index_cell(&bus->addresses, head->slot.key);
    const uint32_t first = eb_chain_find(eb_address_chain(bus), *cell, head->slot.key);
    if (first != 0) {
        const uint32_t last = records[first].before;
        head->address_next = EB_NOT_INDEXED;
        head->before = last;
        head->after = first;
        records[last].after = number;
        records[first].before = number;
    } else {
        head->before = number;
        head->after = number;
        eb_index_insert_at(&bus->addresses, eb_address_chain(bus), cell, number);
    }
}

// Most observers are an entity's first of their type, and find room everywhere. This makes such a
// one the head, with `filled` in its seat. For any other it gives false.
EB_DETAIL_INLINE bool eb_head_insert_at_once(eb_bus *bus, eb_channel *channel, eb_record *head,
                                             uint32_t number, eb_seat filled) {
    const uint64_t spread = eb_detail_spread(&channel->lane, head->slot.key);
    if (EB_LIKELY(eb_is_entity(head->slot.key) &&
                  eb_seats_have_room(channel, channel->seating.count + 1, head->callee) &&
                  !channel->lane.crowded && eb_seat_is_free(channel, spread) &&
                  eb_index_has_room(&bus->addresses, (size_t)bus->addresses.count + 1))) {
        eb_seat_fill(channel, head, number, spread, filled);
        eb_ring_join(bus, head, number);
        return true;
    }
    return false;
}

// Makes a record the head for its channel and address, which have none. At an entity, there must
// be room for its seat. False if there is no memory.
static inline bool eb_head_insert(eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_record *head = eb_record_at(bus, number);
    if (eb_first_head(bus, head->slot.key) == 0 &&
        !eb_index_reserve(&bus->memory, &bus->addresses, eb_address_chain(bus),
                          (size_t)bus->addresses.count + 1)) {
        return false;
    }
    eb_ring_join(bus, head, number);
    if (eb_is_entity(head->slot.key)) {
        eb_seat_take(bus, channel, number);
    } else {
        eb_seat_replace(bus, channel, head->slot.key, 0, number);
    }
    return true;
}

// Takes a head out of its channel, but not out of its ring.
EB_DETAIL_INLINE void eb_head_unseat(eb_bus *bus, eb_channel *channel, const eb_record *head,
                                     uint32_t number) {
    if (EB_LIKELY(eb_is_entity(head->slot.key))) {
        eb_seat_leave(bus, channel, head, number);
    } else {
        eb_seat_replace(bus, channel, head->slot.key, number, 0);
    }
}

EB_DETAIL_INLINE void eb_head_remove(eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_record *records = eb_record_at(bus, 0);
    const eb_record *head = &records[number];
    eb_head_unseat(bus, channel, head, number);
    records[head->before].after = head->after;
    records[head->after].before = head->before;
    if (head->after == number) {
        eb_index_remove(&bus->addresses, eb_address_chain(bus), number);
    } else if (head->address_next != EB_NOT_INDEXED) {
        eb_index_replace(&bus->addresses, eb_address_chain(bus), number, head->after);
    }
}

// Puts a record of the same channel and address in a head's place.
static inline void eb_head_replace(eb_bus *bus, uint32_t old, uint32_t number) {
    eb_record *records = eb_record_at(bus, 0);
    eb_record *head = &records[number];
    eb_seat_replace(bus, eb_channel_at(bus, head->channel), head->slot.key, old, number);
    const bool alone = records[old].after == old;
    head->before = alone ? number : records[old].before;
    head->after = alone ? number : records[old].after;
    records[head->before].after = number;
    records[head->after].before = number;
    head->address_next = EB_NOT_INDEXED;
    if (records[old].address_next != EB_NOT_INDEXED) {
        eb_index_replace(&bus->addresses, eb_address_chain(bus), old, number);
    }
}

#endif
