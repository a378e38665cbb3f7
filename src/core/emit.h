// Sending now, for the library's own use.
#ifndef EB_CORE_EMIT_H
#define EB_CORE_EMIT_H

#include "core/bind.h"
#include "core/delivery/delivery.h"

// Delivers a spawn or a despawn: at the entity, then at EB_WORLD, and it cannot be stopped.
eb_status eb_announce(eb_bus *bus, eb_address entity, const eb_type *type, const void *event);

#endif
