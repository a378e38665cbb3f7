/// @file
/// libeventbus: typed, in-process event buses for game engines.
///
/// This page is the tour. Each header below documents its calls in full.
///
/// Three rules hold throughout. A bus belongs to one thread at a time. An observer may call
/// anything but eb_bus_destroy() and eb_load(). A call that fails changes nothing, returns a
/// negative eb_status or a zero handle, and tells the bus's log why.
#ifndef EVENTBUS_EVENTBUS_H
#define EVENTBUS_EVENTBUS_H

// Declare each event once, in a header. A third item is the field's default.
//
//     EB_EVENT(Damaged, "game.Damaged", (float, amount), (const char *, source, "unknown"));
#include <eventbus/event.h>

// Make a bus. An eb_bus_desc can lend it your allocator, your log and your entity hierarchy.
//
//     eb_bus *bus = eb_bus_create(NULL);
//     eb_bus_destroy(bus);
#include <eventbus/bus.h>

// Observe a type at an address: an entity's id, EB_WORLD, or EB_ANY for all of them. The callback
// borrows the event, and may write to it.
//
//     static void hurt(Damaged *event, eb_context *ctx) {
//         ((Hero *)ctx->user)->health -= event->amount;
//     }
//
//     eb_observer observer = eb_observe(bus, player, Damaged, hurt, .user = hero);
//     eb_unobserve(bus, observer);
#include <eventbus/observer.h>

// Or let a subscription own the observer. It may outlive the bus.
//
//     EB_SCOPED eb_subscription hud = eb_subscribe(bus, player, Damaged, hurt, .user = hero);
#include <eventbus/subscription.h>

// Deliver now: from fields, from your own instance, or up through the entity's ancestors.
//
//     eb_emit(bus, player, Damaged, .amount = 15);
//     Damaged hit = eb_make(Damaged, 3, "fire");
//     eb_deliver(bus, player, Damaged, &hit);
//     eb_bubble(bus, player, Damaged, &hit);
#include <eventbus/emit.h>

// Or deliver later. The queue keeps a copy of the event and of its strings.
//
//     eb_enqueue(bus, player, Damaged, .amount = 3);
//     eb_dispatch_queued(bus);
#include <eventbus/queue.h>

// Tell the bus when an entity ends. Its observers, what it owns and what waits for it go too.
//
//     eb_despawn(bus, player);
#include <eventbus/entity.h>

// Call eb_update() once a frame. It dispatches the queue, after these have had their turn.
//
//     eb_post(inbox, EB_WORLD, Loaded, .path = path);          // from any thread
//     eb_enqueue_after(bus, 2.5, door, Close, .slam = true);
//     eb_watch(bus, walk_finished, show_dialog, .user = hero);
//     eb_update(bus, seconds);
#include <eventbus/inbox.h>
#include <eventbus/pending.h>
#include <eventbus/timer.h>
#include <eventbus/update.h>
#include <eventbus/watcher.h>

// Hit a crowd in one call, or keep only the newest of a burst.
//
//     eb_emit_each(bus, victims, count, Damaged, .amount = 40);
//     eb_enqueue_many(bus, victims, count, Damaged, hits);
//     eb_enqueue_latest(bus, panel, Resized, .width = width);
#include <eventbus/batch.h>

// Let a system loop over a type's events, and take no call for each.
//
//     eb_reader *reader = eb_reader_create(bus, Damaged);
//     const Damaged *hits = eb_read(reader, Damaged, &count, &targets);
#include <eventbus/reader.h>

// Emit an event and keep it, for observers that come late.
//
//     eb_retain(bus, player, Gold, .amount = 215);
//     eb_observe(bus, player, Gold, show, .catch_up = true);
#include <eventbus/retained.h>

// For engines and tools: a type's storage, fibers and longjmp, types made at run time, and
// layers of your own.
#include <eventbus/fiber.h>
#include <eventbus/layer.h>
#include <eventbus/storage.h>
#include <eventbus/value.h>

// Include the rest where you need it:
//
//     <eventbus/save.h>, <eventbus/replay.h>     saves, rollback and replays
//     <eventbus/wires.h>, <eventbus/json.h>      behaviour as data, and its files
//     <eventbus/tables.h>, <eventbus/enet.h>     events between a server and its clients
//     <eventbus/platform.h>, <eventbus/sdl3.h>   keys, mice, gamepads and windows
//     <eventbus/trace.h>, <eventbus/dump.h>      what fired, and why something did not
//     <eventbus/eventbus.hpp>, <eventbus/lua.h>  C++ and Lua on the same bus

#endif
