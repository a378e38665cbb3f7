// The workloads of the C++ rows, whose baseline is the same work through the C API.
#ifndef BENCH_HOSTS_SIDES_H
#define BENCH_HOSTS_SIDES_H

#include <bench.h>

#include <eventbus/eventbus.h>
#include <eventbus/tables.h>
#include <eventbus/wires.h>

EB_BEGIN_C

EB_EVENT(Hit, "bench.Hit", (uint32_t, amount), (float, x), (float, y), (float, z));
EB_TABLE(Shot, "bench.Shot", EB_TO_SERVER, (EB_ENTITY, target), (EB_U32, amount), (EB_F32, x));

// A table's rows are read this many times a frame, as by several systems.
enum { READS = 8 };
enum { ROUNDS = 9, SENDS = 1 << 19, TARGETS = 1 << 16, BATCH = 1 << 10, SPAWNS = 1 << 16 };

// TARGETS seeded addresses from 1 to `entities`. The next call overwrites them.
const eb_address *pick_targets(size_t entities, uint64_t seed);

// BATCH events whose amounts differ.
const Hit *make_volley(void);

bench_result c_emit_world(size_t observers, uint64_t seed);
bench_result c_emit_entity(size_t entities, uint64_t seed);
bench_result c_emit_stateful(size_t entities, uint64_t seed);
bench_result c_enqueue(size_t entities, uint64_t seed);
bench_result c_spawn(size_t observers, uint64_t seed);
bench_result c_spawn_stateful(size_t observers, uint64_t seed);
bench_result c_post(size_t batch, uint64_t seed);
bench_result c_read(size_t batch, uint64_t seed);
bench_result c_retain(size_t entities, uint64_t seed);
bench_result c_timers(size_t batch, uint64_t seed);
bench_result c_action(size_t entities, uint64_t seed);
bench_result c_rows(size_t batch, uint64_t seed);

EB_END_C

#endif
