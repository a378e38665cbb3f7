// Spawning and despawning. The despawns that are asked for during another form its cascade: they
// wait their turn, so a chain of any length takes no stack, and all are announced before any is
// freed.
#include "core/despawn.h"

#include "core/emit.h"
#include "core/fiber.h"
#include "core/observers/change.h"

#include <eventbus/entity.h>
#include <eventbus/queue.h>

// After this many updates, an entity that the host still calls alive is taken for a new one.
enum { MOST_UPDATES_TO_DELETE = 64, FIRST_DEATHS = 8 };

static eb_address entity_of(const eb_bus *bus, uint32_t number) {
    return eb_death_at(bus, number)->slot.key;
}

// The first phase of an entity's removal.
EB_DETAIL_INLINE void unlink_entity(eb_bus *bus, eb_address entity) {
    eb_remove_address(bus, entity);
    if (bus->rings[EB_OWNER].index.count != 0 || bus->rings[EB_TARGET].index.count != 0) {
        eb_tenures_drop(bus, EB_OWNER, entity);
        eb_tenures_drop(bus, EB_TARGET, entity);
    }
}

static bool has_anything(const eb_bus *bus, eb_address entity) {
    return eb_first_head(bus, entity) != 0 || eb_map_find(&bus->rings[EB_OWNER], entity) != NULL ||
           eb_map_find(&bus->rings[EB_TARGET], entity) != NULL;
}

// The queue comes last, so that it also loses what the hooks sent to the entity. A dead one that
// has nothing may have been removed before, and the layers' first hook is not to count it again.
static void remove_entity(eb_bus *bus, eb_address entity, bool whole) {
    bus->deaths.removals += whole;
    if (bus->despawns_followed && (whole || has_anything(bus, entity))) {
        eb_layers_despawn(bus, entity);
    }
    unlink_entity(bus, entity);
    eb_run_cleanups(bus);
    if (bus->despawns_followed) {
        eb_layers_despawned(bus, entity);
    }
    eb_queue_despawn(bus, entity);
}

static void call_free_entity(eb_bus *bus, eb_address entity) {
    eb_pin_deliveries(bus);
    bus->deaths.frees++;
    eb_catcher *catcher = eb_swap_catcher(bus, NULL); // The hook may emit, or suspend.
    bus->desc.free_entity(bus->desc.user, entity);
    eb_swap_catcher(bus, catcher);
}

static void remember(eb_bus *bus, eb_death_list *list, uint32_t number, eb_life life) {
    eb_death_at(bus, number)->life = life;
    if (eb_death_at(bus, number)->listed == NULL) {
        eb_death_push(bus, list, EB_MEMORY, number);
    }
}

// Each step below takes the cascade's current entity further, and can be begun again after a
// recovery. A step records that it has been taken before it calls user code.

static void finish_removal(eb_bus *bus, eb_cascade *self) {
    const uint32_t number = self->current;
    bus->front.restricted += eb_death_at(bus, number)->life != EB_REMOVING;
    eb_death_at(bus, number)->life = EB_REMOVING;
    remove_entity(bus, entity_of(bus, number), self->whole);
    bus->front.restricted--;
    self->current = 0;
    if (bus->desc.free_entity != NULL && self->whole) {
        eb_death_at(bus, number)->life = EB_REMOVED;
        eb_death_push(bus, &self->removed, EB_WORK, number);
        self->unlinked = self->unlinked != 0 ? self->unlinked : number;
    } else {
        remember(bus, &self->gone, number, EB_GONE);
        eb_death_release(bus, number);
    }
}

// One that the host has deleted meanwhile is removed without a word.
static eb_status announce_next(eb_bus *bus, eb_cascade *self, bool asked_host) {
    const eb_address entity = entity_of(bus, self->waiting.first);
    self->whole = asked_host || eb_host_says_alive(bus, entity);
    self->current = eb_death_pop(bus, &self->waiting, EB_WORK);
    self->freeing = false;
    return self->whole
               ? eb_announce(bus, entity, eb_type_of(eb_on_despawn), &(eb_on_despawn){entity, bus})
               : EB_OK;
}

// The last record in a chain of parents. Each search halves the way for the next.
static uint32_t top_of(const eb_bus *bus, uint32_t number) {
    while (number != 0 && eb_death_at(bus, number)->above != 0) {
        eb_death *death = eb_death_at(bus, number);
        const uint32_t higher = eb_death_at(bus, death->above)->above;
        death->above = higher != 0 ? higher : death->above;
        number = death->above;
    }
    return number;
}

// Has a removed entity hold its parent, unless it is about to be freed alone.
static void link_next(eb_bus *bus, eb_cascade *self) {
    const uint32_t number = self->unlinked;
    self->unlinked = eb_death_at(bus, number)->next[EB_WORK];
    eb_pin_deliveries(bus);
    const bool alone = self->removed.count == 1 && eb_death_at(bus, number)->holds == 1 &&
                       bus->deaths.unheld.count == 0;
    if (alone || bus->desc.parent_of == NULL || !eb_host_says_alive(bus, entity_of(bus, number))) {
        return;
    }
    const eb_address parent = bus->desc.parent_of(bus->desc.user, entity_of(bus, number));
    // Parents that form a cycle would wait for ever.
    if (top_of(bus, eb_death_of(bus, parent)) != number && eb_is_mortal(bus, parent) &&
        eb_deaths_reserve(bus, 1)) {
        const uint32_t held = eb_death_hold(bus, parent);
        eb_death_at(bus, number)->parent = held;
        eb_death_at(bus, number)->above = held;
    }
}

static void free_next(eb_bus *bus, eb_cascade *self) {
    const uint32_t number = eb_death_pop(bus, &bus->deaths.unheld, EB_WORK);
    const eb_address entity = entity_of(bus, number);
    eb_death *death = eb_death_at(bus, number);
    if (death->holds != 0) {
        return; // A child has been despawned meanwhile. Freeing that will list this one again.
    }
    self->current = number;
    self->freeing = true;
    eb_death_release(bus, death->parent); // That only queues it.
    death->parent = 0;
    death->above = 0;
    death->holds++;
    const bool alive = eb_host_says_alive(bus, entity); // The host may have deleted it meanwhile.
    if (bus->desc.is_alive != NULL) {
        eb_death_at(bus, number)->life = EB_FREED;
    } else {
        remember(bus, &self->gone, number, EB_GONE);
    }
    if (alive) {
        call_free_entity(bus, entity);
    }
}

static void finish_freeing(eb_bus *bus, eb_cascade *self) {
    const uint32_t number = self->current;
    const bool lingers = eb_death_at(bus, number)->life == EB_FREED &&
                         eb_host_says_alive(bus, entity_of(bus, number));
    if (eb_death_at(bus, number)->life == EB_FREED) {
        eb_death_at(bus, number)->life = EB_LIVING;
        if (lingers) {
            eb_death_at(bus, number)->updates = 0;
            remember(bus, &bus->deaths.freed, number, EB_FREED);
        }
    }
    self->current = 0;
    eb_death_release(bus, number);
}

static void abandon(eb_bus *bus, eb_flight *flight);

// Does the running fiber's despawns, and frees the entities that nothing holds.
static eb_status run_cascade(eb_bus *bus, eb_cascade *self, bool asked_host) {
    eb_status status = EB_OK;
    self->running = true;
    eb_flight_begin(bus, &self->flight, abandon, NULL);
    for (;; asked_host = false) {
        if (self->current != 0) {
            (self->freeing ? finish_freeing : finish_removal)(bus, self);
        } else if (self->waiting.count != 0) {
            status = eb_first_error(status, announce_next(bus, self, asked_host));
        } else if (self->unlinked != 0) {
            link_next(bus, self);
        } else if (self->removed.count != 0) {
            eb_pin_deliveries(bus);
            eb_death_release(bus, eb_death_pop(bus, &self->removed, EB_WORK));
        } else if (bus->deaths.unheld.count != 0) {
            free_next(bus, self);
        } else {
            break;
        }
    }
    while (self->gone.count != 0) {
        const uint32_t number = eb_death_pop(bus, &self->gone, EB_MEMORY);
        eb_death *death = eb_death_at(bus, number);
        death->life = death->life == EB_GONE ? EB_LIVING : death->life;
        if (death->life == EB_FREED) {
            remember(bus, &bus->deaths.freed, number, EB_FREED);
        }
        eb_death_collect(bus, number);
    }
    self->running = false;
    eb_flight_end(bus, &self->flight);
    return status;
}

static void resume(eb_bus *bus, eb_fiber *fiber) {
    run_cascade(bus, &fiber->cascade, false);
}

static void resume_on_its_fiber(eb_bus *bus, eb_cleanup *cleanup) {
    eb_fiber_borrow(bus, EB_CONTAINER(cleanup, eb_cascade, resumption)->flight.fiber, resume);
}

static void abandon(eb_bus *bus, eb_flight *flight) {
    eb_flight_end(bus, flight);
    eb_cleanup_add(bus, &EB_CONTAINER(flight, eb_cascade, flight)->resumption, resume_on_its_fiber);
}

// A delivery has ended that held an entity.
static void free_unheld(eb_bus *bus, eb_cleanup *cleanup) {
    (void)cleanup;
    bus->deaths.freeing_due = false;
    if (!bus->fiber->cascade.running && bus->deaths.unheld.count != 0) {
        resume(bus, bus->fiber);
    }
}

bool eb_despawns_init(eb_bus *bus) {
    eb_map_init_sparse(&bus->deaths.map, sizeof(eb_death));
    eb_map_init_sparse(&bus->deaths.permanent, sizeof(eb_slot));
    bus->deaths.freeing.run = free_unheld;
    return eb_deaths_reserve(bus, FIRST_DEATHS);
}

void eb_set_loading(eb_bus *bus, bool loading) {
    bus->deaths.loading = loading;
}

void eb_forget_freed(eb_bus *bus) {
    while (bus->deaths.freed.count != 0) {
        const uint32_t number = eb_death_pop(bus, &bus->deaths.freed, EB_MEMORY);
        eb_death *death = eb_death_at(bus, number);
        death->life = death->life >= EB_FREED ? EB_LIVING : death->life;
        eb_death_collect(bus, number);
    }
}

void eb_check_freed(eb_bus *bus, bool is_update) {
    eb_death_list *freed = &bus->deaths.freed;
    for (uint32_t left = freed->count; left != 0 && freed->count != 0; left--) {
        const eb_address entity = entity_of(bus, freed->first);
        const bool alive = eb_host_says_alive(bus, entity);
        if (freed->count == 0 || entity_of(bus, freed->first) != entity) {
            continue; // The hook has had them checked.
        }
        const uint32_t number = eb_death_pop(bus, freed, EB_MEMORY);
        eb_death *death = eb_death_at(bus, number);
        const bool lingers = death->life == EB_FREED && alive;
        death->updates += is_update;
        if (lingers && death->updates < MOST_UPDATES_TO_DELETE) {
            eb_death_push(bus, freed, EB_MEMORY, number);
            continue;
        }
        death->life = death->life >= EB_FREED ? EB_LIVING : death->life;
        eb_death_collect(bus, number);
        if (lingers) {
            eb_log(bus, EB_OK, NULL, entity,
                   "is_alive still holds %d updates after free_entity, so this counts as a new "
                   "entity; call eb_spawn() when you reuse an address",
                   MOST_UPDATES_TO_DELETE);
        }
    }
    bus->deaths.freed_checked = freed->count;
}

// Whether the entity has ended, or is about to. An address that is gone shows that it has a new
// entity by having something again.
static bool has_ended(const eb_bus *bus, eb_address entity) {
    const uint32_t number = eb_death_of(bus, entity);
    const eb_death *death = number != 0 ? eb_death_at(bus, number) : NULL;
    if (death == NULL || death->life == EB_LIVING) {
        return false;
    }
    return death->life != EB_GONE ||
           (death->listed == &bus->fiber->cascade.gone && !has_anything(bus, entity));
}

EB_COLD static eb_status despawn_without_memory(eb_bus *bus, eb_address entity, bool dead) {
    eb_hook_begin(bus);
    remove_entity(bus, entity, !dead);
    if (!dead && bus->desc.free_entity != NULL) {
        call_free_entity(bus, entity);
    }
    eb_hook_end(bus);
    return eb_log(bus, EB_ERR_MEMORY, eb_type_of(eb_on_despawn)->name, entity,
                  "out of memory to defer a despawn, so it was done without its event");
}

// A dead entity takes a turn too, and loses what it has left on the bus and in the layers. One that
// is `stripped` has taken the short way, and left cleanups.
EB_APART static eb_status despawn(eb_bus *bus, eb_address entity, bool stripped) {
    if (bus->deaths.freed.count > bus->deaths.freed_checked * 2 + FIRST_DEATHS) {
        eb_check_freed(bus, false);
    }
    const bool dead = eb_is_dead(bus, entity);
    if (has_ended(bus, entity)) {
        return dead ? EB_DEAD : EB_DEFERRED;
    }
    if (bus->desc.free_entity != NULL) {
        eb_pin_deliveries(bus);
    }
    if (eb_death_of(bus, entity) == 0 && !eb_deaths_reserve(bus, 1)) {
        return despawn_without_memory(bus, entity, dead);
    }
    eb_cascade *self = &bus->fiber->cascade;
    const uint32_t number = eb_death_hold(bus, entity);
    eb_death_at(bus, number)->life = EB_ENDING;
    if (stripped) {
        self->current = number;
        self->freeing = false;
    } else {
        eb_death_push(bus, &self->waiting, EB_WORK, number);
    }
    const eb_status status = self->running ? EB_DEFERRED : run_cascade(bus, self, !dead);
    return dead ? EB_DEAD : status;
}

// Whether nothing would be told of a despawn, and no other is under way.
EB_DETAIL_INLINE bool goes_unnoticed(eb_bus *bus) {
    eb_channel *channel = NULL;
    const eb_step step = eb_channel_cached(bus, eb_type_of(eb_on_despawn), &channel);
    return (step == EB_STEP_UNHEARD || (step == EB_STEP_GO && !eb_is_observed(channel))) &&
           !bus->despawns_followed && bus->front.restricted == 0 &&
           bus->deaths.map.index.count == 0 && !bus->fiber->cascade.running;
}

// Checks the arguments of a call about an entity.
EB_DETAIL_INLINE eb_status check(eb_bus *bus, const eb_type *type, eb_address entity) {
    if (EB_LIKELY(bus != NULL && eb_is_mortal(bus, entity))) {
        return eb_check_bus(bus);
    }
    eb_log(bus, EB_ERR_ARGUMENT, type->name, entity, "%s",
           bus == NULL ? "the bus is NULL" : "this address is not an entity");
    return EB_ERR_ARGUMENT;
}

eb_status eb_despawn(eb_bus *bus, eb_address entity) {
    const eb_status status = check(bus, eb_type_of(eb_on_despawn), entity);
    if (EB_UNLIKELY(status != EB_OK)) {
        return status;
    }
    const bool quick = goes_unnoticed(bus);
    if (quick) {
        unlink_entity(bus, entity);
        if (EB_LIKELY(bus->cleanups.unclaimed == NULL)) {
            eb_queue_despawn(bus, entity);
            return EB_OK;
        }
    }
    return despawn(bus, entity, quick);
}

eb_status eb_despawn_later(eb_bus *bus, eb_address entity) {
    const eb_status status = check(bus, eb_type_of(eb_despawn_due), entity);
    return status == EB_OK
               ? eb_enqueue_raw(bus, entity, eb_type_of(eb_despawn_due), &(eb_despawn_due){0})
               : status;
}

eb_status eb_spawn(eb_bus *bus, eb_address entity) {
    const eb_status status = check(bus, eb_type_of(eb_on_spawn), entity);
    if (status != EB_OK) {
        return status;
    }
    const uint32_t number = eb_death_of(bus, entity);
    if (number != 0 && eb_death_at(bus, number)->life >= EB_FREED) {
        eb_death_at(bus, number)->life = EB_LIVING;
    }
    return eb_is_dead(bus, entity)
               ? EB_DEAD
               : eb_announce(bus, entity, eb_type_of(eb_on_spawn), &(eb_on_spawn){entity});
}

eb_status eb_set_permanent(eb_bus *bus, eb_address address, bool permanent) {
    const eb_status status = eb_check_bus(bus);
    if (status != EB_OK || !eb_is_entity(address)) {
        return status;
    }
    const uint32_t number = permanent ? eb_death_of(bus, address) : 0;
    if (number != 0 && eb_death_at(bus, number)->life != EB_LIVING &&
        eb_death_at(bus, number)->life < EB_FREED) {
        return eb_log(bus, EB_DEAD, NULL, address,
                      "an entity cannot become permanent in its despawn");
    }
    void *record = eb_map_find(&bus->deaths.permanent, address);
    if (record != NULL && !permanent) {
        eb_map_remove(&bus->deaths.permanent, record);
    }
    return record != NULL || !permanent || eb_map_add(&bus->memory, &bus->deaths.permanent, address)
               ? EB_OK
               : eb_log_no_memory(bus, NULL, address, "a permanent address");
}

void *eb_despawn_get(const eb_on_despawn *event, uint64_t component) {
    if (event == NULL || event->bus == NULL || event->bus->desc.get_component == NULL) {
        return NULL;
    }
    eb_bus *bus = event->bus;
    eb_hook_begin(bus);
    void *found = bus->desc.get_component(bus->desc.user, event->entity, component);
    eb_hook_end(bus);
    return found;
}
