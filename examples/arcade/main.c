// Arrows or WASD move, Space attacks, R restarts and Escape quits. A gamepad works too.
//
//     examples/run arcade [LEVEL]
#include "game.h"

#include <SDL3/SDL_main.h>

static void play(game *self, SDL_Renderer *renderer) {
    const Uint64 step = (Uint64)(STEP * SDL_NS_PER_SECOND);
    Uint64 played = SDL_GetTicksNS();
    while (!self->quit) {
        // Steps are fixed. A slow frame takes several, and a long stall is skipped.
        const Uint64 now = SDL_GetTicksNS();
        for (played = now > played + 15 * step ? now : played; played <= now; played += step) {
            game_step(self);
        }
        if (!self->suspended) {
            game_draw(self, renderer);
            SDL_RenderPresent(renderer);
        }
        const Uint64 drawn = SDL_GetTicksNS();
        SDL_DelayNS(played > drawn ? played - drawn : 0);
    }
}

int main(int argc, char **argv) {
    static game self;
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    bool opened = false;
    if (SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMEPAD) &&
        SDL_CreateWindowAndRenderer("libeventbus arcade", WIDTH, HEIGHT, SDL_WINDOW_RESIZABLE,
                                    &window, &renderer)) {
        SDL_SetRenderLogicalPresentation(renderer, WIDTH, HEIGHT,
                                         SDL_LOGICAL_PRESENTATION_LETTERBOX);
        opened = game_open(&self, argc > 1 ? argv[1] : ARCADE_LEVEL);
        if (opened) {
            play(&self, renderer);
            SDL_Log("%d of %d gems, %d health left", self.collected, self.gems, self.hero->health);
        }
        game_close(&self);
    } else {
        SDL_Log("cannot open a window: %s", SDL_GetError());
    }
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return opened ? 0 : 1;
}
