// A stand-in for the few calls of flecs 4 that the page uses. As in flecs, deleting an entity
// deletes its children, a deferred world deletes at its sync point, and an id that is reused has a
// new generation. Asking about a dead entity ends the program.
#ifndef STAND_IN_FLECS_H
#define STAND_IN_FLECS_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

enum { ECS_SLOTS = 16 };

typedef uint64_t ecs_entity_t;

typedef struct ecs_world_t {
    struct {
        ecs_entity_t id;
        ecs_entity_t parent;
        bool alive;
    } slots[ECS_SLOTS];
    bool deferred;
    ecs_entity_t doomed[ECS_SLOTS];
    int doomed_count;
} ecs_world_t;

typedef struct ecs_iter_t {
    int32_t count;
    const ecs_entity_t *entities;
    const ecs_world_t *world;
    ecs_entity_t parent;
    int next;
} ecs_iter_t;

static inline bool ecs_is_alive(const ecs_world_t *world, ecs_entity_t entity) {
    const uint32_t slot = (uint32_t)entity;
    assert(entity != 0 && entity >> 48 == 0);
    return slot < ECS_SLOTS && world->slots[slot].alive && world->slots[slot].id == entity;
}

static inline ecs_entity_t ecs_get_parent(const ecs_world_t *world, ecs_entity_t entity) {
    assert(ecs_is_alive(world, entity));
    return world->slots[(uint32_t)entity].parent;
}

static inline ecs_iter_t ecs_children(const ecs_world_t *world, ecs_entity_t parent) {
    return (ecs_iter_t){.world = world, .parent = parent};
}

static inline bool ecs_children_next(ecs_iter_t *it) {
    for (; it->next < ECS_SLOTS; it->next++) {
        if (it->world->slots[it->next].alive && it->world->slots[it->next].parent == it->parent) {
            it->entities = &it->world->slots[it->next++].id;
            it->count = 1;
            return true;
        }
    }
    return false;
}

static inline void ecs_delete(ecs_world_t *world, ecs_entity_t entity) {
    if (world->deferred) {
        world->doomed[world->doomed_count++] = entity;
    } else if (ecs_is_alive(world, entity)) {
        for (ecs_iter_t it = ecs_children(world, entity); ecs_children_next(&it);) {
            ecs_delete(world, it.entities[0]);
        }
        world->slots[(uint32_t)entity].alive = false;
    }
}

static inline void ecs_defer_begin(ecs_world_t *world) {
    world->deferred = true;
}

static inline void ecs_defer_end(ecs_world_t *world) {
    world->deferred = false;
    for (int i = 0; i < world->doomed_count; i++) {
        ecs_delete(world, world->doomed[i]);
    }
    world->doomed_count = 0;
}

// In flecs, ecs_new() or ecs_new_w_pair() with EcsChildOf.
static inline ecs_entity_t stand_in_new(ecs_world_t *world, ecs_entity_t parent) {
    uint32_t slot = 1;
    while (world->slots[slot].alive) {
        slot++;
    }
    const ecs_entity_t last = world->slots[slot].id;
    world->slots[slot].id = last != 0 ? last + ((ecs_entity_t)1 << 32) : slot;
    world->slots[slot].parent = parent;
    world->slots[slot].alive = true;
    return world->slots[slot].id;
}

#endif
