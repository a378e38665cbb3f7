#ifndef EB_CORE_DESPAWN_H
#define EB_CORE_DESPAWN_H

#include "core/bus.h"

void eb_despawns_init(eb_bus *bus);

#endif
