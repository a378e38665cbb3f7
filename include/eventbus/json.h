/// @file
/// libeventbus-json: scenes, prefabs, rows and state machines in the Estella engine's formats.
///
/// Every call belongs to the bus's thread, and any callback may make it unless it says otherwise.
/// Errors and warnings go to the bus's log, with the file and the place in it.
#ifndef EVENTBUS_JSON_H
#define EVENTBUS_JSON_H

#include <eventbus/wires.h>

// With no engine, let a scene keep the entities. It makes its own bus and wires.
//
//     eb_scene *scene = eb_scene_create(&(eb_scene_desc){.root = "game"});
//     eb_scene_load(scene, "game/assets/scenes/main.esscene");
//     eb_wires *wires = eb_scene_wires(scene);
//     eb_wires_play(wires, true);
//     eb_emit_ui(eb_scene_bus(scene), eb_wires_find(wires, EB_WORLD, "Start"), eb_on_click);
//     eb_scene_destroy(scene);
#include <eventbus/json/scene.h>

// With an engine, read and write just the parts that are the wires' business.
//
//     eb_json_read_wires(wires, button, "[{\"event\": \"click\", \"action\": \"game.quit\"}]");
//     eb_set_machine(wires, sentry, eb_json_load_machine(wires, "ai/sentry.esfsm"));
#include <eventbus/json/parts.h>

#endif
