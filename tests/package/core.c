// An outside program on the core and the frame. It succeeds if each way of sending was heard.
#include <eventbus/eventbus.h>

EB_EVENT(Scored, "package.Scored", (int, points, 1), (const char *, reason, "none"));

static void add(Scored *event, eb_context *ctx) {
    *(int *)ctx->user += event->points;
}

static bool always(void *user) {
    (void)user;
    return true;
}

int main(void) {
    int score = 0;
    eb_bus *bus = eb_bus_create(NULL);
    eb_inbox *inbox = eb_inbox_create(bus, 1024);
    eb_subscription subscription = eb_subscribe(bus, 7, Scored, add, .user = &score);
    Scored bonus = eb_make(Scored, 10, "bonus");

    eb_emit(bus, 7, Scored);
    eb_deliver(bus, 7, Scored, &bonus);
    eb_watch_emit(bus, always, 7, Scored, &bonus);
    eb_enqueue(bus, 7, Scored, .points = 100);
    eb_post(inbox, 7, Scored, .points = 1000);
    eb_enqueue_after(bus, 0.5, 7, Scored, .points = 10000);
    eb_update(bus, 1);

    eb_subscription_reset(&subscription);
    eb_bus_destroy(bus);
    return score == 11121 ? 0 : 1;
}
