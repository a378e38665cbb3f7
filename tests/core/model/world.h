// The host's entities, and the rule for their end. Both players have this same host.
//
// A fixed number of roles form a tree, and each is played by one entity at a time.
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "model.h"

enum { WORLD_ROLES = 40, WORLD_ENTITIES = WORLD_ROLES + 2 + MODEL_STEPS };

typedef struct world_desc {
    uint32_t roles;
    eb_address stride;   // Between the addresses of entities.
    bool deletes;        // If not, an address has a new entity as soon as it is free.
    bool defers;         // It deletes at a sync point.
    bool takes_children; // It deletes them with their parent.
} world_desc;

void world_open(world_desc desc);

// The address of a role's entity. Role 0 is EB_WORLD, and the one past the last is no entity.
eb_address world_address(uint32_t role);

// The hooks of eb_bus_desc.
bool world_is_alive(eb_address address);
eb_address world_parent(eb_address address);
void world_free(eb_address address);

// Whether the bus has had the entity freed.
bool world_is_freed(eb_address address);

// Deletes what was freed, and an entity that the bus is not told about.
void world_sync(void);
void world_delete(eb_address address);

// Gives the role of a deleted entity to a new one, at a fresh address.
eb_address world_replace(eb_address address);

// Has a new entity live at the address of one that has ended.
void world_reuse(eb_address address);

// Remembers which entities a save may refer to. The second gives the next of those after `address`
// that is no longer whole, or EB_WORLD.
void world_save(void);
eb_address world_next_lost(eb_address address);

// These check the rule: an observer begins to hear an event, or is about to return; the bus has
// accepted a despawn; and every such entity has been freed.
void world_check_heard(int serial, model_type type, eb_address target);
void world_check_still_whole(eb_address target);
void world_expect_end(eb_address address);
void world_check_ended(void);

#endif
