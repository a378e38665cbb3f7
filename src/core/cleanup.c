#include "core/bus.h"

void eb_doom(eb_bus *bus, eb_cleanup *cleanup, void (*run)(eb_bus *bus, eb_cleanup *cleanup)) {
    *cleanup = (eb_cleanup){bus->doomed.top, run};
    bus->doomed.top = cleanup;
    bus->doomed.count++;
}

static void reverse_top(eb_doomed *doomed, size_t count) {
    eb_cleanup *newest = doomed->top;
    for (size_t i = 1; i < count; i++) {
        eb_cleanup *older = newest->next;
        newest->next = older->next;
        older->next = doomed->top;
        doomed->top = older;
    }
}

void eb_reap_doomed(eb_bus *bus, size_t mark) {
    reverse_top(&bus->doomed, bus->doomed.count - mark);
    eb_catcher *catcher = eb_swap_catcher(bus, NULL); // A hook may emit, or suspend its fiber.
    eb_hook_begin(bus);
    while (bus->doomed.count > mark) {
        eb_cleanup *cleanup = bus->doomed.top;
        bus->doomed.top = cleanup->next;
        bus->doomed.count--;
        cleanup->run(bus, cleanup);
    }
    eb_hook_end(bus);
    eb_swap_catcher(bus, catcher);
}
