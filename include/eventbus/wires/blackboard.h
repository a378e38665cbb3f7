/// @file
/// An entity's named values and pending triggers. Any callback may call everything here.
#ifndef EVENTBUS_WIRES_BLACKBOARD_H
#define EVENTBUS_WIRES_BLACKBOARD_H

#include <eventbus/wires/host.h>

EB_BEGIN_C

/// Names one entity's blackboard, and owns nothing. Once the entity has despawned it reads as
/// empty, and a write gives EB_DEAD.
typedef struct eb_blackboard {
    eb_wires *wires;
    uint64_t id; ///< Zero if there was an error.
} eb_blackboard;

/// The entity's blackboard. This tracks the entity if it is new.
EB_API eb_blackboard eb_blackboard_of(eb_wires *wires, eb_address entity);

/// The key's value, or EB_VALUE_NONE. A string lives until the key is next set or the entity goes.
EB_API eb_value eb_blackboard_get(eb_blackboard board, const char *key);

/// Sets a key, and copies a string. EB_VALUE_NONE removes the key.
EB_API eb_status eb_blackboard_set(eb_blackboard board, const char *key, eb_value value);

/// Makes a trigger pending, until a transition or eb_blackboard_consume() takes it.
EB_API eb_status eb_blackboard_fire(eb_blackboard board, const char *trigger);

/// Whether the trigger is pending.
EB_API bool eb_blackboard_is_fired(eb_blackboard board, const char *trigger);

/// Takes a trigger, and says whether it was pending.
EB_API bool eb_blackboard_consume(eb_blackboard board, const char *trigger);

EB_END_C

#endif
