#include "core/delivery/depth.h"

#include <assert.h>

enum { LONGEST_CHAIN = 16, MOST_SUSPECTS = 32, TRIP_ALIGNMENT = 64 };

// A step down the stack of more than this for each level is taken for a change of fiber. It is
// just under the smallest stack that a fiber is likely to have.
enum { LARGEST_LEVEL = 15 * 1024 };

bool eb_trips_reserve(eb_bus *bus, size_t total, void (*abandon)(eb_bus *bus, eb_flight *flight)) {
    for (; bus->trips < total; bus->trips++) {
        eb_delivery *made = eb_deaths_reserve(bus, 1)
                                ? eb_allocate_zeroed(&bus->memory, sizeof *made, TRIP_ALIGNMENT)
                                : NULL;
        if (made == NULL) {
            return false;
        }
        made->trip.ctx = (eb_context){.bus = bus, .delivery = made};
        made->trip.bus = bus;
        made->flight.abandon = abandon;
        if (bus->front.next == NULL) {
            bus->first = bus->front.next = &made->trip;
        } else {
            eb_trip_give(bus, &made->trip);
        }
    }
    return true;
}

static void cut_chain(eb_bus *bus) {
    for (eb_trip *rest = bus->front.next->deeper; rest != NULL;) {
        eb_trip *trip = rest;
        rest = trip->deeper;
        eb_trip_give(bus, trip);
    }
    bus->front.next->deeper = NULL;
}

void eb_trips_trim(eb_bus *bus, size_t kept) {
    for (; bus->trips > kept && bus->spare_trips != NULL; bus->trips--) {
        eb_delivery *spare = (eb_delivery *)bus->spare_trips;
        bus->spare_trips = spare->trip.deeper;
        eb_memory_give(&bus->memory, spare, sizeof *spare, TRIP_ALIGNMENT);
    }
}

void eb_trips_free(eb_bus *bus) {
    if (bus->front.next != NULL) {
        cut_chain(bus);
        eb_trip_give(bus, bus->front.next);
        eb_trips_trim(bus, 0);
    }
}

uint32_t eb_trips_running(const eb_bus *bus) {
    uint32_t count = 0;
    for (const eb_trip *trip = bus->first; trip != bus->front.next; trip = trip->deeper) {
        count++;
    }
    return count;
}

void eb_trip_return(eb_bus *bus, eb_trip *trip) {
    uint32_t usable = 0;
    for (const eb_trip *each = bus->first; each->deeper != NULL; each = each->deeper) {
        usable++;
    }
    if (usable < LONGEST_CHAIN && (uint64_t)bus->fiber->depth + usable < bus->fiber->limit) {
        trip->deeper = bus->front.next->deeper;
        bus->front.next->deeper = trip;
    } else {
        eb_trip_give(bus, trip);
    }
}

void eb_trips_fit(eb_bus *bus) {
    eb_pin_deliveries(bus);
    if ((uint64_t)bus->fiber->depth + LONGEST_CHAIN > bus->fiber->limit) {
        cut_chain(bus);
    }
}

void eb_flight_begin_nested(eb_bus *bus, eb_flight *flight,
                            void (*abandon)(eb_bus *bus, eb_flight *flight)) {
    eb_pin_deliveries(bus);
    eb_flight_begin(bus, flight, abandon, (eb_callback)abandon);
    eb_trips_fit(bus);
}

static bool is_among(const eb_callback *suspects, size_t count, eb_callback callback) {
    for (size_t i = 0; i < count; i++) {
        if (suspects[i] == callback) {
            return true;
        }
    }
    return false;
}

// The depth at which a runaway chain began: that of the oldest call to a callback which recurs in
// its newer half. What is older may be the suspended deliveries of fibers that the bus was not
// told about, and must not keep the bus refusing.
static uint32_t start_of_runaway(const eb_fiber *fiber) {
    eb_callback suspects[MOST_SUSPECTS];
    size_t count = 0;
    uint32_t depth = fiber->depth;
    uint32_t start = depth;
    for (const eb_flight *flight = fiber->newest; flight != NULL; flight = flight->older) {
        if (flight->callback == NULL) {
            continue;
        }
        const bool known = is_among(suspects, count, flight->callback);
        const bool recent = depth > fiber->depth / 2;
        if (recent && !known && count < MOST_SUSPECTS) {
            suspects[count++] = flight->callback;
        }
        start = known || recent ? depth : start;
        depth--;
    }
    return start;
}

// Has the running fiber refuse nested sends until its chain has unwound. False if it does already.
static bool begin_runaway(eb_bus *bus) {
    eb_fiber *fiber = bus->fiber;
    eb_pin_deliveries(bus);
    if (fiber->runaway || fiber->depth == 0) {
        return false;
    }
    fiber->runaway = true;
    fiber->limit = start_of_runaway(fiber);
    cut_chain(bus);
    return true;
}

EB_COLD static eb_status refuse(eb_bus *bus, const eb_type *type, eb_address address,
                                const char *limit) {
    if (begin_runaway(bus)) {
        if (type != NULL) {
            eb_trace_event(bus, EB_TRACE_TOO_DEEP, type, address, 0);
        }
        eb_log(bus, EB_ERR_DEPTH, eb_type_name(type), address,
               "calls are nested %lu deep, which %s; do observers trigger each other, or do "
               "many fibers wait without eb_set_fiber()?",
               (unsigned long)bus->fiber->depth, limit);
    }
    return EB_ERR_DEPTH;
}

eb_status eb_report_runaway(eb_bus *bus, const char *event, eb_address address) {
    if (eb_require_bus(bus) && begin_runaway(bus)) {
        eb_log(
            bus, EB_ERR_DEPTH, event, address,
            "calls are nested %lu deep, which is all that the script's stack holds; do observers "
            "trigger each other?",
            (unsigned long)bus->fiber->depth);
    }
    return EB_ERR_DEPTH;
}

// The bytes of stack that the running fiber's chain has taken, as far as the bus can tell. It looks
// at least once in each LONGEST_CHAIN levels.
static size_t stack_used(eb_fiber *fiber, uint32_t depth) {
    const uintptr_t here = EB_STACK_ADDRESS(&depth);
    const uintptr_t used = fiber->base_stack - here;
    if (depth > fiber->base_depth && used / LARGEST_LEVEL < depth - fiber->base_depth) {
        return used;
    }
    fiber->base_depth = depth;
    fiber->base_stack = here; // NOLINT(clang-analyzer-core.StackAddressEscape): never read through.
    return 0;
}

eb_status eb_trips_extend(eb_bus *bus, const eb_type *type, eb_address address) {
    const uint32_t running = eb_trips_running(bus);
    if (bus->fiber->depth + running >= bus->fiber->limit) {
        return refuse(bus, type, address, "is the cap");
    }
    if (stack_used(bus->fiber, bus->fiber->depth + running) > bus->desc.max_stack) {
        return refuse(bus, type, address, "takes all the stack that max_stack allows");
    }
    if (bus->spare_trips == NULL &&
        !eb_trips_reserve(bus, bus->trips + 1, ((eb_delivery *)bus->first)->flight.abandon)) {
        return eb_log_no_memory(bus, eb_type_name(type), address, "a delivery");
    }
    if (running >= LONGEST_CHAIN) {
        eb_pin_running(bus);
    }
    eb_trip *added = bus->spare_trips;
    assert(added != NULL);
    bus->spare_trips = added->deeper;
    added->deeper = NULL;
    bus->front.next->deeper = added;
    return EB_OK;
}
