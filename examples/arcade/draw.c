// The picture. It only reads the game, and uses no image or font files.
#include "game.h"

typedef SDL_FColor colour;

static const colour NIGHT = {.035F, .04F, .085F, 1};
static const colour FLOOR = {.07F, .085F, .16F, 1};
static const colour STONE = {.17F, .2F, .35F, 1};
static const colour MIST = {.5F, .57F, .78F, 1};
static const colour WHITE = {1, 1, 1, 1};
static const colour CYAN = {.25F, .85F, 1, 1};
static const colour GOLD = {1, .8F, .25F, 1};
static const colour GREEN = {.35F, .95F, .55F, 1};
static const colour RED = {1, .3F, .42F, 1};
static const colour VIOLET = {.72F, .42F, 1, 1};

enum { ROUND = 32, TOP = 48, BOTTOM = 500, TILE = 32 };

static colour faded(colour c, float alpha) {
    return (colour){c.r, c.g, c.b, alpha};
}

static colour mix(colour a, colour b, float t) {
    return (colour){a.r + (b.r - a.r) * t, a.g + (b.g - a.g) * t, a.b + (b.b - a.b) * t, a.a};
}

static void box(SDL_Renderer *to, float x, float y, float w, float h, colour c) {
    SDL_SetRenderDrawColorFloat(to, c.r, c.g, c.b, c.a);
    SDL_RenderFillRect(to, &(SDL_FRect){x - w / 2, y - h / 2, w, h});
}

// The band between two regular polygons, shaded from the inner colour to the outer.
static void band(SDL_Renderer *to, float x, float y, int sides, float inner, colour inside,
                 float outer, colour outside) {
    SDL_Vertex corners[2 * ROUND];
    int triangles[6 * ROUND];
    for (int i = 0; i < 2 * sides; i++) {
        const float angle = SDL_PI_F * (float)(i & ~1) / (float)sides;
        const float radius = i & 1 ? outer : inner;
        corners[i] = (SDL_Vertex){{x + radius * SDL_sinf(angle), y - radius * SDL_cosf(angle)},
                                  i & 1 ? outside : inside,
                                  {0, 0}};
        for (int corner = 0; corner < 3; corner++) {
            triangles[3 * i + corner] = (i + corner) % (2 * sides);
        }
    }
    SDL_RenderGeometry(to, NULL, corners, 2 * sides, triangles, 6 * sides);
}

// A polygon that is lighter in the middle, with a soft edge.
static void shape(SDL_Renderer *to, float x, float y, int sides, float radius, colour c) {
    band(to, x, y, sides, 0, mix(c, WHITE, (c.r + c.g + c.b) / 5), radius, c);
    band(to, x, y, sides, radius, c, radius + 1.5F, faded(c, 0));
}

static void glow(SDL_Renderer *to, float x, float y, float radius, colour c) {
    band(to, x, y, ROUND, 0, faded(c, .42F), radius * .45F, faded(c, .12F));
    band(to, x, y, ROUND, radius * .45F, faded(c, .12F), radius, faded(c, 0));
}

static float text_width(const char *line, float scale) {
    return (float)SDL_strlen(line) * SDL_DEBUG_TEXT_FONT_CHARACTER_SIZE * scale;
}

static void text(SDL_Renderer *to, float x, float y, float scale, colour c, const char *line) {
    SDL_SetRenderDrawColorFloat(to, c.r, c.g, c.b, c.a);
    SDL_SetRenderScale(to, scale, scale);
    SDL_RenderDebugText(to, x / scale, y / scale, line);
    SDL_SetRenderScale(to, 1, 1);
}

static void eyes(SDL_Renderer *to, const body *b) {
    const float speed = SDL_max(1, SDL_sqrtf(b->dx * b->dx + b->dy * b->dy));
    for (int side = -1; side <= 1; side += 2) {
        const float x = b->x + (float)side * 5 + b->dx / speed * 3;
        box(to, x, b->y - 2 + b->dy / speed * 3, 4, 7, NIGHT);
    }
}

static void draw_floor(const game *self, SDL_Renderer *to) {
    box(to, WIDTH / 2.F, (TOP + BOTTOM) / 2.F, WIDTH - 32, BOTTOM - TOP, FLOOR);
    for (int x = TILE; x < WIDTH - 16; x += TILE) {
        box(to, (float)x, (TOP + BOTTOM) / 2.F, 1, BOTTOM - TOP, faded(MIST, .06F));
    }
    for (int y = TOP + TILE / 2; y < BOTTOM; y += TILE) {
        box(to, WIDTH / 2.F, (float)y, WIDTH - 32, 1, faded(MIST, .06F));
    }

    // A cable for each button that has a row, to the entity that its first row acts on.
    eb_wires *wires = eb_scene_wires(self->scene);
    for (const body *from = self->bodies; from != self->bodies + MAX_BODIES; from++) {
        const eb_wire *row = from->kind == BUTTON ? eb_get_wire(wires, from->entity, 0) : NULL;
        const eb_address target = row != NULL ? eb_wires_find(wires, from->entity, row->target) : 0;
        for (const body *b = self->bodies; target != 0 && b != self->bodies + MAX_BODIES; b++) {
            if (b->kind != NOTHING && b->entity == target) {
                const colour c = faded(mix(RED, GREEN, from->fade), .45F);
                const float bend = b->x - 44;
                box(to, (from->x + bend) / 2, from->y, SDL_fabsf(bend - from->x), 2, c);
                box(to, bend, (from->y + b->y) / 2, 2, SDL_fabsf(b->y - from->y), c);
                box(to, (bend + b->x) / 2, b->y, b->x - bend, 2, c);
            }
        }
    }
}

static void draw_hero(const game *self, SDL_Renderer *to, const body *b) {
    if (self->pulse > 0) {
        const float reach = PULSE_RADIUS * (1 - self->pulse * self->pulse);
        const colour rim = faded(CYAN, SDL_min(.7F, self->pulse * 1.5F));
        band(to, b->x, b->y, ROUND, reach * .6F, faded(CYAN, 0), reach, rim);
        band(to, b->x, b->y, ROUND, reach, faded(WHITE, rim.a), reach + 3, faded(CYAN, 0));
    }
    if (eb_is_pending(self->bus, self->shield)) {
        band(to, b->x, b->y, ROUND, 15, faded(WHITE, 0), 22, faded(WHITE, .6F));
    }
    glow(to, b->x, b->y, 64, CYAN);
    shape(to, b->x, b->y, ROUND, 13, b->health > 0 ? mix(CYAN, RED, b->flash) : STONE);
    eyes(to, b);
}

static void draw_body(const game *self, SDL_Renderer *to, const body *b) {
    const colour signal = mix(RED, GREEN, b->fade);
    const float sway = SDL_sinf(self->time * 4 + (float)b->entity);
    const float leaf = b->h / 2 * (1 - b->fade * .85F);
    switch (b->kind) {
    case BUTTON:
        glow(to, b->x, b->y, 60, signal);
        shape(to, b->x, b->y, 8, 22, STONE);
        shape(to, b->x, b->y, ROUND, 13 - 3 * b->fade, signal);
        break;
    case DOOR:
        glow(to, b->x, b->y, 84, signal);
        box(to, b->x, b->y - (b->h - leaf) / 2, b->w - 6, leaf - 1, signal);
        box(to, b->x, b->y + (b->h - leaf) / 2, b->w - 6, leaf - 1, signal);
        break;
    case WALL:
        box(to, b->x, b->y, b->w, b->h, STONE);
        box(to, b->x, b->y, b->w - 6, b->h - 6, mix(STONE, NIGHT, .35F));
        break;
    case GEM:
        glow(to, b->x, b->y, 46, GOLD);
        shape(to, b->x, b->y + 3 * sway, 4, 13, GOLD);
        shape(to, b->x, b->y + 3 * sway, 4, 5, WHITE);
        break;
    case TURRET:
        glow(to, b->x, b->y, 48, RED);
        box(to, b->x + b->dx / 16, b->y + b->dy / 16, 10, 10, MIST);
        shape(to, b->x, b->y, 6, 16, mix(STONE, WHITE, b->flash));
        shape(to, b->x, b->y, ROUND, 6, RED);
        break;
    case SLIME:
        glow(to, b->x, b->y, 48, VIOLET);
        shape(to, b->x, b->y, 7, 11 + 2 * (float)b->health + sway, mix(VIOLET, WHITE, b->flash));
        eyes(to, b);
        break;
    case BOLT:
        for (int i = 5; i >= 0; i--) {
            const float age = (float)i / 6;
            shape(to, b->x - b->dx * age / 8, b->y - b->dy * age / 8, 8, 5 - 3 * age,
                  faded(RED, 1 - age));
        }
        glow(to, b->x, b->y, 28, RED);
        break;
    default:
        draw_hero(self, to, b);
    }
}

static void draw_panels(const game *self, SDL_Renderer *to) {
    static const char help[] = "arrows move   space attacks   R restarts   F5 saves   F9 loads";
    for (int i = 0; i < HERO_HEALTH; i++) {
        shape(to, 30 + 26 * (float)i, 25, ROUND, 8, i < self->hero->health ? CYAN : STONE);
    }
    for (int i = 0; i < self->gems; i++) {
        shape(to, WIDTH - 30 - 26 * (float)i, 25, 4, 10, i < self->collected ? GOLD : STONE);
    }
    const eb_replay_report replay = eb_replay_progress(self->bus);
    char progress[80];
    SDL_snprintf(progress, sizeof progress,
                 replay.departed != 0 ? "replay: departed in frame %d" : "replay: frame %d",
                 (int)(replay.departed != 0 ? replay.departed : replay.frames));
    const char *line = self->replay != NULL ? progress : help;
    text(to, (WIDTH - text_width(line, 1)) / 2, 21, 1, replay.departed != 0 ? RED : MIST, line);

    text(to, 18, 517, 1, GREEN, "on the bus");
    float x = 122;
    for (int i = 0; i < FEED_LINES; i++) {
        text(to, x, 517, 1, mix(i == 0 ? WHITE : MIST, NIGHT, (float)i / 9), self->feed[i]);
        x += text_width(self->feed[i], 1) + 20;
    }

    if (self->outcome != PLAYING) {
        const char *title = self->outcome == WON ? "ALL GEMS FOUND" : "GAME OVER";
        box(to, WIDTH / 2.F, HEIGHT / 2.F, WIDTH, 110, faded(NIGHT, .88F));
        text(to, (WIDTH - text_width(title, 4)) / 2, HEIGHT / 2.F - 14, 4,
             self->outcome == WON ? GOLD : RED, title);
    }
}

void game_draw(const game *self, SDL_Renderer *renderer) {
    SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND);
    SDL_SetRenderDrawColorFloat(renderer, NIGHT.r, NIGHT.g, NIGHT.b, 1);
    SDL_RenderClear(renderer);
    draw_floor(self, renderer);
    for (int layer = BUTTON; layer < KINDS; layer++) {
        for (const body *b = self->bodies; b != self->bodies + MAX_BODIES; b++) {
            if (b->kind == (kind)layer) {
                draw_body(self, renderer, b);
            }
        }
    }
    draw_panels(self, renderer);
}
