// From one SDL event to one platform event. This part keeps no state.
#ifndef EB_SDL3_TRANSLATE_H
#define EB_SDL3_TRANSLATE_H

#include <eventbus/sdl3.h>

// Whether SDL hands events of this type to watches rather than to its queue.
bool eb_sdl3_is_lifecycle(Uint32 type);

// Emits the event's counterpart, if it has one.
eb_status eb_sdl3_translate(eb_bus *bus, const SDL_Event *event);

#endif
