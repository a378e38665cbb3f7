// What the bus knows of an entity between the call that ends it and the host's deleting it.
#ifndef EB_CORE_LIFETIME_DEATHS_H
#define EB_CORE_LIFETIME_DEATHS_H

#include "base/map.h"
#include "core/lifetime/cleanup.h"

typedef enum eb_life {
    EB_LIVING,   // It has a record only because it is held or listed.
    EB_ENDING,   // It waits for its announcement, or that is being delivered. It is still whole.
    EB_REMOVING, // Its observers and the rest are being removed.
    EB_REMOVED,  // That is done, and `free_entity` waits until nothing holds it.
    EB_FREED,    // The host has been told, and has not yet said that it is dead.
    EB_GONE,     // The address is free. The rest of this cascade must not end it again.
} eb_life;

typedef struct eb_death {
    eb_slot slot; // The key is the entity.
    eb_life life;
    uint32_t updates; // Since it was freed. Here it keeps gcc from reading both neighbours as one.
    // What keeps it from being freed: its cascade, each pinned delivery that targets it, and each
    // child that is still to be freed, since the host may delete children with their parent.
    uint32_t holds;
    uint32_t parent; // The record that this one holds.
    uint32_t above;  // That one, or one that it holds in turn: a shortcut towards the top.
    uint32_t next[2];
    const struct eb_death_list *listed; // The list that remembers it after its end.
} eb_death;

// Records in order. A record can be on one list of work, and on one that remembers it.
typedef struct eb_death_list {
    uint32_t first;
    uint32_t last;
    uint32_t count;
} eb_death_list;

typedef enum eb_death_link { EB_WORK, EB_MEMORY } eb_death_link;

typedef struct eb_deaths {
    eb_map map;
    eb_map permanent;       // The addresses that are no entities.
    eb_death_list unheld;   // Work: to be freed.
    eb_death_list freed;    // Memory: those that the host deletes later.
    uint32_t freed_checked; // How many of those the last check left.
    uint32_t frees;         // Calls of `free_entity` so far.
    // Living entities removed so far. A call that asks the host about several asks again if this
    // has moved, since the hook may have despawned one that it had vouched for.
    uint32_t removals;
    eb_cleanup freeing; // Frees the unheld. It is waiting to run if `freeing_due`.
    bool freeing_due;
    bool loading; // A load may bring back those that were freed, so only the host's word counts.
    bool hinted;  // The log has told of eb_set_permanent().
} eb_deaths;

// The number of an entity's record, or zero.
uint32_t eb_death_of(const eb_bus *bus, eb_address entity);

// Keeps room for `more` records, beside one for each trip so that pinning needs no memory.
bool eb_deaths_reserve(eb_bus *bus, size_t more);

void eb_deaths_trim(eb_bus *bus);

// Holds an entity, and gives its record. There must be room.
uint32_t eb_death_hold(eb_bus *bus, eb_address entity);

// Ends a hold, and lists the entity as unheld if it is to be freed now. Zero is ignored. The second
// is for a delivery, and leaves a cleanup that frees it.
void eb_death_release(eb_bus *bus, uint32_t number);
void eb_death_release_target(eb_bus *bus, uint32_t number);

// Removes a record that nothing needs any more.
void eb_death_collect(eb_bus *bus, uint32_t number);

void eb_death_push(eb_bus *bus, eb_death_list *list, eb_death_link link, uint32_t number);
uint32_t eb_death_pop(eb_bus *bus, eb_death_list *list, eb_death_link link);

// Whether the host, if it has a say, holds an entity to be alive. This calls user code.
bool eb_host_says_alive(eb_bus *bus, eb_address entity);

// Checks that the bus takes a new registration at `address` for `owner`, which must not be dead. A
// refusal is logged. This may call user code.
eb_status eb_admit(eb_bus *bus, const char *event, eb_address address, eb_address owner);

#endif
