#include "core/observers/options.h"

static uint64_t key_of(uint32_t channel, eb_address address, const char *id) {
    return eb_hash_text(eb_hash_number(channel, address), id);
}

uint32_t eb_find_id(eb_bus *bus, const eb_channel *channel, eb_address address, const char *id) {
    const uint64_t key = key_of(channel->number, address, id);
    for (uint32_t number = eb_index_find(&bus->ids, eb_id_chain(bus), key); number != 0;) {
        const eb_options *options = eb_slots_at(&bus->options, number);
        const eb_record *record = eb_record_at(bus, options->record);
        if (record->channel == channel->number && record->slot.key == address &&
            strcmp(options->id, id) == 0) {
            return options->record;
        }
        number = eb_chain_find(eb_id_chain(bus), options->slot.next, key);
    }
    return 0;
}

static bool add_id(eb_bus *bus, uint32_t number, const char *id) {
    eb_options *options = eb_slots_at(&bus->options, number);
    const eb_record *record = eb_record_at(bus, options->record);
    const bool room =
        eb_index_reserve(&bus->memory, &bus->ids, eb_id_chain(bus), (size_t)bus->ids.count + 1);
    options->id = room ? eb_text_take(&bus->memory, id) : NULL;
    if (options->id != NULL) {
        options->slot.key = key_of(record->channel, record->slot.key, id);
        eb_index_insert(&bus->ids, eb_id_chain(bus), number);
    }
    return options->id != NULL;
}

bool eb_options_add(eb_bus *bus, eb_holder holder, const eb_observer_options *given) {
    const uint32_t number = eb_slots_take(&bus->memory, &bus->options);
    if (number == 0) {
        return false;
    }
    eb_options *options = eb_slots_at(&bus->options, number);
    *options = (eb_options){.slot.generation = options->slot.generation, .record = holder.number};
    eb_record_at(bus, holder.number)->options = number;
    if (given->id != NULL && !add_id(bus, number, given->id)) {
        return false;
    }
    if (given->owner == EB_WORLD && given->destroy == NULL) {
        return true;
    }
    options->tenure = eb_tenure_begin(bus, given->owner, EB_WORLD, holder);
    return options->tenure != NULL;
}

void eb_options_remove(eb_bus *bus, uint32_t number) {
    eb_options *options = eb_slots_at(&bus->options, number);
    if (options->id != NULL) {
        eb_index_remove(&bus->ids, eb_id_chain(bus), number);
        eb_text_give(&bus->memory, options->id);
    }
    eb_tenure_end(bus, options->tenure);
    eb_slots_give(&bus->options, number);
}
