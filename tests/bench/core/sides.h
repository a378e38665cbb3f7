// The sides of the rows. Ours are in ours_*.c, and each peer's are in a file of its name.
#ifndef BENCH_SIDES_H
#define BENCH_SIDES_H

#include "inputs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef bench_result workload(size_t size, uint64_t seed);

workload indirect_call;

workload ours_frame, hand_frame, entt_frame, floor_frame, delegate_frame;
workload ours_mixed_frame, hand_mixed_frame, entt_mixed_frame, floor_mixed_frame;
workload ours_busy_frame, hand_busy_frame, entt_busy_frame, floor_busy_frame;
workload ours_entities, hand_entities, entt_entities, floor_entities, delegate_entities;
workload ours_overheard, ours_outranked, hand_overheard, entt_overheard, floor_overheard;
workload ours_shared, hand_shared, entt_shared;
workload ours_nested, hand_nested, entt_nested, floor_nested;
workload ours_each, hand_each, entt_each, floor_each;
workload ours_world, hand_world, entt_world, ours_unobserved, ours_unheard;
workload ours_queue, hand_queue, entt_queue, ours_queue_in_observer;
workload ours_subscribe, hand_subscribe, entt_subscribe, ours_ranked;
workload ours_spawn, hand_spawn, entt_spawn, floor_spawn, delegate_spawn, ours_spawn_in_observer;
workload ours_announced, hand_announced, entt_announced;
workload ours_bytes, hand_bytes, entt_bytes;
workload ours_bubble, hand_bubble, entt_bubble, floor_bubble, ours_bubble_in_observer;
workload ours_pointers, hand_pointers, entt_pointers;
workload ours_types, hand_types, entt_types;
workload ours_large, hand_large, entt_large;
workload ours_large_queue, hand_large_queue, entt_large_queue;
workload ours_strings, hand_strings, entt_strings;

// These do the work of ours_entities in other ways.
workload ours_generations, ours_strided, ours_raw, ours_options, ours_hooked, ours_after_tracing;
workload ours_not_inlined, ours_own_memory, ours_stopped, ours_once, ours_permanent;
workload ours_in_observer, ours_in_timer, ours_in_bubble;
workload ours_after_despawn, ours_beside_fiber, ours_deep;

// Each is held against the one beside it.
workload ours_queue_beside_despawns, ours_queue_at_entities;
workload ours_two_families, ours_one_family;
workload ours_after_spike, ours_without_spike;
workload ours_worst_pointer, ours_worst_dense;
workload ours_worst_reserved_pointer, ours_worst_reserved_dense;
workload ours_drop_owned, ours_drop_owned_tenth;
workload ours_despawn_and_ask, ours_despawn_and_ask_tenth;
workload ours_forget_type, ours_forget_type_tenth;
workload ours_redeclare, ours_redeclare_tenth;

#ifdef __cplusplus
}
#endif

#endif
