// Clicks bubble up a tree of widgets. What no widget claims reaches the game, at EB_WORLD.
#include <eventbus/eventbus.h>

#include <stdio.h>

EB_EVENT(Click, "ui.Click", (int, x), (int, y), (const char *, sound, "none"));

enum { SCREEN = 1, MINIMAP, MENU, PLAY, TITLE, WIDGETS };

static const struct {
    const char *name;
    eb_address parent;
} widgets[WIDGETS] = {
    [SCREEN] = {"screen", 0},       [MINIMAP] = {"minimap", SCREEN}, [MENU] = {"menu", SCREEN},
    [PLAY] = {"play button", MENU}, [TITLE] = {"title", MENU},
};

static eb_address parent_of(void *user, eb_address widget) {
    (void)user;
    return widgets[widget].parent;
}

static void press(Click *click, eb_context *ctx) {
    printf("  the %s is pressed\n", widgets[ctx->address].name);
    click->sound = "chime";
}

// `target` is where the click began, and `address` is how far it has come.
static void claim(Click *click, eb_context *ctx) {
    (void)click;
    printf("  the %s claims a click on its %s\n", widgets[ctx->address].name,
           widgets[ctx->target].name);
    eb_stop_bubbling(ctx);
}

static void walk_there(Click *click, eb_context *ctx) {
    (void)ctx;
    printf("  the hero walks to %d, %d\n", click->x, click->y);
}

static void click_on(eb_bus *bus, eb_address widget, int x, int y) {
    printf("click on the %s\n", widgets[widget].name);
    Click click = eb_make(Click, x, y);
    const eb_status status = eb_bubble(bus, widget, Click, &click);
    printf("  %s, sound: %s\n", eb_status_name(status), click.sound);
}

int main(void) {
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.parent_of = parent_of});
    if (bus == NULL) {
        return 1;
    }
    eb_observe(bus, PLAY, Click, press);
    eb_observe(bus, MENU, Click, claim);
    eb_observe(bus, EB_WORLD, Click, walk_there);

    click_on(bus, PLAY, 320, 240);
    click_on(bus, TITLE, 320, 100);
    click_on(bus, MINIMAP, 600, 40);

    eb_bus_destroy(bus);
    return 0;
}
