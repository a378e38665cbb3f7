// A bus's memory, for the containers of the library's own layers.
#ifndef EB_CORE_MEMORY_H
#define EB_CORE_MEMORY_H

#include "base/memory.h"

#include <eventbus/layer.h>

eb_memory *eb_memory_of(eb_bus *bus);

#endif
