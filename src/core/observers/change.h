// Adding, muting and removing observers. Each of these pins the deliveries that it could disturb,
// and calls no user code. After a removal, run the cleanups.
#ifndef EB_CORE_OBSERVERS_CHANGE_H
#define EB_CORE_OBSERVERS_CHANGE_H

#include "core/observers/callees.h"
#include "core/observers/options.h"
#include "core/observers/pin.h"

// One observer, by its record.
void eb_remove(eb_bus *bus, uint32_t number);

// Those of every type at an address, but for taps.
void eb_remove_address(eb_bus *bus, eb_address address);

// Those of a channel that rely on its layout. The channel must have a type.
void eb_remove_typed(eb_bus *bus, eb_channel *channel);

// All, or all that are at entities.
void eb_remove_all(eb_bus *bus, bool entities_only);

void eb_set_muted(eb_bus *bus, uint32_t number, bool muted);

// Makes room for so many observers and addresses of all types, or for so many addresses of one.
bool eb_observers_reserve(eb_bus *bus, size_t observers, size_t addresses);
bool eb_observers_reserve_type(eb_bus *bus, eb_channel *channel, size_t addresses);

void eb_observers_trim(eb_bus *bus);

// Gives a new record its options, and its place at its address. If there is no memory, it frees the
// record and gives false.
bool eb_observer_place(eb_bus *bus, eb_channel *channel, uint32_t number,
                       const eb_observer_options *options);

// Whether a record holds all that these options say.
EB_DETAIL_INLINE bool eb_fits_a_record(const eb_observer_options *options) {
    return ((uintptr_t)options->id | options->owner | (uintptr_t)options->destroy) == 0;
}

// Adds an observer that has been admitted, and gives its handle, or zero if there is no memory.
EB_DETAIL_INLINE uint64_t eb_observer_add(eb_bus *bus, eb_channel *channel, eb_address address,
                                          eb_callee callee, bool by_name,
                                          const eb_observer_options *options) {
    eb_pin_for(bus, channel);
    const uint32_t shared = eb_callee_take(bus, channel, callee);
    const uint32_t number = EB_LIKELY(shared != 0) ? eb_slots_take(&bus->memory, &bus->records) : 0;
    if (EB_UNLIKELY(number == 0)) {
        if (shared != 0) {
            eb_callee_give(channel, shared);
        }
        return 0;
    }
    eb_record *record = eb_record_at(bus, number);
    const uint32_t generation = record->slot.generation;
    *record = (eb_record){.slot = {.key = address, .generation = generation},
                          .user = options->user,
                          .callee = shared,
                          .channel = channel->number & (EB_MAX_CHANNELS - 1),
                          .by_name = by_name,
                          .once = options->once};
    if (!(EB_LIKELY(eb_fits_a_record(options)) &&
          eb_head_insert_at_once(bus, channel, record, number,
                                 eb_seat_for(shared, options->user, options->once))) &&
        !eb_observer_place(bus, channel, number, options)) {
        return 0;
    }
    channel->observers[by_name]++;
    return eb_handle_of(generation, number);
}

#endif
