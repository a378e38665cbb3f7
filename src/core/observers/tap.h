// A tap is one of the library's own observers. It is at EB_ANY and has EB_PRIORITY_LAST. Users
// cannot see it in stats, dumps or traces, and only forgetting its type removes it. Otherwise its
// layer must, at its close or before.
#ifndef EB_CORE_OBSERVERS_TAP_H
#define EB_CORE_OBSERVERS_TAP_H

#include "core/observers/change.h"

// Gives the tap's handle, or zero if there is no memory. Nothing is logged. A tap is its own
// invoker, which saves a call, so `hear` ignores its first argument.
uint64_t eb_tap_add(eb_bus *bus, eb_channel *channel, eb_invoker hear, void *user);

// A stale handle is ignored. This leaves no cleanup.
void eb_tap_remove(eb_bus *bus, uint64_t tap);

static inline bool eb_tap_is_live(const eb_bus *bus, uint64_t tap) {
    return eb_slots_resolve(&bus->records, tap) != 0;
}

#endif
