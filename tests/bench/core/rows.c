// The core's workloads, each beside the peers that can do it.
#include "sides.h"

#ifdef HAVE_BOOST
#define IF_BOOST(side) side
#else
#define IF_BOOST(side) NULL
#endif
#ifdef HAVE_ENTT
#define IF_ENTT(side) side
#else
#define IF_ENTT(side) NULL
#endif
#ifdef HAVE_CPP
#define IF_CPP(side) side
#else
#define IF_CPP(side) NULL
#endif

// clang-format off
#define OURS(work) {"ours", ours_##work}
#define PEERS(work) {"by hand", IF_BOOST(hand_##work)}, {"EnTT", IF_ENTT(entt_##work)}
#define FLOOR(work) {BENCH_ASIDE("floor"), IF_CPP(floor_##work)}
#define DELEGATE(work) {BENCH_ASIDE("EnTT delegate"), IF_ENTT(delegate_##work)}

#define VERSUS(work) {OURS(work), PEERS(work)}
#define WITH_FLOOR(work) {OURS(work), PEERS(work), FLOOR(work)}
#define WITH_ALL(work) {OURS(work), PEERS(work), FLOOR(work), DELEGATE(work)}
#define AS_PLAIN_EMIT(work) {OURS(work), PEERS(entities)}
#define AGAINST(work, name, other) {OURS(work), {name, ours_##other}}

#define FROM(place, work) \
    {"Emit " place ", among 1,000", "ns", 1000, 1 / 1.3, AGAINST(work, "top level", entities)}, \
    {"Emit " place ", among 100,000", "ns", 100000, 1 / 1.3, AGAINST(work, "top level", entities)}
#define FLAT(name, work) {"Growth: " name, "ns", 10000, 0.5, AGAINST(work, "at 1,000", work##_tenth)}

static const bench_row rows[] = {
    {"Frame", "µs", 50000, 1.6, WITH_ALL(frame)},
    {"Busy frame", "µs", 50000, 1.3, WITH_FLOOR(busy_frame)},
    {"Emit among 1,000 entities", "ns", 1000, 1.2, WITH_ALL(entities)},
    {"Emit among 100,000 entities", "ns", 100000, 2, WITH_ALL(entities)},
    {"Emit among 1,000,000 entities", "ns", 1000000, 2, WITH_ALL(entities)},
    {"Emit that EB_ANY hears too", "ns", 10000, 1.2, WITH_FLOOR(overheard)},
    {"Emit to 3 observers at an entity", "ns", 10000, 1.2, VERSUS(shared)},
    {"Emit among 500 types", "ns", 500, 1, VERSUS(types)},
    {"Emit among 5,000 types", "ns", 5000, 1, VERSUS(types)},
    {"Bubble, 8 deep", "ns", 8, 0.7, WITH_FLOOR(bubble)},
    {"Bubble, 32 deep", "ns", 32, 0.7, WITH_FLOOR(bubble)},
    {"Enqueue and dispatch", "ns", 0, 1.5, VERSUS(queue)},
    {"Spawn and despawn", "ns", 10000, 1, WITH_ALL(spawn)},

    FROM("in an observer", in_observer),
    FROM("in a timer's observer", in_timer),
    FROM("in a bubble", in_bubble),
    FROM("after a despawn", after_despawn),
    FROM("beside a parked fiber", beside_fiber),
    FROM("8 deep", deep),
    {"Bubble in an observer, 8 deep", "ns", 8, 1 / 1.3, AGAINST(bubble_in_observer, "top level", bubble)},
    {"Enqueue and dispatch in an observer", "ns", 0, 1 / 1.3, AGAINST(queue_in_observer, "top level", queue)},
    {"Spawn and despawn in an observer", "ns", 10000, 1 / 1.3, AGAINST(spawn_in_observer, "top level", spawn)},
    {"Enqueue and dispatch at 10,000 entities, beside despawns", "ns", 10000, 1 / 1.3, AGAINST(queue_beside_despawns, "no despawns", queue_at_entities)},
    {"Emit with is_alive and free_entity, among 1,000", "ns", 1000, 0, AGAINST(hooked, "no hooks", entities)},
    {"Emit with is_alive and free_entity, among 100,000", "ns", 100000, 0, AGAINST(hooked, "no hooks", entities)},
    {"Emit with those hooks and a permanent address, among 1,000", "ns", 1000, 1 / 1.3, AGAINST(permanent, "no such address", hooked)},

    {"Growth: observe, emit and despawn with ids of two families", "ns", 50000, 0.5, AGAINST(two_families, "one family", one_family)},
    {"Growth: a frame after 1,000,000 despawns", "ns", 1000000, 0.5, AGAINST(after_spike, "no spike", without_spike)},
    {"Growth: worst observe of 1,000,000 at pointers", "ms", 1000000, 0.5, AGAINST(worst_pointer, "dense ids", worst_dense)},
    {"Growth: worst observe of 1,000,000 at pointers, reserved", "ms", 1000000, 0, AGAINST(worst_reserved_pointer, "dense ids", worst_reserved_dense)},
    FLAT("eb_drop_owned beside 10,000 posts", drop_owned),
    FLAT("eb_despawn and eb_has_queued beside 10,000 queued", despawn_and_ask),
    FLAT("eb_forget_type among 10,000 types", forget_type),
    FLAT("eb_declare_fields with 10,000 different defaults", redeclare),

    {"Also: bare indirect call", "ns", 0, 0, {{"ours", indirect_call}}},
    {"Also: emit that nobody observes", "ns", 0, 0, {OURS(unobserved), {"EnTT", IF_ENTT(entt_world)}}},
    {"Also: emit at unobserved entities, beside 10,000 observed", "ns", 10000, 0, {OURS(unheard)}},
    {"Also: world emit, 1 observer", "ns", 1, 0, VERSUS(world)},
    {"Also: world emit, 8 observers", "ns", 8, 0, VERSUS(world)},
    {"Also: subscribe and unsubscribe, 1,000 at one address", "ns", 1000, 0, VERSUS(subscribe)},
    {"Also: subscribe with options, 10,000 at one address", "ns", 10000, 0, {OURS(ranked), {"by hand", IF_BOOST(hand_subscribe)}}},
    {"Also: batch among 10,000 entities", "ns", 10000, 0, WITH_FLOOR(each)},
    {"Also: batch among 1,000,000 entities", "ns", 1000000, 0, WITH_FLOOR(each)},
    {"Also: memory of an observer, at 100,000", "bytes", 100000, 0, VERSUS(bytes)},
    {"Also: frame of 5,000", "µs", 5000, 0, WITH_ALL(frame)},
    {"Also: busy frame of 5,000", "µs", 5000, 0, WITH_FLOOR(busy_frame)},
    {"Also: frame of 500,000", "µs", 500000, 0, WITH_ALL(frame)},
    {"Also: busy frame of 500,000", "µs", 500000, 0, WITH_FLOOR(busy_frame)},
    {"Also: frame with types in no order", "µs", 50000, 0, WITH_FLOOR(mixed_frame)},
    {"Also: EB_ANY hears too, among 100,000", "ns", 100000, 0, WITH_FLOOR(overheard)},
    {"Also: 3 observers at an entity, among 1,000", "ns", 1000, 0, VERSUS(shared)},
    {"Also: 3 observers at an entity, among 100,000", "ns", 100000, 0, VERSUS(shared)},
    {"Also: pointers as addresses, among 100,000", "ns", 100000, 0, VERSUS(pointers)},
    {"Also: ids with generations, among 100,000", "ns", 100000, 0, AS_PLAIN_EMIT(generations)},
    {"Also: ids 4096 apart, among 100,000", "ns", 100000, 0, AS_PLAIN_EMIT(strided)},
    {"Also: emit without macros, among 10,000", "ns", 10000, 0, AS_PLAIN_EMIT(raw)},
    {"Also: observers with id, owner and priority, among 10,000", "ns", 10000, 0, AS_PLAIN_EMIT(options)},
    {"Also: an observer that emits, among 10,000", "ns", 10000, 0, WITH_FLOOR(nested)},
    {"Also: 256-byte emit, among 10,000", "ns", 10000, 0, VERSUS(large)},
    {"Also: 256-byte queued", "ns", 1000, 0, VERSUS(large_queue)},
    {"Also: queued with a string", "ns", 1000, 0, VERSUS(strings)},
    {"Also: spawn and observed despawn", "ns", 10000, 0, VERSUS(announced)},
    {"Also: emit through its type's function, among 1,000", "ns", 1000, 0, AS_PLAIN_EMIT(not_inlined)},
    {"Also: emit through its type's function, among 100,000", "ns", 100000, 0, AS_PLAIN_EMIT(not_inlined)},
    {"Also: EB_ANY hears it first, among 10,000", "ns", 10000, 0, {OURS(outranked), PEERS(overheard)}},
    {"Also: emit into a pool in the user's memory, among 1,000", "ns", 1000, 0, AGAINST(own_memory, "no pool", entities)},
    {"Also: an observer that calls eb_stop, among 1,000", "ns", 1000, 0, AGAINST(stopped, "one that does not", entities)},
    {"Also: an observer that runs once and observes again, among 1,000", "ns", 1000, 0, AGAINST(once, "one that stays", entities)},
    {"Also: emit after tracing has stopped", "ns", 1000, 0, AGAINST(after_tracing, "never traced", entities)},
};
// clang-format on

int main(int argc, char **argv) {
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}
