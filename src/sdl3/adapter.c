// The adapter's state: the event watch, and the gamepads that it holds open.
#include "translate.h"

#include <eventbus/layer.h>

#include <SDL3/SDL.h>

enum { LIFECYCLE_TYPES = SDL_EVENT_DID_ENTER_FOREGROUND - SDL_EVENT_TERMINATING + 1 };

// Held by id, because SDL_Quit() frees the SDL_Gamepad and an id is never reused.
typedef struct gamepad {
    struct gamepad *next;
    SDL_JoystickID id;
} gamepad;

struct eb_sdl3 {
    eb_bus *bus;
    SDL_ThreadID thread;
    gamepad *gamepads;
    SDL_PropertiesID session; // Zero while the watch is not in place.
    // Lifecycle events not yet delivered, oldest first and one of each type. They do not go
    // through an inbox, where a later one that must be delivered at once would overtake them.
    SDL_SpinLock lock;
    size_t waiting_count;
    Uint32 waiting[LIFECYCLE_TYPES];
};

static eb_status update(void *state, double seconds);
static void close_adapter(void *state);
static const eb_layer layer = {.update = update, .close = close_adapter};

static eb_status first_error(eb_status first, eb_status next) {
    return first < 0 || next > 0 ? first : next;
}

// The lock must be held.
static void stop_waiting(eb_sdl3 *adapter, Uint32 type) {
    size_t kept = 0;
    for (size_t i = 0; i < adapter->waiting_count; i++) {
        if (adapter->waiting[i] != type) {
            adapter->waiting[kept++] = adapter->waiting[i];
        }
    }
    adapter->waiting_count = kept;
}

// An observer may destroy the adapter, so it is looked up anew after each delivery.
static eb_status deliver_waiting(eb_bus *bus) {
    eb_status status = EB_OK;
    for (eb_sdl3 *adapter; (adapter = eb_attached(bus, &layer)) != NULL;) {
        SDL_LockSpinlock(&adapter->lock);
        const Uint32 type = adapter->waiting_count != 0 ? adapter->waiting[0] : 0;
        stop_waiting(adapter, type);
        SDL_UnlockSpinlock(&adapter->lock);
        if (type == 0) {
            break;
        }
        status = first_error(status, eb_sdl3_translate(bus, &(SDL_Event){.type = type}));
    }
    return status;
}

// Any thread. SDL holds a lock over its watches, so removing this one waits for a call to end.
static bool SDLCALL watch(void *state, SDL_Event *event) {
    eb_sdl3 *adapter = state;
    if (eb_sdl3_is_lifecycle(event->type)) {
        const bool at_home = SDL_GetCurrentThreadID() == adapter->thread;
        SDL_LockSpinlock(&adapter->lock);
        stop_waiting(adapter, event->type);
        adapter->waiting[adapter->waiting_count++] = event->type;
        SDL_UnlockSpinlock(&adapter->lock);
        if (at_home) {
            deliver_waiting(adapter->bus);
        }
    }
    return true;
}

static void SDLCALL end_session(void *state, void *value) {
    (void)value;
    ((eb_sdl3 *)state)->session = 0;
}

static void stop_watching(eb_sdl3 *adapter) {
    if (adapter->session != 0) {
        SDL_RemoveEventWatch(watch, adapter);
        SDL_DestroyProperties(adapter->session);
        adapter->session = 0;
        SDL_QuitSubSystem(SDL_INIT_EVENTS);
    }
}

// SDL drops its watches when its events shut down, and tells nobody. The adapter holds the events
// open, so that only SDL_Quit() can do it, and learns of that call because it frees all properties.
static bool keep_watching(eb_sdl3 *adapter) {
    if (adapter->session != 0 || SDL_WasInit(SDL_INIT_EVENTS) == 0) {
        return adapter->session != 0;
    }
    const SDL_PropertiesID session = SDL_CreateProperties();
    if (!SDL_SetPointerPropertyWithCleanup(session, "adapter", adapter, end_session, adapter) ||
        !SDL_InitSubSystem(SDL_INIT_EVENTS)) {
        SDL_DestroyProperties(session);
        return false;
    }
    adapter->session = session;
    if (!SDL_AddEventWatch(watch, adapter)) {
        stop_watching(adapter);
    }
    return adapter->session != 0;
}

static eb_status update(void *state, double seconds) {
    (void)seconds;
    keep_watching(state);
    return deliver_waiting(((eb_sdl3 *)state)->bus);
}

static gamepad **find_gamepad(eb_sdl3 *adapter, SDL_JoystickID id) {
    gamepad **link = &adapter->gamepads;
    while (*link != NULL && (*link)->id != id) {
        link = &(*link)->next;
    }
    return link;
}

// SDL reports buttons and axes only for an open gamepad. It counts opens, so the host may too.
static eb_status open_gamepad(eb_sdl3 *adapter, SDL_JoystickID id) {
    if (*find_gamepad(adapter, id) != NULL) {
        return EB_OK;
    }
    gamepad *held = eb_allocate(adapter->bus, sizeof *held, _Alignof(gamepad));
    if (held == NULL) {
        return eb_log(adapter->bus, EB_ERR_MEMORY, NULL, EB_WORLD,
                      "no memory to open gamepad %" SDL_PRIu32, id);
    }
    if (SDL_OpenGamepad(id) == NULL) {
        eb_release(adapter->bus, held, sizeof *held, _Alignof(gamepad));
        return eb_log(adapter->bus, EB_ERR_IO, NULL, EB_WORLD,
                      "cannot open gamepad %" SDL_PRIu32 ": %s", id, SDL_GetError());
    }
    *held = (gamepad){adapter->gamepads, id};
    adapter->gamepads = held;
    return EB_OK;
}

// This goes by what is plugged in now, since a gamepad may be gone before its event is read.
static eb_status open_gamepads(eb_sdl3 *adapter) {
    int count = 0;
    SDL_JoystickID *ids = SDL_GetGamepads(&count);
    eb_status status = EB_OK;
    for (int i = 0; ids != NULL && i < count; i++) {
        status = first_error(status, open_gamepad(adapter, ids[i]));
    }
    SDL_free(ids);
    return status;
}

static void close_gamepad(eb_sdl3 *adapter, gamepad **link) {
    gamepad *held = *link;
    if (held != NULL) {
        *link = held->next;
        SDL_CloseGamepad(SDL_GetGamepadFromID(held->id));
        eb_release(adapter->bus, held, sizeof *held, _Alignof(gamepad));
    }
}

static void close_adapter(void *state) {
    eb_sdl3 *adapter = state;
    stop_watching(adapter);
    while (adapter->gamepads != NULL) {
        close_gamepad(adapter, &adapter->gamepads);
    }
    eb_release(adapter->bus, adapter, sizeof *adapter, _Alignof(eb_sdl3));
}

eb_sdl3 *eb_sdl3_create(eb_bus *bus) {
    if (bus == NULL) {
        return NULL;
    }
    if (SDL_WasInit(SDL_INIT_EVENTS) == 0) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "call SDL_Init() before eb_sdl3_create()");
        return NULL;
    }
    if (eb_attached(bus, &layer) != NULL) {
        eb_log(bus, EB_ERR_DUPLICATE, NULL, EB_WORLD, "the bus has an SDL3 adapter already");
        return NULL;
    }
    eb_sdl3 *adapter = eb_allocate(bus, sizeof *adapter, _Alignof(eb_sdl3));
    if (adapter != NULL) {
        *adapter = (eb_sdl3){.bus = bus, .thread = SDL_GetCurrentThreadID()};
        if (eb_attach(bus, &layer, adapter) == EB_OK && keep_watching(adapter) &&
            open_gamepads(adapter) != EB_ERR_MEMORY) {
            return adapter;
        }
        eb_sdl3_destroy(adapter);
    }
    eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "no memory for the SDL3 adapter");
    return NULL;
}

void eb_sdl3_destroy(eb_sdl3 *adapter) {
    if (adapter != NULL) {
        eb_detach(adapter->bus, &layer, adapter);
        close_adapter(adapter);
    }
}

eb_status eb_sdl3_emit(eb_sdl3 *adapter, const SDL_Event *event) {
    if (adapter == NULL) {
        return EB_ERR_ARGUMENT;
    }
    eb_bus *bus = adapter->bus;
    if (event == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the SDL event is NULL");
    }
    if (eb_sdl3_is_lifecycle(event->type)) {
        return EB_OK;
    }
    keep_watching(adapter);
    eb_status status = EB_OK;
    if (event->type == SDL_EVENT_GAMEPAD_ADDED) {
        status = open_gamepads(adapter);
    } else if (event->type == SDL_EVENT_GAMEPAD_REMOVED) {
        close_gamepad(adapter, find_gamepad(adapter, event->gdevice.which));
    }
    // Waiting events come second, since their observers could pump and so free this one's text.
    const eb_status emitted = eb_sdl3_translate(bus, event);
    status = first_error(status, deliver_waiting(bus));
    return status < 0 ? status : emitted;
}

eb_status eb_sdl3_poll(eb_sdl3 *adapter) {
    if (adapter == NULL) {
        return EB_ERR_ARGUMENT;
    }
    eb_bus *bus = adapter->bus;
    keep_watching(adapter);
    eb_status status = deliver_waiting(bus);
    SDL_Event event;
    // The pump itself can run an observer, through the watch.
    while (eb_attached(bus, &layer) != NULL && SDL_PollEvent(&event)) {
        adapter = eb_attached(bus, &layer);
        status = adapter != NULL ? first_error(status, eb_sdl3_emit(adapter, &event)) : status;
    }
    return status;
}
