/// @file
/// Platform events from SDL3. Link with `eventbus-sdl3`.
///
/// Every call is for SDL's main thread, which must be the bus's thread too. An observer may call
/// everything here.
#ifndef EVENTBUS_SDL3_H
#define EVENTBUS_SDL3_H

#include <eventbus/platform.h>

#include <SDL3/SDL_events.h>

EB_BEGIN_C

/// Connects SDL to one bus.
typedef struct eb_sdl3 eb_sdl3;

/// Makes the bus's adapter, or returns NULL. Call it after SDL_Init(). It opens the gamepads that
/// are plugged in, now and later.
///
/// From now on lifecycle events arrive by themselves. One that SDL raises on this thread is
/// delivered at once, since the program may not run again. One from another thread waits for the
/// next eb_sdl3_emit(), eb_sdl3_poll() or eb_update(). The same calls make them go on after
/// SDL_Quit() and SDL_Init().
///
/// SDL holds its event lock while it raises one. An observer that waits for a thread which then
/// calls SDL_PushEvent() never wakes.
EB_API eb_sdl3 *eb_sdl3_create(eb_bus *bus);

/// Frees the adapter and closes the gamepads that it opened, before or after SDL_Quit().
/// Destroying the bus does this too. NULL is ignored.
EB_API void eb_sdl3_destroy(eb_sdl3 *adapter);

/// Emits the platform event for one SDL event, and gives the emit's status: EB_STOPPED tells a
/// host that an observer consumed it. An event that has no counterpart gives EB_OK.
///
/// Lifecycle events are passed over without touching the bus, so none is heard twice, and
/// SDL_AppEvent() may hand them over on any thread.
EB_API eb_status eb_sdl3_emit(eb_sdl3 *adapter, const SDL_Event *event);

/// Empties SDL's queue through eb_sdl3_emit(), and gives the first error. This suits a host that
/// needs no SDL event of another kind.
EB_API eb_status eb_sdl3_poll(eb_sdl3 *adapter);

EB_END_C

#endif
