// An outside program on the SDL3 adapter. It succeeds if SDL's quit event reaches the bus.
#include <eventbus/eventbus.h>
#include <eventbus/sdl3.h>

#include <SDL3/SDL_init.h>

static void note(eb_on_quit *event, eb_context *ctx) {
    (void)event;
    *(bool *)ctx->user = true;
}

int main(void) {
    bool heard = false;
    SDL_Init(SDL_INIT_EVENTS);
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, EB_WORLD, eb_on_quit, note, .user = &heard);
    eb_sdl3_emit(eb_sdl3_create(bus), &(SDL_Event){.type = SDL_EVENT_QUIT});
    eb_bus_destroy(bus);
    SDL_Quit();
    return heard ? 0 : 1;
}
