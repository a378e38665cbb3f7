// Adding, muting and removing observers. Each of these pins the deliveries that are running, and
// calls no user code. After a removal, run the cleanups.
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

// Undoes an addition that ran out of memory, and gives zero.
EB_COLD uint32_t eb_observer_undo(eb_bus *bus, eb_channel *channel, uint32_t number);

// Adds an observer that has been admitted, and gives its record, or zero if there is no memory.
EB_DETAIL_INLINE uint32_t eb_observer_add(eb_bus *bus, eb_channel *channel, eb_address address,
                                          eb_callee callee, bool by_name,
                                          const eb_observer_options *options) {
    eb_pin_deliveries(bus);
    const uint32_t number = eb_slots_take(&bus->memory, &bus->records);
    if (EB_UNLIKELY(number == 0)) {
        return 0;
    }
    const uint32_t shared = eb_callee_take(bus, channel, callee);
    eb_record *record = eb_record_at(bus, number);
    *record = (eb_record){.slot = {.key = address, .generation = record->slot.generation},
                          .user = options->user,
                          .callee = shared,
                          .channel = channel->number & (EB_MAX_CHANNELS - 1),
                          .by_name = by_name,
                          .once = options->once};
    const bool plain =
        options->id == NULL && options->owner == EB_WORLD && options->destroy == NULL;
    const uint32_t head = eb_head_of(bus, channel, address);
    if (EB_UNLIKELY(shared == 0) ||
        (!plain && !eb_options_add(bus, (eb_holder){eb_remove, number}, options)) ||
        (eb_is_entity(address) &&
         !eb_seats_prepare(bus, channel, channel->seating.count + (head == 0), shared)) ||
        (head != 0 || address == EB_ANY ? !eb_list_join(bus, head, number)
                                        : !eb_head_insert(bus, channel, number))) {
        return eb_observer_undo(bus, channel, number);
    }
    eb_tenure *tenure = plain ? NULL : eb_tenure_of(bus, eb_record_at(bus, number));
    if (EB_UNLIKELY(tenure != NULL)) {
        eb_tenure_fill(tenure, options->destroy, options->user, NULL);
    }
    channel->observers[by_name]++;
    return number;
}

#endif
