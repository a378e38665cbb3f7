// What the host has said about saving its types, and which types can be saved without being told.
#ifndef EB_SAVE_POLICY_H
#define EB_SAVE_POLICY_H

#include "core/bus.h"

#include <eventbus/save.h>

// Two of the library's own types hold the place of another event in the queue: of a row that is not
// ready yet, and in a replay of such a row. Both are transient.
#define EB_ROW_STAND_IN "eb.row"
#define EB_INPUT_STAND_IN "eb.input"

typedef struct eb_policy {
    eb_slot slot; // The key is the name's.
    char *name;
    eb_codec codec; // Its hooks are NULL if there is none.
    bool transient;
} eb_policy;

// The policy for a name. It has no codec if the host has said nothing.
eb_policy eb_policy_of(const eb_bus *bus, const char *name);

// Why a type's fields cannot stand for its events.
typedef struct eb_obstacle {
    const char *cause; // NULL if they can.
    const char *field; // Ends the sentence that `cause` begins. It may be empty.
} eb_obstacle;

eb_obstacle eb_obstacle_of(const eb_type *type);

#endif
