// Rows, and the observers that run them.
#ifndef EB_WIRES_ROWS_H
#define EB_WIRES_ROWS_H

#include "wires/call.h"

// What a row's target was when it was last looked up.
typedef struct eb_aim {
    eb_symbol *name;   // NULL for the row's own entity.
    uint64_t found_at; // One past the time of that look. Zero asks for another.
    eb_address target;
    uint64_t target_id; // The handle of its node, or zero if there is none.
    uint32_t scope;
} eb_aim;

typedef struct eb_wired_row {
    eb_aim aim;
    const eb_symbol *guard;
    bool inert; // It is disabled, or its event is empty.
    bool plain; // It is not inert, and has no guard and no `once`.
    bool removed;
    eb_call call;
    uint64_t spent_in; // The play session in which it last ran.
    struct eb_listener *listener;
    struct eb_wired_row *next_removed;
    eb_wire wire; // Its text is held.
} eb_wired_row;

// The observer for all of one entity's rows on one event. An observer for each row would have to
// be registered anew to change their order, and a delivery in flight would then miss it.
//
// Most have one plain row. For that, all that firing reads is repeated in their first cache line.
typedef struct eb_listener {
    _Alignas(EB_MAX_ALIGNMENT) eb_wired_row *sole; // That row, or NULL.
    const eb_recipe *recipe;
    eb_aim aim;
    bool untidy; // Its rows changed while it was running.
    eb_wires *wires;
    uint32_t node; // Zero once the entity has let go of it.
    uint32_t row_count;
    eb_wired_row *removed; // Rows that wait until nothing is running.
    // The rows in order are those from `first` on. While it runs, a new order is appended and a
    // removed row leaves NULL, so that the indices of a delivery in flight stay good.
    eb_wired_rows lineup;
    size_t first;
    bool reordered;
    const char *event; // Held.
    eb_observer observer;
    const struct eb_tenure *tenure; // The observer's.
    struct eb_listener *next;
} eb_listener;

// listener.c
void eb_row_free(eb_wires *wires, eb_wired_row *row);
bool eb_listener_is_running(const eb_listener *listener);
// Frees removed rows and old orders, unless another call is in flight. `ending` is 1 at the end of
// one of its calls, and otherwise 0.
void eb_listener_tidy(eb_listener *listener, uint32_t ending);
// Makes a node's rows look their targets up again.
void eb_rows_retarget(const eb_node *node);

// fire.c: the listener's callback.
void eb_listener_hear(void *event, eb_context *delivery);

// rows.c
void eb_rows_drop(eb_wires *wires, uint32_t node);
// Frees each page that has no listener in use.
void eb_listeners_trim(eb_wires *wires);

#endif
