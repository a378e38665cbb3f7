// The end of an entity, for the library's own use.
#ifndef EB_CORE_DESPAWN_H
#define EB_CORE_DESPAWN_H

#include "core/bus.h"

// False if there is no memory.
bool eb_despawns_init(eb_bus *bus);

// Asks the host again about the entities that it was to delete later. Each update does this.
void eb_check_freed(eb_bus *bus, bool is_update);

// While a load reads, only the host's word counts about them.
void eb_set_loading(eb_bus *bus, bool loading);

// Takes the host's word about them from now on, since a load may have brought them back.
void eb_forget_freed(eb_bus *bus);

#endif
