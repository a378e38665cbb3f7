// What only some observers have. It is kept apart, so that a record stays small.
#ifndef EB_CORE_OBSERVERS_OPTIONS_H
#define EB_CORE_OBSERVERS_OPTIONS_H

#include "core/observers/heads.h"

typedef struct eb_options {
    eb_slot slot; // With an id, the key hashes it with the channel and the address.
    char *id;
    eb_tenure *tenure; // If it has an owner or a destroy hook.
    uint32_t record;
} eb_options;

// A record's options, or NULL.
EB_DETAIL_INLINE eb_options *eb_options_of(const eb_bus *bus, const eb_record *record) {
    return record->options != 0 ? (eb_options *)bus->options.records + record->options : NULL;
}

EB_DETAIL_INLINE eb_tenure *eb_tenure_of(const eb_bus *bus, const eb_record *record) {
    return record->options != 0 ? eb_options_of(bus, record)->tenure : NULL;
}

EB_DETAIL_INLINE eb_chain eb_id_chain(const eb_bus *bus) {
    return (eb_chain){bus->options.records, sizeof(eb_options), offsetof(eb_slot, next)};
}

// Gives the holder's record its id and its tenure, still empty. False if there is no memory.
bool eb_options_add(eb_bus *bus, eb_holder holder, const eb_observer_options *given);

// Frees options by their number, and ends their tenure.
void eb_options_remove(eb_bus *bus, uint32_t number);

// The record of the observer that has this id, or zero.
uint32_t eb_find_id(eb_bus *bus, const eb_channel *channel, eb_address address, const char *id);

#endif
