#include "core/removal.h"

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
    options->id = eb_index_prepare(eb_memory_of(bus), &bus->ids, eb_id_chain(bus))
                      ? eb_text_take(eb_memory_of(bus), id)
                      : NULL;
    if (options->id != NULL) {
        options->slot.key = key_of(record->channel, record->slot.key, id);
        eb_index_insert(&bus->ids, eb_id_chain(bus), number);
    }
    return options->id != NULL;
}

static bool add_tenure(eb_bus *bus, eb_options *options, eb_address owner) {
    options->tenure = eb_tenure_begin(bus, owner, EB_WORLD, eb_remove);
    if (options->tenure != NULL) {
        options->tenure->number = options->record;
    }
    return options->tenure != NULL;
}

bool eb_options_add(eb_bus *bus, uint32_t record, const eb_observer_options *given) {
    const uint32_t number = eb_slots_take(eb_memory_of(bus), &bus->options);
    if (number == 0) {
        return false;
    }
    eb_options *options = eb_slots_at(&bus->options, number);
    *options = (eb_options){
        .slot.generation = options->slot.generation, .record = record, .priority = given->priority};
    const bool lasting = given->owner != EB_WORLD || given->destroy != NULL;
    if ((given->id != NULL && !add_id(bus, number, given->id)) ||
        (lasting && !add_tenure(bus, options, given->owner))) {
        eb_options_remove(bus, number);
        return false;
    }
    eb_record_at(bus, record)->options = number;
    return true;
}

void eb_options_remove(eb_bus *bus, uint32_t number) {
    eb_options *options = eb_slots_at(&bus->options, number);
    if (options->id != NULL) {
        eb_index_remove(&bus->ids, eb_id_chain(bus), number);
        eb_text_give(eb_memory_of(bus), options->id);
    }
    eb_tenure_end(bus, options->tenure);
    eb_slots_give(&bus->options, number);
}
