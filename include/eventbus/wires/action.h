/// @file
/// The registry of actions and conditions, which rows and state machines share. Any callback may
/// call everything here.
#ifndef EVENTBUS_WIRES_ACTION_H
#define EVENTBUS_WIRES_ACTION_H

#include <eventbus/wires/blackboard.h>

EB_BEGIN_C

/// The most parameters that an action may declare.
#define EB_MAX_PARAMS 32

/// What a parameter takes, and how it reaches the action: one of the kinds below.
typedef eb_kind eb_param_type;

/// Any scalar, as EB_VALUE_STRING. A parameter whose type is left out has this one.
#define EB_PARAM_STRING EB_KIND_STRING
/// A finite number or its text, as EB_VALUE_NUMBER.
#define EB_PARAM_NUMBER EB_KIND_F64
/// true, false, 1, 0 or their text, as EB_VALUE_BOOL.
#define EB_PARAM_BOOL EB_KIND_BOOL
/// The value of one of the options, as EB_VALUE_STRING.
#define EB_PARAM_ENUM EB_KIND_ENUM
/// Any scalar, as its own kind. Text that spells a JSON number, bool or string becomes that, and
/// other text is trimmed.
#define EB_PARAM_VALUE EB_KIND_ANY
/// Refused, as a prefab's copy would keep the old id. Use the row's target.
#define EB_PARAM_ENTITY EB_KIND_ENTITY
/// Refused, as a build would not see the reference. Keep it in a component.
#define EB_PARAM_ASSET EB_KIND_ASSET

/// One choice of an EB_PARAM_ENUM.
typedef struct eb_option {
    const char *value; ///< What rows store and the action gets.
    const char *label; ///< What an editor shows. Default: the value.
} eb_option;

/// One parameter of an action.
typedef struct eb_param {
    const char *name;
    eb_param_type type;
    bool required; ///< Without a value, the action does not run and a warning says so.
    bool trimmed;  ///< White space around a string is dropped, as it is for the other types.
    const eb_option *options;
    size_t option_count;
    /// An EB_PARAM_VALUE also takes a JSON object or array, which arrives as EB_VALUE_JSON.
    bool takes_json;
    void *reserved[2]; ///< Leave it zero.
} eb_param;

/// The input of a guard or an action. All of it is valid until that call returns.
struct eb_action_context {
    eb_bus *bus;
    eb_wires *wires;
    void *host;               ///< The `host` of eb_wires_desc.
    void *user;               ///< The `user` of this action or condition.
    eb_address entity;        ///< The target.
    eb_address source;        ///< The entity that carries the row or the state machine.
    eb_blackboard blackboard; ///< The target's.
    void *event;              ///< What the row heard. NULL in a state machine.
    eb_context *delivery;     ///< For eb_stop() and eb_event_type(). NULL in a state machine.
    double seconds;           ///< The length of a state machine's tick. Zero in a row.
    const char *arg;          ///< An action's input as one string, or NULL if it has none.
    /// The same input as a value for each declared parameter, in order. An absent one is
    /// EB_VALUE_NONE. NULL in a condition.
    const eb_value *params;
    struct eb_call *call;       ///< Leave it to eb_action_warn().
    struct eb_catcher *catcher; ///< For language bindings: that of a state machine's tick, or NULL.
};

/// An action. The name and `run` are required.
typedef struct eb_action {
    const char *name;        ///< Such as "game.award". Its namespace ends at a dot.
    const char *description; ///< One line for an editor's palette.
    void (*run)(const eb_action_context *ctx);
    void *user;
    const eb_param *params;
    size_t param_count;
    char separator; ///< What parts the values in `arg`. Default: a colon.
    /// Gets `user` once, when the action has been replaced or removed and its last call has
    /// returned, or when the bus is destroyed. It does not run if the registration fails.
    void (*destroy)(void *user);
    void *reserved[4]; ///< Leave it zero.
} eb_action;

/// A condition, for a row's guard or a transition. The name and `test` are required.
typedef struct eb_condition {
    const char *name;
    const char *description;
    bool (*test)(const eb_action_context *ctx);
    void *user;
    void (*destroy)(void *user); ///< As in eb_action.
    void *reserved[4];           ///< Leave it zero.
} eb_condition;

/// Registers an action, in the place of any that has its name. All that it points to but `user` is
/// copied. Rows and state machines that name it already start to use it.
EB_API eb_status eb_register_action(eb_wires *wires, const eb_action *action);

/// As eb_register_action(), for a condition.
EB_API eb_status eb_register_condition(eb_wires *wires, const eb_condition *condition);

/// Removes an action, and says whether it did. A plugin calls this before it is unloaded.
/// Unless the action is running, its `destroy` has run when this returns.
EB_API bool eb_unregister_action(eb_wires *wires, const char *name);

/// As eb_unregister_action(), for a condition.
EB_API bool eb_unregister_condition(eb_wires *wires, const char *name);

/// The registry's copy of an action, or NULL. It lives as long as the bus.
EB_API const eb_action *eb_find_action(const eb_wires *wires, const char *name);

/// As eb_find_action(), for a condition.
EB_API const eb_condition *eb_find_condition(const eb_wires *wires, const char *name);

/// Lists actions in the order of their names: the one after `after`, the first for NULL, and NULL
/// at the end. `space` keeps to one namespace, such as "ui"; "" is the names that have no dot,
/// and NULL is all.
EB_API const eb_action *eb_next_action(const eb_wires *wires, const char *space,
                                       const eb_action *after);

/// As eb_next_action(), for conditions.
EB_API const eb_condition *eb_next_condition(const eb_wires *wires, const char *space,
                                             const eb_condition *after);

/// Logs a warning that names the row or the hook that is running. Each of those warns only once.
EB_API void eb_action_warn(const eb_action_context *ctx, const char *format, ...)
    EB_DETAIL_PRINTF(2, 3);

EB_END_C

#endif
