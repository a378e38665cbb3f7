/// @file
/// An entity's rows. Any callback may call everything here.
///
/// A call that adds rows copies them, and tracks the entity if it is new. While an entity's rows
/// are running, those that were there at the start keep their old order, a removed one does not
/// run, and a new one waits for the next event.
#ifndef EVENTBUS_WIRES_ROW_H
#define EVENTBUS_WIRES_ROW_H

#include <eventbus/wires/host.h>
#include <eventbus/wires/pair.h>

EB_BEGIN_C

/// The most rows on one entity.
#define EB_MAX_WIRES 4096

/// One row. `event` and `action` are required. A row whose `event` is "" is kept, and never runs.
typedef struct eb_wire {
    const char *event;     ///< The name of any event, whether or not it is declared yet.
    const char *action;    ///< The name of an action, whether or not it is registered yet.
    const char *target;    ///< As for eb_wires_find(). Default: the entity that has the row.
    const char *arg;       ///< The action's input as one string, such as "tabs:settings".
    const eb_pair *params; ///< The same input by name. If there is any, `arg` is ignored.
    size_t param_count;
    const char *guard; ///< The name of a condition that must hold.
    bool once;         ///< Run at most once each time that play mode is entered.
    bool disabled;     ///< Keep the row, but never run it.
    const char *extra; ///< Text that only travels with the row: a file's unknown keys.
    void *reserved[2]; ///< Leave it zero.
} eb_wire;

/// Replaces all of an entity's rows.
EB_API eb_status eb_set_wires(eb_wires *wires, eb_address entity, const eb_wire *rows,
                              size_t count);

/// Adds a row after the others.
EB_API eb_status eb_add_wire(eb_wires *wires, eb_address entity, const eb_wire *row);

/// Adds a row at `index`, which may be the number of rows.
EB_API eb_status eb_insert_wire(eb_wires *wires, eb_address entity, size_t index,
                                const eb_wire *row);

/// Changes a row. `row` may be an altered copy of eb_get_wire()'s. A spent `once` stays spent.
EB_API eb_status eb_edit_wire(eb_wires *wires, eb_address entity, size_t index, const eb_wire *row);

/// Moves the row at `from` so that its index is `to`.
EB_API eb_status eb_move_wire(eb_wires *wires, eb_address entity, size_t from, size_t to);

/// Removes a row. This needs no memory.
EB_API eb_status eb_remove_wire(eb_wires *wires, eb_address entity, size_t index);

/// Replaces the rows of `to` with unspent copies of those of `from`, as a prefab's instance needs.
EB_API eb_status eb_copy_wires(eb_wires *wires, eb_address from, eb_address to);

/// How many rows the entity has.
EB_API size_t eb_count_wires(const eb_wires *wires, eb_address entity);

/// A row, or NULL past the end. It lives until that row is edited or removed.
EB_API const eb_wire *eb_get_wire(const eb_wires *wires, eb_address entity, size_t index);

/// What keeps a row from running.
typedef enum eb_wire_fault {
    EB_FAULT_ACTION = 1, ///< No action has that name.
    EB_FAULT_INPUT = 2,  ///< The input does not fit the action's parameters.
    EB_FAULT_GUARD = 4,  ///< No condition has that name.
    EB_FAULT_TARGET = 8, ///< No entity has that name.
    EB_FAULT_EVENT = 16, ///< The name of the event is empty.
} eb_wire_fault;

/// What an inspector shows beside a row. Text that does not fit is cut.
typedef struct eb_wire_report {
    unsigned faults;    ///< Each eb_wire_fault that applies, or-ed. Zero means that it can run.
    eb_address target;  ///< The entity that it would act on now, or 0.
    char arg[256];      ///< The input as the action would get it in `ctx->arg`.
    char message[1024]; ///< The faults in words, with the closest known names.
} eb_wire_report;

/// Checks a row as if `entity` had it, and runs nothing. Faults go to the report and not to the
/// log; an error means that the check itself failed.
EB_API eb_status eb_check_wire(eb_wires *wires, eb_address entity, const eb_wire *row,
                               eb_wire_report *report);

EB_END_C

#endif
