#include "core/observers/change.h"

enum { RESERVED_CALLEES = 63 };

// Frees a record that no seat or list counts on.
EB_DETAIL_INLINE void discard(eb_bus *bus, eb_channel *channel, eb_record *record,
                              uint32_t number) {
    eb_callee_give(channel, record->callee);
    if (EB_UNLIKELY(record->options != 0)) {
        eb_options_remove(bus, record->options);
    }
    eb_slots_give_at(&bus->records, &record->slot, number);
}

EB_DETAIL_INLINE void release(eb_bus *bus, eb_channel *channel, eb_record *record,
                              uint32_t number) {
    channel->observers[record->by_name]--;
    discard(bus, channel, record, number);
}

// Makes a record the head at its address, or a member of the list there.
static bool join(eb_bus *bus, eb_channel *channel, uint32_t number) {
    const eb_record *record = eb_record_at(bus, number);
    const eb_address address = record->slot.key;
    const uint32_t head = eb_head_of(bus, channel, address);
    const uint32_t total = channel->seating.count + (head == 0);
    return (!eb_is_entity(address) || eb_seats_have_room(channel, total, record->callee) ||
            eb_seats_grow(bus, channel, total, record->callee)) &&
           (head != 0 || address == EB_ANY ? eb_list_join(bus, head, number)
                                           : eb_head_insert(bus, channel, number));
}

bool eb_observer_place(eb_bus *bus, eb_channel *channel, uint32_t number,
                       const eb_observer_options *options) {
    eb_record *record = eb_record_at(bus, number);
    const bool placed =
        eb_fits_a_record(options)
            ? join(bus, channel, number)
            : eb_options_add(bus, (eb_holder){eb_remove, number}, options) &&
                  (eb_head_insert_at_once(bus, channel, record, number, eb_seat_of(record)) ||
                   join(bus, channel, number));
    eb_tenure *tenure = eb_tenure_of(bus, eb_record_at(bus, number));
    if (!placed) {
        discard(bus, channel, eb_record_at(bus, number), number);
    } else if (tenure != NULL) {
        eb_tenure_fill(tenure, options->destroy, options->user, NULL);
    }
    return placed;
}

void eb_remove(eb_bus *bus, uint32_t number) {
    eb_record *record = eb_record_at(bus, number);
    eb_channel *channel = eb_channel_at(bus, record->channel);
    eb_pin_for(bus, channel);
    if (record->is_member) {
        const uint32_t head = record->slot.next;
        const bool once = record->once;
        if (EB_UNLIKELY(record->is_tap)) {
            channel->taps--;
        }
        release(bus, channel, record, number);
        eb_list_leave(bus, head, once);
    } else {
        eb_head_remove(bus, channel, number);
        release(bus, channel, record, number);
    }
}

EB_APART static void release_list(eb_bus *bus, eb_channel *channel, uint32_t head) {
    eb_list *list = eb_record_at(bus, head)->user;
    const eb_member *members = eb_detail_members(list);
    for (uint32_t i = 0; i < list->count; i++) {
        if (eb_member_is_live(bus, &members[i])) {
            release(bus, channel, eb_record_at(bus, members[i].record), members[i].record);
        }
    }
    eb_list_unpin(bus, list);
    eb_slots_give(&bus->records, head);
}

// Removes those of a head's observers that rely on the layout, or else those that are no taps.
static void remove_some(eb_bus *bus, uint32_t head, bool typed) {
    eb_snapshot observers;
    eb_snapshot_take(bus, &observers, head);
    for (uint32_t number = 0; (number = eb_snapshot_peek(bus, &observers)) != 0; observers.at++) {
        const eb_record *record = eb_record_at(bus, number);
        if (typed ? !record->by_name : !record->is_tap) {
            eb_remove(bus, number);
        }
    }
    eb_snapshot_release(bus, &observers);
}

EB_APART static void remove_at_any(eb_bus *bus) {
    const uint32_t first = eb_first_head(bus, EB_ANY);
    const uint32_t last = first != 0 ? eb_record_at(bus, first)->before : 0;
    for (uint32_t head = 0, next = first; head != last;) {
        head = next;
        next = eb_record_at(bus, head)->after;
        remove_some(bus, head, false);
    }
}

void eb_remove_address(eb_bus *bus, eb_address address) {
    if (EB_UNLIKELY(address == EB_ANY)) {
        remove_at_any(bus);
        return;
    }
    const uint32_t first = eb_index_take(&bus->addresses, eb_address_chain(bus), address);
    if (first == 0) {
        return;
    }
    eb_record *records = eb_record_at(bus, 0);
    uint32_t number = first;
    do {
        eb_record *head = &records[number];
        eb_channel *channel = eb_channel_at(bus, head->channel);
        eb_pin_for(bus, channel);
        eb_head_unseat(bus, channel, head, number);
        if (EB_UNLIKELY(eb_is_list(head))) {
            release_list(bus, channel, number);
        } else {
            release(bus, channel, head, number);
        }
        number = head->after;
    } while (number != first);
}

static void remove_typed_at(eb_bus *bus, uint32_t head) {
    remove_some(bus, head, true);
}

void eb_remove_typed(eb_bus *bus, eb_channel *channel) {
    const eb_seating *seating = &channel->seating;
    remove_typed_at(bus, channel->world);
    remove_typed_at(bus, channel->any);
    for (size_t place = 0; channel->observers[0] != 0 && place < seating->capacity; place++) {
        remove_typed_at(bus, seating->heads[place]);
    }
    for (size_t cell = 0; channel->observers[0] != 0; cell++) {
        for (uint32_t head = seating->standing.cells[cell], next = 0; head != 0; head = next) {
            next = eb_record_at(bus, head)->slot.next;
            remove_typed_at(bus, head);
        }
    }
}

void eb_remove_all(eb_bus *bus, bool entities_only) {
    for (uint32_t number = 1; number < bus->records.end; number++) {
        const eb_record *record = eb_slots_live(&bus->records, number);
        if (record != NULL && !eb_is_list(record) && !record->is_tap &&
            (!entities_only || eb_is_mortal(bus, record->slot.key))) {
            eb_remove_address(bus, record->slot.key);
        }
    }
}

void eb_set_muted(eb_bus *bus, uint32_t number, bool muted) {
    eb_record *record = eb_record_at(bus, number);
    eb_channel *channel = eb_channel_at(bus, record->channel);
    eb_pin_for(bus, channel);
    channel->ever_muted = true;
    record->muted = muted;
    if (record->is_member) {
        eb_list_disturb(eb_record_at(bus, record->slot.next)->user);
    } else {
        eb_seat_replace(bus, channel, record->slot.key, number, number);
    }
}

bool eb_observers_reserve(eb_bus *bus, size_t observers, size_t addresses) {
    // A list needs a record of its own. All but those at EB_ANY have at least two observers.
    return eb_slots_reserve(&bus->memory, &bus->records,
                            observers + observers / 2 + (observers != 0 ? bus->channels.end : 0)) &&
           eb_slots_reserve(&bus->memory, &bus->options, observers) &&
           eb_index_reserve(&bus->memory, &bus->ids, eb_id_chain(bus), observers) &&
           eb_index_reserve(&bus->memory, &bus->addresses, eb_address_chain(bus), addresses);
}

bool eb_observers_reserve_type(eb_bus *bus, eb_channel *channel, size_t addresses) {
    eb_pin_deliveries(bus);
    return eb_seats_reserve(bus, channel, addresses, RESERVED_CALLEES) &&
           eb_callees_reserve(bus, channel, RESERVED_CALLEES);
}

void eb_observers_trim(eb_bus *bus) {
    eb_pin_deliveries(bus);
    for (eb_channel *each = NULL; (each = eb_channel_next(bus, each)) != NULL;) {
        eb_callees_trim(bus, each);
        eb_seats_trim(bus, each);
    }
    eb_index_resize(&bus->memory, &bus->addresses, eb_address_chain(bus), bus->addresses.count);
    eb_index_resize(&bus->memory, &bus->ids, eb_id_chain(bus), bus->ids.count);
    eb_slots_trim(&bus->memory, &bus->options);
    eb_slots_trim(&bus->memory, &bus->records);
}
