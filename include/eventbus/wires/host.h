/// @file
/// Attaching wires to a bus and to an engine's entities. Any callback may call everything here.
#ifndef EVENTBUS_WIRES_HOST_H
#define EVENTBUS_WIRES_HOST_H

#include <eventbus/value.h>

EB_BEGIN_C

/// A bus's rows, actions, blackboards and state machines. It lives as long as the bus.
typedef struct eb_wires eb_wires;

/// What a guard or an action is told. See <eventbus/wires/action.h>.
typedef struct eb_action_context eb_action_context;

/// What the host lends. Every member is optional. The hierarchy is the bus's `parent_of`.
///
/// A property's path is `Component.field.field`, in which a number indexes an array.
typedef struct eb_wires_desc {
    void *user; ///< Passed to the hooks on entities. Default: the bus's `user`.
    /// An entity's name, or NULL. It is copied.
    const char *(*name_of)(void *user, eb_address entity);
    /// Reads a property, or gives EB_ERR_NOT_FOUND. A string must last until the next call of a
    /// property hook. What is not a scalar reads as EB_VALUE_NONE.
    eb_status (*get_property)(void *user, eb_address entity, const char *path, eb_value *value);
    /// Writes a property, and copies a string. It gives EB_ERR_NOT_FOUND if there is no such
    /// component or field, and EB_ERR_ARGUMENT if the value does not fit. The wires do the logging.
    eb_status (*set_property)(void *user, eb_address entity, const char *path, eb_value value);
    void *host; ///< Handed to guards and actions as `ctx->host`. Default: `user`.
    /// Is told of each action just before it runs. If it removes the action or despawns the target,
    /// the action does not run.
    void (*on_action)(const eb_action_context *ctx, const char *action);
    /// As `set_property`, for the text of a JSON object or array. It gives EB_ERR_FORMAT if the
    /// text is not JSON after all. Without this hook, such a value is refused.
    eb_status (*set_json)(void *user, eb_address entity, const char *path, const char *json);
    void *reserved[4]; ///< Leave it zero.
} eb_wires_desc;

/// Gives a bus its wires, with the built-in actions and the standard events, outside play mode.
/// `desc` is copied, and may be NULL. Returns NULL on an error, or if the bus has wires already.
///
/// eb_clear_entities() and eb_bus_clear() untrack every entity, and keep what is registered. The
/// first also keeps what a permanent address has.
EB_API eb_wires *eb_wires_create(eb_bus *bus, const eb_wires_desc *desc);

/// The bus's wires, or NULL.
EB_API eb_wires *eb_wires_of(const eb_bus *bus);

/// The bus that the wires belong to.
EB_API eb_bus *eb_wires_bus(const eb_wires *wires);

/// Enters or leaves play mode. Rows and state machines run only in it. Entering it makes every
/// `once` row ready again.
EB_API void eb_wires_play(eb_wires *wires, bool playing);

/// Whether the wires are in play mode.
EB_API bool eb_wires_playing(const eb_wires *wires);

/// Reads an entity's name and parent through the hooks. Call it when the entity spawns, is renamed
/// or gets another parent. A child may come before its parent, and goes after the siblings that
/// were tracked there before it. eb_despawn() ends the tracking.
EB_API eb_status eb_wires_track(eb_wires *wires, eb_address entity);

/// Says that these siblings are now in this order, after any that are not listed.
EB_API eb_status eb_wires_reorder(eb_wires *wires, const eb_address *siblings, size_t count);

/// Drops an entity's name, rows, blackboard and state machine, as a despawn does. Its children
/// count as roots until they are tracked again.
EB_API void eb_wires_untrack(eb_wires *wires, eb_address entity);

/// The entity that a row on `from` means by this name, or 0. The search covers the subtree of
/// `from` in pre-order, then that of each ancestor, and then the scene, where the latest to spawn
/// wins. An empty name means `from`. From EB_WORLD, only the last step applies.
EB_API eb_address eb_wires_find(eb_wires *wires, eb_address from, const char *name);

/// Calls the host's `get_property`. On an error the value is EB_VALUE_NONE. Nothing is logged. A
/// dead entity has no properties: it gives EB_ERR_NOT_FOUND, and no hook is called.
EB_API eb_status eb_get_property(eb_wires *wires, eb_address entity, const char *path,
                                 eb_value *value);

/// Calls the host's `set_property`, or for EB_VALUE_JSON its `set_json`. Nothing is logged.
EB_API eb_status eb_set_property(eb_wires *wires, eb_address entity, const char *path,
                                 eb_value value);

EB_END_C

#endif
