#include "core/bus.h"

#include <eventbus/entity.h>

#include <assert.h>

uint32_t eb_death_of(const eb_bus *bus, eb_address entity) {
    const eb_map *map = &bus->deaths.map;
    return map->index.count != 0 ? eb_index_find(&map->index, eb_map_chain(map), entity) : 0;
}

bool eb_deaths_reserve(eb_bus *bus, size_t more) {
    eb_map *map = &bus->deaths.map;
    const size_t total = map->index.count + more + (bus->desc.free_entity != NULL ? bus->trips : 0);
    return (total < map->slots.capacity && eb_index_has_room(&map->index, total)) ||
           eb_map_reserve(&bus->memory, map, total);
}

// The smaller map is made first, since the room for the trips must never be missing.
void eb_deaths_trim(eb_bus *bus) {
    eb_map fresh;
    eb_map_init_sparse(&fresh, sizeof(eb_death));
    if (bus->deaths.map.index.count == 0 && eb_map_reserve(&bus->memory, &fresh, bus->trips * 2)) {
        const eb_map old = bus->deaths.map;
        bus->deaths.map = fresh;
        fresh = old;
    }
    eb_map_free(&bus->memory, &fresh);
}

uint32_t eb_death_hold(eb_bus *bus, eb_address entity) {
    uint32_t number = eb_death_of(bus, entity);
    if (number == 0) {
        number = eb_map_insert(&bus->memory, &bus->deaths.map, entity);
        assert(number != 0);
        memset((char *)eb_death_at(bus, number) + sizeof(eb_slot), 0,
               sizeof(eb_death) - sizeof(eb_slot));
    }
    eb_death_at(bus, number)->holds++;
    return number;
}

void eb_death_collect(eb_bus *bus, uint32_t number) {
    eb_death *death = eb_death_at(bus, number);
    if (death->life == EB_LIVING && death->holds == 0 && death->listed == NULL) {
        eb_map_remove(&bus->deaths.map, death);
    }
}

void eb_death_release(eb_bus *bus, uint32_t number) {
    if (number == 0 || --eb_death_at(bus, number)->holds != 0) {
        return;
    }
    if (eb_death_at(bus, number)->life == EB_REMOVED) {
        eb_death_push(bus, &bus->deaths.unheld, EB_WORK, number);
    } else {
        eb_death_collect(bus, number);
    }
}

void eb_death_release_target(eb_bus *bus, uint32_t number) {
    eb_deaths *self = &bus->deaths;
    const uint32_t unheld = self->unheld.count;
    eb_death_release(bus, number);
    if (self->unheld.count != unheld && !self->freeing_due) {
        self->freeing_due = true;
        eb_cleanup_add(bus, &self->freeing, self->freeing.run);
    }
}

void eb_death_push(eb_bus *bus, eb_death_list *list, eb_death_link link, uint32_t number) {
    eb_death *death = eb_death_at(bus, number);
    death->next[link] = 0;
    death->listed = link == EB_MEMORY ? list : death->listed;
    *(list->count++ != 0 ? &eb_death_at(bus, list->last)->next[link] : &list->first) = number;
    list->last = number;
}

uint32_t eb_death_pop(eb_bus *bus, eb_death_list *list, eb_death_link link) {
    const uint32_t number = list->first;
    eb_death *death = eb_death_at(bus, number);
    death->listed = link == EB_MEMORY ? NULL : death->listed;
    list->first = death->next[link];
    list->count--;
    return number;
}

bool eb_is_permanent(const eb_bus *bus, eb_address address) {
    return bus != NULL && !eb_is_mortal(bus, address);
}

EB_DETAIL_INLINE bool ask_host(eb_bus *bus, eb_address entity) {
    eb_catcher *catcher = eb_detail_swap_catcher(bus, NULL);
    eb_hook_begin(bus);
    const bool alive = bus->desc.is_alive(bus->desc.user, entity);
    eb_hook_end(bus);
    eb_detail_swap_catcher(bus, catcher);
    return alive;
}

bool eb_host_says_alive(eb_bus *bus, eb_address entity) {
    return bus->desc.is_alive == NULL || ask_host(bus, entity);
}

// Whether an entity is dead, after the host has had its say.
EB_APART static bool has_died(eb_bus *bus, eb_address address, bool alive) {
    const uint32_t number = eb_death_of(bus, address);
    if (EB_LIKELY(number == 0)) {
        return !alive;
    }
    eb_death *death = eb_death_at(bus, number);
    if (death->life == EB_FREED && death->listed != NULL && !alive) {
        death->life = EB_LIVING; // From now on the host's word will do.
    }
    const eb_life last = bus->deaths.loading ? EB_REMOVED : EB_FREED;
    return !alive || (death->life >= EB_REMOVING && death->life <= last);
}

// Each send to an entity asks this, so it looks at no map that is empty.
EB_DETAIL_INLINE bool is_dead(eb_bus *bus, eb_address address) {
    if (!bus->front.knows_deaths || !eb_is_mortal(bus, address)) {
        return false;
    }
    const bool alive = bus->desc.is_alive == NULL || ask_host(bus, address);
    return EB_LIKELY(bus->deaths.map.index.count == 0) ? !alive : has_died(bus, address, alive);
}

bool eb_is_dead(eb_bus *bus, eb_address address) {
    return bus != NULL && is_dead(bus, address);
}

bool eb_detail_refuses(eb_bus *bus, eb_address address) {
    return EB_UNLIKELY(bus->front.sealed != 0) || is_dead(bus, address);
}

static bool is_being_removed(const eb_bus *bus, eb_address address) {
    const uint32_t number = eb_death_of(bus, address);
    return number != 0 && eb_death_at(bus, number)->life == EB_REMOVING;
}

eb_status eb_admit(eb_bus *bus, const char *event, eb_address address, eb_address owner) {
    const eb_status status = eb_check_bus(bus);
    if (status != EB_OK) {
        return status;
    }
    if (owner == EB_ANY) {
        return eb_log(bus, EB_ERR_ARGUMENT, event, address, "EB_ANY cannot be an owner");
    }
    if (bus->closing) {
        return eb_log(bus, EB_ERR_CLOSED, event, address, "the bus is being destroyed");
    }
    // It would outlive the entity, and reach the next one that has this address.
    if (is_being_removed(bus, address) || is_being_removed(bus, owner)) {
        return eb_log(bus, EB_DEAD, event, is_being_removed(bus, address) ? address : owner,
                      "nothing can be added to an entity while it is being removed");
    }
    if (owner != EB_WORLD && eb_is_dead(bus, owner)) {
        return eb_log(bus, EB_DEAD, event, owner,
                      "nothing can be added to a dead entity; if the address is no entity, say so "
                      "with eb_set_permanent(), and if a new entity has it, call eb_spawn() first");
    }
    return EB_OK;
}
