/// @file
/// The standard events, and events by name. An observer may call everything here.
#ifndef EVENTBUS_WIRES_EVENTS_H
#define EVENTBUS_WIRES_EVENTS_H

#include <eventbus/emit.h>
#include <eventbus/wires/pair.h>

/// @name User interface
/// These bubble. Positions are in the host's own units.
/// @{
EB_EVENT(eb_on_click, "click", (float, x), (float, y), (int32_t, button));
EB_EVENT(eb_on_press, "press", (float, x), (float, y), (int32_t, button));
EB_EVENT(eb_on_release, "release", (float, x), (float, y), (int32_t, button));
EB_EVENT(eb_on_hover_enter, "hover_enter", (float, x), (float, y));
EB_EVENT(eb_on_hover_exit, "hover_exit", (float, x), (float, y));
EB_EVENT(eb_on_focus, "focus");
EB_EVENT(eb_on_blur, "blur");
EB_EVENT(eb_on_change, "change", (double, value), (const char *, text));
EB_EVENT(eb_on_submit, "submit", (const char *, text));
EB_EVENT(eb_on_drag_start, "drag_start", (float, x), (float, y));
EB_EVENT(eb_on_drag_move, "drag_move", (float, x), (float, y), (float, dx), (float, dy));
EB_EVENT(eb_on_drag_end, "drag_end", (float, x), (float, y));
EB_EVENT(eb_on_scroll, "scroll", (float, dx), (float, dy));
EB_EVENT(eb_on_select, "select", (int32_t, index));
EB_EVENT(eb_on_deselect, "deselect", (int32_t, index));
/// @}

/// @name Physics
/// These do not bubble. `is_sensor` is true at the trigger area, and false at its visitor.
/// @{
EB_EVENT(eb_on_collision_enter, "collision_enter", (eb_address, other));
EB_EVENT(eb_on_collision_exit, "collision_exit", (eb_address, other));
EB_EVENT(eb_on_collision_hit, "collision_hit", (eb_address, other), (float, speed));
EB_EVENT(eb_on_trigger_enter, "trigger_enter", (eb_address, other), (bool, is_sensor));
EB_EVENT(eb_on_trigger_exit, "trigger_exit", (eb_address, other), (bool, is_sensor));
/// @}

/// `eb_emit_ui(bus, entity, Type, fields...)` builds an event as eb_emit() does, and bubbles it.
#define eb_emit_ui(bus, entity, ...) EB_DETAIL_EMIT_UI(bus, entity, __VA_ARGS__, )
#define EB_DETAIL_EMIT_UI(bus, entity, T, ...)                                                     \
    EB_DETAIL_QUIET(eb_status, eb_bubble_raw(bus, entity, &eb_type_##T,                            \
                                             (T[1]){eb_make_##T(EB_DETAIL_ARGS(T, __VA_ARGS__))}))

EB_BEGIN_C

/// Tells `a` about `b`, and then `b` about `a` unless the host has freed it by then.
/// Stopping the first delivery does not stop the second. Gives the first status that is not EB_OK,
/// errors before others.
EB_API eb_status eb_emit_collision_enter(eb_bus *bus, eb_address a, eb_address b);

/// As eb_emit_collision_enter(), when the contact ends.
EB_API eb_status eb_emit_collision_exit(eb_bus *bus, eb_address a, eb_address b);

/// As eb_emit_collision_enter(), for an impact.
EB_API eb_status eb_emit_collision_hit(eb_bus *bus, eb_address a, eb_address b, float speed);

/// As eb_emit_collision_enter(), when something enters a trigger area.
EB_API eb_status eb_emit_trigger_enter(eb_bus *bus, eb_address sensor, eb_address visitor);

/// As eb_emit_trigger_enter(), when it leaves.
EB_API eb_status eb_emit_trigger_exit(eb_bus *bus, eb_address sensor, eb_address visitor);

/// The payload of an event that was emitted by a name that has no type. It is borrowed.
typedef struct eb_pairs {
    const eb_pair *items;
    size_t count;
} eb_pairs;

/// Emits any name. If a type has it, the values fill that type's fields, and one that has no field
/// or does not fit is an error. Otherwise they travel as eb_pairs, to rows and to observers of the
/// bare name. The names of the user interface's events bubble.
EB_API eb_status eb_emit_named(eb_bus *bus, eb_address address, const char *name,
                               const eb_pair *values, size_t count);

/// Whether events of this type are eb_pairs. Any thread.
EB_API bool eb_is_pairs(const eb_type *type);

/// The event as eb_pairs if that is what it is, else NULL.
EB_API const eb_pairs *eb_event_pairs(eb_context *ctx, const void *event);

/// A field of the event being delivered, or one of its pairs, or else EB_VALUE_NONE. An action
/// passes `ctx->delivery` and `ctx->event`, which may be NULL.
EB_API eb_value eb_event_value(eb_context *ctx, const void *event, const char *name);

EB_END_C

#endif
