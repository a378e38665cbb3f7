/// @file
/// libeventbus for C++17: lambdas as observers, any movable type as an event, and RAII.
///
/// Each call is the C call that it names, with that call's rules on threads, observers and errors.
/// A failure is a negative status or an empty handle, and a line in the bus's log. The only
/// exceptions that come out are those of your own code: the first one that a callback throws is
/// thrown again by the call that ran it. If that call was not made from C++, it is logged.
#ifndef EVENTBUS_EVENTBUS_HPP
#define EVENTBUS_EVENTBUS_HPP

// Make an event of a type.
//
//     struct Chat { std::string text; };
//     EB_CPP_EVENT(Chat, "game.Chat");
#include <eventbus/event.hpp>

// Observe it, and send it: now, at the next update, or after a delay.
//
//     eb::Bus bus;
//     eb::Subscription sub = bus.on<Chat>([&](const Chat &chat) { log.push_back(chat.text); });
//     bus.emit(Chat{"hi"});
//     bus.enqueue_after(2.5, EB_WORLD, Chat{"still there?"}, eb::Schedule().repeat());
//     bus.update(seconds);
#include <eventbus/bus.hpp>
#include <eventbus/observer.hpp>
#include <eventbus/timer.hpp>

// A system can loop over a frame's events.
//
//     eb::Reader<Chat> chats(bus);
//     for (auto [target, chat] : chats.read()) { show(target, chat.text); }
#include <eventbus/reader.hpp>

// Other threads post.
//
//     eb::Inbox inbox(bus, 4096);
//     inbox.post(EB_WORLD, Chat{"loaded"});
#include <eventbus/inbox.hpp>

// The other layers have a header each: save.hpp, replay.hpp, wires.hpp, tables.hpp and enet.hpp.

#endif
