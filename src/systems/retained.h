// The layer that keeps retained events.
#ifndef EB_SYSTEMS_RETAINED_H
#define EB_SYSTEMS_RETAINED_H

#include <eventbus/retained.h>

// Attaches it, unless it is attached. False if there is no memory.
bool eb_retained_attach(eb_bus *bus);

#endif
