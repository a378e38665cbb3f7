// What both sides of the bulk rows work on: a system's hits, and the entity that each is for.
#ifndef BENCH_SYSTEMS_SIDES_H
#define BENCH_SYSTEMS_SIDES_H

#include <bench.h>

#include <eventbus/event.h>

EB_EVENT(Hit, "bench.Hit", (uint32_t, amount), (uint32_t, kind), (uint64_t, source));

EB_BEGIN_C

enum { EVENTS = 1 << 19, ROUNDS = 7, ENTITIES = 1000 };

typedef struct volley {
    size_t count;
    Hit *hits;
    eb_address *targets;
} volley;

// What every listener adds to. It is the checksum.
extern uint64_t sum;

volley make_volley(size_t count, uint64_t seed);

// Times rounds of about EVENTS events, in volleys of `count`, and gives the nanoseconds of one.
bench_result per_event(void (*send_volley)(void *state), void *state, size_t count);

bench_result entt_queue(size_t size, uint64_t seed);

EB_END_C

#endif
