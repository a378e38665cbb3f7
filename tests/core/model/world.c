#include "world.h"

typedef enum state {
    WHOLE,
    DOOMED,  // It is alive until the sync point.
    TAKEN,   // It was deleted with a parent, in the bus's call of `free_entity`.
    DELETED, // In any other way.
} state;

typedef struct entity {
    uint32_t role;
    uint32_t parent;
    state state;
    int birth; // Tells apart the entities that have had this address.
    bool freed;
    bool ending;
    bool saved;
} entity;

static struct {
    world_desc desc;
    entity entities[WORLD_ENTITIES];
    uint32_t count;
    uint32_t cast[WORLD_ROLES + 2];
    int births;
    int mourned[MODEL_STEPS][WORLD_ROLES + 1]; // By observer and role, the last end that it heard.
} world;

static entity *entity_at(eb_address address) {
    return &world.entities[address / world.desc.stride];
}

static bool is_entity(const entity *self) {
    return self->role != 0 && self->role <= world.desc.roles;
}

static void give_birth(uint32_t number, uint32_t role) {
    entity *self = &world.entities[number];
    const uint32_t parent = world.cast[role / 2];
    *self = (entity){role, world.entities[parent].state == WHOLE ? parent : 0,
                     .birth = ++world.births, .saved = self->saved};
    world.cast[role] = number;
}

void world_open(world_desc desc) {
    memset(&world, 0, sizeof world);
    world.desc = desc;
    for (; world.count < desc.roles + 2; world.count++) {
        give_birth(world.count, world.count);
    }
}

eb_address world_address(uint32_t role) {
    return world.cast[role] * world.desc.stride;
}

bool world_is_alive(eb_address address) {
    script_expect(is_entity(entity_at(address)), "the host to be asked only about entities");
    return entity_at(address)->state <= DOOMED;
}

eb_address world_parent(eb_address address) {
    const uint32_t parent = entity_at(address)->parent;
    return world_is_alive(address) ? parent * world.desc.stride : EB_WORLD;
}

bool world_is_freed(eb_address address) {
    return address != EB_ANY && entity_at(address)->freed;
}

static void delete_tree(uint32_t number, state end) {
    world.entities[number].state = end;
    for (uint32_t i = 1; i < world.count; i++) {
        entity *child = &world.entities[i];
        if (child->parent == number && is_entity(child)) {
            child->parent = 0;
            if (world.desc.takes_children && child->state <= DOOMED) {
                delete_tree(i, end);
            }
        }
    }
}

void world_free(eb_address address) {
    entity *self = entity_at(address);
    if (!world.desc.deletes) {
        return;
    }
    script_expect(!self->freed, "an entity to be freed once");
    script_expect(self->state == WHOLE, "no free of an entity that the host has deleted");
    self->freed = true;
    self->state = DOOMED;
    if (!world.desc.defers) {
        delete_tree((uint32_t)(self - world.entities), TAKEN);
    }
}

void world_sync(void) {
    for (uint32_t i = 1; i < world.count; i++) {
        if (world.entities[i].state == DOOMED) {
            delete_tree(i, DELETED);
        }
    }
}

void world_delete(eb_address address) {
    if (entity_at(address)->state == WHOLE && is_entity(entity_at(address))) {
        delete_tree((uint32_t)(entity_at(address) - world.entities), DELETED);
    }
}

eb_address world_replace(eb_address address) {
    const uint32_t role = entity_at(address)->role;
    give_birth(world.count++, role);
    return world_address(role);
}

void world_reuse(eb_address address) {
    give_birth((uint32_t)(entity_at(address) - world.entities), entity_at(address)->role);
}

void world_save(void) {
    for (uint32_t i = 1; i < world.count; i++) {
        world.entities[i].saved = !world.entities[i].freed;
    }
}

eb_address world_next_lost(eb_address address) {
    for (eb_address i = address / world.desc.stride + 1; i < world.count; i++) {
        if (world.entities[i].saved && world.entities[i].state != WHOLE) {
            return i * world.desc.stride;
        }
    }
    return EB_WORLD;
}

void world_check_heard(int serial, model_type type, eb_address target) {
    const entity *self = entity_at(target);
    script_expect(!self->freed, "no event at an entity that was freed");
    script_expect(self->state != TAKEN, "no event at an entity that went with its parent");
    if (type == TYPE_DESPAWN && world.desc.deletes) {
        script_expect(world.mourned[serial][self->role] != self->birth, "one announcement");
        world.mourned[serial][self->role] = self->birth;
    }
}

void world_check_still_whole(eb_address target) {
    script_expect(!entity_at(target)->freed, "no free during a delivery to the entity");
}

void world_expect_end(eb_address address) {
    entity_at(address)->ending = world.desc.deletes;
}

void world_check_ended(void) {
    for (uint32_t i = 1; i < world.count; i++) {
        script_expect(!world.entities[i].ending || world.entities[i].state != WHOLE,
                      "each despawned entity to be freed");
    }
}
