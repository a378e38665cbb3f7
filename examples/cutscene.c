// A cutscene with no state machine: each step arms the watcher or the timer that starts the next.
#include <eventbus/eventbus.h>

#include <stdio.h>

EB_EVENT(Say, "scene.Say", (const char *, line));
EB_EVENT(Knock, "scene.Knock");
EB_EVENT(Open, "scene.Open");

enum { HERO = 1, DOOR = 2 };

typedef struct Scene {
    eb_bus *bus;
    double time;
    double hero_x;
    double hero_speed;
    eb_timer knocking;
    bool over;
} Scene;

static void narrate(const Scene *scene, const char *text) {
    printf("%5.2f s  %s\n", scene->time, text);
}

static void on_say(Say *event, eb_context *ctx) {
    narrate(ctx->user, event->line);
}

static void on_knock(Knock *event, eb_context *ctx) {
    (void)event;
    narrate(ctx->user, "knock");
}

static bool is_at_door(void *user) {
    return ((const Scene *)user)->hero_x >= 4;
}

static bool is_inside(void *user) {
    return ((const Scene *)user)->hero_x >= 6;
}

static void wait_at_door(void *user) {
    Scene *scene = user;
    scene->hero_speed = 0;
    eb_emit(scene->bus, HERO, Say, "\"Anyone home?\"");

    const Knock knock = eb_make(Knock);
    scene->knocking = eb_enqueue_value_after(scene->bus, 0.5, DOOR, Knock, &knock, .repeat = true);
    eb_enqueue_after(scene->bus, 1.75, DOOR, Open);
}

static void fade_out(void *user) {
    Scene *scene = user;
    narrate(scene, "fade to black");
    scene->over = true;
}

static void on_open(Open *event, eb_context *ctx) {
    (void)event;
    Scene *scene = ctx->user;
    narrate(scene, "the door opens");
    eb_cancel(ctx->bus, scene->knocking);
    scene->hero_speed = 2;
    eb_enqueue_after(ctx->bus, 0.5, HERO, Say, "\"At last.\"");
    eb_watch(ctx->bus, is_inside, fade_out, .user = scene, .owner = HERO);
}

int main(void) {
    Scene scene = {.bus = eb_bus_create(NULL), .hero_speed = 2};
    if (scene.bus == NULL) {
        return 1;
    }
    eb_observe(scene.bus, HERO, Say, on_say, .user = &scene);
    eb_observe(scene.bus, DOOR, Knock, on_knock, .user = &scene);
    eb_observe(scene.bus, DOOR, Open, on_open, .user = &scene);

    // With an owner, despawning the hero would call the rest of the scene off.
    narrate(&scene, "the hero walks up the path");
    eb_watch(scene.bus, is_at_door, wait_at_door, .user = &scene, .owner = HERO);

    // The bus knows only the time that it is given, so this need not run in real time.
    const double step = 1.0 / 64;
    while (!scene.over) {
        scene.time += step;
        scene.hero_x += scene.hero_speed * step;
        eb_update(scene.bus, step);
    }
    eb_bus_destroy(scene.bus);
    return 0;
}
