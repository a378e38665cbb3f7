// The rules. What the button and the gems do is not here: it is in level.esscene.
#include "game.h"

#include <eventbus/trace.h>

EB_EVENT(Fire, "arcade.Fire");
EB_EVENT(ShieldDown, "arcade.ShieldDown");

#define HERO_SPEED 210.0F
#define SHIELD_SECONDS 1.2

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is the name of a new variable.
#define FOR_BODIES(self, each)                                                                     \
    for (body *each = (self)->bodies; (each) != (self)->bodies + MAX_BODIES; (each)++)
// NOLINTEND(bugprone-macro-parentheses)

static body *add_body(game *self, body wanted) {
    FOR_BODIES(self, each) {
        if (each->kind == NOTHING) {
            *each = wanted;
            return each;
        }
    }
    eb_despawn(self->bus, wanted.entity);
    return NULL;
}

static body *body_of(game *self, eb_address entity) {
    FOR_BODIES(self, each) {
        if (each->kind != NOTHING && each->entity == entity) {
            return each;
        }
    }
    return NULL;
}

static eb_value property(const game *self, eb_address entity, const char *path) {
    eb_value value;
    eb_get_property(eb_scene_wires(self->scene), entity, path, &value);
    return value;
}

static float number(const game *self, eb_address entity, const char *path, double fallback) {
    return (float)eb_number_or(property(self, entity, path), fallback);
}

// Damage: observers at the victim's address, in order of priority.

static void shield(Damaged *event, eb_context *ctx) {
    (void)event;
    game *self = ctx->user;
    if (eb_is_pending(ctx->bus, self->shield) || self->outcome != PLAYING) {
        eb_stop(ctx);
    } else {
        self->shield = eb_enqueue_after(ctx->bus, SHIELD_SECONDS, ctx->address, ShieldDown);
    }
}

static void hurt(Damaged *event, eb_context *ctx) {
    body *victim = ctx->user;
    victim->health -= event->amount;
    victim->flash = 1;
    if (victim->health <= 0 && victim->kind != HERO) {
        eb_despawn(ctx->bus, ctx->address); // This takes its observers and its timer along.
    }
}

static void pulse(Pulse *event, eb_context *ctx) {
    (void)event;
    game *self = ctx->user;
    eb_address near[MAX_BODIES];
    size_t count = 0;
    if (self->pulse > 0 || self->outcome != PLAYING) {
        return;
    }
    self->pulse = 1;
    FOR_BODIES(self, each) {
        const float x = each->x - self->hero->x;
        const float y = each->y - self->hero->y;
        if (each->kind != NOTHING && each != self->hero &&
            SDL_sqrtf(x * x + y * y) < PULSE_RADIUS + each->w / 2) {
            near[count++] = each->entity;
        }
    }
    eb_emit_each(ctx->bus, near, count, Damaged); // Walls and gems just do not listen.
}

// A turret's repeating timer.
static void fire(Fire *event, eb_context *ctx) {
    (void)event;
    game *self = ctx->user;
    body bolt = *body_of(self, ctx->address);
    bolt.kind = BOLT;
    bolt.entity = eb_scene_spawn(self->scene, "Bolt", 0);
    bolt.w = bolt.h = 10;
    add_body(self, bolt);
}

// An action for the level's wires.
static void collect(const eb_action_context *ctx) {
    ((game *)ctx->host)->collected++;
    eb_despawn(ctx->bus, ctx->entity);
}

// The watcher that ends the game.

static bool is_over(void *user) {
    const game *self = user;
    return self->collected == self->gems || self->hero->health <= 0;
}

static void end(void *user) {
    game *self = user;
    self->outcome = self->hero->health > 0 ? WON : LOST;
}

// Entities come and go.

static kind kind_of(eb_value name) {
    static const char *const names[KINDS] = {
        [BUTTON] = "button", [DOOR] = "door",   [WALL] = "wall", [GEM] = "gem",
        [TURRET] = "turret", [SLIME] = "slime", [HERO] = "hero"};
    for (int i = 0; name.kind == EB_VALUE_STRING && i < KINDS; i++) {
        if (names[i] != NULL && SDL_strcmp(names[i], name.string) == 0) {
            return (kind)i;
        }
    }
    return NOTHING;
}

static void spawned(eb_on_spawn *event, eb_context *ctx) {
    game *self = ctx->user;
    const eb_address entity = event->entity;
    const kind wanted = kind_of(property(self, entity, "Body.kind"));
    if (wanted == NOTHING) {
        return;
    }
    body *added = add_body(self, (body){.kind = wanted,
                                        .entity = entity,
                                        .x = number(self, entity, "Body.x", 0),
                                        .y = number(self, entity, "Body.y", 0),
                                        .w = number(self, entity, "Body.w", 26),
                                        .h = number(self, entity, "Body.h", 26),
                                        .dx = number(self, entity, "Body.dx", 0),
                                        .dy = number(self, entity, "Body.dy", 0),
                                        .health = wanted == HERO ? HERO_HEALTH : 2});
    if (added == NULL) {
        return;
    }
    if (wanted == HERO || wanted == SLIME || wanted == TURRET) {
        eb_observe(ctx->bus, entity, Damaged, hurt, .user = added, .id = "health");
    }
    if (wanted == HERO) {
        self->hero = added;
        eb_observe(ctx->bus, entity, Damaged, shield, .user = self, .id = "shield", .priority = 1);
        eb_observe(ctx->bus, entity, Pulse, pulse, .user = self);
        eb_watch(ctx->bus, is_over, end, .user = self, .owner = entity);
    } else if (wanted == TURRET) {
        const Fire shot = eb_make(Fire);
        eb_observe(ctx->bus, entity, Fire, fire, .user = self);
        eb_enqueue_value_after(ctx->bus, number(self, entity, "Body.reload", 1), entity, Fire,
                               &shot, .repeat = true);
    }
    self->gems += wanted == GEM;
}

static void despawned(eb_on_despawn *event, eb_context *ctx) {
    body *gone = body_of(ctx->user, event->entity);
    if (gone != NULL) {
        gone->kind = NOTHING;
    }
}

bool game_restart(game *self) {
    eb_clear_entities(self->bus); // The observers at EB_WORLD stay.
    SDL_zeroa(self->bodies);
    self->hero = self->bodies;
    self->gems = self->collected = 0;
    self->outcome = PLAYING;
    if (eb_scene_load(self->scene, self->level) != EB_OK) {
        return false;
    }
    if (self->hero->kind != HERO) {
        eb_log(self->bus, EB_ERR_FORMAT, NULL, EB_WORLD, "%s has no hero", self->level);
    }
    return self->hero->kind == HERO;
}

static void restart(Restart *event, eb_context *ctx) {
    (void)event;
    game *self = ctx->user;
    self->quit |= !game_restart(self);
}

// Movement.

static bool overlap(const body *a, const body *b) {
    return SDL_fabsf(a->x - b->x) * 2 < a->w + b->w && SDL_fabsf(a->y - b->y) * 2 < a->h + b->h;
}

// Moves a body along one axis, unless a wall or a shut door is in the way.
static bool advance(game *self, body *mover, float *position, float speed) {
    const float before = *position;
    *position += speed * STEP;
    FOR_BODIES(self, each) {
        if ((each->kind == WALL || each->kind == DOOR) && !each->off && overlap(mover, each)) {
            *position = before;
            return false;
        }
    }
    return true;
}

static void move(game *self, body *mover) {
    const bool across = advance(self, mover, &mover->x, mover->dx);
    const bool down = advance(self, mover, &mover->y, mover->dy);
    if (mover->kind == SLIME) {
        mover->dx *= across ? 1 : -1;
        mover->dy *= down ? 1 : -1;
    } else if (mover->kind == BOLT && !(across && down)) {
        eb_despawn(self->bus, mover->entity);
    }
}

static void touch(game *self, body *other) {
    const bool was_touching = other->touching;
    other->touching = overlap(other, self->hero);
    if (other->touching && (other->kind == SLIME || other->kind == BOLT)) {
        eb_emit(self->bus, self->hero->entity, Damaged);
    } else if (other->touching && !was_touching) {
        eb_emit_trigger_enter(self->bus, other->entity, self->hero->entity);
    }
}

static float towards(float value, float goal, float seconds) {
    return value + SDL_clamp(goal - value, -STEP / seconds, STEP / seconds);
}

void game_step(game *self) {
    input_take(self);
    if (self->wish == QUICK_SAVE) {
        quick_save(self);
    } else if (self->wish == QUICK_LOAD) {
        quick_load(self);
    }
    self->wish = NO_WISH;
    if (self->suspended || self->quit) {
        return;
    }
    const SDL_FPoint direction = self->outcome == PLAYING ? input_direction(self) : (SDL_FPoint){0};
    self->hero->dx = direction.x * HERO_SPEED;
    self->hero->dy = direction.y * HERO_SPEED;
    FOR_BODIES(self, each) {
        if (each->kind == SLIME || each->kind == BOLT || each->kind == HERO) {
            move(self, each);
        } else if (each->kind == DOOR || each->kind == BUTTON) {
            each->off = eb_is_truthy(property(self, each->entity, "Body.off"));
        }
        if (each->kind != NOTHING && each != self->hero) {
            touch(self, each);
        }
        each->fade = towards(each->fade, each->off, .4F);
        each->flash = towards(each->flash, 0, .3F);
    }
    self->pulse = towards(self->pulse, 0, .35F);
    self->time += STEP;
    eb_update(self->bus, STEP);
}

// The feed under the arena is a profiler that only takes names. Bolts would drown the rest.

static uint64_t feed(void *user, const eb_zone *zone) {
    game *self = user;
    const char *name = eb_scene_name(self->scene, zone->address);
    char line[sizeof *self->feed];
    if (zone->observer.id != 0 || name == NULL || SDL_strcmp(name, "Bolt") == 0) {
        return 0;
    }
    const char *dot = SDL_strrchr(zone->event, '.');
    SDL_snprintf(line, sizeof line, "%s@%s", dot != NULL ? dot + 1 : zone->event, name);
    if (SDL_strcmp(line, self->feed[0]) != 0) {
        SDL_memmove(self->feed + 1, self->feed, sizeof self->feed - sizeof line);
        SDL_strlcpy(self->feed[0], line, sizeof line);
    }
    return 0;
}

static void feed_end(void *user, const eb_zone *zone, uint64_t token) {
    (void)user, (void)zone, (void)token;
}

bool game_open(game *self, const char *level) {
    *self = (game){.scene = eb_scene_create(&(eb_scene_desc){.host = self}), .level = level};
    if (self->scene == NULL) {
        return false;
    }
    eb_wires *wires = eb_scene_wires(self->scene);
    eb_register_action(wires, &(eb_action){.name = "arcade.collect", .run = collect});
    eb_wires_play(wires, true);
    self->bus = eb_scene_bus(self->scene);
    self->input = eb_sdl3_create(self->bus);
    input_observe(self);
    eb_observe(self->bus, EB_WORLD, eb_on_spawn, spawned, .user = self);
    eb_observe(self->bus, EB_WORLD, eb_on_despawn, despawned, .user = self);
    eb_observe(self->bus, EB_WORLD, Restart, restart, .user = self);
    return self->input != NULL && game_restart(self) &&
           eb_trace_start(self->bus, &(eb_trace_desc){.profiler = {feed, feed_end, self}}) == EB_OK;
}

void game_close(game *self) {
    if (self->recording != NULL) {
        eb_record_stop(self->bus);
        fclose(self->recording);
    }
    eb_scene_destroy(self->scene); // Its bus takes the adapter and the tracer along.
    SDL_free(self->replay);
    eb_buffer_free(&self->quick.bus);
}
