// A loader thread posts to an inbox. The main thread sleeps until it does, and runs the observers.
#include <eventbus/eventbus.h>

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

EB_EVENT(AssetLoaded, "loader.AssetLoaded", (const char *, path), (int, percent));

enum { TILES = 4 };

typedef struct Doorbell {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool rung;
} Doorbell;

// The wake hook. It runs on the loader's thread.
static void ring(void *user) {
    Doorbell *bell = user;
    pthread_mutex_lock(&bell->mutex);
    bell->rung = true;
    pthread_cond_signal(&bell->changed);
    pthread_mutex_unlock(&bell->mutex);
}

static void wait_for(Doorbell *bell) {
    pthread_mutex_lock(&bell->mutex);
    while (!bell->rung) {
        pthread_cond_wait(&bell->changed, &bell->mutex);
    }
    bell->rung = false;
    pthread_mutex_unlock(&bell->mutex);
}

static void *load(void *user) {
    eb_inbox *inbox = user;
    for (int tile = 1; tile <= TILES; tile++) {
        char path[32]; // The post takes a copy.
        snprintf(path, sizeof path, "tiles/%d.png", tile);
        // A post never waits. A loader can afford to, so it tries again.
        while (eb_post(inbox, EB_WORLD, AssetLoaded, path, 100 * tile / TILES) == EB_ERR_FULL) {
            sched_yield();
        }
    }
    return NULL;
}

// Observers run on the bus's thread, so `progress` needs no lock.
static void show_progress(AssetLoaded *event, eb_context *ctx) {
    int *progress = ctx->user;
    *progress = event->percent;
    printf("%3d%%  %s\n", event->percent, event->path);
}

int main(void) {
    static Doorbell bell = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false};
    eb_bus *bus = eb_bus_create(NULL);
    eb_inbox *inbox = eb_inbox_create(bus, 4096);
    if (inbox == NULL) {
        return 1;
    }
    eb_inbox_set_wake(inbox, ring, &bell);

    int progress = 0;
    eb_observe(bus, EB_WORLD, AssetLoaded, show_progress, .user = &progress);

    pthread_t loader;
    if (pthread_create(&loader, NULL, load, inbox) != 0) {
        return 1;
    }
    while (progress < 100) {
        wait_for(&bell); // A game that draws every frame needs neither this nor the hook.
        eb_update(bus, 0);
    }
    pthread_join(loader, NULL);

    printf("the level is ready\n");
    eb_inbox_destroy(inbox);
    eb_bus_destroy(bus);
    return 0;
}
