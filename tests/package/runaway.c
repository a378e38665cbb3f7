// Observers that send without end, on a default bus. It succeeds if the bus stops each of them
// before the platform's default stack overflows.
#include <eventbus/eventbus.h>

EB_EVENT(Echo, "package.Echo", (bool, bubbles));

static void repeat(Echo *event, eb_context *ctx) {
    const eb_status status =
        event->bubbles ? eb_bubble(ctx->bus, 1, Echo, event) : eb_emit(ctx->bus, 1, Echo);
    *(int *)ctx->user += status == EB_ERR_DEPTH;
}

int main(void) {
    int refusals = 0;
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, 1, Echo, repeat, .user = &refusals);
    eb_emit(bus, 1, Echo, .bubbles = false);
    eb_emit(bus, 1, Echo, .bubbles = true);
    eb_bus_destroy(bus);
    return refusals == 2 ? 0 : 1;
}
