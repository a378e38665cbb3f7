// Traces a few frames of a skirmish, and dumps the bus. Open the file at https://ui.perfetto.dev.
//
//     examples/run trace [FILE]
#include <eventbus/dump.h>
#include <eventbus/eventbus.h>
#include <eventbus/trace.h>

EB_EVENT(Exploded, "game.Exploded", (float, force));
EB_EVENT(Damaged, "game.Damaged", (float, amount), (const char *, source));
EB_EVENT(Said, "game.Said", (const char *, line));

enum { HERO = 1, GOBLIN, BARREL, ENTITIES };

static void explode(Exploded *event, eb_context *ctx) {
    const eb_address victims[] = {HERO, GOBLIN, BARREL};
    eb_emit_each(ctx->bus, victims, 3, Damaged, .amount = event->force, .source = "barrel");
}

static void absorb(Damaged *event, eb_context *ctx) {
    (void)ctx;
    event->amount /= 4;
}

static void hurt(Damaged *event, eb_context *ctx) {
    float *health = ctx->user;
    *health -= event->amount;
    eb_enqueue(ctx->bus, ctx->address, Said, .line = "\"Aïe!\"\n\\o/");
    if (*health <= 0) {
        eb_despawn(ctx->bus, ctx->address); // Its line is dropped from the queue.
    }
}

static void subtitle(Said *event, eb_context *ctx) {
    (void)ctx;
    printf("%s\n\n", event->line);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "trace.json";
    float health[ENTITIES] = {[HERO] = 100, [GOBLIN] = 20};
    eb_bus *bus = eb_bus_create(NULL);
    if (eb_trace_start(bus, &(eb_trace_desc){.path = path}) != EB_OK) {
        eb_bus_destroy(bus);
        return 1;
    }

    // An observer's id is its name in the trace. Nothing observes damage to the barrel.
    eb_observe(bus, BARREL, Exploded, explode, .id = "blast");
    eb_observe(bus, HERO, Damaged, hurt, .id = "health", .user = &health[HERO]);
    eb_observe(bus, HERO, Damaged, absorb, .id = "armour", .priority = 10);
    eb_observe(bus, GOBLIN, Damaged, hurt, .id = "health", .user = &health[GOBLIN]);
    eb_observe(bus, EB_ANY, Said, subtitle, .id = "subtitles");
    eb_enqueue_after(bus, 2.0 / 60, BARREL, Exploded, .force = 30);
    eb_enqueue_after(bus, 5, HERO, Said, .line = "Anyone there?");

    for (int frame = 0; frame < 4; frame++) {
        eb_trace_mark(bus, "frame");
        eb_update(bus, 1.0 / 60);
    }

    eb_dump(bus, eb_file_output(stdout), NULL);
    const eb_status status = eb_trace_stop(bus);
    eb_bus_destroy(bus);
    if (status != EB_OK) {
        return 1;
    }
    printf("\nWrote %s\n", path);
    return 0;
}
