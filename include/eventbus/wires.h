/// @file
/// Wires: behaviour as data. A wire is a row on an entity: on this event, run that action there.
///
/// This page is the tour. Every call belongs to the bus's thread, and an observer, a guard or an
/// action may make any of them. To read rows from files, see <eventbus/json.h>.
#ifndef EVENTBUS_WIRES_H
#define EVENTBUS_WIRES_H

#include <eventbus/eventbus.h>

// Your engine keeps its entities. Lend the wires their names and properties, and say when one
// appears, is renamed or moves. Their parents come from the bus's `parent_of`.
//
//     eb_wires *wires = eb_wires_create(bus, &(eb_wires_desc){.name_of = name_of});
//     eb_wires_track(wires, door);
//     eb_wires_play(wires, true);
#include <eventbus/wires/host.h>

// Register what rows may do. Declared parameters arrive checked and converted.
//
//     static void award(const eb_action_context *ctx) {
//         add_gold(ctx->host, ctx->entity, ctx->params[0].number);
//     }
//
//     eb_param amount = {.name = "amount", .type = EB_PARAM_NUMBER, .required = true};
//     eb_register_action(wires, &(eb_action){.name = "game.award", .run = award,
//                                            .params = &amount, .param_count = 1});
#include <eventbus/wires/action.h>

// Give an entity rows. A target is a name, and the nearest entity that has it is meant.
//
//     eb_add_wire(wires, chest, &(eb_wire){.event = "click", .target = "Hero",
//                                          .action = "game.award", .arg = "15", .once = true});
#include <eventbus/wires/row.h>

// Rows hear any event of the bus. Those of user interfaces and physics are declared for you.
//
//     eb_emit_ui(bus, chest, eb_on_click, .x = 4, .y = 9);
//     eb_emit_trigger_enter(bus, doorway, hero);
#include <eventbus/wires/events.h>

// A row has no logic. For that it fires a trigger or sets a value, and a state machine decides.
//
//     eb_blackboard_fire(eb_blackboard_of(wires, sentry), "alarm");
//     eb_update(bus, seconds);
#include <eventbus/wires/blackboard.h>
#include <eventbus/wires/machine.h>

#endif
