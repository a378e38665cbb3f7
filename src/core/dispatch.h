// What a source may ask about the dispatches that are in flight.
#ifndef EB_CORE_DISPATCH_H
#define EB_CORE_DISPATCH_H

#include "core/bus.h"

// The reference that the running fiber's innermost dispatch is delivering, or NULL.
const eb_reference *eb_reference_being_delivered(const eb_bus *bus);

// The reference whose own delivery is calling the observer, or NULL.
const eb_reference *eb_reference_behind(const eb_context *ctx);

#endif
