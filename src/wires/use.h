// What must outlast the calls in flight: an action's `user`, a listener's rows, an agent. A longjmp
// or an abandoned fiber can take a call away, so the bus counts them, in a tenure.
#ifndef EB_WIRES_USE_H
#define EB_WIRES_USE_H

#include "core/observers/options.h"
#include "core/observers/pin.h"
#include "wires/runtime.h"

// One call of an action or a condition that has a `destroy` hook.
typedef struct eb_use {
    eb_flight flight;
    struct eb_registered *copy;
} eb_use;

// The registry's copy of an action or a condition.
typedef struct eb_registered {
    union {
        eb_action action;
        eb_condition condition;
    };
    eb_tenure *tenure; // Only if it has a `destroy` hook.
    eb_use first;      // So that the usual, single call needs no memory.
} eb_registered;

// `registered` is an eb_registered that has a tenure. NULL means no memory, which is logged.
eb_use *eb_use_begin(eb_wires *wires, const void *registered);
void eb_use_end(eb_bus *bus, eb_use *use);

// The tenure of a new observer that has a `destroy` hook. It lasts until that hook is called.
static inline const eb_tenure *eb_tenure_of_observer(const eb_bus *bus, eb_observer observer) {
    return eb_tenure_of(bus, eb_record_at(bus, eb_slots_resolve(&bus->records, observer.id)));
}

// How many calls of that observer are running or suspended. NULL gives zero.
static inline uint32_t eb_count_calls(eb_bus *bus, const eb_tenure *tenure) {
    eb_pin_deliveries(bus);
    return tenure != NULL ? tenure->calls : 0;
}

#endif
