// A headless game loop: a turret shoots at monsters until none is left.
#include <eventbus/eventbus.h>

#include <stdio.h>

EB_EVENT(Damaged, "game.Damaged", (int, amount), (const char *, source, "a turret"));
EB_EVENT(Scored, "game.Scored", (int, points), (const char *, reason));

enum { MAX_ENTITIES = 8 };

typedef struct Entity {
    const char *name; // NULL while the slot is free.
    int health;       // Debris has none.
} Entity;

// An entity's address is its index. Zero is EB_WORLD, so that slot stays empty.
typedef struct World {
    Entity entities[MAX_ENTITIES];
    int score;
} World;

static void free_entity(void *user, eb_address entity) {
    ((World *)user)->entities[entity] = (Entity){0};
}

static eb_address spawn(eb_bus *bus, World *world, Entity entity) {
    for (eb_address slot = 1; slot < MAX_ENTITIES; slot++) {
        if (world->entities[slot].name == NULL) {
            world->entities[slot] = entity;
            eb_spawn(bus, slot);
            return slot;
        }
    }
    return EB_WORLD;
}

static void announce(eb_on_spawn *event, eb_context *ctx) {
    const World *world = ctx->user;
    printf("  %s appears as entity %d\n", world->entities[event->entity].name, (int)event->entity);
}

// Its priority puts it before take_damage(), which sees what it wrote.
static void absorb(Damaged *event, eb_context *ctx) {
    (void)ctx;
    event->amount /= 2;
    printf("  a shield absorbs half and breaks\n");
}

static void take_damage(Damaged *event, eb_context *ctx) {
    Entity *monster = ctx->user;
    monster->health -= event->amount;
    printf("  %s takes %d from %s\n", monster->name, event->amount, event->source);
    if (monster->health <= 0) {
        eb_despawn(ctx->bus, ctx->address);
    }
}

// The entity can still be read here. Afterwards its observers go, and its slot is freed.
static void leave_debris(eb_on_despawn *event, eb_context *ctx) {
    World *world = ctx->user;
    char reason[32];
    snprintf(reason, sizeof reason, "the %s", world->entities[event->entity].name);
    printf("  %s falls\n", reason);
    spawn(ctx->bus, world, (Entity){.name = "debris"});
    eb_enqueue(ctx->bus, EB_WORLD, Scored, .points = 100, .reason = reason); // Copies the string.
}

static void add_score(Scored *event, eb_context *ctx) {
    ((World *)ctx->user)->score += event->points;
}

static void show_score(Scored *event, eb_context *ctx) {
    (void)ctx;
    printf("  HUD: +%d for %s\n", event->points, event->reason);
}

static eb_address spawn_monster(eb_bus *bus, World *world, const char *name, int health) {
    const eb_address monster = spawn(bus, world, (Entity){name, health});
    eb_observe(bus, monster, Damaged, take_damage, .user = &world->entities[monster]);
    eb_observe(bus, monster, eb_on_despawn, leave_debris, .user = world);
    return monster;
}

static void fight(eb_bus *bus, const World *world) {
    // The HUD listens until this function returns.
    EB_SCOPED eb_subscription hud = eb_subscribe(bus, EB_WORLD, Scored, show_score);

    for (int frame = 1; world->score < 200; frame++) {
        printf("frame %d\n", frame);
        for (eb_address entity = 1; entity < MAX_ENTITIES; entity++) {
            eb_emit(bus, entity, Damaged, .amount = 20); // Only monsters hear it.
        }
        eb_update(bus, 1.0 / 60); // Delivers what was queued.
    }
}

int main(void) {
    World world = {0};
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.user = &world, .free_entity = free_entity});
    if (bus == NULL) {
        return 1;
    }
    eb_observe(bus, EB_WORLD, eb_on_spawn, announce, .user = &world);
    eb_observe(bus, EB_WORLD, Scored, add_score, .user = &world);

    printf("the level loads\n");
    spawn_monster(bus, &world, "slime", 30);
    const eb_address golem = spawn_monster(bus, &world, "golem", 50);
    eb_observe(bus, golem, Damaged, absorb, .priority = 1, .once = true);

    fight(bus, &world);

    eb_emit(bus, EB_WORLD, Scored, 50, "the level"); // The HUD is gone, and stays silent.
    printf("final score: %d\n", world.score);
    eb_bus_destroy(bus);
    return 0;
}
