/// @file
/// The life of an entity, as the bus sees it. An observer may call everything here.
#ifndef EVENTBUS_ENTITY_H
#define EVENTBUS_ENTITY_H

#include <eventbus/event.h>

/// Delivered by eb_spawn() at the entity and then at EB_WORLD. It cannot be stopped.
EB_EVENT(eb_on_spawn, "eb.on_spawn", (eb_address, entity));

/// Delivered by eb_despawn() at the entity and then at EB_WORLD. It cannot be stopped.
EB_EVENT(eb_on_despawn, "eb.on_despawn", (eb_address, entity), (eb_bus *, bus));

EB_BEGIN_C

/// Announces a new entity with eb_on_spawn. An address works without it.
EB_API eb_status eb_spawn(eb_bus *bus, eb_address entity);

/// Announces the entity's end with eb_on_despawn, drops its observers, what it owns and what is
/// queued or timed for it, and then calls the host's `free_entity`.
///
/// Inside another despawn it gives EB_DEFERRED, and the outer call does the work. An error other
/// than EB_ERR_ARGUMENT means that the event was not delivered; the entity is removed anyway.
EB_API eb_status eb_despawn(eb_bus *bus, eb_address entity);

/// A component of the despawning entity, from the host's `get_component`, or NULL.
EB_API void *eb_despawn_get(const eb_on_despawn *event, uint64_t component);

/// Removes the observers, timers and watchers whose `.owner` is `owner`. A plugin calls this
/// before it is unloaded.
EB_API void eb_drop_owned(eb_bus *bus, eb_address owner);

/// Drops all that is at an entity's address or has an owner, with no events. This is the call for
/// a change of level: the rest of EB_WORLD and EB_ANY stays.
EB_API void eb_clear_entities(eb_bus *bus);

EB_END_C

#endif
