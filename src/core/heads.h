// Every head is found in two ways: by its address in its channel's index, for emits, and in the
// ring of the heads at its address, so that a despawn never looks at a type that is not there.
#ifndef EB_CORE_HEADS_H
#define EB_CORE_HEADS_H

#include "core/seats.h"

// The `address_next` of a head that is not the one by which the bus finds its ring.
#define EB_NOT_INDEXED UINT32_MAX

// Sets the head of EB_WORLD or EB_ANY.
static inline void eb_head_set(const eb_bus *bus, eb_channel *channel, eb_address address,
                               uint32_t number) {
    *(address == EB_WORLD ? &channel->world : &channel->any) = number;
    eb_seat_address(bus, channel, address);
}

EB_DETAIL_INLINE eb_chain eb_address_chain(const eb_bus *bus) {
    return (eb_chain){bus->records.records, sizeof(eb_record), offsetof(eb_record, address_next)};
}

// The first head at an address, or zero.
EB_DETAIL_INLINE uint32_t eb_first_head(const eb_bus *bus, eb_address address) {
    return eb_index_find(&bus->addresses, eb_address_chain(bus), address);
}

// Makes a record the head for its channel and address, which have none. False if out of memory.
EB_DETAIL_INLINE bool eb_head_insert(eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_record *records = eb_record_at(bus, 0);
    eb_record *head = &records[number];
    const eb_address address = head->slot.key;
    if (eb_is_entity(address) &&
        !eb_index_prepare(eb_memory_of(bus), &channel->heads, eb_head_chain(bus))) {
        return false;
    }
    const uint32_t first = eb_first_head(bus, address);
    if (first != 0) {
        head->address_next = EB_NOT_INDEXED;
        head->before = records[first].before;
        head->after = first;
        records[head->before].after = number;
        records[first].before = number;
    } else if (eb_index_prepare(eb_memory_of(bus), &bus->addresses, eb_address_chain(bus))) {
        head->before = number;
        head->after = number;
        eb_index_insert(&bus->addresses, eb_address_chain(bus), number);
    } else {
        eb_seats_follow(bus, channel);
        return false;
    }
    if (EB_UNLIKELY(!eb_is_entity(address))) {
        eb_head_set(bus, channel, address, number);
        return true;
    }
    eb_index_insert(&channel->heads, eb_head_chain(bus), number);
    if (EB_UNLIKELY(channel->heads.rearranged)) {
        eb_seats_follow(bus, channel);
    } else {
        eb_seat_entity(bus, channel, address);
    }
    return true;
}

// Takes a head out of its channel, but not out of its ring.
EB_DETAIL_INLINE void eb_head_unindex(eb_bus *bus, eb_channel *channel, uint32_t number) {
    const eb_address address = eb_record_at(bus, number)->slot.key;
    if (EB_LIKELY(eb_is_entity(address))) {
        eb_index_remove(&channel->heads, eb_head_chain(bus), number);
        eb_seat_entity(bus, channel, address);
    } else {
        eb_head_set(bus, channel, address, 0);
    }
}

EB_DETAIL_INLINE void eb_head_remove(eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_record *records = eb_record_at(bus, 0);
    const eb_record *head = &records[number];
    eb_head_unindex(bus, channel, number);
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
    eb_channel *channel = eb_channel_at(bus, head->channel);
    if (eb_is_entity(head->slot.key)) {
        eb_index_replace(&channel->heads, eb_head_chain(bus), old, number);
        eb_seat_entity(bus, channel, head->slot.key);
    } else {
        eb_head_set(bus, channel, head->slot.key, number);
    }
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
