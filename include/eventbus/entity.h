/// @file
/// The life of an entity, as the bus sees it. An observer may call everything here.
#ifndef EVENTBUS_ENTITY_H
#define EVENTBUS_ENTITY_H

#include <eventbus/event.h>

/// Delivered by eb_spawn() at the entity and then at EB_WORLD. It cannot be stopped.
EB_EVENT(eb_on_spawn, "eb.on_spawn", (eb_address, entity));

/// Delivered by eb_despawn() at the entity and then at EB_WORLD. It cannot be stopped.
EB_EVENT(eb_on_despawn, "eb.on_despawn", (eb_address, entity), (eb_bus *, bus));

/// The event that eb_despawn_later() queues. Nothing hears it: its turn in the queue is the
/// despawn. On a timer, it gives an entity a time to live.
EB_EVENT(eb_despawn_due, "eb.despawn_due");

EB_BEGIN_C

/// Announces a new entity with eb_on_spawn. An address works without it, unless the host deletes
/// late and gives a new entity the very address of one that it was told to free.
EB_API eb_status eb_spawn(eb_bus *bus, eb_address entity);

/// Announces the entity's end with eb_on_despawn, and drops its observers, what it owns and what is
/// queued or timed for it. The host's `free_entity` follows once no delivery targets the entity.
///
/// Inside another despawn it gives EB_DEFERRED, and the outer call does the work. A dead entity
/// gives EB_DEAD, and only loses what it had left on the bus. An error other than EB_ERR_ARGUMENT
/// and EB_ERR_BUSY means that the event was not delivered; the entity is removed anyway.
EB_API eb_status eb_despawn(eb_bus *bus, eb_address entity);

/// Queues a despawn, so that the events which are queued before it are still delivered.
EB_API eb_status eb_despawn_later(eb_bus *bus, eb_address entity);

/// Whether calls about the address give EB_DEAD: the host's `is_alive` says so, or the entity has
/// been despawned and the host has not yet deleted it.
EB_API bool eb_is_dead(eb_bus *bus, eb_address address);

/// Says that an address is no entity, such as a plugin's owner or a named queue, or takes that
/// back. The host's hooks are never asked about it, it cannot be despawned, and eb_clear_entities()
/// leaves what is at it and what it owns.
EB_API eb_status eb_set_permanent(eb_bus *bus, eb_address address, bool permanent);

/// Whether the address is permanent, as EB_WORLD and EB_ANY always are.
EB_API bool eb_is_permanent(const eb_bus *bus, eb_address address);

/// A component of the despawning entity, from the host's `get_component`, or NULL.
EB_API void *eb_despawn_get(const eb_on_despawn *event, uint64_t component);

/// Removes the observers, timers and watchers whose `.owner` is `owner`.
EB_API void eb_drop_owned(eb_bus *bus, eb_address owner);

/// A plugin calls this from its own code, last before it is unloaded. It is eb_drop_owned(), and
/// the bus also lets go of the plugin's copy and drop hooks. A type that no other module has hooks
/// for is forgotten. Gives EB_DEFERRED if such an event is still being delivered.
#define eb_unload(bus, owner) eb_unload_module(bus, owner, &eb_detail_module)

/// eb_unload() as a function.
EB_API eb_status eb_unload_module(eb_bus *bus, eb_address owner, const void *module);

/// Drops all that is at an entity or is owned by one, with no events. This is the call for a change
/// of level: the rest of EB_WORLD, EB_ANY and the permanent addresses stays.
EB_API void eb_clear_entities(eb_bus *bus);

EB_END_C

#endif
