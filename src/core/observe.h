#ifndef EB_CORE_OBSERVE_H
#define EB_CORE_OBSERVE_H

#include <eventbus/observer.h>

// The rest of eb_observe_name(), for an address that eb_admit() has passed. It asks the host
// nothing, so a layer may call it in the middle of a change.
eb_observer eb_observe_admitted(eb_bus *bus, eb_address address, const char *name,
                                eb_raw_callback callback, const eb_observer_options *options);

#endif
