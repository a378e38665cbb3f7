// The events and observers of our side.
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "sides.h"

#include <eventbus/eventbus.h>

// The timed loops are flattened, as the peers' are. A game's loop gets an emit compiled in place in
// the same way if its file has no other emit of that type.
#define FLATTEN __attribute__((flatten))

#define DECLARE_HIT(n)                                                                             \
    EB_EVENT(Hit##n, "bench.Hit" #n, (uint32_t, amount), (uint32_t, kind), (uint64_t, source));    \
    static inline void on_hit##n(Hit##n *hit, eb_context *ctx) {                                   \
        (void)ctx;                                                                                 \
        sum += hit->amount;                                                                        \
    }
EACH_TYPE(DECLARE_HIT)

typedef struct scene {
    eb_bus *bus;
    size_t count;
    eb_address *targets;
    uint32_t *order;
    eb_observer *observers;
    roster entities;
} scene;

// A bus with an observer of Hit0 at each address, and random ones of them as targets. Without
// `addresses`, they count from 1.
scene populate(size_t entities, const uint64_t *addresses, uint64_t seed);

// Emits a Hit0 at each of a scene's targets.
void emit_at_targets(void *state);

// per_operation(), at top level or from inside one of the bus's observers.
typedef enum place { AT_TOP_LEVEL, IN_AN_OBSERVER } place;
bench_result per_operation_at(place where, eb_bus *bus, void (*round)(void *state), void *state,
                              size_t operations);

// Leaves a fiber suspended inside an observer, for good, as a cutscene that waits would be.
void park_a_fiber(eb_bus *bus);

#endif
