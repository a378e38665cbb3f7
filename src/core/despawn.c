// Spawning and despawning. A despawn that is asked for during another waits its turn, so a chain
// of any length takes no stack.
#include "core/despawn.h"
#include "core/emit.h"
#include "core/fiber.h"
#include "core/observers/change.h"

#include <eventbus/entity.h>

// Remembers an entity from the request until the outermost despawn returns, so it goes only once.
typedef struct notice {
    eb_slot slot;
    const eb_despawning *despawning;
    uint32_t next_waiting;
    uint32_t next_listed;
    enum { WAITING, GONE, REBORN } state;
} notice;

void eb_despawns_init(eb_bus *bus) {
    eb_map_init(&bus->despawns, sizeof(notice));
}

static notice *notice_at(const eb_bus *bus, uint32_t number) {
    return eb_slots_at(&bus->despawns.slots, number);
}

// The number of a new notice, or zero.
static uint32_t add_notice(eb_bus *bus, eb_despawning *self, eb_address entity) {
    notice *added = eb_map_add(&bus->memory, &bus->despawns, entity);
    if (added == NULL) {
        return 0;
    }
    added->despawning = self;
    added->next_listed = self->listed;
    self->listed = eb_map_number(&bus->despawns, added);
    return self->listed;
}

// The first phase of an entity's removal.
EB_DETAIL_INLINE void unlink_entity(eb_bus *bus, eb_address entity) {
    eb_remove_address(bus, entity);
    if (bus->rings[EB_OWNER].index.count != 0 || bus->rings[EB_TARGET].index.count != 0) {
        eb_tenures_drop(bus, EB_OWNER, entity);
        eb_tenures_drop(bus, EB_TARGET, entity);
    }
}

// The queue comes last, so that it also loses what the hooks sent to the entity.
static void remove_entity(eb_bus *bus, eb_address entity) {
    if (bus->despawns_followed) {
        eb_layers_despawn(bus, entity);
    }
    unlink_entity(bus, entity);
    eb_run_cleanups(bus);
    if (bus->despawns_followed) {
        eb_layers_despawned(bus, entity);
    }
    eb_queue_despawn(bus, entity);
}

static void free_entity(eb_bus *bus, eb_address entity) {
    if (bus->desc.free_entity != NULL) {
        eb_catcher *catcher = eb_swap_catcher(bus, NULL); // The hook may emit, or suspend.
        bus->desc.free_entity(bus->desc.user, entity);
        eb_swap_catcher(bus, catcher);
    }
}

// Takes the current entity from the stage that it has reached to its end.
static void finish_entity(eb_bus *bus, eb_despawning *self) {
    if (self->stage == EB_FREEING) {
        return;
    }
    bus->restricted += self->stage != EB_REMOVING;
    self->stage = EB_REMOVING;
    remove_entity(bus, self->entity);
    bus->restricted--;
    self->stage = EB_FREEING;
    if (self->notice != 0) {
        notice_at(bus, self->notice)->state = GONE;
    }
    free_entity(bus, self->entity);
}

static eb_status despawn_one(eb_bus *bus, eb_despawning *self, eb_address entity, uint32_t number) {
    self->entity = entity;
    self->notice = number;
    self->stage = EB_ANNOUNCING;
    const eb_status status =
        eb_announce(bus, entity, eb_type_of(eb_on_despawn), &(eb_on_despawn){entity, bus});
    finish_entity(bus, self);
    return status;
}

// Despawns the entities that wait, and ends the flight.
static eb_status finish_all(eb_bus *bus, eb_despawning *self, eb_status status) {
    while (self->first_waiting != 0) {
        const uint32_t number = self->first_waiting;
        self->first_waiting = notice_at(bus, number)->next_waiting;
        status = eb_first_error(status,
                                despawn_one(bus, self, notice_at(bus, number)->slot.key, number));
    }
    while (self->listed != 0) {
        notice *listed = notice_at(bus, self->listed);
        self->listed = listed->next_listed;
        eb_map_remove(&bus->despawns, listed);
    }
    self->stage = EB_IDLE;
    eb_flight_end(bus, &self->flight);
    return status;
}

static void abandon(eb_bus *bus, eb_flight *flight);

static void resume(eb_bus *bus, eb_fiber *fiber) {
    eb_flight_begin(bus, &fiber->despawning.flight, abandon, NULL);
    finish_entity(bus, &fiber->despawning);
    finish_all(bus, &fiber->despawning, EB_OK);
}

static void resume_on_its_fiber(eb_bus *bus, eb_cleanup *cleanup) {
    eb_fiber_borrow(bus, EB_CONTAINER(cleanup, eb_despawning, resumption)->flight.fiber, resume);
}

static void abandon(eb_bus *bus, eb_flight *flight) {
    eb_flight_end(bus, flight);
    eb_cleanup_add(bus, &EB_CONTAINER(flight, eb_despawning, flight)->resumption,
                   resume_on_its_fiber);
}

// Whether an address that is gone belongs to a new entity by now.
static bool is_reborn(const eb_bus *bus, const notice *gone) {
    const eb_address entity = gone->slot.key;
    return gone->state == REBORN || (bus->desc.is_alive != NULL && bus->desc.free_entity != NULL) ||
           eb_first_head(bus, entity) != 0 || eb_map_find(&bus->rings[EB_OWNER], entity) != NULL;
}

static eb_status defer(eb_bus *bus, eb_despawning *self, eb_address entity, const notice *gone) {
    if (gone != NULL ? !is_reborn(bus, gone) : entity == self->entity) {
        return EB_DEFERRED;
    }
    const uint32_t number =
        gone != NULL ? eb_map_number(&bus->despawns, gone) : add_notice(bus, self, entity);
    if (number == 0) {
        remove_entity(bus, entity);
        free_entity(bus, entity);
        return eb_log(bus, EB_ERR_MEMORY, eb_type_of(eb_on_despawn)->name, entity,
                      "out of memory to defer a despawn, so it was done without its event");
    }
    notice_at(bus, number)->state = WAITING;
    notice_at(bus, number)->next_waiting = 0;
    *(self->first_waiting != 0 ? &notice_at(bus, self->last_waiting)->next_waiting
                               : &self->first_waiting) = number;
    self->last_waiting = number;
    return EB_DEFERRED;
}

EB_APART static eb_status despawn(eb_bus *bus, eb_address entity, bool unlinked) {
    eb_despawning *self = &bus->fiber->despawning;
    const notice *gone = NULL;
    for (const notice *each = eb_map_find(&bus->despawns, entity); each != NULL;
         each = eb_map_next(&bus->despawns, each)) {
        if (each->state == WAITING) {
            return EB_DEFERRED;
        }
        gone = each->despawning == self ? each : gone;
    }
    if (self->stage != EB_IDLE) {
        return defer(bus, self, entity, gone);
    }
    eb_flight_begin(bus, &self->flight, abandon, NULL);
    const uint32_t number = add_notice(bus, self, entity);
    if (!unlinked) {
        return finish_all(bus, self, despawn_one(bus, self, entity, number));
    }
    // The quick path has unlinked the entity, and found hooks to run.
    self->entity = entity;
    self->notice = number;
    self->stage = EB_REMOVING;
    bus->restricted++;
    eb_run_cleanups(bus);
    finish_entity(bus, self);
    return finish_all(bus, self, EB_OK);
}

// Whether nothing would be told of a despawn, and no other is under way.
EB_DETAIL_INLINE bool goes_unnoticed(eb_bus *bus) {
    eb_lane *lane = NULL;
    const eb_step route = eb_detail_lane(bus, eb_type_of(eb_on_despawn), EB_TO_OPEN, &lane);
    return (route == EB_STEP_UNHEARD ||
            (route == EB_STEP_GO && !eb_is_observed((eb_channel *)lane))) &&
           !bus->despawns_followed && bus->desc.free_entity == NULL &&
           bus->despawns.index.count == 0 && bus->fiber->despawning.stage == EB_IDLE;
}

EB_COLD static eb_status refuse(eb_bus *bus, const eb_type *type, eb_address entity) {
    return eb_log(bus, EB_ERR_ARGUMENT, type->name, entity, "%s",
                  bus == NULL ? "the bus is NULL" : "this address is not an entity");
}

eb_status eb_despawn(eb_bus *bus, eb_address entity) {
    if (EB_UNLIKELY(bus == NULL || !eb_is_entity(entity))) {
        return refuse(bus, eb_type_of(eb_on_despawn), entity);
    }
    if (!eb_is_alive(bus, entity)) {
        return EB_DEAD;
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

eb_status eb_spawn(eb_bus *bus, eb_address entity) {
    if (bus == NULL || !eb_is_entity(entity)) {
        return refuse(bus, eb_type_of(eb_on_spawn), entity);
    }
    for (notice *each = eb_map_find(&bus->despawns, entity); each != NULL;
         each = eb_map_next(&bus->despawns, each)) {
        each->state = each->state == GONE ? REBORN : each->state;
    }
    return eb_announce(bus, entity, eb_type_of(eb_on_spawn), &(eb_on_spawn){entity});
}

void *eb_despawn_get(const eb_on_despawn *event, uint64_t component) {
    if (event == NULL || event->bus == NULL || event->bus->desc.get_component == NULL) {
        return NULL;
    }
    return event->bus->desc.get_component(event->bus->desc.user, event->entity, component);
}
