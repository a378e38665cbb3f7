/// @file
/// Observers that do not return in order, or at all: fibers and longjmp.
#ifndef EVENTBUS_FIBER_H
#define EVENTBUS_FIBER_H

#include <eventbus/base.h>

EB_BEGIN_C

/// Tells the bus which fiber runs now. Any number names a fiber, and the bus starts on fiber 0.
///
/// Observers can suspend without this. With it, each fiber has its own depth cap and its own
/// deferred despawns, and can be recovered alone. On an error the bus is on fiber 0.
EB_API eb_status eb_set_fiber(eb_bus *bus, uint64_t fiber);

/// Releases all that is in flight, after a longjmp out of an observer or before destroying a bus
/// whose fibers are parked. It finishes interrupted despawns and runs waiting `.destroy` hooks.
/// Call it outside any observer, and never resume what it released.
EB_API void eb_bus_recover(eb_bus *bus);

/// As eb_bus_recover(), for one abandoned fiber. An observer on another fiber may call it.
EB_API void eb_bus_recover_fiber(eb_bus *bus, uint64_t fiber);

/// A moment in a bus's life.
typedef struct eb_mark {
    uint64_t serial; ///< For the library.
    int32_t hooks;   ///< For the library.
    uint32_t sealed; ///< For the library.
} eb_mark;

/// Marks this moment, typically just before a setjmp. An observer may call it.
EB_API eb_mark eb_bus_mark(eb_bus *bus);

/// As eb_bus_recover(), for what the running fiber began after `mark`. The observer that took the
/// mark may call it, and its own delivery goes on.
EB_API void eb_bus_recover_to(eb_bus *bus, eb_mark mark);

EB_END_C

#endif
