#include "core/bus.h"

void eb_cleanup_add(eb_bus *bus, eb_cleanup *cleanup,
                    void (*run)(eb_bus *bus, eb_cleanup *cleanup)) {
    *cleanup = (eb_cleanup){bus->cleanups.unclaimed, run};
    bus->cleanups.unclaimed = cleanup;
}

static void run_down_to(eb_bus *bus, size_t left) {
    eb_cleanups *self = &bus->cleanups;
    eb_catcher *catcher = eb_detail_swap_catcher(bus, NULL); // A hook may emit, or suspend.
    eb_hook_begin(bus);
    while (self->unclaimed != NULL || self->count > left) {
        for (; self->unclaimed != NULL; self->count++) {
            eb_cleanup *newest = self->unclaimed;
            self->unclaimed = newest->next;
            newest->next = self->claimed;
            self->claimed = newest;
        }
        eb_cleanup *cleanup = self->claimed;
        self->claimed = cleanup->next;
        self->count--;
        cleanup->run(bus, cleanup);
    }
    eb_hook_end(bus);
    eb_detail_swap_catcher(bus, catcher);
}

void eb_cleanups_claim(eb_bus *bus) {
    run_down_to(bus, bus->cleanups.count);
}

void eb_cleanups_finish(eb_bus *bus) {
    run_down_to(bus, 0);
}
