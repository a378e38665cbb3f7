// Rows as events, and their entities.
#ifndef EB_TABLES_EVENTS_H
#define EB_TABLES_EVENTS_H

#include "tables/state.h"

// Whether any number but EB_ANY can fail to resolve, or resolve to another.
bool eb_resolving_is_needed(const eb_endpoint *self);

// The entity behind a number, or 0. This runs hooks.
eb_address eb_resolve(const eb_endpoint *self, eb_user_id sender, uint64_t number);

// Whether a table's events resolve their entities, and count the failures, when they are delivered.
static inline bool eb_events_are_late(const eb_endpoint *self, const eb_declared *table) {
    return table->event_type != NULL &&
           (table->event_column != 0 || (table->entity_count != 0 && eb_resolving_is_needed(self)));
}

// Queues the event of the row at this place in the batch.
eb_status eb_events_queue(eb_endpoint *self, eb_declared *table, eb_user_id sender, size_t index);

// Resolves the queued events now, while the endpoint's hooks may still be called.
void eb_events_settle(eb_endpoint *self);

#endif
