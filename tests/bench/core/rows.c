// The core's workloads beside EnTT. Without EnTT, our side runs alone.
#include "sides.h"

#ifdef HAVE_ENTT
#define ENTT(form, workload) {"EnTT " form, entt_##workload}
#else
#define ENTT(form, workload) {NULL, NULL}
#endif
#define OURS(workload) {"ours", ours_##workload}
#define VERSUS(workload, form, theirs) {OURS(workload), ENTT(form, theirs)}
#define EITHER(workload, theirs)                                                                   \
    {OURS(workload), ENTT("component", theirs), ENTT("named queue", theirs##_named)}

// A workload with no target of its own, at a usual size and at ten times that.
#define TWO_SIZES(name, unit, size, ...)                                                           \
    {name ", " #size, unit, size, 0, __VA_ARGS__}, {                                               \
        name ", " #size "0", unit, size##0, 0, __VA_ARGS__                                         \
    }

static const bench_row rows[] = {
    {"Bare indirect call", "ns", 0, 0, {{"ours", indirect_call}}},
    {"Frame", "µs", 50000, 2.5, VERSUS(frame, "component", frame)},
    {"Emit among 1,000 entities", "ns", 1000, 1.3, EITHER(entities, entities)},
    {"Emit among 100,000 entities", "ns", 100000, 2.5, EITHER(entities, entities)},
    {"Emit among 1,000,000 entities", "ns", 1000000, 3, EITHER(entities, entities)},
    {"Emit that nobody observes", "ns", 0, 2, VERSUS(unobserved, "dispatcher", world)},
    {"World emit, 1 observer", "ns", 1, 1, VERSUS(world, "dispatcher", world)},
    {"World emit, 8 observers", "ns", 8, 1, VERSUS(world, "dispatcher", world)},
    {"Enqueue and dispatch", "ns", 0, 1.5, VERSUS(queue, "dispatcher", queue)},
    {"Subscribe and unsubscribe", "ns", 1000, 12, VERSUS(subscribe, "dispatcher", subscribe)},
    {"Spawn and despawn", "ns", 10000, 2, VERSUS(spawn, "component", spawn)},
    {"Batch among 1,000,000 entities", "ns", 1000000, 6, EITHER(each, entities)},
    {"Memory of an observer", "bytes", 100000, 0, EITHER(bytes, bytes)},

    {"Also: frame, 5000", "µs", 5000, 0, VERSUS(frame, "component", frame)},
    {"Also: frame, 500000", "µs", 500000, 0, VERSUS(frame, "component", frame)},
    TWO_SIZES("Also: frame with types in no order", "µs", 5000,
              VERSUS(mixed_frame, "component", mixed_frame)),
    TWO_SIZES("Also: pointers as addresses", "ns", 10000, VERSUS(pointers, "dense_map", pointers)),
    TWO_SIZES("Also: ids with generations", "ns", 10000,
              VERSUS(generations, "component", entities)),
    TWO_SIZES("Also: ids 4096 apart", "ns", 10000, VERSUS(strided, "component", entities)),
    TWO_SIZES("Also: emit without macros", "ns", 10000, VERSUS(raw, "component", entities)),
    TWO_SIZES("Also: observers with id, owner and priority", "ns", 10000,
              VERSUS(options, "component", entities)),
    TWO_SIZES("Also: 3 observers of a type per entity", "ns", 10000,
              VERSUS(shared, "component", shared)),
    TWO_SIZES("Also: an observer that emits", "ns", 10000, VERSUS(nested, "component", nested)),
    TWO_SIZES("Also: many event types", "ns", 500, VERSUS(types, "dispatcher", types)),
    TWO_SIZES("Also: 256-byte emit", "ns", 10000, VERSUS(large, "component", large)),
    TWO_SIZES("Also: 256-byte queued", "ns", 1000, VERSUS(large_queue, "dispatcher", large_queue)),
    TWO_SIZES("Also: queued with a string", "ns", 1000, VERSUS(strings, "dispatcher", strings)),
    TWO_SIZES("Also: bubbling by depth", "ns", 32, VERSUS(bubble, "component", bubble)),
    TWO_SIZES("Also: spawn and observed despawn", "ns", 10000,
              VERSUS(announced, "component", announced)),
    {"Also: subscribe with options on one key, 10000", "ns", 10000, 0,
     VERSUS(ranked, "dispatcher", subscribe)},
    {"Also: subscribe with options on one key, 100000", "ns", 100000, 0, {OURS(ranked)}},
    {"Also: emit after tracing has stopped, 1000",
     "ns",
     1000,
     0,
     {OURS(after_tracing), {"never traced", ours_entities}}},
};

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
