// A state machine's definition, with its names resolved. All of its text is held.
#ifndef EB_WIRES_MACHINE_H
#define EB_WIRES_MACHINE_H

#include "wires/call.h"

#include <eventbus/section.h>

typedef struct eb_edge {
    struct eb_stage *to;
    const char *trigger;
    eb_comparison *guards;
    size_t guard_count;
    eb_call condition;
} eb_edge;

enum { EB_ON_ENTER, EB_ON_UPDATE, EB_ON_EXIT, EB_HOOK_COUNT };

typedef struct eb_stage {
    const char *name;
    eb_edge *edges;
    size_t edge_count;
    eb_call hooks[EB_HOOK_COUNT];
} eb_stage;

struct eb_machine {
    eb_wires *wires;
    size_t holds;     // Its maker's, and one for each agent.
    bool released;    // Its maker's hold is gone.
    const char *name; // Or NULL.
    eb_stage *initial;
    eb_stage *stages;
    size_t stage_count;
    eb_keep keep;
    eb_machine **link; // What points to it in the wires' list.
    eb_machine *next;
};

typedef struct eb_agent {
    eb_machine *machine;
    eb_stage *stage;
    eb_stage *bound_for; // Set while an exit hook runs, so that no other tick runs it again.
    uint64_t turn;       // Changes when it stops or another tick begins.
    uint64_t born;       // Agents tick in this order.
    eb_address entity;
    eb_observer observer;
    const struct eb_tenure *tenure; // The observer's.
    uint32_t node;                  // Zero once it has stopped.
    bool entering;
} eb_agent;

// machine.c: gives up an agent's hold, and frees every definition whatever its holds.
void eb_machine_let_go(eb_machine *machine);
void eb_machines_free(eb_wires *wires);

// agent.c: an agent that is on no node yet, or NULL, which is logged. Unobserving frees it.
eb_agent *eb_agent_create(eb_wires *wires, eb_machine *machine);
void eb_agent_drop(eb_wires *wires, uint32_t node);

// section.c
extern const eb_section eb_wires_section;

#endif
