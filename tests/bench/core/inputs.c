#include "inputs.h"

#include <malloc.h>
#include <stdlib.h>

uint64_t sum;

uint32_t *picks(size_t count, size_t bound, uint64_t seed) {
    uint32_t *numbers = bench_array(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = random_below(&seed, (uint32_t)bound);
    }
    return numbers;
}

uint32_t *shuffled(size_t count, uint64_t seed) {
    uint32_t *numbers = bench_array(count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = random_below(&seed, i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    return numbers;
}

size_t calls_among(size_t entities) {
    return entities > CALLS ? entities : CALLS;
}

uint64_t *heap_addresses(size_t count, uint64_t seed) {
    uint64_t *addresses = bench_array(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++) {
        addresses[i] = (uintptr_t)bench_array(1 + random_below(&seed, 4), 48);
    }
    return addresses;
}

size_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

const char *chat_line(uint32_t number) {
    return &"the gate is open, so meet at the north tower at"[number % 40];
}

uint32_t *chain_parents(size_t depth) {
    uint32_t *parents = bench_array(CHAINS * depth + 1, sizeof *parents);
    for (uint32_t entity = 1; entity <= CHAINS * depth; entity++) {
        parents[entity] = (entity - 1) % depth != 0 ? entity - 1 : 0;
    }
    return parents;
}

bench_result per_operation(void (*round)(void *state), void *state, size_t operations) {
    const double cost =
        bench_time(round, state, operations > CALLS ? 3 : ROUNDS) / (double)operations;
    return (bench_result){cost, sum};
}

roster roster_for(size_t capacity) {
    roster self = {bench_array(capacity + 1, sizeof *self.ids),
                   bench_array(capacity, sizeof *self.vacant), (uint32_t)capacity};
    for (uint32_t index = 1; index <= capacity; index++) {
        self.ids[index] = index;
        self.vacant[capacity - index] = index;
    }
    return self;
}

static int by_type(const void *left, const void *right) {
    return (int)((const step *)left)->type - (int)((const step *)right)->type;
}

static step_list plan_steps(const game_plan *plan, size_t count, size_t entities, bool mixed,
                            size_t longest_run, uint64_t *seed) {
    step *steps = bench_array(count, sizeof *steps);
    for (size_t i = 0; i < count; i++) {
        const uint32_t entity = random_below(seed, (uint32_t)entities);
        steps[i] =
            (step){entity, random_below(seed, 5) == 0
                               ? random_below(seed, TYPES)
                               : plan->observed[entity][random_below(seed, TYPES_PER_ENTITY)]};
    }
    if (!mixed) {
        qsort(steps, count, sizeof *steps, by_type);
    }
    step_list list = {bench_array(count, sizeof(uint32_t)), bench_array(count, sizeof(step_run)),
                      0};
    for (uint32_t i = 0; i < count; i++) {
        list.entities[i] = steps[i].entity;
        if (i == 0 || steps[i].type != steps[i - 1].type ||
            i - list.runs[list.run_count - 1].begin == longest_run) {
            list.runs[list.run_count++] = (step_run){steps[i].type, i, i};
        }
        list.runs[list.run_count - 1].end++;
    }
    free(steps);
    return list;
}

game_plan plan_game(size_t entities, frame_kind kind, uint64_t seed) {
    const bool mixed = kind == MIXED_FRAME;
    const size_t in_bursts = kind == BUSY_FRAME ? entities / 6 : 0;
    game_plan plan = {.observed = bench_array(entities, sizeof *plan.observed),
                      .respawns = entities / 100};
    for (size_t entity = 0; entity < entities; entity++) {
        uint32_t *types = shuffled(TYPES, random_next(&seed));
        for (size_t i = 0; i < TYPES_PER_ENTITY; i++) {
            plan.observed[entity][i] = (uint8_t)types[i];
        }
        free(types);
    }
    for (size_t i = 0; i < FRAME_SCRIPTS; i++) {
        frame_script *script = &plan.scripts[i];
        script->emits =
            plan_steps(&plan, entities / 2 - in_bursts, entities, mixed, SIZE_MAX, &seed);
        script->bursts = plan_steps(&plan, in_bursts, entities, mixed, BURST, &seed);
        script->world_emits = plan_steps(&plan, entities / 20, entities, mixed, SIZE_MAX, &seed);
        script->queued = plan_steps(&plan, entities / 20, entities, mixed, SIZE_MAX, &seed);
        script->respawns = picks(plan.respawns, entities, random_next(&seed));
    }
    return plan;
}
