// Platform events, folded into state or turned into the game's own events. The game learns of
// input in no other way, so a replay or a test can emit the same events.
#include "game.h"

static void key_down(eb_on_key_down *event, eb_context *ctx) {
    game *self = ctx->user;
    if (event->repeat || event->key >= SDL_arraysize(self->held)) {
        return;
    }
    self->held[event->key] = true;
    if (event->key == EB_KEY_SPACE) {
        eb_emit(ctx->bus, self->hero->entity, Pulse);
    } else if (event->key == EB_KEY_R) {
        eb_emit(ctx->bus, EB_WORLD, Restart);
    } else if (event->key == EB_KEY_F5 || event->key == EB_KEY_F9) {
        self->wish = event->key == EB_KEY_F5 ? QUICK_SAVE : QUICK_LOAD;
    } else if (event->key == EB_KEY_ESCAPE) {
        eb_emit(ctx->bus, EB_WORLD, eb_on_quit);
    }
}

static void key_up(eb_on_key_up *event, eb_context *ctx) {
    game *self = ctx->user;
    if (event->key < SDL_arraysize(self->held)) {
        self->held[event->key] = false;
    }
}

static void button_down(eb_on_gamepad_button_down *event, eb_context *ctx) {
    const game *self = ctx->user;
    if (event->button == EB_GAMEPAD_SOUTH) {
        eb_emit(ctx->bus, self->hero->entity, Pulse);
    } else if (event->button == EB_GAMEPAD_START) {
        eb_emit(ctx->bus, EB_WORLD, Restart);
    }
}

static void axis(eb_on_gamepad_axis *event, eb_context *ctx) {
    if (event->axis <= EB_AXIS_LEFT_Y) {
        ((game *)ctx->user)->stick[event->axis] = SDL_fabsf(event->value) > .25F ? event->value : 0;
    }
}

static void suspend(eb_on_suspended *event, eb_context *ctx) {
    (void)event;
    ((game *)ctx->user)->suspended = true;
}

static void resume(eb_on_resumed *event, eb_context *ctx) {
    (void)event;
    ((game *)ctx->user)->suspended = false;
}

static void quit(eb_on_quit *event, eb_context *ctx) {
    (void)event;
    ((game *)ctx->user)->quit = true;
}

void input_observe(game *self) {
    eb_observe(self->bus, EB_WORLD, eb_on_key_down, key_down, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_key_up, key_up, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_gamepad_button_down, button_down, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_gamepad_axis, axis, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_suspended, suspend, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_resumed, resume, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_quit, quit, .user = self);
}

void input_take(game *self) {
    if (self->replay == NULL) {
        eb_sdl3_poll(self->input);
        return;
    }
    // The bus holds live input back, so the viewer's wish to leave has to go around it.
    for (SDL_Event event; SDL_PollEvent(&event);) {
        self->quit |= event.type == SDL_EVENT_QUIT ||
                      (event.type == SDL_EVENT_KEY_DOWN && event.key.key == SDLK_ESCAPE);
    }
    self->quit |= !eb_replay_next(self->bus, NULL);
}

static float either(const game *self, enum eb_key letter, enum eb_key arrow) {
    return self->held[letter] || self->held[arrow] ? 1 : 0;
}

SDL_FPoint input_direction(const game *self) {
    const float x =
        self->stick[0] + either(self, EB_KEY_D, EB_KEY_RIGHT) - either(self, EB_KEY_A, EB_KEY_LEFT);
    const float y =
        self->stick[1] + either(self, EB_KEY_S, EB_KEY_DOWN) - either(self, EB_KEY_W, EB_KEY_UP);
    const float length = SDL_max(1, SDL_sqrtf(x * x + y * y));
    return (SDL_FPoint){x / length, y / length};
}
