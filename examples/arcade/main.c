// Arrows or WASD move, Space attacks, R restarts, F5 saves, F9 loads and Escape quits. A gamepad
// works too.
//
//     examples/run arcade [--record FILE | --replay FILE] [LEVEL]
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

// Says how the game went, and whether a replay was true to its recording.
static bool report(const game *self) {
    const eb_replay_report replay = eb_replay_progress(self->bus);
    SDL_Log("%d of %d gems, %d health left", self->collected, self->gems, self->hero->health);
    if (self->replay != NULL && replay.departed == 0) {
        SDL_Log("%d frames replayed as they were recorded", (int)replay.frames);
    }
    return replay.departed == 0 && replay.status == EB_OK;
}

int main(int argc, char **argv) {
    const char *level = ARCADE_LEVEL;
    const char *path = NULL;
    bool (*start)(game *self, const char *path) = NULL;
    for (int i = 1; i < argc; i++) {
        const bool record = SDL_strcmp(argv[i], "--record") == 0;
        if ((record || SDL_strcmp(argv[i], "--replay") == 0) && i + 1 < argc && start == NULL) {
            start = record ? game_record : game_replay;
            path = argv[++i];
        } else if (argv[i][0] != '-') {
            level = argv[i];
        } else {
            SDL_Log("usage: arcade [--record FILE | --replay FILE] [LEVEL]");
            return 2;
        }
    }
    static game self;
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    bool fine = false;
    if (SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMEPAD) &&
        SDL_CreateWindowAndRenderer("libeventbus arcade", WIDTH, HEIGHT, SDL_WINDOW_RESIZABLE,
                                    &window, &renderer)) {
        SDL_SetRenderLogicalPresentation(renderer, WIDTH, HEIGHT,
                                         SDL_LOGICAL_PRESENTATION_LETTERBOX);
        fine = game_open(&self, level) && (start == NULL || start(&self, path));
        if (fine) {
            play(&self, renderer);
            fine = report(&self);
        }
        game_close(&self);
    } else {
        SDL_Log("cannot open a window: %s", SDL_GetError());
    }
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return fine ? 0 : 1;
}
