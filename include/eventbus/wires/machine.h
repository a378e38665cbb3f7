/// @file
/// State machines, for behaviour that needs more than a row. Any callback may call everything here.
#ifndef EVENTBUS_WIRES_MACHINE_H
#define EVENTBUS_WIRES_MACHINE_H

#include <eventbus/wires/host.h>
#include <eventbus/wires/pair.h>

EB_BEGIN_C

/// How a comparison reads a key. Equality converts nothing, though all kinds of number are one.
/// The orderings also take bools and the text of numbers, and fail on anything else.
typedef enum eb_compare {
    EB_IS_EQUAL,
    EB_IS_NOT_EQUAL,
    EB_IS_LESS,
    EB_IS_LESS_OR_EQUAL,
    EB_IS_GREATER,
    EB_IS_GREATER_OR_EQUAL,
    EB_IS_TRUTHY, ///< As eb_is_truthy(). The value is not used.
    EB_IS_FALSY,
} eb_compare;

/// A test of one key of the agent's blackboard.
typedef struct eb_comparison {
    const char *key;
    eb_compare op;
    eb_value value;
} eb_comparison;

/// A way out of a state. It is open when all that it names holds.
typedef struct eb_transition {
    const char *to;        ///< The name of a state. Required.
    const char *trigger;   ///< Must be pending, and is consumed.
    const char *condition; ///< The name of a registered condition.
    const eb_comparison *guards;
    size_t guard_count;
} eb_transition;

/// An action and its input, as in a row. With no name, nothing is done.
typedef struct eb_hook {
    const char *action;
    const char *arg;
    const eb_pair *params;
    size_t param_count;
} eb_hook;

/// One state. Only the name is required.
typedef struct eb_state {
    const char *name;
    eb_hook on_enter;                 ///< Runs at the start of the state's first tick.
    eb_hook on_update;                ///< Runs in each tick that takes no transition.
    eb_hook on_exit;                  ///< Runs when a transition is taken.
    const eb_transition *transitions; ///< The first that is open is taken.
    size_t transition_count;
} eb_state;

/// A state machine's definition.
typedef struct eb_machine_desc {
    const char *name;    ///< For messages, and for a load to find it by. Optional.
    const char *initial; ///< The name of the first state.
    const eb_state *states;
    size_t state_count;
    void *reserved[4]; ///< Leave it zero.
} eb_machine_desc;

/// A definition, shared by all the entities that run it: its agents.
typedef struct eb_machine eb_machine;

/// Copies a definition, or returns NULL. A state that is unknown or named twice is an error.
EB_API eb_machine *eb_machine_create(eb_wires *wires, const eb_machine_desc *desc);

/// As eb_machine_create(), for a caller that needs the status. On an error `*machine` is NULL.
EB_API eb_status eb_machine_build(eb_wires *wires, const eb_machine_desc *desc,
                                  eb_machine **machine);

/// Gives up the caller's hold. The definition goes with its last agent, and with the bus whether
/// or not it was released. NULL is ignored. While it has agents, a second release is refused.
EB_API void eb_machine_release(eb_machine *machine);

/// Gives now the warnings that running the definition would give about unknown actions, unknown
/// conditions and unfit input, and returns how many hooks and transitions are at fault.
EB_API size_t eb_machine_check(eb_machine *machine);

/// Starts an entity in a machine's initial state, or with NULL stops it. No hook runs until the
/// next tick, and the blackboard stays. This tracks the entity if it is new.
EB_API eb_status eb_set_machine(eb_wires *wires, eb_address entity, eb_machine *machine);

/// The entity's machine, or NULL. The caller gets no hold on it.
EB_API eb_machine *eb_machine_of(const eb_wires *wires, eb_address entity);

/// The name of the entity's state, or NULL. It lives as long as the definition.
EB_API const char *eb_state_of(const eb_wires *wires, eb_address entity);

/// In play mode, ticks every agent once, oldest first. eb_update() does this for you.
EB_API eb_status eb_tick_machines(eb_wires *wires, double seconds);

EB_END_C

#endif
