// Each workload has a side in ours_*.c and, where EnTT can do the same, one in entt_*.cpp.
#ifndef BENCH_SIDES_H
#define BENCH_SIDES_H

#include "inputs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef bench_result workload(size_t size, uint64_t seed);

workload indirect_call;

workload ours_frame, entt_frame;
workload ours_mixed_frame, entt_mixed_frame;
workload ours_entities, entt_entities, entt_entities_named;
workload ours_unobserved;
workload ours_world, entt_world;
workload ours_queue, entt_queue;
workload ours_subscribe, entt_subscribe;
workload ours_spawn, entt_spawn;
workload ours_bytes, entt_bytes, entt_bytes_named;
workload ours_each;

workload ours_pointers, entt_pointers;
workload ours_generations, ours_strided, ours_raw, ours_options, ours_shared;
workload entt_shared;
workload ours_after_tracing;
workload ours_types, entt_types;
workload ours_large, entt_large;
workload ours_large_queue, entt_large_queue;
workload ours_strings, entt_strings;
workload ours_ranked;
workload ours_bubble, entt_bubble;
workload ours_nested, entt_nested;
workload ours_announced, entt_announced;

#ifdef __cplusplus
}
#endif

#endif
