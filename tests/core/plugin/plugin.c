// Built twice. The second build's own type has another layout.
#include "plugin.h"

#ifdef REVISED
EB_EVENT(Secret, "plugin.Secret", (double, added), (const char *, text, "revised"));
#else
EB_EVENT(Secret, "plugin.Secret", (const char *, text, "original"));
#endif

static void reveal(Secret *event, eb_context *ctx) {
    eb_emit(ctx->bus, 1, Greeting, event->text);
}

static void answer(Greeting *event, eb_context *ctx) {
    (void)ctx;
    event->text = "answered";
}

static bool holds(void *user) {
    return user == NULL;
}

static void start(eb_bus *bus, eb_inbox *inbox, int *drops) {
    eb_observe(bus, EB_WORLD, Secret, reveal, .owner = PLUGIN_OWNER);
    eb_observe(bus, 2, Greeting, answer, .owner = PLUGIN_OWNER, .id = "plugin", .priority = 1);
    eb_enqueue(bus, EB_WORLD, Secret);
    eb_enqueue_latest(bus, EB_WORLD, Secret);
    eb_enqueue_after(bus, 1, EB_WORLD, Secret);
    eb_post(inbox, EB_WORLD, Secret);
    eb_watch_emit(bus, holds, 1, Greeting, &(Greeting){"watched"}, .owner = PLUGIN_OWNER);
    eb_enqueue(bus, 1, Greeting, "queued");
    eb_enqueue_after(bus, 1, 1, Greeting, "timed");
    eb_post(inbox, 1, Greeting, "posted");
    eb_enqueue_value(bus, 1, Token, &(Token){drops});
    eb_post_value(inbox, 1, Token, &(Token){drops});
}

static eb_status whisper(eb_bus *bus) {
    return eb_emit(bus, EB_WORLD, Secret);
}

static eb_status unload(eb_bus *bus) {
    return eb_unload(bus, PLUGIN_OWNER);
}

#ifdef _WIN32
__declspec(dllexport)
#endif
const plugin_api plugin = {start, whisper, eb_type_of(Letter), send_letters, unload};
