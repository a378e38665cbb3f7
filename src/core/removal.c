#include "core/removal.h"

#include "core/callees.h"

// Frees an observer that no index or list counts on any more.
EB_DETAIL_INLINE void release(eb_bus *bus, eb_channel *channel, uint32_t number) {
    const eb_record *record = eb_record_at(bus, number);
    channel->observers[record->by_name]--;
    eb_callee_give(channel, record->callee);
    if (EB_UNLIKELY(record->options != 0)) {
        eb_options_remove(bus, record->options);
    }
    eb_slots_give(&bus->records, number);
}

void eb_remove(eb_bus *bus, uint32_t number) {
    const eb_record *record = eb_record_at(bus, number);
    eb_channel *channel = eb_channel_at(bus, record->channel);
    if (record->is_member) {
        const uint32_t head = record->slot.next;
        const bool once = record->once;
        release(bus, channel, number);
        eb_list_leave(bus, head, once);
    } else {
        eb_head_remove(bus, channel, number);
        release(bus, channel, number);
    }
}

EB_APART static void release_list(eb_bus *bus, eb_channel *channel, uint32_t head) {
    eb_list *list = eb_user_of(bus, head);
    const eb_member *members = eb_detail_members(list);
    for (uint32_t i = 0; i < list->count; i++) {
        if (eb_member_is_live(&bus->records, &members[i])) {
            release(bus, channel, members[i].record);
        }
    }
    eb_list_retire(bus, list);
    eb_slots_give(&bus->records, head);
}

void eb_remove_address(eb_bus *bus, eb_address address) {
    const uint32_t first = eb_first_head(bus, address);
    if (first == 0) {
        return;
    }
    eb_index_remove(&bus->addresses, eb_address_chain(bus), first);
    uint32_t number = first;
    do {
        const eb_record *head = eb_record_at(bus, number);
        const uint32_t after = head->after;
        eb_channel *channel = eb_channel_at(bus, head->channel);
        eb_head_unindex(bus, channel, number);
        if (EB_UNLIKELY(eb_is_list(head))) {
            release_list(bus, channel, number);
        } else {
            release(bus, channel, number);
        }
        number = after;
    } while (number != first);
}

void eb_remove_typed(eb_bus *bus, eb_channel *channel) {
    for (uint32_t number = 1; channel->observers[0] != 0; number++) {
        const eb_record *record = eb_slots_live(&bus->records, number);
        if (record != NULL && record->channel == channel->number && !eb_is_list(record) &&
            !record->by_name) {
            eb_remove(bus, number);
        }
    }
}

void eb_remove_all(eb_bus *bus, bool entities_only) {
    for (uint32_t number = 1; number < bus->records.end; number++) {
        const eb_record *record = eb_slots_live(&bus->records, number);
        if (record != NULL && (!entities_only || eb_is_entity(record->slot.key))) {
            eb_remove_address(bus, record->slot.key);
        }
    }
}

// Both phases, for one observer. Zero removes nothing.
EB_DETAIL_INLINE bool remove_now(eb_bus *bus, uint32_t number) {
    if (number != 0) {
        const size_t mark = bus->doomed.count;
        eb_settle(bus);
        eb_remove(bus, number);
        eb_reap(bus, mark);
    }
    return number != 0;
}

EB_DETAIL_INLINE uint32_t resolve(const eb_bus *bus, eb_observer observer) {
    const uint32_t number = bus != NULL ? eb_slots_resolve(&bus->records, observer.id) : 0;
    return number != 0 && !eb_is_list(eb_record_at(bus, number)) ? number : 0;
}

bool eb_unobserve(eb_bus *bus, eb_observer observer) {
    return remove_now(bus, resolve(bus, observer));
}

bool eb_is_observing(const eb_bus *bus, eb_observer observer) {
    return resolve(bus, observer) != 0;
}

// The channel to remove from, or NULL. Removal needs no memory, so this binds no layout.
static eb_channel *channel_of(eb_bus *bus, eb_address address, const eb_type *type, bool named) {
    if (bus == NULL || eb_type_name(type) == NULL || !named) {
        eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), address,
               "removal needs a bus, a type, and a callback or an id");
        return NULL;
    }
    eb_lane *lane = NULL;
    return type->cache != NULL && eb_detail_lane(bus, type, EB_TO_OPEN, &lane) == EB_ROUTE_FOUND
               ? (eb_channel *)lane
               : eb_channel_named(bus, type->name);
}

size_t eb_stop_observing_raw(eb_bus *bus, eb_address address, const eb_type *type,
                             eb_callback callback) {
    const eb_channel *channel = channel_of(bus, address, type, callback != NULL);
    if (channel == NULL) {
        return 0;
    }
    const size_t mark = bus->doomed.count;
    size_t removed = 0;
    eb_snapshot snapshot;
    eb_settle(bus);
    eb_snapshot_take(bus, eb_head_of(bus, channel, address), &snapshot);
    for (const eb_member *member; (member = eb_snapshot_peek(&bus->records, &snapshot)) != NULL;
         snapshot.at++) {
        if (member->callback == callback) {
            eb_remove(bus, member->record);
            removed++;
        }
    }
    eb_snapshot_release(bus, &snapshot);
    eb_reap(bus, mark);
    return removed;
}

size_t eb_stop_observing_id_raw(eb_bus *bus, eb_address address, const eb_type *type,
                                const char *id) {
    const eb_channel *channel = channel_of(bus, address, type, id != NULL);
    return channel != NULL && remove_now(bus, eb_find_id(bus, channel, address, id));
}

void eb_clear_observers(eb_bus *bus, eb_address address) {
    if (eb_require_bus(bus)) {
        const size_t mark = bus->doomed.count;
        eb_settle(bus);
        eb_remove_address(bus, address);
        eb_reap(bus, mark);
    }
}
