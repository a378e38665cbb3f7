#include "core/bus.h"

// The tenures that are bound to one address form a ring.
typedef struct ring {
    eb_slot slot;
    eb_tenure *oldest;
} ring;

void eb_tenures_init(eb_bus *bus) {
    eb_map_init(&bus->rings[EB_OWNER], sizeof(ring));
    eb_map_init(&bus->rings[EB_TARGET], sizeof(ring));
}

// Most addresses have one tenure, so a ring is added or removed at most binds. These two therefore
// work on the map's index themselves, and hash the address once.
EB_DETAIL_INLINE eb_chain chain_of(const eb_map *rings) {
    return (eb_chain){rings->slots.records, sizeof(ring), offsetof(eb_slot, next)};
}

EB_DETAIL_INLINE bool join_ring(eb_bus *bus, eb_tenure *tenure, eb_role role, eb_address address) {
    if (address == EB_WORLD) {
        return true;
    }
    eb_map *rings = &bus->rings[role];
    uint32_t *cell = eb_index_cell(&rings->index, address);
    ring *bound = eb_map_at(rings, eb_chain_find(chain_of(rings), *cell, address));
    if (bound == NULL && eb_map_has_room(rings)) {
        const uint32_t number = eb_slots_take(&bus->memory, &rings->slots);
        bound = eb_slots_at(&rings->slots, number);
        bound->slot.key = address;
        bound->oldest = NULL;
        eb_index_insert_at(&rings->index, chain_of(rings), cell, number);
    }
    bound = bound != NULL ? bound : eb_map_add(&bus->memory, rings, address);
    if (bound == NULL) {
        return false;
    }
    if (bound->oldest == NULL) {
        bound->oldest = tenure;
        tenure->rings[role].before = tenure;
    }
    eb_tenure *newest = bound->oldest->rings[role].before;
    tenure->rings[role].address = address;
    tenure->rings[role].before = newest;
    tenure->rings[role].after = bound->oldest;
    newest->rings[role].after = tenure;
    bound->oldest->rings[role].before = tenure;
    return true;
}

EB_DETAIL_INLINE void leave_ring(eb_bus *bus, eb_tenure *tenure, eb_role role) {
    const eb_address address = tenure->rings[role].address;
    if (address == EB_WORLD) {
        return;
    }
    eb_map *rings = &bus->rings[role];
    uint32_t *link = eb_index_seek_key(&rings->index, chain_of(rings), address);
    const uint32_t number = *link;
    ring *bound = eb_slots_at(&rings->slots, number);
    eb_tenure *before = tenure->rings[role].before;
    eb_tenure *after = tenure->rings[role].after;
    before->rings[role].after = after;
    after->rings[role].before = before;
    if (after == tenure) {
        *link = bound->slot.next;
        rings->index.count--;
        eb_slots_give(&rings->slots, number);
    } else if (bound->oldest == tenure) {
        bound->oldest = after;
    }
}

eb_tenure *eb_tenure_begin(eb_bus *bus, eb_address owner, eb_address target, eb_holder holder) {
    eb_tenure *tenure = eb_block_take(&bus->memory, sizeof *tenure);
    if (tenure == NULL) {
        return NULL;
    }
    // Zeroing it whole would cost as much as all the rest.
    tenure->rings[EB_OWNER].address = EB_WORLD;
    tenure->rings[EB_TARGET].address = EB_WORLD;
    tenure->holder = holder;
    tenure->calls = 0;
    tenure->ended = false;
    eb_tenure_fill(tenure, NULL, NULL, NULL);
    if (!join_ring(bus, tenure, EB_OWNER, owner) || !join_ring(bus, tenure, EB_TARGET, target)) {
        eb_tenure_end(bus, tenure);
        return NULL;
    }
    return tenure;
}

bool eb_tenures_reserve(eb_bus *bus, eb_role role, size_t more) {
    return eb_map_reserve(&bus->memory, &bus->rings[role], bus->rings[role].index.count + more);
}

void eb_tenure_rebind(eb_bus *bus, eb_tenure *tenure, eb_address owner, eb_address target) {
    for (eb_role role = EB_OWNER; role < EB_ROLES; role++) {
        leave_ring(bus, tenure, role);
        tenure->rings[role].address = EB_WORLD;
        join_ring(bus, tenure, role, role == EB_OWNER ? owner : target);
    }
}

const eb_tenure *eb_tenures_first(const eb_bus *bus, eb_role role, eb_address address) {
    const ring *bound = eb_map_find(&bus->rings[role], address);
    return bound != NULL ? bound->oldest : NULL;
}

static void destroy(eb_bus *bus, eb_cleanup *cleanup) {
    eb_tenure *tenure = EB_CONTAINER(cleanup, eb_tenure, cleanup);
    void (*hook)(void *user) = tenure->destroy;
    void *user = tenure->user;
    eb_block_give(&bus->memory, tenure, sizeof *tenure);
    hook(user);
}

static void finish(eb_bus *bus, eb_tenure *tenure) {
    if (tenure->parcel != NULL) {
        eb_parcel_free(bus, tenure->parcel);
    }
    if (tenure->destroy != NULL) {
        eb_cleanup_add(bus, &tenure->cleanup, destroy);
    } else {
        eb_block_give(&bus->memory, tenure, sizeof *tenure);
    }
}

void eb_tenure_end(eb_bus *bus, eb_tenure *tenure) {
    if (tenure == NULL) {
        return;
    }
    leave_ring(bus, tenure, EB_OWNER);
    leave_ring(bus, tenure, EB_TARGET);
    tenure->ended = true;
    if (tenure->calls == 0) {
        finish(bus, tenure);
    }
}

void eb_tenure_leave(eb_bus *bus, eb_tenure *tenure) {
    if (tenure != NULL && --tenure->calls == 0 && tenure->ended) {
        finish(bus, tenure);
    }
}

void eb_tenures_drop(eb_bus *bus, eb_role role, eb_address address) {
    const ring *bound = NULL;
    while ((bound = eb_map_find(&bus->rings[role], address)) != NULL) {
        bound->oldest->holder.remove(bus, bound->oldest->holder.number);
    }
}

void eb_tenures_drop_all(eb_bus *bus, bool entities_only) {
    for (eb_role role = EB_OWNER; role < EB_ROLES; role++) {
        for (uint32_t number = 1; number < bus->rings[role].slots.end; number++) {
            const ring *bound = eb_slots_live(&bus->rings[role].slots, number);
            if (bound != NULL && (!entities_only || eb_is_mortal(bus, bound->slot.key))) {
                eb_tenures_drop(bus, role, bound->slot.key);
            }
        }
    }
}
