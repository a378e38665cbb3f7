// Runs state machines. Each agent observes one private event, so the bus gives a tick its order,
// its snapshot, its depth cap and its recovery.
#include "wires/machine.h"
#include "wires/text.h"
#include "wires/use.h"

#include <float.h>

EB_EVENT(eb_machine_tick, "eb.machine_tick", (double, seconds));

static bool is_number(eb_value value) {
    return value.kind == EB_VALUE_INT || value.kind == EB_VALUE_UINT ||
           value.kind == EB_VALUE_NUMBER;
}

// Held strings are equal only if they are the same. Integers are compared exactly.
static bool are_equal(eb_value a, eb_value b) {
    if (is_number(a) && is_number(b)) {
        const bool exact = a.kind != EB_VALUE_NUMBER && b.kind != EB_VALUE_NUMBER;
        return eb_number_or(a, 0) == eb_number_or(b, 0) && (!exact || a.natural == b.natural);
    }
    if (a.kind == b.kind && eb_value_has_parts(a)) { // A colour lies where a vector does.
        return a.vec3.x == b.vec3.x && a.vec3.y == b.vec3.y && a.vec3.z == b.vec3.z;
    }
    return a.kind == b.kind &&
           (a.kind == EB_VALUE_STRING ? a.string == b.string : eb_is_truthy(a) == eb_is_truthy(b));
}

static bool to_number(eb_value value, double *number) {
    *number = eb_number_or(value, 0);
    return value.kind == EB_VALUE_STRING ? eb_parse_number(value.string, number)
                                         : is_number(value) || value.kind == EB_VALUE_BOOL;
}

static bool holds(const eb_comparison *guard, eb_value actual) {
    if (guard->op == EB_IS_TRUTHY || guard->op == EB_IS_FALSY) {
        return eb_is_truthy(actual) == (guard->op == EB_IS_TRUTHY);
    }
    if (guard->op == EB_IS_EQUAL || guard->op == EB_IS_NOT_EQUAL) {
        return are_equal(actual, guard->value) == (guard->op == EB_IS_EQUAL);
    }
    double a = 0;
    double b = 0;
    return to_number(actual, &a) && to_number(guard->value, &b) &&
           (guard->op == EB_IS_LESS            ? a < b
            : guard->op == EB_IS_LESS_OR_EQUAL ? a <= b
            : guard->op == EB_IS_GREATER       ? a > b
                                               : a >= b);
}

static bool is_open(const eb_agent *agent, eb_edge *edge, eb_action_context ctx) {
    const eb_note *note = eb_note_find(ctx.wires, agent->node, eb_symbol_of(edge->trigger));
    if (edge->trigger != NULL && (note == NULL || !note->fired)) {
        return false;
    }
    ctx.call = &edge->condition;
    if (ctx.call->recipe != NULL && !eb_call_test(ctx.call->recipe->name, &ctx)) {
        return false;
    }
    for (size_t i = 0; i < edge->guard_count; i++) {
        note = eb_note_find(ctx.wires, agent->node, eb_symbol_of(edge->guards[i].key));
        if (!holds(&edge->guards[i], note != NULL ? note->value : (eb_value){0})) {
            return false;
        }
    }
    return true;
}

static void run(eb_call *hook, eb_action_context ctx) {
    if (hook->recipe != NULL && eb_call_ready(ctx.wires, hook, ctx.source)) {
        ctx.call = hook;
        eb_recipe_run(hook->recipe, &ctx);
    }
}

static void arrive(eb_agent *agent) {
    if (agent->bound_for != NULL) {
        agent->stage = agent->bound_for;
        agent->bound_for = NULL;
        agent->entering = true;
    }
}

static void tick(eb_machine_tick *event, eb_context *delivery) {
    eb_agent *agent = delivery->user;
    eb_wires *wires = agent->machine->wires;
    if (eb_wires_is_dead(wires, agent->entity) || !wires->playing || agent->node == 0) {
        return;
    }
    const eb_action_context ctx = {.bus = wires->bus,
                                   .wires = wires,
                                   .host = wires->desc.host,
                                   .entity = agent->entity,
                                   .source = agent->entity,
                                   .blackboard = eb_node_blackboard(wires, agent->node),
                                   .seconds = event->seconds,
                                   .catcher = eb_event_catcher(delivery)};
    const uint64_t turn = ++agent->turn;
    arrive(agent);
    eb_stage *stage = agent->stage;
    if (agent->entering) {
        agent->entering = false;
        run(&stage->hooks[EB_ON_ENTER], ctx);
    }
    eb_edge *taken = NULL;
    for (size_t i = 0;; i++) {
        // Any callback may have stopped the agent, ticked it or left play mode.
        if (agent->turn != turn || !wires->playing) {
            return;
        }
        if (taken != NULL || i == stage->edge_count) {
            break;
        }
        taken = is_open(agent, &stage->edges[i], ctx) ? &stage->edges[i] : NULL;
    }
    if (taken == NULL) {
        run(&stage->hooks[EB_ON_UPDATE], ctx);
        return;
    }
    eb_blackboard_consume(ctx.blackboard, taken->trigger);
    agent->bound_for = taken->to;
    run(&stage->hooks[EB_ON_EXIT], ctx);
    arrive(agent);
}

static void free_agent(void *user) {
    eb_agent *agent = user;
    eb_wires *wires = agent->machine->wires;
    if (agent->node != 0) {
        eb_node_at(wires, agent->node)->agent = NULL;
    }
    eb_machine_let_go(agent->machine);
    eb_block_give(eb_memory_of(wires->bus), agent, sizeof *agent);
}

void eb_agent_drop(eb_wires *wires, uint32_t node) {
    eb_agent *agent = eb_node_at(wires, node)->agent;
    if (agent != NULL) {
        eb_node_at(wires, node)->agent = NULL;
        agent->node = 0;
        agent->turn++;
        eb_unobserve(wires->bus, agent->observer);
    }
}

eb_agent *eb_agent_create(eb_wires *wires, eb_machine *machine) {
    eb_agent *agent = eb_block_take(eb_memory_of(wires->bus), sizeof *agent);
    if (agent == NULL) {
        eb_wires_starved(wires, EB_WORLD);
        return NULL;
    }
    *agent = (eb_agent){.machine = machine,
                        .stage = machine->initial,
                        .born = ++wires->agents_born,
                        .entering = true};
    agent->observer = eb_observe(wires->bus, EB_WORLD, eb_machine_tick, tick, .user = agent,
                                 .destroy = free_agent);
    if (agent->observer.id == 0) {
        eb_block_give(eb_memory_of(wires->bus), agent, sizeof *agent);
        return NULL;
    }
    agent->tenure = eb_tenure_of_observer(wires->bus, agent->observer);
    machine->holds++;
    return agent;
}

static eb_status give_machine(eb_wires *wires, eb_address entity, eb_machine *machine) {
    uint32_t node = 0;
    const eb_status status = eb_node_obtain(wires, entity, &node);
    if (status != EB_OK) {
        return status;
    }
    eb_agent *agent = machine != NULL ? eb_agent_create(wires, machine) : NULL;
    if (agent != NULL) {
        agent->entity = entity;
        agent->node = node;
    } else if (machine != NULL) {
        return EB_ERR_MEMORY;
    }
    eb_agent_drop(wires, node);
    eb_node_at(wires, node)->agent = agent;
    eb_stateful_add(wires, node);
    return EB_OK;
}

eb_status eb_set_machine(eb_wires *wires, eb_address entity, eb_machine *machine) {
    if (machine == NULL) {
        return give_machine(wires, entity, NULL);
    }
    if (machine->wires != wires) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, entity, "the machine is another bus's");
    }
    machine->holds++; // The host's hooks may despawn its last agent.
    const eb_status status = give_machine(wires, entity, machine);
    eb_machine_let_go(machine);
    return status;
}

static const eb_agent *agent_of(const eb_wires *wires, eb_address entity) {
    const uint32_t node = eb_node_find(wires, entity);
    return node != 0 ? eb_node_at(wires, node)->agent : NULL;
}

eb_machine *eb_machine_of(const eb_wires *wires, eb_address entity) {
    const eb_agent *agent = agent_of(wires, entity);
    return agent != NULL ? agent->machine : NULL;
}

const char *eb_state_of(const eb_wires *wires, eb_address entity) {
    const eb_agent *agent = agent_of(wires, entity);
    return agent != NULL ? agent->stage->name : NULL;
}

eb_status eb_tick_machines(eb_wires *wires, double seconds) {
    if (wires == NULL || !(seconds >= 0 && seconds <= DBL_MAX)) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, EB_WORLD,
                               "a tick's length must be finite and not negative");
    }
    eb_machine_tick event = {seconds};
    return wires->playing && wires->machines != NULL
               ? eb_deliver(wires->bus, EB_WORLD, eb_machine_tick, &event)
               : EB_OK;
}
